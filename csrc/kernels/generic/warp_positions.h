/* Where a warp's outputs lie in the source, and from that their taps. */
#include "kernels/lanes.h"

typedef struct {
    vec low[2], high[2];
} window;

PX_INLINE window window_of(const px_position_box *w, bool as_floats) {
    window made;
    EACH(axis, 2) {
        made.low[axis] = as_floats ? vf_splat((float)w->low[axis]) : v_splat32(w->low[axis]);
        made.high[axis] = as_floats ? vf_splat((float)w->high[axis]) : v_splat32(w->high[axis]);
    }
    return made;
}

PX_INLINE vec clamp_floats(vec v, const window *w, int axis) {
    return vf_min(v_select(vf_less(w->low[axis], v), v, w->low[axis]), w->high[axis]);
}

PX_INLINE vec clamp_integers(vec v, const window *w, int axis) {
    return v_min(PX_I32, v_max(PX_I32, v, w->low[axis]), w->high[axis]);
}

/* Runs the body for `count` vectors at a time, which start at column x of row y, and at `at` of a dense
 * block. The end of a row spills into the next, which then overwrites it. */
#define EACH_STEP(width, height, count, for_row, ...)                                                        \
    for (size_t y = 0; y < (height); y++) {                                                                  \
        for_row;                                                                                             \
        for (size_t x = 0; x < (width); x += (count) * FLOATS) {                                             \
            const size_t at = y * (width) + x;                                                               \
            __VA_ARGS__;                                                                                     \
        }                                                                                                    \
    }

PX_INLINE void project_rows(px_dense_positions made, const px_projection p, const px_position_box *limits) {
    const window w = window_of(limits ? limits : &(px_position_box){{0}, {0}}, true);
    vec terms[3], sums[3];
    EACH_STEP(p.width, p.height, 2, EACH(i, 3) terms[i] = vf_splat(p.slopes[i] * (p.first_dy + (float)y)), {
        EACH(k, 2) {
            EACH(i, 3) sums[i] = vf_add(v_load(p.columns[i] + x + k * FLOATS), terms[i]);
            const vec reciprocal = vf_div(vf_splat(1), sums[2]);
            EACH(axis, 2) {
        const vec v = vf_mul(sums[axis], reciprocal);
        v_store(made.of[axis] + at + k * FLOATS, vf_round(limits ? clamp_floats(v, &w, axis) : v));
            }
}
})
}

static void project(px_dense_positions made, const px_projection *projection, const px_position_box *limits) {
    if (limits)
        project_rows(made, *projection, limits);
    else
        project_rows(made, *projection, NULL);
}

PX_INLINE void read_map(int32_t *made, const float *map, size_t stride, size_t width, size_t height,
                        const window *w, int axis) {
    EACH_STEP(
        width, height, 2, (void)0, EACH(k, 2) {
            const vec v = vf_mul(v_load(map + y * stride + x + k * FLOATS), vf_splat(PX_PIXEL));
            v_store(made + at + k * FLOATS, vf_truncate(w ? clamp_floats(v, w, axis) : v));
        })
}

static void read_maps(px_dense_positions made, const float *const maps[2], size_t stride, size_t width,
                      size_t height, const px_position_box *limits) {
    EACH(axis, 2) {
        if (limits) {
            const window w = window_of(limits, true);
            read_map(made.of[axis], maps[axis], stride, width, height, &w, axis);
        } else {
            read_map(made.of[axis], maps[axis], stride, width, height, NULL, axis);
        }
    }
}

/* What the outputs of one row share. */
typedef struct {
    const int32_t *columns[2];
    vec terms[2];
} row;

PX_INLINE row row_of(const px_positions *p, size_t y, const int32_t add[2]) {
    row made;
    EACH(axis, 2) {
        made.columns[axis] = p->columns[axis] + y * p->stride;
        made.terms[axis] = v_splat(4, (uint32_t)p->rows[axis][y] + (uint32_t)add[axis]);
    }
    return made;
}

PX_INLINE vec position_at(const row *r, int axis, size_t x) {
    return v_add(4, v_load(r->columns[axis] + x), r->terms[axis]);
}

static void confine(px_dense_positions made, uint8_t *places, const px_positions *positions,
                    const px_position_box *inside, const px_position_box *near) {
    const px_positions p = *positions;
    const window inner = window_of(inside, false), outer = window_of(near, false);
    const int32_t unmoved[2] = {0, 0};
    row r;
    EACH_STEP(p.width, p.height, 1, r = row_of(&p, y, unmoved), {
        vec moved = v_zero(), far = v_zero();
        EACH(axis, 2) {
            const vec v = position_at(&r, axis, x), confined = clamp_integers(v, &inner, axis);
            v_store(made.of[axis] + at, confined);
            moved = v_or(moved, v_xor(v, confined)),
            far = v_or(far, v_xor(v, clamp_integers(v, &outer, axis)));
        }
        const vec one = v_splat32(1), place = v_add(4, v_min(PX_U32, moved, one), v_min(PX_U32, far, one));
        store_integers(PX_U8, (char *)places + at, &place, 1, 0);
    })
}

/* Strides of 16 bits take one cheap multiplication for both axes. */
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
    EACH(k, 2) v_store(to + k * FLOATS, offsets[k]);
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
    EACH_STEP(p.width, p.height, 2, r = row_of(&p, y, grid.add), {
        EACH(axis, 2)
            EACH(k, 2) v[axis][k] = v_sar(4, position_at(&r, axis, x + k * FLOATS), grid.shift[axis]);
        store_offsets(taps.offsets + at, v[0], v[1], strides, short_strides);
        if (mask)
            EACH(axis, 2)
                EACH(k, 2)
                    v_store(taps.fractions[axis] + at + k * FLOATS,
                            v_and(v_shr(4, v[axis][k], shift), v_splat32(mask)));
    })
}

static void locate(px_warp_taps taps, const px_positions *positions, const px_plane *plane, int shift,
                   int32_t mask) {
    if (has_short_strides(plane))
        locate_rows(taps, *positions, plane, shift, mask, true);
    else
        locate_rows(taps, *positions, plane, shift, mask, false);
}

/* Replicating the edge is the same as clamping to the last pixel. That one is reached from the pixel before
 * it, with a whole fraction, so that both taps are inside. */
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
    EACH_STEP(p.width, p.height, 2, r = row_of(&p, y, grid.add), {
        vec fractions[2];
        EACH(axis, 2) {
            EACH(k, 2) v[axis][k] = position_at(&r, axis, x + k * FLOATS);
            if (shifts)
                EACH(k, 2) v[axis][k] = v_sar(4, v[axis][k], grid.shift[axis]);
            fractions[axis] = replicates
                                  ? replicate(v[axis], last[axis])
                                  : v_minus_half16(v_and(v_even(2, v[axis][0], v[axis][1]), v_splat16(~3)));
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
