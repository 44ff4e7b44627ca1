/* Two taps. These give the bytes of the general filters, in fewer instructions.
 * Integer weights are negated, so that a weight of one fits Q15. */

typedef enum { LERP_U8, LERP_I8, LERP_OPENCV, LERP_FLOAT_PAIRS, LERP_FLOAT_SPLIT } lerp_kind;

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

/* Floats take two gathers a step: both of neighbouring pairs, or the first samples and then the second ones.
 */
PX_INLINE void lerp_step(lerp_kind kind, vec v[2], gather_cursor *cursor, int windows,
                         const char *const sources[2]) {
    vec weight = v_load(cursor->weights), more[2];
    gather_next(v, cursor, windows, sources, 2);
    cursor->weights += V_BYTES;
    if (kind < LERP_FLOAT_PAIRS) {
        EACH(r, 2) v[r] = lerp_bytes(kind, v[r], weight);
        return;
    }
    gather_next(more, cursor, windows, sources, 2);
    EACH(r, 2) {
        vec a = vf_mul(v[r], weight), b = vf_mul(more[r], v_load(cursor->weights));
        v[r] = kind == LERP_FLOAT_SPLIT ? vf_add(a, b) : v_order2(vf_add(v_even(4, a, b), v_odd(4, a, b)));
    }
    cursor->weights += V_BYTES;
}

PX_INLINE void lerp_gathered(lerp_kind kind, const px_gather g, const px_rows rows) {
    const size_t width = kind < LERP_FLOAT_PAIRS ? 2 : 4;
    WITH_WINDOWS(g.windows, EACH_ROW_PAIR(g, rows, {
                     gather_cursor cursor;
                     cursor.shuffles = g.shuffles, cursor.offsets = g.offsets, cursor.weights = g.weights;
                     SWEEP(g.length * width, V_BYTES, 1, true, {
                         vec v[2];
                         lerp_step(kind, v, &cursor, windows, sources);
                         EACH(r, 2) store(targets[r] + at, v[r], V_BYTES, part);
                     });
                 }))
}

#define LERP_GATHERED(name, kind)                                                                            \
    static void name(const px_gather *gather, const px_rows *rows) { lerp_gathered(kind, *gather, *rows); }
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
