/* Builds a source through the cache, with no guard. It prints "loaded", "built" or the log, and for
 * a kernel k(global int *) what that wrote.
 * Usage: host DIRECTORY SOURCE [OPTIONS] */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <picocl.h>
#include <stdio.h>
#include <string.h>

#ifdef _WIN32
#include <windows.h>
#define OPEN_OPENCL() LoadLibraryA("opencl.dll")
#define dlsym(library, name) (void *)GetProcAddress(library, name)
#else
#include <dlfcn.h>
#define OPEN_OPENCL() dlopen("libOpenCL.so.1", RTLD_NOW)
#endif

#define CL(name) ((__typeof__(&name))dlsym(library, #name))

static void *library;
static const char *how = "loaded";

static cl_program from_source(cl_context context, cl_uint count, const char **texts, const size_t *sizes,
                              cl_int *status) {
    how = "built";
    return CL(clCreateProgramWithSource)(context, count, texts, sizes, status);
}

static void *lookup(const char *name, void *unused) {
    return strcmp(name, "clCreateProgramWithSource") ? dlsym(library, name) : (void *)from_source;
}

int main(int count, char **arguments) {
    picocl cl;
    picocl_device picked;
    picocl_error error;
    void *program;
    library = OPEN_OPENCL();
    if (picocl_open_with(&cl, lookup, NULL, NULL) || picocl_pick(&cl, &picked, NULL)) return 2;
    cl_device_id device = picked.id;
    cl_context context = CL(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL);
    if (picocl_build_cached(&cl, arguments[1], device, context, arguments[2], arguments[3], &program, &error)) {
        char log[4096] = "";
        if (program) CL(clGetProgramBuildInfo)(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        printf("%s\n%s", picocl_error_text(&error), log);
        return 1;
    }
    cl_int value = 0;
    size_t one = 1;
    cl_command_queue queue = CL(clCreateCommandQueue)(context, device, 0, NULL);
    cl_mem buffer = CL(clCreateBuffer)(context, CL_MEM_COPY_HOST_PTR, sizeof value, &value, NULL);
    cl_kernel kernel = CL(clCreateKernel)(program, "k", NULL);
    CL(clSetKernelArg)(kernel, 0, sizeof buffer, &buffer);
    CL(clEnqueueNDRangeKernel)(queue, kernel, 1, NULL, &one, NULL, 0, NULL, NULL);
    CL(clEnqueueReadBuffer)(queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL);
    printf("%s %d\n", how, value);
    return 0;
}
