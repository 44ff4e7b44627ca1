/* This declares everything that differs between compilers and operating systems. */
#ifndef PX_PLATFORM_H
#define PX_PLATFORM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__x86_64__) || defined(_M_X64)
#define PX_X86_64 1
#elif defined(__aarch64__) || defined(_M_ARM64)
#define PX_ARM64 1
#endif

/* GCC 11 and Clang 12 are the first to know AVX-VNNI. Other compilers build without its kernels. */
#if PX_X86_64 && defined(__GNUC__)
#if __has_include(<avxvnniintrin.h>)
#define PX_AVX_VNNI 1
#endif
#endif

/* An instruction set is switched on inside its own file, so one set of compiler flags builds everything. */
#define PX_PRAGMA(...) _Pragma(#__VA_ARGS__)
#if defined(__clang__)
#define PX_BEGIN_TARGET(features)                                                                            \
    PX_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define PX_END_TARGET PX_PRAGMA(clang attribute pop)
#elif __GNUC__ >= 12
/* Partial redundancy elimination makes GCC copy each running sum twice in every step of a loop. Before
 * version 12, this pragma would undo the flags that keep floats exact. */
#define PX_BEGIN_TARGET(features) PX_PRAGMA(GCC target(features)) PX_PRAGMA(GCC optimize("no-tree-pre"))
#define PX_END_TARGET
#elif defined(__GNUC__)
#define PX_BEGIN_TARGET(features) PX_PRAGMA(GCC target(features))
#define PX_END_TARGET
#else
#define PX_BEGIN_TARGET(features)
#define PX_END_TARGET
#endif

/* Plain C prefetches with this macro. Kernels use v_prefetch instead. */
#ifdef __GNUC__
#define PX_PREFETCH(address) __builtin_prefetch((const void *)(address))
#else
#define PX_PREFETCH(address) (void)(address)
#endif

#define PX_AVX2_TARGET "avx2,f16c"
#define PX_AVX512_TARGET "avx2,f16c,avx512f,avx512bw,avx512vl,avx512vbmi,avx512vnni"
bool px_cpu_has_avx2(void);
bool px_cpu_has_avx_vnni(void);
bool px_cpu_has_avx512(void);
bool px_cpu_has_fp16(void); /* This asks for Arm's vector arithmetic on float16. */

/* Another library may have left this thread flushing subnormals to zero, or rounding another way. The
 * first function undoes that and returns the old mode, which the second restores. */
uint64_t px_enter_ieee_mode(void);
void px_leave_ieee_mode(uint64_t saved);

/* These allocate memory that is aligned to a cache line. They return NULL if there is no memory, or if the
 * size overflows. */
enum { PX_CACHE_LINE = 64 };
void *px_allocate(size_t count, size_t item_bytes);
void *px_allocate_zeros(size_t count, size_t item_bytes);
void px_free(void *memory);
/* Says how many bytes were asked of malloc for a block from px_allocate. For NULL it is 0. */
size_t px_allocated_bytes(const void *memory);

/* Operations on these are sequentially consistent. The value is one machine word, since Armv6 has no
 * instructions for more. */
typedef struct {
    volatile intptr_t value;
} px_atomic;
intptr_t px_atomic_load(px_atomic *atomic);
intptr_t px_atomic_add(px_atomic *atomic, intptr_t amount); /* It returns the old value, as the swap does. */
intptr_t px_atomic_swap(px_atomic *atomic, intptr_t value);
/* This is compare-and-swap: it stores `value` if the atomic holds `expected`, and says whether it did. */
bool px_atomic_replace(px_atomic *atomic, intptr_t expected, intptr_t value);

/* Starts a detached thread, and says whether that worked. Every call must pass the same function. */
bool px_start_thread(void (*run)(void));
void px_pause(void);
void px_yield(void);
double px_seconds(void);

/* All threads sleep on one condition variable. px_sleep_until checks `ready` under the lock that px_wake_one
 * takes, so no wake-up is lost. */
void px_sleep_until(bool (*ready)(void));
void px_wake_one(void);
/* Arranges for `reset` to run in each forked child, which has none of the parent's other threads. It must be
 * called only once. */
void px_after_fork(void (*reset)(void));

#endif
