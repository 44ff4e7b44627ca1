/* What the filtering kernels for dense images of one size share: their arithmetic, and their tables. */
#include "grid.h"
#include "passes.h"
#include "sink.h"

#if FIXED
typedef int number;
#define sample_of fixed_sample
#define bits_of fixed_bits
#define pass_result(pass, sum, peak) fixed_result(pass, sum)
#define peak_with(peak, sample) 0
#else
typedef real number;
#define sample_of real_of
#define bits_of real_bits
#define pass_result(pass, sum, peak) real_result(pass, finite_mean(pass, sum, peak))
#endif

/* `spans` holds each output's first sample and count of samples. `weights` has a column for each output, and
 * its rows are the biases and then each tap. */
typedef struct {
    Pass pass;
    global const int2 *spans;
    global const number *weights;
} Taps;

INLINE void set_taps(Taps *taps, const Pass *pass, global const int2 *spans, global const number *weights) {
    COPY_PASS(taps->pass, *pass);
    taps->spans = spans, taps->weights = weights;
}

INLINE number weight(const Taps *taps, int output, int t) {
    return taps->weights[(index)(t + 1) * taps->pass.outputs + output];
}
INLINE number bias(const Taps *taps, int output) { return weight(taps, output, -1); }

typedef struct {
    Grid grid;
    Pass y, x;
    Sink sink;
    Type source;
    int vertical_first, opencv;
    index source_row, source_image; /* These strides count elements. */
    index corner;                   /* The image starts at this element of a padded target. */
} Resampling;

/* One column of one channel of the target: the offset of its top element, and how it is normalised. */
typedef struct {
    index offset;
    real2 affine;
} TargetColumn;

INLINE void find_column(TargetColumn *column, const Resampling *r, global const real2 *affines, index item,
                        index x, index channel) {
    const Sink *sink = &r->sink;
    channel = destination(sink, channel);
    column->offset = r->corner + item * sink->item + channel * sink->channel + x * sink->pixel;
    column->affine = affine_of(sink, affines, channel);
}

/* The bits to store for a result of the second pass. */
INLINE ulong target_bits(const Resampling *r, const TargetColumn *column, number value) {
    const Type type = {r->vertical_first ? r->x.type.kind : r->y.type.kind,
                       r->vertical_first ? r->x.type.width : r->y.type.width};
    return stored(&r->sink, column->affine, &type, bits_of(&type, value));
}

/* Stores the lanes in a row of the target: side by side if `packed`, or else each in its own column. */
INLINE void store_lanes(const Resampling *r, global uchar *row, const TargetColumn columns[],
                        const number lanes[], bool packed) {
    const int width = r->sink.type.width;
    Pack pack = {{0}};
    EACH(k, LANES) {
        const ulong bits = target_bits(r, &columns[k], lanes[k]);
        if (packed)
            set_lane(&pack, width, k, bits);
        else
            store_one(row + columns[k].offset * width, width, bits);
    }
    if (packed) store(row + columns[0].offset * width, &pack, LANES * width);
}
