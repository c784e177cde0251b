//! Services of a real systemd.

use super::install_unknown_driver;
use picocl_tests::Outcome;
use picocl_tests::system::{CHECK, Guest, System};

/// Installs a service that runs the check, with these further lines in its `[Service]` section.
fn install_service(guest: &Guest, name: &str, settings: &str) {
    let unit = format!(
        "[Service]\nType=oneshot\nExecStart={CHECK}\nStandardOutput=truncate:/run/{name}.json\n{settings}\n"
    );
    guest.write(&format!("/etc/systemd/system/{name}.service"), unit);
}

/// Restarts the service, and gives the report and the exit status of its check.
fn check_in_service(guest: &Guest, name: &str) -> Outcome {
    guest.shell(&format!(
        "systemctl restart {name} || true
        cat /run/{name}.json
        exit $(systemctl show --value --property ExecMainStatus {name})"
    ))
}

#[test]
#[ignore = "needs the emulated machine"]
fn a_drop_in_cures_private_devices() {
    let guest = Guest::take_turn();
    install_unknown_driver(&guest, r#"reads("/dev/acme0")"#);
    guest.run("mknod /dev/acme0 c 1 5");
    install_service(&guest, "private", "PrivateDevices=yes");
    // `systemctl edit` writes this file, and of two drop-ins the one whose name sorts later wins.
    install_service(&guest, "edited", "");
    guest.write(
        "/etc/systemd/system/edited.service.d/override.conf",
        "[Service]\nPrivateDevices=yes\n",
    );
    for name in ["private", "edited"] {
        let outcome = check_in_service(&guest, name);
        guest.paste(&outcome.only(1, "error node-missing", "/dev/acme0", &["PrivateDevices=yes"]));
        check_in_service(&guest, name).expect(0, &[]);
    }
}
