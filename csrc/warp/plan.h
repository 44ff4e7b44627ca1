/* A plan says how the images of one job are sampled: with which kernels, where those are safe, and into which
 * sink. It does not depend on the transforms. */
#ifndef PX_WARP_PLAN_H
#define PX_WARP_PLAN_H

#include "image/sink.h"
#include "mapping.h"

/* Channels whose taps lie at the same offsets: those of an array, luma, or one or both planes of chroma. */
typedef struct {
    px_plane plane;             /* of the first item */
    px_sampling_kernel *kernel; /* NULL if only the general path can read the plane */
    const char *kernel_name;
    bool together; /* the kernel takes all the channels at once */
    px_pair_loads loads;
    bool may_use_windows;
    /* The kernel reads past its taps, so these many pixels at each end of each axis are left to the general
     * path. */
    int32_t margins[2][2];
} px_part;

typedef struct {
    const px_warp_job *job;
    const px_kernels *kernels;
    px_part parts[3];
    size_t part_count;
    bool is_fast;             /* every part has a kernel */
    bool may_use_windows;     /* some part may */
    bool is_constant;         /* the border is */
    bool clamping_replicates; /* clamped positions give a replicated border exactly, with no general path */
    px_position_box inside;   /* the positions at which the kernels may read */
    int64_t reach[2][2]; /* on each axis, the first and last position that can have a tap inside the source */
    size_t block_rows;

    px_sink sink;
    /* A frame's colours are blended with a constant border once they are converted. Its edges therefore go
     * through one sink that only converts, and then through another that does the rest. */
    bool fades;
    px_sink_spec converted_spec;
    px_sink converter, finisher;

    size_t workspace, scratch_bytes; /* the first is an offset into scratch memory */
} px_warp_plan;

/* Chooses the kernels. */
void px_plan_parts(px_warp_plan *plan, const px_warp_job *job);
/* Does the rest. False without memory; px_warp_plan_free is safe either way. */
bool px_plan_warp(px_warp_plan *plan, size_t workspace_bytes);
void px_warp_plan_free(px_warp_plan *plan);

static inline bool px_loads_pairs(const px_warp_plan *plan, const px_part *part) {
    return part->kernel == plan->kernels->warp.pairs[plan->job->warping->interpolation == PX_BICUBIC];
}

/* Narrows a box to the positions whose pixel, on one axis of a plane, has that many more before and after it.
 */
static inline void px_narrow_box(px_position_box *box, const px_plane *p, int axis, int32_t before,
                                 int32_t after) {
    const int32_t unit = PX_PIXEL << p->grid.shift[axis];
    box->low[axis] = PX_MAX(box->low[axis], before * unit - p->grid.add[axis]);
    box->high[axis] = PX_MIN(box->high[axis], (p->size[axis] - after) * unit - 1 - p->grid.add[axis]);
}

#endif
