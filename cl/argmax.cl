/* Labels each output with the first class that has the highest resized score. NaN beats numbers. */
#include "loop_limit.h"
#include "scores.h"

typedef struct {
    Scores scores;
    index classes;
    index plane;  /* This is the stride between classes, in elements. */
    ulong border; /* This is the label of outputs outside the area. */
} Job;

INLINE void keep_best(float *best, uint *label, float score, uint candidate) {
    const bool wins = !is_at_most(score, *best) & !isnan(*best);
    *best = wins ? score : *best, *label = wins ? candidate : *label;
}

/* The most source rows that a band reads when it is enlarged by ROWS or more. */
enum { FEW_ROWS = 3 };

kernel void argmax(global const uchar *restrict source, long source_start, global uchar *restrict target,
                   long target_start, global const Area *restrict areas, global const Taps *restrict taps,
                   Job job LOOP_FLAG) {
    SPECIALISE;
    const Scores *scores = &job.scores;
    if (get_global_id(0) >= scores->count) return;
    Tile tile;
    find_tile(&tile, scores, get_global_id(0));
    Area area;
    read_area(&area, &areas[tile.image]);
    const bool is_in_area = tile.left >= area.left && tile.left < area.right &&
                            tile.top + ROWS > area.top && tile.top < area.bottom;

    uint labels[ROWS] = {0};
    if (is_in_area) {
        const Taps x = taps[area.x_taps + tile.left];
        Taps y[ROWS];
        float best[ROWS];
        EACH(r, ROWS) {
            y[r] = taps[area.y_taps + clamp(tile.top + r, area.top, area.bottom - 1)];
            best[r] = -INFINITY;
        }
        const int first = y[0].x, last = y[ROWS - 1].x + y[ROWS - 1].y - 1;
        const bool reads_few = last - first < FEW_ROWS;
        /* This loop has no branch between its loads, so those of several classes are under way at once. */
        _Pragma("unroll 4") for (index c = 0; c < (reads_few ? job.classes : 0); c++) {
            Column column;
            start_column(&column, scores, tile.image * scores->item + c * job.plane, x);
            float lines[FEW_ROWS];
            EACH(i, FEW_ROWS)
                lines[i] = blend_across(scores, source + source_start, &column, min(first + i, last));
            EACH(r, ROWS) {
                const float upper = y[r].x == first ? lines[0] : y[r].x == first + 1 ? lines[1] : lines[2];
                keep_best(best + r, labels + r, blend(y[r], upper, y[r].x == first ? lines[1] : lines[2]), c);
            }
        }
        /* Any other band reads its source rows as it needs them. */
        for (index c = 0; c < (reads_few ? 0 : job.classes); c++) {
            Column column;
            start_column(&column, scores, tile.image * scores->item + c * job.plane, x);
            EACH(r, ROWS)
                keep_best(best + r, labels + r, sample(scores, source + source_start, &column, y[r]), c);
        }
    }
    EACH(r, ROWS) {
        const int y = tile.top + r;
        if (y < scores->height)
            store_one(target + target_start + target_offset(scores, &tile, y), scores->label_bytes,
                      is_in_area && y >= area.top && y < area.bottom ? labels[r] : job.border);
    }
    CHECK_LOOPS;
}
