//! Rules for integer comparisons, and for the conditions of branches and selections.

use super::{Rewriter, Work};
use crate::analysis::{Range, Test, has_range};
use crate::lir::{Op, Type, Value};
use crate::opt::fold::is_valid_address;

impl Rewriter<'_> {
    pub(super) fn comparison(&mut self, op: Op, ty: Type, left: Value, right: Value) -> Option<Value> {
        if let Some(outcome) = self.knowledge.decide(self.function, Test::new(self.function, op, left, right)) {
            return Some(self.function.int(ty, outcome.into()));
        }
        let simpler = match self.int(right) {
            Some(bound) => self.comparison_with_constant(op, ty, left, bound),
            None => self.comparison_of_sums(op, ty, left, right),
        };
        simpler.or_else(|| self.narrower_comparison(op, ty, left, right))
    }

    fn compare_with_int(&mut self, op: Op, ty: Type, left: Value, right: i64) -> Value {
        let right = self.int_like(left, right);
        self.make(op, ty, &[left, right])
    }

    /// The opposite of the comparison that made a value.
    pub(super) fn negated_comparison(&mut self, value: Value, ty: Type) -> Option<Value> {
        let (op, left, right) = self.as_binary(value)?;
        let opposite = op.negated().filter(|_| self.ty(left).is_int() || matches!(op, Op::Eq | Op::Ne))?;
        Some(self.make(opposite, ty, &[left, right]))
    }

    fn comparison_with_constant(&mut self, op: Op, ty: Type, left: Value, bound: i64) -> Option<Value> {
        let (is_equality, range) = (matches!(op, Op::Eq | Op::Ne), self.range(left));
        match (op, bound) {
            (Op::LtU, 1) | (Op::LeU, 0) => return Some(self.compare_with_int(Op::Eq, ty, left, 0)),
            (Op::GeU, 1) | (Op::GtU, 0) => return Some(self.compare_with_int(Op::Ne, ty, left, 0)),
            (Op::Ne | Op::GtS, 0) if range.is_boolean() => return Some(self.resize(Op::ZeroExtend, ty, left)),
            (Op::Eq, 0) if range.is_boolean() => return self.negated_comparison(left, ty),
            // One bit is tested against zero.
            (Op::Eq | Op::Ne, 1..) if range.possible == bound as u64 && range.possible.is_power_of_two() => {
                return Some(self.compare_with_int(op.negated()?, ty, left, 0));
            }
            _ => {}
        }
        if let Some((Op::Select, &[condition, if_true, if_false])) = self.function.expression(left) {
            self.int(if_true).and(self.int(if_false))?;
            let [if_true, if_false] = [if_true, if_false].map(|arm| self.compare_with_int(op, ty, arm, bound));
            return Some(self.make(Op::Select, ty, &[condition, if_true, if_false]));
        }
        let (inner_op, a, b) = self.as_binary(left).filter(|_| self.has_one_use(left))?;
        match (inner_op, self.int(b)) {
            (Op::Sub | Op::Xor, None) if bound == 0 && is_equality => Some(self.make(op, ty, &[a, b])),
            (Op::Xor, Some(flipped)) if is_equality => Some(self.compare_with_int(op, ty, a, bound ^ flipped)),
            (Op::Add, Some(amount)) if is_equality => {
                Some(self.compare_with_int(op, ty, a, bound.wrapping_sub(amount)))
            }
            (Op::Add, Some(amount)) if op.is_signed_order() && self.never_wraps(left) => {
                let moved =
                    bound.checked_sub(amount).filter(|&moved| Range::full(self.ty(a)).contains(self.ty(a), moved))?;
                Some(self.compare_with_int(op, ty, a, moved))
            }
            (Op::ModS, Some(by)) if is_equality && bound == 0 && by > 0 && by.count_ones() == 1 => {
                let low = self.with_int(Op::And, a, by - 1);
                Some(self.compare_with_int(op, ty, low, 0))
            }
            (Op::And, Some(mask)) if is_equality && bound == 0 => {
                let (source, count) =
                    self.constant_operand_of(Op::ShrU, a).filter(|found| self.has_one_use(a) && found.1 < 31)?;
                let moved = mask.checked_mul(1 << count).filter(|moved| (0..1 << 31).contains(moved))?;
                let bits = self.with_int(Op::And, source, moved);
                Some(self.compare_with_int(op, ty, bits, 0))
            }
            _ => None,
        }
    }

    /// Cancels a term that both sides have.
    fn comparison_of_sums(&mut self, op: Op, ty: Type, left: Value, right: Value) -> Option<Value> {
        let is_exact = |value| matches!(op, Op::Eq | Op::Ne) || op.is_signed_order() && self.never_wraps(value);
        for (op, a, b) in [(op, left, right), (op.swapped()?, right, left)] {
            if let Some((_, amount)) = self.operands_of(Op::Add, a).filter(|found| found.0 == b && is_exact(a)) {
                return Some(self.compare_with_int(op, ty, amount, 0));
            }
        }
        let ((a, b), (c, d)) = (self.operands_of(Op::Add, left)?, self.operands_of(Op::Add, right)?);
        let is_cheaper =
            self.has_one_use(left) && self.has_one_use(right) || self.int(b).and(self.int(d)).is_some() && a == c;
        let operands = if a == c { Some([b, d]) } else { (b == d).then_some([a, c]) };
        operands
            .filter(|_| is_exact(left) && is_exact(right) && is_cheaper)
            .map(|operands| self.make(op, ty, &operands))
    }

    /// The source of an extension that is better tested directly. A byte that is needed as a word anyway is not.
    fn narrow_source(&self, value: Value) -> Option<(Op, Value)> {
        let (extend, source) =
            self.as_unary(value).filter(|found| matches!(found.0, Op::SignExtend | Op::ZeroExtend))?;
        let is_wanted = self.work.contains(Work::NARROWING) || self.ty(source) == Type::I32;
        (is_wanted && self.has_one_use(value)).then_some((extend, source))
    }

    fn narrower_comparison(&mut self, op: Op, ty: Type, left: Value, right: Value) -> Option<Value> {
        let (extend, source) = self.narrow_source(left)?;
        let narrow = self.ty(source);
        let other = match self.int(right) {
            Some(bound)
                if Range::unary(extend, self.ty(left), narrow, Range::full(narrow)).contains(self.ty(left), bound) =>
            {
                self.int_like(source, bound)
            }
            _ => self.narrow_source(right).filter(|found| found.0 == extend && self.ty(found.1) == narrow)?.1,
        };
        Some(self.make(if extend == Op::ZeroExtend { op.unsigned() } else { op }, ty, &[source, other]))
    }

    /// A simpler value that is zero exactly when the condition is, or else, with `true`, exactly when it is not.
    pub(super) fn simplify_condition(&mut self, mut condition: Value) -> (Value, bool) {
        const MAX_STEPS: usize = 6;
        let mut is_negated = false;
        for _ in 0..MAX_STEPS {
            if !has_range(self.ty(condition)) {
                break;
            }
            let known = self.knowledge.decide(self.function, Test::nonzero(condition));
            if let Some(outcome) = known.or(is_valid_address(self.function, self.globals, condition).then_some(true)) {
                return (self.function.int(Type::I32, (outcome != is_negated).into()), false);
            }
            let Some((simpler, negates)) = self.condition_within(condition) else { break };
            (condition, is_negated) = (simpler, is_negated != negates);
        }
        (condition, is_negated)
    }

    fn condition_within(&mut self, condition: Value) -> Option<(Value, bool)> {
        if let Some((Op::ZeroExtend | Op::SignExtend | Op::Truncate, source)) = self.as_unary(condition) {
            let is_lossless = self.is_boolean(source) && self.ty(source) >= Type::I32;
            return (is_lossless || self.narrow_source(condition).is_some()).then_some((source, false));
        }
        let (op, left, right) = self.as_binary(condition).filter(|found| has_range(self.ty(found.1)))?;
        match (op, self.int(right)) {
            (Op::Eq | Op::Ne, Some(0)) => Some((left, op == Op::Eq)),
            (Op::Xor, Some(1)) if self.is_boolean(left) => Some((left, true)),
            (Op::ModS, Some(by @ 1..)) if by.count_ones() == 1 => Some((self.with_int(Op::And, left, by - 1), false)),
            (Op::Sub | Op::Xor, _) if self.has_one_use(condition) => {
                Some((self.make(Op::Ne, Type::I32, &[left, right]), false))
            }
            (Op::And, Some(mask)) if self.has_one_use(condition) => {
                let (_, byte) =
                    self.narrow_source(left).filter(|found| u128::from(mask as u64) <= self.ty(found.1).mask())?;
                Some((self.with_int(Op::And, byte, mask), false))
            }
            _ => None,
        }
    }

    pub(super) fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Option<Value> {
        let ty = self.ty(if_true);
        if if_true == if_false {
            return Some(if_true);
        }
        let (simpler, is_negated) = self.simplify_condition(condition);
        if let Some(outcome) = self.int(simpler) {
            return Some(if outcome != 0 { if_true } else { if_false });
        } else if simpler != condition {
            let args = if is_negated { [simpler, if_false, if_true] } else { [simpler, if_true, if_false] };
            return Some(self.make(Op::Select, ty, &args));
        } else if !has_range(ty) || !has_range(self.ty(condition)) {
            return None;
        }
        match (self.as_binary(condition), self.int(if_true), self.int(if_false)) {
            (Some((op @ (Op::Eq | Op::Ne), a, b)), ..) if [(a, b), (b, a)].contains(&(if_true, if_false)) => {
                Some(if op == Op::Eq { if_false } else { if_true })
            }
            (_, Some(a), Some(b)) if a.abs_diff(b) == 1 => {
                let bit = self.compare_with_int(if a > b { Op::Ne } else { Op::Eq }, Type::I32, condition, 0);
                let bit = self.resize(Op::ZeroExtend, ty, bit);
                Some(self.with_int(Op::Add, bit, a.min(b)))
            }
            (_, _, Some(0)) if if_true == condition => Some(condition),
            _ => None,
        }
    }
}
