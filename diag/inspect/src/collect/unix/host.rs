//! The machine's identity.

use super::root::Root;
use picocl_diag_model::OsText;
use picocl_diag_model::facts::Host;
use picocl_diag_model::text::printable;

/// Reads all but the target of its programs, which the dynamic linker's search works out.
pub fn read(root: &Root) -> Host {
    let release = root
        .text("/etc/os-release")
        .or_else(|| root.text("/usr/lib/os-release"))
        .unwrap_or_default();
    let field = |name: &str| {
        let value = release.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('='));
        printable(value.unwrap_or_default().trim_matches(['"', '\'']))
    };
    let families = format!("{} {}", field("ID"), field("ID_LIKE"));
    let mut host = Host {
        image: root.image.as_ref().map(OsText::from),
        name: printable(root.text("/etc/hostname").unwrap_or_default()),
        system: field("PRETTY_NAME"),
        distribution: families.split_whitespace().map(String::from).collect(),
        release: field("VERSION_ID").split('.').next().and_then(|major| major.parse().ok()),
        word_size: usize::BITS as u8,
        ..Host::default()
    };
    if !root.is_image()
        && let Ok(system) = nix::sys::utsname::uname()
    {
        host.name = printable(system.nodename().as_encoded_bytes());
        host.kernel = printable(system.release().as_encoded_bytes());
        if host.system.is_empty() {
            host.system = printable(system.sysname().as_encoded_bytes());
        }
    }
    host
}
