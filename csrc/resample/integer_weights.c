#include "integer_weights.h"

#include "platform.h"

/* With this many bits, the products of a pair of low bytes cannot saturate int16. */
enum { MOST_LOW_BYTE_BITS = 7 };

PX_INLINE int32_t rounded_off(int32_t weight, int32_t bits) { return (weight + (1 << bits >> 1)) >> bits; }

/* Returns how many low bits must be rounded off for every weight to fit int16. */
static int32_t excess_bits(const int32_t *weights, size_t count) {
    int32_t least = 0, most = 0, bits = 0;
    for (size_t i = 0; i < count; i++) least = PX_MIN(least, weights[i]), most = PX_MAX(most, weights[i]);
    while (rounded_off(least, bits) < INT16_MIN || rounded_off(most, bits) > INT16_MAX) bits++;
    return bits;
}

/* Fills in the tables that px_taps describes for `low_bytes`. It returns false if the sum of some output's
 * low products could span more than uint16 holds. That depends on the ratio: it is usual for Lanczos and for
 * enlarging, and rare for bilinear that shrinks. */
static bool split_into_bytes(int16_t *high, int32_t *low, size_t stride, const px_axis *axis) {
    const size_t taps = (size_t)axis->taps;
    const int32_t *weights = axis->weights;
    for (int32_t o = 0; o < axis->outputs;
         o++, weights += taps, high += stride, low += PX_LOW_PAIRS + stride / 2) {
        const int32_t bits = low[PX_LOW_BYTE_BITS] = excess_bits(weights, taps), unit = 1 << bits;
        int8_t *bytes = (int8_t *)(low + PX_LOW_PAIRS);
        int32_t negative = 0, positive = 0;
        for (size_t t = 0; t < taps; t++) {
            const int32_t whole = rounded_off(weights[t], bits), rest = weights[t] - whole * unit;
            high[t] = (int16_t)whole, bytes[2 * t - t % 2] = bytes[2 * t - t % 2 + 2] = (int8_t)rest;
            negative += PX_MAX(-rest, 0), positive += PX_MAX(rest, 0);
        }
        /* The low sum must not go negative, so it starts with `lent` units borrowed from the high sum. */
        const int32_t lent = (255 * negative + unit - 1) >> bits;
        if (bits > MOST_LOW_BYTE_BITS || lent * unit + 255 * positive > UINT16_MAX) return false;
        low[PX_HIGH_START] = (axis->rounder >> bits) - lent;
        low[PX_LOW_START] = (int32_t)((uint32_t)(lent * unit) * 0x10001);
    }
    return true;
}

/* Narrows the weights to int16. Unless `low` is NULL, they are split at PX_LOW_BITS. */
static void narrow(int16_t *high, int16_t *low, size_t stride, const px_axis *axis) {
    const size_t taps = (size_t)axis->taps, outputs = (size_t)axis->outputs;
    /* Rows that need no padding are copied as one. */
    const size_t rows = taps == stride ? 1 : outputs, length = taps == stride ? outputs * taps : taps;
    for (size_t row = 0; row < rows; row++) {
        const int32_t *from = (const int32_t *)axis->weights + row * taps;
        for (size_t t = 0; t < length; t++)
            high[row * stride + t] = (int16_t)(from[t] >> (low ? PX_LOW_BITS : 0));
        for (size_t t = 0; low && t < length; t++)
            low[row * stride + t] = (int16_t)(from[t] & ((1 << PX_LOW_BITS) - 1));
    }
}

void *px_pack_weights(px_taps *taps, const px_axis *axis, bool may_be_wide, bool take_low_bytes) {
    const size_t outputs = (size_t)axis->outputs, stride = px_round_up((size_t)axis->taps, 2);
    const bool is_wide = may_be_wide && excess_bits(axis->weights, outputs * (size_t)axis->taps);
    /* This holds either form of the low part: int16 weights, or bytes after PX_LOW_PAIRS words of header. */
    const size_t low_bytes = is_wide ? stride * sizeof(int16_t) + PX_LOW_PAIRS * sizeof(int32_t) : 0;
    int16_t *high = px_allocate_zeros(outputs, stride * sizeof *high + low_bytes);
    if (!high) return NULL;
    void *low = is_wide ? high + outputs * stride : NULL;
    taps->weights = high, taps->stride = stride;
    if (is_wide && take_low_bytes) {
        PX_REQUIRE(!axis->bias && axis->rounder % (1 << MOST_LOW_BYTE_BITS) == 0);
        if (split_into_bytes(high, low, stride, axis)) {
            taps->low_bytes = low;
            return high;
        }
        memset(low, 0, outputs * low_bytes);
    }
    narrow(high, low, stride, axis);
    taps->low_weights = low;
    return high;
}
