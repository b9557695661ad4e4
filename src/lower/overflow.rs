//! Arithmetic that tells whether its exact result fits.
//!
//! The exact result is a low word, as wide as the widest of the three types, and a small signed count of how far
//! beyond that word it reaches.

use super::function::{FunctionLowerer, Rvalue};
use super::place::Place;
use crate::hir::{BinaryOp, Expr};
use crate::lir::{Access, Builder, Op, Type, Value};

/// An operand at the common width.
#[derive(Clone, Copy)]
struct Number {
    low: Value,
    is_signed: bool,
}

impl Number {
    /// All ones if it is negative, else zero.
    fn high(self, code: &mut Builder) -> Value {
        let ty = code.ty(self.low);
        if self.is_signed {
            code.binary_with_int(Op::ShrS, self.low, i64::from(ty.bits()) - 1)
        } else {
            code.int(ty, 0)
        }
    }
}

fn extension(is_signed: bool) -> Op {
    if is_signed { Op::SignExtend } else { Op::ZeroExtend }
}

impl FunctionLowerer<'_, '_> {
    pub fn overflow(&mut self, op: BinaryOp, arguments: &[Expr]) -> Value {
        let (unit, types) = (self.unit, self.types);
        let result_type = types.pointee(unit[arguments[2]].ty).expect("the result goes through a pointer");
        let [left, right, pointer] = [0, 1, 2].map(|position| self.scalar(arguments[position]));
        let (narrow, is_signed) = (self.scalar_type(result_type), types.is_signed(result_type));
        let code = &mut self.code;
        let wide = narrow.max(code.ty(left)).max(code.ty(right));
        let [left, right] = [(left, arguments[0]), (right, arguments[1])].map(|(value, argument)| {
            let is_signed = types.is_signed(unit[argument].ty);
            let is_natural = code.signed(value).is_some_and(|number| number >= 0);
            let low = code.resize(extension(is_signed), wide, value);
            Number { low, is_signed: if is_natural { types.is_signed(result_type) } else { is_signed } }
        });
        let (low, high) = match op {
            BinaryOp::Multiply => multiply(code, left, right),
            _ => add(code, if op == BinaryOp::Add { Op::Add } else { Op::Sub }, left, right),
        };
        let result = code.resize(Op::ZeroExtend, narrow, low);
        let kept = Number { low: code.resize(extension(is_signed), wide, result), is_signed };
        let kept_high = kept.high(code);
        let mut overflows = code.compute(Op::Ne, Type::I8, &[high, kept_high]);
        if narrow != wide {
            let is_cut = code.compute(Op::Ne, Type::I8, &[low, kept.low]);
            overflows = code.binary(Op::Or, overflows, is_cut);
        }
        self.write(
            Place::Memory(pointer, Access::aligned(types.align(result_type))),
            result_type,
            Rvalue::Scalar(result),
        );
        overflows
    }
}

fn add(code: &mut Builder, op: Op, left: Number, right: Number) -> (Value, Value) {
    let low = code.binary(op, left.low, right.low);
    let wrapped = if op == Op::Add { [low, left.low] } else { [left.low, right.low] };
    let (carry, left, right) = (code.compute(Op::LtU, code.ty(low), &wrapped), left.high(code), right.high(code));
    let high = code.binary(op, left, right);
    (low, code.binary(op, high, carry))
}

fn multiply(code: &mut Builder, left: Number, right: Number) -> (Value, Value) {
    let low = code.binary(Op::Mul, left.low, right.low);
    if left.is_signed && right.is_signed {
        return (low, code.binary(Op::MulHighS, left.low, right.low));
    }
    // A negative factor, read as unsigned, adds the other factor to the high word.
    let high = code.binary(Op::MulHighU, left.low, right.low);
    let (signed, other) = if left.is_signed { (left, right) } else { (right, left) };
    let sign = signed.high(code);
    let excess = code.binary(Op::And, sign, other.low);
    (low, code.binary(Op::Sub, high, excess))
}
