//! The forest of natural loops. A cycle with several entries is no loop here, so passes leave it alone.

use crate::{BlockId, Cfg, Dominators, EdgeId, End, Function};
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LoopId(u32);
entity_impl!(LoopId, "loop");

#[derive(Clone, Debug)]
pub struct Loop {
    pub header: BlockId,
    /// The edges into the header from outside.
    pub entries: Vec<EdgeId>,
    /// The edges into the header from inside.
    pub back_edges: Vec<EdgeId>,
    /// The edges from any of `blocks` to the outside.
    pub exits: Vec<EdgeId>,
    /// In reverse postorder, header first, with those of inner loops.
    pub blocks: Vec<BlockId>,
    pub parent: Option<LoopId>,
    /// In reverse postorder.
    pub children: Vec<LoopId>,
    /// 1 for an outermost loop.
    pub depth: u32,
}

impl Loop {
    /// The block that does nothing but lead here, if every entry passes through it.
    pub fn preheader(&self, function: &Function) -> Option<BlockId> {
        match self.entries[..] {
            [entry] if matches!(function.blocks[entry.from].end, End::Jump(_)) => Some(entry.from),
            _ => None,
        }
    }

    /// How often it is entered in the whole program.
    pub fn entry_count(&self, function: &Function) -> f64 {
        self.entries
            .iter()
            .map(|&edge| function.edge_count(edge))
            .sum()
    }

    /// How many iterations one entry runs, by the counts.
    pub fn mean_trips(&self, function: &Function) -> f64 {
        function.blocks[self.header].count / self.entry_count(function).max(f64::MIN_POSITIVE)
    }

    /// The source of the back edge, if there is just one.
    pub fn latch(&self) -> Option<BlockId> {
        match self.back_edges[..] {
            [edge] => Some(edge.from),
            _ => None,
        }
    }
}

/// A function's loops. An inner loop has a lower id than the loops around it.
#[derive(Clone, Debug)]
pub struct Loops {
    loops: PrimaryMap<LoopId, Loop>,
    innermost: SecondaryMap<BlockId, Option<LoopId>>,
    irreducible: bool,
}

impl std::ops::Index<LoopId> for Loops {
    type Output = Loop;

    fn index(&self, id: LoopId) -> &Loop {
        &self.loops[id]
    }
}

impl Loops {
    pub fn new(cfg: &Cfg, dominators: &Dominators) -> Loops {
        let mut forest = Loops {
            loops: PrimaryMap::new(),
            innermost: SecondaryMap::new(),
            irreducible: false,
        };
        for &header in cfg.order.iter().rev() {
            forest.discover(header, cfg, dominators);
        }
        for id in forest.loops.keys().rev() {
            if let Some(parent) = forest[id].parent {
                forest.loops[id].depth = forest[parent].depth + 1;
                forest.loops[parent].children.push(id);
            }
        }
        for &block in &cfg.order {
            let mut around = forest.innermost[block];
            while let Some(id) = around {
                forest.loops[id].blocks.push(block);
                around = forest[id].parent;
            }
            for &edge in cfg.incoming(block) {
                let mut left = forest.innermost[edge.from];
                while let Some(id) = left.filter(|&id| !forest.contains(id, block)) {
                    forest.loops[id].exits.push(edge);
                    left = forest[id].parent;
                }
            }
        }
        forest
    }

    /// Claims the blocks of the loop that `header` heads, if any. Inner loops are known already.
    fn discover(&mut self, header: BlockId, cfg: &Cfg, dominators: &Dominators) {
        let is_back = |edge: &EdgeId| dominators.dominates(header, edge.from);
        let retreats = |edge: &EdgeId| cfg.position(edge.from) >= cfg.position(header);
        let incoming = cfg.incoming(header);
        self.irreducible |= incoming.iter().any(|edge| retreats(edge) && !is_back(edge));
        if !incoming.iter().any(is_back) {
            return;
        }
        let (back_edges, entries): (Vec<_>, _) = incoming.iter().copied().partition(is_back);
        let mut pending = back_edges.clone();
        let id = self.loops.push(Loop {
            header,
            entries,
            back_edges,
            exits: Vec::new(),
            blocks: Vec::new(),
            parent: None,
            children: Vec::new(),
            depth: 1,
        });
        self.innermost[header] = Some(id);
        while let Some(edge) = pending.pop() {
            match self.around(edge.from).last() {
                None => {
                    self.innermost[edge.from] = Some(id);
                    pending.extend(cfg.incoming(edge.from));
                }
                Some(inner) if inner != id => {
                    self.loops[inner].parent = Some(id);
                    pending.extend(&self[inner].entries);
                }
                Some(_) => {}
            }
        }
    }

    /// Every loop, inner before outer and later before earlier.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (LoopId, &Loop)> {
        self.loops.iter()
    }

    /// The outermost loops, in reverse postorder.
    pub fn roots(&self) -> impl Iterator<Item = LoopId> + '_ {
        let all = self.loops.keys().rev();
        all.filter(|&id| self[id].parent.is_none())
    }

    pub fn innermost(&self, block: BlockId) -> Option<LoopId> {
        self.innermost[block]
    }

    /// The loops that hold `block`, from the inside out.
    pub fn around(&self, block: BlockId) -> impl Iterator<Item = LoopId> + '_ {
        std::iter::successors(self.innermost[block], |&id| self[id].parent)
    }

    pub fn headed_by(&self, block: BlockId) -> Option<LoopId> {
        self.innermost[block].filter(|&id| self[id].header == block)
    }

    pub fn contains(&self, id: LoopId, block: BlockId) -> bool {
        self.around(block).find(|&around| around >= id) == Some(id)
    }

    /// How many loops hold `block`.
    pub fn depth(&self, block: BlockId) -> u32 {
        self.innermost[block].map_or(0, |id| self[id].depth)
    }

    /// Whether the function has a cycle that is no natural loop.
    pub fn has_irreducible_flow(&self) -> bool {
        self.irreducible
    }
}
