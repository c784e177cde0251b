//! What OpenCL's statuses usually come of. The meanings are those of the OpenCL 3.0 specification
//! and of each extension's; the causes of the core's are from what the tested drivers do.

mod names;

pub use names::NAMES;

/// Statuses that have the same causes.
pub struct Statuses {
    /// Their numbers.
    pub numbers: &'static [i32],
    /// What they mean, and what usually brings them about.
    pub causes: &'static str,
    /// What to do next.
    pub step: &'static str,
}

/// The row for a status.
pub fn of(status: i32) -> Option<&'static Statuses> {
    ALL.iter().find(|row| row.numbers.contains(&status))
}

/// A status's name in the headers. NVIDIA's -9999 has none.
pub fn name(status: i32) -> Option<&'static str> {
    NAMES.iter().find(|&&(number, _)| number == status).map(|&(_, name)| name)
}

/// What stands before a status's number in a sentence.
pub fn label(status: i32) -> &'static str {
    name(status).unwrap_or("an unnamed status")
}

/// Every row.
pub const ALL: &[Statuses] = &[
    Statuses {
        numbers: &[0],
        causes: "The call worked. A program that prints this as an error has lost the status of the call that failed.",
        step: "Look for an earlier call whose status was not checked.",
    },
    Statuses {
        numbers: &[-1],
        causes: "The platform has no device of the kind that was asked for. A program that wants a GPU gets this on a machine with only a CPU driver, or when the GPU's driver cannot reach its device.",
        step: "Run `diag` to see which devices work and why others do not.",
    },
    Statuses {
        numbers: &[-2],
        causes: "The device exists and will not take work. It is usually in exclusive mode and held by another process.",
        step: "Stop the other process, or change the GPU's compute mode.",
    },
    Statuses {
        numbers: &[-3, -16],
        causes: "The driver has no compiler or linker, or cannot load it.",
        step: "Run `diag`, which names a missing part. On a device with no compiler, load a binary.",
    },
    Statuses {
        numbers: &[-4],
        causes: "The device has too little free memory. Drivers often allocate at first use, so a launch or a transfer reports it.",
        step: "Use smaller buffers, release those that are done with, or stop other programs on the device.",
    },
    Statuses {
        numbers: &[-5],
        causes: "The device could not run the command. After a launch, it usually means that a kernel read or wrote outside a buffer, or needs too many registers or too much local memory for its group size.",
        step: "Check the kernel's indices, as Oclgrind does, and try a smaller work-group.",
    },
    Statuses {
        numbers: &[-6],
        causes: "The driver could not get something on the host. Besides memory, drivers say this for a limit, a device node that they cannot open, and having no hardware to serve.",
        step: "Run `diag`, which tells those apart. If it passes, the program uses too much memory or leaks objects.",
    },
    Statuses {
        numbers: &[-7],
        causes: "The queue was made without profiling, or the command has not finished.",
        step: "Create the queue with CL_QUEUE_PROFILING_ENABLE, and wait for the event.",
    },
    Statuses {
        numbers: &[-8],
        causes: "The source and the destination of a copy overlap.",
        step: "Copy through a second buffer.",
    },
    Statuses {
        numbers: &[-9, -10, -39],
        causes: "The image's format is not valid, not supported by the device, or not that of the other image.",
        step: "Choose a format that clGetSupportedImageFormats lists.",
    },
    Statuses {
        numbers: &[-11, -15, -17],
        causes: "The compiler or linker refused the kernel's source. If every kernel fails, a part of the driver is missing instead.",
        step: "Correct the kernel, going by the build log. `diag build FILE.cl` prints it for each device.",
    },
    Statuses {
        numbers: &[-12],
        causes: "The driver could not map the buffer into the process.",
        step: "Map a smaller range, or check the limit on address space.",
    },
    Statuses {
        numbers: &[-13],
        causes: "A sub-buffer does not start at a multiple of the device's alignment.",
        step: "Round its origin to CL_DEVICE_MEM_BASE_ADDR_ALIGN, which counts bits.",
    },
    Statuses {
        numbers: &[-14],
        causes: "A command that this one waited for has failed.",
        step: "Look at the status of that earlier command's event.",
    },
    Statuses {
        numbers: &[-18, -68, -1057, -1058, -1059],
        causes: "The device cannot be divided in that way.",
        step: "Ask it for CL_DEVICE_PARTITION_PROPERTIES first.",
    },
    Statuses {
        numbers: &[-19],
        causes: "The program was built without information on its kernels' parameters.",
        step: "Build from source with -cl-kernel-arg-info.",
    },
    Statuses {
        numbers: &[-30],
        causes: "An argument is not valid: a range outside a buffer, a null pointer, too little room for an answer, or a query that this OpenCL version lacks.",
        step: "Check each argument of that call against the specification.",
    },
    Statuses {
        numbers: &[-31],
        causes: "The bits are no type of device that this platform knows.",
        step: "Pass a CL_DEVICE_TYPE_* value.",
    },
    Statuses {
        numbers: &[-32],
        causes: "No platform was named, or the handle is not one. Programs often get here by ignoring a failure of clGetPlatformIDs.",
        step: "Run `diag`. If it passes, name a platform in the call or in CL_CONTEXT_PLATFORM.",
    },
    Statuses {
        numbers: &[-33],
        causes: "The handle is no device, or no device of this context or program. Programs often get here by ignoring a failure of clGetDeviceIDs.",
        step: "Run `diag` to see which devices there are. If it passes, use a device that the context was made with.",
    },
    Statuses {
        numbers: &[-34],
        causes: "The context is null or released, or the call mixes objects of two contexts.",
        step: "Check the status of clCreateContext, and that the queue, buffers, kernel and events share one context.",
    },
    Statuses {
        numbers: &[-35, -64],
        causes: "The device does not have that property, or it is not valid here.",
        step: "Ask the device which properties it has, and end the list with 0.",
    },
    Statuses {
        numbers: &[-36],
        causes: "The queue is null or released. On NVIDIA's driver, a queue also becomes invalid once a kernel on it has strayed outside a buffer or was stopped by the display's watchdog.",
        step: "Check the status of the call that made the queue. If it worked before, check the indices and the running time of the last kernel.",
    },
    Statuses {
        numbers: &[-37],
        causes: "The host pointer and the flags do not go together.",
        step: "Pass a pointer exactly when the flags have CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR.",
    },
    Statuses {
        numbers: &[-38, -41, -44, -58, -70],
        causes: "A handle is null, has been released, or belongs to another context. The call that should have made it often failed first.",
        step: "Check the status of the call that made the object, and that it is still retained.",
    },
    Statuses {
        numbers: &[-40, -65],
        causes: "The image is larger than the device allows, or its description is not valid.",
        step: "Compare its size and pitch with the device's CL_DEVICE_IMAGE* limits.",
    },
    Statuses {
        numbers: &[-42],
        causes: "The binary is damaged, or is for another device or driver version.",
        step: "Delete the program's cache of kernels, so that it builds from source.",
    },
    Statuses {
        numbers: &[-43, -66, -67],
        causes: "The compiler or linker does not know one of the options.",
        step: "Remove options that belong to another vendor, and check -cl-std against the device.",
    },
    Statuses {
        numbers: &[-45],
        causes: "The program has not been built for this device.",
        step: "Check the status of clBuildProgram, and read its log.",
    },
    Statuses {
        numbers: &[-46, -47],
        causes: "The built program has no such kernel, or has it with other parameters on another device.",
        step: "Check the kernel's name, and that no macro leaves it out.",
    },
    Statuses {
        numbers: &[-48],
        causes: "The kernel's handle is null or released. Usually the build or clCreateKernel failed first.",
        step: "Check the status of both calls. `diag build FILE.cl` prints the build log and the kernels.",
    },
    Statuses {
        numbers: &[-49, -50],
        causes: "A kernel argument has the wrong index or value.",
        step: "Compare the call with the kernel's parameters. A buffer is passed as a pointer to its cl_mem.",
    },
    Statuses {
        numbers: &[-51],
        causes: "The size that was given for a kernel argument is not that of the parameter, as when a size_t or a double is passed for an int or a float.",
        step: "Pass the size of the parameter's own type: that of cl_mem for a buffer, and that of cl_float4 for a float3.",
    },
    Statuses {
        numbers: &[-52],
        causes: "One of the kernel's arguments was never set.",
        step: "Set every argument, and check the status of each clSetKernelArg.",
    },
    Statuses {
        numbers: &[-53, -56, -63],
        causes: "The launch's dimensions, offset or global size are not valid.",
        step: "Use 1 to 3 dimensions, and sizes above 0 that fit the device's size_t.",
    },
    Statuses {
        numbers: &[-54, -55],
        causes: "The work-group is too large for this kernel on this device, or does not divide the global size.",
        step: "Keep it within CL_KERNEL_WORK_GROUP_SIZE, and round the global size up to a multiple of it.",
    },
    Statuses {
        numbers: &[-57],
        causes: "The list of events and its count do not agree, or an event is not valid.",
        step: "Pass null with a count of 0.",
    },
    Statuses {
        numbers: &[-59],
        causes: "The device or the object's state does not allow this, as with an optional feature that the device lacks.",
        step: "Check the device's version and features with `diag info`.",
    },
    Statuses {
        numbers: &[-60, -62, -1000],
        causes: "The OpenGL object or context cannot be shared with this device.",
        step: "Make both contexts on the same GPU and driver, with the OpenGL one current.",
    },
    Statuses {
        numbers: &[-61, -72],
        causes: "The size is 0, or more than the device allows for one object.",
        step: "Keep it within CL_DEVICE_MAX_MEM_ALLOC_SIZE, and split larger data.",
    },
    Statuses {
        numbers: &[-69],
        causes: "The pipe's packet size or count is 0 or too large.",
        step: "Keep within CL_DEVICE_PIPE_MAX_PACKET_SIZE.",
    },
    Statuses {
        numbers: &[-71],
        causes: "The module has no specialisation constant with that number.",
        step: "Compare it with the SPIR-V module's SpecId decorations.",
    },
    Statuses {
        numbers: &[-1001],
        causes: "The loader found no driver that works. None is registered, the registered ones do not load, or this loader looks in another place, as conda's does.",
        step: "Run `diag run -- PROGRAM`, which names the cause for that program's own loader.",
    },
    Statuses {
        numbers: &[-1002, -1006, -1010, -1098],
        causes: "The Direct3D or video device is not one that this OpenCL device can share with. It is often on another GPU.",
        step: "Ask the sharing extension which OpenCL devices go with that adapter, and make the context on one of them.",
    },
    Statuses {
        numbers: &[-1003, -1007, -1011, -1093, -1099],
        causes: "The graphics resource or surface cannot be shared: it is of another device, of a kind or format that is not supported, or shared already.",
        step: "Make it on the device that the context was created with, in a format that the sharing extension lists.",
    },
    Statuses {
        numbers: &[-1004, -1008, -1012, -1100],
        causes: "The shared object was acquired for OpenCL a second time.",
        step: "Release it before acquiring it again.",
    },
    Statuses {
        numbers: &[-1005, -1009, -1013, -1092, -1101],
        causes: "The shared object was used or released while OpenCL did not hold it.",
        step: "Enqueue the sharing extension's acquire command first, and release it once.",
    },
    Statuses {
        numbers: &[-1094, -1095, -1096, -1097],
        causes: "The accelerator object, its type or its description is not one that this Intel device has.",
        step: "Look for cl_intel_accelerator and the motion estimation extensions in `diag info`, and compare the descriptor with theirs.",
    },
    Statuses {
        numbers: &[-1108],
        causes: "A kernel on Arm's driver ended its own command, and said that it had failed.",
        step: "Ask the event for CL_EVENT_COMMAND_TERMINATION_REASON_ARM, and find where the kernel gives up.",
    },
    Statuses {
        numbers: &[-1121],
        causes: "The context was terminated, and takes no more work.",
        step: "Release its objects, and make a new context.",
    },
    Statuses {
        numbers: &[-1126],
        causes: "The command was cancelled before it ran, on Imagination's driver.",
        step: "Find the call of clCancelCommandsIMG, and enqueue the command again if it is needed.",
    },
    Statuses {
        numbers: &[-1127],
        causes: "A kernel touched memory that is not mapped, on Imagination's driver.",
        step: "Check the kernel's indices, as Oclgrind does.",
    },
    Statuses {
        numbers: &[-1128, -1129, -1130],
        causes: "Imagination's GPU reported a fault while it ran the command: a failed safety check, a memory error that it could not correct, or another.",
        step: "Read the kernel's log, and run `diag --thorough`. Faults that come back point to the hardware.",
    },
    Statuses {
        numbers: &[-1138, -1139, -1141],
        causes: "The command buffer, or a sync point or command in it, is not valid or belongs to another command buffer.",
        step: "Check the status of the call that recorded it. This extension's functions differ between its versions, so compare the driver's version with the headers'.",
    },
    Statuses {
        numbers: &[-1140],
        causes: "The queue does not have the device or the properties that the command buffer needs.",
        step: "Use a queue like the one that it was recorded on.",
    },
    Statuses {
        numbers: &[-1142],
        causes: "The semaphore is null, has been released, or belongs to another context.",
        step: "Check the status of the call that made it, and that it is still retained.",
    },
    Statuses {
        numbers: &[-9999],
        causes: "NVIDIA's driver says this when a kernel reads or writes outside a buffer.",
        step: "Check the kernel's indices, as Oclgrind does.",
    },
];
