/* Max pooling whose cost does not grow with the window's area. For each pooled row, a vertical pass folds the
 * source rows under it into one line, and horizontal passes fold that line's windows.
 *
 * The passes meet taps out of row-major order, which matters only where equal values can be told apart: by
 * their indices, or as the two zeros or different NaNs. Such jobs fold ranks instead of values (see px_fold),
 * and read each winner from the source at the end. */
#include "separable.h"

#include <stdlib.h>

enum {
    RADIX = 4,          /* Each horizontal pass divides the window by about this. */
    FEWEST_SHARED = 8,  /* Van Herk's method pays once a row lies in this many windows. */
    GLOBAL_WORK = 16384 /* Global pooling takes as many planes at once as fit these bytes. */
};

/* This plans the horizontal passes. At every pixel, a pass takes the maximum of taps that lie `left` pixels
 * apart, with the last tap moved back so that it stays inside the window. What is left to do is then a window
 * of `left` pixels, which the next pass takes:
 *
 *     window of 11   x . . x . . x . x . .
 *     left: 3        '---' '---' '---'
 *                                    '---'
 */
typedef struct {
    struct {
        size_t left, taps; /* The count of taps leaves out the last one. */
    } passes[16];
    size_t window, run_bytes; /* `run_bytes` holds what the first pass leaves of one window. */
} pass_plan;

/* This describes what is folded, which is either the values themselves or their ranks. To fold is to take the
 * maximum, lane by lane. */
typedef struct {
    px_fold_kernel *from_source, *from_lines;
    size_t width, pixel_bytes;
    uint64_t lowest; /* These bits pad a line, and never win. */
    bool ranked;
    /* The windows lie so far apart that each is folded by itself. Otherwise a maximum is taken at every
     * position of the line. */
    bool by_window;
    size_t line_bytes;
    pass_plan horizontal;
} lane_kind;

struct px_separable {
    const px_kernels *kernels;
    px_pool_spec spec;
    px_depth depth;
    bool indexed;
    lane_kind values, ranks;
    /* A line has `before` and `after` pixels of padding. Window x starts at pixel starts[x], or at x * stride
     * where there is no table. */
    size_t window, before, after, last_start;
    int32_t *starts;
    px_reader picker;  /* It picks every stride-th pixel from a line of values. */
    uint32_t *columns; /* Each element of a row has its pixel's column here. */
    int column_bits;
    size_t suffix_count;   /* This is 0 unless van Herk's method is used. */
    pass_plan whole_image; /* This and `planes_at_once` serve global pooling. */
    size_t planes_at_once;
    /* The first four are offsets into scratch memory. */
    size_t line, work, prefix, suffixes, scratch_bytes;
};

static int bits_for(int32_t length) {
    int bits = 0;
    while ((length - 1) >> bits) bits++;
    return bits;
}

bool px_ranks_in_scalar(const px_pool_spec *s) {
    return s->type != PX_F64 && bits_for(s->y.full) + bits_for(s->x.full) > 32;
}

static bool covers_axis(px_window w) { return w.pooled == 1 && w.window - w.before >= w.full; }
bool px_is_global(const px_pool_spec *s) { return covers_axis(s->y) && covers_axis(s->x); }

static int64_t window_begin(px_window w, int64_t at) { return PX_MAX(at * w.stride - w.before, 0); }
static int64_t window_end(px_window w, int64_t at) {
    return PX_MIN(at * w.stride - w.before + w.window, w.full);
}

static void plan_passes(pass_plan *n, const px_separable *p, const lane_kind *lanes, size_t window) {
    /* A window that is folded by itself is reduced, in one pass, to a run short enough for the kernel to
     * keep in registers. That is the fewest pixels that make a multiple of four vectors. */
    const size_t pixel = lanes->pixel_bytes,
                 shortest_run = px_divide_up(4 * p->kernels->vector_bytes, pixel & -pixel);
    n->window = window;
    for (int i = 0; window > 1; window = n->passes[i++].left) {
        const size_t left = window < 2 * RADIX ? 1 : px_divide_up(window, RADIX);
        n->passes[i].left = lanes->by_window ? PX_MIN(left, shortest_run) : left;
        n->passes[i].taps = (window - 1) / n->passes[i].left;
    }
    n->run_bytes = px_round_up(PX_MAX(n->passes[0].left, 1) * pixel, PX_CACHE_LINE);
}

/* Finds the padding of a line, and where each window starts in it. A window that is wider than the image is
 * narrowed to the image's width, and moved so that it still covers the same pixels. That bounds the
 * padding. */
static bool place_windows(px_separable *p) {
    const px_window x = p->spec.x;
    const int64_t window = PX_MIN(x.window, x.full), before = window - window_end(x, 0), last = x.pooled - 1;
    p->window = (size_t)window, p->before = (size_t)before, p->last_start = (size_t)(last * x.stride);
    if (x.window > x.full) {
        if (!(p->starts = px_allocate((size_t)x.pooled, sizeof(int32_t)))) return false;
        for (int64_t at = 0; at <= last; at++)
            p->starts[at] = (int32_t)(window_begin(x, at) + window_end(x, at) - window);
        p->last_start = (size_t)(p->starts[last] + before);
    }
    p->after = (size_t)PX_MAX((int64_t)p->last_start + window - before - x.full, 0);
    return true;
}

/* Plans the horizontal passes for these lanes, and returns the bytes of scratch memory that they need. */
static size_t measure(const px_separable *p, lane_kind *lanes) {
    const px_window x = p->spec.x;
    lanes->pixel_bytes = (size_t)p->depth.channels * lanes->width;
    lanes->line_bytes =
        px_round_up((p->before + (size_t)x.full + p->after) * lanes->pixel_bytes, PX_CACHE_LINE);
    const bool far_apart =
        (double)x.stride * (double)lanes->pixel_bytes >= 2.0 * (double)p->kernels->vector_bytes &&
        x.window / 3 < x.stride && x.stride > 1;
    lanes->by_window = x.pooled == 1 || (far_apart && !p->starts);
    plan_passes(&lanes->horizontal, p, lanes, p->window);
    return lanes->by_window ? (size_t)x.pooled * lanes->horizontal.run_bytes : lanes->line_bytes;
}

static px_pattern pixels_apart(const px_separable *p, ptrdiff_t stride) {
    return (px_pattern){p->values.width, (size_t)p->depth.channels, stride,
                        .channel_stride = (ptrdiff_t)p->values.width};
}

static bool prepare(px_separable *p) {
    const px_pool_spec *s = &p->spec;
    const px_pool_slots *slots = &p->kernels->pool;
    const size_t width = px_width(s->type), channels = (size_t)p->depth.channels;
    if (!place_windows(p)) return false;
    size_t work_bytes = 0;
    if (!p->indexed) {
        const uint64_t lowest = px_is_float(s->type)
                                    ? px_infinity_bits(s->type) | (uint64_t)1 << (8 * width - 1)
                                    : (uint64_t)px_lowest(s->type);
        p->values = (lane_kind){slots->fold[s->type], slots->fold[s->type], .width = width, .lowest = lowest};
        work_bytes = measure(p, &p->values);
        if (px_is_global(s)) {
            plan_passes(&p->whole_image, p, &p->values, (size_t)s->y.full * (size_t)s->x.full);
            p->planes_at_once = px_divide_up(GLOBAL_WORK, p->whole_image.run_bytes);
            work_bytes = PX_MAX(work_bytes, p->planes_at_once * p->whole_image.run_bytes);
        }
        if (!p->values.by_window && !p->starts) {
            const px_pattern strided = pixels_apart(p, s->x.stride * (ptrdiff_t)p->values.pixel_bytes);
            if (!px_reader_init(&p->picker, p->kernels, strided, (size_t)s->x.pooled)) return false;
        }
    }
    if (p->indexed || px_is_float(s->type)) {
        const bool is_scalar = px_ranks_in_scalar(s), is_wide = is_scalar || s->type == PX_F64;
        p->ranks = (lane_kind){is_scalar ? px_rank_any : slots->rank[s->type],
                               is_wide ? slots->fold_wide : slots->fold[PX_I64], .width = is_wide ? 16 : 8,
                               .lowest = (uint64_t)INT64_MIN, .ranked = true};
        const size_t rank_work_bytes = measure(p, &p->ranks);
        work_bytes = PX_MAX(work_bytes, rank_work_bytes);
        p->column_bits = bits_for(s->x.full);
        if (!(p->columns = px_allocate((size_t)s->x.full * channels, sizeof(uint32_t)))) return false;
        for (size_t x = 0, e = 0; x < (size_t)s->x.full; x++)
            for (size_t c = 0; c < channels; c++) p->columns[e++] = (uint32_t)x;
    }
    const size_t line_bytes = PX_MAX(p->values.line_bytes, p->ranks.line_bytes);
    const int64_t shared = PX_MIN(PX_MIN(s->y.window, s->y.full) / s->y.stride, s->y.pooled);
    p->suffix_count = shared >= FEWEST_SHARED ? (size_t)shared + 2 : 0;
    if ((double)line_bytes * (double)(p->suffix_count + 4) + (double)work_bytes > (double)(PTRDIFF_MAX / 2))
        return false;
    /* The line's first pixel is aligned, and horizontal passes round their runs up to whole vectors. */
    p->line = px_reserve(&p->scratch_bytes, line_bytes + 2 * PX_CACHE_LINE);
    p->work = px_reserve(&p->scratch_bytes, work_bytes + PX_CACHE_LINE);
    p->prefix = px_reserve(&p->scratch_bytes, p->suffix_count ? line_bytes : 0);
    p->suffixes = px_reserve(&p->scratch_bytes, p->suffix_count * line_bytes);
    return true;
}

px_separable *px_separable_new(const px_kernels *kernels, const px_pool_spec *spec, px_depth depth,
                               bool indexed) {
    px_separable *p = calloc(1, sizeof *p);
    if (!p) return NULL;
    p->kernels = kernels, p->spec = *spec, p->depth = depth, p->indexed = indexed;
    if (prepare(p)) return p;
    px_separable_free(p);
    return NULL;
}

void px_separable_free(px_separable *p) {
    if (!p) return;
    px_reader_free(&p->picker);
    px_free(p->starts), px_free(p->columns);
    free(p);
}

typedef struct {
    const px_separable *separable;
    const px_pool_job *job;
} pooling;

/* One thread's work on the pooled rows of one image, up to `bottom`. */
typedef struct {
    const px_separable *separable;
    const px_pool_job *job;
    const lane_kind *lanes;
    char *scratch;
    const char *source;
    size_t image;
    int64_t bottom;
    int64_t origin, pivot, reached; /* fold_vertically explains these source rows. */
    /* These are set once the band's source is known to hold no -0, or only one kind of NaN. */
    bool zeros_are_alike, nans_are_alike;
} band;

static void fold_rows(const band *b, char *target, const char *seed, int64_t begin, int64_t end) {
    const px_separable *p = b->separable;
    b->lanes->from_source(&(px_fold){.target = target,
                                     .seed = seed,
                                     .source = b->source + begin * b->job->source.row_stride,
                                     .tap_stride = b->job->source.row_stride,
                                     .taps = (size_t)(end - begin),
                                     .bytes = (size_t)p->spec.x.full * b->lanes->pixel_bytes,
                                     .runs = 1,
                                     .type = p->spec.type,
                                     .row = (uint64_t)begin,
                                     .columns = p->columns,
                                     .column_bits = p->column_bits});
}

static char *suffix_from(const band *b, int64_t row) {
    const uint32_t distance = (uint32_t)(row - b->origin), stride = (uint32_t)b->separable->spec.y.stride;
    return b->scratch + b->separable->suffixes + (distance + stride - 1) / stride * b->lanes->line_bytes;
}

/* Folds the source rows under pooled row y into `line`. Where many windows overlap it uses the method of van
 * Herk, Gil and Werman, which reads a row twice, however many windows hold it. Each window that begins above
 * a pivot row is cut there. Its part above the pivot is a suffix: all the suffixes are folded in one sweep
 * from the pivot upwards, and kept. Its part below the pivot is the prefix, which is a running maximum down
 * to row `reached`.
 *
 *     origin           pivot     reached
 *       |  suffix 0      |          |
 *       |     | suffix 1 | prefix   |
 *       |     '-- a later window ---'
 */
static void fold_vertically(band *b, int64_t y, char *line) {
    const px_separable *p = b->separable;
    const px_window w = p->spec.y;
    const int64_t begin = window_begin(w, y), end = window_end(w, y);
    if (!p->suffix_count) {
        fold_rows(b, line, NULL, begin, end);
        return;
    }
    if (begin >= b->pivot) {
        b->origin = begin, b->pivot = b->reached = end;
        const char *below = NULL;
        for (int64_t at = PX_MIN((end - 1 + w.before) / w.stride, b->bottom - 1), to = end; to > begin;
             at--) {
            const int64_t from = window_begin(w, at);
            fold_rows(b, suffix_from(b, from), below, from, to);
            below = suffix_from(b, from), to = from;
        }
    }
    char *const prefix = b->scratch + p->prefix;
    if (end > b->reached) fold_rows(b, prefix, b->reached > b->pivot ? prefix : NULL, b->reached, end);
    b->reached = end;
    b->lanes->from_lines(&(px_fold){.target = line,
                                    .seed = end > b->pivot ? prefix : NULL,
                                    .source = suffix_from(b, begin),
                                    .taps = 1,
                                    .bytes = (size_t)p->spec.x.full * b->lanes->pixel_bytes,
                                    .runs = 1});
}

/* There are `count` runs of pixels, `stride` bytes apart. In each, windows start at pixels 0 to
 * `last_start`. */
typedef struct {
    const char *data;
    ptrdiff_t stride;
    size_t count, last_start;
    bool in_scratch; /* In scratch memory, a vector past the end may be read. */
} runs;

/* Leaves each window's maximum at the window's first pixel: in `target`, or in scratch memory if that is
 * NULL. */
static runs fold_horizontally(const band *b, runs from, const pass_plan *n, char *target) {
    const px_separable *p = b->separable;
    const lane_kind *lanes = b->lanes;
    char *const work = b->scratch + p->work;
    const size_t vector = p->kernels->vector_bytes;
    for (size_t i = 0, window = n->window; window > 1; window = n->passes[i++].left) {
        const size_t left = n->passes[i].left, bytes = (from.last_start + left) * lanes->pixel_bytes;
        char *const to = left == 1 && target ? target : work;
        lanes->from_lines(
            &(px_fold){.target = to,
                       .seed = from.data + (window - left) * lanes->pixel_bytes,
                       .source = from.data,
                       .tap_stride = (ptrdiff_t)(left * lanes->pixel_bytes),
                       .taps = n->passes[i].taps,
                       .bytes = from.in_scratch && to == work ? (bytes + vector - 1) & -vector : bytes,
                       .runs = from.count,
                       .target_stride = (ptrdiff_t)n->run_bytes,
                       .source_stride = from.stride});
        from.data = to, from.stride = (ptrdiff_t)n->run_bytes, from.in_scratch = true;
    }
    return from;
}

/* Copies the first pixel of each run. */
static void copy_firsts(const px_separable *p, char *target, runs maxima) {
    px_read(&(px_reader){.kernels = p->kernels, .pattern = pixels_apart(p, maxima.stride)}, target,
            maxima.data, maxima.count);
}

static void store_values(const px_separable *p, char *target, runs maxima) {
    const size_t pooled = (size_t)p->spec.x.pooled;
    if (p->values.by_window)
        copy_firsts(p, target, maxima);
    else if (p->starts)
        p->kernels->image.copy_pixels(&(px_rows){.target = target, .source = maxima.data, .count = 1},
                                      p->starts, p->starts[0], pooled, p->values.pixel_bytes);
    else if (maxima.data != target)
        px_read(&p->picker, target, maxima.data, pooled);
}

PX_INLINE void store_winners_of(size_t width, const band *b, int64_t y, char *values, runs maxima) {
    const px_separable *p = b->separable;
    const px_pool_job job = *b->job;
    const px_numbering n = p->spec.numbering;
    const int64_t channels = p->depth.channels, pooled = p->spec.x.pooled,
                  base = px_image_index(&n, &p->depth, job.first_item, b->image);
    const ptrdiff_t rank_width = (ptrdiff_t)p->ranks.width, pixel = (ptrdiff_t)p->ranks.pixel_bytes,
                    step = p->ranks.by_window ? maxima.stride : p->spec.x.stride * pixel;
    const uint64_t used = rank_width == 8 ? UINT32_MAX : UINT64_MAX;
    const int32_t *const starts = p->starts;
    const int bits = p->column_bits;
    const char *const source = b->source;
    char *indices =
        p->indexed ? px_image_at(&job.indices, &p->depth, b->image) + y * job.indices.row_stride : NULL;
    for (int64_t x = 0; x < pooled; x++) {
        const char *rank = maxima.data + (starts ? ((int64_t)starts[x] - starts[0]) * pixel : x * step);
        for (int64_t c = 0; c < channels; c++, rank += rank_width, values += width) {
            const int64_t place = (int64_t)(~px_read_bits(8, rank) & used), row = place >> bits,
                          column = place - (row << bits);
            memcpy(values, source + row * job.source.row_stride + (column * channels + c) * (int64_t)width,
                   width);
            if (!indices) continue;
            px_write_bits(job.index_width == 4 ? 4 : 8, indices,
                          (uint64_t)(base + row * n.row + column * n.column + c * n.channel));
            indices += job.index_width;
        }
    }
}

static void store_winners(const band *b, int64_t y, char *values, runs maxima) {
    switch (px_width(b->separable->spec.type)) {
    case 1: store_winners_of(1, b, y, values, maxima); break;
    case 2: store_winners_of(2, b, y, values, maxima); break;
    case 4: store_winners_of(4, b, y, values, maxima); break;
    default: store_winners_of(8, b, y, values, maxima);
    }
}

/* Says whether the source rows under the band, from pooled row y on, hold a value of the kind that is
 * sought. */
static bool source_holds(const band *b, int64_t y, px_sought sought, uint64_t known) {
    const px_separable *p = b->separable;
    const ptrdiff_t stride = b->job->source.row_stride;
    const int64_t begin = window_begin(p->spec.y, y), end = window_end(p->spec.y, b->bottom - 1),
                  at_once = stride == p->spec.x.full * (ptrdiff_t)p->values.pixel_bytes ? end - begin : 1;
    for (int64_t row = begin; row < end; row += at_once)
        if (p->kernels->pool.seek[p->spec.type](sought, b->source + row * stride,
                                                (size_t)(at_once * p->spec.x.full * p->depth.channels),
                                                known))
            return true;
    return false;
}

/* Says whether the order of the taps could have changed any bit of pooled row y, which must then be made
 * again from ranks. The source is searched only after a maximum has come out as zero or NaN, and at most once
 * for each of the two. */
static bool needs_ranks(band *b, int64_t y, const char *values) {
    const px_separable *p = b->separable;
    if (!px_is_float(p->spec.type) || b->nans_are_alike) return false;
    const size_t count = (size_t)(p->spec.x.pooled * p->depth.channels);
    if (!b->zeros_are_alike) {
        if (!p->kernels->pool.seek[p->spec.type](PX_ZERO_OR_NAN, values, count, 0)) return false;
        if (source_holds(b, y, PX_NEGATIVE_ZERO, 0)) return true;
        b->zeros_are_alike = true;
    }
    const uint64_t nan = p->kernels->pool.seek[p->spec.type](PX_OTHER_NAN, values, count, 0);
    if (!nan) return false;
    b->nans_are_alike = !source_holds(b, y, PX_OTHER_NAN, nan);
    return !b->nans_are_alike;
}

static void pool_band(band b, const lane_kind *lanes, int64_t top) {
    const px_separable *p = b.separable;
    const px_window x = p->spec.x;
    const size_t before = p->before * lanes->pixel_bytes;
    char *const inside = b.scratch + p->line + px_round_up(before, PX_CACHE_LINE), *const line =
                                                                                       inside - before;
    char *const image = px_image_at(&b.job->values, &p->depth, b.image);
    b.lanes = lanes, b.pivot = 0;
    const size_t unit = PX_MIN(lanes->width, 8), units = lanes->pixel_bytes / unit;
    const char *const lowest = (const char *)&lanes->lowest;
    p->kernels->image.spread[px_width_slot(unit)](line, lowest, 0, 1, p->before * units);
    p->kernels->image.spread[px_width_slot(unit)](inside + (size_t)x.full * lanes->pixel_bytes, lowest, 0, 1,
                                                  p->after * units);

    runs windows = {line, 0, 1, p->last_start, true};
    if (lanes->by_window && x.pooled > 1)
        windows = (runs){line, x.stride * (ptrdiff_t)lanes->pixel_bytes, (size_t)x.pooled, 0, true};
    const bool is_dense = !lanes->ranked && !lanes->by_window && !p->starts && x.stride == 1;
    windows.in_scratch = lanes->ranked || p->spec.y.window > 1 || p->before || p->after;
    for (int64_t y = top; y < b.bottom; y++) {
        char *const values = image + y * b.job->values.row_stride;
        if (windows.in_scratch)
            fold_vertically(&b, y, inside);
        else
            windows.data = b.source + window_begin(p->spec.y, y) * b.job->source.row_stride;
        const runs maxima = fold_horizontally(&b, windows, &lanes->horizontal, is_dense ? values : NULL);
        if (lanes->ranked) {
            store_winners(&b, y, values, maxima);
            continue;
        }
        store_values(p, values, maxima);
        if (needs_ranks(&b, y, values)) {
            pool_band(b, &p->ranks, y);
            return;
        }
    }
}

static band band_of(const pooling *all, size_t image, size_t bottom, char *scratch) {
    const px_separable *p = all->separable;
    return (band){p,
                  all->job,
                  p->indexed ? &p->ranks : &p->values,
                  scratch,
                  px_image_at(&all->job->source, &p->depth, image),
                  image,
                  .bottom = (int64_t)bottom};
}

static void pool_share(void *context, size_t task, size_t tasks, char *scratch) {
    const pooling *all = context;
    const size_t height = (size_t)all->separable->spec.y.pooled,
                 rows = (size_t)(all->job->items * all->separable->depth.planes) * height;
    const size_t begin = px_share(rows, task, tasks), end = px_share(rows, task + 1, tasks);
    PX_FOR_IMAGES(image, top, bottom, begin, end, height, {
        const band b = band_of(all, image, bottom, scratch);
        pool_band(b, b.lanes, (int64_t)top);
    })
}

/* A contiguous image under one window is a single run, and one call of the kernel takes several planes. */
static void pool_globally(void *context, size_t task, size_t tasks, char *scratch) {
    const pooling *all = context;
    const px_separable *p = all->separable;
    const size_t planes = (size_t)p->depth.planes, images = (size_t)all->job->items * planes,
                 end = px_share(images, task + 1, tasks);
    for (size_t image = px_share(images, task, tasks), count; image < end; image += count) {
        count = PX_MIN(PX_MIN(end - image, planes - image % planes), p->planes_at_once);
        const band first = band_of(all, image, 1, scratch);
        char *const values = px_image_at(&all->job->values, &p->depth, image);
        const runs whole = {first.source, all->job->source.plane_stride, count, 0, false};
        copy_firsts(p, values, fold_horizontally(&first, whole, &p->whole_image, NULL));
        if (!px_is_float(p->spec.type) || !p->kernels->pool.seek[p->spec.type](
                                              PX_ZERO_OR_NAN, values, count * (size_t)p->depth.channels, 0))
            continue;
        for (size_t i = 0; i < count; i++) {
            band b = first;
            b.image += i, b.source += (ptrdiff_t)i * whole.stride;
            if (needs_ranks(&b, 0, values + i * p->values.pixel_bytes)) pool_band(b, &p->ranks, 0);
        }
    }
}

px_status px_pool_separably(const px_separable *p, const px_pool_job *job) {
    const px_pool_spec *s = &p->spec;
    const lane_kind *lanes = p->indexed ? &p->ranks : &p->values;
    const ptrdiff_t pixel = (ptrdiff_t)lanes->pixel_bytes;
    const bool in_runs = !p->indexed && px_is_global(s) &&
                         (s->y.full == 1 || job->source.row_stride == s->x.full * pixel) &&
                         (p->depth.planes == 1 || job->values.plane_stride == pixel);
    const double lines = (double)(job->items * p->depth.planes) * (s->y.full + (double)RADIX * s->y.pooled);
    return px_parallel(in_runs ? pool_globally : pool_share, &(pooling){p, job},
                       lines * s->x.full * (double)pixel, p->scratch_bytes);
}
