//! Rules about a driver's file and the files that it needs.

pub mod dependency_incompatible;
pub mod dependency_missing;
pub mod library_damaged;
pub mod library_missing;
pub mod library_wrong_arch;
mod newer_copy;
pub mod not_an_icd;

use crate::rules::prelude::*;
use picocl_diag_model::facts::Defect;

/// The drivers in use whose files show a defect. One that loaded all the same has none.
pub fn defective<'c>(case: &'c Case<'_>) -> impl Iterator<Item = (&'c Driver, &'c Defect)> {
    let unloaded = case.in_use().filter(|driver| !driver.loaded());
    unloaded.filter_map(|driver| Some((driver, driver.library.defect.as_ref()?)))
}

/// The candidate for a driver that cannot start.
fn cannot_start(driver: &Driver, message: impl Into<String>) -> Candidate<'_> {
    Candidate::new(Stage::Library, Impact::StopsDriver(driver), driver.label(), message)
        .blames(driver)
}
