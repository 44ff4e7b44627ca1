/* Memory, atomics and threads, on Windows and on POSIX systems. */
#ifndef _WIN32
#define _POSIX_C_SOURCE 200809L
#endif
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "platform.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, bytes) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, bytes) ((void)0)
#endif

/* glibc's posix_memalign bypasses malloc's caches, and would take a sixth of the time of planning an image.
 * So this calls malloc, and skips to the next cache line. malloc aligns to at least eight bytes, which leaves
 * room for a header: it holds the block's size, and in its lowest byte the distance that was skipped. */
void *px_allocate(size_t count, size_t item_bytes) {
    if (item_bytes && count > (PTRDIFF_MAX - PX_CACHE_LINE) / item_bytes) return NULL;
    const size_t bytes = count * item_bytes + PX_CACHE_LINE;
    char *block = malloc(bytes);
    if (!block) return NULL;
    const size_t skipped = PX_CACHE_LINE - (uintptr_t)block % PX_CACHE_LINE;
    const uint64_t header = (uint64_t)bytes << 8 | skipped;
    memcpy(block + skipped - sizeof header, &header, sizeof header);
    ASAN_POISON_MEMORY_REGION(block, skipped);
    ASAN_POISON_MEMORY_REGION(block + skipped + count * item_bytes, PX_CACHE_LINE - skipped);
    return block + skipped;
}

void *px_allocate_zeros(size_t count, size_t item_bytes) {
    void *memory = px_allocate(count, item_bytes);
    return memory ? memset(memory, 0, count * item_bytes) : NULL;
}

static uint64_t header_of(const void *memory) {
    uint64_t header;
    const char *at = (const char *)memory - sizeof header;
    ASAN_UNPOISON_MEMORY_REGION(at, sizeof header);
    memcpy(&header, at, sizeof header);
    ASAN_POISON_MEMORY_REGION(at, sizeof header);
    return header;
}

void px_free(void *memory) {
    if (memory) free((char *)memory - (uint8_t)header_of(memory));
}

size_t px_allocated_bytes(const void *memory) { return memory ? (size_t)(header_of(memory) >> 8) : 0; }

static void (*thread_body)(void);

#ifdef _WIN32
#include <process.h>
#include <windows.h>

intptr_t px_atomic_load(px_atomic *atomic) { return px_atomic_add(atomic, 0); }
intptr_t px_atomic_add(px_atomic *atomic, intptr_t amount) {
#ifdef _WIN64
    return InterlockedExchangeAdd64(&atomic->value, amount);
#else
    return InterlockedExchangeAdd((volatile LONG *)&atomic->value, amount);
#endif
}
intptr_t px_atomic_swap(px_atomic *atomic, intptr_t value) {
    return (intptr_t)InterlockedExchangePointer((void *volatile *)&atomic->value, (void *)value);
}
bool px_atomic_replace(px_atomic *atomic, intptr_t expected, intptr_t value) {
    return InterlockedCompareExchangePointer((void *volatile *)&atomic->value, (void *)value,
                                             (void *)expected) == (void *)expected;
}

static void enter_thread(void *unused) {
    (void)unused;
    thread_body();
}

bool px_start_thread(void (*run)(void)) {
    if (!thread_body) thread_body = run;
    return _beginthread(enter_thread, 0, NULL) != (uintptr_t)-1;
}

void px_yield(void) { SwitchToThread(); }

double px_seconds(void) {
    LARGE_INTEGER ticks, rate;
    QueryPerformanceCounter(&ticks), QueryPerformanceFrequency(&rate);
    return (double)ticks.QuadPart / (double)rate.QuadPart;
}

static SRWLOCK lock = SRWLOCK_INIT;
static CONDITION_VARIABLE wake_up = CONDITION_VARIABLE_INIT;

void px_sleep_until(bool (*ready)(void)) {
    AcquireSRWLockExclusive(&lock);
    while (!ready()) SleepConditionVariableSRW(&wake_up, &lock, INFINITE, 0);
    ReleaseSRWLockExclusive(&lock);
}

void px_wake_one(void) {
    AcquireSRWLockExclusive(&lock);
    ReleaseSRWLockExclusive(&lock);
    WakeConditionVariable(&wake_up);
}

void px_after_fork(void (*reset)(void)) { (void)reset; }

#else
#include <pthread.h>
#include <sched.h>
#include <signal.h>

intptr_t px_atomic_load(px_atomic *atomic) { return __atomic_load_n(&atomic->value, __ATOMIC_SEQ_CST); }
intptr_t px_atomic_add(px_atomic *atomic, intptr_t amount) {
    return __atomic_fetch_add(&atomic->value, amount, __ATOMIC_SEQ_CST);
}
intptr_t px_atomic_swap(px_atomic *atomic, intptr_t value) {
    return __atomic_exchange_n(&atomic->value, value, __ATOMIC_SEQ_CST);
}
bool px_atomic_replace(px_atomic *atomic, intptr_t expected, intptr_t value) {
    return __atomic_compare_exchange_n(&atomic->value, &expected, value, false, __ATOMIC_SEQ_CST,
                                       __ATOMIC_SEQ_CST);
}

static void *enter_thread(void *unused) {
    thread_body();
    return unused;
}

bool px_start_thread(void (*run)(void)) {
    pthread_t thread;
    if (!thread_body) thread_body = run;
    /* A worker blocks all signals, so that they go to the application's own threads. The exceptions are the
     * two that its own memory faults would raise. */
    sigset_t blocked, before;
    sigfillset(&blocked), sigdelset(&blocked, SIGSEGV), sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    const bool started = !pthread_create(&thread, NULL, enter_thread, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started) pthread_detach(thread);
    return started;
}

void px_yield(void) { sched_yield(); }

double px_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t wake_up = PTHREAD_COND_INITIALIZER;

void px_sleep_until(bool (*ready)(void)) {
    pthread_mutex_lock(&lock);
    while (!ready()) pthread_cond_wait(&wake_up, &lock);
    pthread_mutex_unlock(&lock);
}

void px_wake_one(void) {
    pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&lock);
    pthread_cond_signal(&wake_up);
}

static void forget_sleepers(void) {
    pthread_mutex_init(&lock, NULL);
    pthread_cond_init(&wake_up, NULL);
}

void px_after_fork(void (*reset)(void)) {
    pthread_atfork(NULL, NULL, forget_sleepers);
    pthread_atfork(NULL, NULL, reset);
}
#endif
