/* A band is a run of consecutive rows of the upright image, viewed in the target's stored orientation. The
 * kernels therefore run along the target's memory, and need not handle rotation or mirroring. Bands are
 * counted in memory order too. In a target rotated by a quarter turn, a band is a run of stored columns. */
#ifndef PX_BAND_H
#define PX_BAND_H

#include "compose.h"
#include "image/copy.h"

/* This is the stretch of a plane from `begin` to `end`, along the axis that the bands divide. */
typedef struct {
    size_t begin, end;
} px_span;

/* This is the size of a band as it is stored: its rows, and the pixels in each. */
typedef struct {
    size_t rows, pixels;
} px_sides;

/* Converts a span of full-resolution pixels to a span of a plane, which may be subsampled. The span must
 * start at an even pixel. */
PX_INLINE px_span px_span_in(const px_canvas *canvas, size_t plane, px_span pixels) {
    const bool halved = plane && canvas->halved[canvas->turned];
    return (px_span){pixels.begin >> halved, (pixels.end + halved) >> halved};
}

PX_INLINE size_t px_upright_width(const px_canvas *canvas, size_t plane) {
    const bool halved = plane && canvas->halved[!canvas->turned];
    return ((size_t)canvas->size[1] + halved) >> halved;
}

PX_INLINE px_sides px_sides_of(const px_canvas *canvas, size_t plane, px_span span) {
    const size_t length = span.end - span.begin, width = px_upright_width(canvas, plane);
    return canvas->turned ? (px_sides){width, length} : (px_sides){length, width};
}

/* Advances a stored view by `distance` along the axis that the bands divide. */
PX_INLINE px_view px_view_along(const px_canvas *canvas, px_view view, size_t distance) {
    return canvas->turned ? px_view_at(view, 0, 0, distance) : px_view_at(view, 0, distance, 0);
}

/* This describes dense rows in scratch memory. The view has no `data`, since each thread has its own
 * scratch. */
typedef struct {
    size_t offset;
    px_view view;
} px_scratch_rows;

PX_INLINE px_scratch_rows px_reserve_band(size_t *scratch_bytes, px_sides sides, size_t channels,
                                          size_t width) {
    const px_buffer rows = px_reserve_rows(scratch_bytes, sides.rows, sides.pixels * channels * width);
    return (px_scratch_rows){rows.offset,
                             {NULL, 0, (ptrdiff_t)width, rows.stride, (ptrdiff_t)(channels * width)}};
}

PX_INLINE px_view px_view_in(char *scratch, const px_scratch_rows *rows) {
    px_view view = rows->view;
    view.data = scratch + rows->offset;
    return view;
}

PX_INLINE bool px_has_dense_rows(const px_view *view, size_t channels, size_t width) {
    return view->pixel_stride == (ptrdiff_t)(channels * width) &&
           (channels == 1 || view->channel_stride == (ptrdiff_t)width);
}

#endif
