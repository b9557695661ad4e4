//! The calling convention and variadic arguments of the System V ABI for x86-64 (sections 3.2.3 and 3.5.7).

use smallvec::{SmallVec, smallvec};

use super::Registers as R;
use crate::backend::machine::{Convention, Location, Part, Passing};
use crate::backend::machine_code::Reg;
use crate::lir::{Access, AggregateKind, Builder, Extension, Function, Inst, Op, Param, Signature, Type, Value};

const INTEGER_ARGS: &[Reg] = &[R::RDI, R::RSI, R::RDX, R::RCX, R::R8, R::R9];
/// C needs only the first two of these; the rest serve LIR functions with more results.
const INTEGER_RESULTS: &[Reg] = &[R::RAX, R::RDX, R::RCX, R::RSI, R::RDI, R::R8, R::R9, R::R10];
const SSE: &[Reg] = &[R::XMM0, R::XMM1, R::XMM2, R::XMM3, R::XMM4, R::XMM5, R::XMM6, R::XMM7];
const X87_RESULTS: &[Reg] = &[R::ST0, R::ST1];

/// The type of each piece by offset, or nothing for a value of class MEMORY.
fn classify(param: &Param) -> Option<SmallVec<[(u32, Type); 2]>> {
    let (size, leaves): (u64, &[(u32, Type)]) = match *param {
        Param::Scalar { ty: Type::I8 | Type::I16, extension: Extension::Signed | Extension::Unsigned, .. } => {
            return Some(smallvec![(0, Type::I32)]);
        }
        Param::Scalar { ty, .. } if ty != Type::I128 && (!ty.is_vector() || ty.bytes() == 16) => {
            return Some(smallvec![(0, ty)]);
        }
        Param::Scalar { ty, .. } => (ty.bytes().into(), &[(0, ty)]),
        Param::Aggregate(ref aggregate)
            if aggregate.kind == AggregateKind::Complex && aggregate.leaves.first() == Some(&(0, Type::F80)) =>
        {
            return Some(aggregate.leaves.iter().copied().collect());
        }
        Param::Aggregate(ref aggregate) => (aggregate.size, &aggregate.leaves),
    };
    if size > 16 || leaves.iter().any(|&(offset, ty)| offset % ty.natural_align() != 0) {
        return None;
    }
    let all_are = |wanted: fn(Type) -> bool| leaves.iter().all(|&(_, ty)| wanted(ty));
    if !all_are(|ty| ty != Type::F80) {
        return all_are(|ty| ty == Type::F80).then(|| smallvec![(0, Type::F80)]);
    }
    let is_sse = |ty: Type| ty.is_float() || ty.is_vector() && (ty.bytes() >= 8 || ty.lane().is_float());
    if leaves.iter().all(|&(_, ty)| is_sse(ty))
        && !all_are(|ty| ty.bytes() < 16)
        && leaves.iter().all(|&(offset, ty)| offset + ty.bytes() <= 8 || ty.bytes() == 16)
    {
        return Some(smallvec![(0, Type::F128)]);
    }
    let eightbyte = |start: u32| {
        let mut inside =
            leaves.iter().filter(|&&(offset, ty)| offset < start + 8 && offset + ty.bytes() > start).peekable();
        inside.peek()?;
        let ty = match (inside.all(|&(_, ty)| is_sse(ty)), size as u32 - start) {
            (true, ..=4) => Type::F32,
            (true, _) => Type::F64,
            (false, ..=4) => Type::I32,
            (false, _) => Type::I64,
        };
        Some((start, ty))
    };
    Some([0, 8].into_iter().filter_map(eightbyte).collect())
}

/// The registers that are still free, and the stack that is taken.
#[derive(Clone, Copy)]
struct Supply {
    integer: &'static [Reg],
    sse: &'static [Reg],
    x87: &'static [Reg],
    stack_bytes: u32,
    stack_align: u32,
}

impl Supply {
    const ARGUMENTS: Supply = Supply { integer: INTEGER_ARGS, sse: SSE, x87: &[], stack_bytes: 0, stack_align: 16 };
    const RESULTS: Supply = Supply { integer: INTEGER_RESULTS, x87: X87_RESULTS, ..Self::ARGUMENTS };

    /// Registers for all of a value's pieces, or for none.
    fn in_registers(&mut self, param: &Param) -> Option<SmallVec<[Part; 2]>> {
        let mut rest = *self;
        let part = |(offset, ty): (u32, Type)| {
            let free = match ty {
                Type::F80 => &mut rest.x87,
                _ if ty.is_int() => &mut rest.integer,
                _ => &mut rest.sse,
            };
            Some(Part { offset, ty, location: Location::Register(*free.split_off_first()?) })
        };
        let parts = classify(param)?.into_iter().map(part).collect::<Option<_>>()?;
        *self = rest;
        Some(parts)
    }

    fn on_stack(&mut self, param: &Param) -> Passing {
        let (size, align) = stack_layout(param);
        let offset = self.stack_bytes.next_multiple_of(align);
        (self.stack_bytes, self.stack_align) = (offset.saturating_add(size), self.stack_align.max(align));
        match classify(param).as_deref() {
            Some(&[(_, ty)]) if param.scalar_type().is_some() => {
                Passing::Parts(smallvec![Part { offset: 0, ty, location: Location::Stack(offset) }])
            }
            _ => Passing::OnStack(offset),
        }
    }
}

fn stack_layout(param: &Param) -> (u32, u32) {
    let (size, align) = match param {
        Param::Scalar { ty, .. } => (ty.bytes(), ty.natural_align()),
        Param::Aggregate(aggregate) => (aggregate.size.min(1 << 31) as u32, aggregate.align),
    };
    (size.next_multiple_of(8), align.max(8))
}

fn assign(signature: &Signature) -> Option<(Convention, Supply)> {
    let (mut arguments, mut results) = (Supply::ARGUMENTS, Supply::RESULTS);
    let mut convention = Convention::default();
    for result in &signature.results {
        convention.results.push(match results.in_registers(result) {
            Some(parts) => Passing::Parts(parts),
            None if result.aggregate().is_some() => {
                Passing::ByReference(Location::Register(*arguments.integer.split_off_first()?), R::RAX)
            }
            None => return None,
        });
    }
    for param in &signature.params {
        convention.params.push(arguments.in_registers(param).map_or_else(|| arguments.on_stack(param), Passing::Parts));
    }
    (convention.stack_bytes, convention.stack_align) = (arguments.stack_bytes, arguments.stack_align);
    convention.hidden_constant = signature.variadic_after.map(|_| (R::RAX, (SSE.len() - arguments.sse.len()) as i64));
    Some((convention, arguments))
}

pub fn convention(signature: &Signature) -> Option<Convention> {
    assign(signature).map(|(convention, _)| convention)
}

// The fields of a `va_list`, and the layout of the area in which the argument registers are saved.
const INTEGER_OFFSET: i64 = 0;
const SSE_OFFSET: i64 = 4;
const STACK_AREA: i64 = 8;
const SAVE_AREA: i64 = 16;
const INTEGER_END: i64 = 8 * INTEGER_ARGS.len() as i64;
const SSE_END: i64 = INTEGER_END + 16 * SSE.len() as i64;

fn left_after(signature: &Signature) -> Supply {
    assign(signature).map_or(Supply::ARGUMENTS, |(_, left)| left)
}

/// The argument registers that are left, by their place in the save area, and last the rest of the stack.
pub fn unnamed_arguments(signature: &Signature) -> Vec<Part> {
    let left = left_after(signature);
    let saved = |registers: &'static [Reg], ty: Type, end: i64| {
        let first = end as u32 - ty.bytes() * registers.len() as u32;
        registers.iter().zip(0..).map(move |(&register, index)| Part {
            offset: first + index * ty.bytes(),
            ty,
            location: Location::Register(register),
        })
    };
    let stack = Part { offset: 0, ty: Type::I64, location: Location::StackAddress(left.stack_bytes) };
    saved(left.integer, Type::I64, INTEGER_END).chain(saved(left.sse, Type::F128, SSE_END)).chain([stack]).collect()
}

fn load_field(builder: &mut Builder, list: Value, field: i64, ty: Type) -> Value {
    let address = builder.offset(list, field);
    builder.load(ty, address, Access::aligned(ty.bytes()))
}

fn store_field(builder: &mut Builder, list: Value, field: i64, value: Value) {
    let address = builder.offset(list, field);
    builder.store(address, value, Access::aligned(builder.ty(value).bytes()));
}

pub fn start_varargs(function: &mut Function, signature: &Signature, unnamed: &[Value], starts: &[Inst]) {
    let (&stack, registers) = unnamed.split_last().expect("the stack's address comes last");
    let slot = function.new_slot(SSE_END as u64, 16);
    let (area, prologue) = (function.frame_address(slot, 0), function.prologue());
    let mut builder = Builder::after(function, prologue);
    for (part, &value) in unnamed_arguments(signature).iter().zip(registers) {
        store_field(&mut builder, area, part.offset.into(), value);
    }
    let left = left_after(signature);
    let next_integer = function.int(Type::I32, INTEGER_END - 8 * left.integer.len() as i64);
    let next_sse = function.int(Type::I32, SSE_END - 16 * left.sse.len() as i64);
    for &start in starts {
        let (list, builder) = (function.arg(start, 0), &mut Builder::before(function, start));
        for (field, value) in
            [(INTEGER_OFFSET, next_integer), (SSE_OFFSET, next_sse), (STACK_AREA, stack), (SAVE_AREA, area)]
        {
            store_field(builder, list, field, value);
        }
    }
}

/// Chooses between the save area and the stack without branching.
pub fn next_vararg(builder: &mut Builder, list: Value, param: &Param) -> SmallVec<[(u32, Value); 2]> {
    let (size, align) = stack_layout(param);
    let stack = load_field(builder, list, STACK_AREA, Type::I64);
    let mut on_stack = stack;
    if align > 8 {
        let past = builder.offset(stack, i64::from(align) - 1);
        on_stack = builder.binary_with_int(Op::And, past, -i64::from(align));
    }
    let mut stack_after = builder.offset(on_stack, size.into());
    let mut pieces = smallvec![(0, on_stack)];
    if let Some(parts) = { Supply::ARGUMENTS }.in_registers(param) {
        let area = load_field(builder, list, SAVE_AREA, Type::I64);
        let mut fits = builder.int(Type::I32, 1);
        let (mut saved, mut cursors) = (SmallVec::<[(u32, Value); 2]>::new(), Vec::new());
        for (is_int, field, step, end) in [(true, INTEGER_OFFSET, 8, INTEGER_END), (false, SSE_OFFSET, 16, SSE_END)] {
            let own: Vec<_> = parts.iter().filter(|part| part.ty.is_int() == is_int).collect();
            if own.is_empty() {
                continue;
            }
            let (cursor, taken) = (load_field(builder, list, field, Type::I32), step * own.len() as i64);
            let has_room = builder.compare_with_int(Op::LeU, cursor, end - taken);
            fits = if cursors.is_empty() { has_room } else { builder.binary(Op::And, fits, has_room) };
            let distance = builder.convert(Op::ZeroExtend, Type::I64, cursor);
            let first = builder.binary(Op::Add, area, distance);
            // Integer registers are saved side by side, so they make one piece.
            for (part, index) in own.into_iter().zip(0..).take(if is_int { 1 } else { 2 }) {
                saved.push((part.offset, builder.offset(first, index * step)));
            }
            cursors.push((field, cursor, taken));
        }
        for (field, cursor, taken) in cursors {
            let advanced = builder.binary_with_int(Op::Add, cursor, taken);
            let advanced = builder.select(fits, advanced, cursor);
            store_field(builder, list, field, advanced);
        }
        saved.sort_unstable();
        let mut choose = |(offset, in_area): (u32, Value)| {
            let otherwise = builder.offset(on_stack, offset.into());
            (offset, builder.select(fits, in_area, otherwise))
        };
        pieces = saved.into_iter().map(&mut choose).collect();
        stack_after = builder.select(fits, stack, stack_after);
    }
    store_field(builder, list, STACK_AREA, stack_after);
    pieces
}
