/* A plan made ready for one layout and instruction set.
 *
 * An image is cut into vertical strips, and a strip is worked through in bands of a few rows, so that what
 * lies between the two passes stays in cache. resampler.c sets this up, resample.c walks the bands, across.c
 * is the horizontal pass, with permute.c, and store.c the way out. Two taps on both axes take one pass, which
 * bilinear.c sets up. */
#ifndef PX_RESAMPLER_H
#define PX_RESAMPLER_H

#include "image/gather.h"

/* How the horizontal pass fills its vectors. */
typedef enum {
    PX_ACROSS_ROW,       /* nothing moves sideways: a row is one long pixel */
    PX_ACROSS_PIXELS,    /* with the channels of a pixel */
    PX_ACROSS_GATHER,    /* one or two taps, by table lookup */
    PX_ACROSS_PERMUTED,  /* any taps, by permuting registers */
    PX_ACROSS_TRANSPOSED /* with the same pixel of a band's rows */
} px_across_kind;

/* Outputs up to `end`, which read source pixels low..high. */
typedef struct {
    int32_t end, low, high;
} px_run;

typedef struct {
    size_t begin, end; /* output pixels */
    int32_t origin;    /* the first source pixel that they read */
    size_t span;
    px_gather gather, reorder; /* for the horizontal pass, and for the store stage */
    px_run *runs;              /* that are transposed at a time */
    px_permutation permutation;
} px_strip;

typedef struct {
    px_taps taps;
    px_type source, target;
    px_filter_kernel *kernel; /* NULL for PX_DOUBLE */
    int16_t *packed;          /* owns the integer weights */
} px_filter;

/* A block of scratch rows. */
typedef struct {
    size_t offset;
    ptrdiff_t stride;
} px_buffer;

typedef struct {
    bool active, planar;
    bool picks_channel; /* planes are taken out of the pixels while normalising */
    px_type source, type;
    px_quantizer quantizer;
    int32_t *order; /* one per channel or plane, or NULL */
    float *gain;    /* owns the offsets too; NULL if values stay */
    px_affine affine;
    px_buffer reordered;      /* none if pixels stay as they are */
    size_t floats, converted; /* offsets into scratch */
} px_store;

struct px_resampler {
    const px_kernels *kernels;
    const px_resample_plan *plan;
    px_depth depth;
    px_filter down, across;
    px_across_kind across_kind;
    px_two_tap_kernel *bilinear; /* both passes in one, in place of `down` and `across` */
    px_permute_kernel *permute;  /* in place of `across` */
    px_row_step *steps;
    px_strip *strips;
    size_t strip_count;
    px_gather whole_plane; /* for nearest on many small planes, each taken as one row; else empty */
    size_t band;           /* rows */

    /* A horizontal first pass fills a ring, of which `mirrored` rows repeat past its end. */
    size_t ring, mirrored;

    size_t column_span; /* source pixels transposed at a time */
    px_buffer middle, staged, spilled, finished;
    size_t columns_in, columns_out, scratch_bytes, table_bytes;
    px_store store;
    double work;
};

PX_INLINE void px_run_filter(const px_filter *filter, const px_pass *pass) {
    filter->kernel(&filter->taps, pass);
}

/* The source samples that outputs begin..end read, as low..high. Trimmed zero weights make `first` step back
 * at times. */
PX_INLINE void px_samples_read(const px_axis *axis, size_t begin, size_t end, int32_t *low, int32_t *high) {
    int32_t lowest = INT32_MAX, highest = 0;
    for (size_t o = begin; o < end; o++) {
        lowest = PX_MIN(lowest, axis->first[o]);
        highest = PX_MAX(highest, axis->first[o] + axis->count[o]);
    }
    *low = lowest, *high = highest;
}

/* Rows are padded to cache lines, and off the strides at which they would evict each other. */
PX_INLINE px_buffer px_reserve_rows(px_resampler *r, size_t rows, size_t row_bytes) {
    size_t stride = px_round_up(row_bytes, PX_CACHE_LINE);
    if (stride % 512 == 0) stride += PX_CACHE_LINE;
    return (px_buffer){px_reserve(&r->scratch_bytes, rows * stride), (ptrdiff_t)stride};
}

/* How many rows a column can run down before they evict each other from a cache with eight ways of 4 KB.
 * Only strides near a multiple of 2 KB set a limit that matters, but tensors often have them. */
PX_INLINE size_t px_rows_cached(ptrdiff_t stride) {
    const size_t bytes = (size_t)(stride < 0 ? -stride : stride);
    for (size_t rows = 8, period = 4096; period >= 2048; rows *= 2, period /= 2)
        if (bytes > period / 2 && (bytes + period / 128) % period <= period / 64) return rows;
    return SIZE_MAX;
}

/* NULL where the plan needs the general passes. */
px_two_tap_kernel *px_choose_bilinear(const px_resampler *resampler);
bool px_prepare_bilinear(px_resampler *resampler);

/* NULL where the samples of a vector of outputs lie too far apart. */
px_permute_kernel *px_choose_permute(px_resampler *resampler);
bool px_prepare_permute(px_resampler *resampler, px_strip *strip);

/* Picks the kind of horizontal pass, which may change the band, and builds its tables. */
bool px_prepare_across(px_resampler *resampler, size_t widest_span, size_t widest_strip);
/* Filters up to a band of rows. Their source starts at the strip's origin. */
void px_across(const px_resampler *resampler, const px_strip *strip, px_rows rows, char *scratch);

bool px_prepare_whole_planes(px_resampler *resampler);
/* False, having done nothing, unless the job suits that table. */
bool px_copy_whole_planes(const px_resample_job *job, size_t begin, size_t end);

bool px_prepare_store(px_resampler *resampler, const px_store_spec *spec, size_t widest_strip);
void px_free_store(px_store *store);
/* The rows' target is where their first channel goes. */
void px_store_rows(const px_resampler *resampler, const px_resample_job *job, const px_strip *strip,
                   size_t plane, px_rows rows, char *scratch);

#endif
