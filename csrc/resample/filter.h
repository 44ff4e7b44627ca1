/* A plan with its route and its tables, ready to filter rows from a source.
 *
 * An image is cut into vertical strips, and a strip is worked through in bands of a few rows, so that what
 * lies between the two passes stays in cache. filter.c builds the tables, walk.c walks the bands, and
 * horizontal.c is the horizontal pass. */
#ifndef PX_RESAMPLE_FILTER_H
#define PX_RESAMPLE_FILTER_H

#include "image/source.h"
#include "route.h"

/* A vertical pass makes this many strided rows at a time. */
enum { PX_STRIDED_ROWS = 2 };

/* A run is the consecutive outputs from the end of the run before up to `end`. They read source pixels
 * low..high. */
typedef struct {
    int32_t end, low, high;
} px_run;

typedef struct {
    size_t begin, end; /* These count output pixels. */
    int32_t origin;    /* They read `span` source pixels, from this one on. */
    size_t span;
    px_gather gather; /* PX_GATHER, PX_PERMUTED and PX_TRANSPOSED each use one of these three. */
    px_permutation permutation;
    px_run *runs;     /* Each run is transposed in one go. */
    size_t inner_end; /* PX_PAIRS passes this on in px_double_row. */
} px_strip;

typedef struct {
    px_taps taps;
    px_types types;
    px_filter_kernel *kernel;
    void *packed; /* It owns the integer weights that `taps` points to. */
} px_axis_filter;

typedef struct {
    const px_kernels *kernels;
    px_plan plan;
    px_route route;
    px_source source;
    size_t channels;
    px_axis_filter vertical, horizontal;
    px_row_step *steps, *x_steps; /* The two-tap kernels take these. */
    px_period period;             /* PX_PERIODIC takes this. */
    px_range paired;              /* Bicubic PX_DOUBLING takes this. */
    px_strip *strips;
    size_t strip_count;
    size_t band;           /* A band has this many rows. */
    size_t staged_band;    /* The source is asked for the rows of at most this many outputs at once. */
    size_t ring, mirrored; /* fill_ring in walk.c explains these counts of rows. */
    size_t column_span;    /* This many source pixels are transposed at a time. */
    /* If the vertical pass reads strided pixels in place, its rows are strided too. They wait in `strided`,
     * and the reader makes them dense. Otherwise the reader has no kernels. */
    px_reader reader;
    px_buffer strided;
    /* These lie in scratch memory. `middle` holds the rows between the passes. The transposed pass has its
     * columns in `columns_in` and `columns_out`, and copies rows too small to transpose through `padded`
     * and `spilled`. */
    px_buffer middle, padded, spilled;
    size_t columns_in, columns_out, scratch_bytes;
} px_filter;

/* Chooses the route for the filter's own plan, and builds its tables. `memory_bound` says that the result is
 * too large for the caches. It returns false without memory, and px_filter_free is safe either way. */
bool px_filter_prepare(px_filter *filter, px_filter_job job, bool memory_bound);
void px_filter_free(px_filter *filter);
/* Counts the heap memory that px_filter_free would give back. */
size_t px_filter_bytes(const px_filter *filter);

/* The state of one thread's walk down a strip. The functions below take no struct by value, because
 * copying one that was just filled in waits for all the stores of earlier rows, which shows on small
 * planes. */
typedef struct {
    const px_filter *filter;
    const px_strip *strip;
    px_source_cursor source;
    char *scratch;
    size_t top, bottom;
    /* The source rows from `ring_origin` up to `filled` have entered the ring. */
    int32_t ring_origin, filled;
    bool overflowed; /* Some sum may have overflowed since the top of the strip. */
} px_filter_cursor;

void px_start_strip(px_filter_cursor *cursor, const px_filter *filter, size_t strip, const px_view *image,
                    size_t top, size_t bottom, char *scratch);
/* Makes the next `count` rows, from `y` on. */
void px_filter_rows(px_filter_cursor *cursor, size_t y, size_t count, char *target, ptrdiff_t target_stride);

/* Recomputes those outputs of the rows just made whose sums overflowed, so that they are finite. It is only
 * for a plan with `saturates` set. */
void px_recompute_overflows(px_filter_cursor *cursor, size_t y, size_t count, char *target,
                            ptrdiff_t target_stride);

/* Builds the horizontal pass's tables, which may change the band. */
bool px_prepare_horizontal(px_filter *filter, size_t widest_span, size_t widest_strip);
/* Describes a row of a strip for PX_PAIRS, all but its sources, their weights and its target. */
px_double_row px_double_row_of(const px_filter *filter, const px_strip *strip);
/* Filters up to a band of rows. Their source starts at the strip's origin. */
void px_filter_horizontally(const px_filter *filter, const px_strip *strip, const px_rows *rows,
                            char *scratch);

#endif
