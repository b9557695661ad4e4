//! The text of `-E`: tokens on their source lines, with gcc's line markers. It reads back as the same tokens.

use std::io::Write;
use std::path::Path;

use super::{Event, Preprocessed, SPACING, spelling, string_literal};
use crate::c::token::{Punct, Token, TokenFlags, TokenKind};
use crate::support::intern::Interner;
use crate::support::source::{FileName, Location, Pos, SourceMap};

/// A longer gap is bridged by a line marker.
const MAX_BLANK_LINES: u32 = 8;

/// The text of the unit whose main file is at `path`. `-P` asks for it without `line_markers`.
pub fn print(unit: &Preprocessed, path: &Path, sources: &SourceMap, names: &Interner, line_markers: bool) -> Vec<u8> {
    let text = Vec::with_capacity(unit.tokens.len() * 6);
    let mut printer = Printer { sources, names, line_markers, text, place: None, previous: None };
    if line_markers {
        printer.text.extend([b"# 0 ", &string_literal(path.as_os_str().as_encoded_bytes())[..], b"\n"].concat());
    }
    let mut events = unit.events.iter().peekable();
    for (index, token) in unit.tokens.iter().enumerate() {
        while let Some((_, event)) = events.next_if(|&&(before, _)| before <= index) {
            printer.event(event);
        }
        printer.token(token);
    }
    printer.text
}

struct Printer<'a> {
    sources: &'a SourceMap,
    names: &'a Interner,
    line_markers: bool,
    text: Vec<u8>,
    /// The source line that the current line of text stands for.
    place: Option<(FileName, u32)>,
    /// The last token on the current line.
    previous: Option<Token>,
}

impl Printer<'_> {
    fn event(&mut self, event: &Event) {
        match *event {
            Event::EnterFile(pos) => {
                if let Some(directive) = self.sources.included_at(pos) {
                    self.move_to(directive);
                }
                self.marker(pos, " 1");
            }
            Event::ReturnToFile(pos) => self.marker(pos, " 2"),
            Event::Renumber(pos) => self.marker(pos, ""),
            Event::Line(pos, ref line) => {
                self.move_to(pos);
                self.text.extend_from_slice(line);
                self.end_line();
            }
        }
    }

    fn token(&mut self, token: &Token) {
        if matches!(token.kind, TokenKind::End | TokenKind::PragmaEnd) {
            return self.end_line();
        }
        match self.previous.filter(|_| !token.flags.contains(TokenFlags::STARTS_LINE)) {
            Some(previous) if token.flags.intersects(SPACING) || self.could_merge(&previous, token) => {
                self.text.push(b' ');
            }
            Some(_) => {}
            None => {
                let column = self.move_to(token.span.start).map_or(1, |location| location.column as usize);
                let indent = match token.kind {
                    TokenKind::PragmaStart => 0,
                    // A `#` from a macro must not look like a directive.
                    TokenKind::Punct(Punct::Hash) if token.span.start.is_in_macro() => column,
                    _ if token.flags.contains(TokenFlags::AFTER_SPACE) => (column - 1).max(1),
                    _ => 0,
                };
                self.text.resize(self.text.len() + indent, b' ');
            }
        }
        self.text.extend_from_slice(spelling(token, self.names));
        self.previous = Some(*token);
    }

    /// Whether two tokens that did not touch in the source might read as something else if they touched now.
    fn could_merge(&self, first: &Token, second: &Token) -> bool {
        if first.span.end == second.span.start {
            return false;
        }
        let next = spelling(second, self.names).first().copied().unwrap_or(b' ');
        let continues_word = next.is_ascii_alphanumeric() || matches!(next, b'_' | b'\\' | b'"' | b'\'' | 0x80..);
        match first.kind {
            TokenKind::Identifier => continues_word || next == b'$',
            TokenKind::Number => continues_word || matches!(next, b'.' | b'+' | b'-'),
            TokenKind::Punct(punct) => match (punct.spelling().as_bytes(), next) {
                (b".", b'.' | b'0'..=b'9') | (b"/", b'*' | b'/') | (b"-" | b":" | b"%", b'>') => true,
                (b"<" | b"%", b':') | (b"<" | b"#", b'%') => true,
                (&[only], _) if only == next => b"+-<>&|#=".contains(&only),
                ([.., last], b'=') => b"+-*/%<>&|^!=".contains(last),
                _ => false,
            },
            _ => false,
        }
    }

    fn end_line(&mut self) {
        self.previous = None;
        if self.text.last().is_some_and(|&last| last != b'\n') {
            self.text.push(b'\n');
            self.place = self.place.map(|(file, line)| (file, line.wrapping_add(1)));
        }
    }

    /// Starts the line of text that stands for the source line of `pos`.
    fn move_to(&mut self, pos: Pos) -> Option<Location> {
        self.end_line();
        let location = self.sources.locate(pos)?;
        let same_file = self.place.filter(|&(file, _)| file == location.file);
        match same_file.and_then(|(_, line)| location.line.checked_sub(line)) {
            Some(gap @ 0..MAX_BLANK_LINES) if self.line_markers => {
                self.text.resize(self.text.len() + gap as usize, b'\n');
                self.place = Some((location.file, location.line));
            }
            _ => self.marker(pos, ""),
        }
        Some(location)
    }

    fn marker(&mut self, pos: Pos, flag: &str) {
        self.end_line();
        let Some(location) = self.sources.locate(pos).filter(|_| self.line_markers) else { return };
        let is_system = self.sources.is_in_system_header(self.sources.file_pos(pos));
        let _ = write!(self.text, "# {} ", location.line);
        self.text.extend(string_literal(self.sources.path(location.file).as_os_str().as_encoded_bytes()));
        let _ = writeln!(self.text, "{flag}{}", if is_system { " 3 4" } else { "" });
        self.place = Some((location.file, location.line));
    }
}
