/* Products: one fused kernel if the types have one, else convert, multiply and store in blocks. */
#include <math.h>
#include <stdlib.h>

#include "loop.h"

struct px_multiplier {
    const px_kernels *kernels;
    px_product_spec spec;
    px_product_spec inner; /* what the kernel sees once the operands are converted */
    px_product_kernel *kernel;
    px_runs_kernel *by_runs;
    const char *name;
    bool swapped, activates;
};

static void use(px_multiplier *m, px_product_kernel *kernel, const char *name, px_type a, px_type b) {
    m->kernel = kernel, m->name = name, m->inner.a = a, m->inner.b = b;
}

static void choose_exact(px_multiplier *m) {
    const px_product_spec *s = &m->spec;
    const bool bytes_suffice = px_width(s->a) == 1 && s->a == s->b && px_width(s->out) <= 2 && s->shift <= 14;
    const bool has_u16 = s->a == PX_U16 || s->b == PX_U16;
    const px_type lanes = bytes_suffice ? s->a : has_u16 ? PX_U16 : PX_I16;
    if (!px_has_lanes(s->a) || !px_has_lanes(s->b) || s->shift > 30 ||
        (has_u16 && !(px_is_unsigned(s->a) && px_is_unsigned(s->b))))
        use(m, px_exact_product, "exact_scalar", s->a, s->b);
    else
        use(m, m->kernels->product.exact[lanes], "exact", lanes, lanes);
}

static void choose_float32(px_multiplier *m) {
    const px_product_spec *s = &m->spec;
    const bool plain = s->activation == PX_IDENTITY && s->a == s->out;
    if (plain && s->b == s->out && px_width(s->out) == 1 && s->quantizer.rounding == PX_NEAREST_EVEN &&
        fabs(s->scale) < 32768) {
        use(m, m->kernels->product.quantized[s->out], "quantized", s->a, s->b);
    } else if (plain && (s->b == s->out || s->b == PX_F32)) {
        use(m, (s->b == s->out ? m->kernels->product.same_type : m->kernels->product.by_float)[s->out],
            "float_fused", s->a, s->b);
        if (s->b == s->out) m->by_runs = m->kernels->product.by_runs[s->out];
    } else {
        use(m, m->kernels->product.same_type[PX_F32], "float_blocks", PX_F32, PX_F32);
        m->inner.out = PX_F32, m->activates = s->activation != PX_IDENTITY;
    }
}

/* PX_SHORTCUTS where there is none. */
static px_shortcut shortcut_for(const px_product_spec *s) {
    const px_rounding rounding = s->quantizer.rounding;
    if (s->is_complex || s->a != s->out || s->b != s->out) return PX_SHORTCUTS;
    if (s->precision == PX_EXACT && s->out == PX_U8 && s->by_255 && rounding != PX_TO_ZERO)
        return PX_BYTES_OVER_255;
    if (s->precision == PX_EXACT && s->out == PX_U8 && !s->by_255 && !s->shift && !s->wrap)
        return PX_BYTES_SATURATED;
    if (s->precision == PX_EXACT && s->out == PX_I16 && s->shift == 15 && !s->wrap && rounding != PX_TO_ZERO)
        return rounding == PX_NEAREST_UP ? PX_Q15_TIES_UP : PX_Q15_TIES_EVEN;
    if (s->precision == PX_FLOAT32 && s->out == PX_F32 && s->scale == 1 && s->high == INFINITY)
        return s->low > -INFINITY ? PX_FLOATS_AT_LEAST : PX_FLOATS_PLAIN;
    return PX_SHORTCUTS;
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
        use(m, m->kernels->product.complex64, "complex", PX_F32, PX_F32);
        m->activates = spec->activation != PX_IDENTITY || spec->low > -INFINITY || spec->high < INFINITY;
        if (!m->activates) m->by_runs = m->kernels->product.complex_by_runs;
    } else if (spec->precision == PX_FLOAT64) {
        use(m, spec->is_complex ? px_complex128_product : px_float64_product,
            spec->is_complex ? "complex_scalar" : "double_scalar", m->spec.a, m->spec.b);
    } else if (spec->precision == PX_EXACT) {
        choose_exact(m);
    } else {
        choose_float32(m);
    }
    const px_shortcut shortcut = shortcut_for(&m->inner);
    if (shortcut < PX_SHORTCUTS && m->kernels->product.shortcuts[shortcut])
        m->kernel = m->kernels->product.shortcuts[shortcut];
    return m;
}

void px_multiplier_free(px_multiplier *m) { free(m); }
const char *px_multiplier_kernel(const px_multiplier *m) { return m->name; }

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

px_status px_multiply(const px_multiplier *m, px_operands *operands) {
    const px_product_spec *s = &m->spec;
    const size_t parts = s->is_complex ? 2 : 1, a = parts * px_width(s->a), b = parts * px_width(s->b);
    const bool staged = m->activates || m->inner.a != s->a || m->inner.b != s->b || m->inner.out != s->out;
    const px_elementwise product = {m->kernels,
                                    2,
                                    {parts * px_width(s->out), m->swapped ? b : a, m->swapped ? a : b},
                                    multiply_block,
                                    m,
                                    staged ? px_width(m->inner.a) : 0,
                                    m->by_runs ? multiply_runs : NULL};
    return px_for_elements(&product, operands);
}
