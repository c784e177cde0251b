//! The machine's identity, the account, and the variables that bear on OpenCL.

use super::root::Root;
use crate::facts::Host;
use crate::known::variables;
use crate::text::printable;

pub fn read(root: &Root) -> Host {
    let release = root
        .text("/etc/os-release")
        .or_else(|| root.text("/usr/lib/os-release"))
        .unwrap_or_default();
    let field = |name: &str| {
        let value = release.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('='));
        printable(value.unwrap_or_default().trim_matches(['"', '\'']))
    };
    let uid = rustix::process::geteuid();
    let mut host = Host {
        image: root.image.clone(),
        name: printable(root.text("/etc/hostname").unwrap_or_default()),
        system: field("PRETTY_NAME"),
        distribution: [field("ID"), field("ID_LIKE")]
            .join(" ")
            .split_whitespace()
            .map(String::from)
            .collect(),
        release: field("VERSION_ID").split('.').next().and_then(|major| major.parse().ok()),
        user: super::accounts::user_name(root, uid.as_raw()),
        privileged: uid.is_root(),
        temporary: ["/tmp", "/var/tmp", "/dev/shm", "/private/tmp"].map(Into::into).into(),
        ..Host::default()
    };
    if root.image.is_none() {
        let system = rustix::system::uname();
        host.name = printable(system.nodename().to_bytes());
        host.kernel = printable(system.release().to_bytes());
        if host.system.is_empty() {
            host.system = printable(system.sysname().to_bytes());
        }
        host.variables = variables::of_this_process();
        host.temporary.extend(Some(std::env::temp_dir()).filter(|path| path.parent().is_some()));
    }
    host
}
