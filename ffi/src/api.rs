//! The function table, and the names of its entries.

#![allow(unsafe_code)]

use crate::{Version, types::*};
use core::{ffi::CStr, fmt, mem::transmute};

type AnyFunction = unsafe extern "system" fn();

/// OpenCL's functions, from one library or driver. Each may be absent.
///
/// There is a method for each function, under its C name, which returns the typed pointer.
#[derive(Clone)]
pub struct Api {
    functions: [Option<AnyFunction>; Call::ALL.len()],
}

/// The library or driver does not have this function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Missing(pub Call);

macro_rules! define_table {
    ($($slot:literal $since:ident $name:ident($($arg:ident: $ty:ty),*) -> $ret:ty;)*) => {
        /// Names one OpenCL function.
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        #[repr(u8)]
        pub enum Call {
            $(#[doc = concat!("`", stringify!($name), "`.")] $name,)*
        }

        // One string, because a table of pointers costs a relocation per name.
        const NAMES: &str = concat!($(stringify!($name), "\0"),*);

        impl Call {
            /// Every function, in the order of the dispatch table.
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// The function's place in an ICD dispatch table.
            pub const fn slot(self) -> usize {
                let slot: u8 = match self { $(Self::$name => $slot,)* };
                slot as usize
            }

            /// The OpenCL version that introduced the function.
            #[inline(always)]
            pub const fn since(self) -> Version {
                match self { $(Self::$name => Version::$since,)* }
            }
        }

        #[allow(non_snake_case, clippy::type_complexity)]
        impl Api {$(
            #[doc = concat!("`", stringify!($name), "`, if present.")]
            #[inline(always)]
            pub fn $name(&self) -> Result<unsafe extern "system" fn($($arg: $ty),*) -> $ret, Missing> {
                let function = self.get(Call::$name).ok_or(Missing(Call::$name))?;
                // SAFETY: the pointer must have this signature, which the caller of
                // `from_lookup` promised for the entry of this name.
                Ok(unsafe { transmute::<AnyFunction, unsafe extern "system" fn($($ty),*) -> $ret>(function) })
            }
        )*}

        #[test]
        fn slots_match_opencl_sys() {
            use opencl_sys::cl_icd::cl_icd_dispatch;
            $(assert_eq!(
                Call::$name.slot() * size_of::<usize>(),
                core::mem::offset_of!(cl_icd_dispatch, $name),
                stringify!($name),
            );)*
        }
    };
}

crate::for_each_function!(define_table);

impl Api {
    /// Fills the table by asking `lookup` for each function by name. Null means absent.
    ///
    /// # Safety
    /// Each other answer must be that OpenCL function, with its specified signature and behaviour,
    /// and must stay callable for the rest of the process.
    pub unsafe fn from_lookup(mut lookup: impl FnMut(&CStr) -> *const c_void) -> Self {
        let mut names = NAMES.as_bytes();
        let next = |_| {
            // SAFETY: a NUL must follow. There is one call for each name, and each ends in NUL.
            let name = unsafe { CStr::from_ptr(names.as_ptr().cast()) };
            names = names.get(name.count_bytes() + 1..).unwrap_or_default();
            lookup(name)
        };
        // SAFETY: `from_calls` asks in the order of `NAMES`, so each answer is the caller's for
        // that function, and the caller vouches for those.
        unsafe { Self::from_calls(next) }
    }

    /// Like [`Api::from_lookup`], but asks by [`Call`], in the order of [`Call::ALL`].
    ///
    /// # Safety
    /// As for [`Api::from_lookup`].
    pub unsafe fn from_calls(mut lookup: impl FnMut(Call) -> *const c_void) -> Self {
        let mut functions = [None; Call::ALL.len()];
        for (function, &call) in functions.iter_mut().zip(Call::ALL) {
            // SAFETY: the address must be null, which becomes `None`, or a function; the caller
            // promises so.
            *function = unsafe { transmute::<*const c_void, Option<AnyFunction>>(lookup(call)) };
        }
        Self { functions }
    }

    /// Whether the table holds this function.
    pub fn has(&self, call: Call) -> bool {
        self.get(call).is_some()
    }

    /// The function's address, or null.
    #[inline(always)]
    pub fn address(&self, call: Call) -> *const c_void {
        self.get(call).map_or(core::ptr::null(), |function| function as *const c_void)
    }

    #[inline(always)]
    fn get(&self, call: Call) -> Option<AnyFunction> {
        *self.functions.get(call as usize)?
    }
}

impl Call {
    /// The function's C name.
    pub fn name(self) -> &'static str {
        nth_name(NAMES, self as usize).unwrap_or_default()
    }
}

/// Picks one entry from a list of NUL-terminated names.
pub(crate) fn nth_name(names: &'static str, index: usize) -> Option<&'static str> {
    let name = names.as_bytes().split(|&byte| byte == 0).nth(index)?;
    // SAFETY: the bytes must be UTF-8; they are a `str` cut at ASCII characters.
    Some(unsafe { core::str::from_utf8_unchecked(name) })
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Debug for Api {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(Call::ALL.iter().filter(|&&call| self.has(call))).finish()
    }
}

impl fmt::Display for Missing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} is not available", self.0)
    }
}

impl core::error::Error for Missing {}
