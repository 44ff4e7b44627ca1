/* This chooses the route for max pooling, and holds the direct routes, which compare every tap of every
 * window. Their kernel needs each tap as a dense run of elements. A source row that is not in that form is
 * staged: it is copied once into a ring of scratch rows, where it is padded, widened to float32, or split
 * into phases. A phase is the pixels whose columns are equal modulo the stride. */
#include <math.h>
#include <stdlib.h>

#include "separable.h"

typedef enum {
    FLAT,    /* The stride is 1, so a whole row is one run. */
    HALVING, /* The stride is 2, on one channel, and the kernel skips every other element. */
    PIXELS,  /* There are many channels, so each pixel is a run. */
    PHASES,  /* The row is split by x modulo the stride, and each phase is a run. */
    /* The rest are in separable.c. */
    SEPARABLE,     /* This takes any window, without indices. */
    GLOBAL,        /* One window covers the whole image, and there are no indices. */
    RANKED,        /* This takes any window, with indices. */
    RANKED_SCALAR, /* This is RANKED for images in which a position needs over 32 bits. */
    KINDS
} pool_kind;

/* The second name is used when small planes are pooled as the channels of one image. That never happens with
 * the kinds that have no second name. */
static const char *const names[KINDS][2] = {
    [FLAT] = {"pool_flat", "pool_flat_across_planes"},
    [HALVING] = {"pool_halving"},
    [PIXELS] = {"pool_pixels", "pool_pixels_across_planes"},
    [PHASES] = {"pool_phases"},
    [SEPARABLE] = {"pool_separable", "pool_separable_across_planes"},
    [GLOBAL] = {"pool_global", "pool_global_across_planes"},
    [RANKED] = {"pool_ranked", "pool_ranked_across_planes"},
    [RANKED_SCALAR] = {"pool_ranked_scalar"},
};

/* Global pooling reads a plane as one run, which beats transposing the planes unless each has fewer bytes
 * than this. */
enum { SHORTEST_GLOBAL_RUN = 256 };

struct px_pooler {
    const px_kernels *kernels;
    px_pool_spec spec;
    px_depth depth;
    pool_kind kind;
    bool indexed, across_planes, widens, pads, stages;
    px_type lane_type;
    size_t pixel_bytes;  /* This is a pixel's size once it has `lane_type`. */
    size_t padded_width; /* This is from the first window's start to the last one's end. */
    size_t phase_bytes, ring_rows, ring_stride;
    /* The first four are offsets into scratch memory. */
    size_t row_list, padded_rows, ring, wide_values, scratch_bytes;
    /* px_pool_row explains these two. */
    ptrdiff_t *columns;
    uint32_t *origins;
    px_gather phases;
    px_separable *separable; /* This is NULL on the direct routes. */
};

static pool_kind direct_kind(const px_pooler *p) {
    const px_window x = p->spec.x;
    if (x.stride == 1) return FLAT;
    if (x.stride == 2 && x.window >= 2 && p->depth.channels == 1) return HALVING;
    /* The table for the phases grows with the row times the stride. */
    const bool splits =
        (double)p->padded_width * (double)p->pixel_bytes * PX_MIN(x.stride, 64) < PX_GATHER_LIMIT;
    return splits && p->pixel_bytes < PX_MIN(p->kernels->vector_bytes, 32) ? PHASES : PIXELS;
}

static bool can_be_direct(const px_pooler *p) {
    const px_pool_spec *s = &p->spec;
    const double reach = (double)PX_MIN(s->y.window, s->y.full) * (double)s->numbering.row +
                         (double)p->padded_width * (double)s->numbering.column +
                         (double)(p->depth.channels - 1) * (double)s->numbering.channel;
    /* Indices within a row of windows must fit a 32-bit lane. A staged row holds all of its padding, so
     * the window may not be much wider than the image. */
    return px_has_lanes(s->type) && !(p->indexed && reach > INT32_MAX) && s->x.window - 64 <= s->x.full;
}

/* A direct route's cost grows with the window's area. A separable route's barely does, but it pays for a
 * second pass, for starting each row, and, with indices, for 64-bit ranks. Each limit below is where the
 * measured times of the two cross. */
enum {
    /* Windows of up to this many taps are quicker direct: 2x2 without indices, and nearly 5x5 with them. */
    MOST_DIRECT_TAPS = 4,
    MOST_INDEXED_TAPS = 24,
    /* A short row that needs no staging is quicker direct while its taps take at most this many vector loads.
     */
    MOST_LOADS_IN_A_ROW = 64,
    /* Disjoint windows with indices are quicker direct at any size, given at least this many channels. */
    FEWEST_DISJOINT_CHANNELS = 16,
    /* If disjoint windows are taller than TALLEST_SHORT_WINDOW, a pixel must also fill FEWEST_TALL_VECTORS,
     * and the staged rows must fit MOST_STAGED_BYTES. Otherwise the kernel would read too little from each of
     * too many rows. */
    TALLEST_SHORT_WINDOW = 4,
    FEWEST_TALL_VECTORS = 4,
    MOST_STAGED_BYTES = 1 << 16
};

/* Where windows do not overlap, separable passes have no work to share, so making ranks cannot pay. */
static bool suits_disjoint_windows(const px_pooler *p) {
    const px_window y = p->spec.y, x = p->spec.x;
    if (direct_kind(p) != PIXELS || p->depth.channels < FEWEST_DISJOINT_CHANNELS || x.window > x.stride ||
        y.window > y.stride)
        return false;
    const double staged_bytes =
        (p->pads || p->widens) * (double)y.window * (double)p->padded_width * (double)p->pixel_bytes;
    return y.window <= TALLEST_SHORT_WINDOW ||
           (p->pixel_bytes >= FEWEST_TALL_VECTORS * p->kernels->vector_bytes &&
            staged_bytes <= MOST_STAGED_BYTES);
}

static bool is_faster_direct(const px_pooler *p) {
    const pool_kind kind = direct_kind(p);
    const double taps = (double)p->spec.y.window * p->spec.x.window;
    const size_t vectors = px_divide_up((size_t)p->spec.x.pooled * p->pixel_bytes, p->kernels->vector_bytes);
    const bool reads_in_place = !p->pads && !p->widens && (kind == FLAT || kind == HALVING);
    if (reads_in_place && taps * (double)vectors <= MOST_LOADS_IN_A_ROW) return true;
    if (p->indexed) return taps <= MOST_INDEXED_TAPS || suits_disjoint_windows(p);
    /* Without indices, splitting a row into phases, or widening float16 pixels, costs more than a second
     * pass. */
    return taps <= MOST_DIRECT_TAPS && kind != PHASES && !(kind == PIXELS && p->widens);
}

static pool_kind choose_kind(const px_pooler *p) {
    if (!p->indexed && px_is_global(&p->spec)) return GLOBAL;
    if (can_be_direct(p) && is_faster_direct(p)) return direct_kind(p);
    return !p->indexed ? SEPARABLE : px_ranks_in_scalar(&p->spec) ? RANKED_SCALAR : RANKED;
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
    p->stages = p->widens || p->pads || p->kind == PHASES;
    p->phase_bytes = ((size_t)x.pooled + (window - 1) / stride) * p->pixel_bytes;
    for (p->ring_rows = 1; p->ring_rows < (size_t)PX_MIN(p->spec.y.window, p->spec.y.full);)
        p->ring_rows *= 2;
    p->ring_stride = px_round_up(p->kind == PHASES ? PX_MIN(stride, window) * p->phase_bytes
                                                   : p->padded_width * p->pixel_bytes,
                                 PX_CACHE_LINE);
    p->row_list = px_reserve(&p->scratch_bytes, p->ring_rows * sizeof(char *));
    if (p->stages)
        p->ring = px_reserve(&p->scratch_bytes, px_saturated_product(p->ring_rows, p->ring_stride));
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
    /* Indices need 32-bit lanes, so the values are widened to float32 to match them lane for lane. float16
     * has no direct kernel, and is widened too. */
    p->lane_type = indexed || spec->type == PX_F16 ? PX_F32 : spec->type;
    p->widens = p->lane_type != spec->type;
    p->padded_width = (size_t)(spec->x.pooled - 1) * (size_t)spec->x.stride + (size_t)spec->x.window;
    p->pads = spec->x.before || p->padded_width > (size_t)spec->x.full;
    choose_for(p, depth);
    const double plane_bytes = (double)spec->y.full * spec->x.full * (double)px_width(spec->type);
    p->across_planes = px_are_small_planes(depth, px_full_size(spec), px_pooled_size(spec)) &&
                       (p->kind != GLOBAL || plane_bytes < SHORTEST_GLOBAL_RUN);
    if (p->across_planes) choose_for(p, px_channels_last(depth));
    if (p->kind >= SEPARABLE) p->separable = px_separable_new(p->kernels, spec, p->depth, indexed);
    if (p->kind >= SEPARABLE ? p->separable != NULL : prepare(p)) return p;
    px_pooler_free(p);
    return NULL;
}

void px_pooler_free(px_pooler *p) {
    if (!p) return;
    px_separable_free(p->separable);
    px_gather_free(&p->phases);
    px_free(p->columns), px_free(p->origins);
    free(p);
}

const char *px_pooler_kernel(const px_pooler *p) { return names[p->kind][p->across_planes]; }

const char *px_pool_kernel_name(int isa, int i) {
    (void)isa;
    for (int at = 0; at < 2 * KINDS; at++)
        if (names[at / 2][at % 2] && !i--) return names[at / 2][at % 2];
    return NULL;
}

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
    px_pool_job on;
} pooling;

/* One pooled row, and the source rows under it. */
typedef struct {
    const char *source;
    char *values, *indices;
    int64_t top, bottom;
    int64_t base; /* This is the index of the first source row. */
} pooled_row;

/* A window of nothing but -infinity keeps its first tap, which at the left edge is padding. This gives
 * such windows the index of their first real pixel. */
static void fix_left_edge_indices(const pooling *job, const pooled_row *row, const char *values) {
    const px_pooler *p = job->pooler;
    for (int64_t x = 0, e = 0; x * p->spec.x.stride < p->spec.x.before && x < p->spec.x.pooled; x++)
        for (int64_t c = 0; c < p->depth.channels; c++, e++)
            if (px_read_real(PX_F32, values + 4 * e) == -INFINITY)
                px_write_bits(job->on.index_width, row->indices + (size_t)e * job->on.index_width,
                              (uint64_t)(row->base + c * p->spec.numbering.channel));
}

/* Makes one pooled row, or call->pixels of them if rows are batched. `staged` is the first source row that
 * has not been copied into the ring yet. */
static void pool_vectors(const pooling *job, const pooled_row *row, px_pool_row *call, int64_t *staged,
                         char *scratch) {
    static const px_quantizer exact = {.scale = 1};
    const px_pooler *p = job->pooler;
    const char **rows = (const char **)(void *)(scratch + p->row_list);
    const ptrdiff_t stride = job->on.source.row_stride;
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
    if (p->indexed && p->spec.x.before && px_is_float(p->spec.type))
        fix_left_edge_indices(job, row, call->values);
    if (p->widens)
        p->kernels->image.from_float[p->spec.type](row->values, (const float *)(void *)call->values,
                                                   call->pixels * call->lanes, &exact);
}

/* Whether one call of the kernel can do many rows. A whole row is one run here, so the kernel's loop over
 * runs is free to step down the rows. */
static bool batches_rows(const pooling *job) {
    const px_pooler *p = job->pooler;
    const ptrdiff_t lanes = (ptrdiff_t)(p->spec.x.pooled * p->depth.channels);
    return (p->kind == FLAT || p->kind == HALVING) && !p->stages &&
           job->on.values.row_stride == lanes * (ptrdiff_t)px_width(p->spec.type) &&
           (!p->indexed || (job->on.indices.row_stride == lanes * (ptrdiff_t)job->on.index_width &&
                            p->spec.y.full * p->spec.numbering.row <= INT32_MAX));
}

static void pool_image(const pooling *job, size_t image, size_t top, size_t bottom, char *scratch) {
    const px_pooler *p = job->pooler;
    const px_pool_spec *s = &p->spec;
    const size_t pixels = p->kind == PIXELS ? (size_t)s->x.pooled : 1;
    const int64_t image_base = px_image_index(&s->numbering, &p->depth, job->on.first_item, image);
    char *values = px_image_at(&job->on.values, &p->depth, image);
    char *indices = p->indexed ? px_image_at(&job->on.indices, &p->depth, image) : NULL;
    px_pool_row call = {.columns = p->columns,
                        .column_count = (size_t)s->x.window,
                        .pixels = pixels,
                        .lanes = (size_t)(s->x.pooled * p->depth.channels) / pixels,
                        .pixel_stride = s->x.stride * (ptrdiff_t)p->pixel_bytes,
                        .halving = p->kind == HALVING,
                        .wide_indices = job->on.index_width == 8,
                        .origins = p->origins,
                        .pixel_step = (uint32_t)(s->x.stride * s->numbering.column),
                        .row_step = (uint32_t)s->numbering.row,
                        .column_step = (uint32_t)s->numbering.column};
    pooled_row row = {.source = px_image_at(&job->on.source, &p->depth, image)};
    const bool batched = batches_rows(job);
    if (batched) {
        call.pixel_stride = s->y.stride * job->on.source.row_stride;
        call.pixel_step = (uint32_t)(s->y.stride * s->numbering.row);
    }
    for (int64_t y = (int64_t)top, staged = 0, count = 1; y < (int64_t)bottom; y += count) {
        if (batched) call.pixels = (size_t)(count = px_rows_alike(s->y, y, (int64_t)bottom));
        const int64_t start = y * s->y.stride - s->y.before;
        row.top = PX_MAX(start, 0), row.bottom = PX_MIN(start + s->y.window, s->y.full);
        row.base = image_base + row.top * s->numbering.row;
        row.values = values + y * job->on.values.row_stride;
        row.indices = indices ? indices + y * job->on.indices.row_stride : NULL;
        pool_vectors(job, &row, &call, &staged, scratch);
    }
}

static void pool_share(void *context, size_t task, size_t tasks, char *scratch) {
    const pooling *job = context;
    const px_pooler *p = job->pooler;
    const size_t height = (size_t)p->spec.y.pooled, rows = (size_t)(job->on.items * p->depth.planes) * height;
    const size_t begin = px_share(rows, task, tasks), end = px_share(rows, task + 1, tasks);
    PX_FOR_IMAGES(image, top, bottom, begin, end, height, pool_image(job, image, top, bottom, scratch))
}

static px_status pool_images(const void *context, const px_images tensors[], int64_t first, int64_t items) {
    pooling job = *(const pooling *)context;
    const px_pooler *p = job.pooler;
    job.on = (px_pool_job){tensors[0], tensors[1], tensors[2], job.on.index_width, first, items};
    if (p->separable) return px_pool_separably(p->separable, &job.on);
    const double outputs = (double)(items * p->depth.planes) * p->spec.y.pooled * p->spec.x.pooled;
    return px_parallel(pool_share, &job,
                       outputs * (double)p->pixel_bytes * (2.0 + (double)p->spec.y.window * p->spec.x.window),
                       p->scratch_bytes);
}

px_status px_pool(const px_pooler *p, px_images source, px_images values, px_images indices,
                  px_type index_type) {
    const pooling job = {.pooler = p, .on.index_width = px_width(index_type)};
    if (!p->across_planes)
        return pool_images(&job, (px_images[]){source, values, indices}, 0, p->depth.items);
    const px_pool_spec *s = &p->spec;
    const px_planar_tensor tensors[] = {{source, px_full_size(s), px_width(s->type)},
                                        {values, px_pooled_size(s), px_width(s->type)},
                                        {indices, px_pooled_size(s), job.on.index_width}};
    return px_run_across_planes(pool_images, &job, p->depth, tensors, 1, 2 + p->indexed);
}
