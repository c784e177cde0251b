//! For each form of registration and each variable, what `diag` predicts from the files is what
//! the real loaders do to a linked program.

use picocl_tests::{Machine, Outcome, json, real, run};
use std::process::Command;

#[derive(Debug, PartialEq)]
enum Fate {
    Loads,
    Skips,
    Hangs,
    Crashes,
}

/// `LIB` stands for the driver's path, and `DIR` for the machine's directory.
fn expand(machine: &Machine, text: &str) -> String {
    text.replace("LIB", "DIR/lib/libfake.so")
        .replace("DIR", machine.installed("").to_str().unwrap().trim_end_matches('/'))
}

/// Stages a case under both loaders, and checks the prediction against each.
fn holds(case: &str, expected: [Fate; 2], stage: impl Fn(&mut Machine)) {
    for (loader, expected) in [real::ocl_icd(), real::nvidia_loader()].iter().zip(expected) {
        let mut machine = Machine::sandboxed();
        machine.use_loader(loader).install_fake("lib/libfake.so", json!({}));
        // Keeps `diag` from looking for spare drivers, which only takes time.
        machine.sandbox([
            "--ro-bind".as_ref(),
            "/dev/null".as_ref(),
            real::pocl().canonicalize().unwrap().as_os_str(),
        ]);
        stage(&mut machine);

        let output =
            machine.command("timeout").args(["-s", "KILL", "1", "clinfo", "-l"]).output().unwrap();
        let real = match output.status.code() {
            Some(137) => Fate::Hangs,
            Some(139) => Fate::Crashes,
            _ if String::from_utf8_lossy(&output.stdout).contains("Fake device") => Fate::Loads,
            _ => Fate::Skips,
        };
        let outcome = machine.check();
        assert_eq!(
            (&real, &predicted(&outcome)),
            (&expected, &expected),
            "{case:?} under {loader:?}: {}",
            outcome.text
        );
        // A relative path loads from here, and fails in every other directory.
        assert_eq!(
            outcome.status,
            i32::from(real != Fate::Loads || case.starts_with("../")),
            "{case:?} under {loader:?}: {}",
            outcome.text
        );
        assert!(
            !outcome.text.contains("loader-drops-driver") && outcome.elapsed.as_secs() < 20,
            "{case:?}: {}",
            outcome.text
        );
    }
}

fn predicted(outcome: &Outcome) -> Fate {
    let passes = |library| {
        outcome
            .list("devices")
            .iter()
            .any(|device| device["driver"] == library && device["status"] == "pass")
    };
    if outcome.text.contains("hangs on it") {
        Fate::Hangs
    } else if outcome.text.contains("crashes on it") {
        Fate::Crashes
    } else if outcome
        .list("registrations")
        .iter()
        .any(|entry| entry["effective"] == true && passes(entry["library"].clone()))
    {
        Fate::Loads
    } else {
        Fate::Skips
    }
}

use Fate::*;

#[test]
#[ignore = "needs ocl-icd, CUDA's loader and clinfo"]
fn contents_of_an_icd_file() {
    let skipped = [
        "LIB\r\n",
        "LIB\r",
        "\u{feff}LIB\n",
        " LIB\n",
        "LIB \n",
        "LIB\t\n",
        "\"LIB\"\n",
        "LIB # note\n",
        "\nLIB",
        "# note\nLIB\n",
        "~/../lib/libfake.so\n",
        "$HOME/../lib/libfake.so\n",
        "libfake.so\n",
        "lib/libfake.so\n",
        "/usr/lib/x86_64-linux-gnu/libOpenCL.so.1\n",
    ];
    let loaded =
        ["LIB\n", "LIB", "LIB\0junk", "../lib/libfake.so\n", "$ORIGIN/../lib/libfake.so\n"];
    let others = [
        ("LIB\n\n", [Loads, Skips]),
        ("LIB\nLIB\n", [Loads, Skips]),
        ("LIB\n# note\n", [Loads, Skips]),
        ("", [Skips, Hangs]),
        ("\n", [Skips, Hangs]),
        ("\0LIB\n", [Crashes, Hangs]),
    ];
    let cases = skipped
        .map(|text| (text, [Skips, Skips]))
        .into_iter()
        .chain(loaded.map(|text| (text, [Loads, Loads])))
        .chain(others);
    for (content, expected) in cases {
        holds(content, expected, |machine| {
            drop(machine.write("vendors/x.icd", expand(machine, content)))
        });
    }
    for (mark, is_big_endian, expected) in [
        ("\u{feff}", false, [Skips, Skips]),
        ("\u{feff}", true, [Skips, Skips]),
        ("", false, [Skips, Skips]),
        ("", true, [Crashes, Hangs]),
    ] {
        holds("UTF-16", expected, |machine| {
            let text = expand(machine, &format!("{mark}LIB\n"));
            let units = text.encode_utf16().flat_map(|unit| {
                if is_big_endian { unit.to_be_bytes() } else { unit.to_le_bytes() }
            });
            machine.write("vendors/x.icd", units.collect::<Vec<_>>());
        });
    }
    holds("a Khronos loader", [Hangs, Hangs], |machine| {
        machine.write("other/libOpenCL.so.1", std::fs::read(real::nvidia_loader()).unwrap());
        machine.register("x", machine.installed("other/libOpenCL.so.1"));
    });
    holds("a bare name on the search path", [Loads, Loads], |machine| {
        machine.install_fake("loader/libbare.so", json!({}));
        machine.register("x", "libbare.so");
    });
}

#[test]
#[ignore = "needs ocl-icd, CUDA's loader and clinfo"]
fn names_and_kinds_of_directory_entries() {
    let ignored = ["x.ICD", "x.icd.bak", "x.icd.dpkg-old", "x.icd~", "x", "sub/x.icd"]
        .map(|name| (name, [Skips, Skips]));
    for (name, expected) in ignored.into_iter().chain([
        (".x.icd", [Loads, Loads]),
        ("a b.icd", [Loads, Loads]),
        (".icd", [Skips, Loads]),
    ]) {
        holds(name, expected, |machine| {
            drop(machine.write(format!("vendors/{name}"), expand(machine, "LIB\n")))
        });
    }
    for (target, expected) in [
        ("DIR/real.icd", [Loads, Loads]),
        ("/gone", [Skips, Skips]),
        ("/dev/null", [Skips, Hangs]),
        ("LIB", [Skips, Skips]),
    ] {
        holds(target, expected, |machine| {
            machine.write("real.icd", expand(machine, "LIB\n"));
            machine.link("vendors/x.icd", expand(machine, target));
        });
    }
    holds("a directory", [Skips, Skips], |machine| drop(machine.write("vendors/x.icd/file", "")));
    holds("a FIFO", [Hangs, Skips], |machine| {
        drop(run(Command::new("mkfifo").arg(machine.path("vendors/x.icd"))))
    });
}

#[test]
#[ignore = "needs ocl-icd, CUDA's loader and clinfo"]
fn variables() {
    const VENDORS: &str = "OCL_ICD_VENDORS";
    // The last field says whether the driver is in the default directory too.
    for (name, value, expected, is_registered) in [
        (VENDORS, "DIR/other/", [Loads, Loads], false),
        (VENDORS, "DIR/other", [Loads, Skips], false),
        (VENDORS, "DIR/other/x.icd", [Loads, Skips], false),
        (VENDORS, "x.icd", [Loads, Skips], true),
        (VENDORS, "here.icd", [Loads, Skips], false),
        (VENDORS, "LIB", [Loads, Skips], false),
        (VENDORS, "", [Loads, Skips], true),
        (VENDORS, "/missing", [Skips, Skips], true),
        (VENDORS, "DIR/home/", [Skips, Skips], true),
        (VENDORS, "DIR/other:DIR/home", [Skips, Skips], false),
        ("OPENCL_VENDOR_PATH", "DIR/other", [Loads, Skips], false),
        ("OPENCL_VENDOR_PATH", "DIR/home", [Skips, Loads], true),
        ("OCL_ICD_FILENAMES", "LIB", [Skips, Loads], false),
        ("OCL_ICD_FILENAMES", "LIB:", [Skips, Loads], false),
        ("OCL_ICD_FILENAMES", ":LIB", [Loads, Hangs], true),
        ("OCL_ICD_FILENAMES", "", [Loads, Loads], true),
        ("OCL_ICD_PLATFORM_SORT", "none", [Loads, Loads], true),
        ("OCL_ICD_DEFAULT_PLATFORM", "0", [Loads, Loads], true),
        ("OCL_ICD_ASSUME_ICD_EXTENSION", "0", [Loads, Loads], true),
        ("OPENCL_LAYER_PATH", "DIR/home", [Loads, Loads], true),
        ("OCL_ICD_ENABLE_TRACE", "1", [Loads, Loads], true),
        ("OCL_ICD_DEBUG", "15", [Loads, Loads], true),
        ("OCL_ICD_FORCE_LEGACY_TERMINATION", "1", [Loads, Loads], true),
        ("OCL_ICD_DISABLE_DYNAMIC_LIBRARY_UNLOADING", "1", [Loads, Loads], true),
    ] {
        holds(&format!("{name}={value}"), expected, |machine| {
            for file in ["other/x.icd", "work/here.icd"]
                .into_iter()
                .chain(is_registered.then_some("vendors/x.icd"))
            {
                machine.write(file, expand(machine, "LIB\n"));
            }
            machine.set(name, expand(machine, value));
        });
    }
}
