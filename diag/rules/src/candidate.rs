//! Candidates: the findings that a rule proposes, with all that the resolver needs to weigh them.

use crate::case::vendor_of;
use crate::gpu::Gpu;
use crate::symptom::Symptom;
use picocl_diag_model::Finding;
use picocl_diag_model::action::Action;
use picocl_diag_model::evidence::Driver;
use picocl_diag_model::finding::{Certainty, Repair, Severity};

/// Where a cause lies, along a program's way to its first result. Of two candidates for one
/// symptom the earlier wins, since what comes later follows from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// The check itself was not finished.
    Check,
    /// A process, a unit or an account lacks what would make it work.
    Subject,
    /// An entry should not be there at all.
    Leftover,
    /// An entry cannot be read as it was meant.
    Entry,
    /// The loader is absent, or looks in the wrong place.
    Search,
    /// Another loader than the system's wins the search.
    Shadow,
    /// A driver has no entry.
    Registration,
    /// The system offers no OpenCL.
    System,
    /// A failure comes and goes, so that no experiment on it proves anything.
    Chance,
    /// A driver's file, or one that it links to, cannot be loaded.
    Library,
    /// A variable, a directory or a tool keeps a loaded driver from working.
    Setting,
    /// A limit, or a variable that no rule knows, does so.
    Condition,
    /// A GPU has the wrong kernel driver, or none.
    KernelDriver,
    /// The kernel driver is of the wrong release.
    KernelRelease,
    /// A device node does not exist.
    Node,
    /// A device node cannot be opened.
    NodeAccess,
    /// The failing run was seen to be refused a file or a call.
    Watched,
    /// The files look sound, and still do not load as a driver.
    Loading,
    /// A part that the driver is known to need is missing.
    Companion,
    /// The driver itself misbehaves.
    Driver,
    /// No runtime serves a GPU.
    GpuSupport,
    /// A driver cannot list its devices.
    Listing,
    /// A driver that works is registered twice.
    Duplicate,
    /// A layer spoils what works without it.
    Layer,
    /// One driver spoils another.
    Pair,
    /// The loader spoils what works without it.
    Loader,
    /// Nothing more is known than the symptom itself.
    Fallback,
    /// All that `diag` tried works, and the program met trouble all the same.
    Program,
    /// No rule knows the symptom at all.
    Unexplained,
    /// Nothing is wrong, but something is worth saying.
    Remark,
}

/// What a cause does. The resolver makes a severity of it.
#[derive(Clone, Copy)]
pub enum Impact<'e> {
    /// Something that should work does not.
    Breaks,
    /// All works now, but may not for another program or another day.
    Hazard,
    /// Nothing.
    Harmless,
    /// No driver serves this GPU, which may or may not have been wanted.
    LosesGpu(Gpu<'e>),
    /// This driver cannot start, which matters if it has a GPU to serve.
    StopsDriver(&'e Driver),
}

/// A finding that a rule proposes.
pub struct Candidate<'e> {
    /// Its code and severity are for the resolver to fill in.
    pub finding: Finding,
    pub stage: Stage,
    pub impact: Impact<'e>,
    /// It is dropped if there are some, and earlier candidates explain them all.
    pub needless_after: Vec<Symptom>,
    /// What needs no other explanation if this one is kept.
    pub explained: Vec<Symptom>,
}

impl<'e> Candidate<'e> {
    /// `subject` is the file, variable or device at fault, and `message` states the fault alone.
    /// It counts as observed until it is marked otherwise.
    pub fn new(
        stage: Stage,
        impact: Impact<'e>,
        subject: impl ToString,
        message: impl Into<String>,
    ) -> Self {
        let finding = Finding {
            code: "",
            severity: Severity::Error,
            certainty: Certainty::Observed,
            subject: subject.to_string(),
            message: message.into(),
            evidence: Vec::new(),
            advice: String::new(),
            actions: Vec::new(),
            repair: Repair::Manual,
        };
        Self { finding, stage, impact, needless_after: Vec::new(), explained: Vec::new() }
    }

    /// Adds lines of evidence.
    pub fn evidence(mut self, lines: impl IntoIterator<Item = impl ToString>) -> Self {
        self.finding.evidence.extend(lines.into_iter().map(|line| line.to_string()));
        self
    }

    /// Adds the experiments in which the failure went away, in words. Any makes it proven.
    pub fn proven_by(mut self, proofs: impl IntoIterator<Item = impl ToString>) -> Self {
        for proof in proofs {
            self.finding.certainty = Certainty::Proven;
            self.finding.evidence.push(format!("proven: {}", proof.to_string()));
        }
        self
    }

    /// Sets how sure it is. A suspected one must say so in its message too.
    pub fn certainty(mut self, certainty: Certainty) -> Self {
        self.finding.certainty = certainty;
        self
    }

    /// Sets what to do, in words, and the steps that do it.
    pub fn fix(
        mut self,
        advice: impl Into<String>,
        steps: impl IntoIterator<Item = Action>,
    ) -> Self {
        self.finding.advice = advice.into();
        self.finding.actions = steps.into_iter().collect();
        self
    }

    /// Sets a fix that `diag fix` may make by itself, once it is shown to lose no device.
    pub fn repair(
        mut self,
        advice: impl Into<String>,
        steps: impl IntoIterator<Item = Action>,
    ) -> Self {
        self.finding.repair = Repair::Certain;
        self.fix(advice, steps)
    }

    /// Marks it as the explanation of a symptom, which is needless if there is an earlier one.
    pub fn about(self, symptom: Symptom) -> Self {
        self.unless_explained(symptom).explains([symptom])
    }

    /// Marks it as needless once a symptom is explained, although it does not explain that itself.
    pub fn unless_explained(mut self, symptom: Symptom) -> Self {
        self.needless_after.push(symptom);
        self
    }

    /// Marks symptoms as its consequences. With [`Symptom::NoDevice`] among them, even a mild
    /// candidate becomes an error if no device passes and no error says why.
    pub fn explains(mut self, symptoms: impl IntoIterator<Item = Symptom>) -> Self {
        self.explained.extend(symptoms);
        self
    }

    /// Marks it as the reason why a driver does not work, with all that follows from that.
    pub fn blames(self, driver: &Driver) -> Self {
        self.unless_explained(Symptom::Driver(driver.index))
            .excuses([driver])
            .explains([Symptom::NoDevice])
    }

    /// Marks all that is wrong with these drivers as its consequences.
    pub fn excuses<'d>(mut self, drivers: impl IntoIterator<Item = &'d Driver>) -> Self {
        for driver in drivers {
            self.explained.push(Symptom::Driver(driver.index));
            if let Some(vendor) = vendor_of(driver) {
                self.explained.push(Symptom::Gpus(vendor.name));
            }
            if driver.broke_down() || driver.library.is_damaged() {
                self.explained.push(Symptom::LoaderBreakdown);
            }
        }
        self
    }
}
