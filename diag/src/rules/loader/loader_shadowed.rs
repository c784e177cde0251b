use crate::action::Action;
use crate::evidence::{Driver, Evidence, Role};
use crate::facts::{Loader, LoaderKind, Source, Standing};
use crate::finding::{Finding, Severity};
use crate::rules::{Findings, Rule, Symptom, is_needed, proof, register};
use crate::text::shown;

pub const RULE: Rule = Rule {
    code: "loader-shadowed",
    explanation: "\
Programs get another `libOpenCL` than the system's, typically from CUDA, conda, oneAPI or \
`/usr/local`. That is a note while it does the same job. It is a warning when it exports an older \
API than the devices have, so that newer programs do not start. It is an error when it hides \
working drivers: conda's loader reads only its own vendors directory, and a vendor's own library \
reads none.

Put the system's loader first, or remove the copy. In conda, install `ocl-icd-system`. If the \
system's own loader is the old one, update it and do not remove it.",
    check,
};

/// Whether it is in the system's own library directory, where every program relies on it.
fn is_the_systems(loader: &Loader) -> bool {
    let path = shown(loader.library.label()).to_lowercase();
    let names: Vec<_> = path.split(['/', '\\']).collect();
    match names[..] {
        [.., "system32" | "syswow64", _] => true,
        ["", "usr" | "vendor" | "system", lib, _] | ["", lib, _] => lib.starts_with("lib"),
        ["", "usr", "lib", target, _] | ["", "lib", target, _] => target.contains("-linux-"),
        _ => false,
    }
}

fn check(evidence: &Evidence, findings: &mut Findings) {
    let facts = &evidence.facts;
    let Some(loader) = facts.loader().filter(|_| !findings.explain(Symptom::Application)) else {
        return;
    };
    let exported = evidence
        .application
        .as_ref()
        .and_then(|view| view.opened.as_ref())
        .map(|opened| opened.api_level.as_deref().unwrap_or("none"));
    let versions = evidence
        .runs()
        .flat_map(|(_, run)| &run.platforms)
        .filter_map(|platform| picocl::Version::parse(platform.version.as_bytes()));
    let wanted = versions.max().map(|version| version.min(picocl::Version::V3_0).to_string());
    let outdated = exported
        .zip(wanted)
        .filter(|(exported, wanted)| *exported == "none" || *exported < wanted.as_str());
    let is_unseen = |driver: &&Driver| match driver.role {
        Role::Spare => {
            facts.search.redirected_by.is_none()
                && evidence.entries(driver).any(|entry| entry.standing == Standing::Hidden)
                && is_needed(evidence, driver)
        }
        Role::Registered => {
            (!loader.kind.is_icd_loader() || (outdated.is_some() && facts.loaders.len() > 1))
                && driver.passed()
                && evidence.is_lost(driver)
        }
        _ => false,
    };
    let unseen: Vec<_> = evidence.drivers.iter().filter(is_unseen).collect();
    // Of the places that Windows itself maintains, only the OpenCLOn12 package is ever hidden.
    let misses_package = unseen.iter().flat_map(|driver| evidence.entries(driver)).any(|entry| {
        entry.standing == Standing::Hidden && matches!(entry.source, Source::System(_))
    });

    let (severity, message) = match outdated {
        _ if loader.kind == LoaderKind::Wine => (
            Severity::Note,
            "Wine takes its platforms from the host, and ignores drivers in the registry".into(),
        ),
        _ if misses_package => (
            Severity::Error,
            "this loader is too old to find OpenCLOn12, which is installed".into(),
        ),
        Some(_) if !unseen.is_empty() && facts.loaders.len() > 1 => (
            Severity::Error,
            "this old loader wins the search, and misses registered drivers".into(),
        ),
        _ if !unseen.is_empty() && loader.kind == LoaderKind::Vendor => (
            Severity::Error,
            "this OpenCL library is one vendor's own, and hides the registered drivers".into(),
        ),
        _ if !unseen.is_empty() => (
            Severity::Error,
            format!(
                "this loader reads only {}, and misses the system's drivers",
                shown(&loader.vendors)
            ),
        ),
        _ if facts.loaders.len() < 2 => return,
        Some((exported, wanted)) => (
            Severity::Warning,
            format!(
                "this loader wins the search, and its API level is {exported} where the drivers have {wanted}"
            ),
        ),
        // A copy further down the search path takes nothing from the system's own loader.
        None if is_the_systems(loader) => return,
        None => (
            Severity::Note,
            format!("this loader wins the search over {}", shown(facts.loaders[1].library.label())),
        ),
    };
    let path = loader.library.label();
    let (advice, actions) = match &loader.library.relies_on {
        _ if loader.kind == LoaderKind::Wine => {
            ("Nothing. To add a driver, install it on the host.", Vec::new())
        }
        _ if loader.kind.is_icd_loader()
            && !misses_package
            && unseen.iter().any(|driver| driver.role == Role::Spare) =>
        {
            (
                "Register the drivers for this loader too.",
                unseen.iter().flat_map(|driver| register(evidence, driver, None)).collect(),
            )
        }
        _ if is_the_systems(loader) => (
            "Install a current ICD loader in its place. On Windows, a GPU driver update brings one.",
            Vec::new(),
        ),
        Some(variable) if facts.loaders.len() > 1 => {
            let rest = path.parent().and_then(|directory| facts.host.without(variable, directory));
            ("Take it off the search path.", vec![Action::Set(variable.clone(), rest)])
        }
        _ if !facts.loaders.iter().any(is_the_systems) => (
            "Let programs get the system's ICD loader instead. Install it if there is none.",
            Vec::new(),
        ),
        _ => (
            "Remove this copy, so that programs get the system's ICD loader. On Linux, then run ldconfig.",
            Vec::new(),
        ),
    };
    let finding = Finding::new(severity, shown(path), message)
        .evidence(facts.loaders.iter().skip(1).map(|other| {
            format!("it shadows {} ({})", shown(other.library.label()), other.kind.name())
        }))
        .evidence(unseen.iter().filter_map(|driver| proof(driver)))
        .fix(advice, actions);
    findings.add(finding, (severity == Severity::Error).then_some(Symptom::NothingWorks));
    findings.cover(unseen.iter().map(|driver| Symptom::Unlisted(driver.index)));
    unseen
        .iter()
        .filter(|driver| driver.role == Role::Spare)
        .for_each(|driver| findings.excuse(driver));
}
