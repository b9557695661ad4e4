//! Computes a vector operation one lane at a time.

use super::split::{Splitter, part_type};
use crate::lir::{Builder, Op, Type, Value, Values};

/// The lane that a constant operand names.
pub fn index(builder: &Builder, lane: Value, count: usize) -> usize {
    builder.bits(lane).unwrap_or(0) as usize % count
}

pub fn compute(splitter: &mut Splitter, builder: &mut Builder, op: Op, ty: Type, args: &[Value]) -> Values {
    let (lane, count) = part_type(ty);
    if op == Op::InsertLane {
        let mut lanes = splitter.parts(builder, args[0]);
        lanes[index(builder, args[2], count as usize)] = args[1];
        return lanes;
    }
    // A scalar operand serves every lane.
    let mut spread = |&arg: &Value| {
        if builder.ty(arg).is_vector() { splitter.parts(builder, arg) } else { Values::from_elem(arg, count as usize) }
    };
    let operands: Vec<Values> = args.iter().map(&mut spread).collect();
    let is_from_mask = builder.ty(args[0]).is_mask();
    let compute_lane = |position: usize| {
        let args: Values = operands.iter().map(|lanes| lanes[position]).collect();
        let result = match op {
            Op::Splat => builder.resize(Op::ZeroExtend, lane, args[0]),
            Op::ZeroExtend | Op::Truncate => builder.resize(Op::ZeroExtend, lane, args[0]),
            Op::SignExtend if is_from_mask => {
                let bit = builder.resize(Op::ZeroExtend, lane, args[0]);
                builder.unary(Op::Neg, bit)
            }
            _ => builder.compute(op, lane, &args),
        };
        if ty.is_mask() && !op.is_compare() { builder.binary_with_int(Op::And, result, 1) } else { result }
    };
    (0..count as usize).map(compute_lane).collect()
}
