//! The tools around LIR: the interpreter beside gcc -O0's code, and reading LIR text beside parsing C.

use std::fs::File;
use std::path::Path;
use std::process::Command;

use crate::common::real_programs::{REAL_PROGRAMS, Recipe};
use crate::common::{Result, checked, project_path};
use crate::{Options, measure};

const EXERCISES: [&str; 4] = ["calls", "sieve", "matrix", "trees"];

pub fn report(options: &Options) -> Result {
    let folder = tempfile::tempdir()?;
    println!("{:16}{:>12}{:>20}{:>20}", "CPU s", "gcc -O0", "--interpret", "--interpret -O2");
    let exercises = project_path("bench/workloads/exercises.c").display().to_string();
    for name in EXERCISES {
        time_interpreter(name, std::slice::from_ref(&exercises), name, folder.path(), options)?;
    }
    // The interpreter takes one file, so the library is included before the workload.
    let Recipe { sources, mut flags } = recipe("bzip2")?;
    let (workload, library) = sources.split_last().ok_or("bzip2 has no sources")?;
    flags.extend(
        library.iter().map(|unit| format!("-include{}", unit.display())).chain([workload.display().to_string()]),
    );
    time_interpreter("bzip2", &flags, "1", folder.path(), options)?;

    let (source, text) = (&recipe("sqlite")?.sources[0], folder.path().join("sqlite3.lir"));
    checked(Command::new(&options.coinsc).args(["-w", "--emit=lir", "-o"]).arg(&text).arg(source))?;
    let check =
        |path: &Path| least_time(Command::new(&options.coinsc).args(["-w", "-fsyntax-only"]).arg(path), options);
    let (parsing, reading) = (check(source)?, check(&text)?);
    println!(
        "SQLite: C is parsed in {parsing:.3} s, and its LIR is read and verified in {reading:.3} s ({:.2}x)",
        reading / parsing
    );
    Ok(())
}

fn recipe(name: &str) -> Result<Recipe> {
    REAL_PROGRAMS.iter().find(|program| program.name == name).ok_or("no such program")?.recipe()
}

fn time_interpreter(name: &str, inputs: &[String], argument: &str, folder: &Path, options: &Options) -> Result {
    let executable = folder.join("native");
    checked(Command::new("gcc").arg("-w").args(inputs).arg("-o").arg(&executable))?;
    let expected = checked(Command::new(&executable).arg(argument))?;
    let native = least_time(Command::new(&executable).arg(argument), options)?;
    print!("{name:16}{native:12.3}");
    for level in ["-O0", "-O2"] {
        let mut command = Command::new(&options.coinsc);
        if checked(command.args(["-w", "--interpret", level]).args(inputs).args(["--", argument]))? != expected {
            return Err(format!("{name} prints something else in the interpreter").into());
        }
        let time = least_time(&mut command, options)?;
        print!("{time:12.3} ({:4.1}x)", time / native);
    }
    println!();
    Ok(())
}

fn least_time(command: &mut Command, options: &Options) -> Result<f64> {
    command.stdout(File::create("/dev/null")?);
    (0..options.runs).try_fold(f64::INFINITY, |least, _| Ok(measure(command)?.cpu_seconds.min(least)))
}
