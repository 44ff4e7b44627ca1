/* Blends each pixel with its label's colour, in blocks of V_BYTES pixels. Most blocks of a real label map
 * have one label, whose paint stays in registers. The paints of any other are looked up into scratch memory.
 */
#include "kernels/lanes.h"

enum { MOST_HELD_CHANNELS = 4 };

/* For 16-bit lanes: colour * alpha + 127, and 255 - alpha. */
typedef struct {
    vec added, kept;
} paint;

PX_INLINE paint paint_of(vec pairs) {
    const vec alpha = v_shr(2, pairs, 8), bytes = v_splat16(255);
    return (paint){v_add(2, v_mul_low16(v_and(pairs, bytes), alpha), v_splat16(127)), v_xor(alpha, bytes)};
}

PX_INLINE vec painted(vec pixels, const paint paints[2]) {
    vec v[2];
    EACH(half, 2) {
        const vec kept = v_mul_low16(v_widen(PX_U8, pixels, half), paints[half].kept);
        v[half] = v_div255(2, v_add(2, kept, paints[half].added));
    }
    return v_pack(PX_U8, v[0], v[1]);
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
        paint both[2];
        EACH(half, 2) both[half] = paint_of(v_load_blocks(scratch + 2 * at + 16 * half, 32));
        store(target + at, painted(load(image + at, V_BYTES, part), both), V_BYTES, part);
    });
}

/* Where each byte of the two widened halves of a block's vectors finds its paint in an entry. */
#define PAINT_BYTE(channels, k, half, i)                                                                     \
    (2 * (((k) * V_BYTES + (i) / 16 * 16 + (half) * 8 + (i) % 16 / 2) % (channels)) + (i) % 2)

PX_INLINE void overlay(size_t width, char *target, const char *image, const char *labels, size_t pixels,
                       const px_paints paints, bool held, char *scratch) {
    static const int32_t offsets[GATHER_GROUPS] = {0};
    const size_t channels = paints.channels, blocks_end = pixels / V_BYTES * V_BYTES;
    uint8_t shuffles[MOST_HELD_CHANNELS][2][V_BYTES];
    if (held) EACH(k, channels)
    EACH(half, 2) EACH(i, V_BYTES) shuffles[k][half][i] = (uint8_t)PAINT_BYTE((int)channels, k, half, i);
    for (size_t x = 0; x < blocks_end;) {
        const vec label = v_splat(width, px_read_bits(width, labels + x * width));
        if (!held || !are_all(width, labels + x * width, label)) {
            look_up(paints, width, scratch, labels + x * width, V_BYTES);
            paint_from(scratch, target + x * channels, image + x * channels, V_BYTES * channels);
            x += V_BYTES;
            continue;
        }
        const char *entry = entry_of(paints, width, labels + x * width);
        paint run[MOST_HELD_CHANNELS][2];
        EACH(k, channels)
        EACH(half, 2)
        run[k][half] = paint_of(v_gather(true, v_zero(), entry, offsets, v_load(shuffles[k][half])));
        do {
            EACH(k, channels) {
                const size_t at = x * channels + k * V_BYTES;
                v_store(target + at, painted(v_load(image + at), run[k]));
            }
            fetch_product(target, x, V_BYTES, channels);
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
        switch (paints->channels) {                                                                          \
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
