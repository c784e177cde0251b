//! Which devices work for whom. It asks the real loader, and none of the rules.

use anyhow::Result;
use picocl_diag_inspect::Inspector;
use picocl_diag_inspect::jobs;
use picocl_diag_model::evidence::Evidence;
use picocl_diag_model::facts::Entry;
use picocl_diag_model::job::Selector;
use picocl_diag_model::job::{Job, Task};
use picocl_diag_model::run::Run;
use picocl_diag_model::variables;
use std::collections::{BTreeSet, HashSet};
use std::path::Path;

/// What programs get, for each kind of user.
#[derive(Default)]
pub struct Census {
    views: Vec<View>,
}

struct View {
    who: &'static str,
    working: BTreeSet<Working>,
    /// Whether a program got through without a crash or a hang.
    survives: bool,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Working {
    device: String,
    platform: String,
    kinds: u64,
    /// Tells a platform's like-named devices apart.
    number: usize,
}

impl Census {
    /// Takes it with the machine's registrations. It is empty if one of them stops every program.
    pub fn of_machine(evidence: &Evidence, inspector: &Inspector) -> Result<Self> {
        if evidence.facts.entries.iter().any(Entry::is_fatal) {
            return Ok(Self::default());
        }
        Self::take(evidence, None, inspector)
    }

    /// Takes it with the registrations in `vendors`, or else with the machine's.
    pub fn take(
        evidence: &Evidence,
        vendors: Option<&Path>,
        inspector: &Inspector,
    ) -> Result<Self> {
        let Some(mut own) = jobs::for_loader(evidence, Task::List) else {
            return Ok(Self::default());
        };
        if let Some(vendors) = vendors {
            // Only with a final slash does every loader take it.
            own = own.with(variables::VENDORS, Some(vendors.join("").into()));
        }
        if evidence.facts.entries.iter().any(|entry| entry.is_fatal() && !entry.source.is_stored())
        {
            own = own.with(variables::FILENAMES, None);
        }
        let mut census = Self::default();
        census.views.push(View::take("this account", own.clone(), inspector)?);
        #[cfg(unix)]
        if let Some(job) = super::ordinary::job(evidence, own) {
            census.views.push(View::take("an ordinary account", job, inspector)?);
        }
        Ok(census)
    }

    /// Says who is worse off in `later`, and how.
    pub fn loss_in(&self, later: &Self) -> Option<String> {
        for before in &self.views {
            let who = before.who;
            let after = later.views.iter().find(|after| after.who == who);
            let is_lost =
                |working: &&Working| after.is_none_or(|after| !after.working.contains(working));
            if let Some(lost) = before.working.iter().find(is_lost) {
                return Some(format!("{who} lost {} ({})", lost.device, lost.platform));
            }
            if before.survives && after.is_none_or(|after| !after.survives) {
                return Some(format!("programs of {who} crashed or hung"));
            }
        }
        None
    }
}

impl View {
    fn take(who: &'static str, list: Job, inspector: &Inspector) -> Result<Self> {
        let mut run = inspector.run(&list)?;
        let devices = each_platform_once(&run);
        if !devices.is_empty() {
            run = inspector.run(&Job { task: Task::Check, devices, ..list })?;
        }
        // A count that lacks some devices would hide their loss.
        anyhow::ensure!(!run.is_cut_short(), "counting the devices took too long; raise --timeout");
        Ok(Self { who, working: working(&run), survives: run.breakdown.is_none() })
    }
}

/// Names a device that a registered driver gave when loaded directly, and that none gives `later`.
/// That holds even where there is no loader to ask.
pub fn registered_loss(earlier: &Evidence, later: &Evidence) -> Option<String> {
    let registered = |evidence: &Evidence| -> BTreeSet<Working> {
        let runs =
            evidence.runs().filter(|(driver, _)| evidence.effective(driver).next().is_some());
        runs.flat_map(|(_, run)| working(run)).collect()
    };
    let kept = registered(later);
    let lost = registered(earlier).into_iter().find(|working| !kept.contains(working))?;
    Some(format!("this account lost {} ({})", lost.device, lost.platform))
}

fn working(run: &Run) -> BTreeSet<Working> {
    let mut working = BTreeSet::new();
    for platform in &run.platforms {
        let works: Vec<_> = platform.devices.iter().filter(|device| device.works()).collect();
        for (place, device) in works.iter().enumerate() {
            working.insert(Working {
                device: device.name.clone(),
                platform: platform.name.clone(),
                kinds: device.kinds,
                number: works[..place].iter().filter(|other| other.name == device.name).count(),
            });
        }
    }
    working
}

/// Chooses the platforms that have devices. ocl-icd lists one again for each entry that names it.
fn each_platform_once(listing: &Run) -> Vec<Selector> {
    let (mut seen, mut chosen) = (HashSet::new(), Vec::new());
    for (index, platform) in listing.platforms.iter().enumerate() {
        let devices: Vec<_> = platform.devices.iter().map(|device| &device.name).collect();
        if !devices.is_empty() && seen.insert((&platform.origin, &platform.name, devices)) {
            chosen.push(Selector::Place(index, None));
        }
    }
    chosen
}
