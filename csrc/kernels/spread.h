/* Repeats a byte for each channel of its pixel. */
#ifndef PX_SPREAD_H
#define PX_SPREAD_H

#include "lanes.h"

/* BYTES(f, n) lists f(n, i) for each of the bytes i that four vectors can have. */
#define BYTES_4(f, n, i) f(n, i), f(n, i + 1), f(n, i + 2), f(n, i + 3)
#define BYTES_16(f, n, i) BYTES_4(f, n, i), BYTES_4(f, n, i + 4), BYTES_4(f, n, i + 8), BYTES_4(f, n, i + 12)
#define BYTES_64(f, n, i)                                                                                    \
    BYTES_16(f, n, i), BYTES_16(f, n, i + 16), BYTES_16(f, n, i + 32), BYTES_16(f, n, i + 48)
#define BYTES(f, n) {BYTES_64(f, n, 0), BYTES_64(f, n, 64), BYTES_64(f, n, 128), BYTES_64(f, n, 192)}

/* V_BYTES pixels of up to four channels fill that many vectors. This takes a byte for each pixel, and returns
 * the one that belongs to each byte of vector k. */
#define PIXEL_OF_BYTE(n, i) ((i) / n % V_GATHER_BYTES)
PX_INLINE vec spread_bytes(const char *bytes, size_t channels, int k) {
    static const uint8_t shuffles[4][256] = {BYTES(PIXEL_OF_BYTE, 1), BYTES(PIXEL_OF_BYTE, 2),
                                             BYTES(PIXEL_OF_BYTE, 3), BYTES(PIXEL_OF_BYTE, 4)};
    int32_t offsets[GATHER_GROUPS];
    EACH(group, GATHER_GROUPS) offsets[group] = (k * GATHER_GROUPS + group) / (int)channels * V_GATHER_BYTES;
    return v_gather(true, v_zero(), bytes, offsets, v_load(shuffles[channels - 1] + k * V_BYTES));
}

#endif
