/* These kernels convert between float32 and the other types that have vector kernels, and normalise. */
#include "kernels/quantize.h"

PX_INLINE void to_float(px_type type, float *target, const char *source, size_t count, int32_t zero_point) {
    vec v[4];
    FOR_VECTORS(at, vectors, part, count, FLOATS, 4, OVERLAPPING_TAIL, {
        load_floats(type, v, vectors, source + at * px_width(type), part, zero_point);
        store_floats(PX_F32, (char *)(target + at), v, vectors, part);
    });
}

PX_INLINE void from_float(px_type type, char *target, const float *source, size_t count,
                          px_quantizer quantizer) {
    const vec scale = vf_splat((float)quantizer.scale);
    vec v[4];
    FOR_VECTORS(at, vectors, part, count, FLOATS, 4, OVERLAPPING_TAIL, {
        load_floats(PX_F32, v, vectors, (const char *)(source + at), part, 0);
        if (!px_is_float(type))
            EACH(k, vectors) v[k] = vf_mul(v[k], scale);
        store_quantized(type, target + at * px_width(type), v, vectors, part, quantizer.rounding,
                        quantizer.zero_point);
    });
}

/* Rounds to nearest even. The bfloat16 is the high half of each 32-bit lane. */
PX_INLINE vec round_to_bfloat16(vec v) {
    const vec odd = v_and(v_sar(4, v, 16), v_splat32(1));
    return v_select(vf_equal(v, v), v_add(4, v_add(4, v, v_splat32(0x7fff)), odd), v_splat32(0x7fc00000));
}

static void to_bfloat16(char *target, const float *source, size_t count) {
    FOR_VECTORS(at, vectors, part, count, SHORTS, 2, OVERLAPPING_TAIL, {
        EACH(k, vectors) {
            const size_t first = at + (size_t)k * SHORTS;
            vec v[2];
            EACH(half, 2)
                v[half] = round_to_bfloat16(load_nth((const char *)(source + first), half, 4 * part));
            store(target + 2 * first, v_order2(v_odd(2, v[0], v[1])), V_BYTES, 2 * part);
        }
        fetch_ahead(target + 2 * at, (size_t)vectors * V_BYTES, STREAM_AHEAD);
    });
}

PX_INLINE void normalise(px_type type, char *target, const char *source, size_t count, px_affine affine,
                         bool uniform) {
    const float *gain = affine.gain, *offset = affine.offset;
    const vec snap = vf_splat(affine.snap);
    vec v[4], gains[4], offsets[4];
    EACH(k, 4) gains[k] = vf_splat(gain[0]), offsets[k] = vf_splat(offset[0]);
    FOR_VECTORS(at, vectors, part, count, FLOATS, 4, OVERLAPPING_TAIL, {
        load_floats(type, v, vectors, source + at * px_width(type), part, 0);
        if (!uniform) {
            load_floats(PX_F32, gains, vectors, (const char *)(gain + at), part, 0);
            load_floats(PX_F32, offsets, vectors, (const char *)(offset + at), part, 0);
        }
        if (type == PX_F32)
            EACH(k, vectors) v[k] = vf_sub(vf_add(v[k], snap), snap);
        EACH(k, vectors) v[k] = vf_add(vf_mul(v[k], gains[k]), offsets[k]);
        store_floats(PX_F32, target + 4 * at, v, vectors, part);
        fetch_ahead(target + 4 * at, (size_t)vectors * V_BYTES, STREAM_AHEAD);
    });
}

/* Normalises the first byte of every pixel of `channels` bytes. One shuffle both picks that byte and widens
 * it to 32 bits. */
PX_INLINE void normalise_every(size_t channels, const px_rows rows, size_t pixels, vec gain, vec offset) {
    enum { GROUP_PIXELS = V_GATHER_BYTES / 4 };
    uint32_t picks[FLOATS];
    int32_t offsets[GATHER_GROUPS];
    EACH(i, FLOATS) picks[i] = 0x80808000 + (uint32_t)(i % GROUP_PIXELS) * (uint32_t)channels;
    EACH(group, GATHER_GROUPS) offsets[group] = group * GROUP_PIXELS * (int32_t)channels;
    const vec shuffle = v_load(picks);
    for (size_t y = 0; y < rows.count; y++) {
        const char *source = rows.source + (ptrdiff_t)y * rows.source_stride;
        char *target = rows.target + (ptrdiff_t)y * rows.target_stride;
        FOR_VECTORS(at, vectors, part, pixels, FLOATS, 4, OVERLAPPING_TAIL, {
            vec v[4];
            EACH(k, vectors) {
                const char *from = source + (at + k * FLOATS) * channels;
                v[k] = V_BYTES > 16 && channels == 1 ? v_widen32(PX_U8, v_load_quarter(from))
                                                     : v_gather(true, v_zero(), from, offsets, shuffle);
                v[k] = vf_add(vf_mul(vf_from_int(v[k]), gain), offset);
            }
            store_floats(PX_F32, target + 4 * at, v, vectors, part);
            fetch_ahead(target + 4 * at, (size_t)vectors * V_BYTES, STREAM_AHEAD);
        });
    }
}

static void normalise_channel(const px_rows *rows, size_t pixels, size_t channels, float gain, float offset) {
    PX_REQUIRE(channels <= 4);
    if (channels == 1)
        normalise_every(1, *rows, pixels, vf_splat(gain), vf_splat(offset));
    else if (channels == 3)
        normalise_every(3, *rows, pixels, vf_splat(gain), vf_splat(offset));
    else
        normalise_every(channels, *rows, pixels, vf_splat(gain), vf_splat(offset));
}

static void flip_top_bits(const px_rows *row_set, size_t count) {
    const px_rows rows = *row_set;
    for (size_t y = 0; y < rows.count; y++) {
        const char *from = rows.source + (ptrdiff_t)y * rows.source_stride;
        char *to = rows.target + (ptrdiff_t)y * rows.target_stride;
        FOR_VECTORS(at, vectors, part, count, V_BYTES, 4, OVERLAPPING_TAIL, {
            vec v[4];
            EACH(k, vectors) v[k] = v_xor(load(from + at + k * V_BYTES, V_BYTES, part), v_splat(1, 0x80));
            EACH(k, vectors) store(to + at + k * V_BYTES, v[k], V_BYTES, part);
        });
    }
}

#ifdef V_HOLDS_TABLES
static void look_up_bytes(const px_rows *row_set, size_t count, const uint8_t entries[256]) {
    const px_rows rows = *row_set;
    const vtable a = v_load_table(entries), b = v_load_table(entries + 64), c = v_load_table(entries + 128),
                 d = v_load_table(entries + 192);
    for (size_t y = 0; y < rows.count; y++) {
        const char *from = rows.source + (ptrdiff_t)y * rows.source_stride;
        char *to = rows.target + (ptrdiff_t)y * rows.target_stride;
        FOR_VECTORS(at, vectors, part, count, V_BYTES, 2, OVERLAPPING_TAIL, {
            vec v[2];
            EACH(k, vectors) v[k] = v_look_up_whole(a, b, c, d, load(from + at + k * V_BYTES, V_BYTES, part));
            EACH(k, vectors) store(to + at + k * V_BYTES, v[k], V_BYTES, part);
        });
    }
}
#define LOOK_UP_BYTES look_up_bytes
#else
#define LOOK_UP_BYTES NULL
#endif

#define TO_FLOAT(suffix, type)                                                                               \
    static void to_float_##suffix(float *target, const char *source, size_t count, int32_t zero_point) {     \
        to_float(type, target, source, count, zero_point);                                                   \
    }
FOR_INTEGER_TYPES(TO_FLOAT)
TO_FLOAT(f16, PX_F16)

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
        FOR_VECTORS(at, vectors, part, count, V_BYTES, 1, OVERLAPPING_TAIL, {                                \
            vec v = load(source + at, V_BYTES, part);                                                        \
            store_zipped(target + 2 * at, v_widen(type, v, 0), v_widen(type, v, 1), 2 * part);               \
        });                                                                                                  \
    }
FOR_BYTE_TYPES(TO_INT16)

#define INSTALL(suffix, type)                                                                                \
    table->image.from_float[type] = from_float_##suffix, table->image.normalise[type] = normalise_##suffix;
#define INSTALL_TO_FLOAT(suffix, type) table->image.to_float[type] = to_float_##suffix;
INSTALLER(convert) {
    FOR_LANE_TYPES(INSTALL)
    FOR_INTEGER_TYPES(INSTALL_TO_FLOAT)
    table->image.to_float[PX_F16] = to_float_f16, table->image.to_bfloat16 = to_bfloat16;
    table->image.to_int16[PX_U8] = to_int16_u8, table->image.to_int16[PX_I8] = to_int16_i8;
    table->image.normalise_channel = normalise_channel, table->image.flip_top_bits = flip_top_bits;
    table->image.look_up_bytes = LOOK_UP_BYTES;
}
