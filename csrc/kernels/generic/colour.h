/* From a frame's resampled planes to colours. px_conversion gives the arithmetic. */
#include "kernels/lanes.h"

typedef struct {
    vec gain, bias, own[2], green[2];
} factors;

#define EACH_ROW(row) for (; (row).count; next_row(&(row)))

PX_INLINE void next_row(px_frame_rows *row) {
    EACH(i, 3) row->targets[i] += row->target_stride;
    EACH(i, 2) row->chroma[i] += row->chroma_stride;
    row->luma += row->luma_stride, row->count--;
}

/* Luma may be read from the frame itself. */
PX_INLINE vec load_luma(const px_frame_rows *row, size_t at, size_t part) {
    return load(row->luma + at, V_BYTES, part);
}

PX_INLINE vec high_bytes(vec bytes, int half) {
    return half ? v_zip_hi(1, v_zero(), bytes) : v_zip_lo(1, v_zero(), bytes);
}

/* 256 * (c - 128) of both chroma planes, for the pixels that v_widen takes of a vector of luma. */
PX_INLINE void load_chroma(vec c[2], const px_frame_rows *row, size_t at, int half, bool paired) {
    const vec middle = v_splat(1, 0x80);
    if (paired) {
        const vec both = v_xor(v_load_blocks(row->chroma[0] + 2 * at + 16 * half, 32), middle);
        c[0] = v_shl(2, both, 8), c[1] = v_and(both, v_splat16(0xff00));
    } else {
        EACH(i, 2) c[i] = high_bytes(v_xor(v_load(row->chroma[i] + at), middle), half);
    }
}

PX_INLINE vec scaled_luma(const factors *k, vec y, int half) {
    return v_add(2, v_mul_q15(v_shl(2, v_widen(PX_U8, y, half), 7), k->gain), k->bias);
}

PX_INLINE vec to_levels(const vec v[2]) { return v_pack(PX_U8, v_sar(2, v[0], 6), v_sar(2, v[1], 6)); }

PX_INLINE void yuv_pixels(vec channels[3], const factors *k, const px_frame_rows *row, size_t at, size_t part,
                          bool paired) {
    const vec y = load_luma(row, at, part);
    vec sums[3][2], c[2];
    EACH(half, 2) {
        const vec luma = scaled_luma(k, y, half);
        load_chroma(c, row, at, half, paired);
        /* A sum that saturates is far past 255 already. */
        EACH(i, 2) sums[2 * i][half] = v_add_saturated16(luma, v_mul_q15(c[i], k->own[i]));
        sums[1][half] = v_add(2, luma, v_add(2, v_mul_q15(c[0], k->green[0]), v_mul_q15(c[1], k->green[1])));
    }
    EACH(i, 3) channels[i] = to_levels(sums[i]);
}

PX_INLINE void yuv_to_planes(const factors k, px_frame_rows row, bool paired) {
    char *const first = row.targets[0];
    if (row.swapped) row.targets[0] = row.targets[2], row.targets[2] = first;
    vec v[3];
    EACH_ROW(row)
        FOR_VECTORS(at, vectors, part, row.pixels, V_BYTES, 1, OVERLAPPING_TAIL, {
            yuv_pixels(v, &k, &row, at, part, paired);
            EACH(i, 3) store(row.targets[i] + at, v[i], V_BYTES, part);
        });
}

PX_INLINE void yuv_to_pixels(const factors k, px_frame_rows row, bool paired, bool swapped) {
    char short_row[3 * V_BYTES];
    vec v[3];
    EACH_ROW(row)
        FOR_VECTORS(at, vectors, part, row.pixels, V_BYTES, 1, OVERLAPPING_TAIL, {
            char *to = row.targets[0] + 3 * at;
            yuv_pixels(v, &k, &row, at, part, paired);
            v_store_triples(part ? short_row : to, v[2 * swapped], v[1], v[2 - 2 * swapped]);
            if (part) memcpy(to, short_row, 3 * part);
            fetch_ahead(to, 3 * V_BYTES, STREAM_AHEAD), fetch_ahead(row.luma + at, V_BYTES, STREAM_AHEAD);
        });
}

PX_INLINE void convert_yuv(const factors *k, const px_frame_rows *row, bool paired) {
    if (!row->packed)
        yuv_to_planes(*k, *row, paired);
    else if (row->swapped)
        yuv_to_pixels(*k, *row, paired, true);
    else
        yuv_to_pixels(*k, *row, paired, false);
}

static void convert_luma(const factors *k, px_frame_rows row) {
    vec v[2];
    EACH_ROW(row)
        FOR_VECTORS(at, vectors, part, row.pixels, V_BYTES, 1, OVERLAPPING_TAIL, {
            EACH(half, 2) v[half] = scaled_luma(k, load_luma(&row, at, part), half);
            store(row.targets[0] + at, to_levels(v), V_BYTES, part);
        });
}

PX_INLINE void convert_to_grey(const factors *k, px_frame_rows row, bool paired) {
    const vec weights = v_zip_lo(2, k->own[0], k->own[1]);
    vec v[2], c[2];
    EACH_ROW(row)
        FOR_VECTORS(at, vectors, part, row.pixels, V_BYTES, 1, OVERLAPPING_TAIL, {
            EACH(half, 2) {
                const vec green = v_widen(PX_U8, load_luma(&row, at, part), half);
                vec sums[2] = {v_splat32(1 << 15), v_splat32(1 << 15)};
                load_chroma(c, &row, at, half, paired);
                EACH(i, 2) c[i] = v_sub(2, v_sar(2, c[i], 8), v_sub(2, green, v_splat16(128)));
                v_dot_i16(sums, c[0], c[1], weights);
                v[half] = v_add(2, green, v_pack(PX_I16, v_sar(4, sums[0], 16), v_sar(4, sums[1], 16)));
            }
            store(row.targets[0] + at, v_pack(PX_U8, v[0], v[1]), V_BYTES, part);
        });
}

static void convert_colours(const px_colours *colours, const px_frame_rows *row) {
    const factors k = {v_splat16(colours->gain),
                       v_splat16(colours->bias),
                       {v_splat16(colours->own[0]), v_splat16(colours->own[1])},
                       {v_splat16(colours->green[0]), v_splat16(colours->green[1])}};
    PX_REQUIRE(colours->conversion != PX_NO_CONVERSION);
    if (colours->conversion == PX_LUMA)
        convert_luma(&k, *row);
    else if (colours->conversion == PX_GREY)
        convert_to_grey(&k, *row, row->paired);
    else if (row->paired)
        convert_yuv(&k, row, true);
    else
        convert_yuv(&k, row, false);
}

INSTALLER(colour) { table->image.convert_colours = convert_colours; }
