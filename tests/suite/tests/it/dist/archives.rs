//! The archives of `diag` and of the C library.

use super::{ARCHITECTURES, Architecture, shell, starts, verifies_pocl};
use crate::embedding::on_pocl;
use picocl_tests::{Machine, repository};

#[test]
#[ignore = "needs make dist"]
fn each_linux_archive_is_small_and_needs_only_glibc_2_17() {
    let machine = on_pocl();
    for Architecture { archive: name, runner, .. } in ARCHITECTURES {
        let unpack = format!(
            "mkdir {name}; tar -xf $DIST/picocl-diag-$V-linux-{name}.tar.gz -C {name} --strip-components=1"
        );
        shell(&machine, &unpack);
        starts(&machine, runner, &format!("{name}/diag"));
        assert!(machine.path(format!("work/{name}/deploy/picocl-diag@.timer")).exists());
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
