//! What a probe does: load one driver, list its devices, and check the one that the host picks.

#![allow(unsafe_code)]

use super::driver::{self, Driver};
use super::system::{self, Channel, Library};
use super::wire::{News, Order, Path, Place, Report, Route, bytes_of, bytes_of_mut, copy, zeroed};
use super::{Reason, proof};
use picocl_ffi::LIBRARY_NAMES;

struct Probe {
    channel: Channel,
    order: Order,
    /// The next message.
    report: Report,
}

pub(super) fn run(channel: Channel) -> ! {
    // A forked probe has the host's logger, but none of its descriptors.
    log::set_max_level(log::LevelFilter::Off);
    channel.say_after_exit_handlers();
    let mut probe = Probe { channel, order: zeroed(), report: zeroed() };
    if channel.receive(bytes_of_mut(&mut probe.order)) {
        let driver = probe.enter().unwrap_or_else(|reason| {
            probe.refuse(News::REFUSED, reason);
            None
        });
        if let Some(driver) = &driver {
            probe.list(driver);
        }
        probe.say(News::LISTED);
        let mut place = zeroed();
        if let Some(driver) = &driver
            && channel.receive(bytes_of_mut(&mut place))
        {
            match probe.check(driver, place) {
                Ok(()) => probe.say(News::PASSED),
                Err(reason) => probe.refuse(News::FAILED, reason),
            }
        }
    }
    channel.exit()
}

pub(super) fn say_finished(channel: Channel) {
    let mut report: Report = zeroed();
    report.news = News::FINISHED;
    channel.send(bytes_of(&report));
}

impl Probe {
    #[inline(never)]
    fn say(&mut self, news: News) {
        self.report.news = news;
        self.channel.send(bytes_of(&self.report));
    }

    #[inline(never)]
    fn refuse(&mut self, news: News, reason: Reason) {
        self.report.reason = reason.code();
        self.say(news);
    }

    /// `None` is a system library that has no devices of its own to offer.
    fn enter(&mut self) -> Result<Option<Driver>, Reason> {
        let message = &mut self.report.device.name;
        // SAFETY: the initialisers must be sound. Finding out is this process's purpose.
        let mut open = |name: &Path| unsafe { Library::open(name.as_c_str(), message) };
        let library = if self.order.library.0[0] != 0 {
            Some(open(&self.order.library).ok_or(Reason::NotLoadable)?)
        } else {
            LIBRARY_NAMES.iter().find_map(|name| {
                let mut path = Path([0; _]);
                copy(&mut path.0, name.as_bytes());
                open(&path)
            })
        };
        self.report.device.name.set(b"");
        if let Some(library) = library {
            for entry in [c"clGetPlatformIDs", c"clGetExtensionFunctionAddress"] {
                let address = library.symbol(entry);
                if !address.is_null() {
                    system::file_holding(address, &mut self.report.file.0);
                }
            }
            let file = self.report.file.as_c_str();
            if self.order.route != Route::LIBRARY || !is_loader(file) {
                self.say(News::LOADED);
                // SAFETY: this process uses no loader beside it, and if the library is not what it
                // claims, the crash is the finding.
                return unsafe { Driver::enter(library, self.order.route) }.map(Some);
            }
        }
        self.say(News::NO_OWN_DEVICES);
        Ok(None)
    }

    fn list(&mut self, driver: &Driver) {
        for platform in 0..driver.platform_count as u32 {
            if let Err(reason) = self.list_platform(driver, platform) {
                self.report.device.name.set(b"");
                self.refuse(News::REFUSED, reason);
            }
        }
    }

    fn list_platform(&mut self, driver: &Driver, platform: u32) -> Result<(), Reason> {
        let cl = driver.platform(platform)?;
        let mut place = Place { platform, device: 0 };
        while let Some(device) = driver::device_at(&cl, place)? {
            self.report.device.place = place;
            self.report.device.name.set(b"");
            match driver::describe(device, &self.order.demands, &mut self.report.device) {
                Ok(()) => self.say(News::DEVICE),
                Err(reason) => self.refuse(News::REFUSED, reason),
            }
            place.device += 1;
        }
        Ok(())
    }

    fn check(&mut self, driver: &Driver, place: Place) -> Result<(), Reason> {
        let cl = driver.platform(place.platform)?;
        let device = driver::device_at(&cl, place)?.ok_or(Reason::NoDevices)?;
        // The host and its cache ask these questions several times, and a driver may break at any.
        for _ in 0..8 {
            driver::describe(device, &self.order.demands, &mut self.report.device)?;
        }
        proof::prove(device)
    }
}

fn is_loader(file: &core::ffi::CStr) -> bool {
    #[cfg(unix)]
    return crate::registrations::unix::reads_variables(file);
    #[cfg(windows)]
    {
        let name = file.to_bytes().rsplit(|byte| b"\\/".contains(byte)).next();
        name.is_some_and(|name| name.eq_ignore_ascii_case(b"OpenCL.dll"))
    }
}
