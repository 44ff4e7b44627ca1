/* What every filter kernel shares: the loop over outputs. */

PX_INLINE const char *source_line(const px_pass *pass, int32_t sample) {
    return pass->source + (ptrdiff_t)((uint32_t)(sample - pass->origin) & pass->wrap) * pass->source_stride;
}

/* Runs the body for each output `o`, with its target line `to` and its first source line `from`. `taps` and
 * `pass` are copies, which stores cannot alias. */
#define EACH_OUTPUT(taps_pointer, pass_pointer, ...)                                                         \
    const px_taps taps = *(taps_pointer);                                                                    \
    const px_pass pass = *(pass_pointer);                                                                    \
    for (size_t o = pass.begin; o < pass.end; o++) {                                                         \
        char *const to = pass.target + (ptrdiff_t)(o - pass.begin) * pass.target_stride;                     \
        const char *const from = source_line(&pass, taps.first[o]);                                          \
        const int32_t count = taps.count[o];                                                                 \
        __VA_ARGS__;                                                                                         \
    }

/* Fixed-point filters work on int8 moved up by 128; this moves it either way. */
PX_INLINE vec flip_sign(px_type type, vec bytes) {
    return type == PX_I8 ? v_xor(bytes, v_splat(1, 0x80)) : bytes;
}

/* Stores one or two vectors of int16 as bytes. */
PX_INLINE void store_bytes(px_type type, char *to, const vec v[], int vectors, size_t part) {
    store(to, flip_sign(type, v_order2(v_pack(PX_U8, v[0], v[vectors - 1]))), (size_t)vectors * SHORTS, part);
}
