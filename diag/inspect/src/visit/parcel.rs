//! The parcel: a sealed copy of `diag` in memory, with the visitor's errand at its end.
//!
//! It is the visitor's program and its stdin. So the subject need not see `diag`'s file and cannot
//! change it, and no variable of the subject's shows on a command line.

use crate::os::{adopt_own_file, own_file};
use crate::probe::limits;
use anyhow::{Context, Result};
use picocl_diag_model::Subject;
use rustix::fs::{MemfdFlags, SealFlags, fcntl_add_seals, memfd_create};
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{self, Seek, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;
use std::time::Duration;

/// The first argument of a visitor.
pub const VISITOR_FLAG: &str = "--internal-visitor";

/// The timeouts that a visit gets. It is more than the visitor allows itself.
const FOR_A_VISIT: u32 = 22;

/// How many times longer a thorough one gets.
const FOR_THOROUGH: u32 = 5;

/// What a visitor is to do.
#[derive(Serialize, Deserialize)]
pub struct Errand {
    /// What it cannot read from its own process.
    pub(super) subject: Subject,
    /// The longest that one call into a driver may take.
    pub timeout: Duration,
    /// Whether to run the deeper tests.
    pub thorough: bool,
    /// Whether to run the rules' experiments.
    pub seeks_causes: bool,
}

/// Whether this process is a visitor.
pub fn is_visitor() -> bool {
    std::env::args_os().nth(1).is_some_and(|word| word == VISITOR_FLAG)
}

impl Errand {
    /// Makes the parcel.
    pub(super) fn pack(&self) -> Result<File> {
        let flags = MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING;
        let mut parcel = File::from(memfd_create("diag", flags)?);
        let mut program = own_file().context("cannot read diag's own file")?;
        program.rewind()?;
        let start = io::copy(&mut program, &mut parcel)?;
        parcel.write_all(&serde_json::to_vec(self)?)?;
        parcel.write_all(&start.to_le_bytes())?;
        let seals = SealFlags::SEAL | SealFlags::SHRINK | SealFlags::GROW | SealFlags::WRITE;
        fcntl_add_seals(&parcel, seals)?;
        Ok(parcel)
    }

    /// Reads the errand of this process, which is a visitor.
    pub fn unpack() -> Result<Self> {
        let parcel = File::from(io::stdin().as_fd().try_clone_to_owned()?);
        let mut start = [0; size_of::<u64>()];
        let end = parcel.metadata()?.len().saturating_sub(start.len() as u64);
        parcel.read_exact_at(&mut start, end).context("there is no errand")?;
        let start = u64::from_le_bytes(start);
        let mut text = vec![0; end.checked_sub(start).context("there is no errand")?.try_into()?];
        parcel.read_exact_at(&mut text, start)?;
        adopt_own_file(parcel);
        Ok(serde_json::from_slice(&text)?)
    }

    /// Takes on the last of the conditions, and returns the subject that this process now is.
    pub fn settle_in(&self) -> Subject {
        let told = &self.subject;
        let soft_limits = told.limits.iter().map(|(resource, limit)| (*resource, Some(limit.soft)));
        limits::set(&soft_limits.collect::<Vec<_>>());
        // Where that is closed to the account, a login also starts somewhere else.
        let _ = std::env::set_current_dir(told.directory.to_path());
        let mut subject = crate::this_process();
        subject.environment.0.extend(told.environment.0.clone());
        Subject {
            program: told.program.clone(),
            loader: told.loader.clone(),
            libraries: told.libraries.clone(),
            ..subject
        }
    }

    /// How long the visitor is waited for.
    pub(super) fn patience(&self) -> Duration {
        let factor = if self.thorough { FOR_A_VISIT * FOR_THOROUGH } else { FOR_A_VISIT };
        self.timeout.saturating_mul(factor).saturating_add(Duration::from_secs(30))
    }
}
