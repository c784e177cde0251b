use crate::action::Action;
use crate::evidence::{Change, Evidence};
use crate::facts::{Layer, LayerEntry};
use crate::finding::Finding;
use crate::known::variables::LEGACY_LAYERS;
use crate::probe::record::{Refusal, Run};
use crate::rules::{Findings, Rule, Symptom};
use crate::text::shown;

pub const RULE: Rule = Rule {
    code: "layer-broken",
    explanation: "\
A layer, named in a `.lay` file or in `OPENCL_LAYERS`, is missing or is not a layer, so the \
loader skips it in silence. It does so too with a layer that lacks the function that it calls: \
`clInitLayerWithProperties` for the Khronos loader since May 2026, `clInitLayer` for the others. Or it crashes, hangs, hides devices or fails the reference check. \
`diag` proves the second kind by going through the loader with layers and with none.

Remove the layer's entry, or reinstall the tool that it belongs to.",
    check,
};

fn check(evidence: &Evidence, findings: &mut Findings) {
    check_through_layers(evidence, findings);
    let spoils = |view: &Run| {
        let hides = evidence
            .in_use()
            .any(|driver| evidence.effective(driver).next().is_some() && driver.is_lost_in(view));
        view.breakdown
            .as_ref()
            .map(|breakdown| format!("with it, a program {breakdown}"))
            .or(hides.then(|| "it hides devices".into()))
    };
    let is_fine_without =
        evidence.trial(&Change::Layer(None)).is_some_and(|view| spoils(view).is_none());
    for (index, layer) in evidence.facts.layers.iter().enumerate() {
        let harm = evidence
            .trial(&Change::Layer(Some(index)))
            .filter(|_| is_fine_without)
            .and_then(spoils);
        let Some(fault) = harm.clone().or_else(|| own_fault(layer, evidence.layers.get(index)))
        else {
            check_entry(evidence, findings, index);
            continue;
        };
        let finding = Finding::error(
            shown(layer.library.label()),
            format!("this layer does not work: {fault}"),
        )
        .evidence([format!("named in {}", layer.source)])
        .evidence(harm.as_ref().map(|_| "proven: without layers, programs see every device"))
        .fix(
            "Remove it, or reinstall the tool that it belongs to.",
            [Action::Disable(layer.source.clone())],
        );
        let unlisted = evidence.drivers.iter().map(|driver| Symptom::Unlisted(driver.index));
        findings.add(finding, unlisted.chain([Symptom::Application]).filter(|_| harm.is_some()));
    }
}

/// Reports a sound layer that this loader cannot start.
fn check_entry(evidence: &Evidence, findings: &mut Findings, index: usize) {
    let opened = evidence.layers.get(index).and_then(|run| run.opened.as_ref());
    let (Some(loader), Some(opened)) = (evidence.facts.loader(), opened) else { return };
    let forced = evidence.facts.host.variables.get(LEGACY_LAYERS);
    let is_forced =
        forced.is_some_and(|value| ["1", "T", "true", "True"].iter().any(|on| value == on));
    let called = if is_forced { LayerEntry::Plain } else { loader.layer_entry };
    if opened.layer_entries.contains(&called) {
        return;
    }
    let layer = &evidence.facts.layers[index];
    let name = called.name().to_string_lossy();
    let finding = Finding::error(
        shown(layer.library.label()),
        format!("this layer lacks {name}, so the loader skips it"),
    )
    .evidence([format!("named in {}", layer.source)]);
    let finding = match called {
        LayerEntry::WithProperties => finding.fix(
            "Update the layer. Until then, have the loader start layers in the old way.",
            [Action::Set(LEGACY_LAYERS.into(), Some("1".into()))],
        ),
        LayerEntry::Plain => {
            finding.fix("Use it with a Khronos loader from May 2026 or later.", [])
        }
    };
    findings.add(finding, []);
}

/// Blames the layers for devices that pass directly and fail through the loader.
fn check_through_layers(evidence: &Evidence, findings: &mut Findings) {
    let (Some(first), Some(fault)) =
        (evidence.facts.layers.first(), super::fault_through_loader(evidence, findings))
    else {
        return;
    };
    if !evidence.trial(&Change::CheckedWithoutLayers).is_some_and(Run::is_healthy) {
        return;
    }
    let finding = Finding::error(
        shown(first.library.label()),
        "a device passes directly and fails through the layers",
    )
    .evidence(fault)
    .evidence(["proven: without layers, it passes through the loader"])
    .evidence(
        evidence
            .facts
            .layers
            .iter()
            .map(|layer| format!("{} names {}", layer.source, shown(layer.library.label()))),
    )
    .fix(
        "Remove the layers, then add them back one by one.",
        evidence.facts.layers.iter().map(|layer| Action::Disable(layer.source.clone())),
    );
    findings.add(finding, [Symptom::ThroughLoader]);
}

fn own_fault(layer: &Layer, run: Option<&Run>) -> Option<String> {
    let defect = layer.library.defect.as_ref().map(ToString::to_string);
    let Some(run) = run else { return defect };
    match (&run.breakdown, &run.refusal) {
        (Some(breakdown), _) => defect.or(Some(format!("it {breakdown}"))),
        (_, Some(Refusal::Open(reason) | Refusal::NotIcd { reason, .. })) => {
            defect.or(Some(reason.clone()))
        }
        _ => None,
    }
}
