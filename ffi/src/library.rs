//! Opening an OpenCL library at run time.

#![allow(unsafe_code)]

use crate::{Api, Call, LIBRARY_NAMES, LIBRARY_VARIABLE, c_void};
use core::{error::Error, ffi::CStr, fmt, mem::ManuallyDrop, ptr};
use std::ffi::{OsStr, OsString};

/// A shared library that is never unloaded: drivers leave threads and exit handlers behind.
#[derive(Debug)]
pub struct Library(ManuallyDrop<libloading::Library>);

/// No usable OpenCL library could be opened.
#[derive(Debug)]
pub struct LoadError {
    /// The library that was tried first.
    pub name: OsString,
    /// Why it did not open; `None` if it opened but is not OpenCL.
    pub cause: Option<libloading::Error>,
}

impl Library {
    /// Opens a library by path or by name.
    ///
    /// # Safety
    /// This runs the library's initialisers, which must be sound.
    pub unsafe fn open(name: &OsStr) -> Result<Self, LoadError> {
        // SAFETY: the caller vouches for the initialisers, and finalisers never run.
        let opened = unsafe { libloading::Library::new(name) };
        opened.map(Self::from).map_err(|cause| LoadError { name: name.into(), cause: Some(cause) })
    }

    /// The whole process as a linked program sees it, if `LD_PRELOAD` has put OpenCL functions
    /// there, as Oclgrind and tracers do. Going around them would mix two libraries' objects, since
    /// drivers call some functions by name.
    ///
    /// # Safety
    /// As for [`Library::open`], of each of [`LIBRARY_NAMES`].
    #[cfg(unix)]
    unsafe fn preloaded() -> Option<Self> {
        use libloading::os::unix::{self, RTLD_GLOBAL, RTLD_LAZY};
        std::env::var_os("LD_PRELOAD").filter(|list| !list.is_empty())?;
        let process = Self::from(libloading::Library::from(unix::Library::this()));
        if process.symbol(c"clGetPlatformIDs").is_null() {
            return None;
        }
        // A tracer passes calls on to the next library that has the function.
        // SAFETY: the caller vouches for the initialisers, and finalisers never run.
        let open =
            |name: &&str| unsafe { unix::Library::open(Some(*name), RTLD_LAZY | RTLD_GLOBAL) }.ok();
        core::mem::forget(LIBRARY_NAMES.iter().find_map(open));
        Some(process)
    }

    /// The address of an exported symbol, or null.
    pub fn symbol(&self, name: &CStr) -> *const c_void {
        // SAFETY: the type must fit the symbol, and any symbol has an address.
        unsafe { self.0.get::<*const c_void>(name) }.map_or(ptr::null(), |address| *address)
    }
}

type Lookup = unsafe extern "C" fn(*const core::ffi::c_char) -> *const c_void;

impl Library {
    /// Google's Pixel and car libraries must be switched on, and then hand their functions out.
    ///
    /// # Safety
    /// Symbols of these two names must be those libraries'.
    unsafe fn android_gate(&self) -> Option<Lookup> {
        cfg!(target_os = "android").then_some(())?;
        // SAFETY: the caller vouches for the signatures.
        unsafe {
            self.0.get::<unsafe extern "C" fn()>(c"enableOpenCL").ok()?();
            self.0.get::<Lookup>(c"loadOpenCLPointer").ok().map(|lookup| *lookup)
        }
    }
}

impl From<libloading::Library> for Library {
    fn from(library: libloading::Library) -> Self {
        Self(ManuallyDrop::new(library))
    }
}

impl Api {
    /// Opens the system's OpenCL library: the one in [`LIBRARY_VARIABLE`] if that is set and the
    /// process is not [privileged](crate::is_privileged), else the first of [`LIBRARY_NAMES`] that
    /// works. An OpenCL library in `LD_PRELOAD` stands in front of that, as in a linked program.
    pub fn load() -> Result<Self, LoadError> {
        let open = |name: &OsStr| {
            // SAFETY: the library must be sound and its `cl*` symbols be OpenCL's. It is the one
            // that the system or the user installed as OpenCL, trusted as when linking to it.
            let api = unsafe {
                let library = Library::open(name)?;
                let behind_gate = library.android_gate();
                Self::from_lookup(|symbol| {
                    behind_gate
                        .map_or_else(|| library.symbol(symbol), |lookup| lookup(symbol.as_ptr()))
                })
            };
            let is_opencl = api.has(Call::clGetPlatformIDs);
            is_opencl.then_some(api).ok_or_else(|| LoadError { name: name.into(), cause: None })
        };
        if !crate::is_privileged()
            && let Some(name) = std::env::var_os(LIBRARY_VARIABLE)
            && !name.is_empty()
        {
            return open(&name);
        }
        // SAFETY: as above; and whoever preloads a library makes it part of the program.
        #[cfg(unix)]
        unsafe {
            if let Some(process) = Library::preloaded() {
                return Ok(Self::from_lookup(|symbol| process.symbol(symbol)));
            }
        }
        let mut attempts = LIBRARY_NAMES.iter().map(|name| open(name.as_ref()));
        let first =
            attempts.next().unwrap_or(Err(LoadError { name: OsString::new(), cause: None }));
        first.or_else(|error| attempts.find_map(Result::ok).ok_or(error))
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.name.display();
        match &self.cause {
            Some(cause) => write!(f, "cannot open {name}: {}", cause.source().unwrap_or(cause)),
            None => write!(f, "{name} does not export clGetPlatformIDs"),
        }
    }
}

impl Error for LoadError {}
