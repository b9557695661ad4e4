//! A buffer of assembly, and the spellings of names, numbers and strings in it.

use crate::lir::{Block, Globals, Label, Linkage, Symbol, SymbolData, SymbolFlags};
use crate::support::index::EntityRef;

#[derive(Default)]
pub struct Text(pub(super) Vec<u8>);

pub(super) fn is_literal(data: &SymbolData) -> bool {
    data.linkage == Linkage::Private && data.flags.contains(SymbolFlags::MERGEABLE)
}

impl Text {
    pub fn put(&mut self, text: &str) -> &mut Self {
        self.0.extend_from_slice(text.as_bytes());
        self
    }

    pub fn number(&mut self, number: impl itoa::Integer) -> &mut Self {
        self.put(itoa::Buffer::new().format(number))
    }

    /// A number with its sign, or nothing for zero.
    pub fn offset(&mut self, offset: i64) -> &mut Self {
        match offset {
            0 => self,
            1.. => self.put("+").number(offset),
            _ => self.number(offset),
        }
    }

    /// A symbol's name, in quotes if the assembler would read it as something else.
    pub fn name(&mut self, name: &str) -> &mut Self {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | b'@' | 0x80..);
        if name.bytes().all(is_plain) && !name.starts_with(|first: char| first.is_ascii_digit() || first == '$') {
            self.put(name)
        } else {
            self.string(name.as_bytes())
        }
    }

    /// Literals get names that stay out of the object file.
    pub(super) fn symbol(&mut self, globals: &Globals, symbol: Symbol) -> &mut Self {
        let data = &globals.symbols[symbol];
        if is_literal(data) { self.put(".Lliteral").number(symbol.index()) } else { self.name(&data.name) }
    }

    pub fn string(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.push(b'"');
        for &byte in bytes {
            match byte {
                b'"' | b'\\' => self.0.extend([b'\\', byte]),
                b' '..=b'~' => self.0.push(byte),
                _ => self.0.extend([b'\\', b'0' + (byte >> 6), b'0' + (byte >> 3 & 7), b'0' + (byte & 7)]),
            }
        }
        self.put("\"")
    }

    /// Lines that assemble to these bytes.
    pub(super) fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        bytes.chunks(4096).for_each(|line| _ = self.put("\t.ascii\t").string(line).put("\n"));
        self
    }

    pub(super) fn asm_exit(&mut self, statement: u32, exit: u32) -> &mut Self {
        self.put(".Lasm").number(statement).put("_").number(exit)
    }

    pub(super) fn mark(&mut self, number: u32) -> &mut Self {
        self.put(".Lmark").number(number)
    }

    fn local(&mut self, prefix: &str, function: Symbol, number: usize) -> &mut Self {
        self.put(prefix).number(function.index()).put("_").number(number)
    }

    pub(super) fn block(&mut self, function: Symbol, block: Block) -> &mut Self {
        self.local(".L", function, block.index())
    }

    pub(super) fn label(&mut self, function: Symbol, label: Label) -> &mut Self {
        self.local(".Llabel", function, label.index())
    }

    pub(super) fn table(&mut self, function: Symbol, number: usize) -> &mut Self {
        self.local(".Ltable", function, number)
    }

    pub(super) fn constant(&mut self, number: usize) -> &mut Self {
        self.put(".Lconstant").number(number)
    }
}
