/* The part of CUDA C++ that cl/cuda.h and the kernels rely on, for g++ on the host. It includes no header,
 * since the C library has names, such as `index`, that the kernels use too. */
#define __global__ used
#define __shared__
#define __constant__
#define memcpy __builtin_memcpy
#define isnan __builtin_isnan
#define isfinite __builtin_isfinite
#define isinf __builtin_isinf
using size_t = decltype(sizeof(int));

#define VECTORS(name, Type)                                                                                  \
    struct alignas(2 * sizeof(Type)) name##2 { Type x, y; };                                                 \
    struct alignas(4 * sizeof(Type)) name##4 { Type x, y, z, w; };                                           \
    inline name##2 make_##name##2(Type x, Type y) { return {x, y}; }                                         \
    inline name##4 make_##name##4(Type x, Type y, Type z, Type w) { return {x, y, z, w}; }
VECTORS(uchar, unsigned char)
VECTORS(short, short)
VECTORS(ushort, unsigned short)
VECTORS(int, int)
VECTORS(uint, unsigned)
VECTORS(float, float)
VECTORS(double, double)

struct dim3 {
    unsigned x;
};
static const dim3 threadIdx = {0}, blockDim = {1};
static thread_local dim3 blockIdx;
inline void __syncthreads() {}
inline void atomicOr(int *word, int bits) { *word |= bits; }

template <typename A, typename B> auto min(A a, B b) -> decltype(a + b) { return b < a ? b : a; }
template <typename A, typename B> auto max(A a, B b) -> decltype(a + b) { return b > a ? b : a; }
template <typename Integer> Integer abs(Integer x) { return x < 0 ? -x : x; }
inline unsigned __umulhi(unsigned a, unsigned b) { return a * (unsigned long long)b >> 32; }
inline int __clz(unsigned x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(unsigned long long x) { return x ? __builtin_clzll(x) : 64; }
inline int __float2int_rn(float x) { return (int)__builtin_nearbyintf(x); }
inline int __double2int_rn(double x) { return (int)__builtin_nearbyint(x); }

#define MATH(name)                                                                                           \
    template <typename... Others> static float name(float x, Others... others) {                             \
        return __builtin_##name##f(x, others...);                                                            \
    }                                                                                                        \
    template <typename... Others> static double name(double x, Others... others) {                           \
        return __builtin_##name(x, others...);                                                               \
    }
/* clang-format off */
MATH(ceil) MATH(copysign) MATH(erfc) MATH(exp) MATH(expm1) MATH(fabs) MATH(floor) MATH(fma) MATH(fmax) MATH(fmin)
MATH(log1p) MATH(rint) MATH(sqrt) MATH(tanh)

/* cl/cuda.h has these two in PTX. */
inline float vload_half(int at, const unsigned short *from) { return __builtin_bit_cast(_Float16, from[at]); }
/* clang-format on */
inline void vstore_half_rte(float value, int at, unsigned short *to) {
    to[at] = __builtin_bit_cast(unsigned short, (_Float16)value);
}

/* Runs a kernel's blocks in turn. `pointers` has the address of each argument, as cuLaunchKernel takes them.
 */
template <typename... Taken>
void run_blocks(unsigned blocks, void (*)(), void **, auto call, Taken... taken) {
    for (blockIdx.x = 0; blockIdx.x < blocks; blockIdx.x++) call(taken...);
}
template <typename Next, typename... Rest, typename... Taken>
void run_blocks(unsigned blocks, void (*)(Next, Rest...), void **pointers, auto call, Taken... taken) {
    run_blocks(blocks, (void (*)(Rest...)) nullptr, pointers + 1, call, taken..., *(Next *)*pointers);
}
