/* NEON's gather of pairs of bytes, for ../pairs.h. One load fills up to four registers, and one lookup
 * reaches into them all. So a vector's windows can be joined: they lie end to end, from one offset. */

/* Counts the table lookups for one vector. A lookup in one or two registers costs no more than a shift. So
 * with that few windows each tap gets a lookup of its own, which also widens it and multiplies it by 256. */
PX_INLINE int joined_lookups(px_pairing pairing, int windows) {
    return pairing == PX_PLAIN_PAIRS && windows <= 2 ? 2 : 1;
}

PX_INLINE vec halve_difference(vec a, vec b) { return BINARY(vhsubq, u16, a, b); }
PX_INLINE vec add_quarter(vec sum, vec v) { return BITS(u16, vsraq_n_u16(AS(u16, sum), AS(u16, v), 2)); }

/* Where outputs have one tap, as at 3:1 or at an unchanged width, the lookup is the whole horizontal pass. It
 * gives 256 times each sample, so the vertical blend rescales as blend_joined does. `drop` is half of the
 * upper row less the lower, or NULL if there is no lower row. */
#define JOINS_LONE_TAPS true
PX_INLINE vec blend_lone_taps(const px_row_step *step, vec upper, const vec *drop) {
    if (!drop) return v_shr(2, upper, 2);
    const int16x4_t weight = vshr_n_s16(vreinterpret_s16_u32(vld1_u32(step->weights)), 1);
    return add_quarter(BITS(s16, vqrdmulhq_lane_s16(AS(s16, *drop), weight, 2)), upper);
}

static bool join_windows(px_gather *gather, const int32_t *positions, px_arithmetic arithmetic) {
    px_gather g = *gather;
    int32_t reach = 0;
    vec lowest_second = v_splat32(PX_GATHER_ZERO);
    for (size_t i = 0; i < g.vectors; i++) {
        vec lowest = v_splat32(PX_GATHER_ZERO), end = v_zero();
        EACH(k, 4) {
            const vec v = v_load(positions + i * V_BYTES + 4 * k);
            lowest = BINARY(vminq, s32, lowest, v);
            lowest_second = BINARY(vminq, s32, lowest_second, v_odd(4, v, v));
            end =
                /* Adding 1 makes PX_GATHER_ZERO negative. */
                BINARY(vmaxq, s32, end, v_add(4, v, v_splat32(1)));
        }
        g.offsets[i] = v_least32(lowest);
        reach = PX_MAX(reach, vmaxvq_s32(AS(s32, end)) - g.offsets[i]);
    }
    g.windows = reach <= V_WINDOW ? 1 : reach <= 2 * V_WINDOW ? 2 : 4;
    const int32_t bytes = g.windows * V_WINDOW,
                  last_start = PX_MAX((int32_t)g.source_bytes, V_WINDOW) - bytes;
    if (reach > bytes || last_start < 0) return false;
    if (g.pairing == PX_COARSE_PAIRS && g.windows <= 2 && v_least32(lowest_second) == PX_GATHER_ZERO)
        g.pairing = PX_LONE_TAPS;
    for (size_t i = 0; i < g.vectors; i++) {
        vec v[4];
        g.offsets[i] = PX_MIN(g.offsets[i], last_start);
        EACH(k, 4) v[k] = v_sub(4, v_load(positions + i * V_BYTES + 4 * k), v_splat32(g.offsets[i]));
        const vec pairs = v_pack(PX_U8, v_pack(PX_I16, v[0], v[1]), v_pack(PX_I16, v[2], v[3]));
        if (g.pairing == PX_LONE_TAPS) {
            v_store(g.shuffles + i * V_BYTES, v_or(v_shl(2, pairs, 8), v_splat16(0xff)));
            continue;
        }
        if (joined_lookups(g.pairing, g.windows) == 1) {
            v_store(g.shuffles + i * V_BYTES, v_zip_lo(8, v_even(1, pairs, pairs), v_odd(1, pairs, pairs)));
            continue;
        }
        EACH(t, 2)
            v_store(g.shuffles + (2 * i + t) * V_BYTES,
                    v_or(t ? pairs : v_shl(2, pairs, 8), v_splat16(0xff)));
        char *weights = (char *)g.weights + i * V_BYTES; /* They are rescaled to suit blend_joined. */
        v_store(weights, v_sar(2, v_load(weights), arithmetic == PX_OPENCV ? -4 : 1));
    }
    gather->windows = g.windows, gather->pairing = g.pairing;
    return true;
}

PX_INLINE vec blend_joined(variant kind, const vec taps[2], vec weight) {
    if (kind.pairing == PX_LONE_TAPS) return taps[0];
    if (joined_lookups(kind.pairing, kind.windows) == 1) return blend_pairs(kind, taps[0], weight);
    /* The taps are 256 a and 256 b, so this is 128 (a - b). */
    const vec drop =
        kind.source == PX_U8 ? halve_difference(taps[0], taps[1]) : BINARY(vhsubq, s16, taps[0], taps[1]);
    if (kind.arithmetic == PX_OPENCV)
        return BITS(u16, vsraq_n_u16(AS(u16, BINARY(vqdmulhq, s16, drop, weight)), AS(u16, taps[0]), 1));
    const vec change = v_mul_q15(drop, weight);
    return kind.source == PX_U8 ? add_quarter(change, taps[0])
                                : BITS(s16, vsraq_n_s16(AS(s16, change), AS(s16, taps[0]), 2));
}

PX_INLINE vec sample_two_windows(variant kind, const column *c, int k, uint8x16x2_t windows) {
    vec taps[2];
    EACH(t, joined_lookups(kind.pairing, 2)) taps[t] = vqtbl2q_u8(windows, c->shuffles[k][t]);
    return blend_joined(kind, taps, c->weights[k][0]);
}

PX_INLINE void sample_joined(variant kind, vec v[], const column *c, int vectors, const char *row) {
    const uint8_t *from = (const uint8_t *)row;
    if (kind.windows == 2 && vectors == 4) {
        /* All the loads come first, so that an in-order core does not wait for each in turn. GCC would keep
         * an array of them in memory. */
        const uint8x16x2_t w = vld1q_u8_x2(from + c->starts[0]), x = vld1q_u8_x2(from + c->starts[1]),
                           y = vld1q_u8_x2(from + c->starts[2]), z = vld1q_u8_x2(from + c->starts[3]);
        v[0] = sample_two_windows(kind, c, 0, w), v[1] = sample_two_windows(kind, c, 1, x);
        v[2] = sample_two_windows(kind, c, 2, y), v[3] = sample_two_windows(kind, c, 3, z);
        return;
    }
    ARM_UNROLLED(k, vectors) {
        const uint8_t *start = from + c->starts[k];
        vec taps[2];
        EACH(t, kind.windows == 2 ? 0 : joined_lookups(kind.pairing, kind.windows))
            taps[t] = kind.windows == 4 ? vqtbl4q_u8(vld1q_u8_x4(start), c->shuffles[k][t])
                                        : vqtbl1q_u8(v_load(start), c->shuffles[k][t]);
        v[k] = kind.windows == 2 ? sample_two_windows(kind, c, k, vld1q_u8_x2(start))
                                 : blend_joined(kind, taps, c->weights[k][0]);
    }
}
