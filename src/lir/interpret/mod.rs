//! The interpreter: the semantics of `lir-spec/`, executable, for any target's layout on any host.
//!
//! [`instruction`] gives every operator its meaning, with the evaluator that the constant folder uses. [`decode`] turns
//! a function into quick steps for the common cases, each of which falls back on that meaning when anything is amiss.
//! Every bit of a register or of memory knows whether it is determinate, so undefined behaviour stops the program.

mod code;
mod decode;
mod instruction;
mod lane;
mod library;
mod machine;
mod memory;
mod start;

use std::collections::BTreeMap;
use std::io::{BufRead, Write};

use super::{Location, Module, Op, Symbol};

/// The world outside the program.
pub struct Host<'a> {
    /// The program's name comes first.
    pub arguments: Vec<Vec<u8>>,
    pub input: &'a mut dyn BufRead,
    pub output: &'a mut dyn Write,
    pub errors: &'a mut dyn Write,
    pub counts_instructions: bool,
}

pub enum Ending {
    Exit(i32),
    /// By `abort`, a failed assertion, or `TRAP`.
    Abort,
    /// Undefined behaviour, or something that the interpreter lacks.
    Fault(Fault),
}

pub struct Fault {
    pub message: String,
    /// The operation that made the indeterminate value at fault, and what went wrong there.
    pub origin: Option<(Option<Location>, &'static str)>,
    /// The active functions with their current positions, the innermost first.
    pub stack: Vec<(Symbol, Option<Location>)>,
}

pub struct Outcome {
    pub ending: Ending,
    /// How often each function executed each operator, if the host asked.
    pub counts: BTreeMap<(Symbol, Op), u64>,
}

/// Runs the `main` of a verified module, with its constructors and destructors.
pub fn interpret<'a>(module: &'a Module, host: Host<'a>) -> Outcome {
    let mut machine = machine::Machine::new(module, host);
    let ending = match machine.run_program() {
        Ok(status) | Err(Stop::Exit(status)) => Ending::Exit(status),
        Err(Stop::Abort) => Ending::Abort,
        Err(Stop::Fault(problem)) => Ending::Fault(machine.explain(*problem)),
        Err(Stop::Unwind) => unreachable!("a longjmp lands in a frame that some loop is running"),
    };
    machine.library.flush();
    Outcome { ending, counts: machine.counts() }
}

/// Why execution does not go on with the next instruction.
enum Stop {
    Exit(i32),
    Abort,
    Fault(Box<Problem>),
    /// A `longjmp` has popped frames, and any library functions above its target must return too.
    Unwind,
}

struct Problem {
    message: String,
    origin: lane::Origin,
}

type Run<T = ()> = Result<T, Stop>;

fn fault(message: impl Into<String>) -> Stop {
    Stop::Fault(Box::new(Problem { message: message.into(), origin: lane::Origin::UNINITIALISED }))
}
