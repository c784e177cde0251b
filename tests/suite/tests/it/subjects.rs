//! `--pid` and `--user`, on processes that the tests start. Units are tested in `system`.

use opencl_sys::{CL_DEVICE_NAME, CL_DEVICE_NOT_AVAILABLE, CL_DEVICE_TYPE, CL_DEVICE_TYPE_GPU};
use picocl_tests::{
    Machine, Outcome, answers, artifact, fault, json, keep_evidence, library, real,
};

const AS_NOBODY: &str = "setpriv --reuid=65534 --regid=65534 --clear-groups";

/// Starts a process through the words in `launcher`, which runs `setup` and then waits. Runs `diag`
/// beside it with these arguments, in which `$PID` is that process.
fn beside(machine: &Machine, launcher: &str, setup: &str, arguments: &str) -> Outcome {
    let script = format!(
        r#"pipes=$(mktemp -d); mkfifo -m 666 $pipes/ready $pipes/end
        {launcher} sh -c '{setup}
            read -r id _ </proc/self/stat; echo $id; read -r _' >$pipes/ready <$pipes/end &
        exec 7<$pipes/ready 8>$pipes/end
        read -r PID <&7
        "$0" --format json {arguments} "$@"; status=$?
        kill -0 $PID || exit 99
        exit $status"#
    );
    let diag = machine.path("diag");
    std::fs::copy(artifact("diag"), &diag).unwrap();
    let run = |more: &[&str]| {
        Outcome::new(machine.command("sh").args(["-c", &script]).arg(&diag).args(more))
    };
    keep_evidence(&[], run);
    run(&[])
}

fn check_process(machine: &Machine, launcher: &str) -> Outcome {
    beside(machine, launcher, "", "--pid $PID")
}

/// A machine whose loader every account can read.
fn open_machine() -> Machine {
    let mut machine = Machine::new();
    machine.use_loader(&library("picocl_test_loader"));
    machine
}

/// Registers a driver whose builds fail unless the C expression `works` is true.
fn install_unknown_driver(machine: &Machine, works: &str) {
    let inner = machine.install_fake("lib/libinner.so", json!({}));
    let source = format!(
        "#include <sys/prctl.h>\n#define INNER {inner:?}\n#define WORKS {works}\n{}",
        include_str!("check/unlisted_driver.c")
    );
    machine.register("acme", machine.compile("lib/libacme.so", &source, &[]));
}

#[test]
fn a_healthy_process_passes_and_every_format_says_whose_result_it_is() {
    let machine = open_machine();
    machine.fake("good", json!({}));
    let outcome = beside(&machine, "env TOKEN=hunter2hunter2", "", "--pid $PID --save saved.json");
    outcome.expect(0, &[]);
    assert_eq!(outcome.json["subject"]["kind"], "process");
    let id = outcome.json["subject"]["name"].as_str().unwrap();
    let saved = std::fs::read_to_string(machine.path("work/saved.json")).unwrap();
    assert!(saved.contains("TOKEN") && !saved.contains("hunter2"));
    for (format, text) in [
        ("text", format!("Subject process {id}")),
        ("markdown", format!("Subject process {id}")),
        ("junit", format!(r#"<property name="process" value="{id}"/>"#)),
        ("prometheus", format!(r#"picocl_check_ok{{process="{id}"}} 1"#)),
    ] {
        machine.diag(&["--replay", "saved.json", "--format", format]).prints(&[&text]);
    }
}

#[test]
#[ignore = "needs real loaders"]
fn a_gpu_that_only_the_shell_registers_is_missed() {
    let mut machine = Machine::new();
    machine.use_loader(&real::nvidia_loader());
    machine.fake("processor", json!({}));
    let gpu = answers(&[
        (CL_DEVICE_NAME, json!({ "text": "Big GPU" })),
        (CL_DEVICE_TYPE, json!({ "u64": CL_DEVICE_TYPE_GPU })),
    ]);
    let gpu = machine.install_fake("lib/libgpu.so", gpu);
    machine.set("OCL_ICD_FILENAMES", gpu).set("BYSTANDER", "1");
    let launcher = "env -u OCL_ICD_FILENAMES -u BYSTANDER";
    let outcome = beside(&machine, launcher, "", "--pid $PID --save saved.json");
    let finding = outcome.only(0, "warning subject-differs", "OCL_ICD_FILENAMES", &["Big GPU"]);
    assert_eq!(finding["certainty"], "proven");
    let replayed = machine.diag(&["--replay", "saved.json", "--format", "json"]);
    assert_eq!(replayed.json["findings"], outcome.json["findings"]);
    assert!(
        !std::fs::read_to_string(machine.path("work/saved.json")).unwrap().contains("BYSTANDER")
    );

    let texts = ["container with `-e 'OCL_ICD_FILENAMES=/opt/staged/lib/libgpu.so'`"];
    check_process(machine.in_container(), launcher).names("subject-differs", "FILENAMES", &texts);
}

#[test]
fn a_limit_of_the_process_is_named() {
    let machine = open_machine();
    install_unknown_driver(
        &machine,
        "mmap(0, 4L << 30, 0, MAP_PRIVATE | MAP_ANON, -1, 0) != MAP_FAILED",
    );
    let outcome = check_process(&machine, "prlimit --as=2147483648:");
    outcome.only(1, "error subject-differs", "ulimit -v", &["2 GiB", "no limit on address space"]);
}

#[test]
fn three_differences_that_matter_only_together_are_all_named() {
    let mut machine = open_machine();
    install_unknown_driver(&machine, r#"getenv("V1") && getenv("V4") && getenv("V7")"#);
    let mut launcher = String::from("env");
    for name in (0..9).map(|number| format!("V{number}")) {
        machine.set(&name, "1");
        launcher += &format!(" -u {name}");
    }
    let finding = check_process(&machine, &launcher).only(1, "error subject-differs", "", &[]);
    assert_eq!(finding["subject"], "V1, V4, V7");
}

#[test]
fn the_subjects_code_gets_nothing_of_the_callers_as_root() {
    let mut machine = open_machine();
    // The script leaves descriptor 8 open in the caller.
    let is_confined = "getuid() == 65534 && geteuid() == 65534 && getgid() == 65534 \
        && getgroups(0, NULL) == 0 && prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1 \
        && setuid(0) != 0 && !getenv(\"SECRET\") && !reads(\"/opt/staged/closed\") \
        && fcntl(8, F_GETFD) != 0";
    install_unknown_driver(&machine, is_confined);
    machine.write("closed", "x");
    machine.chmod("closed", 0o600);
    machine.set("SECRET", "hunter2hunter2");
    let outcome = check_process(&machine, &format!("env -u SECRET {AS_NOBODY}"));
    assert_eq!(outcome.expect(0, &[]).json["host"]["user"], "nobody");
}

#[test]
fn an_account_has_its_own_rights_and_none_of_the_shells_variables_as_root() {
    let mut machine = Machine::sandboxed();
    machine.fake("good", json!({}));
    machine.mount("loader.so", real::system("libOpenCL.so.1").canonicalize().unwrap());
    machine.write("loader.so", std::fs::read(library("picocl_test_loader")).unwrap());
    machine.set("OCL_ICD_VENDORS", "/nowhere");
    let outcome = machine.json(&["--user", "nobody"]);
    outcome.expect(0, &[]).names("conditions-not-taken", "account nobody", &["PAM"]);

    machine.chmod("vendors/good.icd", 0o600);
    let outcome = machine.unset("OCL_ICD_VENDORS").json(&["--user", "65534"]);
    outcome.only(1, "error icd-unreadable", "good.icd", &[]);
    let hidden = machine.diag(&["--user", "nobody", "--anonymous", "--format", "json"]);
    assert_eq!(hidden.json["subject"]["name"], hidden.json["host"]["user"]);
}

#[test]
fn the_mounts_of_the_process_are_entered_with_and_without_root_as_root() {
    let mut machine = open_machine();
    machine.fake("good", json!({}));
    machine.without(&["libpocl", "libRusticl", "libMesaOpenCL"]);
    let (unshare, hide) = ("unshare -Urm", "mount -t tmpfs none /etc/OpenCL/vendors");
    let by_root = beside(&machine, &format!("{AS_NOBODY} {unshare}"), hide, "--pid $PID");
    let by_owner = beside(machine.unprivileged(true), unshare, hide, "--pid $PID");
    for outcome in [by_root, by_owner] {
        outcome.expect(1, &["error no-driver"]).names("subject-differs", "", &["libgood.so"]);
        // Pasted beside the container, its fix would change the host.
        let commands = picocl_tests::system::commands(outcome.finding("no-driver"));
        assert!(commands.lines().all(|line| line.starts_with("# Inside")), "{commands}");
    }
}

#[test]
fn a_root_in_which_diag_cannot_run_has_its_files_checked_as_root() {
    let machine = open_machine();
    machine.write("image/etc/OpenCL/vendors/gone.icd", "/usr/lib/libgone.so\n");
    let source = "#include <stdio.h>\n#include <unistd.h>\n\
        int main(void) { printf(\"%d\\n\", getpid()); fflush(stdout); return getchar(); }";
    let mut compiler = std::process::Command::new("cc");
    compiler.args(["-static", "-o"]).arg(machine.path("image/wait"));
    picocl_tests::run(compiler.arg(machine.write("wait.c", source)));
    // Only `/proc` leads to the second root.
    let mounted = "unshare -m sh -c 'mount --bind /opt/staged/image /run; exec chroot /run /wait'";
    for launcher in ["chroot /opt/staged/image /wait", mounted] {
        let outcome = check_process(&machine, launcher);
        outcome.names("conditions-not-taken", "", &["anything but its files"]);
        outcome.names("library-missing", "libgone.so", &[]);
    }
}

#[test]
fn a_subject_that_is_absent_or_out_of_reach_is_refused_as_root() {
    let mut machine = Machine::new();
    machine.unprivileged(true);
    for (arguments, reason) in [
        (["--pid", "1"], "takes root"),
        (["--pid", "4194305"], "no process"),
        (["--user", "root"], "only root"),
        (["--user", "no such"], "no account"),
    ] {
        let outcome = machine.diag(&arguments);
        assert!(outcome.status == 2 && outcome.log.contains(reason), "{}", outcome.log);
    }
}

#[test]
fn a_gpu_that_another_process_holds_is_no_failure() {
    let mut machine = open_machine();
    machine.gpu("", 0x10de, 0x2330, Some("nvidia"));
    for node in ["nvidia0", "nvidiactl", "nvidia-uvm"] {
        machine.write(node, "");
        machine.mount(node, format!("/dev/{node}"));
    }
    // Other tests stage nodes of the same names.
    machine.sandbox(["--unshare-pid", "--proc", "/proc"]);
    let stage = |status: i32| {
        let mut script = fault("clCreateContext", json!({ "fail": status }));
        script["answers"][CL_DEVICE_TYPE.to_string()] = json!({ "u64": CL_DEVICE_TYPE_GPU });
        script["answers"][opencl_sys::CL_DEVICE_VENDOR_ID.to_string()] = json!({ "u32": 0x10de });
        machine.fake("held", script);
    };
    let (computes, monitors) =
        ("exec 3</dev/nvidia0 4</dev/nvidiactl 5</dev/nvidia-uvm", "exec 3</dev/nvidiactl");
    stage(CL_DEVICE_NOT_AVAILABLE);
    let outcome = beside(&machine, "", computes, "--require gpu");
    outcome.expect(0, &[]).names("device-busy", "", &["holds it"]);
    assert_eq!(outcome.statuses("libheld"), ["skipped"]);
    beside(&machine, "", monitors, "").expect(1, &["error context-failed"]);
    stage(opencl_sys::CL_OUT_OF_HOST_MEMORY);
    beside(&machine, "", computes, "").expect(1, &["error context-failed"]);
}

#[test]
fn the_loader_that_the_process_has_open_is_the_one_that_is_checked() {
    let machine = open_machine();
    machine.fake("good", json!({}));
    let loader = "/opt/staged/own/libOpenCL-1a2b.so.1";
    machine.write("own/libOpenCL-1a2b.so.1", std::fs::read(library("picocl_test_loader")).unwrap());
    let source = format!(
        "#include <dlfcn.h>\n#include <stdio.h>\n#include <unistd.h>\n\
         int main(void) {{ dlopen({loader:?}, RTLD_NOW); dprintf(1, \"%d\\n\", getpid()); getchar(); }}"
    );
    let mut compiler = std::process::Command::new("cc");
    compiler.arg("-o").arg(machine.path("program"));
    picocl_tests::run(compiler.arg(machine.write("program.c", source)));
    let outcome = check_process(&machine, "/opt/staged/program");
    assert_eq!(outcome.expect(0, &[]).json["loader"]["path"], loader);
}
