/* What operators need of the runtime: the kernel table, and threads. */
#ifndef PX_RUNTIME_H
#define PX_RUNTIME_H

#include "kernels/table.h"
#include "platform.h"

const px_kernels *px_kernels_of(int isa, unsigned masked);
const px_kernels *px_active_kernels(void);

/* A job is divided into `tasks` equal parts, and this does part number `task`. `scratch` is the calling
 * thread's own, and starts on a cache line. */
typedef void px_task(void *context, size_t task, size_t tasks, char *scratch);

/* Runs every part of a job, and returns when all are done. `work` is roughly the number of bytes that the job
 * moves, and decides how many threads are worth waking. */
px_status px_parallel(px_task *task, void *context, double work, size_t scratch_bytes);

/* Reserves part of a scratch block whose size is being added up in `total`, and returns its offset. */
PX_INLINE size_t px_reserve(size_t *total, size_t bytes) {
    size_t offset = *total;
    /* A total that 32 bits cannot hold must not wrap. It stays at SIZE_MAX, which px_parallel refuses. */
    const bool fits = bytes <= PTRDIFF_MAX - PX_CACHE_LINE && offset <= PTRDIFF_MAX;
    *total = fits ? offset + px_round_up(bytes, PX_CACHE_LINE) : SIZE_MAX;
    return offset;
}

/* Multiplies two sizes, and gives SIZE_MAX for a product that would wrap. */
PX_INLINE size_t px_saturated_product(size_t a, size_t b) { return b && a > SIZE_MAX / b ? SIZE_MAX : a * b; }

/* A block of scratch rows. */
typedef struct {
    size_t offset;
    ptrdiff_t stride;
} px_buffer;

/* Reserves rows that are padded to whole cache lines. A stride that is a multiple of 512 gets one line
 * more, or the rows would evict each other from the cache. */
PX_INLINE px_buffer px_reserve_rows(size_t *total, size_t rows, size_t row_bytes) {
    size_t stride = px_round_up(row_bytes, PX_CACHE_LINE);
    if (stride % 512 == 0) stride += PX_CACHE_LINE;
    return (px_buffer){px_reserve(total, px_saturated_product(rows, stride)), (ptrdiff_t)stride};
}

PX_INLINE char *px_row_in(char *scratch, px_buffer buffer, size_t row) {
    return scratch + buffer.offset + row * (size_t)buffer.stride;
}

/* Counts how many rows, `stride` bytes apart, can each keep the same column in an eight-way cache with 4 KB
 * in each way. Only strides near a multiple of 2 KB set a limit that matters, but tensors often have them.
 * For other strides it returns SIZE_MAX. */
PX_INLINE size_t px_rows_cached(ptrdiff_t stride) {
    const size_t bytes = (size_t)(stride < 0 ? -stride : stride);
    for (size_t rows = 8, period = 4096; period >= 2048; rows *= 2, period /= 2)
        if (bytes > period / 2 && (bytes + period / 128) % period <= period / 64) return rows;
    return SIZE_MAX;
}

/* Returns the address of an image. Images are numbered through the planes of the first item, then those of
 * the next, and so on. */
PX_INLINE char *px_image_at(const px_images *images, const px_depth *depth, size_t index) {
    return images->data + (ptrdiff_t)index / depth->planes * images->item_stride +
           (ptrdiff_t)index % depth->planes * images->plane_stride;
}

/* A loop over the images that rows begin..end belong to, where rows are counted through all images of that
 * height. The first three arguments name the variables that it declares for the body: the image's number,
 * and the range of its own rows. */
#define PX_FOR_IMAGES(image, top, bottom, begin, end, height, ...)                                           \
    for (size_t image = (begin) / (height), top = (begin) % (height); image * (height) + top < (end);        \
         image++, top = 0) {                                                                                 \
        const size_t bottom = PX_MIN((height), (end) - image * (height));                                    \
        __VA_ARGS__;                                                                                         \
    }

#endif
