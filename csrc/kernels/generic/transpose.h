/* These kernels change the layout of pixels: they transpose, interleave planes, and scatter into rows with
 * gaps. The resampler transposes too, because a band's columns then become vectors for its horizontal pass.
 */
#include "kernels/lanes.h"

enum { BLOCKS = V_BYTES / 16 };

/* Zips vector i with vector i + count / 2. Doing this log2(count) times interleaves all the vectors, in each
 * block of 16 bytes. That transposes them if a block has `count` elements. */
PX_INLINE void zip_halves(size_t width, vec v[], vec zipped[], int count) {
    EACH(i, count / 2) {
        zipped[2 * i] = v_zip_lo(width, v[i], v[i + count / 2]);
        zipped[2 * i + 1] = v_zip_hi(width, v[i], v[i + count / 2]);
    }
    EACH(i, count) v[i] = zipped[i];
}

/* Each block of the vectors holds a square of elements, and the squares lie below each other in the source.
 */
PX_INLINE void transpose_tile(size_t width, char *to, ptrdiff_t to_stride, const char *from,
                              ptrdiff_t from_stride, bool one_block) {
    const int side = 16 / (int)width, rounds = 4 - px_width_slot(width);
    vec v[16], zipped[16];
    if (V_BYTES == 32 && side >= 8) {
        /* AVX2 has too few registers for a whole tile of bytes, and x86 too few for the addresses of its
         * rows. So the upper and the lower rows are transposed one after the other, and pointers step from
         * row to row. */
        EACH(half, 2) {
            EACH(i, side / 2) {
                v[8 * half + i] = v_load_blocks(from, one_block ? 0 : side * from_stride),
                             from += from_stride;
                V_OPAQUE("+r"(from));
            }
            EACH(round, rounds - 1) zip_halves(width, v + 8 * half, zipped, side / 2);
        }
        EACH(i, side / 2) {
            store(to, v_zip_lo(8, v[i], v[8 + i]), one_block ? 16 : V_BYTES, 0);
            store(to + to_stride, v_zip_hi(8, v[i], v[8 + i]), one_block ? 16 : V_BYTES, 0),
                to += 2 * to_stride;
            V_OPAQUE("+r"(to));
        }
        return;
    }
    EACH(i, side) v[i] = v_load_blocks(from + i * from_stride, one_block ? 0 : side * from_stride);
    EACH(round, rounds) zip_halves(width, v, zipped, side);
    EACH(i, side) store(to + i * to_stride, v[i], one_block ? 16 : V_BYTES, 0);
}

PX_INLINE void transpose(size_t width, bool one_block, const px_rows rows, size_t columns) {
    const size_t height = (one_block ? 16 : V_BYTES) / width, side = 16 / width;
    PX_REQUIRE(rows.count >= height && columns >= side);
    for (size_t top = 0; top < rows.count; top += height) {
        ptrdiff_t y = (ptrdiff_t)PX_MIN(top, rows.count - height);
        for (size_t left = 0; left < columns; left += side) {
            ptrdiff_t x = (ptrdiff_t)PX_MIN(left, columns - side);
            /* The processor's own prefetcher cannot follow so many rows, so each tile prefetches some of
             * them. */
            const size_t skip = V_BYTES == 32 && side >= 8 && !one_block ? 2 : 1;
            const ptrdiff_t first = y + (ptrdiff_t)(left % height + left / height % skip);
            const char *asked = rows.source + first * rows.source_stride + x * (ptrdiff_t)width;
            EACH(i, side / skip) fetch_ahead(asked + i * (ptrdiff_t)skip * rows.source_stride, V_BYTES, 128);
            transpose_tile(width, rows.target + x * rows.target_stride + y * (ptrdiff_t)width,
                           rows.target_stride, rows.source + y * rows.source_stride + x * (ptrdiff_t)width,
                           rows.source_stride, one_block);
        }
    }
}

#define TRANSPOSE(width)                                                                                     \
    static void transpose_##width(const px_rows *rows, size_t columns) {                                     \
        if (V_BYTES > 16 && rows->count < V_BYTES / width)                                                   \
            transpose(width, true, *rows, columns);                                                          \
        else                                                                                                 \
            transpose(width, false, *rows, columns);                                                         \
    }
TRANSPOSE(1)
TRANSPOSE(2)
TRANSPOSE(4)
TRANSPOSE(8)

/* Stores the first three bytes of every uint32 in the first `blocks` blocks. Unless it must be `exact`, it
 * may write four bytes past them. */
PX_INLINE void store_as_triples(char *to, vec v, int blocks, bool exact) {
#define THREE_OF_FOUR(i) i, i + 1, i + 2, i + 4, i + 5, i + 6, i + 8, i + 9, i + 10, i + 12, i + 13, i + 14
    static const uint8_t kept[64] = {THREE_OF_FOUR(0), THREE_OF_FOUR(16), THREE_OF_FOUR(32),
                                     THREE_OF_FOUR(48)};
#ifdef V_STORES_MASKED_BYTES
    (void)exact, v_store_masked_bytes(to, v, v_load(kept), ((uint64_t)1 << 12 * blocks) - 1);
#else
    char last[16];
    v = v_shuffle_blocks(v, v_and(v_load_blocks((const char *)kept, 0), v_splat(1, 15)));
    EACH(block, blocks) v_store_block(exact && block == blocks - 1 ? last : to + 12 * block, v, block);
    if (exact) memcpy(to + 12 * (blocks - 1), last, 12);
#endif
}

/* Transposes four columns of 4 * blocks rows. `widening` gives each pixel a fourth byte, so that they can be
 * transposed as uint32. */
PX_INLINE void transpose_triples_tile(int blocks, char *to, ptrdiff_t to_stride, const char *from,
                                      ptrdiff_t from_stride, vec widening, bool exact) {
    vec v[4], zipped[4];
    EACH(i, 4)
        v[i] = v_shuffle_blocks(v_load_blocks(from + i * from_stride, blocks > 1 ? 4 * from_stride : 0),
                                widening);
    EACH(round, 2) zip_halves(4, v, zipped, 4);
    EACH(i, 4) store_as_triples(to + i * to_stride, v[i], blocks, exact);
}

/* Transposes 4 * blocks rows, from row `top` on. A 16-byte load takes a few bytes more than its four pixels.
 * At the end of a row it therefore starts that much earlier, so as not to pass the end. */
PX_INLINE void transpose_triples_band(int blocks, const px_rows rows, size_t top, size_t columns, size_t step,
                                      vec widening, bool exact) {
    const size_t spare = 16 - (3 * step + 3), turn = top / 4 % 4 / (size_t)blocks * (size_t)blocks;
    const char *from = rows.source + (ptrdiff_t)top * rows.source_stride;
    char *to = rows.target + 3 * top;
    size_t x = 0;
    for (; x + 6 <= columns; x += 4) {
        /* The processor's own prefetcher cannot follow so many rows. So every four tiles prefetch each source
         * row of a later band, and every four blocks of source rows prefetch along each target row. */
        EACH(i, blocks) {
            const size_t later = 32 + x / 4 % 4 * (size_t)blocks + (size_t)i;
            v_prefetch((const void *)((uintptr_t)from + x * step + later * (uintptr_t)rows.source_stride));
            fetch_ahead(to + (ptrdiff_t)(x + turn + (size_t)i) * rows.target_stride, 64, 128);
        }
        transpose_triples_tile(blocks, to + (ptrdiff_t)x * rows.target_stride, rows.target_stride,
                               from + x * step, rows.source_stride, widening, exact);
    }
    for (; x < columns; x += 4) {
        const size_t left = PX_MIN(x, columns - 4);
        transpose_triples_tile(blocks, to + (ptrdiff_t)left * rows.target_stride, rows.target_stride,
                               from + left * step - spare, rows.source_stride,
                               v_add(4, widening, v_splat(1, spare)), exact);
    }
}

static void transpose_triples(const px_rows *rows, size_t columns, size_t step, bool reversed) {
    static const uint8_t widenings[2][2][16] = {{{0, 1, 2, 0, 3, 4, 5, 0, 6, 7, 8, 0, 9, 10, 11, 0},
                                                 {2, 1, 0, 0, 5, 4, 3, 0, 8, 7, 6, 0, 11, 10, 9, 0}},
                                                {{0, 1, 2, 0, 4, 5, 6, 0, 8, 9, 10, 0, 12, 13, 14, 0},
                                                 {2, 1, 0, 0, 6, 5, 4, 0, 10, 9, 8, 0, 14, 13, 12, 0}}};
    PX_REQUIRE(rows->count >= 4 && columns >= 6 && (step == 3 || step == 4));
    const vec widening = v_load_blocks((const char *)widenings[step - 3][reversed], 0);
    const size_t count = rows->count, height = count < 4 * BLOCKS ? 4 : 4 * BLOCKS;
    for (size_t top = 0; top < count; top += height) {
        const size_t y = PX_MIN(top, count - height);
        if (height < 4 * BLOCKS)
            transpose_triples_band(1, *rows, y, columns, step, widening, true);
        else if (y + height + 2 > count)
            transpose_triples_band(BLOCKS, *rows, y, columns, step, widening, true);
        else
            transpose_triples_band(BLOCKS, *rows, y, columns, step, widening, false);
    }
}

/* Interleaves the next vector of each plane. Three planes whose elements are wider than a byte are zipped as
 * if there were four. Each block is then stored over the unused end of the one before, so the last store
 * writes up to one element, or four bytes if that is more, past these pixels. */
PX_INLINE void interleave_vectors(size_t width, int channels, char *to, const char *const planes[],
                                  size_t at) {
    static const uint8_t narrow[] = {0, 1, 2, 3, 4, 5, 8, 9, 10, 11, 12, 13, 0, 0, 0, 0};
    vec v[4], zipped[4];
    EACH(c, 4) v[c] = v_load(planes[PX_MIN(c, channels - 1)] + at);
    if (channels == 2) {
        store_zipped(to, v_zip_lo(width, v[0], v[1]), v_zip_hi(width, v[0], v[1]), 0);
    } else if (channels == 3 && width == 1) {
        v_store_triples(to, v[0], v[1], v[2]);
    } else if (channels == 4 && width < 8) {
        EACH(half, 2) {
            const vec even = v_zip_blocks(v_zip_lo(width, v[0], v[2]), v_zip_hi(width, v[0], v[2]), half),
                      odd = v_zip_blocks(v_zip_lo(width, v[1], v[3]), v_zip_hi(width, v[1], v[3]), half);
            store_zipped(to + 2 * half * V_BYTES, v_zip_lo(width, even, odd), v_zip_hi(width, even, odd), 0);
        }
    } else {
        /* Elements of eight bytes need only one round, which leaves half a pixel in each block. */
        if (width == 8) zipped[0] = v[1], v[1] = v[2], v[2] = zipped[0];
        EACH(round, width == 8 ? 1 : 2) zip_halves(width, v, zipped, 4);
        if (width == 8) zipped[0] = v[1], v[1] = v[2], v[2] = zipped[0];
        EACH(k, width == 2 ? 4 : 0) v[k] = v_shuffle_blocks(v[k], v_load_blocks((const char *)narrow, 0));
        EACH(block, BLOCKS)
            EACH(k, 4) {
                const int offset = width == 8 ? 8 * channels * (k / 2) + 16 * (k % 2) : 12 * k;
                v_store_block(to + 16 * channels * block + offset, v[k], block);
            }
    }
}

PX_INLINE void interleave_rows(size_t width, int channels, const px_rows rows, size_t pixels,
                               const ptrdiff_t offsets[]) {
    /* Where stores pass their pixels, the last pixel is left to the plain loop. */
    const size_t bytes = (pixels - (channels == 3 && width > 1)) * width, done = bytes < V_BYTES ? 0 : bytes;
    for (size_t y = 0; y < rows.count; y++) {
        char *to = rows.target + (ptrdiff_t)y * rows.target_stride;
        const char *planes[PX_MOST_INTERLEAVED];
        EACH(c, channels) planes[c] = rows.source + (ptrdiff_t)y * rows.source_stride + offsets[c];
        for (size_t next = 0; next < done; next += V_BYTES) {
            const size_t at = PX_MIN(next, done - V_BYTES);
            interleave_vectors(width, channels, to + at * (size_t)channels, planes, at);
            fetch_ahead(to + at * (size_t)channels, (size_t)channels * V_BYTES, COPY_AHEAD);
        }
        for (size_t at = done; at < pixels * width; at += width)
            EACH(c, channels) memcpy(to + at * (size_t)channels + (size_t)c * width, planes[c] + at, width);
    }
}

PX_INLINE void interleave(size_t width, const px_rows *rows, size_t pixels, const ptrdiff_t planes[],
                          size_t channels) {
    PX_REQUIRE(channels >= 2 && channels <= PX_MOST_INTERLEAVED);
    if (channels == 2) interleave_rows(width, 2, *rows, pixels, planes);
    if (channels == 3) interleave_rows(width, 3, *rows, pixels, planes);
    if (channels == 4) interleave_rows(width, 4, *rows, pixels, planes);
}

static void interleave_1(const px_rows *rows, size_t pixels, const ptrdiff_t planes[], size_t channels) {
    interleave(1, rows, pixels, planes, channels);
}
static void interleave_2(const px_rows *rows, size_t pixels, const ptrdiff_t planes[], size_t channels) {
    interleave(2, rows, pixels, planes, channels);
}
static void interleave_4(const px_rows *rows, size_t pixels, const ptrdiff_t planes[], size_t channels) {
    interleave(4, rows, pixels, planes, channels);
}
static void interleave_8(const px_rows *rows, size_t pixels, const ptrdiff_t planes[], size_t channels) {
    interleave(8, rows, pixels, planes, channels);
}

/* Parts the next vectors of interleaved pixels into one vector for each channel. */
PX_INLINE void deinterleave_vectors(size_t width, int channels, vec v[4], const char *from) {
    if (channels == 3) {
        v_load_triples(width, v, from);
        return;
    }
    vec parted[4];
    EACH(k, channels) v[k] = v_load(from + k * V_BYTES);
    EACH(round, channels / 2) {
        EACH(k, channels / 2) {
            parted[k] = v_even(width, v[2 * k], v[2 * k + 1]);
            parted[channels / 2 + k] = v_odd(width, v[2 * k], v[2 * k + 1]);
        }
        EACH(k, channels) v[k] = parted[k];
    }
    EACH(c, channels) v[c] = channels == 2 ? v_order2(v[c]) : v_order4(v[c]);
}

PX_INLINE void deinterleave_rows(size_t width, int channels, const px_rows rows, size_t pixels,
                                 const ptrdiff_t offsets[]) {
    const size_t bytes = pixels * width, done = bytes < V_BYTES ? 0 : bytes;
    for (size_t y = 0; y < rows.count; y++) {
        const char *from = rows.source + (ptrdiff_t)y * rows.source_stride;
        char *planes[PX_MOST_INTERLEAVED];
        EACH(c, channels) planes[c] = rows.target + (ptrdiff_t)y * rows.target_stride + offsets[c];
        for (size_t next = 0; next < done; next += V_BYTES) {
            const size_t at = PX_MIN(next, done - V_BYTES);
            vec v[4];
            deinterleave_vectors(width, channels, v, from + at * (size_t)channels);
            EACH(c, channels) v_store(planes[c] + at, v[c]), fetch_ahead(planes[c] + at, V_BYTES, COPY_AHEAD);
        }
        for (size_t at = done; at < bytes; at += width)
            EACH(c, channels) memcpy(planes[c] + at, from + at * (size_t)channels + (size_t)c * width, width);
    }
}

#define DEINTERLEAVE(width)                                                                                  \
    static void deinterleave_##width(const px_rows *rows, size_t pixels, const ptrdiff_t planes[],           \
                                     size_t channels) {                                                      \
        PX_REQUIRE(channels >= 2 && channels <= PX_MOST_INTERLEAVED);                                        \
        if (channels == 2) deinterleave_rows(width, 2, *rows, pixels, planes);                               \
        if (channels == 3) deinterleave_rows(width, 3, *rows, pixels, planes);                               \
        if (channels == 4) deinterleave_rows(width, 4, *rows, pixels, planes);                               \
    }
DEINTERLEAVE(1)
DEINTERLEAVE(2)
DEINTERLEAVE(4)

PX_INLINE void scatter_pixels(size_t move, size_t bytes, const px_rows rows, size_t pixels, size_t stride) {
    enum { UNROLLED = 4 };
    for (size_t y = 0; y < rows.count; y++) {
        char *to = rows.target + (ptrdiff_t)y * rows.target_stride;
        const char *from = rows.source + (ptrdiff_t)y * rows.source_stride;
        size_t x = 0;
        for (; x + UNROLLED <= pixels; x += UNROLLED)
            EACH(k, UNROLLED) px_move_bytes(move, to + (x + k) * stride, from + (x + k) * bytes, bytes);
        for (; x < pixels; x++) px_move_bytes(move, to + x * stride, from + x * bytes, bytes);
    }
}

#ifdef V_STORES_MASKED_BYTES
/* One shuffle spreads out as many pixels as fit in a vector, and one masked store leaves the gaps alone. */
static void scatter_masked(const px_rows rows, size_t pixels, size_t bytes, size_t stride) {
    const size_t step = (V_BYTES - bytes) / stride + 1, rest = pixels % step;
    uint8_t sources[V_BYTES] = {0};
    uint64_t mask = 0;
    for (size_t x = 0; x < step; x++)
        for (size_t i = 0; i < bytes; i++)
            sources[x * stride + i] = (uint8_t)(x * bytes + i), mask |= (uint64_t)1 << (x * stride + i);
    const vec shuffle = v_load(sources);
    for (size_t y = 0; y < rows.count; y++) {
        char *to = rows.target + (ptrdiff_t)y * rows.target_stride;
        const char *from = rows.source + (ptrdiff_t)y * rows.source_stride;
        for (size_t x = 0; x < pixels - rest; x += step) {
            v_store_masked_bytes(to + x * stride, v_load_part(from + x * bytes, step * bytes), shuffle, mask);
            fetch_ahead(to + x * stride, V_BYTES, STREAM_AHEAD);
        }
        if (rest)
            v_store_masked_bytes(to + (pixels - rest) * stride,
                                 v_load_part(from + (pixels - rest) * bytes, rest * bytes), shuffle,
                                 mask & (((uint64_t)1 << rest * stride) - 1));
    }
}
#endif

static void scatter(const px_rows *rows, size_t pixels, size_t pixel_bytes, size_t stride) {
#ifdef V_STORES_MASKED_BYTES
    if (stride > pixel_bytes && stride <= V_BYTES / 4) {
        scatter_masked(*rows, pixels, pixel_bytes, stride);
        return;
    }
#endif
    PX_BY_MOVE_SIZE(pixel_bytes, scatter_pixels, *rows, pixels, stride);
}

INSTALLER(transpose) {
    table->image.transpose_triples = transpose_triples, table->image.scatter = scatter;
    table->image.interleave[0] = interleave_1, table->image.interleave[1] = interleave_2;
    table->image.interleave[2] = interleave_4, table->image.interleave[3] = interleave_8;
    table->image.deinterleave[0] = deinterleave_1, table->image.deinterleave[1] = deinterleave_2;
    table->image.deinterleave[2] = deinterleave_4;
    table->image.transpose[0] = transpose_1, table->image.transpose[1] = transpose_2,
    table->image.transpose[2] = transpose_4, table->image.transpose[3] = transpose_8;
}
