/* Max unpooling. Windows that tile the target are filled by vectors; any others by a checked scatter. */
#include <stdlib.h>

#include "gather.h"

typedef enum {
    DOUBLING, /* one channel, two columns: the kernel interleaves them */
    PIXELS,   /* many channels: each tap is a run */
    PHASES,   /* each column of the windows is made as a run, and a gather interleaves the runs */
    SCATTER
} unpool_kind;

struct px_unpooler {
    const px_kernels *kernels;
    px_pool_spec spec;
    px_depth depth;
    unpool_kind kind;
    size_t pixel_bytes;
    int64_t first, count; /* the pooled columns whose windows lie wholly inside the target */
    uint32_t *origins;
    px_gather interleave;
};

enum { PHASE_LIMIT = 1 << 22 };

static unpool_kind choose_kind(const px_unpooler *u) {
    const px_pool_spec *s = &u->spec;
    const px_numbering n = s->numbering;
    const double indices = (double)(u->depth.items - 1) * (double)n.item + (double)s->y.full * (double)n.row +
                           (double)(u->depth.planes * u->depth.channels - 1) * (double)n.channel;
    const bool tiles = s->y.window == s->y.stride && s->x.window == s->x.stride;
    if (!tiles || u->count <= 0 || px_width(s->type) == 8 || indices > INT32_MAX) return SCATTER;
    if (u->depth.channels == 1 && s->x.window == 2) return DOUBLING;
    if (u->pixel_bytes >= PX_MIN(u->kernels->vector_bytes, 32)) return PIXELS;
    return (double)s->y.window * s->x.full * (double)u->pixel_bytes < PHASE_LIMIT ? PHASES : SCATTER;
}

static bool prepare_interleave(px_unpooler *u) {
    const size_t window = (size_t)u->spec.x.window, pixels = (size_t)u->count * window;
    int32_t *positions = px_allocate(pixels, sizeof(int32_t));
    if (!positions) return false;
    for (size_t x = 0; x < pixels; x++)
        positions[x] = (int32_t)((x % window * (size_t)u->count + x / window) * u->pixel_bytes);
    bool built = px_gather_elements(&u->interleave, u->kernels, positions, pixels, u->pixel_bytes,
                                    pixels * u->pixel_bytes);
    px_free(positions);
    return built;
}

static bool prepare(px_unpooler *u) {
    const px_pool_spec *s = &u->spec;
    const int64_t run_pixels = u->kind == PIXELS ? 1 : u->count, channels = u->depth.channels;
    u->origins = px_allocate((size_t)(run_pixels * channels), sizeof(uint32_t));
    if (!u->origins) return false;
    for (int64_t x = 0; x < run_pixels; x++)
        for (int64_t c = 0; c < channels; c++)
            u->origins[x * channels + c] =
                (uint32_t)(((u->first + x) * s->x.stride - s->x.before) * s->numbering.column +
                           c * s->numbering.channel);
    return u->kind != PHASES || prepare_interleave(u);
}

px_unpooler *px_unpooler_new(const px_pool_spec *spec, px_depth depth) {
    px_unpooler *u = calloc(1, sizeof *u);
    if (!u) return NULL;
    u->kernels = px_active_kernels(), u->spec = *spec, u->depth = depth;
    u->pixel_bytes = (size_t)depth.channels * px_width(spec->type);
    u->first = spec->x.before > 0;
    u->count = PX_MIN(((int64_t)spec->x.full + spec->x.before) / spec->x.stride, spec->x.pooled) - u->first;
    u->kind = choose_kind(u);
    if (u->kind == SCATTER || prepare(u)) return u;
    px_unpooler_free(u);
    return NULL;
}

void px_unpooler_free(px_unpooler *u) {
    if (!u) return;
    px_gather_free(&u->interleave);
    px_free(u->origins);
    free(u);
}

const char *px_unpooler_kernel(const px_unpooler *u) {
    static const char *const names[] = {"unpool_doubling", "unpool_pixels", "unpool_phases", "unpool_scalar"};
    return names[u->kind];
}

typedef struct {
    const px_unpooler *unpooler;
    px_images values, indices, target;
    px_type index_type;
    px_atomic missed;
} unpooling;

/* One pooled row. Its windows cover target rows top..bottom, of which this task writes from..to. */
typedef struct {
    const char *values, *indices;
    char *target; /* row 0 */
    int64_t top, bottom, from, to;
    int64_t base; /* the index of row `top` */
} window_row;

static void fill_gaps(const unpooling *job, char *image, int64_t from, int64_t to, int64_t left,
                      int64_t right) {
    const px_unpooler *u = job->unpooler;
    for (int64_t y = from; y < to && left < right; y++)
        u->kernels->spread[px_width_slot(px_width(u->spec.type))](
            image + y * job->target.row_stride + (size_t)left * u->pixel_bytes, (const char *)&u->spec.gap, 0,
            1, (size_t)((right - left) * u->depth.channels));
}

PX_INLINE bool scatter_as(px_type index_type, const unpooling *job, const window_row row, int64_t begin,
                          int64_t end) {
    const px_pool_spec s = job->unpooler->spec;
    const int64_t channels = job->unpooler->depth.channels;
    const uint64_t row_step = (uint64_t)s.numbering.row, column_step = (uint64_t)s.numbering.column;
    const size_t width = px_width(s.type);
    const ptrdiff_t stride = job->target.row_stride;
    bool inside = true;
    for (int64_t x = begin; x < end; x++) {
        const int64_t start = x * s.x.stride - s.x.before, left = PX_MAX(start, 0),
                      right = PX_MIN(start + s.x.window, s.x.full);
        for (int64_t c = 0; c < channels; c++) {
            const size_t e = (size_t)(x * channels + c);
            const uint64_t distance =
                (uint64_t)px_read_integer(index_type, row.indices + e * px_width(index_type)) -
                (uint64_t)(row.base + left * s.numbering.column + c * s.numbering.channel);
            const uint64_t i = distance / row_step, rest = distance % row_step,
                           j = column_step > 1 ? rest / column_step : rest;
            if (i >= (uint64_t)PX_MAX(row.bottom - row.top, 0) || j * column_step != rest ||
                left + (int64_t)j >= right) {
                inside = false;
            } else if (row.top + (int64_t)i >= row.from && row.top + (int64_t)i < row.to) {
                char *to = row.target + (row.top + (int64_t)i) * stride +
                           (size_t)((left + (int64_t)j) * channels + c) * width;
                px_write_bits(width, to, px_read_bits(width, row.values + e * width));
            }
        }
    }
    return inside;
}

/* Scatters pooled columns begin..end. False if an index is outside its window. */
static bool scatter(const unpooling *job, const window_row *row, int64_t begin, int64_t end) {
    if (job->index_type == PX_I64) return scatter_as(PX_I64, job, *row, begin, end);
    return job->index_type == PX_U32 ? scatter_as(PX_U32, job, *row, begin, end)
                                     : scatter_as(PX_I32, job, *row, begin, end);
}

static bool fill_windows(const unpooling *job, const window_row *row, px_unpool_row *call, char *scratch) {
    const px_unpooler *u = job->unpooler;
    const px_window x = u->spec.x;
    const int64_t left = u->first * x.stride - x.before, right = left + u->count * x.stride,
                  last = u->first + u->count;
    char *target = row->target + row->top * job->target.row_stride + (size_t)left * u->pixel_bytes;
    call->values = row->values + (size_t)u->first * u->pixel_bytes;
    call->indices = row->indices + (size_t)(u->first * u->depth.channels) * px_width(job->index_type);
    call->target = u->kind == PHASES ? scratch : target;
    call->row_count = (size_t)(row->bottom - row->top), call->base = (uint32_t)row->base;
    bool inside = u->kernels->unpool[px_width_slot(px_width(u->spec.type))](call);
    if (u->kind == PHASES)
        u->kernels->gather(&u->interleave, &(px_rows){target, job->target.row_stride, scratch,
                                                      call->row_stride, NULL, call->row_count, 0});
    fill_gaps(job, row->target, row->top, row->bottom, 0, left);
    fill_gaps(job, row->target, row->top, row->bottom, right, x.full);
    if (u->first) inside &= scatter(job, row, 0, u->first);
    if (last < x.pooled) inside &= scatter(job, row, last, x.pooled);
    return inside;
}

static px_unpool_row describe_call(const unpooling *job) {
    const px_unpooler *u = job->unpooler;
    const px_pool_spec *s = &u->spec;
    const ptrdiff_t pixel = (ptrdiff_t)u->pixel_bytes, run = u->count * pixel;
    return (px_unpool_row){.row_stride = u->kind == PHASES ? run * s->x.window : job->target.row_stride,
                           .column_stride = u->kind == PHASES ? run : pixel,
                           .pixel_stride = s->x.stride * pixel,
                           .column_count = (size_t)s->x.window,
                           .pixels = (size_t)(u->kind == PIXELS ? u->count : 1),
                           .lanes = (size_t)((u->kind == PIXELS ? 1 : u->count) * u->depth.channels),
                           .doubling = u->kind == DOUBLING,
                           .wide_indices = job->index_type == PX_I64,
                           .origins = u->origins,
                           .pixel_step = (uint32_t)(s->x.stride * s->numbering.column),
                           .row_step = (uint32_t)s->numbering.row,
                           .column_step = (uint32_t)s->numbering.column,
                           .gap = s->gap};
}

/* The first target row of the task that starts at pooled row y. */
static int64_t first_owned_row(px_window w, int64_t y) {
    return y == w.pooled ? w.full : PX_MIN(PX_MAX(y * w.stride - w.before, 0), w.full);
}

/* Writes the target rows that pooled rows begin..end own. Earlier windows may reach into them too. */
static bool unpool_image(const unpooling *job, size_t image, int64_t begin, int64_t end, char *scratch) {
    const px_unpooler *u = job->unpooler;
    const px_window w = u->spec.y;
    const char *values = px_image_at(&job->values, &u->depth, image),
               *indices = px_image_at(&job->indices, &u->depth, image);
    const int64_t image_base = px_image_index(&u->spec.numbering, &u->depth, image);
    px_unpool_row call = describe_call(job);
    window_row row = {.target = px_image_at(&job->target, &u->depth, image),
                      .from = first_owned_row(w, begin),
                      .to = first_owned_row(w, end)};
    int64_t written = row.from;
    bool inside = true;
    for (int64_t y = PX_MAX(begin - (w.window - 1) / w.stride, 0); y < end; y++) {
        row.top = PX_MAX(y * w.stride - w.before, 0),
        row.bottom = PX_MIN(y * w.stride - w.before + w.window, w.full);
        row.base = image_base + PX_MIN(row.top, w.full) * u->spec.numbering.row;
        row.values = values + y * job->values.row_stride, row.indices = indices + y * job->indices.row_stride;
        const int64_t reached = PX_MAX(written, PX_MIN(row.bottom, row.to));
        if (u->kind != SCATTER && row.top < row.bottom) {
            inside &= fill_windows(job, &row, &call, scratch);
        } else {
            fill_gaps(job, row.target, written, reached, 0, u->spec.x.full);
            inside &= scatter(job, &row, 0, u->spec.x.pooled);
        }
        written = reached;
    }
    fill_gaps(job, row.target, written, row.to, 0, u->spec.x.full);
    return inside;
}

static void unpool_share(void *context, size_t task, size_t tasks, char *scratch) {
    unpooling *job = context;
    const px_unpooler *u = job->unpooler;
    const size_t height = (size_t)u->spec.y.pooled,
                 rows = (size_t)(u->depth.items * u->depth.planes) * height;
    const size_t begin = px_share(rows, task, tasks), end = px_share(rows, task + 1, tasks);
    bool inside = true;
    PX_EACH_IMAGE(begin, end, height,
                  inside &= unpool_image(job, image, (int64_t)top, (int64_t)bottom, scratch))
    if (!inside) px_atomic_swap(&job->missed, 1);
}

px_status px_unpool(const px_unpooler *u, px_images values, px_images indices, px_type index_type,
                    px_images target) {
    unpooling job = {u, values, indices, target, index_type, {0}};
    const double target_bytes =
        (double)(u->depth.items * u->depth.planes) * u->spec.y.full * u->spec.x.full * (double)u->pixel_bytes;
    const size_t scratch_bytes = u->kind == PHASES ? (size_t)u->spec.y.window * u->interleave.length : 0;
    px_status status = px_parallel(unpool_share, &job, 2 * target_bytes, scratch_bytes);
    return status == PX_OK && px_atomic_load(&job.missed) ? PX_BAD_INDEX : status;
}
