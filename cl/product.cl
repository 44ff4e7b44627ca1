/* Products of two broadcast arrays. EXACT products are computed in the integer type PRODUCT, and all others
 * in floats. An element has one part, or two PARTS if it is complex. The host takes the options of the Job
 * from a ProductPlan. */
#include "activation.h"
#include "walk.h"

/* Where the elements of an operand lie that a work-item's lanes read: anywhere, side by side, or all in one
 * place. */
enum { SCATTERED, CONSECUTIVE, REPEATED };

typedef struct {
    Type type; /* For a complex number, this is the type of each part. */
    Walk walk;
    int access;
} Operand;

typedef struct {
    Operand a, b;
    Type out;
    int ragged; /* The last work-item has spare lanes. */
    int rounding, shift, by_255, wrap, conjugate, clamps, function;
    int a_zero, b_zero, out_zero;
    real scale, low, high, alpha, beta, out_scale;
    index count;
} Job;

#if EXACT
/* Divides by 255 or by 2^shift, with the rounding that the job asks for. */
INLINE PRODUCT divided(const Job *job, PRODUCT product) {
    if (job->by_255) return (product + (job->rounding == TO_ZERO ? 0 : product < 0 ? -127 : 127)) / 255;
    if (job->shift == 0) return product;
    /* Past 63 bits the quotient is at most a quarter. */
    if (job->shift > 63) return 0;
    PRODUCT quotient = product >> job->shift, one_half = (PRODUCT)1 << (job->shift - 1);
    PRODUCT fraction = product & (one_half - 1 + one_half);
    if (job->rounding == TO_ZERO) return quotient + (product < 0 && fraction);
    return quotient + (fraction > one_half - (job->rounding == NEAREST_UP || quotient & 1));
}

INLINE void multiply(const Job *job, ulong out[], const ulong a[], const ulong b[]) {
    const PRODUCT x = integer_of(&job->a.type, a[0]), y = integer_of(&job->b.type, b[0]);
    const PRODUCT value = divided(job, x * y);
    out[0] = job->wrap ? value : clamp(value, (PRODUCT)lowest(&job->out), (PRODUCT)highest(&job->out));
}
#else
/* Clamps and activates a product, and converts it to the type of the result. */
INLINE ulong result_bits(const Job *job, real x) {
    x = activated(job->function, job->clamps ? bounded(x, job->low, job->high) : x, job->alpha, job->beta);
    if (job->out.kind == 'f') return float_bits(&job->out, x);
    if (job->function != IDENTITY) x *= job->out_scale;
    return quantized(&job->out, x, job->rounding, job->out_zero);
}

INLINE real factor(const Type *type, ulong bits, int zero_point) {
    return type->kind == 'f' ? real_of(type, bits) : (int)integer_of(type, bits) - zero_point;
}

INLINE void multiply(const Job *job, ulong out[], const ulong a[], const ulong b[]) {
    real p = factor(&job->a.type, a[0], job->a_zero), u = factor(&job->b.type, b[0], job->b_zero);
#if PARTS == 1
    out[0] = result_bits(job, p * u * job->scale);
#else
    real q = real_of(&job->a.type, a[1]), v = real_of(&job->b.type, b[1]);
    if (job->conjugate) v = -v;
    out[0] = result_bits(job, p * u - q * v), out[1] = result_bits(job, p * v + q * u);
#endif
}
#endif

INLINE void fetch(ulong bits[], int lanes, global const uchar *data, const Operand *operand,
                  global const Axis *axes, index at) {
    const int width = operand->type.width;
    if (operand->access == CONSECUTIVE) {
        Pack pack = {{0}};
        load(&pack, data + offset_of(axes, &operand->walk, at), lanes * PARTS * width);
        EACH(k, LANES * PARTS) bits[k] = lane(&pack, width, k);
        return;
    }
    EACH(k, LANES) if (k < lanes) {
        const index element = operand->access == REPEATED ? at : at + k;
        Pack pack = {{0}};
        load(&pack, data + offset_of(axes, &operand->walk, element), PARTS * width);
        EACH(part, PARTS) bits[k * PARTS + part] = lane(&pack, width, part);
    }
}

INLINE void multiply_lanes(const Job *job, int lanes, global const uchar *a, global const uchar *b,
                           global uchar *out, global const Axis *axes, index at) {
    ulong x[LANES * PARTS], y[LANES * PARTS], z[PARTS];
    fetch(x, lanes, a, &job->a, axes, at);
    fetch(y, lanes, b, &job->b, axes, at);
    Pack pack = {{0}};
    EACH(k, LANES) if (k < lanes) {
        multiply(job, z, x + k * PARTS, y + k * PARTS);
        EACH(part, PARTS) set_lane(&pack, job->out.width, k * PARTS + part, z[part]);
    }
    store(out + at * PARTS * job->out.width, &pack, lanes * PARTS * job->out.width);
}

/* `out` may be an operand. */
kernel void product(global const uchar *a, long a_start, global const uchar *b, long b_start,
                    global uchar *out, long out_start, global const Axis *restrict axes, Job job) {
    SPECIALISE;
    a += a_start, b += b_start, out += out_start;
    if (get_global_id(0) * LANES >= job.count) return;
    index at = get_global_id(0) * LANES;
    if (LANES > 1 && job.ragged && job.count - at < LANES)
        for (; at < job.count; at++) multiply_lanes(&job, 1, a, b, out, axes, at);
    else
        multiply_lanes(&job, LANES, a, b, out, axes, at);
}
