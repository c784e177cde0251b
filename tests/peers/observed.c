/* Times OpenCL calls on a GPU, or on any device if there is none, for compare-observed.
 * Usage: observed argument|launch THREADS CALLS
 * It prints the nanoseconds that a call took in the quickest of its rounds, the peak of its resident
 * memory in KiB, and the device. Each thread makes CALLS calls. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

enum { LONGEST_ROUND = 5000, MOST_THREADS = 1024, MOST_PLATFORMS = 16 };

static cl_device_id device;
static cl_context context;
static cl_program program;
static int launches;
static long calls;

static void check(cl_int status, const char *what) {
    if (status != CL_SUCCESS) {
        fprintf(stderr, "%s: %d\n", what, status);
        exit(1);
    }
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

static int choose(cl_device_type type) {
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count;
    check(clGetPlatformIDs(MOST_PLATFORMS, platforms, &count), "platforms");
    for (cl_uint i = 0; i < count && i < MOST_PLATFORMS; i++)
        if (clGetDeviceIDs(platforms[i], type, 1, &device, NULL) == CL_SUCCESS) return 1;
    return 0;
}

static void *work(void *result) {
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, "nothing", &status);
    check(status, "kernel");
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
    check(status, "queue");
    size_t one = 1;
    long each = calls < LONGEST_ROUND ? calls : LONGEST_ROUND;
    double quickest = 1e300;
    for (long round = 0; round < calls / each; round++) {
        double start = now();
        for (long i = 0; i < each; i++) {
            cl_int value = i;
            check(clSetKernelArg(kernel, 0, sizeof value, &value), "argument");
            if (launches)
                check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, 0, NULL, NULL), "launch");
        }
        check(clFinish(queue), "finish");
        double took = (now() - start) / each;
        if (took < quickest) quickest = took;
    }
    clReleaseCommandQueue(queue);
    clReleaseKernel(kernel);
    *(double *)result = quickest;
    return NULL;
}

int main(int argc, char **argv) {
    int threads = argc == 4 ? atoi(argv[2]) : 0;
    if (threads < 1 || threads > MOST_THREADS || (calls = atol(argv[3])) < 1) {
        fprintf(stderr, "usage: observed argument|launch THREADS CALLS\n");
        return 2;
    }
    launches = !strcmp(argv[1], "launch");
    if (!choose(CL_DEVICE_TYPE_GPU) && !choose(CL_DEVICE_TYPE_ALL)) check(CL_DEVICE_NOT_FOUND, "device");
    cl_int status;
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "context");
    const char *source = "kernel void nothing(int value) {}";
    program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    check(status, "program");
    check(clBuildProgram(program, 1, &device, "", NULL, NULL), "build");

    static pthread_t workers[MOST_THREADS];
    static double results[MOST_THREADS];
    double sum = 0;
    for (int i = 0; i < threads; i++) check(pthread_create(&workers[i], NULL, work, &results[i]), "thread");
    for (int i = 0; i < threads; i++) {
        pthread_join(workers[i], NULL);
        sum += results[i];
    }
    char name[256];
    check(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL), "name");
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%.2f %ld %s\n", sum / threads, usage.ru_maxrss, name);
    return 0;
}
