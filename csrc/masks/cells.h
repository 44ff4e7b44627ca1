/* These functions walk a bilinear plan cell by cell. A cell is the square between four source pixels, and a
 * band is the output rows of one row of cells. Only the two source rows of a band are held, as planes of
 * float32. */
#ifndef PX_CELLS_H
#define PX_CELLS_H

#include "image/reader.h"
#include "masks.h"

typedef struct {
    size_t left, top, right, bottom;
} px_rectangle;

/* These are the tables of one box, for the outputs that lie inside the image. */
typedef struct {
    px_plan plan;
    px_columns x;
    int32_t origin; /* Those outputs read `span` source pixels, from this one on. */
    size_t span;
} px_cells;

/* The geometry must not shrink the width. This returns false without memory, and px_cells_free is safe either
 * way. */
bool px_cells_init(px_cells *cells, const px_geometry *geometry, const px_kernels *kernels);
void px_cells_free(px_cells *cells);

/* This says how source rows become planes of float32 in scratch memory. */
typedef struct {
    const px_kernels *kernels;
    const px_scores *scores;
    size_t span;      /* A row has at most this many pixels. */
    px_reader reader; /* This serves the copy of a row that is not dense. */
    px_buffer staged[2], planes;
} px_staging;

/* Prepares a zeroed staging. This returns false without memory. The caller frees the reader either way. */
bool px_staging_init(px_staging *staging, const px_scores *scores, size_t span, size_t *scratch_bytes);

/* A cursor makes one pass down a rectangle of an item's result. */
typedef struct {
    px_band band;
    bool bounded; /* Both source rows of the band are below PX_SCORE_BOUND, and hold no NaN. */

    const px_staging *staging;
    const px_cells *cells;
    const char *source;
    char *scratch;
    size_t row, bottom; /* These count the plan's outputs, and not the result's rows. */
    int32_t held[2];    /* These source rows are staged. */
    bool held_bounded[2];
} px_band_cursor;

/* `area` is not empty, and counts from the plan's first output, which is the first pixel of `target`. The
 * target's rows go on for `limit` pixels from there. */
px_band_cursor px_start_bands(const px_staging *staging, const px_cells *cells, size_t item,
                              px_rectangle area, px_labels target, size_t limit, char *scratch);
/* Stages the next band, if there is one. */
bool px_next_band(px_band_cursor *cursor);

#endif
