/* Resampling that only moves values. A work-item fills LANES elements of ROWS rows, and reads a repeated row
 * once. */
#include "grid.h"

typedef struct {
    Grid grid;
    int width;         /* An element has this many bytes. */
    int packed_source; /* The lanes lie in one pixel. */
    int repeats;       /* Some source row is used twice. */
    int source_height, target_height;
    index source_row, target_row; /* These strides count bytes. */
} Job;

/* `rows` and `pixels` hold the source row and column of each output. */
kernel void gather(global const uchar *restrict source, long source_start, global uchar *restrict target,
                   long target_start, global const int *restrict rows, global const int *restrict pixels,
                   Job job) {
    SPECIALISE;
    if (get_global_id(0) >= job.grid.count) return;
    Cell cell;
    find_cell(&cell, &job.grid, get_global_id(0));
    const int bytes = LANES * job.width;
    source += source_start + cell.image * job.source_height * job.source_row;
    target += target_start + cell.image * job.target_height * job.target_row + cell.column * bytes;

    index offsets[LANES];
    EACH(k, LANES) {
        index x = cell.column * LANES + k, channel = split(&x, &job.grid.channels);
        offsets[k] = (pixels[x] * job.grid.channels.value + channel) * job.width;
    }
    Pack pack = {{0}};
    int held = -1;
    EACH(r, ROWS) {
        /* Steps past the bottom repeat the last row, which leaves no branch between the loads. */
        const int y = min((int)cell.row * ROWS + r, job.target_height - 1), row = rows[y];
        if (!job.repeats || row != held) {
            global const uchar *from = source + row * job.source_row;
            if (job.packed_source) {
                load(&pack, from + offsets[0], bytes);
            } else {
                /* The lanes fill at most 16 bytes. */
                EACH(q, 4) pack.words[q] = 0;
                EACH(k, LANES) set_lane(&pack, job.width, k, load_one(from + offsets[k], job.width));
            }
            held = row;
        }
        store(target + y * job.target_row, &pack, bytes);
    }
}
