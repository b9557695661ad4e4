//! `sink`: moves a computation down to the block that needs it, when that block runs less often.
//!
//! Requires SSA form and keeps the flow graph. A load moves only into a successor, and past no write.

use super::Context;
use crate::analysis::find_uses;
use crate::lir::{Effect, Function, Op};

/// Sinking an operation on two registers keeps both alive, so it must save more.
const MAX_SHARES: [f32; 3] = [0.9, 0.9, 0.4];

pub fn run(function: &mut Function, context: &mut Context) -> usize {
    let (dominators, loops, frequencies) =
        (context.dominators(function), context.loops(function), context.frequencies(function));
    let uses = find_uses(function);
    let mut count = 0;
    for &block in dominators.preorder().iter().rev().filter(|&&block| dominators.subtree(block).len() > 1) {
        let (mut previous, mut precedes_write) = (function.previous_inst(function.terminator(block)), false);
        while let Some(inst) = previous.filter(|&inst| function.op(inst) != Op::Phi) {
            previous = function.previous_inst(inst);
            let effect = function.effect(inst);
            precedes_write |= effect == Effect::Writes;
            if effect == Effect::Writes || effect == Effect::Reads && precedes_write {
                continue;
            }
            let mut users = uses[function.result(inst)].iter().map(|site| site.block(function));
            let needed = users.next().and_then(|first| {
                users.try_fold(first, |a, b| (a != block).then(|| dominators.common_dominator(a, b)))
            });
            let is_suitable = |&target: &_| {
                let is_no_deeper = loops.innermost(target).is_none_or(|around| loops.contains(around, block));
                target == block || is_no_deeper && (effect == Effect::Pure || function.predecessors(target) == [block])
            };
            let Some(target) = needed.and_then(|needed| dominators.ancestors(needed).take(16).find(is_suitable)) else {
                continue;
            };
            let registers = function.args(inst).iter().filter(|&&arg| function.is_register(arg)).count();
            if frequencies.of(target) < MAX_SHARES[registers.min(2)] * frequencies.of(block) {
                function.place(inst, target, function.first_ordinary_inst(target));
                count += 1;
            }
        }
    }
    count
}
