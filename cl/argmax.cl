/* The first class with the highest resized score, where NaN beats numbers. */
#include "scores.h"

typedef struct {
    Scores scores;
    index classes, plane; /* and the elements between two */
    ulong border;
} Job;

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
        for (index c = 0; c < job.classes; c++) {
            Column column = column_of(scores, tile.image * scores->item + c * job.plane, x);
            EACH(r, ROWS) {
                const float score = sample(scores, source + source_start, &column, y[r]);
                if (!(score <= best[r]) && !isnan(best[r])) best[r] = score, labels[r] = c;
            }
        }
    }
    EACH(r, ROWS) {
        const int y = tile.top + r;
        if (y < scores->height)
            store_one(target + target_start + place_in_target(scores, tile, y), scores->label_bytes,
                      meets && y >= area.top && y < area.bottom ? labels[r] : job.border);
    }
}
