/* Blends each pixel with its label's colour, in blocks of V_BYTES pixels. Most blocks of a real label map
 * have one label, whose paint stays in registers. The paints of any other are looked up into scratch memory.
 */
#include "kernels/lanes.h"

enum { MOST_HELD_CHANNELS = 4 };

/* With one block, a product of bytes widens by itself. */
enum { MULTIPLIES_BYTES = V_BYTES == 16 };

/* For each widened half of a vector: colour * alpha + 128, and 255 - alpha, unless the first has all of that
 * as bytes. */
typedef struct {
    vec added[2], kept[2];
} paint;

PX_INLINE paint paint_of(const vec pairs[2]) {
    const vec bytes = v_splat16(255);
    paint made;
    EACH(half, 2) {
        if (MULTIPLIES_BYTES) {
            const vec alphas = v_odd(1, pairs[0], pairs[1]);
            made.added[half] = v_mul_wide(PX_U8, v_even(1, pairs[0], pairs[1]), alphas, half);
            made.kept[half] = v_xor(alphas, v_splat(1, 255));
        } else {
            const vec alphas = v_shr(2, pairs[half], 8);
            made.added[half] = v_mul_low16(v_and(pairs[half], bytes), alphas);
            made.kept[half] = v_xor(alphas, bytes);
        }
        made.added[half] = v_add(2, made.added[half], v_splat16(128));
    }
    return made;
}

PX_INLINE vec painted(vec pixels, const paint *with) {
    vec sums[2];
    EACH(half, 2) {
        const vec kept = MULTIPLIES_BYTES ? v_mul_wide(PX_U8, pixels, with->kept[0], half)
                                          : v_mul_low16(v_widen(PX_U8, pixels, half), with->kept[half]);
        sums[half] = v_add(2, kept, with->added[half]);
    }
    return v_pack_255ths(sums[0], sums[1]);
}

PX_INLINE const char *entry_of(px_paints paints, size_t width, const char *label) {
    const uint64_t number = px_read_bits(width, label);
    const size_t index = (size_t)(width == 1 ? number : PX_MIN(number, paints.last));
    return paints.entries + index * px_paint_bytes(paints.channels);
}

PX_INLINE bool are_all(size_t width, const char *labels, vec label) {
    vec differences = v_zero();
    EACH(k, width) differences = v_or(differences, v_xor(v_load(labels + k * V_BYTES), label));
    return !v_any(differences);
}

PX_INLINE void look_up(px_paints paints, size_t width, char *scratch, const char *labels, size_t pixels) {
    for (size_t x = 0; x < pixels; x++)
        memcpy(scratch + 2 * paints.channels * x, entry_of(paints, width, labels + x * width),
               px_paint_bytes(paints.channels));
}

PX_INLINE void paint_from(const char *scratch, char *target, const char *image, size_t bytes) {
    SWEEP(bytes, V_BYTES, 1, false, {
        vec pairs[2];
        EACH(half, 2) pairs[half] = v_load_blocks(scratch + 2 * at + 16 * half, 32);
        const paint own = paint_of(pairs);
        store(target + at, painted(load(image + at, V_BYTES, part), &own), V_BYTES, part);
    });
}

/* Each edge between labels is a mispredicted branch, and memory would idle meanwhile. */
PX_INLINE void fetch_block(char *target, const char *image, size_t x, size_t channels) {
    fetch_ahead(target + x * channels, V_BYTES * channels, STREAM_AHEAD / 2);
    fetch_ahead(image + x * channels, V_BYTES * channels, STREAM_AHEAD / 2);
}

/* Where each byte of the two widened halves of a block's vectors finds its paint in an entry. */
#define PAINT_BYTE(channels, k, half, i)                                                                     \
    (2 * (((k) * V_BYTES + (i) / 16 * 16 + (half) * 8 + (i) % 16 / 2) % (channels)) + (i) % 2)

PX_INLINE void overlay(size_t width, char *target, const char *image, const char *labels, size_t pixels,
                       const px_paints paints, bool held, char *scratch) {
    static const int32_t offsets[GATHER_GROUPS] = {0};
    const size_t channels = paints.channels, blocks_end = pixels / V_BYTES * V_BYTES;
    PX_REQUIRE(channels && (!held || channels <= MOST_HELD_CHANNELS));
    uint8_t shuffles[MOST_HELD_CHANNELS][2][V_BYTES];
    if (held) EACH(k, channels)
    EACH(half, 2) EACH(i, V_BYTES) shuffles[k][half][i] = (uint8_t)PAINT_BYTE((int)channels, k, half, i);
    for (size_t x = 0; x < blocks_end;) {
        const vec label = v_splat(width, px_read_bits(width, labels + x * width));
        if (!held || !are_all(width, labels + x * width, label)) {
            look_up(paints, width, scratch, labels + x * width, V_BYTES);
            paint_from(scratch, target + x * channels, image + x * channels, V_BYTES * channels);
            fetch_block(target, image, x, channels);
            x += V_BYTES;
            continue;
        }
        const char *entry = entry_of(paints, width, labels + x * width);
        if (!entry[1] && target == image) { /* a clear background costs only its labels */
            do x += V_BYTES;
            while (x < blocks_end && are_all(width, labels + x * width, label));
            continue;
        }
        paint run[MOST_HELD_CHANNELS];
        EACH(k, channels) {
            vec pairs[2];
            EACH(half, 2) pairs[half] = v_gather(true, v_zero(), entry, offsets, v_load(shuffles[k][half]));
            run[k] = paint_of(pairs);
        }
        do {
            EACH(k, channels) {
                const size_t at = x * channels + k * V_BYTES;
                v_store(target + at, painted(v_load(image + at), &run[k]));
            }
            fetch_block(target, image, x, channels);
            x += V_BYTES;
        } while (x < blocks_end && are_all(width, labels + x * width, label));
    }
    look_up(paints, width, scratch, labels + blocks_end * width, pixels - blocks_end);
    paint_from(scratch, target + blocks_end * channels, image + blocks_end * channels,
               (pixels - blocks_end) * channels);
}

#define WITH_CHANNELS(width, channels, held)                                                                 \
    overlay(width, target, image, labels, pixels, (px_paints){paints->entries, paints->last, channels},      \
            held, scratch)
#define OVERLAY(width)                                                                                       \
    static void overlay_##width(char *target, const char *image, const char *labels, size_t pixels,          \
                                const px_paints *paints, char *scratch) {                                    \
        switch (V_UNROLLS || paints->channels == 3 ? paints->channels : 0) {                                 \
        case 1: WITH_CHANNELS(width, 1, true); break;                                                        \
        case 3: WITH_CHANNELS(width, 3, true); break;                                                        \
        case 4: WITH_CHANNELS(width, 4, true); break;                                                        \
        default: WITH_CHANNELS(width, paints->channels, false);                                              \
        }                                                                                                    \
    }
OVERLAY(1)
OVERLAY(2)
OVERLAY(4)
OVERLAY(8)

INSTALLER(overlay) {
    table->masks.overlay[0] = overlay_1, table->masks.overlay[1] = overlay_2;
    table->masks.overlay[2] = overlay_4, table->masks.overlay[3] = overlay_8;
}
