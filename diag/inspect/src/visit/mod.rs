//! Visiting another subject: a process, a systemd unit or an account.
//!
//! The *visitor* is `diag` started again inside the subject's conditions, so that access checks,
//! mounts and filters are truly the subject's. It runs the subject's code, so it is given nothing
//! of the caller's, and nothing that it sends back is trusted.

mod account;
mod differences;
mod entering;
mod parcel;
mod process;
mod reply;
mod unit;
mod unit_file;

pub use parcel::{Errand, is_visitor};
pub use reply::send as send_reply;

use anyhow::{Result, ensure};
use entering::Identity;
use picocl_diag_model::facts::Service;
use picocl_diag_model::knowledge::Knowledge;
use picocl_diag_model::visit::{Alteration, Gap, Repeat, Whom};
use picocl_diag_model::{Evidence, Subject};
use process::Process;
use std::path::PathBuf;
use std::time::Duration;
use unit::Unit;

/// A subject that can be visited, as often as the rules ask.
pub struct Destination {
    whom: Whom,
    /// What the visitor is told about the subject. A unit's conditions come from systemd instead.
    subject: Subject,
    way: Way,
    gaps: Vec<Gap>,
    timeout: Duration,
}

/// How the visitor gets there.
enum Way {
    /// As a child of ours that takes on this identity, in the process's namespaces if there is one.
    Child(Identity, Option<Process>),
    /// As a transient copy of the unit.
    Unit(Unit),
}

impl Destination {
    /// Reads the subject's conditions. `timeout` is the longest that a call into a driver may take.
    pub fn find(
        whom: &Whom,
        caller: &Subject,
        knowledge: &Knowledge,
        timeout: Duration,
    ) -> Result<Self> {
        let (mut whom, mut gaps) = (whom.clone(), Vec::new());
        let (subject, way) = match &mut whom {
            Whom::Account(name) => {
                let (subject, identity) = account::read(name, caller)?;
                name.clone_from(&subject.account.name);
                gaps.push(Gap::Login);
                (subject, Way::Child(identity, None))
            }
            Whom::Unit(name) => {
                let unit = Unit::read(name)?;
                ensure!(caller.account.is_privileged, "only root can start a copy of a unit");
                name.clone_from(&unit.name);
                (Subject { program: unit.program.clone(), ..Subject::default() }, Way::Unit(unit))
            }
            Whom::Process(id) => {
                let process = Process::open(*id)?;
                let subject = process.subject(knowledge, &mut gaps)?;
                match unit_of(&process, caller) {
                    Some(unit) => (subject, Way::Unit(unit)),
                    None => {
                        gaps.extend(process.gaps());
                        (subject, Way::Child(process.identity()?, Some(process)))
                    }
                }
            }
        };
        if let Way::Child(identity, _) = &way
            && !caller.account.is_privileged
            && !identity.has_groups_of(&caller.account)
        {
            gaps.push(Gap::Groups);
        }
        Ok(Self { whom, subject, way, gaps, timeout })
    }

    /// The subject, by its full name.
    pub fn whom(&self) -> &Whom {
        &self.whom
    }

    /// The conditions that visits do not take on.
    pub fn gaps(&self) -> Vec<Gap> {
        match &self.way {
            Way::Unit(unit) => [&self.gaps[..], &unit.gaps].concat(),
            Way::Child(..) => self.gaps.clone(),
        }
    }

    /// Makes the first visit, and returns its evidence as text. It leaves out those of a unit's
    /// settings that no visit can be made with.
    pub fn first_visit(&mut self, thorough: bool) -> Result<Vec<u8>> {
        let errand = self.errand(&Repeat { alterations: Vec::new(), seeks_causes: true }, thorough);
        match &mut self.way {
            Way::Unit(unit) => unit.first_visit(&errand),
            Way::Child(identity, process) => entering::visit(identity, process.as_ref(), &errand),
        }
    }

    /// Makes another visit. `lines` are its alterations as settings of a unit.
    pub fn repeat(&self, repeat: &Repeat, lines: &[String]) -> Result<Vec<u8>> {
        let errand = self.errand(repeat, false);
        let (mut left_out, mut groups) = (Vec::new(), Vec::new());
        for alteration in &repeat.alterations {
            match alteration {
                Alteration::Without(name, _) => left_out.push(name.as_str()),
                Alteration::Group(name) => groups.extend(account::group_id(name)),
                _ => {}
            }
        }
        match &self.way {
            Way::Unit(unit) => unit.visit(&errand, &left_out, lines),
            Way::Child(identity, process) => {
                let mut identity = identity.clone();
                identity.groups.extend(groups);
                entering::visit(&identity, process.as_ref(), &errand)
            }
        }
    }

    fn errand(&self, repeat: &Repeat, thorough: bool) -> Errand {
        let mut subject = self.subject.clone();
        let is_unit = matches!(self.way, Way::Unit(_));
        for alteration in &repeat.alterations {
            match alteration {
                Alteration::Variable(name, value) => {
                    subject.environment.0.insert(name.as_str().into(), Some(value.clone()));
                }
                Alteration::Cache(name) => {
                    drop(subject.environment.0.remove(&name.as_str().into()))
                }
                Alteration::SystemLibraries => {
                    (subject.program, subject.loader, subject.libraries) = (None, None, Vec::new());
                }
                // The limits that a unit's process has now would undo the change to the unit's.
                Alteration::Without(name, _) | Alteration::Lift(name)
                    if name.starts_with("Limit") =>
                {
                    subject.limits.clear();
                }
                Alteration::Limit(..) if is_unit => subject.limits.clear(),
                Alteration::Limit(resource, None) => drop(subject.limits.remove(resource)),
                Alteration::Limit(resource, Some(soft)) => {
                    if let Some(limit) = subject.limits.get_mut(resource) {
                        (limit.soft, limit.hard) = (*soft, limit.hard.map(|hard| hard.max(*soft)));
                    }
                }
                _ => {}
            }
        }
        Errand { subject, timeout: self.timeout, thorough, seeks_causes: repeat.seeks_causes }
    }

    /// Puts right what a visitor cannot know: the unit that it sees is not the subject's.
    pub fn complete(&self, evidence: &mut Evidence) {
        let seen = evidence.facts.surroundings.service.take();
        if let Way::Unit(unit) = &self.way {
            let unit = Some(unit.name.clone());
            evidence.facts.surroundings.service =
                Some(Service { unit, ..seen.unwrap_or_default() });
        }
    }

    /// Whether the subject has a root or mounts of its own, beyond those of a unit's sandbox.
    pub fn has_own_files(&self) -> bool {
        match &self.way {
            Way::Child(_, Some(process)) => process.has_own("ns/mnt") || process.has_own("root"),
            Way::Child(_, None) => false,
            Way::Unit(unit) => unit.has_own_root(),
        }
    }

    /// Where the caller finds the files of a process that has a root of its own.
    pub fn files(&self) -> Option<PathBuf> {
        match &self.way {
            Way::Child(_, Some(process)) => process.own_root(),
            _ => None,
        }
    }

    /// The alterations that would bring `visited`, as a visitor saw it, closer to the caller.
    pub fn differences(
        &self,
        visited: &Subject,
        caller: &Subject,
        knowledge: &Knowledge,
    ) -> Vec<Alteration> {
        let mut found = match &self.way {
            Way::Unit(unit) => unit.restrictions(),
            Way::Child(..) => differences::limits(&self.subject, caller),
        };
        found.extend(differences::variables(visited, caller, knowledge));
        found.extend(differences::groups(visited, caller));
        if self.subject.loader.is_some() {
            found.push(Alteration::SystemLibraries);
        }
        found
    }
}

/// The service whose settings describe this process. One that has since changed its account or its
/// mounts, as a login under `sshd` or a container does, is visited as it is. So is one that is
/// older than a change to its unit or to its account's groups.
fn unit_of(process: &Process, caller: &Subject) -> Option<Unit> {
    if !caller.account.is_privileged {
        return None;
    }
    let unit = Unit::read(&process.service()?).ok()?;
    let main = Process::open(unit.main_process?).ok()?;
    let is_as_started = !unit.is_edited_since_start && unit.runs_as(&process.identity().ok()?);
    (process.shares_files_with(&main) && is_as_started).then_some(unit)
}
