/* The part of OpenCL C that the kernels use, defined for CUDA. NVRTC reads this before each kernel, with the
 * option that makes every function a device function.
 *
 * So a kernel keeps to what both languages have. It reads and writes the members of a vector, and does no
 * arithmetic on a whole one. It makes a vector with make_int2 and the like, and no struct by a literal. A
 * 64-bit constant is a cast, since the suffix L means 32 bits on Windows. */
#define CUDA 1

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long long ulong;
typedef ushort half; /* The kernels only load and store it. */

/* The macro __global__ would expand to an attribute named `global`, a word that is defined away below. */
#undef __global__
#define kernel extern "C" __attribute__((__global__))
#define global
#define local
#define constant const __constant__
#define LOCAL_ARRAY __shared__
#define restrict __restrict__

#define UINT_MAX 0xffffffffu
#define INT_MAX 0x7fffffff
#define INT_MIN (-INT_MAX - 1)
#define FLT_MAX 0x1.fffffep127f
#define DBL_MAX 0x1.fffffffffffffp1023
#define INFINITY as_float(0x7f800000)
#define M_SQRT1_2_F 0.70710678118654752f
#define M_SQRT1_2 0.70710678118654752

/* Every launch has one dimension. */
inline size_t get_local_id(int) { return threadIdx.x; }
inline size_t get_local_size(int) { return blockDim.x; }
inline size_t get_group_id(int) { return blockIdx.x; }
inline size_t get_global_id(int) { return (size_t)blockIdx.x * blockDim.x + threadIdx.x; }
#define barrier(flags) __syncthreads()
/* A flag lies in the host's memory, which takes a store far sooner than an atomic operation. */
#define SET_FLAG(flag) (*(volatile int *)(flag) = 1)

#define REINTERPRETS(name, To)                                                                               \
    template <typename From> inline To name(From from) {                                                     \
        static_assert(sizeof(From) == sizeof(To), #name " needs a value of the same size");                  \
        To to;                                                                                               \
        memcpy(&to, &from, sizeof(To));                                                                      \
        return to;                                                                                           \
    }
REINTERPRETS(as_char, signed char) /* On Arm, CUDA's plain char has no sign. */
REINTERPRETS(as_short, short)
REINTERPRETS(as_int, int)
REINTERPRETS(as_uint, uint)
REINTERPRETS(as_long, long long)
REINTERPRETS(as_ulong, ulong)
REINTERPRETS(as_float, float)
REINTERPRETS(as_double, double)

template <typename Real> inline int convert_int(Real x) { return (int)x; }
inline int convert_int_rte(float x) { return __float2int_rn(x); }
inline int convert_int_rte(double x) { return __double2int_rn(x); }
template <typename Number> inline Number clamp(Number x, Number low, Number high) {
    return min(max(x, low), high);
}
inline uint mul_hi(uint a, uint b) { return __umulhi(a, b); }
inline uint clz(uint x) { return __clz(x); }
inline ulong clz(ulong x) { return __clzll(x); }
inline ulong upsample(uint high, uint low) { return (ulong)high << 32 | low; }

inline uint2 vload2(int at, const uint *from) { return make_uint2(from[2 * at], from[2 * at + 1]); }
inline uint4 vload4(int at, const uint *from) {
    from += 4 * at;
    return make_uint4(from[0], from[1], from[2], from[3]);
}

/* CUDA's own conversions are in the toolkit's headers, which need not be installed. */
#ifdef __CUDACC_RTC__
inline float vload_half(int at, const half *from) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(from[at]));
    return value;
}
inline void vstore_half_rte(float value, int at, half *to) {
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(to[at]) : "f"(value));
}
#endif

/* This makes the compiler leave registers for that many blocks of 256 threads on a multiprocessor. */
#ifdef __CUDACC_RTC__
#define GROUPS_AT_ONCE(count) __attribute__((launch_bounds(256, count)))
#else
#define GROUPS_AT_ONCE(count)
#endif

/* OpenCL's long has 64 bits on every system. */
#define long long long
