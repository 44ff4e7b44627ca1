/* Five kinds of kernel move pixels: a reader makes strided pixels dense, and the others interleave planes,
 * deinterleave them, transpose, or scatter pixels into a target with gaps. A copy that no one kernel can make
 * is cut into chunks. Each chunk is first copied into a small buffer, in the layout that the last kernel
 * needs:
 *
 *     source --read--> buffer --transpose--> buffer --interleave--> buffer --scatter--> target
 *
 * Most copies need only one or two of these steps, and none needs more than one reader. */
#include "copy.h"

#include "transpose.h"

enum { BUFFER_BYTES = 16384 };
/* A chunk of a transposition takes this many bytes from each row of the source's memory. */
enum { TRANSPOSED_RUN = 256 };
/* A shorter side than this, in bytes, cannot fill the vectors of a transposition. */
enum { SHORTEST_SIDE = 16 };
/* Wider pixels than this are moved efficiently one at a time. */
enum { WIDEST_PIXEL = 64 };

typedef enum {
    READ,
    INTERLEAVE,
    DEINTERLEAVE,
    TRANSPOSE,
    SCATTER,
    TRANSPOSE_ELEMENTS, /* Transposing the elements of interleaved pixels also parts their channels. */
    EACH_CHANNEL,       /* Each channel is copied as a block of its own. */
    EACH_ROW            /* Each row is copied as a block whose rows are its channels. */
} method;

static size_t pixel_bytes(const px_block *b) { return b->channels * b->width; }

static bool has_dense_pixels(const px_block *b, const px_view *view) {
    return view->channel_stride == (ptrdiff_t)b->width;
}

static bool has_dense_rows(const px_block *b, const px_view *view) {
    return has_dense_pixels(b, view) && view->pixel_stride == (ptrdiff_t)pixel_bytes(b);
}

static px_pattern source_pattern(const px_block *b) {
    return (px_pattern){b->width, b->channels, b->source.pixel_stride, b->source.channel_stride, b->swapped};
}

/* Returns the pattern of a source column's pixels, in the order in which they lie in memory. */
static px_pattern column_pattern(const px_block *b) {
    px_pattern pattern = source_pattern(b);
    pattern.pixel_stride = (ptrdiff_t)px_magnitude(b->source.row_stride);
    return pattern;
}

static void reverse(px_view *view, ptrdiff_t *stride, size_t length) {
    view->data += (ptrdiff_t)(length - 1) * *stride;
    *stride = -*stride;
}

static void exchange_axes(px_block *b) {
    const size_t rows = b->rows;
    b->rows = b->pixels, b->pixels = rows;
    b->target = px_transposed(b->target), b->source = px_transposed(b->source);
}

/* Describes the same copy so that the target's pixels and channels run forwards along its rows in memory. An
 * axis of length 1 gets the strides that are simplest to copy. */
static void follow_target(px_block *b) {
    px_view *target = &b->target, *source = &b->source;
    if (b->channels == 1) target->channel_stride = source->channel_stride = (ptrdiff_t)b->width;
    if (b->pixels == 1)
        target->pixel_stride = (ptrdiff_t)pixel_bytes(b), source->pixel_stride = (ptrdiff_t)b->width;
    if (b->swapped && b->channels == 3) reverse(source, &source->channel_stride, 3), b->swapped = false;
    if (b->rows > 1 && px_magnitude(target->row_stride) < px_magnitude(target->pixel_stride))
        exchange_axes(b);
    if (b->rows == 1) source->row_stride = 0;
    if (target->pixel_stride < 0)
        reverse(target, &target->pixel_stride, b->pixels), reverse(source, &source->pixel_stride, b->pixels);
    if (target->channel_stride < 0 && !b->swapped) {
        reverse(target, &target->channel_stride, b->channels);
        reverse(source, &source->channel_stride, b->channels);
    }
}

static bool has_planar_source(const px_block *b) {
    const size_t apart = px_magnitude(b->source.channel_stride);
    return b->channels > 1 &&
           (apart > PX_WIDEST_GAP || (apart > b->width && b->source.pixel_stride == (ptrdiff_t)b->width));
}

static bool has_transposed_source(const px_block *b) {
    const size_t down = px_magnitude(b->source.row_stride), bytes = pixel_bytes(b);
    return px_runs_down(&b->source) && down <= PX_WIDEST_GAP && bytes <= WIDEST_PIXEL &&
           PX_MIN(b->rows, b->pixels) * bytes >= SHORTEST_SIDE;
}

static bool transposes_into_planes(const px_block *b) {
    const px_pattern column = column_pattern(b);
    return b->target.pixel_stride == (ptrdiff_t)b->width && b->source.row_stride > 0 &&
           px_is_dense(&column) && has_transposed_source(b);
}

/* Says whether a few channels, in any order and with no gaps between them, go to dense planes. */
static bool deinterleaves(const px_block *b) {
    return b->channels <= PX_MOST_INTERLEAVED && b->width <= 4 &&
           b->target.pixel_stride == (ptrdiff_t)b->width &&
           px_magnitude(b->source.channel_stride) == b->width &&
           b->source.pixel_stride == (ptrdiff_t)pixel_bytes(b);
}

static method method_for(const px_block *b) {
    const bool many_channels = b->channels > PX_MOST_INTERLEAVED && !b->swapped;
    if (!has_dense_pixels(b, &b->target) && deinterleaves(b)) return DEINTERLEAVE;
    if (!has_dense_pixels(b, &b->target) && transposes_into_planes(b)) return TRANSPOSE_ELEMENTS;
    if (!has_dense_pixels(b, &b->target)) return many_channels ? EACH_ROW : EACH_CHANNEL;
    if (!has_dense_rows(b, &b->target)) return pixel_bytes(b) <= WIDEST_PIXEL ? SCATTER : EACH_ROW;
    if (has_planar_source(b) && b->channels <= PX_MOST_INTERLEAVED && b->width <= 8) return INTERLEAVE;
    if (has_planar_source(b) && many_channels && pixel_bytes(b) >= SHORTEST_SIDE) return EACH_ROW;
    return has_transposed_source(b) ? TRANSPOSE : READ;
}

/* Says whether the method's kernel can take the source as it is, with no buffer in between. */
static bool reads_in_place(const px_block *b, method m) {
    if (m == INTERLEAVE) return b->source.pixel_stride == (ptrdiff_t)b->width;
    if (m == DEINTERLEAVE || m == TRANSPOSE_ELEMENTS) return m == DEINTERLEAVE;
    if (m == SCATTER) return has_dense_rows(b, &b->source) && !b->swapped;
    const px_pattern column = column_pattern(b);
    return px_can_transpose(&column);
}

static void run_kernel(const px_kernels *kernels, px_block *b, method m) {
    if (m == TRANSPOSE && b->source.row_stride < 0) {
        reverse(&b->target, &b->target.row_stride, b->rows);
        reverse(&b->source, &b->source.row_stride, b->rows);
    }
    px_rows rows = {
        b->target.data, b->target.row_stride, b->source.data, b->source.row_stride, NULL, b->rows, 0};
    if (m == TRANSPOSE) {
        rows.source_stride = b->source.pixel_stride, rows.count = b->pixels;
        const px_pattern column = column_pattern(b);
        px_transpose(kernels, &rows, b->rows, &column);
    } else if (m == SCATTER) {
        kernels->image.scatter(&rows, b->pixels, pixel_bytes(b), (size_t)b->target.pixel_stride);
    } else if (m == DEINTERLEAVE) {
        const px_pattern pattern = source_pattern(b);
        const ptrdiff_t lowest = px_reach_of(&pattern, 1).lowest;
        ptrdiff_t planes[PX_MOST_INTERLEAVED];
        for (size_t c = 0; c < b->channels; c++)
            planes[(size_t)(px_channel_offset(&pattern, c) - lowest) >> px_width_slot(b->width)] =
                (ptrdiff_t)c * b->target.channel_stride;
        rows.source += lowest;
        kernels->image.deinterleave[px_width_slot(b->width)](&rows, b->pixels, planes, b->channels);
    } else {
        const px_pattern pattern = source_pattern(b);
        ptrdiff_t planes[PX_MOST_INTERLEAVED];
        for (size_t c = 0; c < b->channels; c++) planes[c] = px_channel_offset(&pattern, c);
        kernels->image.interleave[px_width_slot(b->width)](&rows, b->pixels, planes, b->channels);
    }
}

static px_block channel_of(const px_block *b, size_t channel) {
    const px_pattern pattern = source_pattern(b);
    px_block one = {px_view_at(b->target, channel, 0, 0), b->source, b->width, 1, b->rows, b->pixels, false};
    one.source.data += px_channel_offset(&pattern, channel);
    return one;
}

static px_block row_of(const px_block *b, size_t y) {
    px_block row = {px_view_at(b->target, 0, y, 0),
                    px_view_at(b->source, 0, y, 0),
                    b->width,
                    1,
                    b->channels,
                    b->pixels,
                    false};
    row.target.row_stride = b->target.channel_stride, row.source.row_stride = b->source.channel_stride;
    return row;
}

/* Returns the first chunk of a block. Chunks of a transposed source are about square, and others are wide. */
static px_block first_chunk(const px_block *b) {
    const size_t bytes = PX_MIN(pixel_bytes(b), BUFFER_BYTES), most = BUFFER_BYTES / bytes;
    px_block chunk = *b;
    if (px_runs_down(&b->source)) {
        chunk.rows = PX_MIN(b->rows, PX_MAX(TRANSPOSED_RUN / px_round_up(bytes, bytes == 3 ? 4 : 1), 1));
        chunk.pixels = PX_MIN(b->pixels, PX_MAX(most / chunk.rows / 16 * 16, 1));
    } else {
        chunk.pixels = PX_MIN(b->pixels, most > 64 ? most / 64 * 64 : most);
        chunk.rows = PX_MIN(b->rows, most / chunk.pixels);
    }
    return chunk;
}

/* Lays a chunk out in the buffer as the method's kernel needs it. */
static px_view buffer_for(const px_block *chunk, method m, char *buffer) {
    const ptrdiff_t width = (ptrdiff_t)chunk->width, pixel = (ptrdiff_t)pixel_bytes(chunk);
    const ptrdiff_t rows = (ptrdiff_t)chunk->rows, pixels = (ptrdiff_t)chunk->pixels;
    if (m == INTERLEAVE) return (px_view){buffer, 0, rows * pixels * width, pixels * width, width};
    if (m == TRANSPOSE) return (px_view){buffer, 0, width, pixel, rows * pixel};
    return (px_view){buffer, 0, width, pixels * pixel, pixel};
}

/* This is a function of its own so that only the copies that need a buffer have one on their stack. */
PX_NOINLINE void copy_through_buffer(const px_reader *reader, const px_block *chunk, method m) {
    _Alignas(PX_CACHE_LINE) char buffer[BUFFER_BYTES];
    px_block in = *chunk, out = *chunk;
    in.target = out.source = buffer_for(chunk, m, buffer), out.swapped = false;
    px_copy_block(reader, &in);
    run_kernel(reader->kernels, &out, m);
}

/* The buffer gets a row for each element of a source column, and those rows are then copied to their planes.
 */
PX_NOINLINE void transpose_elements(const px_reader *reader, const px_block *chunk) {
    _Alignas(PX_CACHE_LINE) char buffer[BUFFER_BYTES];
    const ptrdiff_t width = (ptrdiff_t)chunk->width, run = (ptrdiff_t)chunk->pixels * width;
    const px_rows columns = {buffer,        run, chunk->source.data, chunk->source.pixel_stride, NULL,
                             chunk->pixels, 0};
    const px_pattern element = {chunk->width, 1, width, width, false};
    px_transpose(reader->kernels, &columns, chunk->rows * chunk->channels, &element);
    for (size_t c = 0; c < chunk->channels; c++) {
        const px_rows rows = {px_view_at(chunk->target, c, 0, 0).data,
                              chunk->target.row_stride,
                              buffer + (ptrdiff_t)c * run,
                              (ptrdiff_t)chunk->channels * run,
                              NULL,
                              chunk->rows,
                              0};
        px_read_rows(reader, &element, &rows, chunk->pixels);
    }
}

/* Channels are copied chunk by chunk too, so that their shared cache lines are fetched only once. The last
 * chunk on each axis overlaps the one before it, so that all have the size that the reader was made for. */
static void copy_chunks(const px_reader *reader, const px_block *b, method m) {
    px_block chunk = first_chunk(b);
    for (size_t top = 0; top < b->rows; top += chunk.rows)
        for (size_t left = 0; left < b->pixels; left += chunk.pixels) {
            const size_t y = PX_MIN(top, b->rows - chunk.rows), x = PX_MIN(left, b->pixels - chunk.pixels);
            chunk.target = px_view_at(b->target, 0, y, x), chunk.source = px_view_at(b->source, 0, y, x);
            if (m == TRANSPOSE_ELEMENTS)
                transpose_elements(reader, &chunk);
            else if (m != EACH_CHANNEL)
                copy_through_buffer(reader, &chunk, m);
            for (size_t c = 0; m == EACH_CHANNEL && c < b->channels; c++) {
                const px_block channel = channel_of(&chunk, c);
                px_copy_block(reader, &channel);
            }
        }
}

void px_copy_block(const px_reader *reader, const px_block *block) {
    px_block b = *block;
    follow_target(&b);
    const method m = method_for(&b);
    if (m == READ) {
        const px_pattern pattern = source_pattern(&b);
        const px_rows rows = {
            b.target.data, b.target.row_stride, b.source.data, b.source.row_stride, NULL, b.rows, 0};
        px_read_rows(reader, &pattern, &rows, b.pixels);
    } else if (m == EACH_ROW) {
        for (size_t y = 0; y < b.rows; y++) {
            const px_block row = row_of(&b, y);
            px_copy_block(reader, &row);
        }
    } else if (m != EACH_CHANNEL && reads_in_place(&b, m)) {
        run_kernel(reader->kernels, &b, m);
    } else {
        copy_chunks(reader, &b, m);
    }
}

/* This follows the steps of px_copy_block backwards, to the one that reads the source. */
bool px_prepare_copy(px_reader *reader, const px_kernels *kernels, const px_block *block) {
    px_block b = *block;
    b.target.data = b.source.data =
        (char *)reader; /* Addresses are computed below, and C needs a real one. */
    for (;;) {
        follow_target(&b);
        const method m = method_for(&b);
        if (m == READ) return px_reader_init(reader, kernels, source_pattern(&b), b.pixels);
        if (m == EACH_ROW) {
            b = row_of(&b, 0);
            continue;
        }
        if (m == TRANSPOSE_ELEMENTS || (m != EACH_CHANNEL && reads_in_place(&b, m)))
            return px_reader_init(reader, kernels, source_pattern(&b), 0);
        b = first_chunk(&b);
        if (m == EACH_CHANNEL)
            b = channel_of(&b, 0);
        else
            b.target = buffer_for(&b, m, b.target.data);
    }
}
