//! What is normal for a program on Linux: the files that it may miss, the calls that it can do
//! without, and the variables that every shell has.

/// Some names, and why they belong together.
pub struct List {
    /// The names.
    pub names: &'static [&'static str],
    /// Where that was learned.
    pub source: &'static str,
}

/// How the paths start that healthy programs look for and do without.
pub const OFTEN_ABSENT: List = List {
    names: &[
        "/etc/ld.so.",
        "/etc/localtime",
        "/etc/selinux",
        "/usr/lib/locale",
        "/usr/share/locale",
        "/usr/share/zoneinfo",
        "/usr/share/doc",
        "/usr/share/terminfo",
        "/var/run/nscd",
        "/run/nscd",
        "/run/systemd",
        "/run/dbus",
        "/run/user",
        "/tmp/.X11-unix",
        "/dev/char",
        "/dev/log",
        "/dev/tty",
    ],
    source: "traces of healthy runs of PoCL, Rusticl and NVIDIA's driver on glibc",
};

/// The kernel's own trees, in which programs probe for much that is not there.
pub const KERNEL_TREES: List = List { names: &["/sys", "/proc"], source: "sysfs(5) and proc(5)" };

/// The paths that every whole Linux system has, and that a sandbox or a chroot may lack. A `#` stands
/// for a number, and the path is then there wherever its numbered directory is.
pub const ALWAYS_PRESENT: List = List {
    names: &[
        "/sys/devices/system/cpu/online",
        "/sys/devices/system/cpu/possible",
        "/sys/devices/system/cpu/present",
        "/sys/devices/system/cpu/cpu#/topology/core_siblings",
        "/sys/devices/system/cpu/cpu#/topology/thread_siblings",
        "/sys/devices/system/node/online",
        "/sys/devices/system/node/node#/cpumap",
        "/sys/devices/system/node/node#/meminfo",
        "/proc/self/maps",
        "/proc/self/status",
        "/proc/self/exe",
        "/proc/cpuinfo",
        "/proc/devices",
        "/proc/meminfo",
        "/proc/mounts",
        "/proc/stat",
        "/proc/sys/kernel/osrelease",
        "/proc/sys/vm/mmap_min_addr",
        "/dev/null",
        "/dev/zero",
        "/dev/random",
        "/dev/urandom",
        "/dev/shm",
        "/tmp",
    ],
    source: "the Filesystem Hierarchy Standard, proc(5), and Linux: Documentation/ABI/stable",
};

/// The one directory on the way to those paths that a kernel has only if it is built for NUMA.
pub const OPTIONAL_DIRECTORY: &str = "/sys/devices/system/node";

/// How the names of files end that hold optional settings.
pub const SETTINGS_ENDINGS: List = List {
    names: &[
        "rc", ".conf", ".conf.d", ".config", ".cfg", ".ini", ".json", ".toml", ".yaml", ".xml",
        ".env",
    ],
    source: "traces of healthy runs of PoCL, Rusticl and NVIDIA's driver on glibc",
};

/// How the paths of settings start that are the whole system's, and never for a fix to set aside.
pub const SYSTEM_SETTINGS: List = List {
    names: &[
        "/etc/OpenCL/vendors",
        "/etc/OpenCL/layers",
        "/etc/debian_version",
        "/etc/fstab",
        "/etc/gai.conf",
        "/etc/group",
        "/etc/gshadow",
        "/etc/host",
        "/etc/locale",
        "/etc/lsb-release",
        "/etc/machine-id",
        "/etc/mtab",
        "/etc/nsswitch.conf",
        "/etc/os-release",
        "/etc/pam.",
        "/etc/passwd",
        "/etc/pki",
        "/etc/resolv.conf",
        "/etc/security",
        "/etc/services",
        "/etc/shadow",
        "/etc/ssl",
        "/etc/sudoers",
        "/etc/systemd",
    ],
    source: "the Filesystem Hierarchy Standard, section 3.7",
};

/// Words in the names of variables that switch a part of a driver on.
pub const ENABLING_WORDS: List = List {
    names: &["ENABLE", "ALLOW"],
    source: "the variables of ROCm, Mesa and Intel's compute runtime",
};

/// Words in the names of variables that no driver needs, and that no experiment should set.
pub const AVOIDING_WORDS: List = List {
    names: &[
        "DISABLE", "SKIP", "NO", "IGNORE", "FORCE", "UNSAFE", "RESET", "DEBUG", "DUMP", "LOG",
        "TRACE", "FAKE", "SIMULATE", "EMULATE",
    ],
    source: "the variables of ROCm, Mesa and Intel's compute runtime",
};

/// Parts of the names of libraries that drivers load if they are there.
pub const OPTIONAL_PARTS: List = List {
    names: &["debug", "prof", "trace", "tracing", "inject", "instrument", "sanitiz", "telemetry"],
    source: "the optional libraries of NVIDIA's, Intel's and AMD's runtimes",
};

/// Parts of the paths of files that are closed to others on purpose.
pub const SECRET_PARTS: List = List {
    names: &[
        "shadow",
        "sudoers",
        "ssh",
        "private",
        "secret",
        "key",
        "token",
        "passw",
        "credential",
        ".pem",
    ],
    source: "the Filesystem Hierarchy Standard, and custom",
};

/// Words with which a program says that it lacks a variable.
pub const WANTS_VARIABLE: List = List {
    names: &["not set", "unset", "not defined", "must be set", "please set"],
    source: "the messages of Xilinx's XRT, and of Intel's runtime for FPGAs",
};

/// Words with which a program says that something went wrong.
pub const GRIEVANCES: List =
    List { names: &["error", "fatal", "expired", "denied", "corrupt"], source: "custom" };

/// Words with which a program says that it goes on without something.
pub const SHRUGS: List = List {
    names: &["default", "ignor", "optional", "skipping", "continuing", "falling back", "fallback"],
    source: "the messages of Mesa, PoCL and glibc",
};

/// The system calls that stock filters deny, and that libraries go on without.
pub const DISPENSABLE_CALLS: List = List {
    names: &[
        "rseq",
        "set_robust_list",
        "get_mempolicy",
        "set_mempolicy",
        "mbind",
        "move_pages",
        "migrate_pages",
        "membarrier",
        "sched_setaffinity",
        "sched_setscheduler",
        "setpriority",
        "madvise",
        "prctl",
        "arch_prctl",
        "prlimit64",
        "statx",
        "close_range",
        "io_uring_setup",
        "perf_event_open",
        "kcmp",
        "userfaultfd",
    ],
    source: "Docker's default seccomp profile, and glibc's fallbacks",
};

/// The system calls for which the C library has an older one, if they give `ENOSYS` and only then.
pub const NEWER_CALLS: List =
    List { names: &["clone3", "faccessat2"], source: "glibc's fallbacks" };

/// The variables that shells and logins set, and that are seldom why a driver fails.
pub const ORDINARY_VARIABLES: List = List {
    names: &[
        "_",
        "COLUMNS",
        "DISPLAY",
        "EDITOR",
        "HOSTNAME",
        "LANG",
        "LINES",
        "LOGNAME",
        "LS_COLORS",
        "MAIL",
        "OLDPWD",
        "PAGER",
        "PWD",
        "SHELL",
        "SHLVL",
        "TERM",
        "TMP",
        "TEMP",
        "USER",
    ],
    source: "POSIX: Base Definitions, chapter 8",
};

/// How the names of the variables start without which no child would start at all.
pub const VITAL_VARIABLES: List = List {
    names: &["PICOCL_RUNNER", "QEMU_", "SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "WINE"],
    source: "QEMU's and Wine's manuals, and Windows' CreateProcess",
};

/// Every list.
pub const ALL: &[List] = &[
    OFTEN_ABSENT,
    KERNEL_TREES,
    ALWAYS_PRESENT,
    SETTINGS_ENDINGS,
    SYSTEM_SETTINGS,
    ENABLING_WORDS,
    AVOIDING_WORDS,
    OPTIONAL_PARTS,
    SECRET_PARTS,
    SHRUGS,
    WANTS_VARIABLE,
    GRIEVANCES,
    DISPENSABLE_CALLS,
    NEWER_CALLS,
    ORDINARY_VARIABLES,
    VITAL_VARIABLES,
];

impl List {
    /// Whether this is one of the names.
    pub fn has(&self, name: &str) -> bool {
        self.names.contains(&name)
    }

    /// Whether one of the names occurs in this, in any case.
    pub fn occurs_in(&self, text: &str) -> bool {
        let text = text.to_lowercase();
        self.names.iter().any(|part| text.contains(part))
    }

    /// Whether this starts with one of the names.
    pub fn starts(&self, text: &str) -> bool {
        self.names.iter().any(|start| text.starts_with(start))
    }
}
