/* Labels where a resized score passes a threshold. A vector of labels is walked down the rows of a band. */
#include "kernels/cells.h"

/* `marks` holds the label in the columns that may take it. `part` is in bytes. */
PX_INLINE void mark_tile(const px_band band, size_t width, size_t left, size_t part, vec threshold,
                         vec marks) {
    const int vectors = 4 / (int)width;
    vec upper[4], lower[4], passed[4];
    EACH(k, vectors) {
        const column_taps taps = taps_at(&band.x, left + k * FLOATS);
        upper[k] = blend_across(&taps, band.upper, band.x.gap);
        lower[k] = blend_across(&taps, band.lower, band.x.gap);
    }
    char *to = band.target + left * width;
    EACH_ROW(band, to, {
        EACH(k, vectors)
        passed[k] = v_of_mask(vf_less(threshold, single ? upper[k] : blend(upper[k], lower[k], weights)));
        const vec shorts = v_pack(PX_I16, passed[0], passed[1]);
        const vec mask = width == 2 ? v_order2(shorts)
                                    : v_order4(v_pack(PX_I8, shorts, v_pack(PX_I16, passed[2], passed[3])));
        const vec before = load(to, V_BYTES, part);
        store(to, v_where_zero(width, before, v_and(mask, marks), before), V_BYTES, part);
    });
}

PX_INLINE void mark_band(const px_band band, size_t width, float threshold, uint32_t label) {
    const size_t tile = V_BYTES / width;
    /* Tables start at multiples of FLOATS, so the first tile may have columns that it must leave. */
    char ramp[2 * V_BYTES];
    v_store(ramp, v_zero()), v_store(ramp + V_BYTES, v_splat(width, label));
    size_t left = band.begin / FLOATS * FLOATS;
    vec marks = v_load(ramp + V_BYTES - (band.begin - left) * width);
    for (; left + tile <= band.end; left += tile, marks = v_splat(width, label))
        mark_tile(band, width, left, 0, vf_splat(threshold), marks);
    if (left < band.end) mark_tile(band, width, left, (band.end - left) * width, vf_splat(threshold), marks);
}

static void threshold(const px_band *band, float level, uint32_t label) {
    PX_REQUIRE(band->width <= 2);
    if (band->width == 1)
        mark_band(*band, 1, level, label);
    else
        mark_band(*band, 2, level, label);
}

INSTALLER(threshold) { table->masks.threshold = threshold; }
