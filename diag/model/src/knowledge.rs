//! The form of what is known about vendors and variables. The rules have the tables, and lend them
//! to the inspection so that it knows where to look.

use crate::subject::Environment;
use crate::{OsText, variables};
use std::ops::RangeInclusive;

/// The tables that an inspection needs.
#[derive(Clone, Copy, Debug)]
pub struct Knowledge {
    /// The makers of drivers and GPUs.
    pub vendors: &'static [Vendor],
    /// The variables that bear on OpenCL and belong to no one vendor.
    pub variables: &'static [Variable],
    /// The drivers that exist only to test loaders.
    pub test_drivers: &'static [TestDriver],
}

/// A variable whose value may be kept as evidence.
#[derive(Debug)]
pub struct Variable {
    /// Its name.
    pub name: &'static str,
    /// Where it is documented.
    pub source: &'static str,
}

/// A driver that exists only to test loaders.
#[derive(Debug)]
pub struct TestDriver {
    /// What to call it.
    pub name: &'static str,
    /// Part of its file name, in lower case.
    pub file: &'static str,
    /// How its platform's name starts.
    pub platform: &'static str,
    /// Where that is written down.
    pub source: &'static str,
}

/// A maker of a driver, of GPUs, or of both.
#[derive(Debug)]
pub struct Vendor {
    /// What findings and evidence call it.
    pub name: &'static str,
    /// Where this row's facts come from.
    pub source: &'static str,
    /// Its driver.
    pub runtime: Runtime,
    /// Its GPUs, if it makes any.
    pub gpus: Option<Gpus>,
}

/// A vendor's OpenCL driver.
#[derive(Debug)]
pub struct Runtime {
    /// Its bare names, and patterns for where it is installed off the search path.
    pub libraries: &'static [&'static str],
    /// Its platform's name, if that tells it from every other driver.
    pub platform: Option<&'static str>,
    /// The usual name of its `.icd` file, less that ending.
    pub icd: &'static str,
    /// The package that holds it.
    pub package: Package,
    /// Whether distributions install it on machines that have no use for it.
    pub comes_unasked: bool,
    /// Whether it serves the GPUs that are bound to one of [`Gpus::mesa_drivers`].
    pub is_mesa: bool,
    /// The libraries that it opens later. One name of each group must exist.
    pub companions: &'static [&'static [&'static str]],
    /// Whether it runs the system's linker for each kernel.
    pub needs_linker: bool,
    /// The separate library that holds its built-in functions, and that library's package.
    pub built_ins: Option<(&'static str, Package)>,
    /// A variable without which it does not start.
    pub needs_variable: Option<&'static str>,
    /// The variables that choose among its devices.
    pub device_variables: &'static [&'static str],
    /// Where it keeps compiled kernels.
    pub cache: Option<Cache>,
    /// The variables that name other directories that it writes to.
    pub output_variables: &'static [&'static str],
    /// Patterns for the unusual directories in which its libraries are installed.
    pub library_directories: &'static [&'static str],
    /// The systems on which the vendor offers no OpenCL.
    pub absent_on: &'static [Restriction],
    /// How to know the copy of the Khronos loader that it comes with.
    pub own_loader: Option<OwnLoader>,
}

/// A driver's cache of compiled kernels.
#[derive(Debug)]
pub struct Cache {
    /// The variable and value that switch it off. Without them, a check gets an empty cache.
    pub off: Option<(&'static str, &'static str)>,
    /// A variable that switches it off at so great a cost in time that a check unsets it.
    pub slow_switch: Option<&'static str>,
    /// The variable that names its directory.
    pub variable: &'static str,
    /// Its place otherwise: below the account's cache directory, or with `~/` below its home.
    pub usual_place: &'static str,
    /// Its place for an account with no home.
    pub last_resort: Option<&'static str>,
    /// Whether the driver fails when it cannot write there.
    pub is_required: bool,
    /// How it is laid out, if the driver loads what it finds there unchecked.
    pub store: Option<Store>,
}

/// The layout of a cache.
#[derive(Debug)]
pub struct Store {
    /// The directory that holds it within the usual place. One that a variable names holds it itself.
    pub directory: &'static str,
    /// How the value of the `off` variable starts that leaves it on.
    pub on: &'static str,
    /// Patterns for the shared libraries and the bitcode that the driver loads from it.
    pub trusted: &'static [&'static str],
}

/// A system on which a vendor offers no OpenCL.
#[derive(Debug)]
pub struct Restriction {
    /// What the system is called.
    pub system: &'static str,
    /// Patterns for files that give it away, each with text that the file must hold.
    pub signs: &'static [(&'static str, &'static str)],
    /// What to do instead.
    pub advice: &'static str,
}

/// A vendor's copy of an early Khronos loader.
#[derive(Debug)]
pub struct OwnLoader {
    /// What to call it.
    pub name: &'static str,
    /// How the name of a directory above it may start. This counts before any `mark`.
    pub directories: &'static [&'static str],
    /// Text that only this vendor's build holds.
    pub mark: Option<&'static str>,
}

/// A vendor's GPUs.
#[derive(Debug)]
pub struct Gpus {
    /// Its number on the PCI bus and in `CL_DEVICE_VENDOR_ID`.
    pub pci_id: Option<u32>,
    /// Whether its PCI devices of the accelerator class are GPUs too.
    pub has_accelerators: bool,
    /// How their `compatible` strings start in a device tree.
    pub compatible: &'static [&'static str],
    /// What is in such a string when the device is only a GPU's helper.
    pub not_compatible: &'static [&'static str],
    /// Which of them are part of the processor.
    pub integrated: Integrated,
    /// The kernel drivers that the vendor's own runtime works with.
    pub kernel_drivers: &'static [&'static str],
    /// The kernel drivers that Mesa works with, each with the name that enables it in Rusticl.
    pub mesa_drivers: &'static [(&'static str, &'static str)],
    /// Files that give the loaded kernel module's release, where the runtime's has to match it.
    pub module_release_files: &'static [&'static str],
    /// The nodes that the runtime opens. The first one shows that such a GPU is present.
    pub nodes: &'static [&'static str],
    /// How the path of each GPU's own node starts, before its number.
    pub numbered_nodes: Option<&'static str>,
    /// Whether the runtime opens the GPU's render node too.
    pub uses_render_node: bool,
    /// The program that makes missing nodes, and its arguments. It works for all if it is setuid.
    pub node_helper: Option<&'static [&'static str]>,
    /// How to start a container with them, if `--device` is not the way.
    pub container_advice: Option<&'static str>,
    /// How to tell that they are divided up, after which the runtime may list only some.
    pub partitions: Option<Partitions>,
    /// Those that the current runtime does not serve.
    pub old_generations: &'static [Generation],
    /// The settings that make some releases of the runtime offer GPUs that they otherwise leave out.
    pub switches: &'static [Switch],
}

/// Variables without which a runtime may leave a GPU out.
#[derive(Debug)]
pub struct Switch {
    /// Their names and values.
    pub variables: &'static [(&'static str, &'static str)],
    /// The PCI device IDs of the GPUs that it is safe to try them on.
    pub device_ids: &'static [RangeInclusive<u32>],
    /// What to do, and why.
    pub advice: &'static str,
    /// Where that is written down.
    pub source: &'static str,
}

/// Which of a vendor's GPUs are part of the processor.
#[derive(Debug)]
pub enum Integrated {
    /// None of them.
    None,
    /// All of them.
    All,
    /// Those whose PCI address ends so.
    At(&'static str),
    /// Those with these PCI device IDs.
    WithDeviceIds(&'static [RangeInclusive<u32>]),
}

/// The signs of a GPU that is divided into partitions.
#[derive(Debug)]
pub struct Partitions {
    /// A pattern for the files that exist for each partition.
    pub files: &'static str,
    /// What a partition's device name holds.
    pub name_mark: &'static str,
}

/// GPUs that their vendor's current runtime does not serve.
#[derive(Debug)]
pub struct Generation {
    /// The high bytes of their PCI device IDs.
    pub families: &'static [u32],
    /// Whether an earlier release served them.
    pub was_served: bool,
    /// A companion library that only the releases without them use.
    pub dropped_with: Option<&'static str>,
    /// What is in the file name of a runtime that is kept for them.
    pub kept_in: Option<&'static str>,
    /// The distributions whose package still serves them.
    pub package: Package,
    /// What to do about them.
    pub advice: &'static str,
}

/// A package's name in each distribution that has it.
pub type Package = &'static [(Distribution, &'static str)];

/// A family of distributions that share package names, or its releases up to a major number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is named after its distribution")]
pub enum Distribution {
    Ubuntu,
    UbuntuUpTo(u32),
    Debian,
    DebianUpTo(u32),
    Fedora,
    Arch,
    Suse,
    Alpine,
}

impl Knowledge {
    /// The vendor that evidence calls by this name.
    pub fn vendor(&self, name: &str) -> Option<&'static Vendor> {
        self.vendors.iter().find(|vendor| vendor.name == name)
    }

    /// The vendor whose driver has this file's name, whatever its version.
    pub fn vendor_of(&self, library: &OsText) -> Option<&'static Vendor> {
        let is_named = |known: &&str| {
            let stem = known.split(".so").next().unwrap_or(known);
            !stem.contains('/') && library.file_name().starts_with(stem)
        };
        self.vendors.iter().find(|vendor| vendor.runtime.libraries.iter().any(is_named))
    }

    /// Whether a variable is known to bear on OpenCL.
    pub fn has_variable(&self, name: &str) -> bool {
        self.variables.iter().any(|variable| variable.name == name)
            || self.vendors.iter().any(|vendor| vendor.runtime.reads(name))
            || self.switches().flat_map(|it| it.variables).any(|(switch, _)| *switch == name)
    }

    /// Every vendor's switches.
    pub fn switches(&self) -> impl Iterator<Item = &'static Switch> {
        self.vendors.iter().flat_map(|vendor| &vendor.gpus).flat_map(|gpus| gpus.switches)
    }
}

impl PartialEq for Vendor {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Runtime {
    /// A runtime of which nothing is known, for a row to start from.
    pub const UNKNOWN: Self = Self {
        libraries: &[],
        platform: None,
        icd: "",
        package: &[],
        comes_unasked: true,
        is_mesa: false,
        companions: &[],
        needs_linker: false,
        built_ins: None,
        needs_variable: None,
        device_variables: &[],
        cache: None,
        output_variables: &[],
        library_directories: &[],
        absent_on: &[],
        own_loader: None,
    };

    fn reads(&self, variable: &str) -> bool {
        self.needs_variable == Some(variable)
            || self.device_variables.contains(&variable)
            || self.cache.as_ref().is_some_and(|cache| cache.variable == variable)
    }
}

impl Gpus {
    /// Integrated GPUs of which nothing is known, for a row to start from.
    pub const UNKNOWN: Self = Self {
        pci_id: None,
        has_accelerators: false,
        compatible: &[],
        not_compatible: &[],
        integrated: Integrated::All,
        kernel_drivers: &[],
        mesa_drivers: &[],
        module_release_files: &[],
        nodes: &[],
        numbered_nodes: None,
        uses_render_node: false,
        node_helper: None,
        container_advice: None,
        partitions: None,
        old_generations: &[],
        switches: &[],
    };
}

impl Cache {
    /// As [`Cache::directory`], but the very directory that holds the kernels, unless it is off.
    pub fn kernels(&self, environment: &Environment) -> Option<(&'static str, OsText)> {
        if let Some((switch, off)) = self.off
            && let Some(value) = environment.get(switch)
            && self.store.as_ref().map_or(value == off, |it| !value.as_str().starts_with(it.on))
        {
            return None;
        }
        let (chosen_by, directory) = self.directory(environment)?;
        match &self.store {
            Some(store) if chosen_by != self.variable => {
                Some((chosen_by, directory.join(store.directory)))
            }
            _ => Some((chosen_by, directory)),
        }
    }

    /// The variable that chooses its directory in this environment, and that directory.
    pub fn directory(&self, environment: &Environment) -> Option<(&'static str, OsText)> {
        // Drivers take their own variable as it is, even when it is empty.
        if let Some(directory) = environment.get(self.variable) {
            return Some((self.variable, directory.clone()));
        }
        let below_home = self.usual_place.strip_prefix("~/");
        if let (None, Some(caches)) = (below_home, environment.non_empty(variables::CACHE_HOME)) {
            return Some((variables::CACHE_HOME, caches.join(self.usual_place)));
        }
        let directory = match (environment.non_empty(variables::HOME), below_home) {
            (Some(home), Some(place)) => home.join(place),
            (Some(home), None) => home.join(".cache").join(self.usual_place),
            (None, _) => self.last_resort?.into(),
        };
        Some((variables::HOME, directory))
    }
}
