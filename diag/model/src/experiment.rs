//! Experiments: runs that a rule asks for, most of them with one condition changed.

use crate::OsText;
use crate::run::Run;
use crate::subject::Resource;
use serde::{Deserialize, Serialize};

/// A run that a rule asks for. The rule finds the result again by the same value.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Experiment {
    /// What to enter.
    pub target: Target,
    /// What to do there.
    pub work: Work,
    /// How the conditions differ from the subject's.
    pub changes: Vec<Change>,
}

/// What an experiment enters.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Target {
    /// The driver with this index in the evidence, alone and directly.
    Driver(usize),
    /// The loader, as a program does. The work is done on the platforms with these numbers.
    Loader(Vec<usize>),
}

/// What an experiment does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Work {
    /// Lists the platforms and devices.
    List,
    /// Also runs the reference check.
    Check,
}

/// One changed condition.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Change {
    /// This variable has this value, or with `None` is unset.
    Variable(String, Option<OsText>),
    /// This variable names a new, empty directory that the child can write to.
    FreshDirectory(String),
    /// The driver with this index is loaded and listed first.
    After(usize),
    /// The loader finds no driver.
    NoDrivers,
    /// The loader loads no layer.
    NoLayers,
    /// The loader loads only the layer with this index.
    OnlyLayer(usize),
    /// The limit on this resource is this, or with `None` there is none.
    Limit(Resource, Option<u64>),
    /// The library with this name or path is loaded first, as in a program that links to it.
    Preload(OsText),
    /// This file seems not to exist. That takes watching.
    Hide(OsText),
    /// Nothing changes, and the run's system calls are watched.
    Watch,
    /// Nothing changes. The number tells one repeat of a run from another.
    Attempt(u32),
}

/// An experiment that has been run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trial {
    /// What was asked for.
    pub experiment: Experiment,
    /// What came of it.
    pub run: Run,
}

impl Experiment {
    /// Work on one driver, under the subject's conditions.
    pub fn on_driver(index: usize, work: Work) -> Self {
        Self { target: Target::Driver(index), work, changes: Vec::new() }
    }

    /// A look at all that the loader lists.
    pub fn view() -> Self {
        Self { target: Target::Loader(Vec::new()), work: Work::List, changes: Vec::new() }
    }

    /// The same, with one more condition changed.
    pub fn with(mut self, change: Change) -> Self {
        self.changes.push(change);
        self
    }
}
