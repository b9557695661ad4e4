//! `bytes`: recognises words that are put together byte by byte, as wide loads and as byte swaps.
//!
//! Requires SSA form and keeps the flow graph.

use super::Context;
use crate::analysis::{Base, has_range};
use crate::lir::{Access, Builder, Effect, Function, Inst, Op, Type, Value};
use crate::target::{Endian, Target};

/// How many operations one word may be traced through, and how far back its loads may lie.
const BUDGET: u32 = 64;

/// For each byte of a value, from the least significant: zero, or a byte of another value.
type Bytes = [Option<(Value, u8)>; 8];

pub fn run(function: &mut Function, context: &mut Context) -> usize {
    let is_join = |&inst: &Inst| {
        matches!(function.op(inst), Op::Or | Op::Add)
            && has_range(function.inst_type(inst))
            && function.is_register(function.arg(inst, 1))
    };
    let joins: Vec<Inst> = function.all_insts().filter(is_join).collect();
    // The outermost operation goes first, while those inside it are still as written.
    joins.into_iter().rev().filter(|&inst| recognise(function, context.globals.target, inst).is_some()).count()
}

fn trace(function: &Function, value: Value, budget: &mut u32) -> Option<Bytes> {
    *budget = budget.checked_sub(1)?;
    let size = Some(function.ty(value)).filter(|&ty| has_range(ty))?.bytes() as usize;
    let build = |byte: &dyn Fn(usize) -> Option<(Value, u8)>| {
        Some(std::array::from_fn(|place| (place < size).then(|| byte(place))?))
    };
    let places = |count: Value| {
        function
            .signed(count)
            .filter(|count| count % 8 == 0 && (0..8 * size as i64).contains(count))
            .map(|count| count as usize / 8)
    };
    let keeps_whole_bytes =
        |mask| function.signed(mask).is_some_and(|mask| mask.to_le_bytes().iter().all(|byte| matches!(byte, 0 | 255)));
    match function.expression(value) {
        Some((Op::Or | Op::Add, &[left, right])) if function.is_register(right) => {
            let (left, right) = (trace(function, left, budget)?, trace(function, right, budget)?);
            let are_disjoint = left.iter().zip(&right).all(|(a, b)| a.is_none() || b.is_none());
            if are_disjoint {
                build(&|place| left[place].or(right[place]))
            } else {
                build(&|place| Some((value, place as u8)))
            }
        }
        Some((op @ (Op::Shl | Op::ShrU | Op::RotateLeft), &[operand, count])) if places(count).is_some() => {
            let (bytes, count) = (trace(function, operand, budget)?, places(count)?);
            build(&|place| match op {
                Op::Shl => bytes[place.checked_sub(count)?],
                Op::ShrU => *bytes.get(place + count)?,
                _ => bytes[(place + size - count) % size],
            })
        }
        Some((Op::And, &[operand, mask])) if keeps_whole_bytes(mask) => {
            let (bytes, mask) = (trace(function, operand, budget)?, function.signed(mask)?.to_le_bytes());
            build(&|place| bytes[place].filter(|_| mask[place] != 0))
        }
        Some((Op::ZeroExtend | Op::Truncate, &[operand])) => {
            trace(function, operand, budget).and_then(|bytes| build(&|place| bytes[place]))
        }
        _ => build(&|place| Some((value, place as u8))),
    }
}

fn recognise(function: &mut Function, target: &Target, inst: Inst) -> Option<()> {
    // Most sums are not worth tracing.
    function
        .args(inst)
        .iter()
        .find(|&&arg| matches!(function.expression(arg), Some((Op::Shl | Op::ShrU | Op::And | Op::Or, _))))?;
    let bytes = trace(function, function.result(inst), &mut { BUDGET })?;
    let used: Vec<(Value, u8)> = bytes.iter().map_while(|&byte| byte).collect();
    let ty = Type::int(8 * used.len() as u32).filter(|&ty| {
        ty > Type::I8 && ty <= function.address_type && bytes[used.len()..].iter().all(Option::is_none)
    })?;
    let (word, is_reversed) = if used.iter().all(|byte| byte.0 == used[0].0) {
        used.iter().rev().zip(0..).all(|(byte, place)| byte.1 == place).then_some(())?;
        (Builder::before(function, inst).resize(Op::ZeroExtend, ty, used[0].0), true)
    } else {
        load_together(function, target, inst, &used, ty)?
    };
    let mut builder = Builder::before(function, inst);
    let word = if is_reversed { builder.unary(Op::ByteSwap, word) } else { word };
    let op = if ty == function.inst_type(inst) { Op::Copy } else { Op::ZeroExtend };
    function.rewrite(inst, op, &[word]);
    Some(())
}

/// One load of bytes that are neighbours in memory, and whether it has them in the opposite order.
fn load_together(
    function: &mut Function,
    target: &Target,
    user: Inst,
    bytes: &[(Value, u8)],
    ty: Type,
) -> Option<(Value, bool)> {
    let is_byte_load = |&load: &Inst| function.effect(load) == Effect::Reads && function.inst_type(load) == Type::I8;
    let loads: Vec<Inst> =
        bytes.iter().map(|byte| function.definition(byte.0).filter(is_byte_load)).collect::<Option<_>>()?;
    let addresses: Vec<_> = loads.iter().map(|&load| Base::split(function, function.arg(load, 0))).collect();
    let goes = |step: i64| addresses.windows(2).all(|pair| pair[1] == (pair[0].0, pair[0].1.wrapping_add(step)));
    let ascends = [1, -1].into_iter().find(|&step| goes(step) && target.allows_unaligned_access)? == 1;
    let earlier = std::iter::successors(function.previous_inst(user), |&inst| function.previous_inst(inst));
    let unwritten = earlier.take(BUDGET as usize).take_while(|&inst| function.effect(inst) != Effect::Writes);
    (unwritten.filter(|inst| loads.contains(inst)).count() == loads.len()).then_some(())?;
    let address = function.arg(if ascends { loads[0] } else { loads[loads.len() - 1] }, 0);
    let word = Builder::before(function, user).load(ty, address, Access::aligned(1));
    Some((word, ascends != (target.endian == Endian::Little)))
}
