//! Fetching the log of a build that failed, also of one that reports to a callback.

use super::calls::{self, Call};
use super::loaders::Loader;
use super::system::{self, Memory};
use super::table::{CL_DEVICE_NAME, CL_PROGRAM_BUILD_LOG, function};
use super::{failures, state, text};
use crate::record::{LOG_ROOM, NAME_ROOM, until_nul};
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const CL_PROGRAM_DEVICES: u32 = 0x1163;
const CL_PROGRAM_BUILD_STATUS: u32 = 0x1181;
const CL_BUILD_ERROR: i32 = -2;
const MOST_DEVICES: usize = 64;
const LARGEST_LOG: usize = 64 << 20;

/// A callback of the program's. Its stand-in gets the program's own data, so nothing has to be kept
/// for each build, and it does not matter when or how often the driver calls it.
struct Callback {
    address: AtomicUsize,
    loader: AtomicUsize,
    function: AtomicUsize,
}

static CALLBACKS: [Callback; 8] = [const {
    Callback {
        address: AtomicUsize::new(0),
        loader: AtomicUsize::new(0),
        function: AtomicUsize::new(0),
    }
}; 8];

const STAND_INS: [unsafe extern "C" fn(usize, usize); 8] = [
    stand_in::<0>,
    stand_in::<1>,
    stand_in::<2>,
    stand_in::<3>,
    stand_in::<4>,
    stand_in::<5>,
    stand_in::<6>,
    stand_in::<7>,
];

/// The thread whose call in progress a stand-in has noted as failed, or 0.
static NOTED_ON: AtomicUsize = AtomicUsize::new(0);

pub struct BuildLog {
    pub device: [u8; NAME_ROOM],
    text: Memory,
}

impl BuildLog {
    /// The log, from a later line on if warnings would crowd the first error out of the record.
    pub fn excerpt(&mut self) -> &[u8] {
        let whole = until_nul(self.text.bytes());
        let error = text::find(whole, b"error:").unwrap_or(0);
        if whole.len() < LOG_ROOM || error < LOG_ROOM / 2 {
            return whole;
        }
        let line_end = whole.iter().take(error).rposition(|&byte| byte == b'\n');
        whole.get(line_end.unwrap_or(0)..).unwrap_or_default()
    }
}

/// The status with which a function says that the compiler refused, if it runs one.
#[inline(always)]
pub fn failure_status(function: usize) -> Option<i32> {
    match function {
        function::clBuildProgram => Some(-11),
        function::clCompileProgram => Some(-15),
        function::clLinkProgram => Some(-17),
        _ => None,
    }
}

/// The callback to give the driver in place of the program's.
#[inline(never)]
pub fn wrap(loader: Loader, function: usize, address: usize) -> usize {
    let Some(mut state) = state::lock() else { return address };
    state.has_built = true;
    if address == 0 {
        return 0;
    }
    for (callback, stand_in) in CALLBACKS.iter().zip(STAND_INS) {
        let fields = [&callback.address, &callback.loader, &callback.function];
        let wanted = [address, loader.0, function];
        if callback.address.load(Relaxed) == 0 {
            fields.iter().zip(wanted).for_each(|(field, value)| field.store(value, Relaxed));
        }
        if fields.map(|field| field.load(Relaxed)) == wanted {
            return stand_in as usize;
        }
    }
    address
}

unsafe extern "C" fn stand_in<const PLACE: usize>(program: usize, data: usize) {
    let Some(callback) = CALLBACKS.get(PLACE) else { return };
    // This comes first because the program's callback may release the program.
    note_if_failed(Loader(callback.loader.load(Relaxed)), callback.function.load(Relaxed), program);
    // SAFETY: the address must be such a callback, which the program gave it as.
    unsafe {
        let real: unsafe extern "C" fn(usize, usize) =
            core::mem::transmute(callback.address.load(Relaxed));
        real(program, data);
    }
}

fn note_if_failed(loader: Loader, function: usize, program: usize) {
    let Some(status) = failure_status(function) else { return };
    let Some(device) = failed_device(loader, program) else { return };
    let call = Call { loader, function, arguments: &[], result: 0, status };
    failures::note_with_log(&call, fetch(loader, program, device));
    if calls::in_progress() == Some(function) {
        NOTED_ON.store(system::thread_pointer(), Relaxed);
    }
}

/// Returns whether a stand-in has already noted that this call failed.
pub fn review(call: &Call) -> bool {
    failure_status(call.function).is_some()
        && NOTED_ON.compare_exchange(system::thread_pointer(), 0, Relaxed, Relaxed).is_ok()
}

/// The log of a call that has just failed, if it has one.
pub fn log_of(call: &Call) -> Option<BuildLog> {
    const CL_INVALID_BUILD_OPTIONS: i32 = -43;
    let has_log = [failure_status(call.function)?, CL_INVALID_BUILD_OPTIONS].contains(&call.status);
    // A callback may have released the program.
    if !has_log || call.argument("pfn_notify") != 0 {
        return None;
    }
    let program = if call.result == 0 { call.argument("program") } else { call.result };
    let device = failed_device(call.loader, program).or_else(|| {
        let [first, ..] = devices(call.loader, program)?;
        Some(first)
    })?;
    fetch(call.loader, program, device)
}

/// The program's devices, and then zeros.
fn devices(loader: Loader, program: usize) -> Option<[usize; MOST_DEVICES]> {
    if program == 0 {
        return None;
    }
    let mut devices = [0; MOST_DEVICES];
    let (room, value) = (size_of_val(&devices), devices.as_mut_ptr() as usize);
    // SAFETY: the program must be valid, as the driver has just shown, and there is that much room.
    let status = unsafe { loader.clGetProgramInfo(program, CL_PROGRAM_DEVICES, room, value, 0) }?;
    (status == 0 && devices[0] != 0).then_some(devices)
}

fn failed_device(loader: Loader, program: usize) -> Option<usize> {
    devices(loader, program)?.into_iter().take_while(|&device| device != 0).find(|&device| {
        let mut status = 0_i32;
        let value = &raw mut status as usize;
        // SAFETY: the device must be the program's, and is. A status takes four bytes.
        unsafe {
            loader.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_STATUS, 4, value, 0)
        };
        status == CL_BUILD_ERROR
    })
}

fn fetch(loader: Loader, program: usize, device: usize) -> Option<BuildLog> {
    let mut size = 0_usize;
    let size_at = &raw mut size as usize;
    // SAFETY: the device must be the program's, and is.
    unsafe { loader.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, 0, size_at) };
    if size > LARGEST_LOG {
        return None;
    }
    let mut log = BuildLog { device: [0; NAME_ROOM], text: Memory::new(size + 1)? };
    let (text, name) = (log.text.bytes().as_mut_ptr() as usize, log.device.as_mut_ptr() as usize);
    // SAFETY: the same, and each answer has as much room as is claimed.
    unsafe {
        loader.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, text, 0);
        loader.clGetDeviceInfo(device, CL_DEVICE_NAME, NAME_ROOM, name, 0);
    }
    Some(log)
}
