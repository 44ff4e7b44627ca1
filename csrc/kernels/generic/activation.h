/* These activations in float32 use only operations that IEEE 754 defines exactly, so all machines round them
 * alike. */
#include "kernels/lanes.h"

PX_INLINE vec vf_abs(vec x) { return v_and(x, v_splat32(INT32_MAX)); }
PX_INLINE vec vf_negate(vec x) { return v_xor(x, v_splat32(INT32_MIN)); }
PX_INLINE vec where_negative(vec x, vec negative, vec other) {
    return v_select(vf_less(x, v_zero()), negative, other);
}

/* Coefficients run from the highest power down. */
PX_INLINE vec polynomial(vec x, const float *coefficients, int count) {
    vec sum = vf_splat(coefficients[0]);
    for (int i = 1; i < count; i++) sum = vf_add(vf_mul(sum, x), vf_splat(coefficients[i]));
    return sum;
}

/* Computes e^x - less for x <= 0. With a `less` of 1 it stays accurate near 0, as expm1 does. Below -88, e^x
 * is taken as exactly zero. */
PX_INLINE vec exp_less(vec x, float less) {
    static const float series[] = {1 / 5040.0f, 1 / 720.0f, 1 / 120.0f, 1 / 24.0f, 1 / 6.0f, 0.5f};
    x = vf_at_least(x, vf_splat(-88));
    vec octaves = vf_round(vf_mul(x, vf_splat(1.44269504f))), n = vf_from_int(octaves);
    /* This subtracts n ln 2. The constant is split in two, and its first part has so few bits that the
     * product is exact. */
    vec r = vf_sub(vf_sub(x, vf_mul(n, vf_splat(0.693145751953125f))), vf_mul(n, vf_splat(1.42860682e-6f)));
    vec growth = vf_add(r, vf_mul(vf_mul(r, r), polynomial(r, series, 6)));
    vec power = v_shl(4, v_add(4, octaves, v_splat32(127)), 23);
    return vf_add(vf_mul(power, growth), vf_sub(power, vf_splat(less)));
}

PX_INLINE vec logistic(vec x) {
    vec small = exp_less(vf_negate(vf_abs(x)), 0);
    return vf_div(where_negative(x, small, vf_splat(1)), vf_add(small, vf_splat(1)));
}

PX_INLINE vec hyperbolic_tangent(vec x) {
    vec drop = exp_less(vf_mul(vf_abs(x), vf_splat(-2)), 1);
    vec size = vf_abs(vf_div(drop, vf_add(drop, vf_splat(2))));
    return v_or(size, v_and(x, v_splat32(INT32_MIN)));
}

/* Computes max(x, 0) + ln(1 + u), where u is e^-|x|. The logarithm is the series of 2 atanh(u / (2 + u)). */
PX_INLINE vec soft_relu(vec x) {
    static const float series[] = {2 / 15.0f, 2 / 13.0f, 2 / 11.0f, 2 / 9.0f,
                                   2 / 7.0f,  2 / 5.0f,  2 / 3.0f,  2};
    vec small = exp_less(vf_negate(vf_abs(x)), 0), s = vf_div(small, vf_add(small, vf_splat(2)));
    return vf_add(vf_at_least(x, v_zero()), vf_mul(s, polynomial(vf_mul(s, s), series, 8)));
}

/* The normal distribution's tail beyond z is e^(-z^2 / 2) t P(t), t = 1 / (1 + 0.3 z); P is a least-squares
 * fit. */
PX_INLINE vec normal_distribution(vec x) {
    static const float fit[] = {0.0302263275f, -0.12936151f, 0.146918744f, 0.014822226f,
                                0.082706362f,  0.117630765f, 0.11713016f,  0.119926922f};
    vec t = vf_div(vf_splat(1), vf_add(vf_mul(vf_abs(x), vf_splat(0.3f)), vf_splat(1)));
    vec tail = vf_mul(exp_less(vf_mul(vf_mul(x, x), vf_splat(-0.5f)), 0), vf_mul(t, polynomial(t, fit, 8)));
    return where_negative(x, tail, vf_sub(vf_splat(1), tail));
}

/* Returns x * gate, but zero rather than NaN when the gate is zero and x is infinite. */
PX_INLINE vec gated(vec x, vec gate) { return v_select(vf_equal(gate, v_zero()), gate, vf_mul(x, gate)); }

PX_INLINE vec activated(px_activation activation, vec x, vec alpha, vec beta) {
    switch (activation) {
    case PX_LEAKY_RELU: return where_negative(x, vf_mul(x, alpha), x);
    case PX_LINEAR: return vf_add(vf_mul(x, alpha), beta);
    case PX_ABS: return vf_abs(x);
    case PX_SQUARE: return vf_mul(x, x);
    case PX_SQRT: return vf_sqrt(x);
    case PX_HARD_SWISH:
        return gated(x, vf_mul(vf_at_most(vf_at_least(vf_add(x, vf_splat(3)), v_zero()), vf_splat(6)),
                               vf_splat(1 / 6.0f)));
    case PX_LOGISTIC: return logistic(x);
    case PX_TANH: return vf_mul(hyperbolic_tangent(vf_mul(x, beta)), alpha);
    case PX_SOFT_RELU: return soft_relu(x);
    case PX_ELU: return where_negative(x, vf_mul(exp_less(vf_at_most(x, v_zero()), 1), alpha), x);
    case PX_GELU: return gated(x, normal_distribution(x));
    case PX_SWISH: return gated(x, logistic(vf_mul(x, alpha)));
    default: return x;
    }
}

/* Clamps and activates in place. */
static void activate(char *values, size_t count, const px_product_spec *spec) {
    PX_REQUIRE(spec->precision == PX_FLOAT32);
    const vec alpha = vf_splat((float)spec->alpha), beta = vf_splat((float)spec->beta);
    const vec low = vf_splat((float)spec->low), high = vf_splat((float)spec->high);
    const px_activation activation = spec->activation;
    for (size_t at = 0; at < count; at += FLOATS) {
        size_t part = count - at < FLOATS ? 4 * (count - at) : 0;
        vec x = vf_at_most(vf_at_least(load(values + 4 * at, V_BYTES, part), low), high);
        store(values + 4 * at, activated(activation, x, alpha, beta), V_BYTES, part);
    }
}

INSTALLER(activation) { table->product.activate = activate; }
