//! Running a command with a time limit, and comparing what it did.

use std::fmt;
use std::io::{Read, Seek};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use wait_timeout::ChildExt;

use crate::common::Result;

/// A program that has gone astray may print without end.
const MAX_OUTPUT_BYTES: u64 = 64 << 20;
const SHOWN_LINES: usize = 40;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Exit(i32),
    Signal(i32),
    Timeout,
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exit(status) => write!(f, "exit status {status}"),
            Self::Signal(signal) => write!(f, "signal {signal}"),
            Self::Timeout => write!(f, "a timeout"),
        }
    }
}

pub struct Run {
    pub ending: Ending,
    pub stdout: String,
    pub stderr: String,
}

pub fn run(command: &mut Command, seconds: u64) -> Result<Run> {
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let mut child = command.spawn().map_err(|error| format!("{command:?}: {error}"))?;
    let ending = match child.wait_timeout(Duration::from_secs(seconds))? {
        Some(status) => status.code().map_or(Ending::Signal(status.signal().unwrap_or(0)), Ending::Exit),
        None => child.kill().and_then(|()| child.wait()).map(|_| Ending::Timeout)?,
    };
    let contents = |mut file: std::fs::File| -> Result<String> {
        let mut bytes = Vec::new();
        file.rewind()?;
        file.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes)?;
        Ok(text(&bytes))
    };
    Ok(Run { ending, stdout: contents(stdout)?, stderr: contents(stderr)? })
}

/// Bytes that are not UTF-8 become escapes, so that different outputs stay different.
pub fn text(bytes: &[u8]) -> String {
    bytes.utf8_chunks().map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii())).collect()
}

impl Run {
    /// Fails unless the command succeeded.
    pub fn succeeded(self, command: &Command) -> Result<Self> {
        if self.ending == Ending::Exit(0) {
            return Ok(self);
        }
        Err(format!("{}\n{command:?} ended with {}", excerpt(&(self.stderr + &self.stdout)), self.ending).into())
    }

    /// Fails unless a program printed and ended as `expected`.
    pub fn matches(&self, expected: &Run) -> Result {
        if self.ending != expected.ending {
            return Err(format!(
                "wrong result: {} instead of {}\n{}",
                self.ending,
                expected.ending,
                excerpt(&self.stderr)
            )
            .into());
        }
        let (mut ours, mut theirs) = (self.stdout.split_inclusive('\n'), expected.stdout.split_inclusive('\n'));
        let pairs = std::iter::repeat_with(|| (ours.next(), theirs.next())).take_while(|&pair| pair != (None, None));
        match pairs.zip(1..).find(|((ours, theirs), _)| ours != theirs) {
            Some(((ours, theirs), line)) => Err(format!(
                "wrong result: line {line} is {:?} instead of {:?}",
                ours.unwrap_or_default(),
                theirs.unwrap_or_default()
            )
            .into()),
            None => Ok(()),
        }
    }
}

fn excerpt(text: &str) -> String {
    text.lines().take(SHOWN_LINES).collect::<Vec<_>>().join("\n")
}
