//! What a child process is asked to do.

use crate::OsText;
use crate::experiment::Work;
use crate::facts::ProgramCopy;
use crate::run::{Device, DeviceKind, Step};
use crate::subject::{Account, Resource};
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// One child's work.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    /// The library to enter.
    pub library: OsText,
    /// Drivers to load and list first, to see whether the library survives beside them.
    pub loaded_first: Vec<OsText>,
    /// How to enter it.
    pub route: Route,
    /// What to do with its devices.
    pub task: Task,
    /// The devices to do it on; all if empty.
    pub devices: Vec<Selector>,
    /// The number that programs know the library's first platform by.
    pub first_platform: usize,
    /// Variables to set, or with `None` to remove, on top of the subject's.
    pub variables: Vec<(String, Option<OsText>)>,
    /// Variables to point at the child's private directory.
    pub fresh_directories: Vec<String>,
    /// Limits to set on top of the subject's, or with `None` to lift.
    pub limits: Vec<(Resource, Option<u64>)>,
    /// Libraries to load before all else, as in a program that links to them.
    pub preloaded: Vec<OsText>,
    /// The subject's program's copies of libraries. Each is loaded next, unless its name is taken.
    pub from_program: Vec<ProgramCopy>,
    /// Directories in which that program's loader finds drivers by their bare names.
    pub library_directories: Vec<OsText>,
    /// Whether its system calls are watched.
    pub is_watched: bool,
    /// Files that a watched run does not find.
    pub hidden: Vec<OsText>,
    /// Where it hung before, if it repeats a run that did. It is then given less time.
    pub earlier_hang: Option<Hang>,
    /// Whether it is so short that it may wait a moment for a free processor.
    pub can_wait: bool,
    /// The account to do it as, if not the subject's. Only root can ask for one, and only on Unix.
    pub account: Option<Account>,
}

/// Where a run hung.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hang {
    /// The step that never returned.
    pub step: Step,
    /// How long the run took to get there.
    pub reached_after: Duration,
    /// How long the step was given.
    pub waited: Duration,
}

/// How a library is entered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Route {
    /// As a loader enters a driver.
    Driver {
        /// Whether every symbol must resolve at once, as Khronos loaders demand.
        bind_now: bool,
    },
    /// As a program enters `libOpenCL`.
    Application {
        /// Whether that is an ICD loader, and not one vendor's own library.
        icd_loader: bool,
    },
    /// As a loader accepts a layer.
    Layer,
    /// With calls on objects of our own, to see what a loader passes on.
    Dispatch,
}

/// What to do with the devices, after listing them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Task {
    /// Nothing more.
    List,
    /// Run the reference check.
    Check,
    /// Run the reference check, and then the deeper tests.
    Thorough,
    /// Build and run the built-in functions with these names.
    BuiltIns(Vec<String>),
    /// Take the measurements with these names, or all.
    Bench(Vec<String>),
    /// Read the properties whose names hold one of these, or all.
    Info(Vec<String>),
    /// Build a user's program.
    Build(Source),
}

/// A user's program.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    /// The main file's text.
    pub text: String,
    /// Files for the child's directory, each a name and its text.
    pub headers: Vec<(String, String)>,
    /// What the compiler may call each file in its log, and the user's name for it.
    pub aliases: Vec<(String, String)>,
    /// The compiler's options.
    pub options: String,
    /// Whether its binary is wanted.
    pub export: bool,
}

/// A way of choosing devices.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Selector {
    /// A platform's number, and one of its devices or all.
    Place(usize, Option<usize>),
    /// A type of device.
    Kind(DeviceKind),
    /// Part of the device's name or vendor, in lower case.
    Name(String),
    /// The file that holds its platform's code.
    Origin(OsText),
}

impl Job {
    /// A job for every device, under the subject's conditions.
    pub fn new(library: impl Into<OsText>, route: Route, task: Task) -> Self {
        Self {
            library: library.into(),
            loaded_first: Vec::new(),
            route,
            task,
            devices: Vec::new(),
            first_platform: 0,
            variables: Vec::new(),
            fresh_directories: Vec::new(),
            limits: Vec::new(),
            preloaded: Vec::new(),
            from_program: Vec::new(),
            library_directories: Vec::new(),
            is_watched: false,
            hidden: Vec::new(),
            earlier_hang: None,
            can_wait: false,
            account: None,
        }
    }

    /// The same, with a variable set, or with `None` removed.
    pub fn with(mut self, variable: &str, value: Option<OsText>) -> Self {
        self.variables.push((variable.into(), value));
        self
    }
}

impl From<Work> for Task {
    fn from(work: Work) -> Self {
        match work {
            Work::List => Self::List,
            Work::Check => Self::Check,
        }
    }
}

impl std::str::FromStr for Selector {
    type Err = std::convert::Infallible;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.to_lowercase();
        if let Some((platform, device)) = text.split_once(':')
            && let (Ok(platform), Ok(device)) = (platform.parse(), device.parse())
        {
            return Ok(Self::Place(platform, Some(device)));
        }
        // A larger number is a model, such as 4090.
        if let Ok(platform @ ..256) = text.parse::<usize>() {
            return Ok(Self::Place(platform, None));
        }
        let kind = DeviceKind::ALL.into_iter().find(|kind| kind.name() == text);
        Ok(kind.map_or(Self::Name(text), Self::Kind))
    }
}

impl Selector {
    /// Whether it picks `device`, which is number `index` of platform number `platform`. That
    /// platform's code is in `origin`.
    pub fn matches(
        &self,
        platform: usize,
        origin: Option<&OsText>,
        index: usize,
        device: &Device,
    ) -> bool {
        match self {
            Self::Origin(file) => origin == Some(file),
            Self::Place(wanted, wanted_index) => {
                *wanted == platform && wanted_index.is_none_or(|wanted| wanted == index)
            }
            Self::Kind(kind) => device.claims(*kind),
            Self::Name(part) => {
                [&device.name, &device.vendor].iter().any(|text| text.to_lowercase().contains(part))
            }
        }
    }
}
