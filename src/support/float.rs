//! Exact IEEE arithmetic in the target's formats, for every stage that computes with constants.
//!
//! A value is its bit pattern, zero-extended to `u128`. Results are rounded to nearest, ties to even.

use std::cmp::Ordering;

use rustc_apfloat::ieee::{Double, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Status};

use super::integer::{IntegerFormat, truncate};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FloatFormat {
    Single,
    Double,
    /// The 80-bit format of the x87.
    Extended,
    Quad,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatOp {
    Add,
    Subtract,
    Multiply,
    Divide,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatClass {
    Nan,
    Infinite,
    Normal,
    Subnormal,
    Zero,
}

/// Evaluates `$body` with `$float` naming the soft-float type of `$format`.
macro_rules! with_type {
    ($format:expr, $float:ident => $body:expr) => {
        with_type!($format, $float => $body; Single Single, Double Double, Extended X87DoubleExtended, Quad Quad)
    };
    ($format:expr, $float:ident => $body:expr; $($variant:ident $soft:ty),*) => {
        match $format {
            $(FloatFormat::$variant => {
                type $float = $soft;
                $body
            })*
        }
    };
}

impl FloatFormat {
    /// The width of the bit pattern, without padding.
    pub fn bits(self) -> u32 {
        with_type!(self, F => F::BITS as u32)
    }

    /// The width of the significand, with its leading bit.
    pub fn precision(self) -> u32 {
        with_type!(self, F => F::PRECISION as u32)
    }

    pub fn sign_bit(self) -> u128 {
        1 << (self.bits() - 1)
    }

    pub fn infinity(self) -> u128 {
        with_type!(self, F => F::INFINITY.to_bits())
    }

    pub fn quiet_nan(self, payload: u128) -> u128 {
        with_type!(self, F => F::qnan(Some(payload)).to_bits())
    }

    pub fn signalling_nan(self, payload: u128) -> u128 {
        with_type!(self, F => F::snan(Some(payload)).to_bits())
    }

    pub fn smallest_normal(self) -> u128 {
        with_type!(self, F => F::smallest_normalized().to_bits())
    }

    /// Reads a decimal or hexadecimal number in C's notation, without a suffix.
    pub fn parse(self, text: &str) -> Option<u128> {
        with_type!(self, F => text.parse::<F>().ok().map(F::to_bits))
    }

    /// A decimal spelling that reads back as the same finite value.
    pub fn to_decimal(self, value: u128) -> String {
        match self {
            Self::Single => format!("{:?}", f32::from_bits(value as u32)),
            Self::Double => format!("{:?}", f64::from_bits(value as u64)),
            _ => with_type!(self, F => F::from_bits(value).to_string()),
        }
    }

    pub fn classify(self, value: u128) -> FloatClass {
        with_type!(self, F => match F::from_bits(value) {
            value if value.is_nan() => FloatClass::Nan,
            value if value.is_infinite() => FloatClass::Infinite,
            value if value.is_zero() => FloatClass::Zero,
            value if value.is_denormal() => FloatClass::Subnormal,
            _ => FloatClass::Normal,
        })
    }

    /// The magnitude of a finite value, as a significand and the power of two that scales it.
    pub fn decompose(self, value: u128) -> (u128, i32) {
        let fraction_bits = self.precision() - 1;
        let exponent_start = fraction_bits + u32::from(self == Self::Extended);
        let bias = (self.sign_bit() >> exponent_start >> 1) as i32 - 1;
        let stored = ((value & (self.sign_bit() - 1)) >> exponent_start) as i32;
        let significand = truncate(value, fraction_bits) | u128::from(stored != 0) << fraction_bits;
        (significand, stored.max(1) - bias - fraction_bits as i32)
    }

    pub fn negate(self, value: u128) -> u128 {
        value ^ self.sign_bit()
    }

    pub fn apply(self, op: FloatOp, left: u128, right: u128) -> u128 {
        with_type!(self, F => {
            let (left, right) = (F::from_bits(left), F::from_bits(right));
            let result = match op {
                FloatOp::Add => left + right,
                FloatOp::Subtract => left - right,
                FloatOp::Multiply => left * right,
                FloatOp::Divide => left / right,
            };
            result.value.to_bits()
        })
    }

    /// `None` when either value is a NaN.
    pub fn compare(self, left: u128, right: u128) -> Option<Ordering> {
        with_type!(self, F => F::from_bits(left).partial_cmp(&F::from_bits(right)))
    }

    pub fn convert(self, value: u128, to: Self) -> u128 {
        if self == to {
            return value;
        }
        with_type!(self, F => with_type!(to, T => {
            FloatConvert::<T>::convert(F::from_bits(value), &mut false).value.to_bits()
        }))
    }

    /// The value of this format that is nearest to an integer.
    pub fn round_integer(self, value: u128, from: IntegerFormat) -> u128 {
        let value = from.extend(value);
        with_type!(self, F => {
            if from.signed { F::from_i128(value as i128) } else { F::from_u128(value) }.value.to_bits()
        })
    }

    /// Rounds toward zero. A value that `to` cannot represent gives the nearest one that it can, as the error.
    pub fn to_integer(self, value: u128, to: IntegerFormat) -> Result<u128, u128> {
        let result = with_type!(self, F => {
            let (value, width) = (F::from_bits(value), to.bits as usize);
            if to.signed { value.to_i128(width).map(|number| number as u128) } else { value.to_u128(width) }
        });
        let number = truncate(result.value, to.bits);
        if result.status.contains(Status::INVALID_OP) { Err(number) } else { Ok(number) }
    }
}
