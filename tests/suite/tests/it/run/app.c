/* An application that multiplies once. Each argument asks for a way of going wrong. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char **words;

static int is(const char *word) {
    for (char **given = words; *given; given++)
        if (!strcmp(*given, word)) return 1;
    return 0;
}

static cl_int status;
#define MUST(call) ({ __auto_type value = (call); if (status) exit(is("shrug") ? 0 : 1); value; })

static cl_device_id first_device(cl_device_type type) {
    cl_platform_id platforms[8];
    cl_device_id device;
    cl_uint count;
    MUST(status = clGetPlatformIDs(8, platforms, &count));
    for (cl_uint place = 0; place < (is("first") ? 1 : count); place++)
        if (!clGetDeviceIDs(platforms[place], type, 1, &device, NULL)) return device;
    return NULL;
}

int main(int count, char **arguments) {
    words = arguments + 1;
    if (getenv("APP_PLUGIN")) dlopen(getenv("APP_PLUGIN"), RTLD_NOW | RTLD_GLOBAL);
    if (is("redirect")) setenv("OCL_ICD_VENDORS", "/nowhere/", 1);
    if (is("by-type")) MUST(clCreateContextFromType(NULL, CL_DEVICE_TYPE_GPU, NULL, NULL, &status));
    cl_device_id device = first_device(CL_DEVICE_TYPE_GPU);
    if (!device && !is("need-gpu")) device = first_device(CL_DEVICE_TYPE_ALL);
    if (!device) return 1;
    clGetDeviceInfo(device, 0x7777, 0, NULL, NULL);
    cl_context context = MUST(clCreateContext(NULL, 1, &device, NULL, NULL, &status));
    cl_command_queue queue = MUST(clCreateCommandQueue(context, device, 0, &status));

    const char *statement = is("bad-kernel") ? "c[i] = missing(a[i]); /* TRADE_SECRET */"
                            : is("stray")    ? "c[i + ((size_t)1 << 40)] = a[i];"
                            : is("spin")     ? "while (*(volatile global float *)a == 0) continue;"
                                             : "c[i] = a[i] * b[i];";
    const char *source[] = {"kernel void multiply(global float *a, global float *b, global float *c)"
                            "{ size_t i = get_global_id(0);\n", statement, "\n}"};
    cl_program program = MUST(clCreateProgramWithSource(context, 3, source, NULL, &status));
    if (!is("retry") || clBuildProgram(program, 1, &device, "-no-such-option", NULL, NULL))
        MUST(status = clBuildProgram(program, 1, &device, "", NULL, NULL));
    cl_kernel kernel = MUST(clCreateKernel(program, "multiply", &status));
    float zeros[64] = {0};
    size_t items = 64, group = 7;
    cl_mem buffer = MUST(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros, &status));
    for (int index = 0; index < 3; index++) clSetKernelArg(kernel, index, sizeof buffer, &buffer);
    MUST(status = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, is("odd-group") ? &group : NULL, 0, NULL, NULL));
    if (is("retain")) clRetainKernel(kernel);
    if (is("bad-handle")) clRetainKernel((cl_kernel)16);
    MUST(status = clFinish(queue));
    puts("done");
    if (is("crash")) *(volatile int *)0 = 1;
    return is("fail") ? 3 : 0;
}
