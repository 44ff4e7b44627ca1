/* The resampler's kernels, and their arguments. */
#ifndef PX_RESAMPLE_SLOTS_H
#define PX_RESAMPLE_SLOTS_H

#include "image_slots.h"
#include "resample.h"

/* These count the fraction bits of two-tap weights, and of 8-bit samples between the two passes. */
enum { PX_TWO_TAP_BITS = 14, PX_MIDDLE_BITS = 6 };
/* Weights too wide for int16 are applied as high * 2^PX_LOW_BITS + low. */
enum { PX_LOW_BITS = 11 };

/* This is a px_axis in the form that kernels take. Integer weights are int16, and each output's are padded to
 * an even number. */
typedef struct {
    const int32_t *first, *count;
    const void *weights, *bias;
    const int16_t *low_weights;
    size_t stride; /* Each output has this many weights. */
    int32_t shift, rounder;
    /* If this is not zero, an integer filter takes this many taps for every output, with weights of zero
     * past its own count. That saves mispredicted branches, but the source must be readable past its end. */
    int32_t most;
    /* For `filter_with_low_bytes`, a weight is weights[t] * 2^bits plus a signed byte. The products of those
     * bytes are summed in uint16, from a start that keeps the sum from wrapping. Each output has the numbers
     * that are named below: its `bits`, the starts of its two sums, and then its pairs of bytes. The low
     * start and each pair are stored twice over, ready to broadcast. */
    const int32_t *low_bytes;
} px_taps;
enum { PX_LOW_BYTE_BITS, PX_HIGH_START, PX_LOW_START, PX_LOW_PAIRS };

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
    /* Unless this is 0, the source is in the cache, and the caller will later need as many bytes at this
     * distance from it. A kernel may prefetch those as it goes. */
    size_t upcoming;
} px_pass;

/* The tables of the permuted horizontal pass, for rows of `length` elements.
 *
 * The kernel holds source samples in registers, as 32-bit units: one float, or the same channel of two
 * neighbouring pixels as a pair of int16. A step adds one unit to each of a vector of outputs, by one
 * permute that picks every lane's unit from two registers (AVX-512) or from one (AVX2). Several steps can
 * share the loads of those registers. The kernel takes PX_PERMUTED_BAND_BYTES / V_BYTES rows together,
 * which share the loads of the tables. */
enum { PX_PERMUTED_LANES = 16, PX_PERMUTED_BAND_BYTES = 512 };
typedef struct {
    uint32_t
        /* Each lane's code is: the lane of its first unit | (its output - `output`) << 8 | its taps << 16. */
        codes[PX_PERMUTED_LANES];
    size_t byte, output; /* These are where the loads begin, and the first lane's output. */
} px_lanes;

typedef struct {
    px_lanes *lanes; /* Each vector has one. The last is moved back to end with the row. */
    /* These are rows of `stride` outputs: first the bias plus the rounder, and then a row for each step. */
    uint32_t *weights;
    size_t stride, length, channels, steps, steps_per_load;
    /* These count source bytes: between the two registers, between one load and the next, over all the
     * loads of a vector, and in a row. */
    size_t register_bytes, load_bytes, reach, source_bytes;
    /* These byte shuffles turn each register's pixels into pairs. */
    uint32_t pairings[2][PX_PERMUTED_LANES];
    int32_t shift;
    bool biased;
} px_permutation;

/* One output of an axis, for the two-tap kernels. On the vertical axis its taps are called the upper and the
 * lower row. Consecutive outputs with the same `first` form a group, whose source rows are filtered once.
 * Enlarging by 2 gives these steps:
 *
 *     output    0         1           2           3        4
 *     taps      0         0 1         0 1         1 2      1 2
 *     flags     ONE_TAP   SAME_GROUP  SAME_GROUP  CARRIED  SAME_GROUP   and all HAS_LOWER
 *
 * Each weight fills 32 bits, ready to broadcast: it is a float32, or an int16 twice over. PX_FIXED weights
 * are negated Q15 numbers, because Q15 can hold -1 but not 1. */
enum {
    PX_ONE_TAP = 1,    /* This output reads only the upper row. */
    PX_SAME_GROUP = 2, /* It is in the same group as the output before. */
    PX_HAS_LOWER = 4,  /* It, or a later output of its group, has two taps. */
    PX_CARRIED = 8     /* Its upper row is the lower row of the group before, and so is filtered already. */
};
typedef struct {
    int32_t first;
    uint32_t flags, weights[2];
} px_row_step;

/* A horizontal pass on uint8 whose taps repeat after a few outputs, as they do at 2:1, 3:1 and 3:2. One
 * shuffle of 16 source bytes then gives the pairs of any period, and its weights are as for
 * PX_COARSE_PAIRS. The kernel makes four periods in a step. */
enum { PX_SHORTEST_PERIOD = 4, PX_LONGEST_PERIOD = 8 }; /* These count bytes of output. */
typedef struct {
    uint8_t shuffle[16], weights[16];
    uint8_t squeeze[16];  /* This shuffle closes the gap between two periods that lie 8 bytes apart. */
    size_t bytes, length; /* These are the bytes of output in a period, and in a row. */
    int32_t advance;      /* A period starts this many source bytes after the one before. */
    size_t slack;         /* This many of the 16 bytes lie past the period's taps. */
    size_t last_step;     /* The step that ends with the row starts at this source byte. */
} px_period;

/* This is a range of the outputs of an axis. */
typedef struct {
    size_t begin, end;
} px_range;

/* A call of a two-tap kernel, which makes rows top..bottom and pixels left..right. Neither axis may have
 * more than two taps, or a bias. `source` points at pixel `origin` of row 0, and `target` at the first
 * output. Without a gather or a period, a pixel must fill a vector. */
typedef struct {
    char *target;
    ptrdiff_t target_stride;
    const char *source;
    ptrdiff_t source_stride;
    /* Every output row has a step, and one more follows that has only `first` and `flags`. */
    const px_row_step *steps;
    const px_row_step *x_steps; /* Wide pixels take their horizontal taps from these. */
    const px_gather *gather;
    const px_period *period; /* A row-major kernel without a gather takes this. */
    size_t top, bottom, left, right, channels;
    size_t band_rows; /* This is at most PX_TALLEST_BAND. */
    int32_t origin;
    char *kept;   /* A row-major kernel keeps one horizontally filtered row here. */
    bool follows; /* `kept` still holds what row top - 1 left there. */
} px_two_tap;
enum { PX_TALLEST_BAND = 24, PX_LARGEST_MEAN = 4 };
enum { PX_FEWEST_BOXES = 24 }; /* `halve` and `average_boxes` make at least this many pixels in a row. */

/* One row of outputs begin..end in PX_DOUBLE, with at most two taps on each axis and no bias. The vertical
 * pass comes first, and is done only at the pixels that the horizontal one reads. A horizontal pass by itself
 * is one row with a weight of 1. `sources` point at pixel `origin`, and `target` at the first output. */
typedef struct {
    char *target;
    const char *sources[2];
    const double *weights; /* Each source row has one. */
    px_taps x;
    size_t begin, end, channels;
    /* Each output before this one is followed by another, and its first tap by two more pixels. A kernel may
     * therefore load and store a little more than it needs there. */
    size_t inner_end;
    int32_t rows, origin;
} px_double_row;

/* Rounding the running sum, rather than each weight, makes them add up to one, so a flat image stays flat. */
PX_INLINE double px_next_weight(double *sum, double exact) {
    const double before = px_rint(*sum);
    return px_rint(*sum += exact) - before;
}

/* These are the weights of consecutive outputs of an axis in float64, before the plan picks an arithmetic for
 * them. Output o is the sum of weights[t * outputs + o] * sample[first[o] + t] over t < count[o], plus
 * outside[o] times the border value. Every sample is inside the image, and an output's first and last weights
 * are not zero. Its weights from count[o] up to `taps` are zero. The weights are stored tap by tap, so that
 * loops over the outputs vectorise. */
typedef struct {
    int32_t *first, *count;
    double *weights, *outside;
    double *fractions, *ends, *totals, *spare; /* These are working space, with a number for each output. */
    size_t outputs;
    int32_t taps;   /* This is the largest count. */
    double largest; /* This is the largest magnitude of a weight. */
    double gain;    /* This is the largest sum of the magnitudes of an output's weights. */
    bool bordered;  /* Some weight in `outside` is not zero. */
} px_exact_taps;

/* This describes a filter's shape along one axis. It reaches radius * widening pixels to either side, where
 * `widening` is the ratio of the sizes for an antialiased or area filter that shrinks, and otherwise 1. */
typedef struct {
    px_interpolation filter;
    double radius, widening, cubic_a;
    double unit;  /* `fractions` and `ends` count this many to a pixel. */
    int32_t span; /* An output can reach at most this many pixels. */
    /* The filter is wider than the image, so its taps are only those of the image and of one pixel on either
     * side. Each of those two stands for all the pixels beyond it if `sums_tails`, and else is unused. */
    bool spans_image, sums_tails;
} px_profile;

typedef void px_filter_kernel(const px_taps *taps, const px_pass *pass);
typedef void px_two_tap_kernel(const px_two_tap *job);
typedef void px_permute_kernel(const px_permutation *table, const px_rows *rows);

/* The tables of filters are indexed by the arithmetic, then by the type that a kernel reads, and then by the
 * type that it writes. */
enum { PX_ARITHMETICS = PX_DOUBLE + 1, PX_FILTERED_TYPES = PX_F64 + 1 };
typedef struct {
    px_filter_kernel *filter[PX_ARITHMETICS][PX_FILTERED_TYPES][PX_FILTERED_TYPES];
    px_two_tap_kernel *two_tap_gather[PX_ARITHMETICS][PX_FILTERED_TYPES][PX_FILTERED_TYPES];
    px_two_tap_kernel *two_tap_pixels[PX_ARITHMETICS][PX_FILTERED_TYPES][PX_FILTERED_TYPES];
    /* These walk along rows, and are NULL except on AVX2. */
    px_two_tap_kernel *row_major[PX_ARITHMETICS][PX_FILTERED_TYPES][PX_FILTERED_TYPES];
    void (*blend_doubles[PX_FILTERED_TYPES][PX_FILTERED_TYPES])(const px_double_row *row);
    /* Fills a gather's tables with joined windows, or returns false if the pairs of bytes lie too far apart.
     * The gather must have room for two windows. This is NULL where the instruction set cannot join
     * windows. */
    bool (*join_windows)(px_gather *gather, const int32_t *positions, px_arithmetic arithmetic);
    /* Writes each of a row's dense source pixels twice. They have 1, 2, 4 or 8 bytes. */
    void (*repeat_pixels)(const px_rows *rows, size_t pixels, size_t pixel_bytes);
    /* Doubles the width of float32 rows of one channel, which start at pixel `origin`, and makes the
     * outputs in `made`. Within `paired`, each two outputs read the same four pixels, one further on than
     * the two before, with the same weights as those. */
    void (*double_width)(const px_taps *taps, px_range paired, const px_rows *rows, px_range made,
                         int32_t origin);
    /* Each target sample becomes the mean of the square of `side` pixels (3 or 4) that has its top left
     * corner there, wherever that square fits in `pixels`. Target rows are written in whole cache lines. */
    void (*take_means)(const px_rows *rows, size_t pixels, size_t channels, int side);

    /* The next five are the inner loops of planning. This one is given the first of `count` positions, and
     * makes the rest, each step / unit past the one before. */
    void (*step_along)(int32_t *pixels, double *remainders, size_t count, int64_t step, int64_t unit);
    /* Output o lies fractions[o] past pixel first[o] or, for area, reaches from there to
     * ends[o]. `weigh` gives it raw weights, which may lie outside the image, with their count and total. */
    void (*weigh)(const px_exact_taps *taps, const px_profile *profile);
    /* Computes the final weights and counts of bilinear without antialiasing, from fractions that count
     * `unit` to a pixel. It sets no totals. */
    void (*weigh_two_taps)(const px_exact_taps *taps, double unit);
    /* Divides the weights by their totals, and sets `taps`, `largest` and `gain`. */
    void (*divide_weights)(px_exact_taps *taps);
    /* Rounds the weights to fixed point, in the layout of a px_axis. */
    void (*round_weights)(int32_t *target, const px_exact_taps *taps, double one);

    /* The rest are NULL unless a feature installs them. route.c has their conditions. `filter_by_lane` is
     * for PX_FIXED. */
    px_filter_kernel *filter_by_lane[PX_FILTERED_TYPES][PX_FILTERED_TYPES];
    px_filter_kernel *filter_with_low_bytes; /* This filters uint8 into uint8 on x86. px_taps explains it. */
    px_permute_kernel *permute[PX_ARITHMETICS][PX_FILTERED_TYPES][PX_FILTERED_TYPES];
    px_two_tap_kernel *halve;
    /* Makes rows of `pixels` means, each of the next square of `side` source pixels (3 or 4). */
    void (*average_boxes)(const px_rows *rows, size_t pixels, size_t channels, int side);
} px_resample_slots;

#endif
