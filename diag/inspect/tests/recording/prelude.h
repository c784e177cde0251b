/* What each observed program starts with. */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <assert.h>
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;

/* Makes three calls. */
static inline void start(void) {
    assert(clGetPlatformIDs(1, &platform, NULL) == CL_SUCCESS);
    assert(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) == CL_SUCCESS);
    assert((context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL)));
}

static inline void one_call(void) {
    size_t size;
    assert(clGetPlatformInfo(platform, CL_PLATFORM_NAME, 0, NULL, &size) == CL_SUCCESS);
}

static inline cl_program program_of(const char *source) {
    return clCreateProgramWithSource(context, 1, &source, NULL, NULL);
}

/* Builds the kernel `k`. */
static inline cl_kernel kernel_of(const char *source) {
    cl_program program = program_of(source);
    assert(clBuildProgram(program, 0, NULL, "", NULL, NULL) == CL_SUCCESS);
    return clCreateKernel(program, "k", NULL);
}

/* Opens a loader, makes one call through it, and closes it. */
static inline void visit(const char *name) {
    void *loader = dlopen(name, RTLD_NOW);
    assert(loader);
    cl_int (*list)(cl_uint, cl_platform_id *, cl_uint *) = dlsym(loader, "clGetPlatformIDs");
    assert(list(1, &platform, NULL) == CL_SUCCESS);
    dlclose(loader);
}
