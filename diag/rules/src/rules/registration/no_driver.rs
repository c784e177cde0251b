//! No driver is registered.

use super::leftovers;
use crate::fixes::conda_prefix;
use crate::knowledge::packages;
use crate::rules::prelude::*;
use picocl_diag_model::facts::RegistryKey;

pub const RULE: Rule = Rule {
    code: "no-driver",
    explanation: "\
No OpenCL driver is registered, so programs find no platform (error -1001). The loader and the \
headers are not a driver.

Install the OpenCL runtime of your GPU's vendor, or PoCL to run on the CPU.",
    experiments: no_experiments,
    candidates,
};

/// Whether some driver is registered by an entry that is sound and is no leftover.
pub fn has_any(case: &Case<'_>) -> bool {
    case.in_use().any(|driver| {
        let mut entries = case.entries(driver);
        driver.role == Role::BuiltIn
            || entries.any(|entry| entry.flaw.is_none() && leftovers::mark(case, entry).is_none())
    })
}

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    if case.any_passed || has_any(case) {
        return Vec::new();
    }
    let search = &case.facts.search;
    let place = match (&search.directory, &search.redirected_by) {
        (Some(directory), _) => directory.to_string(),
        (None, Some(variable)) => variable.clone(),
        (None, None) => RegistryKey::Vendors.path().into(),
    };
    let (advice, step) = match conda_prefix(case) {
        Some(prefix) => (
            format!(
                "Install a driver into the environment, such as PoCL to run on the CPU. It sees a GPU vendor's runtime in the system only with {}.",
                packages::CONDA_LINK
            ),
            Some(packages::install_in_conda(packages::CONDA_POCL, prefix)),
        ),
        None => (
            "Install the OpenCL runtime of your GPU's vendor, or PoCL to run on the CPU.".into(),
            packages::install(packages::POCL, &case.facts.host),
        ),
    };
    vec![
        Candidate::new(Stage::Fallback, Impact::Breaks, place, "no OpenCL driver is registered")
            .about(Symptom::NoDevice)
            .evidence(
                search
                    .redirected_by
                    .iter()
                    .map(|it| format!("{it} decides where the loader looks")),
            )
            .fix(advice, step),
    ]
}
