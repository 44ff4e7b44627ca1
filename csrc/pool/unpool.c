/* Max unpooling. Windows that tile the target are filled by vectors; any others by a checked scatter. */
#include <math.h>
#include <stdlib.h>

#include "unpool.h"

/* The phased route is for windows of up to LARGEST_PHASED taps: past that, storing one value costs less
 * than selecting for every tap. PHASE_LIMIT bounds the bytes of a row of windows, and so its gather's
 * tables. */
enum { PHASE_LIMIT = 1 << 22, LARGEST_PHASED = 4 };

static double index_range(const px_pool_spec *s, px_depth depth) {
    const px_numbering n = s->numbering;
    return (double)(depth.items - 1) * (double)n.item + (double)s->y.full * (double)n.row +
           (double)(depth.planes * depth.channels - 1) * (double)n.channel;
}

static unpool_kind choose_kind(const px_unpooler *u) {
    const px_pool_spec *s = &u->spec;
    const bool tiles = s->y.window == s->y.stride && s->x.window == s->x.stride;
    if (!tiles || u->count <= 0 || px_width(s->type) == 8 || !u->narrow_indices) return SCATTER;
    if (u->depth.channels == 1 && s->x.window == 2) return DOUBLING;
    if (u->pixel_bytes >= PX_MIN(u->kernels->vector_bytes, 32)) return PIXELS;
    const bool small = (int64_t)s->y.window * s->x.window <= LARGEST_PHASED;
    return small && (double)s->y.window * s->x.full * (double)u->pixel_bytes < PHASE_LIMIT ? PHASES : SCATTER;
}

static bool prepare_interleave(px_unpooler *u) {
    const ptrdiff_t pixel = (ptrdiff_t)u->pixel_bytes;
    const px_steps windows = {(size_t)u->count, pixel, NULL},
                   runs = {(size_t)u->spec.x.window, u->count * pixel, NULL};
    return px_gather_grid(&u->interleave, u->kernels, 0, windows, runs, u->pixel_bytes,
                          windows.count * runs.count * u->pixel_bytes);
}

static bool prepare(px_unpooler *u) {
    if (u->kind == SCATTER) return px_prepare_scatter(u);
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
    u->across_planes = px_are_small_planes(depth, px_full_size(spec), px_pooled_size(spec));
    if (u->across_planes) depth = px_channels_last(depth);
    u->kernels = px_active_kernels(), u->spec = *spec, u->depth = depth;
    u->pixel_bytes = (size_t)depth.channels * px_width(spec->type);
    const px_window x = spec->x;
    const int64_t room = (int64_t)x.full + x.before - x.window;
    u->first = ((int64_t)x.before + x.stride - 1) / x.stride;
    u->count = room < 0 ? 0 : PX_MIN(room / x.stride + 1, x.pooled) - u->first;
    u->narrow_indices = index_range(spec, depth) <= INT32_MAX;
    u->kind = choose_kind(u);
    if (prepare(u)) return u;
    px_unpooler_free(u);
    return NULL;
}

void px_unpooler_free(px_unpooler *u) {
    if (!u) return;
    px_gather_free(&u->interleave);
    px_free(u->origins);
    free(u);
}

/* The name of each kind, and then of the variants. */
enum { SCALAR_SCATTER = SCATTER + 1, PIXELS_ACROSS_PLANES, SCATTER_ACROSS_PLANES, SCALAR_ACROSS_PLANES };
static const char *const names[] = {"unpool_doubling",
                                    "unpool_pixels",
                                    "unpool_phases",
                                    "unpool_scatter",
                                    "unpool_scalar",
                                    "unpool_pixels_across_planes",
                                    "unpool_scatter_across_planes",
                                    "unpool_across_planes_scalar",
                                    NULL};

const char *px_unpooler_kernel(const px_unpooler *u) {
    if (!u->origins) return names[u->across_planes ? SCALAR_ACROSS_PLANES : SCALAR_SCATTER];
    if (u->across_planes) return names[u->kind == PIXELS ? PIXELS_ACROSS_PLANES : SCATTER_ACROSS_PLANES];
    return names[u->kind];
}

const char *px_unpool_kernel_name(int isa, int i) { return (void)isa, names[i]; }

static void fill_gaps(const unpooling *job, char *image, int64_t from, int64_t to, int64_t left,
                      int64_t right) {
    const px_unpooler *u = job->unpooler;
    if (right - left == u->spec.x.full &&
        job->target.row_stride == (ptrdiff_t)((size_t)right * u->pixel_bytes) && from < to)
        right *= to - from, to = from + 1; /* Contiguous rows are filled as one. */
    for (int64_t y = from; y < to && left < right; y++)
        u->kernels->image.spread[px_width_slot(px_width(u->spec.type))](
            image + y * job->target.row_stride + (size_t)left * u->pixel_bytes, (const char *)&u->spec.gap, 0,
            1, (size_t)((right - left) * u->depth.channels));
}

/* Writes a row of windows that tile the target. Windows that the left or right edge cuts are scattered
 * instead. */
static bool fill_windows(const unpooling *job, const window_row *row, px_unpool_row *call, char *scratch) {
    const px_unpooler *u = job->unpooler;
    const px_window x = u->spec.x;
    const int64_t left = u->first * x.stride - x.before, right = left + u->count * x.stride,
                  last = u->first + u->count;
    char *target = row->target + row->top * job->target.row_stride + (size_t)left * u->pixel_bytes;
    call->values = row->values + (size_t)u->first * u->pixel_bytes;
    call->indices = row->indices + (size_t)(u->first * u->depth.channels) * px_width(job->index_type);
    call->target = u->kind == PHASES ? scratch : target;
    call->row_count = (size_t)PX_MIN(row->bottom - row->top, u->spec.y.window);
    call->base = (uint32_t)row->base;
    bool inside = u->kernels->pool.unpool[px_width_slot(px_width(u->spec.type))](call);
    if (u->kind == PHASES)
        u->kernels->image.gather(&u->interleave, &(px_rows){target, job->target.row_stride, scratch,
                                                            call->row_stride, NULL, call->row_count, 0});
    if (left) fill_gaps(job, row->target, row->top, row->bottom, 0, left);
    if (right < x.full) fill_gaps(job, row->target, row->top, row->bottom, right, x.full);
    if (u->first) inside &= px_scatter(job, row, 0, u->first);
    if (last < x.pooled) inside &= px_scatter(job, row, last, x.pooled);
    return inside;
}

static px_unpool_row describe_call(const unpooling *job) {
    const px_unpooler *u = job->unpooler;
    const px_pool_spec *s = &u->spec;
    const ptrdiff_t pixel = (ptrdiff_t)u->pixel_bytes, run = u->count * pixel;
    const int64_t run_pixels = u->kind == PIXELS ? 1 : u->kind == SCATTER ? s->x.pooled : u->count;
    return (px_unpool_row){.row_stride = u->kind == PHASES ? run * s->x.window : job->target.row_stride,
                           .column_stride = u->kind == PHASES ? run : pixel,
                           .pixel_stride = s->x.stride * pixel,
                           .column_count = (size_t)s->x.window,
                           .pixels = (size_t)(u->kind == PIXELS ? u->count : 1),
                           .lanes = (size_t)(run_pixels * u->depth.channels),
                           .doubling = u->kind == DOUBLING,
                           .wide_indices = job->index_type == PX_I64,
                           .origins = u->origins,
                           .pixel_step = (uint32_t)(s->x.stride * s->numbering.column),
                           .row_step = (uint32_t)s->numbering.row,
                           .column_step = (uint32_t)s->numbering.column,
                           .gap = s->gap};
}

/* Whether one call of the kernel can do many rows. A whole row is one run here, so the kernel's loop over
 * runs is free to step down the rows. */
static bool batches_rows(const unpooling *job) {
    const px_unpooler *u = job->unpooler;
    const px_window x = u->spec.x;
    return u->kind == DOUBLING && u->count == x.pooled &&
           job->values.row_stride == x.pooled * (ptrdiff_t)u->pixel_bytes &&
           job->indices.row_stride == x.pooled * (ptrdiff_t)px_width(job->index_type);
}

/* Returns the first target row that belongs to the task which starts at pooled row y. */
static int64_t first_owned_row(px_window w, int64_t y) {
    return y == w.pooled ? w.full : PX_MIN(PX_MAX(y * w.stride - w.before, 0), w.full);
}

/* Writes the target rows that pooled rows begin..end own. Earlier windows may reach into them too. */
static bool unpool_image(const unpooling *job, size_t image, int64_t begin, int64_t end, char *scratch) {
    const px_unpooler *u = job->unpooler;
    const px_window w = u->spec.y;
    const char *values = px_image_at(&job->values, &u->depth, image),
               *indices = px_image_at(&job->indices, &u->depth, image);
    const int64_t image_base = px_image_index(&u->spec.numbering, &u->depth, job->first_item, image);
    px_unpool_row call = describe_call(job);
    window_row row = {.target = px_image_at(&job->target, &u->depth, image),
                      .from = first_owned_row(w, begin),
                      .to = first_owned_row(w, end)};
    int64_t written = row.from;
    bool inside = true;
    const bool batched = batches_rows(job);
    if (batched) {
        call.pixel_stride = w.stride * job->target.row_stride;
        call.pixel_step = (uint32_t)(w.stride * u->spec.numbering.row);
    }
    for (int64_t y = PX_MAX(begin - (w.window - 1) / w.stride, 0), count = 1; y < end; y += count) {
        if (batched) call.pixels = (size_t)(count = px_rows_alike(w, y, end));
        row.top = PX_MAX(y * w.stride - w.before, 0),
        row.bottom = PX_MIN((y + count - 1) * w.stride - w.before + w.window, w.full);
        row.base = image_base + PX_MIN(row.top, w.full) * u->spec.numbering.row;
        row.values = values + y * job->values.row_stride, row.indices = indices + y * job->indices.row_stride;
        const int64_t reached = PX_MAX(written, PX_MIN(row.bottom, row.to));
        if (u->kind != SCATTER && row.top < row.bottom) {
            inside &= fill_windows(job, &row, &call, scratch);
        } else {
            fill_gaps(job, row.target, written, reached, 0, u->spec.x.full);
            inside &= px_scatter_row(job, &row, &call, scratch);
        }
        written = reached;
    }
    fill_gaps(job, row.target, written, row.to, 0, u->spec.x.full);
    return inside;
}

static void unpool_share(void *context, size_t task, size_t tasks, char *scratch) {
    unpooling *job = context;
    const px_unpooler *u = job->unpooler;
    const size_t height = (size_t)u->spec.y.pooled, rows = (size_t)(job->items * u->depth.planes) * height;
    const size_t begin = px_share(rows, task, tasks), end = px_share(rows, task + 1, tasks);
    bool inside = true;
    PX_FOR_IMAGES(image, top, bottom, begin, end, height,
                  inside &= unpool_image(job, image, (int64_t)top, (int64_t)bottom, scratch))
    if (!inside) px_atomic_swap(&job->missed, 1);
}

static px_status unpool_images(const void *context, const px_images tensors[], int64_t first, int64_t items) {
    unpooling job = *(const unpooling *)context;
    const px_unpooler *u = job.unpooler;
    job.values = tensors[0], job.indices = tensors[1], job.target = tensors[2];
    job.first_item = first, job.items = items;
    const double window_bytes = fabs((double)job.target.row_stride) * u->spec.y.window +
                                (double)u->pixel_bytes * ((double)u->spec.x.full + u->spec.x.window);
    job.locates = u->kind == SCATTER && u->origins && window_bytes <= INT32_MAX;
    const double target_bytes =
        (double)(items * u->depth.planes) * u->spec.y.full * u->spec.x.full * (double)u->pixel_bytes;
    const size_t scratch_bytes = u->kind == PHASES ? (size_t)u->spec.y.window * u->interleave.length
                                 : job.locates
                                     ? (size_t)(u->spec.x.pooled * u->depth.channels) * sizeof(int32_t)
                                     : 0;
    px_status status = px_parallel(unpool_share, &job, 2 * target_bytes, scratch_bytes);
    return status == PX_OK && px_atomic_load(&job.missed) ? PX_BAD_INDEX : status;
}

px_status px_unpool(const px_unpooler *u, px_images values, px_images indices, px_type index_type,
                    px_images target) {
    const unpooling job = {.unpooler = u, .index_type = index_type};
    if (!u->across_planes)
        return unpool_images(&job, (px_images[]){values, indices, target}, 0, u->depth.items);
    const px_pool_spec *s = &u->spec;
    const px_planar_tensor tensors[] = {{values, px_pooled_size(s), px_width(s->type)},
                                        {indices, px_pooled_size(s), px_width(index_type)},
                                        {target, px_full_size(s), px_width(s->type)}};
    return px_run_across_planes(unpool_images, &job, u->depth, tensors, 2, 3);
}
