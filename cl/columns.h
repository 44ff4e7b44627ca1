/* What the kernels that filter in registers share. A work-item goes down a band of ROWS rows, and each of its
 * LANES is a column of the target. A build has one arithmetic: FIXED, FLOATS, or neither if it only moves
 * values. */
#include "resample.h"

#define FILTERS (FIXED || FLOATS)

#if FIXED
typedef int number;
#define number_of(word) ((int)(word))
#define sample_of fixed_sample
#define bits_of fixed_bits
#define pass_result(pass, sum, peak) fixed_result(pass, sum)
#define peak_with(peak, sample) 0
#elif FLOATS
typedef real number;
#define number_of real_of_word
#define sample_of real_of
#define bits_of real_bits
#define pass_result(pass, sum, peak) real_result(pass, finite_mean(pass, sum, peak))
#else
typedef ulong number;
#define sample_of(type, bits) (bits)
#define bits_of(type, value) (value)
#endif

/* The rows of a work-item, and the columns of its lanes. */
typedef struct {
    int top, bottom;
    int lanes;     /* Only this many are stored. */
    int is_packed; /* The lanes lie side by side in the target, and are aligned. */
    TargetColumn columns[LANES];
    global uchar *target;
} Band;

INLINE void store_row(const Band *band, const Sink *sink, int y, const ulong values[]) {
    const int width = sink->type.width;
    Pack pack = {{0}};
    EACH(k, LANES) {
        if (band->is_packed)
            set_lane(&pack, width, k, values[k]);
        else if (k < band->lanes)
            store_copies(element_of(band->target, sink, &band->columns[k], y), sink, values[k]);
    }
    if (band->is_packed) store(element_of(band->target, sink, &band->columns[0], y), &pack, LANES * width);
}

/* Stores the results of the second pass. For a frame, the lanes are its planes. */
INLINE void store_results(const Band *band, const Resampling *r, int y, const number results[]) {
    const Sampling *how = &r->sampling;
    ulong bits[LANES + 2] = {0};
    EACH(k, LANES) bits[k] = bits_of(&how->result, results[k]);
    int levels[3];
    EACH(k, 3) levels[k] = at_top(&how->colours, how->source.width, bits[k], FILTERS);
    if (!WHOLE) convert(bits, &how->colours, levels[0], levels[1], levels[2]);
    Type type;
    find_pixel_type(&type, how, true);
    EACH(k, LANES) bits[k] = stored(&r->sink, band->columns[k].affine, &type, bits[k]);
    store_row(band, &r->sink, y, bits);
}

/* Sets up band `number` of the result, stores its padding, and then cuts it down to the rows that show the
 * image. It returns false if there are none. All the lanes are padding if the one in column `x` is. */
INLINE bool begin_band(Band *band, const Resampling *r, int number, int x, const Axis *down,
                       const Axis *across, global const uchar *padding) {
    band->top = number * ROWS, band->bottom = min(band->top + ROWS, r->height);
    if (!r->pads) return true;
    const bool is_beside = !covers(across, x);
    const int top = max(band->top, down->corner);
    const int bottom = min(band->bottom, down->corner + down->pass.outputs);
    if (is_beside || top != band->top || bottom != band->bottom) {
        ulong values[LANES];
        EACH(k, LANES) values[k] = padding_of(&r->sink, padding, &band->columns[k]);
        ROLLED for (int y = band->top; y < band->bottom; y++)
            if (is_beside || !covers(down, y)) store_row(band, &r->sink, y, values);
    }
    band->top = top, band->bottom = bottom;
    return !is_beside && top < bottom;
}
