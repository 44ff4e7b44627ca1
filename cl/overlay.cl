/* Blends LANES bytes of an image with the colours of their labels. The target may be the image. */
#include "common.h"

typedef struct {
    Divisor channels;
    int label_bytes;
    index colours, count;
} Job;

/* `paints` has a colour and an alpha for each channel of each of the first `colours` labels. A transparent
 * entry follows, which all other labels share. */
kernel void overlay(global const uchar *image, long image_start, global const uchar *labels,
                    long labels_start, global uchar *target, long target_start,
                    global const uchar2 *restrict paints, Job job) {
    SPECIALISE;
    if (get_global_id(0) >= job.count) return;
    const index first = get_global_id(0) * LANES;
    Pack before = {{0}}, after = {{0}};
    load(&before, image + image_start + first, LANES);
    EACH(k, LANES) {
        index pixel = first + k, channel = split(&pixel, &job.channels);
        const ulong label = load_one(labels + labels_start + pixel * job.label_bytes, job.label_bytes);
        const uchar2 paint = paints[(index)min(label, (ulong)job.colours) * job.channels.value + channel];
        const uint alpha = paint.y;
        set_lane(&after, 1, k, (paint.x * alpha + (uint)lane(&before, 1, k) * (255 - alpha) + 127) / 255);
    }
    store(target + target_start + first, &after, LANES);
}
