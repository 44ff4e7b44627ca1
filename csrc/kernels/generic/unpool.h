/* These are the kernels of unpooling. Where the windows tile the target, each tap of a window gets the pooled
 * value if the index names that tap, and otherwise gets `gap`, the value that fills the rest of the
 * target. */
#include "kernels/lanes.h"

/* Loads vector k of the indices, and subtracts from each the index of its window's first tap. */
PX_INLINE vec load_distances(const px_unpool_row *row, size_t pixel, size_t at, int k, size_t part) {
    const size_t element = pixel * row->lanes + at;
    vec origin = load_nth((const char *)(row->origins + at), k, 4 * part);
    origin = v_add(4, origin, v_splat(4, row->base + pixel * row->pixel_step));
    if (!row->wide_indices) return v_sub(4, load_nth(row->indices + 4 * element, k, 4 * part), origin);
    vec a = load_nth(row->indices + 8 * element, 2 * k, 8 * part),
        b = load_nth(row->indices + 8 * element, 2 * k + 1, 8 * part);
    /* An index beyond 32 bits becomes 2^31, which lies in no window. */
    vec low = v_where_zero(4, v_odd(4, a, b), v_even(4, a, b), v_splat32(INT32_MIN));
    return v_sub(4, v_order2(low), origin);
}

/* Returns one tap of the windows: the value where the index names this tap, and else the gap. It also
 * zeroes those lanes of `misses`. */
PX_INLINE vec unpool_tap(size_t width, const vec distances[], vec misses[], uint32_t tap, vec values,
                         vec gap) {
    if (width == 4) {
        const vmask hit = v_equal32(distances[0], v_splat(4, tap));
        misses[0] = v_select(hit, v_zero(), misses[0]);
        return v_select(hit, values, gap);
    }
    vec off[4];
    EACH(k, 4 / width) {
        off[k] = v_sub(4, distances[k], v_splat(4, tap));
        misses[k] = v_min(PX_U32, misses[k], off[k]);
    }
    /* The differences are narrowed to the width of the values. Saturation ensures that only a zero narrows to
     * zero. */
    vec test = width == 2
                   ? v_order2(v_pack(PX_I16, off[0], off[1]))
                   : v_order4(v_pack(PX_I8, v_pack(PX_I16, off[0], off[1]), v_pack(PX_I16, off[2], off[3])));
    return v_where_zero(width, test, values, gap);
}

/* In a partial step of `part` elements, clears the lanes of vector k that lie past them. */
PX_INLINE vec in_use(vec v, int k, size_t part) {
    char ones[4 * V_BYTES];
    if (part) memset(ones, 0xff, sizeof ones);
    return part ? v_and(v, load_nth(ones, k, 4 * part)) : v;
}

PX_INLINE bool is_zero(vec v) {
    uint64_t words[V_BYTES / 8], any = 0;
    v_store(words, v);
    EACH(k, V_BYTES / 8) any |= words[k];
    return !any;
}

/* Returns zeros if every index lay in its window. */
PX_INLINE vec unpool_vector(size_t width, bool doubling, bool square, const px_unpool_row *row, size_t pixel,
                            size_t at, size_t part) {
    const size_t row_count = square ? 2 : row->row_count, column_count = square ? 2 : row->column_count;
    const vec values = load(row->values + (pixel * row->lanes + at) * width, V_BYTES, part * width);
    const vec gap = v_splat(width, row->gap);
    char *const target = row->target + (ptrdiff_t)pixel * row->pixel_stride + at * width * (doubling ? 2 : 1);
    vec distances[4], misses[4], missed = v_zero();
    EACH(k, 4 / width) distances[k] = load_distances(row, pixel, at, k, part), misses[k] = v_splat32(-1);
    for (size_t i = 0; i < row_count; i++) {
        char *to = target + (ptrdiff_t)i * row->row_stride;
        uint32_t tap = (uint32_t)i * row->row_step;
        if (doubling) fetch_ahead(to, 2 * V_BYTES, STREAM_AHEAD);
        if (doubling) {
            vec left = unpool_tap(width, distances, misses, tap, values, gap);
            vec right = unpool_tap(width, distances, misses, tap + row->column_step, values, gap);
            store_zipped(to, v_zip_lo(width, left, right), v_zip_hi(width, left, right), 2 * part * width);
        } else {
            for (size_t j = 0; j < column_count; j++, tap += row->column_step, to += row->column_stride) {
                store(to, unpool_tap(width, distances, misses, tap, values, gap), V_BYTES, part * width);
            }
        }
    }
    EACH(k, 4 / width) missed = v_or(missed, in_use(misses[k], k, part));
    return missed;
}

/* This is unpool_vector for the commonest job: a 4-byte type with many channels, in 2x2 windows, with a gap
 * of zero. Its four vectors fill a cache line of each tap's run on NEON. It clears the lanes of `found` whose
 * index lay outside the window. */
PX_INLINE void unpool_squares(const px_unpool_row *row, size_t pixel, size_t at, vec *found) {
    enum { VECTORS = 4 };
    char *const target = row->target + (ptrdiff_t)pixel * row->pixel_stride + 4 * at;
    vec values[VECTORS], distances[VECTORS], hits[VECTORS];
    EACH(k, VECTORS) {
        values[k] = v_load(row->values + 4 * (pixel * row->lanes + at) + k * V_BYTES);
        distances[k] = load_distances(row, pixel, at, k, 0);
    }
    EACH(tap, 4) {
        const vec distance = v_splat(4, tap / 2 * row->row_step + tap % 2 * row->column_step);
        char *to = target + tap / 2 * row->row_stride + tap % 2 * row->column_stride;
        EACH(k, VECTORS) {
            const vec hit = v_of_mask(v_equal32(distances[k], distance));
            hits[k] = tap ? v_or(hits[k], hit) : hit;
            v_store(to + k * V_BYTES, v_and(hit, values[k]));
        }
    }
    EACH(k, VECTORS) *found = v_and(*found, hits[k]);
}

PX_INLINE vec unpool_pixels(size_t width, bool doubling, bool square, bool by_squares,
                            const px_unpool_row *row) {
    vec missed = v_zero(), found = v_splat32(-1);
    for (size_t pixel = 0; pixel < row->pixels; pixel++)
        FOR_VECTORS(at, vectors, part, row->lanes, V_BYTES / width, by_squares ? 4 : 1, OVERLAPPING_TAIL, {
            if (vectors > 1)
                unpool_squares(row, pixel, at, &found);
            else
                missed = v_or(missed, unpool_vector(width, doubling, square, row, pixel, at, part));
        });
    return v_or(missed, v_xor(found, v_splat32(-1)));
}

PX_INLINE bool unpool(size_t width, const px_unpool_row row) {
    PX_REQUIRE(!row.doubling || row.column_count == 2);
    bool square = row.row_count == 2 && row.column_count == 2;
    if (row.doubling)
        return is_zero(square ? unpool_pixels(width, true, true, false, &row)
                              : unpool_pixels(width, true, false, false, &row));
    /* float32 with 32-bit indices is the commonest, and has a copy of the loop that need not test their
     * width. On NEON that copy uses unpool_squares. */
    const bool by_squares = V_BYTES == 16 && V_UNROLLS;
    if (square && width == 4 && !row.wide_indices && !(by_squares && row.gap))
        return is_zero(unpool_pixels(width, false, true, by_squares, &row));
    return is_zero(square ? unpool_pixels(width, false, true, false, &row)
                          : unpool_pixels(width, false, false, false, &row));
}

static bool unpool_1(const px_unpool_row *row) { return unpool(1, *row); }
static bool unpool_2(const px_unpool_row *row) { return unpool(2, *row); }
static bool unpool_4(const px_unpool_row *row) { return unpool(4, *row); }

/* Divides by repeated subtraction: takes `step` from each distance as often as it goes, up to `times`, and
 * sets `moved` to that many strides. */
PX_INLINE void walk_window(vec distances[], int vectors, vec moved[], size_t times, uint32_t step,
                           ptrdiff_t stride) {
    EACH(k, vectors) moved[k] = v_zero();
    for (; times; times--)
        EACH(k, vectors) {
            const vec rest = v_min(PX_U32, distances[k], v_sub(4, distances[k], v_splat(4, step)));
            moved[k] = v_where_zero(4, v_xor(rest, distances[k]), moved[k],
                                    v_add(4, moved[k], v_splat32((int32_t)stride)));
            distances[k] = rest;
        }
}

static bool locate(const px_unpool_row *call, int32_t *offsets) {
    const px_unpool_row row = *call;
    const char *corners = (const char *)(row.origins + row.lanes), *widths = corners + 4 * row.lanes;
    vec missed = v_zero();
    FOR_VECTORS(at, vectors, part, row.lanes, FLOATS, 2, OVERLAPPING_TAIL, {
        vec distances[2], down[2], across[2];
        EACH(k, vectors) distances[k] = load_distances(&row, 0, at, k, part);
        walk_window(distances, vectors, down, row.row_count - 1, row.row_step, row.row_stride);
        walk_window(distances, vectors, across, row.column_count - 1, row.column_step, row.column_stride);
        EACH(k, vectors) {
            const vec inside = v_min(PX_U32, across[k], load_nth(widths + 4 * at, k, 4 * part));
            const vec corner = load_nth(corners + 4 * at, k, 4 * part);
            missed = v_or(missed, in_use(v_or(distances[k], v_xor(inside, across[k])), k, part));
            store_nth((char *)(offsets + at), v_add(4, corner, v_add(4, down[k], across[k])), k, 4 * part);
        }
    });
    return is_zero(missed);
}

INSTALLER(unpool) {
    table->pool.unpool[0] = unpool_1, table->pool.unpool[1] = unpool_2, table->pool.unpool[2] = unpool_4;
    table->pool.locate = locate;
}
