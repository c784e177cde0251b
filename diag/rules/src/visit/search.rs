//! The search for the differences that cost a subject its devices, and for the narrowest cure.
//!
//! It keeps no state. Each step that needs a repeat which has not been made returns that repeat as
//! its error, so the search gets as far as the recorded repeats take it.

use picocl_diag_model::visit::{Alteration, Repeat, Tally, Visit};

/// How many times a cure is widened, where each remedy only brings the driver to its next refusal.
const MOST_WIDENINGS: usize = 6;

/// The most differences that are looked among. Units and shells have some dozens.
const MOST_DIFFERENCES: usize = 512;

/// The most that can be the cause together.
const MOST_GUILTY: usize = 16;

/// The calls with which `diag` watches a driver. Filters that list what they allow leave them out.
const WATCHING: [&str; 2] = ["ptrace", "process_vm_readv"];

/// An answer, or the repeat that has to be made first.
type Step<T> = Result<T, Repeat>;

/// Why a subject does worse than it could.
pub struct Cause<'v> {
    /// The fewest differences without which it does well.
    pub guilty: Vec<Alteration>,
    /// What works then.
    pub cured: &'v Tally,
    /// The narrowest lasting alterations with which that was seen to work too.
    pub cure: Option<Vec<Alteration>>,
}

/// The cause, if undoing differences helps at all.
pub fn cause(visit: &Visit) -> Step<Option<Cause<'_>>> {
    let own = &visit.own;
    let falls_short =
        own.has_failure || own.devices.is_empty() || !visit.shell.beyond(own).is_empty();
    if !falls_short || !(1..=MOST_DIFFERENCES).contains(&visit.differences.len()) {
        return Ok(None);
    }
    // A variable of the shell's may do harm of its own, so the settings are also tried without them.
    let mut settings = visit.differences.clone();
    settings.retain(|difference| !matches!(difference, Alteration::Variable(..)));
    for suspects in [&visit.differences, &settings] {
        if suspects.is_empty() {
            continue;
        }
        let goal = outcome(visit, suspects, false)?;
        if goal.beyond(own).is_empty() || !own.beyond(goal).is_empty() {
            continue;
        }
        let search = Search { visit, goal };
        let guilty =
            if visit.is_narrowed { suspects.clone() } else { search.fewest(&[], suspects)? };
        if guilty.len() > MOST_GUILTY {
            return Ok(None);
        }
        let cured = outcome(visit, &guilty, false)?;
        if !search.is_reached_by(cured) {
            // The failure comes and goes, so the repeats prove nothing.
            return Ok(None);
        }
        let cure = Search { visit, goal: cured }.narrowest_cure(&guilty)?;
        return Ok(Some(Cause { guilty, cured, cure }));
    }
    Ok(None)
}

fn outcome<'v>(
    visit: &'v Visit,
    alterations: &[Alteration],
    seeks_causes: bool,
) -> Step<&'v Tally> {
    let repeat = Repeat { alterations: alterations.to_vec(), seeks_causes };
    visit.tally_of(&repeat).ok_or(repeat)
}

struct Search<'v> {
    visit: &'v Visit,
    /// What is known to be possible.
    goal: &'v Tally,
}

impl Search<'_> {
    fn is_reached_by(&self, tally: &Tally) -> bool {
        self.goal.beyond(tally).is_empty() && (self.goal.has_failure || !tally.has_failure)
    }

    fn is_cured_by(&self, alterations: &[Alteration]) -> Step<bool> {
        Ok(self.is_reached_by(outcome(self.visit, alterations, false)?))
    }

    /// The fewest of `suspects` that cure together with `given`, as all of them do.
    fn fewest(&self, given: &[Alteration], suspects: &[Alteration]) -> Step<Vec<Alteration>> {
        if suspects.len() <= 1 {
            return Ok(suspects.to_vec());
        }
        let (first, second) = suspects.split_at(suspects.len() / 2);
        for half in [first, second] {
            if self.is_cured_by(&[given, half].concat())? {
                return self.fewest(given, half);
            }
        }
        let from_first = self.fewest(&[given, second].concat(), first)?;
        let from_second = self.fewest(&[given, &from_first].concat(), second)?;
        Ok([from_first, from_second].concat())
    }

    /// Starts from switching each guilty setting off, and puts remedies in its place where they do.
    fn narrowest_cure(&self, guilty: &[Alteration]) -> Step<Option<Vec<Alteration>>> {
        let lifted = |difference: &Alteration| match difference {
            Alteration::Without(name, _) => Alteration::Lift(name.clone()),
            other => other.clone(),
        };
        let mut cure: Vec<_> = guilty.iter().map(lifted).collect();
        for difference in guilty {
            let Alteration::Without(name, _) = difference else { continue };
            let mut others = cure.clone();
            others.retain(|alteration| *alteration != lifted(difference));
            if let Some(remedies) = self.remedies_for(name, &others)? {
                cure = [others, remedies].concat();
            }
        }
        Ok(self.is_cured_by(&cure)?.then_some(cure))
    }

    /// The fewest remedies with which the setting can stay, once the `given` alterations are made.
    fn remedies_for(&self, setting: &str, given: &[Alteration]) -> Step<Option<Vec<Alteration>>> {
        let watching = match setting {
            "SystemCallFilter" => WATCHING.map(|call| Alteration::Call(call.into())).to_vec(),
            _ => Vec::new(),
        };
        let mut remedies = Vec::new();
        for round in 0..MOST_WIDENINGS {
            let mut suggested = self.visit.own.remedies.clone();
            suggested.retain(|remedy| suits(remedy, setting));
            if round > 0 || suggested.is_empty() {
                let alterations = [given, &remedies, &watching].concat();
                if alterations.is_empty() {
                    break;
                }
                suggested.clone_from(&outcome(self.visit, &alterations, true)?.remedies);
            }
            suggested.retain(|remedy| suits(remedy, setting) && !remedies.contains(remedy));
            if suggested.is_empty() {
                break;
            }
            remedies.extend(suggested);
            if self.is_cured_by(&[given, &remedies].concat())? {
                return self.fewest(given, &remedies).map(Some);
            }
        }
        Ok(None)
    }
}

/// Whether a remedy is a narrower form of switching this setting off. `DeviceAllow` would even
/// close all other devices to a unit that had no rule about them.
fn suits(remedy: &Alteration, setting: &str) -> bool {
    match remedy {
        Alteration::Node(_) => {
            ["PrivateDevices", "DevicePolicy", "DeviceAllow", "ProtectClock"].contains(&setting)
        }
        Alteration::Call(_) => setting == "SystemCallFilter",
        Alteration::Limit(resource, _) => {
            crate::knowledge::limits::of(*resource).setting == setting
        }
        Alteration::Cache(_) | Alteration::Writable(_) => {
            crate::knowledge::sandbox::CLOSING_DIRECTORIES.contains(&setting)
        }
        _ => false,
    }
}
