/* The records and tables that the host packs for the kernels that resample. include/packing.h describes them,
 * and their offsets count words from the start of their block. */
#include "passes.h"

typedef global const uint *Words;

typedef struct __attribute__((aligned(16))) {
    uint planes, number, luma_plan, chroma_plan;
} Item;

typedef struct {
    long buffer, start, item_stride, channel_stride, row_stride, pixel_stride, low, high;
} Plane;

typedef struct {
    Pass pass;
    int corner, taps;
    uint spans, weights;
} Axis;

enum { UNSTAGED, GATHERED, IN_PACKS };

typedef struct {
    int staging, rows, pixels, across;
    uint reaches, packs, packs_inverse, cells, cells_inverse;
} Tiles;

/* These are the first members of px_arithmetic. All later ones compute in floats. */
enum { COPY, FIXED_POINT, OPENCV };

typedef struct {
    Axis y, x;
    int arithmetic, vertical_first;
    Tiles tiles;
} Plan;

/* Every record starts at a multiple of 16 bytes. */
#define RECORD(type, words, at) ((global const type *)((words) + (at)))

/* These are macros, because the original may lie in global memory or in the Job. */
#define COPY_AXIS(to, from)                                                                                  \
    (COPY_PASS((to).pass, (from).pass), (to).corner = (from).corner, (to).taps = (from).taps,                \
     (to).spans = (from).spans, (to).weights = (from).weights)
#define COPY_PLANE(to, from)                                                                                 \
    ((to).buffer = (from).buffer, (to).start = (from).start, (to).item_stride = (from).item_stride,          \
     (to).channel_stride = (from).channel_stride, (to).row_stride = (from).row_stride,                       \
     (to).pixel_stride = (from).pixel_stride, (to).low = (from).low, (to).high = (from).high)

INLINE void read_plan(Plan *to, global const Plan *from) {
    COPY_AXIS(to->y, from->y), COPY_AXIS(to->x, from->x);
    to->arithmetic = from->arithmetic, to->vertical_first = from->vertical_first;
    to->tiles.staging = from->tiles.staging, to->tiles.rows = from->tiles.rows;
    to->tiles.pixels = from->tiles.pixels, to->tiles.across = from->tiles.across;
    to->tiles.reaches = from->tiles.reaches;
    to->tiles.packs = from->tiles.packs, to->tiles.packs_inverse = from->tiles.packs_inverse;
    to->tiles.cells = from->tiles.cells, to->tiles.cells_inverse = from->tiles.cells_inverse;
}

/* Plane 0 is an array, or a frame's luma. */
INLINE uint plan_of(global const Item *item, int plane) {
    return plane ? item->chroma_plan : item->luma_plan;
}

/* Reads one of an item's planes, and moves its `start` from the first image of the batch to the item's
 * own. */
INLINE void read_plane(Plane *to, Words words, global const Item *item, int plane) {
    COPY_PLANE(*to, RECORD(Plane, words, item->planes)[plane]);
    to->start += item->number * to->item_stride;
}

/* Whether the row or column `at` of the result shows the image, rather than padding. */
INLINE bool covers(const Axis *axis, int at) { return (uint)(at - axis->corner) < (uint)axis->pass.outputs; }

/* The tables of one axis. `spans` and `weights` count entries of their own types from the start of the block,
 * since one index from one pointer is the cheapest address. */
typedef struct {
    Pass pass;
    uint spans, weights;
    Words words;
} Taps;

INLINE void set_taps(Taps *taps, const Axis *axis, Words words) {
    COPY_PASS(taps->pass, axis->pass);
    taps->spans = axis->spans / 2, taps->weights = axis->weights / (sizeof(word) / 4), taps->words = words;
}

/* Sets the taps of the two passes, in the order in which they run. */
INLINE void set_passes(Taps *first, Taps *second, const Plan *plan, bool vertical_first, Words words) {
    set_taps(first, &plan->x, words), set_taps(second, &plan->y, words);
    if (vertical_first) set_taps(first, &plan->y, words), set_taps(second, &plan->x, words);
}

/* An output's first sample, and its count of samples. */
INLINE int2 span_of(const Taps *taps, int output) {
    return ((global const int2 *)taps->words)[taps->spans + output];
}

INLINE word weight(const Taps *taps, int output, int t) {
    return ((global const word *)taps->words)[taps->weights + (uint)(t + 1) * taps->pass.outputs + output];
}
INLINE word bias(const Taps *taps, int output) { return weight(taps, output, -1); }
