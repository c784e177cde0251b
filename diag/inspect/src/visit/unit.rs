//! A systemd service as the subject. The visitor runs in a transient unit with the same settings,
//! less all that could disturb the service itself.

use super::entering::Identity;
use super::parcel::{Errand, VISITOR_FLAG};
use super::unit_file::{self, Kind, Setting};
use super::{account, reply};
use anyhow::{Context, Result, bail, ensure};
use picocl_diag_model::OsText;
use picocl_diag_model::text::printable;
use picocl_diag_model::visit::{Alteration, Gap};
use rustix::time::{ClockId, clock_gettime};
use std::collections::BTreeMap;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

/// The settings that have systemd make a directory, each with its place and its variable.
const DIRECTORIES: [(&str, &str, &str); 5] = [
    ("RuntimeDirectory", "/run", "RUNTIME_DIRECTORY"),
    ("StateDirectory", "/var/lib", "STATE_DIRECTORY"),
    ("CacheDirectory", "/var/cache", "CACHE_DIRECTORY"),
    ("LogsDirectory", "/var/log", "LOGS_DIRECTORY"),
    ("ConfigurationDirectory", "/etc", "CONFIGURATION_DIRECTORY"),
];

/// A service of the system's manager.
pub struct Unit {
    /// Its full name.
    pub name: String,
    /// The program that it starts.
    pub program: Option<OsText>,
    /// Its main process, if it is running.
    pub main_process: Option<u32>,
    /// Whether one of its files is newer than that process.
    pub is_edited_since_start: bool,
    /// What a copy lacks.
    pub gaps: Vec<Gap>,
    /// The name or number of its account, which is empty for root.
    user: String,
    /// What a copy has.
    settings: Vec<Setting>,
}

impl Unit {
    /// Asks systemd about the service.
    pub fn read(name: &str) -> Result<Self> {
        let wanted = "--property=Id,LoadState,MainPID,User,Group,DynamicUser,ExecStart,NeedDaemonReload,\
                      FragmentPath,DropInPaths,ExecMainStartTimestampMonotonic";
        let shown = systemctl(&["show", wanted, "--", name])?;
        let property = |key: &str| {
            let mut settings = shown.lines().filter_map(Setting::parse);
            settings.find(|it| it.name == key).map(|it| it.value).unwrap_or_default()
        };
        let (full_name, state) = (property("Id"), property("LoadState"));
        ensure!(!name.contains(['*', '?', '[']), "`{name}` is a pattern; name one unit");
        ensure!(
            state != "not-found",
            "the system has no unit `{name}`; for a user's own, use --pid"
        );
        ensure!(state == "loaded", "systemd has not loaded `{name}`: it is {state}");
        ensure!(full_name.ends_with(".service"), "`{name}` is not a service");

        let start = property("ExecStart");
        let program = start.strip_prefix("{ path=").and_then(|rest| rest.split_once(" ; "));
        let files = format!("{} {}", property("FragmentPath"), property("DropInPaths"));
        let started = property("ExecMainStartTimestampMonotonic").parse().unwrap_or(0);
        let mut unit = Self {
            is_edited_since_start: files.split_whitespace().any(|file| is_newer(file, started)),
            program: program.map(|(path, _)| OsText::from(path)).filter(OsText::is_absolute),
            main_process: property("MainPID").parse().ok().filter(|&id| id != 0),
            user: property("User"),
            name: full_name,
            gaps: Vec::new(),
            settings: Vec::new(),
        };
        if property("NeedDaemonReload") == "yes" {
            unit.gaps.push(Gap::LoadedSettings);
        }
        let is_dynamic = property("DynamicUser") == "yes";
        unit.copy(unit_file::settings(&systemctl(&["cat", "--", &unit.name])?), is_dynamic);
        if is_dynamic {
            // Under the same names the copy shares the service's numbers, and so no file changes hands.
            unit.settings.extend(["User", "Group"].map(|key| Setting::new(key, property(key))));
        }
        Ok(unit)
    }

    /// Keeps those of the service's settings that a copy may have.
    fn copy(&mut self, settings: Vec<Setting>, is_dynamic: bool) {
        let mut directories: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for setting in settings {
            let is_directory = DIRECTORIES.iter().any(|(name, ..)| *name == setting.name);
            let mut prefixes = setting.value.chars().take_while(|it| "@-:+!".contains(*it));
            if setting.name == "ExecStart" && prefixes.any(|prefix| "+!".contains(prefix)) {
                self.lack(Gap::Setting("ExecStart's prefix for more privileges".into()));
            }
            match (setting.kind(), unit_file::expanded(&setting.value, &self.name)) {
                (_, Some(value)) if is_directory => {
                    let names = directories.entry(setting.name).or_default();
                    if value.is_empty() {
                        names.clear();
                    }
                    names.extend(value.split_whitespace().map(|it| it.trim_matches('"').into()));
                }
                (Kind::Lifecycle, _) => {}
                (Kind::Other, _) | (_, None) => self.lack(Gap::Setting(printable(setting.name))),
                (_, Some(value)) => self.settings.push(Setting { value, ..setting }),
            }
        }
        for (setting, place, variable) in DIRECTORIES {
            let mut paths = Vec::new();
            for item in directories.remove(setting).unwrap_or_default() {
                let path = format!("{place}/{}", item.split(':').next().unwrap_or_default());
                // systemd would change the owner and the mode of a directory that the service is
                // using, and remove a runtime directory when the copy ends.
                let is_private = is_dynamic && Path::new(&path).is_symlink();
                self.settings.push(if Path::new(&path).exists() && !is_private {
                    Setting::new("BindPaths", format!("-{path}"))
                } else if place == "/run" {
                    Setting::new("TemporaryFileSystem", format!("{path}:mode=1777"))
                } else {
                    Setting::new(setting, item)
                });
                paths.push(path);
            }
            if !paths.is_empty() {
                let setting =
                    Setting::new("Environment", format!("{variable}={}", paths.join(":")));
                self.settings.insert(0, setting);
            }
        }
        if self.has_own_root() && !self.has("MountAPIVFS") {
            // The visitor is started through `/proc`.
            self.settings.push(Setting::new("BindPaths", "/proc"));
        }
    }

    /// Whether its root is another than the system's.
    pub fn has_own_root(&self) -> bool {
        self.has("RootDirectory") || self.has("RootImage")
    }

    fn has(&self, name: &str) -> bool {
        self.settings.iter().rfind(|it| it.name == name).is_some_and(|it| !it.value.is_empty())
    }

    fn lack(&mut self, gap: Gap) {
        if !self.gaps.contains(&gap) {
            self.gaps.push(gap);
        }
    }

    /// Whether systemd would start it with this account, and with no group that this lacks.
    pub fn runs_as(&self, identity: &Identity) -> bool {
        if self.user.is_empty() {
            return identity.user == 0;
        }
        // The name service need not know a dynamic account, whose number no other can have.
        let Some(user) = account::user(&self.user) else { return true };
        let has = |group: &u32| *group == user.gid.as_raw() || identity.groups.contains(group);
        user.uid.as_raw() == identity.user
            && account::groups(&user).is_ok_and(|it| it.iter().all(has))
    }

    /// An alteration for each setting that confines it.
    pub fn restrictions(&self) -> Vec<Alteration> {
        let mut values: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for setting in self.settings.iter().filter(|it| it.kind() == Kind::Restriction) {
            values.entry(&setting.name).or_default().push(&setting.value);
        }
        let without = |(name, values): (&str, Vec<&str>)| {
            Alteration::Without(name.into(), values.join(", then ").into())
        };
        values.into_iter().map(without).collect()
    }

    /// Visits the unit, and gives up each setting with which that cannot be done.
    pub fn first_visit(&mut self, errand: &Errand) -> Result<Vec<u8>> {
        loop {
            let error = match self.visit(errand, &[], &[]) {
                Ok(evidence) => return Ok(evidence),
                Err(error) => error,
            };
            // systemd passes over a line in a file that it refuses, by name, for a transient unit.
            let complaint = error.to_string();
            let words: Vec<_> = complaint.split(|it: char| !it.is_ascii_alphanumeric()).collect();
            let restrictions = self.settings.iter().filter(|it| it.kind() == Kind::Restriction);
            let mut names: Vec<_> = restrictions.map(|it| it.name.clone()).collect();
            if let Some(name) = names.iter().find(|name| words.contains(&name.as_str())) {
                self.settings.retain(|setting| setting.name != *name);
                self.lack(Gap::Setting(name.clone()));
                continue;
            }
            names.sort();
            names.dedup();
            let all: Vec<_> = names.iter().map(String::as_str).collect();
            if all.is_empty() || self.visit(errand, &all, &[]).is_err() {
                return Err(error);
            }
            for name in all {
                if let Ok(evidence) = self.visit(errand, &[name], &[]) {
                    self.settings.retain(|setting| setting.name != name);
                    self.lack(Gap::Unbearable(name.into()));
                    return Ok(evidence);
                }
            }
            return Err(error);
        }
    }

    /// Runs a visitor in a copy that lacks some settings, and has further lines as a drop-in would.
    pub fn visit(&self, errand: &Errand, left_out: &[&str], lines: &[String]) -> Result<Vec<u8>> {
        let moment = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros();
        let stem = format!("picocl-visit-{}-{moment}", std::process::id());
        let copy = format!("{stem}.service");
        let mut settings = self.settings.clone();
        settings.retain(|setting| !left_out.contains(&setting.name.as_str()));
        settings
            .extend(lines.iter().filter_map(|it| Setting::parse(&unit_file::expanded(it, &copy)?)));
        settings.push(Setting::new("RuntimeMaxSec", errand.patience().as_secs().to_string()));

        let (pipe, printing) = std::io::pipe()?;
        let mut command = Command::new("systemd-run");
        command.args(["--quiet", "--pipe", "--collect", "--no-ask-password", "--unit", &copy]);
        command.arg(format!("--description=OpenCL check for {}", self.name));
        command.args(settings.iter().map(|it| format!("--property={}={}", it.name, it.value)));
        command.args(["--", "/proc/self/fd/0", VISITOR_FLAG]);
        command.stdin(errand.pack()?).stdout(printing.try_clone()?).stderr(printing);
        let mut runner = command.spawn().context("cannot start systemd-run")?;
        // The command holds the pipe open.
        drop(command);
        let evidence = reply::receive(pipe, errand.patience());
        if evidence.is_err() {
            let _ = systemctl(&["stop", &copy]);
            let _ = runner.kill();
        }
        let status = runner.wait()?;
        // A line may have had systemd make a cache that is named after the copy.
        for place in ["/var/cache", "/var/cache/private"] {
            let _ = std::fs::remove_dir_all(Path::new(place).join(&stem));
        }
        match status.code() {
            Some(code @ 200..=245) if evidence.is_err() => {
                bail!("systemd cannot set it up (status {code}); see `journalctl -u {copy}`")
            }
            _ => evidence,
        }
    }
}

/// Whether a file was changed after a moment, which is in microseconds of the monotonic clock.
fn is_newer(file: &str, moment: u64) -> bool {
    let now = Duration::try_from(clock_gettime(ClockId::Monotonic)).unwrap_or_default();
    let since_moment = now.saturating_sub(Duration::from_micros(moment));
    let changed = std::fs::metadata(file).and_then(|found| found.modified());
    changed.is_ok_and(|changed| changed.elapsed().is_ok_and(|age| age < since_moment))
}

/// What `systemctl` prints for these arguments.
fn systemctl(arguments: &[&str]) -> Result<String> {
    let mut command = Command::new("systemctl");
    command.args(["--no-pager", "--no-ask-password"]).args(arguments).stdin(Stdio::null());
    let output = command.env("SYSTEMD_COLORS", "0").output().context("cannot start systemctl")?;
    ensure!(output.status.success(), "systemctl: {}", printable(output.stderr.trim_ascii()));
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
