/* Looks up each label's alpha and colour, a few rows at a time, so that they can be mixed as an image is. */
#ifndef PX_PAINTS_H
#define PX_PAINTS_H

#include "band.h"

typedef struct {
    const px_kernels *kernels;
    const px_painting *painting;
    size_t channels; /* A colour has this many bytes. */
    bool packed;     /* The colour's bytes are interleaved in one plane. */
    size_t rows;     /* This many rows are looked up at a time. It is even. */
    px_label_tables tables;
    px_scratch_rows narrowed, found[4];
} px_paint_finder;

/* Prepares a zeroed finder for bands of up to those sides. */
void px_paint_finder_init(px_paint_finder *finder, const px_composition *composition, px_sides band,
                          size_t *scratch_bytes);

/* Sets `found` to the alphas, and then to each plane of the colours, all at the labels' resolution. */
void px_find_paints(const px_paint_finder *finder, px_view labels, px_sides sides, px_view found[4],
                    char *scratch);

#endif
