/* Resampling of images that each have a size, strides and a plan of their own: boxes, lists and frames. A
 * work-item makes up to LANES channels of one pixel, or pads it. */
#include "grid.h"
#include "loop_limit.h"
#include "packed.h"
#include "sink.h"

typedef struct {
    Sink sink;
    Sampling sampling;
    int channels;
    Grid grid; /* Its planes and channels count groups of LANES channels. */
} Job;

/* OpenCL 1.2 has no tables of pointers, so the bits of a buffer's `number` select among 16 arguments. */
#define EITHER(bit, low, high) (number & (bit) ? (high) : (low))
#define ONE_OF_FOUR(b) EITHER(2, EITHER(1, b##0, b##1), EITHER(1, b##2, b##3))
typedef global const uchar *restrict Bytes;

/* `packed` is what px_pack made. This launch has `cells` cells. They belong to the target's items from
 * `first` on, whose Image records start at `first_image`. `padding` is the pixel around an image. */
kernel void batch(global const uchar *restrict packed, long packed_start, global uchar *restrict target,
                  long target_start, global const real2 *restrict affines, Bytes padding, long first,
                  long first_image, long cells, Bytes a0, Bytes a1, Bytes a2, Bytes a3, Bytes b0, Bytes b1,
                  Bytes b2, Bytes b3, Bytes c0, Bytes c1, Bytes c2, Bytes c3, Bytes d0, Bytes d1, Bytes d2,
                  Bytes d3, Job job LOOP_FLAG) {
    SPECIALISE;
    if (get_global_id(0) >= cells) return;
    Cell cell;
    find_cell(&cell, &job.grid, get_global_id(0));
    const Sink *sink = &job.sink;
    const index item = first + cell.item;
    index x = cell.column;
    const int y = cell.row, group = cell.plane + split(&x, &job.grid.channels);
    const int channel = job.channels > LANES ? group * LANES : 0, lanes = min(job.channels - channel, LANES);
    global const uint *words = (global const uint *)(packed + packed_start);
    const int conversion = job.sampling.colours.conversion;
    global const Image *image = (global const Image *)words + first_image + cell.item * (conversion ? 3 : 1);

    global const uchar *buffers[3];
    EACH(plane, 3) {
        const int number = image[conversion > LUMA ? plane : 0].buffer;
        buffers[plane] =
            EITHER(8, EITHER(4, ONE_OF_FOUR(a), ONE_OF_FOUR(b)), EITHER(4, ONE_OF_FOUR(c), ONE_OF_FOUR(d)));
    }
    ulong bits[LANES] = {0};
    Type type;
    const bool is_inside = sample_pixel(bits, &type, &job.sampling, words, image, buffers[0], buffers[1],
                                        buffers[2], y, x, channel, lanes);
    target += target_start + pixel_offset(sink, item, y, x) * sink->type.width;
    store_pixel(target, sink, affines, padding, !is_inside, &type, bits, channel, lanes);
    CHECK_LOOPS;
}
