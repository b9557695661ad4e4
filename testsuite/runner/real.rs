//! Lua, SQLite, zlib and bzip2, which must print what gcc's builds print for the benchmarks' workloads.

use libtest_mimic::Trial;

use crate::build::{Build, Program, RUN_SECONDS, Route};
use crate::common::real_programs::{REAL_PROGRAMS, RealProgram, Recipe};
use crate::common::{Result, project_path};
use crate::process::{Ending, run};
use crate::{Options, trials};

const ROUNDS: u32 = 1;

pub fn tests(options: &Options) -> Result<Vec<Trial>> {
    let mut tests = Vec::new();
    for program in &REAL_PROGRAMS {
        let mut usual = vec![("0", Route::Native), ("2", Route::Native)];
        usual.extend((options.full || program.name == "lua").then_some(("2", Route::C)));
        if options.full {
            usual.extend([("1", Route::Native), ("3", Route::Native), ("s", Route::Native), ("2", Route::Lir)]);
        }
        let mut builds = options.builds(&usual);
        builds.extend(options.extra_build("cse/dce"));
        tests.extend(trials(&format!("real/{}", program.name), &builds, move |build| agrees(program, build)));
    }
    Ok(tests)
}

fn agrees(real: &RealProgram, build: &Build) -> Result {
    let Recipe { sources, flags } = real.recipe()?;
    let program = Program { sources, flags };
    let mut workloads: Vec<_> =
        project_path("bench/workloads").read_dir()?.flatten().map(|entry| entry.path()).collect();
    workloads.sort();
    let contents = workloads.iter().map(std::fs::read).collect::<std::io::Result<Vec<_>>>()?.concat();
    let expected = program.oracle(RUN_SECONDS, &contents, |executable| real.workload(executable, ROUNDS))?;
    if expected.ending != Ending::Exit(0) {
        return Err(format!("gcc's build ends with {}", expected.ending).into());
    }
    let folder = tempfile::tempdir()?;
    run(&mut real.workload(&build.executable(&program, folder.path())?, ROUNDS), RUN_SECONDS)?.matches(&expected)
}
