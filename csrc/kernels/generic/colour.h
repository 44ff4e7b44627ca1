/* These kernels convert an SDR frame's resampled planes to colours. px_conversion gives the arithmetic. */
#include "kernels/frame_rows.h"

PX_INLINE vec to_levels(storage s, const vec v[2]) {
    const vec bytes = v_pack(PX_U8, v_sar(2, v[0], 6), v_sar(2, v[1], 6));
    return s.deep ? v_order2(bytes) : bytes;
}

PX_INLINE void yuv_pixels(vec channels[3], storage s, const factors *k, const px_frame_rows *row, size_t at,
                          size_t part) {
    vec sums[3][2];
    yuv_sums(sums, s, k, row, at, part);
    EACH(i, 3) channels[i] = to_levels(s, sums[i]);
}

PX_INLINE void yuv_to_planes(storage s, const factors k, px_frame_rows row) {
    char *const first = row.targets[0];
    if (row.swapped) row.targets[0] = row.targets[2], row.targets[2] = first;
    vec v[3];
    EACH_ROW(row)
        FOR_VECTORS(at, vectors, part, row.pixels, V_BYTES, 1, OVERLAPPING_TAIL, {
            yuv_pixels(v, s, &k, &row, at, part);
            EACH(i, 3) store(row.targets[i] + at, v[i], V_BYTES, part);
        });
}

PX_INLINE void yuv_to_pixels(storage s, const factors k, px_frame_rows row, bool swapped) {
    const size_t width = s.deep ? 2 : 1;
    vec v[3];
    EACH_ROW(row)
        FOR_VECTORS(at, vectors, part, row.pixels, V_BYTES, 1, OVERLAPPING_TAIL, {
            char *to = row.targets[0] + 3 * at;
            yuv_pixels(v, s, &k, &row, at, part);
            store_pixels(to, v[2 * swapped], v[1], v[2 - 2 * swapped], part);
            fetch_ahead(to, 3 * V_BYTES, STREAM_AHEAD);
            fetch_ahead(row.luma + width * at, width * V_BYTES, STREAM_AHEAD);
        });
}

PX_INLINE void convert_yuv(storage s, const factors *k, const px_frame_rows *row) {
    if (!row->packed)
        yuv_to_planes(s, *k, *row);
    else if (row->swapped)
        yuv_to_pixels(s, *k, *row, true);
    else
        yuv_to_pixels(s, *k, *row, false);
}

PX_INLINE void convert_luma(storage s, const factors k, px_frame_rows row) {
    vec v[2];
    EACH_ROW(row)
        FOR_VECTORS(at, vectors, part, row.pixels, V_BYTES, 1, OVERLAPPING_TAIL, {
            load_luma(v, s, &k, &row, at, part);
            EACH(half, 2) v[half] = scaled_luma(&k, v[half]);
            store(row.targets[0] + at, to_levels(s, v), V_BYTES, part);
        });
}

PX_INLINE void convert_to_grey(const factors *k, px_frame_rows row, bool paired) {
    const vec weights = v_zip_lo(2, k->own[0], k->own[1]);
    vec v[2], c[2];
    EACH_ROW(row)
        FOR_VECTORS(at, vectors, part, row.pixels, V_BYTES, 1, OVERLAPPING_TAIL, {
            EACH(half, 2) {
                const vec green = v_widen(PX_U8, load(row.luma + at, V_BYTES, part), half);
                load_chroma(c, (storage){false, paired}, k, &row, at, half);
                EACH(i, 2) c[i] = v_sub(2, v_sar(2, c[i], 8), v_sub(2, green, v_splat16(128)));
                v[half] = grey_of(green, c, weights);
            }
            store(row.targets[0] + at, v_pack(PX_U8, v[0], v[1]), V_BYTES, part);
        });
}

PX_INLINE void convert(bool deep, const px_colours *colours, const px_frame_rows *row) {
    const factors k = factors_of(colours, row);
    PX_REQUIRE(colours->conversion != PX_NO_CONVERSION && colours->transfer == PX_SDR);
    if (colours->conversion == PX_LUMA)
        convert_luma((storage){deep, false}, k, *row);
    else if (!deep && colours->conversion == PX_GREY)
        convert_to_grey(&k, *row, row->paired);
    else if (row->paired)
        convert_yuv((storage){deep, true}, &k, row);
    else
        convert_yuv((storage){deep, false}, &k, row);
}

static void convert_bytes(const px_colours *colours, const px_frame_rows *row) {
    convert(false, colours, row);
}
static void convert_deep(const px_colours *colours, const px_frame_rows *row) { convert(true, colours, row); }

INSTALLER(colour) {
    table->image.convert_colours[false] = convert_bytes, table->image.convert_colours[true] = convert_deep;
}
