#include "groups.h"

enum { MOST_PLANS = 128 };
/* A box with fewer resized scores than this uses cells if it can, as they are quicker to plan than a
 * resizer. */
#define FEWEST_RESIZED 4096.0

typedef struct {
    px_group group;
    size_t plan_count;
    double fewest_outputs;
    px_atomic out_of_memory;
} planner;

static double growth_of(const px_extent *e) { return (double)e->unit / (double)PX_MAX(e->step, 1); }

static bool plan_box(const planner *p, px_box_plan *plan, const double *box) {
    const px_scores *scores = p->group.scores;
    const px_geometry g = px_geometry_of(scores->resampling, scores->height, scores->width, box);
    if (!g.y.kept || !g.x.kept) return true;
    const size_t left = (size_t)g.x.corner, top = (size_t)g.y.corner;
    plan->inside = (px_rectangle){left, top, left + (size_t)g.x.kept, top + (size_t)g.y.kept};
    const bool is_small = (double)g.y.kept * g.x.kept * (double)p->group.classes < FEWEST_RESIZED;
    plan->has_cells =
        g.x.step <= g.x.unit && (is_small || growth_of(&g.y) * growth_of(&g.x) >= p->fewest_outputs);
    return plan->has_cells ? px_cells_init(&plan->cells, &g, p->group.kernels)
                           : px_resizer_init(&plan->resizer, scores, &g, box);
}

static void plan_share(void *context, size_t task, size_t tasks, char *scratch) {
    planner *p = context;
    const double *boxes = p->group.scores->boxes;
    (void)scratch;
    for (size_t i = px_share(p->plan_count, task, tasks); i < px_share(p->plan_count, task + 1, tasks); i++)
        if (!plan_box(p, &p->group.plans[i], boxes ? boxes + 4 * (p->group.first + i) : NULL))
            px_atomic_swap(&p->out_of_memory, 1);
}

static bool plan_group(planner *p) {
    px_group *g = &p->group;
    if (px_parallel(plan_share, p, (double)p->plan_count * PX_BOX_PLANNING_WORK, 0) != PX_OK ||
        px_atomic_load(&p->out_of_memory))
        return false;
    size_t span = 0, resizer_bytes = 0;
    for (const px_box_plan *plan = g->plans; plan < g->plans + p->plan_count; plan++) {
        const size_t columns = plan->inside.right - plan->inside.left;
        span = PX_MAX(span, plan->cells.span);
        resizer_bytes = PX_MAX(resizer_bytes, plan->resizer.scratch_bytes);
        g->most_resized = PX_MAX(g->most_resized, plan->resizer.rows * (columns + PX_CELL_SLACK));
    }
    g->resizer = px_reserve(&g->scratch_bytes, resizer_bytes);
    return !span || px_staging_init(&g->staging, g->scores, span, &g->scratch_bytes);
}

px_status px_each_group(const px_scores *scores, double fewest_outputs,
                        px_status (*run)(const px_group *group, void *context), void *context) {
    const px_resampling *spec = scores->resampling;
    px_status status;
    size_t first = 0;
    do {
        const size_t count = PX_MIN(scores->items - first, scores->box_each ? MOST_PLANS : SIZE_MAX);
        planner p = {.group = {.kernels = px_active_kernels(),
                               .scores = scores,
                               .classes = (size_t)spec->channels,
                               .height = (size_t)spec->fit.size[0],
                               .width = (size_t)spec->fit.size[1],
                               .first = first,
                               .count = count},
                     .plan_count = scores->box_each ? count : 1,
                     .fewest_outputs = fewest_outputs};
        px_box_plan *plans = p.group.plans = px_allocate_zeros(p.plan_count, sizeof *plans);
        if (!plans) return PX_NO_MEMORY;
        status = plan_group(&p) ? run(&p.group, context) : PX_NO_MEMORY;
        for (size_t i = 0; i < p.plan_count; i++)
            if (plans[i].has_cells)
                px_cells_free(&plans[i].cells);
            else
                px_resizer_free(&plans[i].resizer);
        px_reader_free(&p.group.staging.reader), px_free(plans);
        first += count;
    } while (status == PX_OK && first < scores->items);
    return status;
}

bool px_enter_image(const px_box_plan *plan, px_rectangle *area, px_labels *target) {
    const px_rectangle in = plan->inside;
    const px_rectangle both = {PX_MAX(area->left, in.left), PX_MAX(area->top, in.top),
                               PX_MIN(area->right, in.right), PX_MIN(area->bottom, in.bottom)};
    if (both.left >= both.right || both.top >= both.bottom) return false;
    *area =
        (px_rectangle){both.left - in.left, both.top - in.top, both.right - in.left, both.bottom - in.top};
    target->images.data +=
        (ptrdiff_t)in.top * target->images.row_stride + (ptrdiff_t)(in.left * target->width);
    return true;
}
