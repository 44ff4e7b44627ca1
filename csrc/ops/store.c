/* The store stage: reorder channels, normalise, convert and change layout, a row at a time. */
#include "resampler.h"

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
    store->reordered = px_reserve(&r->scratch_bytes, elements * width);
    store->floats = px_reserve(&r->scratch_bytes, elements * sizeof(float));
    store->converted = px_reserve(&r->scratch_bytes, elements * sizeof(float));
    const bool reorders = channels > 1 && !store->planar;
    const px_pattern pattern = {width, store->planar ? 1 : channels, (ptrdiff_t)(channels * width),
                                (ptrdiff_t)width, reorders ? store->order : NULL};
    return px_reader_init(&store->reader, r->kernels, pattern, widest_strip) &&
           (!spec->gain || prepare_affine(r, spec, widest_strip));
}

void px_free_store(px_store *store) {
    px_gather_free(&store->reader.gather);
    px_free(store->order), px_free(store->gain);
}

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
    r->kernels->normalise[source](direct ? target : floats, row, count, affine);
    if (!direct)
        r->kernels->from_float[store->type](target, (const float *)(void *)floats, count, &store->quantizer);
}

void px_store_row(const px_resampler *r, const px_resample_job *job, size_t plane, char *target,
                  const char *row, size_t pixels, char *scratch) {
    const px_store *store = &r->store;
    const size_t channels = (size_t)r->depth.channels, width = px_width(store->type);
    char *reordered = scratch + store->reordered;
    if (!store->gain) {
        px_read(&store->reader, target, row, pixels);
    } else if (store->planar) {
        for (size_t c = 0; c < channels; c++, target += job->target.plane_stride) {
            px_read(&store->reader, reordered,
                    row + (store->order ? (size_t)store->order[c] : c) * px_width(store->source), pixels);
            convert(r, c, target, reordered, pixels, scratch);
        }
    } else if (job->target_pixel_stride != (ptrdiff_t)(channels * width)) {
        char *converted = scratch + store->converted;
        convert(r, plane, converted, row, pixels, scratch);
        for (size_t x = 0; x < pixels; x++)
            px_write_bits(width, target + (ptrdiff_t)x * job->target_pixel_stride,
                          px_read_bits(width, converted + x * width));
    } else {
        if (store->reader.pattern.order) px_read(&store->reader, reordered, row, pixels);
        convert(r, plane, target, store->reader.pattern.order ? reordered : row, pixels * channels, scratch);
    }
}
