/* What happens to a resampled element on its way out, and where it goes. */
#include "common.h"

typedef struct {
    Type type;
    int normalises, swaps, zero_point;
    float snap, scale;
    index item, channel, row, pixel; /* the target's strides, in elements */
} Sink;

/* The target's channel for one of the source. */
INLINE index destination(const Sink *sink, index channel) {
    return sink->swaps && channel < 3 ? 2 - channel : channel;
}

/* `affines` holds the gain and the offset of each of the target's channels. */
INLINE real2 affine_of(const Sink *sink, global const real2 *affines, index channel) {
    return sink->normalises ? affines[channel] : 0;
}

INLINE ulong stored(const Sink *sink, real2 affine, const Type *type, ulong bits) {
    if (!sink->normalises) return bits;
    real value = real_of(type, bits);
    if (type->kind == 'f') value = value + sink->snap - sink->snap;
    const float x = value * affine.x + affine.y;
    if (sink->type.kind == 'f') return float_bits(&sink->type, x);
    return quantized(&sink->type, x * sink->scale, NEAREST_EVEN, sink->zero_point);
}
