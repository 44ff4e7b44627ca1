/* Transposing a band of rows makes its columns into vectors, so a horizontal filter needs no shuffles. */
#include "kernels/lanes.h"

/* A square of `side` elements in each block. Zipping row i with row i + side / 2, log2(side) times,
 * transposes it. */
PX_INLINE void transpose_tile(size_t width, char *to, ptrdiff_t to_stride, const char *from,
                              ptrdiff_t from_stride, bool one_block) {
    const int side = 16 / (int)width, rounds = 4 - px_width_slot(width);
    vec v[16], zipped[16];
    EACH(i, side) v[i] = v_load_blocks(from + i * from_stride, one_block ? 0 : side * from_stride);
    EACH(round, rounds) {
        EACH(i, side / 2) {
            zipped[2 * i] = v_zip_lo(width, v[i], v[i + side / 2]);
            zipped[2 * i + 1] = v_zip_hi(width, v[i], v[i + side / 2]);
        }
        EACH(i, side) v[i] = zipped[i];
    }
    EACH(i, side) store(to + i * to_stride, v[i], one_block ? 16 : V_BYTES, 0);
}

PX_INLINE void transpose(size_t width, bool one_block, const px_rows rows, size_t columns) {
    const size_t height = (one_block ? 16 : V_BYTES) / width, side = 16 / width;
    PX_REQUIRE(rows.count >= height && columns >= side);
    for (size_t top = 0; top < rows.count; top += height) {
        ptrdiff_t y = (ptrdiff_t)PX_MIN(top, rows.count - height);
        for (size_t left = 0; left < columns; left += side) {
            ptrdiff_t x = (ptrdiff_t)PX_MIN(left, columns - side);
            /* So many rows outrun the hardware's prefetcher. Each tile asks for one block's rows. */
            const char *asked =
                rows.source + (y + (ptrdiff_t)(left % height)) * rows.source_stride + x * (ptrdiff_t)width;
            EACH(i, side) fetch_ahead(asked + i * rows.source_stride, V_BYTES, 128);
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

INSTALLER(transpose) {
    table->image.transpose[0] = transpose_1, table->image.transpose[1] = transpose_2,
    table->image.transpose[2] = transpose_4, table->image.transpose[3] = transpose_8;
}
