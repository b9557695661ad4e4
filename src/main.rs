//! The `coinsc` command.

fn main() {}
