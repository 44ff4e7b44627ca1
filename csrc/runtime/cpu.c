/* What the processor can do, and its floating-point mode. */
#include "platform.h"

#if PX_X86_64
#include <immintrin.h>

#ifdef _MSC_VER
#include <intrin.h>
static void query(int leaf, int subleaf, uint32_t r[4]) { __cpuidex((int *)r, leaf, subleaf); }
static uint64_t saved_registers(void) { return _xgetbv(0); }
#else
#include <cpuid.h>
static void query(int leaf, int subleaf, uint32_t r[4]) {
    __cpuid_count(leaf, subleaf, r[0], r[1], r[2], r[3]);
}
static uint64_t saved_registers(void) {
    uint32_t low, high;
    __asm__("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
}
#endif

static bool all_of(uint64_t bits, uint64_t wanted) { return (bits & wanted) == wanted; }

bool px_cpu_has_avx2(void) {
    enum { OSXSAVE = 1 << 27, AVX = 1 << 28, F16C = 1 << 29, AVX2 = 1 << 5, YMM_STATE = 0x06 };
    uint32_t highest[4], basic[4], extended[4];
    query(0, 0, highest), query(1, 0, basic), query(7, 0, extended);
    return highest[0] >= 7 && all_of(basic[2], OSXSAVE | AVX | F16C) &&
           all_of(saved_registers(), YMM_STATE) && all_of(extended[1], AVX2);
}

bool px_cpu_has_avx_vnni(void) {
    enum { AVX_VNNI = 1 << 4 };
    uint32_t extended[4], further[4];
    query(7, 0, extended), query(7, 1, further);
    return px_cpu_has_avx2() && extended[0] >= 1 && all_of(further[0], AVX_VNNI);
}

bool px_cpu_has_avx512(void) {
    enum { VBMI = 1 << 1, VNNI = 1 << 11, ZMM_STATE = 0xe0 };
    const uint32_t f_bw_vl = 1u << 16 | 1u << 30 | 1u << 31;
    uint32_t extended[4];
    query(7, 0, extended);
    return px_cpu_has_avx2() && all_of(saved_registers(), ZMM_STATE) && all_of(extended[1], f_bw_vl) &&
           all_of(extended[2], VBMI | VNNI);
}

/* These bits of MXCSR select flush to zero, the rounding mode, and denormals as zero. */
enum { MODE_BITS = 0xe040 };
static uint64_t read_mode(void) { return _mm_getcsr(); }
static void write_mode(uint64_t mode) { _mm_setcsr((unsigned)mode); }
void px_pause(void) { _mm_pause(); }

#elif PX_ARM64
#if defined(__linux__)
#include <sys/auxv.h>
bool px_cpu_has_fp16(void) {
    enum { ASIMDHP = 1 << 10 };
    return getauxval(AT_HWCAP) & ASIMDHP;
}
#elif defined(__APPLE__)
#include <sys/sysctl.h>
static bool has_option(const char *name) {
    int value = 0;
    return !sysctlbyname(name, &value, &(size_t){sizeof value}, NULL, 0) && value;
}
/* macOS 11 knows only the second name. */
bool px_cpu_has_fp16(void) {
    return has_option("hw.optional.arm.FEAT_FP16") || has_option("hw.optional.neon_fp16");
}
#elif defined(_WIN32)
#include <windows.h>
/* Older SDKs lack the name, and an older Windows answers no. */
bool px_cpu_has_fp16(void) {
    enum { V82_FP16_INSTRUCTIONS = 67 };
    return IsProcessorFeaturePresent(V82_FP16_INSTRUCTIONS);
}
#else
bool px_cpu_has_fp16(void) { return false; }
#endif

/* These bits of FPCR select the alternative float16 format, flush to zero, the rounding mode, and flush to
 * zero for float16. Below, px_pause is `isb`, which waits for the pipeline to drain, because `yield` does
 * nothing on most cores. */
enum { MODE_BITS = 0x5c80000 }; /* alternative float16, flush to zero, rounding, and flush float16 to zero */
#ifdef _MSC_VER
#include <intrin.h>
static uint64_t read_mode(void) { return (uint64_t)_ReadStatusReg(ARM64_FPCR); }
static void write_mode(uint64_t mode) { _WriteStatusReg(ARM64_FPCR, (__int64)mode); }
void px_pause(void) { __isb(_ARM64_BARRIER_SY); }
#else
static uint64_t read_mode(void) {
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}
static void write_mode(uint64_t mode) { __asm__ volatile("msr fpcr, %0" : : "r"(mode)); }
void px_pause(void) { __asm__ volatile("isb"); }
#endif

#elif defined(__arm__) && defined(__ARM_FP)
enum { MODE_BITS = 0x1c00000 }; /* These bits of FPSCR select flush to zero and the rounding mode. */
static uint64_t read_mode(void) {
    uint32_t mode;
    __asm__ volatile("vmrs %0, fpscr" : "=r"(mode));
    return mode;
}
static void write_mode(uint64_t mode) { __asm__ volatile("vmsr fpscr, %0" : : "r"((uint32_t)mode)); }
void px_pause(void) {}

#else
enum { MODE_BITS = 0 };
static uint64_t read_mode(void) { return 0; }
static void write_mode(uint64_t mode) { (void)mode; }
void px_pause(void) {}
#endif

uint64_t px_enter_ieee_mode(void) {
    uint64_t saved = read_mode();
    if (saved & MODE_BITS) write_mode(saved & ~(uint64_t)MODE_BITS);
    return saved;
}

void px_leave_ieee_mode(uint64_t saved) {
    if (saved & MODE_BITS) write_mode(saved);
}
