/* Resampling of large dense arrays with a few taps, in registers. A work-item goes down ROWS rows of one
 * column. Its lanes share their taps, so they are channels of one pixel, or else that pixel in several
 * images, which needs no alignment. Unless the VERTICAL pass is first, it holds the last Y_TAPS rows that it
 * filtered. */
#include "columns.h"

#define MOST_TAPS (Y_TAPS > X_TAPS ? Y_TAPS : X_TAPS)

typedef struct {
    int across_images;                /* The lanes are one pixel of several images. */
    int packed_source, packed_target; /* The lanes lie side by side in that array, and are aligned. */
    int reads_ahead;                  /* Each source row is loaded while the one before is filtered. */
    index images, image_stride;
    Resampling resampling;
} Job;

/* The taps of one output. The host pads all windows of an axis to one length, such that each lies in the
 * image and none starts before the previous one. `used` has a bit for each tap that is not padding, because
 * an infinity must not meet a zero weight. */
typedef struct {
    int start, used;
    number weights[MOST_TAPS], bias;
} Window;

typedef struct {
    number lanes[LANES];
} Row;

INLINE void read_window(Window *window, const Taps *taps, int output, int count) {
    const int2 span = span_of(taps, output);
    window->start = span.x, window->used = span.y;
    window->bias = taps->pass.biased ? number_of(bias(taps, output)) : 0;
    EACH(t, MOST_TAPS) window->weights[t] = t < count ? number_of(weight(taps, output, t)) : 0;
}

INLINE void mix_rows(Row *result, const Pass *pass, const Window *window, const Row rows[], int count) {
    EACH(k, LANES) {
        number sum = -(number)0, peak = peak_with(0, window->bias);
        EACH(t, MOST_TAPS)
            if (t < count && (window->used >> t | FIXED) & 1) {
                sum += rows[t].lanes[k] * window->weights[t];
                peak = peak_with(peak, rows[t].lanes[k]);
            }
        result->lanes[k] = pass_result(pass, pass->biased ? sum + window->bias : sum, peak);
    }
}

/* `starts` holds the byte offset of each lane's first tap in row 0. Lanes that are loaded one by one get a
 * word each, because packing them would make the work-item wait for the loads here. */
INLINE void load_samples(Pack *pack, const Job *job, global const uchar *source, const index starts[],
                         int row, int tap) {
    const Resampling *r = &job->resampling;
    const int width = r->sampling.source.width;
    source += (size_t)(row * (index)r->source.row_stride) + (size_t)tap * r->source.pixel_stride;
    if (job->packed_source)
        load(pack, source + starts[0], LANES * width);
    else
        EACH(k, LANES) set_lane(pack, max(width, 4), k, load_one(source + starts[k], width));
}

INLINE void load_line(Pack packs[], const Job *job, global const uchar *source, const index starts[],
                      int row) {
    EACH(t, X_TAPS) load_samples(&packs[t], job, source, starts, row, t);
}

INLINE void unpack(Row *result, const Job *job, const Pack *pack) {
    const Type *type = &job->resampling.sampling.source;
    EACH(k, LANES)
        result->lanes[k] =
            sample_of(type, lane(pack, job->packed_source ? type->width : max(type->width, 4), k));
}

kernel void slide(Bytes source, long source_start, global uchar *restrict target, long target_start,
                  global const real2 *restrict affines, Bytes padding, Words restrict words, Job job) {
    SPECIALISE;
    const Resampling *r = &job.resampling;
    if (get_global_id(0) >= r->grid.count) return;
    Cell cell;
    find_cell(&cell, &r->grid, get_global_id(0));
    Taps y_taps, x_taps;
    set_taps(&y_taps, &r->plan.y, words), set_taps(&x_taps, &r->plan.x, words);
    source += source_start;

    index x = cell.column * (job.across_images ? 1 : LANES), starts[LANES];
    const index first_channel = split(&x, &r->grid.channels);
    Band band;
    band.target = target + target_start, band.lanes = LANES, band.is_packed = job.packed_target;
    EACH(k, LANES) {
        /* Spare lanes repeat the last image. */
        index image = job.across_images ? min(cell.image * LANES + k, job.images - 1) : cell.image;
        const index channel = first_channel + (job.across_images ? 0 : k);
        starts[k] = image * job.image_stride + channel * r->sampling.source.width;
        const index plane = split(&image, &r->grid.planes);
        find_column(&band.columns[k], &r->sink, affines, image, x, plane + channel);
    }
    if (!begin_band(&band, r, cell.row, x, &r->plan.y, &r->plan.x, padding)) return;
    Window across, down;
    read_window(&across, &x_taps, x - r->plan.x.corner, X_TAPS);
    EACH(k, LANES) starts[k] += across.start * (index)r->source.pixel_stride;

    Row held[Y_TAPS] = {{{0}}}, line[X_TAPS], result;
    const int top = band.top - r->plan.y.corner, bottom = band.bottom - r->plan.y.corner;
    Pack packs[MOST_TAPS] = {{{0}}};
    int unread = span_of(&y_taps, top).x; /* This is the first source row that is not yet filtered. */
    const int last_row = span_of(&y_taps, bottom - 1).x + Y_TAPS - 1;
    if (job.reads_ahead) load_line(packs, &job, source, starts, unread);
    ROLLED for (int y = top; y < bottom; y++) {
        read_window(&down, &y_taps, y, Y_TAPS);
#if VERTICAL
        EACH(t, X_TAPS) {
            EACH(i, Y_TAPS) load_samples(&packs[i], &job, source, starts, down.start + i, t);
            EACH(i, Y_TAPS) unpack(&held[i], &job, &packs[i]);
            mix_rows(&line[t], &y_taps.pass, &down, held, Y_TAPS);
        }
        mix_rows(&result, &x_taps.pass, &across, line, X_TAPS);
#else
        if (!job.reads_ahead) unread = max(unread, down.start);
        ROLLED for (; unread < down.start + Y_TAPS; unread++) {
            if (!job.reads_ahead) load_line(packs, &job, source, starts, unread);
            EACH(t, X_TAPS) unpack(&line[t], &job, &packs[t]);
            if (job.reads_ahead) load_line(packs, &job, source, starts, min(unread + 1, last_row));
            EACH(i, Y_TAPS - 1) EACH(k, LANES) held[i].lanes[k] = held[i + 1].lanes[k];
            mix_rows(&held[Y_TAPS - 1], &x_taps.pass, &across, line, X_TAPS);
        }
        mix_rows(&result, &y_taps.pass, &down, held, Y_TAPS);
#endif
        store_results(&band, r, y + r->plan.y.corner, result.lanes);
    }
}
