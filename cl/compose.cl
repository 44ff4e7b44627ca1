/* Encodes, paints and blends the planes of a target. include/compose.h gives the arithmetic.
 *
 * A work-item makes one cell, which is the pixels that share a chroma sample. Every image is seen as the target
 * stores it, through its own strides. An image that is not encoded is read only within the cell, so it may be
 * the target. */
#include "common.h"

enum { PUT, PAINT, BLEND };

/* `first` and `last` are the weights of a pixel's first and last channel. */
typedef struct {
    int encodes, black, luma_first, luma_green, luma_last, u_first, u_last, v_first, v_last;
} Encoding;

typedef struct {
    Encoding first, second;
    int operation, planes, has_alpha, halved_down, halved_across, cosited_down, cosited_across, label_bytes;
    Divisor columns;
    index channels, height, width, count;
} Job;

/* The table of strides has three for each image, in the order of the kernel's parameters. */
typedef struct {
    global uchar *data;
    long row, pixel, channel;
} Image;

/* A layer that is encoded has its pixels in the first image. */
typedef struct {
    Image planes[3];
} Layer;

INLINE void find_image(Image *image, global uchar *data, long start, global const long *strides) {
    image->data = data + start, image->row = strides[0], image->pixel = strides[1], image->channel = strides[2];
}

INLINE global uchar *at(const Image *image, long y, long x, long channel) {
    return image->data + y * image->row + x * image->pixel + channel * image->channel;
}

INLINE int times_q15(int a, int b) { return (a * b + (1 << 14)) >> 15; }

/* The weight, in quarters, of the pixel that lies `step` from a cell's first along an axis. */
INLINE int tap(int halved, int cosited, int step) {
    if (!halved) return 4 * (step == 0);
    return cosited ? 2 - (step != 0) : 2 * (step >= 0);
}

/* Sets U and V for the cell whose first pixel is (y, x). */
INLINE void find_chroma(int chroma[2], const Job *job, const Layer *layer, const Encoding *e, long y, long x) {
    if (!e->encodes) {
        EACH(i, 2) chroma[i] = *at(&layer->planes[1 + i], y >> job->halved_down, x >> job->halved_across, 0);
        return;
    }
    int first = 0, last = 0;
    EACH(i, 3) EACH(j, 3) {
        const int weight = tap(job->halved_down, job->cosited_down, i - 1) *
                           tap(job->halved_across, job->cosited_across, j - 1);
        if (!weight) continue;
        const long row = clamp(y + i - 1, 0L, (long)job->height - 1), column = clamp(x + j - 1, 0L, (long)job->width - 1);
        const int green = *at(layer->planes, row, column, 1);
        first += 8 * weight * (*at(layer->planes, row, column, 0) - green);
        last += 8 * weight * (*at(layer->planes, row, column, 2) - green);
    }
    chroma[0] = clamp(128 + ((times_q15(first, e->u_first) + times_q15(last, e->u_last) + 32) >> 6), 0, 255);
    chroma[1] = clamp(128 + ((times_q15(first, e->v_first) + times_q15(last, e->v_last) + 32) >> 6), 0, 255);
}

/* Returns a sample of the first plane, which is luma or else a channel of the pixel. */
INLINE int sample_of(const Layer *layer, const Encoding *e, long y, long x, long channel) {
    const Image *image = layer->planes;
    if (!e->encodes) return *at(image, y, x, channel);
    const int sum = e->luma_first * *at(image, y, x, 0) + e->luma_green * *at(image, y, x, 1) +
                    e->luma_last * *at(image, y, x, 2);
    return e->black + ((sum + (1 << 12)) >> 13);
}

/* `paints` has an alpha and three channels of colour for each of `colours` labels, and then a clear entry. */
kernel void compose(global uchar *a0, long a0_start, global uchar *a1, long a1_start, global uchar *a2, long a2_start,
                    global uchar *b0, long b0_start, global uchar *b1, long b1_start, global uchar *b2, long b2_start,
                    global uchar *t0, long t0_start, global uchar *t1, long t1_start, global uchar *t2, long t2_start,
                    global uchar *weighing, long weighing_start, global const long *restrict strides,
                    global const uchar *restrict paints, long colours, Job job) {
    SPECIALISE;
    if (get_global_id(0) >= job.count) return;
    Layer first, second, target;
    Image weights;
    find_image(&first.planes[0], a0, a0_start, strides);
    find_image(&first.planes[1], a1, a1_start, strides + 3);
    find_image(&first.planes[2], a2, a2_start, strides + 6);
    find_image(&second.planes[0], b0, b0_start, strides + 9);
    find_image(&second.planes[1], b1, b1_start, strides + 12);
    find_image(&second.planes[2], b2, b2_start, strides + 15);
    find_image(&target.planes[0], t0, t0_start, strides + 18);
    find_image(&target.planes[1], t1, t1_start, strides + 21);
    find_image(&target.planes[2], t2, t2_start, strides + 24);
    find_image(&weights, weighing, weighing_start, strides + 27);

    index row = get_global_id(0);
    const index column = split(&row, &job.columns);
    const long top = (long)row << job.halved_down, left = (long)column << job.halved_across;
    const bool paints_labels = job.operation == PAINT, blends = job.operation == BLEND;
    int own[2] = {0, 0}, other[2] = {0, 0}, sums[2] = {0, 0};
    if (job.planes > 1) find_chroma(own, &job, &first, &job.first, top, left);
    if (job.planes > 1 && blends) find_chroma(other, &job, &second, &job.second, top, left);

    /* A cell always counts four pixels, of which some may be the same. Each is written only once. */
    EACH(i, 2) EACH(j, 2) {
        const long y = min(top + i * job.halved_down, (long)job.height - 1);
        const long x = min(left + j * job.halved_across, (long)job.width - 1);
        const bool is_new = y == top + i && x == left + j;
        global const uchar *paint = paints;
        if (paints_labels) paint += 4 * min(load_one(at(&weights, y, x, 0), job.label_bytes), (ulong)colours);
        /* This is the weight of the paint or of the background, against the first layer. */
        const int a = paints_labels ? paint[0] : blends ? 255 - *at(&weights, y, x, 0) : 0;
        EACH(k, 2) sums[k] += a * (paints_labels ? paint[2 + k] : other[k]) + (255 - a) * own[k];
        for (index c = 0; is_new && c < job.channels; c++) {
            const int laid = paints_labels ? paint[1 + c] : blends ? sample_of(&second, &job.second, y, x, c) : 0;
            *at(target.planes, y, x, c) = (a * laid + (255 - a) * sample_of(&first, &job.first, y, x, c) + 127) / 255;
        }
        if (is_new && job.has_alpha) *at(target.planes, y, x, 3) = 255;
    }
    EACH(k, 2) if (job.planes > 1) *at(&target.planes[1 + k], row, column, 0) = (sums[k] + 510) / 1020;
}
