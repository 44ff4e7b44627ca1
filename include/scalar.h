/* These helpers read, write and convert elements one at a time. */
#ifndef PX_SCALAR_H
#define PX_SCALAR_H

#include <assert.h>
#include <string.h>

#include "pixlane.h"

/* Kernels take types and counts as constant arguments and rely on inlining to specialise them. */
#ifdef _MSC_VER
#define PX_INLINE static __forceinline
#define PX_NOINLINE static __declspec(noinline)
#else
#define PX_INLINE static inline __attribute__((always_inline))
#define PX_NOINLINE static __attribute__((noinline, unused))
#endif

/* This states a precondition, which only the instrumented builds check. */
#ifdef PX_STRESS
#define PX_REQUIRE(condition) assert(condition)
#else
#define PX_REQUIRE(condition) ((void)0)
#endif

#define PX_MIN(a, b) ((a) < (b) ? (a) : (b))
#define PX_MAX(a, b) ((a) > (b) ? (a) : (b))

/* This is an optimisation barrier: an empty statement that GCC must assume has changed its operands. */
#if defined(__GNUC__) && !defined(__clang__)
#define PX_OPAQUE(...) __asm__("" : __VA_ARGS__)
#else
#define PX_OPAQUE(...) (void)0
#endif

PX_INLINE size_t px_divide_up(size_t n, size_t d) { return (n + d - 1) / d; }
PX_INLINE size_t px_round_up(size_t n, size_t multiple) { return px_divide_up(n, multiple) * multiple; }
PX_INLINE size_t px_magnitude(ptrdiff_t stride) { return (size_t)(stride < 0 ? -stride : stride); }
/* Divides `count` units evenly among `tasks` tasks, and returns the first unit of task number `task`. */
PX_INLINE size_t px_share(size_t count, size_t task, size_t tasks) {
    return count / tasks * task + count % tasks * task / tasks;
}

PX_INLINE size_t px_width(px_type type) {
    switch (type) {
    case PX_U8:
    case PX_I8: return 1;
    case PX_U16:
    case PX_I16:
    case PX_F16:
    case PX_BF16: return 2;
    case PX_F64:
    case PX_I64: return 8;
    default: return 4;
    }
}

/* Kernels for elements of 1, 2, 4 and 8 bytes have slots 0 to 3 of a table. */
PX_INLINE int px_width_slot(size_t width) { return width == 8 ? 3 : (int)width / 2; }

PX_INLINE bool px_is_float(px_type type) { return type == PX_F16 || type == PX_F32 || type == PX_F64; }
PX_INLINE bool px_is_unsigned(px_type type) { return type == PX_U8 || type == PX_U16 || type == PX_U32; }
PX_INLINE bool px_has_lanes(px_type type) { return (int)type < PX_LANE_TYPES; }

/* These two give the range of an integer type of up to 32 bits. */
PX_INLINE int64_t px_highest(px_type type) {
    return ((int64_t)1 << (8 * px_width(type) - !px_is_unsigned(type))) - 1;
}
PX_INLINE int64_t px_lowest(px_type type) { return px_is_unsigned(type) ? 0 : -px_highest(type) - 1; }

PX_INLINE int64_t px_saturate(px_type type, int64_t value) {
    return PX_MIN(PX_MAX(value, px_lowest(type)), px_highest(type));
}

PX_INLINE uint32_t px_float_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, 4);
    return bits;
}

PX_INLINE float px_bits_float(uint32_t bits) {
    float value;
    memcpy(&value, &bits, 4);
    return value;
}

static inline float px_half_to_float(uint16_t half) {
    uint32_t sign = (uint32_t)(half & 0x8000) << 16, rest = (uint32_t)(half & 0x7fff) << 13;
    /* Once the bits are read as float32, the exponent is 112 too small. Multiplying corrects that, and also
     * normalises subnormals. */
    uint32_t finite = px_float_bits(px_bits_float(rest) * 0x1p112f);
    return px_bits_float(sign | (rest >= 0x0f800000 ? rest | 0x7f800000 : finite));
}

static inline uint16_t px_float_to_half(float value) {
    uint32_t bits = px_float_bits(value), sign = bits >> 16 & 0x8000, rest = bits & 0x7fffffff;
    if (rest > 0x7f800000) return (uint16_t)(sign | 0x7e00);
    if (rest >= 0x47800000) return (uint16_t)(sign | 0x7c00);
    /* A subnormal result is a multiple of 2^-24, which is also the spacing of float32 from 0.5 on. So adding
     * 0.5 leaves that multiple, correctly rounded, in the low bits. */
    if (rest < 0x38800000) return (uint16_t)(sign | (px_float_bits(px_bits_float(rest) + 0.5f) & 0x7ff));
    return (uint16_t)(sign | (rest - 0x38000000 + 0xfff + (rest >> 13 & 1)) >> 13);
}

/* Rounds to nearest even without the C library. The magnitude must be below 2^51. */
PX_INLINE double px_rint(double value) { return (value + 0x1.8p52) - 0x1.8p52; }

PX_INLINE int64_t px_floor(double value) {
    int64_t whole = (int64_t)value;
    return whole - ((double)whole > value);
}

#define PX_READ_AS(c_type)                                                                                   \
    do {                                                                                                     \
        c_type value;                                                                                        \
        memcpy(&value, from, sizeof value);                                                                  \
        return value;                                                                                        \
    } while (0)

PX_INLINE int64_t px_read_integer(px_type type, const void *from) {
    switch (type) {
    case PX_U8: PX_READ_AS(uint8_t);
    case PX_I8: PX_READ_AS(int8_t);
    case PX_U16: PX_READ_AS(uint16_t);
    case PX_I16: PX_READ_AS(int16_t);
    case PX_U32: PX_READ_AS(uint32_t);
    case PX_I64: PX_READ_AS(int64_t);
    default: PX_READ_AS(int32_t);
    }
}

PX_INLINE double px_read_real(px_type type, const void *from) {
    switch (type) {
    case PX_F16: return px_half_to_float((uint16_t)px_read_integer(PX_U16, from));
    case PX_F32: PX_READ_AS(float);
    case PX_F64: PX_READ_AS(double);
    default: return (double)px_read_integer(type, from);
    }
}

/* Stores the low `width` bytes of `bits`. This relies on every supported machine being little-endian. */
PX_INLINE void px_write_bits(size_t width, void *to, uint64_t bits) {
    switch (width) {
    case 1: memcpy(to, &bits, 1); break;
    case 2: memcpy(to, &bits, 2); break;
    case 4: memcpy(to, &bits, 4); break;
    default: memcpy(to, &bits, 8);
    }
}

PX_INLINE uint64_t px_read_bits(size_t width, const void *from) {
    return (uint64_t)px_read_integer(width == 1   ? PX_U8
                                     : width == 2 ? PX_U16
                                     : width == 4 ? PX_U32
                                                  : PX_I64,
                                     from);
}

/* Reads up to 8 bytes, and touches none past them. */
PX_INLINE uint64_t px_read_bytes(const char *from, size_t bytes) {
    if (bytes >= 4) return px_read_bits(4, from) | px_read_bits(4, from + bytes - 4) << 8 * (bytes - 4);
    if (bytes >= 2) return px_read_bits(2, from) | px_read_bits(2, from + bytes - 2) << 8 * (bytes - 2);
    return bytes ? px_read_bits(1, from) : 0;
}

/* Copies `bytes` bytes, which must be between `move` and 2 * move, with one fixed-size copy or two that
 * overlap. `move` must be a constant. */
PX_INLINE void px_move_bytes(size_t move, char *to, const char *from, size_t bytes) {
    memcpy(to, from, move);
    if (bytes > move) memcpy(to + bytes - move, from + bytes - move, move);
}

/* Calls function(move, bytes, ...) with the constant `move` that px_move_bytes needs for 1 to 64 bytes. For
 * the commonest sizes `bytes` is a constant too. */
#define PX_BY_MOVE_SIZE(bytes, function, ...)                                                                \
    ((bytes) == 1    ? function(1, 1, __VA_ARGS__)                                                           \
     : (bytes) == 2  ? function(2, 2, __VA_ARGS__)                                                           \
     : (bytes) == 3  ? function(2, 3, __VA_ARGS__)                                                           \
     : (bytes) == 4  ? function(4, 4, __VA_ARGS__)                                                           \
     : (bytes) < 8   ? function(4, bytes, __VA_ARGS__)                                                       \
     : (bytes) == 8  ? function(8, 8, __VA_ARGS__)                                                           \
     : (bytes) <= 16 ? function(8, bytes, __VA_ARGS__)                                                       \
     : (bytes) <= 32 ? function(16, bytes, __VA_ARGS__)                                                      \
                     : function(32, bytes, __VA_ARGS__))

PX_INLINE void px_write_bytes(char *to, uint64_t bits, size_t bytes) {
    if (bytes >= 4) {
        px_write_bits(4, to, bits);
        px_write_bits(4, to + bytes - 4, bits >> 8 * (bytes - 4));
    } else if (bytes >= 2) {
        px_write_bits(2, to, bits);
        px_write_bits(2, to + bytes - 2, bits >> 8 * (bytes - 2));
    } else if (bytes) {
        px_write_bits(1, to, bits);
    }
}

#endif
