/* The loops of the simple products, which product_slots.h lists. The file that includes this one defines
 * `product_of`. */
#include "lanes.h"

PX_INLINE vec product_of(px_simple_product kind, vec a, vec b, vec least);

enum { SIMPLE_UNROLL = V_BYTES == 16 ? 8 : 4 };

/* With `by_runs`, b has one element for each run of a. Otherwise there is one run, and b is as long. */
PX_INLINE void simple_runs(px_simple_product kind, size_t width, bool by_runs, char *out, const char *a,
                           const char *b, px_runs runs, const px_product_spec *spec) {
    PX_REQUIRE(px_width(spec->a) == width && spec->b == spec->a && spec->out == spec->a);
    const vec least = vf_splat((float)spec->low);
    const size_t bytes = runs.length * width;
    for (; runs.count--; out += bytes, a += bytes, b += runs.b_stride) {
        const vec factor = by_runs ? v_splat(width, px_read_bits(width, b)) : v_zero();
        /* A Cortex-A55 takes longer over a paired load than over two single ones, which cost large cores
         * nothing where the multiplier is the limit. The compiler pairs no loads from unrelated pointers. */
        const char *as[2] = {a, a}, *bs[2] = {b, b};
        if (V_BYTES == 16 && width == 1) V_OPAQUE("+r"(as[1]), "+r"(bs[1]));
        FOR_VECTORS(at, vectors, part, bytes, V_BYTES, SIMPLE_UNROLL, PARTIAL_TAIL, {
            vec v[SIMPLE_UNROLL], w[SIMPLE_UNROLL];
            if (V_BYTES > 16) fetch_product(out, at, (size_t)vectors * V_BYTES, 1);
            EACH(k, vectors) v[k] = load(as[k % 2] + at + k * V_BYTES, V_BYTES, part);
            EACH(k, vectors) w[k] = by_runs ? factor : load(bs[k % 2] + at + k * V_BYTES, V_BYTES, part);
            EACH(k, vectors) v[k] = product_of(kind, v[k], w[k], least);
            EACH(k, vectors) store(out + at + k * V_BYTES, v[k], V_BYTES, part);
        });
    }
}

/* Multiplies an image by a mask: b has one element for each pixel of a. Each vector of b is expanded into
 * `channels` vectors, in which every element is repeated for the channels of its pixel. */
PX_INLINE void simple_masked(px_simple_product kind, size_t width, size_t channels, char *out, const char *a,
                             const char *b, size_t pixels, const px_product_spec *spec) {
    const vec least = vf_splat((float)spec->low);
    uint8_t shuffles[PX_MOST_MASKED * V_BYTES];
    int32_t windows[PX_MOST_MASKED * GATHER_GROUPS];
    for (uint16_t i = 0; i < channels * V_BYTES; i++)
        shuffles[i] = (uint8_t)((i / (uint16_t)(width * channels) * width + i % width) % V_WINDOW);
    EACH(k, channels * GATHER_GROUPS) windows[k] = k / (int)channels * V_GATHER_BYTES;
    FOR_VECTORS(at, vectors, part, pixels * width, V_BYTES, 1, PARTIAL_TAIL, {
        char last[V_BYTES];
        vec v[PX_MOST_MASKED];
        if (part) v_store(last, v_load_part(b + at, part));
        if (V_BYTES > 16) fetch_product(out, at, V_BYTES, channels);
        EACH(k, channels) {
            const vec factors = v_gather(true, v_zero(), part ? last : b + at, windows + k * GATHER_GROUPS,
                                         v_load(shuffles + k * V_BYTES));
            v[k] = product_of(kind, load_nth(a + channels * at, k, channels * part), factors, least);
        }
        EACH(k, channels) store_nth(out + channels * at, v[k], k, channels * part);
    });
}

/* Defines the kernels dense_KIND and runs_KIND. */
#define DEFINE_SIMPLE(kind, width)                                                                           \
    static void dense_##kind(char *out, const char *a, const char *b, size_t count,                          \
                             const px_product_spec *spec) {                                                  \
        simple_runs(PX_##kind, width, false, out, a, b, (px_runs){1, count, 0}, spec);                       \
    }                                                                                                        \
    static void runs_##kind(char *out, const char *a, const char *b, const px_runs *runs,                    \
                            const px_product_spec *spec) {                                                   \
        if (!px_is_mask(runs->length, runs->b_stride, width))                                                \
            simple_runs(PX_##kind, width, true, out, a, b, *runs, spec);                                     \
        else if (runs->length == 3)                                                                          \
            simple_masked(PX_##kind, width, 3, out, a, b, runs->count, spec);                                \
        else                                                                                                 \
            simple_masked(PX_##kind, width, 4, out, a, b, runs->count, spec);                                \
    }
#define INSTALL_SIMPLE(kind, width)                                                                          \
    table->product.simple[PX_##kind] = (px_simple_kernels){dense_##kind, runs_##kind};
