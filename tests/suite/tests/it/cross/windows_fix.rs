//! What `diag.exe fix` refuses to do.

use super::wine::{VENDORS, Wine};
use picocl_tests::{Outcome, json};
use std::os::unix::fs::{MetadataExt, PermissionsExt};

const OTHER_KEY: &str = r"SOFTWARE\picocl-test";

fn fix(wine: &Wine, flag: &str) -> Outcome {
    wine.json(&["fix", flag, "--state-dir", r"C:\vendor\state"])
}

/// Wine shows a file's Unix mode as its access control list, and the other way round.
fn chmod(wine: &Wine, name: &str, mode: u32) {
    std::fs::set_permissions(wine.file(name), PermissionsExt::from_mode(mode)).unwrap();
}

/// Writes a journal of version 1, whose undo brings back the value `planted` in `key`.
fn plant_journal(wine: &Wine, key: &str) {
    let change = json!({ "key": key, "name": "planted", "view": 64, "original": [4, [0, 0, 0, 0]], "new": null });
    std::fs::create_dir_all(wine.file("state")).unwrap();
    let journal = json!({ "version": 1, "changes": [change] });
    std::fs::write(wine.file("state/repair-0001.json"), journal.to_string()).unwrap();
    wine.batch(&[format!(r"reg delete HKLM\{key} /f"), format!(r"reg add HKLM\{key} /f")]);
}

fn is_planted(wine: &Wine, key: &str) -> bool {
    wine.batch(&[format!(r"reg query HKLM\{key}")]).contains("planted")
}

#[test]
#[ignore = "needs Wine"]
fn an_undo_writes_no_key_but_the_vendors() {
    let wine = Wine::new();
    plant_journal(&wine, OTHER_KEY);
    let refused = fix(&wine, "--undo");
    assert_eq!((refused.status, is_planted(&wine, OTHER_KEY)), (2, false));
    assert!(refused.log.contains("no repair changes"), "{}", refused.log);
}

#[test]
#[ignore = "needs Wine"]
fn a_journal_is_undone_only_if_no_other_user_could_have_written_it() {
    let wine = Wine::new();
    let key = VENDORS.strip_prefix(r"HKLM\").unwrap();
    plant_journal(&wine, key);
    for (name, open, closed) in [("state", 0o777, 0o755), ("state/repair-0001.json", 0o666, 0o644)]
    {
        chmod(&wine, name, open);
        let refused = fix(&wine, "--undo");
        assert_eq!((refused.status, is_planted(&wine, key)), (2, false));
        assert!(refused.log.contains("another user could change"), "{}", refused.log);
        chmod(&wine, name, closed);
    }
    assert_eq!((fix(&wine, "--undo").status, is_planted(&wine, key)), (0, true));
}

#[test]
#[ignore = "needs Wine"]
fn the_journals_directory_is_closed_to_other_users() {
    let wine = Wine::new();
    wine.register("gone.dll", 64, "REG_DWORD", "0");
    assert_eq!(fix(&wine, "--apply").list("changes").len(), 1);
    assert_eq!(wine.file("state").metadata().unwrap().mode() & 0o007, 0);
}

#[test]
#[ignore = "needs Wine"]
fn a_value_that_works_or_may_work_elsewhere_stays() {
    let wine = Wine::new();
    wine.install_fake("good.dll", picocl_tests::answers(&[(0x902, json!({ "text": "Good" }))]));
    wine.install_fake("gpu-testing.dll", json!({}));
    for name in ["good.dll", "gpu-testing.dll"] {
        wine.register(name, 64, "REG_DWORD", "0");
    }
    let add = |name| format!("reg add {VENDORS} /v {name} /t REG_DWORD /d 0 /f /reg:64");
    wine.batch(&["on-another-path.dll", r"Q:\share\vendor.dll"].map(add));
    let outcome = fix(&wine, "--apply");
    let counts = (outcome.list("changes").len(), outcome.list("refusals").len());
    assert_eq!(counts, (0, 3), "{}", outcome.text);
}
