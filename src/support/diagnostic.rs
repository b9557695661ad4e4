//! Errors and warnings as data. Stages collect them; the driver filters and shows them.

use super::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning(&'static WarningKind),
}

/// A kind of warning. The stage that detects it declares it as a constant.
#[derive(Debug, PartialEq, Eq)]
pub struct WarningKind {
    /// The name after `-W`.
    pub name: &'static str,
    pub group: WarningGroup,
}

/// The flag that turns a warning on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WarningGroup {
    Default,
    All,
    Extra,
    Pedantic,
    /// Only its own flag does.
    Explicit,
}

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub severity: Severity,
    pub span: Span,
    pub message: String,
    pub notes: Vec<(Span, String)>,
}

impl Diagnostic {
    pub fn error(span: Span, message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, span, message: message.into(), notes: Vec::new() }
    }

    pub fn warning(kind: &'static WarningKind, span: Span, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning(kind), ..Self::error(span, message) }
    }

    pub fn with_note(mut self, span: Span, message: impl Into<String>) -> Self {
        self.notes.push((span, message.into()));
        self
    }
}

/// The diagnostics of one translation unit, in the order found.
#[derive(Default)]
pub struct Diagnostics {
    reported: Vec<Diagnostic>,
    errors: usize,
}

impl Diagnostics {
    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.errors += usize::from(diagnostic.severity == Severity::Error);
        self.reported.push(diagnostic);
    }

    pub fn error_count(&self) -> usize {
        self.errors
    }

    pub fn iter(&self) -> impl Iterator<Item = &Diagnostic> {
        self.reported.iter()
    }
}
