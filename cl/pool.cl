/* Max pooling. Taps are met in row-major order and only a strictly better one wins, so the first maximum
 * stays. A work-item makes ROWS rows, which share the winner of each source row.
 *
 * The loops over a small window are unrolled, so that all its loads are under way at once. UNROLLED is then
 * the window's width, and SPANNED_ROWS the source rows under all ROWS windows. Taps in the padding repeat the
 * nearest pixel, which changes no winner. */
#include "loop_limit.h"
#include "windows.h"

typedef struct {
    int indexed;
    Pooling pooling;
} Job;

/* An integer of the type RANK that sorts as the values do, with NaN on top. Comparing ranks needs no float64,
 * and is exact on devices that flush subnormals. A float16 is quicker to compare as a float32, which is never
 * subnormal, so its rank is just the bits of that float32. */
INLINE RANK rank_of(const Type *type, ulong bits) {
    if (type->kind != 'f') return integer_of(type, bits);
    if (type->width == 2) return as_int((float)real_of(type, bits));
    const ulong sign = (ulong)1 << (8 * type->width - 1);
    const RANK infinity = type->width == 4 ? 0x7f800000 : (RANK)0x7ff0000000000000;
    const RANK size = bits & (sign - 1);
    return size > infinity ? infinity + 1 : bits & sign ? -size : size;
}

INLINE bool beats(const Type *type, RANK rank, RANK best) {
    if (type->kind != 'f' || type->width != 2) return rank > best;
    return !(as_float((int)rank) <= as_float((int)best)) & !isnan(as_float((int)best));
}

typedef struct {
    RANK rank;
    index number;
    ulong bits;
} Tap;

INLINE void keep_best(Tap *best, const Tap *next, const Type *type, bool is_first) {
    const RANK rank = next->rank;
    const ulong bits = next->bits;
    const index number = next->number;
    const bool wins = is_first | beats(type, rank, best->rank);
    best->rank = wins ? rank : best->rank, best->bits = wins ? bits : best->bits;
    best->number = wins ? number : best->number;
}

#if UNROLLED
#define EACH_TAP(i, range) _Pragma("unroll") for (int i = range.x; i < range.y; i++)
#else
#define EACH_TAP EACH_STEP
#endif

kernel void pool(global const uchar *restrict source, long source_start, global uchar *restrict values,
                 long values_start, global uchar *restrict indices, long indices_start,
                 Job job LOOP_FLAG) {
    SPECIALISE;
    const Pooling *p = &job.pooling;
    if (get_global_id(0) >= p->grid.count) return;
    Place place;
    find_place(&place, p, get_global_id(0));
    const int width = p->type.width, top = start_of(&p->y, place.y * ROWS), left = start_of(&p->x, place.x);
#if UNROLLED
    const int2 rows = make_int2(0, SPANNED_ROWS), columns = make_int2(0, UNROLLED);
#else
    const int2 rows = inside(&p->y, top, p->y.window), columns = inside(&p->x, left, p->x.window);
#endif

    Tap best[ROWS][LANES] = {{{0}}}, line[LANES] = {{0}};
    EACH_TAP(i, rows) {
        const int y = ROWS > 1 || p->y.clipped ? clamp(top + i, 0, p->y.full - 1) : top + i;
        EACH_TAP(j, columns) {
            const int x = p->x.clipped ? clamp(left + j, 0, p->x.full - 1) : left + j;
            /* Where no tap is clipped, its place in the row can be a constant in the load. */
            const int step = p->x.clipped || PAIRED ? 0 : j;
            const index at = full_offset(p, &place, y, PAIRED ? left : x - step) * width;
            Pack pack = {{0}};
            load(&pack, source + source_start + at + (size_t)step * p->grid.channels.value * width,
                 (1 + PAIRED) * LANES * width);
            EACH(k, LANES) {
                const ulong bits = !PAIRED ? lane(&pack, width, k)
                                   : j     ? lane(&pack, width, 2 * k + 1)
                                           : lane(&pack, width, 2 * k);
                const Tap tap = {rank_of(&p->type, bits), number_at(p, &place, y, x), bits};
                keep_best(&line[k], &tap, &p->type, j == columns.x);
            }
        }
        EACH(r, ROWS) {
            const int step = i - r * p->y.stride;
            if (step >= 0 && step < p->y.window)
                EACH(k, LANES) keep_best(&best[r][k], &line[k], &p->type, step == rows.x);
        }
    }

    EACH(r, ROWS) if (r == 0 || place.y * ROWS + r < p->y.pooled) {
        const index at = pooled_offset(p, &place, place.y * ROWS + r, place.x);
        Pack maxima = {{0}}, winners = {{0}};
        EACH(k, LANES) set_lane(&maxima, width, k, best[r][k].bits);
        store(values + values_start + at * width, &maxima, LANES * width);
        if (job.indexed) {
            EACH(k, LANES)
                set_lane(&winners, p->index_type.width, k, best[r][k].number + k * place.lane_step);
            store(indices + indices_start + at * p->index_type.width, &winners, LANES * p->index_type.width);
        }
    }
    CHECK_LOOPS;
}
