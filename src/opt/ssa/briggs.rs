//! `brig`: leaves SSA form by Briggs, Cooper, Harvey and Simpson's copy insertion.
//!
//! Requires SSA form and keeps the flow graph. Each predecessor assigns the results of its successors' phis, in an
//! order that survives swaps. A result that is still needed at such a copy is first saved, so that no copy is lost.

use super::live_ranges::LiveRanges;
use super::parallel_copy::emit_parallel_copies;
use crate::lir::{Block, Form, Function, Inst, Value, ValueKind};
use crate::opt::Context;
use crate::opt::edit::{after_phis, before_terminator};
use crate::support::index::SecondaryMap;

pub fn leave_by_briggs(function: &mut Function, context: &mut Context) -> usize {
    let dominators = context.dominators(function);
    let mut ranges = LiveRanges::new(function, dominators.preorder());
    let mut plans: Vec<(Block, Inst, bool)> = Vec::new();
    for &block in dominators.preorder() {
        for phi in function.phis(block) {
            let live = ranges.occupancy(function, function.result(phi));
            let mut edges = function.predecessors(block).iter().zip(function.args(phi));
            plans.push((block, phi, edges.any(|(&from, &arg)| live.conflicts_with(ranges.operand_stub(from, arg)))));
        }
    }
    let mut copies: SecondaryMap<Block, Vec<(Value, Value)>> = SecondaryMap::new();
    for &(block, phi, is_still_needed) in &plans {
        let mut target = function.result(phi);
        if is_still_needed {
            let saved = target;
            target = function.new_register_like(saved);
            after_phis(function, block).copy(saved, target);
        }
        for (&from, &arg) in function.predecessors(block).iter().zip(function.args(phi)) {
            copies[from].extend((function.kind(arg) != ValueKind::Undefined).then_some((target, arg)));
        }
        function.remove(phi);
    }
    for (block, copies) in copies.iter().filter(|entry| !entry.1.is_empty()) {
        emit_parallel_copies(&mut before_terminator(function, block), copies);
    }
    function.form = Form::Plain;
    plans.len()
}
