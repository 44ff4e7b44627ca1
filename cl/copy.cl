/* Copies between arrays of any strides, in units as wide as their alignment allows. A work-item copies
 * ROUNDS units, which lie a work-group apart so that neighbouring work-items touch neighbouring memory. */
#include "walk.h"

typedef struct {
    Walk source, target;
    int unit;
    index units;
} Job;

kernel void copy(global const uchar *restrict source, long source_start, global uchar *restrict target,
                 long target_start, global const Axis *restrict axes, Job job) {
    SPECIALISE;
    EACH(round, ROUNDS) {
        size_t at = (get_group_id(0) * ROUNDS + round) * get_local_size(0) + get_local_id(0);
        if (at >= job.units) return;
        Pack pack = {{0}};
        load(&pack, source + source_start + offset_of(axes, &job.source, at), job.unit);
        store(target + target_start + offset_of(axes, &job.target, at), &pack, job.unit);
    }
}
