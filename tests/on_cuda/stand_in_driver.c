/* The part of libcuda.so.1 that pixlane calls, on the host's memory. It runs each command at once, in blocks
 * of one thread, so it cannot test streams or barriers. It poses as the GPU of a Jetson Orin. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SUCCESS, INVALID_VALUE, OUT_OF_MEMORY, INVALID_CONTEXT = 201, NOT_FOUND = 500, NOT_READY = 600 };
enum { COMPUTE_CAPABILITY_MAJOR = 75, COMPUTE_CAPABILITY_MINOR };

/* The tests read the counters, and set `capturing` and `is_busy`. While it is busy, no event has passed. */
int waits, uploads, launches, fences, live_blocks, pinned_blocks, capturing, is_busy;
static _Thread_local int pushed_contexts;
static char handle;

static int in_context(void) { return pushed_contexts ? SUCCESS : INVALID_CONTEXT; }

int cuGetProcAddress_v2(const char *name, void **function, int, unsigned long, int *) {
    *function = dlsym(RTLD_DEFAULT, name);
    return *function ? SUCCESS : NOT_FOUND;
}

int cuInit(unsigned) { return SUCCESS; }
int cuGetExportTable(const void **, const void *) { return NOT_FOUND; } /* NVRTC asks, for its cache. */
int cuDeviceGet(int *device, int ordinal) { return *device = 0, ordinal ? INVALID_VALUE : SUCCESS; }
int cuDeviceGetName(char *name, int room, int) { return snprintf(name, room, "a stand-in"), SUCCESS; }
int cuDeviceTotalMem(size_t *bytes, int) { return *bytes = (size_t)8 << 30, SUCCESS; }
int cuDeviceGetAttribute(int *value, int which, int) {
    *value = which == COMPUTE_CAPABILITY_MAJOR ? 8 : which == COMPUTE_CAPABILITY_MINOR ? 7 : 1;
    return SUCCESS;
}

int cuDevicePrimaryCtxRetain(void **context, int) { return *context = &handle, SUCCESS; }
int cuCtxPushCurrent(void *) { return pushed_contexts++, SUCCESS; }
int cuCtxPopCurrent(void **) { return pushed_contexts--, SUCCESS; }
int cuEventCreate(void **event, unsigned) { return *event = &handle, in_context(); }
int cuEventDestroy(void *) { return SUCCESS; }
int cuEventRecord(void *, void *) { return in_context(); }
int cuEventQuery(void *) { return is_busy ? NOT_READY : SUCCESS; }
int cuEventSynchronize(void *) { return waits++, SUCCESS; }
int cuCtxRecordEvent(void *, void *) { return fences++, SUCCESS; }
int cuCtxWaitEvent(void *, void *) { return SUCCESS; }
int cuStreamIsCapturing(void *, int *status) { return *status = capturing, in_context(); }
int cuStreamSynchronize(void *) { return waits++, in_context(); }

int cuMemPoolCreate(void **pool, const void *) { return *pool = &handle, in_context(); }
int cuMemPoolSetAttribute(void *, int, void *) { return SUCCESS; }
int cuMemPoolTrimTo(void *, size_t) { return SUCCESS; }

/* New and freed blocks are spoilt, so that a kernel that relies on either gives a wrong result. */
int cuMemAllocFromPoolAsync(void **block, size_t bytes, void *, void *) {
    if (posix_memalign(block, 256, bytes)) return OUT_OF_MEMORY;
    memset(*block, 0xa5, bytes);
    __atomic_add_fetch(&live_blocks, 1, __ATOMIC_RELAXED);
    return in_context();
}

int cuMemFreeAsync(void *block, void *) {
    explicit_bzero(block, malloc_usable_size(block));
    free(block);
    __atomic_sub_fetch(&live_blocks, 1, __ATOMIC_RELAXED);
    return in_context();
}

int cuMemHostAlloc(void **block, size_t bytes, unsigned) {
    if (!(*block = malloc(bytes))) return OUT_OF_MEMORY;
    return memset(*block, 0xa5, bytes), pinned_blocks++, in_context();
}

int cuMemFreeHost(void *block) { return free(block), pinned_blocks--, in_context(); }

int cuMemcpyHtoDAsync(void *to, const void *from, size_t bytes, void *) {
    return uploads++, memcpy(to, from, bytes), in_context();
}

int cuMemcpyDtoHAsync(void *to, const void *from, size_t bytes, void *) {
    return memcpy(to, from, bytes), in_context();
}

/* An image is the path of a library that stand_in.py has built. */
int cuModuleLoadData(void **module, const char *image) {
    return (*module = dlopen(image, RTLD_NOW)) ? in_context() : INVALID_VALUE;
}

int cuModuleGetFunction(void **function, void *module, const char *name) {
    *function = dlsym(module, "launch");
    return dlsym(module, name) ? in_context() : NOT_FOUND;
}

int cuFuncGetAttribute(int *most_threads, int, void *) { return *most_threads = 1, in_context(); }

int cuLaunchKernel(void (*launch)(unsigned, void **), unsigned blocks, unsigned, unsigned, unsigned threads,
                   unsigned, unsigned, unsigned, void *, void **arguments, void **) {
    if (!blocks || threads != 1) return INVALID_VALUE;
    return launches++, launch(blocks, arguments), in_context();
}
