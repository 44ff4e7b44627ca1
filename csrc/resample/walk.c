/* The walkers, each of which makes some rows of a strip. */
#include "filter.h"

/* Makes the source rows of output rows begin..end readable. */
static px_rows rows_for(px_filter_cursor *c, size_t begin, size_t end) {
    int32_t low = 0, high = 0;
    if (c->filter->source.capacity) px_samples_read(&c->filter->plan.y, begin, end, &low, &high);
    return px_source_rows(&c->source, low, high);
}

static void walk_picks(px_filter_cursor *c, size_t y, px_rows out) {
    const px_filter *f = c->filter;
    const px_rows in = rows_for(c, y, y + out.count);
    const px_rows rows = {.target = out.target,
                          .target_stride = out.target_stride,
                          .source = in.source,
                          .source_stride = in.source_stride,
                          .picks = f->plan.y.first + y,
                          .count = out.count,
                          .following = f->source.capacity ? 0 : c->bottom - y - out.count};
    px_filter_horizontally(f, c->strip, &rows, c->scratch);
}

static px_two_tap_kernel *two_tap_kernel(const px_filter *f) {
    const px_resample_slots *slots = &f->kernels->resample;
    const px_types types = {f->plan.source, f->plan.result};
    if (f->route.horizontal == PX_HALVE) return slots->halve;
    if (f->route.walker == PX_ROW_MAJOR) return PX_SLOT(slots->row_major, f->plan.arithmetic, types);
    return PX_SLOT(f->route.horizontal == PX_PIXELS ? slots->two_tap_pixels : slots->two_tap_gather,
                   f->plan.arithmetic, types);
}

static void walk_two_taps(px_filter_cursor *c, size_t y, px_rows out) {
    const px_filter *f = c->filter;
    const px_rows in = rows_for(c, y, y + out.count);
    const px_two_tap job = {.target = out.target,
                            .target_stride = out.target_stride,
                            .source = in.source,
                            .source_stride = in.source_stride,
                            .steps = f->steps,
                            .x_steps = f->x_steps,
                            .gather = px_gathers(f->route) ? &c->strip->gather : NULL,
                            .period = &f->period,
                            .top = y,
                            .bottom = y + out.count,
                            .left = c->strip->begin,
                            .right = c->strip->end,
                            .channels = f->channels,
                            .band_rows = PX_MIN(f->band, px_rows_cached(out.target_stride)),
                            .origin = c->strip->origin,
                            .kept = c->scratch + f->middle.offset,
                            .follows = y > c->top};
    two_tap_kernel(f)(&job);
}

static void walk_means(px_filter_cursor *c, size_t y, px_rows out) {
    const px_filter *f = c->filter;
    px_rows in = rows_for(c, y, y + out.count);
    in.picks = f->plan.y.first + y, in.count = out.count;
    if (f->route.horizontal == PX_BOXES) {
        in.target = out.target, in.target_stride = out.target_stride;
        f->kernels->resample.average_boxes(&in, c->strip->end - c->strip->begin, f->channels, f->plan.x.taps);
        return;
    }
    out.source = in.target = c->scratch + f->middle.offset;
    out.source_stride = in.target_stride = f->middle.stride;
    f->kernels->resample.take_means(&in, c->strip->span, f->channels, f->plan.x.taps);
    px_filter_horizontally(f, c->strip, &out, c->scratch);
}

static void walk_double_pairs(px_filter_cursor *c, size_t y, px_rows out) {
    const px_filter *f = c->filter;
    const px_axis *axis = &f->plan.y;
    px_double_row row = px_double_row_of(f, c->strip);
    for (size_t o = y; o < y + out.count; o++) {
        const px_rows in = rows_for(c, o, o + 1);
        row.rows = axis->count[o], row.weights = (const double *)axis->weights + o * (size_t)axis->taps;
        for (int32_t r = 0; r < row.rows; r++)
            row.sources[r] = in.source + (axis->first[o] + r) * in.source_stride;
        row.target = out.target + (ptrdiff_t)(o - y) * out.target_stride;
        f->kernels->resample.blend_doubles[f->plan.source][f->plan.result](&row);
    }
}

/* With AVX-512, a vertical pass over bytes waits for the caches more than it computes. So it takes the rows
 * in parts, narrow enough that the lines which neighbouring outputs share stay in the first-level cache. */
static void filter_vertically(const px_filter *f, const px_pass *whole) {
    /* One output reads about READ_BYTES of a part. Parts are whole steps of the kernel. */
    enum { READ_BYTES = 20000, NARROWEST = 1152, STEP = 3 * 64 };
    const px_axis_filter *v = &f->vertical;
    const bool cuts = f->kernels->vector_bytes == 64 && f->plan.arithmetic == PX_FIXED;
    const size_t width = cuts ? PX_MAX(READ_BYTES / v->taps.stride / STEP * STEP, NARROWEST) : whole->lanes;
    px_pass part = *whole;
    for (size_t at = 0; at < whole->lanes; at += part.lanes) {
        part.lanes = whole->lanes - at < width + width / 2 ? whole->lanes - at : width;
        part.source = whole->source + at * px_width(v->types.source),
        part.target = whole->target + at * px_width(v->types.target);
        v->kernel(&v->taps, &part);
    }
}

static void walk_vertical_first(px_filter_cursor *c, size_t y, px_rows out) {
    const px_filter *f = c->filter;
    const bool strided = f->reader.kernels;
    const size_t span = c->strip->span, most = strided ? PX_STRIDED_ROWS : f->staged_band;
    px_pass pass = {.target_stride = strided ? f->strided.stride : f->middle.stride,
                    .wrap = UINT32_MAX,
                    .lanes = strided ? px_reach_of(&f->source.seen, span).bytes / f->source.seen.width
                                     : span * f->channels};
    out.source = c->scratch + f->middle.offset, out.source_stride = f->middle.stride;
    for (pass.begin = y; pass.begin < y + out.count; pass.begin = pass.end) {
        pass.end = pass.begin + PX_MIN(most, y + out.count - pass.begin);
        const px_rows in = rows_for(c, pass.begin, pass.end);
        char *middle = px_row_in(c->scratch, f->middle, pass.begin - y);
        pass.source = in.source, pass.source_stride = in.source_stride;
        pass.target = strided ? px_row_in(c->scratch, f->strided, 0) : middle;
        filter_vertically(f, &pass);
        for (size_t i = 0; strided && i < pass.end - pass.begin; i++)
            px_read(&f->reader, middle + (ptrdiff_t)i * f->middle.stride,
                    px_row_in(c->scratch, f->strided, i) - px_reach_of(&f->reader.pattern, span).lowest,
                    span);
    }
    px_filter_horizontally(f, c->strip, &out, c->scratch);
}

/* Source rows enter the ring a band at a time. Its first `mirrored` slots repeat past its end, so that an
 * output's taps are always consecutive. With a ring of 8, bands of 4 and 3 taps, once rows 0 to 11 have
 * entered:
 *
 *     slot    0  1   2   3   4  5  6  7 | 8  9
 *     row     8  9  10  11   4  5  6  7 | 8  9
 *                                     '-------'  the taps of an output that starts at row 7
 */
static void fill_ring(px_filter_cursor *c) {
    const px_filter *f = c->filter;
    const size_t slot = (size_t)(c->filled - c->ring_origin) & (f->ring - 1),
                 stride = (size_t)f->middle.stride;
    const size_t count = PX_MIN(f->band, (size_t)(c->source.end - c->filled));
    px_rows rows = px_source_rows(&c->source, c->filled, c->filled + (int32_t)count);
    rows.source += c->filled * rows.source_stride, rows.count = count;
    rows.following = f->source.capacity ? 0 : (size_t)(c->source.end - c->filled) - count;
    rows.target = c->scratch + f->middle.offset + slot * stride, rows.target_stride = f->middle.stride;
    px_filter_horizontally(f, c->strip, &rows, c->scratch);
    if (slot < f->mirrored)
        memcpy(rows.target + f->ring * stride, rows.target, PX_MIN(count, f->mirrored - slot) * stride);
    c->filled += (int32_t)count;
}

static void walk_horizontal_first(px_filter_cursor *c, size_t y, px_rows out) {
    const px_filter *f = c->filter;
    const px_taps *taps = &f->vertical.taps;
    px_pass pass = {.target_stride = out.target_stride,
                    .source = c->scratch + f->middle.offset,
                    .source_stride = f->middle.stride,
                    .origin = c->ring_origin,
                    .wrap = (uint32_t)f->ring - 1,
                    .lanes = (c->strip->end - c->strip->begin) * f->channels};
    for (pass.begin = y; pass.begin < y + out.count; pass.begin = pass.end) {
        while (c->filled < taps->first[pass.begin] + taps->count[pass.begin]) fill_ring(c);
        for (pass.end = pass.begin + 1;
             pass.end < y + out.count && taps->first[pass.end] + taps->count[pass.end] <= c->filled;)
            pass.end++;
        pass.target = out.target + (ptrdiff_t)(pass.begin - y) * out.target_stride;
        f->vertical.kernel(taps, &pass);
    }
}

void px_start_strip(px_filter_cursor *c, const px_filter *f, size_t strip, const px_view *image, size_t top,
                    size_t bottom, char *scratch) {
    const px_strip *s = &f->strips[strip];
    int32_t low = 0, high = 0;
    if (f->source.capacity || f->route.walker == PX_HORIZONTAL_FIRST)
        px_samples_read(&f->plan.y, top, bottom, &low, &high);
    c->filter = f, c->strip = s, c->scratch = c->source.scratch = scratch, c->top = top, c->bottom = bottom;
    c->ring_origin = c->filled = low, c->overflowed = false;
    c->source.source = &f->source, c->source.view = image, c->source.left = (size_t)s->origin;
    c->source.pixels = s->span, c->source.end = high, c->source.low = c->source.high = 0;
    c->source.supplier = NULL;
}

void px_filter_rows(px_filter_cursor *c, size_t y, size_t count, char *target, ptrdiff_t target_stride) {
    const px_filter *f = c->filter;
    const px_walker walker = f->route.walker;
    const bool gathers_means = walker == PX_MEANS && px_gathers(f->route);
    const size_t most = walker == PX_VERTICAL_FIRST     ? f->band
                        : walker == PX_HORIZONTAL_FIRST ? SIZE_MAX
                        : gathers_means                 ? PX_MIN(f->band, f->staged_band)
                                                        : f->staged_band;
    for (size_t done = 0; done < count;) {
        const px_rows part = {.target = target + (ptrdiff_t)done * target_stride,
                              .target_stride = target_stride,
                              .count = PX_MIN(most, count - done)};
        switch (walker) {
        case PX_ROW_MAJOR:
        case PX_TWO_TAP: walk_two_taps(c, y + done, part); break;
        case PX_MEANS: walk_means(c, y + done, part); break;
        case PX_VERTICAL_FIRST:
            (f->route.horizontal == PX_PAIRS ? walk_double_pairs : walk_vertical_first)(c, y + done, part);
            break;
        case PX_HORIZONTAL_FIRST: walk_horizontal_first(c, y + done, part); break;
        default: walk_picks(c, y + done, part);
        }
        done += part.count;
    }
    if (f->plan.saturates) px_recompute_overflows(c, y, count, target, target_stride);
}
