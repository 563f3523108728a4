//! The dominator tree.

use crate::{BlockId, Cfg, graph};
use cranelift_entity::SecondaryMap;
use petgraph::algo::dominators::simple_fast;
use petgraph::graph::NodeIndex;
use smallvec::SmallVec;

/// Which blocks lie on every path from the entry to which others.
#[derive(Clone, Debug)]
pub struct Dominators {
    nodes: SecondaryMap<BlockId, Node>,
}

#[derive(Clone, Debug, Default)]
struct Node {
    parent: Option<BlockId>,
    children: SmallVec<[BlockId; 2]>,
    /// The subtree takes `size` places of the tree's preorder, from `first`.
    first: u32,
    size: u32,
}

impl Dominators {
    pub fn new(cfg: &Cfg) -> Dominators {
        let edges = cfg.order.iter().flat_map(|&to| {
            cfg.predecessors(to)
                .map(move |from| [from, to].map(|it| cfg.position(it)))
        });
        let tree = simple_fast(&graph::numbered(cfg.order.len(), edges), NodeIndex::new(0));
        let mut nodes = SecondaryMap::<BlockId, Node>::new();
        for &block in cfg.order.iter().rev() {
            nodes[block].size += 1;
            if let Some(parent) = tree.immediate_dominator(NodeIndex::new(cfg.position(block))) {
                let parent = cfg.order[parent.index()];
                nodes[block].parent = Some(parent);
                nodes[parent].size += nodes[block].size;
            }
        }
        for &block in &cfg.order {
            let Some(parent) = nodes[block].parent else {
                continue;
            };
            nodes[block].first = match nodes[parent].children.last() {
                Some(&sibling) => nodes[sibling].first + nodes[sibling].size,
                None => nodes[parent].first + 1,
            };
            nodes[parent].children.push(block);
        }
        Dominators { nodes }
    }

    /// The immediate dominator; none for the entry.
    pub fn parent(&self, block: BlockId) -> Option<BlockId> {
        self.nodes[block].parent
    }

    /// The blocks that `block` immediately dominates, in reverse postorder.
    pub fn children(&self, block: BlockId) -> &[BlockId] {
        &self.nodes[block].children
    }

    /// Takes constant time. A reachable block dominates itself; an unreachable one takes no part.
    pub fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        let (above, below) = (&self.nodes[above], &self.nodes[below]);
        below.size > 0 && (above.first..above.first + above.size).contains(&below.first)
    }

    /// For each block, the joins at which its dominance ends.
    pub fn frontiers(&self, cfg: &Cfg) -> SecondaryMap<BlockId, Vec<BlockId>> {
        let mut frontiers = SecondaryMap::<BlockId, Vec<BlockId>>::new();
        for &join in &cfg.order {
            for mut block in cfg.predecessors(join) {
                while Some(block) != self.parent(join) && frontiers[block].last() != Some(&join) {
                    frontiers[block].push(join);
                    block = self.parent(block).expect("the join's parent is above");
                }
            }
        }
        frontiers
    }
}
