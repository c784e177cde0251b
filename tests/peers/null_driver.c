/* A libOpenCL that does nothing and allocates nothing, so that only the wrapper is measured. It
   calls no other library, whose instructions would count against the wrapper.

   Commands end only when the program waits, as on a device that is slower than its host. Preloaded,
   this library also stands in for a semaphore, so that sleeping on one counts as waiting. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

static _Alignas(128) char object[1 << 16];

/* An event is the number of its command, and a kernel is `object` plus its number of parameters. */
static size_t submitted, ended;
static char source[1 << 14];
static void (*callback)(size_t event, cl_int status, void *data);
static void *callback_data;
static size_t callback_event, posts;

static void end_commands(void) {
    ended = submitted;
    if (callback) callback(callback_event, CL_COMPLETE, callback_data);
    callback = NULL;
}

/* Each blocking call of OpenCL comes here, so that a profile shows their number. */
__attribute__((noipa)) static cl_int blocking_wait(void) {
    end_commands();
    return CL_SUCCESS;
}

static cl_int submit(cl_bool blocks, size_t *event) {
    submitted++;
    if (event) *event = submitted;
    return blocks ? blocking_wait() : CL_SUCCESS;
}

int sem_post(void *semaphore) { return posts++, 0; }

int sem_wait(void *semaphore) {
    if (!posts) end_commands();
    /* Nothing else could wake the program. */
    if (!posts) __builtin_trap();
    return posts--, 0;
}

/* Counts the commas after the first "NAME(" in the latest source. */
static size_t parameters(const char *name) {
    for (const char *at = source; *at; at++) {
        size_t i = 0, count = 1;
        while (name[i] && at[i] == name[i]) i++;
        if (name[i] || at[i] != '(') continue;
        for (; at[i] && at[i] != ')'; i++) count += at[i] == ',';
        return count;
    }
    return 0;
}

static cl_int answer(size_t subject, cl_uint key, size_t room, char *out, size_t *size_ret) {
    static const char name[] = "pthread-haswell-AMD EPYC", version[] = "OpenCL 1.2 null";
    static const cl_ulong three = 3, gpu = CL_DEVICE_TYPE_GPU, limits[3] = {1024, 1024, 1024}, local = 1 << 15;
    static const void *const handle = object;
    const void *value = &three;
    size_t size = sizeof(cl_uint);
    cl_uint number;
    switch (key) {
    case CL_DEVICE_NAME: case CL_PLATFORM_NAME: case CL_KERNEL_FUNCTION_NAME: value = name, size = sizeof name; break;
    case CL_DEVICE_VERSION: case CL_PLATFORM_VERSION: value = version, size = sizeof version; break;
    case CL_DEVICE_TYPE: case CL_DEVICE_GLOBAL_MEM_SIZE: value = &gpu, size = sizeof gpu; break;
    case CL_DEVICE_PLATFORM: case CL_CONTEXT_DEVICES: case CL_PROGRAM_DEVICES: case CL_QUEUE_CONTEXT:
    case CL_QUEUE_DEVICE: case CL_KERNEL_PROGRAM: case CL_KERNEL_CONTEXT: case CL_EVENT_CONTEXT:
        value = &handle, size = sizeof handle; break;
    case CL_DEVICE_MEM_BASE_ADDR_ALIGN: value = limits; break;
    case CL_DEVICE_MAX_WORK_ITEM_SIZES: value = limits, size = sizeof limits; break;
    case CL_KERNEL_WORK_GROUP_SIZE: case CL_KERNEL_LOCAL_MEM_SIZE: value = limits, size = sizeof *limits; break;
    case CL_DEVICE_LOCAL_MEM_SIZE: value = &local, size = sizeof local; break;
    case CL_KERNEL_NUM_ARGS: number = subject - (size_t)object, value = &number; break;
    case CL_EVENT_COMMAND_EXECUTION_STATUS: number = subject <= ended ? CL_COMPLETE : CL_SUBMITTED, value = &number; break;
    case CL_KERNEL_ARG_ADDRESS_QUALIFIER ... CL_KERNEL_ARG_NAME: return CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
    }
    if (out && room < size) return CL_INVALID_VALUE;
    for (size_t i = 0; out && i < size; i++) ((volatile char *)out)[i] = ((const char *)value)[i];
    if (size_ret) *size_ret = size;
    return CL_SUCCESS;
}

static cl_int list(void *out, cl_uint *count) {
    if (out) *(void **)out = object;
    if (count) *count = 1;
    return CL_SUCCESS;
}

/* Few arguments matter, so the rest are words, under a name that the header lacks. */
#define W size_t
#define DEFINE(type, name, ...) type null_##name(__VA_ARGS__) __asm__(#name); type null_##name(__VA_ARGS__)
#define NOTHING(name) DEFINE(cl_int, name, void) { return CL_SUCCESS; }
#define QUERY(name, ...) DEFINE(cl_int, name, __VA_ARGS__, cl_uint key, W room, char *out, size_t *size) { return answer(a, key, room, out, size); }
#define CREATE(name, ...) DEFINE(void *, name, __VA_ARGS__, cl_int *status) { if (status) *status = CL_SUCCESS; return object; }
#define ENQUEUE(name, ...) DEFINE(cl_int, name, __VA_ARGS__, size_t *event) { return submit(CL_FALSE, event); }
#define TRANSFER(name) DEFINE(cl_int, name, W a, W b, cl_bool blocks, W d, W e, W f, W g, W h, size_t *event) { return submit(blocks, event); }
#define WAIT(name) DEFINE(cl_int, name, void) { return blocking_wait(); }

DEFINE(cl_int, clGetPlatformIDs, W a, void *out, cl_uint *count) { return list(out, count); }
DEFINE(cl_int, clGetDeviceIDs, W a, W b, W c, void *out, cl_uint *count) { return list(out, count); }
DEFINE(void *, clEnqueueMapBuffer, W a, W b, cl_bool blocks, W d, W e, W f, W g, W h, size_t *event, cl_int *status) {
    *status = submit(blocks, event);
    return object;
}
DEFINE(void *, clCreateProgramWithSource, W a, cl_uint count, const char **texts, const size_t *lengths, cl_int *status) {
    size_t end = 0;
    for (cl_uint text = 0; text < count; text++) {
        size_t most = lengths && lengths[text] ? lengths[text] : sizeof source;
        for (size_t i = 0; i < most && end < sizeof source - 1 && texts[text][i]; i++) source[end++] = texts[text][i];
    }
    source[end] = 0;
    if (status) *status = CL_SUCCESS;
    return object;
}
DEFINE(void *, clCreateKernel, W a, const char *name, cl_int *status) {
    if (status) *status = CL_SUCCESS;
    return object + parameters(name);
}
DEFINE(cl_int, clSetEventCallback, size_t event, W b, void *function, void *data) {
    callback = function, callback_event = event, callback_data = data;
    return CL_SUCCESS;
}
QUERY(clGetPlatformInfo, W a) QUERY(clGetDeviceInfo, W a) QUERY(clGetContextInfo, W a)
QUERY(clGetCommandQueueInfo, W a) QUERY(clGetProgramInfo, W a) QUERY(clGetKernelInfo, W a)
QUERY(clGetEventInfo, W a) QUERY(clGetKernelArgInfo, W a, W b) QUERY(clGetProgramBuildInfo, W a, W b)
QUERY(clGetKernelWorkGroupInfo, W a, W b)
CREATE(clCreateContext, W a, W b, W c, W d, W e) CREATE(clCreateCommandQueue, W a, W b, W c)
CREATE(clCreateBuffer, W a, W b, W c, W d) CREATE(clCreateSubBuffer, W a, W b, W c, W d)
CREATE(clCreateImage, W a, W b, W c, W d, W e) CREATE(clCreateSampler, W a, W b, W c, W d)
ENQUEUE(clEnqueueNDRangeKernel, W a, W b, W c, W d, W e, W f, W g, W h)
ENQUEUE(clEnqueueFillBuffer, W a, W b, W c, W d, W e, W f, W g, W h)
ENQUEUE(clEnqueueFillImage, W a, W b, W c, W d, W e, W f, W g)
ENQUEUE(clEnqueueUnmapMemObject, W a, W b, W c, W d, W e)
TRANSFER(clEnqueueReadBuffer) TRANSFER(clEnqueueWriteBuffer) WAIT(clWaitForEvents) WAIT(clFinish)
NOTHING(clBuildProgram) NOTHING(clSetKernelArg) NOTHING(clFlush)
#define COUNTED(kind) NOTHING(clRetain##kind) NOTHING(clRelease##kind)
COUNTED(Context) COUNTED(CommandQueue) COUNTED(Program) COUNTED(Kernel) COUNTED(MemObject) COUNTED(Event)
COUNTED(Sampler)
