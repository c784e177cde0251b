//! What `make dist` built, installed away from the checkout.

use crate::embedding::on_pocl;
use picocl_tests::{Machine, Outcome, cargo, repository, run};
use std::path::PathBuf;

const VERSION: &str = env!("CARGO_PKG_VERSION");

fn shell(machine: &Machine, script: &str) -> String {
    run(machine
        .command("sh")
        .args(["-ec", script])
        .env("DIST", repository().join("target/dist"))
        .env("V", VERSION))
}

#[track_caller]
fn verifies_pocl(machine: &Machine, diag: PathBuf) {
    let outcome = Outcome::new(machine.command(diag).args(["--format", "json"]));
    assert_eq!(outcome.expect(0, &[]).statuses("libpocl"), ["pass"]);
}

#[test]
#[ignore = "needs make dist"]
fn each_linux_archive_is_small_and_needs_only_glibc_2_17() {
    let machine = on_pocl();
    for (name, runner) in [
        ("x86_64", ""),
        ("aarch64", "qemu-aarch64 -L /usr/aarch64-linux-gnu"),
        ("armv7", "qemu-arm -L /usr/arm-linux-gnueabihf"),
    ] {
        let unpack = format!(
            "mkdir {name}; tar -xf $DIST/picocl-diag-$V-linux-{name}.tar.gz -C {name} --strip-components=1"
        );
        assert_eq!(
            shell(&machine, &format!("{unpack}; {runner} {name}/diag --version")),
            format!("diag {VERSION}\n")
        );
        let needs = shell(&machine, &format!("readelf -V {name}/diag"));
        let minors = needs
            .split("GLIBC_2.")
            .skip(1)
            .map(|rest| rest.split(['.', ' ', ')']).next().unwrap().parse::<u32>().unwrap());
        assert!(minors.max().unwrap() <= 17, "{needs}");
        assert!(machine.path(format!("work/{name}/diag")).metadata().unwrap().len() < 8_000_000);
    }
    verifies_pocl(&machine, machine.path("work/x86_64/diag"));
}

#[test]
#[ignore = "needs make dist"]
fn the_deb_installs_with_its_manual() {
    let machine = on_pocl();
    shell(
        &machine,
        "mkdir -p root/var/lib/dpkg; dpkg --root=root --log=log --force-not-root --force-depends -i $DIST/picocl-diag_${V}_amd64.deb",
    );
    assert!(shell(&machine, "zcat root/usr/share/man/man1/diag-fix.1.gz").contains("undo"));
    assert!(
        shell(&machine, "cat root/usr/share/bash-completion/completions/diag")
            .contains("--require")
    );
    verifies_pocl(&machine, machine.path("work/root/usr/bin/diag"));
}

#[test]
#[ignore = "needs make dist"]
fn the_windows_zip_has_the_program() {
    let script = "unzip -qj $DIST/picocl-diag-$V-windows-x86_64.zip '*/diag.exe'; test $(wc -c <diag.exe) -lt 8000000; head -c2 diag.exe";
    assert_eq!(shell(&Machine::new(), script), "MZ");
}

#[test]
#[ignore = "needs make dist"]
fn a_c_program_builds_with_pkg_config() {
    let machine = on_pocl();
    machine.write(
        "work/check.c",
        std::fs::read(repository().join("core/capi/examples/check.c")).unwrap(),
    );
    let script = "tar -xf $DIST/libpicocl-$V-linux-x86_64.tar.gz --strip-components=1
        cc check.c $(PKG_CONFIG_PATH=lib/pkgconfig pkg-config --cflags --libs picocl); ./a.out";
    assert!(shell(&machine, script).contains(" passed in "));
}

#[test]
#[ignore = "needs make dist"]
fn a_c_program_builds_with_cmake() {
    let machine = on_pocl();
    let example = std::fs::read(repository().join("core/capi/examples/guarded.c")).unwrap();
    machine.write("work/guarded.c", example);
    machine.write(
        "work/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.19)
        project(guarded C)
        find_package(picocl ${WANTED} REQUIRED)
        add_executable(guarded guarded.c)
        target_link_libraries(guarded picocl::picocl)",
    );
    let script = r#"mkdir 'moved here'
        tar -xf $DIST/libpicocl-$V-linux-x86_64.tar.gz -C 'moved here' --strip-components=1
        for wanted in "" $V "$V;EXACT" ${V%.*} 0.0.1...99 0.0.1 99 "0.0.1...<$V"; do
            cmake -B build -D "CMAKE_PREFIX_PATH=$PWD/moved here" -D "WANTED=$wanted" >&2 &&
                printf 'yes ' || printf 'no '
        done
        cmake -B build -D WANTED= >&2; cmake --build build >&2; build/guarded state"#;
    let printed = shell(&machine, script);
    assert!(printed.starts_with("yes yes yes yes yes no no no pthread-"), "{printed}");
}

#[test]
#[ignore = "needs PoCL and the crates' registry"]
fn the_packaged_crates_install() {
    let (machine, target) = (on_pocl(), repository().join("target/packaged"));
    let crates = [
        "picocl-ffi",
        "picocl",
        "picocl-diag-model",
        "picocl-diag-observer",
        "picocl-diag-inspect",
        "picocl-diag-rules",
        "picocl-diag",
    ];
    run(cargo(".")
        .args(["package", "--locked", "--allow-dirty", "--target-dir"])
        .arg(&target)
        .args(crates.iter().flat_map(|name| ["-p", name])));
    let source = |name: &str| machine.path(format!("work/{name}-{VERSION}"));
    let mut install = cargo(".");
    install
        .args(["install", "--debug", "--target-dir"])
        .arg(&target)
        .arg("--root")
        .arg(machine.path(""))
        .arg("--path")
        .arg(source("picocl-diag"));
    for name in crates {
        run(machine
            .command("tar")
            .arg("-xf")
            .arg(target.join(format!("package/{name}-{VERSION}.crate"))));
    }
    for name in crates.iter().filter(|name| **name != "picocl-diag") {
        install.args(["--config", &format!("patch.crates-io.{name}.path={:?}", source(name))]);
    }
    run(&mut install);
    verifies_pocl(&machine, machine.path("bin/diag"));
}
