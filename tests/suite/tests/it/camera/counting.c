/* An OpenCL library in front of the loader. At exit it prints, for each kind of object, how many
   were created and how many references are still held. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>

enum { Context, CommandQueue, Program, Kernel, MemObject, Sampler, Event, KINDS };
static atomic_long created[KINDS], held[KINDS];

__attribute__((destructor)) static void report(void) {
    const char *names[] = {"contexts", "queues", "programs", "kernels", "memory", "samplers", "events"};
    for (int kind = 0; kind < KINDS; kind++) {
        fprintf(stderr, "%s %ld %ld\n", names[kind], (long)created[kind], (long)held[kind]);
    }
}

/* Every argument is a word, and none of these functions has more than 11. A caller's unused
   places hold garbage, which the real function ignores. */
#define PARAMETERS long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k
#define WRAP(name, condition, kind, new, change) long name(PARAMETERS) { \
    long result = ((long (*)(PARAMETERS))dlsym(RTLD_NEXT, #name))(a, b, c, d, e, f, g, h, i, j, k); \
    if (condition) created[kind] += new, held[kind] += change; \
    return result; \
}
#define CREATE(name, kind) WRAP(name, result, kind, 1, 1)
#define ENQUEUE(name, event) WRAP(name, event, Event, 1, 1)
#define COUNTED(kind) WRAP(clRetain##kind, 1, kind, 0, 1) WRAP(clRelease##kind, 1, kind, 0, -1)

CREATE(clCreateContext, Context) CREATE(clCreateProgramWithSource, Program)
CREATE(clCreateCommandQueue, CommandQueue) CREATE(clCreateCommandQueueWithProperties, CommandQueue)
CREATE(clCreateKernel, Kernel) CREATE(clCreateSampler, Sampler)
CREATE(clCreateBuffer, MemObject) CREATE(clCreateSubBuffer, MemObject) CREATE(clCreateImage, MemObject)
ENQUEUE(clEnqueueReadBuffer, i) ENQUEUE(clEnqueueWriteBuffer, i) ENQUEUE(clEnqueueFillBuffer, i)
ENQUEUE(clEnqueueReadImage, k) ENQUEUE(clEnqueueFillImage, h) ENQUEUE(clEnqueueNDRangeKernel, i)
ENQUEUE(clEnqueueMapBuffer, i) ENQUEUE(clEnqueueUnmapMemObject, f)
COUNTED(Context) COUNTED(CommandQueue) COUNTED(Program) COUNTED(Kernel) COUNTED(MemObject)
COUNTED(Sampler) COUNTED(Event)
