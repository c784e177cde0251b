//! The machine, and what surrounds a driver on it.

use crate::OsText;
use serde::{Deserialize, Serialize};

/// The machine's identity.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Host {
    /// The mounted image under inspection. All other paths are as its programs would see them.
    pub image: Option<OsText>,
    /// Its host name.
    pub name: String,
    /// Which kind of operating system it runs.
    pub family: Family,
    /// That system's own name for itself.
    pub system: String,
    /// `ID` and then `ID_LIKE` of `os-release`.
    pub distribution: Vec<String>,
    /// The major number of `VERSION_ID`.
    pub release: Option<u32>,
    /// The kernel's release.
    pub kernel: String,
    /// The processor that its programs are built for.
    pub architecture: String,
    /// The bits in a pointer of those programs.
    pub word_size: u8,
}

/// A kind of operating system.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Family {
    /// Linux, Android, macOS and their like.
    #[default]
    Unix,
    /// Windows, or Wine.
    Windows,
}

/// What drivers need around them, and what may confine them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Surroundings {
    /// The container that this is, if it is one.
    pub container: Option<Container>,
    /// The application sandbox that this is, if it is one.
    pub sandbox: Option<Sandbox>,
    /// The systemd service that this is, if it is one.
    pub service: Option<Service>,
    /// Whether a seccomp filter judges the subject's system calls.
    pub has_call_filter: bool,
    /// The most memory that the subject's control group may use, if that is limited.
    pub group_memory: Option<u64>,
    /// The most processes and threads in that group, if they are limited.
    pub group_tasks: Option<u64>,
    /// Directories whose contents do not last.
    pub temporary: Vec<OsText>,
    /// Directories that drivers write to and cannot use.
    pub unusable: Vec<UnusableDirectory>,
    /// The caches of compiled kernels that exist and have something wrong with them.
    pub spoiled_caches: Vec<SpoiledCache>,
    /// A directory that drivers could use instead.
    pub scratch: Option<OsText>,
    /// Whether `ld` is missing from `PATH`.
    pub lacks_linker: bool,
    /// A directory that has `ld` all the same.
    pub linker_directory: Option<OsText>,
}

/// A container, by how devices are given to it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Container {
    /// One that is started with Docker's flags, as Podman's are too.
    Docker,
    /// One of this other manager, such as `lxc`.
    Other(String),
}

/// A systemd service.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Service {
    /// The name of its unit, if it is known to be one of the system's.
    pub unit: Option<String>,
    /// Whether its `/dev` is a private one that has no hardware's nodes.
    pub has_private_devices: bool,
}

/// A sandbox for desktop applications.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Sandbox {
    /// Flatpak's.
    Flatpak,
    /// Snap's.
    Snap,
}

/// A cache or temporary directory in which compiled kernels cannot be kept.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UnusableDirectory {
    /// The vendor whose cache it is. The temporary directory has none.
    pub vendor: Option<String>,
    /// The variable that chose it.
    pub chosen_by: String,
    /// Where it is.
    pub path: OsText,
    /// What is wrong with it, in words.
    pub reason: String,
}

/// A cache of compiled kernels, as programs meet it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SpoiledCache {
    /// The vendor whose cache it is.
    pub vendor: String,
    /// Where it is.
    pub directory: OsText,
    /// Whether that is its usual place in the subject's own home, and so holds nothing else.
    pub is_personal: bool,
    /// That directory or one within it, if the subject cannot add to it.
    pub closed: Option<ClosedDirectory>,
    /// The files that the driver would load and that are not whole, each with the reason.
    pub damaged: Vec<(OsText, String)>,
    /// Whether it is so large that only its newest part was read.
    pub is_partly_read: bool,
}

/// A directory that the subject cannot add to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ClosedDirectory {
    /// Where it is.
    pub path: OsText,
    /// What is wrong with it, in words.
    pub reason: String,
    /// Whether what it holds can still be reached.
    pub is_readable: bool,
    /// Whether its permissions are the obstacle, and not its volume.
    pub is_for_permissions: bool,
    /// Its owner, if that is another account.
    pub owner: Option<u32>,
}

impl Family {
    /// What stands between the items of a list such as `PATH`.
    pub fn list_separator(self) -> char {
        match self {
            Self::Unix => ':',
            Self::Windows => ';',
        }
    }
}

impl Host {
    /// A path without links, as the shell outside any image sees it.
    pub fn outside(&self, path: &OsText) -> OsText {
        match &self.image {
            Some(image) => image.join(path.as_str().trim_start_matches('/')),
            None => path.clone(),
        }
    }
}
