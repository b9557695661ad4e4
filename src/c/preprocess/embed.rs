//! `#embed` and `__has_embed` (C23 6.10.4).

use std::fs::File;
use std::io::{self, Read};

use super::builtin::without_underscores;
use super::headers::Origin;
use super::include::{HeaderName, Search};
use super::macros::split_parenthesised;
use super::{Preprocessor, is};
use crate::c::token::{Punct, Token, TokenFlags, TokenKind};
use crate::support::diagnostic::Diagnostic;
use crate::support::source::Span;

const MAX_EMBEDDED_BYTES: u64 = 1 << 27;

#[derive(Default)]
struct Parameters<'a> {
    limit: Option<u64>,
    prefix: &'a [Token],
    suffix: &'a [Token],
    if_empty: &'a [Token],
}

impl Preprocessor<'_> {
    pub(super) fn embed_directive(&mut self, span: Span) {
        let name = self.header_name();
        let words = self.rest_of_directive(Self::next_expanded);
        self.end_directive();
        let Some(name) = name else { return };
        let parameters = match self.embed_parameters(&words) {
            Ok(parameters) => parameters,
            Err(error) => return self.diagnostics.report(error),
        };
        let bytes = match self.read_resource(&name, parameters.limit.unwrap_or(u64::MAX)) {
            Ok((bytes, origin)) => {
                self.headers.add_dependency(&origin);
                bytes
            }
            Err(error) => return self.report_unreadable(&name, &error),
        };
        let mut tokens = if bytes.is_empty() { parameters.if_empty } else { parameters.prefix }.to_vec();
        if !bytes.is_empty() {
            let mut number = |byte: u8| self.make_token(TokenKind::Number, byte.to_string().as_bytes(), span);
            let numbers: Vec<Token> = (0..=u8::MAX).map(&mut number).collect();
            let comma = Token { kind: TokenKind::Punct(Punct::Comma), ..numbers[0] };
            tokens.extend(bytes.iter().flat_map(|&byte| [comma, numbers[usize::from(byte)]]).skip(1));
            tokens.extend(parameters.suffix);
        }
        if let Some(first) = tokens.first_mut() {
            first.flags |= TokenFlags::STARTS_LINE;
        }
        tokens.reverse();
        self.pending = tokens;
    }

    /// The value of `__has_embed`: 0 if the resource cannot be embedded, 2 if it is empty, else 1.
    pub(super) fn has_embed(&mut self) -> Option<u32> {
        let name = self.header_name()?;
        let (mut words, mut depth) = (Vec::new(), 0);
        loop {
            let token = self.next_expanded();
            depth += i32::from(is(&token, Punct::OpenParen)) - i32::from(is(&token, Punct::CloseParen));
            if depth < 0 || token.kind == TokenKind::End {
                self.put_back(token);
                break;
            }
            words.push(token);
        }
        let limit =
            self.embed_parameters(&words).ok().map(|parameters| parameters.limit.map_or(1, |limit| limit.min(1)));
        let resource = limit.and_then(|limit| self.read_resource(&name, limit).ok());
        Some(resource.map_or(0, |(bytes, _)| if bytes.is_empty() { 2 } else { 1 }))
    }

    fn embed_parameters<'t>(&mut self, mut words: &'t [Token]) -> Result<Parameters<'t>, Diagnostic> {
        let mut parameters = Parameters::default();
        while let [name, rest @ ..] = words {
            let unknown = Diagnostic::error(name.span, format!("invalid #embed parameter {}", self.quoted(name)));
            let Some((clause, after)) = split_parenthesised(rest) else { return Err(unknown) };
            words = after;
            match without_underscores(self.spelling(name)) {
                b"limit" => {
                    let limit = u64::try_from(self.evaluate(clause, name.span)?);
                    parameters.limit = Some(limit.map_err(|_| Diagnostic::error(name.span, "the limit is negative"))?);
                }
                b"prefix" => parameters.prefix = clause,
                b"suffix" => parameters.suffix = clause,
                b"if_empty" => parameters.if_empty = clause,
                _ => return Err(unknown),
            }
        }
        Ok(parameters)
    }

    fn read_resource(&self, name: &HeaderName, limit: u64) -> io::Result<(Vec<u8>, Origin)> {
        let mut candidates = self.header_candidates(name, Search::FromStart).into_iter();
        let missing = || io::Error::new(io::ErrorKind::NotFound, "No such file or directory");
        let origin = candidates.find(|origin| origin.path.exists()).ok_or_else(missing)?;
        let mut bytes = Vec::new();
        File::open(&origin.path)?.take(limit.min(MAX_EMBEDDED_BYTES + 1)).read_to_end(&mut bytes)?;
        if bytes.len() as u64 > MAX_EMBEDDED_BYTES {
            return Err(io::Error::other(format!("#embed takes at most {MAX_EMBEDDED_BYTES} bytes")));
        }
        Ok((bytes, origin))
    }
}
