//! The `coinsc` command.

fn main() -> std::process::ExitCode {
    coinsc::driver::main(std::env::args_os().skip(1).collect())
}
