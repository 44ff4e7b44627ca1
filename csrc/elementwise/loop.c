/* If all the arrays have the same order in memory, they are walked row by row. Otherwise they are cut into
 * tiles, and each array that is strided or in another order goes through a dense copy of its tile. */
#include "loop.h"

/* Below this many elements, a gather's tables and a tile's copies cost more than they save. */
enum { FEW_ELEMENTS = 1024 };
/* Once the inner axes cover this many bytes, the order and the strides of the outer axes do not matter for
 * speed. */
enum { LONG_RUN = 128 };

/* ---- Rows ---- */

/* Rows of a cropped input that have more bytes than this are read in place, rather than copied together. */
enum { LONGEST_GATHERED_ROW = 512 };
/* A run that ends in a partial vector must be longer than this many vectors. Otherwise it is faster to repeat
 * b in a scratch block. */
enum { FEWEST_RUN_VECTORS = 2 };

/* The innermost one or two axes are a row of pixels, and the `outer` ones count the rows. */
typedef struct {
    const px_elementwise *operation;
    const px_operands *operands;
    int outer;
    size_t rows, pixels, channels, block;
    px_reader readers[3];
    bool dense[3], by_runs, b_repeats;
} row_loop;

/* Computes pixels begin..end of one row. `held` remembers the address from which each broadcast input's
 * scratch block was last filled. */
static void run_row(const row_loop *l, size_t row, size_t begin, size_t end, const char *held[3],
                    char *scratch) {
    const px_elementwise *op = l->operation;
    char *starts[3] = {l->operands->data[0], l->operands->data[1], l->operands->data[2]};
    for (int axis = l->outer - 1; axis >= 0; axis--) {
        const size_t length = (size_t)l->operands->shape[axis], at = axis ? row % length : row;
        for (int k = 0; k < 3; k++) starts[k] += (ptrdiff_t)at * l->operands->strides[k][axis];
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
        for (int k = 1; k < 3; k++) {
            const px_reader *reader = &l->readers[k];
            const char *from = in[k] = starts[k] + (ptrdiff_t)x * reader->pattern.pixel_stride;
            if (l->dense[k]) continue;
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
        } else {
            op->apply(op->context, out, in[1], in[2], count * l->channels, scratch);
        }
    }
}

static void run_rows(void *context, size_t task, size_t tasks, char *scratch) {
    const row_loop *l = context;
    const size_t begin = px_share(l->rows * l->pixels, task, tasks),
                 end = px_share(l->rows * l->pixels, task + 1, tasks);
    const char *held[3] = {NULL};
    PX_FOR_IMAGES(image, top, bottom, begin, end, l->pixels, run_row(l, image, top, bottom, held, scratch))
}

/* Says whether the innermost axis is short enough to be treated as the channels of a pixel, so that a block
 * can span many pixels. */
static bool has_short_axis(const px_elementwise *op, const px_operands *o) {
    const int last = o->axes - 1;
    size_t longest = PX_BLOCK_BYTES / 2;
    for (int k = 0; k < 3; k++) {
        const ptrdiff_t width = (ptrdiff_t)op->widths[k], outer = o->strides[k][last - 1];
        if (outer == o->shape[last] * width) continue;
        if (k == 0) return false;
        if (outer && o->strides[k][last] == width) longest = LONGEST_GATHERED_ROW;
    }
    return (size_t)o->shape[last] * px_widest_element(op) <= longest;
}

static bool suits_runs(const px_elementwise *op, const px_pattern *a, const px_pattern *b) {
    const size_t run_bytes = b->channels * b->width, vector = op->kernels->vector_bytes;
    if (!op->apply_runs || !px_is_dense(a) || b->channel_stride) return false;
    if (op->takes_masks && px_is_mask(b->channels, b->pixel_stride, b->width)) return true;
    return !b->pixel_stride || run_bytes % vector == 0 || run_bytes > FEWEST_RUN_VECTORS * vector;
}

/* Splits the simplified axes into rows, pixels and channels, and says how each input's pixels lie. */
static row_loop plan_rows(const px_elementwise *op, const px_operands *o, px_pattern patterns[3]) {
    const int last = o->axes - 1;
    const bool short_axis = last >= 1 && has_short_axis(op, o);
    const int pixel_axis = last - short_axis;
    row_loop l = {.operation = op, .operands = o, .outer = pixel_axis, .rows = 1};
    l.pixels = last < 0 ? 1 : (size_t)o->shape[pixel_axis];
    l.channels = short_axis ? (size_t)o->shape[last] : 1;
    l.block = PX_BLOCK_BYTES / (l.channels * px_widest_element(op));
    if (l.block > PX_CACHE_LINE) l.block -= l.block % PX_CACHE_LINE;
    for (int axis = 0; axis < l.outer; axis++) l.rows *= (size_t)o->shape[axis];
    for (int k = 1; k < 3; k++)
        patterns[k] = (px_pattern){op->widths[k], l.channels,
                                   last < 0 ? (ptrdiff_t)op->widths[k] : o->strides[k][pixel_axis],
                                   short_axis ? o->strides[k][last] : 0, false};
    l.by_runs = suits_runs(op, &patterns[1], &patterns[2]);
    l.b_repeats = op->apply_repeated && px_is_dense(&patterns[1]) && !patterns[2].pixel_stride;
    return l;
}

bool px_goes_by_runs(const px_elementwise *op, px_operands *o) {
    px_simplify_axes(o, 3);
    return plan_rows(op, o, (px_pattern[3]){{0}}).by_runs;
}

static px_status walk_rows(const px_elementwise *op, const px_operands *o, double work) {
    px_pattern patterns[3] = {{0}};
    row_loop l = plan_rows(op, o, patterns);
    bool ready = true, all_dense = !op->staged_width;
    for (int k = 1; k < 3; k++) {
        const px_pattern pattern = patterns[k];
        const size_t read =
            l.rows * l.channels * (pattern.pixel_stride ? l.pixels : PX_MIN(l.block, l.pixels));
        const bool wants_tables = !l.by_runs && read >= FEW_ELEMENTS;
        all_dense &= l.dense[k] = px_is_dense(&pattern);
        ready &=
            px_reader_init(&l.readers[k], op->kernels, pattern, wants_tables ? PX_MIN(l.block, l.pixels) : 0);
    }
    if (all_dense || l.by_runs) l.block = l.pixels;
    const px_status status = ready ? px_parallel(run_rows, &l, work, 4 * PX_BLOCK_BYTES) : PX_NO_MEMORY;
    for (int k = 1; k < 3; k++) px_reader_free(&l.readers[k]);
    return status;
}

/* ---- Tiles ---- */

#ifdef PX_STRESS
enum { TILE_BYTES = 256, TRANSPOSED_TILE_BYTES = 2048 };
#else
/* A tile's copies stay in the first-level cache. If one is transposed, the tile needs many rows to use whole
 * cache lines of it, and long ones for the arrays that are used in place, so it fills the second level. */
enum { TILE_BYTES = 8 << 10, TRANSPOSED_TILE_BYTES = 128 << 10 };
#endif
enum { TRANSPOSED_TILE_ROWS = 64 };

/* `block` holds the innermost axes, which are cut into tiles. `operands` keeps the other axes, so each of its
 * elements is the start of one block. */
typedef struct {
    const px_elementwise *operation;
    const px_operands *operands;
    px_operand_block block;
    bool planar;         /* The operation runs along the rows of planes, rather than of whole pixels. */
    size_t rows, pixels; /* This is the size of a tile. */
    size_t down, across; /* A block has this many tiles. */
    bool staged[3];      /* A staged array has a dense copy of its tile in scratch memory. */
    px_buffer copies[3];
    px_reader readers[3];
} tile_loop;

/* Returns the view of an array's copy. */
static px_view copy_of(const tile_loop *l, int array, char *scratch) {
    const ptrdiff_t width = (ptrdiff_t)l->operation->widths[array], stride = l->copies[array].stride;
    char *data = px_row_in(scratch, l->copies[array], 0);
    if (l->planar) return (px_view){data, 0, (ptrdiff_t)l->rows * stride, stride, width};
    return (px_view){data, 0, width, stride, (ptrdiff_t)l->block.channels * width};
}

/* Describes the copy of an input's tile into scratch memory, or of the target's tile out of it. */
static px_block staging_of(const tile_loop *l, int array, px_view tile, size_t rows, size_t pixels,
                           char *scratch) {
    const px_view copy = copy_of(l, array, scratch);
    return (px_block){array ? copy : tile,
                      array ? tile : copy,
                      l->operation->widths[array],
                      l->block.channels,
                      rows,
                      pixels,
                      false};
}

static void apply_to_tile(const tile_loop *l, const px_view views[3], size_t rows, size_t pixels,
                          char *scratch) {
    const px_elementwise *op = l->operation;
    const size_t planes = l->planar ? l->block.channels : 1, length = pixels * l->block.channels / planes;
    const size_t most = op->staged_width ? PX_BLOCK_BYTES / px_widest_element(op) : length;
    for (size_t c = 0; c < planes; c++)
        for (size_t y = 0; y < rows; y++)
            for (size_t at = 0; at < length; at += most) {
                char *runs[3];
                for (int k = 0; k < 3; k++) runs[k] = px_view_at(views[k], c, y, 0).data + at * op->widths[k];
                op->apply(op->context, runs[0], runs[1], runs[2], PX_MIN(most, length - at), scratch);
            }
}

static void run_tile(const tile_loop *l, size_t number, char *scratch) {
    const size_t x = number % l->across * l->pixels, y = number / l->across % l->down * l->rows;
    const size_t rows = PX_MIN(l->rows, l->block.rows - y), pixels = PX_MIN(l->pixels, l->block.pixels - x);
    px_view views[3];
    px_block copies[3];
    for (int k = 0; k < 3; k++) {
        views[k] = l->block.views[k];
        views[k].data = px_element_at(l->operands, k, number / l->across / l->down);
        views[k] = px_view_at(views[k], 0, y, x);
        if (!l->staged[k]) continue;
        copies[k] = staging_of(l, k, views[k], rows, pixels, scratch), views[k] = copy_of(l, k, scratch);
        if (k) px_copy_block(&l->readers[k], &copies[k]);
    }
    apply_to_tile(l, views, rows, pixels, scratch);
    if (l->staged[0]) px_copy_block(&l->readers[0], &copies[0]);
}

static void run_tiles(void *context, size_t task, size_t tasks, char *scratch) {
    const tile_loop *l = context;
    const size_t tiles = px_element_count(l->operands) * l->down * l->across;
    for (size_t tile = px_share(tiles, task, tasks); tile < px_share(tiles, task + 1, tasks); tile++)
        run_tile(l, tile, scratch);
}

/* Returns the number of the array whose order in memory the tiles follow. That is the target, unless the two
 * inputs have the same layout. Then it is the first input, so that only the target needs a copy. */
static int leader_of(const px_elementwise *op, const px_operands *o) {
    for (int axis = 0; axis < o->axes; axis++)
        if (!o->strides[1][axis] ||
            o->strides[1][axis] * (ptrdiff_t)op->widths[2] != o->strides[2][axis] * (ptrdiff_t)op->widths[1])
            return 0;
    return 1;
}

static px_status walk_tiles(const px_elementwise *op, px_operands *o, double work) {
    const int leader = leader_of(op, o);
    const bool wants_tables = px_element_count(o) >= FEW_ELEMENTS;
    px_make_ascending(o, 3, leader);
    tile_loop l = {
        .operation = op, .operands = o, .block = px_take_block(o, 3, leader, px_widest_element(op))};
    const px_operand_block *b = &l.block;
    const size_t most =
        px_divide_up(b->transposed ? TRANSPOSED_TILE_BYTES : TILE_BYTES, b->channels * px_widest_element(op));
    l.planar = b->channels == 1 || b->views[leader].channel_stride > b->views[leader].pixel_stride;
    l.rows = PX_MIN(b->rows, PX_MAX(b->transposed ? TRANSPOSED_TILE_ROWS : 1, most / b->pixels));
    l.down = px_divide_up(b->rows, l.rows), l.across = px_divide_up(b->pixels, px_divide_up(most, l.rows));
    /* Tiles are about equal, so that the last is not too narrow for the vector kernels. */
    l.pixels = PX_MIN(b->pixels, px_round_up(px_divide_up(b->pixels, l.across), 16));
    l.across = px_divide_up(b->pixels, l.pixels);
    size_t scratch_bytes = 2 * PX_BLOCK_BYTES;
    bool ready = true;
    for (int k = 0; k < 3; k++) {
        const size_t together = l.planar ? 1 : b->channels;
        const ptrdiff_t width = (ptrdiff_t)op->widths[k];
        const px_view *view = &b->views[k];
        l.staged[k] =
            view->pixel_stride != (ptrdiff_t)together * width || (!l.planar && view->channel_stride != width);
        if (!l.staged[k]) continue;
        l.copies[k] = px_reserve_rows(&scratch_bytes, l.rows * b->channels / together,
                                      l.pixels * together * op->widths[k]);
        l.readers[k].kernels = op->kernels;
        const px_block copy = staging_of(&l, k, *view, l.rows, l.pixels, (char *)&l);
        ready &= !wants_tables || px_prepare_copy(&l.readers[k], op->kernels, &copy);
    }
    const px_status status = ready ? px_parallel(run_tiles, &l, 2 * work, scratch_bytes) : PX_NO_MEMORY;
    for (int k = 0; k < 3; k++) px_reader_free(&l.readers[k]);
    return status;
}

/* ---- The choice ---- */

/* Rows can be written only where the target has no gaps inside a long run. */
static bool has_dense_target(const px_elementwise *op, const px_operands *o) {
    ptrdiff_t run = (ptrdiff_t)op->widths[0];
    for (int axis = o->axes - 1; axis >= 0 && run < LONG_RUN; run *= (ptrdiff_t)o->shape[axis--])
        if (o->strides[0][axis] != run) return false;
    return true;
}

/* Says whether walking rows would read an input slowly: with its innermost elements apart, or across its own
 * order. An input that stays the same over a long run, or that is small, is never slow. */
static bool is_scattered(const px_elementwise *op, const px_operands *o, int array) {
    const ptrdiff_t *strides = o->strides[array];
    size_t distinct = 1, run = op->widths[array];
    bool scattered = false;
    for (int axis = o->axes - 1; axis >= 0; run *= (size_t)o->shape[axis--]) {
        if (!strides[axis]) continue;
        scattered |= run < LONG_RUN && distinct == 1 && strides[axis] != (ptrdiff_t)op->widths[array];
        for (int outer = 0; run < LONG_RUN && outer < axis; outer++)
            scattered |= strides[outer] && px_magnitude(strides[outer]) < px_magnitude(strides[axis]);
        distinct *= (size_t)o->shape[axis];
    }
    return scattered && distinct >= FEW_ELEMENTS;
}

px_status px_for_elements(const px_elementwise *op, px_operands *o) {
    px_simplify_axes(o, 3);
    const double work = (double)px_element_count(o) * (double)(op->widths[0] + op->widths[1] + op->widths[2]);
    const bool by_rows = has_dense_target(op, o) && !is_scattered(op, o, 1) && !is_scattered(op, o, 2);
    return by_rows ? walk_rows(op, o, work) : walk_tiles(op, o, work);
}
