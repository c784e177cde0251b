//! Registrations, as the loader in use reads them.

use super::{Denial, Footing};
use crate::OsText;
use serde::{Deserialize, Serialize};

/// Where Linux registers drivers, unless a loader was built otherwise.
pub const SYSTEM_VENDORS: &str = "/etc/OpenCL/vendors";

/// Where the loader looks for `.icd` files.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Search {
    /// The directory that it scans, if it scans one, as an absolute path.
    pub directory: Option<OsText>,
    /// The variable that replaced its default directory.
    pub redirected_by: Option<String>,
    /// Why that variable's value finds nothing.
    pub mistake: Option<SearchMistake>,
    /// Whether a link in that directory leads it to the system's as well.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_linked_to_system: bool,
}

/// Why a loader finds nothing where a variable sends it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SearchMistake {
    /// This loader needs a directory to end in `/`.
    NoFinalSlash,
    /// The value is empty.
    Empty,
    /// The value is a list.
    List,
    /// Nothing is at that path.
    NoSuchPath,
    /// This loader takes only a directory.
    NotADirectory,
}

/// One registration, or something that was meant as one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    /// Where it is written.
    pub source: Source,
    /// Whether the loader looks at it.
    pub standing: Standing,
    /// The library that it names or was meant to name, as an index into `Facts::libraries`.
    pub driver: Option<usize>,
    /// How it reaches that library. Entries may reach one library in different ways.
    pub named: Option<Named>,
    /// What is wrong with the entry itself.
    pub flaw: Option<Flaw>,
    /// Empty unless some finding would change a file.
    #[serde(default)]
    pub footing: Footing,
}

/// The name in an entry, and where it leads.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Named {
    /// The name.
    pub name: OsText,
    /// Where the search for it ends.
    pub found: Option<OsText>,
    /// Whether a variable led the search there.
    pub by_variable: bool,
    /// Whether some loader reads this very name from the entry, stray characters and all.
    pub is_as_written: bool,
}

/// Where a driver or a layer is named.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Source {
    /// In this file.
    File(OsText),
    /// In this variable, as this item of its list.
    Variable(String, OsText),
    /// In this registry value.
    Registry(RegistryValue),
    /// In a place that Windows itself maintains, in words.
    System(String),
}

/// A value under `HKEY_LOCAL_MACHINE`, whose name is a DLL.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RegistryValue {
    /// The key that it is in.
    pub key: RegistryKey,
    /// The DLL.
    pub name: OsText,
    /// The word size, in bits, of the programs that see it.
    pub view: u8,
}

/// The registry keys that the Khronos loader reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum RegistryKey {
    /// Drivers. A value of 0 switches one on.
    Vendors,
    /// Layers. A value is a priority.
    Layers,
}

/// Whether the loader in use looks at an entry.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Standing {
    /// It does.
    Read,
    /// No loader reads a file of this name.
    Misnamed,
    /// It is in a usual place, and this loader looks in another.
    Hidden,
    /// This variable names it, and this loader ignores that variable or that form of it.
    Ignored(String),
    /// Its registry value is not 0.
    Disabled,
    /// An earlier registry value ends the loader's scan.
    Blocked,
    /// It is in the registry view of the other word size.
    OtherView,
}

/// What is wrong with an entry itself.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Flaw {
    /// What it is.
    pub kind: FlawKind,
    /// What the loader in use does on meeting it.
    pub effect: Effect,
}

/// The kinds of flaw.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum FlawKind {
    /// Its text is not one clean line.
    Malformed {
        /// How it is not.
        faults: Vec<TextFault>,
        /// The start of the text, made printable.
        content: String,
    },
    /// It is this instead of a readable file.
    NotAFile(NonFile),
    /// The subject may not read it.
    Denied(Denial),
    /// It names an ICD loader.
    NamesLoader,
    /// It is a registry value that is not a `REG_DWORD`.
    WrongType {
        /// Its type's name.
        found: String,
        /// Whether it is too large for the loader to read past.
        ends_scan: bool,
    },
}

/// A way in which an entry's text is not one clean line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "`Display` describes each")]
pub enum TextFault {
    Empty,
    EmptyItem,
    NoLibrary,
    Utf16,
    ByteOrderMark,
    CarriageReturn,
    SeveralLines,
    WhiteSpace,
    Comment,
    Quotes,
    HomeShorthand,
    RelativePath,
    StrayCharacters,
}

/// What may stand where an `.icd` file should.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum NonFile {
    /// A directory.
    Directory,
    /// A named pipe.
    Fifo,
    /// A link to this path, at which there is nothing.
    DanglingLink(OsText),
    /// Something that gave this error when read.
    Unreadable(String),
}

/// What the loader in use does on meeting a flaw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Effect {
    /// It loads the driver all the same.
    Loads,
    /// It goes on to the next entry.
    Skips,
    /// It never returns.
    Hangs,
    /// It crashes.
    Crashes,
}

impl Entry {
    /// Whether the loader gets as far as opening the entry's driver.
    pub fn is_effective(&self) -> bool {
        self.standing == Standing::Read
            && self.flaw.as_ref().is_none_or(|flaw| flaw.effect == Effect::Loads)
    }

    /// Whether it stops every program that uses the loader.
    pub fn is_fatal(&self) -> bool {
        let is_fatal = |flaw: &Flaw| matches!(flaw.effect, Effect::Hangs | Effect::Crashes);
        self.standing == Standing::Read && self.flaw.as_ref().is_some_and(is_fatal)
    }
}

impl Source {
    /// Whether someone wrote it down, and so could have left it behind.
    pub fn is_stored(&self) -> bool {
        matches!(self, Self::File(_) | Self::Registry(_))
    }

    /// The file that it is, if it is one.
    pub fn file(&self) -> Option<&OsText> {
        match self {
            Self::File(path) => Some(path),
            _ => None,
        }
    }
}

impl RegistryKey {
    /// Its path below `HKEY_LOCAL_MACHINE`.
    pub const fn path(self) -> &'static str {
        match self {
            Self::Vendors => r"SOFTWARE\Khronos\OpenCL\Vendors",
            Self::Layers => r"SOFTWARE\Khronos\OpenCL\Layers",
        }
    }
}

impl std::fmt::Display for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::File(path) => path.fmt(f),
            Self::Variable(name, _) | Self::System(name) => f.write_str(name),
            Self::Registry(RegistryValue { key, name, view }) => {
                write!(f, "HKLM\\{} ({view}-bit view): {name}", key.path())
            }
        }
    }
}

impl std::fmt::Display for SearchMistake {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::NoFinalSlash => "this loader needs the directory to end in `/`",
            Self::Empty => "it is empty, and this loader then looks nowhere",
            Self::List => "it takes one directory, not a list",
            Self::NoSuchPath => "that path does not exist",
            Self::NotADirectory => "this loader takes only a directory there",
        })
    }
}

/// The words follow "it".
impl std::fmt::Display for TextFault {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Empty => "is empty",
            Self::EmptyItem => "has an empty name in its list",
            Self::NoLibrary => "names no library",
            Self::Utf16 => "is saved as UTF-16",
            Self::ByteOrderMark => "starts with a byte-order mark",
            Self::CarriageReturn => "has a carriage return",
            Self::SeveralLines => "has more than one line",
            Self::WhiteSpace => "has white space around the name",
            Self::Comment => "has a comment",
            Self::Quotes => "has quotation marks",
            Self::HomeShorthand => "uses `~` or `$HOME`, which no loader expands",
            Self::RelativePath => {
                "has a relative path, which is taken from each program's working directory"
            }
            Self::StrayCharacters => "has stray characters",
        })
    }
}

impl std::fmt::Display for NonFile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Directory => f.write_str("a directory"),
            Self::Fifo => f.write_str("a FIFO"),
            Self::DanglingLink(target) => write!(f, "a dangling link to {target}"),
            Self::Unreadable(error) => write!(f, "unreadable ({error})"),
        }
    }
}
