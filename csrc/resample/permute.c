/* Builds a px_permutation, which resample_slots.h describes. */
#include "permute.h"

#include "platform.h"

/* If a pair of loads serves fewer steps than this, transposing is faster. */
enum { FEWEST_STEPS_PER_LOAD = 3 };

/* One strip of outputs. Its source is counted in units, each of which is one pixel of floats or two of
 * integers. */
typedef struct {
    const px_axis *axis;
    size_t begin;
    int32_t origin, high; /* It reads these source pixels. */
    int paired;           /* This is 1 if a unit is two pixels, and else 0. */
    uint32_t channels, outputs, length, lanes;
} units;

static units units_of(const px_plan *plan, size_t channels, size_t lanes, size_t begin, size_t end) {
    units u = {&plan->x,
               begin,
               0,
               0,
               plan->arithmetic == PX_FIXED,
               (uint32_t)channels,
               (uint32_t)(end - begin),
               (uint32_t)((end - begin) * channels),
               (uint32_t)lanes};
    px_samples_read(u.axis, begin, end, &u.origin, &u.high);
    return u;
}

/* Both `o` and the result count from the start of the strip. */
PX_INLINE int32_t first_pixel(const units *u, uint32_t o) { return u->axis->first[u->begin + o] - u->origin; }

/* Counts the lanes of a register that are used. A shuffle makes the pairs within one register, so that
 * register must hold the pairs of all of a pixel's channels, or of none. */
static uint32_t lanes_per_register(const units *u) {
    return u->paired ? u->lanes - u->lanes % u->channels : u->lanes;
}

/* The outputs that have a lane in one vector: where they end, and the range of their first units. */
typedef struct {
    uint32_t end;
    int32_t lowest, highest;
} vector_outputs;

PX_INLINE vector_outputs outputs_from(const units *u, uint32_t element) {
    const uint32_t end = (element + u->lanes - 1) / u->channels + 1;
    int32_t lowest = INT32_MAX, highest = 0;
    for (uint32_t o = element / u->channels; o < end; o++)
        lowest = PX_MIN(lowest, first_pixel(u, o)), highest = PX_MAX(highest, first_pixel(u, o));
    return (vector_outputs){end, lowest >> u->paired, highest >> u->paired};
}

/* Sets how many steps an output takes, and how many of them one load of the registers serves. Returns
 * false if those are too few. */
static bool count_steps(const units u, px_permutation *t) {
    if (u.length < u.lanes) return false;
    int32_t spread = 0, pixels = 0;
    for (uint32_t at = 0; at < u.length; at += u.lanes) {
        const vector_outputs run = outputs_from(&u, PX_MIN(at, u.length - u.lanes));
        spread = PX_MAX(spread, run.highest - run.lowest);
    }
    for (uint32_t o = 0; o < u.outputs; o++)
        pixels = PX_MAX(pixels, (first_pixel(&u, o) & u.paired) + u.axis->count[u.begin + o]);
    const int32_t steps = (pixels + u.paired) >> u.paired;
    const bool by_twos = u.lanes == PX_PERMUTED_LANES;
    const int32_t per_load = (int32_t)((1 + by_twos) * lanes_per_register(&u) / u.channels) - spread;
    t->steps = (size_t)steps, t->steps_per_load = by_twos ? (size_t)per_load : 1;
    if (by_twos) return per_load >= PX_MIN(steps, FEWEST_STEPS_PER_LOAD);
    /* A single register is never loaded in part, so the source must fill one. */
    return per_load >= 1 && (uint32_t)(u.high - u.origin) * u.channels >= u.lanes;
}

bool px_can_permute(const px_plan *plan, size_t channels, size_t lanes, size_t begin, size_t end) {
    return channels <= lanes &&
           count_steps(units_of(plan, channels, lanes, begin, end), &(px_permutation){0});
}

/* Builds the shuffles that make pairs. The first register's pairs lie at its end, so that the second
 * register's follow them without a gap. */
static void list_pairings(const units u, px_permutation *t, uint32_t width) {
    const uint32_t used = lanes_per_register(&u);
    for (uint32_t lane = 0; lane < used; lane++) {
        const uint32_t left = (2 * lane - lane % u.channels) * width, right = left + u.channels * width;
        t->pairings[0][u.lanes - used + lane] = t->pairings[1][lane] =
            (left | right << 16) * 0x101 + 0x01000100;
    }
}

PX_INLINE void list_lanes(const units u, px_lanes *lanes, size_t unit_bytes) {
    const uint32_t skipped = u.lanes - lanes_per_register(&u);
    for (uint32_t at = 0; at < u.length; at += u.lanes, lanes++) {
        const uint32_t element = PX_MIN(at, u.length - u.lanes), output = element / u.channels;
        const vector_outputs run = outputs_from(&u, element);
        uint32_t codes[3 * PX_PERMUTED_LANES]; /* These cover whole pixels, so they overhang the vector. */
        for (uint32_t o = 0; o < run.end - output; o++) {
            const uint32_t unit = (uint32_t)((first_pixel(&u, output + o) >> u.paired) - run.lowest);
            const uint32_t taps = (uint32_t)u.axis->count[u.begin + output + o];
            for (uint32_t c = 0; c < u.channels; c++)
                codes[o * u.channels + c] = (skipped + unit * u.channels + c) | o << 8 | taps << 16;
        }
        memcpy(lanes->codes, codes + element % u.channels, sizeof lanes->codes);
        lanes->byte = (size_t)run.lowest * unit_bytes, lanes->output = output;
    }
}

static void list_weights(const units u, uint32_t *table, size_t stride) {
    const px_axis x = *u.axis;
    const size_t taps = (size_t)x.taps, begin = u.begin;
    const uint32_t origin = (uint32_t)u.origin;
    if (x.bias) memcpy(table, (const uint32_t *)x.bias + begin, u.outputs * sizeof *table);
    for (size_t o = 0; o < u.outputs; o++) table[o] += (uint32_t)x.rounder;
    for (size_t tap = 0; tap < taps; tap++) {
        const char *from = (const char *)x.weights + 4 * (begin * taps + tap);
        uint32_t *const row = table + (1 + (tap >> u.paired)) * stride;
        /* An output whose first pixel is odd starts half way through a pair. */
        const size_t half = tap % 2 * 2, to_next = tap % 2 ? 4 * stride - 2 : 2;
        for (size_t o = 0; u.paired && o < u.outputs; o++) {
            const size_t odd = ((uint32_t)x.first[begin + o] - origin) % 2;
            px_write_bits(2, (char *)(row + o) + half + odd * to_next, px_read_bits(4, from + 4 * o * taps));
        }
        for (size_t o = 0; !u.paired && o < u.outputs; o++) memcpy(row + o, from + 4 * o * taps, 4);
    }
}

bool px_fill_permutation(px_permutation *t, const px_plan *plan, size_t channels, size_t lanes, size_t begin,
                         size_t end) {
    const units u = units_of(plan, channels, lanes, begin, end);
    const size_t width = px_width(px_types_of(plan, false).source), lane_bytes = width << u.paired;
    count_steps(u, t);
    t->channels = u.channels, t->length = u.length, t->stride = u.outputs + u.lanes;
    t->shift = u.axis->shift, t->biased = u.axis->bias;
    t->source_bytes = (size_t)(u.high - u.origin) * u.channels * width;
    t->register_bytes = lanes_per_register(&u) * lane_bytes;
    t->load_bytes = t->steps_per_load * u.channels * lane_bytes;
    t->reach = (t->steps - 1) / t->steps_per_load * t->load_bytes + t->register_bytes + u.lanes * lane_bytes;

    const size_t listed = px_divide_up(u.length, u.lanes) * sizeof(px_lanes);
    const size_t weighed = (2 + ((size_t)u.axis->taps >> u.paired)) * t->stride * sizeof(uint32_t);
    if (!(t->lanes = px_allocate(listed + weighed, 1))) return false;
    t->weights = memset((char *)t->lanes + listed, 0, weighed);
    /* RGB has a copy of the loop with constants, because photographs of varying sizes are planned on every
     * call. */
    if (u.channels == 3 && lanes == PX_PERMUTED_LANES)
        list_lanes(
            (units){u.axis, begin, u.origin, u.high, u.paired, 3, u.outputs, u.length, PX_PERMUTED_LANES},
            t->lanes, 3 * lane_bytes);
    else
        list_lanes(u, t->lanes, u.channels * lane_bytes);
    list_weights(u, t->weights, t->stride);
    if (u.paired) list_pairings(u, t, (uint32_t)width);
    return true;
}
