/* The store stage: reorder channels, normalise, convert and change layout, a band of rows at a time. */
#include "resample/resampler.h"

static bool prepare_affine(px_resampler *r, const px_store_spec *spec, size_t widest_strip) {
    px_store *store = &r->store;
    const size_t channels = (size_t)(r->depth.planes * r->depth.channels);
    /* Interleaved channels take a gain per element. */
    const bool uniform = r->depth.channels == 1 || store->planar;
    const size_t count = uniform ? channels : channels * widest_strip;
    store->gain = px_allocate(count, 2 * sizeof(float));
    if (!store->gain) return false;
    for (size_t at = 0; at < count; at += channels)
        for (size_t c = 0; c < channels; c++)
            store->gain[at + c] = spec->gain[c], store->gain[count + at + c] = spec->offset[c];
    store->affine = (px_affine){store->gain, store->gain + count, spec->snap, uniform};
    r->table_bytes += 2 * count * sizeof(float);
    return true;
}

/* The table gives one channel of each pixel for a planar target, and otherwise all of them in their new
 * order. */
static bool prepare_reorder(const px_resampler *r, px_strip *strip) {
    const size_t channels = (size_t)r->depth.channels, kept = r->store.planar ? 1 : channels;
    const size_t width = px_width(r->store.source), pixels = strip->end - strip->begin;
    const px_steps each_pixel = {pixels, (ptrdiff_t)(channels * width), NULL};
    const px_steps each_channel = {kept, (ptrdiff_t)width, r->store.planar ? NULL : r->store.order};
    return px_gather_grid(&strip->reorder, r->kernels, 0, each_pixel, each_channel, width,
                          ((pixels - 1) * channels + kept) * width);
}

bool px_prepare_store(px_resampler *r, const px_store_spec *spec, size_t widest_strip) {
    px_store *store = &r->store;
    const size_t channels = (size_t)r->depth.channels, width = px_width(r->plan->result),
                 elements = widest_strip * channels;
    store->active = spec->gain || (spec->order && channels > 1);
    store->planar = spec->planar && channels > 1;
    store->source = r->plan->result, store->type = spec->gain ? spec->type : r->plan->result;
    store->quantizer = spec->quantizer;
    if (spec->order) {
        const size_t bytes = (size_t)r->depth.planes * channels * sizeof(int32_t);
        if (!(store->order = px_allocate(bytes, 1))) return false;
        memcpy(store->order, spec->order, bytes);
    }
    if (!store->active) return true;

    store->floats = px_reserve(&r->scratch_bytes, elements * sizeof(float));
    store->converted = px_reserve(&r->scratch_bytes, elements * sizeof(float));
    store->picks_channel = spec->gain && store->planar && store->source == PX_U8 && channels <= 4;
    if (channels > 1 && (store->planar || store->order) && !store->picks_channel) {
        store->reordered = px_reserve_rows(r, r->band, (store->planar ? widest_strip : elements) * width);
        for (size_t i = 0; i < r->strip_count; i++)
            if (!prepare_reorder(r, &r->strips[i])) return false;
    }
    return !spec->gain || prepare_affine(r, spec, widest_strip);
}

void px_free_store(px_store *store) { px_free(store->order), px_free(store->gain); }

static void convert(const px_resampler *r, size_t channel, char *target, const char *row, size_t count,
                    char *scratch) {
    const px_store *store = &r->store;
    px_affine affine = store->affine;
    px_type source = store->source;
    char *floats = scratch + store->floats;
    affine.gain += channel, affine.offset += channel;
    if (!px_has_lanes(source)) {
        float *narrowed = (float *)(void *)(scratch + store->converted);
        for (size_t i = 0; i < count; i++)
            narrowed[i] = (float)px_read_real(source, row + i * px_width(source));
        row = (const char *)narrowed, source = PX_F32;
    }
    const bool direct = store->type == PX_F32 && target != row;
    if (store->picks_channel)
        r->kernels->image.normalise_channel(direct ? target : floats, row, count, (size_t)r->depth.channels,
                                            affine);
    else
        r->kernels->image.normalise[source](direct ? target : floats, row, count, affine);
    if (!direct)
        r->kernels->image.from_float[store->type](target, (const float *)(void *)floats, count,
                                                  &store->quantizer);
}

/* A plane of a planar source, spaced out among the channels of an interleaved target. */
static void convert_and_space(const px_resampler *r, size_t plane, char *target, ptrdiff_t pixel_stride,
                              const char *row, size_t pixels, char *scratch) {
    const size_t width = px_width(r->store.type);
    char *converted = scratch + r->store.converted;
    convert(r, plane, converted, row, pixels, scratch);
    for (size_t x = 0; x < pixels; x++)
        px_write_bits(width, target + (ptrdiff_t)x * pixel_stride,
                      px_read_bits(width, converted + x * width));
}

void px_store_rows(const px_resampler *r, const px_resample_job *job, const px_strip *strip, size_t plane,
                   px_rows rows, char *scratch) {
    const px_store *store = &r->store;
    if (!store->gain) {
        r->kernels->image.gather(&strip->reorder, &rows);
        return;
    }
    const size_t channels = (size_t)r->depth.channels, pixels = strip->end - strip->begin;
    const size_t planes = store->planar ? channels : 1, together = channels / planes;
    const bool spaced = job->target_pixel_stride != (ptrdiff_t)(together * px_width(store->type));
    for (size_t c = 0; c < planes; c++, rows.target += job->target.plane_stride) {
        px_rows ready = rows;
        if (store->planar)
            ready.source += (store->order ? (size_t)store->order[c] : c) * px_width(store->source);
        if (store->reordered.stride) {
            ready.target = scratch + store->reordered.offset, ready.target_stride = store->reordered.stride;
            r->kernels->image.gather(&strip->reorder, &ready);
            ready.source = ready.target, ready.source_stride = ready.target_stride;
        }
        for (size_t i = 0; i < rows.count; i++) {
            char *target = rows.target + (ptrdiff_t)i * rows.target_stride;
            if (spaced)
                convert_and_space(r, plane, target, job->target_pixel_stride, px_source_row(&ready, i),
                                  pixels, scratch);
            else
                convert(r, plane + c, target, px_source_row(&ready, i), pixels * together, scratch);
        }
    }
}
