/* Copies between arrays with any number of axes, by sharing blocks of them among threads. */
#include "arrays.h"

/* An innermost axis of at most this many bytes is taken for the channels of a pixel. */
enum { WIDEST_PIXEL = 64 };
/* A copy of fewer elements than this takes less time than building a gather's tables. */
enum { FEWEST_FOR_TABLES = 1024 };
/* A block is cut into pieces of this many rows. One with fewer rows is cut along them instead. */
enum { PIECE_ROWS = 64, PIECE_PIXELS = 4096 };

static void move_axis(px_operands *o, int arrays, int to, int from) {
    o->shape[to] = o->shape[from];
    for (int k = 0; k < arrays; k++) o->strides[k][to] = o->strides[k][from];
}

void px_make_ascending(px_operands *o, int arrays, int leader) {
    for (int axis = 0; axis < o->axes; axis++) {
        if (o->strides[leader][axis] >= 0) continue;
        for (int k = 0; k < arrays; k++)
            o->data[k] += (o->shape[axis] - 1) * o->strides[k][axis], o->strides[k][axis] *= -1;
    }
}

void px_simplify_axes(px_operands *o, int arrays) {
    px_make_ascending(o, arrays, 0);
    int kept = 0;
    for (int axis = 0; axis < o->axes; axis++) {
        if (o->shape[axis] == 1) continue;
        const int64_t length = o->shape[axis];
        ptrdiff_t strides[3];
        for (int k = 0; k < arrays; k++) strides[k] = o->strides[k][axis];
        int at = kept++;
        for (; at && o->strides[0][at - 1] < strides[0]; at--) move_axis(o, arrays, at, at - 1);
        o->shape[at] = length;
        for (int k = 0; k < arrays; k++) o->strides[k][at] = strides[k];
    }
    o->axes = kept > 0;
    for (int axis = 1; axis < kept; axis++) {
        bool joins = true;
        for (int k = 0; k < arrays; k++)
            joins &= o->strides[k][o->axes - 1] == o->strides[k][axis] * o->shape[axis];
        if (joins)
            o->shape[axis] *= o->shape[o->axes - 1];
        else
            o->axes++;
        move_axis(o, arrays, o->axes - 1, axis);
    }
}

int px_closest_axis(const px_operands *o, int array) {
    int closest = -1;
    size_t least = SIZE_MAX;
    for (int axis = 0; axis < o->axes; axis++) {
        const size_t stride = px_magnitude(o->strides[array][axis]);
        if (stride && stride < least) closest = axis, least = stride;
    }
    return closest;
}

/* Removes an axis, stores each array's stride along it, and returns its length. Axis -1 has length 1. */
static size_t take_axis(px_operands *o, int arrays, int axis, ptrdiff_t strides[]) {
    for (int k = 0; k < arrays; k++) strides[k] = axis < 0 ? 0 : o->strides[k][axis];
    if (axis < 0) return 1;
    const size_t length = (size_t)o->shape[axis];
    for (o->axes--; axis < o->axes; axis++) move_axis(o, arrays, axis, axis + 1);
    return length;
}

/* Chooses the axis to treat as channels, or returns -1. It is a short axis that is innermost in the array
 * `leader`, or a very short one that is innermost in another array. */
static int channel_axis(const px_operands *o, int arrays, int leader, size_t widest) {
    for (int i = 0; i < arrays && o->axes > 1; i++) {
        const int axis = px_closest_axis(o, (leader + i) % arrays);
        if (axis >= 0 && (size_t)o->shape[axis] <= (i ? PX_MOST_INTERLEAVED : WIDEST_PIXEL / widest))
            return axis;
    }
    return -1;
}

px_operand_block px_take_block(px_operands *o, int arrays, int leader, size_t widest) {
    px_operand_block b = {0};
    ptrdiff_t channel[3], pixel[3], row[3];
    b.channels = take_axis(o, arrays, channel_axis(o, arrays, leader, widest), channel);
    b.pixels = take_axis(o, arrays, px_closest_axis(o, leader), pixel);
    int row_axis = px_closest_axis(o, leader);
    for (int k = 0; k < arrays && !b.transposed; k++) {
        const int axis = px_closest_axis(o, k);
        b.transposed = axis >= 0 && px_magnitude(o->strides[k][axis]) < px_magnitude(pixel[k]);
        if (b.transposed) row_axis = axis;
    }
    b.rows = take_axis(o, arrays, row_axis, row);
    for (int k = 0; k < arrays; k++) b.views[k] = (px_view){NULL, 0, channel[k], row[k], pixel[k]};
    return b;
}

/* `block` holds the innermost axes. `operands` keeps the others, so each of its elements is the start of one
 * block. */
typedef struct {
    const px_operands *operands;
    px_block block;
    px_reader reader;
    bool cuts_rows;
    size_t blocks, pieces;
} copying;

static void copy_pieces(const copying *c, size_t number, size_t begin, size_t end) {
    px_block b = c->block;
    b.target.data = px_element_at(c->operands, 0, number),
    b.source.data = px_element_at(c->operands, 1, number);
    if (c->cuts_rows) {
        const size_t top = begin * PIECE_ROWS;
        b.rows = (end == c->pieces ? b.rows : end * PIECE_ROWS) - top;
        b.target = px_view_at(b.target, 0, top, 0), b.source = px_view_at(b.source, 0, top, 0);
        px_copy_block(&c->reader, &b);
        return;
    }
    /* The rows may share cache lines, as the channels of one image do, so all are copied piece by piece. */
    for (size_t piece = begin, next; piece < end; piece = next) {
        px_block part = b;
        const size_t left = piece * PIECE_PIXELS;
        next = b.rows == 1 ? end : piece + 1;
        part.pixels = (next == c->pieces ? b.pixels : next * PIECE_PIXELS) - left;
        part.target = px_view_at(b.target, 0, 0, left), part.source = px_view_at(b.source, 0, 0, left);
        px_copy_block(&c->reader, &part);
    }
}

static void copy_share(void *context, size_t task, size_t tasks, char *scratch) {
    const copying *c = context;
    const size_t begin = px_share(c->blocks * c->pieces, task, tasks),
                 end = px_share(c->blocks * c->pieces, task + 1, tasks);
    (void)scratch;
    PX_FOR_IMAGES(image, top, bottom, begin, end, c->pieces, copy_pieces(c, image, top, bottom))
}

px_status px_copy(px_operands *o, size_t item_bytes) {
    px_simplify_axes(o, 2);
    const px_operand_block axes = px_take_block(o, 2, 0, item_bytes);
    copying c = {
        .operands = o,
        .block = {axes.views[0], axes.views[1], item_bytes, axes.channels, axes.rows, axes.pixels, false},
        .reader = {.kernels = px_active_kernels()}};
    const px_block *b = &c.block;
    c.blocks = px_element_count(o), c.cuts_rows = b->rows >= PIECE_ROWS;
    c.pieces = c.cuts_rows ? b->rows / PIECE_ROWS : PX_MAX(b->pixels / PIECE_PIXELS, 1);
    const size_t elements = c.blocks * b->rows * b->pixels * b->channels;
    const bool ready = elements < FEWEST_FOR_TABLES || px_prepare_copy(&c.reader, px_active_kernels(), b);
    const px_status status =
        ready ? px_parallel(copy_share, &c, 2 * (double)elements * (double)item_bytes, 0) : PX_NO_MEMORY;
    px_reader_free(&c.reader);
    return status;
}
