/* Resampling with at most two taps on each axis, in registers. A work-item makes LANES elements of ROWS rows,
 * so it reads its horizontal taps once, and when enlarging it filters each source row once. VERTICAL says
 * that the vertical pass is first. */
#include "resample.h"

typedef struct {
    int packed_source; /* The lanes lie in one pixel of the source. */
    int packed_target; /* The lanes lie side by side in the target. */
    int repeats;       /* Most source rows are used twice, so their horizontal pass is worth keeping. */
    Resampling resampling;
} Job;

/* The offsets and weights of one output's two taps. With one tap, `far` equals `near`. */
typedef struct {
    number near_weight, far_weight, bias;
    index near, far;
} Pair;

INLINE void read_pair(Pair *pair, const Taps *taps, int output, index stride, index start) {
    const int2 span = taps->spans[output];
    pair->near = start + span.x * stride, pair->far = start + (span.x + span.y - 1) * stride;
    pair->near_weight = weight(taps, output, 0), pair->far_weight = weight(taps, output, 1);
    pair->bias = taps->pass.biased ? bias(taps, output) : 0;
}

INLINE number mixed(const Pass *pass, const Pair *pair, number near, number far) {
    number sum = near * pair->near_weight;
    /* An infinity must not meet the zero weight of a missing tap. */
    if (FIXED || pair->far != pair->near) sum += far * pair->far_weight;
    return pass_result(pass, pass->biased ? sum + pair->bias : sum,
                       peak_with(peak_with(fabs(near), far), pair->bias));
}

INLINE number mixed_vertically(const Resampling *r, const Pair *pair, number near, number far) {
#if FIXED
    if (r->opencv) return opencv_result(&r->y, near * pair->near_weight, far * pair->far_weight);
#endif
    return mixed(&r->y, pair, near, far);
}

/* Loads each lane's near or far horizontal tap, from the source row that starts at element `row`. */
INLINE void load_samples(number samples[], const Job *job, global const uchar *source, index row,
                         const Pair x_pairs[], bool far) {
    const Type *type = &job->resampling.source;
    const int width = type->width;
    source += (size_t)row * width;
    if (job->packed_source) {
        Pack pack = {{0}};
        load(&pack, source + (size_t)(far ? x_pairs[0].far : x_pairs[0].near) * width, LANES * width);
        EACH(k, LANES) samples[k] = sample_of(type, lane(&pack, width, k));
    } else {
        EACH(k, LANES) {
            const size_t at = far ? x_pairs[k].far : x_pairs[k].near;
            samples[k] = sample_of(type, load_one(source + at * width, width));
        }
    }
}

INLINE void mix_horizontally(number result[], const Job *job, const Pair x_pairs[], const number left[],
                             const number right[]) {
    EACH(k, LANES)
        result[k] = mixed(&job->resampling.x, &x_pairs[job->packed_source ? 0 : k], left[k], right[k]);
}

INLINE void mix_vertically(number result[], const Job *job, const Pair *y_pair, const number upper[],
                           const number lower[]) {
    EACH(k, LANES) result[k] = mixed_vertically(&job->resampling, y_pair, upper[k], lower[k]);
}

INLINE void filter_row(number result[], const Job *job, global const uchar *source, index row,
                       const Pair x_pairs[]) {
    number left[LANES], right[LANES];
    load_samples(left, job, source, row, x_pairs, false);
    load_samples(right, job, source, row, x_pairs, true);
    mix_horizontally(result, job, x_pairs, left, right);
}

INLINE void filter_column(number result[], const Job *job, global const uchar *source, const Pair *y_pair,
                          const Pair x_pairs[], bool far) {
    number upper[LANES], lower[LANES];
    load_samples(upper, job, source, y_pair->near, x_pairs, far);
    load_samples(lower, job, source, y_pair->far, x_pairs, far);
    mix_vertically(result, job, y_pair, upper, lower);
}

kernel void two_tap(global const uchar *restrict source, long source_start, global uchar *restrict target,
                    long target_start, global const int2 *restrict y_spans,
                    global const number *restrict y_weights, global const int2 *restrict x_spans,
                    global const number *restrict x_weights, global const real2 *restrict affines, Job job) {
    SPECIALISE;
    const Resampling *r = &job.resampling;
    if (get_global_id(0) >= r->grid.count) return;
    Cell cell;
    find_cell(&cell, &r->grid, get_global_id(0));
    Taps y_taps, x_taps;
    set_taps(&y_taps, &r->y, y_spans, y_weights), set_taps(&x_taps, &r->x, x_spans, x_weights);
    source += source_start + cell.image * r->source_image * r->source.width, target += target_start;

    Pair x_pairs[LANES];
    TargetColumn columns[LANES];
    EACH(k, LANES) {
        index x = cell.column * LANES + k, channel = split(&x, &r->grid.channels);
        read_pair(&x_pairs[k], &x_taps, x, r->grid.channels.value, channel);
        find_column(&columns[k], r, affines, cell.item, x, cell.plane + channel);
    }
    number upper[LANES] = {0}, lower[LANES] = {0}, result[LANES];
    index upper_row = -1, lower_row = -1;
#pragma unroll 2
    for (int step = 0; step < ROWS; step++) {
        /* Steps past the bottom repeat the last row, which leaves no branch between the loads. */
        const int y = min((int)cell.row * ROWS + step, r->y.outputs - 1);
        Pair y_pair;
        read_pair(&y_pair, &y_taps, y, r->source_row, 0);
        if (VERTICAL) {
            number left[LANES], right[LANES];
            filter_column(left, &job, source, &y_pair, x_pairs, false);
            filter_column(right, &job, source, &y_pair, x_pairs, true);
            mix_horizontally(result, &job, x_pairs, left, right);
        } else {
            if (job.repeats && y_pair.near == lower_row)
                EACH(k, LANES) upper[k] = lower[k];
            else if (!job.repeats || y_pair.near != upper_row)
                filter_row(upper, &job, source, y_pair.near, x_pairs);
            if (!job.repeats || y_pair.far != lower_row) filter_row(lower, &job, source, y_pair.far, x_pairs);
            upper_row = y_pair.near, lower_row = y_pair.far;
            mix_vertically(result, &job, &y_pair, upper, lower);
        }
        store_lanes(r, target + y * r->sink.row * r->sink.type.width, columns, result, job.packed_target);
    }
}
