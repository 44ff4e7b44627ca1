/* This makes ranks of 128 bits (see px_fold) from any type. It serves images whose row and column numbers
 * need more than 32 bits together. */
#include <math.h>

#include "kernels/table.h"

static int64_t key_of(double value) {
    const int64_t size = px_read_integer(PX_I64, &value) & INT64_MAX;
    return isnan(value) ? INT64_MAX : value < 0 ? -size : size;
}

void px_rank_any(const px_fold *f) {
    const size_t width = px_width(f->type);
    for (size_t t = 0; t < f->taps; t++) {
        const char *const row = f->source + (ptrdiff_t)t * f->tap_stride, *const seed =
                                                                              t ? f->target : f->seed;
        for (size_t lane = 0; lane < f->bytes / 16; lane++) {
            const int64_t rank[2] = {~(int64_t)((f->row + t) << f->column_bits | f->columns[lane]),
                                     key_of(px_read_real(f->type, row + lane * width))};
            int64_t best[2] = {INT64_MIN, INT64_MIN};
            if (seed) memcpy(best, seed + 16 * lane, 16);
            const bool wins = rank[1] > best[1] || (rank[1] == best[1] && rank[0] > best[0]);
            memcpy(f->target + 16 * lane, wins ? rank : best, 16);
        }
    }
}
