/* The store stage of resampling: where an element goes in the target, and how it is normalised and converted.
 * px_sink_spec of include/image.h gives the arithmetic. */
#include "common.h"

typedef struct {
    Type type;
    int normalises; /* Each channel has a gain and an offset. */
    int swaps;      /* The first and the third channel change places. */
    int zero_point; /* This and `scale` quantize a result for an integer target. */
    float snap, scale;
    int side, merge, repeat;                /* These are a px_patching. */
    index blocks_across;                    /* A row of the result has this many blocks of patches. */
    index item, patch, channel, row, pixel; /* These are the target's strides, in elements. */
} Sink;

/* The offset of a pixel's first element in the target. It is the sum of its row's and of its column's. */
INLINE index pixel_offset(const Sink *sink, index item, index y, index x) {
    index start = item * sink->item;
    if (sink->side) {
        const index side = sink->side, merge = sink->merge, row = y / side, column = x / side;
        const index block = row / merge * sink->blocks_across + column / merge;
        start += ((block * merge + row % merge) * merge + column % merge) * sink->patch;
        y -= row * side, x -= column * side;
    }
    return start + y * sink->row + x * sink->pixel;
}

/* Rounds to nearest even. OpenCL has no such type, so its `kind` is NumPy's letter for raw bytes, 'V'. */
INLINE ulong bfloat16_bits(float x) {
    return isnan(x) ? 0x7fc0 : (as_uint(x) + 0x7fff + (as_uint(x) >> 16 & 1)) >> 16;
}

/* The channel of the target that a channel of the source goes to. */
INLINE index destination(const Sink *sink, index channel) {
    return sink->swaps && channel < 3 ? 2 - channel : channel;
}

/* `affines` holds the gain and the offset of each of the target's channels. */
INLINE real2 affine_of(const Sink *sink, global const real2 *affines, index channel) {
    const real2 unused = {0, 0};
    return sink->normalises ? affines[channel] : unused;
}

/* The bits to store in the target, for a resampled element that has that type and those bits. */
INLINE ulong stored(const Sink *sink, real2 affine, const Type *type, ulong bits) {
    if (!sink->normalises) return bits;
    real value = real_of(type, bits);
    /* This rounds away the filter's float noise, which could tip the ties in a flat region. */
    if (type->kind == 'f') value = value + sink->snap - sink->snap;
    const float x = value * affine.x + affine.y;
    if (sink->type.kind == 'f') return float_bits(&sink->type, x);
    if (sink->type.kind == 'V') return bfloat16_bits(x);
    return quantized(&sink->type, x * sink->scale, NEAREST_EVEN, sink->zero_point);
}

/* Stores an element, as often as a patch repeats it. */
INLINE void store_copies(global uchar *element, const Sink *sink, ulong value) {
    const int width = sink->type.width;
    for (index copy = 0; copy < sink->repeat; copy++)
        store_one(element + copy * sink->side * sink->row * width, width, value);
}

/* Stores `lanes` channels of one pixel, from the source's `channel` on. They are `bits` of that `type`, or
 * else the sink's `padding`. */
INLINE void store_pixel(global uchar *pixel, const Sink *sink, global const real2 *affines,
                        global const uchar *padding, bool is_padding, const Type *type, const ulong bits[],
                        int channel, int lanes) {
    const int width = sink->type.width;
    EACH(k, LANES) if (k < lanes) {
        const index c = destination(sink, channel + k);
        const ulong value = is_padding ? load_one(padding + c * width, width)
                                       : stored(sink, affine_of(sink, affines, c), type, bits[k]);
        store_copies(pixel + c * sink->channel * width, sink, value);
    }
}
