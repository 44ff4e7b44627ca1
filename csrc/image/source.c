#include "source.h"

#include "product.h"

/* A transposing copy needs this many to use whole cache lines. */
enum { FEWEST_STAGED_ROWS = 64 };

px_source px_source_of(px_pattern stored, bool gathers) {
    const ptrdiff_t width = (ptrdiff_t)stored.width, pixel = (ptrdiff_t)stored.channels * width;
    if (gathers && px_can_gather(&stored)) return (px_source){.stored = stored, .seen = stored};
    const bool reversed = stored.channels > 1 && stored.channel_stride == -width;
    const bool packed =
        stored.pixel_stride == pixel && (stored.channels == 1 || stored.channel_stride == width || reversed);
    return (px_source){stored, {stored.width, stored.channels, pixel, width, false}, reversed, !packed, {0}};
}

void px_reserve_staging(px_source *source, size_t *scratch_bytes, size_t most_rows, size_t most_pixels) {
    source->capacity = PX_MAX(most_rows, FEWEST_STAGED_ROWS);
    source->staging =
        px_reserve_rows(scratch_bytes, source->capacity, most_pixels * (size_t)source->seen.pixel_stride);
}

static void stage(px_source_cursor *c, const char *data) {
    const px_source *s = c->source;
    px_operands copy;
    copy.axes = 3, copy.data[0] = c->scratch + s->staging.offset,
    copy.data[1] = (char *)data + c->low * c->row_stride;
    const int64_t shape[] = {c->high - c->low, (int64_t)c->pixels, (int64_t)s->stored.channels};
    const ptrdiff_t to[] = {s->staging.stride, s->seen.pixel_stride, s->seen.channel_stride};
    const ptrdiff_t from[] = {c->row_stride, s->stored.pixel_stride,
                              s->stored.channel_stride * (s->reversed ? -1 : 1)};
    memcpy(copy.shape, shape, sizeof shape), memcpy(copy.strides[0], to, sizeof to),
        memcpy(copy.strides[1], from, sizeof from);
    c->failed |= px_copy(&copy, s->stored.width) != PX_OK;
}

px_rows px_read_rows(px_source_cursor *c, int32_t low, int32_t high) {
    const px_source *s = c->source;
    const char *data = c->data + (s->reversed ? px_reach_of(&s->stored, 1).lowest : 0);
    if (!s->capacity)
        return (px_rows){.source = data + px_reach_of(&s->seen, c->pixels).lowest,
                         .source_stride = c->row_stride};
    PX_REQUIRE((size_t)(high - low) <= s->capacity && high <= c->end);
    if (low < c->low || high > c->high) {
        c->low = low, c->high = (int32_t)PX_MIN((size_t)low + s->capacity, (size_t)c->end);
        stage(c, data);
    }
    const uintptr_t first =
        (uintptr_t)(c->scratch + s->staging.offset) - (uintptr_t)c->low * (uintptr_t)s->staging.stride;
    return (px_rows){.source = (const char *)first, .source_stride = s->staging.stride};
}
