/* The vector operations on Armv8.0 NEON. portable.h says what each means. */
#include <arm_neon.h>
#ifdef _MSC_VER
#include <intrin.h> /* for __prefetch */
#endif

#include "scalar.h"

#define V_ISA neon
#define V_REGISTER "+w"
#define V_OPAQUE PX_OPAQUE
#define V_JOINS_WINDOWS 4 /* One table lookup can reach into this many registers. */
/* V_PAIR_RUN is 8 because NEON widens half a register at a time. So the v_pair_* operations take the first
 * samples of eight pairs in the low half, and their second samples in the high half. */
enum { V_BYTES = 16, V_GATHER_BYTES = 16, V_WINDOW = 16, V_WINDOW_READ = 16, V_UNROLLS = 1, V_PAIR_RUN = 8 };

typedef uint8x16_t vec;
typedef uint32x4_t vmask;

/* AS views a vector as other lanes, BITS turns it back, and BINARY wraps one intrinsic in both. */
#define AS(lanes, v) vreinterpretq_##lanes##_u8(v)
#define BITS(lanes, v) vreinterpretq_u8_##lanes(v)
#define BINARY(op, lanes, a, b) BITS(lanes, op##_##lanes(AS(lanes, a), AS(lanes, b)))

PX_INLINE vec v_load(const void *from) { return vld1q_u8((const uint8_t *)from); }
PX_INLINE vec v_load_half(const void *from) {
    return vcombine_u8(vld1_u8((const uint8_t *)from), vdup_n_u8(0));
}
PX_INLINE vec v_load_quarter(const void *from) {
    return BITS(u32, vdupq_n_u32((uint32_t)px_read_bits(4, from)));
}
PX_INLINE void v_store(void *to, vec v) { vst1q_u8((uint8_t *)to, v); }
PX_INLINE void v_load_two(vec v[2], const void *from) {
    const uint8x16x2_t both = vld1q_u8_x2((const uint8_t *)from);
    v[0] = both.val[0], v[1] = both.val[1];
}
/* Loads `count` consecutive vectors, four to an instruction where it can. */
PX_INLINE void v_load_run(vec v[], int count, const char *from) {
    for (int k = 0; k + 4 <= count; k += 4) {
        const uint8x16x4_t four = vld1q_u8_x4((const uint8_t *)from + k * V_BYTES);
        for (int i = 0; i < 4; i++) v[k + i] = four.val[i];
    }
    for (int k = count / 4 * 4; k < count; k++) v[k] = v_load(from + k * V_BYTES);
}
PX_INLINE void v_store_two(void *to, const vec v[2]) {
    const uint8x16x2_t both = {{v[0], v[1]}};
    vst1q_u8_x2((uint8_t *)to, both);
}
PX_INLINE void v_store_half(void *to, vec v) { vst1_u8((uint8_t *)to, vget_low_u8(v)); }
PX_INLINE void v_store_quarter(void *to, vec v) { px_write_bits(4, to, vgetq_lane_u32(AS(u32, v), 0)); }

PX_INLINE void v_prefetch(const void *address) {
#ifdef _MSC_VER
    __prefetch(address);
#else
    __builtin_prefetch(address);
#endif
}
PX_INLINE void v_prefetch_far(const void *address) { v_prefetch(address); }

static inline vec v_load_part(const void *from, size_t bytes) {
    if (bytes <= 8) return vcombine_u8(vcreate_u8(px_read_bytes(from, bytes)), vdup_n_u8(0));
    uint64_t rest = px_read_bytes((const char *)from + 8, bytes - 8);
    return vcombine_u8(vld1_u8((const uint8_t *)from), vcreate_u8(rest));
}

static inline void v_store_part(void *to, vec v, size_t bytes) {
    if (bytes < 8) {
        px_write_bytes(to, vgetq_lane_u64(AS(u64, v), 0), bytes);
        return;
    }
    v_store_half(to, v);
    px_write_bytes((char *)to + 8, vgetq_lane_u64(AS(u64, v), 1), bytes - 8);
}

PX_INLINE vec v_load_blocks(const char *from, ptrdiff_t stride) {
    (void)stride;
    return v_load(from);
}

PX_INLINE void v_store_block(char *to, vec v, int block) { (void)block, v_store(to, v); }
PX_INLINE vec v_shuffle_blocks(vec v, vec indices) { return vqtbl1q_u8(v, indices); }

#define PIECE(c_type, i) (c_type) px_read_bits(width, from + offsets[i])
#define FOUR_PIECES(lanes, c_type)                                                                           \
    vsetq_lane_##lanes(                                                                                      \
        PIECE(c_type, 3),                                                                                    \
        vsetq_lane_##lanes(PIECE(c_type, 2),                                                                 \
                           vsetq_lane_##lanes(PIECE(c_type, 1), vdupq_n_##lanes(PIECE(c_type, 0)), 1), 2),   \
        3)
PX_INLINE vec v_load_each(size_t width, size_t count, const char *from, const int32_t *offsets) {
    PX_REQUIRE(count == 1 || count == 4 || (count == 2 && width >= 4));
    if (count == 2 && width == 8)
        return vcombine_u8(vget_low_u8(v_load_half(from + offsets[0])),
                           vget_low_u8(v_load_half(from + offsets[1])));
    if (count == 2) return BITS(u32, vsetq_lane_u32(PIECE(uint32_t, 1), vdupq_n_u32(PIECE(uint32_t, 0)), 1));
    if (count == 1)
        return width == 16  ? v_load(from + offsets[0])
               : width == 8 ? v_load_half(from + offsets[0])
                            : v_load_quarter(from + offsets[0]);
    return width == 1   ? FOUR_PIECES(u8, uint8_t)
           : width == 2 ? BITS(u16, FOUR_PIECES(u16, uint16_t))
                        : BITS(u32, FOUR_PIECES(u32, uint32_t));
}
#undef FOUR_PIECES
#undef PIECE

/* Each load fills half of its own register, so the indices from 8 on are moved up by 8 to reach the
 * second. */
PX_INLINE vec v_load_shuffled(const char *from, const int32_t *offsets, vec shuffle) {
    const uint8x16x2_t both = {{v_load_half(from + offsets[0]), v_load_half(from + offsets[1])}};
    return vqtbl2q_u8(both, vaddq_u8(shuffle, vandq_u8(shuffle, vdupq_n_u8(8))));
}

PX_INLINE vec v_splat_blocks(const int32_t *values) { return BITS(s32, vld1q_dup_s32(values)); }

PX_INLINE void v_store_each(size_t width, char *to, ptrdiff_t stride, vec v) {
    (void)stride;
    memcpy(to, &v, width);
}

PX_INLINE void v_store_triples(char *to, vec a, vec b, vec c) {
    const uint8x16x3_t all = {{a, b, c}};
    vst3q_u8((uint8_t *)to, all);
}

/* Copies three vectors of triples, each with its first and last elements exchanged. */
#define V_MIRRORS_TRIPLES
#define MIRROR(bits, lanes)                                                                                  \
    do {                                                                                                     \
        const uint##bits##x##lanes##x3_t v = vld3q_u##bits(from),                                            \
                                         mirrored = {{v.val[2], v.val[1], v.val[0]}};                        \
        vst3q_u##bits(to, mirrored);                                                                         \
    } while (0)
PX_INLINE void v_mirror_triples(size_t width, void *to, const void *from) {
    if (width == 1) MIRROR(8, 16);
    if (width == 2) MIRROR(16, 8);
    if (width == 4) MIRROR(32, 4);
    if (width == 8) MIRROR(64, 2);
}

PX_INLINE vec v_gather(bool first, vec into, const char *row, const int32_t *offsets, vec shuffle) {
    vec window = v_load(row + offsets[0]);
    return first ? vqtbl1q_u8(window, shuffle) : vqtbx1q_u8(into, window, shuffle);
}

PX_INLINE vec v_splat(size_t width, uint64_t bits) {
    switch (width) {
    case 1: return vdupq_n_u8((uint8_t)bits);
    case 2: return BITS(u16, vdupq_n_u16((uint16_t)bits));
    case 4: return BITS(u32, vdupq_n_u32((uint32_t)bits));
    default: return BITS(u64, vdupq_n_u64(bits));
    }
}

#define PERMUTE(name, op)                                                                                    \
    PX_INLINE vec name(size_t width, vec a, vec b) {                                                         \
        switch (width) {                                                                                     \
        case 1: return op##_u8(a, b);                                                                        \
        case 2: return BINARY(op, u16, a, b);                                                                \
        case 4: return BINARY(op, u32, a, b);                                                                \
        default: return BINARY(op, u64, a, b);                                                               \
        }                                                                                                    \
    }
PERMUTE(v_zip_lo, vzip1q)
PERMUTE(v_zip_hi, vzip2q)
PERMUTE(v_even, vuzp1q)
PERMUTE(v_odd, vuzp2q)

PX_INLINE void v_split32(vec *low, vec *high, const vec v[2]) {
    *low = v_even(2, v[0], v[1]), *high = v_odd(2, v[0], v[1]);
}

PX_INLINE vec v_order2(vec v) { return v; }
PX_INLINE vec v_order4(vec v) { return v; }
PX_INLINE vec v_zip_blocks(vec low, vec high, int half) { return half ? high : low; }
PX_INLINE vec v_second_half(vec v) { return v_zip_hi(8, v, v); }

PX_INLINE vec v_and(vec a, vec b) { return vandq_u8(a, b); }
PX_INLINE vec v_or(vec a, vec b) { return vorrq_u8(a, b); }
PX_INLINE int32_t v_least32(vec v) { return vminvq_s32(AS(s32, v)); }
PX_INLINE bool v_any(vec v) { return vmaxvq_u32(AS(u32, v)) != 0; }
PX_INLINE vec v_xor(vec a, vec b) { return veorq_u8(a, b); }

PX_INLINE vec v_add(size_t width, vec a, vec b) {
    return width == 2 ? BINARY(vaddq, u16, a, b) : BINARY(vaddq, u32, a, b);
}
PX_INLINE vec v_sub(size_t width, vec a, vec b) {
    return width == 2 ? BINARY(vsubq, u16, a, b) : BINARY(vsubq, u32, a, b);
}
PX_INLINE vec v_shl(size_t width, vec a, int bits) {
    return width == 2 ? BITS(u16, vshlq_u16(AS(u16, a), vdupq_n_s16((int16_t)bits)))
                      : BITS(u32, vshlq_u32(AS(u32, a), vdupq_n_s32(bits)));
}
PX_INLINE vec v_shr(size_t width, vec a, int bits) { return v_shl(width, a, -bits); }
PX_INLINE vec v_sar(size_t width, vec a, int bits) {
    return width == 2 ? BITS(s16, vshlq_s16(AS(s16, a), vdupq_n_s16((int16_t)-bits)))
                      : BITS(s32, vshlq_s32(AS(s32, a), vdupq_n_s32(-bits)));
}

PX_INLINE vec v_div255(size_t width, vec a) {
    if (width == 2) {
        uint16x8_t x = AS(u16, a);
        return BITS(u16, vshrq_n_u16(vsraq_n_u16(vaddq_u16(x, vdupq_n_u16(1)), x, 8), 8));
    }
    uint32x4_t x = AS(u32, a), reciprocal = vdupq_n_u32(0x80808081);
    vec low = BITS(u64, vmull_u32(vget_low_u32(x), vget_low_u32(reciprocal)));
    return v_shr(4, v_odd(4, low, BITS(u64, vmull_high_u32(x, reciprocal))), 7);
}

PX_INLINE vec v_pack_255ths(vec a, vec b) {
    return v_odd(1, BITS(u16, vsraq_n_u16(AS(u16, a), AS(u16, a), 8)),
                 BITS(u16, vsraq_n_u16(AS(u16, b), AS(u16, b), 8)));
}

#define EXTREME(name, op)                                                                                    \
    PX_INLINE vec name(px_type type, vec a, vec b) {                                                         \
        switch (type) {                                                                                      \
        case PX_U8: return op##_u8(a, b);                                                                    \
        case PX_I8: return BINARY(op, s8, a, b);                                                             \
        case PX_U16: return BINARY(op, u16, a, b);                                                           \
        case PX_I16: return BINARY(op, s16, a, b);                                                           \
        case PX_I32: return BINARY(op, s32, a, b);                                                           \
        default: return BINARY(op, u32, a, b);                                                               \
        }                                                                                                    \
    }
EXTREME(v_max, vmaxq)
EXTREME(v_min, vminq)
PX_INLINE vec v_max64(vec a, vec b) { return vbslq_u8(BITS(u64, vcgtq_s64(AS(s64, b), AS(s64, a))), b, a); }

PX_INLINE vec v_where_greater8(vec a, vec b, vec yes, vec no) { return vbslq_u8(vcgtq_u8(a, b), yes, no); }
PX_INLINE vec v_where_zero(size_t width, vec test, vec zero, vec other) {
    vec mask = width == 1   ? vceqzq_u8(test)
               : width == 2 ? BITS(u16, vceqzq_u16(AS(u16, test)))
               : width == 4 ? BITS(u32, vceqzq_u32(AS(u32, test)))
                            : BITS(u64, vceqzq_u64(AS(u64, test)));
    return vbslq_u8(mask, zero, other);
}

#define WIDEN(lanes, v) (half ? vmovl_high_##lanes(v) : vmovl_##lanes(vget_low_##lanes(v)))
PX_INLINE vec v_widen(px_type type, vec v, int half) {
    switch (type) {
    case PX_U8: return BITS(u16, WIDEN(u8, v));
    case PX_I8: return BITS(s16, WIDEN(s8, AS(s8, v)));
    case PX_U16: return BITS(u32, WIDEN(u16, AS(u16, v)));
    default: return BITS(s32, WIDEN(s16, AS(s16, v)));
    }
}

PX_INLINE vec v_widen32(px_type type, vec v) {
    return px_width(type) == 2 ? v_widen(type, v, 0) : v_widen(PX_I16, v_widen(type, v, 0), 0);
}

PX_INLINE vec v_pack(px_type type, vec a, vec b) {
    switch (type) {
    case PX_U8: return vqmovun_high_s16(vqmovun_s16(AS(s16, a)), AS(s16, b));
    case PX_I8: return BITS(s8, vqmovn_high_s16(vqmovn_s16(AS(s16, a)), AS(s16, b)));
    case PX_U16: return BITS(u16, vqmovun_high_s32(vqmovun_s32(AS(s32, a)), AS(s32, b)));
    default: return BITS(s16, vqmovn_high_s32(vqmovn_s32(AS(s32, a)), AS(s32, b)));
    }
}

PX_INLINE vec v_pack_unsigned(px_type type, vec a, vec b) {
    if (type == PX_U8) return vqmovn_high_u16(vqmovn_u16(AS(u16, a)), AS(u16, b));
    return BITS(u16, vqmovn_high_u32(vqmovn_u32(AS(u32, a)), AS(u32, b)));
}

PX_INLINE vec v_pack_over_255(vec a, vec b) {
    const uint16x8_t low = AS(u16, a), high = AS(u16, b);
    return vraddhn_high_u16(vraddhn_u16(low, vrshrq_n_u16(low, 8)), high, vrshrq_n_u16(high, 8));
}

PX_INLINE vec v_equal16(vec a, vec b) { return BINARY(vceqq, u16, a, b); }
PX_INLINE vec v_add_saturated16(vec a, vec b) { return BINARY(vqaddq, s16, a, b); }
PX_INLINE vec v_mul_low32(vec a, vec b) { return BINARY(vmulq, u32, a, b); }
PX_INLINE vec v_mul_low16(vec a, vec b) { return BINARY(vmulq, u16, a, b); }
PX_INLINE vec v_mul_high16(vec a, vec b) {
    return BITS(s16, vshrq_n_s16(vqdmulhq_s16(AS(s16, a), AS(s16, b)), 1));
}
PX_INLINE vec v_mul_q15(vec a, vec b) { return BINARY(vqrdmulhq, s16, a, b); }
PX_INLINE vec v_mul_q15_saturated(vec a, vec b) { return v_mul_q15(a, b); }
PX_INLINE vec v_mul_q15_down(vec a, vec b) { return BINARY(vqdmulhq, s16, a, b); }
PX_INLINE vec v_minus_half16(vec v) { return BINARY(vhsubq, u16, vdupq_n_u8(0), v); }

#define MULL(lanes, a, b)                                                                                    \
    (half ? vmull_high_##lanes(a, b) : vmull_##lanes(vget_low_##lanes(a), vget_low_##lanes(b)))
PX_INLINE vec v_mul_wide(px_type type, vec a, vec b, int half) {
    switch (type) {
    case PX_U8: return BITS(u16, MULL(u8, a, b));
    case PX_I8: return BITS(s16, MULL(s8, AS(s8, a), AS(s8, b)));
    case PX_U16: return BITS(u32, MULL(u16, AS(u16, a), AS(u16, b)));
    default: return BITS(s32, MULL(s16, AS(s16, a), AS(s16, b)));
    }
}

#define SUBL(lanes, a, b)                                                                                    \
    (half ? vsubl_high_##lanes(a, b) : vsubl_##lanes(vget_low_##lanes(a), vget_low_##lanes(b)))
PX_INLINE vec widen_offset(px_type type, vec v, int32_t zero, int half) {
    const vec zeros = v_splat(1, (uint8_t)zero);
    return type == PX_U8 ? BITS(u16, SUBL(u8, v, zeros)) : BITS(s16, SUBL(s8, AS(s8, v), AS(s8, zeros)));
}
PX_INLINE vec v_mul_offset(px_type type, vec a, int32_t a_zero, vec b, int32_t b_zero, int quarter) {
    return v_mul_wide(PX_I16, widen_offset(type, a, a_zero, quarter / 2),
                      widen_offset(type, b, b_zero, quarter / 2), quarter % 2);
}

PX_INLINE void v_dot_i16(vec sums[2], vec a, vec b, vec weights) {
    int16x8_t x = AS(s16, a), y = AS(s16, b), w = AS(s16, weights);
    int32x4_t low = vmlal_laneq_s16(AS(s32, sums[0]), vget_low_s16(x), w, 0);
    int32x4_t high = vmlal_high_laneq_s16(AS(s32, sums[1]), x, w, 0);
    sums[0] = BITS(s32, vmlal_laneq_s16(low, vget_low_s16(y), w, 1));
    sums[1] = BITS(s32, vmlal_high_laneq_s16(high, y, w, 1));
}

PX_INLINE void v_dot_lanes16(vec sums[2], vec a, vec wa, vec b, vec wb) {
    const int16x8_t x = AS(s16, a), y = AS(s16, b), u = AS(s16, wa), v = AS(s16, wb);
    const int32x4_t low = vmlal_s16(AS(s32, sums[0]), vget_low_s16(x), vget_low_s16(u));
    sums[0] = BITS(s32, vmlal_s16(low, vget_low_s16(y), vget_low_s16(v)));
    sums[1] = BITS(s32, vmlal_high_s16(vmlal_high_s16(AS(s32, sums[1]), x, u), y, v));
}

PX_INLINE void v_dot_high16(vec sums[2], const vec a[2], const vec b[2], vec weights) {
    const vec first = v_splat(2, vgetq_lane_u16(AS(u16, weights), 0)), x = v_odd(2, a[0], a[1]);
    const int16x8_t y = AS(s16, v_odd(2, b[0], b[1])), w = AS(s16, weights);
    sums[0] = BITS(s32, vmlal_laneq_s16(AS(s32, v_mul_wide(PX_I16, x, first, 0)), vget_low_s16(y), w, 1));
    sums[1] = BITS(s32, vmlal_high_laneq_s16(AS(s32, v_mul_wide(PX_I16, x, first, 1)), y, w, 1));
}

PX_INLINE void v_dot_u8(vec sums[4], vec a, vec b, vec weights) {
    v_dot_i16(sums, v_widen(PX_U8, a, 0), v_widen(PX_U8, b, 0), weights);
    v_dot_i16(sums + 2, v_widen(PX_U8, a, 1), v_widen(PX_U8, b, 1), weights);
}
PX_INLINE vec v_narrow_dots(const vec sums[2], int shift) {
    return v_pack(PX_I16, v_sar(4, sums[0], shift), v_sar(4, sums[1], shift));
}

PX_INLINE vec v_pair_first(px_type type, vec pairs) {
    return type == PX_U8 ? BITS(u16, vshll_n_u8(vget_low_u8(pairs), 6))
                         : BITS(s16, vshll_n_s8(vget_low_s8(AS(s8, pairs)), 6));
}
PX_INLINE vec v_pair_difference(px_type type, vec pairs) {
    const vec second =
        type == PX_U8 ? BITS(u16, vshll_high_n_u8(pairs, 6)) : BITS(s16, vshll_high_n_s8(AS(s8, pairs), 6));
    return v_sub(2, v_pair_first(type, pairs), second);
}
PX_INLINE vec v_pair_scale(vec pairs, int which, vec weights) {
    return v_mul_q15_down(BITS(u16, which ? vshll_high_n_u8(pairs, 7) : vshll_n_u8(vget_low_u8(pairs), 7)),
                          weights);
}
PX_INLINE vec v_pair_dot(vec pairs, vec weights) {
    return BITS(u16, vmlal_high_u8(AS(u16, v_mul_wide(PX_U8, pairs, weights, 0)), pairs, weights));
}
#define PACK_ROUNDED(op, bits) op##_high_n_s16(op##_n_s16(AS(s16, a), bits), AS(s16, b), bits)
PX_INLINE vec v_pack_rounded(px_type type, vec a, vec b, int bits) {
    if (type == PX_I8) return BITS(s8, bits == 6 ? PACK_ROUNDED(vqrshrn, 6) : PACK_ROUNDED(vqrshrn, 2));
    return bits == 6 ? PACK_ROUNDED(vqrshrun, 6) : PACK_ROUNDED(vqrshrun, 2);
}

PX_INLINE void v_load_triples(size_t width, vec channels[3], const char *from) {
    if (width == 1) {
        const uint8x16x3_t all = vld3q_u8((const void *)from);
        channels[0] = all.val[0], channels[1] = all.val[1], channels[2] = all.val[2];
    } else if (width == 2) {
        const uint16x8x3_t all = vld3q_u16((const void *)from);
        channels[0] = BITS(u16, all.val[0]), channels[1] = BITS(u16, all.val[1]),
        channels[2] = BITS(u16, all.val[2]);
    } else {
        const uint32x4x3_t all = vld3q_u32((const void *)from);
        channels[0] = BITS(u32, all.val[0]), channels[1] = BITS(u32, all.val[1]),
        channels[2] = BITS(u32, all.val[2]);
    }
}

PX_INLINE uint16x8_t add_product(uint16x8_t sums, vec a, vec b, int half) {
    return half ? vmlal_high_u8(sums, a, b) : vmlal_u8(sums, vget_low_u8(a), vget_low_u8(b));
}

PX_INLINE vec v_weigh_triples(const vec channels[3], const vec high[3], const vec low[3]) {
    uint16x8_t sums[2];
    for (int half = 0; half < 2; half++) {
        uint16x8_t sum = AS(u16, v_mul_wide(PX_U8, channels[0], low[0], half));
        for (int c = 1; c < 3; c++) sum = add_product(sum, channels[c], low[c], half);
        sum = vshrq_n_u16(sum, 6);
        for (int c = 0; c < 3; c++) sum = add_product(sum, channels[c], high[c], half);
        sums[half] = sum;
    }
    return vrshrn_high_n_u16(vrshrn_n_u16(sums[0], 7), sums[1], 7);
}

PX_INLINE vec v_sum_pairs(vec a, vec b) { return BITS(u16, vpadalq_u8(vpaddlq_u8(a), b)); }

PX_INLINE void v_dot_neighbours(vec sums[2], vec a, vec b) {
    for (int half = 0; half < 2; half++)
        sums[half] = BITS(u32, vpadalq_u16(AS(u32, sums[half]), AS(u16, v_mul_wide(PX_U8, a, b, half))));
}

PX_INLINE vec v_slide16(vec before, vec v) { return vextq_u8(before, v, 14); }

PX_INLINE vec v_mix(vec over, vec under, vec weights) {
    vec sums[2];
    for (int half = 0; half < 2; half++)
        sums[half] = BITS(u16, add_product(AS(u16, v_mul_wide(PX_U8, over, weights, half)), under,
                                           vmvnq_u8(weights), half));
    return v_pack_over_255(sums[0], sums[1]);
}

enum { V_TABLE_BYTES = 32 };
PX_INLINE vec v_look_up(const uint8_t *table, size_t part, vec indices) {
    return vqtbl2q_u8(vld1q_u8_x2(table + 32 * part), v_xor(indices, v_splat(1, 32 * part)));
}

#define V_HOLDS_TABLES
typedef uint8x16x4_t vtable;
PX_INLINE vtable v_load_table(const uint8_t *from) { return vld1q_u8_x4(from); }
PX_INLINE vec v_look_up_whole(vtable a, vtable b, vtable c, vtable d, vec indices) {
    const vec low = v_or(vqtbl4q_u8(a, indices), vqtbl4q_u8(b, v_xor(indices, v_splat(1, 64))));
    return v_or(low, v_or(vqtbl4q_u8(c, v_xor(indices, v_splat(1, 128))),
                          vqtbl4q_u8(d, v_xor(indices, v_splat(1, 192)))));
}

PX_INLINE vec vf_add(vec a, vec b) { return BINARY(vaddq, f32, a, b); }
PX_INLINE vec vf_sub(vec a, vec b) { return BINARY(vsubq, f32, a, b); }
PX_INLINE vec vf_mul(vec a, vec b) { return BINARY(vmulq, f32, a, b); }
PX_INLINE vec vf_div(vec a, vec b) { return BINARY(vdivq, f32, a, b); }
PX_INLINE vec vf_max(vec a, vec b) { return BINARY(vmaxq, f32, a, b); }
PX_INLINE vec vf_min(vec a, vec b) { return BINARY(vminq, f32, a, b); }
PX_INLINE vec vf_sqrt(vec a) { return BITS(f32, vsqrtq_f32(AS(f32, a))); }

PX_INLINE vmask v_equal32(vec a, vec b) { return vceqq_u32(AS(u32, a), AS(u32, b)); }
PX_INLINE vmask vf_less(vec a, vec b) { return vcltq_f32(AS(f32, a), AS(f32, b)); }
PX_INLINE vmask vf_equal(vec a, vec b) { return vceqq_f32(AS(f32, a), AS(f32, b)); }
PX_INLINE vmask vf_beats(vec v, vec best) {
    return vbicq_u32(vf_equal(best, best), vcleq_f32(AS(f32, v), AS(f32, best)));
}
PX_INLINE vec v_of_mask(vmask mask) { return BITS(u32, mask); }
PX_INLINE vec v_select(vmask mask, vec yes, vec no) { return vbslq_u8(BITS(u32, mask), yes, no); }
/* These do not use fmax and fmin, which treat -0 as less than +0, and so could change the sign of a zero. */
PX_INLINE vec vf_at_least(vec v, vec low) { return v_select(vf_less(v, low), low, v); }
PX_INLINE vec vf_at_most(vec v, vec high) { return v_select(vf_less(high, v), high, v); }
PX_INLINE vec vf_max_or_nan(vec a, vec b) { return vf_max(a, b); }

PX_INLINE vec vd_add(vec a, vec b) { return BINARY(vaddq, f64, a, b); }
PX_INLINE vec vd_mul(vec a, vec b) { return BINARY(vmulq, f64, a, b); }
PX_INLINE vec vd_sub(vec a, vec b) { return BINARY(vsubq, f64, a, b); }
PX_INLINE vec vd_from_int(vec v) { return BITS(f64, vcvtq_f64_s64(vmovl_s32(vget_low_s32(AS(s32, v))))); }
PX_INLINE vec vd_round_saturated(vec v) {
    return BITS(s32, vcombine_s32(vqmovn_s64(vcvtnq_s64_f64(AS(f64, v))), vdup_n_s32(0)));
}
PX_INLINE vec vd_where_beats(vec v, vec best, vec yes, vec no) {
    const float64x2_t x = AS(f64, v), y = AS(f64, best);
    return vbslq_u8(BITS(u64, vbicq_u64(vceqq_f64(y, y), vcleq_f64(x, y))), yes, no);
}
PX_INLINE vec vd_max(vec a, vec b) {
    const float64x2_t x = AS(f64, a), y = AS(f64, b);
    return vbslq_u8(BITS(u64, vornq_u64(vcgtq_f64(y, x), vceqq_f64(y, y))), b, a);
}

PX_INLINE vec vf_from_int(vec v) { return BITS(f32, vcvtq_f32_s32(AS(s32, v))); }
PX_INLINE vec vf_round(vec v) { return BITS(s32, vcvtnq_s32_f32(AS(f32, v))); }
PX_INLINE vec vf_truncate(vec v) { return BITS(s32, vcvtq_s32_f32(AS(f32, v))); }
/* Adding 1.5 * 2^23 leaves the rounded value in the low bits, and costs less than a conversion. */
PX_INLINE vec vf_round_and_pack(vec a, vec b) {
    const vec shifter = v_splat(4, px_float_bits(0x1.8p23f));
    return v_even(2, vf_add(a, shifter), vf_add(b, shifter));
}
PX_INLINE vec vf_from_half(vec v) { return BITS(f32, vcvt_f32_f16(vreinterpret_f16_u8(vget_low_u8(v)))); }
PX_INLINE vec vf_load_halves(const void *from) { return vf_from_half(v_load_half(from)); }
PX_INLINE vec vf_to_half(vec v) {
    return vcombine_u8(vreinterpret_u8_f16(vcvt_f16_f32(AS(f32, v))), vdup_n_u8(0));
}
