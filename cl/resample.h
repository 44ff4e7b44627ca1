/* What the kernels that resample share: where they find their images, and how they store and pad a result.
 *
 * With WHOLE, the source is one dense array, whose plan and strides are in the Job, so that a build can make
 * them constants. Without it, each item of the result has records of its own. */
#include "grid.h"
#include "records.h"
#include "sampling.h"
#include "sink.h"

typedef struct {
    Sampling sampling;
    Plan plan; /* Without WHOLE, this holds only what all the plans have in common. */
    int height, width, channels; /* These are the result's. */
    int pads;                    /* Some of the result may be padding. */
    int buffer_mask;             /* The numbers of the buffers that are read have no other bits. */
    Grid grid;
    Sink sink;
    Plane source; /* This counts only with WHOLE. */
} Resampling;

/* OpenCL 1.2 has no tables of pointers, so the bits of a buffer's number select among 16 arguments. */
typedef global const uchar *restrict Bytes;
#define ONE_OF_FOUR(b, number) ((number) & 2 ? ((number) & 1 ? b##3 : b##2) : ((number) & 1 ? b##1 : b##0))
#define BUFFER(number)                                                                                       \
    ((number) & 8 ? ((number) & 4 ? ONE_OF_FOUR(d, number) : ONE_OF_FOUR(c, number))                         \
                  : ((number) & 4 ? ONE_OF_FOUR(b, number) : ONE_OF_FOUR(a, number)))

/* Finds one plane of an item's image. With WHOLE, the array starts at byte `start` of the first buffer. */
INLINE void find_plane(Plane *to, const Resampling *r, Words words, index item, int plane, long start) {
    if (WHOLE) {
        COPY_PLANE(*to, r->source);
        to->low = start, to->high += start, to->start = start + item * (index)to->item_stride;
    } else {
        read_plane(to, words, (global const Item *)words + item, plane);
    }
    to->buffer &= WHOLE ? 0 : r->buffer_mask;
}

/* One column of one channel of the target: the offset of its top element, and how it is normalised. */
typedef struct {
    index offset, channel;
    real2 affine;
} TargetColumn;

INLINE void find_column(TargetColumn *column, const Sink *sink, global const real2 *affines, index item,
                        index x, index channel) {
    column->channel = destination(sink, channel);
    column->offset = pixel_offset(sink, item, 0, x) + column->channel * sink->channel;
    column->affine = affine_of(sink, affines, column->channel);
}

INLINE ulong padding_of(const Sink *sink, global const uchar *padding, const TargetColumn *column) {
    return load_one(padding + column->channel * sink->type.width, sink->type.width);
}

INLINE global uchar *element_of(global uchar *target, const Sink *sink, const TargetColumn *column, index y) {
    return target + (size_t)(column->offset + pixel_offset(sink, 0, y, 0)) * sink->type.width;
}
