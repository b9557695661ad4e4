//! The optional passes on machine code, on either side of register allocation, and the listings between them.

use super::machine_code::MachineFunction;
use super::schedule::footprint::Phase;
use super::{dead_code, listing, schedule};
use crate::lir::Globals;

/// The stages after which machine code can be listed.
pub const STAGES: [&str; 4] = ["select", "pipelining", "schedule", "allocate"];

/// Each level includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scheduling {
    #[default]
    None,
    AfterAllocation,
    BeforeAllocation,
    Pipelining,
}

#[derive(Clone, Debug, Default)]
pub struct Refinements {
    pub scheduling: Scheduling,
    pub listed_stages: Vec<String>,
    /// Receives the listings.
    pub show: Option<fn(&str)>,
}

impl Refinements {
    pub(super) fn before_allocation(&self, code: &mut MachineFunction, globals: &Globals) {
        self.list(code, globals, "select");
        if self.scheduling < Scheduling::BeforeAllocation {
            return;
        }
        dead_code::run(code, Phase::BeforeAllocation);
        if self.scheduling == Scheduling::Pipelining {
            schedule::pipeline::run(code);
            self.list(code, globals, "pipelining");
        }
        schedule::run(code, Phase::BeforeAllocation);
        self.list(code, globals, "schedule");
    }

    pub(super) fn after_allocation(&self, code: &mut MachineFunction, globals: &Globals) {
        self.list(code, globals, "allocate");
        if self.scheduling >= Scheduling::AfterAllocation {
            dead_code::run(code, Phase::AfterAllocation);
            schedule::run(code, Phase::AfterAllocation);
            self.list(code, globals, "schedule");
        }
    }

    fn list(&self, code: &MachineFunction, globals: &Globals, stage: &str) {
        if let Some(show) = self.show.filter(|_| self.listed_stages.iter().any(|listed| listed == stage)) {
            show(&listing::print(code, globals, stage));
        }
    }
}
