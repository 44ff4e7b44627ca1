/* Strided copies. Those that transpose have kernels of their own; the rest go through loop.c. */
#include <stdlib.h>

#include "loop.h"

/* In bytes. */
enum { LARGEST_ELEMENT = 64, WIDEST_GAPPED_STEP = 16, SHORTEST_VECTOR_SIDE = 16, FAR_APART = 1024 };
enum { BAND = 8, ROWS_AHEAD = 3 * BAND };

/* A copy between arrays whose closest elements lie along different axes: `across` in the source, and `down`
 * in the target. An element may be a whole pixel, or have other channels between it and the next. */
typedef struct {
    void (*kernel)(const px_rows *rows, size_t columns); /* NULL moves one element at a time */
    px_operands *operands;
    int across, down;
    size_t width, matrices;
} transposition;

typedef struct {
    ptrdiff_t down, across;
} steps;

/* An element is one move of `move` bytes, or two that overlap. A move longer than the element spills into the
 * next, which is written later. A band of rows writes whole cache lines. */
PX_INLINE void transpose_band(size_t move, size_t width, steps step, const px_rows rows, size_t top,
                              size_t height, size_t left, size_t right) {
    char *to = rows.target + (ptrdiff_t)top * step.down;
    const char *from = rows.source + (ptrdiff_t)top * rows.source_stride;
    for (size_t x = left; x < right; x++) {
        const char *column = from + (ptrdiff_t)x * step.across;
        for (ptrdiff_t y = 0; y < (ptrdiff_t)height; y++) {
            char *place = to + (ptrdiff_t)x * rows.target_stride + y * step.down;
            const char *element = column + y * rows.source_stride;
            memcpy(place, element, move);
            if (width > move) memcpy(place + width - move, element + width - move, move);
        }
        /* The rows are too short and too far apart for a processor to foresee. */
        PX_PREFETCH((uintptr_t)column + (ROWS_AHEAD + x % BAND) * (uintptr_t)rows.source_stride);
    }
}

PX_INLINE void transpose_by(size_t move, size_t width, steps step, const px_rows rows, size_t columns) {
    /* Nothing may spill from the last row, or be read past the last column. */
    const size_t spills = move > width, exact = spills ? move / 2 : move;
    size_t top = 0;
    for (; top + BAND + spills <= rows.count; top += BAND) {
        transpose_band(move, width, step, rows, top, BAND, 0, columns - spills);
        transpose_band(exact, width, step, rows, top, BAND, columns - spills, columns);
    }
    for (; top < rows.count; top++) transpose_band(exact, width, step, rows, top, 1, 0, columns);
}

static void transpose_elements(size_t width, steps step, const px_rows *rows, size_t columns) {
    if (width == 1)
        transpose_by(1, 1, step, *rows, columns);
    else if (width == 8)
        transpose_by(8, 8, step, *rows, columns);
    else if (width == 16)
        transpose_by(16, 16, step, *rows, columns);
    else if (width == 3 && step.down == 3)
        transpose_by(4, 3, (steps){3, step.across}, *rows, columns);
    else if (width < 4)
        transpose_by(2, width, step, *rows, columns);
    else if (width < 8)
        transpose_by(4, width, step, *rows, columns);
    else if (width < 16)
        transpose_by(8, width, step, *rows, columns);
    else if (width <= 32)
        transpose_by(16, width, step, *rows, columns);
    else
        transpose_by(32, width, step, *rows, columns);
}

/* The kernels read a few rows from end to end. Where the target's rows lie further apart than the source's,
 * it matters more to write those so, and they get a strip of columns at a time. */
static void transpose_matrix(const transposition *t, px_rows rows, size_t columns) {
    const steps step = {t->operands->strides[0][t->down], t->operands->strides[1][t->across]};
    const bool in_strips =
        llabs(rows.target_stride) > llabs(rows.source_stride) && llabs(rows.target_stride) >= FAR_APART;
    const size_t strip = in_strips ? px_divide_up(PX_CACHE_LINE, t->width) : columns;
    for (size_t count; columns; columns -= count) {
        count = columns < 2 * strip ? columns : strip;
        if (t->kernel)
            t->kernel(&rows, count);
        else
            transpose_elements(t->width, step, &rows, count);
        if (count < columns)
            rows.target += (ptrdiff_t)count * rows.target_stride,
                rows.source += (ptrdiff_t)count * step.across;
    }
}

static void transpose_share(void *context, size_t task, size_t tasks, char *scratch) {
    const transposition *t = context;
    const px_operands *o = t->operands;
    (void)scratch;
    for (size_t matrix = px_share(t->matrices, task, tasks); matrix < px_share(t->matrices, task + 1, tasks);
         matrix++) {
        px_rows rows = {o->data[0], o->strides[0][t->across],  o->data[1], o->strides[1][t->down],
                        NULL,       (size_t)o->shape[t->down], 0};
        ptrdiff_t rest = (ptrdiff_t)matrix;
        for (int axis = o->axes - 1; axis >= 0; axis--) {
            if (axis == t->across || axis == t->down) continue;
            rows.target += rest % o->shape[axis] * o->strides[0][axis];
            rows.source += rest % o->shape[axis] * o->strides[1][axis];
            rest /= o->shape[axis];
        }
        transpose_matrix(t, rows, (size_t)o->shape[t->across]);
    }
}

static void reverse_axis(px_operands *o, int axis) {
    for (int k = 0; k < 2; k++) {
        o->data[k] += (ptrdiff_t)(o->shape[axis] - 1) * o->strides[k][axis];
        o->strides[k][axis] = -o->strides[k][axis];
    }
}

/* False if the copy is no transposition, or one that a gather does better. */
static bool plan_transposition(transposition *t, const px_kernels *kernels) {
    px_operands *o = t->operands;
    const ptrdiff_t *to = o->strides[0], *from = o->strides[1];
    ptrdiff_t width = (ptrdiff_t)t->width;
    if (o->axes < 2 || to[t->down] != width) return false;
    const bool whole_pixels = from[t->down] == width;
    if (whole_pixels) width *= o->shape[t->down];
    if (whole_pixels || o->shape[t->down] * width < SHORTEST_VECTOR_SIDE) t->down--;
    const bool gaps_allowed = llabs(from[t->down]) > PX_CACHE_LINE;
    if (width > LARGEST_ELEMENT || o->shape[t->down] * width < SHORTEST_VECTOR_SIDE ||
        (to[t->down] != width && !(gaps_allowed && llabs(to[t->down]) <= WIDEST_GAPPED_STEP)))
        return false;
    for (int axis = 0; axis < t->down && t->across < 0; axis++) {
        const ptrdiff_t step = (ptrdiff_t)llabs(from[axis]);
        if ((step == width || (gaps_allowed && step && step <= WIDEST_GAPPED_STEP)) &&
            o->shape[axis] * width >= SHORTEST_VECTOR_SIDE)
            t->across = axis;
    }
    if (t->across < 0) return false;

    if (from[t->across] < 0) reverse_axis(o, t->across);
    o->axes -= whole_pixels, t->width = (size_t)width;
    for (int axis = 0; axis < o->axes; axis++)
        if (axis != t->across && axis != t->down) t->matrices *= (size_t)o->shape[axis];
    if (to[t->down] == width && from[t->across] == width && 8 % width == 0)
        t->kernel = kernels->image.transpose[px_width_slot(t->width)];
    return true;
}

px_status px_copy(px_operands *o, size_t item_bytes) {
    const px_kernels *kernels = px_active_kernels();
    px_simplify_axes(o, 2);
    transposition t = {NULL, o, -1, o->axes - 1, item_bytes, 1};
    if (!plan_transposition(&t, kernels))
        return px_for_elements(
            &(px_elementwise){.kernels = kernels, .inputs = 1, .widths = {item_bytes, item_bytes}}, o);
    const double elements = (double)t.matrices * (double)(o->shape[t.across] * o->shape[t.down]);
    return px_parallel(transpose_share, &t, 2 * elements * (double)t.width, 0);
}
