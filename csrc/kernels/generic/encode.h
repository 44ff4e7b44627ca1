/* Converts RGB pixels to a frame's YUV planes. px_encoding defines the arithmetic. */
#include "kernels/lanes.h"

typedef struct {
    vec high[3], low[3], black, chroma[2][2];
} factors;

/* This says how chroma is sampled along a row. BETWEEN and COSITED both halve it. */
typedef enum { NO_CHROMA, FULL, BETWEEN, COSITED } sampling;

/* These rows give one row of chroma, and one or two of luma. The third source is the row above the first. */
typedef struct {
    const char *sources[3];
    char *luma[2], *chroma[2];
} row_group;

/* A row's last, partial vector gets one extra copy of its last pixel, to complete the chroma pair of an odd
 * width. */
PX_INLINE void load_pixels(vec channels[3], const char *from, size_t part) {
    char padded[3 * V_BYTES];
    if (part) {
        memset(padded, 0, sizeof padded);
        memcpy(padded, from, 3 * part), memcpy(padded + 3 * part, from + 3 * part - 3, 3);
    }
    v_load_triples(1, channels, part ? padded : from);
}

PX_INLINE vec chroma_of(const factors *k, int plane, const vec differences[2]) {
    return v_add(2, v_mul_q15(differences[0], k->chroma[plane][0]),
                 v_mul_q15(differences[1], k->chroma[plane][1]));
}

PX_INLINE vec chroma_bytes(vec a, vec b) { return v_xor(v_pack_rounded(PX_I8, a, b, 6), v_splat(1, 0x80)); }

PX_INLINE void store_full_chroma(const factors *k, const row_group *g, const vec pixels[3], size_t at,
                                 size_t part) {
    vec differences[2][2];
    EACH(half, 2)
        EACH(i, 2) {
            const vec own = v_widen(PX_U8, pixels[2 * i], half), green = v_widen(PX_U8, pixels[1], half);
            differences[half][i] = v_shl(2, v_sub(2, own, green), 7);
        }
    EACH(i, 2) {
        const vec bytes = chroma_bytes(chroma_of(k, i, differences[0]), chroma_of(k, i, differences[1]));
        store(g->chroma[i] + at, bytes, V_BYTES, part);
    }
}

PX_INLINE vec odd_sums(vec a, vec b) { return v_add(2, v_shr(2, a, 8), v_shr(2, b, 8)); }

/* The (1, 2, 1) filter is computed as twice the sum of a pair of pixels, minus its odd pixel, plus the
 * previous pair's odd pixel. `carried` holds the odd pixels of the previous vector. */
PX_INLINE void store_halved_chroma(const factors *k, const row_group *g, vec pixels[3][3], vec carried[2],
                                   int rows, bool cosited, size_t at, size_t part) {
    vec pairs[3], odds[3], differences[2];
    EACH(c, 3) {
        const vec first = pixels[0][c], second = pixels[rows > 1][c];
        pairs[c] = v_sum_pairs(first, second), odds[c] = odd_sums(first, second);
        if (rows < 3) continue;
        pairs[c] = v_add(2, pairs[c], v_sum_pairs(first, pixels[2][c]));
        odds[c] = v_add(2, odds[c], odd_sums(first, pixels[2][c]));
    }
    EACH(i, 2) {
        const vec pair = v_sub(2, pairs[2 * i], pairs[1]), odd = v_sub(2, odds[2 * i], odds[1]);
        vec sum = v_add(2, pair, pair);
        if (cosited) sum = v_add(2, v_sub(2, sum, odd), v_slide16(carried[i], odd)), carried[i] = odd;
        differences[i] = v_shl(2, sum, rows == 3 ? 3 : 4);
    }
    const vec both = v_order2(chroma_bytes(chroma_of(k, 0, differences), chroma_of(k, 1, differences)));
    store(g->chroma[0] + at / 2, both, SHORTS, (part + 1) / 2);
    store(g->chroma[1] + at / 2, v_second_half(both), SHORTS, (part + 1) / 2);
}

/* Returns channel c minus green in the column at `offset`, with the same vertical weights as `odds` above. */
PX_INLINE int32_t column_difference(const row_group *g, int rows, ptrdiff_t offset, int c) {
    const int taps[] = {0, rows > 1, 0, 2};
    int32_t sum = 0;
    EACH(t, rows == 3 ? 4 : 2) {
        const uint8_t *pixel = (const uint8_t *)g->sources[taps[t]] + offset;
        sum += pixel[c] - pixel[1];
    }
    return sum;
}

PX_INLINE void encode_group(const factors *k, const row_group g, size_t count, bool has_left, int rows,
                            sampling across) {
    vec pixels[3][3], carried[2];
    EACH(i, 2) carried[i] = v_splat16(column_difference(&g, rows, has_left ? -3 : 0, 2 * i));
    FOR_VECTORS(at, vectors, part, count, V_BYTES, 1, PARTIAL_TAIL, {
        EACH(r, rows) load_pixels(pixels[r], g.sources[r] + 3 * at, part);
        EACH(r, PX_MIN(rows, 2)) {
            /* Luma never passes 255, so no byte carries into its neighbour. */
            store(g.luma[r] + at, v_add(2, v_weigh_triples(pixels[r], k->high, k->low), k->black), V_BYTES,
                  part);
            if (V_BYTES > 16) fetch_ahead(g.sources[r] + 3 * at, 3 * V_BYTES, STREAM_AHEAD / 2);
        }
        if (across == FULL) store_full_chroma(k, &g, pixels[0], at, part);
        if (across >= BETWEEN) store_halved_chroma(k, &g, pixels, carried, rows, across == COSITED, at, part);
    });
}

/* `rows` is how many rows the vertical filter reads. */
PX_INLINE void encode_rows(const px_encoding *e, const px_encoder_rows *job, int rows, sampling across) {
    const size_t step = rows > 1 ? 2 : 1;
    factors k = {.black = v_splat(1, (uint64_t)e->black)};
    EACH(c, 3)
        k.high[c] = v_splat(1, (uint64_t)e->luma[c] / 64), k.low[c] = v_splat(1, (uint64_t)e->luma[c] % 64);
    EACH(i, 2)
        EACH(j, 2) k.chroma[i][j] = v_splat16(e->chroma[i][j]);
    for (size_t y = 0; y < job->rows; y += step) {
        const size_t below = PX_MIN(y + 1, job->rows - 1);
        const char *first = px_row_of(&job->source, y);
        row_group g = {{first, px_row_of(&job->source, below),
                        y || job->has_above ? first - job->source.row_stride : first},
                       {px_row_of(job->targets, y), px_row_of(job->targets, below)},
                       {NULL, NULL}};
        EACH(i, across == NO_CHROMA ? 0 : 2) g.chroma[i] = px_row_of(&job->targets[1 + i], y / step);
        encode_group(&k, g, job->pixels, job->has_left, rows, across);
    }
}

static void encode(const px_encoding *e, const px_canvas *canvas, const px_encoder_rows *job) {
    const bool *halved = canvas->halved, *cosited = canvas->cosited;
    PX_REQUIRE((halved[1] || !halved[0]) && (cosited[1] || !cosited[0]));
    if (canvas->planes == 1)
        encode_rows(e, job, 1, NO_CHROMA);
    else if (!halved[1])
        encode_rows(e, job, 1, FULL);
    else if (!halved[0])
        cosited[1] ? encode_rows(e, job, 1, COSITED) : encode_rows(e, job, 1, BETWEEN);
    else if (!cosited[0])
        cosited[1] ? encode_rows(e, job, 2, COSITED) : encode_rows(e, job, 2, BETWEEN);
    else
        encode_rows(e, job, 3, COSITED);
}

static void add_alpha(const px_rows *rows, size_t pixels) {
    const vec opaque = v_splat(1, 255);
    vec c[3];
    for (size_t y = 0; y < rows->count; y++) {
        const char *source = px_source_row(rows, y);
        char *target = rows->target + (ptrdiff_t)y * rows->target_stride;
        FOR_VECTORS(at, vectors, part, pixels, V_BYTES, 1, OVERLAPPING_TAIL, {
            load_pixels(c, source + 3 * at, part);
            EACH(half, 2) {
                const vec firsts = v_zip_blocks(v_zip_lo(1, c[0], c[1]), v_zip_hi(1, c[0], c[1]), half);
                const vec lasts = v_zip_blocks(v_zip_lo(1, c[2], opaque), v_zip_hi(1, c[2], opaque), half);
                const vec low = v_zip_lo(2, firsts, lasts), high = v_zip_hi(2, firsts, lasts);
                EACH(i, 2) store_nth(target + 4 * at, v_zip_blocks(low, high, i), 2 * half + i, 4 * part);
            }
        });
    }
}

INSTALLER(encode) { table->compose.encode = encode, table->compose.add_alpha = add_alpha; }
