//! No driver leaves anything in the user's directories, and it still meets what they hold.

use super::assert_nothing_left;
use picocl_tests::{Machine, fault, json, real, run};

/// Every name, size and time of change in the directories that drivers write to.
fn snapshot(machine: &Machine) -> String {
    let mut find = std::process::Command::new("find");
    run(find.arg(machine.path("home")).args(["-mindepth", "1", "-printf", "%p %s %T@\n"]))
}

#[test]
#[ignore = "needs PoCL, Mesa, Oclgrind and ocl-icd"]
fn no_command_leaves_a_real_drivers_cache() {
    for driver in [real::pocl(), real::pocl7(), real::rusticl(), real::clover(), real::oclgrind()] {
        let mut machine = Machine::sandboxed();
        machine.set("RUSTICL_ENABLE", "llvmpipe").set("LP_CL", "1").register("real", &driver);
        machine.write("k.cl", "kernel void k(global int *a) { *a = 1; }");
        for command in [&["check"][..], &["info"], &["build", "../k.cl"], &["bench", "-t", "build"]]
        {
            let case = format!("{command:?} on {}", driver.display());
            assert!(!machine.json(command).text.is_empty(), "{case}");
            assert_nothing_left(&machine, &case);
        }
    }
}

#[test]
#[ignore = "needs PoCL and ocl-icd"]
fn pocl_leaves_nothing_wherever_its_cache_is() {
    for variable in ["XDG_CACHE_HOME", "POCL_CACHE_DIR"] {
        for value in ["/opt/staged/home/new/cache", "relative"] {
            let mut machine = Machine::sandboxed();
            machine.set(variable, value).register("pocl", real::pocl());
            assert_eq!(machine.check().expect(0, &[]).statuses(""), ["pass"]);
            assert_nothing_left(&machine, &format!("{variable}={value}"));
        }
    }
}

#[test]
fn an_unknown_driver_reads_its_settings_and_changes_nothing() {
    let mut machine = Machine::new();
    for file in
        [".acmerc", ".config/acme/settings", ".acme/log", ".cache/acme/index", "data/acme/key"]
    {
        machine.write(format!("home/{file}"), "mine\n");
    }
    machine.set("XDG_DATA_HOME", machine.installed("home/data")).mount("tmp", "/dev/shm");
    let work = r#"for file in ~/.acmerc ~/.config/acme/settings $XDG_DATA_HOME/acme/key; do
            grep -q mine $file
        done
        for place in ~ ~/.acme ~/.new ~/.cache/acme ${XDG_CACHE_HOME:-~/.cache}/acme $XDG_DATA_HOME $TMPDIR; do
            mkdir -p $place; echo more >> $place/log; echo more >> $place/index
        done"#;
    machine.fake("a", fault("clCreateContext", json!({ "shell": work })));
    let before = snapshot(&machine);
    assert_eq!(machine.check().expect(0, &[]).statuses("liba"), ["pass"]);
    assert_eq!(snapshot(&machine), before);
    assert_eq!(machine.path("tmp").read_dir().unwrap().count(), 0);
}

#[test]
fn an_unknown_driver_still_meets_a_cache_that_it_cannot_use() {
    for place in ["~/.cache/acme", "${XDG_CACHE_HOME:-~/.cache}/acme"] {
        for read_only in ["home", "home/.cache", "home/.cache/acme"] {
            let mut machine = Machine::new();
            machine.write("home/.cache/acme/index", "");
            machine.fake(
                "a",
                fault("clCreateContext", json!({ "shell": format!("touch {place}/new") })),
            );
            let (real, shown) = (machine.path(read_only), machine.installed(read_only));
            machine.sandbox(["--ro-bind".as_ref(), real.as_path(), &shown]);
            assert_eq!(machine.check().statuses("liba"), ["fail"], "{place} in {read_only}");
        }
    }
}

#[test]
#[ignore = "needs root, PoCL and ocl-icd"]
fn a_cache_that_root_owns_or_that_is_noexec_is_named_and_left_alone_as_root() {
    for owned in [".cache", ".cache/pocl"] {
        let mut machine = Machine::sandboxed();
        machine.write(format!("home/{owned}/roots"), "");
        machine.chmod("home/.cache", if owned == ".cache" { 0o755 } else { 0o777 });
        machine.unprivileged(true).register("pocl", real::pocl());
        let before = snapshot(&machine);
        machine.check().only(1, "error cache-unusable", ".cache/pocl", &["not writable"]);
        assert_eq!(snapshot(&machine), before);
    }

    let machine = Machine::sandboxed();
    machine.register("pocl", real::pocl());
    let script = r#"mount -t tmpfs -o noexec none ~ && "$0" --format json; ls -A ~ >&2"#;
    let mut shell = machine.command("sh");
    let outcome =
        picocl_tests::Outcome::new(shell.args(["-c", script]).arg(picocl_tests::artifact("diag")));
    outcome.names("cache-unusable", ".cache/pocl", &["noexec"]);
    assert_eq!(outcome.log, "");
}
