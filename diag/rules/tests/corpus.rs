//! The rules on saved evidence. `corpus/CODE` holds cases that fire that rule, and near misses that
//! must not. `corpus/machines` holds whole machines. Each file has a snapshot of its report beside it.

use picocl_diag_model::Evidence;
use picocl_diag_model::finding::{Certainty, Severity};
use picocl_diag_model::report::{Report, Verdict};
use picocl_diag_rules::{RULES, Rule, judge_by, report};
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

const MACHINES: &str = "machines";
const NEAR_MISS: &str = "near-miss";

struct Case {
    path: PathBuf,
    folder: String,
    name: String,
    evidence: Evidence,
}

static CORPUS: LazyLock<Vec<Case>> = LazyLock::new(|| {
    let list = |directory: &Path| directory.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut cases = Vec::new();
    for folder in list(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/corpus")) {
        for path in list(&folder).filter(|path| path.extension() == Some("json".as_ref())) {
            let evidence: Evidence = serde_json::from_slice(&std::fs::read(&path).unwrap())
                .unwrap_or_else(|error| panic!("{}: {error}", path.display()));
            evidence.validate().unwrap();
            let [folder, name] =
                [&folder, &path].map(|it| it.file_stem().unwrap().to_str().unwrap().into());
            cases.push(Case { path, folder, name, evidence });
        }
    }
    cases
});

impl Case {
    fn report(&self, rules: &[Rule]) -> Report {
        report::of(&self.evidence, &judge_by(rules, &self.evidence).findings)
    }

    fn fires(&self, code: &str) -> bool {
        self.report(RULES).findings.iter().any(|finding| finding.code == code)
    }
}

/// All of a report that the rules decide.
fn summary(report: &Report) -> String {
    let mut text = format!("{}\n", report.verdict.name());
    for driver in &report.drivers {
        let reason = driver.reason.as_deref().unwrap_or("-");
        writeln!(text, "driver {}: {:?}, {reason}", driver.library, driver.status).unwrap();
    }
    for device in &report.devices {
        let seen = if device.visible { "visible" } else { "not visible" };
        writeln!(text, "device {}: {:?}, {seen}", device.name, device.status).unwrap();
    }
    for finding in &report.findings {
        let (severity, certainty) = (finding.severity.name(), finding.certainty.unwrap().name());
        writeln!(text, "\n{severity} {} ({certainty}) {}", finding.code, finding.subject).unwrap();
        writeln!(text, "  {}", finding.message).unwrap();
        for line in &finding.evidence {
            writeln!(text, "  | {line}").unwrap();
        }
        writeln!(text, "  fix: {}", finding.fix.replace('\n', "\n  $ ")).unwrap();
    }
    text
}

#[test]
fn each_case_gives_its_snapshot() {
    for case in &*CORPUS {
        let mut settings = insta::Settings::new();
        settings.set_snapshot_path(case.path.parent().unwrap());
        settings.set_prepend_module_to_snapshot(false);
        settings.set_omit_expression(true);
        // Folders share names, which insta would take for one snapshot that is asserted twice.
        settings.bind(|| {
            insta::allow_duplicates! {
                insta::assert_snapshot!(case.name.as_str(), summary(&case.report(RULES)))
            }
        });
    }
}

#[test]
fn every_rule_has_a_case_that_fires_it_and_a_near_miss() {
    for rule in RULES {
        let cases = CORPUS.iter().filter(|case| case.folder == rule.code);
        let (misses, hits): (Vec<_>, Vec<_>) =
            cases.partition(|case| case.name.starts_with(NEAR_MISS));
        assert!(!hits.is_empty() && !misses.is_empty(), "{} lacks a case", rule.code);
        for case in hits {
            assert!(case.fires(rule.code), "{} does not fire", case.path.display());
        }
        for case in misses {
            assert!(!case.fires(rule.code), "{} fires", case.path.display());
        }
    }
    for case in &*CORPUS {
        let is_known = case.folder == MACHINES || RULES.iter().any(|rule| rule.code == case.folder);
        assert!(is_known, "{} is in no rule's folder", case.path.display());
    }
}

#[test]
fn the_order_of_the_rules_changes_no_report() {
    let as_json = |report: Report| serde_json::to_string(&report).unwrap();
    for (seed, case) in (0..).zip(&*CORPUS) {
        let expected = as_json(case.report(RULES));
        let (mut rules, mut random) = (RULES.to_vec(), fastrand::Rng::with_seed(seed));
        rules.reverse();
        for _ in 0..4 {
            assert_eq!(as_json(case.report(&rules)), expected, "{}", case.path.display());
            random.shuffle(&mut rules);
        }
    }
}

#[test]
fn a_failure_is_an_error_even_with_no_rule_to_explain_it() {
    let guard: Vec<_> =
        RULES.iter().copied().filter(|it| it.code == "unexplained-failure").collect();
    let mut failing = 0;
    for case in CORPUS.iter().filter(|case| case.evidence.is_live()) {
        let has_failure = case
            .evidence
            .in_use()
            .any(|driver| driver.is_broken() || case.evidence.is_lost(driver));
        if has_failure {
            failing += 1;
            assert_eq!(case.report(&guard).verdict, Verdict::Fail, "{}", case.path.display());
        }
    }
    assert!(failing > 20, "only {failing} cases have a failure");
}

#[test]
fn a_suspicion_says_so_and_a_fault_has_a_fix() {
    for case in &*CORPUS {
        for finding in case.report(RULES).findings {
            let hedges =
                ["probably", "suggests", "looks"].iter().any(|it| finding.message.contains(it));
            assert!(hedges || finding.certainty != Some(Certainty::Suspected), "{finding:#?}");
            assert!(finding.severity == Severity::Note || !finding.fix.is_empty(), "{finding:#?}");
        }
    }
}

#[test]
fn evidence_comes_back_whole_and_names_no_machine() {
    for case in &*CORPUS {
        let saved = serde_json::to_string(&case.evidence).unwrap();
        let again: Evidence = serde_json::from_str(&saved).unwrap();
        assert_eq!(serde_json::to_string(&again).unwrap(), saved);
        let (host, account) = (&again.facts.host.name, &again.subject.account.name);
        let is_anonymous =
            ["", "host1"].contains(&&**host) && ["root", "user1"].contains(&&**account);
        assert!(is_anonymous, "{} was not saved with --anonymous", case.path.display());
    }
}
