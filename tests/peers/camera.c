/* The camera example's pipeline in careful C, for compare-camera: arguments are set once, every
 * status is checked, and a frame has one event and no blocking call.
 * Usage: camera_c WIDTH HEIGHT FRAMES
 * src/camera.rs describes the run and its output. Compile it from this directory. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

extern const char kernels[];
__asm__(".pushsection .rodata\n"
        "kernels: .incbin \"../../core/examples/camera/kernels.cl\"\n"
        ".byte 0\n"
        ".popsection");

enum { SHRINK = 4, BINS = 256, FEATURES = 12, UNIT_GAIN = 256, WARM_UP = 8, MOST_PLATFORMS = 32 };
enum { NV12_TO_RGB, RESIZE, SOBEL, HISTOGRAM, SUM_ROWS, MULTIPLY, STAGES };
enum { BIN_COUNTS, ROW_SUMS, PRODUCT, PARTS };

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_program program;
static cl_sampler sampler;
static cl_mem nv12, rgb, thumbnail, edges, weights, summary, pinned_nv12, pinned_summary;
static struct { cl_kernel kernel; size_t items[2], group[2]; } stages[STAGES];
/* The summary's parts, in elements. */
static struct { cl_mem buffer; size_t start, len; } parts[PARTS];
static size_t nv12_bytes, summary_bytes;
static cl_uchar *host_nv12;
static cl_uint *host_summary;

static sem_t ended;
static cl_int end_status;
/* NVIDIA's callbacks come up to 20 ms late. Asking is as quick there as its blocking wait. */
static int calls_back_late;

static _Noreturn void fail(int line, cl_int status) {
    fprintf(stderr, "line %d failed with %d\n", line, status);
    exit(1);
}

#define TRY(call) do { cl_int status = (call); if (status != CL_SUCCESS) fail(__LINE__, status); } while (0)
#define CREATE(object, function, ...) do { cl_int made; object = function(__VA_ARGS__, &made); TRY(made); } while (0)
#define SET(stage, index, value) TRY(clSetKernelArg(stages[stage].kernel, index, sizeof value, &value))
#define SET_LOCAL(stage, index, len) TRY(clSetKernelArg(stages[stage].kernel, index, (len) * sizeof(cl_uint), NULL))
#define LAUNCH(stage, dimensions, group) \
    TRY(clEnqueueNDRangeKernel(queue, stages[stage].kernel, dimensions, NULL, stages[stage].items, group, 0, NULL, NULL))

static size_t round_up(size_t number, size_t step) { return (number + step - 1) / step * step; }

static int choose(cl_device_type type) {
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count;
    TRY(clGetPlatformIDs(MOST_PLATFORMS, platforms, &count));
    for (cl_uint i = 0; i < count && i < MOST_PLATFORMS; i++)
        if (clGetDeviceIDs(platforms[i], type, 1, &device, NULL) == CL_SUCCESS) return 1;
    return 0;
}

/* Chooses as the example's function of this name does. */
static cl_uint group_side(int stage, int dimensions, const size_t *longest) {
    size_t most, side = 1;
    TRY(clGetKernelWorkGroupInfo(stages[stage].kernel, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most, NULL));
    for (size_t next = 2; next <= longest[0] && next <= longest[dimensions - 1]; next *= 2) {
        size_t items = dimensions == 1 ? next : next * next;
        if (items > most || items > 256) break;
        side = next;
    }
    return side;
}

static void build(void) {
    const char *source = kernels;
    const char *names[STAGES] = {"nv12_to_rgb", "resize", "sobel", "histogram", "sum_rows", "multiply"};
    if (!choose(CL_DEVICE_TYPE_GPU) && !choose(CL_DEVICE_TYPE_CPU)) TRY(CL_DEVICE_NOT_FOUND);
    cl_uint vendor;
    TRY(clGetDeviceInfo(device, CL_DEVICE_VENDOR_ID, sizeof vendor, &vendor, NULL));
    calls_back_late = vendor == 0x10de;
    CREATE(context, clCreateContext, NULL, 1, &device, NULL, NULL);
    CREATE(queue, clCreateCommandQueue, context, device, 0);
    CREATE(program, clCreateProgramWithSource, context, 1, &source, NULL);
    TRY(clBuildProgram(program, 1, &device, "-cl-kernel-arg-info", NULL, NULL));
    for (int stage = 0; stage < STAGES; stage++) CREATE(stages[stage].kernel, clCreateKernel, program, names[stage]);
}

static void make_memory(size_t width, size_t height, size_t columns, size_t rows) {
    nv12_bytes = width * height / 2 * 3;
    CREATE(nv12, clCreateBuffer, context, CL_MEM_READ_ONLY, nv12_bytes, NULL);
    CREATE(rgb, clCreateBuffer, context, CL_MEM_READ_WRITE, width * height * 4, NULL);
    cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = columns, .image_height = rows};
    CREATE(thumbnail, clCreateImage, context, CL_MEM_READ_WRITE, &format, &shape, NULL);
    CREATE(sampler, clCreateSampler, context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST);
    CREATE(edges, clCreateBuffer, context, CL_MEM_READ_WRITE, columns * rows, NULL);

    cl_uchar *matrix = malloc(FEATURES * rows);
    if (!matrix) TRY(CL_OUT_OF_HOST_MEMORY);
    for (size_t i = 0; i < FEATURES * rows; i++) matrix[i] = i * 7 % 31;
    CREATE(weights, clCreateBuffer, context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, FEATURES * rows, matrix);
    free(matrix);

    cl_uint bits;
    TRY(clGetDeviceInfo(device, CL_DEVICE_MEM_BASE_ADDR_ALIGN, sizeof bits, &bits, NULL));
    size_t lens[PARTS] = {BINS, rows, FEATURES * columns}, end = 0;
    for (int part = 0; part < PARTS; part++) {
        parts[part].start = round_up(end, bits < 32 ? 1 : bits / 32);
        parts[part].len = lens[part];
        end = parts[part].start + lens[part];
    }
    summary_bytes = end * sizeof(cl_uint);
    CREATE(summary, clCreateBuffer, context, CL_MEM_READ_WRITE, summary_bytes, NULL);
    for (int part = 0; part < PARTS; part++) {
        cl_buffer_region region = {parts[part].start * sizeof(cl_uint), parts[part].len * sizeof(cl_uint)};
        CREATE(parts[part].buffer, clCreateSubBuffer, summary, 0, CL_BUFFER_CREATE_TYPE_REGION, &region);
    }
}

static void *pin(cl_mem *buffer, size_t bytes) {
    void *host;
    CREATE(*buffer, clCreateBuffer, context, CL_MEM_ALLOC_HOST_PTR, bytes, NULL);
    CREATE(host, clEnqueueMapBuffer, queue, *buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, NULL, NULL);
    return host;
}

static void set_items(int stage, size_t x, size_t y, size_t step) {
    stages[stage].items[0] = round_up(x, step);
    stages[stage].items[1] = round_up(y, step);
}

static void set_arguments(cl_uint width, cl_uint height, cl_uint columns, cl_uint rows) {
    size_t longest[8];
    TRY(clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof longest, longest, NULL));
    cl_uint group = group_side(SUM_ROWS, 1, longest), tile = group_side(MULTIPLY, 2, longest);
    cl_uint count = columns * rows, features = FEATURES;

    SET(NV12_TO_RGB, 0, nv12); SET(NV12_TO_RGB, 1, rgb); SET(NV12_TO_RGB, 2, width); SET(NV12_TO_RGB, 3, height);
    set_items(NV12_TO_RGB, width, height, 16);

    SET(RESIZE, 0, rgb); SET(RESIZE, 1, thumbnail); SET(RESIZE, 2, width); SET(RESIZE, 3, height);
    set_items(RESIZE, columns, rows, 16);

    SET(SOBEL, 0, thumbnail); SET(SOBEL, 1, sampler); SET(SOBEL, 2, edges); SET(SOBEL, 3, columns); SET(SOBEL, 4, rows);
    set_items(SOBEL, columns, rows, 16);

    SET(HISTOGRAM, 0, edges); SET(HISTOGRAM, 1, parts[BIN_COUNTS].buffer); SET(HISTOGRAM, 2, count);
    stages[HISTOGRAM].items[0] = round_up(round_up(count, 16) / 16, 256);

    SET(SUM_ROWS, 0, edges); SET(SUM_ROWS, 1, parts[ROW_SUMS].buffer); SET_LOCAL(SUM_ROWS, 2, group);
    SET(SUM_ROWS, 3, columns); SET(SUM_ROWS, 4, group);
    stages[SUM_ROWS].items[0] = (size_t)rows * group;
    stages[SUM_ROWS].group[0] = group;

    SET(MULTIPLY, 0, weights); SET(MULTIPLY, 1, edges); SET(MULTIPLY, 2, parts[PRODUCT].buffer);
    SET_LOCAL(MULTIPLY, 3, tile * tile); SET_LOCAL(MULTIPLY, 4, tile * tile);
    SET(MULTIPLY, 5, features); SET(MULTIPLY, 6, rows); SET(MULTIPLY, 7, columns); SET(MULTIPLY, 8, tile);
    set_items(MULTIPLY, columns, FEATURES, tile);
    stages[MULTIPLY].group[0] = stages[MULTIPLY].group[1] = tile;
}

static void CL_CALLBACK on_end(cl_event event, cl_int status, void *unused) {
    (void)event, (void)unused;
    end_status = status;
    sem_post(&ended);
}

/* The queue runs in order, so the end of the read also frees `host_nv12`. */
static void process(cl_ushort gain) {
    static const cl_uint zero;
    cl_event read;
    TRY(clEnqueueWriteBuffer(queue, nv12, CL_FALSE, 0, nv12_bytes, host_nv12, 0, NULL, NULL));
    SET(NV12_TO_RGB, 4, gain);
    LAUNCH(NV12_TO_RGB, 2, NULL);
    LAUNCH(RESIZE, 2, NULL);
    LAUNCH(SOBEL, 2, NULL);
    TRY(clEnqueueFillBuffer(queue, summary, &zero, sizeof zero, 0, BINS * sizeof zero, 0, NULL, NULL));
    LAUNCH(HISTOGRAM, 1, NULL);
    LAUNCH(SUM_ROWS, 1, stages[SUM_ROWS].group);
    LAUNCH(MULTIPLY, 2, stages[MULTIPLY].group);
    TRY(clEnqueueReadBuffer(queue, summary, CL_FALSE, 0, summary_bytes, host_summary, 0, NULL, &read));
    TRY(clFlush(queue));
    if (calls_back_late) {
        do TRY(clGetEventInfo(read, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof end_status, &end_status, NULL));
        while (end_status > CL_COMPLETE);
    } else {
        TRY(clSetEventCallback(read, CL_COMPLETE, on_end, NULL));
        while (sem_wait(&ended)) {}
    }
    TRY(end_status);
    TRY(clReleaseEvent(read));
}

static void release(void) {
    TRY(clEnqueueUnmapMemObject(queue, pinned_nv12, host_nv12, 0, NULL, NULL));
    TRY(clEnqueueUnmapMemObject(queue, pinned_summary, host_summary, 0, NULL, NULL));
    TRY(clFinish(queue));
    for (int stage = 0; stage < STAGES; stage++) TRY(clReleaseKernel(stages[stage].kernel));
    for (int part = 0; part < PARTS; part++) TRY(clReleaseMemObject(parts[part].buffer));
    cl_mem memory[] = {nv12, rgb, thumbnail, edges, weights, summary, pinned_nv12, pinned_summary};
    for (size_t i = 0; i < sizeof memory / sizeof *memory; i++) TRY(clReleaseMemObject(memory[i]));
    TRY(clReleaseSampler(sampler));
    TRY(clReleaseProgram(program));
    TRY(clReleaseCommandQueue(queue));
    TRY(clReleaseContext(context));
}

static cl_uint add_summary(cl_uint checksum) {
    for (int part = 0; part < PARTS; part++)
        for (size_t i = 0; i < parts[part].len; i++) checksum = checksum * 31 + host_summary[parts[part].start + i];
    return checksum;
}

static long long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

int main(int argc, char **argv) {
    if (argc != 4 || atol(argv[3]) < 1) {
        fprintf(stderr, "usage: camera_c WIDTH HEIGHT FRAMES\n");
        return 2;
    }
    size_t width = atol(argv[1]), height = atol(argv[2]), frames = atol(argv[3]);
    size_t columns = round_up(width, SHRINK) / SHRINK, rows = round_up(height, SHRINK) / SHRINK;
    TRY(sem_init(&ended, 0, 0));
    build();
    make_memory(width, height, columns, rows);
    set_arguments(width, height, columns, rows);
    host_nv12 = pin(&pinned_nv12, nv12_bytes);
    host_summary = pin(&pinned_summary, summary_bytes);
    for (size_t i = 0; i < nv12_bytes; i++) host_nv12[i] = i % width ^ i / width * 3;

    cl_uint checksum = 0;
    long long start = 0;
    for (size_t number = 0; number < WARM_UP + frames; number++) {
        process(UNIT_GAIN - 32 + number % 8 * 16);
        if (number < WARM_UP) checksum = add_summary(checksum), start = now();
    }
    long long took = now() - start;

    char name[256];
    TRY(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL));
    printf("%lld %08x %s\n", took / (long long)frames, add_summary(checksum), name);
    release();
    return 0;
}
