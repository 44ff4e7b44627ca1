/* Memory, atomics and threads, on Windows and on POSIX systems. */
#ifndef _WIN32
#define _POSIX_C_SOURCE 200809L
#endif
#include <stdlib.h>
#include <time.h>

#include "platform.h"

static bool too_large(size_t count, size_t item_bytes) {
    return item_bytes && count > PTRDIFF_MAX / item_bytes;
}
static void (*thread_body)(void);

#ifdef _WIN32
#include <malloc.h>
#include <process.h>
#include <windows.h>

void *px_allocate(size_t count, size_t item_bytes) {
    return too_large(count, item_bytes) ? NULL : _aligned_malloc(count * item_bytes + 1, PX_CACHE_LINE);
}
void px_free(void *memory) { _aligned_free(memory); }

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
static CONDITION_VARIABLE bell = CONDITION_VARIABLE_INIT;

void px_sleep_until(bool (*ready)(void)) {
    AcquireSRWLockExclusive(&lock);
    while (!ready()) SleepConditionVariableSRW(&bell, &lock, INFINITE, 0);
    ReleaseSRWLockExclusive(&lock);
}

void px_wake_one(void) {
    AcquireSRWLockExclusive(&lock);
    ReleaseSRWLockExclusive(&lock);
    WakeConditionVariable(&bell);
}

void px_after_fork(void (*reset)(void)) { (void)reset; }

#else
#include <pthread.h>
#include <sched.h>
#include <signal.h>

void *px_allocate(size_t count, size_t item_bytes) {
    void *memory;
    if (too_large(count, item_bytes)) return NULL;
    const size_t bytes = count * item_bytes; /* for none, a C library may answer NULL */
    return posix_memalign(&memory, PX_CACHE_LINE, bytes ? bytes : 1) ? NULL : memory;
}
void px_free(void *memory) { free(memory); }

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
    /* The process's signals are for its own threads. Only a fault of the worker's is the worker's to take. */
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
static pthread_cond_t bell = PTHREAD_COND_INITIALIZER;

void px_sleep_until(bool (*ready)(void)) {
    pthread_mutex_lock(&lock);
    while (!ready()) pthread_cond_wait(&bell, &lock);
    pthread_mutex_unlock(&lock);
}

void px_wake_one(void) {
    pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&lock);
    pthread_cond_signal(&bell);
}

static void forget_sleepers(void) {
    pthread_mutex_init(&lock, NULL);
    pthread_cond_init(&bell, NULL);
}

void px_after_fork(void (*reset)(void)) {
    pthread_atfork(NULL, NULL, forget_sleepers);
    pthread_atfork(NULL, NULL, reset);
}
#endif
