//! The rules, a file each.

pub mod driver;
mod host;
mod library;
pub mod loader;
mod program;
pub mod registration;
mod spares;
mod subject;
mod surroundings;
pub mod unexplained_failure;

use prelude::*;

/// What nearly every rule needs.
mod prelude {
    pub use super::{Rule, no_experiments};
    pub use crate::candidate::{Candidate, Impact, Stage};
    pub use crate::case::{Case, vendor_of};
    pub use crate::symptom::Symptom;
    pub use picocl_diag_model::OsText;
    pub use picocl_diag_model::action::Action;
    pub use picocl_diag_model::evidence::{Driver, Role};
    pub use picocl_diag_model::experiment::{Change, Experiment, Work};
    pub use picocl_diag_model::finding::Certainty;
    pub use picocl_diag_model::run::Run;
}

/// One kind of finding: the experiments that would show it, and how to tell it from the evidence.
#[derive(Clone, Copy)]
pub struct Rule {
    /// The code of its findings.
    pub code: &'static str,
    /// What the finding means, its causes and its fixes, in Markdown.
    pub explanation: &'static str,
    /// The experiments that it wants, given the evidence so far. Each is run only once.
    pub(crate) experiments: fn(&Case<'_>) -> Vec<Experiment>,
    /// The findings that it proposes.
    pub(crate) candidates: for<'c> fn(&'c Case<'_>) -> Vec<Candidate<'c>>,
}

/// For a rule that needs only what every inspection gathers.
pub fn no_experiments(_: &Case<'_>) -> Vec<Experiment> {
    Vec::new()
}

/// Every rule. Their order means nothing.
pub const ALL: &[Rule] = &[
    driver::build_failed::RULE,
    driver::cache_unusable::RULE,
    driver::check_incomplete::RULE,
    driver::companion_missing::RULE,
    driver::context_failed::RULE,
    driver::device_busy::RULE,
    driver::devices_disabled::RULE,
    driver::driver_crash::RULE,
    driver::driver_hang::RULE,
    driver::driver_intermittent::RULE,
    driver::linker_missing::RULE,
    driver::no_devices::RULE,
    driver::profiling_unreliable::RULE,
    driver::query_invalid::RULE,
    driver::run_failed::RULE,
    driver::wrong_result::RULE,
    host::gpu_unsupported::RULE,
    host::gpu_without_runtime::RULE,
    host::kernel_driver_unbound::RULE,
    host::kernel_module_mismatch::RULE,
    host::node_missing::RULE,
    host::node_permission::RULE,
    host::unsupported_environment::RULE,
    library::dependency_incompatible::RULE,
    library::dependency_missing::RULE,
    library::library_damaged::RULE,
    library::library_missing::RULE,
    library::library_wrong_arch::RULE,
    library::not_an_icd::RULE,
    loader::driver_conflict::RULE,
    loader::empty_first_platform::RULE,
    loader::env_override::RULE,
    loader::layer_broken::RULE,
    loader::loader_dispatch::RULE,
    loader::loader_drops_driver::RULE,
    loader::loader_link_missing::RULE,
    loader::loader_shadowed::RULE,
    loader::no_loader::RULE,
    program::program_call_failed::RULE,
    program::program_conflict::RULE,
    program::program_failed::RULE,
    program::program_fell_back::RULE,
    registration::duplicate_driver::RULE,
    registration::icd_ignored::RULE,
    registration::icd_malformed::RULE,
    registration::icd_names_loader::RULE,
    registration::icd_unreadable::RULE,
    registration::leftover_test_entry::RULE,
    registration::no_driver::RULE,
    registration::unregistered_driver::RULE,
    subject::conditions_not_taken::RULE,
    subject::subject_differs::RULE,
    subject::unit_setting::RULE,
    surroundings::env_breaks_driver::RULE,
    surroundings::file_unreachable::RULE,
    surroundings::resource_limit::RULE,
    surroundings::sandbox_denied::RULE,
    unexplained_failure::RULE,
];
