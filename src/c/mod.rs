//! The C front end: source bytes to typed HIR. Nothing after it knows C's syntax.

pub mod dialect;
pub mod features;
pub mod preprocess;
pub mod token;
