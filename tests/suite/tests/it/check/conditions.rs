//! The conditions around a sound driver: services, limits, filters, caches and other libraries.

use super::staged_gpus::{AMD, NVIDIA_NODES, serving, with_gpu, with_idle_nvidia};
use picocl_tests::{Machine, Outcome, Value, artifact, json, real, repository, run};
use std::path::{Path, PathBuf};
use std::process::Command;

const CACHE: &str = "home/.cache/pocl/kcache";

/// Checks the machine from a shell that has run these commands first.
fn check_after(machine: &Machine, shell: &str, commands: &str) -> Outcome {
    let script = format!("{commands}\nexec \"$0\" --format json");
    Outcome::new(machine.command(shell).args(["-c", &script]).arg(artifact("diag")))
}

fn commands(finding: &Value) -> String {
    let lines = finding["commands"].as_array().unwrap().iter();
    lines.map(|line| line.as_str().unwrap()).collect::<Vec<_>>().join("\n")
}

fn evidence(machine: &Machine) -> Value {
    machine.diag(&["--save", "-"]).json
}

/// Puts the machine's programs in a control group, with a `/dev` of this kind and this terminal.
fn in_group(machine: &mut Machine, group: &str, devices: &str, terminal: u32) {
    machine.write("proc/self/cgroup", format!("0::{group}\n"));
    machine.write(
        "proc/self/mounts",
        format!("udev /dev devtmpfs rw 0 0\nnone /dev {devices} ro,nosuid 0 0\n"),
    );
    machine.write("proc/self/stat", format!("7 (a) b) S 1 7 7 {terminal} 7\n"));
    machine.mount("proc", "/proc").set("INVOCATION_ID", "0123");
}

#[test]
fn a_service_is_told_from_the_shells_that_inherit_its_variable() {
    let session = "/user.slice/user-1000.slice";
    let manager = format!("{session}/user@1000.service/app.slice");
    let service = |unit: Value| json!({ "unit": unit, "has_private_devices": false });
    for (group, terminal, expected) in [
        ("/system.slice/render.service".into(), 0, service(json!("render.service"))),
        ("/".into(), 0, service(Value::Null)),
        (format!("{manager}/render.service"), 0, service(Value::Null)),
        ("/".into(), 34816, Value::Null),
        ("/system.slice/getty@tty1.service".into(), 1025, Value::Null),
        (format!("{session}/session-3.scope"), 0, Value::Null),
        (format!("{manager}/gnome-terminal-server.service"), 34816, Value::Null),
        (format!("{manager}/app-editor@1.service"), 0, Value::Null),
    ] {
        let mut machine = Machine::new();
        in_group(&mut machine, &group, "devtmpfs", terminal);
        assert_eq!(evidence(&machine)["facts"]["surroundings"]["service"], expected, "{group}");
    }
}

#[test]
fn a_control_groups_limits_are_the_tightest_on_its_way() {
    let mut machine = Machine::new();
    in_group(&mut machine, "/a/b", "devtmpfs", 0);
    for (file, value) in [("a/pids.max", "70"), ("a/b/pids.max", "max"), ("a/b/memory.max", "4096")]
    {
        machine.write(format!("groups/{file}"), value);
    }
    machine.mount("groups", "/sys/fs/cgroup");
    let evidence = evidence(&machine);
    let surroundings = &evidence["facts"]["surroundings"];
    assert_eq!([&surroundings["group_tasks"], &surroundings["group_memory"]], [70, 4096]);
    assert_ne!(evidence["subject"]["limits"]["Tasks"]["soft"], 70);
}

#[test]
fn root_in_a_user_namespace_cannot_raise_limits() {
    let mut machine = Machine::new();
    machine.sandbox(["--unshare-user", "--uid", "0", "--cap-add", "ALL"]);
    let account = &evidence(&machine)["subject"]["account"];
    assert_eq!([&account["is_privileged"], &account["can_raise_limits"]], [true, false]);
}

#[test]
fn private_devices_are_named_and_undone_in_the_unit() {
    for (group, place) in [
        ("/system.slice/render.service", "render.service.d/zz-opencl.conf"),
        ("/", "# In the unit"),
    ] {
        let mut machine = with_idle_nvidia(Some("nvidia"), &[]);
        in_group(&mut machine, group, "tmpfs", 0);
        let finding = machine.check().only(1, "error node-missing", "nvidiactl", &[]);
        assert!(finding["message"].as_str().unwrap().contains("PrivateDevices=yes"), "{finding:#}");
        let commands = commands(&finding);
        assert!(commands.contains("PrivateDevices=no") && commands.contains(place), "{commands}");
    }
    let mut machine = with_idle_nvidia(Some("nvidia"), &NVIDIA_NODES[..1]);
    in_group(&mut machine, "/system.slice/render.service", "devtmpfs", 0);
    assert!(!machine.check().finding("node-missing").to_string().contains("PrivateDevices"));
}

#[test]
fn a_polaris_gpu_gets_the_variable_that_it_needs() {
    let with_device = |device| {
        let machine = with_gpu(AMD, device, Some("amdgpu"), &["kfd", "dri/renderD128"]);
        let mut script = serving(AMD);
        script["needs_variable"] = json!(["ROC_ENABLE_PRE_VEGA", "1"]);
        machine.fake("amdocl64", script);
        machine.write("lib/libamd_comgr.so.2", "");
        machine
    };
    let mut machine = with_device(0x67DF);
    let finding = machine.check().only(1, "error gpu-unsupported", "", &[]);
    assert!(finding["message"].as_str().unwrap().contains("ROC_ENABLE_PRE_VEGA=1"), "{finding:#}");
    assert_eq!(finding["certainty"], "proven");
    machine.follow(&finding).check().expect(0, &[]);
    assert!(!with_device(0x67B0).check().text.contains("PRE_VEGA"));
}

/// Compiles the reference check in plain C, with these options for the linker too.
fn bare_check(machine: &Machine, options: &[&str]) -> impl Fn(&Machine) -> bool + use<> {
    let mut compiler = Command::new("cc");
    compiler.arg(repository().join("tests/peers/bare_check.c")).arg("-o").arg(machine.path("bare"));
    run(compiler.arg("-lOpenCL").args(options));
    |machine| machine.command(machine.installed("bare")).output().unwrap().status.success()
}

#[test]
#[ignore = "needs real drivers"]
fn a_driver_that_needs_a_newer_libstdcxx() {
    for is_alone in [true, false] {
        let mut machine = Machine::sandboxed();
        machine.register("intel", real::intel());
        let cxx_program_works = bare_check(&machine, &["-Wl,--no-as-needed", "-l:libstdc++.so.6"]);
        assert!(!cxx_program_works(&machine));
        if !is_alone {
            machine.register("a-pocl", real::pocl());
            machine.register("a-oclgrind", real::oclgrind());
        }
        let finding =
            machine.check().only(1, "error dependency-incompatible", "libintelocl.so", &[]);
        assert!(finding["message"].as_str().unwrap().contains("libstdc++"), "{finding:#}");
        let cured = machine.follow(&finding).check();
        let devices = cured.expect(0, &[]).list("devices");
        assert_eq!(
            devices.iter().filter(|it| it["visible"] == true).count(),
            if is_alone { 1 } else { 3 }
        );
        assert!(cxx_program_works(&machine));
    }
}

#[test]
#[ignore = "needs real drivers"]
fn a_driver_whose_own_libraries_are_no_newer_costs_no_experiment() {
    let machine = Machine::sandboxed();
    machine.register("pocl", real::pocl7());
    assert_eq!(evidence(&machine)["trials"], json!([]));
}

/// A machine on which an ordinary account has run a program with this PoCL.
fn with_warm_cache(pocl: &Path) -> (Machine, impl Fn(&Machine) -> bool + use<>) {
    let mut machine = Machine::sandboxed();
    // The tools may lie in a home that is closed to that account.
    let tools = real::tool("pocl7");
    let home = tools.ancestors().find(|it| it.parent() == Some("/".as_ref())).unwrap();
    if home == Path::new("/root") {
        machine.sandbox(["--tmpfs", "/root"]);
        for directory in tools.ancestors().collect::<Vec<_>>().into_iter().rev().skip(2) {
            machine.sandbox(["--dir".as_ref(), directory]);
        }
        machine.sandbox(["--ro-bind".as_ref(), tools.as_path(), &tools]);
    }
    machine.register("pocl", pocl);
    std::os::unix::fs::chown(machine.path("home"), Some(65534), Some(65534)).unwrap();
    machine.unprivileged(true);
    let works = bare_check(&machine, &[]);
    assert!(works(&machine));
    (machine, works)
}

fn in_cache(machine: &Machine, script: &str) -> String {
    run(Command::new("sh").args(["-ec", script]).current_dir(machine.path(CACHE)))
}

#[test]
#[ignore = "needs root and real drivers"]
fn a_spoiled_cache_is_named_and_mended_as_root() {
    for pocl in [real::pocl(), real::pocl7()] {
        let (mut machine, works) = with_warm_cache(&pocl);
        machine.check().expect(0, &[]);
        for (spoil, named) in [
            ("chown -R 0 .; chmod 755 .", "pocl/kcache"),
            ("chown -R 0 ./*/", "pocl/kcache/"),
            ("truncate -s 0 */*/*/*/*.so", "multiply.so"),
            ("truncate -s 2000 */*/*/*/*.so", "multiply.so"),
            ("truncate -s 0 */*/program.bc", "program.bc"),
            ("truncate -s 2000 */*/program.bc", "program.bc"),
        ] {
            in_cache(&machine, spoil);
            let listing = "find . -printf '%p %s %U %m %T@\\n'";
            let before = in_cache(&machine, listing);
            let finding = machine.check().only(1, "error cache-unusable", "", &[]);
            assert!(finding["message"].as_str().unwrap().contains(named), "{finding:#}");
            assert_eq!(in_cache(&machine, listing), before);
            assert!(!works(&machine), "{spoil}");
            assert!(works(machine.follow(&finding)), "{spoil}: {finding:#}");
        }
        // None of these gets in a program's way.
        in_cache(
            &machine,
            ": >tempfile_a.so; : >tempfile_b.bc; chown 0 .. */*/program.bc; chmod 755 ..",
        );
        assert!(works(&machine));
        machine.check().expect(0, &[]);
    }
}

#[test]
fn only_the_newest_part_of_a_huge_cache_is_read() {
    let machine = Machine::new();
    machine.fake("pocl.so.2", json!({}));
    let program = |number: u32| PathBuf::from(format!("{CACHE}/{}/{number}", number % 100));
    for number in 0..12_000 {
        std::fs::create_dir_all(machine.path(program(number))).unwrap();
    }
    machine.check().expect(0, &[]);
    in_cache(&machine, "touch -d 2020-01-01 * */*");
    machine.write(program(12_000).join("kernel/1-1-1/kernel.so"), "");
    machine.check().only(1, "error cache-unusable", "kernel.so", &["it is empty"]);
    assert_eq!(
        evidence(&machine)["facts"]["surroundings"]["spoiled_caches"][0]["is_partly_read"],
        true
    );

    let mut machine = machine;
    machine.set("POCL_KERNEL_CACHE", "0").check().expect(0, &[]);
}

#[test]
fn diag_works_under_tight_limits_or_names_them() {
    let machine = Machine::new();
    machine.fake("a", json!({}));
    machine.write("home/.settings", "more than nothing");
    for limit in ["-f 0", "-S -n 4", "-n 10", "-s 256"] {
        check_after(&machine, "sh", &format!("ulimit {limit}")).expect(0, &[]);
    }
    for limit in ["-s 32", "-s 64", "-S -s 32"] {
        for shell in ["sh", "bash"] {
            let outcome = check_after(&machine, shell, &format!("ulimit {limit}"));
            if outcome.status == 0 {
                continue;
            }
            let finding = outcome.only(1, "error resource-limit", "ulimit -s", &[]);
            if limit.starts_with("-S") {
                let pasted = format!("ulimit {limit}\n{}", commands(&finding));
                check_after(&machine, shell, &pasted).expect(0, &[]);
            }
        }
    }
}
