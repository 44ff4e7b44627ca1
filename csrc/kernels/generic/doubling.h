/* These kernels double the width without a gather's tables, by nearest and by bicubic. */
#include "kernels/lanes.h"

/* Writes each pixel of a row twice, into `copies` target rows. */
PX_INLINE void repeat_row(size_t width, char *to, ptrdiff_t to_stride, int copies, const char *from,
                          size_t bytes) {
    /* A nearer prefetch would ask for the lines of a copy that is being written already. */
    const size_t ahead = PX_MAX((size_t)(copies * to_stride), STREAM_AHEAD);
    FOR_VECTORS(at, vectors, part, bytes, V_BYTES, V_BYTES == 16 ? 2 : 1, OVERLAPPING_TAIL, {
        vec v[2];
        EACH(k, vectors) v[k] = load(from + at + k * V_BYTES, V_BYTES, part);
        EACH(r, copies) {
            char *step = to + r * to_stride + 2 * at;
            EACH(k, vectors)
                store_zipped(step + 2 * k * V_BYTES, v_zip_lo(width, v[k], v[k]), v_zip_hi(width, v[k], v[k]),
                             2 * part);
            fetch_ahead(step, 2 * (size_t)vectors * V_BYTES, ahead);
        }
    });
}

PX_INLINE void repeat_rows(size_t width, const px_rows rows, size_t bytes) {
    for (size_t row = 0; row < rows.count; row++) {
        const char *source = px_source_row(&rows, row);
        char *to = rows.target + (ptrdiff_t)row * rows.target_stride;
        if (row + 1 < rows.count && px_source_row(&rows, row + 1) == source)
            repeat_row(width, to, rows.target_stride, 2, source, bytes), row++;
        else
            repeat_row(width, to, 0, 1, source, bytes);
    }
}

static void repeat_pixels(const px_rows *rows, size_t pixels, size_t pixel_bytes) {
    switch (pixel_bytes) {
    case 1: repeat_rows(1, *rows, pixels); break;
    case 2: repeat_rows(2, *rows, 2 * pixels); break;
    case 4: repeat_rows(4, *rows, 4 * pixels); break;
    default: PX_REQUIRE(pixel_bytes == 8); repeat_rows(8, *rows, 8 * pixels);
    }
}

/* The rest is bicubic, on a float32 plane. Four shifted loads serve both outputs of each pair, whose
 * weights stay in registers, and filter_column makes the outputs that are in no pair. In both functions,
 * `rows` starts at the first output and at its first tap. */
static void filter_column(const px_rows rows, const float *weights, int32_t count) {
    for (ptrdiff_t y = 0; y < (ptrdiff_t)rows.count; y++) {
        float sum = -0.0f, sample;
        EACH(t, count)
            memcpy(&sample, rows.source + y * rows.source_stride + 4 * t, 4), sum += sample * weights[t];
        memcpy(rows.target + y * rows.target_stride, &sum, 4);
    }
}

static void filter_pairs(const px_rows rows, const float *weights, size_t pairs) {
    vec held[2][4], sums[2];
    EACH(i, 8) held[i / 4][i % 4] = vf_splat(weights[i]);
    for (ptrdiff_t y = 0; y < (ptrdiff_t)rows.count; y++) {
        const char *from = rows.source + y * rows.source_stride;
        char *to = rows.target + y * rows.target_stride;
        for (size_t next = 0; next < pairs; next += FLOATS) {
            const size_t at = PX_MIN(next, pairs - FLOATS);
            EACH(t, 4) {
                const vec v = v_load(from + 4 * (at + t));
                EACH(k, 2) sums[k] = t ? vf_add(sums[k], vf_mul(v, held[k][t])) : vf_mul(v, held[k][t]);
            }
            store_zipped(to + 8 * at, v_zip_lo(4, sums[0], sums[1]), v_zip_hi(4, sums[0], sums[1]), 0);
        }
    }
}

static void double_width(const px_taps *taps, px_range paired, const px_rows *rows, px_range made,
                         int32_t origin) {
    const size_t end = PX_MIN(paired.end, made.end);
    PX_REQUIRE(!taps->bias && taps->stride == 4 && !rows->picks);
    for (size_t o = made.begin, pairs; o < made.end; o += PX_MAX(2 * pairs, 1)) {
        const float *weights = (const float *)taps->weights + 4 * o;
        px_rows part = *rows;
        part.target += 4 * (o - made.begin), part.source += 4 * (ptrdiff_t)(taps->first[o] - origin);
        pairs = o >= paired.begin && o + 2 * FLOATS <= end && (o - paired.begin) % 2 == 0 ? (end - o) / 2 : 0;
        if (pairs)
            filter_pairs(part, weights, pairs);
        else
            filter_column(part, weights, taps->count[o]);
    }
}

INSTALLER(doubling) {
    table->resample.repeat_pixels = repeat_pixels, table->resample.double_width = double_width;
}
