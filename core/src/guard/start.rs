//! A start from beginning to end: recall a verdict or reach one, and load its driver.

#![allow(unsafe_code)]

use super::directory::Directory;
use super::driver::{self, Driver};
use super::race::{Race, Track};
use super::reason::List;
use super::started::Chosen;
use super::system::{self, Library};
use super::verdict::{Mark, Shelf, Turn, Verdict};
use super::wire::{Demands, Description, Path, Route, copy, zeroed};
use super::{Cache, Cause, Guard, Reason, Schedule, Started, Unavailable};
use crate::object::Handle;
use crate::registrations::{self, Found};

const MINUTE: u64 = 60_000;

/// What a start works with.
struct Start<'a> {
    demands: &'a Demands,
    schedule: &'a Schedule,
    /// What `PICOCL_LIBRARY` names, or nothing.
    library: &'a Path,
    /// `None` where no verdict can be kept.
    shelf: Option<Shelf<'a>>,
    verdict: &'a mut Verdict,
}

#[allow(clippy::result_large_err, reason = "there is no allocator to box it")]
pub(super) fn start(guard: &Guard<'_>) -> Result<Started, Unavailable> {
    let deadline = u32::try_from(guard.deadline.as_millis()).unwrap_or(u32::MAX).into();
    let schedule = Schedule::new(deadline);
    let mut demands: Demands = zeroed();
    let mut verdict: Verdict = zeroed();
    let mut cause = Cause::WishTooLong;
    if demands.needs.set(&guard.needs) && demands.prefers.set(&guard.prefers) {
        let mut library = Path([0; _]);
        read_library_variable(&mut library);
        let directory = Directory::open(guard.directory);
        let (mut shelf, mut shelf_number, mut mark) = (None, 0, None);
        if let Some(directory) = &directory {
            let library = system::file_identity(library.as_c_str());
            let found = Shelf::new(directory, &demands, deadline, library);
            found.notice_deaths();
            (shelf_number, mark) = (found.number, Mark::set(directory, found.number));
            // A verdict that a death could not discard might kill every start.
            if mark.is_some() {
                shelf = Some(found);
            }
        }
        let (demands, schedule, library) = (&demands, &schedule, &library);
        let chosen = Start { demands, schedule, library, shelf, verdict: &mut verdict }.choose();
        for entry in verdict.passed_over.entries() {
            let level = match entry.reason() {
                Reason::NoDevices | Reason::Unsuitable | Reason::Outranked => log::Level::Info,
                _ => log::Level::Warn,
            };
            log::log!(level, "passed over: {entry}");
        }
        if let Some(chosen) = chosen {
            log::info!("chose {}", verdict.device.name.as_str());
            return Ok(Started {
                chosen,
                name: verdict.device.name,
                cache: Cache::in_directory(directory, verdict.file_identity),
                shelf: shelf_number,
                mark,
                passed_over: verdict.passed_over,
            });
        }
        let is_empty = verdict.passed_over.entries().is_empty();
        cause = if is_empty { Cause::NoOpenCl } else { Cause::NoWorkingDevice };
    }
    Err(Unavailable { cause, passed_over: verdict.passed_over })
}

fn read_library_variable(library: &mut Path) {
    system::each_variable(&mut |variable| {
        if let Some([b'=', name @ ..]) =
            variable.strip_prefix(picocl_ffi::LIBRARY_VARIABLE.as_bytes())
            && !picocl_ffi::is_privileged()
        {
            let [room @ .., _] = &mut library.0;
            copy(room, name);
        }
    });
}

impl Start<'_> {
    /// Loads the best device's driver, and leaves the verdict that it acted on.
    fn choose(&mut self) -> Option<Chosen> {
        let mut turn = None;
        if let Some(shelf) = &self.shelf {
            match shelf.await_verdict(self.verdict, self.schedule) {
                Ok(()) if self.verdict.device.rank == 0 => return None,
                Ok(()) => match load(self.verdict, self.demands) {
                    Ok(chosen) => return Some(chosen),
                    Err(_) => shelf.discard(),
                },
                Err(taken) => turn = taken,
            }
        }
        self.probe(turn)
    }

    #[inline(never)] // Keeps the race off the stack of a start that recalls its verdict.
    fn probe(&mut self, mut turn: Option<Turn>) -> Option<Chosen> {
        let began_at = system::now();
        let mut passed_over: List = zeroed();
        let Some(mut track) = Track::new() else {
            const OUT_OF_MEMORY: i32 = if cfg!(windows) { 8 } else { 12 };
            passed_over.add(b"OpenCL", b"", Reason::NoChild(OUT_OF_MEMORY).code());
            self.verdict.passed_over = passed_over;
            return None;
        };
        let mut race = Race::new(&mut track, self.demands, self.schedule, &mut passed_over);
        let named = self.library.as_c_str().to_bytes();
        if named.is_empty() {
            let has_registrations = enter_registered(&mut race);
            // A loader that was built for another directory may know drivers that are not found here.
            race.enter(b"", if has_registrations { Route::LIBRARY } else { Route::ANY_LIBRARY });
        } else {
            race.enter(named, Route::LIBRARY);
        }
        let mut may_be_loader = !named.is_empty();
        loop {
            let winner = race.run(&mut || turn.iter_mut().for_each(Turn::show_progress));
            if core::mem::take(&mut may_be_loader) && race.library_is_no_driver {
                if !enter_registered(&mut race) {
                    race.enter(named, Route::ANY_LIBRARY);
                }
                continue;
            }
            self.record(&race, winner, began_at);
            // Those who wait can load the driver while this application does.
            turn = None;
            let winner = winner?;
            match load(self.verdict, self.demands) {
                Ok(chosen) => return Some(chosen),
                Err(reason) => race.reject(winner, reason),
            }
        }
    }

    /// Makes the verdict of a race, and stores it.
    fn record(&mut self, race: &Race<'_>, winner: Option<usize>, began_at: u64) {
        let verdict = &mut *self.verdict;
        *verdict = zeroed();
        verdict.passed_over = *race.passed_over;
        if let Some(winner) = winner
            && let Some((entrant, device)) = race.candidate(winner)
        {
            (verdict.device, verdict.route) = (*device, entrant.order.route);
            verdict.file = entrant.file;
            verdict.file_identity = system::file_identity(verdict.file.as_c_str());
            race.list_the_rest(winner, &mut verdict.passed_over);
        }
        let rank = verdict.device.rank;
        verdict.lifetime = if rank >= driver::highest_rank(self.demands) {
            u64::MAX
        } else if rank == 0 && !race.has_timed_out {
            // Having no device is the worst verdict to be wrong about, and this one came quickly.
            0
        } else if race.rank_in_doubt > rank {
            // Trying again then takes a hundredth of the time, even if a driver always hangs.
            MINUTE.max(100 * (system::now() - began_at))
        } else {
            60 * MINUTE
        };
        if let Some(shelf) = &self.shelf {
            shelf.write(verdict);
        }
    }
}

/// Enters every registered driver, and says whether there is any registration.
#[inline(never)]
fn enter_registered(race: &mut Race<'_>) -> bool {
    let mut has_registrations = false;
    registrations::discover(&mut |_| {}, &mut |found| {
        has_registrations = true;
        match found {
            Found::Driver(library) => race.enter(library.to_bytes(), Route::DRIVER),
            Found::Skipped(place, why) => {
                race.passed_over.add(place, b"", Reason::Registration(why).code());
            }
        }
    });
    has_registrations
}

/// Loads a verdict's driver into the host, and finds the device that was proven.
#[inline(never)]
fn load(verdict: &Verdict, demands: &Demands) -> Result<Chosen, Reason> {
    let proven = &verdict.device;
    let mut found: Description = zeroed();
    // SAFETY: the library must be a sound driver, and has passed its probe. That no loader holds
    // it is a documented condition of `Guard::start`.
    let driver = unsafe {
        let library = Library::open(verdict.file.as_c_str(), &mut found.name);
        Driver::enter(library.ok_or(Reason::NotLoadable)?, verdict.route)
    }?;
    let cl = driver.platform(proven.place.platform)?;
    let device = driver::device_at(&cl, proven.place)?.ok_or(Reason::Changed)?;
    driver::describe(device, demands, &mut found)?;
    if (found.identity, found.rank) != (proven.identity, proven.rank) {
        return Err(Reason::Changed);
    }
    let (platform, device) = (Handle(device.platform().raw()), Handle(device.raw()));
    Ok(Chosen { cl, platform, device })
}
