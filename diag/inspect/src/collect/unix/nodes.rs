//! Whether an account can open a device node, and if not, why not.

use super::accounts;
use super::root::Root;
use crate::os;
use picocl_diag_model::facts::Access;
use picocl_diag_model::subject::Account;
use rustix::fs;
use rustix::io::Errno;
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// Asks the kernel without opening the node, which would wake the GPU or hang on a stuck one.
pub fn access(root: &Root, account: &Account, node: &Path) -> Access {
    let (located, file) = match (root.locate(node), root.metadata(node)) {
        (Ok(located), Ok(file)) => (located, file),
        (_, Err(error)) if error.kind() == ErrorKind::PermissionDenied => return Access::Forbidden,
        _ => return Access::Missing,
    };
    let admits_group = file.mode() & 0o060 == 0o060;
    let admits_others = file.mode() & 0o006 == 0o006;
    let is_in_group = account.group == file.gid() || account.groups.contains(&file.gid());
    let mode_explains_access =
        account.is_privileged || account.user == file.uid() || is_in_group || admits_others;
    // Asked only when it matters, because a directory service can be slow.
    let group = || accounts::group(root, file.gid(), &account.name);

    let wanted = fs::Access::READ_OK | fs::Access::WRITE_OK;
    match os::access(&located, wanted) {
        Ok(()) if !mode_explains_access => match group() {
            Some(group) => Access::ThroughAcl(group.name),
            None => Access::Granted,
        },
        // An image may be mounted read-only.
        Ok(()) | Err(Errno::ROFS) => Access::Granted,
        Err(Errno::ACCESS) if !admits_group => Access::OwnerOnly(file.mode() & 0o777),
        Err(Errno::ACCESS) if !is_in_group => match group() {
            None => Access::UnnamedGroup(file.gid()),
            Some(group) if group.has_user => Access::StaleLogin(group.name),
            Some(group) if group.is_local => Access::NotInGroup(group.name),
            Some(group) => Access::NotInRemoteGroup(group.name),
        },
        Err(_) => Access::Forbidden,
    }
}
