//! The answers to `clGet*Info`. Keys differ between those functions, so one table serves them all.

use crate::objects::{self, Handle, Memory, Object};
use crate::script::Answer::{self, *};
use crate::script::SCRIPT;
use opencl_sys::*;

/// What the driver gives as a program's binary.
pub const BINARY: &[u8] = b"the fake driver's program binary";

pub fn answer(object: Handle, key: u32) -> Option<Vec<u8>> {
    Some(match SCRIPT.answers.get(&key).cloned().unwrap_or_else(|| usual(object, key))? {
        Text(text) => [text.as_bytes(), b"\0"].concat(),
        Bytes(bytes) => bytes,
        U32(value) => value.to_ne_bytes().into(),
        U64(value) => value.to_ne_bytes().into(),
        Size(value) => value.to_ne_bytes().into(),
    })
}

fn usual(object: Handle, key: u32) -> Option<Answer> {
    let text = |text: &str| Text(text.into());
    let stamp = |index: usize| {
        objects::with(
            object,
            |event| if let Object::Event(stamps) = event { stamps[index] } else { 0 },
        )
    };
    Some(match key {
        CL_PLATFORM_NAME => text("Fake platform"),
        CL_DEVICE_NAME => text("Fake device"),
        CL_PLATFORM_VENDOR | CL_DEVICE_VENDOR => text("picocl tests"),
        CL_PLATFORM_VERSION | CL_DEVICE_VERSION => text("OpenCL 1.2 fake"),
        CL_DEVICE_OPENCL_C_VERSION => text("OpenCL C 1.2"),
        CL_PLATFORM_PROFILE | CL_DEVICE_PROFILE => text("FULL_PROFILE"),
        CL_PLATFORM_EXTENSIONS | CL_DEVICE_EXTENSIONS => text("cl_khr_icd"),
        CL_PLATFORM_ICD_SUFFIX_KHR => text("FAKE"),
        CL_DRIVER_VERSION => text("1.0"),
        CL_PROGRAM_BUILD_LOG => text(""),
        CL_PROGRAM_KERNEL_NAMES => text("multiply"),
        CL_DEVICE_TYPE => U64(CL_DEVICE_TYPE_GPU),
        CL_DEVICE_GLOBAL_MEM_SIZE => U64(16 << 20),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE => U64(4 << 20),
        CL_DEVICE_LOCAL_MEM_SIZE => U64(32 << 10),
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE | CL_KERNEL_LOCAL_MEM_SIZE | CL_KERNEL_PRIVATE_MEM_SIZE => {
            U64(0)
        }
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => U64(CL_QUEUE_PROFILING_ENABLE),
        CL_DEVICE_AVAILABLE
        | CL_DEVICE_COMPILER_AVAILABLE
        | CL_DEVICE_MAX_COMPUTE_UNITS
        | CL_PROGRAM_REFERENCE_COUNT
        | CL_PROGRAM_NUM_DEVICES => U32(1),
        CL_DEVICE_VENDOR_ID | CL_DEVICE_IMAGE_SUPPORT | CL_EVENT_COMMAND_EXECUTION_STATUS => U32(0),
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => U32(1024),
        CL_KERNEL_NUM_ARGS => U32(3),
        CL_DEVICE_MAX_WORK_GROUP_SIZE | CL_KERNEL_WORK_GROUP_SIZE => Size(256),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => Bytes(256usize.to_ne_bytes().repeat(3)),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION | CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => {
            Size(1)
        }
        CL_DEVICE_PLATFORM => Size(*crate::table::PLATFORM as usize),
        CL_PROGRAM_BINARY_SIZES => Size(BINARY.len()),
        CL_MEM_FLAGS => U64(CL_MEM_READ_WRITE),
        CL_MEM_SIZE => Size(Memory::of(object).size),
        CL_PROFILING_COMMAND_QUEUED | CL_PROFILING_COMMAND_SUBMIT | CL_PROFILING_COMMAND_START => {
            U64(stamp(0))
        }
        CL_PROFILING_COMMAND_END => U64(stamp(1)),
        _ => return None,
    })
}
