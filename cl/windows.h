/* The geometry that pooling and unpooling share. A work-item takes LANES elements of a pooled row: channels
 * of one pixel or, when PAIRED, neighbouring pixels of a plane whose windows are 2 wide and 2 apart. */
#include "grid.h"

/* Without the pragma, compilers leave nested loops rolled, even those over the commonest window, 2x2. */
#define EACH_STEP(i, range) _Pragma("unroll 2") for (int i = range.x; i < range.y; i++)

/* One axis: its lengths before and after pooling, and the window's size, stride and leading padding. */
typedef struct {
    int full, pooled, window, stride, before;
    int clipped; /* Some window or stride crosses an edge. */
} Window;

/* What a step along each axis adds to an element's number, which is what the array of indices holds. */
typedef struct {
    index item, channel, row, column;
} Numbering;

typedef struct {
    Grid grid;
    Window y, x;
    Numbering numbering;
    Type type, index_type;
} Pooling;

/* Where a work-item's first lane lies in the pooled tensor. */
typedef struct {
    int y, x;
    index channel, image;
    index origin;    /* This is the number of the element (0, 0) of that lane's channel. */
    index lane_step; /* Each further lane adds this to an element's number. */
} Place;

INLINE void find_place(Place *place, const Pooling *p, index number) {
    Cell cell;
    find_cell(&cell, &p->grid, number);
    index x = cell.column * LANES, channel = split(&x, &p->grid.channels);
    place->y = cell.row, place->x = x, place->channel = channel, place->image = cell.image;
    place->origin = cell.item * p->numbering.item + (cell.plane + channel) * p->numbering.channel;
    place->lane_step = PAIRED ? 2 * p->numbering.column : p->numbering.channel;
}

/* Where an output's window starts. A start in the padding is negative, and one past the end is the end. */
INLINE int start_of(const Window *w, int output) {
    return w->clipped ? (int)min((long)output * w->stride - w->before, (long)w->full) : output * w->stride;
}

/* Of `length` steps from `start`, the first that is inside the image, and one more than the last. */
INLINE int2 inside(const Window *w, int start, int length) {
    return w->clipped ? make_int2(max(-start, 0), min(length, w->full - start)) : make_int2(0, length);
}

INLINE index number_at(const Pooling *p, const Place *place, int y, int x) {
    return place->origin + y * p->numbering.row + x * p->numbering.column;
}

INLINE index full_offset(const Pooling *p, const Place *place, int y, int x) {
    return ((place->image * p->y.full + y) * p->x.full + x) * p->grid.channels.value + place->channel;
}

INLINE index pooled_offset(const Pooling *p, const Place *place, int y, int x) {
    return ((place->image * p->y.pooled + y) * p->x.pooled + x) * p->grid.channels.value + place->channel;
}
