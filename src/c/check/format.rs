//! Compares the arguments of `printf`, `scanf` and their like with a constant format string (7.21.6).

use super::Checker;
use super::attribute::FormatKind;
use crate::c::warnings;
use crate::hir::evaluate::string_at;
use crate::hir::{Expr, ExprKind, IntegerKind, Intrinsic, Symbol, Type, TypeKind};

/// One argument that a format asks for.
struct Demand {
    /// The conversion specification, for messages.
    written: String,
    ty: Type,
    /// How many pointers lead to `ty`.
    indirections: usize,
}

impl Checker<'_> {
    pub(super) fn check_format(&mut self, function: Symbol, arguments: &[Expr]) {
        let Some(format) = self.advice[function].format else { return };
        let Some(&string) = arguments.get(format.string) else { return };
        let given = format.first_argument.and_then(|first| arguments.get(first..));
        let span = self.span_of(string);
        let Some(text) = string_at(&self.unit, string) else {
            if given.is_some_and(<[Expr]>::is_empty)
                && matches!(self.unit[string].kind, ExprKind::Load(_) | ExprKind::Convert(..))
            {
                self.warn(warnings::FORMAT_SECURITY, span, "format is not a string literal, and has no arguments");
            }
            return;
        };
        let is_pack =
            |&argument: &Expr| matches!(self.unit[argument].kind, ExprKind::Intrinsic(Intrinsic::VaArgPack, _));
        let (demands, given) = match (self.demands(text, format.kind), given) {
            (Err(complaint), _) => return self.warn(warnings::FORMAT, span, complaint),
            (Ok(Some(demands)), Some(given)) if !given.iter().any(is_pack) => (demands, given),
            _ => return,
        };
        if let Some(&extra) = given.get(demands.len()) {
            self.warn(warnings::FORMAT_EXTRA_ARGUMENTS, self.span_of(extra), "too many arguments for format");
        }
        for (position, demand) in demands.iter().enumerate() {
            let argument = given.get(position).copied();
            if argument.is_some_and(|argument| self.satisfies(self.type_of(argument), demand)) {
                continue;
            }
            let wanted = (0..demand.indirections).fold(demand.ty, |ty, _| self.unit.types.pointer_to(ty));
            let found = argument
                .map_or("there is none".into(), |argument| format!("it has type {}", self.spell_type_of(argument)));
            let message =
                format!("format '{}' expects an argument of type {}, but {found}", demand.written, self.spell(wanted));
            self.warn(warnings::FORMAT, argument.map_or(span, |argument| self.span_of(argument)), message);
        }
    }

    fn satisfies(&self, ty: Type, demand: &Demand) -> bool {
        let types = self.types();
        let Some(ty) = (0..demand.indirections).try_fold(ty, |ty, _| types.pointee(ty)) else {
            return types.kind(ty) == TypeKind::NullPointer;
        };
        match types.integer_kind(demand.ty) {
            Some(wanted) => types.integer_kind(ty).map(IntegerKind::unsigned) == Some(wanted.unsigned()),
            None => types.is_void(demand.ty) || types.float_format(ty) == types.float_format(demand.ty),
        }
    }

    /// `None` for a format with numbered arguments, which is not checked.
    fn demands(&self, mut text: &[u8], kind: FormatKind) -> Result<Option<Vec<Demand>>, String> {
        let mut demands = Vec::new();
        while let Some(start) = memchr::memchr(b'%', text) {
            text = &text[start..];
            let is_option =
                |byte: &&u8| b"0123456789-+ #'I.*$".contains(byte) || (kind == FormatKind::Scanf && **byte == b'm');
            let options = &text[1..1 + text[1..].iter().take_while(is_option).count()];
            let length_start = 1 + options.len();
            let mut end =
                length_start + text[length_start..].iter().take_while(|byte| b"hlLqjzZt".contains(byte)).count();
            let length = &text[length_start..end];
            let &conversion = text.get(end).ok_or("format ends inside a conversion specification")?;
            if options.contains(&b'$') {
                return Ok(None);
            }
            if conversion == b'[' && kind == FormatKind::Scanf {
                let set = end + 2 + usize::from(text.get(end + 1) == Some(&b'^'));
                end = set
                    + text
                        .get(set..)
                        .and_then(|rest| memchr::memchr(b']', rest))
                        .ok_or("no closing ']' for '%[' format")?;
            }
            let written = || String::from_utf8_lossy(&text[..=end]).into_owned();
            let stars = options.iter().filter(|&&byte| byte == b'*').count();
            if kind == FormatKind::Printf {
                demands.extend((0..stars).map(|_| Demand { written: written(), ty: Type::INT, indirections: 0 }));
            }
            if !matches!(conversion, b'%' | b'm') && (kind == FormatKind::Printf || stars == 0) {
                let demand = self.conversion_type(kind, length, conversion);
                let (ty, indirections) =
                    demand.ok_or_else(|| format!("unknown conversion '{}' in format", written()))?;
                demands.push(Demand {
                    written: written(),
                    ty,
                    indirections: indirections + usize::from(options.contains(&b'm')),
                });
            }
            text = &text[end + 1..];
        }
        Ok(Some(demands))
    }

    fn conversion_type(&self, kind: FormatKind, length: &[u8], conversion: u8) -> Option<(Type, usize)> {
        let types = self.types();
        let stores = kind == FormatKind::Scanf || conversion == b'n';
        let ty = match (conversion, length) {
            (b'd' | b'i' | b'o' | b'u' | b'x' | b'X' | b'b' | b'B' | b'n', _) => {
                let signed = match length {
                    b"hh" if stores => IntegerKind::SignedChar,
                    b"h" if stores => IntegerKind::Short,
                    b"" | b"h" | b"hh" => IntegerKind::Int,
                    b"l" => IntegerKind::Long,
                    b"j" if types.size(Type::LONG) == 8 => IntegerKind::Long,
                    b"ll" | b"q" | b"L" | b"j" => IntegerKind::LongLong,
                    b"z" | b"Z" | b"t" => types.integer_kind(types.index_type())?,
                    _ => return None,
                };
                if b"din".contains(&conversion) { signed } else { signed.unsigned() }.ty()
            }
            (b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G', _) => match length {
                b"" if stores => Type::FLOAT,
                b"" | b"l" => Type::DOUBLE,
                b"L" | b"ll" => Type::LONG_DOUBLE,
                _ => return None,
            },
            (b'c' | b'C', b"" | b"l") if !stores => Type::INT,
            (b'c' | b's' | b'[', b"") => return Some((Type::CHAR, 1)),
            (b'c' | b's' | b'[', b"l") | (b'C' | b'S', b"") => return Some((Type::INT, 1)),
            (b'p', b"") => return Some((Type::VOID, 1 + usize::from(stores))),
            _ => return None,
        };
        Some((ty, stores.into()))
    }
}
