#include "source.h"

/* A transposing copy needs this many rows to use whole cache lines. */
enum { FEWEST_STAGED_ROWS = 64 };

ptrdiff_t px_chroma_distance(const px_image *frame, const px_colours *colours) {
    const px_view *first = &frame->planes[1], *second = &frame->planes[2];
    if (!colours->conversion) return 0;
    const ptrdiff_t distance = (ptrdiff_t)((uintptr_t)second->data - (uintptr_t)first->data);
    const bool alike = first->row_stride == second->row_stride && first->pixel_stride == second->pixel_stride;
    return alike && distance >= -2 && distance <= 2 ? distance : 0;
}

px_source px_source_of(px_pattern stored, bool gathers) {
    const ptrdiff_t width = (ptrdiff_t)stored.width, pixel = (ptrdiff_t)stored.channels * width;
    if (gathers && px_can_gather(&stored)) return (px_source){.stored = stored, .seen = stored};
    const bool reversed = stored.channels > 1 && stored.channel_stride == -width;
    const bool dense =
        stored.pixel_stride == pixel && (stored.channels == 1 || stored.channel_stride == width || reversed);
    return (px_source){.stored = stored,
                       .seen = {stored.width, stored.channels, pixel, width, false},
                       .reversed = reversed,
                       .capacity = !dense};
}

void px_reserve_staging(px_source *source, size_t *scratch_bytes, size_t most_rows, size_t most_pixels) {
    source->capacity = PX_MAX(most_rows, FEWEST_STAGED_ROWS);
    source->staging =
        px_reserve_rows(scratch_bytes, source->capacity, most_pixels * (size_t)source->seen.pixel_stride);
}

/* Describes a copy into the staging rows, but not where its source and its target start. */
static px_block staging_copy(const px_source *s, const px_view *view, size_t rows, size_t pixels) {
    const ptrdiff_t channel_stride = s->stored.channel_stride;
    return (px_block){.target = {NULL, 0, s->seen.channel_stride, s->staging.stride, s->seen.pixel_stride},
                      .source = {NULL, 0, s->reversed ? -channel_stride : channel_stride, view->row_stride,
                                 view->pixel_stride},
                      .width = s->stored.width,
                      .channels = s->stored.channels,
                      .rows = rows,
                      .pixels = pixels};
}

bool px_prepare_staging(px_source *source, const px_kernels *kernels, const px_view *view, size_t pixels) {
    if (!source->capacity) return true;
    const px_block block = staging_copy(source, view, source->capacity, pixels);
    return px_prepare_copy(&source->reader, kernels, &block);
}

void px_source_free(px_source *source) { px_reader_free(&source->reader); }
size_t px_source_bytes(const px_source *source) { return px_reader_bytes(&source->reader); }

px_rows px_source_rows(px_source_cursor *c, int32_t low, int32_t high) {
    const px_source *s = c->source;
    char *data =
        px_view_at(*c->view, 0, 0, c->left).data + (s->reversed ? px_reach_of(&s->stored, 1).lowest : 0);
    if (!s->capacity)
        return (px_rows){.source = data + px_reach_of(&s->seen, c->pixels).lowest,
                         .source_stride = c->view->row_stride};
    PX_REQUIRE((size_t)(high - low) <= s->capacity && high <= c->end);
    char *staging = c->scratch + s->staging.offset;
    if (low < c->low || high > c->high) {
        c->low = low, c->high = (int32_t)PX_MIN((size_t)low + s->capacity, (size_t)c->end);
        px_block block = staging_copy(s, c->view, (size_t)(c->high - low), c->pixels);
        block.target.data = staging, block.source.data = data + low * c->view->row_stride;
        px_copy_block(&s->reader, &block);
    }
    const uintptr_t first = (uintptr_t)staging - (uintptr_t)c->low * (uintptr_t)s->staging.stride;
    return (px_rows){.source = (const char *)first, .source_stride = s->staging.stride};
}
