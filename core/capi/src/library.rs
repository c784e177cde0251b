//! An open OpenCL library, in the caller's storage.

use crate::error::picocl_error;
use ::picocl::Cl;

/// An open OpenCL library. It may be copied and shared between threads, and needs no closing.
#[repr(C)]
pub struct picocl {
    /// Private.
    is_open: bool,
    /// Private.
    storage: [usize; 160],
}

const _: () = assert!(
    size_of::<Cl>() <= size_of::<[usize; 160]>() && align_of::<Cl>() <= align_of::<usize>()
);

impl picocl {
    /// # Safety
    /// `this` must be null, zeroed, or have been through one of the opening functions.
    pub(crate) unsafe fn get<'a>(this: *const Self) -> Result<&'a Cl, picocl_error> {
        // SAFETY: the storage must hold a `Cl`, and does once `is_open` is set.
        unsafe {
            this.as_ref()
                .filter(|this| this.is_open)
                .map(|this| &*this.storage.as_ptr().cast::<Cl>())
        }
        .ok_or_else(picocl_error::bad_argument)
    }

    /// With `None` it is not open.
    pub(crate) fn new(cl: Option<Cl>) -> Self {
        let mut this = Self { is_open: cl.is_some(), storage: [0; 160] };
        if let Some(cl) = cl {
            // SAFETY: the storage must fit a `Cl`, which is asserted above.
            unsafe { this.storage.as_mut_ptr().cast::<Cl>().write(cl) };
        }
        this
    }
}
