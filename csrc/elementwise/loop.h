/* The loop under multiply and copy: any shapes and strides, handed to a function as dense blocks. */
#ifndef PX_ELEMENTWISE_H
#define PX_ELEMENTWISE_H

#include "image/arrays.h"
#include "runtime/runtime.h"

/* The most bytes of any operand in a block. */
enum { PX_BLOCK_BYTES = 4096 };

typedef struct {
    const px_kernels *kernels;
    int inputs;
    size_t widths[3]; /* of the target, then the inputs */
    /* `scratch` has room for two blocks. NULL copies the one input. */
    void (*apply)(const void *context, char *out, const char *a, const char *b, size_t count, char *scratch);
    const void *context;
    size_t staged_width; /* of what `apply` keeps in scratch; with 0 it takes dense runs of any length */
    /* Unless NULL, takes runs of `a` over which `b` stays the same, which spares laying `b` out. */
    void (*apply_runs)(const void *context, char *out, const char *a, const char *b, const px_runs *runs);
    bool takes_masks; /* `apply_runs` is fast where px_is_mask says so */
    /* Unless NULL, takes PX_REPEATS times `count` elements of `a`, over which `b` repeats. */
    void (*apply_repeated)(const void *context, char *out, const char *a, const char *b, size_t count);
} px_elementwise;

/* Walks the arrays in the target's memory order. */
px_status px_for_elements(const px_elementwise *operation, px_operands *operands);
/* Whether that would call `apply_runs`. It reads no element. */
bool px_goes_by_runs(const px_elementwise *operation, px_operands *operands);
/* The same result for two inputs, but fast even when they are transposed. It is in tiles.c. */
px_status px_for_elements_in_any_order(const px_elementwise *operation, px_operands *operands);

#endif
