/* This is the loop under multiply. It takes arrays of any shape and strides, and hands a function dense runs
 * of them.
 */
#ifndef PX_ELEMENTWISE_H
#define PX_ELEMENTWISE_H

#include "image/arrays.h"
#include "runtime/runtime.h"

/* No operand has more bytes than this in a block. */
enum { PX_BLOCK_BYTES = 4096 };

/* This describes an operation on two inputs, `a` and `b`. */
typedef struct {
    const px_kernels *kernels;
    size_t widths[3]; /* These are the sizes of an element of the target, of `a` and of `b`. */
    /* Computes `count` dense elements. `scratch` has room for two blocks. */
    void (*apply)(const void *context, char *out, const char *a, const char *b, size_t count, char *scratch);
    const void *context;
    /* `apply` keeps elements of this size in scratch memory, and so takes at most one block at a time. If
     * this is 0, it takes any number of elements. */
    size_t staged_width;
    /* Unless this is NULL, it takes runs of `a` over which `b` stays the same, so that `b` need not be
     * repeated. */
    void (*apply_runs)(const void *context, char *out, const char *a, const char *b, const px_runs *runs);
    bool takes_masks; /* `apply_runs` is also fast on the short runs that px_is_mask accepts. */
    /* Unless this is NULL, it takes PX_REPEATS times `count` elements of `a`, over which `b` repeats. */
    void (*apply_repeated)(const void *context, char *out, const char *a, const char *b, size_t count);
} px_elementwise;

PX_INLINE size_t px_widest_element(const px_elementwise *op) {
    return PX_MAX(PX_MAX(op->widths[0], op->widths[1]), PX_MAX(op->widths[2], op->staged_width));
}

/* Applies the operation to every element. It may reorder and join the operands' axes. */
px_status px_for_elements(const px_elementwise *operation, px_operands *operands);
/* Says whether px_for_elements would call `apply_runs` for these contiguous arrays. It reads no element. */
bool px_goes_by_runs(const px_elementwise *operation, px_operands *operands);

#endif
