//! SPARC V8, V8+ and V9, with the calling conventions of the SPARC Compliance Definition 2.4.

described!(sparc);
described!(sparc_v8);
described!(sparc64);

use smallvec::SmallVec;

use crate::backend::machine_code::Reg;
use crate::backend::port::{Convention, Location, Part, Passing, Port, Side, extent};
use crate::lir::{AggregateKind, Param, Signature, Type};
use crate::target::Features;
use sparc::Registers as R;

pub static V8_PLUS: Port = Port {
    description: &sparc::DESCRIPTION,
    convention: convention_32,
    stack_layout: layout_32,
    saved_banks: &[],
    encoder: None,
};
pub static V8: Port = Port { description: &sparc_v8::DESCRIPTION, ..V8_PLUS };
pub static V9: Port = Port {
    description: &sparc64::DESCRIPTION,
    convention: convention_64,
    stack_layout: layout_64,
    saved_banks: &[],
    encoder: None,
};

/// Arguments fill an array of words on the stack, from `start`. The first six travel in registers instead.
fn word(index: u32, start: u32, bytes: u32) -> Location {
    if index < 6 { Location::Register(Reg(R::O0.0 + index)) } else { Location::Stack(start + bytes * index) }
}

fn finish(mut convention: Convention, words: u32, start: u32, bytes: u32) -> Option<Convention> {
    (convention.stack_bytes, convention.returned_reference) = (start + bytes * words, Some(R::O0));
    convention.spare = (words..6).map(|index| Reg(R::O0.0 + index)).collect();
    Some(convention)
}

/// A float in the registers that start `position` bytes into their file. A quad takes two doubles.
fn float_parts(offset: u32, ty: Type, position: u32) -> impl Iterator<Item = Part> {
    let (first, piece) = if ty.bytes() <= 4 { (R::F0, Type::F32) } else { (R::D0, Type::F64) };
    let register = move |step: u32| Location::Register(Reg(first.0 + (position + step) / piece.bytes()));
    (0..ty.bytes()).step_by(8).map(move |step| Part { offset: offset + step, ty: piece, location: register(step) })
}

fn is_complex(param: &Param, of_floats: bool) -> bool {
    param
        .aggregate()
        .is_some_and(|whole| whole.kind == AggregateKind::Complex && whole.leaves[0].1.is_float() == of_floats)
}

fn leaves(param: &Param) -> SmallVec<(u32, Type), 4> {
    param
        .aggregate()
        .map_or(param.scalar_type().map(|ty| (0, ty)).into_iter().collect(), |whole| whole.leaves[..].into())
}

fn is_by_value_32(param: &Param) -> bool {
    extent(param).0 <= 8 && (param.scalar_type().is_some() || is_complex(param, false))
}

fn layout_32(param: &Param) -> (u32, u32) {
    (if is_by_value_32(param) { extent(param).0.next_multiple_of(4) } else { 4 }, 4)
}

fn convention_32(signature: &Signature, _: Side, _: Features) -> Option<Convention> {
    const START: u32 = 68;
    let in_words = |param: &Param, next: &mut u32| {
        let first = std::mem::replace(next, *next + extent(param).0.div_ceil(4));
        Passing::Parts(
            (first..*next)
                .map(|index| Part { offset: 4 * (index - first), ty: Type::I32, location: word(index, START, 4) })
                .collect(),
        )
    };
    let (mut convention, mut words, mut float_bytes) = (Convention::default(), 0, 0u32);
    for result in &signature.results {
        convention.results.push(
            if is_complex(result, true) || matches!(result.scalar_type(), Some(Type::F32 | Type::F64)) {
                let start = float_bytes.next_multiple_of(8);
                float_bytes = start + extent(result).0;
                Passing::Parts(
                    leaves(result)
                        .into_iter()
                        .flat_map(|(offset, ty)| float_parts(offset, ty, start + offset))
                        .collect(),
                )
            } else if is_by_value_32(result) || is_complex(result, false) {
                in_words(result, &mut words)
            } else {
                (signature.results.len() == 1).then_some(Passing::ByReference(Location::Stack(64)))?
            },
        );
    }
    (std::mem::take(&mut words) <= 6 && float_bytes <= 128).then_some(())?;
    for param in &signature.params {
        let passing = is_by_value_32(param).then(|| in_words(param, &mut words));
        convention.params.push(passing.unwrap_or_else(|| Passing::ByReference(word(words, START, 4))));
        words += u32::from(!is_by_value_32(param));
    }
    finish(convention, words, START, 4)
}

fn layout_64(param: &Param) -> (u32, u32) {
    let (size, align) = extent(param);
    if size > 16 { (8, 8) } else { (size.max(1).next_multiple_of(8), align.clamp(8, 16)) }
}

/// The parts of a value that starts at word `first`: its words, and over them its floats if they may use registers.
fn parts_64(param: &Param, first: u32, uses_floats: bool, uses_words: bool) -> Passing {
    let (size, all) = (extent(param).0, leaves(param));

    let in_floats =
        |&(offset, ty): &(u32, Type)| uses_floats && !ty.is_int() && ty.bytes() >= 4 && first + offset / 8 < 16;
    let needs_word = |&offset: &u32| {
        let mut inside = all.iter().filter(|leaf| leaf.0 < offset + 8 && leaf.0 + leaf.1.bytes() > offset).peekable();
        uses_words || inside.peek().is_none() || !inside.all(in_floats)
    };
    let integer_after_float = |offset: u32| {
        let first = all.iter().position(|leaf| !in_floats(leaf) && leaf.0 + leaf.1.bytes() > offset)?;
        let start = all[first].0;
        (in_floats(all[..first].last()?) && matches!(start.checked_sub(offset), Some(1..=3 | 5))).then_some(start)
    };
    // A lone `float` stands in the second half of its word.
    let skipped = if param.scalar_type() == Some(Type::F32) { 4 } else { 0 };
    let word_part = |offset: u32| match word(first + offset / 8, 128, 8) {
        Location::Stack(at) if skipped > 0 => Part { offset, ty: Type::F32, location: Location::Stack(at + skipped) },
        // After a misaligned float, gcc loads a register from where the integers start.
        location @ Location::Register(_) if let Some(start) = integer_after_float(offset) => {
            Part { offset: start, ty: if start % 8 < 4 { Type::I64 } else { Type::I32 }, location }
        }
        location => Part { offset, ty: if skipped > 0 { Type::I32 } else { Type::I64 }, location },
    };
    let floats = all
        .iter()
        .filter(|leaf| in_floats(leaf))
        .flat_map(|&(offset, ty)| float_parts(offset, ty, 8 * first + skipped + offset));
    Passing::Parts((0..size).step_by(8).filter(needs_word).map(word_part).chain(floats).collect())
}

fn convention_64(signature: &Signature, side: Side, _: Features) -> Option<Convention> {
    let (mut convention, mut words) = (Convention::default(), 0u32);
    for result in &signature.results {
        convention.results.push(match (result.scalar_type(), extent(result).0) {
            (Some(Type::F32), _) => Passing::Parts(float_parts(0, Type::F32, 8 * words).collect()),
            (_, ..=32) => parts_64(result, words, true, false),
            _ => Passing::ByReference(word(0, 128, 8)),
        });
        words += extent(result).0.min(32).div_ceil(8);
    }
    (words <= 6).then_some(())?;
    words = u32::from(matches!(convention.results[..], [Passing::ByReference(_)]));
    // Without a prototype the callee may look for a float in either place.
    let may_lack_prototype = side == Side::Caller && signature.variadic_after == Some(signature.params.len() as u32);
    for (param, position) in signature.params.iter().zip(0..) {
        let ((size, align), is_named) =
            (layout_64(param), signature.variadic_after.is_none_or(|fixed| position < fixed));
        let first = words.next_multiple_of(align / 8);
        words = first + size / 8;
        // gcc takes a record that is aligned to its size for one integer, once the integer registers are used up. It does
        // not if a member has an odd size, so a caller serves both ways.
        let is_one_integer = side != Side::Caller
            && first >= 6
            && extent(param).0 == extent(param).1
            && leaves(param).iter().all(|leaf| leaf.1.bytes() < extent(param).0);
        convention.params.push(match extent(param).0 {
            17.. => Passing::ByReference(word(first, 128, 8)),
            _ => parts_64(
                param,
                first,
                is_named && !is_one_integer,
                may_lack_prototype || side == Side::Caller && words > 6 && param.aggregate().is_some(),
            ),
        });
    }
    finish(convention, words, 128, 8)
}
