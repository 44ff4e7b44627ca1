/* Filters with Pillow's 22-bit weights on x86, for generic/filter_fixed.h. px_taps says how `low_bytes`
 * splits them. Multiplying bytes into 16-bit sums takes half the operations that a second part of int16
 * would. */

PX_INLINE void filter_with_low_bytes(char *to, const char *from, fixed_output output, const int32_t *low,
                                     int low_bits, size_t ahead, int vectors, size_t part) {
    vec sums[3][4], lows[3][2], words[2];
    EACH(v, vectors) {
        EACH(k, 4) sums[v][k] = v_splat32(low[PX_HIGH_START]);
        EACH(half, 2) lows[v][half] = v_splat32(low[PX_LOW_START]);
    }
    FOR_TAP_PAIRS(t, a, b, output, from, {
        const vec weights = weight_pair(output.weights + t),
                  low_weights = weight_pair((const int16_t *)(low + PX_LOW_PAIRS) + t);
        if (ahead)
            fetch_ahead(a, (size_t)vectors * V_BYTES, ahead),
                fetch_ahead(b, (size_t)vectors * V_BYTES, ahead);
        EACH(v, vectors) {
            vec x = load(a + v * V_BYTES, V_BYTES, part), y = load(b + v * V_BYTES, V_BYTES, part);
            V_OPAQUE(V_REGISTER(x), V_REGISTER(y));
            EACH(half, 2) {
                const vec pairs = half ? v_zip_hi(1, x, y) : v_zip_lo(1, x, y);
                vec *two = sums[v] + 2 * half;
                EACH(k, 2) two[k] = MM_DOT(two[k], v_widen(PX_U8, pairs, k), weights);
                lows[v][half] = v_add(2, lows[v][half], v_pair_dot(pairs, low_weights));
                V_OPAQUE(V_REGISTER(lows[v][half]));
            }
        }
    });
    EACH(v, vectors) {
        EACH(half, 2) {
            const vec carried = v_shr(2, lows[v][half], low_bits);
            vec *two = sums[v] + 2 * half;
            EACH(k, 2)
                two[k] = v_sar(4, v_add(4, two[k], v_widen(PX_U16, carried, k)), output.shift - low_bits);
            words[half] = v_pack(PX_I16, two[0], two[1]);
        }
        store(to + v * V_BYTES, v_pack(PX_U8, words[0], words[1]), V_BYTES, part);
    }
}

PX_INLINE void lines_with_low_bytes(const px_taps *all_taps, const px_pass *whole_pass, int most_vectors) {
    const px_taps taps = *all_taps;
    const px_pass pass = *whole_pass;
    upcoming_bytes upcoming = upcoming_of(&taps, &pass);
    FOR_OUTPUTS(o, to, from, count, taps, pass, {
        fetch_upcoming(&upcoming);
        const fixed_output output = fixed_output_at(&taps, &pass, o);
        const int32_t *low = taps.low_bytes + o * (PX_LOW_PAIRS + taps.stride / 2);
        const size_t ahead = lines_ahead(&taps, &pass, o);
        const int low_bits = low[PX_LOW_BYTE_BITS];
        (void)count;
        /* A vector has six sums, which must stay in registers. */
        FOR_VECTORS(at, vectors, part, pass.lanes, V_BYTES, V_BYTES == 64 ? PX_MIN(most_vectors, 3) : 1,
                    OVERLAPPING_TAIL,
                    filter_with_low_bytes(to + at, from + at, output, low, low_bits, ahead, vectors, part));
    });
}

static void fixed_with_low_bytes(const px_taps *taps, const px_pass *pass) {
    WITH_CONSTANT_COLUMNS(pass, V_BYTES, 1, 1, lines_with_low_bytes, taps);
}
