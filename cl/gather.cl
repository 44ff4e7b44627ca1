/* Resampling that only moves values. A work-item fills LANES elements of ROWS rows, and reads a repeated row
 * once. */
#include "grid.h"

typedef struct {
    Grid grid;
    int width;         /* of an element */
    int packed_source; /* the lanes lie in one pixel */
    int repeats;       /* some source row is used twice */
    int source_height, target_height;
    index source_row, target_row; /* in bytes */
} Job;

kernel void gather(global const uchar *restrict source, long source_start, global uchar *restrict target,
                   long target_start, global const int *restrict rows, global const int *restrict pixels,
                   Job job) {
    SPECIALISE;
    if (get_global_id(0) >= job.grid.count) return;
    const Cell cell = cell_of(job.grid, get_global_id(0));
    const int bytes = LANES * job.width;
    source += source_start + cell.image * job.source_height * job.source_row;
    target += target_start + cell.image * job.target_height * job.target_row + cell.column * bytes;

    index offsets[LANES];
    EACH(k, LANES) {
        index x = cell.column * LANES + k, channel = split(&x, job.grid.channels);
        offsets[k] = (pixels[x] * job.grid.channels.value + channel) * job.width;
    }
    Pack pack = {{0}};
    int held = -1;
    EACH(r, ROWS) {
        /* Repeating the last row leaves no branch between the loads. */
        const int y = min((int)cell.row * ROWS + r, job.target_height - 1), row = rows[y];
        if (!job.repeats || row != held) {
            global const uchar *from = source + row * job.source_row;
            Pack picked = {{0}};
            if (job.packed_source)
                picked = load(from + offsets[0], bytes);
            else
                EACH(k, LANES) set_lane(&picked, job.width, k, load_one(from + offsets[k], job.width));
            pack = picked, held = row;
        }
        store(target + y * job.target_row, &pack, bytes);
    }
}
