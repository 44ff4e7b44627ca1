/* These kernels are the passes of separable pooling. To fold is to take the maximum of several taps, lane by
 * lane. They take the taps in any order, and pool/separable.c deals with the cases where the order
 * matters. */
#include "kernels/lanes.h"

/* Reading more rows than this at once outruns the hardware's prefetcher, and they may not fit one set of
 * the cache. Rows that share a page are exempt. */
enum { TAPS_AT_ONCE = 7, PAGE = 4096 };
/* Turning a maximum into a rank costs as much as several taps, so it is done only once for this many taps. */
enum { RANKED_AT_ONCE = 14 };

/* float16 is compared as int16. Flipping all but the sign bit of the negative values puts them in order. The
 * negative NaNs are then the lowest HALF_NANS values, and subtracting that number wraps them round to the
 * top, so that every NaN beats every number. */
enum { HALF_NANS = 0x3ff };
PX_INLINE vec flip_negative_halves(vec v) { return v_xor(v, v_shr(2, v_sar(2, v, 15), 1)); }

PX_INLINE vec load_comparable(px_type type, const char *from, size_t part) {
    const vec v = load(from, V_BYTES, part);
    return type == PX_F16 ? v_sub(2, flip_negative_halves(v), v_splat16(HALF_NANS)) : v;
}

PX_INLINE void store_comparable(px_type type, char *to, vec v, size_t part) {
    store(to, type == PX_F16 ? flip_negative_halves(v_add(2, v, v_splat16(HALF_NANS))) : v, V_BYTES, part);
}

PX_INLINE vec larger(px_type type, vec a, vec b) {
    switch (type) {
    case PX_F16: return v_max(PX_I16, a, b);
    case PX_F32: return vf_max_or_nan(a, b);
    case PX_F64: return vd_max(a, b);
    case PX_I64: return v_max64(a, b);
    default: return v_max(type, a, b);
    }
}

PX_INLINE void fold_taps(px_type type, char *to, const char *seed, const char *from, ptrdiff_t stride,
                         size_t taps, size_t bytes) {
    FOR_VECTORS(at, vectors, part, bytes, V_BYTES, 4, OVERLAPPING_TAIL, {
        vec best[4];
        EACH(k, vectors) best[k] = load_comparable(type, seed + at + k * V_BYTES, part);
        for (ptrdiff_t t = 0; t < (ptrdiff_t)taps; t++)
            EACH(k, vectors) {
                best[k] =
                    larger(type, best[k], load_comparable(type, from + t * stride + at + k * V_BYTES, part));
            }
        EACH(k, vectors) store_comparable(type, to + at + k * V_BYTES, best[k], part);
    });
}

PX_INLINE void fold(px_type type, const px_fold f) {
    PX_REQUIRE(f.taps >= 1 && f.bytes % px_width(type) == 0);
    const bool is_close = f.taps > TAPS_AT_ONCE && f.tap_stride > 0 && f.tap_stride < PAGE / TAPS_AT_ONCE;
    const size_t at_once = is_close ? PAGE / (uint32_t)f.tap_stride : TAPS_AT_ONCE;
    for (ptrdiff_t run = 0; run < (ptrdiff_t)f.runs; run++) {
        char *const to = f.target + run * f.target_stride;
        const char *const from = f.source + run * f.source_stride,
                          *seed = f.seed ? f.seed + run * f.source_stride : from;
        size_t done = !f.seed;
        do {
            const size_t taps = PX_MIN(f.taps - done, at_once);
            fold_taps(type, to, seed, taps ? from + (ptrdiff_t)done * f.tap_stride : from, f.tap_stride, taps,
                      f.bytes);
            seed = to, done += taps;
        } while (done < f.taps);
    }
}

/* Two vectors of 128-bit ranks, taken apart: `keys` has their high halves, which order the values, and
 * `tie_breaker` their low halves, which favour the earlier position. */
typedef struct {
    vec keys, tie_breaker;
} wide_ranks;

PX_INLINE wide_ranks load_wide(const char *from, size_t part) {
    const vec a = load_nth(from, 0, part), b = load_nth(from, 1, part);
    return (wide_ranks){v_zip_hi(8, a, b), v_zip_lo(8, a, b)};
}

PX_INLINE void store_wide(char *to, wide_ranks r, size_t part) {
    store_nth(to, v_zip_lo(8, r.tie_breaker, r.keys), 0, part);
    store_nth(to, v_zip_hi(8, r.tie_breaker, r.keys), 1, part);
}

PX_INLINE wide_ranks larger_wide(wide_ranks a, wide_ranks b) {
    const vec keys = v_max64(a.keys, b.keys), lost = v_splat(8, (uint64_t)INT64_MIN);
    return (wide_ranks){keys, v_max64(v_where_zero(8, v_xor(a.keys, keys), a.tie_breaker, lost),
                                      v_where_zero(8, v_xor(b.keys, keys), b.tie_breaker, lost))};
}

static void fold_wide(const px_fold *call) {
    const px_fold f = *call;
    for (ptrdiff_t run = 0; run < (ptrdiff_t)f.runs; run++) {
        const char *const from = f.source + run * f.source_stride, *const seed =
                                                                       f.seed ? f.seed + run * f.source_stride
                                                                              : from;
        FOR_VECTORS(at, vectors, part, f.bytes, 2 * V_BYTES, 1, PARTIAL_TAIL, {
            wide_ranks best = load_wide(seed + at, part);
            for (ptrdiff_t t = !f.seed; t < (ptrdiff_t)f.taps; t++)
                best = larger_wide(best, load_wide(from + t * f.tap_stride + at, part));
            store_wide(f.target + run * f.target_stride + at, best, part);
        });
    }
}

/* Loads elements into lanes of 32 bits, or 64 for float64. */
PX_INLINE vec load_widened(px_type type, const char *from, size_t part) {
    const size_t width = px_width(type);
    const vec v = load(from, PX_MIN(FLOATS * width, V_BYTES), part * width);
    return width >= 4 ? v : type == PX_F16 ? vf_from_half(v) : v_widen32(type, v);
}

/* Maps values to signed integers that sort as the values do. The two zeros become equal. So do all NaNs,
 * which become the largest. */
PX_INLINE vec keys_of(px_type type, vec v) {
    if (!px_is_float(type)) return v;
    const size_t width = type == PX_F64 ? 8 : 4;
    const vec most = v_splat(width, type == PX_F64 ? INT64_MAX : INT32_MAX), size = v_and(v, most);
    const vec keys = v_where_zero(width, size, size, v_where_zero(width, v_xor(v, size), v, v_xor(v, most)));
    return type == PX_F64 ? vd_where_beats(v, v_splat(8, px_infinity_bits(type)), most, keys)
                          : v_select(vf_equal(v, v), keys, most);
}

PX_INLINE void keep_first_maximum(px_type type, vec *best, vec *best_row, vec v, vec row) {
    if (type == PX_F64) {
        *best_row = vd_where_beats(v, *best, row, *best_row), *best = vd_max(*best, v);
    } else if (px_is_float(type)) {
        *best_row = v_select(vf_beats(v, *best), row, *best_row), *best = larger(PX_F32, *best, v);
    } else {
        const vec next = v_max(PX_I32, *best, v);
        *best_row = v_where_zero(4, v_xor(next, *best), *best_row, row), *best = next;
    }
}

PX_INLINE void rank_taps(px_type type, const px_fold *f, const char *seed, size_t first, size_t end) {
    const size_t half_rank = type == PX_F64 ? 8 : 4;
    vec rows[RANKED_AT_ONCE];
    for (size_t t = first; t < end; t++)
        rows[t - first] = v_splat(half_rank, ~((f->row + t) << f->column_bits));
    FOR_VECTORS(at, vectors, part, f->bytes / (2 * half_rank), V_BYTES / half_rank, 1, OVERLAPPING_TAIL, {
        const char *from = f->source + (ptrdiff_t)first * f->tap_stride + at * px_width(type);
        vec best = load_widened(type, from, part), row = rows[0];
        for (ptrdiff_t t = 1; t < (ptrdiff_t)(end - first); t++)
            keep_first_maximum(type, &best, &row, load_widened(type, from + t * f->tap_stride, part),
                               rows[t]);
        vec column = load((const char *)(f->columns + at), V_BYTES * 4 / half_rank, 4 * part);
        if (type == PX_F64)
            column = v_zip_blocks(v_zip_lo(4, column, v_zero()), v_zip_hi(4, column, v_zero()), 0);
        const vec tie_breaker = v_xor(row, column), keys = keys_of(type, best);
        const size_t offset = 2 * half_rank * at, bytes = 2 * half_rank * part;
        vec ranks[2];
        EACH(k, 2)
            ranks[k] = v_zip_blocks(v_zip_lo(half_rank, tie_breaker, keys),
                                    v_zip_hi(half_rank, tie_breaker, keys), k);
        if (seed && type == PX_F64) {
            const wide_ranks own = {v_zip_hi(8, ranks[0], ranks[1]), v_zip_lo(8, ranks[0], ranks[1])};
            store_wide(f->target + offset, larger_wide(own, load_wide(seed + offset, bytes)), bytes);
        } else {
            EACH(k, 2)
                store_nth(f->target + offset,
                          seed ? v_max64(ranks[k], load_nth(seed + offset, k, bytes)) : ranks[k], k, bytes);
        }
    });
}

PX_INLINE void rank(px_type type, const px_fold f) {
    PX_REQUIRE(f.taps >= 1 && f.runs == 1);
    for (size_t done = 0; done < f.taps; done += RANKED_AT_ONCE)
        rank_taps(type, &f, done ? f.target : f.seed, done, PX_MIN(done + RANKED_AT_ONCE, f.taps));
}

/* Returns a vector that is not zero in just the lanes that hold what is sought. */
PX_INLINE vec matches(px_type type, px_sought sought, vec v, vec known) {
    const size_t width = px_width(type);
    const uint64_t sign = (uint64_t)1 << (8 * width - 1);
    if (sought == PX_NEGATIVE_ZERO) return v_where_zero(width, v_xor(v, v_splat(width, sign)), v, v_zero());
    const vec size = v_and(v, v_splat(width, sign - 1)), infinity = v_splat(width, px_infinity_bits(type));
    const vec nan = v_xor(infinity, larger(width == 2   ? PX_I16
                                           : width == 4 ? PX_I32
                                                        : PX_I64,
                                           size, infinity));
    if (sought == PX_ZERO_OR_NAN) return v_where_zero(width, size, infinity, nan);
    return v_where_zero(width, v_xor(v, known), v_zero(), v_where_zero(width, nan, nan, v));
}

PX_INLINE uint64_t seek(px_type type, px_sought sought, const char *row, size_t count, uint64_t known) {
    const size_t width = px_width(type);
    char bytes[2 * V_BYTES];
    v_store(bytes, v_zero()), v_store(bytes + V_BYTES, v_splat(1, 1));
    vec found = v_zero();
    FOR_VECTORS(
        at, vectors, part, count * width, V_BYTES, 4, OVERLAPPING_TAIL, EACH(k, vectors) {
            vec v = load(row + at + k * V_BYTES, V_BYTES, part);
            if (part) /* Lanes past the end must not count as zeros. */
                v = v_or(v, v_load(bytes + V_BYTES - part));
            found = v_or(found, matches(type, sought, v, v_splat(width, known)));
        });
    v_store(bytes, found);
    uint64_t bits = 0;
    EACH(k, V_BYTES / 8) bits |= px_read_bits(8, bytes + 8 * k);
    for (size_t half = 32; half >= 8 * width; half /= 2)
        bits = (bits | bits >> half) & (((uint64_t)1 << half) - 1);
    return bits;
}

#define FOR_FLOAT_TYPES(define) define(f16, PX_F16) define(f32, PX_F32) define(f64, PX_F64)
#define FOR_RANKED_TYPES(define)                                                                             \
    FOR_LANE_TYPES(define)                                                                                   \
    define(i32, PX_I32) define(f64, PX_F64)
#define FOR_FOLDED_TYPES(define) FOR_RANKED_TYPES(define) define(i64, PX_I64)

#define FOLD(suffix, type)                                                                                   \
    static void fold_##suffix(const px_fold *f) { fold(type, *f); }
#define RANK(suffix, type)                                                                                   \
    static void rank_##suffix(const px_fold *f) { rank(type, *f); }
#define SEEK(suffix, type)                                                                                   \
    static uint64_t seek_##suffix(px_sought sought, const char *row, size_t count, uint64_t known) {         \
        return sought == PX_ZERO_OR_NAN     ? seek(type, PX_ZERO_OR_NAN, row, count, known)                  \
               : sought == PX_NEGATIVE_ZERO ? seek(type, PX_NEGATIVE_ZERO, row, count, known)                \
                                            : seek(type, PX_OTHER_NAN, row, count, known);                   \
    }
FOR_FOLDED_TYPES(FOLD)
FOR_RANKED_TYPES(RANK)
FOR_FLOAT_TYPES(SEEK)

#define INSTALL_FOLD(suffix, type) table->pool.fold[type] = fold_##suffix;
#define INSTALL_RANK(suffix, type) table->pool.rank[type] = rank_##suffix;
#define INSTALL_SEEK(suffix, type) table->pool.seek[type] = seek_##suffix;
INSTALLER(pool_fold) {
    FOR_FOLDED_TYPES(INSTALL_FOLD)
    FOR_RANKED_TYPES(INSTALL_RANK)
    FOR_FLOAT_TYPES(INSTALL_SEEK)
    table->pool.fold_wide = fold_wide;
}
