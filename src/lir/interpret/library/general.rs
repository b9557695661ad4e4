//! `<stdlib.h>`, `<setjmp.h>`, `<assert.h>`, `<errno.h>` and the clocks of `<time.h>`.

use std::collections::VecDeque;
use std::os::unix::ffi::OsStrExt;
use std::time::{SystemTime, UNIX_EPOCH};

use super::super::machine::Passed;
use super::super::memory::{Contents, Kind};
use super::scan::{string_to_float, string_to_integer};
use super::{Answer, Call, ErrorNumber, Run, Stop, fault, functions};
use crate::lir::Type;

functions! { call;
    "malloc" => allocate(call, call.word(0)?)?,
    "calloc" => allocate_as(call, call.word(0)?.saturating_mul(call.word(1)?), 1, Contents::Zero)?,
    "aligned_alloc" | "memalign" => allocate_as(call, call.word(1)?, call.word(0)?, Contents::Indeterminate)?,
    "posix_memalign" => {
        let address = allocate_as(call, call.word(2)?, call.word(1)?, Contents::Indeterminate)?;
        call.store(call.machine.address_type, call.word(0)?, address.into())?;
        if address == 0 { ErrorNumber::NoMemory as i32 } else { 0 }
    },
    "realloc" => reallocate(call)?,
    "free" => free(call, call.word(0)?)?,
    "exit" | "_Exit" | "_exit" => exit(call)?,
    "abort" => Err::<(), _>(Stop::Abort)?,
    "atexit" => {
        let handler = call.word(0)?;
        call.machine.library.exit_handlers.push(handler);
        0
    },
    "__assert_fail" => fail_assertion(call)?,
    "__errno_location" => call.errno()?,
    "abs" | "labs" | "llabs" | "imaxabs" => call.signed(0)?.wrapping_abs(),
    "div" | "ldiv" | "lldiv" => divide(call)?,
    "ffs" | "ffsl" | "ffsll" => ((call.word(0)?.trailing_zeros() + 1) % 65) as i32,
    "atoi" | "atol" | "strtol" => string_to_integer(call, call.machine.address_type, true)?,
    "strtoul" => string_to_integer(call, call.machine.address_type, false)?,
    "atoll" | "strtoll" | "strtoimax" => string_to_integer(call, Type::I64, true)?,
    "strtoull" | "strtoumax" => string_to_integer(call, Type::I64, false)?,
    "strtof" => string_to_float(call, Type::F32)?,
    "atof" | "strtod" => string_to_float(call, Type::F64)?,
    "strtold" => string_to_float(call, call.long_double())?,
    "rand" | "random" => call.machine.library.random.next(),
    "srand" | "srandom" => call.machine.library.random = Random::new(call.word(0)? as u32),
    "qsort" => sort(call)?,
    "bsearch" => search(call)?,
    "getenv" => match std::env::var_os(std::ffi::OsStr::from_bytes(call.string(0)?)) {
        Some(value) => call.machine.new_string(value.as_bytes())?,
        None => 0,
    },
    "time" => {
        let seconds = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        if call.word(0)? != 0 {
            call.store(call.machine.address_type, call.word(0)?, seconds.into())?;
        }
        seconds
    },
    "clock" => call.machine.library.started.elapsed().as_micros() as u64,
    "setjmp" | "_setjmp" | "__sigsetjmp" | "sigsetjmp" => set_jump(call)?,
    "longjmp" | "_longjmp" | "siglongjmp" | "__longjmp_chk" => long_jump(call)?,
}

pub fn allocate(call: &mut Call, size: u64) -> Run<u64> {
    allocate_as(call, size, 1, Contents::Indeterminate)
}

fn allocate_as(call: &mut Call, size: u64, align: u64, contents: Contents) -> Run<u64> {
    let align = u32::try_from(align).ok().filter(|align| align.is_power_of_two());
    let align = align.map(|align| align.max(call.machine.globals.target.max_align));
    match align.and_then(|align| call.machine.memory.allocate(size, align, Kind::Heap, contents)) {
        Some(address) => Ok(address),
        None => call.set_errno(ErrorNumber::NoMemory).map(|()| 0),
    }
}

fn free(call: &mut Call, address: u64) -> Run {
    if address != 0 {
        call.machine.memory.heap_block_size(address)?;
        call.machine.memory.release(address);
    }
    Ok(())
}

/// The block always moves, so that a stale address is noticed.
fn reallocate(call: &mut Call) -> Run<u64> {
    let (old, size) = (call.word(0)?, call.word(1)?);
    let old_size = if old == 0 { 0 } else { call.machine.memory.heap_block_size(old)? };
    let new = if size == 0 && old != 0 { 0 } else { allocate(call, size)? };
    if new != 0 || size == 0 {
        call.machine.memory.copy(new, old, size.min(old_size))?;
        free(call, old)?;
    }
    Ok(new)
}

fn exit(call: &mut Call) -> Run {
    call.machine.library.skips_exit_handlers = call.name != "exit";
    Err(Stop::Exit(call.int(0)?))
}

fn fail_assertion(call: &mut Call) -> Run {
    let text = |position| call.string(position).map(String::from_utf8_lossy);
    let message = format!("{}:{}: {}: Assertion `{}' failed.\n", text(1)?, call.int(2)?, text(3)?, text(0)?);
    let _ = call.machine.library.streams.complain(message.as_bytes());
    Err(Stop::Abort)
}

fn divide(call: &mut Call) -> Run {
    let (ty, dividend, divisor) = (call.scalar(0)?.0, i128::from(call.signed(0)?), i128::from(call.signed(1)?));
    let quotient = dividend.checked_div(divisor).ok_or_else(|| fault("division by zero"))?;
    let result = call.destination.ok_or_else(|| fault("the call expects no structure"))?;
    call.store(ty, result, quotient as u128)?;
    call.store(ty, result + u64::from(ty.bytes()), (dividend % divisor) as u128)
}

/// Calls the comparison function that is the argument at `position`.
fn compare(call: &mut Call, position: usize, first: u64, second: u64) -> Run<i32> {
    let arguments = [first, second].map(|address| Passed::scalar(call.machine.address_type, address.into()));
    match call.machine.call(call.word(position)?, &arguments)?.first() {
        Some(Passed::Value(_, lanes)) => Ok(lanes[0].determinate("the comparison returns")? as i32),
        _ => Err(fault("the comparison returns nothing")),
    }
}

fn sort(call: &mut Call) -> Run {
    let (base, count, size) = (call.word(0)?, call.word(1)?, call.word(2)?);
    let (bytes, unknown) = call.machine.memory.read(base, count.saturating_mul(size))?;
    let (bytes, unknown) = (bytes.to_vec(), unknown.to_vec());
    let mut order: Vec<u64> = (0..bytes.len() as u64).step_by(size.max(1) as usize).collect();
    merge_sort(&mut order, &mut |first, second| compare(call, 3, base + first, base + second))?;
    order.iter().zip(0..).try_for_each(|(&offset, index)| {
        let range = offset as usize..(offset + size) as usize;
        call.machine.memory.write(base + index * size, &bytes[range.clone()], Some(&unknown[range]))
    })
}

/// It makes glibc's comparisons, and unlike the standard library's sort it puts up with an inconsistent order.
fn merge_sort(items: &mut [u64], compare: &mut impl FnMut(u64, u64) -> Run<i32>) -> Run {
    if items.len() < 2 {
        return Ok(());
    }
    let mut sorted = items.to_vec();
    let (left, right) = sorted.split_at_mut(items.len() / 2);
    merge_sort(left, compare)?;
    merge_sort(right, compare)?;
    let (mut left, mut right) = (&*left, &*right);
    for item in items {
        let takes_left = right.is_empty() || (!left.is_empty() && compare(left[0], right[0])? <= 0);
        *item = *if takes_left { &mut left } else { &mut right }.split_off_first().expect("an item is left");
    }
    Ok(())
}

fn search(call: &mut Call) -> Run<u64> {
    let (mut low, mut high) = (0, call.word(2)?);
    while low < high {
        let middle = low.midpoint(high);
        let element = call.word(1)?.wrapping_add(middle.wrapping_mul(call.word(3)?));
        match compare(call, 4, call.word(0)?, element)? {
            ..0 => high = middle,
            0 => return Ok(element),
            1.. => low = middle + 1,
        }
    }
    Ok(0)
}

/// A `jmp_buf` holds the depth, serial number, step and stack level of the frame that filled it.
fn set_jump(call: &mut Call) -> Run<i32> {
    let (machine, buffer) = (&call.machine, call.word(0)?);
    let frame = machine.frames.last().ok_or_else(|| fault("no function is running"))?;
    let fields = [machine.frames.len(), frame.serial as usize, frame.step, machine.stack.len()];
    fields
        .into_iter()
        .zip(0..)
        .try_for_each(|(field, index)| call.store(Type::I32, buffer + 4 * index, field as u128))?;
    Ok(0)
}

fn long_jump(call: &mut Call) -> Run {
    let (buffer, value) = (call.word(0)?, call.int(1)?);
    let machine = &mut *call.machine;
    let field =
        |index: u64| Ok(machine.memory.load(Type::I32, buffer + 4 * index)?.determinate("the jmp_buf holds")? as usize);
    let (depth, serial, step, stack_level) = (field(0)?, field(1)?, field(2)?, field(3)?);
    let target = machine.frames.get(depth.wrapping_sub(1)).filter(|frame| frame.serial as usize == serial);
    if !target.is_some_and(|frame| {
        frame.code.insts.get(step).is_some_and(|&inst| frame.code.function.op(inst) == crate::lir::Op::Call)
    }) {
        return Err(fault("the function that called setjmp has returned"));
    }
    while machine.frames.len() > depth {
        machine.pop_frame();
    }
    machine.pop_objects(stack_level);
    machine.frame_mut().step = step;
    machine.finish_call(&[Passed::scalar(Type::I32, if value == 0 { 1 } else { value } as u128)])?;
    Err(Stop::Unwind)
}

/// glibc's additive generator, so that a program prints what it prints natively.
pub struct Random(VecDeque<u32>);

impl Random {
    const DEGREE: usize = 31;
    const SEPARATION: usize = 3;

    pub fn new(seed: u32) -> Self {
        let next = |&word: &u32| Some((i64::from(word as i32) * 16807).rem_euclid(i32::MAX.into()) as u32);
        let mut random = Self(std::iter::successors(Some(seed.max(1)), next).take(Self::DEGREE).collect());
        random.0.rotate_left(Self::SEPARATION);
        (0..10 * Self::DEGREE).for_each(|_| _ = random.next());
        random
    }

    fn next(&mut self) -> i32 {
        let word = self.0[0].wrapping_add(self.0[Self::DEGREE - Self::SEPARATION]);
        self.0.pop_front();
        self.0.push_back(word);
        (word >> 1) as i32
    }
}
