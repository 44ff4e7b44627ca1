/* The horizontal pass. It mostly uses the vertical pass's kernels, so the work here is to line pixels up
 * as vectors. */
#include "filter.h"
#include "permute.h"

/* Transposed columns should stay in the first-level cache. */
enum { COLUMN_BYTES = 20480 };

/* Cuts a strip into the longest runs of outputs whose samples fit `column_span`. */
static bool cut_runs(const px_filter *f, px_strip *strip) {
    const px_axis x = f->plan.x;
    px_run *run = strip->runs = px_allocate(strip->end - strip->begin, sizeof(px_run));
    if (!run) return false;
    *run = (px_run){0, INT32_MAX, 0};
    for (int32_t o = (int32_t)strip->begin; o < (int32_t)strip->end; o++) {
        const px_run alone = {o + 1, x.first[o], x.first[o] + x.count[o]};
        const px_run joined = {o + 1, PX_MIN(run->low, alone.low), PX_MAX(run->high, alone.high)};
        if ((size_t)(joined.high - joined.low) > f->column_span)
            *++run = alone;
        else
            *run = joined;
    }
    return true;
}

static void prepare_transposes(px_filter *f, size_t span, size_t width) {
    const size_t channels = f->channels, in = px_width(f->horizontal.types.source),
                 out = px_width(f->horizontal.types.target);
    const size_t outputs = PX_MAX(width * channels, 16 / out);
    const size_t rows = (size_t)(f->plan.vertical_first ? f->plan.y.outputs
                                                        : f->plan.y.first[f->plan.y.outputs - 1] -
                                                              f->plan.y.first[0] + f->plan.y.taps);
    /* Taller bands spread the cost of each output over more vectors. */
    for (f->band = px_transposed_band(f->kernels, f->horizontal.types);
         channels * f->band * in < 3 * f->kernels->vector_bytes && 8 * f->band <= rows;)
        f->band *= 2;
    f->column_span = PX_MAX(COLUMN_BYTES / (channels * f->band * in), 3 * (size_t)f->plan.x.taps);
    f->column_span = PX_MIN(f->column_span, span);
    f->horizontal.taps.most = f->plan.x.taps;
    f->columns_in = px_reserve(
        &f->scratch_bytes, PX_MAX((f->column_span + (size_t)f->plan.x.taps) * channels * in, 16) * f->band);
    f->columns_out = px_reserve(&f->scratch_bytes, px_saturated_product(outputs * out, f->band));
    f->padded = px_reserve_rows(&f->scratch_bytes, f->band, f->column_span * channels * in);
    f->spilled = px_reserve_rows(&f->scratch_bytes, f->band, outputs * out);
}

static bool prepare_gather(const px_filter *f, px_strip *strip) {
    const px_pattern *pixels = &f->source.seen;
    if (!px_fuses_passes(f->route))
        return px_gather_pixels(&strip->gather, f->kernels, pixels, strip->span,
                                f->plan.x.first + strip->begin, strip->origin, strip->end - strip->begin);
    const px_pairs pairs = {&f->plan.x,
                            f->plan.arithmetic,
                            f->plan.source,
                            f->route.horizontal == PX_COARSE,
                            f->route.walker == PX_ROW_MAJOR,
                            strip->begin,
                            strip->end,
                            strip->span,
                            strip->origin,
                            *pixels};
    return px_gather_pairs(&strip->gather, f->kernels, &pairs);
}

static size_t inner_end_of(const px_axis *x, const px_strip *strip) {
    size_t o = strip->begin;
    while (o + 1 < strip->end && (size_t)(x->first[o] - strip->origin) + 2 < strip->span) o++;
    return o;
}

bool px_prepare_horizontal(px_filter *f, size_t widest_span, size_t widest_strip) {
    const px_horizontal kind = f->route.horizontal;
    const size_t vector = f->kernels->vector_bytes;
    if (kind == PX_PERMUTED) f->band = PX_MAX(f->band, PX_PERMUTED_BAND_BYTES / vector);
    if (kind == PX_PERIODIC) px_find_period(&f->period, &f->plan.x, &f->source.seen);
    PX_REQUIRE(kind != PX_PERIODIC || f->period.bytes);
    if (kind == PX_DOUBLING && f->route.walker != PX_PICK) f->paired = px_find_doubling(&f->plan.x);
    if (kind == PX_TRANSPOSED) prepare_transposes(f, widest_span, widest_strip);
    for (px_strip *strip = f->strips; strip < f->strips + f->strip_count; strip++) {
        if (px_gathers(f->route) && !prepare_gather(f, strip)) return false;
        if (kind == PX_PAIRS) strip->inner_end = inner_end_of(&f->plan.x, strip);
        if (kind == PX_TRANSPOSED && !cut_runs(f, strip)) return false;
        if (kind == PX_PERMUTED && !px_fill_permutation(&strip->permutation, &f->plan, f->channels,
                                                        vector / 4, strip->begin, strip->end))
            return false;
    }
    return true;
}

static void filter_pixels(const px_filter *f, const px_strip *strip, const px_rows *rows) {
    const size_t in = px_width(f->horizontal.types.source), out = px_width(f->horizontal.types.target),
                 width = strip->end - strip->begin;
    const size_t pixels = f->route.horizontal == PX_ROWS ? 1 : width;
    const size_t lanes = f->channels * (f->route.horizontal == PX_ROWS ? width : 1);
    if (f->route.arithmetic == PX_COPY) {
        f->kernels->image.copy_pixels(rows, f->plan.x.first + strip->begin, strip->origin, pixels,
                                      lanes * px_width(f->plan.source));
        return;
    }
    px_pass pass = {.target_stride = (ptrdiff_t)(lanes * out),
                    .source_stride = (ptrdiff_t)(lanes * in),
                    .origin = strip->origin,
                    .wrap = UINT32_MAX,
                    .begin = strip->begin,
                    .end = strip->begin + pixels,
                    .lanes = lanes};
    for (size_t i = 0; i < rows->count; i++) {
        pass.source = px_source_row(rows, i), pass.target = rows->target + (ptrdiff_t)i * rows->target_stride;
        f->horizontal.kernel(&f->horizontal.taps, &pass);
    }
}

px_double_row px_double_row_of(const px_filter *f, const px_strip *strip) {
    return (px_double_row){.x = f->horizontal.taps,
                           .begin = strip->begin,
                           .end = strip->end,
                           .channels = f->channels,
                           .inner_end = strip->inner_end,
                           .origin = strip->origin};
}

static void filter_pairs(const px_filter *f, const px_strip *strip, const px_rows *rows) {
    static const double one = 1;
    const px_types types = f->horizontal.types;
    px_double_row row = px_double_row_of(f, strip);
    row.rows = 1, row.weights = &one;
    for (size_t i = 0; i < rows->count; i++) {
        row.sources[0] = px_source_row(rows, i),
        row.target = rows->target + (ptrdiff_t)i * rows->target_stride;
        f->kernels->resample.blend_doubles[types.source][types.target](&row);
    }
}

static void copy_rows(const px_filter *f, px_rows rows, size_t bytes) {
    static const int32_t first = 0;
    f->kernels->image.copy_pixels(&rows, &first, 0, 1, bytes);
}

/* Transposes source pixels low..high of the rows. The kernel needs a square of 16-byte rows at least. */
static void make_columns(const px_filter *f, px_rows rows, size_t low, size_t high, char *scratch) {
    const size_t in = px_width(f->horizontal.types.source), pixel_bytes = f->channels * in;
    const size_t bytes = (high - low) * pixel_bytes, padded = PX_MAX(bytes, 16);
    rows.source += low * pixel_bytes;
    const bool too_small = rows.count * in < 16 || bytes < padded;
    /* The transpose reads a quarter of each cache line at a time. Rows that evict each other from the
     * cache would be fetched four times, so they are copied first. */
    if (too_small || rows.count / 2 > px_rows_cached(rows.source_stride)) {
        rows.target = scratch + f->padded.offset, rows.target_stride = f->padded.stride;
        if (too_small) memset(rows.target, 0, 16 / in * (size_t)f->padded.stride);
        copy_rows(f, rows, bytes);
        rows.source = rows.target, rows.source_stride = rows.target_stride;
    }
    rows.target = scratch + f->columns_in, rows.target_stride = (ptrdiff_t)(f->band * in),
    rows.count = PX_MAX(rows.count, 16 / in);
    f->kernels->image.transpose[px_width_slot(in)](&rows, padded / in);
}

/* Transposes the filtered columns back into rows. */
static void make_rows(const px_filter *f, px_rows rows, size_t elements, char *scratch) {
    const size_t out = px_width(f->horizontal.types.target), padded = PX_MAX(elements, 16 / out);
    const bool direct = elements == padded && rows.count * out >= 16;
    px_rows columns = {rows.target,
                       rows.target_stride,
                       scratch + f->columns_out,
                       (ptrdiff_t)(f->band * out),
                       NULL,
                       padded,
                       0};
    if (!direct) columns.target = scratch + f->spilled.offset, columns.target_stride = f->spilled.stride;
    f->kernels->image.transpose[px_width_slot(out)](&columns, PX_MAX(rows.count, 16 / out));
    rows.source = columns.target, rows.source_stride = columns.target_stride;
    if (!direct) copy_rows(f, rows, elements * out);
}

static void filter_transposed(const px_filter *f, const px_strip *strip, px_rows rows, char *scratch) {
    const size_t lanes = f->channels * f->band;
    px_pass pass = {.target_stride = (ptrdiff_t)(lanes * px_width(f->horizontal.types.target)),
                    .source = scratch + f->columns_in,
                    .source_stride = (ptrdiff_t)(lanes * px_width(f->horizontal.types.source)),
                    .wrap = UINT32_MAX,
                    .lanes = lanes};
    /* The unused rows of a short band are filtered too. They are cleared, since leftover bytes could be
     * subnormal floats, which are slow. */
    if (rows.count < f->band && px_is_float(f->horizontal.types.source))
        memset(scratch + f->columns_in, 0, f->column_span * (size_t)pass.source_stride);
    /* Transposing is too quick to hide the wait for its rows, so the kernel prefetches the next band. The
     * columns of all runs have as many bytes as a band, which is one block of memory if the strip spans
     * nearly whole rows. */
    const size_t row_bytes = strip->span * f->channels * px_width(f->horizontal.types.source);
    const bool prefetches =
        rows.following && rows.source_stride > 0 && (size_t)rows.source_stride <= row_bytes + row_bytes / 4;
    const uintptr_t next_band = (uintptr_t)rows.source + rows.count * (uintptr_t)rows.source_stride;
    const px_run *run = strip->runs;
    for (pass.begin = strip->begin; pass.begin < strip->end; pass.begin = pass.end, run++) {
        make_columns(f, rows, (size_t)(run->low - strip->origin), (size_t)(run->high - strip->origin),
                     scratch);
        pass.origin = run->low, pass.end = (size_t)run->end;
        pass.target = scratch + f->columns_out + (pass.begin - strip->begin) * (size_t)pass.target_stride;
        if (prefetches)
            pass.upcoming = next_band + (size_t)(run->low - strip->origin) * (size_t)pass.source_stride -
                            (uintptr_t)pass.source;
        f->horizontal.kernel(&f->horizontal.taps, &pass);
    }
    make_rows(f, rows, (strip->end - strip->begin) * f->channels, scratch);
}

void px_filter_horizontally(const px_filter *f, const px_strip *strip, const px_rows *rows, char *scratch) {
    switch (f->route.horizontal) {
    case PX_GATHER: f->kernels->image.gather(&strip->gather, rows); break;
    case PX_DOUBLING:
        if (f->route.walker == PX_PICK)
            f->kernels->resample.repeat_pixels(rows, strip->span, f->channels * f->source.seen.width);
        else
            f->kernels->resample.double_width(&f->horizontal.taps, f->paired, rows,
                                              (px_range){strip->begin, strip->end}, strip->origin);
        break;
    case PX_PERMUTED:
        PX_SLOT(f->kernels->resample.permute, f->plan.arithmetic, f->horizontal.types)(&strip->permutation,
                                                                                       rows);
        break;
    case PX_PAIRS: filter_pairs(f, strip, rows); break;
    case PX_TRANSPOSED: filter_transposed(f, strip, *rows, scratch); break;
    default: filter_pixels(f, strip, rows);
    }
}
