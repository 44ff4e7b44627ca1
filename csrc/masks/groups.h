/* Plans the items of a call, a group at a time, which bounds the memory of their tables. */
#ifndef PX_GROUPS_H
#define PX_GROUPS_H

#include "cells.h"
#include "resized.h"

/* Planning a box takes about as long as moving this many bytes. */
#define PX_BOX_PLANNING_WORK 65536.0

/* This is the plan for one box. It has either cells or a resizer. */
typedef struct {
    px_rectangle inside; /* These outputs lie inside the image. The others are not computed. */
    bool has_cells;
    px_cells cells;
    px_resizer resizer;
} px_box_plan;

typedef struct {
    const px_kernels *kernels;
    const px_scores *scores;
    size_t classes, height, width; /* The height and the width are the result's. */
    size_t first, count;           /* These items make up the group. */
    px_box_plan *plans;
    px_staging staging;  /* This serves all the plans that have cells. */
    size_t resizer;      /* This is the offset of scratch memory for any of the resizers. */
    size_t most_resized; /* This is the most scores of one class that a resizer gives at a time, counting
                            PX_CELL_SLACK more for each row. */
    size_t scratch_bytes;
} px_group;

/* Calls `run` for each group of the items in turn, and once even if there are none. A box uses cells rather
 * than a resizer if it is enlarged enough to give each source pixel at least `fewest_outputs` outputs. */
px_status px_each_group(const px_scores *scores, double fewest_outputs,
                        px_status (*run)(const px_group *group, void *context), void *context);

PX_INLINE const px_box_plan *px_plan_of(const px_group *group, size_t item) {
    return &group->plans[group->scores->box_each ? item - group->first : 0];
}

/* Cuts an area of the result down to the outputs inside the image, and says whether any are left. If so, the
 * area and the target then count from the image's first output. */
bool px_enter_image(const px_box_plan *plan, px_rectangle *area, px_labels *target);

#endif
