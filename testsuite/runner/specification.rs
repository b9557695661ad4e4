//! The examples in `lir-spec/`, whose README explains their notation, and the check that every operator has an entry.

use std::process::Command;

use coinsc::lir::{Op, Type};
use libtest_mimic::Trial;

use crate::build::{Build, Program, RUN_SECONDS, Route};
use crate::common::{Result, project_path};
use crate::process::{Ending, run};
use crate::{Options, trials};

const BUILDS: [(&str, Route); 5] =
    [("0", Route::Interpret), ("2", Route::Interpret), ("0", Route::Native), ("2", Route::Lir), ("0", Route::C)];

/// A heading, and the examples under it.
struct Entry {
    heading: String,
    examples: Vec<String>,
}

pub fn tests(options: &Options) -> Result<Vec<Trial>> {
    let mut paths: Vec<_> = project_path("lir-spec").read_dir()?.flatten().map(|entry| entry.path()).collect();
    paths.sort();
    let texts = paths.iter().map(std::fs::read_to_string).collect::<std::io::Result<Vec<_>>>()?;
    let entries: Vec<Entry> = texts.iter().flat_map(|text| text.split("\n#").map(entry)).collect();
    let describes = |entry: &Entry, op: &Op| {
        !entry.examples.is_empty() && entry.heading.split([' ', ',']).any(|word| word == op.name())
    };
    let missing: Vec<_> =
        Op::ALL.iter().filter(|op| !entries.iter().any(|entry| describes(entry, op))).map(|op| op.name()).collect();
    let coverage = move || {
        if missing.is_empty() { Ok(()) } else { Err(format!("no entry with an example for {missing:?}").into()) }
    };
    let mut tests = vec![Trial::test("lir-spec/every operator has an entry", coverage)];
    let builds = options.builds(&BUILDS);
    for Entry { heading, examples } in entries {
        for (example, number) in examples.into_iter().zip(1..) {
            tests.extend(trials(&format!("lir-spec/{heading} {number}"), &builds, move |build| check(&example, build)));
        }
    }
    Ok(tests)
}

fn entry(section: &str) -> Entry {
    let heading = section.lines().next().unwrap_or_default().trim_start_matches(['#', ' ']).to_owned();
    let examples =
        section.split("```lir\n").skip(1).filter_map(|rest| rest.split("```").next()).map(String::from).collect();
    Entry { heading, examples }
}

fn check(example: &str, build: &Build) -> Result {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("example.lir");
    let mut body = String::new();
    for (line, number) in example.lines().zip(1..) {
        match line.split_once("=>").map(|(form, outcome)| (form.trim(), outcome.trim())) {
            None => body += &format!("{line}\n"),
            Some((form, outcome @ ("undefined" | "indeterminate")))
                if (build.route, &*build.level) == (Route::Interpret, "0") =>
            {
                std::fs::write(&path, module(&(body.clone() + &misuse(form, outcome == "indeterminate"))))?;
                let stopped =
                    run(Command::new(&build.compiler).args(["--interpret", "-coins:ssa="]).arg(&path), RUN_SECONDS)?;
                if !stopped.stderr.contains("  #0 ")
                    || stopped.stderr.contains("a branch depends on") != (outcome == "indeterminate")
                {
                    return Err(format!("{form} is not found {outcome}: {}", stopped.stderr).into());
                }
            }
            Some((_, "undefined" | "indeterminate")) => {}
            Some((form, expected)) => body += &comparison(form, expected, number)?,
        }
    }
    std::fs::write(&path, if example.starts_with("(MODULE") { example.to_owned() } else { module(&body) })?;
    match build.execute(&Program::new(path, &["-w"]))?.ending {
        Ending::Exit(0) => Ok(()),
        Ending::Exit(line) => Err(format!("line {line} of the example does not hold").into()),
        other => Err(format!("the example ends with {other}").into()),
    }
}

fn module(body: &str) -> String {
    format!(
        r#"(MODULE "example" (INFO FORMAT 1) (SYMTAB ("memcmp" STATIC UNKNOWN 1 ".text" XREF))
(FUNCTION "main" (SYMTAB ("m" FRAME A256 16 0) ("got" FRAME A128 16 0) ("wanted" FRAME A128 16 0)) (PROLOGUE (0 0))
{body}(EPILOGUE (0 0) (INTCONST I32 0))))"#
    )
}

/// `None` for a statement.
fn type_of(form: &str) -> Option<Type> {
    Type::from_name(form.split([' ', ')']).nth(1)?).filter(|_| !form.starts_with("(SET"))
}

/// Statements that return the `line`'s number unless both expressions have the same bits.
fn comparison(form: &str, expected: &str, line: u32) -> Result<String> {
    let ty = type_of(expected).ok_or("an outcome is not an expression")?;
    let (got, wanted, size) = (r#"(FRAME I64 "got")"#, r#"(FRAME I64 "wanted")"#, ty.bytes());
    Ok(format!(
        r#"(SET {ty} (MEM {ty} {got}) {form}) (SET {ty} (MEM {ty} {wanted}) {expected})
(CALL (STATIC I64 "memcmp") ({got} {wanted} (INTCONST I64 {size})) ((REG I32 "order{line}")))
(JUMPC (REG I32 "order{line}") (LABEL I64 "wrong{line}") (LABEL I64 "right{line}"))
(DEFLABEL "wrong{line}") (EPILOGUE (0 0) (INTCONST I32 {line})) (DEFLABEL "right{line}")
"#
    ))
}

/// Statements that execute `form`, and then perhaps branch on its value.
fn misuse(form: &str, branches: bool) -> String {
    let Some(ty) = type_of(form) else { return form.to_owned() };
    let branch =
        format!(r#"(JUMPC (REG {ty} "value") (LABEL I64 "yes") (LABEL I64 "no")) (DEFLABEL "yes") (DEFLABEL "no")"#);
    format!(r#"(SET {ty} (REG {ty} "value") {form}) {}"#, if branches { &branch } else { "" })
}
