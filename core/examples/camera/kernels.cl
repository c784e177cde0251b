/* The stages of the camera pipeline. All use integers, so every device gives the same result.
   A range may be larger than its data, and each kernel skips the items that lie outside. */

#define SHRINK 4
#define BINS 256

/* Converts limited-range BT.601, and multiplies the brightness by gain / 256. */
kernel void nv12_to_rgb(global const uchar *nv12, global uchar4 *rgb, uint width, uint height,
                        ushort gain) {
    size_t x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    /* After the luma plane, each block of 2 by 2 pixels has a U and a V. */
    size_t chroma = (height + y / 2) * width + x / 2 * 2;
    int luma = 298 * ((nv12[y * width + x] - 16) * gain / 256) + 128;
    int u = nv12[chroma] - 128, v = nv12[chroma + 1] - 128;
    int3 colour = (int3)(luma + 409 * v, luma - 100 * u - 208 * v, luma + 516 * u) / 256;
    rgb[y * width + x] = (uchar4)(convert_uchar3_sat(colour), 255);
}

/* Gives each pixel of the thumbnail the mean of its block, which the frame's edge may cut short. */
kernel void resize(global const uchar4 *rgb, write_only image2d_t thumbnail, uint width,
                   uint height) {
    size_t left = get_global_id(0) * SHRINK, top = get_global_id(1) * SHRINK;
    if (left >= width || top >= height) return;
    uint4 sum = 0;
    uint count = 0;
    for (size_t y = top; y < top + SHRINK && y < height; y++) {
        for (size_t x = left; x < left + SHRINK && x < width; x++) {
            sum += convert_uint4(rgb[y * width + x]);
            count++;
        }
    }
    write_imageui(thumbnail, (int2)(get_global_id(0), get_global_id(1)), sum / count);
}

/* The sampler deals with the neighbours that lie outside the image. */
kernel void sobel(read_only image2d_t thumbnail, sampler_t sampler, global uchar *edges, uint width,
                  uint height) {
    size_t x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    int across = 0, down = 0;
    for (int dy = -1; dy <= 1; dy++) {
        for (int dx = -1; dx <= 1; dx++) {
            uint4 pixel = read_imageui(thumbnail, sampler, (int2)((int)x + dx, (int)y + dy));
            int grey = (pixel.x + 2 * pixel.y + pixel.z) / 4;
            across += dx * (2 - dy * dy) * grey;
            down += dy * (2 - dx * dx) * grey;
        }
    }
    edges[y * width + x] = (abs(across) + abs(down)) / 8;
}

/* Adds to `bins`. Each group counts in local memory first, where atomics are cheap. */
kernel void histogram(global const uchar *edges, global uint *bins, uint count) {
    local uint group_bins[BINS];
    for (size_t bin = get_local_id(0); bin < BINS; bin += get_local_size(0)) group_bins[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (ulong i = get_global_id(0); i < count; i += get_global_size(0)) {
        atomic_inc(&group_bins[edges[i]]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (size_t bin = get_local_id(0); bin < BINS; bin += get_local_size(0)) {
        atomic_add(&bins[bin], group_bins[bin]);
    }
}

/* A reduction: each group of `group` items, a power of two, sums one row. */
kernel void sum_rows(global const uchar *edges, global uint *sums, local uint *partial, uint width,
                     uint group) {
    size_t row = get_group_id(0), item = get_local_id(0);
    uint sum = 0;
    for (ulong x = item; x < width; x += group) sum += edges[row * width + x];
    partial[item] = sum;
    for (uint step = group / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < step) partial[item] += partial[item + step];
    }
    if (item == 0) sums[row] = partial[0];
}

/* Multiplies `a`, of `rows` by `depth`, with `b`, of `depth` by `columns`. Each group of `tile` by
   `tile` items shares a tile of each in local memory. */
kernel void multiply(global const uchar *a, global const uchar *b, global uint *product,
                     local uint *a_tile, local uint *b_tile, uint rows, uint depth, uint columns,
                     uint tile) {
    size_t column = get_global_id(0), row = get_global_id(1);
    size_t x = get_local_id(0), y = get_local_id(1);
    uint sum = 0;
    for (ulong start = 0; start < depth; start += tile) {
        a_tile[y * tile + x] = row < rows && start + x < depth ? a[row * depth + start + x] : 0;
        b_tile[y * tile + x] =
            column < columns && start + y < depth ? b[(start + y) * columns + column] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint i = 0; i < tile; i++) sum += a_tile[y * tile + i] * b_tile[i * tile + x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (row < rows && column < columns) product[row * columns + column] = sum;
}
