#include "source.h"

#include "transpose.h"

/* Rows are staged in blocks. A transposed source needs tall ones, so that a block takes whole cache lines
 * from each row in memory. */
enum { BLOCK_ROWS = 8, TRANSPOSED_BLOCK_ROWS = 128, TRANSPOSED_BLOCK_BYTES = 256 };
/* This many columns are picked and then transposed, so that they stay in the first-level cache. */
enum { PICKED_COLUMNS = 64 };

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
    const bool dense = stored.pixel_stride == pixel &&
                       (stored.channels == 1 || px_magnitude(stored.channel_stride) == stored.width);
    const bool reversed = dense && stored.channels > 1 && stored.channel_stride < 0;
    return (px_source){.stored = stored,
                       .seen = {stored.width, stored.channels, pixel, width, false},
                       .reversed = reversed,
                       .capacity = !dense};
}

/* Returns the pattern of the pixels down a column. Staging leaves the order of the channels to the sink. */
static px_pattern column_pattern(const px_pattern *stored, const px_view *view) {
    return (px_pattern){stored->width, stored->channels, view->row_stride, stored->channel_stride, false};
}

bool px_is_transposed(const px_pattern *stored, const px_view *view) {
    const px_pattern column = column_pattern(stored, view);
    return px_runs_down(view) && px_can_gather(&column) && !px_can_gather(stored);
}

/* A frame's view has no channels, even where its two chroma planes are read as pairs. */
static px_view with_channels(const px_source *s, px_view view) {
    view.channel_stride = s->stored.channel_stride;
    return view;
}

static px_block staging_copy(const px_source *s, char *target, px_view source, size_t rows, size_t pixels) {
    return (px_block){.target = {target, 0, s->seen.channel_stride, s->staging.stride, s->seen.pixel_stride},
                      .source = source,
                      .width = s->stored.width,
                      .channels = s->stored.channels,
                      .rows = rows,
                      .pixels = pixels};
}

/* A block's gather reads the stretch of a column from the block's first listed row to its last. */
typedef struct {
    const int32_t *picks;
    size_t count, span;
    px_pattern pattern;
} row_block;

static row_block block_at(const px_source *s, const px_view *view, size_t block) {
    const size_t first = block * s->block_rows, count = PX_MIN(s->block_rows, s->samples.row_count - first);
    const int32_t *picks = s->samples.rows + first;
    return (row_block){picks, count, (size_t)(picks[count - 1] - picks[0] + 1),
                       column_pattern(&s->stored, view)};
}

static bool prepare_gathers(px_source *s, const px_view *view, size_t *scratch_bytes) {
    const size_t blocks = px_divide_up(s->samples.row_count, s->block_rows);
    s->picked = px_reserve_rows(scratch_bytes, PICKED_COLUMNS, s->block_rows * (size_t)s->seen.pixel_stride);
    if (!(s->gathers = px_allocate_zeros(blocks, sizeof *s->gathers))) return false;
    s->block_count = blocks;
    for (size_t i = 0; i < blocks; i++) {
        const row_block b = block_at(s, view, i);
        if (!px_gather_pixels(&s->gathers[i], s->reader.kernels, &b.pattern, b.span, b.picks, *b.picks,
                              b.count))
            return false;
    }
    return true;
}

bool px_prepare_staging(px_source *s, const px_kernels *kernels, const px_view *view, size_t pixels,
                        size_t *scratch_bytes) {
    const px_samples samples = s->samples;
    s->reader.kernels = kernels;
    PX_REQUIRE(s->capacity || !samples.rows);
    if (!s->capacity) return true;
    const size_t pixel_bytes = (size_t)s->seen.pixel_stride;
    s->block_rows = s->supplied          ? s->supplied
                    : px_runs_down(view) ? PX_MAX(TRANSPOSED_BLOCK_ROWS, TRANSPOSED_BLOCK_BYTES / pixel_bytes)
                                         : BLOCK_ROWS;
    /* Staging runs on to the end of a block. Gathers can only start at the beginning of one, too. */
    s->capacity += (samples.columns ? 2 : 1) * s->block_rows;
    s->staging = px_reserve_rows(scratch_bytes, s->capacity, pixels * pixel_bytes);
    if (s->supplied) return true;
    const px_view stored = with_channels(s, *view);
    if (samples.columns) return prepare_gathers(s, &stored, scratch_bytes);
    const px_block block = staging_copy(s, NULL, stored, s->block_rows, pixels);
    return px_prepare_copy(&s->reader, kernels, &block);
}

void px_source_free(px_source *s) {
    if (!s->capacity && !s->samples.rows) return;
    for (size_t i = 0; i < s->block_count; i++) px_gather_free(&s->gathers[i]);
    px_free(s->gathers), px_free(s->samples.rows), px_free(s->samples.columns), px_reader_free(&s->reader);
}

size_t px_source_bytes(const px_source *s) {
    size_t bytes = px_allocated_bytes(s->samples.rows) + px_allocated_bytes(s->samples.columns);
    for (size_t i = 0; i < s->block_count; i++) bytes += px_gather_bytes(&s->gathers[i]);
    return bytes + px_allocated_bytes(s->gathers) + px_reader_bytes(&s->reader);
}

/* Stages one block of the listed rows of a transposed source. */
static void gather_block(const px_source_cursor *c, const px_view *view, size_t number, char *target) {
    const px_source *s = c->source;
    const row_block b = block_at(s, view, number);
    const size_t pixel_bytes = (size_t)s->seen.pixel_stride;
    char *picked = px_row_in(c->scratch, s->picked, 0);
    const char *first =
        px_view_at(*view, 0, (size_t)*b.picks, 0).data + px_reach_of(&b.pattern, b.span).lowest;
    for (size_t x = 0; x < c->pixels; x += PICKED_COLUMNS) {
        const size_t count = PX_MIN(PICKED_COLUMNS, c->pixels - x);
        const px_rows columns = {
            picked, s->picked.stride,     first, view->pixel_stride, s->samples.columns + c->left + x,
            count,  c->pixels - x - count};
        s->reader.kernels->image.gather(&s->gathers[number], &columns);
        const px_rows rows = {
            target + x * pixel_bytes, s->staging.stride, picked, s->picked.stride, NULL, count, 0};
        px_transpose(s->reader.kernels, &rows, b.count, &s->seen);
    }
}

bool px_stages_well(const px_source *s, size_t rows) {
    return s->capacity && !s->supplied && (s->block_rows == BLOCK_ROWS || rows >= s->block_rows);
}

void px_stage_rows_in(const px_source_cursor *c, size_t top, size_t count, char *target,
                      ptrdiff_t target_stride) {
    const px_source *s = c->source;
    px_block block =
        staging_copy(s, target, px_view_at(with_channels(s, *c->view), 0, top, c->left), count, c->pixels);
    block.target.row_stride = target_stride;
    px_copy_block(&s->reader, &block);
}

/* Stages rows begin..end, by copying each run of them that is consecutive in the source. */
static void copy_rows(const px_source_cursor *c, int32_t begin, int32_t end, char *target) {
    const px_source *s = c->source;
    const int32_t *listed = s->samples.rows;
    for (int32_t y = begin, next; y < end; y = next) {
        for (next = listed ? y + 1 : end; next < end && listed[next] == listed[next - 1] + 1;) next++;
        px_stage_rows_in(c, (size_t)(listed ? listed[y] : y), (size_t)(next - y),
                         target + (y - begin) * s->staging.stride, s->staging.stride);
    }
}

/* Rows from `low` on that are staged already move to the top, and whole blocks of new rows follow them. */
static void stage(px_source_cursor *c, int32_t low, int32_t high) {
    const px_source *s = c->source;
    const px_view view = with_channels(s, *c->view);
    const int32_t block = (int32_t)s->block_rows;
    const ptrdiff_t stride = s->staging.stride;
    char *staging = px_row_in(c->scratch, s->staging, 0);
    if (low >= c->low && low < c->high)
        memmove(staging, staging + (low - c->low) * stride, (size_t)((c->high - low) * stride)), c->low = low;
    else
        c->low = c->high = s->gathers ? low - low % block : low;
    while (c->high < high) {
        char *target = staging + (c->high - c->low) * stride;
        /* A copy that is not transposed can take all the new rows at once, and no more than are needed. */
        const int32_t wanted =
            block == BLOCK_ROWS && !c->supplier ? PX_MAX(c->high + block, high) : c->high + block;
        int32_t end = PX_MIN(wanted, s->gathers ? (int32_t)s->samples.row_count : c->end);
        if (c->supplier)
            end = c->supplier->make_rows(c->supplier, c->high, end, target, stride);
        else if (s->gathers)
            gather_block(c, &view, (size_t)(c->high / block), target);
        else
            copy_rows(c, c->high, end, target);
        c->high = end;
    }
    PX_REQUIRE((size_t)(c->high - c->low) <= s->capacity);
}

px_rows px_source_rows(px_source_cursor *c, int32_t low, int32_t high) {
    const px_source *s = c->source;
    if (!s->capacity) {
        /* Rows are handed over from their lowest byte. */
        const ptrdiff_t along = (ptrdiff_t)(c->left + (s->stored.pixel_stride < 0 ? c->pixels - 1 : 0));
        const ptrdiff_t within = PX_MIN((ptrdiff_t)(s->stored.channels - 1) * s->stored.channel_stride, 0);
        return (px_rows){.source = c->view->data + along * c->view->pixel_stride + within,
                         .source_stride = c->view->row_stride};
    }
    PX_REQUIRE(high <= c->end);
    if (low < c->low || high > c->high) stage(c, low, high);
    const uintptr_t first =
        (uintptr_t)px_row_in(c->scratch, s->staging, 0) - (uintptr_t)c->low * (uintptr_t)s->staging.stride;
    return (px_rows){.source = (const char *)first, .source_stride = s->staging.stride};
}
