//! Dividing experiments into *turns*. Those in one turn run side by side.
//!
//! A GPU in exclusive mode gives only one process a context. So two checks that may reach the same
//! vendor's GPUs get different turns, or one could fail for no reason but the other.

use picocl_diag_model::Evidence;
use picocl_diag_model::experiment::{Experiment, Target, Work};
use picocl_diag_model::knowledge::Knowledge;
use picocl_diag_model::run::DeviceKind;
use std::collections::BTreeSet;

/// Values of `CL_DEVICE_VENDOR_ID`.
type VendorIds = BTreeSet<u32>;

/// Puts each experiment into the first turn in which no other competes with it.
pub fn divide(
    evidence: &Evidence,
    knowledge: &Knowledge,
    experiments: Vec<Experiment>,
) -> Vec<Vec<Experiment>> {
    let mut turns: Vec<(VendorIds, Vec<Experiment>)> = Vec::new();
    for experiment in experiments {
        let wanted = gpus_in_reach(evidence, knowledge, &experiment);
        match turns.iter_mut().find(|(taken, _)| taken.is_disjoint(&wanted)) {
            Some((taken, turn)) => {
                taken.extend(wanted);
                turn.push(experiment);
            }
            None => turns.push((wanted, vec![experiment])),
        }
    }
    turns.into_iter().map(|(_, turn)| turn).collect()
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
    use picocl_diag_model::run::{Device, Platform, Run};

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
}
