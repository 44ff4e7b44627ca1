/* What pooling and unpooling share. */
#ifndef PX_POOL_WINDOWS_H
#define PX_POOL_WINDOWS_H

#include "image/gather.h"
#include "pool.h"

PX_INLINE int64_t px_image_index(const px_numbering *numbering, const px_depth *depth, size_t index) {
    return (int64_t)index / depth->planes * numbering->item +
           (int64_t)index % depth->planes * numbering->channel;
}

/* How many pooled rows from y on, before `end`, have windows that lie wholly inside. At least one. */
PX_INLINE int64_t px_rows_alike(px_window w, int64_t y, int64_t end) {
    const int64_t start = y * w.stride - w.before, room = w.full - start - w.window;
    return start < 0 || room < 0 ? 1 : PX_MIN(room / w.stride + 1, end - y);
}

#endif
