//! `chain`: merges two branches in a row that test one value and share a target.
//!
//! Requires SSA form. `c >= 'a' && c <= 'z'` becomes one unsigned test, and `x & 1 || x & 4` becomes `x & 5`.

use super::Context;
use super::edit::{before_terminator, move_to_end};
use crate::analysis::{Test, has_range};
use crate::lir::{Block, Builder, Effect, Function, Op, Type, Value};

/// The values from `first` upward, wrapping round, up to `first + span`.
#[derive(Clone, Copy)]
struct Arc {
    first: u64,
    span: u64,
}

impl Arc {
    /// The value that a test looks at, and where it must lie to pass.
    fn passing(function: &Function, test: Test) -> Option<(Value, Arc)> {
        let mask = Some(function.ty(test.left)).filter(|&ty| has_range(ty))?.mask() as u64;
        let bound = test.bound(function)? as u64 & mask;
        let least = if test.op.is_signed_order() { mask / 2 + 1 } else { 0 };
        let (before, after, greatest) = (bound.wrapping_sub(1), bound.wrapping_add(1), least.wrapping_sub(1) & mask);
        let (first, last) = match test.op.unsigned() {
            Op::Eq => (bound, bound),
            Op::Ne => (after, before),
            Op::LtU if bound != least => (least, before),
            Op::LeU => (least, bound),
            Op::GtU if bound != greatest => (after, greatest),
            Op::GeU => (bound, greatest),
            _ => return None,
        };
        let (value, offset) = match function.expression(test.left) {
            Some((Op::Add, &[value, offset])) if function.signed(offset).is_some() => {
                (value, function.signed(offset)? as u64)
            }
            _ => (test.left, 0),
        };
        Some((value, Arc { first: first.wrapping_sub(offset) & mask, span: last.wrapping_sub(first) & mask }))
    }

    /// The union, if it is one arc and not the whole circle.
    fn join(self, other: Arc, ty: Type) -> Option<Arc> {
        [(self, other), (other, self)].into_iter().find_map(|(a, b)| {
            let distance = u128::from(b.first.wrapping_sub(a.first)) & ty.mask();
            let span = u128::from(a.span).max(distance + u128::from(b.span));
            (distance <= u128::from(a.span) + 1 && span < ty.mask())
                .then_some(Arc { first: a.first, span: span as u64 })
        })
    }
}

pub fn run(function: &mut Function, context: &mut Context) -> usize {
    let mut count = 0;
    for &block in context.dominators(function).reverse_postorder() {
        while !function.is_removed(block) && [0, 1].into_iter().any(|side| merge(function, block, side).is_some()) {
            count += 1;
        }
    }
    count
}

/// Merges a branch with the one in its successor at `side`.
fn merge(function: &mut Function, block: Block, side: usize) -> Option<()> {
    const MAX_LENGTH: usize = 3;
    let (&next, &shared) = (function.successors(block).get(side)?, function.successors(block).get(1 - side)?);
    let other = match (function.predecessors(next), function.successors(next)) {
        ([_], &[a, b]) if a == shared || b == shared => Some(if a == shared { b } else { a }),
        _ => None,
    }?;
    let (first, second) = (Test::on_edge(function, block, shared)?, Test::on_edge(function, next, shared)?);
    let work: Vec<_> = function
        .insts(next)
        .take_while(|&inst| function.effect(inst) == Effect::Pure && function.op(inst) != Op::Phi)
        .take(MAX_LENGTH)
        .collect();
    if function.insts(next).nth(work.len()) != function.last_inst(next)
        || function.phi_args(block, shared) != function.phi_args(next, shared)
    {
        return None;
    }
    let either = either_test(&mut before_terminator(function, block), first, second)?;
    work.into_iter().for_each(|inst| move_to_end(function, inst, block));
    let (branch, args) = (function.terminator(block), function.phi_args(next, other));
    function.rewrite(branch, Op::Branch, &[either]);
    function.redirect_edge(block, next, other, &args);
    function.remove_block(next);
    if side == 0 {
        function.swap_successors(block);
    }
    Some(())
}

/// A condition that holds when either test passes.
fn either_test(builder: &mut Builder, first: Test, second: Test) -> Option<Value> {
    // A test that some bit of a mask is set, or that a single bit is clear.
    let bits = |test: Test| match builder.expression(test.left)? {
        (Op::And, &[value, mask]) if test.right.is_none() => {
            let mask = builder.signed(mask)?;
            (test.op == Op::Ne || test.op == Op::Eq && mask.count_ones() == 1).then_some((value, mask))
        }
        _ => None,
    };
    if let (Some((value, a)), Some((other, b))) = (bits(first), bits(second))
        && value == other
        && first.op == second.op
    {
        let masked = builder.binary_with_int(Op::And, value, a | b);
        return Some(builder.compare_with_int(Op::Ne, masked, if first.op == Op::Ne { 0 } else { a | b }));
    }
    let ((value, a), (other, b)) = (Arc::passing(builder, first)?, Arc::passing(builder, second)?);
    let union = a.join(b, builder.ty(value)).filter(|_| value == other)?;
    // The smaller of the arc and its complement has the smaller constants.
    let mask = builder.ty(value).mask() as u64;
    let (op, first, span) = match union.span <= mask / 2 {
        true => (Op::LeU, union.first, union.span),
        false => (Op::GtU, union.first.wrapping_add(union.span + 1), mask - union.span - 1),
    };
    let shifted = builder.binary_with_int(Op::Add, value, first.wrapping_neg() as i64);
    Some(builder.compare_with_int(op, shifted, span as i64))
}
