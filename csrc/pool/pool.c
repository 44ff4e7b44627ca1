/* Max pooling: each source row is staged once so that every tap is a dense run for the kernel. */
#include <math.h>
#include <stdlib.h>

#include "windows.h"

typedef enum {
    FLAT,    /* stride 1: a row is one run */
    HALVING, /* stride 2, one channel: the kernel skips every other element */
    PIXELS,  /* many channels: each pixel is a run */
    PHASES,  /* any other stride: the row is split by x modulo the stride, and each part is a run */
    SCALAR
} pool_kind;

/* The name of each kind, and then of those that small planes come to. */
static const char *const names[] = {"pool_flat",
                                    "pool_halving",
                                    "pool_pixels",
                                    "pool_phases",
                                    "pool_scalar",
                                    "pool_flat_across_planes",
                                    "pool_pixels_across_planes",
                                    NULL};

struct px_pooler {
    const px_kernels *kernels;
    px_pool_spec spec;
    px_depth depth;
    pool_kind kind;
    bool indexed, across_planes, widens, pads, stages;
    px_type lane_type;
    size_t pixel_bytes;  /* in lanes */
    size_t padded_width; /* from the first window's start to the last one's end */
    size_t phase_bytes, ring_rows, ring_stride;
    size_t row_list, padded_rows, ring, wide_values, scratch_bytes;
    ptrdiff_t *columns;
    uint32_t *origins;
    px_gather phases;
};

static pool_kind choose_kind(const px_pooler *p) {
    const px_pool_spec *s = &p->spec;
    const double reach = (double)PX_MIN(s->y.window, s->y.full) * (double)s->numbering.row +
                         (double)p->padded_width * (double)s->numbering.column +
                         (double)(p->depth.channels - 1) * (double)s->numbering.channel;
    if (!px_has_lanes(s->type) || (p->indexed && reach > INT32_MAX)) return SCALAR;
    if (s->x.window > s->x.full + 64) return SCALAR; /* which spends nothing on padding */
    if (s->x.stride == 1) return FLAT;
    if (s->x.stride == 2 && s->x.window >= 2 && p->depth.channels == 1) return HALVING;
    /* The table for the phases grows with the row times the stride. */
    const bool splits =
        (double)p->padded_width * (double)p->pixel_bytes * PX_MIN(s->x.stride, 64) < PX_GATHER_LIMIT;
    return splits && p->pixel_bytes < PX_MIN(p->kernels->vector_bytes, 32) ? PHASES : PIXELS;
}

static bool prepare_phases(px_pooler *p) {
    const ptrdiff_t pixel = (ptrdiff_t)p->pixel_bytes;
    const px_steps phases = {(size_t)PX_MIN(p->spec.x.stride, p->spec.x.window), pixel, NULL};
    const px_steps run = {p->phase_bytes / p->pixel_bytes, p->spec.x.stride * pixel, NULL};
    return px_gather_grid(&p->phases, p->kernels, 0, phases, run, p->pixel_bytes,
                          p->padded_width * p->pixel_bytes);
}

static bool prepare(px_pooler *p) {
    const px_window x = p->spec.x;
    const size_t channels = (size_t)p->depth.channels, stride = (size_t)x.stride, window = (size_t)x.window;
    const size_t run_pixels = p->kind == PIXELS ? 1 : (size_t)x.pooled;
    p->pads = x.before || p->padded_width > (size_t)x.full;
    p->stages = p->widens || p->pads || p->kind == PHASES;
    p->phase_bytes = ((size_t)x.pooled + (window - 1) / stride) * p->pixel_bytes;
    for (p->ring_rows = 1; p->ring_rows < (size_t)PX_MIN(p->spec.y.window, p->spec.y.full);)
        p->ring_rows *= 2;
    p->ring_stride = px_round_up(p->kind == PHASES ? PX_MIN(stride, window) * p->phase_bytes
                                                   : p->padded_width * p->pixel_bytes,
                                 PX_CACHE_LINE);
    p->row_list = px_reserve(&p->scratch_bytes, p->ring_rows * sizeof(char *));
    if (p->stages) p->ring = px_reserve(&p->scratch_bytes, p->ring_rows * p->ring_stride);
    if (p->kind == PHASES)
        p->padded_rows = px_reserve(&p->scratch_bytes, 2 * p->padded_width * p->pixel_bytes);
    if (p->widens) p->wide_values = px_reserve(&p->scratch_bytes, (size_t)x.pooled * p->pixel_bytes);

    p->columns = px_allocate(window, sizeof(ptrdiff_t));
    p->origins = px_allocate(p->indexed ? run_pixels * channels : 1, sizeof(uint32_t));
    if (!p->columns || !p->origins) return false;
    for (size_t j = 0; j < window; j++)
        p->columns[j] =
            (ptrdiff_t)(p->kind == PHASES ? j % stride * p->phase_bytes + j / stride * p->pixel_bytes
                                          : j * p->pixel_bytes);
    for (int64_t i = 0; p->indexed && i < (int64_t)run_pixels; i++)
        for (int64_t c = 0; c < p->depth.channels; c++)
            p->origins[i * p->depth.channels + c] =
                (uint32_t)((i * x.stride - x.before) * p->spec.numbering.column +
                           c * p->spec.numbering.channel);
    return p->kind != PHASES || prepare_phases(p);
}

static void choose_for(px_pooler *p, px_depth depth) {
    p->depth = depth, p->pixel_bytes = (size_t)depth.channels * px_width(p->lane_type);
    p->kind = choose_kind(p);
}

px_pooler *px_pooler_new(const px_pool_spec *spec, px_depth depth, bool indexed) {
    px_pooler *p = calloc(1, sizeof *p);
    if (!p) return NULL;
    p->kernels = px_active_kernels(), p->spec = *spec, p->indexed = indexed;
    /* Indices take 32-bit lanes, so their values might as well. */
    p->lane_type = indexed || spec->type == PX_F16 ? PX_F32 : spec->type;
    p->widens = p->lane_type != spec->type;
    p->padded_width = (size_t)(spec->x.pooled - 1) * (size_t)spec->x.stride + (size_t)spec->x.window;
    choose_for(p, depth);
    p->across_planes =
        p->kind != SCALAR && px_are_small_planes(depth, px_full_size(spec), px_pooled_size(spec));
    if (p->across_planes) choose_for(p, px_channels_last(depth));
    if (p->kind == SCALAR || prepare(p)) return p;
    px_pooler_free(p);
    return NULL;
}

void px_pooler_free(px_pooler *p) {
    if (!p) return;
    px_gather_free(&p->phases);
    px_free(p->columns), px_free(p->origins);
    free(p);
}

const char *px_pooler_kernel(const px_pooler *p) {
    return names[p->across_planes && p->kind != SCALAR ? SCALAR + 1 + (p->kind == PIXELS) : p->kind];
}

const char *px_pool_kernel_name(int isa, int i) { return (void)isa, names[i]; }

/* Padding holds the lowest value, which never wins. */
static void widen_and_pad(const px_pooler *p, char *to, const char *row) {
    const size_t before = (size_t)p->spec.x.before,
                 kept = PX_MIN((size_t)p->spec.x.full, p->padded_width - before);
    const size_t channels = (size_t)p->depth.channels, after = p->padded_width - before - kept;
    const uint64_t lowest =
        p->lane_type == PX_F32 ? px_float_bits(-INFINITY) : (uint64_t)px_lowest(p->lane_type);
    char *inside = to + before * p->pixel_bytes;
    if (p->widens)
        p->kernels->image.to_float[p->spec.type]((float *)(void *)inside, row, kept * channels, 0);
    else
        memcpy(inside, row, kept * p->pixel_bytes);
    const int slot = px_width_slot(px_width(p->lane_type));
    if (before) p->kernels->image.spread[slot](to, (const char *)&lowest, 0, 1, before * channels);
    if (after)
        p->kernels->image.spread[slot](inside + kept * p->pixel_bytes, (const char *)&lowest, 0, 1,
                                       after * channels);
}

/* Stages one or two rows, which is what a gather takes at a time. */
static void stage(const px_pooler *p, px_rows rows, char *scratch) {
    if (p->widens || p->pads) {
        char *padded = p->kind == PHASES ? scratch + p->padded_rows : rows.target;
        const ptrdiff_t stride =
            p->kind == PHASES ? (ptrdiff_t)(p->padded_width * p->pixel_bytes) : rows.target_stride;
        for (size_t i = 0; i < rows.count; i++)
            widen_and_pad(p, padded + (ptrdiff_t)i * stride, px_source_row(&rows, i));
        rows.source = padded, rows.source_stride = stride;
    }
    if (p->kind == PHASES) p->kernels->image.gather(&p->phases, &rows);
}

typedef struct {
    const px_pooler *pooler;
    px_images source, values, indices;
    size_t index_width;
    int64_t first_item, items; /* the part of the batch that the images hold */
} pooling;

/* One pooled row, and the source rows under it. */
typedef struct {
    const char *source;
    char *values, *indices;
    int64_t top, bottom;
    int64_t base; /* the index of the first source row */
} pooled_row;

/* A window of nothing but -infinity keeps its first tap, which at the left edge is padding. */
static void mend_left_edge(const pooling *job, const pooled_row *row, const char *values) {
    const px_pooler *p = job->pooler;
    for (int64_t x = 0, e = 0; x * p->spec.x.stride < p->spec.x.before && x < p->spec.x.pooled; x++)
        for (int64_t c = 0; c < p->depth.channels; c++, e++)
            if (px_read_real(PX_F32, values + 4 * e) == -INFINITY)
                px_write_bits(job->index_width, row->indices + (size_t)e * job->index_width,
                              (uint64_t)(row->base + c * p->spec.numbering.channel));
}

PX_INLINE void pool_scalar(px_type type, const pooling *job, const pooled_row *row) {
    const px_pool_spec s = job->pooler->spec;
    const int64_t channels = job->pooler->depth.channels, width = (int64_t)px_width(type);
    for (int64_t x = 0, e = 0; x < s.x.pooled; x++) {
        const int64_t start = x * s.x.stride - s.x.before, left = PX_MAX(start, 0),
                      right = PX_MIN(start + s.x.window, s.x.full);
        for (int64_t c = 0; c < channels; c++, e++) {
            const char *first = row->source + row->top * job->source.row_stride + c * width,
                       *best = first + left * channels * width;
            int64_t index = left * s.numbering.column;
            double highest = px_read_real(type, best);
            for (int64_t i = 0; i < row->bottom - row->top; i++)
                for (int64_t j = left; j < right; j++) {
                    const char *tap = first + i * job->source.row_stride + j * channels * width;
                    double value = px_read_real(type, tap);
                    if (!(value <= highest) && highest == highest)
                        highest = value, best = tap, index = i * s.numbering.row + j * s.numbering.column;
                }
            memcpy(row->values + e * width, best, (size_t)width);
            if (row->indices)
                px_write_bits(job->index_width, row->indices + (size_t)e * job->index_width,
                              (uint64_t)(row->base + index + c * s.numbering.channel));
        }
    }
}

/* `staged` is the first source row that the ring lacks. */
static void pool_vectors(const pooling *job, const pooled_row *row, px_pool_row *call, int64_t *staged,
                         char *scratch) {
    static const px_quantizer exact = {.scale = 1};
    const px_pooler *p = job->pooler;
    const char **rows = (const char **)(void *)(scratch + p->row_list);
    const ptrdiff_t stride = job->source.row_stride;
    for (int64_t y = row->top; y < row->bottom; y++)
        rows[y - row->top] = p->stages ? scratch + p->ring + ((size_t)y & (p->ring_rows - 1)) * p->ring_stride
                                       : row->source + y * stride;
    for (int64_t y = PX_MAX(row->top, *staged); p->stages && y < row->bottom; y += 2) {
        const char *const *slots = rows + (y - row->top);
        const size_t count = (size_t)PX_MIN(row->bottom - y, 2);
        stage(p,
              (px_rows){(char *)slots[0], slots[count - 1] - slots[0], row->source + y * stride, stride, NULL,
                        count, 0},
              scratch);
    }
    *staged = row->bottom;
    call->rows = rows, call->row_count = (size_t)(row->bottom - row->top), call->base = row->base;
    call->values = p->widens ? scratch + p->wide_values : row->values, call->indices = row->indices;
    (p->indexed ? p->kernels->pool.indexed : p->kernels->pool.max[p->lane_type])(call);
    if (p->indexed && p->spec.x.before && px_is_float(p->spec.type)) mend_left_edge(job, row, call->values);
    if (p->widens)
        p->kernels->image.from_float[p->spec.type](row->values, (const float *)(void *)call->values,
                                                   call->pixels * call->lanes, &exact);
}

/* Unstaged rows with whole windows differ only by a stride, so the kernel can take them as its pixels. */
static bool stacks_rows(const pooling *job) {
    const px_pooler *p = job->pooler;
    const ptrdiff_t lanes = (ptrdiff_t)(p->spec.x.pooled * p->depth.channels);
    return (p->kind == FLAT || p->kind == HALVING) && !p->stages &&
           job->values.row_stride == lanes * (ptrdiff_t)px_width(p->spec.type) &&
           (!p->indexed || (job->indices.row_stride == lanes * (ptrdiff_t)job->index_width &&
                            p->spec.y.full * p->spec.numbering.row <= INT32_MAX));
}

static void pool_image(const pooling *job, size_t image, size_t top, size_t bottom, char *scratch) {
    const px_pooler *p = job->pooler;
    const px_pool_spec *s = &p->spec;
    const size_t pixels = p->kind == PIXELS ? (size_t)s->x.pooled : 1;
    const int64_t image_base = px_image_index(&s->numbering, &p->depth, job->first_item, image);
    char *values = px_image_at(&job->values, &p->depth, image);
    char *indices = p->indexed ? px_image_at(&job->indices, &p->depth, image) : NULL;
    px_pool_row call = {.columns = p->columns,
                        .column_count = (size_t)s->x.window,
                        .pixels = pixels,
                        .lanes = (size_t)(s->x.pooled * p->depth.channels) / pixels,
                        .pixel_stride = s->x.stride * (ptrdiff_t)p->pixel_bytes,
                        .halving = p->kind == HALVING,
                        .wide_indices = job->index_width == 8,
                        .origins = p->origins,
                        .pixel_step = (uint32_t)(s->x.stride * s->numbering.column),
                        .row_step = (uint32_t)s->numbering.row,
                        .column_step = (uint32_t)s->numbering.column};
    pooled_row row = {.source = px_image_at(&job->source, &p->depth, image)};
    const bool stacks = stacks_rows(job);
    if (stacks) {
        call.pixel_stride = s->y.stride * job->source.row_stride;
        call.pixel_step = (uint32_t)(s->y.stride * s->numbering.row);
    }
    for (int64_t y = (int64_t)top, staged = 0, count = 1; y < (int64_t)bottom; y += count) {
        if (stacks) call.pixels = (size_t)(count = px_rows_alike(s->y, y, (int64_t)bottom));
        const int64_t start = y * s->y.stride - s->y.before;
        row.top = PX_MAX(start, 0), row.bottom = PX_MIN(start + s->y.window, s->y.full);
        row.base = image_base + row.top * s->numbering.row;
        row.values = values + y * job->values.row_stride;
        row.indices = indices ? indices + y * job->indices.row_stride : NULL;
        if (p->kind != SCALAR)
            pool_vectors(job, &row, &call, &staged, scratch);
        else if (s->type == PX_F64)
            pool_scalar(PX_F64, job, &row);
        else
            pool_scalar(s->type, job, &row);
    }
}

static void pool_share(void *context, size_t task, size_t tasks, char *scratch) {
    const pooling *job = context;
    const px_pooler *p = job->pooler;
    const size_t height = (size_t)p->spec.y.pooled, rows = (size_t)(job->items * p->depth.planes) * height;
    const size_t begin = px_share(rows, task, tasks), end = px_share(rows, task + 1, tasks);
    PX_EACH_IMAGE(begin, end, height, pool_image(job, image, top, bottom, scratch))
}

static px_status pool_images(const void *context, const px_images tensors[], int64_t first, int64_t items) {
    pooling job = *(const pooling *)context;
    const px_pooler *p = job.pooler;
    job.source = tensors[0], job.values = tensors[1], job.indices = tensors[2];
    job.first_item = first, job.items = items;
    const double outputs = (double)(items * p->depth.planes) * p->spec.y.pooled * p->spec.x.pooled;
    return px_parallel(pool_share, &job,
                       outputs * (double)p->pixel_bytes * (2.0 + (double)p->spec.y.window * p->spec.x.window),
                       p->scratch_bytes);
}

px_status px_pool(const px_pooler *p, px_images source, px_images values, px_images indices,
                  px_type index_type) {
    const pooling job = {.pooler = p, .index_width = px_width(index_type)};
    if (!p->across_planes)
        return pool_images(&job, (px_images[]){source, values, indices}, 0, p->depth.items);
    const px_pool_spec *s = &p->spec;
    const px_planar_tensor tensors[] = {{source, px_full_size(s), px_width(s->type)},
                                        {values, px_pooled_size(s), px_width(s->type)},
                                        {indices, px_pooled_size(s), job.index_width}};
    return px_run_across_planes(pool_images, &job, p->depth, tensors, 1, 2 + p->indexed);
}
