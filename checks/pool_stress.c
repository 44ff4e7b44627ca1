/* For ThreadSanitizer: callers share the pool while its size changes, and pause so that workers fall asleep.
 * Usage: pool_stress JOBS_PER_CALLER */
#define _POSIX_C_SOURCE 200809L
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "runtime/runtime.h"

enum { CALLERS = 3, CELLS = 509, SCRATCH_BYTES = 100 };

static int jobs_per_caller;
static px_atomic done_by_workers;
static _Thread_local bool is_caller;

/* Plain writes, so that two threads in one cell or one scratch block are a race. */
static void count_cells(void *context, size_t task, size_t tasks, char *scratch) {
    int *cells = context;
    scratch[0] = scratch[SCRATCH_BYTES - 1] = 1;
    if (task == 0) px_yield();
    for (size_t at = px_share(CELLS, task, tasks); at < px_share(CELLS, task + 1, tasks); at++)
        cells[at] += scratch[0];
    if (!is_caller) px_atomic_add(&done_by_workers, 1);
}

static void *call_repeatedly(void *first_seed) {
    unsigned seed = (unsigned)(uintptr_t)first_seed;
    int cells[CELLS] = {0};
    is_caller = true;
    for (int job = 1; job <= jobs_per_caller; job++) {
        if (rand_r(&seed) % 8 == 0) px_set_threads(1 + rand_r(&seed) % 6);
        if (rand_r(&seed) % 16 == 0) nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
        if (px_parallel(count_cells, cells, 1e12, SCRATCH_BYTES) != PX_OK) abort();
        for (int at = 0; at < CELLS; at++)
            if (cells[at] != job) abort();
    }
    return NULL;
}

int main(int count, char **arguments) {
    pthread_t callers[CALLERS];
    jobs_per_caller = count == 2 ? atoi(arguments[1]) : 0;
    px_start();
    for (uintptr_t i = 0; i < CALLERS; i++) pthread_create(&callers[i], NULL, call_repeatedly, (void *)i);
    for (int i = 0; i < CALLERS; i++) pthread_join(callers[i], NULL);
    const long helped = (long)px_atomic_load(&done_by_workers);
    printf("%d jobs, with %ld tasks done by workers\n", CALLERS * jobs_per_caller, helped);
    return helped == 0;
}
