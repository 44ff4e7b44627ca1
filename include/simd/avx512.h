/* The vector operations on AVX-512 F, BW, VL, VBMI and VNNI. portable.h says what each means. */
#include <immintrin.h>

#include "scalar.h"

#define V_ISA avx512
#define V_JOINS_WINDOWS 2
enum { V_BYTES = 64, V_GATHER_BYTES = 64, V_WINDOW = 64, V_WINDOW_READ = 64, V_UNROLLS = 1, V_PAIR_RUN = 1 };

typedef __m512i vec;
typedef __mmask16 vmask;

#define MM(name) _mm512_##name
#define MM_SI(name) _mm512_##name##_si512
#define MM_CAST_TO_FLOAT _mm512_castsi512_ps
#define MM_CAST_TO_BITS _mm512_castps_si512
#define MM_FIRST_BLOCK _mm512_castsi512_si128
#define MM_FIRST_HALF _mm512_castsi512_si256
#define MM_LOAD_HALF(from) _mm256_loadu_si256((const __m256i *)(from))
#define MM_FROM_HALF _mm512_castsi256_si512
#define MM_JOIN16(low, high) _mm512_mask_blend_epi16(0xaaaaaaaa, low, high)
#if defined(__GNUC__) && !defined(__clang__)
/* Given the intrinsic, GCC copies each running sum twice in every step of a loop. */
PX_INLINE vec dot(vec sums, vec pairs, vec weights) {
    __asm__("vpdpwssd %2, %1, %0" : "+v"(sums) : "v"(pairs), "v"(weights));
    return sums;
}
#define MM_DOT dot
#else
#define MM_DOT _mm512_dpwssd_epi32
#endif
#include "x86.h"

PX_INLINE __m128i load_block(const void *from) { return _mm_loadu_si128((const __m128i *)from); }
PX_INLINE __mmask64 first_bytes(size_t bytes) { return ((uint64_t)1 << bytes) - 1; }

PX_INLINE vec v_load_half(const void *from) {
    return MM_FROM_HALF(_mm256_loadu_si256((const __m256i *)from));
}
PX_INLINE vec v_load_quarter(const void *from) { return _mm512_castsi128_si512(load_block(from)); }
PX_INLINE vec v_load_part(const void *from, size_t bytes) {
    return _mm512_maskz_loadu_epi8(first_bytes(bytes), from);
}
PX_INLINE void v_store_half(void *to, vec v) { _mm256_storeu_si256((__m256i *)to, MM_FIRST_HALF(v)); }
PX_INLINE void v_store_quarter(void *to, vec v) { _mm_storeu_si128((__m128i *)to, MM_FIRST_BLOCK(v)); }
PX_INLINE void v_store_part(void *to, vec v, size_t bytes) {
    _mm512_mask_storeu_epi8(to, first_bytes(bytes), v);
}

/* Unlike inserts from registers, masked broadcasts from memory leave the processor's shuffle port free. */
PX_INLINE vec v_load_blocks(const char *from, ptrdiff_t stride) {
    vec v = _mm512_broadcast_i32x4(load_block(from));
    v = _mm512_mask_broadcast_i32x4(v, 0x00f0, load_block(from + stride));
    v = _mm512_mask_broadcast_i32x4(v, 0x0f00, load_block(from + 2 * stride));
    return _mm512_mask_broadcast_i32x4(v, 0xf000, load_block(from + 3 * stride));
}

PX_INLINE void v_store_block(char *to, vec v, int block) {
    _mm_storeu_si128((__m128i *)to, block == 0   ? MM_FIRST_BLOCK(v)
                                    : block == 1 ? _mm512_extracti32x4_epi32(v, 1)
                                    : block == 2 ? _mm512_extracti32x4_epi32(v, 2)
                                                 : _mm512_extracti32x4_epi32(v, 3));
}

/* Where bit i of the mask is set, byte indices[i] of the vector is stored at to[i]. No other byte is touched.
 */
#define V_STORES_MASKED_BYTES
PX_INLINE void v_store_masked_bytes(char *to, vec v, vec indices, uint64_t mask) {
    _mm512_mask_storeu_epi8(to, mask, _mm512_permutexvar_epi8(indices, v));
}

PX_INLINE vec join_halves(__m256i low, __m256i high) {
    return _mm512_inserti64x4(MM_FROM_HALF(low), high, 1);
}

PX_INLINE vec v_load_each(size_t width, size_t count, const char *from, const int32_t *offsets) {
    if (width * count <= 32) return MM_FROM_HALF(load_each_of_two(width, count, from, offsets));
    return join_halves(load_each_of_two(width, count / 2, from, offsets),
                       load_each_of_two(width, count / 2, from, offsets + count / 2));
}
PX_INLINE vec v_load_shuffled(const char *from, const int32_t *offsets, vec shuffle) {
    return _mm512_shuffle_epi8(join_halves(load_two_pairs(from, offsets), load_two_pairs(from, offsets + 16)),
                               shuffle);
}
PX_INLINE vec v_splat_blocks(const int32_t *values) {
    return _mm512_permutexvar_epi32(_mm512_setr_epi32(0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3),
                                    v_load(values));
}

/* Byte j of the target is byte j / 3 of channel j % 3. Bit 6 of its index picks b over a, and bit 7 picks c.
 */
#define TRIPLE(i) (i), 64 + (i), 128 + (i)
#define FOUR_TRIPLES(i) TRIPLE(i), TRIPLE(i + 1), TRIPLE(i + 2), TRIPLE(i + 3)
#define SIXTEEN_TRIPLES(i) FOUR_TRIPLES(i), FOUR_TRIPLES(i + 4), FOUR_TRIPLES(i + 8), FOUR_TRIPLES(i + 12)
PX_INLINE void v_store_triples(char *to, vec a, vec b, vec c) {
    static const uint8_t sources[] = {SIXTEEN_TRIPLES(0), SIXTEEN_TRIPLES(16), SIXTEEN_TRIPLES(32),
                                      SIXTEEN_TRIPLES(48)};
    for (int k = 0; k < 3; k++) {
        const vec index = v_load(sources + 64 * k), two = _mm512_permutex2var_epi8(a, index, b);
        v_store(to + 64 * k, _mm512_mask_permutexvar_epi8(two, _mm512_movepi8_mask(index), index, c));
    }
}

PX_INLINE vec v_gather(bool first, vec into, const char *row, const int32_t *offsets, vec shuffle) {
    __mmask64 wanted = _mm512_testn_epi8_mask(shuffle, v_splat(1, 0x80));
    vec window = v_load(row + offsets[0]);
    return first ? _mm512_maskz_permutexvar_epi8(wanted, shuffle, window)
                 : _mm512_mask_permutexvar_epi8(into, wanted, shuffle, window);
}

/* Of three vectors in a row, each position holds a given channel in just one. So two blends collect that
 * channel, and a permute puts it in order. */
#define FOUR_THIRDS(i) 3 * (i), 3 * (i) + 3, 3 * (i) + 6, 3 * (i) + 9
#define SIXTEEN_THIRDS(i) FOUR_THIRDS(i), FOUR_THIRDS(i + 4), FOUR_THIRDS(i + 8), FOUR_THIRDS(i + 12)
PX_INLINE void v_load_triples(size_t width, vec channels[3], const char *from) {
    static const uint8_t thirds[] = {SIXTEEN_THIRDS(0), SIXTEEN_THIRDS(16), SIXTEEN_THIRDS(32),
                                     SIXTEEN_THIRDS(48)};
    const uint64_t every_third = width == 1   ? 0x9249249249249249
                                 : width == 2 ? 0x30c30c30c30c30c3
                                              : 0xf00f00f00f00f00f;
    vec parts[3] = {v_load(from), v_load(from + 64), v_load(from + 128)};
    V_OPAQUE(V_REGISTER(parts[0]), V_REGISTER(parts[1]), V_REGISTER(parts[2]));
    for (size_t c = 0; c < 3; c++) {
        vec own = parts[0];
        for (size_t k = 1; k < 3; k++)
            own = _mm512_mask_blend_epi8(every_third << width * first_in_triples(64 / width, k, c), own,
                                         parts[k]);
        channels[c] = _mm512_permutexvar_epi8(channel_of_triples(width, v_load(thirds), c), own);
    }
}

PX_INLINE vec v_slide16(vec before, vec v) {
    return _mm512_alignr_epi8(v, _mm512_alignr_epi64(v, before, 6), 14);
}

enum { V_TABLE_BYTES = 64 };
PX_INLINE vec v_look_up(const uint8_t *table, size_t part, vec indices) {
    const __mmask64 within = _mm512_testn_epi8_mask(v_xor(indices, v_splat(1, 64 * part)), v_splat(1, 0xc0));
    return _mm512_maskz_permutexvar_epi8(within, indices, v_load(table + 64 * part));
}

#define V_HOLDS_TABLES
typedef vec vtable;
PX_INLINE vtable v_load_table(const uint8_t *from) { return v_load(from); }
PX_INLINE vec v_look_up_whole(vtable a, vtable b, vtable c, vtable d, vec indices) {
    return _mm512_mask_blend_epi8(_mm512_movepi8_mask(indices), _mm512_permutex2var_epi8(a, indices, b),
                                  _mm512_permutex2var_epi8(c, indices, d));
}

PX_INLINE vec v_order2(vec v) {
    return _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), v);
}
PX_INLINE vec v_order4(vec v) {
    return _mm512_permutexvar_epi32(_mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15),
                                    v);
}
PX_INLINE vec v_zip_blocks(vec low, vec high, int half) {
    vec order =
        half ? _mm512_setr_epi64(4, 5, 12, 13, 6, 7, 14, 15) : _mm512_setr_epi64(0, 1, 8, 9, 2, 3, 10, 11);
    return _mm512_permutex2var_epi64(low, order, high);
}
PX_INLINE vec v_second_half(vec v) { return MM_FROM_HALF(_mm512_extracti64x4_epi64(v, 1)); }

PX_INLINE int32_t v_least32(vec v) { return _mm512_reduce_min_epi32(v); }
PX_INLINE bool v_any(vec v) { return _mm512_test_epi32_mask(v, v) != 0; }
PX_INLINE vec v_equal16(vec a, vec b) { return _mm512_movm_epi16(_mm512_cmpeq_epi16_mask(a, b)); }
PX_INLINE vec v_where_greater8(vec a, vec b, vec yes, vec no) {
    return _mm512_mask_blend_epi8(_mm512_cmpgt_epi8_mask(a, b), no, yes);
}
PX_INLINE vec v_where_zero(size_t width, vec test, vec zero, vec other) {
    switch (width) {
    case 1: return _mm512_mask_blend_epi8(_mm512_testn_epi8_mask(test, test), other, zero);
    case 2: return _mm512_mask_blend_epi16(_mm512_testn_epi16_mask(test, test), other, zero);
    case 4: return _mm512_mask_blend_epi32(_mm512_testn_epi32_mask(test, test), other, zero);
    default: return _mm512_mask_blend_epi64(_mm512_testn_epi64_mask(test, test), other, zero);
    }
}

PX_INLINE vmask v_equal32(vec a, vec b) { return _mm512_cmpeq_epi32_mask(a, b); }
PX_INLINE vmask vf_less(vec a, vec b) { return _mm512_cmp_ps_mask(AS_FLOAT(a), AS_FLOAT(b), _CMP_LT_OQ); }
PX_INLINE vmask vf_equal(vec a, vec b) { return _mm512_cmp_ps_mask(AS_FLOAT(a), AS_FLOAT(b), _CMP_EQ_OQ); }
PX_INLINE vmask vf_beats(vec v, vec best) {
    return _mm512_mask_cmp_ps_mask(vf_equal(best, best), AS_FLOAT(v), AS_FLOAT(best), _CMP_NLE_UQ);
}
PX_INLINE vec v_of_mask(vmask mask) { return _mm512_maskz_set1_epi32(mask, -1); }
/* Joins four masks into a vector with a byte for each of their lanes, which is all ones where that is true.
 */
#define V_JOINS_MASKS
PX_INLINE vec v_bytes_of_masks(const vmask m[4]) {
    return _mm512_movm_epi8(_mm512_kunpackd(_mm512_kunpackw(m[3], m[2]), _mm512_kunpackw(m[1], m[0])));
}
PX_INLINE vec v_select(vmask mask, vec yes, vec no) { return _mm512_mask_blend_epi32(mask, no, yes); }
PX_INLINE vec vf_max_or_nan(vec a, vec b) { return v_select(vf_equal(b, b), vf_at_least(a, b), b); }

PX_INLINE vec v_max64(vec a, vec b) { return _mm512_max_epi64(a, b); }
PX_INLINE vec vd_where_beats(vec v, vec best, vec yes, vec no) {
    const __m512d x = AS_DOUBLE(v), y = AS_DOUBLE(best);
    return _mm512_mask_blend_epi64(
        _mm512_mask_cmp_pd_mask(_mm512_cmp_pd_mask(y, y, _CMP_ORD_Q), x, y, _CMP_NLE_UQ), no, yes);
}
PX_INLINE vec vd_max(vec a, vec b) {
    const __m512d x = AS_DOUBLE(a), y = AS_DOUBLE(b);
    return _mm512_castpd_si512(_mm512_mask_max_pd(y, _mm512_cmp_pd_mask(y, y, _CMP_ORD_Q), y, x));
}
