/* Max pooling. Taps are met in row-major order and only a strictly better one wins, so the first maximum
 * stays. */
#include "windows.h"

typedef struct {
    Pooling pooling;
    int indexed;
} Job;

/* An integer of the type RANK, in the order of the values, with NaN on top. Comparing these needs no float64,
 * and is exact where subnormals are flushed. */
INLINE RANK rank_of(Type type, ulong bits) {
    if (type.kind != 'f') return whole_of(type, bits);
    const ulong sign = 1ul << (8 * type.width - 1);
    const RANK infinity = type.width == 2 ? 0x7c00 : type.width == 4 ? 0x7f800000 : (RANK)0x7ff0000000000000;
    const RANK size = bits & (sign - 1);
    return size > infinity ? infinity + 1 : bits & sign ? -size : size;
}

kernel void pool(global const uchar *restrict source, long source_start, global uchar *restrict values,
                 long values_start, global uchar *restrict indices, long indices_start, Job job) {
    SPECIALISE;
    const Pooling *p = &job.pooling;
    if (get_global_id(0) >= p->grid.count) return;
    const Place place = place_of(p, get_global_id(0));
    const int width = p->type.width, top = start_of(p->y, place.y), left = start_of(p->x, place.x);
    const int2 rows = inside(p->y, top, p->y.window), columns = inside(p->x, left, p->x.window);

    RANK ranks[LANES] = {0};
    ulong best[LANES] = {0};
    index numbers[LANES] = {0};
    EACH_STEP(i, rows)
    EACH_STEP(j, columns) {
        const index at = full_offset(p, place, top + i, PAIRED ? left : left + j);
        const Pack pack = load(source + source_start + at * width, (1 + PAIRED) * LANES * width);
        const index number = number_at(p, place, top + i, left + j);
        EACH(k, LANES) {
            const ulong bits = !PAIRED ? lane(&pack, width, k)
                               : j     ? lane(&pack, width, 2 * k + 1)
                                       : lane(&pack, width, 2 * k);
            const RANK rank = rank_of(p->type, bits);
            if (rank > ranks[k] || (i == rows.x && j == columns.x))
                ranks[k] = rank, best[k] = bits, numbers[k] = number;
        }
    }

    const index at = get_global_id(0) * LANES;
    Pack maxima = {{0}}, winners = {{0}};
    EACH(k, LANES) set_lane(&maxima, width, k, best[k]);
    store(values + values_start + at * width, &maxima, LANES * width);
    if (!job.indexed) return;
    EACH(k, LANES) set_lane(&winners, p->index_type.width, k, numbers[k] + k * place.lane_step);
    store(indices + indices_start + at * p->index_type.width, &winners, LANES * p->index_type.width);
}
