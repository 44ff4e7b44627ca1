#include "period.h"

/* A period's taps must fit one 16-byte shuffle, and a row must have a few steps of four periods. */
enum { WINDOW = 2 * PX_LONGEST_PERIOD, FEWEST_STEPS = 3 };

static int32_t second_weight(const px_axis *x, size_t o) {
    return x->count[o] == 2 ? ((const int32_t *)x->weights)[2 * o + 1] : 0;
}

/* Whether the `count` outputs from `later` on have the taps of those from 0 on, all moved by as much. */
static bool repeats_at(const px_axis *x, size_t later, size_t count) {
    bool does = true;
    for (size_t o = 0; does && o < count; o++)
        does = x->first[later + o] - x->first[o] == x->first[later] - x->first[0] &&
               x->count[later + o] == x->count[o] && second_weight(x, later + o) == second_weight(x, o);
    return does;
}

/* Tries a period of `pixels` outputs. The last step is moved back to end with the row, so it too must
 * start a period. */
static bool fill_period(px_period *p, const px_axis *x, const px_pattern *pattern, size_t pixels) {
    const size_t outputs = (size_t)x->outputs, channels = pattern->channels;
    const ptrdiff_t stride = pattern->pixel_stride, lowest = px_reach_of(pattern, 1).lowest;
    if (outputs < FEWEST_STEPS * 4 * pixels) return false;
    const int32_t span = x->first[pixels - 1] + x->count[pixels - 1] - x->first[0];
    const size_t reach = px_reach_of(pattern, (size_t)span).bytes, last = outputs - 4 * pixels;
    *p = (px_period){.bytes = pixels * channels,
                     .length = outputs * channels,
                     .advance = (x->first[pixels] - x->first[0]) * (int32_t)stride,
                     .slack = WINDOW - reach,
                     .last_step = (size_t)((x->first[last] - x->first[0]) * stride)};
    if (reach > WINDOW || 4 * p->advance < WINDOW) return false;
    if (!repeats_at(x, pixels, outputs - pixels) || !repeats_at(x, last, pixels)) return false;
    for (size_t e = 0; e < p->bytes; e++) {
        const size_t o = e / channels;
        const ptrdiff_t left =
            (x->first[o] - x->first[0]) * stride + px_channel_offset(pattern, e % channels) - lowest;
        p->shuffle[2 * e] = (uint8_t)left;
        p->shuffle[2 * e + 1] = (uint8_t)(left + stride * (x->count[o] - 1));
        px_write_bits(2, p->weights + 2 * e, px_coarse_pair(second_weight(x, o)));
        p->squeeze[e] = (uint8_t)e, p->squeeze[p->bytes + e] = (uint8_t)(PX_LONGEST_PERIOD + e);
    }
    return true;
}

bool px_find_period(px_period *period, const px_axis *x, const px_pattern *pattern) {
    if (pattern->pixel_stride <= 0 || !px_can_gather(pattern)) return false;
    for (size_t pixels = PX_LONGEST_PERIOD / pattern->channels;
         pixels * pattern->channels >= PX_SHORTEST_PERIOD; pixels--)
        if (fill_period(period, x, pattern, pixels)) return true;
    period->bytes = 0;
    return false;
}

/* Says whether outputs o and o + 1 have the weights of outputs `model` and model + 1, and both read the four
 * pixels that start (o - model) / 2 pixels after the model's first. */
static bool is_pair(const px_axis *x, int32_t o, int32_t model) {
    const float *weights = x->weights;
    bool is =
        o >= 0 && o + 2 <= x->outputs && !memcmp(weights + 4 * o, weights + 4 * model, 8 * sizeof *weights);
    for (int32_t k = o; is && k < o + 2; k++)
        is = x->first[k] == x->first[model] + (o - model) / 2 && x->count[k] == 4;
    return is;
}

px_range px_find_doubling(const px_axis *x) {
    if (x->taps != 4 || x->bias || x->outputs < 4) return (px_range){0};
    const int32_t middle = x->outputs / 2, model = middle - (x->first[middle - 1] == x->first[middle]);
    int32_t begin = model, end = model;
    while (is_pair(x, end, model)) end += 2;
    while (end > model && is_pair(x, begin - 2, model)) begin -= 2;
    return end - begin > x->outputs - x->outputs / 8 ? (px_range){(size_t)begin, (size_t)end} : (px_range){0};
}
