//! The race between drivers: all are listed side by side, and the best devices are checked.
//!
//! One device is checked at a time while all goes quickly. Once something is slow, the others are
//! checked beside it, so that a driver that hangs leaves time for one that works.

#![allow(unsafe_code)]

use super::directory::Pages;
use super::reason::List;
use super::system::{self, Child, Heard};
use super::wire::{Demands, Description, News, Order, Path, Report, Route};
use super::wire::{bytes_of, bytes_of_mut, copy, zeroed};
use super::{Reason, Schedule, driver};
use crate::Call;
use crate::registrations::MOST_DRIVERS;

/// The registered drivers, and the OpenCL library itself.
const MOST_ENTRANTS: usize = MOST_DRIVERS + 1;
/// A driver's further devices are passed over.
const MOST_DEVICES_EACH: usize = 32;
/// The longest that the race goes without looking at the clock, in milliseconds.
const TICK: u64 = 10;

/// A library in the race.
pub(super) struct Entrant {
    pub(super) order: Order,
    /// Where its probe found it.
    pub(super) file: Path,
    stage: Stage,
    device_count: usize,
    has_refusals: bool,
}

#[derive(Clone, Copy, PartialEq)]
#[repr(u8)]
enum Stage {
    /// It has no probe.
    Resting = 0,
    Listing,
    /// Its probe waits to be told which device to check.
    Ready,
    Checking,
    /// The device has passed, and the driver's exit handlers are running.
    Leaving,
}

/// A device that meets the needs.
struct Candidate {
    description: Description,
    entrant: usize,
    standing: Standing,
    /// When its check must give way to a device that cannot be checked beside it.
    yields_at: u64,
}

#[derive(Clone, Copy, PartialEq)]
#[repr(u8)]
enum Standing {
    Waiting = 0,
    Checking,
    Passed,
    Out,
}

/// The part of a race that is too large for a small stack. All zeros are a valid value.
struct Field {
    entrants: [Entrant; MOST_ENTRANTS],
    candidates: [Candidate; MOST_ENTRANTS * MOST_DEVICES_EACH],
}

/// The memory for a [`Race`].
pub(super) struct Track(Pages);

impl Track {
    pub(super) fn new() -> Option<Self> {
        Pages::new(size_of::<Field>()).map(Self)
    }
}

pub(super) struct Race<'a> {
    field: &'a mut Field,
    children: [Option<Child>; MOST_ENTRANTS],
    entrant_count: usize,
    candidate_count: usize,
    demands: &'a Demands,
    schedule: &'a Schedule,
    /// From when on nothing waits for a slow listing or check.
    widens_at: u64,
    pub(super) passed_over: &'a mut List,
    /// The highest rank that was lost to trouble that may pass, such as a busy GPU.
    pub(super) rank_in_doubt: u32,
    pub(super) has_timed_out: bool,
    /// Whether the OpenCL library leaves the devices to registered drivers.
    pub(super) library_is_no_driver: bool,
}

impl<'a> Race<'a> {
    pub(super) fn new(
        track: &'a mut Track,
        demands: &'a Demands,
        schedule: &'a Schedule,
        passed_over: &'a mut List,
    ) -> Self {
        Self {
            // SAFETY: the memory must be aligned, large enough and a valid `Field`. Pages are
            // aligned, and these have that size and hold zeros or an earlier `Field`.
            field: unsafe { &mut *track.0.as_mut_ptr().cast() },
            children: [const { None }; _],
            entrant_count: 0,
            candidate_count: 0,
            demands,
            schedule,
            widens_at: system::now() + schedule.grace,
            passed_over,
            rank_in_doubt: 0,
            has_timed_out: false,
            library_is_no_driver: false,
        }
    }

    /// Starts listing a library. An empty name stands for the system's OpenCL library.
    #[inline(never)]
    pub(super) fn enter(&mut self, library: &[u8], route: Route) {
        let index = self.entrant_count;
        let Some(entrant) = self.field.entrants.get_mut(index) else { return };
        self.entrant_count += 1;
        (entrant.order.demands, entrant.order.route) = (*self.demands, route);
        copy(&mut entrant.order.library.0, library);
        entrant.stage = Stage::Listing;
        self.spawn(index);
    }

    /// Runs until the best device that can be had in time has passed, and gives its number.
    /// `tick` is called every few milliseconds.
    #[inline(never)]
    pub(super) fn run(&mut self, tick: &mut dyn FnMut()) -> Option<usize> {
        loop {
            for entrant in 0..self.entrant_count {
                self.listen(entrant);
            }
            let now = system::now();
            let winner = self.best(Standing::Passed);
            let to_beat = self.rank_of(winner);
            let is_listing = self.entrants().iter().any(|entrant| entrant.stage == Stage::Listing);
            let checking = self.rank_of(self.best(Standing::Checking));
            let waiting = self.best(Standing::Waiting);
            let unlisted = if is_listing { driver::highest_rank(self.demands) } else { 0 };
            if checking.max(self.rank_of(waiting)).max(unlisted) <= to_beat {
                return winner;
            }
            if now >= self.schedule.gives_up_at
                || winner.is_some() && now >= self.schedule.settles_at
            {
                self.give_up_above(to_beat);
                return winner;
            }
            if now >= self.widens_at {
                self.check_side_by_side(to_beat, now);
            } else if let Some(best) = waiting
                && !is_listing
                && checking == 0
            {
                self.widens_at = now + self.schedule.grace;
                self.check(best, now);
            }
            tick();
            system::wait(self.children.get(..self.entrant_count).unwrap_or_default(), TICK);
        }
    }

    pub(super) fn candidate(&self, number: usize) -> Option<(&Entrant, &Description)> {
        let candidate = self.candidates().get(number)?;
        Some((self.field.entrants.get(candidate.entrant)?, &candidate.description))
    }

    /// Lists all that is still in the race as passed over for `winner`, in `list`.
    #[inline(never)]
    pub(super) fn list_the_rest(&self, winner: usize, list: &mut List) {
        let outranked = Reason::Outranked.code();
        for (number, candidate) in self.candidates().iter().enumerate() {
            if let Some(entrant) = self.field.entrants.get(candidate.entrant)
                && number != winner
                && candidate.standing != Standing::Out
            {
                list.add(entrant.name(), candidate.description.name.as_bytes(), outranked);
            }
        }
        for entrant in self.entrants() {
            if entrant.stage == Stage::Listing && entrant.device_count == 0 {
                list.add(entrant.name(), b"", outranked);
            }
        }
    }

    /// Takes a device out of the race.
    #[inline(never)]
    pub(super) fn reject(&mut self, number: usize, reason: Reason) {
        let Some(candidate) = self.field.candidates.get_mut(number) else { return };
        candidate.standing = Standing::Out;
        let Candidate { entrant, description, .. } = *candidate;
        self.pass_over(entrant, description.name.as_bytes(), description.rank, reason);
    }

    fn entrants(&self) -> &[Entrant] {
        self.field.entrants.get(..self.entrant_count).unwrap_or_default()
    }

    fn candidates(&self) -> &[Candidate] {
        self.field.candidates.get(..self.candidate_count).unwrap_or_default()
    }

    /// The best device of this standing. Among equals it is the one that was registered first.
    #[inline(never)]
    fn best(&self, standing: Standing) -> Option<usize> {
        let (mut best, mut highest) = (None, 0);
        for (number, candidate) in self.candidates().iter().enumerate() {
            let merit = u64::from(candidate.description.rank) << 32
                | u64::from(!(candidate.entrant as u32));
            if candidate.standing == standing && merit > highest {
                (best, highest) = (Some(number), merit);
            }
        }
        best
    }

    #[inline(never)]
    fn rank_of(&self, number: Option<usize>) -> u32 {
        let candidate = number.and_then(|number| self.field.candidates.get(number));
        candidate.map_or(0, |candidate| candidate.description.rank)
    }

    #[inline(never)]
    fn pass_over(&mut self, entrant: usize, detail: &[u8], rank: u32, reason: Reason) {
        let Some(entrant) = self.field.entrants.get_mut(entrant) else { return };
        entrant.has_refusals = true;
        self.passed_over.add(entrant.name(), detail, reason.code());
        self.has_timed_out |= reason == Reason::TimedOut;
        let may_pass = match reason {
            // This is how some drivers say that their hardware is not there.
            Reason::Failed(Call::clGetPlatformIDs, _) => false,
            // Signal 9 is not the driver's doing: the system sends it when memory is short.
            Reason::Failed(..) | Reason::Crashed(9) => true,
            Reason::TimedOut | Reason::Changed | Reason::NoChild(_) => true,
            _ => false,
        };
        if may_pass {
            self.rank_in_doubt = self.rank_in_doubt.max(rank);
        }
    }

    /// Gives an entrant a new probe.
    #[inline(never)]
    fn spawn(&mut self, index: usize) {
        let Some((entrant, child)) =
            self.field.entrants.get(index).zip(self.children.get_mut(index))
        else {
            return;
        };
        *child = None;
        match Child::spawn() {
            Ok(spawned) => child.insert(spawned).send(bytes_of(&entrant.order)),
            Err(error) => self.end(index, Some(Reason::NoChild(error))),
        }
    }

    /// Stops an entrant's probe. What it was doing has failed for `failure`, if there is one.
    #[inline(never)]
    fn end(&mut self, index: usize, failure: Option<Reason>) {
        let Some(entrant) = self.field.entrants.get_mut(index) else { return };
        let stage = core::mem::replace(&mut entrant.stage, Stage::Resting);
        if let Some(Some(child)) = self.children.get(index) {
            child.stop();
        }
        for number in 0..self.candidate_count {
            let Some(candidate) = self.field.candidates.get_mut(number) else { break };
            match (candidate.standing, failure) {
                _ if candidate.entrant != index => {}
                // A driver that breaks while it lists would break the host too.
                _ if stage == Stage::Listing => candidate.standing = Standing::Out,
                (Standing::Checking, None) => candidate.standing = Standing::Passed,
                (Standing::Checking, Some(reason)) => self.reject(number, reason),
                _ => {}
            }
        }
        if let (Stage::Listing, Some(reason)) = (stage, failure) {
            self.pass_over(index, b"", driver::highest_rank(self.demands), reason);
        }
    }

    /// Acts on what an entrant's probe has said.
    #[inline(never)]
    fn listen(&mut self, index: usize) {
        let mut report: Report = zeroed();
        // A probe that never stops talking must not keep the race from the clock.
        for _ in 0..2 * MOST_DEVICES_EACH {
            let Some(Some(child)) = self.children.get(index) else { return };
            let Some(entrant) = self.field.entrants.get_mut(index) else { return };
            if entrant.stage == Stage::Resting {
                return;
            }
            match child.receive(bytes_of_mut(&mut report)) {
                Heard::Nothing => return,
                Heard::Ended(reason) => return self.end(index, Some(reason)),
                Heard::Message => {}
            }
            let (name, reason) = (report.device.name.as_bytes(), report.reason.reason());
            match (entrant.stage, report.news) {
                (_, News::LOADED) => entrant.file = report.file,
                (Stage::Listing, News::NO_OWN_DEVICES) => {
                    self.library_is_no_driver = true;
                    self.end(index, None);
                }
                (Stage::Listing, News::DEVICE) if entrant.device_count >= MOST_DEVICES_EACH => {
                    self.pass_over(index, name, 0, Reason::Outranked);
                }
                (Stage::Listing, News::DEVICE) => {
                    entrant.device_count += 1;
                    if let Some(candidate) = self.field.candidates.get_mut(self.candidate_count) {
                        (candidate.description, candidate.entrant) = (report.device, index);
                        self.candidate_count += 1;
                    }
                }
                (Stage::Listing, News::REFUSED) => {
                    self.pass_over(index, name, driver::highest_rank(self.demands), reason);
                }
                (Stage::Listing, News::LISTED) if entrant.device_count > 0 => {
                    entrant.stage = Stage::Ready;
                }
                (Stage::Listing, News::LISTED) => {
                    // A loader that is tried for want of registrations is expected to be empty.
                    let is_explained =
                        entrant.has_refusals || entrant.order.route == Route::ANY_LIBRARY;
                    self.end(index, if is_explained { None } else { Some(Reason::NoDevices) });
                }
                (Stage::Checking, News::PASSED) => entrant.stage = Stage::Leaving,
                (Stage::Checking, News::FAILED) => self.end(index, Some(reason)),
                (Stage::Leaving, News::FINISHED) => self.end(index, None),
                // The driver called `exit`, whose status the probe does not live to give.
                (_, News::FINISHED) => self.end(index, Some(Reason::Exited(0))),
                _ => {}
            }
        }
    }

    /// Starts the check of a device, unless its driver is still busy.
    #[inline(never)]
    fn check(&mut self, number: usize, now: u64) {
        let Some(candidate) = self.field.candidates.get_mut(number) else { return };
        let (index, place) = (candidate.entrant, candidate.description.place);
        let Some(entrant) = self.field.entrants.get_mut(index) else { return };
        let has_probe = match entrant.stage {
            Stage::Ready => true,
            Stage::Resting => false,
            _ => return,
        };
        (candidate.standing, entrant.stage) = (Standing::Checking, Stage::Checking);
        candidate.yields_at = now + self.schedule.gives_up_at.saturating_sub(now) / 3;
        if !has_probe {
            self.spawn(index);
        }
        if let Some(Some(child)) = self.children.get(index) {
            child.send(bytes_of(&place));
        }
    }

    /// Starts the check of each device above this rank, best first, that nothing is in the way of.
    fn check_side_by_side(&mut self, to_beat: u32, now: u64) {
        for rank in (to_beat + 1..=driver::highest_rank(self.demands)).rev() {
            for number in 0..self.candidate_count {
                let Some(waiting) = self.field.candidates.get(number) else { break };
                if waiting.standing != Standing::Waiting || waiting.description.rank != rank {
                    continue;
                }
                let maker = waiting.description.gpu_maker;
                let obstacle = self.candidates().iter().find(|other| {
                    let may_be_same_gpu = maker != 0 && other.description.gpu_maker == maker;
                    other.standing == Standing::Checking
                        && (other.entrant == waiting.entrant || may_be_same_gpu)
                });
                match obstacle {
                    None => self.check(number, now),
                    Some(other) if now >= other.yields_at => {
                        self.end(other.entrant, Some(Reason::TimedOut));
                    }
                    Some(_) => {}
                }
            }
        }
    }

    /// Ends all that is unfinished and could have beaten this rank.
    fn give_up_above(&mut self, to_beat: u32) {
        for index in 0..self.entrant_count {
            if self.field.entrants.get(index).is_some_and(|it| it.stage == Stage::Listing) {
                self.end(index, Some(Reason::TimedOut));
            }
        }
        for number in 0..self.candidate_count {
            match self.field.candidates.get(number) {
                Some(candidate) if candidate.description.rank <= to_beat => {}
                Some(&Candidate { standing: Standing::Checking, entrant, .. }) => {
                    self.end(entrant, Some(Reason::TimedOut));
                }
                Some(Candidate { standing: Standing::Waiting, .. }) => {
                    self.reject(number, Reason::TimedOut);
                }
                _ => {}
            }
        }
    }
}

impl Entrant {
    /// What to call it.
    fn name(&self) -> &[u8] {
        match (self.order.library.as_c_str().to_bytes(), self.file.as_c_str().to_bytes()) {
            ([], []) => b"the OpenCL library",
            ([], name) | (name, _) => name,
        }
    }
}

impl Drop for Race<'_> {
    fn drop(&mut self) {
        // They all end side by side, before each is waited for.
        self.children.iter().flatten().for_each(Child::stop);
    }
}
