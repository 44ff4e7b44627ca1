/* Bilinear warps of uint8 with small pixels, where neighbouring outputs lie close together. Four outputs of
 * one row and the four below them share a window of the source, which is a few rows of 16 bytes. Shuffles
 * pick their taps out of it. That takes one load for each row of the window, where pairs take sixteen.
 *
 *     row 0    . 0 1 . . . . .       each number marks the upper left tap of an output
 *     row 1    4 5 . 2 3 . . .
 *     row 2    . . 6 7 . . . .
 *     row 3    . . . . . . . .
 *
 * A tap's key is 16 times its row, plus its byte in that row. */
#include "kernels/warp.h"

/* With more rows than this, loading pairs is as fast. Keys must stay below 128. */
enum { MOST_ROWS = V_BYTES == 64 ? 9 : V_BYTES == 32 ? 5 : 7 };

typedef struct {
    const char *corner; /* This is where the window of an output at pixel (0, 0) would start. */
    int32_t strides[2], shifts[2];
    int rows;
    uintptr_t ahead;
    vec by_pair;             /* This shuffle copies each 16-bit lane's key to both bytes of a pair. */
    vec first_key;           /* This is the key of a window's first output. */
    vec taps[2];             /* Adding a channel's entry to a pair's key gives its taps' keys. */
    vec row_ends[MOST_ROWS]; /* These are the last keys of the rows. */
} picker;

PX_INLINE picker picker_of(const px_sampling_job *job, int channels) {
    const px_view *view = &job->plane->view;
    const px_source_window *window = job->window;
    uint8_t by_pair[16], is_second[16];
    EACH(i, 16) {
        by_pair[i] = (uint8_t)(V_PAIR_RUN == 1 ? i & ~1 : 2 * i % 16);
        is_second[i] = i / V_PAIR_RUN % 2 ? 0xff : 0;
    }
    picker made;
    made.corner = (const char *)((uintptr_t)view->data + (uintptr_t)window->start), made.rows = window->rows;
    made.strides[0] = (int32_t)view->pixel_stride, made.strides[1] = (int32_t)view->row_stride;
    made.ahead =
        (uintptr_t)made.corner + (uintptr_t)job->ahead + (uintptr_t)(window->rows / 2 * view->row_stride);
    made.by_pair = v_load_blocks((const char *)by_pair, 0), made.first_key = v_splat16(window->first_key);
    EACH(axis, 2) made.shifts[axis] = job->plane->grid.shift[axis];
    EACH(c, channels) {
        const vec first = v_splat(1, window->taps[c][0]), second = v_splat(1, window->taps[c][1]);
        made.taps[c] = v_xor(first, v_and(v_xor(first, second), v_load_blocks((const char *)is_second, 0)));
    }
    /* These are made opaque, since GCC would otherwise rebuild each constant in every step. */
    EACH(y, MOST_ROWS) {
        made.row_ends[y] = v_splat(1, 16 * (uint64_t)y + 15);
        V_OPAQUE(V_REGISTER(made.row_ends[y]));
    }
    return made;
}

/* Finds the offsets of the windows for a vector of outputs, from column x on. A window whose first output
 * would lie past column `last` uses that column instead. */
PX_INLINE void locate_windows(int32_t offsets[BLOCKS], const picker *p, const row *r, size_t x, size_t last,
                              bool is_plain) {
    UNROLLED(block, BLOCKS) {
        const size_t first = block ? PX_MIN(x + 4 * (size_t)block, last) : x;
        int32_t pixel[2];
        EACH(axis, 2)
            pixel[axis] = (int32_t)((uint32_t)r->columns[axis][first] + r->constants[axis]) >>
                          (is_plain ? 16 : 16 + p->shifts[axis]);
        offsets[block] = pixel[0] * (is_plain ? 1 : p->strides[0]) + pixel[1] * p->strides[1];
    }
}

/* Picks the upper and the lower pair of each channel out of the windows. It shuffles every row of the window
 * in turn, and keeps the result in the lanes whose keys lie in that row or a later one. */
PX_INLINE void pick_pairs(vec pairs[2][2], const picker *p, const int32_t offsets[BLOCKS], vec keys,
                          int channels) {
    const char *line = p->corner;
    vec bytes[2], above[2];
    EACH(c, channels) {
        bytes[c] = v_add(2, v_and(keys, v_splat(1, 15)), p->taps[c]);
        pairs[c][0] = pairs[c][1] = above[c] = v_zero();
    }
    UNROLLED(y, MOST_ROWS) {
        if (y >= PX_FEWEST_WINDOW_ROWS && y >= p->rows) break;
        const vec loaded = v_load_each(16, BLOCKS, line, offsets);
        line = (const char *)((uintptr_t)line + (uintptr_t)(intptr_t)p->strides[1]);
        EACH(c, channels) {
            const vec picked = v_shuffle_blocks(loaded, bytes[c]);
            if (y < 2) {
                pairs[c][y] = picked;
            } else {
                pairs[c][0] = v_where_greater8(keys, p->row_ends[y - 2], above[c], pairs[c][0]);
                pairs[c][1] = v_where_greater8(keys, p->row_ends[y - 2], picked, pairs[c][1]);
            }
            above[c] = picked;
        }
    }
}

/* `positions` is indexed by axis and then by row. Each 16-byte block of `values` gets four outputs from each
 * of the two rows. */
PX_INLINE void bilinear(vec values[2], const picker *p, const int32_t offsets[BLOCKS], vec positions[2][2],
                        int channels, bool is_plain) {
    vec pixels[2], fractions[2], pairs[2][2];
    EACH(axis, 2) {
        if (!is_plain)
            EACH(k, 2) positions[axis][k] = v_sar(4, positions[axis][k], p->shifts[axis]);
        v_split32(&fractions[axis], &pixels[axis], positions[axis]);
        fractions[axis] = byte_fractions(fractions[axis]);
    }
    const vec bytes = is_plain ? pixels[0] : v_mul_low16(pixels[0], v_splat16(p->strides[0]));
    const vec absolute = v_add(2, bytes, v_shl(2, pixels[1], 4)),
              first = v_shuffle_blocks(absolute, v_splat16(0x0100));
    pick_pairs(pairs, p, offsets,
               v_shuffle_blocks(v_sub(2, v_add(2, absolute, p->first_key), first), p->by_pair), channels);
    EACH(c, channels)
        values[c] = blend_down(blend_pair(pairs[c][0], fractions[0]), blend_pair(pairs[c][1], fractions[0]),
                               fractions[1]);
}

/* Makes SHORTS columns of two rows from column x on, as bytes. */
PX_INLINE void sample_half(vec packed[2], const picker *p, const row rows[2], size_t x, size_t last,
                           int channels, bool is_plain) {
    vec loaded[2][2][2], values[2][2];
    EACH(axis, 2)
        EACH(j, 2) load_positions(loaded[axis][j], &rows[j], axis, x);
    UNROLLED(k, 2) {
        vec positions[2][2];
        int32_t offsets[BLOCKS];
        if (k && x + FLOATS > last) {
            EACH(c, channels) values[1][c] = values[0][c];
            break;
        }
        EACH(axis, 2)
            EACH(j, 2) positions[axis][j] = loaded[axis][j][k];
        locate_windows(offsets, p, &rows[0], x + (size_t)k * FLOATS, last, is_plain);
        if (BLOCKS > 1 || !k) fetch_taps(p->ahead + (uintptr_t)(intptr_t)(k * p->strides[1]), offsets[0]);
        bilinear(values[k], p, offsets, positions, channels, is_plain);
    }
    EACH(c, channels) packed[c] = v_pack_rounded(PX_U8, values[0][c], values[1][c], 6);
}

/* `is_plain` means that pixels are one byte apart and the plane is not subsampled. With an odd height, the
 * last row is computed twice. */
PX_INLINE void sample_windows(const px_sampling_job *job, int channels, bool is_plain, bool may_have_maps) {
    const picker p = picker_of(job, channels);
    const px_view samples = job->samples;
    const px_next_maps next_maps = job->next_maps;
    const size_t width = job->width, whole = job->has_slack ? width : width - width % V_BYTES;
    for (size_t y = 0; y < job->height; y += 2) {
        row rows[2];
        char *targets[2];
        EACH(j, 2) {
            const size_t at = PX_MIN(y + (size_t)j, job->height - 1);
            rows[j] = row_of(job->positions, at, job->plane->grid.add);
            targets[j] = samples.data + (ptrdiff_t)at * samples.row_stride;
        }
        for (size_t x = 0; x < width; x += V_BYTES) {
            vec halves[2][2], v[MOST_CHANNELS];
            EACH(j, may_have_maps ? 2 : 0) fetch_maps(&next_maps, y + (size_t)j, x, V_BYTES);
            sample_half(halves[0], &p, rows, x, width - 1, channels, is_plain);
            if (x + SHORTS < width)
                sample_half(halves[1], &p, rows, x + SHORTS, width - 1, channels, is_plain);
            else
                EACH(c, channels) halves[1][c] = halves[0][c];
            UNROLLED(j, 2) {
                EACH(c, channels)
                    v[c] = v_order4(j ? v_odd(4, halves[0][c], halves[1][c])
                                      : v_even(4, halves[0][c], halves[1][c]));
                store_channels(targets[j], x, &samples, v, channels, x < whole ? 0 : width - x);
            }
        }
    }
}

PX_NOINLINE void plain_windows(const px_sampling_job *job) {
    /* Even the test for maps would slow this short loop down. */
    if (job->next_maps.row_bytes)
        sample_windows(job, 1, true, true);
    else
        sample_windows(job, 1, true, false);
}
PX_NOINLINE void windows_of_one(const px_sampling_job *job) { sample_windows(job, 1, false, true); }
PX_NOINLINE void windows_of_two(const px_sampling_job *job) { sample_windows(job, 2, false, true); }

static void windows(const px_sampling_job *job) {
    const px_plane *plane = job->plane;
    const bool is_plain = plane->view.pixel_stride == 1 && !plane->grid.shift[0] && !plane->grid.shift[1];
    PX_REQUIRE(plane->channels <= 2 && job->window->rows <= MOST_ROWS);
    (plane->channels == 2 ? windows_of_two : is_plain ? plain_windows : windows_of_one)(job);
}

INSTALLER(warp_windows) {
    /* Emulated shuffles cost more than the loads that they save. */
    if (V_UNROLLS) table->warp.windows = windows, table->warp.most_window_rows = MOST_ROWS;
}
