/* This AVX2 kernel filters floats horizontally without transposing. A permute picks among the 8 lanes of one
 * register, so each tap has a load of its own. Only enlarging keeps the samples of a vector of outputs that
 * close together. */
#include "platform.h"

#if PX_X86_64
#include <immintrin.h>
#include <math.h>

PX_BEGIN_TARGET(PX_AVX2_TARGET)
#include "simd/avx2.h"

#include "kernels/lanes.h"

PX_INLINE vec pick(vec v, vec lanes) { return _mm256_permutevar8x32_epi32(v, lanes); }

/* Makes one vector of outputs in each of the rows. `plain` says that all its outputs have the full number
 * of taps, that there is no bias, and that no load would pass the row's end. */
PX_INLINE void permute_column(px_type source, const px_permutation *t, const px_lanes *lanes, px_rows rows,
                              size_t steps, bool plain) {
    const size_t width = px_width(source), last_load = t->source_bytes - FLOATS * width;
    const vec codes = v_load(lanes->codes), outputs = v_shr(4, codes, 8), counts = v_shr(4, codes, 16);
    const uint32_t *table = t->weights + lanes->output;
    const vec bias = t->biased ? pick(v_load(table), outputs) : vf_splat(-0.0f);
    vec weights[PX_SUM_BLOCK], places[PX_SUM_BLOCK], counted[PX_SUM_BLOCK];
    size_t bytes[PX_SUM_BLOCK];
    EACH(step, steps) {
        const size_t wanted = lanes->byte + (size_t)step * t->load_bytes;
        bytes[step] = plain ? wanted : PX_MIN(wanted, last_load);
        places[step] = v_add(4, codes, v_splat(4, (wanted - bytes[step]) / width));
        weights[step] = pick(v_load(table += t->stride), outputs);
        counted[step] = _mm256_cmpgt_epi32(counts, v_splat32(step));
        /* A tap past an output's count must change nothing, even if its sample is infinite or the sum is
         * -0. So the sample becomes 0 and the weight -0. */
        if (!plain) weights[step] = v_select(AS_FLOAT(counted[step]), weights[step], vf_splat(-0.0f));
    }
    for (size_t y = 0; y < rows.count; y++) {
        vec sum = vf_splat(-0.0f), v;
        EACH(step, steps) {
            load_floats(source, &v, 1, rows.source + (ptrdiff_t)y * rows.source_stride + bytes[step], 0, 0);
            v = pick(v, places[step]);
            v = vf_mul(plain ? v : v_and(v, counted[step]), weights[step]);
            sum = step ? vf_add(sum, v) : v;
        }
        v_store(rows.target + (ptrdiff_t)y * rows.target_stride, plain ? sum : vf_add(sum, bias));
    }
}

PX_INLINE void permute_rows(px_type source, const px_permutation t, const px_rows rows, size_t steps) {
    PX_REQUIRE(t.length >= FLOATS && steps <= PX_SUM_BLOCK && t.steps_per_load == 1 && !rows.picks);
    const size_t reach = (steps - 1) * t.load_bytes + FLOATS * px_width(source);
    const px_lanes *lanes = t.lanes;
    for (size_t at = 0; at < t.length; at += FLOATS, lanes++) {
        const vec uncounted = v_xor(v_shr(4, v_load(lanes->codes), 16), v_splat(4, steps));
        px_rows column = rows;
        column.target += sizeof(float) * PX_MIN(at, t.length - FLOATS);
        if (!t.biased && !v_any(uncounted) && lanes->byte + reach <= t.source_bytes)
            permute_column(source, &t, lanes, column, steps, true);
        else
            permute_column(source, &t, lanes, column, steps, false);
    }
}

/* The tap counts of bicubic and Lanczos are passed as constants, which keeps their weights in registers. */
#define PERMUTE(suffix, type)                                                                                \
    static void in_##suffix(const px_permutation *table, const px_rows *rows) {                              \
        switch (table->steps) {                                                                              \
        case 4: permute_rows(type, *table, *rows, 4); break;                                                 \
        case 6: permute_rows(type, *table, *rows, 6); break;                                                 \
        default: permute_rows(type, *table, *rows, table->steps);                                            \
        }                                                                                                    \
    }
PERMUTE(f32, PX_F32)
PERMUTE(f16, PX_F16)
PERMUTE(u16, PX_U16)
PERMUTE(i16, PX_I16)

void px_install_avx2_permute(px_kernels *table) {
    table->resample.permute[PX_FLOAT][PX_F32][PX_F32] = in_f32;
    table->resample.permute[PX_FLOAT][PX_F16][PX_F32] = in_f16;
    table->resample.permute[PX_FLOAT][PX_U16][PX_F32] = in_u16;
    table->resample.permute[PX_FLOAT][PX_I16][PX_F32] = in_i16;
}
PX_END_TARGET
#endif
