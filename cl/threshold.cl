/* Labels each output with one more than the number of the first map whose resized score is above the
 * threshold, or with 0 if there is none. An image that has one map thus gets a boolean mask. */
#include "loop_limit.h"
#include "scores.h"

typedef struct {
    Scores scores;
    int maps; /* Each image of the target merges this many maps. */
    float threshold;
} Job;

kernel void threshold(global const uchar *restrict source, long source_start, global uchar *restrict target,
                      long target_start, global const Area *restrict areas, global const Taps *restrict taps,
                      Job job LOOP_FLAG) {
    SPECIALISE;
    const Scores *scores = &job.scores;
    if (get_global_id(0) >= scores->count) return;
    Tile tile;
    find_tile(&tile, scores, get_global_id(0));

    uint labels[ROWS][LANES] = {{0}};
    /* The maps are taken backwards, so that the first one above the threshold is written last. */
    for (int map = job.maps - 1; map >= 0; map--) {
        const index item = tile.image + map;
        Area area;
        read_area(&area, &areas[item]);
        if (tile.top + ROWS <= area.top || tile.top >= area.bottom) continue;
        EACH(k, LANES) if (tile.left + k >= area.left && tile.left + k < area.right) {
            Column column;
            start_column(&column, scores, item * scores->item, taps[area.x_taps + tile.left + k]);
            EACH(r, ROWS) if (tile.top + r >= area.top && tile.top + r < area.bottom) {
                const Taps y = taps[area.y_taps + tile.top + r];
                if (is_greater(sample(scores, source + source_start, &column, y), job.threshold))
                    labels[r][k] = map + 1;
            }
        }
    }
    EACH(r, ROWS) if (tile.top + r < scores->height) {
        Pack pack = {{0}};
        EACH(k, LANES) set_lane(&pack, scores->label_bytes, k, labels[r][k]);
        store(target + target_start + target_offset(scores, &tile, tile.top + r), &pack,
              LANES * scores->label_bytes);
    }
    CHECK_LOOPS;
}
