//! Starting on a device that is proven to work.

use crate::cache::{build, text};
use crate::error::{picocl_code, picocl_error, put, report};
use crate::library::picocl;
use crate::passed_over::{PICOCL_MOST_PASSED_OVER, c_text, picocl_passed_over};
use ::picocl::guard::{Cause, Guard, PassedOver, Started, Watch, Wish};
use ::picocl::{DeviceType, Version, heapless};
use core::ffi::{c_char, c_void};
use core::fmt::Write;
use core::time::Duration;

/// A description of a device, which meets it if it meets every part. A part that is 0 or null asks
/// for nothing.
#[repr(C)]
pub struct picocl_wish {
    /// The device is of one of these kinds, as `CL_DEVICE_TYPE_*` bits.
    pub kind: u64,
    /// It has at least this many bytes of global memory.
    pub memory_size: u64,
    /// It has all of these extensions. Spaces separate the names, in up to 1,024 bytes.
    pub extensions: *const c_char,
    /// It has at least this version of OpenCL.
    pub major_version: u8,
    /// The rest of that version.
    pub minor_version: u8,
}

/// How to choose a device. Zero it, then set what matters.
#[repr(C)]
pub struct picocl_guard {
    /// Where the verdict and programs are kept. It is created if need be, and is UTF-8 on Windows.
    /// With null, nothing is kept and every start probes.
    pub directory: *const c_char,
    /// The longest that a start waits for drivers, in milliseconds. 0 means 10 s.
    pub deadline_ms: u32,
    /// Every device that does not meet this is passed over.
    pub needs: picocl_wish,
    /// Devices that meet this rank above the rest. Within each group a GPU comes first.
    pub prefers: picocl_wish,
}

/// What came of `picocl_start`.
#[repr(C)]
pub struct picocl_started {
    /// The chosen driver, for `picocl_function` and the rest. It stays usable after `picocl_stop`.
    pub cl: picocl,
    /// The chosen `cl_device_id`.
    pub device: *mut c_void,
    /// Its `cl_platform_id`.
    pub platform: *mut c_void,
    /// Its name, safe to print. One that does not fit ends in `...`.
    pub name: [c_char; 128],
    /// How many entries `passed_over` has, whether or not a device was chosen.
    pub passed_over_count: usize,
    /// How many more found no room there.
    pub left_out: usize,
    /// The drivers and devices that were not chosen.
    pub passed_over: [picocl_passed_over; PICOCL_MOST_PASSED_OVER],
    /// Private.
    is_started: bool,
    /// Private.
    storage: [u64; 1536],
}

/// What the storage of a `picocl_started` holds while `is_started` is set.
struct Private {
    watch: Option<Watch>,
    started: Started,
}

const _: () = assert!(
    size_of::<Private>() <= size_of::<[u64; 1536]>() && align_of::<Private>() <= align_of::<u64>()
);

impl picocl_wish {
    /// # Safety
    /// `extensions` must be null or a string.
    unsafe fn wish(&self) -> Result<Wish<'_>, picocl_error> {
        let kind = if self.kind == 0 { DeviceType::ALL } else { DeviceType(self.kind) };
        // SAFETY: the caller vouches for the pointer.
        let extensions = unsafe { text(self.extensions) }.to_str().map_err(|_| {
            picocl_error::new(picocl_code::PICOCL_BAD_ARGUMENT, &"the extensions are not UTF-8")
        })?;
        let version = Version::new(self.major_version, self.minor_version);
        Ok(Wish::ANY.kind(kind).memory(self.memory_size).extensions(extensions).version(version))
    }
}

impl picocl_started {
    fn list(&mut self, entries: &[PassedOver], left_out: usize) {
        (self.passed_over_count, self.left_out) = (entries.len(), left_out);
        for (place, entry) in self.passed_over.iter_mut().zip(entries) {
            *place = picocl_passed_over::new(entry);
        }
    }

    fn keep(&mut self, started: Started) {
        self.list(started.passed_over(), started.left_out());
        // SAFETY: a copy of a `Cl` must not own anything twice, and it is a table of addresses.
        self.cl = picocl::new(Some(unsafe { core::ptr::read(started.cl()) }));
        (self.device, self.platform) = (started.device().raw(), started.device().platform().raw());
        self.name = c_text(&started.name());
        self.is_started = true;
        // SAFETY: the storage must fit a `Private`, which is asserted above.
        unsafe {
            self.storage.as_mut_ptr().cast::<Private>().write(Private { watch: None, started })
        };
    }

    /// # Safety
    /// `this` must be null or have been through `picocl_start`, and no other thread be using it.
    unsafe fn private<'a>(this: *mut Self) -> Option<&'a mut Private> {
        // SAFETY: the caller vouches for the pointer. The storage holds a `Private` while it says so.
        unsafe {
            let this = this.as_mut().filter(|this| this.is_started)?;
            this.storage.as_mut_ptr().cast::<Private>().as_mut()
        }
    }
}

/// Tries each driver in a child process, and loads only that of the best device that works. With no
/// driver installed it gives `PICOCL_NO_LIBRARY`, and with no suitable one that works
/// `PICOCL_NO_DEVICE`; `passed_over` then says why.
///
/// If the process ends before the first `picocl_build` has returned, or `picocl_settle` or
/// `picocl_stop` is called, it counts as having died in the driver, and the next start probes again.
///
/// # Safety
/// `guard` must be readable, with null or a string in each pointer, and `started` be writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn picocl_start(
    guard: *const picocl_guard,
    started: *mut picocl_started,
    error: *mut picocl_error,
) -> picocl_code {
    // SAFETY: the caller vouches for the pointers. All zeros are a valid `picocl_started`.
    unsafe {
        report(error, || {
            if started.is_null() {
                return Err(picocl_error::bad_argument());
            }
            started.write_bytes(0, 1);
            start(guard.as_ref().ok_or_else(picocl_error::bad_argument)?, &mut *started)
        })
    }
}

/// # Safety
/// Each pointer in `settings` must be null or a string.
unsafe fn start(settings: &picocl_guard, result: &mut picocl_started) -> Result<(), picocl_error> {
    // SAFETY: the caller vouches for the pointers.
    let mut guard = unsafe {
        Guard::new(text(settings.directory).to_bytes())
            .needs(settings.needs.wish()?)
            .prefers(settings.prefers.wish()?)
    };
    if settings.deadline_ms != 0 {
        guard = guard.deadline(Duration::from_millis(settings.deadline_ms.into()));
    }
    match guard.start() {
        Ok(started) => {
            result.keep(started);
            Ok(())
        }
        Err(unavailable) => {
            result.list(unavailable.passed_over(), unavailable.left_out());
            let code = match unavailable.cause() {
                Cause::NoOpenCl => picocl_code::PICOCL_NO_LIBRARY,
                Cause::WishTooLong => picocl_code::PICOCL_TOO_LONG,
                _ => picocl_code::PICOCL_NO_DEVICE,
            };
            // The first line gives the cause. The others are in the list.
            let mut message = heapless::String::<127>::new();
            let _ = write!(message, "{unavailable}");
            let end = message.bytes().position(|byte| byte == b'\n').unwrap_or(message.len());
            Err(picocl_error::new(code, &message.get(..end).unwrap_or_default()))
        }
    }
}

/// Builds a source for the chosen device through the guard's program cache, and sets `program` to a
/// `cl_program` for the caller to release. If the build itself fails, `program` is set all
/// the same, for its log; after any other failure it is null. `options` may be null.
///
/// # Safety
/// `started` must have been through `picocl_start`, `context` be a live `cl_context` on its device,
/// `source` be a string, and `program` be writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn picocl_build(
    started: *const picocl_started,
    context: *mut c_void,
    source: *const c_char,
    options: *const c_char,
    program: *mut *mut c_void,
    error: *mut picocl_error,
) -> picocl_code {
    // SAFETY: the caller vouches for the pointers. The storage holds a `Private` once it says so.
    unsafe {
        report(error, || {
            put(program, core::ptr::null_mut());
            let Some(started @ picocl_started { is_started: true, .. }) = started.as_ref() else {
                return Err(picocl_error::bad_argument());
            };
            let started = &(*started.storage.as_ptr().cast::<Private>()).started;
            let built = build(started.cache(), started.device(), context, source, options, program);
            started.settle();
            built
        })
    }
}

/// Counts all work until `picocl_settle` or `picocl_stop` as part of the start, such as the first
/// launch.
///
/// # Safety
/// `started` must be null or have been through `picocl_start`, and no other thread be using it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn picocl_watch(started: *mut picocl_started) {
    // SAFETY: the two contracts are the same.
    if let Some(private) = unsafe { picocl_started::private(started) } {
        private.watch = Some(private.started.watch());
    }
}

/// Declares the start over, so that a later death does not make the next start probe again.
///
/// # Safety
/// `started` must be null or have been through `picocl_start`, and no other thread be using it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn picocl_settle(started: *mut picocl_started) {
    // SAFETY: the two contracts are the same.
    if let Some(private) = unsafe { picocl_started::private(started) } {
        private.watch = None;
        private.started.settle();
    }
}

/// Makes the next start probe again. Call it when the device gives an error or a wrong result that
/// is not the application's fault.
///
/// # Safety
/// `started` must be null or have been through `picocl_start`, and no other thread be using it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn picocl_distrust(started: *mut picocl_started) {
    // SAFETY: the two contracts are the same.
    if let Some(private) = unsafe { picocl_started::private(started) } {
        private.started.distrust();
    }
}

/// Ends the start, and closes the state directory. The driver stays loaded, and its objects stay
/// usable. After a failed start, or a second time, it does nothing.
///
/// # Safety
/// `started` must be null or have been through `picocl_start`, and no copy of it may be used after.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn picocl_stop(started: *mut picocl_started) {
    // SAFETY: the caller vouches for the pointer. The storage holds a `Private` while it says so.
    unsafe {
        if let Some(started) = started.as_mut()
            && core::mem::take(&mut started.is_started)
        {
            started.storage.as_mut_ptr().cast::<Private>().drop_in_place();
        }
    }
}
