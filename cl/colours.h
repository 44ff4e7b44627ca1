/* From a frame's resampled planes to colours. px_conversion of include/image.h gives the arithmetic. */
#include "common.h"
#include "tone_curves.h"

enum { NO_CONVERSION, LUMA, YUV, GREY, YUV_GREY };
enum { SDR, PQ, HLG };
enum { LARGEST_DEEP = 1023 << 6 };

typedef struct {
    int conversion, transfer, blue_first, spare_bits;
    int gain, bias, first_own, last_own, first_green, last_green;
} Colours;

INLINE int times_q15(int a, int b) { return (a * b + (1 << 14)) >> 15; }
INLINE int level_of(int sum) { return clamp(sum >> 6, 0, 255); }

/* Returns a sample of `width` bytes in 256ths of a level. `raised` says that a filter has already moved a
 * deep sample to the top of its 16 bits. */
INLINE int at_top(const Colours *c, int width, ulong bits, bool raised) {
    if (width == 1) return (bits & 0xff) << 8;
    return min((int)(bits & 0xffff) << (raised ? 0 : c->spare_bits), (int)LARGEST_DEEP);
}

INLINE int grey_of(int green, int first, int last, int first_weight, int last_weight) {
    return green + ((first_weight * (first - green) + last_weight * (last - green) + (1 << 15)) >> 16);
}

/* ---- HDR, by the steps of tone_curves.h ---- */

constant float primaries[4][2] = {PRIMARIES};

INLINE float float_curve(float x, float a, float b, float c, float d, float e) {
    return (((a * x + b) * x + c) * x + d) * x + e;
}

INLINE int fixed_curve(int x, int a, int b, int c, int d, int e) {
    return times_q15(times_q15(times_q15(times_q15(a, x) + b, x) + c, x) + d, x) + e;
}

INLINE float light_of(int transfer, int sum) {
    const float e = clamp(sum, 0, (int)SIGNAL_WHITE), t = max(e - SIGNAL_WHITE / 2, 0.0f);
    if (transfer == HLG) return e * e + (t * t) * float_curve(t, 0, HLG_CURVE);
    const float r = float_curve(e, PQ_CURVE), root = e * ((r * r) * (r * r));
    return root * root;
}

INLINE int logarithm_of(float light) {
    const int n = max((as_int(light) >> 13) - DARKEST, 0);
    return n + fixed_curve((n & 1023) << 5, 0, LOG_CURVE);
}

/* Replaces the sums of red, green and blue with their levels in SDR. */
INLINE void tone_map(int rgb[3], int transfer) {
    const float red = light_of(transfer, rgb[0]), green = light_of(transfer, rgb[1]),
                blue = light_of(transfer, rgb[2]);
    int logs[4];
    EACH(k, 4)
        logs[k] = logarithm_of((green + primaries[k][0] * (red - green)) + primaries[k][1] * (blue - green));
    const int largest = max(max(logs[0], logs[1]), logs[2]);
    const int height =
        largest + (transfer == PQ ? -PQ_KNEE : times_q15(logs[3], HLG_EXCESS_GAMMA) - HLG_KNEE);
    const int top =
        SDR_KNEE + min(height, 0) + fixed_curve(8 * clamp(height, 0, (int)KNEE_TO_PEAK), KNEE_CURVE);
    EACH(k, 3) {
        int v = fixed_curve(logs[k] + top - largest, 0, GAMMA_CURVE);
        EACH(squaring, 3) v = times_q15(v, v);
        rgb[k] = level_of(v + 32);
    }
}

/* ---- All frames ---- */

/* The samples are as at_top gives them. `y` is the luma. `first` and `last` are the chroma samples that
 * belong to the first and the last channel of the result. For GREY the three are green, and the first and
 * last colours. */
INLINE void convert(ulong channels[], const Colours *c, int y, int first, int last) {
    const int luma = times_q15(y >> 1, c->gain) + c->bias;
    if (c->conversion == LUMA) channels[0] = level_of(luma);
    if (c->conversion == GREY)
        channels[0] = grey_of(y >> 8, first >> 8, last >> 8, c->first_own, c->last_own);
    if (c->conversion != YUV && c->conversion != YUV_GREY) return;
    first -= 1 << 15, last -= 1 << 15;
    const int sums[3] = {luma + times_q15(first, c->first_own),
                         luma + times_q15(first, c->first_green) + times_q15(last, c->last_green),
                         luma + times_q15(last, c->last_own)};
    if (c->transfer == SDR) {
        EACH(k, 3) channels[k] = level_of(sums[k]);
        return;
    }
    int rgb[3];
    EACH(k, 3) rgb[k] = c->blue_first ? sums[2 - k] : sums[k];
    tone_map(rgb, c->transfer);
    EACH(k, 3) channels[k] = c->blue_first ? rgb[2 - k] : rgb[k];
    if (c->conversion == YUV_GREY) channels[0] = grey_of(rgb[1], rgb[0], rgb[2], GREY_RED, GREY_BLUE);
}
