//! The text of a unit: its settings, and which of them a copy may have. The facts are from
//! systemd.syntax(7), systemd.unit(5), systemd.exec(5) and systemd.resource-control(5).

/// One line of the `[Service]` section.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting {
    pub name: String,
    pub value: String,
}

/// What a setting means for a copy of the unit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// It says who the service is, or gives it something. Every copy has it.
    Footing,
    /// It confines the service. A repeat may leave it out.
    Restriction,
    /// It is about starting, stopping or logging, and would let a copy disturb the service.
    Lifecycle,
    /// It may matter, and a copy cannot have it.
    Other,
}

/// How the names of each kind start. The first row that fits counts.
const KINDS: [(Kind, &str); 4] = [
    (Kind::Restriction, "ExecPaths RestrictFileSystems"),
    (
        Kind::Lifecycle,
        "Exec Type Restart Timeout Runtime RemainAfterExit GuessMainPID PIDFile BusName Notify \
         Watchdog Sockets Standard TTY Utmp Syslog Log Kill SendSIG FinalKillSignal ReloadSignal \
         SuccessExitStatus ExitType FailureAction StartLimit RebootArgument OOMPolicy ManagedOOM \
         NonBlocking FileDescriptorStore PermissionsStartOnly RootDirectoryStartOnly RemoveIPC \
         LoadCredential SetCredential ImportCredential NFTSet USBFunction OpenFile Coredump X-",
    ),
    (
        Kind::Footing,
        "User Group DynamicUser SupplementaryGroups Environment PassEnvironment UnsetEnvironment \
         SetLoginEnvironment WorkingDirectory Root Mount Extension Bind StateDirectory \
         CacheDirectory ConfigurationDirectory AmbientCapabilities Nice OOMScoreAdjust \
         IgnoreSIGPIPE TimerSlack KeyringMode Personality Delegate IO BlockIO Startup",
    ),
    (
        Kind::Restriction,
        "Protect Private Restrict Limit SystemCall Memory Tasks CPU Allowed NUMA Device IP \
         Socket ReadWrite ReadOnly Inaccessible NoExecPaths TemporaryFileSystem ProcSubset \
         NoNewPrivileges CapabilityBoundingSet SecureBits LockPersonality UMask SELinuxContext \
         AppArmorProfile SmackProcessLabel NetworkNamespacePath",
    ),
];

impl Setting {
    pub fn new(name: &str, value: impl Into<String>) -> Self {
        Self { name: name.into(), value: value.into() }
    }

    /// The setting on a line, if it has one.
    pub fn parse(line: &str) -> Option<Self> {
        let (name, value) = line.split_once('=')?;
        Some(Self::new(name.trim(), value.trim()))
    }

    pub fn kind(&self) -> Kind {
        let fits = |starts: &str| starts.split(' ').any(|start| self.name.starts_with(start));
        KINDS.iter().find(|(_, starts)| fits(starts)).map_or(Kind::Other, |(kind, _)| *kind)
    }
}

/// The settings in a unit's file and drop-ins, in the order in which systemd reads them.
pub fn settings(text: &str) -> Vec<Setting> {
    let (mut settings, mut whole, mut is_in_service) = (Vec::new(), String::new(), false);
    for line in text.lines().map(|line| line.trim_start_matches('\u{feff}').trim()) {
        if line.starts_with(['#', ';']) {
            continue;
        }
        let backslashes = line.len() - line.trim_end_matches('\\').len();
        if backslashes % 2 == 1 {
            whole += &line[..line.len() - 1];
            whole.push(' ');
            continue;
        }
        let line = std::mem::take(&mut whole) + line;
        if line.starts_with('[') {
            is_in_service = line == "[Service]";
        } else if is_in_service {
            settings.extend(Setting::parse(&line));
        }
    }
    settings
}

/// A value of the system's unit `unit` with its specifiers filled in, if all are known.
pub fn expanded(value: &str, unit: &str) -> Option<String> {
    let stem = unit.strip_suffix(".service")?;
    let (prefix, instance) = stem.split_once('@').unwrap_or((stem, ""));
    let last_part = prefix.rsplit('-').next()?;
    let from_file = |path| Some(std::fs::read_to_string(path).ok()?.trim().to_owned());
    let (mut text, mut characters) = (String::new(), value.chars());
    while let Some(character) = characters.next() {
        if character != '%' {
            text.push(character);
            continue;
        }
        text += &match characters.next() {
            // A percentage ends with the sign.
            None | Some('%') => "%".into(),
            Some('n') => unit.into(),
            Some('N') => stem.into(),
            Some('p') => prefix.into(),
            Some('P') => unescaped(prefix)?,
            Some('i') => instance.into(),
            Some('I') => unescaped(instance)?,
            Some('j') => last_part.into(),
            Some('J') => unescaped(last_part)?,
            Some('f') => {
                format!("/{}", unescaped(if instance.is_empty() { prefix } else { instance })?)
            }
            Some('t') => "/run".into(),
            Some('S') => "/var/lib".into(),
            Some('C') => "/var/cache".into(),
            Some('L') => "/var/log".into(),
            Some('E') => "/etc".into(),
            Some('D') => "/usr/share".into(),
            Some('T') => "/tmp".into(),
            Some('V') => "/var/tmp".into(),
            Some('h') => "/root".into(),
            Some('u' | 'g') => "root".into(),
            Some('U' | 'G') => "0".into(),
            Some('d') => format!("/run/credentials/{unit}"),
            Some('H') => from_file("/proc/sys/kernel/hostname")?,
            Some('v') => from_file("/proc/sys/kernel/osrelease")?,
            Some('m') => from_file("/etc/machine-id")?,
            Some(other) if other.is_ascii_alphanumeric() => return None,
            Some(other) => format!("%{other}"),
        };
    }
    Some(text)
}

/// Undoes the escapes in a part of a unit's name.
fn unescaped(part: &str) -> Option<String> {
    let part = part.replace('-', "/");
    let mut pieces = part.split("\\x");
    let mut bytes = pieces.next()?.as_bytes().to_vec();
    for piece in pieces {
        let (digits, rest) = piece.split_at_checked(2)?;
        bytes.push(u8::from_str_radix(digits, 16).ok()?);
        bytes.extend(rest.as_bytes());
    }
    String::from_utf8(bytes).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_only_the_service_sections_and_joins_continued_lines() {
        let text = "\u{feff}[Unit]\r\nUser=no\r\n[Service]\r\nA = 1 \\\r\n# remark\r\n  2\r\n\
                    [Install]\nB=no\n\n# /etc/x.conf\n[Service]\nA=\n";
        assert_eq!(settings(text), [Setting::new("A", "1  2"), Setting::new("A", "")]);
    }

    #[test]
    fn fills_in_specifiers() {
        let unit = r"gpu-job@a\x2db-c.service";
        assert_eq!(
            expanded("%S/%p/%I %j 5%% 80%", unit).unwrap(),
            "/var/lib/gpu-job/a-b/c job 5% 80%"
        );
        assert_eq!(expanded("%q", unit), None);
    }
}
