/* A horizontal filter with no transposing. AVX-512 picks any 16 of 32 lanes in one operation, so while the
 * ratio is modest, two registers hold the samples of several taps for a vector of outputs. */
#include "platform.h"

#if PX_X86_64
#include <immintrin.h>
#include <math.h>

PX_BEGIN_TARGET(PX_AVX512_TARGET)
#include "simd/avx512.h"

#include "kernels/filter.h"

enum { ROWS = PX_PERMUTED_BAND_BYTES / V_BYTES, TARGET_AHEAD = 128 };

/* What a kernel is compiled for. */
typedef struct {
    px_arithmetic arithmetic;
    px_type source, target;
} permuting;

/* Loads a register of units (see px_permutation) from byte `at` of the row. With `edge`, some may lie past
 * the row's end, and read as zero. */
PX_INLINE vec load_units(permuting p, const px_permutation *t, const char *row, size_t at, vec pairing,
                         bool edge) {
    const size_t width = px_width(p.source), bytes = FLOATS * width * (p.arithmetic == PX_FIXED ? 2 : 1);
    if (edge && at >= t->source_bytes) return v_zero();
    const size_t part = edge && at + bytes > t->source_bytes ? t->source_bytes - at : 0;
    vec v;
    if (p.arithmetic == PX_FLOAT) {
        load_floats(p.source, &v, 1, row + at, part / width, 0);
        return v;
    }
    v = flip_sign(p.source, load(row + at, bytes, part));
    return width == 2 ? _mm512_permutexvar_epi8(pairing, v)
                      : _mm512_maskz_permutexvar_epi8(0x5555555555555555, pairing, v);
}

/* A float tap past an output's count is masked off by `counted`, since a zero weight would turn an
 * infinite sample into NaN. */
PX_INLINE vec add_step(permuting p, vec sum, vec units, vec weights, vmask counted) {
    if (p.arithmetic == PX_FIXED) return MM_DOT(sum, units, weights);
    const __m512 so_far = AS_FLOAT(sum);
    return MM_CAST_TO_BITS(_mm512_mask_add_ps(so_far, counted, so_far, AS_FLOAT(vf_mul(units, weights))));
}

PX_INLINE void store_four_rows(permuting p, char *const to[], size_t at, vec sums[4], int shift) {
    if (p.arithmetic == PX_FLOAT) {
        EACH(r, 4) store_floats(p.target, to[r] + at, sums + r, 1, 0);
        return;
    }
    vec words[2];
    EACH(k, 2) words[k] = v_pack(PX_I16, v_sar(4, sums[2 * k], shift), v_sar(4, sums[2 * k + 1], shift));
    if (p.target == PX_I16) {
        EACH(k, 2) {
            const vec two = v_order2(words[k]);
            v_store_half(to[2 * k] + at, two);
            _mm256_storeu_si256((__m256i *)(to[2 * k + 1] + at), _mm512_extracti64x4_epi64(two, 1));
        }
        return;
    }
    const vec four = flip_sign(p.target, v_order4(v_pack(PX_U8, words[0], words[1])));
    v_store_quarter(to[0] + at, four);
    _mm_storeu_si128((__m128i *)(to[1] + at), _mm512_extracti32x4_epi32(four, 1));
    _mm_storeu_si128((__m128i *)(to[2] + at), _mm512_extracti32x4_epi32(four, 2));
    _mm_storeu_si128((__m128i *)(to[3] + at), _mm512_extracti32x4_epi32(four, 3));
}

PX_INLINE void permute_vector(permuting p, const px_permutation *t, const px_lanes *lanes,
                              const char *const from[], char *const to[], size_t at, bool edge) {
    const vec codes = v_load(lanes->codes), outputs = v_shr(4, codes, 8), counts = v_shr(4, codes, 16);
    const uint32_t *weights = t->weights + lanes->output;
    const vec bias = _mm512_permutexvar_epi32(outputs, v_load(weights));
    vec sums[ROWS], held[ROWS][2];
    EACH(r, ROWS) sums[r] = p.arithmetic == PX_FLOAT ? vf_splat(-0.0f) : bias;
    for (size_t step = 0, byte = lanes->byte; step < t->steps; byte += t->load_bytes) {
        EACH(k, 2) {
            const vec pairing = v_load(t->pairings[k]);
            EACH(r, ROWS) held[r][k] = load_units(p, t, from[r], byte + k * t->register_bytes, pairing, edge);
        }
        vec places = codes;
        for (const size_t end = PX_MIN(step + t->steps_per_load, t->steps); step < end; step++) {
            const vec weight = _mm512_permutexvar_epi32(outputs, v_load(weights += t->stride));
            const vmask counted = _mm512_cmpgt_epi32_mask(counts, v_splat(4, step));
            EACH(r, ROWS) {
                const vec units = _mm512_permutex2var_epi32(held[r][0], places, held[r][1]);
                sums[r] = add_step(p, sums[r], units, weight, counted);
            }
            places = v_add(4, places, v_splat(4, t->channels));
        }
    }
    if (p.arithmetic == PX_FLOAT && t->biased)
        EACH(r, ROWS) sums[r] = vf_add(sums[r], bias);
    store_four_rows(p, to, at * px_width(p.target), sums, t->shift);
    store_four_rows(p, to + 4, at * px_width(p.target), sums + 4, t->shift);
    if (px_width(p.target) == 1 && at % V_BYTES == 0)
        EACH(r, ROWS) fetch_ahead(to[r] + at, V_BYTES, TARGET_AHEAD);
}

PX_INLINE void permute_rows(permuting p, const px_permutation t, const px_rows rows) {
    PX_REQUIRE(t.length >= FLOATS && t.steps_per_load >= 1 && !rows.picks);
    for (size_t top = 0; top < rows.count; top += ROWS) {
        const char *from[ROWS];
        char *to[ROWS];
        /* The last row stands in for any that are missing. */
        EACH(r, ROWS) {
            const ptrdiff_t y = (ptrdiff_t)PX_MIN(top + r, rows.count - 1);
            from[r] = rows.source + y * rows.source_stride, to[r] = rows.target + y * rows.target_stride;
        }
        const px_lanes *lanes = t.lanes;
        for (size_t at = 0; at < t.length; at += FLOATS, lanes++)
            if (lanes->byte + t.reach <= t.source_bytes)
                permute_vector(p, &t, lanes, from, to, PX_MIN(at, t.length - FLOATS), false);
            else
                permute_vector(p, &t, lanes, from, to, PX_MIN(at, t.length - FLOATS), true);
    }
}

#define PERMUTE(name, arithmetic, source, target)                                                            \
    static void name(const px_permutation *table, const px_rows *rows) {                                     \
        permute_rows((permuting){arithmetic, source, target}, *table, *rows);                                \
    }
#define EACH_TYPE(apply)                                                                                     \
    apply(u8, PX_FIXED, PX_U8, PX_I16) apply(i8, PX_FIXED, PX_I8, PX_I16)                                    \
        apply(u16, PX_FLOAT, PX_U16, PX_F32) apply(i16, PX_FLOAT, PX_I16, PX_F32)                            \
            apply(f16, PX_FLOAT, PX_F16, PX_F32)
#define BOTH_WAYS(suffix, arithmetic, type, middle)                                                          \
    PERMUTE(in_##suffix, arithmetic, type, middle)                                                           \
    PERMUTE(out_##suffix, arithmetic, middle, type)
EACH_TYPE(BOTH_WAYS)
PERMUTE(floats, PX_FLOAT, PX_F32, PX_F32)

#define INSTALL(suffix, arithmetic, type, middle)                                                            \
    table->resample.permute[arithmetic][type][middle] = in_##suffix,                                         \
    table->resample.permute[arithmetic][middle][type] = out_##suffix;
void px_install_avx512_permute(px_kernels *table) {
    table->resample.permute[PX_FLOAT][PX_F32][PX_F32] = floats;
    EACH_TYPE(INSTALL)
}
PX_END_TARGET
#endif
