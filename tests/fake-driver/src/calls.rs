//! What each function does when no fault intervenes. Commands run at once.

use crate::objects::{self, Handle, Memory, Object};
use crate::properties;
use crate::script::{Kernel, SCRIPT};
use crate::table::PLATFORM;
use opencl_sys::*;
use picocl_ffi::Call::{self, *};
use std::collections::BTreeMap;
use std::ptr::copy;
use std::sync::{LazyLock, Mutex};
use std::time::SystemTime;

/// A handle or address, or a failing status.
type Reply = Result<u64, i32>;

/// Writes `value` to `address` unless that is null.
///
/// # Safety
/// The address must be null or writable.
pub unsafe fn put<T>(address: u64, value: T) {
    if address != 0 {
        // SAFETY: the caller vouches for the address.
        unsafe { (address as *mut T).write_unaligned(value) };
    }
}

/// # Safety
/// `arguments` must be valid for `call`, as the specification defines that.
pub unsafe fn run(call: Call, arguments: &[u64]) -> Reply {
    let name = call.name();
    // SAFETY: each pointer is used as the specification describes it, and the caller vouches for it.
    unsafe {
        match (call, arguments) {
            (clGetPlatformIDs, &[room, out, count]) => list(&platforms(), room, out, count),
            (clGetDeviceIDs, &[platform, _, room, out, count]) if platform == SECOND.0 => {
                list(&SECOND.1, room, out, count)
            }
            (clGetDeviceIDs, &[_, kind, room, out, count]) => {
                list(&devices(kind), room, out, count)
            }
            (clGetProgramInfo, &[_, key, _, places, size])
                if key == u64::from(CL_PROGRAM_BINARIES) =>
            {
                copy(
                    properties::BINARY.as_ptr(),
                    *(places as *const *mut u8),
                    properties::BINARY.len(),
                );
                put(size, size_of::<usize>());
                Ok(0)
            }
            (clGetContextInfo, &[_, key, _, out, size]) if key == u64::from(CL_CONTEXT_DEVICES) => {
                put(out, *devices(!0).first().ok_or(CL_INVALID_CONTEXT)? as usize);
                put(size, size_of::<usize>());
                Ok(0)
            }
            // With no compiler, this driver knows the parameters of no other kernel.
            (clGetKernelInfo, &[kernel, ..])
                if objects::with(kernel, |kernel| matches!(kernel, Object::Kernel(_, false))) =>
            {
                Err(CL_INVALID_VALUE)
            }
            (_, &[object, .., key, room, out, size]) if name.ends_with("Info") => {
                let answer = properties::answer(object, key as u32).ok_or(CL_INVALID_VALUE)?;
                if out != 0 && room < answer.len() as u64 {
                    return Err(CL_INVALID_VALUE);
                } else if out != 0 {
                    copy(answer.as_ptr(), out as *mut u8, answer.len());
                }
                put(size, answer.len());
                Ok(0)
            }
            (clCreateBuffer, &[_, flags, size, host, _]) => {
                if size == 0 || size > 1 << 30 {
                    return Err(CL_INVALID_BUFFER_SIZE);
                }
                let mut memory = Memory::new(size as usize);
                if flags & CL_MEM_USE_HOST_PTR != 0 {
                    memory.start = host as usize;
                } else if flags & CL_MEM_COPY_HOST_PTR != 0 {
                    copy(host as *const u8, memory.at(0, size), size as usize);
                }
                Ok(objects::create(Object::Memory(memory)))
            }
            (clCreateSubBuffer, &[parent, _, _, region, _]) => {
                let ([origin, size], parent) = (*(region as *const [usize; 2]), Memory::of(parent));
                Ok(objects::create(Object::Memory(Memory {
                    start: parent.at(origin as u64, size as u64) as usize,
                    size,
                    ..parent
                })))
            }
            (clCreateKernel, &[_, name, _]) => {
                let is_reference = std::ffi::CStr::from_ptr(name as *const _) == c"multiply";
                Ok(objects::create(Object::Kernel(BTreeMap::new(), is_reference)))
            }
            (clSetKernelArg, &[kernel, index, size, value]) => objects::with(kernel, |kernel| {
                if let (Object::Kernel(bound, _), true) =
                    (kernel, size == size_of::<usize>() as u64 && value != 0)
                {
                    bound.insert(index, (value as *const usize).read_unaligned() as Handle);
                }
                Ok(0)
            }),
            (clBuildProgram | clFlush | clFinish | clWaitForEvents, _) => Ok(0),
            (clGetExtensionFunctionAddressForPlatform | clRetainDevice | clReleaseDevice, _) => {
                Ok(0)
            }
            _ if name.starts_with("clCreate") => Ok(objects::create(Object::Plain)),
            (_, &[object]) if name.starts_with("clRetain") => {
                objects::retain(object);
                Ok(0)
            }
            (_, &[object]) if name.starts_with("clRelease") => {
                objects::release(object);
                Ok(0)
            }
            (_, &[queue, ..]) if name.starts_with("clEnqueue") => {
                objects::with(queue, |_| ());
                let now = || SystemTime::UNIX_EPOCH.elapsed().unwrap().as_nanos() as u64;
                let (start, reply) = (now(), command(call, &arguments[1..]));
                let event =
                    arguments[arguments.len() - if call == clEnqueueMapBuffer { 2 } else { 1 }];
                if event != 0 {
                    put(
                        event,
                        objects::create(Object::Event([start, now().max(start + 100)])) as usize,
                    );
                }
                Ok(reply)
            }
            _ => Err(CL_INVALID_OPERATION),
        }
    }
}

/// Runs a command, given its arguments after the queue. Images and rectangles move no data.
///
/// # Safety
/// As for `run`.
unsafe fn command(call: Call, arguments: &[u64]) -> u64 {
    let at = |memory, offset, size| Memory::of(memory).at(offset, size);
    // SAFETY: `at` keeps device addresses inside their buffer, and the caller vouches for the rest.
    unsafe {
        match (call, arguments) {
            (clEnqueueReadBuffer, &[memory, _, offset, size, host, ..]) => {
                copy(at(memory, offset, size), host as *mut u8, size as usize)
            }
            (clEnqueueWriteBuffer, &[memory, _, offset, size, host, ..]) => {
                copy(host as *const u8, at(memory, offset, size), size as usize)
            }
            (clEnqueueCopyBuffer, &[from, to, from_offset, offset, size, ..]) => {
                copy(at(from, from_offset, size), at(to, offset, size), size as usize)
            }
            (clEnqueueFillBuffer, &[memory, pattern, step, offset, size, ..]) => {
                let start = at(memory, offset, size);
                (0..size as usize)
                    .step_by(step as usize)
                    .for_each(|done| copy(pattern as *const u8, start.add(done), step as usize));
            }
            (clEnqueueMapBuffer, &[memory, _, _, offset, size, ..]) => {
                return at(memory, offset, size) as u64;
            }
            (clEnqueueNDRangeKernel, &[kernel, _, _, items, ..]) => {
                multiply(kernel, *(items as *const usize))
            }
            _ => {}
        }
    }
    0
}

/// Any kernel with three buffers that are large enough is taken for the reference kernel.
fn multiply(kernel: Handle, items: usize) {
    let Object::Kernel(bound, _) = objects::with(kernel, |kernel| kernel.clone()) else {
        panic!("not a kernel")
    };
    let buffers: Vec<_> = bound
        .values()
        .filter_map(|&handle| Memory::find(handle))
        .filter(|memory| memory.size >= items * 4)
        .collect();
    let [a, b, c] = &buffers[..] else { return };
    let written = if let Kernel::StopsAfter(count) = SCRIPT.kernel { count } else { items };
    for index in 0..written {
        let element = |memory: &Memory| memory.at(index as u64 * 4, 4).cast::<f32>();
        let flip = u32::from(SCRIPT.kernel == Kernel::Miscomputes(index));
        // SAFETY: the addresses must be inside live, aligned buffers, which `at` and `Memory` ensure.
        unsafe { *element(c) = f32::from_bits((*element(a) * *element(b)).to_bits() ^ flip) };
    }
}

/// Flips the lowest bit of one element in the kernel's last buffer.
pub fn spoil(kernel: Handle, index: usize) {
    let Object::Kernel(bound, _) = objects::with(kernel, |kernel| kernel.clone()) else {
        panic!("not a kernel")
    };
    let output = Memory::of(*bound.values().last().expect("the kernel has a buffer"));
    // SAFETY: the address must be inside a live, aligned buffer, which `at` and `Memory` ensure.
    unsafe { *output.at(index as u64 * 4, 4).cast::<u32>() ^= 1 };
}

/// The second platform, and its devices.
static SECOND: LazyLock<(Handle, Vec<Handle>)> = LazyLock::new(|| {
    let count = SCRIPT.second_platform.unwrap_or(0);
    (objects::header(), std::iter::repeat_with(objects::header).take(count).collect())
});

fn platforms() -> Vec<Handle> {
    match SCRIPT.second_platform {
        Some(_) => vec![*PLATFORM, SECOND.0],
        None => vec![*PLATFORM],
    }
}

fn devices(kind: u64) -> Vec<Handle> {
    static DEVICES: Mutex<Vec<Handle>> = Mutex::new(Vec::new());
    let mut devices = DEVICES.lock().unwrap();
    let count = SCRIPT.devices.unwrap_or(1).max(if SCRIPT.growing { devices.len() + 1 } else { 0 });
    devices.resize_with(count, objects::header);
    let own_kind = properties::answer(0, CL_DEVICE_TYPE)
        .and_then(|bytes| bytes.try_into().ok())
        .map_or(!0, u64::from_ne_bytes);
    let is_on = SCRIPT
        .needs_variable
        .as_ref()
        .is_none_or(|(name, value)| std::env::var(name).ok() == *value);
    if is_on && kind & own_kind != 0 { devices.clone() } else { Vec::new() }
}

/// With nothing to list, it leaves the count unwritten, as real drivers do.
///
/// # Safety
/// `out` must have room for `room` handles, and `count` be null or writable.
unsafe fn list(handles: &[Handle], room: u64, out: u64, count: u64) -> Reply {
    handles.first().ok_or(CL_DEVICE_NOT_FOUND)?;
    // SAFETY: no more than `room` handles are written, and the caller vouches for that room.
    unsafe {
        for (index, &handle) in handles.iter().take(room as usize).enumerate() {
            put(out + (index * size_of::<usize>()) as u64, handle as usize);
        }
        put(count, handles.len() as u32);
    }
    Ok(0)
}
