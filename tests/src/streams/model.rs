//! Stream graphs as plain data, with their source and an interpreter that shares nothing with the
//! compiler: it keeps a queue for each channel, and fires a node only when another needs its items.

use std::collections::VecDeque;

/// Hashes its window, and pushes consecutive numbers from there.
#[derive(Clone, Copy, Default)]
pub struct Filter {
    pub peek: usize,
    pub pop: usize,
    pub push: usize,
    /// The zeros that a `prework` pushes; there is none for 0.
    pub delay: usize,
    pub stateful: bool,
    /// More steps of hashing, to make it worth splitting.
    pub spin: i32,
    pub role: Role,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Role {
    #[default]
    Plain,
    /// Sends its firing's number in every `every`th firing.
    Sender {
        every: i64,
        latency: i64,
    },
    Receiver,
}

pub enum Stream {
    Filter(Filter),
    Pipeline(Vec<Stream>),
    /// No weights to split by stands for `duplicate`.
    SplitJoin {
        split: Vec<usize>,
        branches: Vec<Stream>,
        join: Vec<usize>,
    },
    /// The splitter duplicates. The parts are the body and the way back.
    FeedbackLoop {
        join: [usize; 2],
        parts: Box<[Stream; 2]>,
        enqueued: usize,
    },
}

fn list(weights: &[usize]) -> String {
    Vec::from_iter(weights.iter().map(usize::to_string)).join(", ")
}

impl Filter {
    fn members(&self) -> String {
        let Filter {
            peek,
            pop,
            push,
            delay,
            spin,
            ..
        } = self;
        let prework =
            format!("prework push {delay} {{ for (int i = 0; i < {delay}; i++) push(0); }}");
        let send = match self.role {
            Role::Sender { every, latency } => {
                format!("if (++fired % {every} == 0) knob.set(fired) [{latency}:{latency}];")
            }
            _ => String::new(),
        };
        format!(
            "int state; int fired; int key; {} {} work peek {peek} pop {pop} push {push} {{ {send} int sum = key;
                for (int i = 0; i < {peek}; i++) sum = sum * 31 + peek(i);
                for (int i = 0; i < {spin}; i++) sum = sum * 3 ^ i;
                {} for (int i = 0; i < {push}; i++) push(sum + i); for (int i = 0; i < {pop}; i++) pop(); }}",
            if *delay > 0 { &prework } else { "" },
            if self.role == Role::Receiver { "handler set(int wanted) { key = key * 5 + wanted; }" } else { "" },
            if self.stateful { "state += sum; sum = state;" } else { "" },
        )
    }
}

impl Stream {
    /// The receiver needs a name, so its declaration goes to `named`.
    fn source(&self, named: &mut String) -> String {
        let mut added = |streams: &[Stream]| {
            String::from_iter(
                streams
                    .iter()
                    .map(|stream| format!("add {};\n", stream.source(named))),
            )
        };
        match self {
            Stream::Filter(filter) if filter.role == Role::Receiver => {
                *named = filter.members();
                "Receiver() to knob".into()
            }
            Stream::Filter(filter) => format!("int->int filter {{ {} }}", filter.members()),
            Stream::Pipeline(streams) => format!("pipeline {{\n{}}}", added(streams)),
            Stream::SplitJoin {
                split,
                branches,
                join,
            } => {
                let split = if split.is_empty() {
                    "duplicate".into()
                } else {
                    format!("roundrobin({})", list(split))
                };
                format!(
                    "splitjoin {{ split {split};\n{} join roundrobin({}); }}",
                    added(branches),
                    list(join)
                )
            }
            Stream::FeedbackLoop {
                join,
                parts,
                enqueued,
            } => {
                let [body, back] = parts.each_ref().map(|part| part.source(named));
                format!(
                    "int->int feedbackloop {{ join roundrobin({}); body {body};\n loop {back};\n split duplicate; for (int e = 0; e < {enqueued}; e++) enqueue(e); }}",
                    list(join)
                )
            }
        }
    }

    /// Between a filter that counts and one that prints.
    pub fn program(&self) -> String {
        let mut receiver = "work {}".to_owned();
        let stream = self.source(&mut receiver);
        format!(
            "int->int filter Receiver {{ {receiver} }}\nvoid->void pipeline Main {{ portal<Receiver> knob;
            add void->int filter {{ int n; work push 1 {{ push(n++); }} }}\nadd {stream};\nadd int->void filter {{ work pop 1 {{ println(pop()); }} }} }}"
        )
    }

    /// The first items that it gives; none if a loop starves.
    pub fn interpret(&self, count: usize) -> Option<Vec<i32>> {
        // A first run, without messages, shows which firings depend on which.
        let mut mail = Vec::new();
        let mut run = |count| {
            let mut machine = Machine {
                mail: std::mem::take(&mut mail),
                ..Machine::default()
            };
            let source = machine.node(Task::Count, Vec::new(), 1)[0];
            let last = machine.wire(self, source);
            machine.fill(last, count)?;
            mail = machine.deliveries();
            Some(
                machine.queues[last]
                    .iter()
                    .map(|item| item.value)
                    .take(count)
                    .collect(),
            )
        };
        run(2 * count + 2000).and_then(|_: Vec<i32>| run(count))
    }
}

/// With the last firings of the sender and of the receiver that it depends on.
#[derive(Clone, Copy, Default)]
struct Item {
    value: i32,
    after: [i64; 2],
}

#[derive(Clone)]
enum Task {
    Count,
    Filter(Filter),
    Duplicate,
    /// The port of each step of a cycle.
    Split(Vec<usize>),
    Join(Vec<usize>),
}

struct Node {
    task: Task,
    inputs: Vec<usize>,
    outputs: Vec<usize>,
    steps: usize,
    state: i32,
    key: i32,
    after: [i64; 2],
    is_waiting: bool,
}

#[derive(Default)]
struct Machine {
    nodes: Vec<Node>,
    queues: Vec<VecDeque<Item>>,
    writers: Vec<usize>,
    /// For each firing of the sender, and of the receiver, the other's last firing that it needs.
    needs: [Vec<i64>; 2],
    /// The receiver's firing before which each message is handled, and its argument.
    mail: Vec<(usize, i32)>,
}

fn turns(weights: &[usize]) -> Vec<usize> {
    weights
        .iter()
        .enumerate()
        .flat_map(|(port, &weight)| vec![port; weight])
        .collect()
}

impl Machine {
    fn node(&mut self, task: Task, inputs: Vec<usize>, outputs: usize) -> Vec<usize> {
        let outputs = Vec::from_iter(self.queues.len()..self.queues.len() + outputs);
        self.queues.extend(outputs.iter().map(|_| VecDeque::new()));
        self.writers
            .extend(outputs.iter().map(|_| self.nodes.len()));
        self.nodes.push(Node {
            task,
            inputs,
            outputs: outputs.clone(),
            steps: 0,
            state: 0,
            key: 0,
            after: [0; 2],
            is_waiting: false,
        });
        outputs
    }

    /// Gives the stream's output queue.
    fn wire(&mut self, stream: &Stream, input: usize) -> usize {
        match stream {
            Stream::Filter(filter) => self.node(Task::Filter(*filter), vec![input], 1)[0],
            Stream::Pipeline(streams) => streams
                .iter()
                .fold(input, |queue, stream| self.wire(stream, queue)),
            Stream::SplitJoin {
                split,
                branches,
                join,
            } => {
                let task = if split.is_empty() {
                    Task::Duplicate
                } else {
                    Task::Split(turns(split))
                };
                let starts = self.node(task, vec![input], branches.len());
                let ends = branches
                    .iter()
                    .zip(starts)
                    .map(|(branch, start)| self.wire(branch, start))
                    .collect();
                self.node(Task::Join(turns(join)), ends, 1)[0]
            }
            Stream::FeedbackLoop {
                join,
                parts,
                enqueued,
            } => {
                let (joiner, joined) = (
                    self.nodes.len(),
                    self.node(Task::Join(turns(join)), vec![input], 1)[0],
                );
                let body = self.wire(&parts[0], joined);
                let outputs = self.node(Task::Duplicate, vec![body], 2);
                let back = self.wire(&parts[1], outputs[1]);
                self.queues[back].extend((0..*enqueued as i32).map(|value| Item {
                    value,
                    ..Item::default()
                }));
                self.nodes[joiner].inputs.push(back);
                outputs[0]
            }
        }
    }

    fn fill(&mut self, queue: usize, count: usize) -> Option<()> {
        while self.queues[queue].len() < count {
            let writer = self.writers[queue];
            if std::mem::replace(&mut self.nodes[writer].is_waiting, true) {
                return None;
            }
            self.step(writer)?;
            self.nodes[writer].is_waiting = false;
        }
        Some(())
    }

    fn take(&mut self, node: usize, port: usize, peek: usize, pop: usize) -> Option<Vec<i32>> {
        let queue = self.nodes[node].inputs[port];
        self.fill(queue, peek)?;
        let window: Vec<Item> = self.queues[queue].iter().take(peek).copied().collect();
        self.queues[queue].drain(..pop);
        let after = &mut self.nodes[node].after;
        *after = window.iter().fold(*after, |after, item| {
            [0, 1].map(|end| after[end].max(item.after[end]))
        });
        Some(window.iter().map(|item| item.value).collect())
    }

    fn step(&mut self, id: usize) -> Option<()> {
        let step = self.nodes[id].steps;
        let (values, only) = match self.nodes[id].task.clone() {
            Task::Count => (vec![step as i32], None),
            Task::Duplicate => (self.take(id, 0, 1, 1)?, None),
            Task::Split(turns) => (self.take(id, 0, 1, 1)?, Some(turns[step % turns.len()])),
            Task::Join(turns) => (self.take(id, turns[step % turns.len()], 1, 1)?, None),
            Task::Filter(filter) => (self.fire(id, filter)?, None),
        };
        let node = &mut self.nodes[id];
        node.steps += 1;
        for (_, &queue) in node
            .outputs
            .iter()
            .enumerate()
            .filter(|&(port, _)| only.is_none_or(|only| only == port))
        {
            self.queues[queue].extend(values.iter().map(|&value| Item {
                value,
                after: node.after,
            }));
        }
        Some(())
    }

    fn fire(&mut self, id: usize, filter: Filter) -> Option<Vec<i32>> {
        let firing = self.nodes[id].steps + 1;
        if firing == 1 && filter.delay > 0 {
            return Some(vec![0; filter.delay]);
        }
        let window = self.take(id, 0, filter.peek, filter.pop)?;
        let node = &mut self.nodes[id];
        if filter.role != Role::Plain {
            let end = usize::from(filter.role == Role::Receiver);
            node.after[end] = firing as i64;
            self.needs[end].push(node.after[1 - end]);
        }
        while filter.role == Role::Receiver
            && let Some((_, wanted)) = self.mail.pop_if(|&mut (due, _)| due == firing)
        {
            node.key = node.key.wrapping_mul(5).wrapping_add(wanted);
        }
        let sum = window.into_iter().fold(node.key, |sum, item| {
            sum.wrapping_mul(31).wrapping_add(item)
        });
        let sum = (0..filter.spin).fold(sum, |sum, index| sum.wrapping_mul(3) ^ index);
        node.state = sum.wrapping_add(if filter.stateful { node.state } else { 0 });
        Some(
            (0..filter.push as i32)
                .map(|index| node.state.wrapping_add(index))
                .collect(),
        )
    }

    /// By the language's definition, the last first.
    fn deliveries(&self) -> Vec<(usize, i32)> {
        let role = |node: &Node| {
            if let Task::Filter(filter) = node.task {
                filter.role
            } else {
                Role::Plain
            }
        };
        let mut talkers = self
            .nodes
            .iter()
            .map(role)
            .filter(|&role| role != Role::Plain);
        let (upstream, every, latency) = match [talkers.next(), talkers.next()] {
            [Some(Role::Sender { every, latency }), _] => (false, every, latency),
            [_, Some(Role::Sender { every, latency })] => (true, every, latency),
            _ => return Vec::new(),
        };
        let [sender, receiver] = &self.needs;
        let due = |firing: i64| match upstream {
            true => sender
                .get((firing + latency - 1) as usize)
                .map(|&last| last as usize + 1),
            false => Some(receiver.partition_point(|&needed| needed < firing + latency) + 1),
        };
        let sent = (1..=sender.len() as i64 + 8)
            .rev()
            .filter(|firing| firing % every == 0);
        sent.filter_map(|firing| Some((due(firing)?, firing as i32)))
            .collect()
    }
}
