//! Leaves the unwinding tables out. Nothing here can unwind, and they are a tenth of the file.

fn main() {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/no-unwinding.ld");
    println!("cargo::rustc-link-arg=-T{script}");
    println!("cargo::rustc-link-arg=-Wl,--no-eh-frame-hdr");
}
