//! Reading numbers from text: `strtol`, `strtod` and their kin, and the conversions of `scanf` (C17 7.21.6.2).

use std::collections::VecDeque;

use super::super::lane::Lane;
use super::format::{length_modifier, take_number};
use super::strings::is_space;
use super::{Answer, Call, ErrorNumber, Run, Variadic, fault};
use crate::lir::Type;
use crate::support::float::FloatClass;

/// The sign that `text` starts with, after any white space, and the offset after it.
fn sign(text: &[u8]) -> (bool, usize) {
    let start = text.iter().take_while(|byte| is_space(byte)).count();
    (text.get(start) == Some(&b'-'), start + usize::from(matches!(text.get(start), Some(b'+' | b'-'))))
}

fn digit_count(text: &[u8], radix: u32) -> usize {
    text.iter().take_while(|&&byte| char::from(byte).is_digit(radix)).count()
}

/// The integer that `text` starts with, far beyond any type's range if it is too long, and its length.
fn parse_integer(text: &[u8], radix: u32) -> (i128, usize) {
    let (is_negative, start) = sign(text);
    let (radix, start) = match (radix, &text[start..]) {
        (0 | 16, [b'0', b'x' | b'X', digit, ..]) if digit.is_ascii_hexdigit() => (16, start + 2),
        (0, [b'0', ..]) => (8, start),
        (0, _) => (10, start),
        _ => (radix, start),
    };
    let digits = text[start..].iter().map_while(|&byte| char::from(byte).to_digit(radix));
    let magnitude =
        digits.fold(0_i128, |number, digit| number.saturating_mul(radix.into()).saturating_add(digit.into()));
    let count = digit_count(&text[start..], radix);
    (if is_negative { -magnitude } else { magnitude }, if count == 0 { 0 } else { start + count })
}

/// The bits of the float that `text` starts with, and its length.
fn parse_float(text: &[u8], ty: Type) -> Option<(u128, usize)> {
    let (format, (is_negative, start)) = (ty.float_format()?, sign(text));
    let rest = &text[start..];
    let words = [("infinity", format.infinity()), ("inf", format.infinity()), ("nan", format.quiet_nan(0))];
    let word = words
        .into_iter()
        .find(|(word, _)| rest.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes())));
    let (bits, length) = word.map(|(word, bits)| (bits, word.len())).or_else(|| {
        let is_hexadecimal = match rest {
            [b'0', b'x' | b'X', b'.', digit, ..] | [b'0', b'x' | b'X', digit, ..] => digit.is_ascii_hexdigit(),
            _ => false,
        };
        let (radix, letter, mut end) = if is_hexadecimal { (16, b'p', 2) } else { (10, b'e', 0) };
        end += digit_count(&rest[end..], radix);
        if rest.get(end) == Some(&b'.') {
            end += 1 + digit_count(&rest[end + 1..], radix);
        }
        let digits_start = end + 1 + usize::from(matches!(rest.get(end + 1), Some(b'+' | b'-')));
        let exponent_digits = rest
            .get(digits_start..)
            .filter(|_| rest[end].eq_ignore_ascii_case(&letter))
            .map_or(0, |digits| digit_count(digits, 10));
        let length = if exponent_digits > 0 { digits_start + exponent_digits } else { end };
        let number = str::from_utf8(&rest[..length]).ok().filter(|_| rest[..end].iter().any(u8::is_ascii_hexdigit))?;
        let ending = if is_hexadecimal && exponent_digits == 0 { "p0" } else { "" };
        Some((format.parse(&[number, ending].concat())?, length))
    })?;
    Some((if is_negative { format.negate(bits) } else { bits }, start + length))
}

/// Tells the caller of a `strto` function where the number ended.
fn report_end(call: &mut Call, length: usize) -> Run {
    match if call.name.starts_with("ato") { 0 } else { call.word(1)? } {
        0 => Ok(()),
        place => call.store(call.machine.address_type, place, u128::from(call.word(0)?) + length as u128),
    }
}

pub fn string_to_integer(call: &mut Call, ty: Type, is_signed: bool) -> Run<i128> {
    let radix = if call.name.starts_with("ato") { 10 } else { call.int(2)? as u32 };
    let (number, length) = if radix == 1 || radix > 36 { (0, 0) } else { parse_integer(call.string(0)?, radix) };
    report_end(call, length)?;
    let highest = (ty.mask() >> u32::from(is_signed)) as i128;
    if (-highest - i128::from(is_signed)..=highest).contains(&number) {
        return Ok(number);
    }
    call.set_errno(ErrorNumber::Range).map(|()| if is_signed && number < 0 { -highest - 1 } else { highest })
}

pub fn string_to_float(call: &mut Call, ty: Type) -> Run<Answer> {
    let text = call.string(0)?;
    let (bits, length) = parse_float(text, ty).unwrap_or_default();
    if ty.float_format().is_some_and(|format| format.classify(bits) == FloatClass::Infinite)
        && text[length - 1].is_ascii_digit()
    {
        call.set_errno(ErrorNumber::Range)?;
    }
    report_end(call, length).map(|()| Answer::Value(ty, Lane::known(bits)))
}

pub enum Input {
    Standard,
    Text(VecDeque<u8>),
}

struct Scanner<'s, 'c, 'a> {
    call: &'s mut Call<'c, 'a>,
    input: &'s mut Input,
    arguments: Variadic,
    consumed: usize,
    assigned: i32,
}

/// Follows the format at `position`, and returns the number of assignments.
pub fn scan(call: &mut Call, input: &mut Input, position: usize) -> Run<i32> {
    let (template, arguments) = (call.string(position)?.to_vec(), call.variadic(position + 1)?);
    let (mut scanner, mut rest) = (Scanner { call, input, arguments, consumed: 0, assigned: 0 }, &template[..]);
    while let Some(&byte) = rest.split_off_first() {
        let matched = match byte {
            b'%' => scanner.conversion(&mut rest)?,
            _ if is_space(&byte) => scanner.skip_space(),
            _ => !scanner.take_while(1, |_, next| next == byte).is_empty(),
        };
        if !matched {
            return Ok(if scanner.assigned == 0 && scanner.peek().is_none() { -1 } else { scanner.assigned });
        }
    }
    Ok(scanner.assigned)
}

impl Scanner<'_, '_, '_> {
    fn peek(&mut self) -> Option<u8> {
        match self.input {
            Input::Standard => self.call.machine.library.streams.peek(),
            Input::Text(text) => text.front().copied(),
        }
    }

    /// `accepts` sees what was taken so far, and the next byte.
    fn take_while(&mut self, most: usize, accepts: impl Fn(&[u8], u8) -> bool) -> Vec<u8> {
        let mut taken = Vec::new();
        while taken.len() < most && self.peek().is_some_and(|next| accepts(&taken, next)) {
            taken.extend(match self.input {
                Input::Standard => self.call.machine.library.streams.take(),
                Input::Text(text) => text.pop_front(),
            });
        }
        self.consumed += taken.len();
        taken
    }

    /// It always matches.
    fn skip_space(&mut self) -> bool {
        self.take_while(usize::MAX, |_, next| is_space(&next));
        true
    }

    /// Says whether the input matched.
    fn conversion(&mut self, rest: &mut &[u8]) -> Run<bool> {
        let is_stored = rest.first() != Some(&b'*');
        *rest = &rest[usize::from(!is_stored)..];
        let width = Some(take_number(rest)).filter(|&width| width > 0);
        let (integer_type, float_type) = length_modifier(rest, self.call);
        let (letter, most) = (rest.split_off_first().copied().unwrap_or(0), width.unwrap_or(usize::MAX));
        if !b"c[n".contains(&letter) {
            self.skip_space();
        }
        let (mut text, number) = match letter {
            b'%' => return Ok(!self.take_while(1, |_, next| next == b'%').is_empty()),
            b'n' => (Vec::new(), Some((integer_type, self.consumed as u128))),
            b'c' => (self.take_while(width.unwrap_or(1), |_, _| true), None),
            b's' => (self.take_while(most, |_, next| !is_space(&next)), None),
            b'[' => {
                let set = take_set(rest);
                (self.take_while(most, |_, next| set[usize::from(next)]), None)
            }
            b'd' | b'u' | b'i' | b'o' | b'x' | b'X' => {
                let radix = memchr::memchr(letter, b"ioxX").map_or(10, |index| [0, 8, 16, 16][index]);
                let text = self.take_number(most, |text| parse_integer(text, radix).1, &["0"]);
                let (number, length) = parse_integer(&text, radix);
                (Vec::new(), (length > 0).then_some((integer_type, number as u128)))
            }
            b'f' | b'e' | b'g' | b'a' | b'F' | b'E' | b'G' => {
                let ty = float_type.unwrap_or(Type::F32);
                let text = self.take_number(
                    most,
                    |text| parse_float(text, ty).map_or(0, |(_, length)| length),
                    &["0", "nf", "f", "an", "n"],
                );
                (Vec::new(), parse_float(&text, ty).map(|(bits, _)| (ty, bits)))
            }
            _ => return Err(fault(format!("the interpreter has no conversion %{}", letter.escape_ascii()))),
        };
        let matched = number.is_some() || !text.is_empty();
        if matched && is_stored {
            let place = self.arguments.next(self.call.machine, self.call.machine.address_type)? as u64;
            text.extend((letter != b'c').then_some(0));
            match number {
                Some((ty, bits)) => self.call.store(ty, place, bits)?,
                None => self.call.machine.memory.write(place, &text, None)?,
            }
            self.assigned += i32::from(letter != b'n');
        }
        Ok(matched)
    }

    /// Takes bytes while some of the `endings`, or none, would make them a whole number, which `length_of` measures.
    fn take_number(&mut self, most: usize, length_of: impl Fn(&[u8]) -> usize, endings: &[&str]) -> Vec<u8> {
        self.take_while(most, |taken, next| {
            let mut candidates = [""].iter().chain(endings).map(|ending| [taken, &[next], ending.as_bytes()].concat());
            !is_space(&next) && candidates.any(|candidate| length_of(&candidate) == candidate.len())
        })
    }
}

/// Takes what follows `%[`, and says for each byte whether it matches.
fn take_set(rest: &mut &[u8]) -> [bool; 256] {
    let is_negated = rest.first() == Some(&b'^');
    let list = &rest[usize::from(is_negated)..];
    let end = list.iter().skip(1).position(|&byte| byte == b']').map_or(list.len(), |index| index + 1);
    *rest = list.get(end + 1..).unwrap_or_default();
    let (mut members, mut set) = (&list[..end], [is_negated; 256]);
    while let [low, b'-', high, after @ ..] | [low @ high, after @ ..] = members {
        (*low..=*high).for_each(|byte| set[usize::from(byte)] = !is_negated);
        members = after;
    }
    set
}
