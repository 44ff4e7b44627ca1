/* What pooling and unpooling share. */
#ifndef PX_POOL_WINDOWS_H
#define PX_POOL_WINDOWS_H

#include "image/reader.h"
#include "image/small_planes.h"
#include "pool.h"

PX_INLINE px_plane_size px_full_size(const px_pool_spec *s) { return (px_plane_size){s->y.full, s->x.full}; }
PX_INLINE px_plane_size px_pooled_size(const px_pool_spec *s) {
    return (px_plane_size){s->y.pooled, s->x.pooled};
}

/* Returns the pooling index of the first element of image number `index`. Images are numbered as in
 * px_image_at. */
PX_INLINE int64_t px_image_index(const px_numbering *numbering, const px_depth *depth, int64_t first_item,
                                 size_t index) {
    return (first_item + (int64_t)index / depth->planes) * numbering->item +
           (int64_t)index % depth->planes * numbering->channel;
}

/* Counts the consecutive pooled rows from y on, before `end`, whose windows need no padding. A row that
 * needs some counts as 1. */
PX_INLINE int64_t px_rows_alike(px_window w, int64_t y, int64_t end) {
    const int64_t start = y * w.stride - w.before, room = w.full - start - w.window;
    return start < 0 || room < 0 ? 1 : PX_MIN(room / w.stride + 1, end - y);
}

#endif
