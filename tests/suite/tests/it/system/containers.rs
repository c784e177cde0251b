//! Containers of a real Podman.

use super::install_unknown_driver;
use opencl_sys::{CL_DEVICE_TYPE, CL_DEVICE_TYPE_GPU};
use picocl_tests::system::{CHECK, FAKE_DRIVER, Guest, System, commands};
use picocl_tests::{Outcome, Value, answers, json, repository};

/// Runs a command in a new container that has the machine's programs and drivers.
fn in_container(guest: &Guest, flags: &str, command: &str) -> Outcome {
    guest.shell(&format!(
        "mkdir -p /srv/container/tmp /srv/container/root
        cp -a /bin /lib /lib64 /etc /srv/container
        podman run --rm --network none -v /usr:/usr:ro -v /opt:/opt:ro {flags} --rootfs /srv/container {command}"
    ))
}

/// The flags that a finding's advice says to start the container with.
fn flags_of(finding: &Value) -> &str {
    let (_, rest) = finding["fix"].as_str().unwrap().split_once("container with `").unwrap();
    rest.split_once('`').unwrap().0
}

/// Podman's own profile, with no rule for this call.
fn profile_without(guest: &Guest, call: &str) -> Value {
    let mut profile = guest.shell("cat /usr/share/containers/seccomp.json").json;
    for rule in profile["syscalls"].as_array_mut().unwrap() {
        rule["names"].as_array_mut().unwrap().retain(|name| name != call);
    }
    profile
}

/// Podman's own profile, with a rule that denies this call with `EPERM`.
fn profile_denying(guest: &Guest, call: &str) -> Value {
    let mut profile = profile_without(guest, call);
    let rule = json!({ "names": [call], "action": "SCMP_ACT_ERRNO", "errnoRet": 1 });
    profile["syscalls"].as_array_mut().unwrap().push(rule);
    profile
}

/// Asserts that the call is blamed under this profile, and that the fix cures the container and
/// leaves it filtered.
#[track_caller]
fn is_cured(guest: &Guest, call: &str, profile: &Value) {
    guest.write("/root/strict.json", profile.to_string());
    let outcome = in_container(guest, "--security-opt seccomp=strict.json", CHECK);
    let finding = outcome.only(1, "error sandbox-denied", call, &["PROFILE"]);

    guest.run(&format!("PROFILE=strict.json\n{}", commands(&finding)));
    let check = format!("sh -c 'grep ^Seccomp: /proc/self/status >&2; exec {CHECK}'");
    let outcome = in_container(guest, flags_of(&finding), &check);
    outcome.expect(0, &[]);
    assert!(outcome.log.contains("Seccomp:\t2"), "{}", outcome.log);
}

const STARTS_A_THREAD: &str = "!pthread_create(&(pthread_t){0}, NULL, (void *)getpid, NULL)";

#[test]
#[ignore = "needs the emulated machine"]
fn a_profile_that_denies_clone3() {
    let guest = Guest::take_turn();
    install_unknown_driver(&guest, STARTS_A_THREAD);
    is_cured(&guest, "clone3", &profile_denying(&guest, "clone3"));
}

#[test]
#[ignore = "needs the emulated machine"]
fn a_profile_that_is_older_than_clone3_and_denies_what_it_does_not_know() {
    let guest = Guest::take_turn();
    install_unknown_driver(&guest, STARTS_A_THREAD);
    let mut profile = profile_without(&guest, "clone3");
    (profile["defaultErrno"], profile["defaultErrnoRet"]) = (json!("EPERM"), json!(1));
    is_cured(&guest, "clone3", &profile);
}

#[test]
#[ignore = "needs the emulated machine"]
fn a_profile_that_denies_another_call() {
    let guest = Guest::take_turn();
    install_unknown_driver(&guest, "fdatasync(-1) && errno != EPERM");
    is_cured(&guest, "fdatasync", &profile_denying(&guest, "fdatasync"));
}

/// Starts a container that has the machine's drivers, and gives the ID of its process.
fn start(guest: &Guest, name: &str, flags: &str, image: &str) -> String {
    let mounts = "-v /usr/lib:/usr/lib:ro -v /usr/lib64:/usr/lib64:ro -v /usr/bin:/usr/bin:ro";
    let id = guest.run(&format!(
        "podman run -d --name {name} --network none {mounts} {flags} {image} sleep infinity >&2
        podman inspect -f '{{{{.State.Pid}}}}' {name}"
    ));
    id.trim().into()
}

#[test]
#[ignore = "needs the emulated machine"]
fn the_documented_health_check_and_a_look_into_a_container_without_diag() {
    let guest = Guest::take_turn();
    let mut needs_variable = answers(&[(CL_DEVICE_TYPE, json!({ "u64": CL_DEVICE_TYPE_GPU }))]);
    needs_variable["needs_variable"] = json!(["ACME_ON", "1"]);
    guest.write("/srv/image/base/gpu.so.json", needs_variable.to_string());
    guest.write("/srv/image/base/etc/OpenCL/vendors/gpu.icd", "/gpu.so\n");
    let manual = std::fs::read_to_string(repository().join("docs/fleet.md")).unwrap();
    let recipe = manual.split("```dockerfile\n").nth(1).unwrap().split("```").next().unwrap();
    let stages = format!("FROM scratch AS base\nCOPY base /\nFROM base\n{recipe}");
    guest.write("/srv/image/Containerfile", stages);
    guest.run(&format!(
        "cd /srv/image; cp {FAKE_DRIVER} base/gpu.so; cp /opt/picocl/diag .; cp -a /bin /lib /lib64 base
        podman build -q --format docker --target base -t base .
        podman build -q --format docker -t checked ."
    ));

    start(&guest, "well", "-e ACME_ON=1", "checked");
    guest.run("podman healthcheck run well");
    start(&guest, "ill", "", "checked");
    guest.shell("podman healthcheck run ill").prints(&["unhealthy"]);

    guest.register_only("/srv/image/base/gpu.so");
    let id = start(&guest, "bare", "--user 1234", "base");
    let outcome = guest.shell(&format!("ACME_ON=1 {CHECK} --pid {id}"));
    let finding = outcome.only(1, "error subject-differs", "ACME_ON", &[]);
    outcome.names("conditions-not-taken", &id, &["seccomp filter", "control group"]);
    let id = start(&guest, "cured", &format!("--user 1234 {}", flags_of(&finding)), "base");
    let outcome = guest.shell(&format!("{CHECK} --pid {id}"));
    assert_eq!(outcome.expect(0, &[]).json["devices"][0]["driver"], "/gpu.so");
    guest.run("podman rm -f -t 0 well ill bare cured");
}
