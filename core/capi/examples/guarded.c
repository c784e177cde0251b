/* Multiplies on the best device that is proven to work, or says why there is none.
 * Usage: guarded STATE_DIRECTORY */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <picocl.h>
#include <stdio.h>

#define ELEMENTS 1024

/* The program is not linked to OpenCL: each function comes from the chosen driver. */
#define CL(name) ((__typeof__(&name))picocl_function(&started.cl, #name))

static const char source[] =
    "__kernel void multiply(__global const float *a, __global const float *b, __global float *c) {\n"
    "    size_t i = get_global_id(0);\n"
    "    c[i] = a[i] * b[i];\n"
    "}\n";

static picocl_started started;
static float a[ELEMENTS], b[ELEMENTS], c[ELEMENTS];

/* Sets c to a times b. */
static cl_int multiply(cl_context context, cl_program program) {
    float *arrays[3] = {a, b, c};
    cl_mem buffers[3] = {NULL, NULL, NULL};
    cl_kernel kernel = NULL;
    size_t items = ELEMENTS;
    cl_int status = CL_SUCCESS;

    cl_command_queue queue = CL(clCreateCommandQueue)(context, started.device, 0, &status);
    if (!status) kernel = CL(clCreateKernel)(program, "multiply", &status);
    for (cl_uint i = 0; i < 3 && !status; i++) {
        buffers[i] = CL(clCreateBuffer)(context, CL_MEM_COPY_HOST_PTR, sizeof a, arrays[i], &status);
        if (!status) status = CL(clSetKernelArg)(kernel, i, sizeof(cl_mem), &buffers[i]);
    }
    if (!status) status = CL(clEnqueueNDRangeKernel)(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL);
    if (!status) status = CL(clEnqueueReadBuffer)(queue, buffers[2], CL_TRUE, 0, sizeof c, c, 0, NULL, NULL);

    for (int i = 0; i < 3; i++)
        if (buffers[i]) CL(clReleaseMemObject)(buffers[i]);
    if (kernel) CL(clReleaseKernel)(kernel);
    if (queue) CL(clReleaseCommandQueue)(queue);
    return status;
}

/* Returns whether the device gave the right products, and otherwise prints why not. */
static bool run(void) {
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)started.platform, 0};
    cl_device_id device = started.device;
    void *program = NULL;
    picocl_error error = {0};
    cl_int status = CL_SUCCESS;

    for (int i = 0; i < ELEMENTS; i++) {
        a[i] = 2;
        b[i] = 3;
    }
    cl_context context = CL(clCreateContext)(properties, 1, &device, NULL, NULL, &status);
    if (!status && !picocl_build(&started, context, source, "", &program, &error))
        status = multiply(context, program);
    if (program) CL(clReleaseProgram)(program);
    if (context) CL(clReleaseContext)(context);

    if (error.code != PICOCL_OK) {
        fprintf(stderr, "%s\n", picocl_error_text(&error));
        return false;
    }
    if (status != CL_SUCCESS) {
        fprintf(stderr, "an OpenCL call returned %d\n", status);
        return false;
    }
    for (int i = 0; i < ELEMENTS; i++) {
        if (c[i] != 6) {
            fprintf(stderr, "the product is wrong\n");
            return false;
        }
    }
    return true;
}

int main(int count, char **arguments) {
    picocl_guard guard = {0};
    picocl_error error;

    if (count != 2) {
        fprintf(stderr, "usage: guarded STATE_DIRECTORY\n");
        return 1;
    }
    guard.directory = arguments[1];
    guard.deadline_ms = 10000;
    if (picocl_start(&guard, &started, &error) != PICOCL_OK) {
        fprintf(stderr, "%s\n", picocl_error_text(&error));
        for (size_t i = 0; i < started.passed_over_count; i++)
            fprintf(stderr, "  %s\n", started.passed_over[i].text);
        if (started.left_out > 0) fprintf(stderr, "  and %zu more\n", started.left_out);
        return 1;
    }
    picocl_watch(&started);
    bool is_right = run();
    if (is_right) printf("%s\n", started.name);
    else picocl_distrust(&started);
    picocl_stop(&started);
    return is_right ? 0 : 1;
}
