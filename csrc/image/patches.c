#include "patches.h"

#include "store.h"

/* The rows of a narrower patch are too short for the kernels, so they are joined before they are stored. */
enum { WIDE_PATCH = 64 };
/* About this many bytes of narrow patches, and at most this many patches, are joined at a time. */
enum { JOINED_BYTES = 4096, MOST_JOINED = 16 };

size_t px_tile_rows(const px_sink_spec *spec, size_t rows, size_t multiple) {
    const size_t block = (size_t)spec->patching.side * (size_t)spec->patching.merge;
    if (!block || block >= WIDE_PATCH) return rows;
    const size_t whole_blocks = px_round_up(rows, block);
    return whole_blocks % multiple ? px_round_up(2 * block, multiple) : whole_blocks;
}

size_t px_prepare_patches(px_sink *sink, size_t *scratch_bytes) {
    const size_t side = (size_t)sink->spec->patching.side, planes = px_planes_of_pixels(sink);
    if (side >= WIDE_PATCH) return PX_MIN(side, sink->format.pixels);
    const size_t bytes = side * side * (size_t)sink->pixels.pixel_stride;
    sink->joined_patches = PX_MIN(px_divide_up(JOINED_BYTES, planes * bytes), MOST_JOINED);
    sink->joined = px_reserve_rows(scratch_bytes, planes * sink->joined_patches,
                                   bytes + 2 * sink->kernels->vector_bytes);
    return side * side;
}

/* A piece is the part of a region that lies in one patch. */
typedef struct {
    size_t y, x, rows, pixels; /* Its corner is counted from the region's. */
    px_view view;              /* This starts at its corner, in the first of its repeats. */
} patch_piece;

/* Moves to the region's next piece, row by row, and says whether there is one. The first call takes a piece
 * of zeros. */
static bool next_piece(patch_piece *piece, const px_sink *sink, const px_image *target,
                       const px_region *region) {
    const uint32_t side = (uint32_t)sink->spec->patching.side, merge = (uint32_t)sink->spec->patching.merge;
    if ((piece->x += piece->pixels) == region->pixels) piece->x = 0, piece->y += piece->rows;
    if (piece->y == region->rows) return false;
    const uint32_t y = (uint32_t)(region->y + piece->y), x = (uint32_t)(region->x + piece->x);
    const uint32_t row = y / side, column = x / side;
    const size_t block = (size_t)(row / merge) * (size_t)target->blocks_across + column / merge;
    const size_t patch = (block * merge + row % merge) * merge + column % merge;
    piece->rows = PX_MIN(side - y % side, region->rows - piece->y);
    piece->pixels = PX_MIN(side - x % side, region->pixels - piece->x);
    piece->view =
        px_target_at(sink, target, &(px_region){region->item, region->channel, y % side, x % side, 0, 0});
    piece->view.data += (ptrdiff_t)patch * target->patch_stride;
    return true;
}

static px_view repeat_of(const px_sink *sink, const patch_piece *piece, int32_t repeat) {
    return px_view_at(piece->view, 0, (size_t)repeat * (size_t)sink->spec->patching.side, 0);
}

PX_INLINE void join_moving(size_t moved, const px_sink *sink, px_view joined, px_view rows, size_t count,
                           size_t bytes) {
    for (size_t c = 0, planes = px_planes_of_pixels(sink); c < planes; c++) {
        const char *from = px_view_at(rows, c, 0, 0).data;
        char *to = px_view_at(joined, c, 0, 0).data;
        for (size_t y = 0; y < count; y++, from += rows.row_stride, to += bytes) memcpy(to, from, moved);
    }
}

/* Copies rows of a patch end to end. A short row is rounded up to a constant length, which takes no call and
 * no branch. Both buffers are padded for that, and the next row overwrites the excess. */
PX_INLINE void join_rows(const px_sink *sink, px_view joined, px_view rows, size_t count) {
    const size_t bytes = (size_t)sink->spec->patching.side * (size_t)sink->pixels.pixel_stride;
    switch (px_round_up(bytes, 16)) {
    case 16: join_moving(16, sink, joined, rows, count, bytes); break;
    case 32: join_moving(32, sink, joined, rows, count, bytes); break;
    case 48: join_moving(48, sink, joined, rows, count, bytes); break;
    default: join_moving(bytes, sink, joined, rows, count, bytes);
    }
}

/* Stores rows in each repeat of a piece, `row_stride` apart. */
static void store_repeats(const px_sink *sink, const patch_piece *piece, ptrdiff_t row_stride, px_view source,
                          size_t channel, size_t rows, size_t pixels, char *scratch) {
    for (int32_t repeat = 0; repeat < sink->spec->patching.repeat; repeat++) {
        px_view target = repeat_of(sink, piece, repeat);
        target.row_stride = row_stride;
        px_store_rows(sink, target, source, channel, rows, pixels, scratch);
    }
}

/* Stores a region patch by patch. The rows of a piece that is as wide as its patch lie end to end. */
static void store_pieces(const px_sink *sink, const px_image *target, const px_region *region, px_view pixels,
                         char *scratch) {
    const px_view joined = px_pixels_in(sink, scratch, sink->joined, sink->joined_patches);
    const size_t channel = px_target_channel(sink, region);
    for (patch_piece piece = {0}; next_piece(&piece, sink, target, region);) {
        const px_view rows = px_view_at(pixels, 0, piece.y, piece.x);
        if (sink->joined_patches && piece.pixels == (size_t)sink->spec->patching.side) {
            join_rows(sink, joined, rows, piece.rows);
            store_repeats(sink, &piece, 0, joined, channel, 1, piece.rows * piece.pixels, scratch);
        } else {
            store_repeats(sink, &piece, piece.view.row_stride, rows, channel, piece.rows, piece.pixels,
                          scratch);
        }
    }
}

/* Stores whole blocks that lie side by side. Their patches follow one another in the target, so they are
 * stored together, each as one joined row. */
static void store_blocks(const px_sink *sink, const px_image *target, const px_region *region, px_view pixels,
                         char *scratch) {
    const size_t side = (size_t)sink->spec->patching.side, block = region->rows;
    const px_view joined = px_pixels_in(sink, scratch, sink->joined, sink->joined_patches);
    size_t patches = 0;
    for (size_t left = 0; left < region->pixels; left += block)
        for (size_t y = 0; y < block; y += side)
            for (size_t x = left; x < left + block; x += side)
                join_rows(sink, px_view_at(joined, 0, patches++, 0), px_view_at(pixels, 0, y, x), side);
    patch_piece first = {0};
    next_piece(&first, sink, target, region);
    store_repeats(sink, &first, target->patch_stride, joined, px_target_channel(sink, region), patches,
                  side * side, scratch);
}

/* The patches of a block lie side by side in memory, so each block is finished before the next is begun. */
void px_store_patches(const px_sink *sink, const px_image *target, const px_region *region, px_view pixels,
                      char *scratch) {
    const size_t merge = (size_t)sink->spec->patching.merge,
                 block = (size_t)sink->spec->patching.side * merge;
    const size_t most_blocks = sink->joined_patches / merge / merge;
    px_region part = *region;
    for (size_t y = 0; y < region->rows; y += part.rows) {
        part.y = region->y + y, part.rows = PX_MIN(block - part.y % block, region->rows - y);
        for (size_t x = 0; x < region->pixels; x += part.pixels) {
            part.x = region->x + x, part.pixels = PX_MIN(block - part.x % block, region->pixels - x);
            const bool is_whole = most_blocks && part.rows == block && part.pixels == block;
            if (is_whole) part.pixels *= PX_MIN(most_blocks, (region->pixels - x) / block);
            (is_whole ? store_blocks : store_pieces)(sink, target, &part, px_view_at(pixels, 0, y, x),
                                                     scratch);
        }
    }
}

void px_pad_patches(const px_sink *sink, const px_image *target, const px_region *region) {
    for (patch_piece piece = {0}; next_piece(&piece, sink, target, region);)
        for (int32_t repeat = 0; repeat < sink->spec->patching.repeat; repeat++)
            px_pad_rows(sink, repeat_of(sink, &piece, repeat), px_target_channel(sink, region), piece.rows,
                        piece.pixels);
}
