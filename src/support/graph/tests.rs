//! Each algorithm against its definition, on seeded random graphs.

use super::*;
use crate::define_index;

define_index! {
    struct Vertex = "n";
}

fn random_graphs() -> impl Iterator<Item = Digraph<Vertex>> {
    (0..400).map(|seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        let count = random.u32(2..14);
        let mut graph = Digraph::new(count as usize, Vertex(0));
        for _ in 0..random.u32(count..3 * count) {
            graph.add_edge(Vertex(random.u32(..count)), Vertex(random.u32(1..count)));
        }
        graph
    })
}

fn reaches(graph: &Digraph<Vertex>, from: Vertex, to: Vertex, avoided: Option<Vertex>) -> bool {
    let (mut seen, mut pending) = (Vec::new(), vec![from]);
    while let Some(node) = pending.pop() {
        if Some(node) != avoided && !seen.contains(&node) {
            seen.push(node);
            pending.extend(graph.successors(node));
        }
    }
    seen.contains(&to)
}

fn pairs(nodes: &[Vertex]) -> impl Iterator<Item = (Vertex, Vertex)> {
    nodes.iter().flat_map(|&a| nodes.iter().map(move |&b| (a, b)))
}

#[test]
fn dominators_and_frontiers() {
    for graph in random_graphs() {
        let tree = DominatorTree::new(&graph);
        let frontiers = Frontiers::new(&graph, &tree);
        for (a, b) in pairs(tree.preorder()) {
            assert_eq!(tree.dominates(a, b), !reaches(&graph, graph.entry(), b, Some(a)));
            let reaches_join = graph.predecessors(b).iter().any(|&source| tree.dominates(a, source));
            assert_eq!(frontiers.of(a).contains(&b), reaches_join && (a == b || !tree.dominates(a, b)));
            assert_eq!(tree.children(a).any(|child| child == b), tree.parent(b) == Some(a));
        }
    }
}

#[test]
fn natural_loops() {
    for graph in random_graphs() {
        let tree = DominatorTree::new(&graph);
        let forest = LoopForest::new(&graph, &tree);
        for (header, node) in pairs(tree.preorder()) {
            let mut latches = graph.predecessors(header).iter().filter(|&&source| tree.dominates(header, source));
            let inside = latches.any(|&latch| node == header || reaches(&graph, node, latch, Some(header)));
            assert_eq!(forest.headed_by(header).is_some_and(|this| forest.contains(this, node)), inside);
        }
    }
}

#[test]
fn components_come_after_their_successors() {
    for graph in random_graphs() {
        let mut numbers = vec![0; graph.node_count()];
        let mut count = 0;
        let successors = |node| graph.successors(node).iter().copied();
        strongly_connected_components(graph.node_count(), [graph.entry()], successors, |members| {
            count += 1;
            members.iter().for_each(|member| numbers[member.index()] = count);
        });
        for (a, b) in pairs(&reverse_postorder(&graph)).filter(|&(a, b)| reaches(&graph, a, b, None)) {
            assert!(numbers[a.index()] >= numbers[b.index()]);
            assert_eq!(numbers[a.index()] == numbers[b.index()], reaches(&graph, b, a, None));
        }
    }
}
