/* Mixes two images by the weights of a matte. px_operation gives the arithmetic. */
#include "kernels/lanes.h"
#include "kernels/spread.h"

PX_INLINE void mix(const px_mixer_rows *job, size_t channels) {
    char last_weights[V_BYTES] = {0};
    for (size_t y = 0; y < job->rows; y++) {
        char *target = px_row_of(&job->target, y);
        const char *over = px_row_of(&job->over, y), *under = px_row_of(&job->under, y);
        const char *matte = px_row_of(&job->matte, y);
        FOR_VECTORS(at, vectors, part, job->pixels, V_BYTES, 1, PARTIAL_TAIL, {
            const size_t first = at * channels, bytes = part * channels;
            const char *weights = part && channels > 1 ? memcpy(last_weights, matte + at, part) : matte + at;
            EACH(k, channels) {
                const vec a =
                    channels > 1 ? spread_bytes(weights, channels, k) : load(weights, V_BYTES, part);
                const vec mixed =
                    v_mix(load_nth(over + first, k, bytes), load_nth(under + first, k, bytes), a);
                store_nth(target + first, mixed, k, bytes);
            }
        });
    }
}

#define MIX(channels)                                                                                        \
    static void mix_##channels(const px_mixer_rows *job) { mix(job, channels); }
MIX(1)
MIX(2)
MIX(3)
MIX(4)

/* ---- Subsampled chroma. A step takes one vector of chroma, and two from each full-resolution row. ---- */

/* A row's last, partial step gets one extra copy of its last pixel, to complete the pair of an odd width. */
PX_INLINE void load_pairs(vec pairs[2], const char *from, size_t part) {
    char padded[2 * V_BYTES];
    if (part) memset(padded, 0, sizeof padded), memcpy(padded, from, part), padded[part] = from[part - 1];
    EACH(half, 2) pairs[half] = v_load((part ? padded : from) + half * V_BYTES);
}

/* Unlike v_widen, this keeps the order of memory. */
PX_INLINE vec widen_in_order(vec v, int half) {
    return v_zip_blocks(v_widen(PX_U8, v, 0), v_widen(PX_U8, v, 1), half);
}

/* The next two functions sum over * a + under * (255 - a) over a chroma sample's four pixels, and return (sum
 * + 514) / 4. v_pack_255ths then completes the rounded division by 1020. `total` is the sum of the four
 * weights a. */

/* The sum is 1020 * under + (over - under) * total, and the total is split so that 16 bits hold each term. */
PX_INLINE vec quarter_of_mixed(vec over, vec under, vec total) {
    const vec difference = v_sub(2, over, under), base = v_sub(2, v_shl(2, under, 8), under);
    const vec whole = v_mul_low16(difference, v_shr(2, total, 2));
    const vec rest = v_mul_low16(difference, v_and(total, v_splat16(3)));
    return v_add(2, v_add(2, base, whole), v_sar(2, v_add(2, rest, v_splat16(514)), 2));
}

PX_INLINE vec quarter_of_painted(const vec over[2], const vec weights[2], vec under, vec total) {
    vec sums[2];
    EACH(half, 2) sums[half] = v_mul_wide(PX_U16, under, v_sub(2, v_splat16(1020), total), half);
    EACH(row, 2) v_dot_neighbours(sums, over[row], weights[row]);
    EACH(half, 2) sums[half] = v_shr(4, v_add(4, sums[half], v_splat32(514)), 2);
    return v_pack(PX_U16, sums[0], sums[1]);
}

PX_INLINE void mix_halved(const px_mixer_rows *job, bool halved_down, bool paints) {
    vec weights[2][2], colours[2][2], quarters[2];
    for (size_t y = 0; y < job->rows; y += 1 + halved_down) {
        const size_t below = PX_MIN(y + halved_down, job->rows - 1), row = y >> halved_down;
        const char *mattes[] = {px_row_of(&job->matte, y), px_row_of(&job->matte, below)};
        const char *overs[] = {px_row_of(&job->over, paints ? y : row),
                               px_row_of(&job->over, paints ? below : row)};
        const char *under = px_row_of(&job->under, row);
        char *target = px_row_of(&job->target, row);
        FOR_VECTORS(at, vectors, part, job->pixels, 2 * V_BYTES, 1, PARTIAL_TAIL, {
            const size_t samples = (part + 1) / 2 % V_BYTES;
            const vec kept = load(under + at / 2, V_BYTES, samples);
            const vec laid = paints ? kept : load(overs[0] + at / 2, V_BYTES, samples);
            EACH(r, 2) load_pairs(weights[r], mattes[r] + at, part);
            EACH(r, paints ? 2 : 0) load_pairs(colours[r], overs[r] + at, part);
            EACH(half, 2) {
                const vec a[] = {weights[0][half], weights[1][half]};
                const vec total = v_sum_pairs(a[0], a[1]), own = widen_in_order(kept, half);
                quarters[half] =
                    paints ? quarter_of_painted((vec[]){colours[0][half], colours[1][half]}, a, own, total)
                           : quarter_of_mixed(widen_in_order(laid, half), own, total);
            }
            store(target + at / 2, v_order2(v_pack_255ths(quarters[0], quarters[1])), V_BYTES, samples);
        });
    }
}

static void mix_chroma(const px_mixer_rows *job, bool halved_down) { mix_halved(job, halved_down, false); }
static void paint_chroma(const px_mixer_rows *job, bool halved_down) { mix_halved(job, halved_down, true); }

INSTALLER(mix) {
    px_compose_slots *slots = &table->compose;
    slots->mix[0] = mix_1, slots->mix[1] = mix_2, slots->mix[2] = mix_3, slots->mix[3] = mix_4;
    slots->mix_chroma = mix_chroma, slots->paint_chroma = paint_chroma;
}
