/* These helpers loop over a row in vectors, and load and store elements as float32. The lane types are the
 * first PX_LANE_TYPES of px_type. */
#ifndef PX_LANES_H
#define PX_LANES_H

#include <math.h>

#ifndef V_ISA
#include "simd/portable.h"
#endif
#include "table.h"

enum { FLOATS = V_BYTES / 4, SHORTS = V_BYTES / 2, GATHER_GROUPS = V_BYTES / V_GATHER_BYTES };

/* How a loop ends a row that is not a whole number of vectors. An overlapping last vector is moved back to
 * end with the row, which is faster, but wrong where the body works in place. A row shorter than one vector
 * ends with a partial vector either way. */
enum { PARTIAL_TAIL, OVERLAPPING_TAIL };

/* A loop over `count` elements, `lanes` to a vector and `unroll` vectors to a step. The first three arguments
 * name the variables that it declares for the body:
 *
 *     at        the step's first element
 *     vectors   the vectors in this step, as a constant: `unroll`, or 1 near the end of the row
 *     part      0 in a step of whole vectors, or else the number of elements in the last, partial one
 *
 * It is a macro so that the body is compiled once for each kind of step. Without V_UNROLLS a step is one
 * vector, except in bodies so short that they ask for eight: those take four, because the speed of a loop of
 * a few instructions depends on where the linker puts it. Where it is one vector, the loop for an overlapping
 * tail also makes the rest of the row, which saves a copy of a long portable body. */
#define FOR_VECTORS(at, vectors, part, count, lanes, unroll, tail, ...)                                      \
    do {                                                                                                     \
        const int loop_unroll = V_UNROLLS ? (unroll) : (unroll) >= 8 ? 4 : 1;                                \
        const size_t loop_end = (count), loop_lanes = (lanes), loop_step = loop_lanes * loop_unroll;         \
        size_t at = 0;                                                                                       \
        const bool loop_merges = !V_UNROLLS && loop_unroll == 1 && (tail) == OVERLAPPING_TAIL;               \
        for (const size_t loop_bulk = loop_merges ? 0 : loop_end / loop_step * loop_step; at < loop_bulk;    \
             at += loop_step)                                                                                \
            VECTOR_STEP(vectors, loop_unroll, part, 0, __VA_ARGS__)                                          \
        if ((tail) == OVERLAPPING_TAIL ? loop_end >= loop_lanes : loop_unroll > 1)                           \
            for (; (tail) == OVERLAPPING_TAIL ? at < loop_end : at + loop_lanes <= loop_end;                 \
                 at += loop_lanes) {                                                                         \
                if ((tail) == OVERLAPPING_TAIL) at = PX_MIN(at, loop_end - loop_lanes);                      \
                VECTOR_STEP(vectors, 1, part, 0, __VA_ARGS__)                                                \
            }                                                                                                \
        if (at < loop_end) VECTOR_STEP(vectors, 1, part, loop_end - at, __VA_ARGS__)                         \
    } while (0)

#define VECTOR_STEP(vectors, vector_count, part, part_count, ...)                                            \
    {                                                                                                        \
        const int vectors = (vector_count);                                                                  \
        const size_t part = (part_count);                                                                    \
        (void)vectors;                                                                                       \
        __VA_ARGS__;                                                                                         \
    }

#define EACH(k, n) for (int k = 0; k < (int)(n); k++)
/* This is EACH for a small constant count. For NEON, GCC would otherwise leave some of these loops rolled, or
 * unroll them too late to keep their arrays in registers. */
#if defined(__aarch64__) && defined(__GNUC__) && !defined(__clang__)
#define ARM_UNROLLED(k, n) _Pragma("GCC unroll 8") for (int k = 0, k##_end = (int)(n); k < k##_end; k++)
#else
#define ARM_UNROLLED EACH
#endif

/* Expands define(suffix, type) for each lane type. */
#define FOR_BYTE_TYPES(define) define(u8, PX_U8) define(i8, PX_I8)
#define FOR_INTEGER_TYPES(define)                                                                            \
    FOR_BYTE_TYPES(define)                                                                                   \
    define(u16, PX_U16) define(i16, PX_I16)
#define FOR_LANE_TYPES(define)                                                                               \
    FOR_INTEGER_TYPES(define)                                                                                \
    define(f16, PX_F16) define(f32, PX_F32)

/* Begins the px_installer of a generic family, for the instruction set that is being compiled. */
#define INSTALLER(family) INSTALLER_ON(V_ISA, family)
#define INSTALLER_ON(isa, family) INSTALLER_NAMED(isa, family)
#define INSTALLER_NAMED(isa, family) void px_install_##isa##_##family(px_kernels *table)

PX_INLINE vec v_zero(void) { return v_splat(4, 0); }
PX_INLINE vec v_splat16(int32_t value) { return v_splat(2, (uint16_t)value); }
PX_INLINE vec v_splat32(int32_t value) { return v_splat(4, (uint32_t)value); }
PX_INLINE vec vf_splat(float value) { return v_splat(4, px_float_bits(value)); }

/* Prefetches, `distance` bytes ahead, for a loop that advances by `bytes` in each step. A step of under
 * half a cache line prefetches nothing, since that would cost more than it gains. */
PX_INLINE void fetch_ahead(const char *at, size_t bytes, size_t distance) {
    for (size_t line = 0; line + 32 <= bytes; line += 64)
        v_prefetch((const void *)((uintptr_t)at + distance + line));
}
/* Prefetch distances in bytes: for a loop that streams through memory, for the rows that a copy writes,
 * and for each of the many lines that a filter reads at once. */
enum { STREAM_AHEAD = 4096, COPY_AHEAD = 512, TAP_AHEAD = 256 };

/* Prefetches the result of a product, which Intel's cores do not do by themselves. Prefetching the
 * operands too would slow AMD's. */
PX_INLINE void fetch_product(char *out, size_t at, size_t step, size_t width) {
    fetch_ahead(out + at * width, step * width, STREAM_AHEAD / 4);
}

/* Loads `bytes`, which is a whole, half or quarter vector, or only `part` bytes if that is not zero. */
PX_INLINE vec load(const char *from, size_t bytes, size_t part) {
    if (part) return v_load_part(from, part);
    return bytes == V_BYTES ? v_load(from) : bytes == V_BYTES / 2 ? v_load_half(from) : v_load_quarter(from);
}

PX_INLINE void store(char *to, vec v, size_t bytes, size_t part) {
    if (part)
        v_store_part(to, v, part);
    else if (bytes == V_BYTES)
        v_store(to, v);
    else if (bytes == V_BYTES / 2)
        v_store_half(to, v);
    else
        v_store_quarter(to, v);
}

/* Loads vector k of several consecutive ones. If `part` is not zero, only that many bytes of them all
 * exist. */
PX_INLINE vec load_nth(const char *from, int k, size_t part) {
    size_t before = (size_t)k * V_BYTES;
    if (!part || part >= before + V_BYTES) return v_load(from + before);
    return part > before ? v_load_part(from + before, part - before) : v_zero();
}

PX_INLINE void store_nth(char *to, vec v, int k, size_t part) {
    size_t before = (size_t)k * V_BYTES;
    if (!part || part >= before + V_BYTES)
        v_store(to + before, v);
    else if (part > before)
        v_store_part(to + before, v, part - before);
}

/* Stores the low and high results of a zip or a widening. */
PX_INLINE void store_zipped(char *to, vec low, vec high, size_t part) {
    EACH(half, 2) store_nth(to, v_zip_blocks(low, high, half), half, part);
}

/* Loads one or four vectors of elements as float32, less `zero_point` if they are integers. */
PX_INLINE void load_floats(px_type type, vec v[], int vectors, const char *from, size_t part,
                           int32_t zero_point) {
    size_t width = px_width(type), bytes = FLOATS * width;
    EACH(k, vectors) {
        if (V_BYTES == 16 && vectors == 4 && !px_is_float(type) && width < 4) {
            /* In a 16-byte vector, widening keeps the lanes in order, so whole vectors are loaded and then
             * widened. */
            v[k] = width == 2 ? v_widen(type, v_load(from + k / 2 * V_BYTES), k % 2)
                              : v_widen(PX_I16, v_widen(type, v_load(from), k / 2), k % 2);
        } else if (type == PX_F16 && !part) {
            v[k] = vf_load_halves(from + k * bytes);
        } else {
            v[k] = load(from + k * bytes, bytes, part * width);
            if (type == PX_F16)
                v[k] = vf_from_half(v[k]);
            else if (type != PX_F32)
                v[k] = v_widen32(type, v[k]);
        }
        if (!px_is_float(type)) v[k] = vf_from_int(v_sub(4, v[k], v_splat32(zero_point)));
    }
}

/* Stores one or four vectors of int32, saturated to `type`. For a 16-bit type there may also be two. */
PX_INLINE void store_integers(px_type type, char *to, const vec v[], int vectors, size_t part) {
    if (px_width(type) == 2 && vectors > 1) {
        EACH(k, vectors / 2) v_store(to + k * V_BYTES, v_order2(v_pack(type, v[2 * k], v[2 * k + 1])));
    } else if (px_width(type) == 2) {
        store(to, v_order2(v_pack(type, v[0], v[0])), V_BYTES / 2, 2 * part);
    } else {
        vec low = v_pack(PX_I16, v[0], v[vectors / 4]),
            high = vectors == 4 ? v_pack(PX_I16, v[2], v[3]) : low;
        store(to, v_order4(v_pack(type, low, high)), (size_t)vectors * FLOATS, part);
    }
}

/* Integer types are rounded to nearest even; the values must then lie within int32. */
PX_INLINE void store_floats(px_type type, char *to, vec v[], int vectors, size_t part) {
    size_t width = px_width(type), bytes = FLOATS * width;
    EACH(k, vectors) {
        if (px_is_float(type))
            store(to + k * bytes, type == PX_F16 ? vf_to_half(v[k]) : v[k], bytes, part * width);
        else
            v[k] = vf_round(v[k]);
    }
    if (!px_is_float(type)) store_integers(type, to, v, vectors, part);
}

#endif
