//! The passes on natural loops. A cycle with several entries is no loop to them, and stays as it is.

pub mod hoist;
pub mod osr;
pub mod promote;
pub mod reuse;
pub mod rotate;
pub mod unroll;
pub mod widen;

use rustc_hash::FxHashSet;

use super::Context;
use crate::analysis::{Loop, Loops};
use crate::lir::{Effect, Function, Inst, Op};

/// The instructions of a loop that may fault and that are sure to run, before anything visible, once it is entered.
fn certain_instructions(function: &Function, context: &Context, loops: &Loops, this: Loop) -> FxHashSet<Inst> {
    let mut certain = FxHashSet::default();
    // A block is sure to run if no edge from an earlier one passes it.
    let mut furthest = 0;
    for &block in loops.members(this) {
        for inst in function.insts(block) {
            let goes_on = match function.op(inst) {
                Op::Call => context.facts.effects(context.globals, function.callee(inst)).returns,
                Op::Load | Op::Store | Op::MemCopy | Op::MemSet => function.access(inst).is_plain(),
                op => op.effect() != Effect::Writes,
            };
            if !goes_on {
                return certain;
            } else if furthest <= loops.position(block) && function.op(inst).effect() != Effect::Pure {
                certain.insert(inst);
            }
        }
        for &successor in function.successors(block) {
            if !loops.contains(this, successor) || loops.position(successor) <= loops.position(block) {
                return certain;
            }
            furthest = furthest.max(loops.position(successor));
        }
    }
    certain
}
