/* Resampling with at most two taps on each axis, in registers. A work-item makes LANES elements of ROWS rows,
 * so it finds its horizontal taps once, and when enlarging it filters each source row once. The lanes are
 * neighbouring elements of a row, or channels of one pixel, or the planes of one pixel of a frame. */
#include "pairs.h"

typedef struct {
    int has_positions; /* The taps are worked out here, and there are no tables. */
    int shares_pixel;  /* The lanes belong to one pixel. */
    int packed_source; /* They also lie side by side in the source, and are aligned. */
    int packed_target; /* The lanes lie side by side in the target, and are aligned. */
    int repeats;       /* Most source rows are used twice, so their horizontal pass is worth keeping. */
    Resampling resampling;
} Job;

/* Where one lane's samples lie, in elements from the lowest address of their array. `near` and `far` are its
 * horizontal taps in row 0. A negative stride wraps round. */
typedef struct {
    Pair across;
    index row_stride, near, far;
    global const uchar *array;
} Lane;

/* `down` holds the vertical taps of an array or of luma, and then those of chroma. */
INLINE const Pair *pair_of(const Pair down[2], int k) { return &down[!WHOLE && k > 0]; }

/* Loads one of each lane's four samples. */
INLINE void load_samples(number samples[], const Job *job, const Lane lanes[], const Pair down[2],
                         bool is_lower, bool is_right) {
    const Type *type = &job->resampling.sampling.source;
    Pack pack = {{0}};
    EACH(k, LANES) {
        const Pair *rows = pair_of(down, k);
        const index row = is_lower ? rows->far : rows->near;
        const index at = row * lanes[k].row_stride + (is_right ? lanes[k].far : lanes[k].near);
        global const uchar *from = lanes[k].array + (size_t)at * type->width;
        if (job->packed_source && k == 0) load(&pack, from, LANES * type->width);
        samples[k] =
            sample_of(type, job->packed_source ? lane(&pack, type->width, k) : load_one(from, type->width));
    }
}

INLINE void mix_horizontally(number result[], const Job *job, const Lane lanes[], const number left[],
                             const number right[]) {
    EACH(k, LANES) result[k] = mixed(&job->resampling.plan.x.pass, &lanes[k].across, left[k], right[k]);
}

INLINE void mix_vertically(number result[], const Job *job, const Pair down[2], const number upper[],
                           const number lower[]) {
    const Plan *plan = &job->resampling.plan;
    EACH(k, LANES) {
        const Pair *pair = pair_of(down, k);
        result[k] = mixed(&plan->y.pass, pair, upper[k], lower[k]);
#if FIXED
        if (plan->arithmetic == OPENCV)
            result[k] =
                opencv_result(&plan->y.pass, upper[k] * pair->near_weight, lower[k] * pair->far_weight);
#endif
    }
}

INLINE void filter_row(number result[], const Job *job, const Lane lanes[], const Pair down[2],
                       bool is_lower) {
    number left[LANES], right[LANES] = {0};
    load_samples(left, job, lanes, down, is_lower, false);
    if (FILTERS) load_samples(right, job, lanes, down, is_lower, true);
    mix_horizontally(result, job, lanes, left, right);
}

INLINE void filter_column(number result[], const Job *job, const Lane lanes[], const Pair down[2],
                          bool is_right) {
    number upper[LANES], lower[LANES];
    load_samples(upper, job, lanes, down, false, is_right);
    load_samples(lower, job, lanes, down, true, is_right);
    mix_vertically(result, job, down, upper, lower);
}

/* With one lane and two rows, a work-item has so few loads under way that only a full multiprocessor keeps
 * the memory busy. */
#if WHOLE && FLOATS && !FP64 && LANES == 1 && ROWS == 2
#define OCCUPANCY GROUPS_AT_ONCE(8)
#else
#define OCCUPANCY
#endif

/* The block of records and tables starts at byte `packed_start`. This launch has `cells` cells, which belong
 * to the target's items from `first_item` on. `padding` is the pixel around an image. */
kernel void OCCUPANCY two_tap(Bytes a0, long source_start, global uchar *restrict target, long target_start,
                              global const real2 *restrict affines, Bytes padding, Bytes packed,
                              long packed_start, long first_item, long cells, Bytes a1, Bytes a2, Bytes a3,
                              Bytes b0, Bytes b1, Bytes b2, Bytes b3, Bytes c0, Bytes c1, Bytes c2, Bytes c3,
                              Bytes d0, Bytes d1, Bytes d2, Bytes d3, Job job) {
    SPECIALISE;
    if (get_global_id(0) >= cells) return;
    const Resampling *r = &job.resampling;
    const bool has_positions = !WHOLE && job.has_positions, is_frame = !WHOLE && has_chroma(&r->sampling);
    Words words = (global const uint *)(packed + (WHOLE ? 0 : packed_start));
    Cell cell;
    find_cell(&cell, &r->grid, get_global_id(0));

    Band band;
    index xs[LANES], channels[LANES];
    EACH(k, LANES) {
        xs[k] = cell.column * LANES + (job.shares_pixel ? 0 : k);
        channels[k] = split(&xs[k], &r->grid.channels) + (job.shares_pixel ? k : 0);
        channels[k] += cell.plane * r->grid.channels.value;
        if (!WHOLE && r->channels <= LANES) channels[k] = k;
    }
    band.lanes = WHOLE || r->channels % LANES == 0 ? LANES : r->channels - (int)channels[0];
    band.target = target + target_start, band.is_packed = job.packed_target;
    EACH(k, LANES) {
        if (k >= band.lanes) channels[k] = channels[0]; /* A spare lane repeats the first. */
        find_column(&band.columns[k], &r->sink, affines, (WHOLE ? 0 : first_item) + cell.item, xs[k],
                    channels[k]);
    }
    Line rows[2], columns[2];
    EACH(i, 2) {
        find_line(&rows[i], &r->plan.y, has_positions, words, cell.item, i && is_frame, false);
        find_line(&columns[i], &r->plan.x, has_positions, words, cell.item, i && is_frame, true);
    }
    if (!begin_band(&band, r, cell.row, xs[0], &rows[0].axis, &columns[0].axis, padding)) return;

    Lane lanes[LANES];
    EACH(k, LANES) {
        Plane plane;
        find_plane(&plane, r, words, cell.item, is_frame ? min(k, 2) : 0, source_start);
        find_pair(&lanes[k].across, &columns[!WHOLE && k > 0], has_positions, words, xs[k], 1);
        const int shift = 31 - clz((uint)r->sampling.source.width);
        const index pixel_stride = (INDEX)plane.pixel_stride >> shift;
        const index corner = (INDEX)(plane.start - plane.low + channels[k] * plane.channel_stride) >> shift;
        lanes[k].array = BUFFER(plane.buffer) + plane.low;
        lanes[k].row_stride = (INDEX)plane.row_stride >> shift;
        lanes[k].near = corner + lanes[k].across.near * pixel_stride;
        lanes[k].far = corner + lanes[k].across.far * pixel_stride;
    }

    const int gain = 1 << r->sampling.colours.spare_bits;
    number upper[LANES] = {0}, lower[LANES] = {0}, result[LANES] = {0};
    int upper_row = -1, lower_row = -1;
    /* The first source row is filtered here, so that a step of the loop seldom has to filter two. */
    if (WHOLE && FILTERS && job.repeats && !r->plan.vertical_first) {
        Pair down[2];
        EACH(i, 2) find_pair(&down[i], &rows[i], has_positions, words, band.top, gain);
        filter_row(lower, &job, lanes, down, false), lower_row = down->near;
    }
#if FILTERS
#pragma unroll 2
#else
#pragma unroll
#endif
    for (int step = 0; step < ROWS; step++) {
        /* Steps past the bottom repeat the last row, which leaves no branch between the loads. */
        const int y = min(band.top + step, band.bottom - 1);
        Pair down[2];
        EACH(i, 2) find_pair(&down[i], &rows[i], has_positions, words, y, gain);
        if (!FILTERS) {
            if (!job.repeats || !step || down->near != upper_row)
                filter_row(result, &job, lanes, down, false);
        } else if (r->plan.vertical_first) {
            number left[LANES], right[LANES];
            filter_column(left, &job, lanes, down, false);
            filter_column(right, &job, lanes, down, true);
            mix_horizontally(result, &job, lanes, left, right);
        } else {
            if (job.repeats && down->near == lower_row)
                EACH(k, LANES) upper[k] = lower[k];
            else if (!job.repeats || down->near != upper_row)
                filter_row(upper, &job, lanes, down, false);
            if (!job.repeats || down->far != lower_row) filter_row(lower, &job, lanes, down, true);
            mix_vertically(result, &job, down, upper, lower);
        }
        upper_row = down->near, lower_row = down->far;
        store_results(&band, r, y, result);
    }
}
