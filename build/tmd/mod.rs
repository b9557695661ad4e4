//! The compiler of machine descriptions: `targets/NAME/NAME.tmd` to the tables and the tree matcher that
//! `src/backend/description.rs` declares. `grammar/tmd.ebnf` has the grammar.

mod coverage;
mod form;
mod matcher;
mod model;
mod read_machine;
mod read_rules;
mod tables;

use form::Result;

/// The Rust source for a description, or its first mistake.
pub fn compile(text: &str) -> Result<String> {
    let description = read_machine::read(&form::read(text)?)?;
    coverage::check(&description)?;
    Ok(tables::generate(&description) + &matcher::generate(&description))
}
