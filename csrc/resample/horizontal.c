/* The horizontal pass. Its filters are mostly the vertical pass's: the work is to line pixels up as vectors.
 */
#include "resampler.h"

/* Transposed columns should stay in the first-level cache; a filter past the limit is not transposed. */
enum { COLUMN_BYTES = 20480, COLUMN_LIMIT = 4 << 20 };

static bool stays_in_place(const px_axis *x) {
    bool stays = x->taps == 1 && !x->bias;
    for (int32_t o = 1; stays && o < x->outputs; o++) stays = x->first[o] == x->first[0] + o;
    return stays;
}

/* A band fills whole vectors on the way in, and whole blocks on the way out. */
static size_t transposed_band(const px_resampler *r) {
    return PX_MAX(r->kernels->vector_bytes / px_width(r->across.source), 16 / px_width(r->across.target));
}

static px_across_kind choose_kind(const px_resampler *r, size_t span) {
    const px_resample_plan *plan = r->plan;
    const size_t channels = (size_t)r->depth.channels, vector = r->kernels->vector_bytes;
    const size_t pixel_bytes = channels * px_width(r->across.source);
    if (stays_in_place(&plan->x)) return PX_ACROSS_ROW;
    if (plan->arithmetic == PX_DOUBLE) return PX_ACROSS_PIXELS;
    if (plan->arithmetic == PX_COPY)
        return span * pixel_bytes < PX_GATHER_LIMIT && pixel_bytes < vector ? PX_ACROSS_GATHER
                                                                            : PX_ACROSS_PIXELS;
    const bool wide = channels >= (plan->arithmetic == PX_FLOAT ? PX_MIN(vector / 4, 8) : vector / 2);
    return wide || (size_t)plan->x.taps * pixel_bytes * transposed_band(r) > COLUMN_LIMIT
               ? PX_ACROSS_PIXELS
               : PX_ACROSS_TRANSPOSED;
}

static bool gather_nearest(const px_resampler *r, px_strip *strip) {
    const ptrdiff_t pixel = (ptrdiff_t)((size_t)r->depth.channels * px_width(r->plan->source));
    const px_steps picks = {strip->end - strip->begin, pixel, r->plan->x.first + strip->begin};
    return px_gather_grid(&strip->gather, r->kernels, -strip->origin * pixel, PX_ONE_STEP, picks,
                          (size_t)pixel, strip->span * (size_t)pixel);
}

/* Cuts a strip into the longest runs of outputs whose samples fit `column_span`. */
static bool cut_runs(const px_resampler *r, px_strip *strip) {
    const px_axis x = r->plan->x;
    px_run *run = strip->runs = px_allocate(strip->end - strip->begin, sizeof(px_run));
    if (!run) return false;
    *run = (px_run){0, INT32_MAX, 0};
    for (int32_t o = (int32_t)strip->begin; o < (int32_t)strip->end; o++) {
        const px_run alone = {o + 1, x.first[o], x.first[o] + x.count[o]};
        const px_run joined = {o + 1, PX_MIN(run->low, alone.low), PX_MAX(run->high, alone.high)};
        if ((size_t)(joined.high - joined.low) > r->column_span)
            *++run = alone;
        else
            *run = joined;
    }
    return true;
}

static void prepare_transposes(px_resampler *r, size_t span, size_t width) {
    const size_t channels = (size_t)r->depth.channels, in = px_width(r->across.source),
                 out = px_width(r->across.target);
    const size_t outputs = PX_MAX(width * channels, 16 / out);
    const size_t rows = (size_t)(r->plan->vertical_first ? r->plan->y.outputs : r->plan->height);
    /* Taller bands spread the cost of each output over more vectors. */
    for (r->band = transposed_band(r);
         channels * r->band * in < 3 * r->kernels->vector_bytes && 8 * r->band <= rows;)
        r->band *= 2;
    r->table_bytes += (size_t)r->plan->x.outputs * sizeof(px_run);
    r->column_span = PX_MAX(COLUMN_BYTES / (channels * r->band * in), 3 * (size_t)r->plan->x.taps);
    r->column_span = PX_MIN(r->column_span, span);
    r->across.taps.most = r->plan->x.taps;
    r->columns_in = px_reserve(
        &r->scratch_bytes, PX_MAX((r->column_span + (size_t)r->plan->x.taps) * channels * in, 16) * r->band);
    r->columns_out = px_reserve(&r->scratch_bytes, outputs * out * r->band);
    r->staged = px_reserve_rows(r, r->band, r->column_span * channels * in);
    r->spilled = px_reserve_rows(r, r->band, outputs * out);
}

bool px_prepare_across(px_resampler *r, size_t widest_span, size_t widest_strip) {
    r->across_kind = choose_kind(r, widest_span);
    if (r->across_kind == PX_ACROSS_TRANSPOSED && (r->permute = px_choose_permute(r)))
        r->across_kind = PX_ACROSS_PERMUTED, r->band = PX_MAX(r->band, PX_PERMUTED_ROWS);
    if (r->across_kind == PX_ACROSS_TRANSPOSED) prepare_transposes(r, widest_span, widest_strip);
    for (px_strip *strip = r->strips; strip < r->strips + r->strip_count; strip++) {
        if (r->across_kind == PX_ACROSS_GATHER && !gather_nearest(r, strip)) return false;
        if (r->permute && !px_prepare_permute(r, strip)) return false;
        if (r->across_kind == PX_ACROSS_TRANSPOSED && !cut_runs(r, strip)) return false;
    }
    return true;
}

static void across_pixels(const px_resampler *r, const px_strip *strip, px_rows rows) {
    const size_t in = px_width(r->across.source), out = px_width(r->across.target),
                 width = strip->end - strip->begin;
    const size_t pixels = r->across_kind == PX_ACROSS_ROW ? 1 : width;
    const size_t lanes = (size_t)r->depth.channels * (r->across_kind == PX_ACROSS_ROW ? width : 1);
    if (r->plan->arithmetic == PX_COPY) {
        r->kernels->image.copy_pixels(&rows, r->plan->x.first + strip->begin, strip->origin, pixels,
                                      lanes * in);
        return;
    }
    px_pass pass = {
        NULL,         (ptrdiff_t)(lanes * out), NULL, (ptrdiff_t)(lanes * in), strip->origin, UINT32_MAX,
        strip->begin, strip->begin + pixels,    lanes};
    for (size_t i = 0; i < rows.count; i++) {
        pass.source = px_source_row(&rows, i), pass.target = rows.target + (ptrdiff_t)i * rows.target_stride;
        px_run_filter(&r->across, &pass);
    }
}

static void copy_rows(const px_resampler *r, px_rows rows, size_t bytes) {
    static const int32_t first = 0;
    r->kernels->image.copy_pixels(&rows, &first, 0, 1, bytes);
}

/* Transposes source pixels low..high of the rows. The kernel needs a square of 16-byte rows at least. */
static void make_columns(const px_resampler *r, px_rows rows, size_t low, size_t high, char *scratch) {
    const size_t in = px_width(r->across.source), pixel_bytes = (size_t)r->depth.channels * in;
    const size_t bytes = (high - low) * pixel_bytes, padded = PX_MAX(bytes, 16);
    rows.source += low * pixel_bytes;
    const bool too_small = rows.count * in < 16 || bytes < padded;
    /* A tile takes a quarter of each line, so rows that evict each other would be read four times. */
    if (too_small || rows.count / 2 > px_rows_cached(rows.source_stride)) {
        rows.target = scratch + r->staged.offset, rows.target_stride = r->staged.stride;
        if (too_small) memset(rows.target, 0, 16 / in * (size_t)r->staged.stride);
        copy_rows(r, rows, bytes);
        rows.source = rows.target, rows.source_stride = rows.target_stride;
    }
    rows.target = scratch + r->columns_in, rows.target_stride = (ptrdiff_t)(r->band * in),
    rows.count = PX_MAX(rows.count, 16 / in);
    r->kernels->image.transpose[px_width_slot(in)](&rows, padded / in);
}

static void make_rows(const px_resampler *r, px_rows rows, size_t elements, char *scratch) {
    const size_t out = px_width(r->across.target), padded = PX_MAX(elements, 16 / out);
    const bool direct = elements == padded && rows.count * out >= 16;
    px_rows columns = {rows.target,
                       rows.target_stride,
                       scratch + r->columns_out,
                       (ptrdiff_t)(r->band * out),
                       NULL,
                       padded,
                       0};
    if (!direct) columns.target = scratch + r->spilled.offset, columns.target_stride = r->spilled.stride;
    r->kernels->image.transpose[px_width_slot(out)](&columns, PX_MAX(rows.count, 16 / out));
    rows.source = columns.target, rows.source_stride = columns.target_stride;
    if (!direct) copy_rows(r, rows, elements * out);
}

static void across_transposed(const px_resampler *r, const px_strip *strip, px_rows rows, char *scratch) {
    const size_t lanes = (size_t)r->depth.channels * r->band;
    px_pass pass = {.target_stride = (ptrdiff_t)(lanes * px_width(r->across.target)),
                    .source = scratch + r->columns_in,
                    .source_stride = (ptrdiff_t)(lanes * px_width(r->across.source)),
                    .wrap = UINT32_MAX,
                    .lanes = lanes};
    /* The rest of a short band is filtered too, and leftovers there could be slow, subnormal floats. */
    if (rows.count < r->band && px_is_float(r->across.source))
        memset(scratch + r->columns_in, 0, r->column_span * (size_t)pass.source_stride);
    const px_run *run = strip->runs;
    for (pass.begin = strip->begin; pass.begin < strip->end; pass.begin = pass.end, run++) {
        make_columns(r, rows, (size_t)(run->low - strip->origin), (size_t)(run->high - strip->origin),
                     scratch);
        pass.origin = run->low, pass.end = (size_t)run->end;
        pass.target = scratch + r->columns_out + (pass.begin - strip->begin) * (size_t)pass.target_stride;
        px_run_filter(&r->across, &pass);
    }
    make_rows(r, rows, (strip->end - strip->begin) * (size_t)r->depth.channels, scratch);
}

void px_across(const px_resampler *r, const px_strip *strip, px_rows rows, char *scratch) {
    if (r->across_kind == PX_ACROSS_GATHER)
        r->kernels->image.gather(&strip->gather, &rows);
    else if (r->permute)
        r->permute(&strip->permutation, &rows);
    else if (r->across_kind == PX_ACROSS_TRANSPOSED)
        across_transposed(r, strip, rows, scratch);
    else
        across_pixels(r, strip, rows);
}
