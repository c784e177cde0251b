/* The kernels of the deeper tests. Each section is built only where the device has its feature. */

#define ID get_global_id(0)

__kernel void stamp(__global uint *out, uint salt) {
    out[ID] = PATTERN(ID) ^ salt;
}

#ifdef TEST_VECTORS
__kernel void vectors(__global const uint4 *in, __global uint4 *out) {
    uint4 x = in[ID];
    uchar16 bytes = add_sat(as_uchar16(x), (uchar16)(100));
    float8 halves = convert_float8(as_ushort8(x)) * 3.0f;
    out[ID] = as_uint4(bytes).wzyx + convert_uint4(halves.even + halves.odd);
}
#endif

#ifdef TEST_RANGE
__kernel void range_2d(__global const uint *in, __global uint *out) {
    size_t at = get_global_id(1) * get_global_size(0) + ID;
    out[at] = in[0] + (uint)(ID | get_global_id(1) << 8 | get_global_size(1) << 16 | get_work_dim() << 24);
}
#endif

#ifdef TEST_LOCAL
/* Each round passes every value to the neighbour, through local memory. */
__kernel void pass_on(__global const uint *in, __global uint *out) {
    __local uint ring[64];
    size_t self = get_local_id(0), size = get_local_size(0);
    uint value = in[ID];
    for (int round = 0; round < 3; round++) {
        ring[self] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
        value = ring[(self + 1) % size] + 1;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[ID] = value;
}
#endif

#ifdef TEST_ATOMICS
__kernel void tally(__global const uint *in, __global uint *out) {
    uint x = in[ID];
    atomic_inc(out + x % 13);
    atomic_add(out + 13, x);
    atomic_max(out + 14, x);
    atomic_xor(out + 15, x);
}
#endif

#ifdef TEST_FP64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
__kernel void doubles(__global const double *in, __global double *out) {
    out[ID] = in[ID] / 3.0 - in[0];
}
#endif

#ifdef TEST_FP16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
__kernel void halves(__global const float *in, __global float *out) {
    half x = (half)in[ID];
    out[ID] = (float)(x * x + x);
}
#endif

#ifdef TEST_MATH
__kernel void functions(__global const float *in, __global float *out) {
    float x = in[ID];
    __global float *row = out + ID * 6;
    row[0] = sin(x);
    row[1] = exp(x);
    row[2] = log(x);
    row[3] = sqrt(x);
    row[4] = 1.0f / x;
    row[5] = pow(x, 1.5f);
}
#endif

#ifdef TEST_IMAGES
__kernel void transpose(__read_only image2d_t in, __write_only image2d_t out) {
    const sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    int2 at = (int2)(ID, get_global_id(1));
    write_imageui(out, at.yx, read_imageui(in, nearest, at).wzyx);
}
#endif

#ifdef TEST_EVENTS
/* Slow on purpose, so that a command which fails to wait for it overtakes it. */
__kernel void crawl(__global uint *value, uint rounds) {
    uint x = value[0];
    for (uint round = 0; round < rounds; round++)
        x = (x ^ x >> 7) * 33u + round;
    value[0] = x;
}
#endif
