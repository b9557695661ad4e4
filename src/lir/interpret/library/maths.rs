//! `<math.h>` for `float` and `double`, by the host's own functions.

use super::super::lane::Lane;
use super::{Answer, Call, ErrorNumber, Function, Run, fault};
use crate::lir::Type;

/// Declares each function and its partner that ends in `f`. The body computes in `Real`, which is the function's type.
macro_rules! maths {
    ($call:ident; $($($name:literal)|+ ($($argument:ident)*) => $body:expr,)*) => {
        fn find_real(name: &str) -> Option<Function> {
            maths!(@in f64, Some(name), $call; $($($name)|+ ($($argument)*) => $body,)*)
                .or_else(|| maths!(@in f32, name.strip_suffix('f'), $call; $($($name)|+ ($($argument)*) => $body,)*))
        }
    };
    (@in $real:ty, $wanted:expr, $call:ident; $($($name:literal)|+ ($($argument:ident)*) => $body:expr,)*) => {
        match $wanted {
            $(Some($($name)|+) => Some((|$call: &mut Call| {
                #[allow(dead_code)]
                type Real = $real;
                let [$($argument),*] = reals($call)?.map(|argument| argument as $real);
                let result = $body;
                result.answer($call, &[$($argument.into()),*])
            }) as Function),)*
            _ => None,
        }
    };
}

maths! { call;
    "sqrt" (x) => x.sqrt(), "cbrt" (x) => x.cbrt(), "hypot" (x y) => x.hypot(y), "pow" (x y) => x.powf(y),
    "exp" (x) => x.exp(), "exp2" (x) => x.exp2(), "expm1" (x) => x.exp_m1(),
    "log" (x) => x.ln(), "log2" (x) => x.log2(), "log10" (x) => x.log10(), "log1p" (x) => x.ln_1p(),
    "sin" (x) => x.sin(), "cos" (x) => x.cos(), "tan" (x) => x.tan(),
    "asin" (x) => x.asin(), "acos" (x) => x.acos(), "atan" (x) => x.atan(), "atan2" (y x) => y.atan2(x),
    "sinh" (x) => x.sinh(), "cosh" (x) => x.cosh(), "tanh" (x) => x.tanh(),
    "floor" (x) => x.floor(), "ceil" (x) => x.ceil(), "trunc" (x) => x.trunc(), "round" (x) => x.round(),
    "rint" | "nearbyint" (x) => x.round_ties_even(),
    "lround" | "llround" (x) => x.round() as i64, "lrint" | "llrint" (x) => x.round_ties_even() as i64,
    "fabs" (x) => x.abs(), "copysign" (x y) => x.copysign(y), "fmod" (x y) => x % y, "fma" (x y z) => x.mul_add(y, z),
    "fmin" (x y) => x.min(y), "fmax" (x y) => x.max(y), "fdim" (x y) => if x <= y { 0.0 } else { x - y },
    "nextafter" (x y) => if x < y { x.next_up() } else if x > y { x.next_down() } else if x.is_nan() { x } else { y },
    "isnan" | "__isnan" (x) => i64::from(x.is_nan()),
    "isinf" | "__isinf" (x) => if x.is_infinite() { x.signum() as i64 } else { 0 },
    "ldexp" | "scalbn" (x) => scaled(x, call.int(1)?) as Real,
    "frexp" (x) => split_exponent(call, x)? as Real,
    "modf" (x) => {
        call.store(call.scalar(0)?.0, call.word(1)?, x.trunc().to_bits().into())?;
        if x.is_infinite() { 0.0 } else { x.fract() }.copysign(x)
    },
}

pub fn find(name: &str) -> Option<Function> {
    match name {
        "__mulsc3" | "__muldc3" | "__divsc3" | "__divdc3" => Some(complex_arithmetic),
        _ => find_real(name),
    }
}

/// libgcc's product and quotient, without its recovery of infinities.
fn complex_arithmetic(call: &mut Call) -> Run<Answer> {
    let ([a, b, c, d], ty) = (reals(call)?, call.scalar(0)?.0);
    let rounded = |number: f64| if ty == Type::F32 { f64::from(number as f32) } else { number };
    let parts = match call.name {
        "__mulsc3" | "__muldc3" => [rounded(a * c) - rounded(b * d), rounded(a * d) + rounded(b * c)],
        "__divsc3" => [a * c + b * d, b * c - a * d].map(|part| part / (c * c + d * d)),
        _ if c.abs() < d.abs() => [a * (c / d) + b, b * (c / d) - a].map(|part| part / (c * (c / d) + d)),
        _ => [b * (d / c) + a, b - a * (d / c)].map(|part| part / (d * (d / c) + c)),
    };
    let Some(result) = call.destination.filter(|_| parts.iter().all(|part| part.is_finite())) else {
        return Err(fault("the interpreter has only finite complex arithmetic"));
    };
    for (part, address) in parts.into_iter().zip([result, result + u64::from(ty.bytes())]) {
        call.store(ty, address, if ty == Type::F32 { (part as f32).to_bits().into() } else { part.to_bits().into() })?;
    }
    Ok(Answer::Nothing)
}

fn reals<const N: usize>(call: &Call) -> Run<[f64; N]> {
    let mut reals = [0.0; N];
    for (position, real) in reals.iter_mut().enumerate() {
        *real = match call.scalar(position)? {
            (Type::F32, bits) => f32::from_bits(bits as u32).into(),
            (Type::F64, bits) => f64::from_bits(bits as u64),
            _ => return Err(fault(format!("argument {} is not a float or a double", position + 1))),
        };
    }
    Ok(reals)
}

trait Outcome {
    fn answer(self, call: &mut Call, arguments: &[f64]) -> Run<Answer>;
}

impl Outcome for i64 {
    fn answer(self, _: &mut Call, _: &[f64]) -> Run<Answer> {
        Ok(self.into())
    }
}

impl Outcome for f32 {
    fn answer(self, call: &mut Call, arguments: &[f64]) -> Run<Answer> {
        f64::from(self).answer(call, arguments).map(|_| Answer::Value(Type::F32, Lane::known(self.to_bits().into())))
    }
}

/// A NaN or an infinity that no argument brought sets `errno` (C17 7.12.1).
impl Outcome for f64 {
    fn answer(self, call: &mut Call, arguments: &[f64]) -> Run<Answer> {
        if self.is_nan() && !arguments.iter().any(|argument| argument.is_nan()) {
            call.set_errno(ErrorNumber::Domain)?;
        } else if self.is_infinite() && arguments.iter().all(|argument| argument.is_finite()) {
            call.set_errno(ErrorNumber::Range)?;
        }
        Ok(Answer::Value(Type::F64, Lane::known(self.to_bits().into())))
    }
}

fn scaled(number: impl Into<f64>, exponent: i32) -> f64 {
    use rustc_apfloat::Float;
    f64::from_bits(
        rustc_apfloat::ieee::Double::from_bits(number.into().to_bits().into()).scalbn(exponent).to_bits() as u64
    )
}

fn split_exponent(call: &mut Call, number: impl Into<f64>) -> Run<f64> {
    let number: f64 = number.into();
    let (significand, exponent) = crate::support::float::FloatFormat::Double.decompose(number.to_bits().into());
    let exponent = if number.is_finite() && number != 0.0 { exponent + significand.ilog2() as i32 + 1 } else { 0 };
    call.store(Type::I32, call.word(1)?, exponent as u128).map(|()| scaled(number, -exponent))
}
