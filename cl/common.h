/* Element types, aligned packs of elements, and index arithmetic. include/resample.h states what the kernels
 * compute.
 *
 * Each kernel takes a `Job`, which the host fills in by reading its declaration. For a large job the host
 * also defines SPECIALISE to overwrite the types and options with constants, which inlining folds away, and
 * picks LANES, the number of elements that a work-item handles side by side. Small jobs share one build with
 * one lane. Sizes always stay variables, so a new shape needs no new build.
 *
 * Mesa's Rusticl needs two rules on structs, which tests/opencl/test_sources.py enforces:
 * - Never copy a struct as a whole: do not assign one, return one, or pass one by value. Clang turns such a
 *   copy into a memcpy. Mesa's optimiser (nir_opt_dead_write_vars, in 22.3 and 25.0) does not see that a
 *   memcpy reads its source, and deletes the stores that filled it.
 * - No struct may end with padding, so put a widest member last. Mesa 22.3 leaves such padding out of a
 *   struct's size.
 */
#pragma OPENCL FP_CONTRACT OFF

/* CUDA builds the same text, as cuda.h describes. These words are spelled so that both can define them. */
#ifndef CUDA
#define LOCAL_ARRAY local
#define GROUPS_AT_ONCE(count)
#define SET_FLAG(flag) atomic_or(flag, 1)
#define make_int2(x, y) ((int2)(x, y))
#endif

#define INLINE static inline __attribute__((always_inline))
#define EACH(k, count) _Pragma("unroll") for (int k = 0; k < (count); k++)
/* This keeps the compiler from unrolling the loop that follows. */
#define ROLLED _Pragma("unroll 1")

#if FP64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double real;
typedef double2 real2;
#define REAL_MAX DBL_MAX
#else
typedef float real;
typedef float2 real2;
#define REAL_MAX FLT_MAX
#endif

/* ---- Indices ---- */

/* INDEX is int, or long if an array has about 2^31 bytes. An unsigned index needs no sign extension. */
typedef unsigned INDEX index;

/* `magic` and `shift` turn a 32-bit division by `value` into a multiplication. */
typedef struct {
    index value;
    uint magic, shift;
} Divisor;

/* Replaces *n by its quotient, and returns the remainder. */
INLINE index split(index *n, const Divisor *by) {
    index dividend = *n;
    *n = sizeof(index) == 4 ? (mul_hi((uint)dividend, by->magic) + dividend) >> by->shift
                            : dividend / by->value;
    return dividend - *n * by->value;
}

/* ---- Loads and stores ---- */

/* Neighbouring elements, as raw words. A GPU reaches its bandwidth only with wide, aligned accesses, which
 * vloadn and vstoren do not promise. */
typedef struct {
    uint words[4 * LANES];
} Pack;

/* Fills the start of the pack. `bytes` is a power of two, and the address is a multiple of it or of 16. */
INLINE void load(Pack *pack, global const uchar *from, int bytes) {
    uint *w = pack->words;
    if (bytes == 1) w[0] = *from;
    if (bytes == 2) w[0] = *(global const ushort *)from;
    if (bytes == 4) w[0] = *(global const uint *)from;
    if (bytes == 8) {
        const uint2 two = *(global const uint2 *)from;
        w[0] = two.x, w[1] = two.y;
    }
    EACH(q, LANES) if (16 * q + 16 <= bytes) {
        const uint4 four = ((global const uint4 *)from)[q];
        w[4 * q] = four.x, w[4 * q + 1] = four.y, w[4 * q + 2] = four.z, w[4 * q + 3] = four.w;
    }
}

/* Loads whole words from the address of any element. For elements under 4 bytes it reads one word more. */
INLINE void load_unaligned(Pack *pack, global const uchar *from, int bytes, int width) {
    const uint skew = width < 4 ? (size_t)from % 4 : 0;
    global const uint *words = (global const uint *)(from - skew);
    EACH(q, 2 * LANES) if (4 * q < bytes) {
        pack->words[q] = width < 4 ? (uint)(upsample(words[q + 1], words[q]) >> 8 * skew) : words[q];
    }
}

/* The words go through vloadn because Oclgrind takes a stored vector literal for uninitialised. */
INLINE void store(global uchar *to, const Pack *pack, int bytes) {
    const uint *w = pack->words;
    if (bytes == 1) *to = (uchar)w[0];
    if (bytes == 2) *(global ushort *)to = (ushort)w[0];
    if (bytes == 4) *(global uint *)to = w[0];
    if (bytes == 8) *(global uint2 *)to = vload2(0, w);
    EACH(q, LANES) if (16 * q + 16 <= bytes) { ((global uint4 *)to)[q] = vload4(q, w); }
}

/* The bits of element k, in a pack of elements that each have `width` bytes. */
INLINE ulong lane(const Pack *pack, int width, int k) {
    if (width == 1) return pack->words[k / 4] >> 8 * (k % 4) & 0xff;
    if (width == 2) return pack->words[k / 2] >> 16 * (k % 2) & 0xffff;
    return width == 4 ? pack->words[k] : upsample(pack->words[2 * k + 1], pack->words[2 * k]);
}

/* A lane of 1 or 2 bytes must still be zero. */
INLINE void set_lane(Pack *pack, int width, int k, ulong bits) {
    if (width == 1) pack->words[k / 4] |= ((uint)bits & 0xff) << 8 * (k % 4);
    if (width == 2) pack->words[k / 2] |= ((uint)bits & 0xffff) << 16 * (k % 2);
    if (width == 4) pack->words[k] = (uint)bits;
    if (width == 8) pack->words[2 * k] = (uint)bits, pack->words[2 * k + 1] = (uint)(bits >> 32);
}

INLINE ulong load_one(global const uchar *from, int width) {
    if (width == 1) return *from;
    if (width == 2) return *(global const ushort *)from;
    return width == 4 ? *(global const uint *)from : *(global const ulong *)from;
}

INLINE void store_one(global uchar *to, int width, ulong bits) {
    if (width == 1) *to = (uchar)bits;
    if (width == 2) *(global ushort *)to = (ushort)bits;
    if (width == 4) *(global uint *)to = (uint)bits;
    if (width == 8) *(global ulong *)to = bits;
}

/* ---- Values ---- */

/* `kind` is NumPy's letter: 'b', 'u', 'i' or 'f'. `width` counts bytes. */
typedef struct {
    int kind, width;
} Type;

enum { NEAREST_EVEN, NEAREST_UP, TO_ZERO };

INLINE int highest(const Type *type) {
    return (int)(UINT_MAX >> (32 - 8 * type->width + (type->kind == 'i')));
}
INLINE int lowest(const Type *type) { return type->kind == 'i' ? -highest(type) - 1 : 0; }

INLINE long integer_of(const Type *type, ulong bits) {
    if (type->kind == 'b') return bits != 0;
    if (type->kind == 'u' || type->width == 8) return as_long(bits);
    return type->width == 1   ? as_char((uchar)bits)
           : type->width == 2 ? as_short((ushort)bits)
                              : as_int((uint)bits);
}

INLINE real real_of(const Type *type, ulong bits) {
    if (type->kind != 'f') return (int)integer_of(type, bits);
#if FP64
    if (type->width == 8) return as_double(bits);
#endif
    /* Every device has vload_half and vstore_half. Only arithmetic on halves needs cl_khr_fp16. */
    ushort narrow = (ushort)bits;
    return type->width == 2 ? vload_half(0, (const half *)&narrow) : as_float((uint)bits);
}

INLINE ulong float_bits(const Type *type, real value) {
#if FP64
    if (type->width == 8) return as_ulong(value);
#endif
    if (type->width == 4) return as_uint((float)value);
    ushort narrow = 0;
    vstore_half_rte((float)value, 0, (half *)&narrow);
    return narrow;
}

/* Computes saturate(round(value) + zero_point), where NaN rounds to 0. */
INLINE int quantized(const Type *type, real value, int rounding, int zero_point) {
    value = isnan(value)
                ? 0
                : clamp(value, (real)(lowest(type) - zero_point), (real)(highest(type) - zero_point));
    int rounded = rounding == TO_ZERO ? convert_int(value) : convert_int_rte(value);
    return rounded + (rounding == NEAREST_UP && value - rounded == 0.5f) + zero_point;
}
