/* The first class with the highest resized score, where NaN beats numbers. */
#include "scores.h"

typedef struct {
    Scores scores;
    index classes, plane; /* and the elements between two */
    ulong border;
} Job;

INLINE void challenge(float *best, uint *label, float score, uint candidate) {
    const bool wins = !(score <= *best) & !isnan(*best);
    *best = wins ? score : *best, *label = wins ? candidate : *label;
}

/* The most source rows that a band reads when it is enlarged by ROWS or more. */
enum { FEW_ROWS = 3 };

kernel void argmax(global const uchar *restrict source, long source_start, global uchar *restrict target,
                   long target_start, global const Area *restrict areas, global const Taps *restrict taps,
                   Job job) {
    SPECIALISE;
    const Scores *scores = &job.scores;
    if (get_global_id(0) >= scores->count) return;
    const Tile tile = tile_of(scores, get_global_id(0));
    const Area area = areas[tile.image];
    const bool meets =
        tile.left >= area.left && tile.left < area.right && tile.top + ROWS > area.top && tile.top < area.bottom;

    uint labels[ROWS] = {0};
    if (meets) {
        const Taps x = taps[area.x_taps + tile.left];
        Taps y[ROWS];
        float best[ROWS];
        EACH(r, ROWS) {
            y[r] = taps[area.y_taps + clamp(tile.top + r, area.top, area.bottom - 1)];
            best[r] = -INFINITY;
        }
        const int first = y[0].x, last = y[ROWS - 1].x + y[ROWS - 1].y - 1;
        const bool reads_few = last - first < FEW_ROWS;
        /* With no branch between them, the loads of several classes are under way at once. */
        _Pragma("unroll 4") for (index c = 0; c < (reads_few ? job.classes : 0); c++) {
            const Column column = column_of(scores, tile.image * scores->item + c * job.plane, x);
            float lines[FEW_ROWS];
            EACH(i, FEW_ROWS) lines[i] = blend_across(scores, source + source_start, &column, min(first + i, last));
            EACH(r, ROWS) {
                const float upper = y[r].x == first ? lines[0] : y[r].x == first + 1 ? lines[1] : lines[2];
                challenge(best + r, labels + r, blend(y[r], upper, y[r].x == first ? lines[1] : lines[2]), c);
            }
        }
        for (index c = 0; c < (reads_few ? 0 : job.classes); c++) {
            Column column = column_of(scores, tile.image * scores->item + c * job.plane, x);
            EACH(r, ROWS) challenge(best + r, labels + r, sample(scores, source + source_start, &column, y[r]), c);
        }
    }
    EACH(r, ROWS) {
        const int y = tile.top + r;
        if (y < scores->height)
            store_one(target + target_start + place_in_target(scores, tile, y), scores->label_bytes,
                      meets && y >= area.top && y < area.bottom ? labels[r] : job.border);
    }
}
