/* Copies between arrays with any number of axes, by sharing blocks of them among threads. */
#include "arrays.h"

#include "copy.h"

/* An innermost axis of at most this many bytes is taken for the channels of a pixel. */
enum { WIDEST_PIXEL = 64 };
/* Smaller copies are over before a gather's tables could be built. */
enum { FEWEST_FOR_TABLES = 1024 };
/* A block is cut into pieces of this many rows. One with fewer rows is cut along them instead. */
enum { PIECE_ROWS = 64, PIECE_PIXELS = 4096 };

static void move_axis(px_operands *o, int arrays, int to, int from) {
    o->shape[to] = o->shape[from];
    for (int k = 0; k < arrays; k++) o->strides[k][to] = o->strides[k][from];
}

void px_simplify_axes(px_operands *o, int arrays) {
    int kept = 0;
    for (int axis = 0; axis < o->axes; axis++) {
        if (o->shape[axis] == 1) continue;
        const int64_t length = o->shape[axis];
        const bool backwards = o->strides[0][axis] < 0;
        ptrdiff_t strides[3];
        for (int k = 0; k < arrays; k++) {
            strides[k] = backwards ? -o->strides[k][axis] : o->strides[k][axis];
            if (backwards) o->data[k] -= (length - 1) * strides[k];
        }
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

int px_closest_axis(const px_operands *o, int array, size_t stride) {
    int closest = -1;
    for (int axis = 0; axis < o->axes; axis++) {
        const size_t own = px_magnitude(o->strides[array][axis]);
        if (own && own < stride) closest = axis, stride = own;
    }
    return closest;
}

size_t px_take_axis(px_operands *o, int arrays, int axis, ptrdiff_t strides[]) {
    const size_t length = axis < 0 ? 1 : (size_t)o->shape[axis];
    for (int k = 0; k < arrays; k++) strides[k] = axis < 0 ? 0 : o->strides[k][axis];
    if (axis < 0) return 1;
    for (o->axes--; axis < o->axes; axis++) move_axis(o, arrays, axis, axis + 1);
    return length;
}

/* The operands keep the axes that the block lacks, and so count the blocks. */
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
    PX_EACH_IMAGE(begin, end, c->pieces, copy_pieces(c, image, top, bottom))
}

/* The target's innermost axes are the block's channels and pixels. Its rows are the axis along which the
 * source is closest, if that makes the block a transposition, and otherwise the target's next axis. */
static px_block take_block(px_operands *o, size_t width) {
    const int last = o->axes - 1;
    const bool has_channels = last >= 1 && (size_t)o->shape[last] * width <= WIDEST_PIXEL;
    ptrdiff_t channel[2], pixel[2], row[2];
    const size_t channels = px_take_axis(o, 2, has_channels ? last : -1, channel);
    const size_t pixels = px_take_axis(o, 2, o->axes - 1, pixel);
    const int closest = px_closest_axis(o, 1, px_magnitude(pixel[1]));
    const size_t rows = px_take_axis(o, 2, closest >= 0 ? closest : o->axes - 1, row);
    if (last < 0) pixel[0] = pixel[1] = (ptrdiff_t)width;
    return (px_block){.target = {o->data[0], 0, channel[0], row[0], pixel[0]},
                      .source = {o->data[1], 0, channel[1], row[1], pixel[1]},
                      .width = width,
                      .channels = channels,
                      .rows = rows,
                      .pixels = pixels};
}

px_status px_copy(px_operands *o, size_t item_bytes) {
    px_simplify_axes(o, 2);
    copying c = {
        .operands = o, .block = take_block(o, item_bytes), .reader = {.kernels = px_active_kernels()}};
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
