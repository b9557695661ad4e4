//! The one solver of bit-vector data-flow problems. A backward problem is a forward one on [`Digraph::reversed`].

use std::ops::Index;

use fixedbitset::FixedBitSet;

use super::{Digraph, Graph, Node, reverse_postorder};
use crate::support::index::EntityRef;

/// How the facts from several edges combine.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Meet {
    /// A fact holds on some path.
    Union,
    /// A fact holds on every path.
    Intersection,
}

/// A set of facts for each node.
#[derive(Clone)]
pub struct NodeSets(Vec<FixedBitSet>);

impl NodeSets {
    pub fn new(node_count: usize, fact_count: usize) -> NodeSets {
        NodeSets(vec![FixedBitSet::with_capacity(fact_count); node_count])
    }

    pub fn of_mut(&mut self, node: impl Node) -> &mut FixedBitSet {
        &mut self.0[node.index()]
    }
}

impl<N: Node> Index<N> for NodeSets {
    type Output = FixedBitSet;

    fn index(&self, node: N) -> &FixedBitSet {
        &self.0[node.index()]
    }
}

/// The facts at the start and at the end of each node, in the order of execution.
pub struct Solution {
    pub before: NodeSets,
    pub after: NodeSets,
}

/// What each node does to the facts that pass through it: it kills, and then generates.
pub struct Transfers {
    pub generated: NodeSets,
    pub killed: NodeSets,
}

impl Transfers {
    pub fn new(node_count: usize, fact_count: usize) -> Transfers {
        Transfers { generated: NodeSets::new(node_count, fact_count), killed: NodeSets::new(node_count, fact_count) }
    }

    pub fn apply(&self, node: impl Node, facts: &mut FixedBitSet) {
        facts.difference_with(&self.killed[node]);
        facts.union_with(&self.generated[node]);
    }
}

/// No fact holds before the entry. `transfer` must be monotone.
pub fn solve_forward<G: Graph>(
    graph: &G,
    fact_count: usize,
    meet: Meet,
    transfer: impl Fn(G::Node, &mut FixedBitSet),
) -> Solution {
    let order = reverse_postorder(graph);
    let (mut before, mut after) =
        (NodeSets::new(graph.node_count(), fact_count), NodeSets::new(graph.node_count(), fact_count));
    let (mut is_solved, mut is_stale) = (vec![false; graph.node_count()], vec![true; graph.node_count()]);
    let mut facts = FixedBitSet::with_capacity(fact_count);
    while order.iter().any(|node| is_stale[node.index()]) {
        for &node in &order {
            if !std::mem::take(&mut is_stale[node.index()]) {
                continue;
            }
            facts.set_range(.., meet == Meet::Intersection && node != graph.entry());
            for &source in graph.predecessors(node).iter().filter(|source| is_solved[source.index()]) {
                match meet {
                    Meet::Union => facts.union_with(&after[source]),
                    Meet::Intersection => facts.intersect_with(&after[source]),
                }
            }
            before.of_mut(node).clone_from(&facts);
            transfer(node, &mut facts);
            if !std::mem::replace(&mut is_solved[node.index()], true) || facts != after[node] {
                after.of_mut(node).clone_from(&facts);
                graph.successors(node).iter().for_each(|successor| is_stale[successor.index()] = true);
            }
        }
    }
    Solution { before, after }
}

/// No fact holds after an exit, or at one point of each endless loop.
pub fn solve_backward<G: Graph>(
    graph: &G,
    fact_count: usize,
    meet: Meet,
    transfer: impl Fn(G::Node, &mut FixedBitSet),
) -> Solution {
    let reversed = Digraph::reversed(graph);
    let Solution { before, after } = solve_forward(&reversed, fact_count, meet, |node, facts| {
        if node != reversed.entry() {
            transfer(node, facts);
        }
    });
    Solution { before: after, after: before }
}
