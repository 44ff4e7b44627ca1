/* These functions walk a bilinear plan cell by cell. A cell is the square between four source pixels, and a
 * band is the output rows of one row of cells. Only the two source rows of a band are held, as planes of
 * float32. */
#ifndef PX_CELLS_H
#define PX_CELLS_H

#include "image/reader.h"
#include "masks.h"

/* This is the plan for one box. Its outputs are those inside the image. */
typedef struct {
    px_plan plan;
    size_t top, left, rows, columns; /* Those outputs fill this rectangle of the result. */
    px_columns x;
    int32_t origin; /* They read `span` source pixels, from this one on. */
    size_t span;
    /* Where outputs skip pixels, each gets a cell of its own, which starts at this pixel. A staged row then
     * holds all left taps, and then all right ones. */
    const int32_t *picks;
} px_cells;

/* Items are planned a group at a time, which bounds the memory of their tables. */
enum { PX_MOST_PLANS = 16 };

typedef struct {
    const px_kernels *kernels;
    const px_scores *scores;
    size_t classes, height, width; /* The height and the width are the result's. */
    size_t first, count;           /* These items make up the group. */
    px_cells plans[PX_MOST_PLANS];
    px_reader reader;  /* This reads one class from a row that is not dense. */
    size_t most_cells; /* No plan has more cells in a row. */
    px_buffer staged[2], unpicked, planes;
    size_t scratch_bytes;
} px_group;

/* Calls `run` for each group of the items in turn, and once even if there are none. */
px_status px_each_group(const px_scores *scores, px_status (*run)(const px_group *group, void *context),
                        void *context);

PX_INLINE const px_cells *px_cells_of(const px_group *group, size_t item) {
    return &group->plans[group->scores->box_each ? item - group->first : 0];
}

/* A cursor makes one pass down a rectangle of an item's result. */
typedef struct {
    px_band band;
    bool bounded; /* Both source rows of the band are below PX_SCORE_BOUND, and hold no NaN. */

    const px_group *group;
    const px_cells *cells;
    const char *source;
    char *scratch;
    size_t row, bottom; /* These count the plan's outputs, and not the result's rows. */
    int32_t held[2];    /* These source rows are staged. */
    bool held_bounded[2];
} px_band_cursor;

/* `area` is x0, y0, x1, y1 in the result, whose image is `target`. What lies outside the source is left out.
 */
px_band_cursor px_start_bands(const px_group *group, size_t item, const size_t area[4], px_labels target,
                              char *scratch);
/* Stages the next band, if there is one. */
bool px_next_band(px_band_cursor *cursor);

#endif
