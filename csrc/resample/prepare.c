/* Making a plan ready to run: kernels, strips and scratch memory. */
#include <stdlib.h>

#include "resampler.h"

/* The most bytes in a row between the passes, and in a band of rows that could be shorter. */
enum { STRIP_BYTES = 16384, BAND_BYTES = 8192 };
/* With nothing between the passes, strips only bound the rows that wait for the store stage. */
enum { BILINEAR_STRIP_BYTES = 1 << 17 };

static bool pack_weights(px_filter *filter, const px_axis *axis) {
    const bool split = filter->source == filter->target;
    const size_t taps = (size_t)axis->taps, stride = px_round_up(taps, 2),
                 total = (size_t)axis->outputs * stride;
    int16_t *high = filter->packed = px_allocate(total, split ? 4 : 2);
    if (!high) return false;
    memset(high, 0, total * (split ? 4 : 2));
    /* Rows that need no padding are copied as one. */
    const size_t rows = taps == stride ? 1 : (size_t)axis->outputs, length = taps == stride ? total : taps;
    for (size_t row = 0; row < rows; row++) {
        const int32_t *from = (const int32_t *)axis->weights + row * taps;
        int16_t *to = high + row * stride;
        for (size_t t = 0; t < length; t++) to[t] = (int16_t)(from[t] >> (split ? PX_LOW_BITS : 0));
        for (size_t t = 0; split && t < length; t++)
            to[total + t] = (int16_t)(from[t] & ((1 << PX_LOW_BITS) - 1));
    }
    filter->taps.weights = high, filter->taps.low_weights = high + total, filter->taps.stride = stride;
    return true;
}

static void choose_filter(px_resampler *r, px_filter *filter, const px_axis *axis, bool first_pass) {
    const px_resample_plan *plan = r->plan;
    filter->source = first_pass ? plan->source : plan->middle;
    filter->target = first_pass ? plan->middle : plan->result;
    filter->taps = (px_taps){axis->first,        axis->count, axis->weights, axis->bias, NULL,
                             (size_t)axis->taps, axis->shift, axis->rounder, 0};
    filter->kernel = plan->arithmetic
                         ? r->kernels->resample.filter[plan->arithmetic][filter->source][filter->target]
                         : NULL;
}

/* Strips are equal, and whole cache lines of the target where they are wide enough. */
static bool cut_strips(px_resampler *r, size_t *widest_span, size_t *widest_strip) {
    const px_resample_plan *plan = r->plan;
    const size_t outputs = (size_t)plan->x.outputs,
                 pixel_bytes = (size_t)r->depth.channels * px_width(plan->middle);
    const size_t middle_pixels = plan->vertical_first ? (size_t)plan->width : outputs;
    size_t width = px_divide_up(outputs, px_divide_up(middle_pixels * pixel_bytes, STRIP_BYTES));
    if (r->bilinear) width = PX_MIN(outputs, px_divide_up(BILINEAR_STRIP_BYTES, pixel_bytes));
    if (width > PX_CACHE_LINE) width = px_round_up(width, PX_CACHE_LINE);
    r->strips = calloc(px_divide_up(outputs, width), sizeof(px_strip));
    if (!r->strips) return false;
    *widest_span = 0, *widest_strip = PX_MIN(width, outputs);
    for (size_t begin = 0; begin < outputs; begin += width) {
        px_strip *strip = &r->strips[r->strip_count++];
        int32_t high;
        strip->begin = begin, strip->end = PX_MIN(begin + width, outputs);
        px_samples_read(&plan->x, strip->begin, strip->end, &strip->origin, &high);
        strip->span = (size_t)(high - strip->origin);
        *widest_span = PX_MAX(*widest_span, strip->span);
    }
    return true;
}

static void prepare_ring(px_resampler *r) {
    const px_axis *y = &r->plan->y;
    int32_t highest = 0, reach = 0;
    for (int32_t o = 0; o < y->outputs; o++) {
        highest = PX_MAX(highest, y->first[o] + y->count[o]);
        reach = PX_MAX(reach, highest - y->first[o]);
    }
    for (r->ring = r->band; r->ring < r->band + (size_t)reach - 1;) r->ring *= 2;
    r->mirrored = (size_t)y->taps - 1;
}

static double estimate_work(const px_resampler *r) {
    const px_resample_plan *plan = r->plan;
    const double height = plan->y.outputs, width = plan->x.outputs;
    const double rows_read = PX_MIN(plan->height, height * plan->y.taps);
    const double products = plan->vertical_first
                                ? height * ((double)plan->width * plan->y.taps + width * plan->x.taps)
                                : width * (rows_read * plan->x.taps + height * plan->y.taps);
    const double moved = rows_read * plan->width + height * width;
    return (double)(r->depth.items * r->depth.planes * r->depth.channels) * (double)px_width(plan->source) *
           (moved + products / 4);
}

static bool prepare_passes(px_resampler *r, size_t span, size_t strip) {
    const px_resample_plan *plan = r->plan;
    choose_filter(r, &r->down, &plan->y, plan->vertical_first);
    choose_filter(r, &r->across, &plan->x, !plan->vertical_first);
    const size_t middle_bytes =
        (plan->vertical_first ? span : strip) * (size_t)r->depth.channels * px_width(plan->middle);
    for (r->band = 2; 2 * r->band * PX_MAX(middle_bytes, PX_CACHE_LINE) <= BAND_BYTES;) r->band *= 2;
    if (!px_prepare_across(r, span, strip)) return false;
    if (plan->arithmetic == PX_COPY) return true;
    if ((plan->arithmetic == PX_FIXED || plan->arithmetic == PX_OPENCV) &&
        !(pack_weights(&r->down, &plan->y) && (r->permute || pack_weights(&r->across, &plan->x))))
        return false;
    if (!plan->vertical_first) prepare_ring(r);
    r->middle = px_reserve_rows(r, plan->vertical_first ? r->band : r->ring + r->mirrored, middle_bytes);
    return true;
}

static bool prepare(px_resampler *r, const px_store_spec *store) {
    size_t span, strip;
    r->bilinear = px_choose_bilinear(r);
    if (!cut_strips(r, &span, &strip) ||
        !(r->bilinear ? px_prepare_bilinear(r) : prepare_passes(r, span, strip)) ||
        !px_prepare_store(r, store, strip))
        return false;
    const size_t row_bytes = strip * (size_t)r->depth.channels * px_width(r->plan->result);
    if (r->store.active)
        r->finished =
            px_reserve_rows(r, r->band, row_bytes + r->store.picks_channel * r->kernels->vector_bytes);
    r->work = estimate_work(r);
    return px_prepare_whole_planes(r);
}

px_resampler *px_resampler_new(const px_resample_plan *plan, px_depth depth, const px_store_spec *store) {
    px_resampler *r = calloc(1, sizeof *r);
    if (!r) return NULL;
    r->kernels = px_active_kernels(), r->plan = plan, r->depth = depth;
    if (prepare(r, store)) return r;
    px_resampler_free(r);
    return NULL;
}

void px_resampler_free(px_resampler *r) {
    if (!r) return;
    for (size_t i = 0; i < r->strip_count; i++)
        px_gather_free(&r->strips[i].gather), px_gather_free(&r->strips[i].reorder),
            px_free(r->strips[i].runs), px_free(r->strips[i].permutation.lanes);
    px_free_store(&r->store), px_gather_free(&r->whole_plane);
    px_free(r->down.packed), px_free(r->across.packed), px_free(r->steps);
    free(r->strips), free(r);
}

const char *px_resampler_kernel(const px_resampler *r) {
    static const char *const names[][5] = {
        [PX_COPY] = {"copy_rows", "copy_pixels", "copy_gather"},
        [PX_FIXED] = {"fixed_rows", "fixed_pixels", "fixed_gather", "fixed_permuted", "fixed_transposed"},
        [PX_OPENCV] = {"opencv_rows", "opencv_pixels", "opencv_gather", NULL, "opencv_transposed"},
        [PX_FLOAT] = {"float_rows", "float_pixels", "float_gather", "float_permuted", "float_transposed"},
        [PX_DOUBLE] = {"double_scalar", "double_scalar"},
    };
    return names[r->plan->arithmetic][r->across_kind];
}

size_t px_resampler_bytes(const px_resampler *r) {
    /* Packed weights come to no more than the plan's own tables. */
    size_t bytes = r->plan->bytes + r->table_bytes + px_gather_bytes(&r->whole_plane, r->kernels);
    for (size_t i = 0; i < r->strip_count; i++)
        bytes += px_gather_bytes(&r->strips[i].gather, r->kernels) +
                 px_gather_bytes(&r->strips[i].reorder, r->kernels);
    return bytes;
}
