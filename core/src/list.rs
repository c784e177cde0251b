//! Listing platforms and devices into fixed or lent storage.

use crate::error::{Error, Result, check, ensure};
use crate::lock::Lock;
use crate::object::Handle;
use picocl_ffi::{Call, Status, c_void};

/// Room for one platform or device, for [`Cl::platforms_in`](crate::Cl::platforms_in) and
/// [`Platform::devices_in`](crate::Platform::devices_in).
#[repr(transparent)]
#[derive(Clone, Copy, Debug)]
pub struct Slot(pub(crate) Handle);

impl Slot {
    /// An unused slot.
    pub const EMPTY: Self = Self(Handle::NULL);
}

/// How many platforms or devices are listed when no storage is lent.
pub(crate) const CAPACITY: usize = 32;

/// Runs a listing call and returns how many handles exist, which may be more than were written.
///
/// `list` gets the room, the list and the place for the count.
pub(crate) fn fill(
    call: Call,
    slots: &mut [Slot],
    list: impl FnOnce(u32, *mut *mut c_void, *mut u32) -> i32,
) -> Result<usize> {
    // Handles left from an earlier listing must not pass for this one's.
    slots.fill(Slot::EMPTY);
    let room = u32::try_from(slots.len()).unwrap_or(u32::MAX);
    let out = if room == 0 { core::ptr::null_mut() } else { slots.as_mut_ptr().cast() };
    let mut count = 0;
    // PoCL sets its devices up in the first listing, and meanwhile tells other threads that it has
    // none. It needs an operating system, so where there is none no listing has to spin.
    static LISTING: Lock = Lock::new();
    let _turn = Lock::SLEEPS.then(|| LISTING.take());
    match Status(list(room, out, &raw mut count)) {
        // Drivers may leave the count unwritten here.
        Status::PLATFORM_NOT_FOUND_KHR | Status::DEVICE_NOT_FOUND => return Ok(0),
        Status(status) => check(call, status)?,
    }
    let mut written = slots.iter().take(count as usize);
    ensure(written.all(|slot| slot.0 != Handle::NULL), Error::BadAnswer(call))?;
    Ok(count as usize)
}

/// The first `count` handles, or how much room they need.
pub(crate) fn handles(
    slots: impl IntoIterator<Item = Slot, IntoIter: ExactSizeIterator>,
    count: usize,
) -> Result<impl ExactSizeIterator<Item = Handle>> {
    let slots = slots.into_iter();
    ensure(count <= slots.len(), Error::TooSmall { needed: count })?;
    Ok(slots.take(count).map(|slot| slot.0))
}
