//! What a fix has to know about the files that it changes. It is read only once a finding would
//! change one, so a healthy machine does not pay for it.

use crate::OsText;
use serde::{Deserialize, Serialize};

/// Where a command has to act in order to change a path. A loop of links leads nowhere.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Place {
    /// The path with the links in its directories resolved. `rm` and `mv` act on this.
    pub name: Option<OsText>,
    /// The path with every link resolved. `tee`, `mkdir` and `chmod` act on this.
    pub target: Option<OsText>,
    /// A free name beside it that no loader reads.
    pub aside: OsText,
}

/// What an entry rests on, and who can use it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Footing {
    /// The other `.icd` names that lie on the way to its text or its library, as in `Place::name`.
    pub passes_through: Vec<OsText>,
    /// The files and directories on that way which keep some account out.
    pub gates: Vec<Gate>,
    /// The package that installed its file.
    pub package: Option<String>,
    /// Whether its text names more than one library.
    pub names_several: bool,
    /// Why what it points at, which is missing now, may be there for another account or later.
    pub elsewhere: Option<Elsewhere>,
}

/// Permissions that admit only some accounts. Equal gates admit the same ones.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gate {
    /// The owner.
    pub user: u32,
    /// The owning group.
    pub group: u32,
    /// Whether the owner, the group and the others may pass.
    pub admits: [bool; 3],
    /// The access control list as the kernel stores it, or nothing.
    pub acl: Vec<u8>,
}

/// Where a file that is missing here and now may still be found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Elsewhere {
    /// It is a bare or relative name, which each program looks up for itself.
    SearchPath,
    /// It lies below this directory, where a file system may be mounted later.
    Mount(OsText),
}
