//! The C front end: source bytes to typed HIR. Nothing after it knows C's syntax.
//!
//! [`preprocess`] makes tokens; [`parse`] reads them with the grammar in `parser`, which builds HIR through `check`.

mod check;
pub mod dialect;
pub mod features;
mod keyword;
mod literal;
mod parser;
pub mod preprocess;
mod spelling;
pub mod token;
mod warnings;

use self::dialect::Dialect;
use self::token::Token;
use crate::hir::Unit;
use crate::support::diagnostic::Diagnostics;
use crate::support::intern::Interner;
use crate::support::source::SourceMap;
use crate::target::Target;

/// Parses and checks a translation unit. The result means something only if no error was reported.
pub fn parse(
    tokens: &[Token],
    names: &mut Interner,
    sources: &SourceMap,
    target: &'static Target,
    dialect: &Dialect,
    diagnostics: &mut Diagnostics,
) -> Unit {
    parser::Parser::new(tokens, check::Checker::new(names, sources, target, dialect, diagnostics)).translation_unit()
}
