/* The vector kernels of warps share these helpers, which read positions, and blend and store uint8. */
#ifndef PX_KERNELS_WARP_H
#define PX_KERNELS_WARP_H

#include "lanes.h"
#include "platform.h"

enum { BLOCKS = V_BYTES / 16, MOST_CHANNELS = 4 };

/* This is EACH with forced unrolling. If a long body indexes an array of vectors, compilers would otherwise
 * keep the loop, and so keep the vectors in memory. */
#if defined(__GNUC__) && defined(V_REGISTER)
#define UNROLLED(k, n) PX_PRAGMA(GCC unroll 16) EACH(k, n)
#else
#define UNROLLED EACH
#endif

/* Prefetches the memory at that offset from `ahead`. The address need not be valid. */
PX_INLINE void fetch_taps(uintptr_t ahead, int32_t offset) {
    v_prefetch((const void *)(ahead + (uintptr_t)(intptr_t)offset));
}

/* Prefetches the maps of the block below, for `columns` outputs from column x of row y. */
PX_INLINE void fetch_maps(const px_next_maps *maps, size_t y, size_t x, size_t columns) {
    if (maps->row_bytes)
        EACH(axis, 2)
            fetch_ahead((const char *)maps->of[axis], columns * sizeof(float),
                        y * maps->row_bytes + x * sizeof(float));
}

/* ---- Positions ---- */

/* These are the terms that give the positions of one row of outputs. */
typedef struct {
    const int32_t *columns[2];
    uint32_t constants[2];
    vec terms[2]; /* These hold `constants` in every lane. */
} row;

PX_INLINE row row_of(const px_positions *p, size_t y, const int32_t add[2]) {
    row made;
    EACH(axis, 2) {
        made.columns[axis] = p->columns[axis] + y * p->stride;
        made.constants[axis] = (uint32_t)p->rows[axis][y] + (uint32_t)add[axis];
        made.terms[axis] = v_splat(4, made.constants[axis]);
    }
    return made;
}

/* Loads the positions of two vectors of outputs, from column x on. */
PX_INLINE void load_positions(vec v[2], const row *r, int axis, size_t x) {
    v_load_two(v, r->columns[axis] + x);
    EACH(k, 2) v[k] = v_add(4, v[k], r->terms[axis]);
}

/* Turns the low 16 bits of positions into the fractions of bilinear uint8, in the form that px_warp_taps
 * describes. */
PX_INLINE vec byte_fractions(vec low) { return v_minus_half16(v_and(low, v_splat16(~3))); }

/* ---- uint8 ---- */

/* The next three interpolate, and return 64 times each value. `drop` is the left tap minus the right one, and
 * a fraction is negated Q15. */
PX_INLINE vec blend_across(vec left, vec drop, vec fraction) {
    return v_add(2, left, v_mul_q15(drop, fraction));
}
PX_INLINE vec blend_pair(vec pair, vec fraction) {
    return blend_across(v_pair_first(PX_U8, pair), v_pair_difference(PX_U8, pair), fraction);
}
PX_INLINE vec blend_down(vec upper, vec lower, vec fraction) {
    return v_add(2, upper, v_mul_q15_down(v_sub(2, upper, lower), fraction));
}

PX_INLINE void store_pixels(char *to, const vec v[MOST_CHANNELS], int channels) {
    if (channels == 2) store_zipped(to, v_zip_lo(1, v[0], v[1]), v_zip_hi(1, v[0], v[1]), 0);
    if (channels == 3) v_store_triples(to, v[0], v[1], v[2]);
    if (channels == 4)
        EACH(half, 2) {
            vec halves[2];
            EACH(k, 2)
                halves[k] = v_zip_blocks(v_zip_lo(1, v[2 * k], v[2 * k + 1]),
                                         v_zip_hi(1, v[2 * k], v[2 * k + 1]), half);
            store_zipped(to + 2 * half * V_BYTES, v_zip_lo(2, halves[0], halves[1]),
                         v_zip_hi(2, halves[0], halves[1]), 0);
        }
}

/* Stores a vector of each channel, or only `part` pixels when that is not zero. */
PX_INLINE void store_channels(char *row, size_t x, const px_view *samples, const vec v[MOST_CHANNELS],
                              int channels, size_t part) {
    char whole[MOST_CHANNELS * V_BYTES];
    if (channels == 1 || samples->pixel_stride == 1) {
        EACH(c, channels) store(row + c * samples->channel_stride + x, v[c], V_BYTES, part);
        return;
    }
    store_pixels(part ? whole : row + x * (size_t)channels, v, channels);
    if (part) memcpy(row + x * (size_t)channels, whole, part * (size_t)channels);
}

#endif
