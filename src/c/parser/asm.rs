//! GNU C's `asm` statement.

use super::Parser;
use crate::c::check::{AsmOperandSyntax, AsmSyntax, Checked};
use crate::c::keyword::Keyword;
use crate::c::token::Punct;
use crate::hir::{Qualifiers, StmtKind};
use crate::support::intern::Name;

impl Parser<'_> {
    /// What follows the keyword, up to the semicolon.
    pub(super) fn asm_statement(&mut self) -> Checked<StmtKind> {
        let (start, mut syntax) = (self.previous, AsmSyntax::default());
        while let Some(keyword @ (Keyword::Qualifier(Qualifiers::VOLATILE) | Keyword::Inline | Keyword::Goto)) =
            self.keyword()
        {
            syntax.is_volatile |= keyword != Keyword::Inline;
            self.advance();
        }
        self.expect(Punct::OpenParen)?;
        syntax.template = self.plain_string()?;
        syntax.is_extended = self.is(Punct::Colon);
        syntax.outputs = self.asm_section(Self::asm_operand)?;
        syntax.inputs = self.asm_section(Self::asm_operand)?;
        syntax.clobbers = self.asm_section(Self::interned_string)?;
        syntax.labels = self.asm_section(Self::identifier)?;
        self.expect(Punct::CloseParen)?;
        self.checker.asm_statement(syntax, self.since(start))
    }

    fn asm_section<T>(&mut self, read: fn(&mut Self) -> Checked<T>) -> Checked<Vec<T>> {
        let mut items = Vec::new();
        if self.accept(Punct::Colon) && !self.is(Punct::Colon) && !self.is(Punct::CloseParen) {
            while items.is_empty() || self.accept(Punct::Comma) {
                items.push(read(self)?);
            }
        }
        Ok(items)
    }

    fn interned_string(&mut self) -> Checked<Name> {
        let text = self.plain_string()?;
        Ok(self.checker.names.intern(&text))
    }

    fn asm_operand(&mut self) -> Checked<AsmOperandSyntax> {
        let mut name = None;
        if self.accept(Punct::OpenBracket) {
            name = Some(self.identifier()?.name);
            self.expect(Punct::CloseBracket)?;
        }
        Ok(AsmOperandSyntax { name, constraint: self.interned_string()?, expr: self.parenthesized(Self::expression)? })
    }
}
