/* A route says which loops and kernels run a plan. Every route gives the same bytes. */
#ifndef PX_ROUTE_H
#define PX_ROUTE_H

#include "passes.h"
#include "period.h"

/* How the rows are walked. docs/architecture.md gives what each walker and each horizontal pass gains. */
typedef enum {
    PX_PICK,             /* Each output row comes from one source row, as in nearest. */
    PX_PICK_PLANES,      /* The same for many small planes, each of which one gather moves whole. */
    PX_TWO_TAP,          /* One kernel does both passes, and walks down columns. */
    PX_ROW_MAJOR,        /* The same, but it walks along rows (AVX2). */
    PX_MEANS,            /* Means of 3x3 or 4x4 bytes are taken everywhere in a row, and then picked. */
    PX_VERTICAL_FIRST,   /* A band of rows is filtered vertically, and then horizontally. */
    PX_HORIZONTAL_FIRST, /* Source rows are filtered into a ring, which the vertical pass reads. */
} px_walker;

/* How the horizontal pass fills its vectors. */
typedef enum {
    PX_ROWS,     /* Nothing moves sideways, so a row is treated as one long pixel. */
    PX_PIXELS,   /* A vector holds the channels of one pixel. */
    PX_GATHER,   /* Table lookups fetch one or two taps for each of several outputs. */
    PX_COARSE,   /* The same for bytes whose weights are whole 64ths, which need no rounding. */
    PX_PERIODIC, /* The same where the taps repeat, so that one shuffle serves a whole row (AVX2). */
    PX_HALVE,    /* Two equal taps are summed by pairwise additions (NEON). */
    PX_BOXES,    /* The same for the means of 3x3 or 4x4 bytes, which then need no gather (NEON). */
    PX_DOUBLING, /* The width doubles: nearest zips a vector with itself, and bicubic takes shifted loads. */
    PX_PERMUTED, /* Permutes of registers fetch any number of taps (AVX2 and AVX-512). */
    PX_PAIRS, /* One or two taps in float64 are loaded for each output. A vertical pass before it is fused. */
    PX_TRANSPOSED, /* A vector holds the same pixel of several rows. */
} px_horizontal;

typedef struct {
    px_arithmetic arithmetic;
    px_walker walker;
    px_horizontal horizontal;
    bool by_lane;       /* Both passes use NEON's own fixed-point filters. */
    bool across_planes; /* Many small planes are transposed into the channels of one image, and back. */
} px_route;

PX_INLINE bool px_fuses_passes(px_route route) {
    return route.walker == PX_TWO_TAP || route.walker == PX_ROW_MAJOR;
}

PX_INLINE bool px_gathers(px_route route) {
    return route.horizontal == PX_GATHER || route.horizontal == PX_COARSE;
}

/* Says whether a route can read a source's rows in place even though their pixels are not dense. A gather
 * looks its samples up in any order. A vertical pass that comes first treats every element of a row alike,
 * gaps included, so the pixels can be made dense after it, when there are fewer rows. That pays if the gaps
 * are small, as in a mirrored image or in three channels of four. */
PX_INLINE bool px_reads_strided(px_route route, const px_pattern *p) {
    const size_t stride = px_magnitude(p->pixel_stride), bytes = p->channels * p->width;
    if (route.walker != PX_VERTICAL_FIRST || route.horizontal == PX_PAIRS)
        return route.horizontal == PX_PERIODIC || (px_gathers(route) && route.walker != PX_MEANS);
    return p->pixel_stride != (ptrdiff_t)bytes && stride >= bytes && 3 * stride <= 4 * bytes &&
           stride % p->width == 0 && (p->channels == 1 || px_magnitude(p->channel_stride) == p->width);
}

/* What is to be filtered, which is all that the choice of a route depends on. */
typedef struct {
    const px_kernels *kernels;
    const px_plan *plan;
    px_pattern pixels; /* This is how the source's pixels lie in memory. */
    size_t strip;      /* A strip has at most this many outputs. */
    /* This many planes may be run together, which needs dense rows, no padding and a planar target. */
    size_t planes;
    bool contiguous;      /* Those planes, and the target's, have no gaps between their rows. */
    size_t height, width; /* This is the size of the source. */
    size_t supplied;      /* This is the `supplied` of px_source. */
} px_filter_job;

px_route px_choose_route(const px_filter_job *job);
/* Says whether either axis may be filtered first, for the same bytes. That is so if nothing is rounded
 * between the passes, or if the result is an exact mean. Both axes' weights then have the same fraction bits.
 */
bool px_passes_commute(const px_plan *plan);
/* How many outputs a strip should have, so that what lies between the passes stays in cache. */
size_t px_strip_width(const px_plan *plan, size_t channels);
void px_name_route(char name[PX_NAME_BYTES], const px_kernels *kernels, px_route route);

#endif
