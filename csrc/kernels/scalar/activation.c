/* Activations in float64. The C library's functions differ between platforms in their last bit, so these are
 * our own. */
#include <math.h>

#include "kernels/table.h"

/* Computes e^x - less for x <= 0. With a `less` of 1 it stays accurate near 0, as expm1 does. Below -709, e^x
 * is taken as exactly zero. */
static double exp_less(double x, double less) {
    if (x != x) return x;
    if (x < -709) return -less;
    double n = px_rint(x * 1.4426950408889634), power, sum = 0;
    double r = (x - n * 0x1.62e42feep-1) - n * 0x1.a39ef35793c76p-33;
    for (int k = 14; k >= 2; k--) sum = (1 + sum) * r / k;
    uint64_t bits = (uint64_t)((int64_t)n + 1023) << 52;
    memcpy(&power, &bits, 8);
    return power * (r + r * sum) + (power - less);
}

static double logistic(double x) {
    double small = exp_less(-fabs(x), 0);
    return (x < 0 ? small : 1) / (1 + small);
}

static double hyperbolic_tangent(double x) {
    double drop = exp_less(-2 * fabs(x), 1);
    return copysign(drop / (drop + 2), x);
}

static double soft_relu(double x) {
    double small = exp_less(-fabs(x), 0), s = small / (small + 2), sum = 0;
    for (int k = 35; k >= 1; k -= 2) sum = sum * (s * s) + 2.0 / k;
    return (x < 0 ? 0 : x) + s * sum;
}

/* Computes the cumulative normal distribution, by a power series near the centre, and by Laplace's continued
 * fraction in the tails. */
static double normal_distribution(double x) {
    double z = fabs(x), density = 0.3989422804014327 * exp_less(-0.5 * z * z, 0), sum = 0;
    if (z < 2.5) {
        for (int k = 71; k >= 3; k -= 2) sum = (1 + sum) * (z * z) / k;
        return 0.5 + density * (x + x * sum);
    }
    for (int k = 70; k >= 1; k--) sum = k / (z + sum);
    return x < 0 ? density / (z + sum) : 1 - density / (z + sum);
}

static double gated(double x, double gate) { return gate == 0 ? 0 : x * gate; }
static double clamped(double x, double low, double high) { return x < low ? low : x > high ? high : x; }

static double activated(double x, const px_product_spec *spec) {
    switch (spec->activation) {
    case PX_LEAKY_RELU: return x < 0 ? x * spec->alpha : x;
    case PX_LINEAR: return x * spec->alpha + spec->beta;
    case PX_ABS: return fabs(x);
    case PX_SQUARE: return x * x;
    case PX_SQRT: return sqrt(x);
    case PX_HARD_SWISH: return gated(x, clamped(x + 3, 0, 6) / 6);
    case PX_LOGISTIC: return logistic(x);
    case PX_TANH: return hyperbolic_tangent(x * spec->beta) * spec->alpha;
    case PX_SOFT_RELU: return soft_relu(x);
    case PX_ELU: return x < 0 ? exp_less(x, 1) * spec->alpha : x;
    case PX_GELU: return gated(x, normal_distribution(x));
    case PX_SWISH: return gated(x, logistic(x * spec->alpha));
    default: return x;
    }
}

void px_activate_doubles(double *values, size_t count, const px_product_spec *spec) {
    if (spec->activation == PX_IDENTITY && spec->low == -INFINITY && spec->high == INFINITY) return;
    for (size_t i = 0; i < count; i++) values[i] = activated(clamped(values[i], spec->low, spec->high), spec);
}
