/* The operations that AVX2 and AVX-512 spell alike. MM(name) and MM_SI(name) give the intrinsic at the width
 * of the including header. portable.h says what each operation means. */

#define AS_FLOAT(v) MM_CAST_TO_FLOAT(v)
#define FLOAT_OP(name, a, b) MM_CAST_TO_BITS(MM(name)(AS_FLOAT(a), AS_FLOAT(b)))
#define AS_DOUBLE(v) MM(castps_pd)(AS_FLOAT(v))
#define DOUBLE_OP(name, a, b) MM_CAST_TO_BITS(MM(castpd_ps)(MM(name)(AS_DOUBLE(a), AS_DOUBLE(b))))

#define V_REGISTER "+v"
#define V_OPAQUE PX_OPAQUE

PX_INLINE vec v_load(const void *from) { return MM_SI(loadu)((const vec *)from); }
PX_INLINE void v_store(void *to, vec v) { MM_SI(storeu)((vec *)to, v); }
PX_INLINE void v_load_two(vec v[2], const void *from) {
    v[0] = v_load(from), v[1] = v_load((const char *)from + V_BYTES);
}
PX_INLINE void v_store_two(void *to, const vec v[2]) {
    v_store(to, v[0]), v_store((char *)to + V_BYTES, v[1]);
}
PX_INLINE void v_prefetch(const void *address) { _mm_prefetch((const char *)address, _MM_HINT_T0); }
PX_INLINE void v_prefetch_far(const void *address) { _mm_prefetch((const char *)address, _MM_HINT_T1); }

PX_INLINE vec v_splat(size_t width, uint64_t bits) {
    switch (width) {
    case 1: return MM(set1_epi8)((char)bits);
    case 2: return MM(set1_epi16)((short)bits);
    case 4: return MM(set1_epi32)((int)bits);
    default: return MM(broadcastq_epi64)(_mm_cvtsi64_si128((long long)bits));
    }
}

/* Broadcasts from memory need no shuffle port, and neither do the blends that join them. */
PX_INLINE __m256i broadcast_bytes(size_t width, const char *from) {
    return width == 4 ? _mm256_set1_epi32((int)px_read_bits(4, from))
                      : _mm256_set1_epi64x((long long)px_read_bits(8, from));
}

/* This is v_load_each for pieces that fill at most one 16-byte block. */
PX_INLINE __m128i load_each_of_block(size_t width, size_t count, const char *from, const int32_t *offsets) {
#define PIECE(i) ((i) < count ? px_read_bits(width, from + offsets[i]) : 0)
#define PIECES(c_type, i) (c_type) PIECE(i), (c_type)PIECE(i + 1), (c_type)PIECE(i + 2), (c_type)PIECE(i + 3)
    switch (width) {
    case 1: return _mm_setr_epi8(PIECES(char, 0), PIECES(char, 4), PIECES(char, 8), PIECES(char, 12));
    case 2: return _mm_setr_epi16(PIECES(short, 0), PIECES(short, 4));
    case 4: return _mm_setr_epi32(PIECES(int, 0));
    case 8: return _mm_set_epi64x((long long)PIECE(1), (long long)PIECE(0));
    default: return _mm_loadu_si128((const __m128i *)(const void *)(from + offsets[0]));
    }
#undef PIECES
#undef PIECE
}

/* This is v_load_each for pieces that fill at most two blocks. */
PX_INLINE __m256i load_each_of_two(size_t width, size_t count, const char *from, const int32_t *offsets) {
    if (width * count <= 16) return _mm256_castsi128_si256(load_each_of_block(width, count, from, offsets));
#define BOTH(i, mask)                                                                                        \
    _mm256_blend_epi32(broadcast_bytes(4, from + offsets[i]), broadcast_bytes(4, from + offsets[i + 1]), mask)
    if (width == 4)
        return _mm256_blend_epi32(_mm256_blend_epi32(BOTH(0, 0x02), BOTH(2, 0x08), 0x0c),
                                  _mm256_blend_epi32(BOTH(4, 0x20), BOTH(6, 0x80), 0xc0), 0xf0);
#undef BOTH
    return _mm256_inserti128_si256(
        _mm256_castsi128_si256(load_each_of_block(width, count / 2, from, offsets)),
        load_each_of_block(width, count / 2, from, offsets + count / 2), 1);
}

/* Loads two blocks for v_load_shuffled, which then shuffles them. */
PX_INLINE __m256i load_two_pairs(const char *from, const int32_t *offsets) {
#define BOTH(i, mask)                                                                                        \
    _mm256_blend_epi32(broadcast_bytes(8, from + offsets[i]), broadcast_bytes(8, from + offsets[i + 1]), mask)
    return _mm256_blend_epi32(BOTH(0, 0x0c), BOTH(8, 0xc0), 0xf0);
#undef BOTH
}

PX_INLINE void v_store_each(size_t width, char *to, ptrdiff_t stride, vec v) {
    char pieces[V_BYTES];
    v_store(pieces, v);
    for (int k = 0; k < V_BYTES / 16; k++) memcpy(to + k * stride, pieces + (size_t)k * width, width);
}

#define ZIP(name, side)                                                                                      \
    PX_INLINE vec name(size_t width, vec a, vec b) {                                                         \
        switch (width) {                                                                                     \
        case 1: return MM(side##_epi8)(a, b);                                                                \
        case 2: return MM(side##_epi16)(a, b);                                                               \
        case 4: return MM(side##_epi32)(a, b);                                                               \
        default: return MM(side##_epi64)(a, b);                                                              \
        }                                                                                                    \
    }
ZIP(v_zip_lo, unpacklo)
ZIP(v_zip_hi, unpackhi)

PX_INLINE vec v_shuffle_blocks(vec v, vec indices) { return MM(shuffle_epi8)(v, indices); }

/* Returns the shuffle that picks channel c out of triples, modulo the length that a shuffle reaches. Byte j
 * of `thirds` is 3 * j. */
PX_INLINE vec channel_of_triples(size_t width, vec thirds, size_t c) {
    uint64_t moves = 0;
    for (size_t byte = 0; byte < width; byte++)
        moves |= (uint64_t)(uint8_t)(c * width - 2 * byte) << 8 * byte;
    return MM(add_epi8)(thirds, v_splat(width, moves));
}

/* A row of triples is cut into parts of so many `elements`. This returns the first element of part k that is
 * of channel c. */
PX_INLINE size_t first_in_triples(size_t elements, size_t k, size_t c) { return (c + 2 * k * elements) % 3; }

PX_INLINE vec v_and(vec a, vec b) { return MM_SI (and)(a, b); }
PX_INLINE vec v_or(vec a, vec b) { return MM_SI(or)(a, b); }
PX_INLINE vec v_xor(vec a, vec b) { return MM_SI(xor)(a, b); }

PX_INLINE vec v_add(size_t width, vec a, vec b) {
    return width == 2 ? MM(add_epi16)(a, b) : MM(add_epi32)(a, b);
}
PX_INLINE vec v_sub(size_t width, vec a, vec b) {
    return width == 2 ? MM(sub_epi16)(a, b) : MM(sub_epi32)(a, b);
}

/* On Intel, a shift with a count for each lane is one micro-operation. A shift with one variable count for
 * all lanes is two. */
#define SHIFT(name, op)                                                                                      \
    PX_INLINE vec name(size_t width, vec a, int bits) {                                                      \
        return width == 2 ? MM(op##i_epi16)(a, bits) : MM(op##v_epi32)(a, MM(set1_epi32)(bits));             \
    }
SHIFT(v_shl, sll)
SHIFT(v_shr, srl)
SHIFT(v_sar, sra)

#define EXTREME(name, op)                                                                                    \
    PX_INLINE vec name(px_type type, vec a, vec b) {                                                         \
        switch (type) {                                                                                      \
        case PX_U8: return MM(op##_epu8)(a, b);                                                              \
        case PX_I8: return MM(op##_epi8)(a, b);                                                              \
        case PX_U16: return MM(op##_epu16)(a, b);                                                            \
        case PX_I16: return MM(op##_epi16)(a, b);                                                            \
        case PX_I32: return MM(op##_epi32)(a, b);                                                            \
        default: return MM(op##_epu32)(a, b);                                                                \
        }                                                                                                    \
    }
EXTREME(v_max, max)
EXTREME(v_min, min)

PX_INLINE vec v_pack(px_type type, vec a, vec b) {
    switch (type) {
    case PX_U8: return MM(packus_epi16)(a, b);
    case PX_I8: return MM(packs_epi16)(a, b);
    case PX_U16: return MM(packus_epi32)(a, b);
    default: return MM(packs_epi32)(a, b);
    }
}

PX_INLINE vec v_pack_unsigned(px_type type, vec a, vec b) {
    px_type wide = type == PX_U8 ? PX_U16 : PX_U32;
    vec highest = v_splat(px_width(wide), (uint64_t)px_highest(type));
    return v_pack(type, v_min(wide, a, highest), v_min(wide, b, highest));
}

PX_INLINE vec v_pack_over_255(vec a, vec b) {
    const vec half = v_splat(2, 128), reciprocal = v_splat(2, 257);
    return v_pack(PX_U8, MM(mulhi_epu16)(v_add(2, a, half), reciprocal),
                  MM(mulhi_epu16)(v_add(2, b, half), reciprocal));
}

PX_INLINE vec v_even(size_t width, vec a, vec b) {
    if (width == 4) return MM_CAST_TO_BITS(MM(shuffle_ps)(AS_FLOAT(a), AS_FLOAT(b), 0x88));
    vec low = v_splat(2 * width, width == 1 ? 0xff : 0xffff);
    return v_pack(width == 1 ? PX_U8 : PX_U16, v_and(a, low), v_and(b, low));
}

PX_INLINE vec v_odd(size_t width, vec a, vec b) {
    if (width == 4) return MM_CAST_TO_BITS(MM(shuffle_ps)(AS_FLOAT(a), AS_FLOAT(b), 0xdd));
    int bits = 8 * (int)width;
    return v_pack(width == 1 ? PX_U8 : PX_U16, v_shr(2 * width, a, bits), v_shr(2 * width, b, bits));
}

PX_INLINE void v_split32(vec *low, vec *high, const vec v[2]) {
    const vec order = v_zip_lo(8, v_splat(8, 0x0d0c090805040100), v_splat(8, 0x0f0e0b0a07060302));
    const vec first = MM(shuffle_epi8)(v[0], order), second = MM(shuffle_epi8)(v[1], order);
    *low = v_zip_lo(8, first, second), *high = v_zip_hi(8, first, second);
}

PX_INLINE vec v_widen(px_type type, vec v, int half) {
    size_t width = px_width(type);
    vec high = px_is_unsigned(type) ? MM_SI(setzero)() : v;
    vec wide = half ? v_zip_hi(width, v, high) : v_zip_lo(width, v, high);
    return px_is_unsigned(type) ? wide : v_sar(2 * width, wide, 8 * (int)width);
}

PX_INLINE vec v_widen32(px_type type, vec v) {
    switch (type) {
    case PX_U8: return MM(cvtepu8_epi32)(MM_FIRST_BLOCK(v));
    case PX_I8: return MM(cvtepi8_epi32)(MM_FIRST_BLOCK(v));
    case PX_U16: return MM(cvtepu16_epi32)(MM_FIRST_HALF(v));
    default: return MM(cvtepi16_epi32)(MM_FIRST_HALF(v));
    }
}

PX_INLINE vec v_div255(size_t width, vec a) {
    if (width == 2) return MM(mulhi_epu16)(v_add(2, a, v_splat(2, 1)), v_splat(2, 257));
    vec reciprocal = v_splat(4, 0x80808081);
    vec even = MM(mul_epu32)(a, reciprocal), odd = MM(mul_epu32)(MM(srli_epi64)(a, 32), reciprocal);
    return v_or(MM(srli_epi64)(even, 39), MM(slli_epi64)(MM(srli_epi64)(odd, 39), 32));
}

PX_INLINE vec v_pack_255ths(vec a, vec b) {
    return v_pack(PX_U8, MM(mulhi_epu16)(a, v_splat(2, 257)), MM(mulhi_epu16)(b, v_splat(2, 257)));
}

PX_INLINE vec v_add_saturated16(vec a, vec b) { return MM(adds_epi16)(a, b); }
PX_INLINE vec v_mul_low16(vec a, vec b) { return MM(mullo_epi16)(a, b); }
PX_INLINE vec v_mul_low32(vec a, vec b) { return MM(mullo_epi32)(a, b); }
PX_INLINE vec v_mul_high16(vec a, vec b) { return MM(mulhi_epi16)(a, b); }
PX_INLINE vec v_mul_q15(vec a, vec b) { return MM(mulhrs_epi16)(a, b); }
PX_INLINE vec v_mul_q15_down(vec a, vec b) { return v_mul_high16(v_add(2, a, a), b); }
PX_INLINE vec v_minus_half16(vec v) { return v_sub(2, MM_SI(setzero)(), v_shr(2, v, 1)); }
/* The product is -32768 only if it overflowed. Subtracting 1 wraps that round to 32767, and adding 1 with
 * saturation leaves it there, while restoring every other value. */
PX_INLINE vec v_mul_q15_saturated(vec a, vec b) {
    return v_add_saturated16(v_sub(2, v_mul_q15(a, b), v_splat(2, 1)), v_splat(2, 1));
}

PX_INLINE vec v_mul_wide(px_type type, vec a, vec b, int half) {
    V_OPAQUE(V_REGISTER(a));
    V_OPAQUE(V_REGISTER(b));
    if (px_width(type) == 1) return v_mul_low16(v_widen(type, a, half), v_widen(type, b, half));
    vec low = v_mul_low16(a, b), high = type == PX_U16 ? MM(mulhi_epu16)(a, b) : v_mul_high16(a, b);
    return half ? v_zip_hi(2, low, high) : v_zip_lo(2, low, high);
}

/* Widens half of a block, so that its first four bytes take the even lanes and the next four the odd ones. */
PX_INLINE vec widen_offset(px_type type, vec v, int32_t zero, int half) {
    const uint64_t start = half ? 0x0008000800080008 : 0;
    const vec order =
        v_zip_lo(8, v_splat(8, 0x8005800180048000 + start), v_splat(8, 0x8007800380068002 + start));
    if (type == PX_I8) v = v_xor(v, v_splat(1, 0x80)), zero += 128;
    return v_sub(2, MM(shuffle_epi8)(v, order), v_splat(2, (uint16_t)zero));
}
PX_INLINE vec v_mul_offset(px_type type, vec a, int32_t a_zero, vec b, int32_t b_zero, int quarter) {
    const vec wanted = v_splat(4, quarter % 2 ? 0xffff0000 : 0xffff);
    return MM(madd_epi16)(widen_offset(type, a, a_zero, quarter / 2),
                          v_and(widen_offset(type, b, b_zero, quarter / 2), wanted));
}

/* Each operand has its own V_OPAQUE, or GCC would not share the work of two calls on the same samples. */
PX_INLINE void v_dot_i16(vec sums[2], vec a, vec b, vec weights) {
    V_OPAQUE(V_REGISTER(a));
    V_OPAQUE(V_REGISTER(b));
    sums[0] = MM_DOT(sums[0], v_zip_lo(2, a, b), weights);
    sums[1] = MM_DOT(sums[1], v_zip_hi(2, a, b), weights);
}

PX_INLINE void v_dot_lanes16(vec sums[2], vec a, vec wa, vec b, vec wb) {
    sums[0] = MM_DOT(sums[0], v_zip_lo(2, a, b), v_zip_lo(2, wa, wb));
    sums[1] = MM_DOT(sums[1], v_zip_hi(2, a, b), v_zip_hi(2, wa, wb));
}

PX_INLINE void v_dot_high16(vec sums[2], const vec a[2], const vec b[2], vec weights) {
    for (int k = 0; k < 2; k++) sums[k] = MM(madd_epi16)(MM_JOIN16(v_shr(4, a[k], 16), b[k]), weights);
}

/* Even and odd bytes have their own sums: masks and shifts, unlike widening, leave the shuffle port free. */
PX_INLINE void v_dot_u8(vec sums[4], vec a, vec b, vec weights) {
    V_OPAQUE(V_REGISTER(a));
    V_OPAQUE(V_REGISTER(b));
    for (int half = 0; half < 2; half++) {
        const vec both = half ? v_zip_hi(2, a, b) : v_zip_lo(2, a, b);
        sums[2 * half] = MM_DOT(sums[2 * half], v_and(both, v_splat(2, 0xff)), weights);
        sums[2 * half + 1] = MM_DOT(sums[2 * half + 1], v_shr(2, both, 8), weights);
    }
}

PX_INLINE vec v_narrow_dots(const vec sums[2], int shift) {
    return MM_JOIN16(v_sar(4, sums[0], shift), v_shl(4, sums[1], 16 - shift));
}

/* maddubs takes unsigned bytes first and signed ones second. */
#define V_DOTS_SIGNED_BYTES
PX_INLINE vec v_pair_dot(vec pairs, vec weights) { return MM(maddubs_epi16)(pairs, weights); }
PX_INLINE vec v_pair_first(px_type type, vec pairs) {
    return type == PX_U8 ? v_pair_dot(pairs, v_splat(2, 0x0040)) : v_pair_dot(v_splat(2, 0x0040), pairs);
}
PX_INLINE vec v_pair_difference(px_type type, vec pairs) {
    return v_pair_dot(type == PX_U8 ? pairs : v_xor(pairs, v_splat(1, 0x80)), v_splat(2, 0xc040));
}
PX_INLINE vec v_pair_scale(vec pairs, int which, vec weights) {
    return MM(mulhi_epu16)(which ? v_and(pairs, v_splat(2, 0xff00)) : v_shl(2, pairs, 8), weights);
}
PX_INLINE vec v_pack_rounded(px_type type, vec a, vec b, int bits) {
    const vec scale = v_splat(2, 32768u >> bits);
    return v_pack(type, v_mul_q15(a, scale), v_mul_q15(b, scale));
}

PX_INLINE vec v_weigh_triples(const vec channels[3], const vec high[3], const vec low[3]) {
    vec sums[2];
    for (int half = 0; half < 2; half++) {
        const vec two = half ? v_zip_hi(1, channels[0], channels[1]) : v_zip_lo(1, channels[0], channels[1]);
        const vec third = v_widen(PX_U8, channels[2], half);
        const vec coarse =
            v_add(2, v_pair_dot(two, v_zip_lo(1, high[0], high[1])), v_pair_dot(third, high[2]));
        const vec fine = v_add(2, v_pair_dot(two, v_zip_lo(1, low[0], low[1])), v_pair_dot(third, low[2]));
        sums[half] = v_add(2, coarse, v_shr(2, fine, 6));
    }
    return v_pack_rounded(PX_U8, sums[0], sums[1], 7);
}

PX_INLINE vec v_sum_pairs(vec a, vec b) {
    return v_add(2, v_pair_dot(a, v_splat(1, 1)), v_pair_dot(b, v_splat(1, 1)));
}

PX_INLINE void v_dot_neighbours(vec sums[2], vec a, vec b) {
    for (int half = 0; half < 2; half++)
        sums[half] = MM_DOT(sums[half], v_widen(PX_U8, a, half), v_widen(PX_U8, b, half));
}

/* The samples are made signed by taking 128 off. Adding 255 * 128 puts that back, and 128 more rounds. */
PX_INLINE vec v_mix(vec over, vec under, vec weights) {
    const vec rest = v_xor(weights, v_splat(1, 255)), bias = v_splat(2, 0x8000);
    over = v_xor(over, v_splat(1, 0x80)), under = v_xor(under, v_splat(1, 0x80));
    return v_pack_255ths(v_xor(v_pair_dot(v_zip_lo(1, weights, rest), v_zip_lo(1, over, under)), bias),
                         v_xor(v_pair_dot(v_zip_hi(1, weights, rest), v_zip_hi(1, over, under)), bias));
}

PX_INLINE vec vf_add(vec a, vec b) { return FLOAT_OP(add_ps, a, b); }
PX_INLINE vec vf_sub(vec a, vec b) { return FLOAT_OP(sub_ps, a, b); }
PX_INLINE vec vf_mul(vec a, vec b) { return FLOAT_OP(mul_ps, a, b); }
PX_INLINE vec vf_div(vec a, vec b) { return FLOAT_OP(div_ps, a, b); }
PX_INLINE vec vf_sqrt(vec a) { return MM_CAST_TO_BITS(MM(sqrt_ps)(AS_FLOAT(a))); }
PX_INLINE vec vf_max(vec a, vec b) { return FLOAT_OP(max_ps, a, b); }
PX_INLINE vec vf_min(vec a, vec b) { return FLOAT_OP(min_ps, a, b); }
/* maxps and minps give their second operand unless the first is strictly better. */
PX_INLINE vec vf_at_least(vec v, vec low) { return FLOAT_OP(max_ps, low, v); }
PX_INLINE vec vf_at_most(vec v, vec high) { return FLOAT_OP(min_ps, high, v); }

PX_INLINE vec vd_add(vec a, vec b) { return DOUBLE_OP(add_pd, a, b); }
PX_INLINE vec vd_mul(vec a, vec b) { return DOUBLE_OP(mul_pd, a, b); }
PX_INLINE vec vd_sub(vec a, vec b) { return DOUBLE_OP(sub_pd, a, b); }
PX_INLINE vec vd_from_int(vec v) { return MM_CAST_TO_BITS(MM(castpd_ps)(MM(cvtepi32_pd)(MM_FIRST_HALF(v)))); }
/* The conversion itself gives INT32_MIN for anything out of range. */
PX_INLINE vec vd_round_saturated(vec v) {
    return MM_FROM_HALF(MM(cvtpd_epi32)(MM(min_pd)(AS_DOUBLE(v), MM(set1_pd)(INT32_MAX))));
}

PX_INLINE vec vf_from_int(vec v) { return MM_CAST_TO_BITS(MM(cvtepi32_ps)(v)); }
PX_INLINE vec vf_round(vec v) { return MM(cvtps_epi32)(AS_FLOAT(v)); }
PX_INLINE vec vf_truncate(vec v) { return MM(cvttps_epi32)(AS_FLOAT(v)); }
PX_INLINE vec vf_round_and_pack(vec a, vec b) { return v_pack(PX_I16, vf_round(a), vf_round(b)); }
PX_INLINE vec vf_from_half(vec v) { return MM_CAST_TO_BITS(MM(cvtph_ps)(MM_FIRST_HALF(v))); }
PX_INLINE vec vf_load_halves(const void *from) { return MM_CAST_TO_BITS(MM(cvtph_ps)(MM_LOAD_HALF(from))); }
PX_INLINE vec vf_to_half(vec v) { return MM_FROM_HALF(MM(cvtps_ph)(AS_FLOAT(v), _MM_FROUND_TO_NEAREST_INT)); }
