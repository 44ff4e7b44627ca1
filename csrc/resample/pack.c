/* Packs the plans of many images into one block of memory, which a device gets in one upload. */
#include <stdlib.h>

#include "packing.h"
#include "runtime/runtime.h"

/* Planning an output takes about as long as moving this many bytes. Only long filters repay waking other
 * threads, and then only a few threads. */
enum { WORK_PER_OUTPUT = 32, WORK_PER_ANTIALIASED_OUTPUT = 128 };

typedef struct {
    px_plan plan;
    int32_t corner[2];
} planned;

typedef struct {
    const px_packing_job *jobs;
    planned *plans;
    size_t count;
    px_atomic failed;
} packing;

/* Says whether job i has the same plan as the job before it, whose tables it then shares. */
static bool repeats(const packing *p, size_t i) {
    const px_packing_job *job = &p->jobs[i], *last = job - (i > 0);
    return i && job->resampling == last->resampling && job->box == last->box && job->height == last->height &&
           job->width == last->width && job->is_chroma == last->is_chroma;
}

static void plan_share(void *context, size_t task, size_t tasks, char *scratch) {
    packing *p = context;
    (void)scratch;
    for (size_t i = px_share(p->count, task, tasks); i < px_share(p->count, task + 1, tasks); i++) {
        if (repeats(p, i)) continue;
        const px_packing_job *job = &p->jobs[i];
        px_geometry g = px_geometry_of(job->resampling, job->height, job->width, job->box);
        if (job->is_chroma) g = px_chroma_geometry(job->resampling, &g);
        p->plans[i].corner[0] = g.y.corner, p->plans[i].corner[1] = g.x.corner;
        if (g.y.kept && !px_plan_init(&p->plans[i].plan, &g)) px_atomic_swap(&p->failed, 1);
    }
}

/* A block whose `words` is NULL only adds up its length. */
typedef struct {
    uint32_t *words;
    uint64_t length;
} block;

/* Tables start on even words, so that float64 weights are aligned. */
static uint32_t append(block *b, const void *table, size_t words) {
    const uint64_t at = b->length;
    if (!table) return 0;
    b->length += words + words % 2;
    if (b->words) b->words[b->length - 1] = 0, memcpy(b->words + at, table, 4 * words);
    return (uint32_t)at;
}

static px_packed_axis packed_axis(block *b, const px_plan *plan, bool is_y, int32_t corner) {
    const px_axis *axis = is_y ? &plan->y : &plan->x;
    const px_type type = is_y == plan->vertical_first ? plan->middle : plan->result;
    const size_t outputs = (size_t)axis->outputs, words = plan->arithmetic == PX_DOUBLE ? 2 : 1;
    px_packed_axis packed = {.kind = px_is_float(type)      ? 'f'
                                     : px_is_unsigned(type) ? 'u'
                                                            : 'i',
                             .width = (int32_t)px_width(type),
                             .biased = axis->bias != NULL,
                             .saturates = plan->saturates,
                             .outputs = axis->outputs,
                             .shift = axis->shift,
                             .rounder = axis->rounder,
                             .corner = corner,
                             .taps = axis->taps};
    packed.firsts = append(b, axis->first, outputs), packed.counts = append(b, axis->count, outputs);
    packed.weights = append(b, axis->weights, outputs * (size_t)axis->taps * words);
    packed.biases = append(b, axis->bias, outputs * words);
    return packed;
}

static block laid_out(const packing *p, uint32_t *words) {
    block b = {words, (uint64_t)p->count * sizeof(px_packed_image) / 4};
    px_packed_image image = {0};
    for (size_t i = 0; i < p->count; i++) {
        const px_plan *plan = &p->plans[i].plan;
        if (!repeats(p, i)) {
            image.arithmetic = (int32_t)plan->arithmetic, image.vertical_first = plan->vertical_first;
            image.y = packed_axis(&b, plan, true, p->plans[i].corner[0]);
            image.x = packed_axis(&b, plan, false, p->plans[i].corner[1]);
        }
        image.source = p->jobs[i].source;
        if (words) memcpy((char *)words + i * sizeof image, &image, sizeof image);
    }
    return b;
}

void *px_pack(const px_packing_job *jobs, size_t count, size_t *bytes) {
    packing p = {jobs, calloc(count, sizeof(planned)), count, {0}};
    if (!p.plans) return NULL;
    const int32_t *size = jobs->resampling->fit.size;
    const double work = (double)count * (size[0] + size[1]) *
                        (jobs->resampling->filter.antialias ? WORK_PER_ANTIALIASED_OUTPUT : WORK_PER_OUTPUT);
    block b = {0};
    if (px_parallel(plan_share, &p, work, 0) == PX_OK && !px_atomic_load(&p.failed)) {
        const uint64_t length = laid_out(&p, NULL).length;
        uint32_t *words = length <= UINT32_MAX ? px_allocate((size_t)length, 4) : NULL;
        if (words) b = laid_out(&p, words);
    }
    for (size_t i = 0; i < count; i++) px_plan_free(&p.plans[i].plan);
    free(p.plans);
    *bytes = 4 * (size_t)b.length;
    return b.words;
}

void px_packed_free(void *block) { px_free(block); }
