//! Resource limits: what shells, systemd and Docker call them, and what is usual.

use picocl_diag_model::subject::Resource;
use picocl_diag_model::text::bytes;

/// What is known about the limit on one resource, from getrlimit(2), the `ulimit` of bash and dash,
/// systemd.exec(5) and Docker's reference for `--ulimit`.
pub struct Known {
    /// What it limits, in words.
    pub what: &'static str,
    /// The option of `ulimit`.
    pub option: char,
    /// How many of the kernel's units are in one of `ulimit`'s.
    pub unit: u64,
    /// Its setting in a systemd unit.
    pub setting: &'static str,
    /// Its name for `--ulimit` and `prlimit`.
    pub short_name: &'static str,
    /// A limit that ordinary systems have and drivers work under, if they have one at all.
    pub usual: Option<u64>,
}

/// What is known about the limit on this resource.
pub fn of(resource: Resource) -> Known {
    let (what, option, unit, setting, short_name, usual) = match resource {
        Resource::AddressSpace => ("address space", 'v', 1024, "LimitAS", "as", None),
        Resource::Data => ("data", 'd', 1024, "LimitDATA", "data", None),
        Resource::Stack => ("stack size", 's', 1024, "LimitSTACK", "stack", Some(8 << 20)),
        Resource::LockedMemory => {
            ("locked memory", 'l', 1024, "LimitMEMLOCK", "memlock", Some(64 << 10))
        }
        Resource::FileSize => ("file size", 'f', 512, "LimitFSIZE", "fsize", None),
        Resource::OpenFiles => ("open files", 'n', 1, "LimitNOFILE", "nofile", Some(1024)),
        Resource::Tasks => ("processes and threads", 'u', 1, "LimitNPROC", "nproc", Some(4096)),
        Resource::ProcessorTime => ("processor time", 't', 1, "LimitCPU", "cpu", None),
    };
    Known { what, option, unit, setting, short_name, usual }
}

/// An amount of this resource, in words.
pub fn amount(resource: Resource, value: u64) -> String {
    match resource {
        Resource::OpenFiles | Resource::Tasks => value.to_string(),
        Resource::ProcessorTime => format!("{value} s"),
        _ => bytes(value),
    }
}
