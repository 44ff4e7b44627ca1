/* Means of square boxes of uint8, in int16. A mean is taken at every position of a row, which needs no
 * shuffles, and a gather then picks those that count. */
#include "kernels/filter.h"

PX_INLINE void sum_rows(int side, char *to, const char *from, ptrdiff_t stride, size_t lanes) {
    SWEEP(lanes, V_BYTES, 2, true, {
        EACH(k, vectors) {
            vec rows[PX_LARGEST_BOX], sums[2];
            EACH(t, side) rows[t] = load(from + t * stride + at + k * V_BYTES, V_BYTES, part);
            EACH(half, 2) {
                sums[half] = v_widen(PX_U8, rows[0], half);
                EACH(t, side - 1) sums[half] = v_add(2, sums[half], v_widen(PX_U8, rows[t + 1], half));
            }
            store_zipped(to + 2 * (at + k * V_BYTES), sums[0], sums[1], 2 * part);
        }
        EACH(t, side) fetch_ahead(from + t * stride + at, (size_t)vectors * V_BYTES, (size_t)(side * stride));
    });
}

/* In place: the bytes never catch up with the sums that are still to be read. */
PX_INLINE void average_sums(int side, char *row, size_t lanes, size_t channels) {
    const vec reciprocal = v_splat16((32768 + side * side / 2) / (side * side));
    SWEEP(lanes - (size_t)(side - 1) * channels, SHORTS, 4, false, {
        vec v[4];
        EACH(k, vectors) EACH(t, side) {
            const vec sums = load(row + 2 * (at + t * channels) + k * V_BYTES, V_BYTES, 2 * part);
            v[k] = t ? v_add(2, v[k], sums) : sums;
        }
        EACH(k, vectors) v[k] = v_mul_q15(v[k], reciprocal);
        for (int k = 0; k < vectors; k += 2)
            store_bytes(PX_U8, row + at + k * SHORTS, v + k, PX_MIN(vectors, 2), part);
    });
}

PX_INLINE void average(int side, const px_rows rows, size_t lanes, size_t channels) {
    for (size_t i = 0; i < rows.count; i++) {
        char *to = rows.target + (ptrdiff_t)i * rows.target_stride;
        sum_rows(side, to, px_source_row(&rows, i), rows.source_stride, lanes);
        average_sums(side, to, lanes, channels);
    }
}

static void average_boxes(const px_rows *rows, size_t pixels, size_t channels, int side) {
    PX_REQUIRE((side == 3 || side == PX_LARGEST_BOX) && pixels >= (size_t)side);
    if (side == 3)
        average(3, *rows, pixels * channels, channels);
    else
        average(PX_LARGEST_BOX, *rows, pixels * channels, channels);
}

INSTALLER(boxes) { table->resample.average_boxes = average_boxes; }
