//! Dividing experiments into *turns*. Those in one turn run side by side.
//!
//! A GPU in exclusive mode gives only one process a context. So two checks that may reach the same
//! vendor's GPUs get different turns, or one could fail for no reason but the other. Checks
//! of a driver that fails elsewhere than in making a context will mostly fail there again, so they
//! share a turn, and only one that fails in a new way is run again alone.

use picocl_diag_model::Evidence;
use picocl_diag_model::experiment::{Experiment, Target, Work};
use picocl_diag_model::knowledge::Knowledge;
use picocl_diag_model::run::{DeviceKind, Phase, Run, Step};
use std::collections::BTreeSet;

/// Values of `CL_DEVICE_VENDOR_ID`.
type VendorIds = BTreeSet<u32>;

#[derive(Default)]
struct Turn {
    experiments: Vec<Experiment>,
    /// The vendors whose GPUs one experiment has to itself.
    held: VendorIds,
    /// Those whose GPUs several may reach.
    shared: VendorIds,
}

/// Puts each experiment into the first turn in which no other competes with it.
pub fn divide(
    evidence: &Evidence,
    knowledge: &Knowledge,
    experiments: Vec<Experiment>,
) -> Vec<Vec<Experiment>> {
    let mut turns: Vec<Turn> = Vec::new();
    for experiment in experiments {
        let wanted = gpus_in_reach(evidence, knowledge, &experiment);
        let shares = can_share(evidence, &experiment);
        let has_room = |turn: &&mut Turn| {
            turn.held.is_disjoint(&wanted) && (shares || turn.shared.is_disjoint(&wanted))
        };
        let turn = match turns.iter_mut().find(has_room) {
            Some(turn) => turn,
            None => {
                turns.push(Turn::default());
                turns.last_mut().expect("one was just added")
            }
        };
        if shares { &mut turn.shared } else { &mut turn.held }.extend(wanted);
        turn.experiments.push(experiment);
    }
    turns.into_iter().map(|turn| turn.experiments).collect()
}

/// The places of the runs in a turn that may have failed only because another had the GPU.
pub fn crowded_out(
    evidence: &Evidence,
    knowledge: &Knowledge,
    turn: &[Experiment],
    runs: &[Run],
) -> Vec<usize> {
    let reach: Vec<_> = turn.iter().map(|it| gpus_in_reach(evidence, knowledge, it)).collect();
    let is_crowded_out = |&place: &usize| {
        let is_rival = |other: usize| other != place && !reach[other].is_disjoint(&reach[place]);
        let before = own_run(evidence, &turn[place]).and_then(Run::failed_step);
        let is_new = |step: &Step| step.phase() >= Phase::Context && Some(step) != before;
        runs[place].failed_step().is_some_and(is_new) && (0..turn.len()).any(is_rival)
    };
    (0..turn.len()).filter(is_crowded_out).collect()
}

/// Whether a failure for want of the GPU could be told from the one that the experiment looks into.
fn can_share(evidence: &Evidence, experiment: &Experiment) -> bool {
    own_run(evidence, experiment).is_some_and(|run| match run.failed_step() {
        Some(step) => matches!(step.phase(), Phase::Loading | Phase::Listing | Phase::Building),
        None => !run.has_devices(),
    })
}

/// What an experiment's driver did with nothing changed.
fn own_run<'e>(evidence: &'e Evidence, experiment: &Experiment) -> Option<&'e Run> {
    let Target::Driver(index) = experiment.target else { return None };
    evidence.drivers[index].run.as_ref()
}

/// The vendors on whose GPUs an experiment may make a context.
fn gpus_in_reach(evidence: &Evidence, knowledge: &Knowledge, experiment: &Experiment) -> VendorIds {
    let mut vendors = VendorIds::new();
    if experiment.work == Work::List {
        return vendors;
    }
    let mut platforms = Vec::new();
    match &experiment.target {
        Target::Driver(index) => {
            let driver = &evidence.drivers[*index];
            platforms.extend(driver.platforms());
            // A driver that has shown no GPU so far may show one under other conditions.
            let maker = driver.library.paths().find_map(|path| knowledge.vendor_of(path));
            vendors.extend(maker.and_then(|maker| maker.gpus.as_ref()?.pci_id));
        }
        Target::Loader(numbers) => {
            let listed = evidence.view.iter().flat_map(|view| &view.platforms);
            for (number, platform) in listed.enumerate() {
                if numbers.is_empty() || numbers.contains(&number) {
                    platforms.push(platform);
                }
            }
        }
    }
    for device in platforms.into_iter().flat_map(|platform| &platform.devices) {
        if device.claims(DeviceKind::Gpu) {
            vendors.insert(device.vendor_id);
        }
    }
    vendors
}

#[cfg(test)]
mod tests {
    use super::*;
    use picocl_diag_model::Subject;
    use picocl_diag_model::experiment::Change;
    use picocl_diag_model::facts::{Facts, Library};
    use picocl_diag_model::run::{Breakdown, Device, Ending, Platform};

    fn listing(kind: DeviceKind, vendor_id: u32) -> Option<Run> {
        let devices = vec![Device { kinds: kind as u64, vendor_id, ..Device::default() }];
        let platforms = vec![Platform { devices, ..Platform::default() }];
        Some(Run { platforms, ..Run::default() })
    }

    #[test]
    fn only_checks_on_one_vendors_gpus_take_turns() {
        let facts = Facts { libraries: vec![Library::default(); 3], ..Facts::default() };
        let mut evidence = Evidence::new(Subject::default(), facts);
        evidence.drivers[0].run = listing(DeviceKind::Gpu, 1);
        evidence.drivers[1].run = listing(DeviceKind::Gpu, 2);
        evidence.drivers[2].run = listing(DeviceKind::Cpu, 1);
        evidence.view = listing(DeviceKind::Gpu, 1);
        let knowledge = Knowledge { vendors: &[], variables: &[], test_drivers: &[] };

        let check = |index| Experiment::on_driver(index, Work::Check);
        let list = Experiment::on_driver(0, Work::List);
        let together = vec![check(0), check(1), check(2), check(2).with(Change::After(0)), list];
        let through_loader = Experiment { work: Work::Check, ..Experiment::view() };
        let mut all = together.clone();
        all.insert(1, through_loader.clone());
        assert_eq!(divide(&evidence, &knowledge, all), [together, vec![through_loader]]);
    }

    #[test]
    fn checks_of_a_driver_that_made_no_context_share_a_turn() {
        let facts = Facts { libraries: vec![Library::default()], ..Facts::default() };
        let mut evidence = Evidence::new(Subject::default(), facts);
        let knowledge = Knowledge { vendors: &[], variables: &[], test_drivers: &[] };
        let crashed_in = |call: &str| {
            let breakdown = Breakdown { ending: Ending::Exited(1), step: Step(call.into()) };
            Run { breakdown: Some(breakdown), ..listing(DeviceKind::Gpu, 1).unwrap() }
        };
        let attempt = |number| Experiment::on_driver(0, Work::Check).with(Change::Attempt(number));
        let all: Vec<_> = (0..3).map(attempt).collect();

        evidence.drivers[0].run = Some(crashed_in("clCreateContext"));
        assert_eq!(divide(&evidence, &knowledge, all.clone()).len(), 3);
        evidence.drivers[0].run = Some(crashed_in("clGetDeviceIDs"));
        assert_eq!(divide(&evidence, &knowledge, all.clone()).len(), 1);
        let runs = [crashed_in("clGetDeviceIDs"), crashed_in("clCreateContext"), Run::default()];
        assert_eq!(crowded_out(&evidence, &knowledge, &all, &runs), [1]);
    }
}
