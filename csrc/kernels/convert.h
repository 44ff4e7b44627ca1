/* Conversions between the lane types and float32. */

PX_INLINE vec round_by(px_rounding rounding, vec v) {
    if (rounding == PX_TO_ZERO) return vf_truncate(v);
    vec nearest = vf_round(v);
    if (rounding == PX_NEAREST_EVEN) return nearest;
    vmask tie_went_down = vf_equal(vf_sub(v, vf_from_int(nearest)), vf_splat(0.5f));
    return v_select(tie_went_down, v_add(4, nearest, v_splat32(1)), nearest);
}

/* Stores any floats: an integer type takes them as px_quantizer says, once they are scaled. */
PX_INLINE void store_quantized(px_type type, char *to, vec v[], int vectors, size_t part,
                               px_rounding rounding, int32_t zero_point) {
    if (px_is_float(type)) {
        store_floats(type, to, v, vectors, part);
        return;
    }
    /* Instruction sets disagree on converting NaN and huge values; packing saturates the rest. */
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

PX_INLINE void to_float(px_type type, float *target, const char *source, size_t count, int32_t zero_point) {
    vec v[4];
    SWEEP(count, FLOATS, 4, true, {
        load_floats(type, v, vectors, source + at * px_width(type), part, zero_point);
        store_floats(PX_F32, (char *)(target + at), v, vectors, part);
    });
}

PX_INLINE void from_float(px_type type, char *target, const float *source, size_t count,
                          px_quantizer quantizer) {
    const vec scale = vf_splat((float)quantizer.scale);
    vec v[4];
    SWEEP(count, FLOATS, 4, true, {
        load_floats(PX_F32, v, vectors, (const char *)(source + at), part, 0);
        if (!px_is_float(type)) EACH(k, vectors) v[k] = vf_mul(v[k], scale);
        store_quantized(type, target + at * px_width(type), v, vectors, part, quantizer.rounding,
                        quantizer.zero_point);
    });
}

PX_INLINE void normalise(px_type type, char *target, const char *source, size_t count, px_affine affine,
                         bool uniform) {
    const float *gain = affine.gain, *offset = affine.offset;
    const vec snap = vf_splat(affine.snap);
    vec v[4], gains[4], offsets[4];
    EACH(k, 4) gains[k] = vf_splat(gain[0]), offsets[k] = vf_splat(offset[0]);
    SWEEP(count, FLOATS, 4, true, {
        load_floats(type, v, vectors, source + at * px_width(type), part, 0);
        if (!uniform) {
            load_floats(PX_F32, gains, vectors, (const char *)(gain + at), part, 0);
            load_floats(PX_F32, offsets, vectors, (const char *)(offset + at), part, 0);
        }
        if (type == PX_F32) EACH(k, vectors) v[k] = vf_sub(vf_add(v[k], snap), snap);
        EACH(k, vectors) v[k] = vf_add(vf_mul(v[k], gains[k]), offsets[k]);
        store_floats(PX_F32, target + 4 * at, v, vectors, part);
        fetch_ahead(target + 4 * at, (size_t)vectors * V_BYTES, STREAM_AHEAD);
    });
}

/* One shuffle both picks the channel and widens it. */
static void normalise_channel(char *target, const char *source, size_t pixels, size_t channels,
                              px_affine affine) {
    enum { GROUP_PIXELS = V_GATHER_BYTES / 4 };
    uint32_t picks[FLOATS];
    int32_t offsets[GATHER_GROUPS];
    EACH(i, FLOATS) picks[i] = 0x80808000 + (uint32_t)(i % GROUP_PIXELS) * (uint32_t)channels;
    EACH(group, GATHER_GROUPS) offsets[group] = group * GROUP_PIXELS * (int32_t)channels;
    const vec shuffle = v_load(picks), gain = vf_splat(*affine.gain), offset = vf_splat(*affine.offset);
    SWEEP(pixels, FLOATS, 4, true, {
        vec v[4];
        EACH(k, vectors) {
            v[k] = v_gather(true, v_zero(), source + (at + k * FLOATS) * channels, offsets, shuffle);
            v[k] = vf_add(vf_mul(vf_from_int(v[k]), gain), offset);
        }
        store_floats(PX_F32, target + 4 * at, v, vectors, part);
        fetch_ahead(target + 4 * at, (size_t)vectors * V_BYTES, STREAM_AHEAD);
    });
}

#define TO_FLOAT(suffix, type)                                                                               \
    static void to_float_##suffix(float *target, const char *source, size_t count, int32_t zero_point) {     \
        to_float(type, target, source, count, zero_point);                                                   \
    }
FOR_INTEGER_TYPES(TO_FLOAT)
TO_FLOAT(f16, PX_F16)
#define to_float_f32 NULL

#define CONVERSIONS(suffix, type)                                                                            \
    static void from_float_##suffix(char *target, const float *source, size_t count,                         \
                                    const px_quantizer *quantizer) {                                         \
        from_float(type, target, source, count, *quantizer);                                                 \
    }                                                                                                        \
    static void normalise_##suffix(char *target, const char *source, size_t count, px_affine affine) {       \
        if (affine.uniform)                                                                                  \
            normalise(type, target, source, count, affine, true);                                            \
        else                                                                                                 \
            normalise(type, target, source, count, affine, false);                                           \
    }
FOR_LANE_TYPES(CONVERSIONS)

#define TO_INT16(suffix, type)                                                                               \
    static void to_int16_##suffix(char *target, const char *source, size_t count) {                          \
        SWEEP(count, V_BYTES, 1, true, {                                                                     \
            vec v = load(source + at, V_BYTES, part);                                                        \
            store_zipped(target + 2 * at, v_widen(type, v, 0), v_widen(type, v, 1), 2 * part);               \
        });                                                                                                  \
    }
FOR_BYTE_TYPES(TO_INT16)
