/* A matte of bools or floats is read as bytes: each weight becomes the nearest 255th. */
#include "common.h"

/* Rounding 255 * x would round twice, since the product is not exact. 256 * x is exact, and its nearest whole
 * number k is too high by one exactly where 256 * x - k + 0.5 < x. */
INLINE int nearest_255th(float given) {
    const float x = given > 0 ? min(given, 1.0f) : 0, whole = rint(256 * x);
    return (int)whole - (256 * x - whole + 0.5f < x);
}

/* This works on the bits of a float64, so that the device needs no such type. Its significand times 255 fits
 * 64 bits. The bits of NaN and of negative numbers are above those of infinity. */
INLINE int nearest_255th_of_double(ulong bits) {
    const ulong hidden_bit = (ulong)1 << 52;
    if (bits >= 1023 * hidden_bit) return bits <= 2047 * hidden_bit ? 255 : 0;
    const int shift = min(1074 - (int)(bits >> 52), 63);
    return (int)(((((bits & (hidden_bit - 1)) | hidden_bit) * 255 >> shift) + 1) >> 1);
}

INLINE ulong matte_level(const Type *type, ulong bits) {
    if (type->kind != 'f') return 255 * (bits != 0);
    return type->width == 8 ? nearest_255th_of_double(bits) : nearest_255th(real_of(type, bits));
}
