/* Blends each pixel with its label's colour, in blocks of V_BYTES pixels. A label's paint is its colour
 * and alpha, prepared for blending. Most blocks of a real label map have only the label of the block
 * before, whose paint is held in registers, and most others add just one more label. The remaining blocks
 * look up each pixel's paint, into scratch memory. */
#include "kernels/labels.h"
#include "kernels/spread.h"

enum { MOST_HELD_CHANNELS = 4 };

/* NEON can multiply bytes into 16-bit lanes, so 16-byte vectors need not widen the pixels first. */
enum { MULTIPLIES_BYTES = V_BYTES == 16 };

/* For each widened half of a vector, `added` is colour * alpha + 128, and `kept` is 255 - alpha. With
 * MULTIPLIES_BYTES, kept[0] holds the bytes of both halves. */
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

PX_INLINE size_t entry_number(px_paints paints, size_t width, const char *label) {
    const uint64_t number = px_read_bits(width, label);
    return (size_t)(width == 1 ? number : PX_MIN(number, paints.last));
}

PX_INLINE const char *entry_of(px_paints paints, size_t width, const char *label) {
    return paints.entries + entry_number(paints, width, label) * px_paint_bytes(paints.channels);
}

PX_INLINE bool are_all(size_t width, const char *labels, vec label) {
    vec differences = v_zero();
    EACH(k, width) differences = v_or(differences, v_xor(v_load(labels + k * V_BYTES), label));
    return !v_any(differences);
}

/* An entry is copied in pieces of a constant size, the last of which may reach into the next pixel's place.
 */
PX_INLINE void copy_entries(px_paints paints, size_t width, char *scratch, const char *labels, size_t pixels,
                            size_t entry_bytes) {
    FOR_VECTORS(x, steps, part, pixels, 1, 4, PARTIAL_TAIL, {
        (void)part;
        EACH(k, steps) {
            const char *entry =
                paints.entries + entry_number(paints, width, labels + (x + k) * width) * entry_bytes;
            for (size_t at = 0; at < entry_bytes; at += 16)
                memcpy(scratch + 2 * paints.channels * (x + k) + at, entry + at, entry_bytes == 8 ? 8 : 16);
        }
    });
}

PX_INLINE void look_up(px_paints paints, size_t width, char *scratch, const char *labels, size_t pixels) {
    const size_t entry_bytes = px_paint_bytes(paints.channels);
    if (entry_bytes == 8)
        copy_entries(paints, width, scratch, labels, pixels, 8);
    else if (entry_bytes == 16)
        copy_entries(paints, width, scratch, labels, pixels, 16);
    else
        copy_entries(paints, width, scratch, labels, pixels, entry_bytes);
}

PX_INLINE void paint_from(const char *scratch, char *target, const char *image, size_t bytes) {
    FOR_VECTORS(at, vectors, part, bytes, V_BYTES, 1, PARTIAL_TAIL, {
        vec pairs[2];
        EACH(half, 2) pairs[half] = v_load_blocks(scratch + 2 * at + 16 * half, 32);
        const paint own = paint_of(pairs);
        store(target + at, painted(load(image + at, V_BYTES, part), &own), V_BYTES, part);
    });
}

/* Each edge between labels is a mispredicted branch. Prefetching keeps memory busy meanwhile. */
PX_INLINE void fetch_block(char *target, const char *image, size_t bytes) {
    fetch_ahead(target, bytes, STREAM_AHEAD / 2), fetch_ahead(image, bytes, STREAM_AHEAD / 2);
}

PX_INLINE void paint_scattered(px_paints paints, size_t width, char *target, const char *image,
                               const char *labels, size_t pixels, char *scratch) {
    look_up(paints, width, scratch, labels, pixels);
    paint_from(scratch, target, image, pixels * paints.channels);
}

/* These shuffles say where byte i of a block finds its paint in an entry, for each of the two widened halves.
 */
#define LOW_BYTE(n, i) (2 * (((i) / 16 * 16 + (i) % 16 / 2) % n) + (i) % 2)
#define HIGH_BYTE(n, i) (2 * (((i) / 16 * 16 + 8 + (i) % 16 / 2) % n) + (i) % 2)
#define SHUFFLES(n) {BYTES(LOW_BYTE, n), BYTES(HIGH_BYTE, n)}
static const uint8_t shuffles[MOST_HELD_CHANNELS][2][256] = {SHUFFLES(1), SHUFFLES(2), SHUFFLES(3),
                                                             SHUFFLES(4)};

/* Expands a palette entry into the paint for each of a block's `channels` vectors. */
PX_INLINE void hold(paint held[], size_t channels, const char *entry) {
    static const int32_t offsets[GATHER_GROUPS] = {0};
    vec pairs[2];
    EACH(k, channels) {
        EACH(half, 2) {
            const vec shuffle = v_load(shuffles[channels - 1][half] + k * V_BYTES);
            pairs[half] = v_gather(true, v_zero(), entry, offsets, shuffle);
        }
        held[k] = paint_of(pairs);
    }
}

/* Gives a byte for each of a block's labels, which is zero just where it equals `label`. */
PX_INLINE vec differences_from(vec label, size_t width, const char *labels) {
    vec v[8];
    EACH(k, width) v[k] = v_xor(v_load(labels + k * V_BYTES), label);
    return label_bytes(v, width);
}

PX_INLINE void paint_blocks(px_paints paints, size_t width, char *target, const char *image,
                            const char *labels, size_t blocks, char *scratch) {
    const size_t channels = paints.channels, step = V_BYTES * channels;
    PX_REQUIRE(blocks && channels <= MOST_HELD_CHANNELS);
    const char *entry = entry_of(paints, width, labels);
    vec label = v_splat(width, px_read_bits(width, labels)), pixels[MOST_HELD_CHANNELS],
        before[MOST_HELD_CHANNELS];
    paint held[MOST_HELD_CHANNELS];
    hold(held, channels, entry);
    for (; blocks; blocks--, target += step, image += step, labels += V_BYTES * width) {
        if (width > 1) fetch_ahead(labels, V_BYTES * width, STREAM_AHEAD);
        if (are_all(width, labels, label)) {
            if (target == image && !entry[1]) continue; /* In place, alpha 0 changes nothing. */
            EACH(k, channels) v_store(target + k * V_BYTES, painted(v_load(image + k * V_BYTES), &held[k]));
            fetch_block(target, image, step);
            continue;
        }
        fetch_block(target, image, step);
        const char *last = labels + (V_BYTES - 1) * width;
        const vec next = v_splat(width, px_read_bits(width, last));
        const vec differences = differences_from(label, width, labels);
        if (v_any(v_min(PX_U8, differences, differences_from(next, width, labels)))) {
            paint_scattered(paints, width, target, image, labels, V_BYTES, scratch);
            continue;
        }
        EACH(k, channels) before[k] = painted(pixels[k] = v_load(image + k * V_BYTES), &held[k]);
        hold(held, channels, entry = entry_of(paints, width, last));
        if (width > 1) v_store(scratch, differences);
        EACH(k, channels) {
            const vec changed = width > 1 ? spread_bytes(scratch, channels, k)
                                          : v_xor(spread_bytes(labels, channels, k), label);
            v_store(target + k * V_BYTES, v_where_zero(1, changed, before[k], painted(pixels[k], &held[k])));
        }
        label = next;
    }
}

/* With more channels than registers can hold the paint of, the scratch memory holds the paints of the block
 * before. They are looked up again only where the labels differ from that block's. */
PX_INLINE void paint_deep_blocks(px_paints paints, size_t width, char *target, const char *image,
                                 const char *labels, size_t blocks, char *scratch) {
    const size_t step = V_BYTES * paints.channels;
    for (size_t i = 0; i < blocks; i++, target += step, image += step, labels += V_BYTES * width) {
        vec changes = v_splat(1, !i);
        EACH(k, i ? width : 0)
            changes = v_or(
                changes, v_xor(v_load(labels + k * V_BYTES), v_load(labels - (width - (size_t)k) * V_BYTES)));
        if (v_any(changes)) look_up(paints, width, scratch, labels, V_BYTES);
        fetch_block(target, image, step);
        paint_from(scratch, target, image, step);
    }
}

PX_INLINE void overlay(size_t width, char *target, const char *image, const char *labels, size_t pixels,
                       const px_paints paints, bool held, char *scratch) {
    const size_t x = pixels / V_BYTES * V_BYTES;
    if (x && held) paint_blocks(paints, width, target, image, labels, x / V_BYTES, scratch);
    if (x && !held) paint_deep_blocks(paints, width, target, image, labels, x / V_BYTES, scratch);
    if (x < pixels)
        paint_scattered(paints, width, target + x * paints.channels, image + x * paints.channels,
                        labels + x * width, pixels - x, scratch);
}

#define WITH_CHANNELS(width, channels, held)                                                                 \
    overlay(width, target, image, labels, pixels, (px_paints){paints->entries, paints->last, channels},      \
            held, scratch)
#define OVERLAY(width)                                                                                       \
    static void overlay_##width(char *target, const char *image, const char *labels, size_t pixels,          \
                                const px_paints *paints, char *scratch) {                                    \
        switch (V_UNROLLS || paints->channels == 3 ? paints->channels : 0) {                                 \
        case 1: WITH_CHANNELS(width, 1, true); break;                                                        \
        case 2: WITH_CHANNELS(width, 2, true); break;                                                        \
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
