/* From an element's number, counted in C order, to its offset in a strided or broadcast array. */
#include "common.h"

typedef struct {
    Divisor length;
    index stride; /* It counts bytes, and a negative one wraps round. */
} Axis;

/* The part of the table of axes that describes one array. Its innermost axis is first. */
typedef struct {
    int first, count;
} Walk;

INLINE INDEX offset_of(global const Axis *axes, const Walk *walk, index number) {
    index offset = 0;
    axes += walk->first;
    for (int k = 1; k < walk->count; k++, axes++) {
        const Divisor length = {axes->length.value, axes->length.magic, axes->length.shift};
        offset += split(&number, &length) * axes->stride;
    }
    return (INDEX)(offset + number * axes->stride);
}
