//! The equations of Knoop, Rüthing and Steffen's lazy code motion.

use super::dataflow::{Meet, NodeSets, Transfers, solve_backward, solve_forward};
use super::{Graph, reverse_postorder};

/// For each node, the expressions that must be computed at its start or by its own first occurrence. Every edge into a
/// join must come from a node that has no other successor.
pub fn latest_places<G: Graph>(
    graph: &G,
    count: usize,
    availability: &Transfers,
    anticipation: &Transfers,
) -> NodeSets {
    let (used, nodes) = (&anticipation.generated, reverse_postorder(graph));
    let anticipated =
        solve_backward(graph, count, Meet::Intersection, |node, facts| anticipation.apply(node, facts)).before;
    let available = solve_forward(graph, count, Meet::Intersection, |node, facts| {
        facts.union_with(&anticipated[node]);
        availability.apply(node, facts);
    });
    let mut earliest = anticipated;
    nodes.iter().for_each(|&node| earliest.of_mut(node).difference_with(&available.before[node]));
    let postponed = solve_forward(graph, count, Meet::Intersection, |node, facts| {
        facts.union_with(&earliest[node]);
        facts.difference_with(&used[node]);
    });
    let mut possible = earliest;
    nodes.iter().for_each(|&node| possible.of_mut(node).union_with(&postponed.before[node]));
    let mut latest = possible.clone();
    for node in nodes {
        let mut can_wait = possible[node].clone();
        graph.successors(node).iter().for_each(|&successor| can_wait.intersect_with(&possible[successor]));
        can_wait.difference_with(&used[node]);
        latest.of_mut(node).difference_with(&can_wait);
    }
    latest
}
