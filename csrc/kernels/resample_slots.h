/* The resampler's kernels, and their arguments. */
#ifndef PX_RESAMPLE_SLOTS_H
#define PX_RESAMPLE_SLOTS_H

#include "image_slots.h"
#include "resample.h"

/* Fraction bits of two-tap weights, and of 8-bit samples between the two passes. */
enum { PX_TWO_TAP_BITS = 14, PX_MIDDLE_BITS = 6 };
/* Weights too wide for int16 are applied as high * 2^PX_LOW_BITS + low. */
enum { PX_LOW_BITS = 11 };

/* A px_axis as kernels take it: integer weights are int16, padded to pairs. */
typedef struct {
    const int32_t *first, *count;
    const void *weights, *bias;
    const int16_t *low_weights;
    size_t stride; /* weights per output */
    int32_t shift, rounder;
    /* Unless zero, an integer filter's count for every output, which saves branches where the source may be
     * read past its end. */
    int32_t most;
} px_taps;

/* Filters lines of `lanes` elements: rows in a vertical pass, pixels in a horizontal one. Output `begin` goes
 * to the first target line, and sample i is source line (i - origin) & wrap. No output's taps straddle a
 * wrap. */
typedef struct {
    char *target;
    ptrdiff_t target_stride;
    const char *source;
    ptrdiff_t source_stride;
    int32_t origin;
    uint32_t wrap;
    size_t begin, end, lanes;
} px_pass;

/* A horizontal filter for rows of `length` elements, in steps of a unit: a pixel of floats, or two pixels of
 * integers as int16 pairs. A vector of outputs loads registers of units, and permutes them for each step: two
 * at a time if it has all PX_PERMUTED_LANES, and else one. It takes enough rows together to make
 * PX_PERMUTED_BAND_BYTES, over which its tables are spread. */
enum { PX_PERMUTED_LANES = 16, PX_PERMUTED_BAND_BYTES = 512 };
typedef struct {
    uint32_t
        codes[PX_PERMUTED_LANES]; /* its first unit's lane | (its output - `output`) << 8 | its taps << 16 */
    size_t byte, output;          /* where the loads begin, and the first lane's output */
} px_lanes;

typedef struct {
    px_lanes *lanes;   /* the last is pulled back to end with the row */
    uint32_t *weights; /* rows of `stride` outputs: the bias and rounder, then one for each step */
    size_t stride, length, channels, steps, steps_per_load;
    /* In the source: between the two registers, between loads, over all of a vector's, and in a row. */
    size_t register_bytes, load_bytes, reach, source_bytes;
    uint32_t pairings[2][PX_PERMUTED_LANES]; /* the byte shuffles that make pairs */
    int32_t shift;
    bool biased;
} px_permutation;

/* One output of an axis, for the two-tap kernels. Outputs with the same `first` form a group. Each weight
 * fills 32 bits; fixed-point ones are negated, so that one fits Q15. */
enum {
    PX_ONE_TAP = 1,
    PX_SAME_GROUP = 2, /* as the output before */
    PX_HAS_LOWER = 4,  /* this output, or a later one of its group, has two taps */
    PX_CARRIED = 8     /* its first tap is the second of the group before */
};
typedef struct {
    int32_t first;
    uint32_t flags, weights[2];
} px_row_step;

/* A horizontal pass on uint8 that repeats itself, as it does at 2:1, 3:1 and 3:2: one shuffle of 16 bytes
 * gives the pairs for every period, whose weights are PX_COARSE_PAIRS. A step is four periods. */
enum { PX_SHORTEST_PERIOD = 4, PX_LONGEST_PERIOD = 8 }; /* in bytes of output */
typedef struct {
    uint8_t shuffle[16], weights[16];
    uint8_t squeeze[16];  /* from two periods 8 bytes apart, to neighbours */
    size_t bytes, length; /* of output: in a period, and in a row */
    int32_t advance;      /* source bytes from one period to the next */
    size_t slack;         /* of the 16 bytes, past the taps */
    size_t last_step;     /* source bytes from the first step to the one that ends with the row */
} px_period;

/* Some outputs of an axis. */
typedef struct {
    size_t begin, end;
} px_range;

/* Output rows top..bottom and pixels left..right, for two taps at most and no bias on both axes. `source` is
 * pixel `origin` of row 0, and `target` the first output. With no gather, a pixel must fill a vector. */
typedef struct {
    char *target;
    ptrdiff_t target_stride;
    const char *source;
    ptrdiff_t source_stride;
    const px_row_step *steps;   /* for every output row, and one more that has only `first` and `flags` */
    const px_row_step *x_steps; /* without a gather */
    const px_gather *gather;
    const px_period *period; /* for a sweep without one */
    size_t top, bottom, left, right, channels;
    size_t descent; /* rows taken at a time, at most PX_LONGEST_DESCENT */
    int32_t origin;
    char *kept;   /* for a sweep: room for one row between the passes */
    bool follows; /* whether that still holds what the sweep of row top - 1 left there */
} px_two_tap;
enum { PX_LONGEST_DESCENT = 24, PX_LARGEST_MEAN = 4 };

/* Rounding the running sum, rather than each weight, makes them add up to one, so a flat image stays flat. */
PX_INLINE double px_next_weight(double *sum, double exact) {
    const double before = px_rint(*sum);
    return px_rint(*sum += exact) - before;
}

/* The weights of a run of an axis's outputs in float64, before the plan picks an arithmetic for them. Output
 * o is the sum of weights[t * outputs + o] * sample[first[o] + t] over t < count[o], plus outside[o] times
 * the border value. Every sample is inside the image, and the weights at either end are not zero. Those past
 * them, up to `taps`, are. They lie tap by tap so that loops over the outputs vectorise. */
typedef struct {
    int32_t *first, *count;
    double *weights, *outside;
    double *fractions, *ends, *totals, *spare; /* a number for each output, while they are made */
    size_t outputs;
    int32_t taps;   /* the largest count */
    double largest; /* the largest size of a weight */
    double gain;    /* the largest sum of the sizes of an output's weights */
    bool bordered;  /* some outside weight is not zero */
} px_exact_taps;

/* A filter as it is laid over an axis. */
typedef struct {
    px_interpolation filter;
    double radius, widening, cubic_a;
    double unit;  /* a pixel, as `fractions` and `ends` count */
    int32_t span; /* the most pixels that an output can reach */
    /* The filter is wider than the image, so its taps are only those of the image and of one pixel on either
     * side. Each of those two stands for all the pixels beyond it if `sums_tails`, and else is unused. */
    bool spans_image, sums_tails;
} px_profile;

typedef void px_filter_kernel(const px_taps *taps, const px_pass *pass);
typedef void px_two_tap_kernel(const px_two_tap *job);
typedef void px_permute_kernel(const px_permutation *table, const px_rows *rows);

/* Indexed by the arithmetic, then the type that a kernel reads, then the one that it writes. */
enum { PX_ARITHMETICS = PX_DOUBLE + 1, PX_FILTERED_TYPES = PX_F64 + 1 };
typedef struct {
    px_filter_kernel *filter[PX_ARITHMETICS][PX_FILTERED_TYPES][PX_FILTERED_TYPES];
    px_two_tap_kernel *two_tap[PX_ARITHMETICS][PX_FILTERED_TYPES][PX_FILTERED_TYPES];
    /* Unless NULL, the same for gathers that are `row_major`, and for periods. */
    px_two_tap_kernel *row_major[PX_ARITHMETICS][PX_FILTERED_TYPES][PX_FILTERED_TYPES];
    /* Unless NULL, fills the tables for pairs of bytes that lie close enough, given room for two windows. */
    bool (*join_windows)(px_gather *gather, const int32_t *positions, px_arithmetic arithmetic);
    /* Writes each of a row's dense source pixels twice. They have 1, 2, 4 or 8 bytes. */
    void (*repeat_pixels)(const px_rows *rows, size_t pixels, size_t pixel_bytes);
    /* For one channel of float32, from pixel `origin` on. Each two `paired` outputs read the same four
     * pixels, one on from the last two's, and have their weights. */
    void (*double_width)(const px_taps *taps, px_range paired, const px_rows *rows, px_range made,
                         int32_t origin);
    /* Each target sample is the mean of the box, 3 or 4 a side, whose top left it is, wherever that fits in
     * `pixels`. Target rows are written in whole cache lines. */
    void (*take_means)(const px_rows *rows, size_t pixels, size_t channels, int side);

    /* For planning. From the first of `count` positions, makes the rest, each step / unit past the last. */
    void (*step_along)(int32_t *pixels, double *remainders, size_t count, int64_t step, int64_t unit);
    /* Output o lies fractions[o] past pixel first[o] or, for area, reaches from there to
     * ends[o]. `weigh` gives it raw weights, which may lie outside the image, with their count and total. */
    void (*weigh)(const px_exact_taps *taps, const px_profile *profile);
    /* For plain bilinear: final weights and counts, from fractions of `unit`. It sets no totals. */
    void (*weigh_two_taps)(const px_exact_taps *taps, double unit);
    /* By their totals. It also finds `taps`, `largest` and `gain`. */
    void (*divide_weights)(px_exact_taps *taps);
    void (*round_weights)(int32_t *target, const px_exact_taps *taps, double one); /* as in a px_axis */

    /* The rest are features', and else NULL. route.c has their conditions. */
    px_filter_kernel *filter_by_lane[PX_FILTERED_TYPES][PX_FILTERED_TYPES];
    px_permute_kernel *permute[PX_ARITHMETICS][PX_FILTERED_TYPES][PX_FILTERED_TYPES];
    px_two_tap_kernel *halve;
} px_resample_slots;

#endif
