//! Strongly connected components, by Tarjan's algorithm.

use super::Node;

/// Calls `found` with each component that `roots` reach, after all the components that it leads to.
pub fn strongly_connected_components<N: Node, I: Iterator<Item = N>>(
    node_count: usize,
    roots: impl IntoIterator<Item = N>,
    successors: impl Fn(N) -> I,
    mut found: impl FnMut(&[N]),
) {
    const UNSEEN: u32 = 0;
    const DONE: u32 = u32::MAX;
    // One more than the lowest position on `open` that a node is known to reach.
    let mut lowest = vec![UNSEEN; node_count];
    let (mut open, mut path) = (Vec::new(), Vec::new());
    for root in roots {
        let mut discovered = (lowest[root.index()] == UNSEEN).then_some(root);
        loop {
            if let Some(node) = discovered.take() {
                path.push((node, open.len(), successors(node)));
                open.push(node);
                lowest[node.index()] = open.len() as u32;
            }
            let Some(&mut (node, position, ref mut rest)) = path.last_mut() else { break };
            let (from, reached) = match rest.next() {
                Some(next) if lowest[next.index()] == UNSEEN => {
                    discovered = Some(next);
                    continue;
                }
                Some(next) => (node, next),
                None => {
                    path.pop();
                    if lowest[node.index()] as usize == position + 1 {
                        found(&open[position..]);
                        open.drain(position..).for_each(|member| lowest[member.index()] = DONE);
                    }
                    (path.last().map_or(node, |caller| caller.0), node)
                }
            };
            lowest[from.index()] = lowest[from.index()].min(lowest[reached.index()]);
        }
    }
}
