//! Diagnostics as text: gcc's `file:line:column: error:` line, then the source line with the range marked.

use std::fmt::Write;

use annotate_snippets::renderer::{AnsiColor, Style};
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::diagnostic::{Diagnostic, Severity, Treatment};
use super::intern::Interner;
use super::source::{Pos, SourceMap, Span};

/// Deeper chains of macros show only this many of their innermost and of their outermost steps.
const MACRO_NOTES_AT_EACH_END: usize = 3;

pub struct Report<'a> {
    sources: &'a SourceMap,
    names: &'a Interner,
    coloured: bool,
    /// The `#include` last explained, which is not explained again.
    last_inclusion: Option<Pos>,
    text: String,
}

#[derive(Clone, Copy)]
enum Heading {
    Error,
    Warning,
    Note,
}

impl<'a> Report<'a> {
    pub fn new(sources: &'a SourceMap, names: &'a Interner, coloured: bool) -> Self {
        Self { sources, names, coloured, last_inclusion: None, text: String::new() }
    }

    pub fn add(&mut self, diagnostic: &Diagnostic, treatment: Treatment) {
        let (heading, flag) = match treatment {
            Treatment::Ignore => return,
            Treatment::Warn => (Heading::Warning, "-W"),
            Treatment::Error => (Heading::Error, "-Werror="),
        };
        let message = match diagnostic.severity {
            Severity::Warning(kind) => format!("{} [{flag}{}]", diagnostic.message, kind.name),
            Severity::Error => diagnostic.message.clone(),
        };
        self.explain_inclusion(diagnostic.span.start);
        self.entry(heading, diagnostic.span, &message);
        self.explain_macros(diagnostic.span);
        for (span, note) in &diagnostic.notes {
            self.entry(Heading::Note, *span, note);
        }
    }

    pub fn finish(self) -> String {
        self.text
    }

    fn explain_inclusion(&mut self, pos: Pos) {
        let sources = self.sources;
        let innermost = sources.included_at(pos);
        if std::mem::replace(&mut self.last_inclusion, innermost) == innermost {
            return;
        }
        let chain = std::iter::successors(innermost, |&pos| sources.included_at(pos));
        let places: Vec<String> = chain
            .filter_map(|pos| sources.locate(pos))
            .map(|location| format!("{}:{}", sources.path(location.file).display(), location.line))
            .collect();
        if !places.is_empty() {
            let _ = writeln!(self.text, "In file included from {}:", places.join(",\n                 from "));
        }
    }

    fn explain_macros(&mut self, mut span: Span) {
        let mut steps = Vec::new();
        while let Some(expansion) = self.sources.expansion(span.start) {
            let start = expansion.spelling(span.start);
            let ends_here = self.sources.expansion(span.end).is_some_and(|last| std::ptr::eq(last, expansion));
            steps.push((
                Span { start, end: if ends_here { expansion.spelling(span.end) } else { start } },
                expansion.name,
            ));
            span = expansion.used_at;
        }
        if steps.len() > 2 * MACRO_NOTES_AT_EACH_END {
            steps.drain(MACRO_NOTES_AT_EACH_END..steps.len() - MACRO_NOTES_AT_EACH_END);
        }
        for (span, name) in steps.into_iter().rev() {
            self.entry(Heading::Note, span, &format!("expanded from macro '{}'", self.names.text(name)));
        }
    }

    fn entry(&mut self, heading: Heading, span: Span, message: &str) {
        let (word, colour, level) = match heading {
            Heading::Error => ("error", AnsiColor::BrightRed, Level::ERROR),
            Heading::Warning => ("warning", AnsiColor::Yellow, Level::WARNING),
            Heading::Note => ("note", AnsiColor::BrightGreen, Level::NOTE),
        };
        let (bold, tint) =
            if self.coloured { (Style::new().bold(), colour.on_default().bold()) } else { Default::default() };
        let span = self.sources.file_span(span);
        let location = self.sources.locate(span.start);
        let place = location.map_or_else(
            || "coinsc".to_owned(),
            |at| format!("{}:{}:{}", self.sources.path(at.file).display(), at.line, at.column),
        );
        let _ = writeln!(self.text, "{bold}{place}:{bold:#} {tint}{word}:{tint:#} {message}");
        let (Some(location), Some(line)) = (location, self.sources.line_text(span.start)) else { return };

        let start = location.column as usize - 1;
        let end = line.len().min(start + span.end.0.saturating_sub(span.start.0) as usize);
        let [before, marked, after] = [&line[..start], &line[start..end], &line[end..]].map(String::from_utf8_lossy);
        let range = before.len()..before.len() + marked.len();
        let snippet = Snippet::source([before, marked, after].concat())
            .line_start(location.line as usize)
            .annotation(AnnotationKind::Primary.span(range));
        let renderer = if self.coloured { Renderer::styled() } else { Renderer::plain() };
        let picture = renderer.render(&[Group::with_level(level).element(snippet)]);
        // The picture opens with an empty gutter line.
        picture.lines().skip(1).for_each(|line| self.text.extend([" ", line, "\n"]));
    }
}
