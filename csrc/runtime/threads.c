/* The thread pool. A job has a number of seats, each of which is a place for one thread, with scratch
 * memory of its own. The caller takes seat 0, offers the others to the workers, and starts at once. It
 * then waits only for workers that took a seat, so a slow or missing worker costs nothing. A caller that
 * finds the pool in use works alone. */
#include "runtime.h"

#ifdef PX_STRESS
/* In the builds for the sanitizers, small jobs are shared among threads too, and scratch memory is no larger
 * than was asked for. */
#define WORK_PER_THREAD 64.0
#define LARGEST_KEPT_SCRATCH 0
#else
/* Below this much work, a thread costs more to wake than it saves. */
#define WORK_PER_THREAD 524288.0
#define LARGEST_KEPT_SCRATCH (32 << 20)
#endif
#define SPIN_SECONDS 50e-6
enum { TASKS_PER_THREAD = 4, SEAT = 1 << 16 };

typedef struct {
    px_task *task;
    void *context;
    size_t seats, tasks_per_seat, seat_stride;
    /* Each seat has a cache line that counts the tasks taken from its share of the job, and then its
     * scratch memory. */
    char *memory;
} job;

static char *seat_memory(const job *job, size_t seat) { return job->memory + seat * job->seat_stride; }
static px_atomic *taken(const job *job, size_t seat) { return (px_atomic *)(void *)seat_memory(job, seat); }

static px_atomic thread_limit = {1};
static px_atomic in_use, sleepers, started;
static px_atomic seat_state; /* This is free seats * SEAT + the workers now at the job. */
static job *offered;         /* Only the thread that set `in_use` may write this or `workers`. */
static size_t workers;

void px_set_threads(int threads) { px_atomic_swap(&thread_limit, threads); }
int px_get_threads(void) { return (int)px_atomic_load(&thread_limit); }

/* A thread starts on the same share each time, whatever its seat, so a repeated job finds that share's data
 * in the core's cache. Then it steals the tasks that are left in the other shares. */
static void work_on(const job *job, size_t seat, size_t thread) {
    const size_t each = job->tasks_per_seat;
    char *scratch = seat_memory(job, seat) + PX_CACHE_LINE;
    uint64_t mode = px_enter_ieee_mode();
    for (size_t i = 0; i < job->seats; i++) {
        const size_t share = (thread + i) % job->seats;
        for (size_t task; (task = (size_t)px_atomic_add(taken(job, share), 1)) < each;)
            job->task(job->context, share * each + task, job->seats * each, scratch);
    }
    px_leave_ieee_mode(mode);
}

static bool seat_is_free(void) { return px_atomic_load(&seat_state) >= SEAT; }

static void wake_if_needed(void) {
    if (seat_is_free() && px_atomic_load(&sleepers)) px_wake_one();
}

static void await_seat(void) {
    for (double deadline = px_seconds() + SPIN_SECONDS; px_seconds() < deadline; px_pause())
        if (seat_is_free()) return;
    px_atomic_add(&sleepers, 1);
    px_sleep_until(seat_is_free);
    px_atomic_add(&sleepers, -1);
}

static void worker(void) {
    const size_t thread = (size_t)px_atomic_add(&started, 1) + 1;
    for (;;) {
        await_seat();
        intptr_t seen = px_atomic_load(&seat_state);
        if (seen < SEAT || !px_atomic_replace(&seat_state, seen, seen - SEAT + 1)) continue;
        /* Each worker wakes up to two more, so that the caller makes only one such system call. */
        wake_if_needed(), wake_if_needed();
        work_on(offered, (size_t)(seen / SEAT), thread);
        px_atomic_add(&seat_state, -1);
    }
}

static void forget_workers(void) {
    in_use.value = sleepers.value = started.value = seat_state.value = 0;
    workers = 0;
}

void px_start(void) { px_after_fork(forget_workers); }

static void work_with_pool(job *job, size_t helpers) {
    while (workers < helpers && px_start_thread(worker)) workers++;
    offered = job;
    px_atomic_swap(&seat_state, (intptr_t)helpers * SEAT);
    wake_if_needed();
    work_on(job, 0, 0);
    for (intptr_t seen = px_atomic_load(&seat_state), spins = 0; seen; seen = px_atomic_load(&seat_state)) {
        if (seen >= SEAT)
            px_atomic_replace(&seat_state, seen, seen % SEAT);
        else if (++spins < 2000)
            px_pause();
        else
            px_yield();
    }
}

/* One block of scratch memory is kept between jobs: fresh pages would cost more than a small job. Its first
 * cache line holds its size. */
static px_atomic kept_scratch;

static size_t *take_scratch(size_t threads, size_t stride) {
    size_t *block = (size_t *)px_atomic_swap(&kept_scratch, 0);
    if (block && *block / threads >= stride) return block;
    px_free(block);
    block = px_allocate(threads, stride + PX_CACHE_LINE);
    if (block) *block = threads * stride;
    return block;
}

static void return_scratch(size_t *block) {
    /* The block that is returned last is kept. A task may run a small job of its own, and the outer job's
     * block is the one worth keeping. */
    px_free(*block >= LARGEST_KEPT_SCRATCH ? block : (void *)px_atomic_swap(&kept_scratch, (intptr_t)block));
}

px_status px_parallel(px_task *task, void *context, double work, size_t scratch_bytes) {
    if (scratch_bytes > PTRDIFF_MAX) return PX_NO_MEMORY; /* Rounding such a size up could wrap round. */
    double wanted = work / WORK_PER_THREAD, limit = px_get_threads();
    size_t threads = (size_t)PX_MIN(wanted, limit),
           stride = PX_CACHE_LINE + px_round_up(scratch_bytes, PX_CACHE_LINE);
    if (threads < 2 || !px_atomic_replace(&in_use, 0, 1)) threads = 1;
    size_t *block = take_scratch(threads, stride);
    if (!block && threads > 1) {
        px_atomic_swap(&in_use, 0);
        block = take_scratch(threads = 1, stride);
    }
    if (block) {
        job job = {task,    context,
                   threads, threads > 1 ? TASKS_PER_THREAD : 1,
                   stride,  (char *)block + PX_CACHE_LINE};
        for (size_t seat = 0; seat < threads; seat++) taken(&job, seat)->value = 0;
        if (threads > 1)
            work_with_pool(&job, threads - 1);
        else
            work_on(&job, 0, 0);
        return_scratch(block);
    }
    if (threads > 1) px_atomic_swap(&in_use, 0);
    return block ? PX_OK : PX_NO_MEMORY;
}
