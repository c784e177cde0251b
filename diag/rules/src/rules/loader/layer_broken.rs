//! A layer that does not load, or that spoils what works without it.

use super::{
    all_unlisted, check_through_loader, failed_check, failures, is_view_spoiled, loaded_together,
};
use crate::rules::prelude::*;
use picocl_diag_model::facts::{Layer, LayerEntry};
use picocl_diag_model::run::Refusal;
use picocl_diag_model::variables::LEGACY_LAYERS;

pub const RULE: Rule = Rule {
    code: "layer-broken",
    explanation: "\
A layer, named in a `.lay` file or in `OPENCL_LAYERS`, is missing or is not a layer, so the \
loader skips it in silence. It does so too with a layer that lacks the function that it calls: \
`clInitLayerWithProperties` for the Khronos loader since May 2026, `clInitLayer` for the others. Or it crashes, hangs, hides devices or fails the reference check. \
`diag` proves the second kind by going through the loader with layers and with none.

Remove the layer's entry, or reinstall the tool that it belongs to.",
    experiments,
    candidates,
};

fn view_without_layers() -> Experiment {
    Experiment::view().with(Change::NoLayers)
}

fn view_with_only(layer: usize) -> Experiment {
    Experiment::view().with(Change::OnlyLayer(layer))
}

/// The check through the loader once more, with no layer, if it failed with some.
pub(super) fn check_without_layers(case: &Case<'_>) -> Option<Experiment> {
    if case.facts.layers.is_empty() || failed_check(case).is_none() {
        return None;
    }
    Some(check_through_loader(case)?.with(Change::NoLayers))
}

fn experiments(case: &Case<'_>) -> Vec<Experiment> {
    let mut experiments = Vec::from_iter(check_without_layers(case));
    if is_view_spoiled(case) && !case.facts.layers.is_empty() {
        experiments.push(view_without_layers());
        experiments.extend((0..case.facts.layers.len()).map(view_with_only));
    }
    experiments
}

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let mut candidates = Vec::from_iter(spoils_the_check(case));
    let is_fine_without =
        case.trial(&view_without_layers()).is_some_and(|view| harm(case, view).is_none());
    for (index, layer) in case.facts.layers.iter().enumerate() {
        let alone = case.layers.get(index).filter(|run| !run.is_cut_short());
        let view = case.trial(&view_with_only(index)).filter(|_| is_fine_without);
        if let Some(harm) = view.and_then(|view| harm(case, view)) {
            let proof = "without layers, programs see every device";
            candidates.push(broken(layer, &harm).proven_by([proof]).explains(all_unlisted(case)));
        } else if let Some(fault) = own_fault(layer, alone) {
            candidates.push(broken(layer, &fault));
        } else {
            candidates.extend(alone.and_then(|run| cannot_be_started(case, layer, run)));
        }
    }
    candidates
}

fn broken<'c>(layer: &Layer, fault: &str) -> Candidate<'c> {
    Candidate::new(
        Stage::Layer,
        Impact::Breaks,
        layer.library.label(),
        format!("this layer does not work: {fault}"),
    )
    .evidence([format!("named in {}", layer.source)])
    .fix(
        "Remove it, or reinstall the tool that it belongs to.",
        [Action::Disable(layer.source.clone())],
    )
}

/// What is wrong with a view, as something that a layer does.
fn harm(case: &Case<'_>, view: &Run) -> Option<String> {
    match &view.breakdown {
        Some(breakdown) => Some(format!("with it, a program {breakdown}")),
        None if loaded_together(case).any(|it| it.is_lost_in(view)) => {
            Some("it hides devices".into())
        }
        None => None,
    }
}

/// What is wrong with a layer when it is loaded alone or, in an image, with its files.
fn own_fault(layer: &Layer, alone: Option<&Run>) -> Option<String> {
    let defect = layer.library.defect.as_ref().map(ToString::to_string);
    let Some(run) = alone else { return defect };
    match (&run.breakdown, &run.refusal) {
        (Some(breakdown), _) => defect.or(Some(format!("it {breakdown}"))),
        (_, Some(Refusal::Open(reason) | Refusal::NotIcd { reason, .. })) => {
            defect.or(Some(reason.clone()))
        }
        _ => None,
    }
}

/// A sound layer that lacks the function that this loader starts layers with.
fn cannot_be_started<'c>(case: &Case<'_>, layer: &Layer, alone: &Run) -> Option<Candidate<'c>> {
    let is_on = |value: &OsText| ["1", "T", "true", "True"].contains(&value.as_str());
    let is_legacy = case.environment().get(LEGACY_LAYERS).is_some_and(is_on);
    let called = if is_legacy { LayerEntry::Plain } else { case.facts.loader()?.layer_entry };
    if alone.opened.as_ref()?.layer_entries.contains(&called) {
        return None;
    }
    let message =
        format!("this layer lacks {}, so the loader skips it", called.name().to_string_lossy());
    let candidate = Candidate::new(Stage::Layer, Impact::Breaks, layer.library.label(), message)
        .evidence([format!("named in {}", layer.source)]);
    Some(match called {
        LayerEntry::WithProperties => candidate.fix(
            "Update the layer. Until then, have the loader start layers in the old way.",
            [Action::Set(LEGACY_LAYERS.into(), Some("1".into()))],
        ),
        LayerEntry::Plain => {
            candidate.fix("Use it with a Khronos loader from May 2026 or later.", [])
        }
    })
}

/// Blames the layers for devices that pass through the loader only without them.
fn spoils_the_check<'c>(case: &Case<'_>) -> Option<Candidate<'c>> {
    case.trial(&check_without_layers(case)?).filter(|run| run.is_healthy())?;
    let layers = &case.facts.layers;
    let message = "a device passes directly and fails through the layers";
    Some(
        Candidate::new(Stage::Layer, Impact::Breaks, layers.first()?.library.label(), message)
            .about(Symptom::FailsThroughLoader)
            .evidence(failures(failed_check(case)?))
            .proven_by(["without layers, it passes through the loader"])
            .evidence(
                layers
                    .iter()
                    .map(|layer| format!("{} names {}", layer.source, layer.library.label())),
            )
            .fix(
                "Remove the layers, then add them back one by one.",
                layers.iter().map(|layer| Action::Disable(layer.source.clone())),
            ),
    )
}
