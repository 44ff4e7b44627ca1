#include "reader.h"

/* A gather's table covers this many vectors, and is used again and again along the row. Six vectors hold a
 * whole number of pixels of 2, 3 or 4 channels. */
enum { BLOCK_VECTORS = 6 };
/* A shuffle takes care at the ends of a row, so it pays only for rows of this many bytes. */
enum { SHORTEST_SHUFFLED_ROW = 512 };

static bool has_dense_pixels(const px_pattern *p) {
    return p->channels == 1 || (p->channel_stride == (ptrdiff_t)p->width && !p->swapped);
}

bool px_is_dense(const px_pattern *p) {
    return has_dense_pixels(p) && p->pixel_stride == (ptrdiff_t)(p->channels * p->width);
}

static bool is_one_value(const px_pattern *p) {
    return !p->pixel_stride && (p->channels == 1 || !p->channel_stride);
}

/* Says whether the pixels are dense but have their channels backwards, as in a BGR view of RGB. */
static bool has_reversed_channels(const px_pattern *p) {
    return p->channel_stride == -(ptrdiff_t)p->width &&
           p->pixel_stride == (ptrdiff_t)(p->channels * p->width) && !p->swapped;
}

static bool prepare_mirror(px_reader *reader) {
    const size_t width = reader->pattern.width, bytes = 3 * reader->kernels->vector_bytes + 3 * width;
    uint8_t *firsts = reader->firsts = px_allocate(bytes, 1);
    if (!firsts) return false;
    memset(firsts, 0, bytes);
    for (size_t at = 0; at < bytes; at += 3 * width) memset(firsts + at, 0xff, width);
    return true;
}

/* Prepares the shuffle, unless its steps would fill too little of their stores. */
static bool prepare_shuffle(px_reader *reader, size_t pixels) {
    const px_pattern *p = &reader->pattern;
    const size_t window = reader->kernels->gather_bytes, pixel_bytes = p->channels * p->width;
    const size_t own = px_reach_of(p, 1).bytes;
    if (!p->pixel_stride || PX_MAX(own, pixel_bytes) > window) return false;
    const size_t fitting = PX_MIN((window - own) / px_magnitude(p->pixel_stride) + 1, window / pixel_bytes);
    if (2 * fitting * pixel_bytes < window || pixels * pixel_bytes < SHORTEST_SHUFFLED_ROW) return false;
    const px_reach reach = px_reach_of(p, fitting);
    reader->shuffle = (px_shuffle){{0}, fitting, pixel_bytes, p->pixel_stride, reach.lowest, reach.bytes};
    uint8_t *index = reader->shuffle.indices;
    for (size_t x = 0; x < fitting; x++)
        for (size_t c = 0; c < p->channels; c++) {
            const ptrdiff_t element = (ptrdiff_t)x * p->pixel_stride + px_channel_offset(p, c) - reach.lowest;
            for (size_t i = 0; i < p->width; i++) *index++ = (uint8_t)((size_t)element + i);
        }
    return true;
}

bool px_reader_init(px_reader *reader, const px_kernels *kernels, px_pattern p, size_t pixels) {
    const size_t pixel_bytes = p.channels * p.width, vector = kernels->vector_bytes;
    *reader = (px_reader){.kernels = kernels, .pattern = p};
    if (!pixels || px_is_dense(&p) || is_one_value(&p) || !px_can_gather(&p)) return true;
    if (pixel_bytes >= vector && (has_dense_pixels(&p) || !p.channel_stride)) return true;

    reader->block = PX_MIN(pixels, BLOCK_VECTORS * vector / pixel_bytes);
    if (p.channels == 3 && p.width <= 8 && has_reversed_channels(&p) &&
        reader->block * pixel_bytes >= 3 * vector + 2 * pixel_bytes)
        return prepare_mirror(reader);
    if (prepare_shuffle(reader, pixels)) return reader->block = 0, true;
    reader->lowest = px_reach_of(&p, reader->block).lowest;
    return px_gather_pixels(&reader->gather, kernels, &p, reader->block, NULL, 0, reader->block);
}

void px_reader_free(px_reader *reader) { px_gather_free(&reader->gather), px_free(reader->firsts); }

size_t px_reader_bytes(const px_reader *reader) {
    return px_gather_bytes(&reader->gather) + px_allocated_bytes(reader->firsts);
}

PX_INLINE void read_elements(size_t width, const px_pattern p, char *to, const char *from, size_t pixels) {
    for (size_t c = 0; c < p.channels; c++)
        for (size_t x = 0; x < pixels; x++)
            memcpy(to + (x * p.channels + c) * width,
                   from + (ptrdiff_t)x * p.pixel_stride + px_channel_offset(&p, c), width);
}

static void read_blocks(const px_reader *reader, char *target, const char *source, size_t pixels) {
    const size_t block = reader->block, pixel_bytes = reader->pattern.channels * reader->pattern.width;
    const ptrdiff_t stride = reader->pattern.pixel_stride;
    px_rows rows = {target,
                    (ptrdiff_t)(block * pixel_bytes),
                    source + reader->lowest,
                    (ptrdiff_t)block * stride,
                    NULL,
                    pixels / block,
                    0};
    reader->kernels->image.gather(&reader->gather, &rows);
    if (pixels % block == 0) return;
    rows.target += (pixels - block) * pixel_bytes, rows.source += (ptrdiff_t)(pixels - block) * stride,
        rows.count = 1;
    reader->kernels->image.gather(&reader->gather, &rows);
}

static void read_mirrored(const px_reader *reader, char *target, const char *source, size_t pixels) {
    const px_pattern p = reader->pattern;
    const size_t last = (pixels - 1) * 3 * p.width;
    reader->kernels->image.mirror_triples(target, source - 2 * p.width, last + 3 * p.width, p.width,
                                          reader->firsts);
    read_elements(p.width, p, target, source, 1), read_elements(p.width, p, target + last, source + last, 1);
}

static bool shuffles(const px_reader *reader, size_t pixels) {
    return reader->shuffle.pixels && pixels >= reader->shuffle.pixels;
}

void px_read(const px_reader *reader, char *target, const char *source, size_t pixels) {
    const px_pattern *p = &reader->pattern;
    const size_t pixel_bytes = p->channels * p->width;
    if (shuffles(reader, pixels)) {
        const px_rows row = {.target = target, .source = source, .count = 1};
        reader->kernels->image.shuffle_pixels(&reader->shuffle, &row, pixels);
    } else if (reader->block && pixels >= reader->block) {
        (reader->firsts ? read_mirrored : read_blocks)(reader, target, source, pixels);
    } else if (px_is_dense(p)) {
        memcpy(target, source, pixels * pixel_bytes);
    } else if (p->width <= 8 && is_one_value(p)) {
        reader->kernels->image.spread[px_width_slot(p->width)](target, source, 0, 1, pixels * p->channels);
    } else if (p->width <= 8 && p->channels > 1 && !p->channel_stride) {
        reader->kernels->image.spread[px_width_slot(p->width)](target, source, p->pixel_stride, pixels,
                                                               p->channels);
    } else if (p->channels > 1 && has_dense_pixels(p)) {
        static const int32_t first = 0;
        px_rows rows = {target, (ptrdiff_t)pixel_bytes, source, p->pixel_stride, NULL, pixels, 0};
        reader->kernels->image.copy_pixels(&rows, &first, 0, 1, pixel_bytes);
    } else {
        switch (p->width) {
        case 1: read_elements(1, *p, target, source, pixels); break;
        case 2: read_elements(2, *p, target, source, pixels); break;
        case 4: read_elements(4, *p, target, source, pixels); break;
        case 8: read_elements(8, *p, target, source, pixels); break;
        default: read_elements(16, *p, target, source, pixels);
        }
    }
}

static bool are_same(const px_pattern *a, const px_pattern *b) {
    return a->width == b->width && a->channels == b->channels && a->pixel_stride == b->pixel_stride &&
           (a->channels == 1 || (a->channel_stride == b->channel_stride && a->swapped == b->swapped));
}

/* Short rows are gathered a column of blocks at a time, which takes far fewer calls. */
static void read_short_rows(const px_reader *reader, const px_rows *rows, size_t pixels) {
    const px_pattern *p = &reader->pattern;
    for (size_t left = 0; left < pixels; left += reader->block) {
        const size_t x = PX_MIN(left, pixels - reader->block);
        px_rows column = *rows;
        column.target += x * p->channels * p->width;
        column.source += (ptrdiff_t)x * p->pixel_stride + reader->lowest;
        reader->kernels->image.gather(&reader->gather, &column);
    }
}

void px_read_rows(const px_reader *reader, const px_pattern *pattern, const px_rows *rows, size_t pixels) {
    static const int32_t first = 0;
    px_reader without_tables;
    if (px_is_dense(pattern)) {
        reader->kernels->image.copy_pixels(rows, &first, 0, 1, pixels * pattern->channels * pattern->width);
        return;
    }
    if (!are_same(pattern, &reader->pattern)) {
        px_reader_init(&without_tables, reader->kernels, *pattern, 0);
        reader = &without_tables;
    }
    if (shuffles(reader, pixels)) {
        reader->kernels->image.shuffle_pixels(&reader->shuffle, rows, pixels);
        return;
    }
    if (reader->gather.shuffles && reader->block <= pixels && pixels <= 2 * reader->block) {
        read_short_rows(reader, rows, pixels);
        return;
    }
    for (size_t y = 0; y < rows->count; y++)
        px_read(reader, rows->target + (ptrdiff_t)y * rows->target_stride, px_source_row(rows, y), pixels);
}
