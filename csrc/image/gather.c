#include <stdlib.h>

#include "gather.h"

static size_t offset_bytes(const px_gather *gather, const px_kernels *kernels) {
    return gather->vectors * (size_t)gather->windows * (kernels->vector_bytes / kernels->gather_bytes) *
           sizeof(int32_t);
}

static size_t shuffle_bytes(const px_gather *gather, const px_kernels *kernels) {
    return gather->vectors * (size_t)(gather->joined ? 2 : gather->windows) * kernels->vector_bytes;
}

size_t px_gather_bytes(const px_gather *gather) {
    return px_allocated_bytes(gather->shuffles) + px_allocated_bytes(gather->weights);
}

void px_gather_free(px_gather *gather) {
    px_free(gather->shuffles);
    px_free(gather->weights);
}

/* Kernels end a row with a whole step that overlaps the one before, so this moves the table's last `step`
 * bytes to where that step reads them. A row of less than one step is padded with `fill` instead. */
static void end_on_whole_step(void *table, size_t bytes, size_t step, int32_t fill) {
    if (bytes >= step) {
        memmove((char *)table + px_round_up(bytes, step) - step, (char *)table + bytes - step, step);
    } else {
        for (size_t at = bytes; at < step; at++) ((char *)table)[at] = (char)(fill >> 8 * (at % 4));
    }
}

/* Within each 2 * run entries, moves the even ones before the odd ones. */
PX_INLINE void unzip_runs(void *table, size_t count, size_t width, size_t run) {
    char zipped[256];
    for (char *at = table; run > 1 && count; count -= 2 * run, at += 2 * width * run) {
        memcpy(zipped, at, 2 * width * run);
        for (size_t i = 0; i < run; i++) {
            memcpy(at + width * i, zipped + width * 2 * i, width);
            memcpy(at + width * (run + i), zipped + width * (2 * i + 1), width);
        }
    }
}

/* Of every four blocks, the second and the third change places. */
static void swap_inner_blocks(void *table, size_t bytes, size_t block) {
    char held[16];
    for (char *four = table; four < (char *)table + bytes; four += 4 * block)
        for (char *at = four + block; at < four + 2 * block; at += sizeof held) {
            memcpy(held, at, sizeof held);
            memcpy(at, at + block, sizeof held);
            memcpy(at + block, held, sizeof held);
        }
}

/* Turns the positions of elements into those of their bytes, in place. */
static void expand_to_bytes(int32_t *positions, size_t count, size_t width, int32_t step) {
    for (size_t i = count; width > 1 && i--;) {
        int32_t position = positions[i];
        for (size_t k = 0; k < width; k++)
            positions[i * width + k] = position == PX_GATHER_ZERO ? position : position + step * (int32_t)k;
    }
}

static bool allocate_tables(px_gather *gather, const px_kernels *kernels, int windows) {
    gather->windows = windows;
    px_free(gather->shuffles);
    gather->shuffles = px_allocate(shuffle_bytes(gather, kernels) + offset_bytes(gather, kernels), 1);
    if (!gather->shuffles) return false;
    gather->offsets = (int32_t *)(void *)(gather->shuffles + shuffle_bytes(gather, kernels));
    return true;
}

/* Finds the fewest windows that suffice, and fills the tables. A count that is too low usually fails on the
 * first vector, so trying each count in turn is cheap. */
static bool build_tables(px_gather *gather, const px_kernels *kernels, const int32_t *positions, int fewest) {
    for (int windows = fewest; allocate_tables(gather, kernels, windows); windows++)
        if (kernels->image.fit_windows(gather, positions)) return true;
    return false;
}

PX_INLINE ptrdiff_t step_at(px_steps steps, size_t i) {
    return (steps.picks ? steps.picks[i] : (ptrdiff_t)i) * steps.stride;
}

bool px_gather_grid(px_gather *gather, const px_kernels *kernels, ptrdiff_t start, px_steps outer,
                    px_steps inner, size_t width, size_t source_bytes) {
    const size_t step = kernels->vector_bytes, count = outer.count * inner.count, bytes = count * width;
    const ptrdiff_t last = (ptrdiff_t)(source_bytes - width);
    *gather =
        (px_gather){.vectors = px_divide_up(bytes, step), .source_bytes = source_bytes, .length = bytes};
    int32_t *positions = px_allocate(gather->vectors * step, sizeof(int32_t));
    if (!positions) return false;
    for (size_t i = 0; i < outer.count; i++)
        for (size_t j = 0; j < inner.count; j++)
            positions[i * inner.count + j] =
                (int32_t)PX_MIN(start + step_at(outer, i) + step_at(inner, j), last);
    expand_to_bytes(positions, count, width, 1);
    end_on_whole_step(positions, 4 * bytes, 4 * step, PX_GATHER_ZERO);
    bool built = build_tables(gather, kernels, positions, 1);
    px_free(positions);
    return built;
}

px_reach px_reach_of(const px_pattern *p, size_t pixels) {
    const ptrdiff_t along = (ptrdiff_t)(pixels - 1) * p->pixel_stride,
                    within = (ptrdiff_t)(p->channels - 1) * p->channel_stride;
    return (px_reach){PX_MIN(along, 0) + PX_MIN(within, 0),
                      (size_t)(llabs(along) + llabs(within)) + p->width};
}

bool px_can_gather(const px_pattern *p) {
    return p->channels * p->width <= PX_WIDEST_GAP && llabs(p->pixel_stride) <= PX_WIDEST_GAP &&
           (p->channels == 1 || llabs(p->channel_stride) <= PX_WIDEST_GAP);
}

bool px_gather_pixels(px_gather *gather, const px_kernels *kernels, const px_pattern *p, size_t span,
                      const int32_t *picks, int32_t origin, size_t count) {
    const px_reach reach = px_reach_of(p, span);
    int32_t channels[PX_WIDEST_GAP];
    for (size_t c = 0; c < p->channels; c++) channels[c] = (int32_t)px_channel_offset(p, c);
    return px_gather_grid(gather, kernels, -reach.lowest - origin * p->pixel_stride,
                          (px_steps){count, p->pixel_stride, picks}, (px_steps){p->channels, 1, channels},
                          p->width, reach.bytes);
}

/* A weight that is not coarse is negated, because Q15 can hold minus one but not one. */
PX_INLINE int16_t pair_weight(const px_pairs *pairs, int32_t second) {
    if (pairs->coarse) return (int16_t)px_coarse_pair(second);
    return (int16_t)(pairs->arithmetic == PX_OPENCV ? -second : -2 * second);
}

PX_INLINE void list_pairs(const px_pairs pairs, size_t channels, bool floats, int32_t *positions,
                          void *weights) {
    const px_axis axis = *pairs.axis;
    const px_pattern p = pairs.pattern;
    const int32_t pixel = (int32_t)p.pixel_stride, lowest = (int32_t)px_reach_of(&p, pairs.span).lowest;
    /* The kernels widen a signed sample by putting it in the top half of an int32, which the weights undo. */
    const float scale = pairs.type == PX_I8 || pairs.type == PX_I16 ? 0x1p-16f : 1;
    for (size_t o = pairs.begin, e = 0; o < pairs.end; o++) {
        const int32_t first = (axis.first[o] - pairs.origin) * pixel - lowest;
        const bool two = axis.count[o] == 2;
        const size_t w = o * (size_t)axis.taps;
        for (size_t c = 0; c < channels; c++, e++) {
            positions[2 * e] = first + (int32_t)px_channel_offset(&p, c);
            positions[2 * e + 1] = two ? positions[2 * e] + pixel : PX_GATHER_ZERO;
            if (floats) {
                /* A missing tap adds 0 * -0, which changes nothing. */
                ((float *)weights)[2 * e] = scale * ((const float *)axis.weights)[w];
                ((float *)weights)[2 * e + 1] = two ? scale * ((const float *)axis.weights)[w + 1] : -0.0f;
            } else {
                ((int16_t *)weights)[e] =
                    pair_weight(&pairs, two ? ((const int32_t *)axis.weights)[w + 1] : 0);
            }
        }
    }
}

bool px_gather_pairs(px_gather *gather, const px_kernels *kernels, const px_pairs *pairs) {
    const size_t channels = pairs->pattern.channels,
                 source_bytes = px_reach_of(&pairs->pattern, pairs->span).bytes;
    const bool floats = pairs->arithmetic == PX_FLOAT;
    const size_t width =
        floats ? PX_MAX(pairs->pattern.width, 2) : 1; /* A gathered sample has these bytes. */
    const size_t weight_bytes = floats ? 4 : 1;       /* Its weight has these. */
    const size_t count = (pairs->end - pairs->begin) * channels;
    const size_t step = kernels->vector_bytes / (floats ? 4 : 2), stride = pairs->row_major ? 2 * step : step;
    const size_t samples = 2 * px_round_up(count, stride);

    /* A vector of pairs spans half as much of the source, which saves windows when rows shrink. */
    const bool paired = width == 4 && source_bytes > 4 * count;
    /* The kernels take a run of left taps and then a run of right ones, as long as suits their widening. */
    const size_t narrow_run = pairs->type == PX_F16 ? kernels->gather_bytes / 4 : 4;
    const size_t run = !floats ? kernels->pair_run : paired ? 1 : width == 4 ? step : narrow_run;
    *gather = (px_gather){.vectors = samples * width / kernels->vector_bytes,
                          .source_bytes = source_bytes,
                          .length = count,
                          .pairing = pairs->coarse ? PX_COARSE_PAIRS
                                     : paired      ? PX_NEIGHBOURS
                                                   : PX_PLAIN_PAIRS};
    int32_t *positions = px_allocate(samples * width, sizeof(int32_t));
    gather->weights = px_allocate(samples, weight_bytes);
    bool built = positions && gather->weights;
    if (built) {
        /* The loop is compiled once more for three channels, since planning runs on every call where sizes
         * vary. */
        if (floats)
            list_pairs(*pairs, channels, true, positions, gather->weights);
        else if (channels == 3)
            list_pairs(*pairs, 3, false, positions, gather->weights);
        else
            list_pairs(*pairs, channels, false, positions, gather->weights);
        end_on_whole_step(positions, 8 * count, 8 * stride, PX_GATHER_ZERO);
        end_on_whole_step(gather->weights, 2 * weight_bytes * count, 2 * weight_bytes * stride, 0);
        if (pairs->row_major && (paired || !px_is_float(pairs->type))) {
            const size_t block = paired ? step / 2 : step; /* This counts samples. */
            swap_inner_blocks(positions, 4 * samples, 4 * block);
            swap_inner_blocks(gather->weights, weight_bytes * samples, weight_bytes * block);
        }
        if (floats && !paired) unzip_runs(gather->weights, samples, 4, step);
        if (pairs->coarse) unzip_runs(gather->weights, samples, 1, run);
    }
    const bool joins = !floats && kernels->resample.join_windows;
    if (built && joins && (built = allocate_tables(gather, kernels, 2)))
        gather->joined = kernels->resample.join_windows(gather, positions, pairs->arithmetic);
    if (built && !gather->joined) {
        unzip_runs(positions, samples, 4, run);
        expand_to_bytes(positions, samples, width, pairs->pattern.width > 1);
        built = build_tables(gather, kernels, positions, joins ? PX_FEWEST_UNJOINED : 1);
    }
    px_free(positions);
    return built;
}
