/* The geometry that pooling and unpooling share. A work-item takes LANES elements of a pooled row: channels
 * of one pixel or, when PAIRED, the pixels of a plane whose windows are adjacent pairs. */
#include "grid.h"

/* Compilers leave nested loops rolled, even those over the commonest window, 2x2. */
#define EACH_STEP(i, range) _Pragma("unroll 2") for (int i = range.x; i < range.y; i++)

typedef struct {
    int full, pooled, window, stride, before;
    int clipped; /* some window or stride crosses an edge */
} Window;

typedef struct {
    index item, channel, row, column;
} Numbering;

typedef struct {
    Grid grid;
    Window y, x;
    Numbering numbering;
    Type type, index_type;
} Pooling;

typedef struct {
    int y, x;      /* in the pooled tensor */
    index channel; /* within the pixel */
    index image;
    index origin;    /* the number of lane 0's element (0, 0) */
    index lane_step; /* what each further lane adds to a number */
} Place;

INLINE Place place_of(const Pooling *p, index number) {
    const Cell cell = cell_of(p->grid, number);
    index x = cell.column * LANES, channel = split(&x, p->grid.channels);
    const Place place = {cell.row,
                         x,
                         channel,
                         cell.image,
                         cell.item * p->numbering.item + (cell.plane + channel) * p->numbering.channel,
                         PAIRED ? 2 * p->numbering.column : p->numbering.channel};
    return place;
}

/* Where an output's window starts: perhaps in the padding, or past the end of a size that is too small. */
INLINE int start_of(Window w, int output) {
    return w.clipped ? (int)min((long)output * w.stride - w.before, (long)w.full) : output * w.stride;
}

/* The first of `length` steps from `start` that is inside the image, and the end. */
INLINE int2 inside(Window w, int start, int length) {
    return w.clipped ? (int2)(max(-start, 0), min(length, w.full - start)) : (int2)(0, length);
}

INLINE index number_at(const Pooling *p, Place place, int y, int x) {
    return place.origin + y * p->numbering.row + x * p->numbering.column;
}

INLINE index full_offset(const Pooling *p, Place place, int y, int x) {
    return ((place.image * p->y.full + y) * p->x.full + x) * p->grid.channels.value + place.channel;
}

INLINE index pooled_offset(const Pooling *p, Place place, int y, int x) {
    return ((place.image * p->y.pooled + y) * p->x.pooled + x) * p->grid.channels.value + place.channel;
}
