//! The tables hold together, and each row says where it is from.

use picocl_diag_model::knowledge::Package;
use picocl_diag_rules::RULES;
use picocl_diag_rules::knowledge::{KNOWLEDGE, packages, signatures, system};
use std::collections::HashSet;
use std::hash::Hash;

fn are_distinct<T: Eq + Hash>(items: impl IntoIterator<Item = T>) -> bool {
    let mut seen = HashSet::new();
    items.into_iter().all(|item| seen.insert(item))
}

#[test]
fn every_row_has_a_source() {
    let mut sources: Vec<_> = KNOWLEDGE.vendors.iter().map(|row| (row.name, row.source)).collect();
    sources.extend(KNOWLEDGE.variables.iter().map(|row| (row.name, row.source)));
    sources.extend(KNOWLEDGE.test_drivers.iter().map(|row| (row.name, row.source)));
    sources.extend(KNOWLEDGE.switches().map(|row| (row.variables[0].0, row.source)));
    sources.extend(signatures::ALL.iter().map(|row| (row.example, row.source)));
    sources.extend(packages::FAMILIES.iter().map(|row| (row.install, row.source)));
    sources.extend(system::ALL.iter().map(|list| (list.names[0], list.source)));
    for (row, source) in sources {
        assert!(!source.is_empty(), "{row} has no source");
    }
}

#[test]
fn no_two_rows_claim_one_thing() {
    let vendors = || KNOWLEDGE.vendors.iter();
    assert!(are_distinct(RULES.iter().map(|rule| rule.code)));
    assert!(are_distinct(KNOWLEDGE.variables.iter().map(|variable| variable.name)));
    assert!(are_distinct(vendors().map(|vendor| vendor.name)));
    assert!(are_distinct(vendors().filter_map(|vendor| vendor.runtime.platform)));
    assert!(are_distinct(vendors().filter_map(|vendor| vendor.gpus.as_ref()?.pci_id)));
    for vendor in vendors() {
        for library in vendor.runtime.libraries {
            assert_eq!(KNOWLEDGE.vendor_of(&(*library).into()), Some(vendor), "{library}");
        }
    }
}

#[test]
fn every_vendor_can_be_recognised_and_registered() {
    for vendor in KNOWLEDGE.vendors {
        let (runtime, name) = (&vendor.runtime, vendor.name);
        let has_driver = !runtime.libraries.is_empty() || runtime.platform.is_some();
        assert!(has_driver || vendor.gpus.is_some(), "{name} has neither a driver nor GPUs");
        assert_eq!(has_driver, !runtime.icd.is_empty(), "{name}'s driver needs an entry's name");
        assert!(runtime.companions.iter().all(|group| !group.is_empty()), "{name}'s companions");
        let Some(gpus) = &vendor.gpus else { continue };
        assert!(gpus.pci_id.is_some() || !gpus.compatible.is_empty(), "{name} is on no bus");
        let has_kernel_driver = !gpus.kernel_drivers.is_empty() || !gpus.mesa_drivers.is_empty();
        assert!(has_kernel_driver, "{name}'s GPUs need `kernel_drivers` or `mesa_drivers`");
        assert!(gpus.nodes.iter().all(|node| node.starts_with("/dev/")), "{name}'s nodes");
    }
}

#[test]
fn a_package_has_one_plain_name_in_a_distribution() {
    let mut all: Vec<Package> = vec![packages::LOADER, packages::LOADER_LINK, packages::LINKER];
    all.extend(KNOWLEDGE.vendors.iter().map(|vendor| vendor.runtime.package));
    for package in all {
        assert!(are_distinct(package.iter().map(|(distribution, _)| format!("{distribution:?}"))));
        let is_plain =
            |character: char| character.is_ascii_alphanumeric() || "-. ".contains(character);
        assert!(package.iter().all(|(_, name)| !name.is_empty() && name.chars().all(is_plain)));
    }
}

#[test]
fn each_signature_is_the_one_that_its_example_fits() {
    for signature in signatures::ALL {
        let found = signatures::of_line(signature.example).map(|found| found.phrases);
        assert_eq!(found, Some(signature.phrases), "{}", signature.example);
    }
}
