//! Each target's gcc, and how its programs are run. Those of other machines are linked statically.

use std::process::Command;

use coinsc::target::Target;

use super::{Result, require_packages};

pub fn parse_target(name: &str) -> std::result::Result<&'static Target, String> {
    Target::by_name(name).ok_or_else(|| format!("there is no target '{name}'"))
}

fn install(target: &Target) -> Result {
    let compiler = format!("gcc-{}", target.tools.triple);
    let others = target.tools.packages.split(' ').chain(target.tools.emulator.and(Some("qemu-user")));
    require_packages(&others.chain([&*compiler]).collect::<Vec<_>>())
}

/// The gcc that is oracle and peer on a target.
pub fn gcc(target: &Target) -> Result<Command> {
    if target == Target::host() {
        return Ok(Command::new("gcc"));
    }
    install(target)?;
    let mut command = Command::new(format!("{}-gcc", target.tools.triple));
    command.arg("-static").arg(format!("-m{}", 8 * target.pointer_bytes));
    command.args(if target.name == "x86" { &["-msse2", "-mfpmath=sse"][..] } else { &[] });
    Ok(command)
}

/// Makes coinsc compile for a target.
pub fn aim(coinsc: &mut Command, target: &Target) {
    if target != Target::host() {
        // A package that cannot be installed is named again by the build that then fails.
        install(target).unwrap_or_else(|error| eprintln!("{error}"));
        coinsc.arg(format!("-coins:target={}", target.name)).arg("-static");
    }
}

/// The same command, under the target's emulator if it needs one.
pub fn launched(command: Command, target: &Target) -> Command {
    let Some(emulator) = target.tools.emulator else { return command };
    let mut emulated = Command::new(emulator);
    emulated.arg(command.get_program()).args(command.get_args());
    if let Some(folder) = command.get_current_dir() {
        emulated.current_dir(folder);
    }
    emulated
}
