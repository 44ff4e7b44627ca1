/* Linked over the extension's own calls for memory and threads, so that failed_allocations.py can count them,
 * and make any one fail. */
#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

_Atomic long px_live_blocks;
_Atomic long px_requests_before_failure = -1;

static bool is_refused(void) { return px_requests_before_failure-- == 0; }

static void *counted(void *memory) {
    px_live_blocks += memory != NULL;
    return memory;
}

void *__real_calloc(size_t count, size_t bytes);
void *__wrap_calloc(size_t count, size_t bytes) {
    return is_refused() ? NULL : counted(__real_calloc(count, bytes));
}

void *__real_malloc(size_t bytes);
void *__wrap_malloc(size_t bytes) { return is_refused() ? NULL : counted(__real_malloc(bytes)); }

void __real_free(void *memory);
void __wrap_free(void *memory) {
    px_live_blocks -= memory != NULL;
    __real_free(memory);
}

int __real_pthread_create(pthread_t *thread, const pthread_attr_t *how, void *(*run)(void *), void *argument);
int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *how, void *(*run)(void *),
                          void *argument) {
    return is_refused() ? EAGAIN : __real_pthread_create(thread, how, run, argument);
}
