/* Arrays whose axes lie in different orders, as a transposed operand's do. Walking one in order would use a
 * single element of each cache line of another. So the work is cut into tiles that fit the cache, and in each
 * the array that is out of order goes through a transposed copy. */
#include <float.h>
#include <stdlib.h>

#include "loop.h"

#ifdef PX_STRESS
enum { TILE_BYTES = 1024, FEWEST_ELEMENTS = 16 };
#else
/* Fewer elements take less time than setting the copies up. */
enum { TILE_BYTES = 128 << 10, FEWEST_ELEMENTS = 1024 };
#endif
/* In bytes. The order of the axes outside such a run does not matter. */
enum { LONG_RUN = 128 };
/* How much longer a tile's runs are in the arrays that are used in place. They stream, while a transposition
 * asks for its own lines. */
enum { IN_ORDER_LEAD = 64 };

typedef struct {
    const px_elementwise *operation;
    const px_operands *operands;
    int64_t tile[PX_MAX_AXES];
    size_t tiles;
    /* Where an array is staged: the offset of its copy in scratch, and the copy's strides. */
    bool staged[3];
    size_t offsets[3];
    ptrdiff_t strides[3][PX_MAX_AXES];
    px_atomic failed;
} tiling;

static size_t distance(ptrdiff_t stride) { return (size_t)llabs(stride); }

/* The axes from the shortest stride to the longest. */
static void sort_axes(const px_operands *o, int array, int order[]) {
    for (int axis = 0, at; axis < o->axes; order[at] = axis++)
        for (at = axis; at && distance(o->strides[array][order[at - 1]]) > distance(o->strides[array][axis]);
             at--)
            order[at] = order[at - 1];
}

/* Whether an inner axis of that order has a longer stride in the array than an axis outside it. */
static bool is_out_of_order(const px_operands *o, int array, size_t width, const int order[]) {
    const ptrdiff_t *strides = o->strides[array];
    for (int inner = 0; inner < o->axes && width < LONG_RUN; width *= (size_t)o->shape[order[inner++]])
        for (int outer = inner + 1; outer < o->axes; outer++)
            if (strides[order[outer]] && distance(strides[order[outer]]) < distance(strides[order[inner]]))
                return true;
    return false;
}

static bool is_broadcast(const px_operands *o, int array) {
    for (int axis = 0; axis < o->axes; axis++)
        if (!o->strides[array][axis]) return true;
    return false;
}

/* Chooses the order to work in, and the arrays to stage. Two inputs that agree spare a copy by staging the
 * target. */
static bool choose_order(tiling *t, int order[]) {
    const px_operands *o = t->operands;
    const size_t *widths = t->operation->widths;
    sort_axes(o, 0, order);
    for (int k = 1; k < 3; k++) t->staged[k] = is_out_of_order(o, k, widths[k], order);
    for (int k = 1; k < 3; k++) {
        if (!t->staged[k] || is_broadcast(o, k)) continue;
        sort_axes(o, k, order);
        if (!is_out_of_order(o, 3 - k, widths[3 - k], order)) {
            t->staged[0] = true, t->staged[1] = t->staged[2] = false;
            return true;
        }
        sort_axes(o, 0, order);
    }
    return t->staged[1] || t->staged[2];
}

/* Halves the axis along which a tile spans most memory in every array, until the tile is small enough. A
 * staged array's span counts IN_ORDER_LEAD times. */
static void choose_tile(tiling *t, size_t elements) {
    const px_operands *o = t->operands;
    const size_t *widths = t->operation->widths, widest = PX_MAX(widths[0], PX_MAX(widths[1], widths[2]));
    memcpy(t->tile, o->shape, (size_t)o->axes * sizeof *t->tile);
    while (elements > TILE_BYTES / widest) {
        int longest = 0;
        double most = 0;
        for (int axis = 0; axis < o->axes; axis++) {
            double span = DBL_MAX;
            for (int k = 0; k < 3; k++)
                if (o->strides[k][axis])
                    span = PX_MIN(span, (double)distance(o->strides[k][axis]) * (double)t->tile[axis] *
                                            (t->staged[k] ? IN_ORDER_LEAD : 1));
            if (t->tile[axis] > 1 && span > most) longest = axis, most = span;
        }
        const size_t length = (size_t)t->tile[longest], half = px_divide_up(length, 2);
        t->tile[longest] = (int64_t)(half > PX_CACHE_LINE ? px_round_up(half, PX_CACHE_LINE / 2) : half);
        elements = elements / length * (size_t)t->tile[longest];
    }
    t->tiles = 1;
    for (int axis = 0; axis < o->axes; axis++)
        t->tiles *= px_divide_up((size_t)o->shape[axis], (size_t)t->tile[axis]);
}

/* Returns the copy's size. */
static size_t lay_out_copy(tiling *t, int array, const int order[]) {
    size_t bytes = t->operation->widths[array];
    for (int i = 0; i < t->operands->axes; i++) {
        const int axis = order[i];
        if (!t->operands->strides[array][axis]) continue;
        t->strides[array][axis] = (ptrdiff_t)bytes, bytes *= (size_t)t->tile[axis];
        /* Rows a large power of two apart would compete for the same sets of the cache. */
        if (bytes % (4 * PX_CACHE_LINE) == 0 && t->tile[axis] < t->operands->shape[axis])
            bytes += PX_CACHE_LINE;
    }
    return bytes;
}

/* Copies an input's tile into scratch, or the target's out of it. */
static px_status copy_tile(const tiling *t, const px_operands *tile, int array, char *scratch) {
    const int side = array == 0; /* the copy's */
    px_operands copy;
    copy.axes = tile->axes, copy.data[side] = scratch + t->offsets[array],
    copy.data[!side] = tile->data[array];
    for (int axis = 0; axis < tile->axes; axis++) {
        copy.shape[axis] = tile->strides[array][axis] ? tile->shape[axis] : 1;
        copy.strides[side][axis] = t->strides[array][axis],
        copy.strides[!side][axis] = tile->strides[array][axis];
    }
    return px_copy(&copy, t->operation->widths[array]);
}

static bool run_tile(const tiling *t, size_t number, char *scratch) {
    px_operands tile = *t->operands;
    for (int axis = tile.axes - 1; axis >= 0; axis--) {
        const size_t count = px_divide_up((size_t)tile.shape[axis], (size_t)t->tile[axis]);
        const int64_t start = (int64_t)(number % count) * t->tile[axis];
        number /= count, tile.shape[axis] = PX_MIN(t->tile[axis], tile.shape[axis] - start);
        for (int k = 0; k < 3; k++) tile.data[k] += start * tile.strides[k][axis];
    }
    px_operands in_order = tile;
    for (int k = 0; k < 3; k++) {
        if (!t->staged[k]) continue;
        if (k && copy_tile(t, &tile, k, scratch) != PX_OK) return false;
        in_order.data[k] = scratch + t->offsets[k];
        memcpy(in_order.strides[k], t->strides[k], (size_t)tile.axes * sizeof(ptrdiff_t));
    }
    return px_for_elements(t->operation, &in_order) == PX_OK &&
           (!t->staged[0] || copy_tile(t, &tile, 0, scratch) == PX_OK);
}

static void run_share(void *context, size_t task, size_t tasks, char *scratch) {
    tiling *t = context;
    for (size_t tile = px_share(t->tiles, task, tasks); tile < px_share(t->tiles, task + 1, tasks); tile++)
        if (!run_tile(t, tile, scratch)) px_atomic_swap(&t->failed, 1);
}

px_status px_for_elements_in_any_order(const px_elementwise *op, px_operands *o) {
    PX_REQUIRE(op->inputs == 2);
    px_simplify_axes(o, 3);
    size_t elements = 1, scratch_bytes = 0;
    for (int axis = 0; axis < o->axes; axis++) elements *= (size_t)o->shape[axis];
    if (o->axes < 2 || elements < FEWEST_ELEMENTS) return px_for_elements(op, o);
    tiling t = {.operation = op, .operands = o};
    int order[PX_MAX_AXES];
    if (!choose_order(&t, order)) return px_for_elements(op, o);
    choose_tile(&t, elements);
    for (int k = 0; k < 3; k++)
        if (t.staged[k]) t.offsets[k] = px_reserve(&scratch_bytes, lay_out_copy(&t, k, order));
    const double moved = (double)elements * (double)(3 * op->widths[0] + op->widths[1] + op->widths[2]);
    const px_status status = px_parallel(run_share, &t, moved, scratch_bytes);
    return px_atomic_load(&t.failed) ? PX_NO_MEMORY : status;
}
