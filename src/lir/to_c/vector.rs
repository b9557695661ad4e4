//! Operations on vectors, in GNU C.

use super::Unit;
use super::data::braced;
use super::expression::{Expression, call, symbol};
use crate::lir::{ANY_LANE, Op, Type};

impl Unit<'_> {
    /// C's operator where GNU C has it for vectors, or else a function that loops over the lanes.
    pub(super) fn vector_operation(&mut self, op: Op, ty: Type, types: &[Type], operands: &[Expression]) -> Expression {
        let shuffle = |first: &Expression, second: &Expression, indices: &mut dyn Iterator<Item = i64>| {
            let indices: String = indices.map(|index| format!(", {index}")).collect();
            Expression::tight(format!("__builtin_shufflevector({}, {}{indices})", first.text, second.text))
        };
        match (op, operands, symbol(op)) {
            (Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor, [left, right], Some(symbol)) => {
                return Expression::loose(format!("{left} {symbol} {right}"));
            }
            (Op::Build, ..) => {
                let lanes = braced(operands.iter().map(|lane| lane.text.clone()).collect());
                return Expression::tight(format!("(({}){lanes})", self.type_name(ty)));
            }
            (Op::Permute, [first, second, indices @ ..], _) => {
                let index = |index: &Expression| index.constant.filter(|&bits| bits != ANY_LANE.into()).unwrap_or(0);
                return shuffle(first, second, &mut indices.iter().map(|each| index(each) as i64));
            }
            // As a loop over the lanes, gcc 12 would drop a rounding that is widened again.
            (Op::FloatExtend | Op::FloatTruncate, [operand], _) => {
                return Expression::tight(format!("__builtin_convertvector({}, {})", operand.text, self.type_name(ty)));
            }
            (Op::Join, [first, second], _) => return shuffle(first, second, &mut (0..ty.lanes().into())),
            _ => {}
        }
        let suffixes: String = std::iter::once(&ty).chain(types).map(|ty| format!("_{ty}")).collect();
        let bytes = types.iter().chain([&ty]).map(|ty| ty.lane().bytes() * ty.lanes()).max().unwrap_or(0);
        let function = self.inline_function(
            format!("lir_{}{suffixes}", op.name()).to_lowercase(),
            bytes.into(),
            |unit, function| {
                let params = types.iter().zip('a'..).map(|(&ty, letter)| format!("{} {letter}", unit.type_name(ty)));
                let (params, name) = (params.collect::<Vec<_>>().join(", "), unit.type_name(ty));
                let (count, step) = unit.lane_step(op, ty, types);
                let body = format!("{name} r = {{0}}; for (u32 i = 0; i < {count}; i++) {step}; return r;");
                format!("{name} {function}({params}) {{ {body} }}")
            },
        );
        call(&function, operands)
    }

    /// The number of steps, and the statement for step `i`, that make `r` from `a`, `b` and so on.
    fn lane_step(&mut self, op: Op, ty: Type, types: &[Type]) -> (u32, String) {
        let (from, lane) = (types[0], ty.lane());
        let (width, bytes, from_width) = (lane.bits(), lane.bytes(), from.lane().bits());
        let (top, sign) = (format!("{:#x}ull", lane.mask()), format!("{:#x}ull", 1u128 << (width - 1).min(63)));
        let [left, right] = ["a", "b"].map(|name| match op {
            Op::MinS | Op::MaxS | Op::NarrowS | Op::NarrowU if from.lane().is_int() => {
                format!("(i{from_width}){name}[i]")
            }
            _ => format!("{name}[i]"),
        });
        let result = if ty.is_vector() { "r[i]" } else { "r" };
        let saturated = |operation: &str| {
            format!(
                "{{ i{width} s; r[i] = __builtin_{operation}_overflow((i{width})a[i], (i{width})b[i], &s) \
                 ? {sign} - !(a[i] & {sign}) : (u{width})s; }}"
            )
        };
        let step = match op {
            Op::Splat => "r[i] = a".to_owned(),
            Op::InsertLane => "r[i] = i == c ? b : a[i]".to_owned(),
            Op::LowHalf => "r[i] = a[i]".to_owned(),
            Op::HighHalf => format!("r[i] = a[i + {}]", ty.lanes()),
            Op::Select => "r[i] = a[i] ? b[i] : c[i]".to_owned(),
            Op::Bitcast if ty.is_mask() => "r[i] = a >> i & 1".to_owned(),
            Op::Bitcast | Op::Signs if !ty.is_vector() && (from.is_mask() || op == Op::Signs) => {
                return (from.lanes(), format!("r |= (u64)(a[i] >> {}) << i", from_width - 1));
            }
            Op::Bitcast if from_width < width => {
                return (from.lanes(), self.regrouping_step(ty, from));
            }
            Op::Bitcast => self.regrouping_step(ty, from),
            Op::Any => return (from.lanes(), "r |= a[i] != 0".to_owned()),
            Op::Abs if lane.is_int() => format!("r[i] = a[i] & {sign} ? -a[i] : a[i]"),
            Op::MinS | Op::MinU => format!("r[i] = {left} < {right} ? a[i] : b[i]"),
            Op::MaxS | Op::MaxU => format!("r[i] = {left} > {right} ? a[i] : b[i]"),
            Op::AddSaturatedS => saturated("add"),
            Op::SubSaturatedS => saturated("sub"),
            Op::AddSaturatedU => format!("r[i] = a[i] > {top} - b[i] ? {top} : a[i] + b[i]"),
            Op::SubSaturatedU => "r[i] = a[i] > b[i] ? a[i] - b[i] : 0".to_owned(),
            Op::Average => "r[i] = (a[i] | b[i]) - ((a[i] ^ b[i]) >> 1)".to_owned(),
            // gcc 12 would take the high half of several lanes at once, in one integer register.
            Op::MulHighS | Op::MulHighU if width < 64 => {
                let kind = if op == Op::MulHighS { 'i' } else { 'u' };
                format!(
                    "{{ volatile {kind}64 p = ({kind}64)({kind}{width})a[i] * ({kind}{width})b[i]; r[i] = p >> {width}; }}"
                )
            }
            Op::MulHalvesS => "r[i] = (i64)(i32)a[i] * (i32)b[i]".to_owned(),
            Op::MulHalvesU => "r[i] = (u64)(u32)a[i] * (u32)b[i]".to_owned(),
            Op::NarrowS => format!("r[i] = {left} < -(i64){sign} ? {sign} : {left} >= (i64){sign} ? {sign} - 1 : a[i]"),
            Op::NarrowU => format!("r[i] = {left} < 0 ? 0 : a[i] > {top} ? {top} : a[i]"),
            Op::DifferenceSums => {
                format!("for (u32 k = 8 * i; k < 8 * i + 8; k++) {result} += a[k] > b[k] ? a[k] - b[k] : b[k] - a[k]")
            }
            Op::PairedProducts => "for (u32 k = 2 * i; k < 2 * i + 2; k++) r[i] += (i16)a[k] * (i16)b[k]".to_owned(),
            Op::MaskedLoad | Op::Gather | Op::MaskedStore | Op::Scatter => {
                let (index, mask, value) = match op {
                    Op::Gather | Op::Scatter => (format!("(i{})b[i]", types[1].lane().bits()), 'c', 'd'),
                    _ => ("(i32)i".to_owned(), 'b', 'c'),
                };
                let (place, name) = (format!("(u8 *)a + (i64){index} * {bytes}"), self.type_name(lane));
                match op {
                    Op::MaskedLoad | Op::Gather => {
                        format!("if ({mask}[i]) {{ {name} v; lir_copy(&v, {place}, {bytes}); r[i] = v; }}")
                    }
                    _ => format!("if ({mask}[i]) {{ {name} v = {value}[i]; lir_copy({place}, &v, {bytes}); }}"),
                }
            }
            _ => {
                let operand = |(ty, letter): (&Type, char)| {
                    Expression::tight(format!("{letter}{}", if ty.is_vector() { "[i]" } else { "" }))
                };
                let operands: Vec<_> = types.iter().zip('a'..).map(operand).collect();
                let lane_types: Vec<_> = types.iter().map(|ty| ty.lane()).collect();
                let negation = if op.is_compare() && !ty.is_mask() { "-" } else { "" };
                format!("r[i] = {negation}{}", self.operation(op, lane, &lane_types, &operands))
            }
        };
        (ty.lanes(), step)
    }

    /// Lane 0 is lowest, which on a big-endian machine is not what a union gives. Step `i` moves a narrower lane.
    fn regrouping_step(&mut self, ty: Type, from: Type) -> String {
        let (narrow, wide) = (ty.lane().bits().min(from.lane().bits()), ty.lane().bits().max(from.lane().bits()));
        let (ratio, name) = (wide / narrow, self.type_name(Type::I8.with_int_lanes(wide)));
        let view = |letter: &str, bits: u32| {
            format!(
                "(({} __attribute__((may_alias)) *)&{letter})",
                if bits == wide { name.clone() } else { format!("u{bits}") }
            )
        };
        let shift = format!("i % {ratio} * {narrow}");
        if ty.lane().bits() == wide {
            format!("{}[i / {ratio}] |= ({name}){}[i] << {shift}", view("r", wide), view("a", narrow))
        } else {
            format!("{}[i] = {}[i / {ratio}] >> {shift}", view("r", narrow), view("a", wide))
        }
    }
}
