/* These helpers store float32 of any value, even NaN or infinity, as one of the types that have vector
 * kernels. */
#ifndef PX_QUANTIZE_H
#define PX_QUANTIZE_H

#include "lanes.h"

PX_INLINE vec round_by(px_rounding rounding, vec v) {
    if (rounding == PX_TO_ZERO) return vf_truncate(v);
    vec nearest = vf_round(v);
    if (rounding == PX_NEAREST_EVEN) return nearest;
    vmask tie_went_down = vf_equal(vf_sub(v, vf_from_int(nearest)), vf_splat(0.5f));
    return v_select(tie_went_down, v_add(4, nearest, v_splat32(1)), nearest);
}

/* Stores floats of any value. For an integer type they must be scaled already, and are rounded, offset and
 * saturated as px_quantizer describes. */
PX_INLINE void store_quantized(px_type type, char *to, vec v[], int vectors, size_t part,
                               px_rounding rounding, int32_t zero_point) {
    if (px_is_float(type)) {
        store_floats(type, to, v, vectors, part);
        return;
    }
    /* Instruction sets convert NaN and huge values differently, so NaN becomes 0 and the rest are clamped
     * first. Packing then saturates them to the type. */
    EACH(k, vectors) {
        vec bounded = vf_at_most(vf_at_least(v[k], vf_splat(-0x1p20f)), vf_splat(0x1p20f));
        v[k] = v_select(vf_equal(v[k], v[k]), bounded, v_zero());
    }
    if (rounding == PX_NEAREST_EVEN)
        EACH(k, vectors) v[k] = vf_round(v[k]);
    else
        EACH(k, vectors) v[k] = round_by(rounding, v[k]);
    EACH(k, vectors) v[k] = v_add(4, v[k], v_splat32(zero_point));
    store_integers(type, to, v, vectors, part);
}

#endif
