/* These functions traverse the result of a warp. Each band of a cell is cut into runs of one px_run_kind
 * (walk.c). A run is made in blocks, each of which is one tile of the sink (block.c).
 *
 * The kernels never check a tap's bounds. At the source's edge they are given positions that are clamped to
 * where they may read, and the few outputs that were clamped are then recomputed one by one, or padded
 * (edges.c). */
#ifndef PX_WARP_WALK_H
#define PX_WARP_WALK_H

#include "source_windows.h"

/* A block is small enough that its positions and taps stay in the first-level cache. An affine warp stores no
 * positions inside the source, so its blocks can be larger there. */
enum { PX_BLOCK_OUTPUTS = 1024, PX_LARGE_BLOCK_OUTPUTS = 2048 };

typedef enum {
    PX_RUN_INSIDE,
    PX_RUN_IN_WINDOWS, /* The run is far enough inside for the `windows` kernel. */
    PX_RUN_OUTSIDE,
    PX_RUN_ACROSS_EDGE,
    PX_RUN_CLAMPED, /* The run crosses a replicated border, and clamping its positions is enough. */
    PX_RUN_GENERAL  /* Each output is sampled separately, with 64-bit positions. */
} px_run_kind;

/* This is one thread's state, which lives in its scratch memory. */
typedef struct {
    int32_t offsets[PX_LARGE_BLOCK_OUTPUTS + PX_WARP_SLACK],
        fractions[2][PX_LARGE_BLOCK_OUTPUTS + PX_WARP_SLACK];
    int32_t positions[2][PX_BLOCK_OUTPUTS + PX_WARP_SLACK], confined[2][PX_BLOCK_OUTPUTS + PX_WARP_SLACK];
    uint8_t places[PX_BLOCK_OUTPUTS + PX_WARP_SLACK]; /* Each is a px_place_of_taps. */
    px_point points[PX_BLOCK_OUTPUTS];                /* These outputs of the block are made one by one. */
    size_t point_count;
    px_mapping mapping;
    px_windows windows;
    const px_warp_plan *plan;
    size_t item;
    char *scratch;
} px_walk;

/* Makes rows top..bottom of one item. */
void px_warp_rows(const px_warp_plan *plan, size_t item, size_t top, size_t bottom, char *scratch);
void px_make_block(px_walk *walk, const px_area *area, px_run_kind kind);

/* Returns a block's positions, clamped to where the kernels may read, and fills in the walk's `places`. */
px_positions px_clamp_positions(px_walk *walk, const px_positions *positions);
/* Lists as points the outputs that px_clamp_positions moved, unless they are padding. */
void px_list_edge_outputs(px_walk *walk, const px_positions *positions);
/* For a block that no kernel makes, lists as points all the outputs that are not padding, and fills in the
 * walk's `places`. */
void px_list_every_output(px_walk *walk, const px_area *area);
/* Converts a frame's tile, blends the listed points with the constant border, and writes it. */
void px_write_with_border(const px_walk *walk, px_tile *tile);
void px_pad_outside_outputs(const px_walk *walk, const px_area *area);

static inline px_region px_region_of(const px_walk *w, const px_area *area) {
    return (px_region){.item = w->item,
                       .y = (size_t)area->begin[1],
                       .x = (size_t)area->begin[0],
                       .rows = px_side_of(area, 1),
                       .pixels = px_side_of(area, 0)};
}

static inline void px_pad_area(const px_walk *w, px_area area) {
    if (area.begin[0] >= area.end[0] || area.begin[1] >= area.end[1]) return;
    const px_region region = px_region_of(w, &area);
    px_pad(&w->plan->sink, &w->plan->job->target, &region);
}

static inline int32_t px_position_at(const px_positions *p, int axis, size_t column, size_t row) {
    return (int32_t)((uint32_t)p->columns[axis][row * p->stride + column] + (uint32_t)p->rows[axis][row]);
}

#endif
