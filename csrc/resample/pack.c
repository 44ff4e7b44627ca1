/* Packs the plans of many images into one block of memory, which a device gets in one upload. */
#include <stdlib.h>

#include "pack_tiles.h"
#include "runtime/runtime.h"

/* Planning an output takes about as long as moving this many bytes. Only long filters repay waking other
 * threads, and then only a few threads. */
enum { WORK_PER_OUTPUT = 32, WORK_PER_ANTIALIASED_OUTPUT = 128 };

/* Consecutive items that have the same plans. A frame has a second plan for its chroma. */
typedef struct {
    const px_packing_input *input; /* This is the input of the first of those items. */
    const double *box;
    int64_t items;
    px_packed_positions positions[2][2];
} run;

struct px_packing {
    const px_packing_job *job;
    px_packed_kind kind;
    int depth; /* Each run has this many plans. */
    size_t items, run_count;
    run *runs;
    px_placed_plan *plans; /* This is NULL if positions stand for the plans. */
    px_atomic failed;
};

static bool are_planned_alike(const px_packing_input *a, const px_packing_input *b) {
    for (int i = 0; i < 3; i++)
        if (a->planes[i].pixel_stride != b->planes[i].pixel_stride ||
            a->planes[i].channel_stride != b->planes[i].channel_stride)
            return false;
    return a->height == b->height && a->width == b->width;
}

/* For a dense array the kernel steps through the items itself, so only the first is packed. */
static int64_t items_of(const px_packing_job *job, const px_packing_input *input) {
    return job->use == PX_FOR_WHOLE ? 1 : input->items;
}

static bool find_runs(px_packing *p) {
    const px_packing_input *inputs = p->job->inputs;
    size_t most = 0;
    for (size_t i = 0; i < p->job->count; i++) most += inputs[i].box_step ? (size_t)inputs[i].items : 1;
    if (!(p->runs = px_allocate(most, sizeof(run)))) return false;
    run *last = NULL;
    for (const px_packing_input *input = inputs; input < inputs + p->job->count; input++)
        for (int64_t item = 0; item < items_of(p->job, input); item++, p->items++, last->items++) {
            const double *box = input->box_step ? input->boxes + item * input->box_step : input->boxes;
            if (last && last->box == box && (item || are_planned_alike(last->input, input))) continue;
            last = &p->runs[p->run_count++];
            last->input = input, last->box = box, last->items = 0;
        }
    return true;
}

static void find_geometries(px_geometry g[2], const px_packing *p, const run *r) {
    g[0] = px_geometry_of(p->job->resampling, r->input->height, r->input->width, r->box);
    if (p->depth > 1) g[1] = px_chroma_geometry(p->job->resampling, g);
}

static px_packed_axis described_axis(const px_plan *plan, bool is_y) {
    const px_axis *axis = is_y ? &plan->y : &plan->x;
    /* A blend cannot leave its type's range. Calling that type int32 spares the kernel from saturating it. */
    const px_type type = plan->blends ? PX_I32 : is_y == plan->vertical_first ? plan->middle : plan->result;
    return (px_packed_axis){.kind = px_is_float(type)      ? 'f'
                                    : px_is_unsigned(type) ? 'u'
                                                           : 'i',
                            .width = (int32_t)px_width(type),
                            .saturates = plan->saturates,
                            .shift = axis->shift,
                            .rounder = axis->rounder};
}

/* Returns a plan's arithmetic, without anything that follows from its sizes. */
static px_packed_plan described(const px_plan *plan) {
    return (px_packed_plan){.y = described_axis(plan, true),
                            .x = described_axis(plan, false),
                            .arithmetic = (int32_t)plan->arithmetic,
                            .vertical_first = plan->vertical_first};
}

/* ---- Positions ---- */

/* Writes dividend / unit in the fixed point of px_packed_positions, with 96 bits of fraction, rounded up. */
static void divide_long(uint32_t words[4], int64_t dividend, int64_t unit) {
    const int64_t whole = dividend / unit - (dividend % unit < 0);
    uint64_t rest = (uint64_t)(dividend - whole * unit);
    words[3] = (uint32_t)whole;
    for (int i = 2; i >= 0; i--) {
        rest = (rest << 32) + (i ? 0 : (uint64_t)unit - 1);
        words[i] = (uint32_t)(rest / (uint64_t)unit), rest %= (uint64_t)unit;
    }
}

/* Returns false if the kernel's weights might differ from a plan's, which happens only on very long axes.
 *
 * In a binary fraction that does not end, no run of equal bits is longer than the bit length of the odd
 * part of its denominator. So the rounding errors of all the outputs cannot carry out of the lowest word, and
 * the 64 bits above it round to float32 as the exact fraction does. */
static bool locate(px_packed_positions *to, const px_extent *e, bool is_nearest) {
    *to = (px_packed_positions){.last_pixel = e->input - 1, .corner = e->corner, .outputs = e->kept};
    if (!e->kept) return true;
    int64_t odd = e->unit;
    while (odd % 2 == 0) odd /= odd % 256 ? 2 : 256;
    if (e->unit > INT32_MAX || e->unit * odd >= INT64_C(1) << 39 || e->kept * odd > INT32_MAX) return false;
    /* A filter measures distances from the centres of pixels, so its positions move back by half a pixel. */
    divide_long(to->first, e->origin + e->start * e->step - (is_nearest ? 0 : e->unit / 2), e->unit);
    divide_long(to->step, e->step, e->unit);
    return true;
}

/* Says whether a start and a step for each axis can replace the tables of all the plans. That holds for a
 * bilinear plan that only copies too, since its positions lie on the centres of pixels. */
static bool find_positions(px_packing *p) {
    const px_resampling *resampling = p->job->resampling;
    const px_filter_spec *f = &resampling->filter;
    const bool is_nearest = f->interpolation == PX_NEAREST;
    const bool is_plain_bilinear =
        f->interpolation == PX_BILINEAR && !f->antialias && f->border != PX_CONSTANT && px_has_lanes(f->type);
    if (p->job->use != PX_FOR_ITEMS || f->like || !(is_nearest || is_plain_bilinear)) return false;
    for (run *r = p->runs; r < p->runs + p->run_count; r++) {
        px_geometry g[2];
        find_geometries(g, p, r);
        for (int i = 0; i < p->depth; i++)
            if (!locate(&r->positions[i][0], &g[i].y, is_nearest) ||
                !locate(&r->positions[i][1], &g[i].x, is_nearest))
                return false;
    }
    px_plan outline;
    px_plan_outline(&outline, &(px_geometry){.filter = *f, .turned = resampling->colours.turned});
    p->kind.form = PX_POSITIONS, p->kind.plan = described(&outline);
    return true;
}

/* ---- Tables ---- */

static void plan_share(void *context, size_t task, size_t tasks, char *scratch) {
    px_packing *p = context;
    (void)scratch;
    for (size_t r = px_share(p->run_count, task, tasks); r < px_share(p->run_count, task + 1, tasks); r++) {
        px_placed_plan *placed = p->plans + r * (size_t)p->depth;
        px_geometry geometries[2];
        find_geometries(geometries, p, &p->runs[r]);
        for (const px_geometry *g = geometries; g < geometries + p->depth; g++, placed++) {
            placed->corner[0] = g->y.corner, placed->corner[1] = g->x.corner;
            placed->size[0] = g->size[0], placed->size[1] = g->size[1];
            if (g->y.kept && !px_plan_init(&placed->plan, g)) px_atomic_swap(&p->failed, 1);
        }
    }
}

static size_t plan_count(const px_packing *p) { return p->run_count * (size_t)p->depth; }

/* Says whether one build of cl/two_tap.cl can run all the plans, and describes their arithmetic if so. Boxes
 * whose filter may be wider never take that kernel, so that new boxes need no new build. */
static bool find_pairs(px_packing *p) {
    const px_filter_spec *f = &p->job->resampling->filter;
    const bool may_be_wider =
        f->interpolation != PX_NEAREST && (f->interpolation != PX_BILINEAR || f->antialias);
    if (may_be_wider && p->job->inputs->boxes) return false;
    px_packed_plan common = {0};
    bool is_first = true;
    for (size_t i = 0; i < plan_count(p); i++) {
        const px_plan *plan = &p->plans[i].plan;
        const px_packed_plan own = described(plan);
        if (!plan->y.outputs) continue;
        if (is_first) common = own, is_first = false;
        if (plan->y.taps > 2 || plan->x.taps > 2 || memcmp(&own, &common, sizeof own)) return false;
    }
    p->kind.form = PX_PAIRS, p->kind.plan = common;
    return true;
}

/* Any new box may touch a constant border, so boxes always get a build that adds biases. */
static void find_biases(px_packing *p) {
    px_packed_plan *common = &p->kind.plan;
    common->y.biased = common->x.biased =
        p->job->resampling->filter.border == PX_CONSTANT && p->job->inputs->boxes;
    for (size_t i = 0; i < plan_count(p); i++)
        common->y.biased |= p->plans[i].plan.y.bias != NULL,
            common->x.biased |= p->plans[i].plan.x.bias != NULL;
}

/* Returns the most tiles that an item has in one plane. */
static int64_t cut_tiles(px_packing *p) {
    int64_t most = 0;
    p->kind.form = PX_TILES, p->kind.tiling = px_tiling_for(p->job);
    for (size_t r = 0; r < p->run_count; r++) {
        px_placed_plan *plans = p->plans + r * (size_t)p->depth;
        px_cut_tiles(plans, p->depth, p->runs[r].input->planes, &p->kind.tiling);
        most = PX_MAX(most, (int64_t)((plans->size[0] - 1) / plans->tiles.rows + 1) * plans->tiles.across);
        for (const px_placed_plan *own = plans; own < plans + p->depth; own++) {
            p->kind.has_floats |= own->plan.arithmetic >= PX_FLOAT;
            p->kind.has_unstaged |= own->plan.arithmetic != PX_COPY && own->tiles.staging == PX_UNSTAGED;
        }
    }
    return most;
}

static bool plan_tables(px_packing *p, int64_t *tiles) {
    const px_resampling *resampling = p->job->resampling;
    const double work = (double)plan_count(p) * (resampling->fit.size[0] + resampling->fit.size[1]) *
                        (resampling->filter.antialias ? WORK_PER_ANTIALIASED_OUTPUT : WORK_PER_OUTPUT);
    p->plans = px_allocate_zeros(plan_count(p), sizeof *p->plans);
    if (!p->plans || px_parallel(plan_share, p, work, 0) != PX_OK || px_atomic_load(&p->failed)) return false;
    if (p->job->use != PX_FOR_PIXELS && !find_pairs(p)) *tiles = cut_tiles(p);
    find_biases(p);
    return true;
}

/* ---- The block ---- */

/* A block whose `words` is NULL only adds up its length. */
typedef struct {
    uint32_t *words;
    uint64_t length;
} block;

/* Reserves that many bytes and returns their offset. Everything is aligned to 16 bytes, for wide loads. */
static uint32_t reserve(block *b, uint64_t bytes) {
    const uint64_t at = b->length;
    b->length += (bytes + 15) / 16 * 4;
    if (b->words && bytes) memset(b->words + b->length - 4, 0, 16);
    return (uint32_t)at;
}

static uint32_t append(block *b, const void *record, size_t bytes) {
    const uint32_t at = reserve(b, bytes);
    if (b->words) memcpy(b->words + at, record, bytes);
    return at;
}

/* A missing bias or tap is -0 in floats, which changes no sum. */
PX_INLINE void write_weights(char *to, const px_axis *axis, size_t taps, size_t width, const void *zero) {
    const size_t outputs = (size_t)axis->outputs, given = (size_t)axis->taps;
    const char *weights = axis->weights, *bias = axis->bias;
    for (size_t o = 0; o < outputs; o++, to += width) memcpy(to, bias ? bias + o * width : zero, width);
    for (size_t t = 0; t < taps; t++)
        for (size_t o = 0; o < outputs; o++, to += width)
            memcpy(to, t < given ? weights + (o * given + t) * width : zero, width);
}

static void append_tables(block *b, px_packed_axis *packed, const px_axis *axis, px_arithmetic arithmetic) {
    const size_t outputs = (size_t)axis->outputs, taps = (size_t)PX_MAX(axis->taps, 2);
    const size_t width = arithmetic == PX_COPY ? 0 : arithmetic == PX_DOUBLE ? 8 : 4;
    packed->biased = axis->bias != NULL, packed->outputs = axis->outputs, packed->taps = (int32_t)taps;
    packed->spans = reserve(b, (uint64_t)outputs * 8);
    packed->weights = reserve(b, (uint64_t)outputs * (taps + 1) * width);
    if (!b->words) return;
    uint32_t *spans = b->words + packed->spans;
    char *weights = (char *)(b->words + packed->weights);
    for (size_t o = 0; o < outputs; o++)
        spans[2 * o] = (uint32_t)axis->first[o], spans[2 * o + 1] = (uint32_t)axis->count[o];
    if (width == 8) write_weights(weights, axis, taps, 8, &(double){-0.0});
    if (width == 4) write_weights(weights, axis, taps, 4, &(float){arithmetic == PX_FLOAT ? -0.0f : 0.0f});
}

static uint32_t append_plan(block *b, px_packed_plan *packed, const px_placed_plan *placed) {
    *packed = described(&placed->plan);
    packed->y.corner = placed->corner[0], packed->x.corner = placed->corner[1], packed->tiles = placed->tiles;
    append_tables(b, &packed->y, &placed->plan.y, placed->plan.arithmetic);
    append_tables(b, &packed->x, &placed->plan.x, placed->plan.arithmetic);
    if (placed->tiles.staging != PX_UNSTAGED) {
        packed->tiles.reaches = reserve(b, (uint64_t)px_tile_reaches(NULL, placed) * 8);
        if (b->words) px_tile_reaches((int32_t (*)[2])(b->words + packed->tiles.reaches), placed);
    }
    return append(b, packed, sizeof *packed);
}

/* Lays out the whole block, and leaves the last plan that has tables in `last`. */
static void lay_out(block *b, const px_packing *p, px_packed_plan *last) {
    const px_packing_job *job = p->job;
    px_packed_item item = {0}, *items = (px_packed_item *)b->words;
    reserve(b, (uint64_t)p->items * sizeof item);
    size_t next_run = 0;
    int64_t items_left = 0;
    for (const px_packing_input *input = job->inputs; input < job->inputs + job->count; input++) {
        item.planes =
            append(b, input->planes, (size_t)px_planes_read(job->resampling) * sizeof *input->planes);
        for (int64_t i = 0; i < items_of(job, input); i++, items_left--) {
            for (int k = 0; !items_left && k < p->depth; k++)
                item.plans[k] = p->plans
                                    ? append_plan(b, last, &p->plans[next_run * (size_t)p->depth + (size_t)k])
                                    : append(b, p->runs[next_run].positions[k], sizeof p->runs->positions[k]);
            if (!items_left) items_left = p->runs[next_run++].items;
            item.number = (uint32_t)(i * input->image_step);
            if (items) *items++ = item;
        }
    }
}

px_packing *px_packing_new(const px_packing_job *job, px_packed_summary *summary) {
    px_packing *p = px_allocate_zeros(1, sizeof *p);
    if (!p) return NULL;
    p->job = job, p->depth = px_planes_read(job->resampling) > 1 ? 2 : 1;
    block b = {0};
    px_packed_plan last;
    summary->tiles = 0;
    if (find_runs(p) && (find_positions(p) || plan_tables(p, &summary->tiles))) lay_out(&b, p, &last);
    if (!b.length || b.length > PX_MIN(UINT32_MAX, PTRDIFF_MAX / 4)) {
        px_packing_free(p);
        return NULL;
    }
    summary->kind = p->kind, summary->bytes = 4 * (size_t)b.length;
    if (job->use == PX_FOR_WHOLE) summary->kind.plan = last;
    return p;
}

void px_packing_write(const px_packing *p, void *words) {
    lay_out(&(block){words, 0}, p, &(px_packed_plan){0});
}

void px_packing_free(px_packing *p) {
    if (!p) return;
    for (size_t i = 0; p->plans && i < plan_count(p); i++) px_plan_free(&p->plans[i].plan);
    px_free(p->plans), px_free(p->runs), px_free(p);
}
