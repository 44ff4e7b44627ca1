/* This kernel takes the means of square boxes of uint8, summing in int16. It takes a mean at every position
 * of a row, which needs no shuffles, and a gather then picks those that are outputs. */
#include "kernels/filter.h"
#include "platform.h"

/* In a 16-byte vector, widening keeps the bytes in order. In wider vectors it does not, so there (SPLITS)
 * the even and the odd bytes are summed apart, and each kind fills half of `column_sums`. A row is taken
 * CHUNK bytes at a time. */
enum { SPLITS = V_BYTES > 16, CHUNK = 1024, SPARE = (PX_LARGEST_MEAN + 1) * V_BYTES };
typedef struct {
    _Alignas(PX_CACHE_LINE) int16_t all[CHUNK + SPARE];
} column_sums;

/* Finds the sums for one half of the vector that starts at byte `at + later` of the chunk. */
PX_INLINE int16_t *sums_at(column_sums *sums, size_t at, size_t later, int half) {
    if (!SPLITS) return sums->all + at + later + half * SHORTS;
    return sums->all + at / 2 + (later + half) / 2 + (later + half) % 2 * (CHUNK + SPARE) / 2;
}

PX_INLINE void sum_vector(int side, column_sums *sums, const char *from, ptrdiff_t stride, size_t at,
                          size_t part) {
    vec v[2];
    EACH(t, side) {
        vec row = load(from + t * stride + at, V_BYTES, part);
        V_OPAQUE(V_REGISTER(row));
        EACH(half, 2) {
            const vec wide = !SPLITS ? v_widen(PX_U8, row, half) : half ? v_shr(2, row, 8) : row;
            v[half] = t ? v_add(2, v[half], wide) : wide;
        }
    }
    /* The even bytes were summed without masking off the odd ones above them, whose sum is now taken away. */
    if (SPLITS) v[0] = v_sub(2, v[0], v_shl(2, v[1], 8));
    EACH(half, 2) v_store(sums_at(sums, at, 0, half), v[half]);
}

PX_INLINE void sum_rows(int side, column_sums *sums, const char *from, ptrdiff_t stride, size_t lanes) {
    FOR_VECTORS(at, vectors, part, lanes, V_BYTES, 2, PARTIAL_TAIL,
                EACH(k, vectors) sum_vector(side, sums, from, stride, at + k * V_BYTES, part));
}

PX_INLINE void average_sums(int side, char *to, column_sums *sums, size_t lanes, size_t channels,
                            const char *next, ptrdiff_t stride) {
    const vec reciprocal = v_splat16((32768 + side * side / 2) / (side * side));
    const int16_t *terms[PX_LARGEST_MEAN][2];
    EACH(t, side)
        EACH(half, 2) terms[t][half] = sums_at(sums, 0, t * channels, half);
    for (size_t at = 0; at < lanes; at += PX_CACHE_LINE) {
        EACH(k, PX_CACHE_LINE / V_BYTES) {
            vec v[2];
            EACH(half, 2)
                EACH(t, side) {
                    const vec term = v_load(terms[t][half] + (k * V_BYTES >> SPLITS));
                    v[half] = t ? v_add(2, v[half], term) : term;
                }
            EACH(half, 2) v[half] = v_mul_q15(v[half], reciprocal);
            v_store(to + at + k * V_BYTES,
                    SPLITS ? v_or(v[0], v_shl(2, v[1], 8)) : v_pack(PX_U8, v[0], v[1]));
        }
        EACH(t, side)
            EACH(half, 2) terms[t][half] += PX_CACHE_LINE >> SPLITS;
        EACH(t, side) v_prefetch(next + t * stride + at);
    }
}

PX_INLINE void average(int side, const px_rows rows, size_t lanes, size_t channels) {
    const size_t reach = (size_t)(side - 1) * channels;
    column_sums sums = {{0}};
    for (size_t i = 0; i < rows.count; i++)
        for (size_t at = 0; at + reach < lanes; at += CHUNK) {
            const size_t count = PX_MIN(lanes - reach - at, CHUNK);
            const char *from = px_source_row(&rows, i) + at;
            const ptrdiff_t ahead = at + CHUNK < lanes ? CHUNK : side * rows.source_stride - (ptrdiff_t)at;
            sum_rows(side, &sums, from, rows.source_stride,
                     PX_MIN(px_round_up(count + reach, V_BYTES), lanes - at));
            average_sums(side, rows.target + (ptrdiff_t)i * rows.target_stride + at, &sums, count, channels,
                         from + ahead, rows.source_stride);
        }
}

static void take_means(const px_rows *rows, size_t pixels, size_t channels, int side) {
    PX_REQUIRE((side == 3 || side == PX_LARGEST_MEAN) && pixels >= (size_t)side && channels < V_BYTES);
    if (side == 3)
        average(3, *rows, pixels * channels, channels);
    else
        average(PX_LARGEST_MEAN, *rows, pixels * channels, channels);
}

INSTALLER(means) { table->resample.take_means = take_means; }
