/* What unpool.c, which walks the rows, shares with scatter.c. */
#ifndef PX_UNPOOL_H
#define PX_UNPOOL_H

#include "windows.h"

typedef enum {
    DOUBLING, /* Windows are two columns of one channel, which the kernel interleaves. */
    PIXELS,   /* There are many channels, so each tap of a window is a dense run. */
    PHASES,   /* Each column of the windows is made as a run, and a gather interleaves them. */
    SCATTER   /* For any windows, the target is cleared, and each value stored in its place. */
} unpool_kind;

struct px_unpooler {
    const px_kernels *kernels;
    px_pool_spec spec;
    px_depth depth;
    unpool_kind kind;
    bool across_planes;
    size_t pixel_bytes;
    int64_t first, count; /* These pooled columns have their windows wholly inside the target. */
    bool narrow_indices;  /* Every index fits int32. */
    uint32_t *origins;    /* See px_unpool_row. A scatter without this table is scalar. */
    px_gather interleave;
};

typedef struct {
    const px_unpooler *unpooler;
    px_images values, indices, target;
    px_type index_type;
    int64_t first_item, items; /* The images hold this part of the batch. */
    px_atomic missed;
    bool locates; /* The scatter can use the `locate` kernel, whose offsets are int32. */
} unpooling;

/* One pooled row, or several that are done in one call. Their windows cover target rows top..bottom. This
 * task may write only rows from..to. */
typedef struct {
    const char *values, *indices;
    char *target; /* This is row 0 of the image. */
    int64_t top, bottom, from, to;
    int64_t base; /* This is the index of row `top`. */
} window_row;

bool px_prepare_scatter(px_unpooler *unpooler);
/* px_scatter stores the values of pooled columns begin..end, and px_scatter_row those of the whole row. Both
 * return false if an index is outside its window. */
bool px_scatter(const unpooling *job, const window_row *row, int64_t begin, int64_t end);
bool px_scatter_row(const unpooling *job, const window_row *row, px_unpool_row *call, char *scratch);

#endif
