/* These functions help a loop to walk arrays that have any number of axes. */
#ifndef PX_ARRAYS_H
#define PX_ARRAYS_H

#include "copy.h"
#include "product.h"

/* Reverses, in all the arrays, each axis along which the array `leader` runs backwards. */
void px_make_ascending(px_operands *operands, int arrays, int leader);

/* Makes the target's strides positive, puts the axes in its memory order, drops those of length 1, and joins
 * neighbours that are contiguous in every array. */
void px_simplify_axes(px_operands *operands, int arrays);

/* Finds the axis along which an array's elements lie closest without being the same, or -1 if there is none.
 */
int px_closest_axis(const px_operands *operands, int array);

/* A block is three axes of the operands, seen as the channels, rows and pixels of an image. */
typedef struct {
    px_view views[3];
    size_t channels, rows, pixels;
    bool transposed; /* In some array the rows lie closer together than the pixels. */
} px_operand_block;

/* Removes the three axes that suit px_copy_block best, so that the remaining axes count the blocks. The
 * pixels follow the memory of the array `leader`. The views' addresses are left to px_element_at. */
px_operand_block px_take_block(px_operands *operands, int arrays, int leader, size_t widest_element);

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
