//! The pragmas that reach the parser. They take effect as the cursor passes them, wherever they stand.

use super::Parser;
use crate::c::check::{Checked, Identifier};
use crate::c::token::{Punct, Token, TokenKind};
use crate::c::warnings;
use crate::hir::LoopHints;

fn identifier(token: Token) -> Identifier {
    Identifier { name: token.text, span: token.span }
}

impl Parser<'_> {
    /// Obeys the pragmas at the cursor, and moves to the token after them.
    #[cold]
    pub(super) fn pragmas(&mut self) {
        let (tokens, mut hints) = (self.tokens, LoopHints::default());
        while tokens[self.position].kind == TokenKind::PragmaStart {
            let words = &tokens[self.position + 1..];
            let length =
                words.iter().take_while(|word| !matches!(word.kind, TokenKind::PragmaEnd | TokenKind::End)).count();
            // An error has been reported, and the pragma is over either way.
            let _ = self.pragma(&words[..length], &mut hints);
            self.position = (self.position + length + 2).min(tokens.len() - 1);
        }
        self.token = tokens[self.position];
        self.loop_hints = (hints, self.position);
    }

    fn pragma(&mut self, tokens: &[Token], hints: &mut LoopHints) -> Checked<()> {
        let spell = |token: &Token| match token.kind {
            TokenKind::Punct(punct) => punct.spelling().to_owned(),
            _ => self.checker.text(token.text).into_owned(),
        };
        let words: Vec<String> = tokens.iter().map(spell).collect();
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let state = &mut self.checker.pragmas;
        match words[..] {
            ["pack", "(", .., ")"] => self.pack(&tokens[2..tokens.len() - 1])?,
            ["weak", _] if tokens[1].kind == TokenKind::Identifier => state.weak.push((identifier(tokens[1]), None)),
            ["weak", _, "=", _] if [1, 3].iter().all(|&at| tokens[at].kind == TokenKind::Identifier) => {
                state.weak.push((identifier(tokens[1]), Some(tokens[3].text)));
            }
            ["redefine_extname", _, _] if tokens.iter().all(|token| token.kind == TokenKind::Identifier) => {
                state.renamed.push((tokens[1].text, tokens[2].text));
            }
            ["GCC", "visibility", "push", "(", _, ")"] if tokens[4].kind == TokenKind::Identifier => {
                let visibility = self.checker.visibility(identifier(tokens[4]))?;
                self.checker.pragmas.visibilities.push(visibility);
            }
            ["GCC", "visibility", "pop"] => drop(state.visibilities.pop()),
            ["GCC", "ivdep"] => hints.independent = true,
            ["GCC", "unroll", count] | ["GCC", "unroll", "(", count, ")"] => hints.unroll = count.parse().ok(),
            ["scalar_storage_order", order, ..] if order != "default" => {
                return self.checker.fail(tokens[0].span, "'#pragma scalar_storage_order' is not supported");
            }
            ["pack" | "weak" | "redefine_extname", ..] | ["GCC", "visibility", ..] => {
                self.checker.warn(
                    warnings::PRAGMAS,
                    tokens[0].span,
                    format!("malformed '#pragma {}' is ignored", words[0]),
                );
            }
            [] | ["GCC" | "STDC" | "message", ..] => {}
            [first, ..] => {
                self.checker.warn(warnings::UNKNOWN_PRAGMAS, tokens[0].span, format!("ignoring '#pragma {first}'"))
            }
        }
        Ok(())
    }

    /// `pack()`, `pack(n)`, `pack(push[, name][, n])` and `pack(pop[, name])`.
    fn pack(&mut self, arguments: &[Token]) -> Checked<()> {
        let mut words = arguments.iter().filter(|token| token.kind == TokenKind::Identifier);
        let (action, name) = (words.next(), words.next().map(|token| token.text));
        let mut limit = None;
        if let Some(&token) = arguments.iter().find(|token| token.kind == TokenKind::Number) {
            let number = self.checker.number(token)?;
            let number = self.checker.integer_constant(number, "the alignment")?;
            limit = Some(Some(self.checker.valid_alignment(number, token.span)?).filter(|&limit| limit != 0));
        }
        let state = &mut self.checker.pragmas;
        let is_well_formed =
            arguments.iter().skip(1).step_by(2).all(|token| token.kind == TokenKind::Punct(Punct::Comma));
        match action.map(|token| self.checker.names.bytes(token.text)) {
            None if is_well_formed => state.pack = limit.flatten(),
            Some(b"push") if is_well_formed => {
                state.saved_packs.push((name, state.pack));
                state.pack = limit.unwrap_or(state.pack);
            }
            Some(b"pop") if !state.saved_packs.is_empty() => {
                let named = state.saved_packs.iter().rposition(|&(saved, _)| name.is_some() && saved == name);
                let position = named.unwrap_or(state.saved_packs.len() - 1);
                state.pack = state.saved_packs[position].1;
                state.saved_packs.truncate(position);
            }
            _ => self.checker.warn(
                warnings::PRAGMAS,
                arguments[0].span,
                "malformed or unmatched '#pragma pack' is ignored",
            ),
        }
        Ok(())
    }
}
