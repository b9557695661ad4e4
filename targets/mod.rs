//! The ports. Each is a `.tmd` description, and the little Rust that its ABI and its assembly syntax need.

mod x86_64;

use crate::backend::machine::Machine;
use crate::target::Target;

const PORTS: &[(&Target, &dyn Machine)] = &[(&crate::target::X86_64, &x86_64::X86_64)];

pub fn machine_for(target: &Target) -> &'static dyn Machine {
    PORTS.iter().find(|(known, _)| known.name == target.name).expect("every target has a port").1
}
