/* The one or two taps of an output, which a kernel reads from a plan's tables or works out from positions. */
#include "columns.h"

/* This is the px_packed_positions of include/packing.h. Its alignment lets a GPU load four words at once. */
typedef struct __attribute__((aligned(16))) {
    uint first[4], step[4];
    int last_pixel, corner, outputs, unused;
} Positions;

/* `near` and `far` are the numbers of two samples along an axis. With one tap they are equal. */
typedef struct {
    int near, far;
    number near_weight, far_weight, bias;
} Pair;

/* One axis of one plan. It has either positions or tables. */
typedef struct {
    Axis axis;
    uint first[4], step[4];
    int last_pixel;
} Line;

/* `common` is the axis in the Job. A frame's planes after the first are its chroma. */
INLINE void find_line(Line *line, const Axis *common, bool has_positions, Words words, index item, int plane,
                      bool is_x) {
    Axis *axis = &line->axis;
    COPY_AXIS(*axis, *common);
    EACH(i, 4) line->first[i] = line->step[i] = 0;
    line->last_pixel = 0;
    if (WHOLE) return;
    const uint at = plan_of((global const Item *)words + item, plane);
    if (has_positions) {
        global const Positions *given = RECORD(Positions, words, at) + is_x;
        EACH(i, 4) line->first[i] = given->first[i], line->step[i] = given->step[i];
        line->last_pixel = given->last_pixel;
        axis->corner = given->corner, axis->pass.outputs = given->outputs;
    } else {
        global const Axis *given = RECORD(Axis, words, at) + is_x;
        axis->corner = given->corner, axis->pass.outputs = given->pass.outputs;
        axis->spans = given->spans, axis->weights = given->weights;
    }
}

INLINE void read_pair(Pair *pair, const Axis *axis, Words words, int output) {
    Taps taps;
    set_taps(&taps, axis, words);
    const int2 span = span_of(&taps, output);
    pair->near = span.x, pair->far = span.x + span.y - 1;
#if FILTERS
    pair->near_weight = number_of(weight(&taps, output, 0));
    pair->far_weight = number_of(weight(&taps, output, 1));
    pair->bias = taps.pass.biased ? number_of(bias(&taps, output)) : 0;
#endif
}

/* Computes exactly the weights that the host's plan would have. Past the centre of an edge pixel, that pixel
 * is the only tap. Weights in floats are multiplied by `gain`. */
INLINE void compute_pair(Pair *pair, const Line *line, int output, int gain) {
    uint position[4];
    ulong sum = 0;
    EACH(i, 4) position[i] = (uint)(sum = (ulong)(uint)output * line->step[i] + line->first[i] + (sum >> 32));
    const bool is_between = position[3] < (uint)line->last_pixel;
    const uint high = is_between ? position[2] : 0, low = is_between ? position[1] : 0;
    pair->near = clamp(as_int(position[3]), 0, line->last_pixel), pair->far = pair->near + (high != 0);
    pair->bias = 0;
#if FIXED
    /* The fraction is rounded to 14 bits, with ties to even. */
    const bool is_tie = high << 14 == 1u << 31 && !low;
    pair->far_weight = ((high >> 17) + 1) >> 1 & ~(uint)is_tie;
    pair->near_weight = (1 << 14) - pair->far_weight;
#elif FLOATS
    /* The host rounds the fraction to float64 before it subtracts it from 1. */
    const ulong fraction = upsample(high, low), rest = ((ulong)1 << 53) - ((fraction + (1 << 10)) >> 11);
    pair->far_weight = (float)fraction * (0x1p-64f * gain);
    pair->near_weight = (float)rest * (0x1p-53f * gain);
#endif
}

/* `at` is a row or a column of the result. */
INLINE void find_pair(Pair *pair, const Line *line, bool has_positions, Words words, int at, int gain) {
    if (has_positions)
        compute_pair(pair, line, at - line->axis.corner, gain);
    else
        read_pair(pair, &line->axis, words, at - line->axis.corner);
}

/* Runs a pass for one output. */
INLINE number mixed(const Pass *pass, const Pair *pair, number near, number far) {
#if FILTERS
    number sum = near * pair->near_weight;
    /* An infinity must not meet the zero weight of a missing tap. */
    if (FIXED || pair->far != pair->near) sum += far * pair->far_weight;
    return pass_result(pass, pass->biased ? sum + pair->bias : sum,
                       peak_with(peak_with(fabs(near), far), pair->bias));
#else
    return near;
#endif
}
