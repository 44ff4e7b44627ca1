/* The route: which loops and kernels run a plan. Every route gives the same bytes. */
#ifndef PX_ROUTE_H
#define PX_ROUTE_H

#include "passes.h"
#include "period.h"

/* How the rows are walked. */
typedef enum {
    PX_PICK,             /* nearest: each output row is one source row */
    PX_PICK_PLANES,      /* the same on many small planes, each of which one table moves whole */
    PX_TWO_TAP,          /* both passes in one kernel */
    PX_ROW_MAJOR,        /* the same, along rows rather than down columns (a feature) */
    PX_MEANS,            /* means of 3x3 or 4x4 bytes are taken everywhere in a row, and then picked */
    PX_VERTICAL_FIRST,   /* a band of rows is filtered vertically, then horizontally */
    PX_HORIZONTAL_FIRST, /* source rows are filtered into a ring, which the vertical pass reads */
} px_walker;

/* How the horizontal pass fills its vectors. */
typedef enum {
    PX_ROWS,       /* nothing moves sideways: a row is one long pixel */
    PX_PIXELS,     /* with the channels of a pixel */
    PX_GATHER,     /* one or two taps, by table lookup */
    PX_COARSE,     /* the same for bytes whose weights are whole 64ths, so that the pass rounds nothing */
    PX_PERIODIC,   /* the same with no tables, where one shuffle serves the whole of a sweep */
    PX_HALVE,      /* two equal taps, by loads that take the channels apart (a feature) */
    PX_DOUBLING,   /* twice the width: one tap by zipping, or four on a float32 plane by shifted loads */
    PX_PERMUTED,   /* any taps, by permuting registers (a feature) */
    PX_TRANSPOSED, /* with the same pixel of a band's rows */
} px_horizontal;

typedef struct {
    px_arithmetic arithmetic;
    px_walker walker;
    px_horizontal horizontal;
    bool by_lane;       /* both passes take the filters that multiply by a lane (a feature) */
    bool across_planes; /* many small planes become the channels of one, and go back */
} px_route;

PX_INLINE bool px_fuses_passes(px_route route) {
    return route.walker == PX_TWO_TAP || route.walker == PX_ROW_MAJOR;
}

PX_INLINE bool px_gathers(px_route route) {
    return route.horizontal == PX_GATHER || route.horizontal == PX_COARSE;
}

/* What the choice depends on. */
typedef struct {
    const px_kernels *kernels;
    const px_plan *plan;
    px_pattern pixels; /* as stored */
    size_t strip;      /* the most outputs in one */
    size_t planes;     /* that may be run together: with dense rows, unpadded, and planar in the target too */
    bool contiguous;   /* in those planes, and in the target's */
    size_t height, width; /* of the source */
} px_filter_job;

px_route px_choose_route(const px_filter_job *job);
/* How many outputs a strip should have, so that what lies between the passes stays in cache. */
size_t px_strip_width(const px_plan *plan, size_t channels);
void px_name_route(char name[PX_NAME_BYTES], const px_kernels *kernels, px_route route);

#endif
