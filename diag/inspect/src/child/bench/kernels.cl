/* The benchmark's kernels, as macros that are instantiated for each vector width W. Every operand
   comes from a buffer, so a compiler cannot work anything out in advance. */

#pragma OPENCL FP_CONTRACT ON

#define ID get_global_id(0)
#define LANES(T, V, W) union { V all; T lane[W]; }
#define EACH_LANE(W) for (int l = 0; l < W; l++)
#define TIMES4(step) step step step step

__kernel void mark(__global uint *out, uint value) {
    out[ID] = value;
}

/* Ten independent chains keep every pipeline full. A round is 16 steps of each. */
#define CHAINS(f) f(0) f(1) f(2) f(3) f(4) f(5) f(6) f(7) f(8) f(9)
#define START(k) EACH_LANE(width) u.lane[l] = ones[(ID + k * width + l) & 63]; x##k = u.all;
#define FLOAT_STEP(k) x##k = x##k * one + one;
#define INTEGER_STEP(k) x##k = x##k * x##k + one;
#define SUM(k) u.all = x##k; EACH_LANE(width) sum += (uint)u.lane[l];
#define COMPUTE(name, T, V, W, STEP) \
    __kernel void name(__global const uint *ones, __global uint *out, uint rounds) { \
        const int width = W; \
        LANES(T, V, W) u; \
        V one = (V)((T)ones[0]), x0, x1, x2, x3, x4, x5, x6, x7, x8, x9; \
        CHAINS(START) \
        for (uint round = 0; round < rounds; round++) { TIMES4(TIMES4(CHAINS(STEP))) } \
        uint sum = 0; \
        CHAINS(SUM) \
        out[ID] = sum; \
    }

/* A round is 8 reads, at places that depend on the round. */
#define LOCAL(name, V, W) \
    __kernel void name(__global const uint *ones, __global uint *out, uint rounds) { \
        enum { SPAN = 1024 / W }; \
        __local V tile[2 * SPAN]; \
        for (uint i = get_local_id(0); i < 2 * SPAN; i += get_local_size(0)) tile[i] = (V)(ones[i & 63]); \
        barrier(CLK_LOCAL_MEM_FENCE); \
        LANES(uint, V, W) u; \
        V total = (V)(0); \
        uint at = get_local_id(0), step = ones[0]; \
        for (uint round = 0; round < rounds; round++, at += step) { \
            __local const V *row = tile + at % SPAN; \
            total += (row[0] + row[SPAN / 8]) + (row[SPAN / 4] + row[3 * SPAN / 8]) + \
                     (row[SPAN / 2] + row[5 * SPAN / 8]) + (row[3 * SPAN / 4] + row[7 * SPAN / 8]); \
        } \
        uint sum = 0; \
        u.all = total; \
        EACH_LANE(W) sum += u.lane[l]; \
        out[ID] = sum; \
    }

#ifdef READS
__kernel void number(__global uint *data) {
    data[ID] = PATTERN(ID);
}

/* A group reads a block in each eighth of the buffer, with neighbours reading side by side. Several
   streams keep more of a CPU's prefetchers busy. */
#define GLOBAL(name, V, W) \
    __kernel void name(__global const V *data, __global uint *out) { \
        size_t size = get_local_size(0), apart = get_global_size(0) * (READS / 8); \
        data += get_group_id(0) * size * (READS / 8) + get_local_id(0); \
        LANES(uint, V, W) u; \
        V total = (V)(0); \
        for (int read = 0; read < READS / 8; read++, data += size) \
            total += (data[0] + data[apart]) + (data[2 * apart] + data[3 * apart]) + \
                     (data[4 * apart] + data[5 * apart]) + (data[6 * apart] + data[7 * apart]); \
        uint sum = 0; \
        u.all = total; \
        EACH_LANE(W) sum += u.lane[l]; \
        out[ID] = sum; \
    }
#endif

/* The three arrays lie `stride` floats apart in one buffer. */
#define LEFT(i) ((i) % 2039u + 1u)
#define RIGHT(i) ((i) % 1021u + 2u)

__kernel void factors(__global uint *words, uint stride) {
    __global float *data = (__global float *)words;
    data[ID] = LEFT((uint)ID);
    data[stride + ID] = RIGHT((uint)ID);
    data[2 * (size_t)stride + ID] = 0;
}

#define MULTIPLY(name, V, W) \
    __kernel void name(__global uint *words, uint stride) { \
        __global V *data = (__global V *)words; \
        size_t apart = stride / W; \
        data[2 * apart + ID] = data[ID] * data[apart + ID]; \
    }

/* Notes that it ran, and one more than the index of any wrong product. */
__kernel void products(__global const uint *words, uint stride, __global uint *verdict) {
    __global const float *data = (__global const float *)words;
    if (ID == 0) verdict[0] = 1;
    if (data[2 * (size_t)stride + ID] != (float)(LEFT((uint)ID) * RIGHT((uint)ID))) verdict[1] = ID + 1;
}
