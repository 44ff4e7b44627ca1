/* A mapping says where the outputs of one image lie in the source, for any kind of transform. It works on one
 * cell of the result at a time. Pairs are (x, y) in this folder, and positions are in 65536ths of a pixel. */
#ifndef PX_MAPPING_H
#define PX_MAPPING_H

#include "runtime/runtime.h"
#include "warp.h"

/* The result is cut into square cells, those into bands of rows, and a band into runs of strips. Each starts
 * at a multiple of its size. */
enum { PX_LARGEST_CELL = 256, PX_BAND_ROWS = 16, PX_STRIP_COLUMNS = 32 };

/* An area is the rectangle of outputs from `begin` up to `end`. */
typedef struct {
    int32_t begin[2], end[2];
} px_area;

PX_INLINE size_t px_side_of(const px_area *area, int axis) {
    return (size_t)(area->end[axis] - area->begin[axis]);
}

/* Returns the first multiple of `size` after `at`, or `end` if that comes first. `size` is a power of two. */
PX_INLINE int32_t px_next_cut(int32_t at, int32_t size, int32_t end) {
    return PX_MIN((at | (size - 1)) + 1, end);
}

/* This bounds the change in position from one output to the next, across (0) or down (1). */
typedef struct {
    float low[2][2], high[2][2]; /* These are indexed by that direction, and then by the position's axis. */
} px_position_steps;

/* All positions of an area lie from low to high, before they are clamped. */
typedef struct {
    double low[2], high[2];
    px_position_steps steps; /* These count pixels. */
    bool has_gaps;           /* Some outputs have no position, since a map is not finite there. */
    bool wraps;              /* Some may overflow int32, and px_positions_in does not clamp them. */
} px_position_range;

/* This holds the least and greatest values of the two maps in one strip of one band, ignoring NaN. */
typedef struct px_map_bounds {
    float low[2], high[2];
    px_position_steps steps;
    bool has_gaps;
} px_map_bounds;

PX_INLINE void px_widen_bounds(px_map_bounds *all, const px_map_bounds *more) {
    all->has_gaps |= more->has_gaps;
    for (int axis = 0; axis < 2; axis++) {
        all->low[axis] = PX_MIN(more->low[axis], all->low[axis]);
        all->high[axis] = PX_MAX(more->high[axis], all->high[axis]);
        for (int k = 0; k < 2; k++) {
            all->steps.low[k][axis] = PX_MIN(more->steps.low[k][axis], all->steps.low[k][axis]);
            all->steps.high[k][axis] = PX_MAX(more->steps.high[k][axis], all->steps.high[k][axis]);
        }
    }
}

typedef enum { PX_AFFINE, PX_PERSPECTIVE, PX_MAPS } px_mapping_kind;

typedef struct {
    px_mapping_kind kind;
    const px_warp_job *job;
    const px_transform *transform;
    const px_kernels *kernels;
    int32_t bias, side;
    px_area kept, entered;
    double affine[2][3]; /* This is the matrix in 65536ths of a pixel, with the bias added. */
    px_position_steps steps;
    px_cell cell;
    int32_t row_terms[2][PX_BAND_ROWS];
    /* These hold the terms that depend only on the column, for each column of the entered area. An affine
     * transform uses the first, and a perspective one the second. */
    int32_t column_terms[2][PX_LARGEST_CELL + PX_WARP_SLACK];
    float column_sums[3][PX_LARGEST_CELL + PX_WARP_SLACK];
} px_mapping;

void px_start_mapping(px_mapping *mapping, const px_warp_job *job, const px_kernels *kernels, size_t item);
/* The calls below are for outputs of the area that was entered last, which must lie in one cell. */
void px_enter_cell(px_mapping *mapping, const px_area *area);
px_position_range px_range_of(const px_mapping *mapping, const px_area *area);
/* Finds the positions of an area, which must lie within one band, and whose range must not wrap. They may be
 * stored in `room`. Unless all are `inside` the source, the positions of a perspective or of maps are
 * clamped, to limits a little wider than those of warp.h. */
px_positions px_positions_in(px_mapping *mapping, const px_area *area, bool inside, px_dense_positions room);
px_next_maps px_maps_below(const px_mapping *mapping, const px_area *area);
/* Finds the position of one output, in a source of any size. It returns false if a map is not finite
 * there. */
bool px_position_of(const px_mapping *mapping, int32_t x, int32_t y, int64_t position[2]);

/* Positions are clamped to this many pixels outside the source. */
enum { PX_CLAMPED_OUTSIDE = 4 };
PX_INLINE int32_t px_source_side(const px_warp_job *job, int axis) { return axis ? job->height : job->width; }

#endif
