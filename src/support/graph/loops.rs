//! The forest of natural loops. Back edges to one header make one loop, and a cycle with several entries makes none.

use super::{DominatorTree, Graph, Node};
use crate::define_index;
use crate::support::index::{PackedOption, PrimaryMap};

define_index! {
    /// A loop has a lower index than the loops around it.
    pub struct Loop = "loop";
}

#[derive(Clone, Debug)]
pub struct LoopForest<N> {
    loops: PrimaryMap<Loop, LoopData<N>>,
    innermost: Vec<PackedOption<Loop>>,
    order: Vec<N>,
    positions: Vec<u32>,
    irreducible: bool,
}

#[derive(Clone, Debug)]
struct LoopData<N> {
    header: N,
    parent: Option<Loop>,
    has_children: bool,
    depth: u32,
    /// Its nodes are this stretch of the order.
    start: u32,
    size: u32,
}

impl<N: Node> LoopForest<N> {
    pub fn new(graph: &impl Graph<Node = N>, dominators: &DominatorTree<N>) -> Self {
        let mut forest = LoopForest {
            loops: PrimaryMap::new(),
            innermost: vec![None.into(); graph.node_count()],
            order: dominators.reverse_postorder().to_vec(),
            positions: vec![u32::MAX; graph.node_count()],
            irreducible: false,
        };
        let (mut pending, mut outermost) = (Vec::new(), PrimaryMap::new());
        for &header in dominators.reverse_postorder().iter().rev() {
            for &source in graph.predecessors(header) {
                if dominators.dominates(header, source) {
                    pending.push(source);
                } else if dominators.is_reachable(source) && dominators.rank(source) > dominators.rank(header) {
                    forest.irreducible = true;
                }
            }
            if !pending.is_empty() {
                forest.add_loop(graph, dominators, header, &mut pending, &mut outermost);
            }
        }
        forest.arrange(dominators);
        forest
    }

    /// Walks back from the latches in `pending`, adopting the loops on the way. `outermost` is a union-find forest.
    fn add_loop(
        &mut self,
        graph: &impl Graph<Node = N>,
        dominators: &DominatorTree<N>,
        header: N,
        pending: &mut Vec<N>,
        outermost: &mut PrimaryMap<Loop, Loop>,
    ) {
        let new = self.loops.push(LoopData { header, parent: None, has_children: false, depth: 1, start: 0, size: 1 });
        outermost.push(new);
        self.innermost[header.index()] = new.into();
        while let Some(mut node) = pending.pop() {
            if let Some(mut inner) = self.innermost(node) {
                while outermost[inner] != inner {
                    outermost[inner] = outermost[outermost[inner]];
                    inner = outermost[inner];
                }
                if inner == new {
                    continue;
                }
                (outermost[inner], self.loops[inner].parent, self.loops[new].has_children) = (new, Some(new), true);
                self.loops[new].size += self.loops[inner].size;
                node = self.header(inner);
            } else {
                self.innermost[node.index()] = new.into();
                self.loops[new].size += 1;
            }
            pending.extend(graph.predecessors(node).iter().filter(|&&source| dominators.is_reachable(source)));
        }
    }

    fn arrange(&mut self, dominators: &DominatorTree<N>) {
        let (mut next_outside, mut next_inside) = (0, vec![0; self.loops.len()]);
        for &node in dominators.reverse_postorder() {
            let headed = self.headed_by(node);
            let around = headed.map_or(self.innermost(node), |inner| self.parent(inner));
            let next = around.map_or(&mut next_outside, |around| &mut next_inside[around.as_u32() as usize]);
            let position = *next;
            *next += headed.map_or(1, |inner| self.loops[inner].size);
            if let Some(inner) = headed {
                self.loops[inner].start = position;
                self.loops[inner].depth += around.map_or(0, |around| self.loop_depth(around));
                next_inside[inner.as_u32() as usize] = position + 1;
            }
            (self.order[position as usize], self.positions[node.index()]) = (node, position);
        }
    }

    /// Every loop, inner ones before those around them.
    pub fn all(&self) -> impl DoubleEndedIterator<Item = Loop> + ExactSizeIterator + use<N> {
        self.loops.keys()
    }

    pub fn is_empty(&self) -> bool {
        self.loops.is_empty()
    }

    /// Whether some cycle has several entries, and so is no loop of this forest.
    pub fn is_irreducible(&self) -> bool {
        self.irreducible
    }

    /// A reverse postorder of the graph in which each loop's nodes stand together.
    pub fn order(&self) -> &[N] {
        &self.order
    }

    /// The position of a reachable node in [`LoopForest::order`].
    pub fn position(&self, node: N) -> u32 {
        self.positions[node.index()]
    }

    /// A node that is newer than the forest is in no loop.
    pub fn innermost(&self, node: N) -> Option<Loop> {
        self.innermost.get(node.index())?.expand()
    }

    pub fn headed_by(&self, node: N) -> Option<Loop> {
        self.innermost(node).filter(|&around| self.header(around) == node)
    }

    /// The number of loops around a node.
    pub fn depth(&self, node: N) -> u32 {
        self.innermost(node).map_or(0, |around| self.loop_depth(around))
    }

    /// One for an outermost loop.
    pub fn loop_depth(&self, this: Loop) -> u32 {
        self.loops[this].depth
    }

    pub fn header(&self, this: Loop) -> N {
        self.loops[this].header
    }

    pub fn parent(&self, this: Loop) -> Option<Loop> {
        self.loops[this].parent
    }

    pub fn is_innermost(&self, this: Loop) -> bool {
        !self.loops[this].has_children
    }

    /// The nodes of a loop and of those inside it, in reverse postorder, so the header is first.
    pub fn members(&self, this: Loop) -> &[N] {
        let data = &self.loops[this];
        &self.order[data.start as usize..][..data.size as usize]
    }

    pub fn contains(&self, this: Loop, node: N) -> bool {
        let data = &self.loops[this];
        self.positions.get(node.index()).is_some_and(|position| position.wrapping_sub(data.start) < data.size)
    }

    /// Whether the edge leaves the innermost loop of `from`.
    pub fn is_exit(&self, from: N, to: N) -> bool {
        self.innermost(from).is_some_and(|around| !self.contains(around, to))
    }

    pub fn is_back_edge(&self, from: N, to: N) -> bool {
        self.headed_by(to).is_some_and(|headed| self.contains(headed, from))
    }

    /// The sources of a loop's back edges.
    pub fn latches(&self, graph: &impl Graph<Node = N>, this: Loop) -> impl Iterator<Item = N> {
        graph.predecessors(self.header(this)).iter().copied().filter(move |&node| self.contains(this, node))
    }

    /// The edges that leave a loop.
    pub fn exits(&self, graph: &impl Graph<Node = N>, this: Loop) -> impl Iterator<Item = (N, N)> {
        let edges =
            self.members(this).iter().flat_map(|&from| graph.successors(from).iter().map(move |&to| (from, to)));
        edges.filter(move |&(_, to)| !self.contains(this, to))
    }

    /// The header's only predecessor outside the loop, if it leads nowhere else.
    pub fn preheader(&self, graph: &impl Graph<Node = N>, this: Loop) -> Option<N> {
        let mut outside = graph.predecessors(self.header(this)).iter().filter(|&&node| !self.contains(this, node));
        outside.next().copied().filter(|&node| outside.next().is_none() && graph.successors(node).len() == 1)
    }
}
