/* Small questions about a plan's two passes. */
#ifndef PX_PASSES_H
#define PX_PASSES_H

#include "kernels/table.h"

/* The types that a pass reads and writes. */
typedef struct {
    px_type source, target;
} px_types;

PX_INLINE px_types px_types_of(const px_plan *plan, bool vertical) {
    return vertical == plan->vertical_first ? (px_types){plan->source, plan->middle}
                                            : (px_types){plan->middle, plan->result};
}

/* The kernel for such a pass, from one of the tables in px_resample_slots. */
#define PX_SLOT(slots, arithmetic, types) (slots)[arithmetic][(types).source][(types).target]

/* The fewest rows that the transposed horizontal pass takes at a time. Transposed, they fill whole vectors of
 * its source, and whole 16-byte blocks of its target. */
PX_INLINE size_t px_transposed_band(const px_kernels *kernels, px_types types) {
    return PX_MAX(kernels->vector_bytes / px_width(types.source), 16 / px_width(types.target));
}

/* Finds the range low..high of source samples that outputs begin..end read. It looks at every output, because
 * trimming zero weights can make an output's first tap come before that of the one before it. */
PX_INLINE void px_samples_read(const px_axis *axis, size_t begin, size_t end, int32_t *low, int32_t *high) {
    int32_t lowest = INT32_MAX, highest = 0;
    for (size_t o = begin; o < end; o++) {
        lowest = PX_MIN(lowest, axis->first[o]);
        highest = PX_MAX(highest, axis->first[o] + axis->count[o]);
    }
    *low = lowest, *high = highest;
}

#endif
