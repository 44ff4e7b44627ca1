/* Copies a block of pixels between any two memory layouts, on the calling thread. Sources, sinks and px_copy
 * all move their pixels this way. The copy writes no byte but the target's elements. It may read the gaps
 * between the source's elements, but never past the first or the last of a row. */
#ifndef PX_COPY_H
#define PX_COPY_H

#include "image.h"
#include "reader.h"

/* A block has `rows` of `pixels`, each of which has `channels` elements of `width` bytes. The source and the
 * target must not overlap. Their item strides are not used. */
typedef struct {
    px_view target, source;
    size_t width, channels, rows, pixels;
    bool swapped; /* The first and the third channel change places. */
} px_block;

/* Prepares the reader that makes copies of such blocks fast. Only the block's sizes and strides are used. A
 * block with other strides or sizes is still copied correctly. This returns false without memory, and
 * px_reader_free is safe either way. */
bool px_prepare_copy(px_reader *reader, const px_kernels *kernels, const px_block *block);
void px_copy_block(const px_reader *reader, const px_block *block);

PX_INLINE px_view px_view_at(px_view view, size_t channel, size_t y, size_t x) {
    view.data += (ptrdiff_t)channel * view.channel_stride + (ptrdiff_t)y * view.row_stride +
                 (ptrdiff_t)x * view.pixel_stride;
    return view;
}

PX_INLINE px_view px_item_of(px_view view, size_t item) {
    view.data += (ptrdiff_t)item * view.item_stride;
    return view;
}

/* Says whether a view's rows lie closer together in memory than its pixels, as in a transposed image. */
PX_INLINE bool px_runs_down(const px_view *view) {
    return view->row_stride && px_magnitude(view->row_stride) < px_magnitude(view->pixel_stride);
}

PX_INLINE px_view px_transposed(px_view v) {
    return (px_view){v.data, v.item_stride, v.channel_stride, v.pixel_stride, v.row_stride};
}

#endif
