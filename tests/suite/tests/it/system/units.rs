//! `--unit`, and `--pid` of a service, under a real systemd.

use super::install_unknown_driver;
use picocl_tests::system::{CHECK, FAKE_DRIVER, Guest, System, commands};
use picocl_tests::{Outcome, Value, json, keep_evidence};

/// Settings that do no driver here any harm, among which the guilty one has to be found.
const HARMLESS: &str = "NoNewPrivileges=yes\nPrivateTmp=yes\nProtectHome=yes\nLockPersonality=yes\n\
                        ProtectKernelTunables=yes\nRestrictRealtime=yes";

/// Installs a service whose own program is the check, so that it shows what the unit really meets.
fn install(guest: &Guest, name: &str, settings: &str) {
    let unit = format!("[Service]\nType=oneshot\nExecStart={CHECK}\n{HARMLESS}\n{settings}\n");
    guest.write(&format!("/etc/systemd/system/{name}.service"), unit);
}

/// Runs a copy of `diag` that the unit can neither see nor read.
fn check(guest: &Guest, options: &str) -> Outcome {
    let outcome = guest.shell(&format!(
        "install -m 700 /opt/picocl/diag /tmp/diag
        /tmp/diag --format json --timeout 180 --save /root/evidence.json {options}"
    ));
    keep_evidence(&[], |arguments| {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, guest.run("cat /root/evidence.json")).unwrap();
        let mut replay = std::process::Command::new(picocl_tests::artifact("diag"));
        Outcome::new(replay.arg("--replay").arg(file.path()).args(arguments))
    });
    outcome
}

/// Asserts that the unit fails, that `setting` is proven guilty, and that the drop-in has `cure` and
/// makes the unit itself pass.
#[track_caller]
fn is_cured(guest: &Guest, name: &str, setting: &str, cure: &str) -> Value {
    assert_ne!(guest.shell(&format!("systemctl start {name}")).status, 0);
    let finding =
        check(guest, &format!("--unit {name}")).only(1, "error unit-setting", setting, &[]);
    assert_eq!((&finding["subject"], &finding["certainty"]), (&setting.into(), &"proven".into()));
    assert!(commands(&finding).contains(cure), "{finding:#}");
    guest.paste(&finding);
    guest.run(&format!("systemctl restart {name}"));
    finding
}

#[test]
#[ignore = "needs the emulated machine"]
fn private_devices_in_a_drop_in_of_a_template() {
    let guest = Guest::take_turn();
    install_unknown_driver(&guest, r#"reads(getenv("ACME_NODE"))"#);
    guest.run("mknod -m 666 /dev/acme1 c 1 5");
    install(&guest, "node@", "DynamicUser=yes\nEnvironment=ACME_NODE=/dev/%i");
    guest.write("/etc/systemd/system/node@.service.d/a.conf", "[Service]\nPrivateDevices=yes\n");
    is_cured(&guest, "node@acme1", "PrivateDevices", "BindPaths=-/dev/acme1");
}

#[test]
#[ignore = "needs the emulated machine"]
fn protect_system() {
    let guest = Guest::take_turn();
    install_unknown_driver(
        &guest,
        r#"open("/var/lib/acme/kernel", O_CREAT | O_WRONLY, 0666) >= 0"#,
    );
    guest.run("mkdir -m 777 /var/lib/acme");
    install(&guest, "strict", "User=nobody\nProtectSystem=strict");
    is_cured(&guest, "strict", "ProtectSystem", "ReadWritePaths=/var/lib/acme");
}

#[test]
#[ignore = "needs the emulated machine"]
fn memory_deny_write_execute_and_a_limit_on_address_space() {
    let guest = Guest::take_turn();
    let map = |size, rights| {
        format!("mmap(0, {size}, {rights}, MAP_PRIVATE | MAP_ANON, -1, 0) != MAP_FAILED")
    };
    let (code, room) = (map("4096", "PROT_WRITE | PROT_EXEC"), map("4L << 30", "PROT_NONE"));
    install_unknown_driver(&guest, &format!("{code} && {room}"));
    install(&guest, "jit", "MemoryDenyWriteExecute=yes");
    is_cured(&guest, "jit", "MemoryDenyWriteExecute", "MemoryDenyWriteExecute=no");
    install(&guest, "small", "LimitAS=2G");
    is_cured(&guest, "small", "LimitAS", "LimitAS=");
}

#[test]
#[ignore = "needs the emulated machine"]
fn a_filter_that_kills_and_one_that_gives_an_error() {
    let guest = Guest::take_turn();
    install_unknown_driver(&guest, "mincore(NULL, 1, NULL) && errno != EPERM");
    install(&guest, "killing", "User=nobody\nSystemCallFilter=@system-service");
    is_cured(&guest, "killing", "SystemCallFilter", "SystemCallFilter=mincore");
    install(&guest, "denying", "SystemCallFilter=~mincore @mount\nSystemCallErrorNumber=EPERM");
    is_cured(&guest, "denying", "SystemCallFilter", "SystemCallFilter=mincore");
}

#[test]
#[ignore = "needs the emulated machine"]
fn pocl_gets_a_cache_and_keeps_the_sandbox() {
    let guest = Guest::take_turn();
    guest.register_only("libpocl.so.2");
    guest.run("useradd -md /var/lib/render renderer");
    install(&guest, "render", "User=renderer\nProtectSystem=strict");
    is_cured(&guest, "render", "ProtectSystem", "CacheDirectory=%N");
    assert_eq!(guest.run("find /var/cache -name 'picocl-*'"), "");
}

#[test]
#[ignore = "needs the emulated machine"]
fn a_running_service_is_left_alone_and_misses_the_shells_variable() {
    let guest = Guest::take_turn();
    install_unknown_driver(&guest, r#"getenv("ACME_ON") && reads("/run/live/token")"#);
    let unit = "[Service]\nDynamicUser=yes\nRuntimeDirectory=live\nStateDirectory=live\n\
        ExecStartPre=sh -c 'echo x >/run/live/token; echo x >>/var/lib/live/starts'\n\
        ExecStart=sleep infinity\nUnknownSetting=1\nProtectClock=perhaps\n";
    guest.write("/etc/systemd/system/live.service", unit);
    guest.run("systemctl start live");
    let state = "systemctl show -p MainPID -p InvocationID live; cat /var/lib/live/starts
        stat -c '%n %u %a %i' /run/live /run/live/* /var/lib/live/ /var/lib/live/*";
    let before = guest.run(state);

    let by_id = "--pid $(systemctl show --value -p MainPID live)";
    let outcome = guest.shell(&format!("ACME_ON=1 {CHECK} {by_id}"));
    let finding = outcome.only(1, "error subject-differs", "ACME_ON", &["live.service.d"]);
    outcome.names("conditions-not-taken", "", &["UnknownSetting", "ProtectClock"]);
    assert_eq!(guest.run(state), before);
    assert_eq!(guest.run("systemctl list-units --all --no-legend 'picocl-visit-*'"), "");

    guest.paste(&finding);
    // Until it is restarted, the process is no better for that.
    assert_eq!(guest.shell(&format!("{CHECK} {by_id}")).status, 1);
    guest.run("systemctl restart live");
    check(&guest, by_id).expect(0, &[]);
    guest.run("systemctl stop live");
}

/// What `systemd-analyze security` asks of a service.
const HARDENED: &str = "DynamicUser=yes\nCapabilityBoundingSet=\nDevicePolicy=closed\nUMask=0077
IPAddressDeny=any\nKeyringMode=private\nPrivateDevices=yes\nPrivateNetwork=yes\nPrivateUsers=yes
ProcSubset=pid\nProtectProc=invisible\nProtectClock=yes\nProtectControlGroups=yes\nProtectHostname=yes
ProtectKernelLogs=yes\nProtectKernelModules=yes\nProtectSystem=strict\nRemoveIPC=yes\nMemoryMax=80%
RestrictAddressFamilies=AF_UNIX\nRestrictNamespaces=yes\nRestrictSUIDSGID=yes\nTasksMax=200
MemoryDenyWriteExecute=yes\nSystemCallArchitectures=native\nSystemCallFilter=@system-service
SystemCallFilter=~@privileged \\\n  @resources\nEnvironmentFile=/etc/hard.env\nWorkingDirectory=/srv";

#[test]
#[ignore = "needs the emulated machine"]
fn a_hardened_unit_is_copied_whole_and_all_its_guilty_settings_are_found() {
    let guest = Guest::take_turn();
    let is_set = r#"getenv("ACME_MODE") && !strcmp(getenv("ACME_MODE"), "a b")"#;
    install_unknown_driver(&guest, is_set);
    guest.write("/etc/hard.env", "ACME_MODE='a b'\n");
    install(&guest, "hard", HARDENED);
    assert_eq!(
        check(&guest, "--unit hard").expect(0, &[]).json["subject"]["not_taken_on"],
        json!([])
    );

    guest.run("mknod -m 666 /dev/acme2 c 1 11");
    let opens = r#"open("/dev/acme2", O_WRONLY) >= 0"#;
    install_unknown_driver(&guest, &format!(r#"{opens} && reads("/proc/meminfo")"#));
    let finding = check(&guest, "--unit hard").only(
        1,
        "error unit-setting",
        "",
        &["PrivateDevices", "ProcSubset=all"],
    );
    guest.paste(&finding);
    guest.run("systemctl start hard");
}

#[test]
#[ignore = "needs the emulated machine"]
fn a_missing_group_and_a_root_of_its_own() {
    let guest = Guest::take_turn();
    install_unknown_driver(&guest, r#"reads("/dev/acme3")"#);
    guest.run("mknod -m 660 /dev/acme3 c 1 5; chgrp render /dev/acme3");
    install(&guest, "outsider", "User=nobody");
    let finding =
        check(&guest, "--unit outsider").only(1, "error subject-differs", "group render", &[]);
    guest.paste(&finding);
    guest.run("systemctl start outsider");

    guest.run("mkdir /srv/jail; cp -a /bin /lib /lib64 /srv/jail");
    guest.write("/srv/jail/etc/OpenCL/vendors/jailed.icd", format!("{FAKE_DRIVER}\n"));
    install(&guest, "jailed", "RootDirectory=/srv/jail\nBindReadOnlyPaths=/usr /opt");
    assert_eq!(
        check(&guest, "--unit jailed").expect(0, &[]).json["devices"][0]["driver"],
        FAKE_DRIVER
    );
}
