/* What the kernels that convert a frame's colours share: loading its planes, and the sums of px_conversion.
 *
 * A step takes V_BYTES pixels, as two halves with 16-bit lanes. The halves of 8-bit planes are in the order
 * of v_widen, and those of deep planes are in the order of memory. */
#ifndef PX_FRAME_ROWS_H
#define PX_FRAME_ROWS_H

#include "lanes.h"

typedef struct {
    vec gain, bias, own[2], green[2];
    /* These two are for deep planes. Index 0 is for luma, and index 1 for chroma. */
    vec largest[2];
    int spare_bits[2];
} factors;

/* A kernel is compiled for each way in which the planes can lie. */
typedef struct {
    bool deep, paired;
} storage;

#define EACH_ROW(row) for (; (row).count; next_row(&(row)))

PX_INLINE factors factors_of(const px_colours *colours, const px_frame_rows *row) {
    factors k = {.gain = v_splat16(colours->gain), .bias = v_splat16(colours->bias)};
    EACH(i, 2) {
        k.own[i] = v_splat16(colours->own[i]), k.green[i] = v_splat16(colours->green[i]);
        k.spare_bits[i] = row->spare_bits[i], k.largest[i] = v_splat16(PX_LARGEST_DEEP >> row->spare_bits[i]);
    }
    return k;
}

PX_INLINE void next_row(px_frame_rows *row) {
    EACH(i, 3) row->targets[i] += row->target_stride;
    EACH(i, 2) row->chroma[i] += row->chroma_stride;
    row->luma += row->luma_stride, row->count--;
}

/* Clamps deep samples to their range, and shifts them up to the top of their 16-bit lanes. */
PX_INLINE vec at_top(const factors *k, vec samples, bool is_chroma) {
    return v_shl(2, v_min(PX_U16, samples, k->largest[is_chroma]), k->spare_bits[is_chroma]);
}

/* Luma may be read from the frame itself, so no byte past the row is touched. */
PX_INLINE void load_luma(vec y[2], storage s, const factors *k, const px_frame_rows *row, size_t at,
                         size_t part) {
    if (s.deep) {
        EACH(half, 2) y[half] = v_shr(2, at_top(k, load_nth(row->luma + 2 * at, half, 2 * part), false), 1);
    } else {
        const vec bytes = load(row->luma + at, V_BYTES, part);
        EACH(half, 2) y[half] = v_shl(2, v_widen(PX_U8, bytes, half), 7);
    }
}

PX_INLINE vec high_bytes(vec bytes, int half) {
    return half ? v_zip_hi(1, v_zero(), bytes) : v_zip_lo(1, v_zero(), bytes);
}

/* Loads 256 * (c - 128) of both chroma planes. */
PX_INLINE void load_chroma(vec c[2], storage s, const factors *k, const px_frame_rows *row, size_t at,
                           int half) {
    const vec middle = v_splat(1, 0x80);
    if (s.deep) {
        const size_t first = at + (size_t)half * SHORTS;
        vec v[2];
        EACH(i, 2)
            v[i] = v_load(s.paired ? row->chroma[0] + 4 * first + i * V_BYTES : row->chroma[i] + 2 * first);
        EACH(i, 2) {
            c[i] = s.paired ? v_order2(i ? v_odd(2, v[0], v[1]) : v_even(2, v[0], v[1])) : v[i];
            c[i] = v_xor(at_top(k, c[i], true), v_splat16(0x8000));
        }
    } else if (s.paired) {
        const vec both = v_xor(v_load_blocks(row->chroma[0] + 2 * at + 16 * half, 32), middle);
        c[0] = v_shl(2, both, 8), c[1] = v_and(both, v_splat16(0xff00));
    } else {
        EACH(i, 2) c[i] = high_bytes(v_xor(v_load(row->chroma[i] + at), middle), half);
    }
}

PX_INLINE vec scaled_luma(const factors *k, vec y) { return v_add(2, v_mul_q15(y, k->gain), k->bias); }

/* Gives luma + chroma for each channel and half. */
PX_INLINE void yuv_sums(vec sums[3][2], storage s, const factors *k, const px_frame_rows *row, size_t at,
                        size_t part) {
    vec y[2], c[2];
    load_luma(y, s, k, row, at, part);
    EACH(half, 2) {
        const vec luma = scaled_luma(k, y[half]);
        load_chroma(c, s, k, row, at, half);
        /* A sum that saturates is far past 255 already. */
        EACH(i, 2) sums[2 * i][half] = v_add_saturated16(luma, v_mul_q15(c[i], k->own[i]));
        sums[1][half] = v_add(2, luma, v_add(2, v_mul_q15(c[0], k->green[0]), v_mul_q15(c[1], k->green[1])));
    }
}

/* Computes PX_GREY on 16-bit lanes. `others` holds the other two channels, each minus green. */
PX_INLINE vec grey_of(vec green, const vec others[2], vec weights) {
    vec sums[2] = {v_splat32(1 << 15), v_splat32(1 << 15)};
    v_dot_i16(sums, others[0], others[1], weights);
    return v_add(2, green, v_pack(PX_I16, v_sar(4, sums[0], 16), v_sar(4, sums[1], 16)));
}

PX_INLINE void store_pixels(char *to, vec first, vec second, vec third, size_t part) {
    char short_row[3 * V_BYTES];
    v_store_triples(part ? short_row : to, first, second, third);
    if (part) memcpy(to, short_row, 3 * part);
}

#endif
