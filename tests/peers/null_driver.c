/* A libOpenCL that does nothing and allocates nothing, so that only the wrapper is measured. It
   calls no other library, whose instructions would count against the wrapper. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

static _Alignas(128) char object[1 << 16];

static cl_int answer(cl_uint key, size_t room, char *out, size_t *size_ret) {
    static const char name[] = "pthread-haswell-AMD EPYC", version[] = "OpenCL 1.2 null";
    static const cl_ulong three = 3, gpu = CL_DEVICE_TYPE_GPU;
    static const void *const handle = object;
    const void *value = &three;
    size_t size = sizeof(cl_uint);
    switch (key) {
    case CL_DEVICE_NAME: case CL_PLATFORM_NAME: case CL_KERNEL_FUNCTION_NAME: value = name, size = sizeof name; break;
    case CL_DEVICE_VERSION: case CL_PLATFORM_VERSION: value = version, size = sizeof version; break;
    case CL_DEVICE_TYPE: case CL_DEVICE_GLOBAL_MEM_SIZE: value = &gpu, size = sizeof gpu; break;
    case CL_DEVICE_PLATFORM: case CL_CONTEXT_DEVICES: case CL_PROGRAM_DEVICES: case CL_QUEUE_CONTEXT:
    case CL_QUEUE_DEVICE: case CL_KERNEL_PROGRAM: case CL_KERNEL_CONTEXT: case CL_EVENT_CONTEXT:
        value = &handle, size = sizeof handle; break;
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

/* Only the last arguments matter, so the rest are words, under a name that the header lacks. */
#define W size_t
#define DEFINE(type, name, ...) type null_##name(__VA_ARGS__) __asm__(#name); type null_##name(__VA_ARGS__)
#define NOTHING(name) DEFINE(cl_int, name, void) { return CL_SUCCESS; }
#define QUERY(name, ...) DEFINE(cl_int, name, __VA_ARGS__, cl_uint key, W room, char *out, size_t *size) { return answer(key, room, out, size); }
#define CREATE(name, ...) DEFINE(void *, name, __VA_ARGS__, cl_int *status) { if (status) *status = CL_SUCCESS; return object; }
#define ENQUEUE(name, ...) DEFINE(cl_int, name, __VA_ARGS__, void **event) { return list(event, 0); }

DEFINE(cl_int, clGetPlatformIDs, W a, void *out, cl_uint *count) { return list(out, count); }
DEFINE(cl_int, clGetDeviceIDs, W a, W b, W c, void *out, cl_uint *count) { return list(out, count); }
DEFINE(void *, clEnqueueMapBuffer, W a, W b, W c, W d, W e, W f, W g, W h, void **event, cl_int *status) {
    *status = list(event, 0);
    return object;
}
QUERY(clGetPlatformInfo, W a) QUERY(clGetDeviceInfo, W a) QUERY(clGetContextInfo, W a)
QUERY(clGetCommandQueueInfo, W a) QUERY(clGetProgramInfo, W a) QUERY(clGetKernelInfo, W a)
QUERY(clGetEventInfo, W a) QUERY(clGetKernelArgInfo, W a, W b) QUERY(clGetProgramBuildInfo, W a, W b)
CREATE(clCreateContext, W a, W b, W c, W d, W e) CREATE(clCreateCommandQueue, W a, W b, W c)
CREATE(clCreateProgramWithSource, W a, W b, W c, W d) CREATE(clCreateKernel, W a, W b)
CREATE(clCreateBuffer, W a, W b, W c, W d)
ENQUEUE(clEnqueueNDRangeKernel, W a, W b, W c, W d, W e, W f, W g, W h)
ENQUEUE(clEnqueueReadBuffer, W a, W b, W c, W d, W e, W f, W g, W h)
ENQUEUE(clEnqueueUnmapMemObject, W a, W b, W c, W d, W e)
NOTHING(clBuildProgram) NOTHING(clSetKernelArg) NOTHING(clWaitForEvents) NOTHING(clFinish)
#define COUNTED(kind) NOTHING(clRetain##kind) NOTHING(clRelease##kind)
COUNTED(Context) COUNTED(CommandQueue) COUNTED(Program) COUNTED(Kernel) COUNTED(MemObject) COUNTED(Event)
