//! A tile's processor: in order, one instruction a cycle, each waiting for its sources.

use crate::dma::{Engines, Order};
use crate::duty::DutyClock;
use crate::image::Image;
use crate::memory::{Memory, Refusal};
use crate::network::{Network, QueueId};
use crate::pace::{Gates, Pace};
use crate::{Activity, Deed, Duty, FaultKind, Journal, NEVER, Tally, Word};
use dilp_machine::array::{COPROCESSOR_REGISTERS, PathId};
use dilp_machine::host::{Host, Stop};
use dilp_machine::*;

/// Where results go that nothing keeps, so that `$0` stays zero.
const DISCARD: Reg = Reg(34);
/// Room for every [`Reg`]; a power of two, so that a mask stands in for a bounds check.
const REGISTER_FILE: usize = 64;

/// An instruction with its labels, addresses and timing worked out.
#[derive(Clone, Copy)]
pub(crate) struct Decoded {
    opcode: Opcode,
    dest: Reg,
    a: Reg,
    b: Reg,
    /// Whether more than `a` and `b` can delay it.
    gated: bool,
    receives: bool,
    sends: bool,
    service: Option<Service>,
    /// Set where the instruction before may have had another.
    pub duty: Option<Duty>,
    latency: u16,
    imm: i32,
}

impl Decoded {
    pub const END: Decoded = Decoded {
        opcode: Opcode::Halt,
        dest: DISCARD,
        a: Reg::ZERO,
        b: Reg::ZERO,
        gated: true,
        receives: false,
        sends: false,
        service: None,
        duty: None,
        latency: 0,
        imm: 0,
    };

    pub fn new(instr: &Instr, imm: i32, machine: &Machine) -> Decoded {
        let (form, class) = (instr.op.form(), instr.op.class());
        let (receives, sends) = (instr.receives(), instr.sends());
        let waits = matches!(
            class,
            Class::Divide | Class::FloatDivide | Class::Syscall | Class::Dma
        );
        Decoded {
            opcode: instr.op,
            dest: if instr.dest == Reg::ZERO {
                DISCARD
            } else {
                instr.dest
            },
            a: if form.reads_a() { instr.a } else { Reg::ZERO },
            b: if form.reads_b() { instr.b } else { Reg::ZERO },
            gated: receives || sends || waits || form.reads_dest(),
            receives,
            sends,
            service: if let Imm::Service(service) = instr.imm {
                Some(service)
            } else {
                None
            },
            duty: None,
            latency: machine.latency(class) as u16,
            imm,
        }
    }

    pub fn take_up(&mut self, duty: Option<Duty>) {
        self.duty = duty;
        self.gated |= duty.is_some();
    }

    fn is_end(&self) -> bool {
        self.latency == 0
    }
}

#[derive(Clone)]
pub(crate) struct Processor {
    tile: TileId,
    pub pace: Pace,
    registers: [Word; REGISTER_FILE],
    divider_free: Cycle,
    float_divider_free: Cycle,
    /// The calls that have not returned, outermost first, by their instructions.
    pub calls: Vec<u32>,
    /// How many calls were open outside the focus function, while it runs.
    pub focus_depth: Option<usize>,
    pub duties: DutyClock,
    /// How many of its instructions moved a word to or from the reconfigurable array.
    pub transfers: Cycle,
    /// What `mtc2` writes and `mfc2` reads.
    pub coprocessor: [i32; COPROCESSOR_REGISTERS],
}

/// All that a processor reaches beyond itself.
pub(crate) struct World<'a> {
    pub image: &'a Image,
    pub network: &'a mut Network,
    pub memory: &'a mut Memory,
    pub host: &'a mut Host,
    pub engines: &'a mut Engines,
    pub journal: &'a mut Journal,
    /// Set by an instruction that the run as a whole must hear of.
    pub event: Option<Event>,
}

pub(crate) enum Event {
    FocusChanged,
    /// A transfer or a signal may be on its way.
    Ordered,
    PathStarted(PathId),
    Fault(FaultKind),
    Stop(Stop),
}

/// What an instruction leaves to be done.
#[derive(Clone, Copy)]
enum Effect {
    /// Go on with the next one, and keep or send this result.
    Result(i64),
    Jump(u32),
    /// A wrongly predicted branch to this instruction.
    Mispredict(u32),
    /// [`Processor::execute_slowly`] does it.
    Slow,
    Refused(Refusal),
}

impl Processor {
    pub fn new(tile: TileId, jitter: Option<u64>) -> Processor {
        let mut registers = [Word::default(); REGISTER_FILE];
        registers[Reg::STACK.index()].value = stack_top(tile).bits();
        Processor {
            tile,
            pace: Pace::new(Unit::Processor(tile), jitter),
            registers,
            divider_free: 0,
            float_divider_free: 0,
            calls: Vec::new(),
            focus_depth: None,
            duties: DutyClock::START,
            transfers: 0,
            coprocessor: [0; COPROCESSOR_REGISTERS],
        }
    }

    #[inline(always)]
    pub fn register(&self, reg: Reg) -> Word {
        self.registers[reg.index() % REGISTER_FILE]
    }

    #[inline(always)]
    fn set(&mut self, reg: Reg, value: i64, ready: Cycle) {
        self.registers[reg.index() % REGISTER_FILE] = Word { value, ready };
    }

    #[inline(always)]
    pub fn gates(&self, op: &Decoded, network: &Network, engines: &Engines) -> Gates {
        let operand = self.register(op.a).ready.max(self.register(op.b).ready);
        let mut gates = Gates {
            operand,
            ..Gates::default()
        };
        if op.receives {
            gates.receive = network.queues[QueueId::Receive(self.tile).index()].readable;
        }
        if op.sends {
            gates.send = network.queues[QueueId::Send(self.tile).index()].writable;
        }
        match op.opcode.class() {
            Class::Divide => gates.resource.1 = self.divider_free,
            Class::FloatDivide => gates.resource.1 = self.float_divider_free,
            Class::Dma => gates.resource = self.order(op).gate(engines),
            Class::Halt if op.is_end() => gates.code = NEVER,
            Class::Syscall => {
                let count = op
                    .service
                    .map_or(0, |service| service.signature().params.len());
                let ready = Reg::ARGUMENTS[..count]
                    .iter()
                    .map(|&reg| self.register(reg).ready);
                gates.operand = ready.max().unwrap_or(0);
            }
            _ if op.opcode.form().reads_dest() => {
                gates.operand = operand.max(self.register(op.dest).ready)
            }
            _ => {}
        }
        gates
    }

    /// An instruction of [`Class::Dma`], with its sources as they stand.
    #[inline(always)]
    pub fn order(&self, op: &Decoded) -> Order {
        Order {
            tile: self.tile,
            opcode: op.opcode,
            a: self.register(op.a).value as i32,
            b: self.register(op.b).value as i32,
        }
    }

    /// The instruction at `index` if it serves a line of the user's, or else the innermost open
    /// call that does, if there is one.
    pub fn user_point(&self, program: &Program, index: u32) -> CodePoint {
        const DEEPEST: usize = 8;
        let point = |index| CodePoint {
            unit: Unit::Processor(self.tile),
            index,
        };
        let calls = self.calls.iter().rev().take(DEEPEST).copied();
        let mut points = [index].into_iter().chain(calls).map(point);
        points
            .find(|&point| program.user_line(point).is_some())
            .unwrap_or(point(index))
    }

    /// The instruction at `pc`, whose stalls start at `since`, has another duty than the last.
    #[cold]
    fn turn(&mut self, duty: Duty, pc: u32, since: Cycle, journal: &mut Journal) {
        let last = self.duties;
        if last.duty == Duty::Work && since - last.since >= Journal::SHORTEST_WORK {
            let point = CodePoint {
                unit: Unit::Processor(self.tile),
                index: last.entry,
            };
            journal.add(last.since, point, Deed::Work { until: since });
        }
        self.duties
            .turn(duty, pc, since, since - self.pace.blocked());
    }

    /// Issues the instructions that fall before `limit`, and gives the cycle of the last. Stops
    /// sooner when one of them concerns another unit, or sets an event.
    #[inline(always)]
    pub fn run(&mut self, world: &mut World, profile: &mut [Tally], mut limit: Cycle) -> Cycle {
        let code = &world.image.processors[self.tile.index()][..];
        let profile = &mut profile[..code.len()];
        let (mut pc, mut next) = (self.pace.pc, self.pace.next);
        let (mut last, mut issued) = (0, 0);
        self.pace.wake = loop {
            let (op, charged) = (&code[pc as usize], &mut profile[pc as usize]);
            let mut now = next
                .max(self.register(op.a).ready)
                .max(self.register(op.b).ready);
            if op.gated {
                let gates = self.gates(op, world.network, world.engines);
                now = now.max(gates.open());
                if now >= limit {
                    break now;
                }
                if let Some(duty) = op.duty
                    && duty != self.duties.duty
                {
                    self.turn(duty, pc, next, world.journal);
                }
                gates.charge(next, now, |cause, cycles| {
                    self.stall(cause, cycles, charged)
                });
                if op.receives {
                    let word = world.network.pop(QueueId::Receive(self.tile).index(), now);
                    self.set(Reg::CSTI, word, 0);
                }
                if op.receives || op.sends {
                    limit = now + 1;
                }
            } else if now >= limit {
                break now;
            } else if now > next {
                self.stall(Activity::Operand, now - next, charged);
            }
            let at = pc;
            (pc, next, last) = (pc + 1, now + 1, now);
            match self.execute(op, at, world.memory) {
                Effect::Result(value) => {
                    self.deliver(op, value, now + Cycle::from(op.latency), world.network)
                }
                Effect::Jump(target) => pc = target,
                effect => {
                    (self.pace.pc, self.pace.next) = (pc, next);
                    let done = self.complete(effect, op, world, charged);
                    (pc, next) = (self.pace.pc, self.pace.next);
                    if world.event.is_some() {
                        limit = 0;
                    }
                    if !done {
                        (pc, next) = (at, now);
                        break now;
                    }
                }
            }
            issued += 1;
            charged[Activity::Busy] += 1;
            if now >= self.pace.next_jitter && next == now + 1 {
                self.pace.next = next;
                self.pace.jitter(at, charged);
                next = self.pace.next;
            }
        };
        (self.pace.pc, self.pace.next) = (pc, next);
        self.pace.spent[Activity::Busy] += issued;
        last
    }

    #[inline(always)]
    fn stall(&mut self, cause: Activity, cycles: Cycle, charged: &mut Tally) {
        self.pace.spent[cause] += cycles;
        charged[cause] += cycles;
    }

    #[inline(always)]
    fn deliver(&mut self, op: &Decoded, value: i64, ready: Cycle, network: &mut Network) {
        self.set(op.dest, value, ready);
        if op.sends {
            network.push(QueueId::Send(self.tile).index(), value, ready);
        }
    }

    #[inline(always)]
    fn address(&self, op: &Decoded) -> u32 {
        (self.register(op.a).value as u32).wrapping_add_signed(op.imm)
    }

    /// The common instructions, with one jump on the opcode.
    #[inline(always)]
    fn execute(&self, op: &Decoded, pc: u32, memory: &mut Memory) -> Effect {
        let (a, b) = (self.register(op.a).value, self.register(op.b).value);
        let target = op.imm.cast_unsigned();
        op.opcode.specialise(
            #[inline(always)]
            |opcode| match (opcode.class(), opcode.form()) {
                (Class::Alu | Class::Multiply | Class::Float, form) => {
                    let old = if form.reads_dest() && op.dest != DISCARD {
                        self.register(op.dest).value
                    } else {
                        0
                    };
                    Effect::Result(opcode.evaluate(a, b, old, op.imm.into()))
                }
                (Class::Load, Form::Load(size)) => {
                    match memory.load(self.tile, self.address(op), size.into()) {
                        Ok(bytes) => Effect::Result(opcode.evaluate(bytes, 0, 0, 0)),
                        Err(refusal) => Effect::Refused(refusal),
                    }
                }
                (Class::Store, Form::Store(size)) => {
                    match memory.store(self.tile, self.address(op), size.into(), b) {
                        Ok(()) => Effect::Jump(pc + 1),
                        Err(refusal) => Effect::Refused(refusal),
                    }
                }
                (Class::Branch, _) => match (opcode.evaluate(a, b, 0, 0) != 0, target <= pc) {
                    (true, true) => Effect::Jump(target),
                    (false, false) => Effect::Jump(pc + 1),
                    (true, false) => Effect::Mispredict(target),
                    (false, true) => Effect::Mispredict(pc + 1),
                },
                _ if opcode == Opcode::J => Effect::Jump(target),
                _ => Effect::Slow,
            },
        )
    }

    /// Finishes an instruction that `pace` has already passed. False when it could not be done.
    #[inline(never)]
    fn complete(
        &mut self,
        effect: Effect,
        op: &Decoded,
        world: &mut World,
        charged: &mut Tally,
    ) -> bool {
        let at = self.pace.pc - 1;
        let outcome = match effect {
            Effect::Mispredict(target) => {
                self.pace.pc = target;
                Ok((Activity::Branch, world.image.machine.branch_penalty.into()))
            }
            Effect::Refused(refusal) => Err(self.refused(world, self.address(op), refusal)),
            _ => self.execute_slowly(op, world),
        };
        match outcome {
            Ok((cause, cycles)) => {
                self.pace.hold(cause, cycles, at, charged);
                true
            }
            Err(event) => {
                let exits = matches!(event, Event::Stop(Stop::Exit(_)));
                if exits {
                    self.pace.pc = world.image.program.code_len(Unit::Processor(self.tile));
                }
                world.event = Some(event);
                exits
            }
        }
    }

    fn refused(&self, world: &World, address: u32, refusal: Refusal) -> Event {
        let image = world.image;
        let stack_pointer = self.register(Reg::STACK).value as u32;
        // A frame may be so large that it reaches past the unmapped space below the stack.
        let below = image.data_end()..image.stack(self.tile).start;
        let overrun = below.contains(&stack_pointer) && below.contains(&address);
        Event::Fault(if overrun {
            FaultKind::StackFull
        } else {
            FaultKind::of_access(image, world.memory, self.tile, address, refusal)
        })
    }

    /// The rarer instructions. Gives what then holds the processor, and for how long.
    fn execute_slowly(
        &mut self,
        op: &Decoded,
        world: &mut World,
    ) -> Result<(Activity, Cycle), Event> {
        const NO_HOLD: (Activity, Cycle) = (Activity::Busy, 0);
        let now = self.pace.next - 1;
        let (a, b) = (self.register(op.a).value, self.register(op.b).value);
        match op.opcode.class() {
            Class::Divide if op.opcode.divides_by_zero(b) => {
                Err(Event::Fault(FaultKind::DivisionByZero))
            }
            class @ (Class::Divide | Class::FloatDivide) => {
                let ready = now + Cycle::from(op.latency);
                *(if class == Class::Divide {
                    &mut self.divider_free
                } else {
                    &mut self.float_divider_free
                }) = ready;
                self.deliver(op, op.opcode.evaluate(a, b, 0, 0), ready, world.network);
                Ok(NO_HOLD)
            }
            Class::RemoteLoad | Class::RemoteStore => match self.remote(op, now, world) {
                Ok(cycles) => Ok((Activity::Remote, cycles - 1)),
                Err(refusal) => Err(self.refused(world, self.address(op), refusal)),
            },
            Class::Coprocessor => {
                let number = op.imm.cast_unsigned();
                self.transfers +=
                    Cycle::from(op.opcode != Opcode::Cop2 && !world.image.program.svm);
                match op.opcode {
                    Opcode::Mtc2 => self.coprocessor[number as usize] = a as i32,
                    Opcode::Mfc2 => {
                        let value = self.coprocessor[number as usize].into();
                        self.deliver(op, value, now + 1, world.network);
                    }
                    _ => world.event = Some(Event::PathStarted(PathId::from_u32(number))),
                }
                Ok(NO_HOLD)
            }
            Class::Dma => {
                let point = self.user_point(&world.image.program, self.pace.pc - 1);
                let result = self.order(op).issue(&self.coprocessor, point, now, world);
                self.deliver(
                    op,
                    result.map_err(Event::Fault)?.bits(),
                    now + 1,
                    world.network,
                );
                world.event = Some(Event::Ordered);
                Ok(NO_HOLD)
            }
            Class::Jump => {
                self.call(op.imm.cast_unsigned(), now, world);
                Ok(NO_HOLD)
            }
            Class::IndirectJump => {
                let end = world.image.program.code_len(Unit::Processor(self.tile));
                let target = code_index(a as u32).filter(|&index| index <= end);
                let target = target.ok_or(Event::Fault(FaultKind::BadJump(a as u32)))?;
                match op.opcode {
                    Opcode::Jalr => self.call(target, now, world),
                    _ => self.jump_or_return(target, world),
                }
                Ok((Activity::Branch, world.image.machine.branch_penalty.into()))
            }
            _ if let Some(service) = op.service => {
                Ok((Activity::Syscall, self.syscall(service, now, world)? - 1))
            }
            _ => {
                self.pace.pc = world.image.program.code_len(Unit::Processor(self.tile));
                Ok(NO_HOLD)
            }
        }
    }

    /// The access takes effect as it issues. Gives the cycles that it blocks.
    fn remote(&mut self, op: &Decoded, now: Cycle, world: &mut World) -> Result<Cycle, Refusal> {
        let (address, machine) = (self.address(op), &world.image.machine);
        let home = world.memory.check(None, address)?.unwrap_or(self.tile);
        let hops = world.image.program.mesh.hops(self.tile, home);
        let size = op.opcode.form().access_bytes();
        if op.opcode.class() == Class::RemoteStore {
            world
                .memory
                .store_bytewise(None, address, size, self.register(op.b).value)?;
            return Ok(machine.remote_store_cycles(hops).into());
        }
        let bytes = world.memory.load_bytewise(None, address, size)?;
        let cycles = Cycle::from(machine.remote_load_cycles(hops));
        self.deliver(
            op,
            op.opcode.evaluate(bytes, 0, 0, 0),
            now + cycles,
            world.network,
        );
        Ok(cycles)
    }

    fn syscall(&mut self, service: Service, now: Cycle, world: &mut World) -> Result<Cycle, Event> {
        let args = Reg::ARGUMENTS.map(|reg| self.register(reg).value);
        let reply =
            world
                .host
                .call(service, &args, world.memory, now)
                .map_err(|stop| match stop {
                    Stop::BadAddress(address) => {
                        let refusal = world.memory.check_store(None, address).err();
                        self.refused(world, address, refusal.unwrap_or(Refusal::Constant))
                    }
                    stop => Event::Stop(stop),
                })?;
        let machine = &world.image.machine;
        let cycles = Cycle::from(machine.syscall_latency)
            + Cycle::from(reply.bytes) * Cycle::from(machine.syscall_byte);
        if service.signature().result.is_some() {
            self.set(Reg::RESULT, reply.value, now + cycles);
        }
        Ok(cycles)
    }

    fn call(&mut self, target: u32, now: Cycle, world: &mut World) {
        let entry = CodePoint {
            unit: Unit::Processor(self.tile),
            index: target,
        };
        if world.image.focus == Some(entry) && self.focus_depth.is_none() {
            self.focus_depth = Some(self.calls.len());
            world.event = Some(Event::FocusChanged);
        }
        // No more calls than this can have saved their way back; a `jal` may be a mere jump.
        if self.calls.len() < world.image.machine.stack_bytes as usize / 4 {
            self.calls.push(self.pace.pc - 1);
        }
        self.set(Reg::LINK, code_address(self.pace.pc).bits(), now + 1);
        self.pace.pc = target;
    }

    /// A jump to just after the latest open call is its return.
    fn jump_or_return(&mut self, target: u32, world: &mut World) {
        self.pace.pc = target;
        if self.calls.pop_if(|call| *call + 1 == target).is_some()
            && self.focus_depth == Some(self.calls.len())
        {
            self.focus_depth = None;
            world.event = Some(Event::FocusChanged);
        }
    }
}
