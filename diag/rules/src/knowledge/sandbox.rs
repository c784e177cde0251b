//! The settings that confine a systemd service, from systemd.exec(5) and
//! systemd.resource-control(5).

/// The settings that make directories read-only, empty or unfit for code.
pub const CLOSING_DIRECTORIES: [&str; 7] = [
    "ProtectSystem",
    "ProtectHome",
    "ReadOnlyPaths",
    "ReadOnlyDirectories",
    "InaccessiblePaths",
    "InaccessibleDirectories",
    "TemporaryFileSystem",
];

/// Each value that switches settings off, with their names. An empty one resets a list.
const OFF: [(&str, &str); 6] = [
    (
        "no",
        "PrivateDevices PrivateTmp PrivateNetwork PrivateIPC PrivateUsers PrivateMounts PrivatePIDs \
         ProtectSystem ProtectHome ProtectClock ProtectHostname ProtectKernelTunables \
         ProtectKernelModules ProtectKernelLogs ProtectControlGroups MemoryDenyWriteExecute \
         NoNewPrivileges LockPersonality RestrictRealtime RestrictSUIDSGID RestrictNamespaces",
    ),
    (
        "infinity",
        "LimitAS LimitDATA LimitSTACK LimitMEMLOCK LimitFSIZE LimitNOFILE LimitNPROC LimitCPU \
         MemoryMax MemoryHigh MemoryLimit MemorySwapMax TasksMax",
    ),
    (
        "",
        "SystemCallFilter SystemCallArchitectures RestrictAddressFamilies RestrictFileSystems \
         DeviceAllow ReadOnlyPaths ReadOnlyDirectories InaccessiblePaths InaccessibleDirectories \
         NoExecPaths TemporaryFileSystem IPAddressDeny CPUAffinity CPUQuota AllowedCPUs \
         AppArmorProfile SELinuxContext",
    ),
    ("auto", "DevicePolicy"),
    ("all", "ProcSubset"),
    ("default", "ProtectProc"),
];

/// The name of a setting and the value that switches it off, if that is known.
pub fn lifted(setting: &str) -> Option<(&'static str, &'static str)> {
    if setting == "CapabilityBoundingSet" {
        return Some(("CapabilityBoundingSet", "~"));
    }
    OFF.iter()
        .find_map(|(value, names)| Some((names.split(' ').find(|it| *it == setting)?, *value)))
}
