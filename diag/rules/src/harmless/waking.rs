//! Fixes that wake a driver: they make the loader open one that it does not open now. Such a driver
//! must not take down the programs that work without it.

use super::Objection;
use picocl_diag_model::Evidence;
use picocl_diag_model::action::Action;
use picocl_diag_model::evidence::Driver;
use picocl_diag_model::experiment::{Change, Experiment, Work};
use picocl_diag_model::facts::{Entry, FlawKind, Source};

/// The most drivers that one is tried beside.
const MOST_NEIGHBOURS: usize = 8;

/// The most sleeping drivers that are tried so.
const MOST_SLEEPERS: usize = 8;

/// Each driver that a fix might wake, listed beside each that works now, in both orders.
pub fn experiments(evidence: &Evidence) -> Vec<Experiment> {
    let could_be_woken =
        |driver: &&Driver| driver.loaded() && !driver.broke_down() && is_asleep(evidence, driver);
    let sleepers = evidence.drivers.iter().filter(could_be_woken).take(MOST_SLEEPERS);
    sleepers.flat_map(|sleeper| pairs(evidence, sleeper)).map(|(.., pair)| pair).collect()
}

fn is_asleep(evidence: &Evidence, driver: &Driver) -> bool {
    evidence.effective(driver).next().is_none()
}

/// Each working neighbour, the driver that is loaded second, and that experiment.
fn pairs<'e>(
    evidence: &'e Evidence,
    sleeper: &'e Driver,
) -> Vec<(&'e Driver, &'e Driver, Experiment)> {
    let awake = evidence.in_use().filter(|other| other.passed() && !is_asleep(evidence, other));
    let mut pairs = Vec::new();
    for neighbour in awake.take(MOST_NEIGHBOURS) {
        for (first, second) in [(sleeper, neighbour), (neighbour, sleeper)] {
            let pair =
                Experiment::on_driver(second.index, Work::List).with(Change::After(first.index));
            pairs.push((neighbour, second, pair));
        }
    }
    pairs
}

/// Objects to a step that wakes a driver which does harm, or which nobody has seen run.
pub fn objection(evidence: &Evidence, action: &Action) -> Option<Objection> {
    let entry_at = |source: Source| evidence.facts.entries.iter().find(|it| it.source == source);
    let driver = match action {
        Action::Write { library, .. } => {
            evidence.drivers.iter().find(|driver| driver.library.lasting_name() == library)?
        }
        Action::Rename { from, .. } => evidence.driver_of(entry_at(Source::File(from.clone()))?)?,
        Action::Enable(value) => evidence
            .drivers
            .iter()
            .find(|driver| driver.library.name == value.name || *driver.label() == value.name)?,
        Action::MakeReadable(_) => return opens_the_unknown(evidence),
        _ => return None,
    };
    if !is_asleep(evidence, driver) {
        return None;
    }
    let label = driver.label();
    if driver.broke_down() || driver.library.is_damaged() {
        return Some(Objection::Harms(format!(
            "{label} does not work, and could stop programs that work now"
        )));
    }
    for (neighbour, second, pair) in pairs(evidence, driver) {
        let Some(run) = evidence.trial(&pair) else { continue };
        if run.breakdown.is_some() || (second.index == neighbour.index && neighbour.is_lost_in(run))
        {
            let reason = format!("{} works now, and does not beside {label}", neighbour.label());
            return Some(Objection::Harms(reason));
        }
    }
    let is_untried = driver.run.is_none() && evidence.in_use().any(Driver::passed);
    is_untried
        .then(|| Objection::Doubtful(format!("{label} was not tried beside the drivers that work")))
}

/// A driver that the subject may not read could not be tried, alone or beside the others.
fn opens_the_unknown(evidence: &Evidence) -> Option<Objection> {
    let is_denied =
        |entry: &Entry| entry.flaw.iter().any(|it| matches!(it.kind, FlawKind::Denied(_)));
    let has_unknown =
        evidence.facts.entries.iter().any(is_denied) || evidence.in_use().any(|it| !it.loaded());
    let reason = "this user could not try the driver beside those that work; `sudo diag` can";
    (has_unknown && evidence.in_use().any(Driver::passed))
        .then(|| Objection::Doubtful(reason.into()))
}
