/* The vector operations in plain C. This file defines them: every other header gives the same bits.
 *
 * A vector is V_BYTES / 16 blocks of 16 bytes. Operations that move data between lanes work block by block,
 * as x86 does; v_order2, v_order4 and v_zip_blocks bridge to memory order, and cost nothing with a single
 * block. `width` and `type` arguments are constants. */
#include <math.h>

#include "scalar.h"

#define V_ISA portable
/* V_OPAQUE(V_REGISTER(v)) makes GCC forget where v came from, and emits no instruction. Without it, GCC
 * may load a vector again for each use, or keep a copy for every type that it has had. Here it does
 * nothing. */
#define V_OPAQUE(...) (void)0
enum {
    V_BYTES = 16,
    V_GATHER_BYTES = 16, /* This many gathered bytes share one window of the source. */
    V_WINDOW = 128,      /* A shuffle reaches this far into its window. */
    V_WINDOW_READ = 0,   /* A gather reads this much of a window, wanted or not. */
    V_UNROLLS = 0,       /* This says whether loops are unrolled. Here that would only add code. */
    /* The v_pair_* operations take the first samples of this many pairs, and then their second samples. */
    V_PAIR_RUN = 1
};

typedef union {
    uint8_t u8[16];
    int8_t i8[16];
    uint16_t u16[8];
    int16_t i16[8];
    uint32_t u32[4];
    int32_t i32[4];
    uint64_t u64[2];
    int64_t i64[2];
    float f32[4];
    double f64[2];
} vec;
typedef vec vmask; /* A mask holds a truth value for each 32-bit lane. */

#define LANEWISE(field, value)                                                                               \
    do {                                                                                                     \
        vec r;                                                                                               \
        enum { n = sizeof r.field / sizeof r.field[0] };                                                     \
        for (int i = 0; i < n; i++) r.field[i] = (value);                                                    \
        return r;                                                                                            \
    } while (0)

/* This is px_saturate in 32 bits, which compilers can vectorise. */
PX_INLINE int32_t lane_saturated(px_type type, int32_t value) {
    const int32_t raised = PX_MAX(value, (int32_t)px_lowest(type));
    return PX_MIN(raised, (int32_t)px_highest(type));
}

/* Runs `op(field)` with the unsigned field of that width. */
#define BY_WIDTH(op)                                                                                         \
    switch (width) {                                                                                         \
    case 1: op(u8);                                                                                          \
    case 2: op(u16);                                                                                         \
    case 4: op(u32);                                                                                         \
    default: op(u64);                                                                                        \
    }

#define BY_TYPE(op)                                                                                          \
    switch (type) {                                                                                          \
    case PX_U8: op(u8);                                                                                      \
    case PX_I8: op(i8);                                                                                      \
    case PX_U16: op(u16);                                                                                    \
    case PX_I16: op(i16);                                                                                    \
    case PX_I32: op(i32);                                                                                    \
    default: op(u32);                                                                                        \
    }

/* ---- Memory ---- */

/* v_load_part and v_store_part move less than a whole vector. v_load_part clears the rest of the vector,
 * whereas v_load_half and v_load_quarter leave it unspecified. */
PX_INLINE vec load_bytes(const void *from, size_t bytes) {
    vec v = {{0}};
    memcpy(&v, from, bytes);
    return v;
}
PX_NOINLINE vec v_load_part(const void *from, size_t bytes) { return load_bytes(from, bytes % 16); }
PX_INLINE vec v_load(const void *from) { return load_bytes(from, 16); }
PX_INLINE vec v_load_half(const void *from) { return load_bytes(from, 8); }
PX_INLINE vec v_load_quarter(const void *from) { return load_bytes(from, 4); }
PX_NOINLINE void v_store_part(void *to, vec v, size_t bytes) { memcpy(to, &v, bytes % 16); }
PX_INLINE void v_store(void *to, vec v) { memcpy(to, &v, 16); }
PX_INLINE void v_store_half(void *to, vec v) { memcpy(to, &v, 8); }
PX_INLINE void v_store_quarter(void *to, vec v) { memcpy(to, &v, 4); }
PX_INLINE void v_prefetch(const void *address) { (void)address; }
/* This is for a line that is wanted later, so it may stop at the second-level cache. */
PX_INLINE void v_prefetch_far(const void *address) { (void)address; }

/* These load and store two consecutive vectors. */
PX_INLINE void v_load_two(vec v[2], const void *from) {
    v[0] = v_load(from), v[1] = v_load((const char *)from + 16);
}
PX_INLINE void v_store_two(void *to, const vec v[2]) { v_store(to, v[0]), v_store((char *)to + 16, v[1]); }

/* Block k comes from `from + k * stride`. */
PX_INLINE vec v_load_blocks(const char *from, ptrdiff_t stride) {
    (void)stride;
    return v_load(from);
}

/* Stores the 16 bytes of one block, whose number is a constant. */
PX_INLINE void v_store_block(char *to, vec v, int block) {
    (void)block;
    v_store(to, v);
}

/* Byte i of each block becomes the byte of that block which `indices` names. The indices are below 16. */
PX_INLINE vec v_shuffle_blocks(vec v, vec indices) { LANEWISE(u8, v.u8[indices.u8[i] % 16]); }

/* Stores three vectors of bytes as a0 b0 c0 a1 b1 c1, and so on. */
PX_INLINE void v_store_triples(char *to, vec a, vec b, vec c) {
    for (int i = 0; i < 16; i++, to += 3) to[0] = (char)a.u8[i], to[1] = (char)b.u8[i], to[2] = (char)c.u8[i];
}

/* Looks bytes up in a window of the row. Each V_GATHER_BYTES of the vector have their own window, which
 * starts at their entry of `offsets`. Where a byte of `shuffle` is below 128, the result is that byte of the
 * window. Elsewhere it is the byte of `into`, or zero if `first` is set. */
PX_NOINLINE vec v_gather(bool first, vec into, const char *row, const int32_t *offsets, vec shuffle) {
    const uint8_t *window = (const uint8_t *)row + offsets[0];
    /* Most gathers take every byte, and one test is cheaper than sixteen. */
    if (!((shuffle.u64[0] | shuffle.u64[1]) & 0x8080808080808080)) LANEWISE(u8, window[shuffle.u8[i]]);
    LANEWISE(u8, shuffle.u8[i] < 128 ? window[shuffle.u8[i]] : first ? 0 : into.u8[i]);
}

/* Loads `count` pieces of `width` bytes each, piece i from `from + offsets[i]`. Together they must fill a
 * whole, a half or a quarter vector. */
PX_INLINE vec v_load_each(size_t width, size_t count, const char *from, const int32_t *offsets) {
    vec v = {{0}};
    for (size_t i = 0; i < count; i++) memcpy(v.u8 + i * width, from + offsets[i], width);
    return v;
}

/* Block k is eight bytes from offsets[8 * k] and eight from offsets[8 * k + 1], in the order of the shuffle.
 */
PX_INLINE vec v_load_shuffled(const char *from, const int32_t *offsets, vec shuffle) {
    const vec both = v_load_each(8, 2, from, offsets);
    LANEWISE(u8, both.u8[shuffle.u8[i] % 16]);
}

/* Block k holds values[k] four times. A whole vector of values must be readable. */
PX_INLINE vec v_splat_blocks(const int32_t *values) { LANEWISE(i32, values[0]); }

/* Stores the first V_BYTES / 16 pieces of the vector, which have `width` bytes each, `stride` bytes apart. */
PX_INLINE void v_store_each(size_t width, char *to, ptrdiff_t stride, vec v) {
    (void)stride;
    memcpy(to, &v, width);
}

/* ---- Moving lanes ---- */

PX_INLINE vec v_splat(size_t width, uint64_t bits) {
#define OP(f) LANEWISE(f, bits)
    BY_WIDTH(OP);
#undef OP
}

PX_INLINE vec v_zip_lo(size_t width, vec a, vec b) {
#define OP(f) LANEWISE(f, i & 1 ? b.f[i / 2] : a.f[i / 2])
    BY_WIDTH(OP);
#undef OP
}

PX_INLINE vec v_zip_hi(size_t width, vec a, vec b) {
#define OP(f) LANEWISE(f, i & 1 ? b.f[(n + i) / 2] : a.f[(n + i) / 2])
    BY_WIDTH(OP);
#undef OP
}

PX_INLINE vec v_even(size_t width, vec a, vec b) {
#define OP(f) LANEWISE(f, i < n / 2 ? a.f[2 * i % n] : b.f[2 * i % n])
    BY_WIDTH(OP);
#undef OP
}

PX_INLINE vec v_odd(size_t width, vec a, vec b) {
#define OP(f) LANEWISE(f, i < n / 2 ? a.f[2 * i % n + 1] : b.f[2 * i % n + 1])
    BY_WIDTH(OP);
#undef OP
}

/* Splits the 32-bit lanes of two vectors into their low and their high halves, as v_even and v_odd would. */
PX_INLINE void v_split32(vec *low, vec *high, const vec v[2]) {
    *low = v_even(2, v[0], v[1]), *high = v_odd(2, v[0], v[1]);
}

/* These restore memory order after one round, or two rounds, of v_pack, v_even or v_odd. */
PX_INLINE vec v_order2(vec v) { return v; }
PX_INLINE vec v_order4(vec v) { return v; }
/* Puts the low and high results of a zip or a widening in memory order, and returns the first (half 0) or
 * the second vector. */
PX_INLINE vec v_zip_blocks(vec low, vec high, int half) { return half ? high : low; }
/* Moves the second half of a vector into its first half. */
PX_INLINE vec v_second_half(vec v) { return v_zip_hi(8, v, v); }

/* ---- Integers. Arithmetic is on 16 and 32-bit lanes. ---- */

PX_INLINE vec v_and(vec a, vec b) { LANEWISE(u64, a.u64[i] & b.u64[i]); }
PX_INLINE vec v_or(vec a, vec b) { LANEWISE(u64, a.u64[i] | b.u64[i]); }
PX_INLINE bool v_any(vec v) { return v.u64[0] | v.u64[1]; } /* It says whether any bit is set. */
PX_INLINE int32_t v_least32(vec v) { return PX_MIN(PX_MIN(v.i32[0], v.i32[1]), PX_MIN(v.i32[2], v.i32[3])); }
PX_INLINE vec v_xor(vec a, vec b) { LANEWISE(u64, a.u64[i] ^ b.u64[i]); }

#define ARITHMETIC(name, second, field16, value16, field32, value32)                                         \
    PX_INLINE vec name(size_t width, vec a, second) {                                                        \
        if (width == 2) LANEWISE(field16, value16);                                                          \
        LANEWISE(field32, value32);                                                                          \
    }
ARITHMETIC(v_add, vec b, u16, a.u16[i] + b.u16[i], u32, a.u32[i] + b.u32[i])
ARITHMETIC(v_sub, vec b, u16, a.u16[i] - b.u16[i], u32, a.u32[i] - b.u32[i])
ARITHMETIC(v_shl, int bits, u16, a.u16[i] << bits, u32, a.u32[i] << bits)
ARITHMETIC(v_shr, int bits, u16, a.u16[i] >> bits, u32, a.u32[i] >> bits)
ARITHMETIC(v_sar, int bits, i16, a.i16[i] >> bits, i32, a.i32[i] >> bits)

/* Divides unsigned lanes by 255, rounding down. No lane may have all its bits set. */
PX_INLINE vec v_div255(size_t width, vec a) {
    if (width == 2) LANEWISE(u16, a.u16[i] / 255);
    LANEWISE(u32, a.u32[i] / 255);
}

/* Computes (x - 1) / 255 for each unsigned 16-bit lane x, and packs the results to bytes in v_pack's order. x
 * must be from 1 to 255 * 256. */
PX_INLINE vec v_pack_255ths(vec a, vec b) { LANEWISE(u8, ((i < 8 ? a : b).u16[i % 8] - 1) / 255); }

PX_INLINE vec v_max(px_type type, vec a, vec b) {
#define OP(f) LANEWISE(f, PX_MAX(a.f[i], b.f[i]))
    BY_TYPE(OP);
#undef OP
}

PX_INLINE vec v_min(px_type type, vec a, vec b) {
#define OP(f) LANEWISE(f, PX_MIN(a.f[i], b.f[i]))
    BY_TYPE(OP);
#undef OP
}

PX_INLINE vec v_max64(vec a, vec b) { LANEWISE(i64, PX_MAX(a.i64[i], b.i64[i])); }

/* Takes `yes` where a byte of `a` is greater than that of `b`. Those bytes are below 128. */
PX_INLINE vec v_where_greater8(vec a, vec b, vec yes, vec no) {
    LANEWISE(u8, a.u8[i] > b.u8[i] ? yes.u8[i] : no.u8[i]);
}

PX_INLINE vec v_where_zero(size_t width, vec test, vec zero, vec other) {
#define OP(f) LANEWISE(f, test.f[i] ? other.f[i] : zero.f[i])
    BY_WIDTH(OP);
#undef OP
}

/* Widens the low (half 0) or the high (half 1) lanes of each block to twice their width. */
PX_INLINE vec v_widen(px_type type, vec v, int half) {
    switch (type) {
    case PX_U8: LANEWISE(i16, v.u8[half * n + i]);
    case PX_I8: LANEWISE(i16, v.i8[half * n + i]);
    case PX_U16: LANEWISE(i32, v.u16[half * n + i]);
    default: LANEWISE(i32, v.i16[half * n + i]);
    }
}

/* Widens the first V_BYTES / 4 lanes to 32 bits, and keeps them in memory order. */
PX_INLINE vec v_widen32(px_type type, vec v) {
    return px_width(type) == 2 ? v_widen(type, v, 0) : v_widen(PX_I16, v_widen(type, v, 0), 0);
}

/* Narrows signed lanes to `type`, which is half as wide, with saturation. Each block of the result has that
 * block of a, and then that block of b. */
PX_INLINE vec v_pack(px_type type, vec a, vec b) {
    if (px_width(type) == 1) LANEWISE(u8, lane_saturated(type, i < 8 ? a.i16[i % 8] : b.i16[i % 8]));
    LANEWISE(u16, lane_saturated(type, i < 4 ? a.i32[i % 4] : b.i32[i % 4]));
}

/* This is v_pack from unsigned lanes, to PX_U8 or PX_U16. */
PX_INLINE vec v_pack_unsigned(px_type type, vec a, vec b) {
    if (type == PX_U8) LANEWISE(u8, px_saturate(type, i < 8 ? a.u16[i % 8] : b.u16[i % 8]));
    LANEWISE(u16, px_saturate(type, i < 4 ? a.u32[i % 4] : b.u32[i % 4]));
}

/* Divides 16-bit products of two unsigned bytes by 255, rounds to nearest, and packs the results to bytes. */
PX_INLINE vec v_pack_over_255(vec a, vec b) { LANEWISE(u8, ((i < 8 ? a : b).u16[i % 8] + 127) / 255); }

/* Each 16-bit lane of the result is -1 where a equals b, and 0 elsewhere. */
PX_INLINE vec v_equal16(vec a, vec b) { LANEWISE(i16, -(a.i16[i] == b.i16[i])); }

/* Computes (a - a_zero) * (b - b_zero) as int32, for one quarter of the bytes in each block. Both zero points
 * must be in the range of `type`. */
PX_INLINE vec v_mul_offset(px_type type, vec a, int32_t a_zero, vec b, int32_t b_zero, int quarter) {
    if (type == PX_U8) LANEWISE(i32, (a.u8[4 * quarter + i] - a_zero) * (b.u8[4 * quarter + i] - b_zero));
    LANEWISE(i32, (a.i8[4 * quarter + i] - a_zero) * (b.i8[4 * quarter + i] - b_zero));
}

PX_INLINE vec v_add_saturated16(vec a, vec b) { LANEWISE(i16, lane_saturated(PX_I16, a.i16[i] + b.i16[i])); }
PX_INLINE vec v_mul_low16(vec a, vec b) { LANEWISE(u16, (uint32_t)a.u16[i] * b.u16[i]); }
PX_INLINE vec v_mul_low32(vec a, vec b) { LANEWISE(u32, a.u32[i] * b.u32[i]); }
PX_INLINE vec v_mul_q15_saturated(vec a, vec b) {
    LANEWISE(i16, PX_MIN((a.i16[i] * b.i16[i] + 0x4000) >> 15, INT16_MAX));
}
/* The next two are unspecified for -32768 times -32768. */
PX_INLINE vec v_mul_high16(vec a, vec b) { LANEWISE(i16, (a.i16[i] * b.i16[i]) >> 16); }
PX_INLINE vec v_mul_q15(vec a, vec b) { LANEWISE(i16, (a.i16[i] * b.i16[i] + 0x4000) >> 15); }

/* This is v_mul_q15, but rounded down. `a` must fit in 15 bits. */
PX_INLINE vec v_mul_q15_down(vec a, vec b) { LANEWISE(i16, (a.i16[i] * b.i16[i]) >> 15); }
/* Returns -x / 2 for each unsigned 16-bit lane x, which must be even. */
PX_INLINE vec v_minus_half16(vec v) { LANEWISE(i16, -(v.u16[i] >> 1)); }

/* Multiplies the lanes that v_widen would take, and returns their products at twice the width. */
PX_INLINE vec v_mul_wide(px_type type, vec a, vec b, int half) {
    vec x = v_widen(type, a, half), y = v_widen(type, b, half);
    if (px_width(type) == 1) return v_mul_low16(x, y);
    LANEWISE(u32, x.u32[i] * y.u32[i]);
}

/* Adds a * w0 + b * w1 to 32-bit sums in v_widen's order. Each 32-bit lane of `weights` holds int16 w0 and
 * w1. */
PX_INLINE void v_dot_i16(vec sums[2], vec a, vec b, vec weights) {
    for (int half = 0; half < 2; half++)
        for (int i = 0; i < 4; i++)
            sums[half].u32[i] += (uint32_t)(a.i16[4 * half + i] * weights.i16[0]) +
                                 (uint32_t)(b.i16[4 * half + i] * weights.i16[1]);
}
/* This is v_dot_i16 with weights for each lane: it adds a * wa + b * wb. */
PX_INLINE void v_dot_lanes16(vec sums[2], vec a, vec wa, vec b, vec wb) {
    for (int i = 0; i < 8; i++)
        sums[i / 4].u32[i % 4] += (uint32_t)(a.i16[i] * wa.i16[i]) + (uint32_t)(b.i16[i] * wb.i16[i]);
}
/* Sets sums[k] to (a[k] >> 16) * w0 + (b[k] >> 16) * w1, in 32-bit lanes and with weights as for v_dot_i16.
 */
PX_INLINE void v_dot_high16(vec sums[2], const vec a[2], const vec b[2], vec weights) {
    for (int k = 0; k < 2; k++)
        for (int i = 0; i < 4; i++)
            sums[k].u32[i] = (uint32_t)((a[k].i32[i] >> 16) * weights.i16[0]) +
                             (uint32_t)((b[k].i32[i] >> 16) * weights.i16[1]);
}
/* This is v_dot_i16 for unsigned bytes. The order of the sums depends on the instruction set, so only
 * v_narrow_dots may put them back together. */
PX_INLINE void v_dot_u8(vec sums[4], vec a, vec b, vec weights) {
    v_dot_i16(sums, v_widen(PX_U8, a, 0), v_widen(PX_U8, b, 0), weights);
    v_dot_i16(sums + 2, v_widen(PX_U8, a, 1), v_widen(PX_U8, b, 1), weights);
}
/* Narrows half of v_dot_u8's sums to int16 in v_widen's order, after a right shift of at most 16. The
 * result must fit. */
PX_INLINE vec v_narrow_dots(const vec sums[2], int shift) {
    return v_pack(PX_I16, v_sar(4, sums[0], shift), v_sar(4, sums[1], shift));
}

/* For each pair (a, b) of PX_U8 or PX_I8, v_pair_first gives 64 * a, and v_pair_difference gives 64 * (a -
 * b). */
PX_INLINE int byte_at(px_type type, vec v, int i) { return type == PX_U8 ? v.u8[i] : v.i8[i]; }
PX_INLINE vec v_pair_first(px_type type, vec pairs) { LANEWISE(i16, 64 * byte_at(type, pairs, 2 * i)); }
PX_INLINE vec v_pair_difference(px_type type, vec pairs) {
    LANEWISE(i16, 64 * (byte_at(type, pairs, 2 * i) - byte_at(type, pairs, 2 * i + 1)));
}
/* Computes (byte * weight) >> 8 for the first (0) or the second (1) byte of each pair of PX_U8. A weight may
 * be at most 16384. */
PX_INLINE vec v_pair_scale(vec pairs, int which, vec weights) {
    LANEWISE(i16, (pairs.u8[2 * i + which] * weights.u16[i]) >> 8);
}
/* Computes the weighted sum of each pair of PX_U8. A pair's two weights are bytes that add up to 64. */
PX_INLINE vec v_pair_dot(vec pairs, vec weights) {
    LANEWISE(i16, pairs.u8[2 * i] * weights.u8[2 * i] + pairs.u8[2 * i + 1] * weights.u8[2 * i + 1]);
}
/* Shifts 16-bit lanes right by 2 or 6 bits, with ties rounded up, and packs them to bytes as v_pack does. */
PX_INLINE vec v_pack_rounded(px_type type, vec a, vec b, int bits) {
    const vec scale = v_splat(2, 32768u >> bits);
    return v_pack(type, v_mul_q15(a, scale), v_mul_q15(b, scale));
}

/* ---- Pixels of bytes ---- */

/* Loads three vectors of triples, a0 b0 c0 a1 b1 c1 and so on, and parts them. An element has at most 4
 * bytes. */
PX_INLINE void v_load_triples(size_t width, vec channels[3], const char *from) {
    for (size_t at = 0; at < 16; at += width)
        for (size_t c = 0; c < 3; c++) memcpy(channels[c].u8 + at, from + 3 * at + c * width, width);
}

/* Returns the sum of (64 * high[c] + low[c]) * channels[c] over 8192, with halves rounded up. All bytes of a
 * weight are the same, low ones are below 64, and the three whole weights add up to 8192 at most. */
PX_INLINE vec v_weigh_triples(const vec channels[3], const vec high[3], const vec low[3]) {
#define TERM(c) (uint16_t)(64 * high[c].u8[0] + low[c].u8[0]) * channels[c].u8[i]
    LANEWISE(u8, (TERM(0) + TERM(1) + TERM(2) + 4096) >> 13);
#undef TERM
}

/* Each 16-bit lane is the sum of its two bytes in `a` and its two in `b`. */
PX_INLINE vec v_sum_pairs(vec a, vec b) {
    LANEWISE(u16, a.u8[2 * i] + a.u8[2 * i + 1] + b.u8[2 * i] + b.u8[2 * i + 1]);
}

/* Adds the products of the two bytes in each 16-bit lane to 32-bit sums, in v_widen's order. */
PX_INLINE void v_dot_neighbours(vec sums[2], vec a, vec b) {
    for (int i = 0; i < 8; i++)
        sums[i / 4].u32[i % 4] += (uint32_t)(a.u8[2 * i] * b.u8[2 * i] + a.u8[2 * i + 1] * b.u8[2 * i + 1]);
}

/* Moves the 16-bit lanes up by one, across blocks too. The last lane of `before` becomes the first. */
PX_INLINE vec v_slide16(vec before, vec v) { LANEWISE(u16, i ? v.u16[(i + 7) % 8] : before.u16[7]); }

PX_INLINE vec v_mix(vec over, vec under, vec weights) {
    LANEWISE(u8, (uint16_t)(over.u8[i] * weights.u8[i] + under.u8[i] * (255 - weights.u8[i]) + 127) / 255);
}

/* A table of 256 bytes has parts of V_TABLE_BYTES. An index gives its entry if that is in this part, else 0.
 */
enum { V_TABLE_BYTES = 256 };
PX_INLINE vec v_look_up(const uint8_t *table, size_t part, vec indices) {
    LANEWISE(u8, part ? 0 : table[indices.u8[i]]);
}

/* Where V_HOLDS_TABLES is defined, a whole table stays in registers, as four vtables of 64 entries. They are
 * separate arguments because GCC would keep an array of them in memory. */
#define V_HOLDS_TABLES
typedef const uint8_t *vtable;
PX_INLINE vtable v_load_table(const uint8_t *from) { return from; }
PX_INLINE vec v_look_up_whole(vtable a, vtable b, vtable c, vtable d, vec indices) {
    const vtable parts[] = {a, b, c, d};
    LANEWISE(u8, parts[indices.u8[i] / 64][indices.u8[i] % 64]);
}

/* ---- float32 ---- */

PX_INLINE vec vf_add(vec a, vec b) { LANEWISE(f32, a.f32[i] + b.f32[i]); }
PX_INLINE vec vf_sub(vec a, vec b) { LANEWISE(f32, a.f32[i] - b.f32[i]); }
PX_INLINE vec vf_mul(vec a, vec b) { LANEWISE(f32, a.f32[i] * b.f32[i]); }
PX_INLINE vec vf_div(vec a, vec b) { LANEWISE(f32, a.f32[i] / b.f32[i]); }
PX_INLINE vec vf_sqrt(vec a) { LANEWISE(f32, sqrtf(a.f32[i])); }
/* These two clamp v from below and from above. Unless v is strictly beyond the bound, it comes through
 * unchanged, even if it is NaN or a zero of either sign. */
PX_INLINE vec vf_at_least(vec v, vec low) { LANEWISE(f32, low.f32[i] > v.f32[i] ? low.f32[i] : v.f32[i]); }
PX_INLINE vec vf_at_most(vec v, vec high) { LANEWISE(f32, high.f32[i] < v.f32[i] ? high.f32[i] : v.f32[i]); }

/* The result of these two is unspecified for NaN, and so is the sign of a zero. */
PX_INLINE vec vf_max(vec a, vec b) { LANEWISE(f32, PX_MAX(a.f32[i], b.f32[i])); }
PX_INLINE vec vf_min(vec a, vec b) { LANEWISE(f32, PX_MIN(a.f32[i], b.f32[i])); }

PX_INLINE vmask vf_less(vec a, vec b) { LANEWISE(i32, -(a.f32[i] < b.f32[i])); }
PX_INLINE vmask vf_equal(vec a, vec b) { LANEWISE(i32, -(a.f32[i] == b.f32[i])); }
PX_INLINE vmask v_equal32(vec a, vec b) { LANEWISE(i32, -(a.u32[i] == b.u32[i])); }
/* The mask is true where v is greater than `best`, or is NaN while `best` is not. */
PX_INLINE vmask vf_beats(vec v, vec best) {
    LANEWISE(i32, -(!(v.f32[i] <= best.f32[i]) & (best.f32[i] == best.f32[i])));
}
PX_INLINE vec v_of_mask(vmask mask) { return mask; } /* A true lane has all its bits set. */
PX_INLINE vec v_select(vmask mask, vec yes, vec no) { return v_xor(no, v_and(mask, v_xor(yes, no))); }
/* Returns the maximum. It is some NaN if either operand is NaN, and either zero if +0 meets -0. */
PX_INLINE vec vf_max_or_nan(vec a, vec b) { return v_select(vf_equal(b, b), vf_at_least(a, b), b); }

PX_INLINE vec vf_from_int(vec v) { LANEWISE(f32, (float)v.i32[i]); }
/* The next two are unspecified beyond int32, and for NaN. */
PX_INLINE vec vf_round(vec v) { LANEWISE(u32, fabsf(v.f32[i]) < 0x1p31f ? (int32_t)px_rint(v.f32[i]) : 0); }
PX_INLINE vec vf_truncate(vec v) { LANEWISE(u32, fabsf(v.f32[i]) < 0x1p31f ? (int32_t)v.f32[i] : 0); }
/* Rounds to int16, and is unspecified beyond that range. Adding 1.5 * 2^23 leaves the rounded number in
 * the low bits. */
PX_INLINE vec vf_round_and_pack(vec a, vec b) {
    LANEWISE(u16, px_float_bits((i < 4 ? a : b).f32[i % 4] + 0x1.8p23f));
}
/* In these conversions, the float16 lanes fill the first half of a vector. */
PX_NOINLINE vec vf_from_half(vec v) { LANEWISE(f32, px_half_to_float(v.u16[i])); }
PX_INLINE vec vf_load_halves(const void *from) { return vf_from_half(v_load_half(from)); }
PX_NOINLINE vec vf_to_half(vec v) { LANEWISE(u16, i < 4 ? px_float_to_half(v.f32[i % 4]) : 0); }

/* ---- float64 ---- */

PX_INLINE vec vd_add(vec a, vec b) { LANEWISE(f64, a.f64[i] + b.f64[i]); }
PX_INLINE vec vd_mul(vec a, vec b) { LANEWISE(f64, a.f64[i] * b.f64[i]); }
PX_INLINE vec vd_sub(vec a, vec b) { LANEWISE(f64, a.f64[i] - b.f64[i]); }
/* In these two conversions, the int32 lanes fill the first half of a vector. NaN is not allowed. */
PX_INLINE vec vd_from_int(vec v) { LANEWISE(f64, v.i32[i]); }
PX_INLINE vec vd_round_saturated(vec v) {
    LANEWISE(i32, (int32_t)px_rint(PX_MIN(PX_MAX(v.f64[i % 2], INT32_MIN), INT32_MAX)));
}
/* This is v_select(vf_beats(v, best), yes, no) for float64. */
PX_INLINE vec vd_where_beats(vec v, vec best, vec yes, vec no) {
    LANEWISE(u64, !(v.f64[i] <= best.f64[i]) && best.f64[i] == best.f64[i] ? yes.u64[i] : no.u64[i]);
}
/* Returns b where it is greater than a or is NaN, and a elsewhere. */
PX_INLINE vec vd_max(vec a, vec b) {
    LANEWISE(u64, b.f64[i] > a.f64[i] || b.f64[i] != b.f64[i] ? b.u64[i] : a.u64[i]);
}
