/* From a frame's resampled planes to colours. px_conversion of include/pixlane.h gives the arithmetic. */
#include "common.h"

enum { NO_CONVERSION, LUMA, YUV, GREY };

/* `gain` and `bias` apply to luma. Of the two chroma samples, each has a coefficient for its own channel (red
 * or blue, whichever is first or last in the result) and one for green. */
typedef struct {
    int conversion, gain, bias, first_own, last_own, first_green, last_green;
} Colours;

/* A rounded product with a coefficient that has 15 fractional bits. */
INLINE int times_q15(int a, int b) { return (a * b + (1 << 14)) >> 15; }
/* The byte for a sum that has 6 fractional bits. */
INLINE int level_of(int sum) { return clamp(sum >> 6, 0, 255); }

/* `y` is the luma. `first` and `last` are the chroma samples that belong to the first and the last channel of
 * the result. For GREY the three are green, and the first and last colours. */
INLINE void convert(ulong channels[], const Colours *c, int y, int first, int last) {
    const int luma = times_q15(128 * y, c->gain) + c->bias;
    if (c->conversion == LUMA) channels[0] = level_of(luma);
    if (c->conversion == GREY)
        channels[0] = y + ((c->first_own * (first - y) + c->last_own * (last - y) + (1 << 15)) >> 16);
    if (c->conversion != YUV) return;
    first = 256 * (first - 128), last = 256 * (last - 128);
    channels[0] = level_of(luma + times_q15(first, c->first_own));
    channels[1] = level_of(luma + times_q15(first, c->first_green) + times_q15(last, c->last_green));
    channels[2] = level_of(luma + times_q15(last, c->last_own));
}
