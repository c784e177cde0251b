//! Grades `diag`'s answers, and prints the scores.

use crate::cases::{Case, Knockout};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// The share of failures, in percent, whose cause `diag` must name.
const BAR: usize = 95;

/// One case, and what happened under it.
#[derive(Serialize, Deserialize)]
pub struct Trial {
    pub case: Case,
    pub bare: Bare,
    pub bare_ending: String,
    pub bare_seconds: f64,
    pub diag_ending: String,
    /// Whether `diag` exited with the status that says that it failed itself.
    #[serde(default)]
    pub has_given_up: bool,
    pub diag_seconds: f64,
    /// How long `diag` took with nothing knocked out.
    pub healthy_seconds: f64,
    /// The name of the kept file.
    pub evidence: Option<String>,
    #[serde(skip)]
    pub report: Option<Report>,
}

/// How the bare C check fared.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Bare {
    Works,
    Fails,
    /// A trivial C program fails too.
    NothingStarts,
    NotStaged,
}

/// The part of `diag`'s JSON that is graded.
#[derive(Deserialize)]
pub struct Report {
    findings: Vec<Finding>,
}

#[derive(Deserialize)]
struct Finding {
    code: String,
    severity: String,
    subject: String,
    message: String,
    commands: Vec<String>,
}

/// What `diag`'s answer is worth.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Grade {
    Named,
    Missed,
    Passed,
    Quiet,
    Alarm,
    GaveUp,
    NoReport,
    NoStart,
    NotStaged,
}

const GRADES: [(Grade, Option<&str>); 9] = [
    (Grade::Named, None),
    (Grade::Missed, Some("the bare check fails, and diag does not name the cause")),
    (Grade::Passed, Some("the bare check fails, and diag gives no error")),
    (Grade::Quiet, None),
    (Grade::Alarm, Some("the bare check works, and diag gives an error; is it real?")),
    (Grade::GaveUp, Some("the bare check works, and diag says that it needs the thing itself")),
    (Grade::NoReport, Some("the bare check works, and diag fails without naming the thing")),
    (Grade::NoStart, Some("no dynamic program can start")),
    (Grade::NotStaged, Some("the knock-out cannot be staged")),
];

impl Trial {
    /// Grades the answer.
    pub fn grade(&self) -> Grade {
        let has_error = self.errors().next().is_some();
        match self.bare {
            Bare::NotStaged => Grade::NotStaged,
            Bare::NothingStarts => Grade::NoStart,
            Bare::Works if self.has_given_up && self.is_named_in(&self.diag_ending) => {
                Grade::GaveUp
            }
            Bare::Works if self.report.is_none() => Grade::NoReport,
            Bare::Works if has_error => Grade::Alarm,
            Bare::Works => Grade::Quiet,
            Bare::Fails if self.is_named() => Grade::Named,
            Bare::Fails if self.report.is_some() && !has_error => Grade::Passed,
            Bare::Fails => Grade::Missed,
        }
    }

    fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.report.iter().flat_map(|report| &report.findings)
    }

    fn errors(&self) -> impl Iterator<Item = &Finding> {
        self.findings().filter(|finding| finding.severity == "error")
    }

    fn is_named_in(&self, text: &str) -> bool {
        self.case.names.iter().any(|name| holds(text, name))
    }

    fn is_named(&self) -> bool {
        // Calls such as `read` are also words, which any message may hold by chance.
        let is_call = matches!(self.case.knockout, Knockout::Denied { .. });
        self.errors().any(|error| {
            self.is_named_in(&error.subject)
                || (self.is_named_in(&error.message)
                    && (!is_call || error.code == "sandbox-denied"))
        })
    }

    /// A printed command that switches the driver off, or deletes its entry.
    fn switch_off(&self) -> Option<&String> {
        self.findings().flat_map(|finding| &finding.commands).find(|command| {
            let takes_away = command.split_whitespace().any(|word| word == "rm" || word == "mv");
            takes_away && command.contains(crate::stage::ENTRY)
        })
    }

    fn headline(&self) -> String {
        match (self.bare, self.errors().next()) {
            (Bare::NotStaged | Bare::NothingStarts, _) => self.bare_ending.clone(),
            (_, Some(error)) => format!("{} {}: {}", error.code, error.subject, error.message),
            (_, None) if self.report.is_some() => format!("bare check: {}", self.bare_ending),
            (_, None) => format!("no report: {}", self.diag_ending),
        }
    }
}

/// Whether `name` is in `text`, other than as part of a longer name.
fn holds(text: &str, name: &str) -> bool {
    let is_in_name = |it: char| it.is_alphanumeric() || it == '_' || it == '-';
    text.match_indices(name).any(|(at, _)| {
        !text[..at].ends_with(is_in_name) && !text[at + name.len()..].starts_with(is_in_name)
    })
}

/// Prints every case that needs a look, and the scores. Returns whether they meet the bar.
pub fn print(trials: &[Trial]) -> bool {
    let graded = |grade| trials.iter().filter(move |trial| trial.grade() == grade);
    for (grade, meaning) in GRADES {
        if let (Some(meaning), Some(_)) = (meaning, graded(grade).next()) {
            println!("\n{grade:?}: {meaning}");
            graded(grade).for_each(|it| println!("  {}\n      {}", it.case.title(), it.headline()));
        }
    }
    println!();
    let mut harmful = 0;
    for trial in trials {
        if let Some(command) = trial.switch_off() {
            let driver = if trial.case.is_the_driver { "knocked-out" } else { "SOUND" };
            println!("Switches the {driver} driver off: {}: {command}", trial.case.title());
            harmful += usize::from(!trial.case.is_the_driver);
        }
    }

    println!("\n{:11}{}", "", GRADES.map(|(it, _)| format!("{:>10}", format!("{it:?}"))).concat());
    let kinds: BTreeSet<_> = trials.iter().map(|trial| trial.case.kind()).collect();
    for kind in kinds.into_iter().chain(["all"]) {
        let count =
            |grade| graded(grade).filter(|it| kind == "all" || it.case.kind() == kind).count();
        println!("{kind:11}{}", GRADES.map(|(grade, _)| format!("{:10}", count(grade))).concat());
    }

    let failures = trials.iter().filter(|trial| matches!(trial.bare, Bare::Fails));
    let mut ratios: Vec<_> = failures.map(|it| it.diag_seconds / it.healthy_seconds).collect();
    ratios.sort_by(f64::total_cmp);
    if let Some(worst) = ratios.last() {
        let median = ratios[ratios.len() / 2];
        println!(
            "\nA diagnosis takes {median:.1} times a healthy run at the median, {worst:.1} at worst"
        );
    }
    let (named, passed) = (graded(Grade::Named).count(), graded(Grade::Passed).count());
    // An error that names the thing may be real, since diag checks more than the bare check does.
    let unfounded = graded(Grade::Alarm).filter(|trial| !trial.is_named()).count();
    let (gave_up, unexplained) = (graded(Grade::GaveUp).count(), graded(Grade::NoReport).count());
    println!(
        "Named {named} of {}; passed {passed}; alarms that do not name the thing {unfounded}; \
         sound driver switched off {harmful}; where the bare check works, gave up {gave_up} \
         and failed unexplained {unexplained}",
        ratios.len()
    );
    let faults = passed + unfounded + harmful + unexplained;
    !trials.is_empty() && 100 * named >= BAR * ratios.len() && faults == 0
}

#[test]
fn a_name_counts_only_when_it_is_whole() {
    assert!(holds("cannot read /usr/lib/gcc/12/libgcc.a", "/usr/lib/gcc"));
    assert!(holds("libz.so.1 is empty", "libz.so"));
    assert!(!holds("clone3 is denied", "clone"));
    assert!(!holds("/usr/libexec", "/usr/lib"));
}
