#include "transpose.h"

/* Without a vector kernel, BAND source rows are moved together, so that whole cache lines are written. The
 * prefetches run ROWS_AHEAD rows ahead. */
enum { BAND = 8, ROWS_AHEAD = 3 * BAND };
/* Target rows that are this many bytes apart no longer share pages, and are written a few at a time. */
enum { FAR_APART = 1024 };

/* Each element takes one move of `move` bytes, or two that overlap. */
PX_INLINE void move_band(size_t move, size_t width, const px_rows *rows, size_t top, size_t height,
                         size_t columns) {
    const ptrdiff_t source_stride = rows->source_stride, target_stride = rows->target_stride;
    const char *from = rows->source + (ptrdiff_t)top * source_stride;
    char *to = rows->target + top * width;
    for (size_t x = 0; x < columns; x++) {
        const char *column = from + x * width;
        for (size_t y = 0; y < height; y++)
            px_move_bytes(move, to + (ptrdiff_t)x * target_stride + y * width,
                          column + (ptrdiff_t)y * source_stride, width);
        /* The rows are too short and too far apart for the processor's own prefetcher. */
        PX_PREFETCH((uintptr_t)column + (ROWS_AHEAD + x % BAND) * (uintptr_t)source_stride);
        for (size_t at = 0; height > 1 && at < height * width; at += PX_CACHE_LINE)
            PX_PREFETCH((uintptr_t)(to + (ptrdiff_t)x * target_stride) + 2 * height * width + at);
    }
}

PX_INLINE void move_pixels(size_t move, size_t width, const px_rows *rows, size_t columns) {
    size_t top = 0;
    for (; top + BAND <= rows->count; top += BAND) move_band(move, width, rows, top, BAND, columns);
    for (; top < rows->count; top++) move_band(move, width, rows, top, 1, columns);
}

static bool has_byte_triples(const px_pattern *p) {
    return p->width == 1 && p->channels == 3 && !p->swapped && px_magnitude(p->channel_stride) == 1 &&
           (p->pixel_stride == 3 || p->pixel_stride == 4);
}

bool px_can_transpose(const px_pattern *p) { return px_is_dense(p) || has_byte_triples(p); }

static void transpose_strip(const px_kernels *kernels, px_rows *rows, size_t columns, const px_pattern *p) {
    const size_t bytes = p->channels * p->width, side = PX_MIN(rows->count, columns);
    if (has_byte_triples(p) && side >= 6) {
        rows->source += px_reach_of(p, 1).lowest;
        kernels->image.transpose_triples(rows, columns, (size_t)p->pixel_stride, p->channel_stride < 0);
    } else if (8 % bytes == 0 && side * bytes >= 16) {
        kernels->image.transpose[px_width_slot(bytes)](rows, columns);
    } else {
        PX_REQUIRE(px_is_dense(p));
        PX_BY_MOVE_SIZE(bytes, move_pixels, rows, columns);
    }
}

/* The kernels read a few source rows from end to end. Where the target's rows lie further apart than the
 * source's, it matters more to write those from end to end, so the kernels get a strip of columns at a time.
 * So does the kernel for triples, whose stores are short. A strip is a whole number of cache lines wide. */
void px_transpose(const px_kernels *kernels, const px_rows *matrix, size_t columns, const px_pattern *p) {
    const size_t apart = px_magnitude(matrix->target_stride), step = (size_t)p->pixel_stride;
    const bool in_strips =
        apart >= FAR_APART && (apart > px_magnitude(matrix->source_stride) || has_byte_triples(p));
    const size_t strip = !in_strips            ? columns
                         : has_byte_triples(p) ? PX_CACHE_LINE
                                               : PX_CACHE_LINE / (step & -step);
    for (size_t left = 0, count; left < columns; left += count) {
        px_rows rows = *matrix;
        rows.target += (ptrdiff_t)left * rows.target_stride, rows.source += left * step;
        count = columns - left < 2 * strip ? columns - left : strip;
        transpose_strip(kernels, &rows, count, p);
    }
}
