/* Pairs of bytes on AVX-512, for ../pairs.h. One permute reaches into two registers, so a vector's windows
 * are joined: they lie end to end, from one offset. That needs no masks, and half the tables. */

PX_INLINE int joined_lookups(px_pairing pairing, int windows) { return (void)pairing, (void)windows, 1; }

/* A missing tap has no weight, so it may pick any byte. */
static bool join_windows(px_gather *gather, const int32_t *positions, px_arithmetic arithmetic) {
    const px_gather g = *gather;
    int32_t farthest = 0;
    (void)arithmetic;
    for (size_t i = 0; i < g.vectors; i++) {
        vec low = v_splat32(PX_GATHER_ZERO), high = v_zero();
        EACH(k, 4) {
            const vec v = v_load(positions + i * V_BYTES + k * FLOATS);
            const vmask present = _mm512_cmpneq_epi32_mask(v, v_splat32(PX_GATHER_ZERO));
            low = _mm512_min_epi32(low, v), high = _mm512_mask_max_epi32(high, present, high, v);
        }
        g.offsets[i] = v_least32(low);
        farthest = PX_MAX(farthest, _mm512_reduce_max_epi32(high) - g.offsets[i]);
    }
    const int32_t windows = farthest / V_WINDOW + 1,
                  last_start = PX_MAX((int32_t)g.source_bytes, V_WINDOW) - windows * V_WINDOW;
    if (windows > V_JOINS_WINDOWS || last_start < 0) return false;
    for (size_t i = 0; i < g.vectors; i++) {
        const int32_t start = g.offsets[i] = PX_MIN(g.offsets[i], last_start);
        for (size_t at = i * V_BYTES; at < (i + 1) * V_BYTES; at += FLOATS)
            _mm_storeu_si128((__m128i *)(g.shuffles + at),
                             _mm512_cvtepi32_epi8(v_sub(4, v_load(positions + at), v_splat32(start))));
    }
    gather->windows = windows;
    return true;
}

PX_INLINE void sample_joined(variant kind, vec v[], const column *c, int vectors, const char *row) {
    EACH(k, vectors) {
        const char *from = row + c->starts[k];
        const vec shuffle = c->shuffles[k][0], first = v_load(from);
        const vec pairs = kind.windows == 1
                              ? _mm512_permutexvar_epi8(shuffle, first)
                              : _mm512_permutex2var_epi8(first, shuffle, v_load(from + V_BYTES));
        v[k] = blend_pairs(kind, pairs, c->weights[k][0]);
    }
}
