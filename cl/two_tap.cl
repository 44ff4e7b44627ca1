/* Resampling with at most two taps on each axis, in registers. A work-item makes LANES elements of ROWS rows,
 * so it reads its horizontal taps once, and when enlarging it filters each source row once. */
#include "resample.h"

typedef struct {
    Resampling resampling;
    int packed_source; /* the lanes lie in one pixel */
    int packed_target; /* the lanes stay side by side */
    int repeats;       /* horizontal first, and most source rows are used twice */
} Job;

/* With one tap, `far` is `near`. */
typedef struct {
    index near, far;
    number near_weight, far_weight, bias;
} Pair;

INLINE Pair pair_of(Taps taps, int output, index stride, index start) {
    const int2 span = taps.spans[output];
    const Pair pair = {start + span.x * stride, start + (span.x + span.y - 1) * stride,
                       weight(taps, output, 0), weight(taps, output, 1),
                       taps.pass.biased ? bias(taps, output) : 0};
    return pair;
}

INLINE number mixed(Pass pass, Pair pair, number near, number far) {
    number sum = near * pair.near_weight;
    /* An infinity must not meet the zero weight of a missing tap. */
    if (FIXED || pair.far != pair.near) sum += far * pair.far_weight;
    return settled(pass, pass.biased ? sum + pair.bias : sum);
}

INLINE number mixed_vertically(const Resampling *r, Pair pair, number near, number far) {
#if FIXED
    if (r->opencv) return opencv_result(r->y, near * pair.near_weight, far * pair.far_weight);
#endif
    return mixed(r->y, pair, near, far);
}

typedef struct {
    number lanes[LANES];
} Row;

INLINE Row samples(const Job *job, global const uchar *source, index row, const Pair x_pairs[], bool far) {
    const Type type = job->resampling.source;
    Row result;
    source += (size_t)row * type.width;
    if (job->packed_source) {
        Pack pack =
            load(source + (size_t)(far ? x_pairs[0].far : x_pairs[0].near) * type.width, LANES * type.width);
        EACH(k, LANES) result.lanes[k] = sample_of(type, lane(&pack, type.width, k));
    } else {
        EACH(k, LANES) {
            result.lanes[k] = sample_of(
                type,
                load_one(source + (size_t)(far ? x_pairs[k].far : x_pairs[k].near) * type.width, type.width));
        }
    }
    return result;
}

INLINE Row filter_horizontally(const Job *job, const Pair x_pairs[], Row left, Row right) {
    EACH(k, LANES) {
        left.lanes[k] =
            mixed(job->resampling.x, x_pairs[job->packed_source ? 0 : k], left.lanes[k], right.lanes[k]);
    }
    return left;
}

INLINE Row filter_vertically(const Job *job, Pair y_pair, Row upper, Row lower) {
    EACH(k, LANES)
    upper.lanes[k] = mixed_vertically(&job->resampling, y_pair, upper.lanes[k], lower.lanes[k]);
    return upper;
}

INLINE Row filtered_row(const Job *job, global const uchar *source, index row, const Pair x_pairs[]) {
    return filter_horizontally(job, x_pairs, samples(job, source, row, x_pairs, false),
                               samples(job, source, row, x_pairs, true));
}

INLINE Row filtered_column(const Job *job, global const uchar *source, Pair y_pair, const Pair x_pairs[],
                           bool far) {
    return filter_vertically(job, y_pair, samples(job, source, y_pair.near, x_pairs, far),
                             samples(job, source, y_pair.far, x_pairs, far));
}

kernel void two_tap(global const uchar *restrict source, long source_start, global uchar *restrict target,
                    long target_start, global const int2 *restrict y_spans,
                    global const number *restrict y_weights, global const int2 *restrict x_spans,
                    global const number *restrict x_weights, global const float2 *restrict affines, Job job) {
    SPECIALISE;
    const Resampling *r = &job.resampling;
    if (get_global_id(0) >= r->grid.count) return;
    const Cell cell = cell_of(r->grid, get_global_id(0));
    const Taps y_taps = {r->y, y_spans, y_weights}, x_taps = {r->x, x_spans, x_weights};
    const int in = r->source.width, out = r->sink.type.width;
    source += source_start + cell.image * r->source_image * in, target += target_start;

    Pair x_pairs[LANES];
    Outlet outlets[LANES];
    EACH(k, LANES) {
        index x = cell.column * LANES + k, channel = split(&x, r->grid.channels);
        x_pairs[k] = pair_of(x_taps, x, r->grid.channels.value, channel);
        outlets[k] = outlet_of(r, affines, cell.item, x, cell.plane + channel);
    }
    Row upper = {{0}}, lower = {{0}}, result;
    index upper_row = -1, lower_row = -1;
#pragma unroll 2
    for (int step = 0; step < ROWS; step++) {
        /* Repeating the last row leaves no branch between the loads. */
        const int y = min((int)cell.row * ROWS + step, r->y.outputs - 1);
        const Pair y_pair = pair_of(y_taps, y, r->source_row, 0);
        if (VERTICAL) {
            result = filter_horizontally(&job, x_pairs, filtered_column(&job, source, y_pair, x_pairs, false),
                                         filtered_column(&job, source, y_pair, x_pairs, true));
        } else {
            if (job.repeats && y_pair.near == lower_row)
                upper = lower;
            else if (!job.repeats || y_pair.near != upper_row)
                upper = filtered_row(&job, source, y_pair.near, x_pairs);
            if (!job.repeats || y_pair.far != lower_row)
                lower = filtered_row(&job, source, y_pair.far, x_pairs);
            upper_row = y_pair.near, lower_row = y_pair.far;
            result = filter_vertically(&job, y_pair, upper, lower);
        }
        deliver(r, target + y * r->sink.row * out, outlets, result.lanes, job.packed_target);
    }
}
