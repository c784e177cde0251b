//! Containers of a real Podman.

use super::install_unknown_driver;
use picocl_tests::system::{CHECK, Guest, System, commands};
use picocl_tests::{Outcome, Value, json};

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
