//! Induction variables of an SSA function, and what they say about how often a loop runs.

use super::{Dominators, Loop, Loops, Test};
use crate::lir::{Block, Function, Inst, InstFlags, Op, Value, eval};

/// An addition to, or a subtraction from, a register.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub op: Op,
    pub amount: Value,
    pub flags: InstFlags,
}

impl Step {
    /// How `next` is made from `previous`.
    pub fn of(function: &Function, next: Value, previous: Value) -> Option<Step> {
        let (op, amount) = match function.expression(next)? {
            (op @ (Op::Add | Op::Sub), &[left, right]) if left == previous => (op, right),
            (Op::Add, &[left, right]) if right == previous => (Op::Add, left),
            _ => return None,
        };
        Some(Step { op, amount, flags: function.flags(function.definition(next)?) })
    }

    pub fn constant(self, function: &Function) -> Option<i64> {
        let amount = function.signed(self.amount)?;
        if self.op == Op::Add { Some(amount) } else { amount.checked_neg() }
    }

    pub fn may_wrap(self) -> bool {
        !self.flags.contains(InstFlags::NO_SIGNED_WRAP)
    }
}

/// Whether a value is the same throughout a loop.
pub fn is_invariant(function: &Function, loops: &Loops, this: Loop, value: Value) -> bool {
    function.defining_block(value).is_none_or(|block| !loops.contains(this, block))
}

/// A basic induction variable: an integer phi of a loop's header that every iteration moves by an invariant amount.
#[derive(Clone, Copy, Debug)]
pub struct Counter {
    pub phi: Inst,
    pub current: Value,
    pub initial: Value,
    pub next: Value,
    pub step: Step,
}

impl Counter {
    pub fn of(function: &Function, loops: &Loops, this: Loop, phi: Inst) -> Option<Counter> {
        let (mut initial, mut next) = (None, None);
        for (&arg, &from) in function.args(phi).iter().zip(function.predecessors(loops.header(this))) {
            let side = if loops.contains(this, from) { &mut next } else { &mut initial };
            if *side.get_or_insert(arg) != arg {
                return None;
            }
        }
        let (current, initial, next) = (function.result(phi), initial?, next?);
        let step = Step::of(function, next, current)?;
        let is_counter = function.ty(current).is_int() && is_invariant(function, loops, this, step.amount);
        is_counter.then_some(Counter { phi, current, initial, next, step })
    }

    pub fn all(function: &Function, loops: &Loops, this: Loop) -> Vec<Counter> {
        function.phis(loops.header(this)).filter_map(|phi| Counter::of(function, loops, this, phi)).collect()
    }
}

/// A test of a counter against an invariant that every iteration must pass to reach the next.
#[derive(Clone, Copy, Debug)]
pub struct CountedExit {
    /// The block that ends with the test.
    pub block: Block,
    pub stays_if_taken: bool,
    pub counter: Counter,
    /// The loop goes on while this passes. Its left operand is the counter's current or next value.
    pub test: Test,
}

impl CountedExit {
    pub fn all(function: &Function, dominators: &Dominators, loops: &Loops, this: Loop) -> Vec<CountedExit> {
        let counters = Counter::all(function, loops, this);
        let latches = loops.latches(function, this).filter(|_| !counters.is_empty());
        let Some(last) = latches.reduce(|a, b| dominators.common_dominator(a, b)) else { return Vec::new() };
        let exit_at = |block: Block| {
            let &[first, second] = function.successors(block) else { return None };
            let stays = [first, second].map(|to| loops.contains(this, to));
            let test = Test::on_edge(function, block, if stays[0] { first } else { second })
                .filter(|_| stays[0] != stays[1])?;
            let swapped = test.right.zip(test.op.swapped()).map(|(left, op)| Test { op, left, right: Some(test.left) });
            [Some(test), swapped].into_iter().flatten().find_map(|test| {
                let counter = *counters.iter().find(|counter| [counter.current, counter.next].contains(&test.left))?;
                let is_fixed = test.right.is_none_or(|bound| is_invariant(function, loops, this, bound));
                is_fixed.then_some(CountedExit { block, stays_if_taken: stays[0], counter, test })
            })
        };
        dominators.ancestors(last).take_while(|&block| loops.contains(this, block)).filter_map(exit_at).collect()
    }

    /// Whether the test must fail in the end.
    pub fn is_reached(&self, function: &Function) -> bool {
        let Some(step) = self.counter.step.constant(function).filter(|&step| step != 0) else { return false };
        let meets_every_value = step % 2 != 0 && matches!(self.test.op, Op::Ne | Op::LtS | Op::GtS | Op::LtU | Op::GtU);
        meets_every_value || !self.counter.step.may_wrap() || self.passes(function, 64).is_some()
    }

    /// How many times the test passes before it fails, if that is a constant of at most `limit`.
    pub fn passes(&self, function: &Function, limit: u32) -> Option<u32> {
        let Counter { initial, next, step, .. } = self.counter;
        let (ty, amount) = (function.ty(next), function.bits(step.amount)?);
        let bound = self.test.right.map_or(Some(0), |bound| function.bits(bound))?;
        let values =
            std::iter::successors(function.bits(initial), |&value| eval::binary(step.op, ty, value, amount).ok());
        let mut tested = values.skip(usize::from(self.test.left == next)).take(limit as usize + 1);
        tested.position(|value| !eval::compare(self.test.op, ty, value, bound)).map(|count| count as u32)
    }
}

/// Whether a loop cannot repeat for ever, provided that what is inside it ends.
pub fn is_finite(function: &Function, dominators: &Dominators, loops: &Loops, this: Loop) -> bool {
    CountedExit::all(function, dominators, loops, this).iter().any(|exit| exit.is_reached(function))
}

/// An integer as a sum of invariants, a multiple of a counter and a constant.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Affine {
    /// Each with its factor, in order.
    pub invariants: Vec<(Value, i64)>,
    pub factor: i64,
    pub offset: i64,
}

impl Affine {
    /// The sum wraps as the value does. What it extends on the way does not wrap.
    pub fn of(function: &Function, loops: &Loops, this: Loop, counter: &Counter, value: Value) -> Option<Affine> {
        const MAX_TERMS: usize = 24;
        let mut sum = Affine::default();
        let mut pending = vec![(value, 1i64, false)];
        for _ in 0..MAX_TERMS {
            let Some((term, factor, is_extended)) = pending.pop() else {
                sum.invariants.sort_unstable();
                return Some(sum);
            };
            let is_exact = |inst| !is_extended || function.flags(inst).contains(InstFlags::NO_SIGNED_WRAP);
            if let Some(constant) = function.signed(term) {
                sum.offset = sum.offset.checked_add(constant.checked_mul(factor)?)?;
            } else if is_invariant(function, loops, this, term) {
                sum.invariants.push((term, factor));
            } else if term == counter.current && !(is_extended && counter.step.may_wrap()) {
                sum.factor = sum.factor.checked_add(factor)?;
            } else {
                match (function.expression(term)?, is_exact(function.definition(term)?)) {
                    ((Op::SignExtend, &[inner]), _) => pending.push((inner, factor, true)),
                    ((Op::Copy, &[inner]), _) => pending.push((inner, factor, is_extended)),
                    ((op @ (Op::Add | Op::Sub), &[a, b]), true) => {
                        pending.extend([
                            (a, factor, is_extended),
                            (b, if op == Op::Add { factor } else { factor.checked_neg()? }, is_extended),
                        ]);
                    }
                    ((Op::Mul, &[a, b]), true) => {
                        pending.push((a, factor.checked_mul(function.signed(b)?)?, is_extended))
                    }
                    ((Op::Shl, &[a, b]), true) => {
                        pending.push((
                            a,
                            factor.checked_mul(1 << function.signed(b).filter(|count| (0..31).contains(count))?)?,
                            is_extended,
                        ));
                    }
                    _ => return None,
                }
            }
        }
        None
    }
}
