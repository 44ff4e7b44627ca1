/* From an element's number, counted in C order, to its place in a strided or broadcast array. */
#include "common.h"

typedef struct {
    Divisor length;
    index stride; /* a negative one wraps round */
} Axis;

/* A run of the table of axes, the innermost first. */
typedef struct {
    int first, count;
} Walk;

INLINE INDEX offset_of(global const Axis *axes, Walk walk, index number) {
    index offset = 0;
    axes += walk.first;
    for (int k = 1; k < walk.count; k++, axes++) offset += split(&number, axes->length) * axes->stride;
    return (INDEX)(offset + number * axes->stride);
}
