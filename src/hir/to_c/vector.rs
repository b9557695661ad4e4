//! The vector operations that GNU C has no operator for, as loops over lanes. A mask is a vector of bytes, zero or one.

use super::Writer;
use super::constant::float_suffix;
use super::expr::{Precedence, Text};
use crate::hir::{Expr, ExprKind, Intrinsic, Type, TypeKind, VectorOp};

/// A minimum or a maximum spells its operands twice, so each one inside them doubles the text.
const MAX_REPEATED_CHOICES: usize = 3;

impl Writer<'_> {
    pub(super) fn vector_intrinsic(&mut self, intrinsic: Intrinsic, arguments: &[Expr], ty: Type) -> Text {
        use VectorOp::*;
        let (unit, types) = (self.unit, &self.unit.types);
        let lane = types.element_or_self(ty);
        let suffix = if let TypeKind::Float(kind) = types.kind(lane) { float_suffix(kind) } else { "" };
        let function =
            |name: &str| format!("R = __builtin_{name}{suffix}({})", ["A", "B", "C"][..arguments.len()].join(", "));
        let saturated = |exact: &str| {
            let format = types.integer_format(lane).expect("only integers saturate");
            let [least, most] = [format.min(), format.max()].map(|bits| format.extend(bits) as i128);
            format!("R = {exact} < {least}LL ? {least}LL : {exact} > {most}LL ? {most}LL : {exact}")
        };
        let op = match intrinsic {
            Intrinsic::Vector(op) => op,
            Intrinsic::Absolute if suffix.is_empty() && types.is_integer(lane) => {
                return self.by_lanes("R = A < 0 ? 0uLL - A : A", arguments, ty);
            }
            Intrinsic::Absolute => return self.by_lanes(&function("fabs"), arguments, ty),
            _ => return self.by_lanes(&function("copysign"), arguments, ty),
        };
        let is_repeatable = |&operand: &Expr| {
            let count = |is_wanted: fn(ExprKind) -> bool| {
                unit.exprs_in(operand.into()).filter(|&inner| is_wanted(unit[inner].kind)).count()
            };
            !unit.has_effects(operand)
                && count(|kind| matches!(kind, ExprKind::Define(..))) == 0
                && count(|kind| matches!(kind, ExprKind::Intrinsic(Intrinsic::Vector(_), _))) <= MAX_REPEATED_CHOICES
        };
        let template = match op {
            Minimum | Maximum if !types.is_vector(ty) && arguments.iter().all(is_repeatable) => {
                let [a, b, then, otherwise] = [0, 1, 0, 1].map(|at| self.expr(arguments[at]));
                return a
                    .beside(if op == Minimum { "<" } else { ">" }, Precedence::Relation, b)
                    .choosing(then, otherwise);
            }
            Permute => {
                let words: Vec<_> = arguments.iter().map(|&argument| self.expr(argument).argument()).collect();
                return Precedence::Postfix.of(format!("__builtin_shufflevector({})", words.join(", ")));
            }
            Select => "R = A ? B : C".into(),
            Minimum => "R = A < B ? A : B".into(),
            Maximum => "R = A > B ? A : B".into(),
            SquareRoot => function("sqrt").replace("R =", "R = A < 0 ? -__builtin_nanf(\"\") :"),
            MultiplyAdd => function("fma"),
            Floor => function("floor"),
            Ceiling => function("ceil"),
            Truncate => function("trunc"),
            Nearest => function("roundeven"),
            MaskedLoad => "R = B ? __va[__vi] : 0".into(),
            MaskedStore => "if (B) __va[__vi] = C".into(),
            Gather => "R = C ? __va[B] : 0".into(),
            Scatter => "if (C) __va[B] = D".into(),
            Any => "R |= A".into(),
            ToBits => "R |= (unsigned long long)A << __vi".into(),
            FromBits => "R = A >> __vi & 1".into(),
            SaturatingAdd => saturated("(long long)A + B"),
            SaturatingSubtract => saturated("(long long)A - B"),
            SaturatingNarrow => saturated("A"),
            Average => "R = (A | B) - ((A ^ B) >> 1)".into(),
            MultiplyHigh if types.size(lane) == 8 => {
                format!("R = ({}__int128)A * B >> 64", if types.is_signed(lane) { "" } else { "unsigned " })
            }
            MultiplyHigh => format!(
                "R = ({}long long)A * B >> {}",
                if types.is_signed(lane) { "" } else { "unsigned " },
                8 * types.size(lane)
            ),
            AbsoluteDifferenceSums => {
                format!("__vr{} += __builtin_abs(A - B)", if types.is_vector(ty) { "[__vi / 8]" } else { "" })
            }
            PairedProducts => "__vr[__vi / 2] += (long long)A * B".into(),
        };
        self.by_lanes(&template, arguments, ty)
    }

    /// Runs a statement for each lane. In it `A` to `D` are the lanes of the arguments, and `R` that of the result.
    pub(super) fn by_lanes(&mut self, template: &str, arguments: &[Expr], ty: Type) -> Text {
        let (unit, types) = (self.unit, &self.unit.types);
        let variables =
            ["__va", "__vb", "__vc", "__vd"].into_iter().zip(arguments.iter().map(|&argument| unit[argument].ty));
        let variables: Vec<_> = variables.chain((!types.is_void(ty)).then_some(("__vr", ty))).collect();
        let (mut text, mut statement) = (String::from("({ "), template.to_owned());
        for (position, &(name, ty)) in variables.iter().enumerate() {
            let value = arguments.get(position).map_or("{0}".into(), |&argument| self.expr(argument).argument());
            text += &format!("{} = {value}; ", self.declaration(ty, name.into()));
            statement = statement.replace(
                &name[3..].to_uppercase(),
                &format!("{name}{}", if types.is_vector(ty) { "[__vi]" } else { "" }),
            );
        }
        let lanes = variables.iter().map(|&(_, ty)| types.lane_count(ty)).max().unwrap_or(1);
        let result = if types.is_void(ty) { "" } else { " __vr;" };
        text.extend(statement.contains("__vi").then(|| format!("for (int __vi = 0; __vi < {lanes}; __vi++) ")));
        Precedence::Postfix.of(format!("{text}{statement};{result} }})"))
    }
}
