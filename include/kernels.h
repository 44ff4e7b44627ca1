/* The kernel table. Kernels see pointers and counts, allocate nothing, and touch no byte outside their rows.
 * Strides are in bytes; nothing needs alignment. */
#ifndef PX_KERNELS_H
#define PX_KERNELS_H

#include "scalar.h"

/* Fraction bits of two-tap weights, and of 8-bit samples between the two passes. */
enum { PX_LERP_BITS = 14, PX_MIDDLE_BITS = 6 };
/* Weights too wide for int16 are applied as high * 2^PX_LOW_BITS + low. */
enum { PX_LOW_BITS = 11 };

/* Row i of the target comes from row picks[i] of the source, or from row i when there are no picks. */
typedef struct {
    char *target;
    ptrdiff_t target_stride;
    const char *source;
    ptrdiff_t source_stride;
    const int32_t *picks;
    size_t count;
    size_t following; /* source rows past these that will be wanted next */
} px_rows;

PX_INLINE const char *px_source_row(const px_rows *rows, size_t i) {
    return rows->source + (rows->picks ? rows->picks[i] : (ptrdiff_t)i) * rows->source_stride;
}

/* Any rearrangement of a row's bytes, as table lookups: each gathered vector is merged from `windows`
 * shuffles of short stretches of the source. The last step of a row is pulled back to end with the row. */
typedef struct {
    uint8_t *shuffles;
    int32_t *offsets;
    void *weights; /* for the bilinear kernels, in the order of their results */
    size_t vectors, source_bytes;
    size_t length; /* elements in a target row; bytes for plain gathers */
    int windows;
    bool paired; /* float32 taps come as neighbouring pairs, rather than all left ones and then all right */
} px_gather;
enum { PX_GATHER_ZERO = INT32_MAX }; /* the position of a byte that reads as zero */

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
 * integers as int16 pairs. A vector of outputs loads two registers of units, and permutes them for each step.
 */
enum { PX_PERMUTED_LANES = 16, PX_PERMUTED_ROWS = 8 };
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

/* How an output row comes by its two source rows, `first` and the next, given those of the row above. */
enum { PX_SAMPLE_UPPER = 1, PX_LOWER_MOVES_UP = 2, PX_SAMPLE_LOWER = 4, PX_NO_LOWER = 8 };
typedef struct {
    int32_t first;
    uint32_t actions, weights[2];
} px_row_step;

/* Tap t's weight as the bilinear kernels take it, in 32 bits. Fixed-point weights are negated, so that one
 * fits Q15. A missing float tap adds 0 * -0, which changes nothing. */
PX_INLINE uint32_t px_lerp_weight(px_arithmetic arithmetic, const px_axis *axis, size_t o, int t) {
    uint32_t bits = arithmetic == PX_FLOAT ? px_float_bits(-0.0f) : 0;
    if (t < (arithmetic == PX_OPENCV ? 2 : axis->count[o]))
        memcpy(&bits, (const uint32_t *)axis->weights + o * (size_t)axis->taps + t, 4);
    return arithmetic == PX_FLOAT ? bits
                                  : 0x10001u * (uint16_t)(arithmetic == PX_FIXED ? 0 - 2 * bits : bits);
}

/* Output rows top..bottom and pixels left..right, for two taps at most and no bias on both axes. `source` is
 * pixel `origin` of row 0, and `target` the first output. With no gather, a pixel must fill a vector. */
typedef struct {
    char *target;
    ptrdiff_t target_stride;
    const char *source;
    ptrdiff_t source_stride;
    const px_row_step *steps; /* for every output row, and one more */
    const px_axis *x;
    const px_gather *gather;
    size_t top, bottom, left, right, channels;
    size_t descent; /* rows taken at a time, at most PX_LONGEST_DESCENT */
    int32_t origin;
    bool float_target;
} px_bilinear;
enum { PX_LONGEST_DESCENT = 24 };

/* `pixels` runs of `lanes`: the pixels of one pooled row, or whole rows. Tap (i, j) of a lane lies at rows[i]
 * + columns[j]; when `halving`, lanes are two elements apart. Its index is base + origins[lane] + pixel *
 * pixel_step + i * row_step + j * column_step. */
typedef struct {
    char *values, *indices;
    const char *const *rows;
    const ptrdiff_t *columns;
    size_t row_count, column_count, pixels, lanes;
    ptrdiff_t pixel_stride;
    bool halving, wide_indices;
    const uint32_t *origins;
    uint32_t pixel_step, row_step, column_step;
    int64_t base;
} px_pool_row;

/* The inverse, for windows that tile the target. Tap (i, j) lies at target + i * row_stride + j *
 * column_stride; when `doubling`, there are two columns and lanes are two elements apart. */
typedef struct {
    const char *values, *indices;
    char *target;
    ptrdiff_t row_stride, column_stride, pixel_stride;
    size_t row_count, column_count, pixels, lanes;
    bool doubling, wide_indices;
    const uint32_t *origins;
    uint32_t pixel_step, row_step, column_step, base;
    uint64_t gap;
} px_unpool_row;

/* ((value + snap) - snap) * gain + offset. Gain and offset hold one number each when `uniform`, else one per
 * element. */
typedef struct {
    const float *gain, *offset;
    float snap;
    bool uniform;
} px_affine;

/* A dense operand as `count` runs of `length` elements, each to be multiplied by one element of the other. */
typedef struct {
    size_t count, length;
    ptrdiff_t b_stride;
} px_runs;

typedef void px_gather_kernel(const px_gather *gather, const px_rows *rows);
typedef void px_bilinear_kernel(const px_bilinear *job);
typedef void px_permute_kernel(const px_permutation *table, const px_rows *rows);
typedef void px_filter_kernel(const px_taps *taps, const px_pass *pass);
typedef void px_product_kernel(char *out, const char *a, const char *b, size_t count,
                               const px_product_spec *spec);
typedef void px_runs_kernel(char *out, const char *a, const char *b, const px_runs *runs,
                            const px_product_spec *spec);

/* Arrays of kernels are indexed by px_type, or by px_width_slot where they only move data. */
typedef struct {
    const char *isa;
    size_t vector_bytes, gather_bytes, pair_run; /* see simd/portable.h */

    /* Fills the tables so that gathered byte i is source byte positions[i]. False with too few windows. */
    bool (*cover)(const px_gather *gather, const int32_t *positions);
    px_gather_kernel *gather;
    /* Target pixel x is source pixel picks[x] - origin. */
    void (*copy_pixels)(const px_rows *rows, const int32_t *picks, int32_t origin, size_t pixels,
                        size_t pixel_bytes);
    void (*spread[4])(char *target, const char *source, ptrdiff_t source_stride, size_t pixels, size_t lanes);
    /* Needs 16 / width rows and as many columns, at least. */
    void (*transpose[3])(const px_rows *rows, size_t columns);

    px_bilinear_kernel *bilinear_fixed[2], *bilinear_float[PX_LANE_TYPES], *bilinear_opencv;
    px_filter_kernel *opencv_rows;
    /* Any taps: into the middle type, out of it, and with no wider type between. */
    px_filter_kernel *fixed_in[2], *fixed_out[2], *fixed_bytes;
    px_filter_kernel *float_in[PX_LANE_TYPES], *float_out[PX_LANE_TYPES], *float_words;
    /* Horizontal ones, PX_FIXED for bytes and else PX_FLOAT. NULL where transposing does better. */
    px_permute_kernel *permute_in[PX_LANE_TYPES], *permute_out[PX_LANE_TYPES];

    void (*to_float[PX_LANE_TYPES])(float *target, const char *source, size_t count, int32_t zero_point);
    void (*from_float[PX_LANE_TYPES])(char *target, const float *source, size_t count,
                                      const px_quantizer *quantizer);
    void (*to_int16[2])(char *target, const char *source, size_t count);
    void (*normalise[PX_LANE_TYPES])(char *target, const char *source, size_t count, px_affine affine);
    /* One channel of uint8 pixels that have up to four. It may read a vector past the last pixel. */
    void (*normalise_channel)(char *target, const char *source, size_t pixels, size_t channels,
                              px_affine affine);

    void (*pool[PX_LANE_TYPES])(const px_pool_row *row); /* none for float16 */
    void (*pool_indexed)(const px_pool_row *row);        /* float32 */
    bool (*unpool[3])(const px_unpool_row *row);         /* false if an index is outside its window */
    /* For windows of any kind, as one run: where each value goes, in bytes from the row's first window row.
     * `origins` is followed by as many offsets of the windows, then of their last columns within them. */
    bool (*locate)(const px_unpool_row *row, int32_t *offsets);

    px_product_kernel *exact[4];              /* operands of that type */
    px_product_kernel *quantized[2];          /* all three of that type, nearest even, no overflow of int32 */
    px_product_kernel *single[PX_LANE_TYPES]; /* all three of that type */
    px_product_kernel *by_float[PX_LANE_TYPES]; /* b is float32 */
    px_product_kernel *complex_single;
    px_runs_kernel *by_runs[PX_LANE_TYPES], *complex_by_runs; /* all three of that type; floats only */
    void (*activate)(char *values, size_t count, const px_product_spec *spec);
} px_kernels;

extern const px_kernels px_portable_kernels, px_avx2_kernels, px_avx512_kernels, px_neon_kernels;

/* Scalar kernels, for int32 and float64 and for what vector lanes cannot hold. */
void px_filter_double(const px_taps *taps, const px_pass *pass, px_type source, px_type target);
px_product_kernel px_exact_product, px_precise_product, px_precise_complex_product;
void px_activate_doubles(double *values, size_t count, const px_product_spec *spec);

#endif
