//! The shipped timers.

use super::install_unknown_driver;
use picocl_tests::repository;
use picocl_tests::system::{Guest, System};

const METRICS: &str = "/var/lib/prometheus/node-exporter";

#[test]
#[ignore = "needs the emulated machine"]
fn one_timer_checks_root_and_the_other_a_named_unit() {
    let guest = Guest::take_turn();
    install_unknown_driver(&guest, "getuid() == 0");
    for name in ["diag.service", "diag.timer", "diag@.service", "diag@.timer"] {
        let unit = std::fs::read(repository().join(format!("deploy/picocl-{name}"))).unwrap();
        guest.write(&format!("/usr/lib/systemd/system/picocl-{name}"), unit);
    }
    guest.write("/etc/systemd/system/app.service", "[Service]\nUser=nobody\nExecStart=true\n");
    let at_once = "[Timer]\nOnActiveSec=1\nAccuracySec=1\nRandomizedDelaySec=0\n";
    guest.write("/etc/systemd/system/picocl-.timer.d/now.conf", at_once);
    let metrics = guest.run(&format!(
        "cp /opt/picocl/diag /usr/bin; mkdir -p {METRICS}; cd {METRICS}
        systemctl enable --now picocl-diag.timer picocl-diag@app.timer
        timeout 400 sh -c 'until [ -e picocl.prom -a -e picocl-app.prom ]; do sleep 1; done'
        systemctl disable --now picocl-diag.timer picocl-diag@app.timer
        rm /usr/bin/diag; cat *.prom"
    ));
    for line in ["picocl_check_ok 1", r#"picocl_check_ok{unit="app.service"} 0"#] {
        assert!(metrics.lines().any(|it| it == line), "{metrics}");
    }
}
