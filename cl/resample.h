/* What the filtering kernels for dense images of one size share: their arithmetic, and their tables. */
#include "grid.h"
#include "passes.h"
#include "sink.h"

#if FIXED
typedef int number;
#define sample_of fixed_sample
#define bits_of fixed_bits
#define settled fixed_result
#else
typedef real number;
#define sample_of real_of
#define bits_of real_bits
#define settled real_result
#endif

/* `spans` holds each output's first sample and count. `weights` has a row of biases, then one per tap. */
typedef struct {
    Pass pass;
    global const int2 *spans;
    global const number *weights;
} Taps;

typedef struct {
    Grid grid;
    Pass y, x;
    Sink sink;
    Type source;
    int vertical_first, opencv;
    index source_row, source_image, corner; /* in elements */
} Resampling;

INLINE number weight(Taps taps, int output, int t) {
    return taps.weights[(index)(t + 1) * taps.pass.outputs + output];
}
INLINE number bias(Taps taps, int output) { return weight(taps, output, -1); }

/* Where an element of the resampled row 0 goes, and how it is normalised. */
typedef struct {
    index offset;
    float2 affine;
} Outlet;

INLINE Outlet outlet_of(const Resampling *r, global const float2 *affines, index item, index x,
                        index channel) {
    const Sink *sink = &r->sink;
    channel = destination(sink, channel);
    const Outlet outlet = {r->corner + item * sink->item + channel * sink->channel + x * sink->pixel,
                           affine_of(sink, affines, channel)};
    return outlet;
}

INLINE ulong finished(const Resampling *r, Outlet outlet, number value) {
    const Type type = r->vertical_first ? r->x.type : r->y.type;
    return stored(&r->sink, outlet.affine, type, bits_of(type, value));
}

/* Stores the lanes in a row of the target: side by side, or each at its own outlet. */
INLINE void deliver(const Resampling *r, global uchar *row, const Outlet outlets[], const number lanes[],
                    bool packed) {
    const int width = r->sink.type.width;
    Pack pack = {{0}};
    EACH(k, LANES) {
        const ulong bits = finished(r, outlets[k], lanes[k]);
        if (packed)
            set_lane(&pack, width, k, bits);
        else
            store_one(row + outlets[k].offset * width, width, bits);
    }
    if (packed) store(row + outlets[0].offset * width, &pack, LANES * width);
}
