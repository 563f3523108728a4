//! Graphs whose nodes are numbered from 0, for petgraph's algorithms.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

pub fn numbered(nodes: usize, edges: impl IntoIterator<Item = [usize; 2]>) -> DiGraph<(), ()> {
    let mut graph = DiGraph::with_capacity(nodes, 2 * nodes);
    for _ in 0..nodes {
        graph.add_node(());
    }
    graph.extend_with_edges(edges.into_iter().map(|[from, to]| (from as u32, to as u32)));
    graph
}

/// The strongly connected components. No edge leads to a later one.
pub fn components(graph: &DiGraph<(), ()>) -> Vec<Vec<usize>> {
    let components = kosaraju_scc(graph).into_iter();
    components
        .map(|nodes| nodes.iter().map(|node| node.index()).collect())
        .collect()
}
