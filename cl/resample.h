/* What the filtering kernels share: the tables, the rounding after each pass, and the sink. */
#include "grid.h"

#if FIXED
typedef int number;
#else
typedef real number;
#endif

typedef struct {
    Type type; /* of its results */
    int biased, outputs, shift, rounder;
} Pass;

/* `spans` holds each output's first sample and count. `weights` has a row of biases, then one per tap. */
typedef struct {
    Pass pass;
    global const int2 *spans;
    global const number *weights;
} Taps;

/* The sink of a source channel. */
typedef struct {
    int destination;
    float gain, offset;
} Channel;

typedef struct {
    Grid grid;
    Pass y, x;
    Type source, target;
    int vertical_first, opencv, normalises, zero_point;
    float snap, scale;
    index source_row, source_image; /* in elements, as the next five are */
    index corner, target_item, target_channel, target_row, target_pixel;
} Resampling;

INLINE number weight(Taps taps, int output, int t) {
    return taps.weights[(index)(t + 1) * taps.pass.outputs + output];
}
INLINE number bias(Taps taps, int output) { return weight(taps, output, -1); }

#if FIXED
/* int8 travels as uint8. */
INLINE int lift(Type type) { return type.kind == 'i' && type.width == 1 ? 128 : 0; }
INLINE number sample_of(Type type, ulong bits) { return (int)bits ^ lift(type); }
INLINE ulong bits_of(Type type, number value) { return (value ^ lift(type)) & 0xff; }

INLINE number saturated(Type type, number value) {
    return clamp(value, lowest(type) + lift(type), highest(type) + lift(type));
}
INLINE number settled(Pass pass, number sum) {
    return saturated(pass.type, (sum + pass.rounder) >> pass.shift);
}
#else
INLINE number sample_of(Type type, ulong bits) { return real_of(type, bits); }
INLINE ulong bits_of(Type type, number value) {
    return type.kind == 'f' ? float_bits(type, value) : (uint)(int)value;
}

INLINE number settled(Pass pass, number sum) {
    return pass.type.kind == 'f' ? sum : quantized(pass.type, sum, NEAREST_EVEN, 0);
}
#endif

/* Where an element of the resampled row 0 goes, and how it is normalised. */
typedef struct {
    index offset;
    Channel channel;
} Outlet;

INLINE Outlet outlet_of(const Resampling *job, global const Channel *channels, Cell cell, index x,
                        index channel) {
    Outlet outlet = {0, {0, 1, 0}};
    channel += cell.plane;
    if (job->normalises) outlet.channel = channels[channel], channel = outlet.channel.destination;
    outlet.offset =
        job->corner + cell.item * job->target_item + channel * job->target_channel + x * job->target_pixel;
    return outlet;
}

INLINE ulong stored(const Resampling *job, Channel channel, number value) {
    const Type type = job->vertical_first ? job->x.type : job->y.type;
    const ulong bits = bits_of(type, value);
    if (!job->normalises) return bits;
    float x = real_of(type, bits);
    if (type.kind == 'f') x = x + job->snap - job->snap;
    x = x * channel.gain + channel.offset;
    if (job->target.kind == 'f') return float_bits(job->target, x);
    return quantized(job->target, x * job->scale, NEAREST_EVEN, job->zero_point);
}
