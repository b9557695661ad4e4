# A Rust crate's C code, built through the cc crate.
cargo init --quiet --name user --vcs none
cargo add --quiet bzip2-sys@=0.1.13 --features static
cat > src/main.rs <<'END'
fn main() {
    let mut stream: bzip2_sys::bz_stream = unsafe { std::mem::zeroed() };
    println!("{}", unsafe { bzip2_sys::BZ2_bzCompressInit(&mut stream, 1, 0, 0) });
}
END
has 'CC = Some(coinsc)' cargo build -vv --target-dir target
prints 0 target/debug/user
