//! `<string.h>` and `<ctype.h>`.

use super::super::lane::{Lane, Origin};
use super::super::machine::Machine;
use super::{Answer, Call, Run, fault, functions};
use crate::lir::Type;

functions! { call;
    "memcpy" | "memmove" => copy(call)?,
    "mempcpy" => copy(call)? + call.word(2)?,
    "memset" => fill(call, call.word(1)?, call.word(2)?)?,
    "bzero" => fill(call, 0, call.word(1)?)?,
    "memcmp" | "bcmp" => compare_memory(call)?,
    "memchr" => find_byte(call)?,
    "strlen" => call.string(0)?.len(),
    "strnlen" => bounded(call, 0, 1)?.len(),
    "strcpy" => append(call, 0, u64::MAX).and(call.word(0))?,
    "stpcpy" => append(call, 0, u64::MAX)?,
    "strcat" => append(call, call.string(0)?.len(), u64::MAX).and(call.word(0))?,
    "strncat" => append(call, call.string(0)?.len(), call.word(2)?).and(call.word(0))?,
    "strncpy" => copy_padded(call)?,
    "strdup" => duplicate(call, u64::MAX)?,
    "strndup" => duplicate(call, call.word(1)?)?,
    "strcmp" | "strcoll" => difference(call.string(0)?, call.string(1)?),
    "strncmp" => difference(bounded(call, 0, 2)?, bounded(call, 1, 2)?),
    "strcasecmp" => difference(&call.string(0)?.to_ascii_lowercase(), &call.string(1)?.to_ascii_lowercase()),
    "strncasecmp" => difference(&bounded(call, 0, 2)?.to_ascii_lowercase(), &bounded(call, 1, 2)?.to_ascii_lowercase()),
    "strchr" | "index" => find_character(call, memchr::memchr)?,
    "strrchr" | "rindex" => find_character(call, memchr::memrchr)?,
    "strstr" => found(call, memchr::memmem::find(call.string(0)?, call.string(1)?))?,
    "strspn" => span(call.string(0)?, call.string(1)?, true),
    "strcspn" => span(call.string(0)?, call.string(1)?, false),
    "strpbrk" => {
        let (text, set) = (call.string(0)?, call.string(1)?);
        found(call, text.iter().position(|byte| set.contains(byte)))?
    },
    "strtok" => next_token(call)?,
    "strerror" => call.machine.new_string(error_text(call.int(0)?).as_bytes())?,
    "tolower" => u8::try_from(call.int(0)?).map_or(call.int(0)?, |byte| byte.to_ascii_lowercase().into()),
    "toupper" => u8::try_from(call.int(0)?).map_or(call.int(0)?, |byte| byte.to_ascii_uppercase().into()),
    "isupper" | "islower" | "isalpha" | "isdigit" | "isxdigit" | "isspace" | "isprint" | "isgraph" | "isblank"
    | "iscntrl" | "ispunct" | "isalnum" => {
        let class = CLASSES.iter().find(|(name, _)| call.name[2..] == **name);
        u8::try_from(call.int(0)?).is_ok_and(|byte| class.is_some_and(|(_, holds)| holds(&byte)))
    },
    "__ctype_b_loc" => call.object("classes", class_table)?,
    "__ctype_tolower_loc" => call.object("lower", |machine| case_table(machine, u8::to_ascii_lowercase))?,
    "__ctype_toupper_loc" => call.object("upper", |machine| case_table(machine, u8::to_ascii_uppercase))?,
}

type Class = (&'static str, fn(&u8) -> bool);

/// In the order of glibc's bits.
const CLASSES: [Class; 12] = [
    ("upper", u8::is_ascii_uppercase),
    ("lower", u8::is_ascii_lowercase),
    ("alpha", u8::is_ascii_alphabetic),
    ("digit", u8::is_ascii_digit),
    ("xdigit", u8::is_ascii_hexdigit),
    ("space", is_space),
    ("print", |byte| (b' '..=b'~').contains(byte)),
    ("graph", u8::is_ascii_graphic),
    ("blank", |byte| b" \t".contains(byte)),
    ("cntrl", u8::is_ascii_control),
    ("punct", u8::is_ascii_punctuation),
    ("alnum", u8::is_ascii_alphanumeric),
];

pub fn is_space(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

pub fn error_text(number: i32) -> String {
    let text = std::io::Error::from_raw_os_error(number).to_string();
    text.split(" (os error").next().unwrap_or_default().to_owned()
}

/// The first `limit` bytes of a string, where both are arguments.
fn bounded<'c>(call: &'c Call, string: usize, limit: usize) -> Run<&'c [u8]> {
    call.machine.string(call.word(string)?, call.word(limit)?)
}

/// The address at an `offset` from the first argument, or null.
fn found(call: &Call, offset: Option<usize>) -> Run<u64> {
    offset.map_or(Ok(0), |offset| Ok(call.word(0)? + offset as u64))
}

fn copy(call: &mut Call) -> Run<u64> {
    let (to, from, size) = (call.word(0)?, call.word(1)?, call.word(2)?);
    if call.name != "memmove" && to != from && to.abs_diff(from) < size {
        return Err(fault("the source and destination of a copy overlap"));
    }
    call.machine.memory.copy(to, from, size).map(|()| to)
}

fn fill(call: &mut Call, byte: u64, size: u64) -> Run<u64> {
    let address = call.word(0)?;
    call.machine.memory.fill(address, size, Lane::known(byte.into())).map(|()| address)
}

/// Padding may be compared; only using the outcome is then undefined.
fn compare_memory(call: &Call) -> Run<Answer> {
    let (memory, size) = (&call.machine.memory, call.word(2)?);
    let ((left, left_unknown), (right, right_unknown)) =
        (memory.read(call.word(0)?, size)?, memory.read(call.word(1)?, size)?);
    let is_unknown = |index: usize| left_unknown[index] | right_unknown[index] != 0;
    Ok(match (0..left.len()).find(|&index| is_unknown(index) || left[index] != right[index]) {
        Some(index) if is_unknown(index) => {
            Answer::Value(Type::I32, Lane::indeterminate(Type::I32, Origin::UNINITIALISED))
        }
        index => index.map_or(0, |index| i32::from(left[index]) - i32::from(right[index])).into(),
    })
}

fn find_byte(call: &Call) -> Run<u64> {
    let (address, size) = (call.word(0)?, call.word(2)?);
    let (bytes, _) = call.machine.memory.rest(address);
    let offset = memchr::memchr(call.word(1)? as u8, bytes).filter(|&offset| (offset as u64) < size);
    call.machine.memory.read(address, offset.map_or(size, |offset| offset as u64))?;
    found(call, offset)
}

fn find_character(call: &Call, search: fn(u8, &[u8]) -> Option<usize>) -> Run<u64> {
    let (text, wanted) = (call.string(0)?, call.word(1)? as u8);
    found(call, if wanted == 0 { Some(text.len()) } else { search(wanted, text) })
}

/// Puts the second argument at an `offset` in the first, and returns where it ends.
fn append(call: &mut Call, offset: usize, limit: u64) -> Run<u64> {
    let (start, text) = (call.word(0)? + offset as u64, call.machine.string(call.word(1)?, limit)?.to_vec());
    call.put_string(start, &text).map(|()| start + text.len() as u64)
}

fn copy_padded(call: &mut Call) -> Run<u64> {
    let text = bounded(call, 1, 2)?.to_vec();
    let address = fill(call, 0, call.word(2)?)?;
    call.machine.memory.write(address, &text, None).map(|()| address)
}

fn duplicate(call: &mut Call, limit: u64) -> Run<u64> {
    let text = call.machine.string(call.word(0)?, limit)?.to_vec();
    match super::general::allocate(call, text.len() as u64 + 1)? {
        0 => Ok(0),
        address => call.put_string(address, &text).map(|()| address),
    }
}

fn difference(left: &[u8], right: &[u8]) -> i32 {
    let common = left.iter().zip(right).take_while(|(left, right)| left == right).count();
    let next = |text: &[u8]| i32::from(text.get(common).copied().unwrap_or(0));
    next(left) - next(right)
}

fn span(text: &[u8], set: &[u8], inside: bool) -> usize {
    text.iter().take_while(|byte| set.contains(byte) == inside).count()
}

fn next_token(call: &mut Call) -> Run<u64> {
    let start = Some(call.word(0)?).filter(|&given| given != 0).unwrap_or(call.machine.library.next_token);
    let (text, separators) = (call.machine.string(start, u64::MAX)?, call.string(1)?);
    let skipped = span(text, separators, true);
    let end = skipped + span(&text[skipped..], separators, false);
    let is_last = end == text.len();
    call.machine.library.next_token = start + end as u64 + u64::from(!is_last);
    if !is_last {
        call.put_string(start + end as u64, b"")?;
    }
    Ok(if end == skipped { 0 } else { start + skipped as u64 })
}

fn case_table(machine: &mut Machine, convert: fn(&u8) -> u8) -> Run<u64> {
    table(machine, Type::I32, |code| if code == -1 { code } else { convert(&(code as u8)).into() })
}

/// The bits lie in the same bytes on every machine.
fn class_table(machine: &mut Machine) -> Run<u64> {
    let is_big_endian = machine.globals.target.endian == crate::target::Endian::Big;
    table(machine, Type::I16, |code| {
        let bits = CLASSES
            .iter()
            .zip(0..)
            .fold(0_u16, |bits, ((_, holds), bit)| bits | u16::from(holds(&(code as u8))) << bit);
        if is_big_endian { bits } else { bits.swap_bytes() }.into()
    })
}

/// The address of a pointer to entry 0 of a table that any `char` or `EOF` may index.
fn table(machine: &mut Machine, ty: Type, entry: impl Fn(i32) -> i32) -> Run<u64> {
    let size = u64::from(ty.bytes());
    let start = machine.new_object(384 * size)?;
    for (code, index) in (-128..256).zip(0..) {
        machine.memory.store(ty, start + index * size, Lane::known(entry(code) as u128 & ty.mask()))?;
    }
    machine.new_address_list(&[start + 128 * size])
}
