//! Trying repairs on a private copy of the vendors directory, through the real loader.

use super::census::Census;
use super::change::Change;
use super::plan::{Plan, Step};
use crate::text::shown;
use anyhow::{Context, Result};
use picocl_diag_inspect::Inspector;
use picocl_diag_inspect::{DIRECTORY_PREFIX, is_public};
use picocl_diag_model::evidence::Evidence;
use picocl_diag_model::subject::Environment;
use picocl_diag_model::{OsText, variables};
use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

struct Rehearsal<'a> {
    evidence: &'a Evidence,
    inspector: &'a Inspector,
    /// The directory that the loader reads.
    vendors: PathBuf,
}

/// Leaves in the plan only the steps that, made together, lose no device.
pub fn sift(plan: &mut Plan, evidence: &Evidence, inspector: &Inspector) -> Result<()> {
    let vendors = evidence.facts.search.directory.as_ref().map(OsText::to_path);
    let is_inside =
        |change: &Change| vendors.as_ref().is_some_and(|vendors| change.is_for(vendors));
    let steps = std::mem::take(&mut plan.steps).into_iter();
    let (steps, outside): (Vec<_>, Vec<_>) =
        steps.partition(|step| step.changes.iter().all(is_inside));
    for step in outside {
        plan.refuse(&step, "it cannot be rehearsed while the loader is told to look elsewhere");
    }
    let Some(vendors) = vendors.filter(|_| !steps.is_empty()) else { return Ok(()) };
    let rehearsal = Rehearsal { evidence, inspector, vendors };
    let before = rehearsal.census(&[])?;
    rehearsal.admit(plan, steps, &before);
    Ok(())
}

impl Rehearsal<'_> {
    /// Adds the steps to the plan if they lose nothing, and otherwise tries each half of them.
    fn admit(&self, plan: &mut Plan, mut steps: Vec<Step>, before: &Census) {
        let changes = plan.steps.iter().chain(&steps).flat_map(|step| &step.changes);
        let objection = match self.census(&changes.collect::<Vec<_>>()) {
            Ok(after) => before.loss_in(&after).map(|loss| format!("in a rehearsal, {loss}")),
            Err(error) => Some(format!("it cannot be rehearsed: {error:#}")),
        };
        match objection {
            None => plan.steps.extend(steps),
            Some(reason) if steps.len() == 1 => plan.refuse(&steps[0], &reason),
            Some(_) => {
                let second = steps.split_off(steps.len() / 2);
                self.admit(plan, steps, before);
                self.admit(plan, second, before);
            }
        }
    }

    /// What would work after these changes.
    fn census(&self, changes: &[&Change]) -> Result<Census> {
        let stage = public_directory(&self.evidence.subject.environment)
            .context("cannot make a directory to rehearse in")?;
        let copy = stage.path();
        let real = self.vendors.canonicalize().unwrap_or(self.vendors.clone());
        mirror(&real, &real, copy).with_context(|| format!("cannot copy {}", shown(&real)))?;
        for change in changes {
            change.rehearse(&self.vendors, copy)?;
        }
        // An entry that hangs every program would hide the devices that the others give.
        let changed: HashSet<_> = changes.iter().map(|change| change.path()).collect();
        for entry in self.evidence.facts.entries.iter().filter(|entry| entry.is_fatal()) {
            let Some(file) = entry.source.file().map(OsText::to_path) else { continue };
            if !changed.contains(file.as_path())
                && let Ok(name) = file.strip_prefix(&self.vendors)
            {
                remove_from_copy(copy, name)?;
            }
        }
        Census::take(self.evidence, Some(copy), self.inspector)
    }
}

/// Removes a name from the copy, unless a link to a directory would lead back to the original.
fn remove_from_copy(copy: &Path, name: &Path) -> std::io::Result<()> {
    if name.ancestors().skip(1).any(|directory| copy.join(directory).is_symlink()) {
        return Ok(());
    }
    fs::remove_file(copy.join(name))
}

/// A new directory that every account can read, and only we can write.
fn public_directory(environment: &Environment) -> std::io::Result<tempfile::TempDir> {
    let mut places = ["/tmp", "/dev/shm", "/var/tmp"].map(PathBuf::from).to_vec();
    if let Some(chosen) = environment.non_empty(variables::TEMPORARY) {
        places.insert(0, chosen.to_path());
    }
    places.sort_by_key(|place| !is_public(place));
    let mut builder = tempfile::Builder::new();
    builder.prefix(DIRECTORY_PREFIX).permissions(PermissionsExt::from_mode(0o700));
    let directory = places.iter().find_map(|place| builder.tempdir_in(place).ok());
    let directory = directory.ok_or(std::io::ErrorKind::ReadOnlyFilesystem)?;
    fs::set_permissions(directory.path(), PermissionsExt::from_mode(0o755))?;
    Ok(directory)
}

/// Copies `directory`, which is `vendors` or below it, to its place in `copy`.
///
/// A file becomes a link to the original, so each account has just the access to it that it really
/// has. A link to another entry leads to that entry's copy, so it breaks when that is set aside.
fn mirror(vendors: &Path, directory: &Path, copy: &Path) -> std::io::Result<()> {
    let in_copy = |path: &Path| Some(copy.join(path.strip_prefix(vendors).ok()?));
    // What we cannot list, the loader cannot either.
    for member in fs::read_dir(directory).into_iter().flatten() {
        let original = member?.path();
        let Some(mirrored) = in_copy(&original) else { continue };
        if let Ok(target) = original.read_link() {
            let target = with_real_directory(&directory.join(target));
            symlink(in_copy(&target).unwrap_or(target), mirrored)?;
        } else if original.is_dir() {
            fs::create_dir(&mirrored)?;
            fs::set_permissions(&mirrored, PermissionsExt::from_mode(0o755))?;
            mirror(vendors, &original, copy)?;
        } else {
            symlink(original, mirrored)?;
        }
    }
    Ok(())
}

fn with_real_directory(path: &Path) -> PathBuf {
    let directory = path.parent().and_then(|directory| directory.canonicalize().ok());
    match directory.zip(path.file_name()) {
        Some((directory, name)) => directory.join(name),
        None => path.into(),
    }
}
