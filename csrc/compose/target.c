#include "target.h"

static ptrdiff_t distance(const px_view *from, const px_view *to) {
    return (ptrdiff_t)((uintptr_t)to->data - (uintptr_t)from->data);
}

static px_plane_packing packing_of(const px_canvas *canvas, const px_view *planes) {
    const px_view *y = &planes[0], *u = &planes[1], *v = &planes[2];
    if (canvas->planes == 1 || u->row_stride != v->row_stride || u->pixel_stride != v->pixel_stride)
        return PX_SEPARATE_PLANES;
    if (u->pixel_stride == 2 && px_magnitude(distance(u, v)) == 1) return PX_PAIRED_CHROMA;
    const bool shares_rows = canvas->halved[1] && !canvas->halved[0] && y->row_stride == u->row_stride;
    return shares_rows && y->pixel_stride == 2 && u->pixel_stride == 4 && distance(u, v) == 2 &&
                   px_magnitude(distance(y, u)) == 1
               ? PX_PACKED_YUV
               : PX_SEPARATE_PLANES;
}

static bool is_dense(const px_target *t, size_t plane) {
    return px_has_dense_rows(&t->planes[plane], t->canvas->channels + t->canvas->has_alpha, 1);
}

static px_view corner_of(const px_target *t, size_t plane, px_span span) {
    return px_view_along(t->canvas, t->planes[plane], px_span_in(t->canvas, plane, span).begin);
}

/* Returns a view whose two channels are the samples of two views with the same strides. */
static px_view pair_of(px_view first, px_view second) {
    first.channel_stride = distance(&first, &second);
    return first;
}

/* Lists the copies that take a band from scratch memory to the target, and returns how many there are. */
static size_t list_stores(const px_target *t, px_span span, px_block stores[PX_MOST_STORES], char *scratch) {
    const px_canvas *canvas = t->canvas;
    px_block each[3];
    size_t count = 0;
    for (size_t i = 0; i < canvas->planes; i++) {
        const px_sides sides = px_sides_of(canvas, i, px_span_in(canvas, i, span));
        each[i] = (px_block){corner_of(t, i, span),
                             px_view_in(scratch, canvas->has_alpha ? &t->joined : &t->staged[i]),
                             1,
                             canvas->channels + canvas->has_alpha,
                             sides.rows,
                             sides.pixels,
                             false};
        const bool is_alone = t->packing == PX_SEPARATE_PLANES || (t->packing == PX_PAIRED_CHROMA && !i);
        if (is_alone && !is_dense(t, i)) stores[count++] = each[i];
    }
    if (t->packing == PX_SEPARATE_PLANES) return count;

    const px_view joined = px_view_in(scratch, &t->joined), pairs = {joined.data, 0, 1, joined.row_stride, 2};
    stores[count++] =
        (px_block){t->packing == PX_PACKED_YUV ? pairs : pair_of(each[1].target, each[2].target),
                   pair_of(each[1].source, each[2].source),
                   1,
                   2,
                   each[1].rows,
                   each[1].pixels,
                   false};
    if (t->packing == PX_PAIRED_CHROMA) return count;

    stores[count++] = (px_block){pair_of(each[0].target, each[1].target),
                                 pair_of(each[0].source, joined),
                                 1,
                                 2,
                                 each[0].rows,
                                 each[0].pixels,
                                 false};
    /* The last V of an odd width has no luma beside it. */
    const size_t last = each[2].pixels - 1;
    stores[count] = (px_block){px_view_at(each[2].target, 0, 0, last),
                               px_view_at(each[2].source, 0, 0, last),
                               1,
                               1,
                               each[2].rows,
                               1,
                               false};
    return count + each[0].pixels % 2;
}

bool px_target_init(px_target *t, const px_composition *c, size_t longest, px_workload *w) {
    const px_canvas *canvas = t->canvas = &c->canvas;
    const px_span span = {0, longest};
    t->kernels = px_active_kernels(), t->planes = c->target.planes,
    t->packing = packing_of(canvas, t->planes);
    for (size_t i = 0; i < canvas->planes; i++) {
        px_sides sides = px_sides_of(canvas, i, px_span_in(canvas, i, span));
        /* Luma is padded to an even width, so that its stride equals that of the chroma pairs that it is
         * interleaved with. */
        if (!i) sides.pixels += sides.pixels % 2;
        t->is_staged[i] = canvas->has_alpha || !is_dense(t, i);
        if (t->is_staged[i]) t->staged[i] = px_reserve_band(&w->scratch_bytes, sides, canvas->channels, 1);
        if (!i && (t->packing == PX_PACKED_YUV || (canvas->has_alpha && !is_dense(t, 0))))
            t->joined = px_reserve_band(&w->scratch_bytes, sides, canvas->channels + canvas->has_alpha, 1);
        w->work += (double)(sides.rows * sides.pixels * canvas->channels) * canvas->size[0] / (double)longest;
    }
    /* Preparing a copy reads only its strides, but C needs a real address in place of the scratch memory. */
    px_block stores[PX_MOST_STORES];
    for (size_t i = 0, count = list_stores(t, span, stores, (char *)t); i < count; i++)
        if (!px_prepare_copy(&t->readers[i], t->kernels, &stores[i])) return false;
    for (size_t i = 0; i < PX_MOST_STORES; i++) t->readers[i].kernels = t->kernels;
    return true;
}

void px_target_free(px_target *t) {
    for (size_t i = 0; i < PX_MOST_STORES; i++) px_reader_free(&t->readers[i]);
}

void px_open_band(const px_target *t, px_span span, px_view planes[3], char *scratch) {
    for (size_t i = 0; i < t->canvas->planes; i++)
        planes[i] = t->is_staged[i] ? px_view_in(scratch, &t->staged[i]) : corner_of(t, i, span);
}

void px_close_band(const px_target *t, px_span span, char *scratch) {
    if (t->canvas->has_alpha) {
        const px_view from = px_view_in(scratch, &t->staged[0]);
        const px_view to = is_dense(t, 0) ? corner_of(t, 0, span) : px_view_in(scratch, &t->joined);
        const px_sides sides = px_sides_of(t->canvas, 0, span);
        t->kernels->compose.add_alpha(
            &(px_rows){to.data, to.row_stride, from.data, from.row_stride, NULL, sides.rows, 0},
            sides.pixels);
    }
    px_block stores[PX_MOST_STORES];
    for (size_t i = 0, count = list_stores(t, span, stores, scratch); i < count; i++)
        px_copy_block(&t->readers[i], &stores[i]);
}
