/* A plan says how the images of one job are sampled: with which kernels, where those are safe, and into which
 * sink. It does not depend on the transforms. */
#ifndef PX_WARP_PLAN_H
#define PX_WARP_PLAN_H

#include "image/sink.h"
#include "mapping.h"

/* A part is a set of channels whose taps lie at the same offsets: an array's channels, or luma, or one or
 * both planes of chroma. */
typedef struct {
    px_plane plane;             /* This is the plane of the first item. */
    px_sampling_kernel *kernel; /* This is NULL if only the general path can read the plane. */
    const char *kernel_name;
    bool together; /* The kernel takes all the channels at once. */
    px_pair_loads loads;
    bool may_use_windows;
    /* The kernel reads past its taps, so this many pixels at each end of each axis are left to the general
     * path. */
    int32_t margins[2][2];
} px_part;

typedef struct {
    const px_warp_job *job;
    const px_kernels *kernels;
    px_part parts[3];
    size_t part_count;
    bool is_fast;             /* Every part has a kernel. */
    bool may_use_windows;     /* At least one part may use windows. */
    bool is_constant;         /* The border is PX_CONSTANT. */
    bool clamping_replicates; /* Clamping the positions gives a replicated border exactly. */
    px_position_box inside;   /* The kernels may read at these positions. */
    /* On each axis, these are the first and the last position that can have a tap inside the source. */
    int64_t reach[2][2];
    size_t block_rows;

    px_sink sink;
    /* A frame's colours are blended with a constant border once they are converted. Its edges therefore go
     * through one sink that only converts, and then through another that does the rest. */
    bool blends_border;
    px_sink_spec converted_spec;
    px_sink converter, finisher;

    size_t workspace, scratch_bytes; /* `workspace` is the offset of a px_walk in scratch memory. */
} px_warp_plan;

/* Divides the source into parts, and chooses a kernel for each. It allocates nothing. */
void px_plan_parts(px_warp_plan *plan, const px_warp_job *job);
/* Completes the plan after px_plan_parts, by preparing the sinks and laying out scratch memory. It returns
 * false if memory runs out, and px_warp_plan_free is safe either way. */
bool px_plan_warp(px_warp_plan *plan, size_t workspace_bytes);
void px_warp_plan_free(px_warp_plan *plan);

static inline bool px_loads_pairs(const px_warp_plan *plan, const px_part *part) {
    return part->kernel == plan->kernels->warp.pairs[plan->job->warping->interpolation == PX_BICUBIC];
}

/* Narrows a box, on one axis, to the positions whose pixel in the plane has at least `before` pixels before
 * it and `after` pixels after it. */
static inline void px_narrow_box(px_position_box *box, const px_plane *p, int axis, int32_t before,
                                 int32_t after) {
    const int32_t unit = PX_PIXEL << p->grid.shift[axis];
    box->low[axis] = PX_MAX(box->low[axis], before * unit - p->grid.add[axis]);
    box->high[axis] = PX_MIN(box->high[axis], (p->size[axis] - after) * unit - 1 - p->grid.add[axis]);
}

#endif
