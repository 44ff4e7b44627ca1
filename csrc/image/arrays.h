/* Helpers for loops over arrays with any number of axes. */
#ifndef PX_ARRAYS_H
#define PX_ARRAYS_H

#include "product.h"
#include "scalar.h"

/* Makes the target's strides positive, puts the axes in its memory order, drops those of length 1, and joins
 * neighbours that are contiguous in every array. */
void px_simplify_axes(px_operands *operands, int arrays);

/* Finds the axis along which an array's elements lie closest without being the same, or returns -1 if none
 * is closer than `stride`. */
int px_closest_axis(const px_operands *operands, int array, size_t stride);

/* Removes an axis, stores each array's stride along it, and returns its length. Axis -1 stands for one of
 * length 1. */
size_t px_take_axis(px_operands *operands, int arrays, int axis, ptrdiff_t strides[]);

PX_INLINE size_t px_element_count(const px_operands *o) {
    size_t count = 1;
    for (int axis = 0; axis < o->axes; axis++) count *= (size_t)o->shape[axis];
    return count;
}

/* Elements are numbered with the last axis changing fastest. */
PX_INLINE char *px_element_at(const px_operands *o, int array, size_t number) {
    char *data = o->data[array];
    for (int axis = o->axes - 1; axis > 0; number /= (size_t)o->shape[axis--])
        data += (ptrdiff_t)(number % (size_t)o->shape[axis]) * o->strides[array][axis];
    return o->axes ? data + (ptrdiff_t)number * o->strides[array][0] : data;
}

#endif
