//! The build script: turns the grammars and the machine descriptions into Rust under `OUT_DIR`.

fn main() {
    println!("cargo::rerun-if-changed=build");
}
