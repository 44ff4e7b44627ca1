/* These kernels filter in PX_FLOAT arithmetic, with any number of taps. */
#include "kernels/filter.h"

/* Sums blocks of PX_SUM_BLOCK taps, and joins them by Kahan's compensated summation. A compensation that
 * is not finite is dropped, or it would turn infinity into NaN. */
PX_INLINE void sum_taps(px_type type, vec sums[], const char *from, ptrdiff_t stride, const float *weights,
                        int32_t count, int vectors, size_t part) {
    vec lost[4], block[4];
    sum_block(type, sums, from, stride, weights, PX_MIN(count, PX_SUM_BLOCK), vectors, part);
    EACH(k, vectors) lost[k] = v_zero();
    for (int32_t t = PX_SUM_BLOCK; t < count; t += PX_SUM_BLOCK) {
        sum_block(type, block, from + t * stride, stride, weights + t, PX_MIN(count - t, PX_SUM_BLOCK),
                  vectors, part);
        EACH(k, vectors) {
            vec addend = vf_sub(block[k], lost[k]), total = vf_add(sums[k], addend);
            vec error = vf_sub(vf_sub(total, sums[k]), addend);
            lost[k] = v_select(vf_equal(vf_sub(error, error), v_zero()), error, v_zero());
            sums[k] = total;
        }
    }
}

PX_INLINE void filter_floats(px_type source, px_type target, const px_taps *all_taps,
                             const px_pass *whole_pass, int unroll) {
    const size_t in = px_width(source), out = px_width(target);
    const px_taps taps = *all_taps;
    const px_pass pass = *whole_pass;
    FOR_OUTPUTS(o, to, from, count, taps, pass, {
        const float *weights = (const float *)taps.weights + o * taps.stride;
        vec sums[4];
        if (V_UNROLLS && count == 4 && !taps.bias) { /* Bicubic's weights fit in registers. */
            vec held[4];
            EACH(t, 4) held[t] = vf_splat(weights[t]);
            FOR_VECTORS(at, vectors, part, pass.lanes, FLOATS, unroll, OVERLAPPING_TAIL, {
                EACH(t, 4) {
                    add_tap(source, sums, !t, from + t * pass.source_stride + at * in, held[t], vectors,
                            part);
                }
                store_floats(target, to + at * out, sums, vectors, part);
                if (pass.lanes > 4 * FLOATS)
                    fetch_ahead(to + at * out, (size_t)vectors * FLOATS * out, STREAM_AHEAD);
            });
        } else {
            FOR_VECTORS(at, vectors, part, pass.lanes, FLOATS, unroll, OVERLAPPING_TAIL, {
                sum_taps(source, sums, from + at * in, pass.source_stride, weights, count, vectors, part);
                if (taps.bias)
                    EACH(k, vectors) sums[k] = vf_add(sums[k], vf_splat(((const float *)taps.bias)[o]));
                store_floats(target, to + at * out, sums, vectors, part);
                if (pass.lanes > 4 * FLOATS)
                    fetch_ahead(to + at * out, (size_t)vectors * FLOATS * out, STREAM_AHEAD);
            });
        }
    })
}

#define FLOAT_FILTER(name, source, target)                                                                   \
    static void name(const px_taps *taps, const px_pass *pass) {                                             \
        filter_floats(source, target, taps, pass, 4);                                                        \
    }
#define FLOAT_IN(suffix, type) FLOAT_FILTER(float_in_##suffix, type, PX_F32)
#define FLOAT_OUT(suffix, type) FLOAT_FILTER(float_out_##suffix, PX_F32, type)
FOR_INTEGER_TYPES(FLOAT_IN)
FLOAT_IN(f16, PX_F16)
FOR_INTEGER_TYPES(FLOAT_OUT)
FLOAT_OUT(f16, PX_F16)
FLOAT_FILTER(float_words, PX_U16, PX_U16)

static void float_in_f32(const px_taps *taps, const px_pass *pass) {
    WITH_CONSTANT_COLUMNS(pass, FLOATS, 4, 4, filter_floats, PX_F32, PX_F32, taps);
}

#define INSTALL(suffix, type)                                                                                \
    table->resample.filter[PX_FLOAT][type][PX_F32] = float_in_##suffix,                                      \
    table->resample.filter[PX_FLOAT][PX_F32][type] = float_out_##suffix;
INSTALLER(filter_float) {
    FOR_INTEGER_TYPES(INSTALL)
    INSTALL(f16, PX_F16);
    table->resample.filter[PX_FLOAT][PX_F32][PX_F32] = float_in_f32;
    table->resample.filter[PX_FLOAT][PX_U16][PX_U16] = float_words;
}
