//! `cpyp` propagates copies, and `rpe` removes the phis that are no more than copies.
//!
//! Both require SSA form and keep the flow graph.

use super::Context;
use super::edit::Substitution;
use crate::analysis::Dominators;
use crate::lir::{Function, Inst, Op, Value, ValueKind};

pub fn propagate(function: &mut Function, _: &mut Context) -> usize {
    let mut substitution = Substitution::default();
    for inst in function.inst_list() {
        if matches!((function.op(inst), function.args(inst)), (Op::Copy | Op::Phi, [_])) {
            substitution.replace_inst(function, inst, function.arg(inst, 0));
        }
    }
    substitution.finish(function)
}

pub fn remove_redundant_phis(function: &mut Function, context: &mut Context) -> usize {
    // One round settles everything but phis that wait for one further round a loop, so few are needed.
    const MAX_ROUNDS: usize = 8;
    let dominators = context.dominators(function);
    let mut phis: Vec<Inst> = dominators.preorder().iter().flat_map(|&block| function.phis(block)).collect();
    let mut substitution = Substitution::default();
    for _ in 0..MAX_ROUNDS {
        let before = phis.len();
        phis.retain(|&phi| {
            substitution.update(function, phi);
            let value = only_value(function, &dominators, phi);
            value.inspect(|&value| substitution.replace_inst(function, phi, value)).is_none()
        });
        if phis.len() == before {
            break;
        }
    }
    substitution.finish(function)
}

/// The one value that a phi merges, besides itself and undefined operands.
///
/// `dominators` may date from before some edges were removed.
pub fn only_value(function: &mut Function, dominators: &Dominators, phi: Inst) -> Option<Value> {
    let (result, block) = (function.result(phi), function.block_of(phi)?);
    let (mut only, mut has_undefined) = (None, false);
    for &arg in function.args(phi).iter().filter(|&&arg| arg != result) {
        if function.kind(arg) == ValueKind::Undefined {
            has_undefined = true;
        } else if *only.get_or_insert(arg) != arg {
            return None;
        }
    }
    let Some(only) = only else { return Some(function.undefined(function.ty(result))) };
    let is_available = match function.defining_block(only) {
        None => !function.is_register(only),
        Some(home) if has_undefined => home != block && dominators.dominates(home, block),
        Some(home) => dominators.rank(home) < dominators.rank(block),
    };
    is_available.then_some(only)
}
