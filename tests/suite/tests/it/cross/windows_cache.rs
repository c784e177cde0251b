//! The C library's program cache on Windows, with PoCL beneath Wine's own `opencl.dll`.

use super::wine::Wine;
use picocl_tests::{in_repository, repository, run};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

#[test]
#[ignore = "needs Wine, MinGW and PoCL"]
fn the_cache_loads_only_whole_entries_that_others_cannot_write() {
    const TARGET: &str = "x86_64-pc-windows-gnu";
    let wine = Wine::new();
    let mut build = in_repository(repository().join("tests/cargo-cross"), "core/capi");
    run(build.args([TARGET, "build", "--locked", "--release"]));
    wine.host.link("include/CL", "/usr/include/CL");
    run(Command::new("x86_64-w64-mingw32-gcc")
        .current_dir(repository())
        .args(["tests/suite/tests/it/cache/host.c", "-Icore/capi/include", "-I"])
        .arg(wine.host.path("include"))
        .arg(format!("core/capi/target/{TARGET}/release/libpicocl.a"))
        .arg("-o")
        .arg(wine.file("host.exe")));
    let twice = || {
        let arguments = [r"C:\vendor\a b/state", "kernel void k(global int *x) { x[0] = 7; }"];
        let once = || run(wine.command().arg(r"C:\vendor\host.exe").args(arguments));
        (once() + &once()).replace("\r\n", "; ")
    };
    assert_eq!(twice(), "built 7; loaded 7; ");

    let state = wine.file("a b/state");
    let files: Vec<_> = state.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    let [entry] = &files[..] else { panic!("{files:?}") };
    fs::write(entry, &fs::read(entry).unwrap()[..5000]).unwrap();
    assert_eq!(twice(), "built 7; loaded 7; ");
    // Wine shows these modes as access for everyone.
    for path in [entry, &state] {
        fs::set_permissions(path, PermissionsExt::from_mode(0o777)).unwrap();
        assert_eq!(twice(), "built 7; loaded 7; ", "{path:?}");
    }
}
