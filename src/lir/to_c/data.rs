//! Objects. Each is an array of bytes, or a structure with a member for each piece of its initial value.

use super::expression::{float_literal, label_value};
use super::{Unit, string_literal};
use crate::lir::{Contents, Linkage, Piece, Symbol, SymbolData, SymbolFlags, Type, decode_scalar};

const VALUES_PER_LINE: usize = 12;
/// C17 5.2.4.1.
const LONGEST_STRING: usize = 4095;

struct Member {
    /// With `@` in place of the name.
    declaration: String,
    initialiser: String,
}

impl Unit<'_> {
    pub(super) fn object_definitions(&mut self) -> String {
        let mut text = String::new();
        for (symbol, data) in self.globals.symbols.iter().filter(|(_, data)| data.linkage != Linkage::Imported) {
            let pieces = match &data.contents {
                Contents::Object(pieces) => pieces,
                Contents::Alias(target) | Contents::Indirect(target) => {
                    self.is_needed[*target] = true;
                    continue;
                }
                Contents::Function => continue,
            };
            self.is_needed[symbol] = true;
            let initialiser = match plain_bytes(pieces) {
                Some([]) => String::new(),
                Some(bytes) => format!(" = {}", byte_list(bytes)),
                None => format!(" = {}", self.structure_initialiser(symbol, pieces)),
            };
            let storage = if self.is_static(symbol) { "static " } else { "" };
            text += &format!("{storage}{}{initialiser};\n", self.object_declarator(symbol));
        }
        text
    }

    /// All of an object's declaration but its storage class and attributes.
    pub(super) fn object_declarator(&self, symbol: Symbol) -> String {
        let (data, name) = (&self.globals.symbols[symbol], self.names.of(symbol));
        let flags = self.globals.symbols[self.resolved(symbol)].flags;
        let thread_local = if flags.contains(SymbolFlags::THREAD_LOCAL) { "_Thread_local " } else { "" };
        if data.linkage == Linkage::Imported {
            return format!("{thread_local}u8 {name}[]");
        }
        let align = if data.align > 1 { format!("_Alignas({}) ", data.align) } else { String::new() };
        let constant = if flags.contains(SymbolFlags::READ_ONLY) { "const " } else { "" };
        match &data.contents {
            Contents::Object(pieces) if plain_bytes(pieces).is_none() => {
                format!("{thread_local}{align}{constant}struct {name} {name}")
            }
            _ => format!(
                "{thread_local}{align}{constant}u8 {name}[{}]",
                self.globals.symbols[self.resolved(symbol)].size.max(1)
            ),
        }
    }

    /// Also defines the structure, which is named like the object.
    fn structure_initialiser(&mut self, symbol: Symbol, pieces: &[(u64, Piece)]) -> String {
        let (data, target) = (&self.globals.symbols[symbol], self.globals.target);
        let gap = |size: u64| Member { declaration: format!("u8 @[{size}]"), initialiser: "{0}".to_owned() };
        let (mut members, mut end, mut is_packed) = (Vec::new(), 0, false);
        for (offset, piece) in pieces.iter().filter(|(_, piece)| piece.size(target) > 0) {
            members.extend((*offset > end).then(|| gap(offset - end)));
            members.push(self.member(piece, *offset, data));
            is_packed |= !matches!(piece, Piece::Scalars(..)) && !is_aligned(piece.size(target), *offset, data);
            end = offset + piece.size(target);
        }
        members.extend((data.size > end).then(|| gap(data.size - end)));
        let declare =
            |(index, member): (usize, &Member)| format!(" {};", member.declaration.replace('@', &format!("m{index}")));
        let packed = if is_packed { "__attribute__((packed)) " } else { "" };
        let list: String = members.iter().enumerate().map(declare).collect();
        self.support += &format!("struct {packed}{} {{{list} }};\n", self.names.of(symbol));
        braced(members.into_iter().map(|member| member.initialiser).collect())
    }

    fn member(&mut self, piece: &Piece, offset: u64, object: &SymbolData) -> Member {
        let (declaration, initialiser) = match *piece {
            Piece::Scalars(ty, ref bytes) => {
                let typed =
                    self.scalar_list(ty.lane(), bytes).filter(|_| is_aligned(ty.lane().bytes().into(), offset, object));
                match typed {
                    Some(values) => (format!("{} @[{}]", self.type_name(ty.lane()), values.len()), braced(values)),
                    None => (format!("u8 @[{}]", bytes.len()), byte_list(bytes)),
                }
            }
            Piece::Address(symbol, 0) if self.is_function(symbol) => {
                ("lir_code @".to_owned(), format!("(lir_code){}", self.symbol_name(symbol)))
            }
            Piece::Address(symbol, offset) => ("u8 *@".to_owned(), self.byte_pointer(symbol, offset)),
            Piece::Label(_, label) => (
                format!("{} @", self.type_name(self.globals.address_type())),
                label_value(label.as_u32().into()).to_string(),
            ),
            Piece::LabelDifference(ty, _, to, from) => {
                (format!("{} @", self.signed_name(ty)), (i64::from(to.as_u32()) - i64::from(from.as_u32())).to_string())
            }
        };
        Member { declaration, initialiser }
    }

    pub(super) fn byte_pointer(&mut self, symbol: Symbol, offset: i64) -> String {
        let start = format!("(u8 *)&{}", self.symbol_name(symbol));
        if offset == 0 { start } else { format!("{start} + {offset}") }
    }

    /// `None` where bytes say it better, or alone can say it.
    fn scalar_list(&self, ty: Type, bytes: &[u8]) -> Option<Vec<String>> {
        let literal = |image| {
            let bits = decode_scalar(image, self.globals.target.endian);
            match ty {
                Type::I16 | Type::I32 | Type::I64 => {
                    Some(format!("{bits}{}", if bits > i32::MAX as u128 { "u" } else { "" }))
                }
                Type::F32 | Type::F64 => float_literal(ty, bits),
                _ => None,
            }
        };
        bytes.chunks(ty.bytes() as usize).map(literal).collect()
    }
}

/// Whether a member of this size can stand at `offset` without padding before it or after the object.
fn is_aligned(size: u64, offset: u64, object: &SymbolData) -> bool {
    [offset, object.size, object.align.into()].iter().all(|number| number % size == 0)
}

/// The initial value, if it is only bytes from the start on.
fn plain_bytes(pieces: &[(u64, Piece)]) -> Option<&[u8]> {
    match pieces {
        [] => Some(&[]),
        [(0, Piece::Scalars(ty, bytes))] if *ty == Type::I8 || bytes.is_empty() => Some(bytes),
        _ => None,
    }
}

fn byte_list(bytes: &[u8]) -> String {
    let text = &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
    let is_text = text.len() < LONGEST_STRING && text.iter().all(|byte| matches!(byte, b' '..=b'~' | b'\n' | b'\t'));
    if is_text { string_literal(text) } else { braced(text.iter().map(u8::to_string).collect()) }
}

pub fn braced(values: Vec<String>) -> String {
    let lines: Vec<_> = values.chunks(VALUES_PER_LINE).map(|line| line.join(", ")).collect();
    format!("{{{}}}", lines.join(",\n    "))
}
