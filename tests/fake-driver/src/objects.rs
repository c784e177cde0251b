//! The driver's objects. A handle that is not live aborts the process, so misuse fails a test.

use crate::table;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

pub type Handle = u64;

#[derive(Clone)]
pub enum Object {
    Plain,
    Memory(Memory),
    /// Holds the arguments that were set to something the size of a handle.
    /// The bound buffers, and whether it has the reference kernel's name.
    Kernel(BTreeMap<u64, Handle>, bool),
    /// Holds the start and the end.
    Event([u64; 2]),
}

/// A range of some bytes, which a sub-buffer shares with its parent.
#[derive(Clone)]
pub struct Memory {
    pub start: usize,
    pub size: usize,
    pub _owner: Option<Arc<Vec<u128>>>,
}

static LIVE: Mutex<BTreeMap<Handle, (usize, Object)>> = Mutex::new(BTreeMap::new());

/// What every handle points at: the dispatch table, and a word for an ICD 2.0 loader.
pub fn header() -> Handle {
    Box::into_raw(Box::new([table::address(), table::dispatch_data()])) as Handle
}

pub fn create(object: Object) -> Handle {
    let handle = header();
    LIVE.lock().unwrap().insert(handle, (1, object));
    handle
}

pub fn with<T>(handle: Handle, work: impl FnOnce(&mut Object) -> T) -> T {
    work(&mut LIVE.lock().unwrap().get_mut(&handle).expect("the handle is live").1)
}

pub fn retain(handle: Handle) {
    LIVE.lock().unwrap().get_mut(&handle).expect("the handle is live").0 += 1;
}

pub fn release(handle: Handle) {
    let mut live = LIVE.lock().unwrap();
    let (references, _) = live.get_mut(&handle).expect("the handle is live");
    *references -= 1;
    if *references == 0 {
        live.remove(&handle);
        // SAFETY: the pointer must come from `Box::into_raw` and be freed once. It came from
        // `header`, and has just left the map.
        drop(unsafe { Box::from_raw(handle as *mut [usize; 2]) });
    }
}

impl Memory {
    /// New memory, full of another program's leftovers.
    pub fn new(size: usize) -> Self {
        let mut words = vec![u128::from_ne_bytes([0xAB; 16]); size.div_ceil(16)];
        Self { start: words.as_mut_ptr() as usize, size, _owner: Some(Arc::new(words)) }
    }

    pub fn of(handle: Handle) -> Self {
        Self::find(handle).expect("the handle is live memory")
    }

    pub fn find(handle: Handle) -> Option<Self> {
        match LIVE.lock().unwrap().get(&handle)? {
            (_, Object::Memory(memory)) => Some(memory.clone()),
            _ => None,
        }
    }

    /// The address of these bytes, which must be inside.
    pub fn at(&self, offset: u64, size: u64) -> *mut u8 {
        assert!(
            offset.checked_add(size).is_some_and(|end| end <= self.size as u64),
            "the range is inside the buffer"
        );
        (self.start + offset as usize) as *mut u8
    }
}

/// How many objects have been created and not released.
#[unsafe(no_mangle)]
pub extern "C" fn fake_live_objects() -> usize {
    LIVE.lock().unwrap().len()
}
