#include "loop.h"

#include "image/reader.h"

/* Below this many elements, a gather's tables cost more than they save. */
enum { TABLE_WORTHY = 1024 };
/* In bytes. Longer rows of a cropped input are read where they lie, rather than copied together. */
enum { LONGEST_GATHERED_ROW = 512 };

/* A run that ends in a partial vector must be longer than this to beat repeating b in a scratch block. */
enum { FEWEST_RUN_VECTORS = 2 };

/* The innermost one or two axes are a row of pixels; the `outer` ones count the rows. */
typedef struct {
    const px_elementwise *operation;
    const px_operands *operands;
    int outer;
    size_t rows, pixels, channels, block;
    px_reader readers[3];
    bool dense[3], by_runs, b_repeats;
    bool mirrors; /* both inputs have their channels backwards, so the result is reordered in their place */
} loop;

static void run_row(const loop *l, size_t row, size_t begin, size_t end, const char *held[3], char *scratch) {
    const px_elementwise *op = l->operation;
    char *starts[3] = {l->operands->data[0], l->operands->data[1], l->operands->data[op->inputs]};
    for (int axis = l->outer - 1; axis >= 0; axis--) {
        const size_t length = (size_t)l->operands->shape[axis], at = axis ? row % length : row;
        for (int k = 0; k <= op->inputs; k++) starts[k] += (ptrdiff_t)at * l->operands->strides[k][axis];
        if (axis) row /= length;
    }
    for (size_t x = begin, count; x < end; x += count) {
        char *out = starts[0] + x * l->channels * op->widths[0];
        const char *in[3] = {NULL};
        /* A short first block lines the stores up with cache lines. */
        const size_t to_line = -(uintptr_t)out % PX_CACHE_LINE / op->widths[0];
        count = PX_MIN(l->block, end - x);
        if (x == begin && to_line && l->channels == 1 && count * op->widths[0] >= PX_BLOCK_BYTES)
            count = to_line;
        if (l->by_runs) {
            const ptrdiff_t b_stride = l->readers[2].pattern.pixel_stride;
            const px_runs runs = {b_stride ? count : 1, b_stride ? l->channels : count * l->channels,
                                  b_stride};
            op->apply_runs(op->context, out, starts[1] + x * l->channels * op->widths[1],
                           starts[2] + (ptrdiff_t)x * b_stride, &runs);
            continue;
        }
        if (l->mirrors) {
            const ptrdiff_t width = (ptrdiff_t)op->widths[0], back = (ptrdiff_t)(l->channels - 1) * width,
                            first = (ptrdiff_t)(x * l->channels) * width - back;
            char *block = scratch + 2 * PX_BLOCK_BYTES;
            op->apply(op->context, block, starts[1] + first, starts[2] + first, count * l->channels, scratch);
            px_read(&l->readers[1], out, block + back, count);
            continue;
        }
        for (int k = 1; k <= op->inputs; k++) {
            const px_reader *reader = &l->readers[k];
            const char *from = in[k] = starts[k] + (ptrdiff_t)x * reader->pattern.pixel_stride;
            if (!op->apply) px_read(reader, out, from, count);
            if (!op->apply || l->dense[k]) continue;
            char *block = scratch + (k + 1) * PX_BLOCK_BYTES;
            /* An operand that is broadcast along the row is repeated in its block only once. */
            if (reader->pattern.pixel_stride)
                px_read(reader, block, from, count);
            else if (held[k] != from)
                px_read(reader, block, held[k] = from, PX_MIN(l->block, l->pixels));
            in[k] = block;
        }
        if (l->b_repeats && count == l->block && PX_REPEATS * count <= end - x) {
            op->apply_repeated(op->context, out, in[1], in[2], count * l->channels);
            count *= PX_REPEATS;
        } else if (op->apply) {
            op->apply(op->context, out, in[1], in[2], count * l->channels, scratch);
        }
    }
}

static void run_share(void *context, size_t task, size_t tasks, char *scratch) {
    const loop *l = context;
    const size_t begin = px_share(l->rows * l->pixels, task, tasks),
                 end = px_share(l->rows * l->pixels, task + 1, tasks);
    const char *held[3] = {NULL};
    PX_EACH_IMAGE(begin, end, l->pixels, run_row(l, image, top, bottom, held, scratch))
}

/* A short innermost axis becomes the channels of a pixel, so that blocks stay long. */
static bool has_short_axis(const px_elementwise *op, const px_operands *o, size_t widest) {
    const int last = o->axes - 1;
    size_t longest = PX_BLOCK_BYTES / 2;
    for (int k = 0; k <= op->inputs; k++) {
        const ptrdiff_t width = (ptrdiff_t)op->widths[k], outer = o->strides[k][last - 1];
        if (outer == o->shape[last] * width) continue;
        if (k == 0) return false;
        if (outer && o->strides[k][last] == width) longest = LONGEST_GATHERED_ROW;
    }
    return (size_t)o->shape[last] * widest <= longest;
}

static bool suits_runs(const px_elementwise *op, const px_pattern *a, const px_pattern *b) {
    const size_t run_bytes = b->channels * b->width, vector = op->kernels->vector_bytes;
    if (!op->apply_runs || !px_is_dense(a) || b->channel_stride) return false;
    if (op->takes_masks && px_is_mask(b->channels, b->pixel_stride, b->width)) return true;
    return !b->pixel_stride || run_bytes % vector == 0 || run_bytes > FEWEST_RUN_VECTORS * vector;
}

/* Splits the axes into rows, pixels and channels, and says how each input's pixels lie. */
static loop plan_loop(const px_elementwise *op, px_operands *o, px_pattern patterns[3]) {
    size_t widest = op->staged_width;
    for (int k = 0; k <= op->inputs; k++) widest = PX_MAX(widest, op->widths[k]);
    px_simplify_axes(o, op->inputs + 1);
    /* A target whose elements do not touch is written one element at a time. */
    if (o->axes && o->strides[0][o->axes - 1] != (ptrdiff_t)op->widths[0]) {
        for (int k = 0; k <= op->inputs; k++) o->strides[k][o->axes] = (ptrdiff_t)op->widths[k];
        o->shape[o->axes++] = 1;
    }
    const int last = o->axes - 1;
    const bool short_axis = last >= 1 && has_short_axis(op, o, widest);
    const int pixel_axis = last - short_axis;
    loop l = {.operation = op, .operands = o, .outer = pixel_axis, .rows = 1};
    l.pixels = last < 0 ? 1 : (size_t)o->shape[pixel_axis],
    l.channels = short_axis ? (size_t)o->shape[last] : 1;
    l.block = PX_BLOCK_BYTES / (l.channels * widest);
    if (l.block > PX_CACHE_LINE) l.block -= l.block % PX_CACHE_LINE;
    for (int axis = 0; axis < l.outer; axis++) l.rows *= (size_t)o->shape[axis];
    for (int k = 1; k <= op->inputs; k++)
        patterns[k] = (px_pattern){op->widths[k], l.channels,
                                   last < 0 ? (ptrdiff_t)op->widths[k] : o->strides[k][pixel_axis],
                                   short_axis ? o->strides[k][last] : 0, false};
    l.by_runs = suits_runs(op, &patterns[1], &patterns[2]);
    l.b_repeats = op->apply_repeated && px_is_dense(&patterns[1]) && !patterns[2].pixel_stride;
    l.mirrors = px_is_mirrored(&patterns[1]) && px_is_mirrored(&patterns[2]) &&
                op->widths[1] == op->widths[0] && op->widths[2] == op->widths[0];
    return l;
}

bool px_goes_by_runs(const px_elementwise *op, px_operands *o) {
    return plan_loop(op, o, (px_pattern[3]){{0}}).by_runs;
}

px_status px_for_elements(const px_elementwise *op, px_operands *o) {
    px_pattern patterns[3] = {{0}};
    loop l = plan_loop(op, o, patterns);
    const size_t elements = l.rows * l.pixels * l.channels,
                 moved = op->widths[0] + op->widths[1] + op->widths[2];
    bool ready = true, all_dense = !op->staged_width;
    for (int k = 1; k <= op->inputs; k++) {
        const px_pattern pattern = patterns[k];
        const bool worthy = !l.by_runs && !(l.mirrors && k == 2) && elements >= TABLE_WORTHY &&
                            (pattern.pixel_stride || l.rows * l.channels * l.block >= TABLE_WORTHY);
        all_dense &= l.dense[k] = px_is_dense(&pattern);
        ready &= px_reader_init(&l.readers[k], op->kernels, pattern, worthy ? PX_MIN(l.block, l.pixels) : 0);
    }
    if (all_dense || l.by_runs || !op->apply) l.block = l.pixels;
    px_status status = ready
                           ? px_parallel(run_share, &l, (double)elements * (double)moved, 4 * PX_BLOCK_BYTES)
                           : PX_NO_MEMORY;
    for (int k = 1; k <= op->inputs; k++) px_reader_free(&l.readers[k]);
    return status;
}
