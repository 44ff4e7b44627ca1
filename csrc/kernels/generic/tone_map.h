/* From an HDR frame's resampled planes to SDR colours. The step numbers are those of tone_curves.h, which
 * gives the arithmetic.
 *
 * A run of pixels goes through one short loop after another. One long loop would have a chain of dependent
 * instructions that no processor can look past, and more constants than there are registers. */
#include "../cl/tone_curves.h"
#include "kernels/frame_rows.h"

enum { RED, GREEN, BLUE, LUMINANCE, RUN_PIXELS = 256, RUN_VECTORS = RUN_PIXELS / SHORTS };

/* Each loop replaces these 16-bit values with its own results. */
typedef struct {
    vec values[RUN_VECTORS][4];
    size_t count;
} run;

/* These evaluate a polynomial of several vectors side by side. */
#define FLOAT_CURVE(results, x, count, ...)                                                                  \
    do {                                                                                                     \
        static const float curve[] = {__VA_ARGS__};                                                          \
        EACH(i, count) (results)[i] = vf_splat(curve[0]);                                                    \
        EACH(term, sizeof curve / sizeof *curve - 1)                                                         \
            EACH(i, count) (results)[i] = vf_add(vf_mul((results)[i], (x)[i]), vf_splat(curve[term + 1]));   \
    } while (0)
#define FIXED_CURVE(results, x, count, ...)                                                                  \
    do {                                                                                                     \
        static const int16_t curve[] = {__VA_ARGS__};                                                        \
        EACH(i, count) (results)[i] = v_splat16(curve[0]);                                                   \
        EACH(term, sizeof curve / sizeof *curve - 1)                                                         \
            EACH(i, count)                                                                                   \
                (results)[i] = v_add(2, v_mul_q15((results)[i], (x)[i]), v_splat16(curve[term + 1]));        \
    } while (0)

PX_INLINE vec clamped(vec v, int16_t highest) {
    return v_min(PX_I16, v_max(PX_I16, v, v_zero()), v_splat16(highest));
}

/* Does step 1 for `pixels` pixels, from pixel `first` on. */
PX_INLINE void read_signals(run *r, storage s, const px_colours *colours, const px_frame_rows row,
                            size_t first, size_t pixels) {
    const factors k = factors_of(colours, &row);
    const int places[3] = {colours->blue_first ? BLUE : RED, GREEN, colours->blue_first ? RED : BLUE};
    vec sums[3][2];
    FOR_VECTORS(at, vectors, part, pixels, V_BYTES, 1, PARTIAL_TAIL, {
        yuv_sums(sums, s, &k, &row, first + at, part);
        EACH(c, 3)
            EACH(half, 2)
                r->values[at / SHORTS + half][places[c]] = clamped(
                    s.deep ? sums[c][half] : v_zip_blocks(sums[c][0], sums[c][1], half), SIGNAL_WHITE);
    });
    r->count = 2 * px_divide_up(pixels, V_BYTES);
}

PX_NOINLINE void read_run(run *r, const px_colours *colours, const px_frame_rows *row, size_t first,
                          size_t pixels) {
    EACH(deep, 2)
        EACH(paired, 2)
            if (deep == colours->deep && paired == row->paired)
                read_signals(r, (storage){deep, paired}, colours, *row, first, pixels);
}

/* Does step 2 for one vector of each channel. Each gives two vectors of float32. */
PX_INLINE void light_of(px_transfer transfer, vec light[6], const vec signals[3]) {
    vec e[6], t[6], curved[6];
    EACH(i, 6) e[i] = vf_from_int(v_widen(PX_U16, signals[i / 2], i % 2));
    if (transfer == PX_PQ) {
        FLOAT_CURVE(curved, e, 6, PQ_CURVE);
        EACH(squaring, 2)
            EACH(i, 6) curved[i] = vf_mul(curved[i], curved[i]);
        EACH(i, 6) curved[i] = vf_mul(e[i], curved[i]);
        EACH(i, 6) light[i] = vf_mul(curved[i], curved[i]);
    } else {
        EACH(i, 6) t[i] = vf_max(vf_sub(e[i], vf_splat(SIGNAL_WHITE / 2)), v_zero());
        FLOAT_CURVE(curved, t, 6, HLG_CURVE);
        EACH(i, 6) light[i] = vf_add(vf_mul(e[i], e[i]), vf_mul(vf_mul(t[i], t[i]), curved[i]));
    }
}

/* Does steps 2 and 3, and finds the n of step 4. */
PX_INLINE void find_light(px_transfer transfer, run *r) {
    static const float primaries[4][2] = {PRIMARIES};
    for (size_t at = 0, count = r->count; at < count; at++) {
        vec light[6], bits[2];
        light_of(transfer, light, r->values[at]);
        const vec *green = light + 2 * GREEN;
        EACH(c, transfer == PX_HLG ? 4 : 3) {
            EACH(half, 2) {
                const vec red = vf_mul(vf_splat(primaries[c][0]), vf_sub(light[2 * RED + half], green[half]));
                const vec blue =
                    vf_mul(vf_splat(primaries[c][1]), vf_sub(light[2 * BLUE + half], green[half]));
                bits[half] =
                    v_sub(4, v_sar(4, vf_add(vf_add(green[half], red), blue), 13), v_splat32(DARKEST));
            }
            r->values[at][c] = v_pack(PX_U16, bits[0], bits[1]);
        }
    }
}

/* Does the rest of step 4, and step 5, for two vectors of each channel at a time. */
PX_INLINE void compress(px_transfer transfer, run *r) {
    const int channels = transfer == PX_HLG ? 4 : 3;
    for (size_t at = 0, count = r->count; at < count; at += 2) {
        vec logs[2][4], fractions[4], largest[2], height[2], past_knee[2], top[2];
        EACH(half, 2) {
            const vec *n = r->values[at + half];
            vec *own = logs[half];
            EACH(c, channels) fractions[c] = v_shl(2, v_and(n[c], v_splat16(1023)), 5);
            FIXED_CURVE(own, fractions, channels, LOG_CURVE);
            EACH(c, channels) own[c] = v_add(2, own[c], n[c]);
            largest[half] = v_max(PX_I16, v_max(PX_I16, own[RED], own[GREEN]), own[BLUE]);
            height[half] = v_sub(2, largest[half], v_splat16(transfer == PX_PQ ? PQ_KNEE : HLG_KNEE));
            if (transfer == PX_HLG)
                height[half] = v_add(2, height[half], v_mul_q15(own[LUMINANCE], v_splat16(HLG_EXCESS_GAMMA)));
            past_knee[half] = v_shl(2, clamped(height[half], KNEE_TO_PEAK), 3);
        }
        FIXED_CURVE(top, past_knee, 2, KNEE_CURVE);
        EACH(half, 2) {
            const vec below = v_add(2, v_splat16(SDR_KNEE), v_min(PX_I16, height[half], v_zero()));
            const vec shift = v_add(2, top[half], v_sub(2, below, largest[half]));
            EACH(c, 3) r->values[at + half][c] = v_add(2, logs[half][c], shift);
        }
    }
}

PX_NOINLINE void map_pq(run *r) { find_light(PX_PQ, r), compress(PX_PQ, r); }
PX_NOINLINE void map_hlg(run *r) { find_light(PX_HLG, r), compress(PX_HLG, r); }

/* Does step 6. Each two vectors of a channel are packed into one vector of bytes, which replaces the first of
 * them. */
PX_NOINLINE void apply_gamma(run *r) {
    for (size_t at = 0, count = r->count; at < count; at += 2) {
        vec logs[6], v[6];
        EACH(i, 6) logs[i] = r->values[at + i % 2][i / 2];
        FIXED_CURVE(v, logs, 6, GAMMA_CURVE);
        EACH(squaring, 3)
            EACH(i, 6) v[i] = v_mul_q15(v[i], v[i]);
        EACH(c, 3) r->values[at][c] = v_order2(v_pack_rounded(PX_U8, v[2 * c], v[2 * c + 1], 6));
    }
}

PX_INLINE vec grey_levels(const vec levels[3]) {
    vec grey[2], others[2];
    EACH(half, 2) {
        const vec green = v_widen(PX_U8, levels[GREEN], half);
        EACH(i, 2) others[i] = v_sub(2, v_widen(PX_U8, levels[i ? BLUE : RED], half), green);
        grey[half] = grey_of(green, others, v_splat32(GREY_RED + (GREY_BLUE << 16)));
    }
    return v_pack(PX_U8, grey[0], grey[1]);
}

PX_NOINLINE void write_run(const run *r, const px_colours *colours, const px_frame_rows *rows, size_t first,
                           size_t pixels) {
    const px_frame_rows row = *rows;
    const bool is_grey = colours->conversion == PX_YUV_GREY, blue_first = colours->blue_first != row.swapped;
    const int places[3] = {blue_first ? BLUE : RED, GREEN, blue_first ? RED : BLUE};
    FOR_VECTORS(at, vectors, part, pixels, V_BYTES, 1, PARTIAL_TAIL, {
        const vec *levels = r->values[at / SHORTS];
        const size_t x = first + at;
        if (is_grey)
            store(row.targets[0] + x, grey_levels(levels), V_BYTES, part);
        else if (row.packed)
            store_pixels(row.targets[0] + 3 * x, levels[places[0]], levels[GREEN], levels[places[2]], part);
        else
            EACH(c, 3) store(row.targets[c] + x, levels[places[c]], V_BYTES, part);
    });
}

static void tone_map(const px_colours *colours, const px_frame_rows *rows) {
    px_frame_rows row = *rows;
    run r;
    PX_REQUIRE(colours->transfer != PX_SDR);
    EACH_ROW(row)
        for (size_t first = 0; first < row.pixels; first += RUN_PIXELS) {
            const size_t pixels = PX_MIN(RUN_PIXELS, row.pixels - first);
            read_run(&r, colours, &row, first, pixels);
            (colours->transfer == PX_PQ ? map_pq : map_hlg)(&r);
            apply_gamma(&r);
            write_run(&r, colours, &row, first, pixels);
        }
}

INSTALLER(tone_map) { table->image.tone_map = tone_map; }
