//! Standing between a program and its loaders.
//!
//! A loader's symbols are made to point at thunks before anything is bound to them. Every way of
//! reaching a function reads those symbols, and none of the linker's searches is changed.

use super::elf::{Object, Symbol};
use super::system::{self, File, WRITABLE};
use super::{start, table};
use crate::record::FUNCTIONS;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The most loaders that are observed at one time. Each has thunks of its own.
pub const MOST_LOADERS: usize = 4;

static REAL: [[AtomicUsize; FUNCTIONS]; MOST_LOADERS] =
    [const { [const { AtomicUsize::new(0) }; FUNCTIONS] }; MOST_LOADERS];

/// One of the places for a loader.
#[derive(Clone, Copy)]
pub struct Loader(pub usize);

impl Loader {
    /// The address of the loader's own function, or 0.
    #[inline(always)]
    pub fn real(self, function: usize) -> usize {
        self.entry(function).map_or(0, |address| address.load(Relaxed))
    }

    #[inline(always)]
    fn entry(self, function: usize) -> Option<&'static AtomicUsize> {
        REAL.get(self.0)?.get(function)
    }
}

pub struct Loaders([Option<Object>; MOST_LOADERS]);

impl Loaders {
    pub const fn new() -> Self {
        Self([None; MOST_LOADERS])
    }

    pub fn object(&self, loader: Loader) -> Option<Object> {
        *self.0.get(loader.0)?
    }

    pub fn adopt(&mut self, object: Object) {
        let mut places = self.0.iter_mut().enumerate();
        let Some((index, place)) = places.find(|(_, place)| place.is_none()) else { return };
        *place = Some(object);
        for (function, name) in table::names().enumerate() {
            adopt_function(object, Loader(index), function, name);
        }
    }

    pub fn release(&mut self, object: Object) {
        for place in self.0.iter_mut().filter(|place| **place == Some(object)) {
            *place = None;
        }
    }
}

pub fn is_loader(object: Object) -> bool {
    object.address_of(b"clGetPlatformIDs").is_some()
}

fn adopt_function(object: Object, loader: Loader, function: usize, name: &[u8]) {
    let Some(real) = loader.entry(function) else { return };
    real.store(0, Relaxed);
    redirect(object, name, &mut |address| {
        // A second version of the function with other code keeps that code.
        if ![0, address].contains(&real.load(Relaxed)) {
            return None;
        }
        real.store(address, Relaxed);
        Some(table::thunk(loader, function))
    });
}

/// Points each version of a newly mapped object's function at the thunk that is given for its address.
pub fn redirect(object: Object, name: &[u8], thunk_for: &mut dyn FnMut(usize) -> Option<usize>) {
    object.each_definition(name, &mut |symbol: *mut Symbol| {
        // SAFETY: the symbol must be mapped, and is in the object's table.
        let (is_function, value) = unsafe { ((*symbol).is_function(), &raw mut (*symbol).value) };
        // SAFETY: the same.
        let address = object.base().wrapping_add(unsafe { *value });
        if is_function && let Some(thunk) = thunk_for(address) {
            // SAFETY: nothing may be using the object yet, and the linker has only mapped it.
            unsafe { overwrite(object, value, thunk.wrapping_sub(object.base())) };
        }
    });
}

/// Changes a word of an object that is not in use, and leaves its page as protected as it was.
unsafe fn overwrite(object: Object, word: *mut usize, value: usize) {
    if let Some(segment) = object.segment_at(word as usize) {
        let page_size = start::page_size();
        let page = word as usize & !(page_size - 1);
        // SAFETY: no access is taken away, and the word is written only once that is allowed.
        unsafe {
            if system::protect(page, page_size, segment.access() | WRITABLE) {
                word.write_volatile(value);
                system::protect(page, page_size, segment.access());
                return;
            }
        }
    }
    // The symbols may share a segment with code, which a service may not make writable.
    if let Some(memory) = File::for_writing(c"/proc/self/mem") {
        memory.write_at(word as usize, &value.to_ne_bytes());
    }
}
