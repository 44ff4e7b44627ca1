/* Products in 64 bits, for any types. Each converts a block of its operands, multiplies, and stores. */
#include <math.h>

#include "kernels/table.h"

enum { BLOCK = 128 };

/* Runs the body for each of `count` elements, with `type` made a constant. */
#define TYPED_CASE(constant, count, ...)                                                                     \
    case constant:                                                                                           \
        for (size_t i = 0; i < (count); i++) {                                                               \
            const px_type type = constant;                                                                   \
            __VA_ARGS__;                                                                                     \
        }                                                                                                    \
        break;
#define INTEGER_CASES(...)                                                                                   \
    TYPED_CASE(PX_U8, __VA_ARGS__)                                                                           \
    TYPED_CASE(PX_I8, __VA_ARGS__)                                                                           \
    TYPED_CASE(PX_U16, __VA_ARGS__) TYPED_CASE(PX_I16, __VA_ARGS__) TYPED_CASE(PX_I32, __VA_ARGS__)
#define FLOAT_CASES(...)                                                                                     \
    TYPED_CASE(PX_F16, __VA_ARGS__) TYPED_CASE(PX_F32, __VA_ARGS__) TYPED_CASE(PX_F64, __VA_ARGS__)

static void read_integers(int64_t *to, const char *from, size_t count, px_type stored) {
    switch (stored) {
        INTEGER_CASES(count, to[i] = px_read_integer(type, from + i * px_width(type)))
    default: break;
    }
}

static void write_integers(char *to, const int64_t *from, size_t count, px_type stored, bool wrap) {
    switch (stored) {
        INTEGER_CASES(count, px_write_bits(px_width(type), to + i * px_width(type),
                                           (uint64_t)(wrap ? from[i] : px_saturate(type, from[i]))))
    default: break;
    }
}

static int64_t divided(int64_t product, const px_product_spec *spec) {
    const px_rounding rounding = spec->quantizer.rounding;
    if (spec->by_255) return (product + (rounding == PX_TO_ZERO ? 0 : product < 0 ? -127 : 127)) / 255;
    /* The product is at most 2^62, so a shift of over 63 bits leaves at most a quarter, which rounds to 0. */
    if (spec->shift > 63) return 0;
    uint64_t unit = (uint64_t)1 << spec->shift, fraction = (uint64_t)product & (unit - 1), half = unit / 2;
    int64_t whole = product >> spec->shift;
    if (rounding == PX_TO_ZERO) return whole + (product < 0 && fraction);
    return whole + (fraction + (rounding == PX_NEAREST_UP || whole & 1) > half);
}

void px_exact_product(char *out, const char *a, const char *b, size_t count, const px_product_spec *spec) {
    int64_t x[BLOCK], y[BLOCK];
    for (size_t at = 0; at < count; at += BLOCK) {
        size_t n = PX_MIN(count - at, BLOCK);
        read_integers(x, a + at * px_width(spec->a), n, spec->a);
        read_integers(y, b + at * px_width(spec->b), n, spec->b);
        for (size_t i = 0; i < n; i++) x[i] *= y[i];
        if (spec->shift || spec->by_255)
            for (size_t i = 0; i < n; i++) x[i] = divided(x[i], spec);
        write_integers(out + at * px_width(spec->out), x, n, spec->out, spec->wrap);
    }
}

static void read_reals(double *to, const char *from, size_t count, px_type stored, int32_t zero_point) {
    switch (stored) {
        INTEGER_CASES(count, to[i] = px_read_real(type, from + i * px_width(type)) - zero_point)
        FLOAT_CASES(count, to[i] = px_read_real(type, from + i * px_width(type)))
    default: break;
    }
}

static int64_t quantized(double value, const px_quantizer *quantizer) {
    value *= quantizer->scale;
    value = value != value ? 0 : PX_MIN(PX_MAX(value, -0x1p40), 0x1p40);
    double rounded = quantizer->rounding == PX_TO_ZERO ? value : px_rint(value);
    return (int64_t)rounded + (quantizer->rounding == PX_NEAREST_UP && value - rounded == 0.5) +
           quantizer->zero_point;
}

static void write_reals(char *to, const double *from, size_t count, const px_product_spec *spec) {
    int64_t whole[BLOCK];
    if (spec->out == PX_F64) {
        memcpy(to, from, 8 * count);
    } else if (spec->out == PX_F32) {
        for (size_t i = 0; i < count; i++) px_write_bits(4, to + 4 * i, px_float_bits((float)from[i]));
    } else if (spec->out == PX_F16) {
        for (size_t i = 0; i < count; i++) px_write_bits(2, to + 2 * i, px_float_to_half((float)from[i]));
    } else {
        for (size_t i = 0; i < count; i++) whole[i] = quantized(from[i], &spec->quantizer);
        write_integers(to, whole, count, spec->out, false);
    }
}

void px_float64_product(char *out, const char *a, const char *b, size_t count, const px_product_spec *spec) {
    double x[BLOCK], y[BLOCK];
    for (size_t at = 0; at < count; at += BLOCK) {
        size_t n = PX_MIN(count - at, BLOCK);
        read_reals(x, a + at * px_width(spec->a), n, spec->a, spec->a_zero);
        read_reals(y, b + at * px_width(spec->b), n, spec->b, spec->b_zero);
        for (size_t i = 0; i < n; i++) x[i] = x[i] * y[i] * spec->scale;
        px_activate_doubles(x, n, spec);
        write_reals(out + at * px_width(spec->out), x, n, spec);
    }
}

void px_complex128_product(char *out, const char *a, const char *b, size_t count,
                           const px_product_spec *spec) {
    double x[BLOCK], y[BLOCK], first[BLOCK], second[BLOCK];
    for (size_t at = 0; at < 2 * count; at += BLOCK) {
        size_t n = PX_MIN(2 * count - at, BLOCK);
        read_reals(x, a + at * px_width(spec->a), n, spec->a, 0);
        read_reals(y, b + at * px_width(spec->b), n, spec->b, 0);
        /* Products and sums take separate loops: compilers fuse the textbook form even when told not to. */
        for (size_t i = 0; i < n; i += 2) {
            double u = y[i], v = spec->conjugate ? -y[i + 1] : y[i + 1];
            first[i] = x[i] * u, second[i] = -(x[i + 1] * v);
            first[i + 1] = x[i] * v, second[i + 1] = x[i + 1] * u;
        }
        for (size_t i = 0; i < n; i++) x[i] = first[i] + second[i];
        px_activate_doubles(x, n, spec);
        memcpy(out + 8 * at, x, 8 * n);
    }
}
