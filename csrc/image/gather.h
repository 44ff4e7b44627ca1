/* These functions describe how pixels lie in a row, and build the tables with which a kernel gathers them. */
#ifndef PX_GATHER_H
#define PX_GATHER_H

#include "runtime/runtime.h"

/* A source row with more bytes than this is not worth a table. */
enum { PX_GATHER_LIMIT = 1 << 24 };

/* The builders return false when memory runs out, and px_gather_free is safe either way. */

/* This is a series of `count` offsets. Offset i is picks[i] * stride, or i * stride when there are no
 * picks. */
typedef struct {
    size_t count;
    ptrdiff_t stride;
    const int32_t *picks;
} px_steps;

/* Builds a gather whose target element (i, j) is the `width` source bytes at `start` plus offset i of `outer`
 * plus offset j of `inner`. An element that would lie past the source is replaced by the source's last. */
bool px_gather_grid(px_gather *gather, const px_kernels *kernels, ptrdiff_t start, px_steps outer,
                    px_steps inner, size_t width, size_t source_bytes);

/* A pattern says that channel c of pixel x lies at x * pixel_stride + c * channel_stride, and has `width`
 * bytes. If `swapped` is set, the first and the third channel change places. */
typedef struct {
    size_t width, channels;
    ptrdiff_t pixel_stride, channel_stride;
    bool swapped;
} px_pattern;

PX_INLINE ptrdiff_t px_channel_offset(const px_pattern *p, size_t c) {
    return (ptrdiff_t)(p->swapped && c < 3 ? 2 - c : c) * p->channel_stride;
}

/* The reach of a run of pixels is the memory that it spans. It begins `lowest` bytes from the first pixel. */
typedef struct {
    ptrdiff_t lowest;
    size_t bytes;
} px_reach;
px_reach px_reach_of(const px_pattern *pattern, size_t pixels);
bool px_is_dense(const px_pattern *pattern);
/* A gather reads between the pixels, so they must lie too close for an unmapped page to fit there. */
enum { PX_WIDEST_GAP = 64 };
bool px_can_gather(const px_pattern *pattern);

/* Builds a gather whose target pixel i is pixel picks[i] - origin of a run of `span` pixels, or pixel i if
 * there are no picks. The kernel must be given the address of that run's lowest byte (see px_reach). */
bool px_gather_pixels(px_gather *gather, const px_kernels *kernels, const px_pattern *pattern, size_t span,
                      const int32_t *picks, int32_t origin, size_t count);

/* This asks for the gather of a two-tap kernel, with the samples and weights of outputs begin..end. They come
 * from a run of `span` source pixels that starts at `origin`. */
typedef struct {
    const px_axis *axis;
    px_arithmetic arithmetic;
    px_type type;
    bool coarse;    /* The gather is to have PX_COARSE_PAIRS. */
    bool row_major; /* The kernel takes two vectors a step, in an order that needs no permute to pack. */
    size_t begin, end, span;
    int32_t origin;
    px_pattern pattern;
} px_pairs;
bool px_gather_pairs(px_gather *gather, const px_kernels *kernels, const px_pairs *pairs);

/* Returns the two bytes that v_pair_dot takes, for a pair whose second tap has this weight. */
PX_INLINE uint16_t px_coarse_pair(int32_t second) {
    const int32_t coarse = second >> (PX_TWO_TAP_BITS - PX_MIDDLE_BITS);
    return (uint16_t)((1 << PX_MIDDLE_BITS) - coarse + 256 * coarse);
}

size_t px_gather_bytes(const px_gather *gather);
void px_gather_free(px_gather *gather);

#endif
