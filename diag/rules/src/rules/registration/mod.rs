//! Rules about `.icd` files and other registrations.

pub mod duplicate_driver;
pub mod icd_ignored;
pub mod icd_malformed;
pub mod icd_names_loader;
pub mod icd_unreadable;
pub mod leftover_test_entry;
pub mod leftovers;
pub mod no_driver;
pub mod unregistered_driver;

use crate::rules::prelude::*;
use picocl_diag_model::facts::{Effect, Entry, Flaw, Standing};

/// An entry that the loader reads, and that has a flaw.
#[derive(Clone, Copy)]
struct Flawed<'c> {
    index: usize,
    entry: &'c Entry,
    flaw: &'c Flaw,
}

fn flawed_entries<'c>(case: &'c Case<'_>) -> Vec<Flawed<'c>> {
    let mut flawed = Vec::new();
    for (index, entry) in case.facts.entries.iter().enumerate() {
        if let (Standing::Read, Some(flaw)) = (&entry.standing, &entry.flaw) {
            flawed.push(Flawed { index, entry, flaw });
        }
    }
    flawed
}

impl<'c> Flawed<'c> {
    /// The candidate for this flaw, with `details` and then what the loader in use does about it.
    fn candidate(
        self,
        case: &Case<'_>,
        impact: Impact<'c>,
        message: impl Into<String>,
        details: impl IntoIterator<Item = String>,
    ) -> Candidate<'c> {
        let loader = case.facts.loader().map_or("ocl-icd", |loader| loader.name());
        let outcome = match self.flaw.effect {
            Effect::Loads => "loads it here, but other loaders or programs will not",
            Effect::Skips => "skips it",
            Effect::Hangs => "hangs on it, in every program that links to OpenCL",
            Effect::Crashes => "crashes on it, in every OpenCL program",
        };
        let may_be_all = matches!(impact, Impact::Breaks) || self.flaw.effect == Effect::Skips;
        Candidate::new(Stage::Entry, impact, &self.entry.source, message)
            .about(Symptom::Entry(self.index))
            .explains(may_be_all.then_some(Symptom::NoDevice))
            .evidence(details)
            .evidence([format!("{loader} {outcome}")])
    }
}
