/* Resampling with any number of taps. A work-group makes one tile of the output: the first pass fills local
 * memory, LANES elements at a time, and the second reads it, for TOGETHER channels of ROWS rows at a time.
 * If not even one output's taps fit in local memory, STAGED is 0 and the first pass runs on demand. */
#include "loop_limit.h"
#include "resample.h"

typedef struct {
    Resampling resampling;
    int ragged; /* Source rows are not aligned to packs. */
    index source_elements;
    int tile_rows, tile_pixels;
    Divisor middle_packs; /* A row of local memory has this many packs of LANES elements. */
    Divisor tile_cells;   /* A row of the tile has this many groups of TOGETHER channels. */
} Job;

/* A middle_value is a result of the first pass, and a partial is a sum that is under way. */
#if FIXED
typedef short middle_value;
typedef uint partial; /* It is unsigned because the sums of UNMASKED words wrap round. */
#else
typedef number middle_value, partial;
#endif

/* LANES exceeds 1 only where the vertical pass is first. FIRST_STEP and SECOND_STEP, the taps that each pass
 * takes at a time, exceed 1 only where the job is STAGED. BLOCKS says that sums are compensated. */
#if ROWS * TOGETHER > LANES || BLOCKS && (SUM_BLOCK % FIRST_STEP || SUM_BLOCK % SECOND_STEP)
#error "the second pass must fit the lanes of the first, and a block must end on a step"
#endif

/* Taps are taken `step` at a time, so that all of their loads are under way at once. */
#if BLOCKS
typedef RealSum Sum;
#define clear_sum clear_real_sum
#define EACH_STEP(t, count, step, sums, lanes)                                                               \
    EACH_BLOCK(t, last, count, sums, lanes) ROLLED for (; t < last; t += (step))
INLINE void add(Sum *sum, number sample, number weight) { add_product(sum, sample, weight); }
#else
typedef struct {
    partial total;
    number peak;
} Sum;
INLINE void clear_sum(Sum *sum) { sum->total = -(partial)0, sum->peak = 0; }
#define EACH_STEP(t, count, step, sums, lanes) ROLLED for (int t = 0; t < (count); t += (step))
INLINE void add(Sum *sum, number sample, number weight) {
    sum->total += (partial)sample * (partial)weight, sum->peak = peak_with(sum->peak, sample);
}
#endif
/* A step can pass the last tap. This weight then meets a sample of zero, and their product changes no sum. */
#define NO_WEIGHT (-(number)0)

INLINE number result_of(const Taps *taps, int output, const Sum *sum) {
    const number total = (number)sum->total;
    if (!taps->pass.biased) return pass_result(&taps->pass, total, sum->peak);
    return pass_result(&taps->pass, total + bias(taps, output), peak_with(sum->peak, bias(taps, output)));
}

/* Where four bytes share a word, each is shifted down and summed with the higher bytes still above it, which
 * saves a mask at every tap. What those bytes add is 256 times the next lane's sum, which is subtracted at
 * the end. */
#define UNMASKED (FIXED && LANES >= 4)

/* Runs the first pass for one lane or for all. Along that pass's axis, `row` or `element` counts outputs. The
 * other one counts samples of the source. */
INLINE void first_pass(number results[], int lanes, const Job *job, const Taps *taps,
                       global const uchar *source, int row, index element) {
    const Resampling *r = &job->resampling;
    const int width = r->source.width;
    const index stride = r->vertical_first ? r->source_row : r->grid.channels.value;
    index output = row, start = element;
    if (!r->vertical_first) output = element, start = row * r->source_row + split(&output, &r->grid.channels);
    const int2 span = taps->spans[output];
    source += (start + span.x * stride) * width;
    Sum sums[LANES];
    EACH(k, LANES) clear_sum(&sums[k]);
    global const number *weights = taps->weights + output;
    EACH_STEP(t, span.y, FIRST_STEP, sums, LANES) {
        Pack packs[FIRST_STEP] = {{{0}}};
        number w[FIRST_STEP];
        EACH(s, FIRST_STEP) {
            weights += taps->pass.outputs, w[s] = NO_WEIGHT;
            if (s == 0 || t + s < span.y) {
                if (job->ragged && lanes > 1)
                    load_unaligned(&packs[s], source, LANES * width, width);
                else
                    load(&packs[s], source, lanes * width);
                w[s] = *weights;
            }
            source += stride * width;
        }
        EACH(s, FIRST_STEP)
            EACH(k, LANES) {
#if UNMASKED
                const uint word = packs[s].words[k / 4] ^ sign_flip(&r->source) * 0x01010101u;
                add(&sums[k], word >> 8 * (k % 4), w[s]);
#else
                add(&sums[k], sample_of(&r->source, lane(&packs[s], width, k)), w[s]);
#endif
            }
    }
#if UNMASKED
    EACH(k, LANES)
        if (k % 4 < 3) sums[k].total -= sums[k + 1].total << 8;
#endif
    EACH(k, LANES)
        if (k < lanes) results[k] = result_of(taps, output, &sums[k]);
}

/* Whether the vertical pass's unaligned packs, and the word after them, would pass the end of the array. */
INLINE bool overruns(const Job *job, index image, int2 span, index element) {
    const Resampling *r = &job->resampling;
    const index last = image * r->source_image + (span.x + span.y - 1) * r->source_row + element;
    return job->ragged && last + LANES + 4 > job->source_elements;
}

/* `reaches` holds, for each tile along the second pass's axis, the range of samples that it reads. */
kernel void filter(global const uchar *restrict source, long source_start, global uchar *restrict target,
                   long target_start, global const int2 *restrict y_spans,
                   global const number *restrict y_weights, global const int2 *restrict x_spans,
                   global const number *restrict x_weights, global const real2 *restrict affines,
                   global const int2 *restrict reaches, Job job LOOP_FLAG) {
    LOCAL_ARRAY middle_value middle[MIDDLE] __attribute__((aligned(16)));
    SPECIALISE;
    const Resampling *r = &job.resampling;
    Cell cell;
    find_cell(&cell, &r->grid, get_group_id(0));
    const bool vertical = r->vertical_first;
    Taps first, second;
    set_taps(&first, &r->x, x_spans, x_weights), set_taps(&second, &r->y, y_spans, y_weights);
    if (vertical) set_taps(&first, &r->y, y_spans, y_weights), set_taps(&second, &r->x, x_spans, x_weights);
    source += source_start + cell.image * r->source_image * r->source.width, target += target_start;

    /* `pitch` is the length of a row of local memory. It holds the first pass's results for the elements from
     * `begin` to `end`, of `rows` rows. */
    const index channels = r->grid.channels.value, pitch = job.middle_packs.value * LANES;
    const int top = cell.row * job.tile_rows, bottom = min(top + job.tile_rows, r->y.outputs);
    const int left = cell.column * job.tile_pixels, right = min(left + job.tile_pixels, r->x.outputs);
    const int2 reach = reaches[vertical ? cell.column : cell.row];
    const int first_row = vertical ? top : reach.x, rows = (vertical ? bottom : reach.y) - first_row;
    const index begin = (vertical ? reach.x : left) * channels / LANES * LANES,
                end = (vertical ? reach.y : right) * channels;

    for (int at = get_local_id(0); STAGED && at < rows * job.middle_packs.value; at += get_local_size(0)) {
        index row = at, element = begin + split(&row, &job.middle_packs) * LANES;
        if (element >= end) continue;
        number results[LANES];
        if (vertical && overruns(&job, cell.image, y_spans[first_row + row], element)) {
            ROLLED for (int k = 0; k < LANES && element + k < end; k++) {
                first_pass(results, 1, &job, &first, source, first_row + row, element + k);
                middle[at * LANES + k] = results[0];
            }
        } else {
            first_pass(results, LANES, &job, &first, source, first_row + row, element);
            EACH(k, LANES) middle[at * LANES + k] = results[k];
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const index cells = (bottom - top + ROWS - 1) / ROWS * job.tile_cells.value;
    for (index at = get_local_id(0); at < cells; at += get_local_size(0)) {
        index y = at, x = split(&y, &job.tile_cells) * TOGETHER, channel = split(&x, &r->grid.channels);
        y = top + y * ROWS, x += left;
        if (x >= right) continue;
        const int output = vertical ? x : y;
        const int2 span = second.spans[output];
        /* Along x, neighbouring taps are a pixel apart; along y, a row of local memory. */
        const index nearest =
            vertical ? (y - top) * pitch + span.x * channels : (span.x - first_row) * pitch + x * channels;
        local const middle_value *samples = middle + (STAGED ? nearest + channel - begin : 0);
        const int tap_stride = vertical ? channels : pitch;
        int below[ROWS]; /* Rows past the bottom of the tile repeat its last one. */
        EACH(j, ROWS) below[j] = min(j, bottom - 1 - (int)y);
        Sum sums[LANES];
        EACH(k, LANES) clear_sum(&sums[k]);
        global const number *weights = second.weights + output;
        EACH_STEP(t, span.y, SECOND_STEP, sums, ROWS * TOGETHER) EACH(s, SECOND_STEP) {
            const bool is_tap = s == 0 || t + s < span.y;
            weights += second.pass.outputs;
            const number w = is_tap ? *weights : NO_WEIGHT;
            EACH(j, ROWS)
                EACH(k, TOGETHER) {
                    number sample[LANES] = {0};
                    if (is_tap && STAGED)
                        sample[0] = (samples + below[j] * pitch + t * tap_stride)[s * tap_stride + k];
                    else if (is_tap)
                        first_pass(sample, 1, &job, &first, source, vertical ? y : span.x + t,
                                   (vertical ? span.x + t : x) * channels + channel);
                    add(&sums[j * TOGETHER + k], sample[0], w);
                }
        }
        EACH(k, TOGETHER) {
            TargetColumn column;
            find_column(&column, r, affines, cell.item, x, cell.plane + channel + k);
            EACH(j, ROWS) {
                store_one(target + (column.offset + (y + below[j]) * r->sink.row) * r->sink.type.width,
                          r->sink.type.width,
                          target_bits(r, &column, result_of(&second, output, &sums[j * TOGETHER + k])));
            }
        }
    }
    CHECK_LOOPS;
}
