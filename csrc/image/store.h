/* The sink's last step: rows of an array's pixels are put in the target's order, normalised and stored. */
#ifndef PX_STORE_H
#define PX_STORE_H

#include "sink.h"

PX_INLINE size_t px_planes_of_pixels(const px_sink *sink) {
    return sink->layout == PX_PLANAR ? sink->pixels.channels : 1;
}

/* Returns the view of a buffer that has this many rows for each plane of the sink's pixels. */
PX_INLINE px_view px_pixels_in(const px_sink *sink, char *scratch, px_buffer buffer, size_t rows) {
    const ptrdiff_t channel_stride =
        sink->layout == PX_PLANAR ? (ptrdiff_t)rows * buffer.stride : (ptrdiff_t)sink->pixels.width;
    return (px_view){scratch + buffer.offset, 0, channel_stride, buffer.stride, sink->pixels.pixel_stride};
}

PX_INLINE size_t px_target_channel(const px_sink *sink, const px_region *region) {
    const bool swaps = sink->layout == PX_ONE_PLANE && sink->spec->swap_rb && !sink->format.swapped;
    return swaps && region->channel < 3 ? 2 - region->channel : region->channel;
}

PX_INLINE px_view px_target_at(const px_sink *sink, const px_image *target, const px_region *region) {
    return px_view_at(px_item_of(target->planes[0], region->item), px_target_channel(sink, region), region->y,
                      region->x);
}

/* Sets the sink's `normalising`, and builds its tables. This returns false without memory. */
bool px_choose_normalising(px_sink *sink);
/* Prepares for rows of up to `longest_row` pixels. This returns false without memory. */
bool px_prepare_storing(px_sink *sink, size_t *scratch_bytes);
/* `channel` is the one of the result at which `target` starts. */
void px_store_rows(const px_sink *sink, px_view target, px_view source, size_t channel, size_t rows,
                   size_t pixels, char *scratch);
void px_pad_rows(const px_sink *sink, px_view corner, size_t channel, size_t rows, size_t pixels);

#endif
