/* These kernels find where a warp's outputs lie in the source, and from that their taps. */
#include "kernels/warp.h"

typedef struct {
    vec low[2], high[2];
} box;

PX_INLINE box box_of(const px_position_box *w, bool as_floats) {
    box made;
    EACH(axis, 2) {
        made.low[axis] = as_floats ? vf_splat((float)w->low[axis]) : v_splat32(w->low[axis]);
        made.high[axis] = as_floats ? vf_splat((float)w->high[axis]) : v_splat32(w->high[axis]);
    }
    return made;
}

PX_INLINE vec clamp_floats(vec v, const box *w, int axis) {
    return vf_min(v_select(vf_less(w->low[axis], v), v, w->low[axis]), w->high[axis]);
}

PX_INLINE vec clamp_integers(vec v, const box *w, int axis) {
    return v_min(PX_I32, v_max(PX_I32, v, w->low[axis]), w->high[axis]);
}

/* A loop over a block of outputs, two vectors at a time. The body sees the step's column `x`, its row `y`,
 * and its index `at` in a dense block. `for_row` runs at the start of each row. A row's last step may write
 * into the next row, which then overwrites that. */
#define EACH_STEP(width, height, for_row, ...)                                                               \
    for (size_t y = 0; y < (height); y++) {                                                                  \
        for_row;                                                                                             \
        for (size_t x = 0; x < (width); x += SHORTS) {                                                       \
            const size_t at = y * (width) + x;                                                               \
            __VA_ARGS__;                                                                                     \
        }                                                                                                    \
    }

PX_INLINE void project_rows(px_dense_positions made, const px_projection p, const px_position_box *limits) {
    const box w = box_of(limits ? limits : &(px_position_box){{0}, {0}}, true);
    vec terms[3], sums[3][2];
    EACH_STEP(p.width, p.height, EACH(i, 3) terms[i] = vf_splat(p.slopes[i] * (p.first_dy + (float)y)), {
        EACH(i, 3) v_load_two(sums[i], p.columns[i] + x);
        EACH(k, 2) {
            const vec reciprocal = vf_div(vf_splat(1), vf_add(sums[2][k], terms[2]));
            EACH(axis, 2) {
                const vec v = vf_mul(vf_add(sums[axis][k], terms[axis]), reciprocal);
                sums[axis][k] = vf_round(limits ? clamp_floats(v, &w, axis) : v);
            }
        }
        EACH(axis, 2) v_store_two(made.of[axis] + at, sums[axis]);
    })
}

static void project(px_dense_positions made, const px_projection *projection, const px_position_box *limits) {
    if (limits)
        project_rows(made, *projection, limits);
    else
        project_rows(made, *projection, NULL);
}

PX_INLINE void read_rows(px_dense_positions made, const float *const maps[2], size_t stride, size_t width,
                         size_t height, const px_position_box *limits) {
    const box w = box_of(limits ? limits : &(px_position_box){{0}, {0}}, true);
    const float *rows[2];
    vec v[2];
    EACH_STEP(
        width, height, EACH(axis, 2) rows[axis] = maps[axis] + y * stride, EACH(axis, 2) {
            v_load_two(v, rows[axis] + x);
            EACH(k, 2) {
                const vec scaled = vf_mul(v[k], vf_splat(PX_PIXEL));
                v[k] = vf_truncate(limits ? clamp_floats(scaled, &w, axis) : scaled);
            }
            v_store_two(made.of[axis] + at, v);
        })
}

static void read_maps(px_dense_positions made, const float *const maps[2], size_t stride, size_t width,
                      size_t height, const px_position_box *limits) {
    if (limits)
        read_rows(made, maps, stride, width, height, limits);
    else
        read_rows(made, maps, stride, width, height, NULL);
}

static void confine(px_dense_positions made, uint8_t *places, const px_positions *positions,
                    const px_position_box *inside, const px_position_box *reach) {
    const px_positions p = *positions;
    const box inner = box_of(inside, false), outer = box_of(reach, false);
    const int32_t unmoved[2] = {0, 0};
    const vec one = v_splat32(1);
    row r;
    EACH_STEP(p.width, p.height, r = row_of(&p, y, unmoved), {
        vec moved[2] = {v_zero(), v_zero()}, beyond[2] = {v_zero(), v_zero()}, v[2], confined[2];
        EACH(axis, 2) {
            load_positions(v, &r, axis, x);
            EACH(k, 2) {
                confined[k] = clamp_integers(v[k], &inner, axis);
                moved[k] = v_or(moved[k], v_xor(v[k], confined[k]));
                beyond[k] = v_or(beyond[k], v_xor(v[k], clamp_integers(v[k], &outer, axis)));
            }
            v_store_two(made.of[axis] + at, confined);
        }
        EACH(k, 2) v[k] = v_add(4, v_min(PX_U32, moved[k], one), v_min(PX_U32, beyond[k], one));
        const vec shorts = v_pack(PX_I16, v[0], v[1]);
        v_store_half(places + at, v_order4(v_pack(PX_U8, shorts, shorts)));
    })
}

/* If both strides fit int16, one cheap multiply-add gives an offset from both axes. */
PX_INLINE bool has_short_strides(const px_plane *plane) {
    const px_view *v = &plane->view;
    return v->pixel_stride == (int16_t)v->pixel_stride && v->row_stride == (int16_t)v->row_stride;
}

PX_INLINE void store_offsets(int32_t *to, const vec x[2], const vec y[2], const vec strides[2],
                             bool are_short) {
    vec offsets[2];
    if (are_short)
        v_dot_high16(offsets, x, y, v_zip_lo(2, strides[0], strides[1]));
    else
        EACH(k, 2)
            offsets[k] = v_add(4, v_mul_low32(v_sar(4, x[k], 16), strides[0]),
                               v_mul_low32(v_sar(4, y[k], 16), strides[1]));
    v_store_two(to, offsets);
}

PX_INLINE void splat_strides(vec strides[2], const px_plane *plane, bool are_short) {
    strides[0] = v_splat(are_short ? 2 : 4, (uint64_t)plane->view.pixel_stride);
    strides[1] = v_splat(are_short ? 2 : 4, (uint64_t)plane->view.row_stride);
}

PX_INLINE void locate_rows(px_warp_taps taps, const px_positions p, const px_plane *plane, int shift,
                           int32_t mask, bool short_strides) {
    const px_plane_grid grid = plane->grid;
    vec strides[2], v[2][2];
    row r;
    splat_strides(strides, plane, short_strides);
    EACH_STEP(p.width, p.height, r = row_of(&p, y, grid.add), {
        EACH(axis, 2) {
            load_positions(v[axis], &r, axis, x);
            EACH(k, 2) v[axis][k] = v_sar(4, v[axis][k], grid.shift[axis]);
        }
        store_offsets(taps.offsets + at, v[0], v[1], strides, short_strides);
        if (mask)
            EACH(axis, 2) {
                EACH(k, 2) v[axis][k] = v_and(v_shr(4, v[axis][k], shift), v_splat32(mask));
                v_store_two(taps.fractions[axis] + at, v[axis]);
            }
    })
}

static void locate(px_warp_taps taps, const px_positions *positions, const px_plane *plane, int shift,
                   int32_t mask) {
    if (has_short_strides(plane))
        locate_rows(taps, *positions, plane, shift, mask, true);
    else
        locate_rows(taps, *positions, plane, shift, mask, false);
}

/* Replicates the border by clamping positions to 0..last, and returns their fractions. The last pixel is
 * expressed as the pixel before it plus a fraction of 1, so that both taps lie inside the plane. */
PX_INLINE vec replicate(vec v[2], vec last) {
    vec fractions[2];
    EACH(k, 2) {
        const vec clamped = v_and(v_min(PX_I32, v_max(PX_I32, v[k], v_zero()), last), v_splat32(~3));
        v[k] = v_and(v_min(PX_I32, clamped, v_sub(4, last, v_splat32(1))), v_splat32(-PX_PIXEL));
        fractions[k] = v_sar(4, v_sub(4, v[k], clamped), 1);
    }
    return v_pack(PX_I16, fractions[0], fractions[1]);
}

PX_INLINE void locate_pairs_in_rows(px_warp_taps taps, const px_positions p, const px_plane *plane,
                                    bool shifts, bool replicates, bool short_strides) {
    const px_plane_grid grid = plane->grid;
    vec strides[2], last[2], v[2][2];
    row r;
    splat_strides(strides, plane, short_strides);
    EACH(axis, 2) last[axis] = v_splat32((plane->size[axis] - 1) * PX_PIXEL);
    EACH_STEP(p.width, p.height, r = row_of(&p, y, grid.add), {
        vec fractions[2];
        EACH(axis, 2) {
            load_positions(v[axis], &r, axis, x);
            if (shifts)
                EACH(k, 2) v[axis][k] = v_sar(4, v[axis][k], grid.shift[axis]);
            fractions[axis] = replicates ? replicate(v[axis], last[axis])
                                         : byte_fractions(v_even(2, v[axis][0], v[axis][1]));
        }
        EACH(axis, 2) v_store((int16_t *)taps.fractions[axis] + at, v_order2(fractions[axis]));
        store_offsets(taps.offsets + at, v[0], v[1], strides, short_strides);
    })
}

static void locate_pairs(px_warp_taps taps, const px_positions *positions, const px_plane *plane,
                         bool replicates) {
    if (!has_short_strides(plane))
        locate_pairs_in_rows(taps, *positions, plane, true, true, false);
    else if (replicates)
        locate_pairs_in_rows(taps, *positions, plane, true, true, true);
    else if (plane->grid.shift[0] || plane->grid.shift[1])
        locate_pairs_in_rows(taps, *positions, plane, true, false, true);
    else
        locate_pairs_in_rows(taps, *positions, plane, false, false, true);
}

INSTALLER(warp_positions) {
    table->warp.project = project, table->warp.read_maps = read_maps, table->warp.confine = confine;
    table->warp.locate = locate, table->warp.locate_pairs = locate_pairs;
}
