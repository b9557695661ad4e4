//! `#pragma` and `_Pragma` (C17 6.10.6, 6.10.9). Those that are not the preprocessor's own go on to the parser.

use super::directive::WARNING_DIRECTIVE;
use super::lexer::Lexer;
use super::macros::Meaning;
use super::{Preprocessor, Purpose, destringize};
use crate::c::token::{Punct, Token, TokenFlags, TokenKind};
use crate::support::diagnostic::{Treatment, WarningGroup, WarningKind, WarningPragma};
use crate::support::source::{Pos, Span, Text};

const MALFORMED: WarningKind = WarningKind { name: "pragmas", group: WarningGroup::Default };

impl Preprocessor<'_> {
    pub(super) fn pragma_operator(&mut self, operator: &Token) {
        if self.expect_in_operator(Punct::OpenParen, operator).is_none() {
            return;
        }
        let string = self.next_expanded();
        if string.kind != TokenKind::String {
            self.put_back(string);
            return self.error(operator.span, "'_Pragma' takes a parenthesised string literal");
        }
        self.expect_in_operator(Punct::CloseParen, operator);
        let mut lexer = Lexer::new(Text::new(destringize(self.spelling(&string))), Pos::default(), self.syntax);
        let words = std::iter::repeat_with(|| lexer.next(self.names))
            .take_while(|word| word.kind != TokenKind::End)
            .map(|word| Token { span: string.span, flags: word.flags - TokenFlags::STARTS_LINE, ..word })
            .collect();
        self.pragma(operator.span, words);
    }

    pub(super) fn pragma(&mut self, span: Span, mut words: Vec<Token>) {
        let word = |index| words.get(index).map_or(&[][..], |word| self.spelling(word));
        let is_for_parser = self.options.purpose == Purpose::Parse;
        match (word(0), word(1)) {
            (b"once", _) => {
                if let Some(header) = self.file.origin.header {
                    self.headers.files[header].is_once_only = true;
                }
                return;
            }
            (b"push_macro", _) => return self.push_or_pop_macro(span, &words, true),
            (b"pop_macro", _) => return self.push_or_pop_macro(span, &words, false),
            (b"GCC", b"system_header") => return self.become_system_header(),
            (b"GCC", b"dependency") => return,
            (b"GCC", b"poison") => {
                for name in words[2..].iter().filter(|word| word.kind == TokenKind::Identifier) {
                    self.macros.define(name.text, name.span, Meaning::Poisoned);
                }
                return;
            }
            (b"GCC", b"warning") => return self.warn(&WARNING_DIRECTIVE, span, self.string_operand(words.get(2))),
            (b"GCC", b"error") => return self.error(span, self.string_operand(words.get(2))),
            (b"GCC", b"diagnostic") if is_for_parser => return self.diagnostic_pragma(span, &words[2..]),
            (b"omp" | b"redefine_extname" | b"message", _) => {
                let operands = words.split_off(1);
                self.expand_alone(&operands, &mut words);
            }
            _ => {}
        }
        let marker = |kind| Token { kind, flags: TokenFlags::STARTS_LINE, text: self.known.defined, span };
        let (start, end) = (marker(TokenKind::PragmaStart), marker(TokenKind::PragmaEnd));
        if let Some(first) = words.first_mut() {
            first.flags |= TokenFlags::AFTER_SPACE;
        }
        self.output.tokens.extend([start].into_iter().chain(words).chain([end]));
    }

    fn string_operand(&self, token: Option<&Token>) -> String {
        let string = token.filter(|token| token.kind == TokenKind::String);
        String::from_utf8_lossy(&string.map(|token| destringize(self.spelling(token))).unwrap_or_default()).into_owned()
    }

    fn push_or_pop_macro(&mut self, span: Span, words: &[Token], pushes: bool) {
        let name = self.string_operand(words.get(2));
        if name.is_empty() {
            return self.error(span, "expected the name of a macro as (\"NAME\")");
        }
        let name = self.names.intern(name.as_bytes());
        let saved = self.macros.saved.entry(name).or_default();
        if pushes {
            saved.push(self.macros.current[name]);
        } else if let Some(definition) = saved.pop() {
            self.macros.current[name] = definition;
        }
    }

    fn become_system_header(&mut self) {
        let pos = self.file.lexer.pos();
        if let Some(location) = self.sources.locate(pos).filter(|_| !self.outer_files.is_empty()) {
            self.file.origin.is_system = true;
            self.sources.renumber(pos, location.file, location.line, true);
        }
    }

    fn diagnostic_pragma(&mut self, span: Span, words: &[Token]) {
        let flag = self.string_operand(words.get(1));
        let flag = flag.strip_prefix("-W").map(|name| name.trim_end_matches('=').to_owned());
        let pragma = match (words.first().map(|word| self.spelling(word)), flag) {
            (Some(b"push"), _) => WarningPragma::Push,
            (Some(b"pop"), _) => WarningPragma::Pop,
            (Some(b"ignored"), Some(flag)) => WarningPragma::Set(flag, Treatment::Ignore),
            (Some(b"warning"), Some(flag)) => WarningPragma::Set(flag, Treatment::Warn),
            (Some(b"error"), Some(flag)) => WarningPragma::Set(flag, Treatment::Error),
            _ => return self.warn(&MALFORMED, span, "expected push, pop, or ignored, warning or error with a -W flag"),
        };
        self.diagnostics.add_pragma(span.start, pragma);
    }
}
