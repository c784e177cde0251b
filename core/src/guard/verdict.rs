//! The verdict, what it depends on, and the files by which applications share it.
//!
//! | File | Holds |
//! |---|---|
//! | `picocl-verdict-*` | A [`Verdict`] |
//! | `picocl-probing-*` | The lock of the application that probes for all who wait |
//! | `picocl-starting-*` | The lock of an application that is starting. Marked and free, it shows a death |

use super::directory::{Directory, Lock, Name, NoLock};
use super::reason::List;
use super::wire::{Demands, Description, Path, Route, bytes_of, bytes_of_mut};
use super::{Schedule, system};
use crate::recipe::Hash;
use crate::registrations;

/// The layout and meaning of a [`Verdict`]. One of another format is ignored and replaced.
const FORMAT: u64 = u64::from_le_bytes(*b"PICOCLv1");

const VERDICT: &str = "picocl-verdict-";
const PROBING: &str = "picocl-probing-";
const STARTING: &str = "picocl-starting-";

/// How many verdicts a directory keeps, which bounds its size.
const SHELVES: u64 = 256;
/// How many locks of each kind belong to one verdict.
const LOCKS: u64 = 4096;

/// How the names start of the variables that loaders, drivers and their tools read. One that is
/// missing here is still caught when it changes the chosen device.
const RELEVANT_VARIABLES: &[u8] = b"OCL OPENCL CL_ PICOCL_LIBRARY= POCL_ RUSTICL_ CLOVER_ MESA_ \
    LP_ GALLIUM_ DRI_ CUDA_ NVIDIA_ __NV ROC HSA_ HIP_ GPU_ AMD NEO ZE_ IGC_ INTEL_ Override MALI_ \
    VIV_ CLVK_ VK_ LD_ DYLD_ PATH= Path= HOME= XDG_CACHE_HOME=";

/// What the probes found.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Verdict {
    format: u64,
    checksum: u64,
    /// A hash of all that it depends on.
    key: u64,
    /// When it was reached, and for how long it holds, in milliseconds since the boot.
    reached_at: u64,
    pub(super) lifetime: u64,
    /// The chosen device. Its rank is 0 if there is none.
    pub(super) device: Description,
    pub(super) route: Route,
    pub(super) file_identity: u64,
    pub(super) file: Path,
    pub(super) passed_over: List,
}

impl Verdict {
    fn sum(&self) -> u64 {
        Hash::START
            .and(bytes_of(self).get(core::mem::offset_of!(Self, key)..).unwrap_or_default())
            .0
    }
}

/// The place in the state directory for this application's verdict.
pub(super) struct Shelf<'a> {
    directory: &'a Directory,
    pub(super) number: u64,
    key: u64,
}

/// Removes the verdict from the shelf with this number.
pub(super) fn discard(directory: &Directory, shelf: u64) {
    directory.remove(&Name::new(VERDICT, shelf));
}

/// The right to probe for every application that waits.
pub(super) struct Turn {
    lock: Lock,
    is_marked: bool,
}

impl Turn {
    /// Touches the lock's file, which shows those who wait that its holder has not been stopped.
    pub(super) fn show_progress(&mut self) {
        self.is_marked = !self.is_marked;
        self.lock.set_marked(self.is_marked);
    }
}

impl<'a> Shelf<'a> {
    /// `library` is the identity of the file that `PICOCL_LIBRARY` names.
    #[inline(never)]
    pub(super) fn new(
        directory: &'a Directory,
        demands: &Demands,
        deadline: u64,
        library: u64,
    ) -> Self {
        // A sum does not depend on the variables' order.
        let mut variables = 0_u64;
        system::each_variable(&mut |variable| {
            if RELEVANT_VARIABLES
                .split(|&byte| byte == b' ')
                .any(|start| variable.starts_with(start))
            {
                variables = variables.wrapping_add(Hash::START.and(variable).0);
            }
        });
        let mut hash = Hash::START.and(bytes_of(demands)).and(bytes_of(&[variables, deadline]));
        system::describe_application(&mut |part| hash = hash.and(part));
        // What differs between applications picks the shelf, so that they do not displace each
        // other's verdicts. What changes over time does not, so that a new one replaces the old.
        let number = (hash.0 >> 32) % SHELVES;
        let feed = &mut |part: &[u8]| hash = hash.and(part);
        feed(bytes_of(&library));
        system::describe_surroundings(feed);
        registrations::discover(feed, &mut |_| {});
        Self { directory, number, key: hash.0 }
    }

    /// Reads the verdict, and says whether it holds for a start that began at this time.
    #[inline(never)]
    pub(super) fn read(&self, verdict: &mut Verdict, began_at: u64) -> bool {
        let stored = self.directory.read(&Name::new(VERDICT, self.number), bytes_of_mut(verdict));
        stored.is_some_and(|bytes| bytes.len() == size_of::<Verdict>())
            && (verdict.format, verdict.checksum, verdict.key) == (FORMAT, verdict.sum(), self.key)
            && verdict.reached_at <= system::now()
            // However short its life, a verdict holds for those who waited for it.
            && began_at < verdict.reached_at.saturating_add(verdict.lifetime)
            && verdict.file_identity == system::file_identity(verdict.file.as_c_str())
    }

    #[inline(never)]
    pub(super) fn write(&self, verdict: &mut Verdict) {
        (verdict.format, verdict.key, verdict.reached_at) = (FORMAT, self.key, system::now());
        verdict.checksum = verdict.sum();
        self.directory.write(&Name::new(VERDICT, self.number), bytes_of(verdict));
    }

    #[inline(never)]
    pub(super) fn discard(&self) {
        discard(self.directory, self.number);
    }

    /// Discards the verdict if an application died while it started on it.
    pub(super) fn notice_deaths(&self) {
        self.directory.each(STARTING, &mut |number, facts| {
            let name = Name::new(STARTING, number);
            if number / LOCKS == self.number
                && facts.size > 0
                && let Ok(lock) = self.directory.try_lock(&name)
                && lock.is_marked()
            {
                self.discard();
                self.directory.remove(&name);
            }
        });
    }

    /// Waits until there is a verdict, which is `Ok`, or until this application should probe.
    pub(super) fn await_verdict(
        &self,
        verdict: &mut Verdict,
        schedule: &Schedule,
    ) -> Result<(), Option<Turn>> {
        let (mut number, mut turn) = (self.number * LOCKS, None);
        let (mut last_sign, mut last_change) = (0, system::now());
        // The last look comes after the lock is taken, as its last holder may just have finished.
        while !self.read(verdict, schedule.began_at) {
            let now = system::now();
            if turn.is_some() || now >= schedule.gives_up_at {
                return Err(turn);
            }
            match self.directory.try_lock(&Name::new(PROBING, number)) {
                Ok(lock) => turn = Some(Turn { lock, is_marked: false }),
                Err(NoLock::Impossible) => return Err(None),
                Err(NoLock::Held) => {
                    self.directory.each(PROBING, &mut |other, facts| {
                        if other == number && facts.used ^ facts.size != last_sign {
                            (last_sign, last_change) = (facts.used ^ facts.size, now);
                        }
                    });
                    // All who wait for a stopped holder move on to the same next lock.
                    if now - last_change > 2 * schedule.grace {
                        (number, last_change) = (number + 1, now);
                    }
                    system::wait(&[], 5);
                }
            }
        }
        Ok(())
    }
}

/// Shows the next start that this process died, if it does so before this is dropped.
#[derive(Debug)]
pub(super) struct Mark(Lock);

impl Mark {
    #[inline(never)]
    pub(super) fn set(directory: &Directory, shelf: u64) -> Option<Self> {
        for number in shelf * LOCKS..(shelf + 1) * LOCKS {
            match directory.try_lock(&Name::new(STARTING, number)) {
                // One that is marked already is left for a start to notice.
                Ok(lock) if !lock.is_marked() => {
                    return if lock.set_marked(true) { Some(Self(lock)) } else { None };
                }
                Err(NoLock::Impossible) => break,
                _ => {}
            }
        }
        None
    }

    pub(super) fn clear(&self) {
        self.0.set_marked(false);
    }
}

impl Drop for Mark {
    fn drop(&mut self) {
        self.clear();
    }
}
