/* Two taps. These give the bytes of the general filters, in fewer instructions.
 * Integer weights are negated, so that a weight of one fits Q15. */

typedef enum {
    LERP_U8,
    LERP_I8,
    LERP_OPENCV,
    LERP_U16,
    LERP_I16,
    LERP_FLOAT_PAIRS,
    LERP_FLOAT_SPLIT
} lerp_kind;

PX_INLINE vec lerp_bytes(lerp_kind kind, vec pairs, vec weight) {
    pairs = flip_sign(kind == LERP_I8 ? PX_I8 : PX_U8, pairs);
    vec first = v_pair_first(pairs), drop = v_pair_drop(pairs);
    if (kind != LERP_OPENCV) return v_add(2, first, v_mul_q15(drop, weight));
    /* 128 a + floor((a - b) * weight / 16), with the weight split so that each product fits. */
    vec difference = v_sar(2, drop, PX_MIDDLE_BITS);
    vec coarse = v_mul_low16(difference, v_sar(2, weight, 4));
    vec fine = v_sar(2, v_mul_low16(difference, v_and(weight, v_splat16(15))), 4);
    return v_add(2, v_add(2, first, first), v_add(2, coarse, fine));
}

/* Each block of 16-bit samples holds four first ones, then their second ones. Floats take two gathers a step:
 * both of neighbouring pairs, or the first samples and then the second ones. */
PX_INLINE void lerp_step(lerp_kind kind, vec v[2], row_pair *pair, int windows) {
    const vec weight = v_load(pair->weights);
    vec more[2];
    gather_next(v, pair, windows, 2);
    pair->weights += V_BYTES;
    if (kind < LERP_U16) {
        EACH(r, 2) v[r] = lerp_bytes(kind, v[r], weight);
        return;
    }
    if (kind < LERP_FLOAT_PAIRS) {
        const px_type type = kind == LERP_U16 ? PX_U16 : PX_I16;
        EACH(r, 2) more[r] = vf_from_int(v_widen(type, v[r], 1)), v[r] = vf_from_int(v_widen(type, v[r], 0));
    } else {
        gather_next(more, pair, windows, 2);
    }
    EACH(r, 2) {
        vec a = vf_mul(v[r], weight), b = vf_mul(more[r], v_load(pair->weights));
        v[r] = kind == LERP_FLOAT_PAIRS ? v_order2(vf_add(v_even(4, a, b), v_odd(4, a, b))) : vf_add(a, b);
    }
    pair->weights += V_BYTES;
}

PX_INLINE void lerp_gathered(int windows, lerp_kind kind, const px_gather g, const px_rows rows) {
    char padded[2][V_BYTES];
    for (size_t row = 0; row < rows.count; row += 2) {
        row_pair pair = row_pair_at(&g, &rows, row, padded);
        SWEEP(g.length * (kind < LERP_U16 ? 2 : 4), V_BYTES, 1, true, {
            vec v[2];
            lerp_step(kind, v, &pair, windows);
            EACH(r, 2) store(pair.targets[r] + at, v[r], V_BYTES, part);
        });
    }
}

#define LERP_GATHERED(name, kind)                                                                            \
    static void name(const px_gather *gather, const px_rows *rows) {                                         \
        WITH_WINDOWS(gather->windows, lerp_gathered, kind, *gather, *rows);                                  \
    }
LERP_GATHERED(lerp_pairs_u16, LERP_U16)
LERP_GATHERED(lerp_pairs_i16, LERP_I16)
LERP_GATHERED(lerp_pairs_u8, LERP_U8)
LERP_GATHERED(lerp_pairs_i8, LERP_I8)
LERP_GATHERED(lerp_pairs_opencv, LERP_OPENCV)
LERP_GATHERED(lerp_pairs_float, LERP_FLOAT_PAIRS)
LERP_GATHERED(lerp_split_float, LERP_FLOAT_SPLIT)

PX_INLINE vec lerp_words(lerp_kind kind, vec a, vec b, vec w0, vec w1) {
    if (kind == LERP_OPENCV)
        return v_mul_q15(v_add(2, v_mul_high16(a, w0), v_mul_high16(b, w1)), v_splat16(1 << 13));
    return v_mul_q15(v_add(2, a, v_mul_q15(v_sub(2, a, b), w1)), v_splat16(1 << (15 - PX_MIDDLE_BITS)));
}

PX_INLINE void lerp_rows(lerp_kind kind, const px_taps *all_taps, const px_pass *whole_pass) {
    EACH_OUTPUT(all_taps, whole_pass, {
        const char *next = source_line(&pass, taps.first[o] + count - 1);
        const int16_t *weights = (const int16_t *)taps.weights + 2 * o;
        const vec w0 = v_splat16(weights[0]);
        const vec w1 = v_splat16(kind == LERP_OPENCV ? weights[1] : -2 * weights[1]);
        SWEEP(pass.lanes, SHORTS, 4, true, {
            vec v[4];
            fetch_ahead(to + at, (size_t)vectors * SHORTS, STREAM_AHEAD);
            EACH(k, vectors) {
                size_t offset = 2 * at + k * V_BYTES;
                v[k] = lerp_words(kind, load(from + offset, V_BYTES, 2 * part),
                                  load(next + offset, V_BYTES, 2 * part), w0, w1);
            }
            for (int k = 0; k < vectors; k += 2)
                store_bytes(kind == LERP_I8 ? PX_I8 : PX_U8, to + at + k * SHORTS, v + k, PX_MIN(vectors, 2),
                            part);
        });
    })
}

static void lerp_rows_u8(const px_taps *taps, const px_pass *pass) { lerp_rows(LERP_U8, taps, pass); }
static void lerp_rows_i8(const px_taps *taps, const px_pass *pass) { lerp_rows(LERP_I8, taps, pass); }
static void lerp_rows_opencv(const px_taps *taps, const px_pass *pass) { lerp_rows(LERP_OPENCV, taps, pass); }
