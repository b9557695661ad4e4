//! The build script: turns the grammars and the machine descriptions into Rust under `OUT_DIR`.

fn main() {
    println!("cargo::rerun-if-changed=build");
    println!("cargo::rerun-if-changed=grammar");
    lalrpop::Configuration::new().set_in_dir("grammar").process().expect("the grammars are valid");
}
