/* This chooses the kernel for a product. One fused kernel does all the work if the types have one. Otherwise
 * the operands are converted, multiplied and stored a block at a time. */
#include <math.h>
#include <stdlib.h>

#include "loop.h"

typedef enum {
    EXACT,          /* 8 and 16-bit integers, in lanes of twice their width */
    EXACT_INT32,    /* int32 throughout, with a scale of 1 */
    EXACT_SCALAR,   /* any other integers */
    QUANTIZED,      /* 8-bit operands and result of one type */
    FLOAT_FUSED,    /* float32 arithmetic, with the conversions inside the kernel */
    FLOAT_BLOCKS,   /* float32 arithmetic: convert, multiply, activate and store a block at a time */
    DOUBLE,         /* float64 throughout, with no activation */
    DOUBLE_SCALAR,  /* any other product in float64 */
    COMPLEX,        /* complex64. The complex routes come last. */
    COMPLEX_DOUBLE, /* complex128 throughout, with no activation */
    COMPLEX_SCALAR, /* any other product in complex128 */
    ROUTES
} product_route;

/* The second name is for a broadcast `b`, one element of which multiplies a whole run of `a`. */
static const char *const route_names[ROUTES][2] = {
    [EXACT] = {"exact"},
    [EXACT_INT32] = {"exact_int32"},
    [EXACT_SCALAR] = {"exact_scalar"},
    [QUANTIZED] = {"quantized"},
    [FLOAT_FUSED] = {"float_fused", "float_runs"},
    [FLOAT_BLOCKS] = {"float_blocks"},
    [DOUBLE] = {"double"},
    [DOUBLE_SCALAR] = {"double_scalar"},
    [COMPLEX] = {"complex", "complex_runs"},
    [COMPLEX_DOUBLE] = {"complex_double"},
    [COMPLEX_SCALAR] = {"complex_scalar"},
};
static const char *const simple_names[PX_SIMPLE_PRODUCTS][2] = {
    [PX_BYTES_SATURATED] = {"bytes_saturated", "bytes_saturated_runs"},
    [PX_BYTES_OVER_255] = {"bytes_over_255", "bytes_over_255_runs"},
    [PX_Q15_TIES_UP] = {"q15_ties_up", "q15_ties_up_runs"},
    [PX_Q15_TIES_EVEN] = {"q15_ties_even", "q15_ties_even_runs"},
    [PX_FLOATS_PLAIN] = {"float_plain", "float_plain_runs"},
    [PX_FLOATS_AT_LEAST] = {"float_at_least", "float_at_least_runs"},
    [PX_HALVES_PLAIN] = {"fp16", "fp16_runs"},
};

static const char *route_name(int i, product_route first, product_route end) {
    for (size_t at = 2 * first; at < 2 * end; at++)
        if (route_names[at / 2][at % 2] && !i--) return route_names[at / 2][at % 2];
    return NULL;
}

const char *px_multiply_kernel_name(int isa, int i) {
    for (int at = 0; at < 2 * PX_SIMPLE_PRODUCTS; at++)
        if (px_kernels_of(isa, 0)->product.simple[at / 2].dense && !i--) return simple_names[at / 2][at % 2];
    return route_name(i, EXACT, COMPLEX);
}

const char *px_complex_kernel_name(int isa, int i) {
    (void)isa;
    return route_name(i, COMPLEX, ROUTES);
}

const char *px_activation_name(px_activation activation) {
    static const char *const functions[PX_ACTIVATIONS] = {[PX_ABS] = "abs",
                                                          [PX_ELU] = "elu",
                                                          [PX_GELU] = "gelu",
                                                          [PX_HARD_SWISH] = "hard_swish",
                                                          [PX_IDENTITY] = "identity",
                                                          [PX_LEAKY_RELU] = "leaky_relu",
                                                          [PX_LINEAR] = "linear",
                                                          [PX_LOGISTIC] = "logistic",
                                                          [PX_SOFT_RELU] = "soft_relu",
                                                          [PX_SQRT] = "sqrt",
                                                          [PX_SQUARE] = "square",
                                                          [PX_SWISH] = "swish",
                                                          [PX_TANH] = "tanh"};
    return functions[activation];
}

struct px_multiplier {
    const px_kernels *kernels;
    px_product_spec spec;
    px_product_spec inner; /* This is what the kernel sees once the operands are converted. */
    px_product_kernel *kernel, *repeated;
    px_runs_kernel *by_runs;
    product_route route;
    px_simple_product simple;
    bool swapped, activates;
};

/* Records the kernel and its route, and the types to which the operands must be converted for it. */
static void set_kernel(px_multiplier *m, px_product_kernel *kernel, product_route route, px_type a,
                       px_type b) {
    m->kernel = kernel, m->route = route, m->inner.a = a, m->inner.b = b;
}

static bool is_all(const px_product_spec *s, px_type type) {
    return s->a == type && s->b == type && s->out == type;
}

static bool clamps_or_activates(const px_product_spec *s) {
    return s->activation != PX_IDENTITY || s->low > -INFINITY || s->high < INFINITY;
}

static void choose_float64(px_multiplier *m) {
    const px_product_spec *s = &m->spec;
    const bool plain = is_all(s, PX_F64) && !clamps_or_activates(s);
    if (s->is_complex)
        set_kernel(m, plain ? m->kernels->product.complex128 : px_complex128_product,
                   plain ? COMPLEX_DOUBLE : COMPLEX_SCALAR, s->a, s->b);
    else
        set_kernel(m, plain ? m->kernels->product.float64 : px_float64_product,
                   plain ? DOUBLE : DOUBLE_SCALAR, s->a, s->b);
}

static void choose_exact(px_multiplier *m) {
    const px_product_spec *s = &m->spec;
    const bool bytes_suffice = px_width(s->a) == 1 && s->a == s->b && px_width(s->out) <= 2 && s->shift <= 14;
    const bool has_u16 = s->a == PX_U16 || s->b == PX_U16;
    const px_type lanes = bytes_suffice ? s->a : has_u16 ? PX_U16 : PX_I16;
    if (is_all(s, PX_I32) && !s->shift && !s->by_255)
        set_kernel(m, m->kernels->product.int32, EXACT_INT32, s->a, s->b);
    else if (!px_has_lanes(s->a) || !px_has_lanes(s->b) || s->shift > 30 ||
             (has_u16 && !(px_is_unsigned(s->a) && px_is_unsigned(s->b))))
        set_kernel(m, px_exact_product, EXACT_SCALAR, s->a, s->b);
    else
        set_kernel(m, m->kernels->product.exact[lanes], EXACT, lanes, lanes);
}

static void choose_float32(px_multiplier *m) {
    const px_product_spec *s = &m->spec;
    const bool plain = s->activation == PX_IDENTITY && s->a == s->out;
    if (plain && s->b == s->out && px_width(s->out) == 1 && s->quantizer.rounding == PX_NEAREST_EVEN &&
        fabs(s->scale) < 32768) {
        set_kernel(m, m->kernels->product.quantized[s->out], QUANTIZED, s->a, s->b);
        m->repeated = m->kernels->product.quantized_repeated[s->out];
    } else if (plain && (s->b == s->out || s->b == PX_F32)) {
        set_kernel(m, (s->b == s->out ? m->kernels->product.same_type : m->kernels->product.by_float)[s->out],
                   FLOAT_FUSED, s->a, s->b);
        if (s->b == s->out) m->by_runs = m->kernels->product.by_runs[s->out];
    } else {
        set_kernel(m, m->kernels->product.same_type[PX_F32], FLOAT_BLOCKS, PX_F32, PX_F32);
        m->inner.out = PX_F32, m->activates = s->activation != PX_IDENTITY;
    }
}

static px_simple_product simple_product_of(const px_product_spec *s) {
    const px_rounding rounding = s->quantizer.rounding;
    if (s->is_complex || s->a != s->out || s->b != s->out) return PX_NOT_SIMPLE;
    if (s->precision == PX_EXACT && s->out == PX_U8 && s->by_255 && rounding != PX_TO_ZERO)
        return PX_BYTES_OVER_255;
    if (s->precision == PX_EXACT && s->out == PX_U8 && !s->by_255 && !s->shift && !s->wrap)
        return PX_BYTES_SATURATED;
    if (s->precision == PX_EXACT && s->out == PX_I16 && s->shift == 15 && !s->wrap && rounding != PX_TO_ZERO)
        return rounding == PX_NEAREST_UP ? PX_Q15_TIES_UP : PX_Q15_TIES_EVEN;
    if (s->precision == PX_FLOAT32 && s->out == PX_F32 && s->scale == 1 && s->high == INFINITY)
        return s->low > -INFINITY ? PX_FLOATS_AT_LEAST : PX_FLOATS_PLAIN;
    if (s->precision == PX_FLOAT32 && s->out == PX_F16 && s->scale == 1 && !clamps_or_activates(s))
        return PX_HALVES_PLAIN;
    return PX_NOT_SIMPLE;
}

static bool is_staged(const px_multiplier *m) {
    return m->activates || m->inner.a != m->spec.a || m->inner.b != m->spec.b || m->inner.out != m->spec.out;
}

px_multiplier *px_multiplier_new(const px_product_spec *spec) {
    px_multiplier *m = calloc(1, sizeof *m);
    if (!m) return NULL;
    m->kernels = px_active_kernels(), m->spec = *spec;
    m->swapped = !spec->is_complex && spec->a == PX_F32 && spec->b != PX_F32;
    if (m->swapped)
        m->spec.a = spec->b, m->spec.b = spec->a, m->spec.a_zero = spec->b_zero,
        m->spec.b_zero = spec->a_zero;
    m->inner = m->spec;
    if (spec->is_complex && spec->precision == PX_FLOAT32) {
        set_kernel(m, m->kernels->product.complex64, COMPLEX, PX_F32, PX_F32);
        m->activates = clamps_or_activates(spec);
        if (!m->activates) m->by_runs = m->kernels->product.complex_by_runs;
    } else if (spec->precision == PX_FLOAT64) {
        choose_float64(m);
    } else if (spec->precision == PX_EXACT) {
        choose_exact(m);
    } else {
        choose_float32(m);
    }
    const px_simple_product simple = simple_product_of(&m->inner);
    const px_simple_kernels quick = m->kernels->product.simple[simple];
    if (quick.dense) m->kernel = quick.dense;
    if (quick.dense && !is_staged(m)) m->by_runs = quick.by_runs, m->simple = simple;
    return m;
}

void px_multiplier_free(px_multiplier *m) { free(m); }

static const char *converted(const px_multiplier *m, px_type from, px_type to, int32_t zero_point,
                             const char *source, size_t count, char *block) {
    if (from == to) return source;
    if (to == PX_F32)
        m->kernels->image.to_float[from]((float *)(void *)block, source, count, zero_point);
    else
        m->kernels->image.to_int16[from](block, source, count);
    return block;
}

static void multiply_block(const void *context, char *out, const char *a, const char *b, size_t count,
                           char *scratch) {
    const px_multiplier *m = context;
    const px_product_spec *s = &m->spec;
    char *product = m->inner.out == s->out ? out : scratch;
    const char *x = converted(m, s->a, m->inner.a, s->a_zero, m->swapped ? b : a, count, scratch);
    const char *y =
        converted(m, s->b, m->inner.b, s->b_zero, m->swapped ? a : b, count, scratch + PX_BLOCK_BYTES);
    m->kernel(product, x, y, count, &m->inner);
    if (m->activates) m->kernels->product.activate(product, count * (s->is_complex ? 2 : 1), s);
    if (product != out)
        m->kernels->image.from_float[s->out](out, (const float *)(void *)product, count, &s->quantizer);
}

static void multiply_runs(const void *context, char *out, const char *a, const char *b, const px_runs *runs) {
    const px_multiplier *m = context;
    m->by_runs(out, a, b, runs, &m->inner);
}

static void multiply_repeated(const void *context, char *out, const char *a, const char *b, size_t count) {
    const px_multiplier *m = context;
    m->repeated(out, a, b, count, &m->inner);
}

static px_elementwise as_elementwise(const px_multiplier *m) {
    const px_product_spec *s = &m->spec;
    const size_t parts = s->is_complex ? 2 : 1, a = parts * px_width(s->a), b = parts * px_width(s->b);
    return (px_elementwise){m->kernels,
                            {parts * px_width(s->out), m->swapped ? b : a, m->swapped ? a : b},
                            multiply_block,
                            m,
                            is_staged(m) ? px_width(m->inner.a) : 0,
                            m->by_runs ? multiply_runs : NULL,
                            m->simple != PX_NOT_SIMPLE,
                            m->repeated ? multiply_repeated : NULL};
}

static double distinct_elements(const px_operands *o, int array) {
    double count = 1;
    for (int axis = 0; axis < o->axes; axis++)
        if (o->strides[array][axis]) count *= (double)o->shape[axis];
    return count;
}

/* The kernels that take a broadcast operand without expanding it want it as `b`, so this exchanges the
 * operands if need be. Those kernels take two of the same type. */
static px_multiplier with_broadcast_second(px_multiplier m, px_operands *o) {
    if (!(m.by_runs || m.repeated) || m.spec.conjugate || distinct_elements(o, 1) >= distinct_elements(o, 2))
        return m;
    char *const data = o->data[1];
    o->data[1] = o->data[2], o->data[2] = data;
    for (int axis = 0; axis < o->axes; axis++) {
        const ptrdiff_t stride = o->strides[1][axis];
        o->strides[1][axis] = o->strides[2][axis], o->strides[2][axis] = stride;
    }
    m.inner.a_zero = m.spec.b_zero, m.inner.b_zero = m.spec.a_zero;
    return m;
}

const char *px_multiplier_kernel(const px_multiplier *multiplier, px_operands *operands) {
    const px_multiplier m = with_broadcast_second(*multiplier, operands);
    const px_elementwise product = as_elementwise(&m);
    return (m.simple ? simple_names[m.simple] : route_names[m.route])[px_goes_by_runs(&product, operands)];
}

px_status px_multiply(const px_multiplier *multiplier, px_operands *operands) {
    const px_multiplier m = with_broadcast_second(*multiplier, operands);
    const px_elementwise product = as_elementwise(&m);
    return px_for_elements(&product, operands);
}
