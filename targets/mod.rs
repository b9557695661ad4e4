//! The ports. Each is a `.tmd` description of a family of machines, and their calling conventions.

/// Includes what the build script has made of one variant of a description.
macro_rules! described {
    ($variant:ident) => {
        // Generated code spells out every test and names every register, needed or not.
        #[allow(warnings, clippy::style, clippy::complexity, clippy::correctness, clippy::suspicious)]
        mod $variant {
            include!(concat!(env!("OUT_DIR"), "/", stringify!($variant), ".rs"));
        }
    };
}

mod sparc;
mod x86;

use crate::backend::port::Port;
use crate::target::Target;

static PORTS: [(&str, &Port); 5] = [
    ("x86_64", &x86::X86_64),
    ("x86", &x86::I386),
    ("sparc", &sparc::V8_PLUS),
    ("sparc-v8", &sparc::V8),
    ("sparc64", &sparc::V9),
];

pub fn port_for(target: &Target) -> &'static Port {
    PORTS.iter().find(|(name, _)| *name == target.name).expect("every target has a port").1
}
