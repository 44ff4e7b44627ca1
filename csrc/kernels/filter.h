/* The filter kernels share this loop over outputs. */
#ifndef PX_FILTER_H
#define PX_FILTER_H

#include "lanes.h"

PX_INLINE const char *source_line(const px_pass *pass, int32_t sample) {
    return pass->source + (ptrdiff_t)((uint32_t)(sample - pass->origin) & pass->wrap) * pass->source_stride;
}

/* A loop over the outputs of a pass. The first four arguments name the variables that it declares for the
 * body: the output's number, its target line, its first source line, and its count of taps. `taps` and `pass`
 * should be local copies, which the compiler knows that no store can change. */
#define FOR_OUTPUTS(o, to, from, tap_count, taps, pass, ...)                                                 \
    for (size_t o = (pass).begin; o < (pass).end; o++) {                                                     \
        char *const to = (pass).target + (ptrdiff_t)(o - (pass).begin) * (pass).target_stride;               \
        const char *const from = source_line(&(pass), (taps).first[o]);                                      \
        const int32_t tap_count = (taps).count[o];                                                           \
        PX_REQUIRE(tap_count >= 1 && (size_t)tap_count <= (taps).stride &&                                   \
                   (taps).first[o] >= (pass).origin);                                                        \
        __VA_ARGS__;                                                                                         \
    }

/* Calls kernel(arguments..., pass, unroll). In the transposed horizontal pass a line is usually three or four
 * vectors of `lanes` elements. Starting an output then costs as much as its taps do, unless the sizes are
 * constants, so the kernel is compiled separately for those two cases. `in` and `out` are the sizes of a
 * source and a target element, in bytes. */
#define WITH_CONSTANT_COLUMNS(pass, lanes, in, out, kernel, ...)                                             \
    do {                                                                                                     \
        if (is_columns(pass, 3 * (lanes), in, out))                                                          \
            kernel(__VA_ARGS__, (const px_pass[]){as_columns(pass, 3 * (lanes), in, out)}, 3);               \
        else if (is_columns(pass, 4 * (lanes), in, out))                                                     \
            kernel(__VA_ARGS__, (const px_pass[]){as_columns(pass, 4 * (lanes), in, out)}, 4);               \
        else                                                                                                 \
            kernel(__VA_ARGS__, (const px_pass[]){*(pass)}, 4);                                              \
    } while (0)

PX_INLINE bool is_columns(const px_pass *pass, size_t lanes, size_t in, size_t out) {
    return V_UNROLLS && pass->lanes == lanes && pass->wrap == UINT32_MAX &&
           pass->source_stride == (ptrdiff_t)(lanes * in) && pass->target_stride == (ptrdiff_t)(lanes * out);
}

PX_INLINE px_pass as_columns(const px_pass *pass, size_t lanes, size_t in, size_t out) {
    px_pass known = *pass;
    known.lanes = lanes, known.wrap = UINT32_MAX;
    known.source_stride = (ptrdiff_t)(lanes * in), known.target_stride = (ptrdiff_t)(lanes * out);
    return known;
}

/* Fixed-point filters treat int8 as uint8, by adding 128. Flipping the sign bit converts either way. */
PX_INLINE vec flip_sign(px_type type, vec bytes) {
    return type == PX_I8 ? v_xor(bytes, v_splat(1, 0x80)) : bytes;
}

/* Stores one or two vectors of int16 as bytes. */
PX_INLINE void store_bytes(px_type type, char *to, const vec v[], int vectors, size_t part) {
    store(to, flip_sign(type, v_order2(v_pack(PX_U8, v[0], v[vectors - 1]))), (size_t)vectors * SHORTS, part);
}

#endif
