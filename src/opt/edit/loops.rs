//! Gives loops the shape that loop passes want.

use std::rc::Rc;

use super::add_phi;
use crate::analysis::Loops;
use crate::lir::{Block, Builder, Function, Values};
use crate::opt::Context;

/// Sends the edges from `sources` to `block` through one new block, which merges what they bring to its phis.
pub fn merge_edges(function: &mut Function, block: Block, sources: &[Block]) -> Block {
    if let &[source] = sources {
        return function.split_edge(source, block);
    }
    let incoming: Vec<Values> = sources.iter().map(|&source| function.phi_args(source, block)).collect();
    let middle = function.new_block();
    sources.iter().for_each(|&source| function.redirect_edge(source, block, middle, &[]));
    Builder::at_end(function, middle).jump(block);
    for (position, phi) in function.phis(block).collect::<Vec<_>>().into_iter().enumerate() {
        let args: Values = incoming.iter().map(|values| values[position]).collect();
        let is_uniform = args.iter().all(|&arg| arg == args[0]);
        let merged = if is_uniform { args[0] } else { add_phi(function, middle, function.result(phi), &args) };
        function.push_arg(phi, merged);
    }
    middle
}

/// Makes sure that every loop has a preheader, and gives the loops as they then are.
pub fn add_preheaders(function: &mut Function, context: &mut Context) -> Rc<Loops> {
    let loops = context.loops(function);
    let lacking: Vec<_> = loops.all().filter(|&this| loops.preheader(function, this).is_none()).collect();
    for this in lacking {
        let header = loops.header(this);
        let mut outside = function.predecessors(header).to_vec();
        outside.retain(|&source| !loops.contains(this, source));
        merge_edges(function, header, &outside);
    }
    context.loops(function)
}
