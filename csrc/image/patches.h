/* The sink's addresses in a target of patches. px_patching gives the order of the patches. */
#ifndef PX_PATCHES_H
#define PX_PATCHES_H

#include "copy.h"

/* A piece is the part of a region that lies in one patch. */
typedef struct {
    size_t y, x, rows, pixels; /* Its corner is counted from the region's. */
    px_view view;              /* This starts at its corner, in the first of its repeats. */
} px_piece;

/* Moves to the region's next piece, row by row, and says whether there is one. The first call takes a piece
 * of zeros. `origin` is the view of the image's first patch. */
PX_INLINE bool px_next_piece(px_piece *piece, const px_patching *patching, const px_image *target,
                             px_view origin, size_t top, size_t left, size_t rows, size_t pixels) {
    const uint32_t side = (uint32_t)patching->side, merge = (uint32_t)patching->merge;
    if ((piece->x += piece->pixels) == pixels) piece->x = 0, piece->y += piece->rows;
    if (piece->y == rows) return false;
    const uint32_t y = (uint32_t)(top + piece->y), x = (uint32_t)(left + piece->x);
    const uint32_t row = y / side, column = x / side;
    const size_t block = (size_t)(row / merge) * (size_t)target->blocks_across + column / merge;
    const size_t patch = (block * merge + row % merge) * merge + column % merge;
    piece->rows = PX_MIN(side - y % side, rows - piece->y);
    piece->pixels = PX_MIN(side - x % side, pixels - piece->x);
    origin.data += (ptrdiff_t)patch * target->patch_stride;
    piece->view = px_view_at(origin, 0, y % side, x % side);
    return true;
}

#endif
