//! A tiny OpenCL in static memory, for one thread. Its only kernel multiplies, and its images and
//! rectangles move no data.

use core::ptr::{copy, null_mut};
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use picocl::ffi::*;

static mut ARENA: [u64; 16 << 10] = [0; 16 << 10];
static USED: AtomicUsize = AtomicUsize::new(0);
static LIVE: AtomicUsize = AtomicUsize::new(0);
static ARGUMENTS: [AtomicUsize; 3] = [const { AtomicUsize::new(0) }; 3];

pub fn live_objects() -> usize {
    LIVE.load(Relaxed)
}

macro_rules! define_table {
    ($($slot:literal $since:ident $name:ident($($arg:ident: $ty:ty),*) -> $ret:ty;)*) => {
        pub fn api() -> Api {
            $(
                #[allow(non_snake_case, clippy::unused_unit)]
                unsafe extern "system" fn $name($($arg: $ty),*) -> $ret {
                    // SAFETY: the arguments must suit the function, which is the caller's duty.
                    unsafe { Word::from_word(call(Call::$name, &[$($arg.to_word() as usize),*]) as u64) }
                }
            )*
            // SAFETY: each entry must have its function's signature, and was generated from it.
            unsafe { Api::from_calls(|call| match call { $(Call::$name => $name as *const c_void,)* _ => null_mut() }) }
        }
    };
}
picocl::ffi::for_each_function!(define_table);

/// A new object. A buffer's handle is the address of its bytes.
fn create(bytes: usize) -> usize {
    LIVE.fetch_add(1, Relaxed);
    let start = USED.fetch_add(bytes.next_multiple_of(8), Relaxed);
    if start + bytes > 128 << 10 { 0 } else { (&raw mut ARENA) as usize + start }
}

/// Statuses are left as the caller set them, at success.
///
/// # Safety
/// `arguments` must be valid for `function`.
unsafe fn call(function: Call, arguments: &[usize]) -> usize {
    use Call::*;
    let name = function.name().as_bytes();
    // SAFETY: each pointer is used as the specification describes it, and the caller vouches for it.
    unsafe {
        let at = |address: usize| (address as *mut usize).as_mut();
        let bytes =
            |from: usize, to: usize, size: usize| copy(from as *const u8, to as *mut u8, size);
        if name.starts_with(b"clEnqueue") && function != clEnqueueMapBuffer {
            arguments
                .last()
                .and_then(|&event| at(event))
                .into_iter()
                .for_each(|event| *event = create(0));
        }
        match (function, arguments) {
            (clGetPlatformIDs | clGetDeviceIDs, &[.., list, count]) => {
                (*(list as *mut usize), *(count as *mut u32)) = (1, 1)
            }
            (clGetProgramInfo, &[_, key, _, places, _]) if key == CL_PROGRAM_BINARIES as usize => {
                **(places as *mut *mut u8) = 42
            }
            (clGetKernelArgInfo, _) => return Status::KERNEL_ARG_INFO_NOT_AVAILABLE.0 as usize,
            (_, &[.., key, _, out, size]) if name.ends_with(b"Info") => {
                let number = |value: &'static [u8; 8], size| value.get(..size).unwrap_or_default();
                let (zero, one, two) =
                    (&[0; 8], &[1, 0, 0, 0, 0, 0, 0, 0], &[2, 0, 0, 0, 0, 0, 0, 0]);
                let answer = match key as u32 {
                    CL_EVENT_COMMAND_EXECUTION_STATUS => number(zero, 4),
                    CL_KERNEL_NUM_ARGS => &[3, 0, 0, 0],
                    CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_MEM_BASE_ADDR_ALIGN => number(one, 4),
                    CL_PROGRAM_BINARY_SIZES | CL_KERNEL_WORK_GROUP_SIZE => {
                        number(one, size_of::<usize>())
                    }
                    CL_DEVICE_QUEUE_PROPERTIES
                    | CL_PROFILING_COMMAND_QUEUED..=CL_PROFILING_COMMAND_END => two,
                    _ => b"OpenCL 1.2 cl_in_image\0",
                };
                bytes(answer.as_ptr() as usize, out, answer.len());
                at(size).into_iter().for_each(|size| *size = answer.len());
            }
            (clCreateBuffer, &[_, _, size, host, _]) => {
                let buffer = create(size);
                bytes(host, buffer, if host == 0 { 0 } else { size });
                return buffer;
            }
            (clCreateSubBuffer, &[parent, _, _, region, _]) => {
                LIVE.fetch_add(1, Relaxed);
                return parent + *(region as *const usize);
            }
            (clSetKernelArg, &[_, index, _, value]) => {
                ARGUMENTS
                    .get(index)
                    .zip(at(value))
                    .into_iter()
                    .for_each(|(place, value)| place.store(*value, Relaxed));
            }
            (clEnqueueNDRangeKernel, &[_, _, _, _, items, ..]) => {
                let [a, b, c] = ARGUMENTS.each_ref().map(|buffer| buffer.load(Relaxed) as *mut f32);
                (0..*(items as *const usize)).for_each(|i| *c.add(i) = *a.add(i) * *b.add(i));
            }
            (clEnqueueReadBuffer, &[_, buffer, _, offset, size, host, ..]) => {
                bytes(buffer + offset, host, size)
            }
            (clEnqueueWriteBuffer, &[_, buffer, _, offset, size, host, ..]) => {
                bytes(host, buffer + offset, size)
            }
            (clEnqueueCopyBuffer, &[_, from, to, from_offset, offset, size, ..]) => {
                bytes(from + from_offset, to + offset, size)
            }
            (clEnqueueFillBuffer, &[_, buffer, pattern, step, offset, size, ..]) => {
                (0..size)
                    .step_by(step.max(1))
                    .for_each(|done| bytes(pattern, buffer + offset + done, step));
            }
            (clEnqueueMapBuffer, &[_, buffer, _, _, offset, ..]) => return buffer + offset,
            _ if name.starts_with(b"clCreate") => return create(0),
            _ if name.starts_with(b"clRetain") => _ = LIVE.fetch_add(1, Relaxed),
            _ if name.starts_with(b"clRelease") => _ = LIVE.fetch_sub(1, Relaxed),
            _ => {}
        }
    }
    0
}
