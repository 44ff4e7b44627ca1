/* The tables of the horizontal filter that permutes registers of `lanes`, for outputs begin..end. */
#ifndef PX_PERMUTE_H
#define PX_PERMUTE_H

#include "passes.h"

/* False where the samples of a vector of outputs lie too far apart. */
bool px_can_permute(const px_plan *plan, size_t channels, size_t lanes, size_t begin, size_t end);
/* Returns the bytes that `lanes` then owns, or 0 without memory. */
bool px_fill_permutation(px_permutation *table, const px_plan *plan, size_t channels, size_t lanes,
                         size_t begin, size_t end);

#endif
