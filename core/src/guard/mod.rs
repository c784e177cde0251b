//! Starting on a device that is proven to work, so that no driver can take the application down.
//!
//! ```no_run
//! use picocl::guard::{Guard, Wish};
//!
//! let guard = Guard::new("/var/cache/example").needs(Wish::ANY.extensions("cl_khr_fp64"));
//! let started = guard.start()?;
//! let context = started.device().context()?;
//! let program = started.build(&context, "kernel void nothing() {}", c"")?;
//! # Ok::<(), Box<dyn core::error::Error>>(())
//! ```
//!
//! A *probe* is a child process that loads one driver, lists its devices and checks one of them.
//! The *host* is the application's own process, which loads only a driver whose probe has passed.
//! The *verdict* is what the probes found, which the state directory keeps for later starts.

mod cache;
mod directory;
mod driver;
mod probe;
mod program_key;
mod proof;
mod race;
mod reason;
mod start;
mod started;
mod system;
mod text;
mod verdict;
mod wire;
mod wish;

pub use cache::Cache;
pub use reason::{Cause, MOST_PASSED_OVER, PassedOver, Reason, Unavailable};
pub use started::{Started, Watch};
pub use wish::Wish;

use core::time::Duration;

/// How to choose a device. [`Guard::start`] does it.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Guard<'a> {
    directory: &'a [u8],
    deadline: Duration,
    needs: Wish<'a>,
    prefers: Wish<'a>,
}

impl<'a> Guard<'a> {
    /// Keeps its verdict and programs in `directory`, which it creates if need be. The path is any
    /// bytes on Unix, and UTF-8 on Windows. Where nothing can be kept, every start probes.
    pub fn new(directory: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        let (directory, deadline) = (directory.as_ref(), Duration::from_secs(10));
        Self { directory, deadline, needs: Wish::ANY, prefers: Wish::ANY }
    }

    /// The longest that a start waits for drivers and for other applications: 10 s unless set.
    pub fn deadline(self, deadline: Duration) -> Self {
        Self { deadline, ..self }
    }

    /// Passes over every device that does not meet `needs`.
    pub fn needs(self, needs: Wish<'a>) -> Self {
        Self { needs, ..self }
    }

    /// Ranks the devices that meet `prefers` above the rest. Within each group a GPU comes first,
    /// then an accelerator, then a CPU.
    pub fn prefers(self, prefers: Wish<'a>) -> Self {
        Self { prefers, ..self }
    }

    /// Loads the driver of the best device that passes the reference check in a child process.
    ///
    /// The driver is used with no loader. Do not also use it through `libOpenCL` in this process:
    /// a driver that follows ICD 2.0 serves only the last to have entered it.
    #[allow(clippy::result_large_err, reason = "there is no allocator to box it")]
    pub fn start(&self) -> Result<Started, Unavailable> {
        start::start(self)
    }
}

/// How a start divides its deadline. Times are milliseconds since the boot.
struct Schedule {
    began_at: u64,
    /// How long a listing or check may take before the next best is checked beside it.
    grace: u64,
    /// When a device that has passed stops waiting for a better one.
    settles_at: u64,
    /// When probing ends, which leaves the rest for loading the driver.
    gives_up_at: u64,
}

impl Schedule {
    fn new(deadline: u64) -> Self {
        let began_at = system::now();
        Self {
            began_at,
            grace: (deadline / 10).min(1000),
            settles_at: began_at + deadline * 6 / 10,
            gives_up_at: began_at + deadline * 9 / 10,
        }
    }
}
