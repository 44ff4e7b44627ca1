/* The vector operations on AVX2 with F16C. portable.h says what each means. */
#include <immintrin.h>

#include "scalar.h"

#ifdef V_USES_VNNI
#define V_ISA avx2_vnni
#else
#define V_ISA avx2
#endif
enum { V_BYTES = 32, V_GATHER_BYTES = 16, V_WINDOW = 16, V_WINDOW_READ = 16, V_UNROLLS = 1, V_PAIR_RUN = 1 };

typedef __m256i vec;
typedef __m256 vmask;

#define MM(name) _mm256_##name
#define MM_SI(name) _mm256_##name##_si256
#define MM_CAST_TO_FLOAT _mm256_castsi256_ps
#define MM_CAST_TO_BITS _mm256_castps_si256
#define MM_FIRST_BLOCK _mm256_castsi256_si128
#define MM_FIRST_HALF _mm256_castsi256_si128
#define MM_LOAD_HALF(from) _mm_loadu_si128((const __m128i *)(from))
#define MM_FROM_HALF _mm256_castsi128_si256
#define MM_JOIN16(low, high) _mm256_blend_epi16(low, high, 0xaa)
#ifdef V_USES_VNNI
/* Without the prefix, an assembler would choose AVX-512's encoding of this instruction. */
PX_INLINE vec dot(vec sums, vec pairs, vec weights) {
    __asm__("%{vex%} vpdpwssd %2, %1, %0" : "+x"(sums) : "x"(pairs), "x"(weights));
    return sums;
}
#define MM_DOT dot
#elif defined(__GNUC__) && !defined(__clang__)
/* Given the intrinsic, GCC keeps two copies of each running sum, and eight sums then spill. */
PX_INLINE vec dot(vec sums, vec pairs, vec weights) {
    __asm__("vpaddd %1, %0, %0" : "+x"(sums) : "x"(_mm256_madd_epi16(pairs, weights)));
    return sums;
}
#define MM_DOT dot
#else
#define MM_DOT(sums, pairs, weights) _mm256_add_epi32(sums, _mm256_madd_epi16(pairs, weights))
#endif
#include "x86.h"

PX_INLINE __m128i load_block(const void *from) { return _mm_loadu_si128((const __m128i *)from); }
PX_INLINE vec join_blocks(__m128i low, __m128i high) {
    return _mm256_inserti128_si256(MM_FROM_HALF(low), high, 1);
}

PX_INLINE vec v_load_half(const void *from) { return MM_FROM_HALF(load_block(from)); }
PX_INLINE vec v_load_quarter(const void *from) {
    return MM_FROM_HALF(_mm_loadl_epi64((const __m128i *)from));
}
PX_INLINE void v_store_half(void *to, vec v) { _mm_storeu_si128((__m128i *)to, MM_FIRST_HALF(v)); }
PX_INLINE void v_store_quarter(void *to, vec v) { _mm_storel_epi64((__m128i *)to, MM_FIRST_HALF(v)); }

PX_INLINE __m128i load_part_of_block(const char *from, size_t bytes) {
    if (bytes <= 8) return _mm_cvtsi64_si128((long long)px_read_bytes(from, bytes));
    return _mm_set_epi64x((long long)px_read_bytes(from + 8, bytes - 8), (long long)px_read_bits(8, from));
}

static inline vec v_load_part(const void *from, size_t bytes) {
    if (bytes <= 16) return _mm256_zextsi128_si256(load_part_of_block(from, bytes));
    return join_blocks(load_block(from), load_part_of_block((const char *)from + 16, bytes - 16));
}

/* This stores piece by piece, because masked stores are even slower on AMD. */
static inline void v_store_part(void *target, vec v, size_t bytes) {
    char *to = target;
    __m128i rest = MM_FIRST_HALF(v);
    if (bytes >= 16) {
        _mm_storeu_si128((__m128i *)to, rest);
        rest = _mm256_extracti128_si256(v, 1), to += 16, bytes -= 16;
    }
    if (bytes >= 8) {
        _mm_storel_epi64((__m128i *)to, rest);
        rest = _mm_unpackhi_epi64(rest, rest), to += 8, bytes -= 8;
    }
    px_write_bytes(to, (uint64_t)_mm_cvtsi128_si64(rest), bytes);
}

PX_INLINE vec v_load_blocks(const char *from, ptrdiff_t stride) {
    return join_blocks(load_block(from), load_block(from + stride));
}

PX_INLINE void v_store_block(char *to, vec v, int block) {
    _mm_storeu_si128((__m128i *)to, block ? _mm256_extracti128_si256(v, 1) : MM_FIRST_HALF(v));
}

PX_INLINE vec v_load_each(size_t width, size_t count, const char *from, const int32_t *offsets) {
    return load_each_of_two(width, count, from, offsets);
}
PX_INLINE vec v_load_shuffled(const char *from, const int32_t *offsets, vec shuffle) {
    return _mm256_shuffle_epi8(load_two_pairs(from, offsets), shuffle);
}
PX_INLINE vec v_splat_blocks(const int32_t *values) {
    return _mm256_permutevar8x32_epi32(v_load(values), _mm256_setr_epi32(0, 0, 0, 0, 1, 1, 1, 1));
}

PX_INLINE void v_store_triples(char *to, vec a, vec b, vec c) {
    /* Each 16 bytes of the result are merged from a shuffle of the zipped a and b, and a shuffle of c. Byte
     * blends would cost more on Intel. */
    static const int8_t shuffles[3][2][16] = {
        {{0, 1, -1, 2, 3, -1, 4, 5, -1, 6, 7, -1, 8, 9, -1, 10},
         {-1, -1, 0, -1, -1, 1, -1, -1, 2, -1, -1, 3, -1, -1, 4, -1}},
        {{1, -1, 2, 3, -1, 4, 5, -1, 6, 7, -1, 8, 9, -1, 10, 11},
         {-1, 5, -1, -1, 6, -1, -1, 7, -1, -1, 8, -1, -1, 9, -1, -1}},
        {{-1, 6, 7, -1, 8, 9, -1, 10, 11, -1, 12, 13, -1, 14, 15, -1},
         {10, -1, -1, 11, -1, -1, 12, -1, -1, 13, -1, -1, 14, -1, -1, 15}}};
    const vec low = _mm256_unpacklo_epi8(a, b), high = _mm256_unpackhi_epi8(a, b);
    const vec pairs[3] = {low, _mm256_alignr_epi8(high, low, 10), high};
    vec blocks[3];
    for (int k = 0; k < 3; k++)
        blocks[k] =
            v_or(_mm256_shuffle_epi8(pairs[k], _mm256_broadcastsi128_si256(load_block(shuffles[k][0]))),
                 _mm256_shuffle_epi8(c, _mm256_broadcastsi128_si256(load_block(shuffles[k][1]))));
    v_store(to, join_blocks(MM_FIRST_HALF(blocks[0]), MM_FIRST_HALF(blocks[1])));
    v_store(to + 32, _mm256_blend_epi32(blocks[2], blocks[0], 0xf0));
    v_store(to + 64, _mm256_permute2x128_si256(blocks[1], blocks[2], 0x31));
}

PX_INLINE vec v_gather(bool first, vec into, const char *row, const int32_t *offsets, vec shuffle) {
    vec windows = join_blocks(load_block(row + offsets[0]), load_block(row + offsets[1]));
    vec picked = _mm256_shuffle_epi8(windows, shuffle);
    return first ? picked : v_or(into, picked);
}

/* Of three blocks in a row, each position holds a given channel in just one. So two blends collect that
 * channel, and a shuffle puts it in order. */
PX_INLINE void v_load_triples(size_t width, vec channels[3], const char *from) {
    static const int8_t every_third[3][24] = {
        {-1, 0, 0, -1, 0, 0, -1, 0, 0, -1, 0, 0, -1, 0, 0, -1, 0, 0},
        {-1, -1, 0, 0, 0, 0, -1, -1, 0, 0, 0, 0, -1, -1, 0, 0, 0, 0, -1, -1},
        {-1, -1, -1, -1, 0, 0, 0, 0, 0, 0, 0, 0, -1, -1, -1, -1}};
    const vec thirds = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 3, 6, 9, 12, 15, 18, 21, 24, 27, 30, 33, 36, 39, 42, 45));
    vec blocks[3];
    for (int k = 0; k < 3; k++) blocks[k] = v_load_blocks(from + 16 * k, 48);
    for (size_t c = 0; c < 3; c++) {
        vec own = blocks[0];
        for (size_t k = 1; k < 3; k++) {
            const int8_t *mask =
                every_third[width / 2] + (3 - first_in_triples(16 / width, k, c)) % 3 * width;
            own = _mm256_blendv_epi8(own, blocks[k], _mm256_broadcastsi128_si256(load_block(mask)));
        }
        channels[c] = _mm256_shuffle_epi8(own, channel_of_triples(width, thirds, c));
    }
}

PX_INLINE vec v_slide16(vec before, vec v) {
    return _mm256_alignr_epi8(v, _mm256_permute2x128_si256(before, v, 0x21), 14);
}

/* The saturating sum sets the top bit of every index outside the part, for which a shuffle gives 0. */
enum { V_TABLE_BYTES = 16 };
PX_INLINE vec v_look_up(const uint8_t *table, size_t part, vec indices) {
    const vec within = _mm256_adds_epu8(v_xor(indices, v_splat(1, 16 * part)), v_splat(1, 0x70));
    return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(load_block(table + 16 * part)), within);
}

PX_INLINE vec v_order2(vec v) { return _mm256_permute4x64_epi64(v, 0xd8); }
PX_INLINE vec v_order4(vec v) {
    return _mm256_permutevar8x32_epi32(v, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}
PX_INLINE vec v_zip_blocks(vec low, vec high, int half) {
    return half ? _mm256_permute2x128_si256(low, high, 0x31)
                : join_blocks(MM_FIRST_HALF(low), MM_FIRST_HALF(high));
}
PX_INLINE vec v_second_half(vec v) { return MM_FROM_HALF(_mm256_extracti128_si256(v, 1)); }

PX_INLINE int32_t v_least32(vec v) {
    const __m128i four = _mm_min_epi32(MM_FIRST_HALF(v), _mm256_extracti128_si256(v, 1)),
                  two = _mm_min_epi32(four, _mm_unpackhi_epi64(four, four));
    return _mm_cvtsi128_si32(_mm_min_epi32(two, _mm_srli_epi64(two, 32)));
}
PX_INLINE bool v_any(vec v) { return !_mm256_testz_si256(v, v); }
PX_INLINE vec v_equal16(vec a, vec b) { return _mm256_cmpeq_epi16(a, b); }
PX_INLINE vec v_where_greater8(vec a, vec b, vec yes, vec no) {
    return _mm256_blendv_epi8(no, yes, _mm256_cmpgt_epi8(a, b));
}
PX_INLINE vec v_where_zero(size_t width, vec test, vec zero, vec other) {
    vec none = _mm256_setzero_si256();
    vec mask = width == 1   ? _mm256_cmpeq_epi8(test, none)
               : width == 2 ? _mm256_cmpeq_epi16(test, none)
               : width == 4 ? _mm256_cmpeq_epi32(test, none)
                            : _mm256_cmpeq_epi64(test, none);
    return _mm256_blendv_epi8(other, zero, mask);
}

PX_INLINE vmask v_equal32(vec a, vec b) { return AS_FLOAT(_mm256_cmpeq_epi32(a, b)); }
PX_INLINE vmask vf_less(vec a, vec b) { return _mm256_cmp_ps(AS_FLOAT(a), AS_FLOAT(b), _CMP_LT_OQ); }
PX_INLINE vmask vf_equal(vec a, vec b) { return _mm256_cmp_ps(AS_FLOAT(a), AS_FLOAT(b), _CMP_EQ_OQ); }
PX_INLINE vmask vf_beats(vec v, vec best) {
    return _mm256_and_ps(_mm256_cmp_ps(AS_FLOAT(v), AS_FLOAT(best), _CMP_NLE_UQ), vf_equal(best, best));
}
PX_INLINE vec v_of_mask(vmask mask) { return MM_CAST_TO_BITS(mask); }
PX_INLINE vec v_select(vmask mask, vec yes, vec no) {
    return MM_CAST_TO_BITS(_mm256_blendv_ps(AS_FLOAT(no), AS_FLOAT(yes), mask));
}
PX_INLINE vec vf_max_or_nan(vec a, vec b) { return v_select(vf_equal(b, b), vf_at_least(a, b), b); }

PX_INLINE vec v_max64(vec a, vec b) { return _mm256_blendv_epi8(a, b, _mm256_cmpgt_epi64(b, a)); }
PX_INLINE vec vd_where_beats(vec v, vec best, vec yes, vec no) {
    const __m256d x = AS_DOUBLE(v), y = AS_DOUBLE(best);
    const __m256d beats = _mm256_and_pd(_mm256_cmp_pd(x, y, _CMP_NLE_UQ), _mm256_cmp_pd(y, y, _CMP_ORD_Q));
    return _mm256_castpd_si256(_mm256_blendv_pd(AS_DOUBLE(no), AS_DOUBLE(yes), beats));
}
PX_INLINE vec vd_max(vec a, vec b) {
    const __m256d x = AS_DOUBLE(a), y = AS_DOUBLE(b);
    return _mm256_castpd_si256(_mm256_blendv_pd(_mm256_max_pd(y, x), y, _mm256_cmp_pd(y, y, _CMP_UNORD_Q)));
}
