//! Describing the platforms and devices that the program is given, each once. A platform is asked
//! for its devices only after the program has asked it, since that is what wakes a driver.

use super::calls::Call;
use super::loaders::Loader;
use super::system::Memory;
use super::table::{self, function};
use super::text::Field::{self, Number, Text};
use super::{searches, state};
use crate::record::{Owner, note, until_nul};

const CL_DEVICE_NOT_FOUND: i32 = -1;
const CL_DEVICE_PARENT_DEVICE: u32 = 0x1042;
const MOST_HANDLES: usize = 64;
const MOST_NOTES: usize = 512;
const TEXT_ROOM: usize = 1024;

/// The kind and the handle of each note that has been made.
pub struct Described {
    notes: [(u8, usize); MOST_NOTES],
    count: usize,
}

impl Described {
    pub const fn new() -> Self {
        Self { notes: [(0, 0); MOST_NOTES], count: 0 }
    }

    /// Forgets all, because the handles may come to mean something else.
    pub fn clear(&mut self) {
        self.count = 0;
    }

    fn has(&self, kind: u8, handle: usize) -> bool {
        self.notes.iter().take(self.count).any(|known| *known == (kind, handle))
    }
}

/// Returns whether this note is still to be made, and takes it to be made from now on.
fn is_new(kind: u8, handle: usize) -> bool {
    let Some(mut state) = state::lock() else { return false };
    let described = &mut state.described;
    if described.has(kind, handle) {
        return false;
    }
    let Some(free) = described.notes.get_mut(described.count) else { return false };
    *free = (kind, handle);
    described.count += 1;
    true
}

fn make_note(kind: u8, fields: &[Field]) {
    if let Some(mut state) = state::lock() {
        state.recorder.note(kind, fields);
    }
}

#[inline(always)]
pub fn is_concerned(function: usize) -> bool {
    matches!(
        function,
        function::clGetPlatformIDs
            | function::clGetDeviceIDs
            | function::clCreateContext
            | function::clCreateContextFromType
    )
}

pub fn review(call: &Call) {
    let loader = call.loader;
    if is_new(note::USED, loader.0)
        && let Some(mut state) = state::lock()
        && let Some(object) = state.loaders.object(loader)
        && !state.recorder.is_crowded()
    {
        searches::note_path(&mut state, note::USED, object.path(), true);
    }
    match (call.function, call.status) {
        (function::clGetPlatformIDs, 0) if call.argument("platforms") != 0 => {
            describe_platforms(loader, call.argument("num_entries"));
        }
        (function::clGetDeviceIDs, 0 | CL_DEVICE_NOT_FOUND) => {
            describe_devices(loader, call.argument("platform"));
        }
        (function::clCreateContextFromType, CL_DEVICE_NOT_FOUND) => {
            describe_devices(loader, platform_in(call.argument("properties") as *const usize));
        }
        (function::clCreateContext, 0) if call.result != 0 => {
            let devices = call.argument("devices") as *const usize;
            for place in 0..call.argument("num_devices") {
                // SAFETY: there must be that many devices, which the driver has just accepted.
                note_choice(loader, unsafe { devices.add(place).read_unaligned() });
            }
        }
        (function::clCreateContextFromType, 0) if call.result != 0 => {
            note_choices(loader, call.result);
        }
        _ => {}
    }
}

/// The platform that a context's properties name, or 0 for the loader's default.
fn platform_in(mut properties: *const usize) -> usize {
    // SAFETY: the list must be null or pairs that end in 0, which the loader has just read it as.
    unsafe {
        while !properties.is_null() && *properties != 0 {
            if *properties == table::CL_CONTEXT_PLATFORM as usize {
                return *properties.add(1);
            }
            properties = properties.add(2);
        }
    }
    0
}

/// The handles that `fill` writes to the address that it is given, if it succeeds.
fn handles(fill: impl FnOnce(usize) -> Option<i32>) -> impl Iterator<Item = usize> {
    let mut handles = [0; MOST_HANDLES];
    let has_succeeded = fill(handles.as_mut_ptr() as usize) == Some(0);
    handles.into_iter().take_while(move |&handle| has_succeeded && handle != 0)
}

/// The program's own list may be longer than what was written to it, so this asks again.
fn describe_platforms(loader: Loader, wanted: usize) {
    let count = wanted.min(MOST_HANDLES) as u32;
    // SAFETY: there must be room for that many, and is.
    for platform in handles(|list| unsafe { loader.clGetPlatformIDs(count, list, 0) }) {
        describe_platform(loader, platform);
    }
}

fn describe_platform(loader: Loader, platform: usize) {
    if platform == 0 || !is_new(note::PLATFORM, platform) {
        return;
    }
    let Some(mut room) = Memory::new(3 * TEXT_ROOM) else { return };
    let keys = [table::CL_PLATFORM_NAME, table::CL_PLATFORM_VENDOR, table::CL_PLATFORM_VERSION];
    // SAFETY: the platform must be valid, and is the loader's own. There is that much room.
    let [name, vendor, version] = texts(room.bytes(), keys, |key, value| unsafe {
        loader.clGetPlatformInfo(platform, key, TEXT_ROOM, value, 0)
    });
    let Some(mut state) = state::lock() else { return };
    let objects = &state.objects;
    let mut origin = state.loaders.object(loader);
    // A library that has loaded no driver is one itself, and its handles may be anything.
    if objects.all().iter().any(|entry| entry.owner == Owner::Driver && entry.is_noted) {
        // SAFETY: the platform's first word must point at a table of functions, which a loader
        // requires of its drivers.
        let (dispatch, code) = unsafe {
            let dispatch = *(platform as *const *const usize);
            (dispatch as usize, dispatch.add(function::clGetPlatformInfo))
        };
        // SAFETY: the same.
        let holder = objects.holding(dispatch).or_else(|| objects.holding(unsafe { *code }));
        origin = holder.map(|entry| entry.object);
    }
    let origin = Text(origin.as_ref().map(|object| object.path()).unwrap_or_default());
    state.recorder.note(note::PLATFORM, &[Number(platform as u64), name, vendor, version, origin]);
}

fn describe_devices(loader: Loader, platform: usize) {
    if !is_new(note::ASKED, platform) {
        return;
    }
    describe_platform(loader, platform);
    make_note(note::ASKED, &[Number(platform as u64)]);
    let (all, most) = (table::CL_DEVICE_TYPE_ALL.into(), MOST_HANDLES as u32);
    // SAFETY: the platform must be valid, as the program's call has shown, and there is room.
    for device in handles(|list| unsafe { loader.clGetDeviceIDs(platform, all, most, list, 0) }) {
        describe_device(loader, device, platform);
    }
}

fn describe_device(loader: Loader, device: usize, mut platform: usize) {
    if !is_new(note::DEVICE, device) {
        return;
    }
    if platform == 0 {
        platform = number::<usize>(loader, device, table::CL_DEVICE_PLATFORM);
        describe_platform(loader, platform);
    }
    let Some(mut room) = Memory::new(4 * TEXT_ROOM) else { return };
    let keys = [
        table::CL_DEVICE_NAME,
        table::CL_DEVICE_VENDOR,
        table::CL_DEVICE_VERSION,
        table::CL_DRIVER_VERSION,
    ];
    // SAFETY: the device must be valid, and is the driver's own. There is that much room.
    let [name, vendor, version, driver] = texts(room.bytes(), keys, |key, value| unsafe {
        loader.clGetDeviceInfo(device, key, TEXT_ROOM, value, 0)
    });
    let fields = [
        Number(device as u64),
        Number(platform as u64),
        name,
        vendor,
        version,
        driver,
        Number(number::<u32>(loader, device, table::CL_DEVICE_VENDOR_ID).into()),
        Number(number(loader, device, table::CL_DEVICE_TYPE)),
        Number(number(loader, device, table::CL_DEVICE_GLOBAL_MEM_SIZE)),
    ];
    make_note(note::DEVICE, &fields);
}

fn note_choices(loader: Loader, context: usize) {
    const ROOM: usize = MOST_HANDLES * size_of::<usize>();
    let key = table::CL_CONTEXT_DEVICES;
    // SAFETY: the context must be valid, and has just been made. There is that much room.
    for device in handles(|list| unsafe { loader.clGetContextInfo(context, key, ROOM, list, 0) }) {
        note_choice(loader, device);
    }
}

fn note_choice(loader: Loader, device: usize) {
    let device = whole_device(loader, device);
    if is_new(note::CHOSEN, device) {
        if !is_described(device) {
            let platform = number(loader, device, table::CL_DEVICE_PLATFORM);
            describe_devices(loader, platform);
            describe_device(loader, device, platform);
        }
        make_note(note::CHOSEN, &[Number(device as u64)]);
    }
}

fn is_described(device: usize) -> bool {
    state::lock().is_some_and(|state| state.described.has(note::DEVICE, device))
}

/// The device that this one is a part of, or itself.
fn whole_device(loader: Loader, mut device: usize) -> usize {
    const DEEPEST: usize = 8;
    for _ in 0..DEEPEST {
        if is_described(device) {
            break;
        }
        match number(loader, device, CL_DEVICE_PARENT_DEVICE) {
            0 => break,
            parent => device = parent,
        }
    }
    device
}

/// A device's answer as an integer, or 0.
fn number<T: Default>(loader: Loader, device: usize, key: u32) -> T {
    let mut value = T::default();
    // SAFETY: the device must be valid, and is the driver's own. Any bytes are an integer.
    unsafe { loader.clGetDeviceInfo(device, key, size_of::<T>(), &raw mut value as usize, 0) };
    value
}

/// The answer for each key, which `ask` writes to the address that it is given.
fn texts<'a, const N: usize>(
    room: &'a mut [u8],
    keys: [u32; N],
    ask: impl Fn(u32, usize) -> Option<i32>,
) -> [Field<'a>; N] {
    let mut parts = room.as_chunks_mut::<TEXT_ROOM>().0.iter_mut();
    keys.map(|key| {
        let Some(part) = parts.next() else { return Text(&[]) };
        ask(key, part.as_mut_ptr() as usize);
        Text(until_nul(part))
    })
}
