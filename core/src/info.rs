//! Typed property queries into fixed or lent storage.

#![allow(unsafe_code)]

use crate::Plain;
use crate::error::{Error, Result, check, ensure};
use core::{fmt, marker::PhantomData, ptr};
use picocl_ffi::{Call, Status, c_void};

/// Names a property of an `O` whose value is a `T`: a number, `bool`, `str` or a slice.
///
/// Common keys are constants of their object, such as [`Device::NAME`](crate::Device::NAME).
///
/// ```
/// use picocl::{Device, Key};
/// const WARP_SIZE_NV: Key<Device, u32> = Key::new(0x4003);
/// ```
pub struct Key<O, T: ?Sized>(u32, PhantomData<fn() -> (O, *const T)>);

impl<O, T: ?Sized> Key<O, T> {
    /// The property with this number in the OpenCL headers.
    pub const fn new(raw: u32) -> Self {
        Self(raw, PhantomData)
    }

    /// The same property as the driver's raw bytes, for [`Info::list`].
    pub const fn bytes(self) -> Key<O, [u8]> {
        Key::new(self.0)
    }
}

impl<O, T: ?Sized> Clone for Key<O, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<O, T: ?Sized> Copy for Key<O, T> {}

impl<O, T: ?Sized> fmt::Debug for Key<O, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Key({:#06x})", self.0)
    }
}

/// One `clGet*Info` function, bound to its object.
pub trait Ask: Sized {
    /// The function.
    const CALL: Call;

    /// Makes the call.
    ///
    /// # Safety
    /// `out` must be null or have `room` writable bytes, and `size` must be writable.
    unsafe fn ask(&self, key: u32, room: usize, out: *mut c_void, size: *mut usize) -> Result<i32>;
}

/// Implements [`Ask`] by calling `$call` with the given leading arguments.
macro_rules! answered_by {
    ($object:ty $(where $generic:ident)?, $call:ident, |$this:ident| $api:expr, $($lead:expr),+) => {
        impl$(<$generic>)? $crate::info::Ask for $object {
            const CALL: picocl_ffi::Call = picocl_ffi::Call::$call;

            #[inline]
            unsafe fn ask(
                &self,
                key: u32,
                room: usize,
                out: *mut picocl_ffi::c_void,
                size: *mut usize,
            ) -> $crate::Result<i32> {
                let $this = self;
                let query = $api.$call()?;
                // SAFETY: the handles must be live, which `self` ensures by owning or borrowing
                // them, and the caller vouches for the pointers.
                Ok(unsafe { query($($lead),+, key, room, out, size) })
            }
        }
    };
}
pub(crate) use answered_by;

/// Reads an object's properties. A list or text that does not fit is never cut: the error is
/// [`Error::TooSmall`], with the room that it needs.
pub trait Info: Ask {
    /// A number. A `T` narrower than the property gets the driver's `CL_INVALID_VALUE`, and a wider
    /// one is [`Error::BadAnswer`].
    #[inline]
    fn get<T: Plain>(&self, key: Key<Self, T>) -> Result<T> {
        let (mut value, mut size) = (T::ZERO, 0);
        // SAFETY: the driver may write all of `value`, and any bytes are a valid `T`.
        let status =
            unsafe { self.ask(key.0, size_of::<T>(), (&raw mut value).cast(), &raw mut size) };
        check(Self::CALL, status?)?;
        ensure(size == size_of::<T>(), Error::BadAnswer(Self::CALL))?;
        Ok(value)
    }

    /// A `cl_bool`.
    fn flag(&self, key: Key<Self, bool>) -> Result<bool> {
        Ok(self.get(Key::<Self, u32>::new(key.0))? != 0)
    }

    /// A list, in the front of `storage`.
    #[inline]
    fn list<'s, T: Plain>(&self, key: Key<Self, [T]>, storage: &'s mut [T]) -> Result<&'s [T]> {
        const { assert!(size_of::<T>() != 0, "list elements need a size") };
        let (room, mut size) = (size_of_val(storage), 0);
        let out = if room == 0 { ptr::null_mut() } else { storage.as_mut_ptr().cast() };
        // SAFETY: the driver may write all of `storage`, and any bytes are valid `T`s.
        let status = unsafe { self.ask(key.0, room, out, &raw mut size) }?;
        if Status(status) != Status::SUCCESS {
            // A driver refuses a short buffer without saying what it needs.
            let short = Status(status) == Status::INVALID_VALUE;
            match short.then(|| self.size(key)) {
                Some(Ok(needed)) if needed > room => size = needed,
                _ => check(Self::CALL, status)?,
            }
        }
        ensure(size.is_multiple_of(size_of::<T>()), Error::BadAnswer(Self::CALL))?;
        let needed = size / size_of::<T>();
        storage.get(..needed).ok_or(Error::TooSmall { needed })
    }

    /// Text, in the front of `storage`, which needs room for the final NUL. Text that is not
    /// UTF-8 is [`Error::BadAnswer`]; read that through [`Key::bytes`].
    #[inline]
    fn text<'s>(&self, key: Key<Self, str>, storage: &'s mut [u8]) -> Result<&'s str> {
        as_text(self.list(key.bytes(), storage)?).ok_or(Error::BadAnswer(Self::CALL))
    }

    /// Text by value. `N` counts the final NUL.
    #[inline]
    fn string<const N: usize>(&self, key: Key<Self, str>) -> Result<heapless::String<N>> {
        let mut storage = [0; N];
        let text = self.text(key, &mut storage)?;
        text.try_into().map_err(|_| Error::TooSmall { needed: text.len() })
    }

    /// The size of a value in bytes.
    fn size<T: ?Sized>(&self, key: Key<Self, T>) -> Result<usize> {
        let mut size = 0;
        // SAFETY: with no room, the driver writes only the size.
        check(Self::CALL, unsafe { self.ask(key.0, 0, ptr::null_mut(), &raw mut size) }?)?;
        Ok(size)
    }
}

impl<O: Ask> Info for O {}

#[inline]
fn as_text(bytes: &[u8]) -> Option<&str> {
    let end = bytes.iter().position(|&byte| byte == 0).unwrap_or(bytes.len());
    core::str::from_utf8(bytes.get(..end)?).ok()
}

/// A platform's or device's list of extensions.
///
/// ```
/// let extensions = picocl::Extensions("cl_khr_icd  cl_khr_fp64 ");
/// assert!(extensions.contains("cl_khr_fp64"));
/// assert!(!extensions.contains("cl_khr_fp"));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Extensions<'s>(pub &'s str);

impl<'s> Extensions<'s> {
    /// Each name.
    pub fn names(self) -> impl Iterator<Item = &'s str> {
        self.0.split_ascii_whitespace()
    }

    /// Whether exactly this name is listed.
    pub fn contains(self, name: &str) -> bool {
        self.names().any(|listed| listed == name)
    }
}
