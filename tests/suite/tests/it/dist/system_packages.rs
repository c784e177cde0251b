//! The `.deb` and `.rpm` packages, each installed by its own tool into a private root.

use super::{ARCHITECTURES, Architecture, shell, starts, verifies_pocl};
use crate::embedding::on_pocl;
use picocl_tests::{Machine, Outcome};
use std::collections::BTreeSet;

const RPM: &str = "rpm --root $PWD/root --dbpath /database";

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
fn each_rpm_installs_runs_verifies_and_erases() {
    for Architecture { rpm: name, runner, .. } in ARCHITECTURES {
        let machine = on_pocl();
        // The private root has no C library, so what the package requires is checked by itself.
        let package = format!("$DIST/picocl-diag-$V-1.{name}.rpm");
        shell(&machine, &format!("{RPM} --install --nodeps --ignorearch {package}"));
        let query = |what: &str| shell(&machine, &format!("{RPM} --query {what} picocl-diag"));
        assert_eq!(query("--queryformat '%{ARCH}'"), name);
        let requires = query("--requires");
        let from_glibc_or_rpm =
            ["libc.so", "libm.so", "libdl.so", "libpthread.so", "ld-linux", "rtld(", "rpmlib("];
        assert!(requires.contains("libc.so.6(GLIBC_2.17)"), "{requires}");
        for required in requires.lines() {
            assert!(
                from_glibc_or_rpm.iter().any(|start| required.starts_with(start)),
                "{required}"
            );
        }
        assert_eq!(query("--licensefiles").lines().count(), 2);

        starts(&machine, runner, "root/usr/bin/diag");
        if runner.is_empty() {
            verifies_pocl(&machine, machine.path("work/root/usr/bin/diag"));
        }

        let verify = format!("{RPM} --verify --nodeps --nouser --nogroup picocl-diag");
        assert_eq!(shell(&machine, &verify), "");
        shell(&machine, "echo >>root/usr/bin/diag");
        Outcome::new(machine.command("sh").args(["-c", &verify])).prints(&["S.5", "/usr/bin/diag"]);

        shell(&machine, &format!("{RPM} --erase picocl-diag"));
        assert_eq!(shell(&machine, "find root/usr ! -type d -o -name 'picocl*'"), "");
    }
}

#[test]
#[ignore = "needs make dist"]
fn the_rpm_has_the_files_of_the_deb_in_its_own_places() {
    let machine = Machine::new();
    let files = |script: &str| -> BTreeSet<String> {
        shell(&machine, script).lines().map(String::from).collect()
    };
    let deb =
        files("dpkg -x $DIST/picocl-diag_${V}_amd64.deb deb; find deb -type f -printf '/%P\\n'");
    let mut expected: BTreeSet<_> = deb
        .iter()
        .filter(|file| !file.ends_with("/copyright"))
        .map(|file| file.replace("/lib/systemd", "/usr/lib/systemd"))
        .map(|file| file.replace("zsh/vendor-completions", "zsh/site-functions"))
        .collect();
    expected.extend(
        ["APACHE", "MIT"].map(|name| format!("/usr/share/licenses/picocl-diag/LICENSE-{name}")),
    );
    let rpm = files(&format!(
        "{RPM} --install --nodeps $DIST/picocl-diag-$V-1.x86_64.rpm; find root/usr -type f -printf '/usr/%P\\n'"
    ));
    assert_eq!(rpm, expected);
}
