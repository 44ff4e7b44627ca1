/* These are the direct kernels of max pooling. They visit a window's taps in row-major order, and only a
 * strictly greater tap replaces the best so far, so the first maximum wins. */
#include "kernels/lanes.h"

/* Loads one tap for a vector of outputs. With `halving` the taps are every other element, and come in
 * v_even's lane order. A tap past the first column is loaded as the odd elements from one element earlier,
 * so that no load passes the last window. */
PX_INLINE vec load_tap(size_t width, bool halving, const char *from, bool first_column, size_t part) {
    if (!halving) return load(from, V_BYTES, part * width);
    if (!first_column) from -= width;
    vec low = load_nth(from, 0, 2 * part * width), high = load_nth(from, 1, 2 * part * width);
    return first_column ? v_even(width, low, high) : v_odd(width, low, high);
}

PX_INLINE void store_indices(const px_pool_row *row, size_t element, vec offsets, size_t part) {
    const vec base = v_splat(4, (uint64_t)row->base);
    vec low = v_add(4, offsets, base);
    if (!row->wide_indices) {
        store(row->indices + 4 * element, low, V_BYTES, 4 * part);
        return;
    }
    /* This is a 64-bit addition in two halves. There is a carry wherever the low half came out below that of
     * the base. */
    vec high = v_splat(4, (uint64_t)row->base >> 32);
    high = v_where_zero(4, v_xor(v_min(PX_U32, low, base), base), high, v_add(4, high, v_splat32(1)));
    store_zipped(row->indices + 8 * element, v_zip_lo(4, low, high), v_zip_hi(4, low, high), 8 * part);
}

/* Lets one tap replace the best so far. Where it does, `winner` becomes `tap`, which is its index less that
 * of the window's first tap. */
PX_INLINE void compare_tap(px_type type, bool halving, vec best[], vec winner[], vec tap, const char *from,
                           bool first_column, int vectors, size_t part) {
    EACH(k, vectors) {
        const vec v = load_tap(px_width(type), halving, from + k * V_BYTES, first_column, part);
        if (type == PX_F32) {
            const vmask better = vf_beats(v, best[k]);
            best[k] = v_select(better, v, best[k]), winner[k] = v_select(better, tap, winner[k]);
        } else {
            best[k] = v_max(type, best[k], v);
        }
    }
}

/* With `square` the window is 2x2, the commonest size, whose taps then unroll and stay in registers. */
PX_INLINE void pool_vectors(px_type type, bool indexed, bool halving, bool square, const px_pool_row *row,
                            const char *const corners[4], size_t pixel, size_t at, int vectors, size_t part) {
    const size_t width = px_width(type), element = pixel * row->lanes + at;
    const ptrdiff_t offset =
        (ptrdiff_t)pixel * row->pixel_stride + (ptrdiff_t)(at * width * (halving ? 2 : 1));
    /* 2x2 windows consume their source rows twice as fast as they write, so those rows are prefetched too. */
    EACH(k, square && (halving || (indexed && V_BYTES > 16)) ? 2 : 0)
        fetch_ahead(corners[2 * k] + offset, 2 * V_BYTES, STREAM_AHEAD + (halving ? 0 : at * width));
    fetch_ahead(row->values + element * width, (size_t)vectors * V_BYTES, STREAM_AHEAD / 2);
    if (indexed && !row->wide_indices)
        fetch_ahead(row->indices + 4 * element, (size_t)vectors * V_BYTES, STREAM_AHEAD / 2);
    vec best[4], winner[4], line = v_zero();
    EACH(k, vectors)
        best[k] = load_tap(width, halving, corners[0] + offset + k * V_BYTES, true, part),
        winner[k] = v_zero();
    ARM_UNROLLED(t, square ? 3 : 0) {
        const int i = (t + 1) / 2, j = (t + 1) % 2;
        const char *from = halving ? corners[2 * i] + j * width : corners[2 * i + j];
        const vec tap = v_splat(4, (uint32_t)i * row->row_step + (uint32_t)j * row->column_step);
        compare_tap(type, halving, best, winner, tap, from + offset, j == 0, vectors, part);
    }
    for (size_t i = 0; !square && i < row->row_count; i++, line = v_add(4, line, v_splat(4, row->row_step))) {
        vec tap = i ? line : v_splat(4, row->column_step);
        for (size_t j = i == 0; j < row->column_count; j++, tap = v_add(4, tap, v_splat(4, row->column_step)))
            compare_tap(type, halving, best, winner, tap, row->rows[i] + row->columns[j] + offset, j == 0,
                        vectors, part);
    }
    EACH(k, indexed ? vectors : 0) {
        const vec origin = v_add(4, load((const char *)(row->origins + at) + k * V_BYTES, V_BYTES, 4 * part),
                                 v_splat(4, pixel * row->pixel_step));
        winner[k] = v_add(4, origin, halving ? v_order2(winner[k]) : winner[k]);
    }
    EACH(k, vectors)
        store(row->values + element * width + k * V_BYTES, halving ? v_order2(best[k]) : best[k], V_BYTES,
              part * width);
    EACH(k, indexed ? vectors : 0) store_indices(row, element + k * FLOATS, winner[k], part);
}

PX_INLINE void pool_pixels(px_type type, bool indexed, bool halving, bool square, const px_pool_row *row) {
    const char *corners[4];
    EACH(k, square ? 4 : 1) corners[k] = row->rows[k / 2] + row->columns[k % 2];
    /* Each float comparison waits for the one before, so large windows work on four vectors at once. So do
     * small ones on NEON, whose smaller cores cannot look ahead to the next step. */
    const int unroll = type == PX_F32 && !halving && (!square || V_BYTES == 16) ? 4 : 1;
    for (size_t pixel = 0; pixel < row->pixels; pixel++)
        FOR_VECTORS(at, vectors, part, row->lanes, V_BYTES / px_width(type), unroll, OVERLAPPING_TAIL,
                    pool_vectors(type, indexed, halving, square, row, corners, pixel, at, vectors, part));
}

PX_INLINE void pool(px_type type, bool indexed, const px_pool_row row) {
    PX_REQUIRE(row.row_count >= 1 && row.column_count >= (row.halving ? 2u : 1u));
    bool square = row.row_count == 2 && row.column_count == 2;
    if (row.halving && square)
        pool_pixels(type, indexed, true, true, &row);
    else if (row.halving)
        pool_pixels(type, indexed, true, false, &row);
    else if (square && indexed && !row.wide_indices) /* This copy need not test the indices' width. */
        pool_pixels(type, indexed, false, true, &row);
    else if (square)
        pool_pixels(type, indexed, false, true, &row);
    else
        pool_pixels(type, indexed, false, false, &row);
}

#define POOL(suffix, type)                                                                                   \
    static void pool_##suffix(const px_pool_row *row) { pool(type, false, *row); }
FOR_INTEGER_TYPES(POOL)
POOL(f32, PX_F32)

static void pool_indexed(const px_pool_row *row) { pool(PX_F32, true, *row); }

#define INSTALL(suffix, type) table->pool.max[type] = pool_##suffix;
INSTALLER(pool) {
    FOR_INTEGER_TYPES(INSTALL)
    table->pool.max[PX_F32] = pool_f32, table->pool.indexed = pool_indexed;
}
