/* Resampling with any number of taps. A work-group makes one tile of the output: the first pass fills local
 * memory, LANES elements at a time, and the second reads it, for TOGETHER channels of ROWS rows at a time. */
#include "resample.h"

typedef struct {
    Resampling resampling;
    int staged; /* else not even one output's taps fit, and the first pass runs on demand */
    int ragged; /* rows start anywhere in a pack */
    index source_elements;
    int tile_rows, tile_pixels;
    Divisor middle_packs, tile_cells; /* in a row of local memory, and of the tile */
} Job;

#if FIXED
typedef short middle_value;
typedef uint partial; /* unsigned, since sums of unmasked words wrap round */
#else
typedef number middle_value, partial;
#endif

/* LANES exceeds 1 only where the vertical pass is first, and a step only where the job is staged. */
#if ROWS * TOGETHER > LANES || BLOCKS && (SUM_BLOCK % FIRST_STEP || SUM_BLOCK % SECOND_STEP)
#error "the second pass must fit the lanes of the first, and a block must end on a step"
#endif

/* Taps are taken `step` at a time, so that all of their loads are under way at once. */
#if BLOCKS
typedef RealSum Sum;
#define NO_SUM NO_REAL_SUM
#define EACH_STEP(t, count, step, sums, lanes)                                                               \
    EACH_BLOCK(t, last, count, sums, lanes) ROLLED for (; t < last; t += (step))
INLINE void add(Sum *sum, number sample, number weight) { sum->block += sample * weight; }
#else
typedef struct {
    partial total;
} Sum;
#define NO_SUM {-(partial)0}
#define EACH_STEP(t, count, step, sums, lanes) ROLLED for (int t = 0; t < (count); t += (step))
INLINE void add(Sum *sum, number sample, number weight) { sum->total += (partial)sample * (partial)weight; }
#endif
/* Past the last tap, it meets a sample of zero and changes no sum. */
#define NO_WEIGHT (-(number)0)

INLINE number result_of(Taps taps, int output, Sum sum) {
    const number total = (number)sum.total;
    return settled(taps.pass, taps.pass.biased ? total + bias(taps, output) : total);
}

/* A byte is summed together with the bytes above it in its word, which saves masking them at every tap: their
 * share is the next lane's sum, and is taken away once. */
#define UNMASKED (FIXED && LANES >= 4)

/* The first pass at a row and an element, one of which counts outputs and the other samples. It makes one
 * lane, or all. */
INLINE void first_pass(number results[], int lanes, const Job *job, Taps taps, global const uchar *source,
                       int row, index element) {
    const Resampling *r = &job->resampling;
    const int width = r->source.width;
    const index stride = r->vertical_first ? r->source_row : r->grid.channels.value;
    index output = row, start = element;
    if (!r->vertical_first) output = element, start = row * r->source_row + split(&output, r->grid.channels);
    const int2 span = taps.spans[output];
    source += (start + span.x * stride) * width;
    Sum sums[LANES];
    EACH(k, LANES) sums[k] = (Sum)NO_SUM;
    global const number *weights = taps.weights + output;
    EACH_STEP(t, span.y, FIRST_STEP, sums, LANES) {
        Pack packs[FIRST_STEP] = {{{0}}};
        number w[FIRST_STEP];
        EACH(s, FIRST_STEP) {
            weights += taps.pass.outputs, w[s] = NO_WEIGHT;
            if (s == 0 || t + s < span.y) {
                packs[s] = job->ragged && lanes > 1 ? load_unaligned(source, LANES * width, width)
                                                    : load(source, lanes * width);
                w[s] = *weights;
            }
            source += stride * width;
        }
        EACH(s, FIRST_STEP)
            EACH(k, LANES) {
#if UNMASKED
                add(&sums[k], (packs[s].words[k / 4] ^ lift(r->source) * 0x01010101u) >> 8 * (k % 4), w[s]);
#else
                add(&sums[k], sample_of(r->source, lane(&packs[s], width, k)), w[s]);
#endif
            }
    }
#if UNMASKED
    EACH(k, LANES)
        if (k % 4 < 3) sums[k].total -= sums[k + 1].total << 8;
#endif
    EACH(k, LANES)
        if (k < lanes) results[k] = result_of(taps, output, sums[k]);
}

/* Whether the vertical pass's unaligned packs, and the word after them, would pass the end of the array. */
INLINE bool overruns(const Job *job, index image, int2 span, index element) {
    const Resampling *r = &job->resampling;
    const index last = image * r->source_image + (span.x + span.y - 1) * r->source_row + element;
    return job->ragged && last + LANES + 4 > job->source_elements;
}

/* `reaches` holds, for each tile along the second pass's axis, the first sample that it needs and the end. */
kernel void filter(global const uchar *restrict source, long source_start, global uchar *restrict target,
                   long target_start, global const int2 *restrict y_spans,
                   global const number *restrict y_weights, global const int2 *restrict x_spans,
                   global const number *restrict x_weights, global const float2 *restrict affines,
                   global const int2 *restrict reaches, Job job) {
    local middle_value middle[MIDDLE] __attribute__((aligned(16)));
    SPECIALISE;
    const Resampling *r = &job.resampling;
    const Cell cell = cell_of(r->grid, get_group_id(0));
    const Taps y_taps = {r->y, y_spans, y_weights}, x_taps = {r->x, x_spans, x_weights};
    const bool vertical = r->vertical_first;
    const Taps first = vertical ? y_taps : x_taps, second = vertical ? x_taps : y_taps;
    source += source_start + cell.image * r->source_image * r->source.width, target += target_start;

    const index depth = r->grid.channels.value, pitch = job.middle_packs.value * LANES;
    const int top = cell.row * job.tile_rows, bottom = min(top + job.tile_rows, r->y.outputs);
    const int left = cell.column * job.tile_pixels, right = min(left + job.tile_pixels, r->x.outputs);
    const int2 reach = reaches[vertical ? cell.column : cell.row];
    const int first_row = vertical ? top : reach.x, rows = (vertical ? bottom : reach.y) - first_row;
    const index begin = (vertical ? reach.x : left) * depth / LANES * LANES,
                end = (vertical ? reach.y : right) * depth;

    for (int at = get_local_id(0); job.staged && at < rows * job.middle_packs.value;
         at += get_local_size(0)) {
        index row = at, element = begin + split(&row, job.middle_packs) * LANES;
        if (element >= end) continue;
        number results[LANES];
        if (vertical && overruns(&job, cell.image, y_spans[first_row + row], element)) {
            ROLLED for (int k = 0; k < LANES && element + k < end; k++) {
                first_pass(results, 1, &job, first, source, first_row + row, element + k);
                middle[at * LANES + k] = results[0];
            }
        } else {
            first_pass(results, LANES, &job, first, source, first_row + row, element);
            EACH(k, LANES) middle[at * LANES + k] = results[k];
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const index cells = (bottom - top + ROWS - 1) / ROWS * job.tile_cells.value;
    for (index at = get_local_id(0); at < cells; at += get_local_size(0)) {
        index y = at, x = split(&y, job.tile_cells) * TOGETHER, channel = split(&x, r->grid.channels);
        y = top + y * ROWS, x += left;
        if (x >= right) continue;
        const int output = vertical ? x : y;
        const int2 span = second.spans[output];
        /* Along x, neighbouring taps are a pixel apart; along y, a row of local memory. */
        const index nearest =
            vertical ? (y - top) * pitch + span.x * depth : (span.x - first_row) * pitch + x * depth;
        local const middle_value *samples = middle + (job.staged ? nearest + channel - begin : 0);
        const int apart = vertical ? depth : pitch;
        int below[ROWS]; /* spare rows repeat the last */
        EACH(j, ROWS) below[j] = min(j, bottom - 1 - (int)y);
        Sum sums[LANES];
        EACH(k, LANES) sums[k] = (Sum)NO_SUM;
        global const number *weights = second.weights + output;
        EACH_STEP(t, span.y, SECOND_STEP, sums, ROWS * TOGETHER) EACH(s, SECOND_STEP) {
            const bool counts = s == 0 || t + s < span.y;
            weights += second.pass.outputs;
            const number w = counts ? *weights : NO_WEIGHT;
            EACH(j, ROWS)
                EACH(k, TOGETHER) {
                    number sample[LANES] = {0};
                    if (counts && (SECOND_STEP > 1 || job.staged)) /* a step implies staging */
                        sample[0] = (samples + below[j] * pitch + t * apart)[s * apart + k];
                    else if (counts)
                        first_pass(sample, 1, &job, first, source, vertical ? y : span.x + t,
                                   (vertical ? span.x + t : x) * depth + channel);
                    add(&sums[j * TOGETHER + k], sample[0], w);
                }
        }
        EACH(k, TOGETHER) {
            const Outlet outlet = outlet_of(r, affines, cell.item, x, cell.plane + channel + k);
            EACH(j, ROWS) {
                store_one(target + (outlet.offset + (y + below[j]) * r->sink.row) * r->sink.type.width,
                          r->sink.type.width,
                          finished(r, outlet, result_of(second, output, sums[j * TOGETHER + k])));
            }
        }
    }
}
