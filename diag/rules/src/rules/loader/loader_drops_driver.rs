//! A driver that works alone, and that the loader leaves out.

use crate::fixes::registered_in;
use crate::rules::prelude::*;
use picocl_diag_model::facts::LoaderKind;
use picocl_diag_model::run::IcdPart;
use picocl_diag_model::variables::ASSUME_ICD;

pub const RULE: Rule = Rule {
    code: "loader-drops-driver",
    explanation: "\
The driver works when loaded directly, but the loader does not show its devices to programs. \
Loaders insist on different parts of `cl_khr_icd`: ocl-icd wants the extension listed and \
`clGetPlatformInfo` exported, and Khronos loaders want `clIcdGetPlatformIDsKHR` by lookup. All \
want an answer to the suffix query.

Update the driver and the loader. `OCL_ICD_ASSUME_ICD_EXTENSION=1` waives ocl-icd's two checks.",
    experiments: no_experiments,
    candidates,
};

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    case.in_use()
        .filter(|driver| case.is_lost(driver))
        .map(|driver| candidate(case, driver))
        .collect()
}

fn candidate<'c>(case: &Case<'_>, driver: &Driver) -> Candidate<'c> {
    let lacks = |part| driver.platforms().any(|platform| platform.lacks.contains(&part));
    let kind = case.facts.loader().map(|loader| loader.kind);
    let is_strict = kind == Some(LoaderKind::OclIcd) && !case.environment().has(ASSUME_ICD);
    let (reason, can_be_waived) = if lacks(IcdPart::Suffix) {
        ("it does not answer CL_PLATFORM_ICD_SUFFIX_KHR, which every loader needs", false)
    } else if is_strict && lacks(IcdPart::Extension) {
        ("it does not list cl_khr_icd, which ocl-icd needs", true)
    } else if is_strict && lacks(IcdPart::InfoSymbol) {
        (
            "it offers clGetPlatformInfo only in its dispatch table, and ocl-icd needs it by name",
            true,
        )
    } else if kind.is_some_and(LoaderKind::follows_khronos) && lacks(IcdPart::ListLookup) {
        (
            "it offers clIcdGetPlatformIDsKHR only as a symbol, and this loader needs it by lookup",
            false,
        )
    } else if driver.platforms().any(|platform| platform.icd2) {
        ("it follows ICD 2.0, which suggests that the loader is too old for it", false)
    } else {
        (
            "the cause is not known: no rule of this loader, layer or other driver accounts for it",
            false,
        )
    };
    let message = "the driver works alone, but programs do not see its devices";
    let candidate = Candidate::new(Stage::Loader, Impact::Breaks, driver.label(), message)
        .about(Symptom::Unlisted(driver.index))
        .evidence([reason])
        .evidence(registered_in(case, driver));
    if can_be_waived {
        let waive = Action::Set(ASSUME_ICD.into(), Some("1".into()));
        candidate.fix("Update the driver. Until then, waive the check.", [waive])
    } else {
        candidate.fix("Update the driver and the loader.", [])
    }
}
