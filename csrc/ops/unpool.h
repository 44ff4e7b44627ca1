/* What unpool.c, which walks the rows, shares with scatter.c. */
#ifndef PX_OPS_UNPOOL_H
#define PX_OPS_UNPOOL_H

#include "gather.h"

typedef enum {
    DOUBLING, /* one channel, two columns: the kernel interleaves them */
    PIXELS,   /* many channels: each tap is a run */
    PHASES,   /* each column of the windows is made as a run, and a gather interleaves the runs */
    SCATTER
} unpool_kind;

struct px_unpooler {
    const px_kernels *kernels;
    px_pool_spec spec;
    px_depth depth;
    unpool_kind kind;
    size_t pixel_bytes;
    int64_t first, count; /* the pooled columns whose windows lie wholly inside the target */
    uint32_t *origins;
    px_gather interleave;
    /* For a scatter: which tap, counted from 1, lies at each distance from a window's first index. */
    uint8_t *taps;
    uint64_t reach;
};

/* Past LARGEST_PHASED taps, storing one value costs less than choosing for each tap. */
enum { PHASE_LIMIT = 1 << 22, LARGEST_PHASED = 4, MOST_TAPS = 255 };

typedef struct {
    const px_unpooler *unpooler;
    px_images values, indices, target;
    px_type index_type;
    px_atomic missed;
    ptrdiff_t tap_offsets[MOST_TAPS + 1]; /* in the target, from a window's corner */
} unpooling;

/* One pooled row. Its windows cover target rows top..bottom, of which this task writes from..to. */
typedef struct {
    const char *values, *indices;
    char *target; /* row 0 */
    int64_t top, bottom, from, to;
    int64_t base; /* the index of row `top` */
} window_row;

/* Store the values of pooled columns begin..end, or of all. False if an index is outside its window. */
bool px_scatter(const unpooling *job, const window_row *row, int64_t begin, int64_t end);
bool px_scatter_row(const unpooling *job, const window_row *row);

#endif
