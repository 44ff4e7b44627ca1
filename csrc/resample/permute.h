/* The tables of the permuted horizontal pass, for outputs begin..end and registers of `lanes` 32-bit
 * lanes. */
#ifndef PX_PERMUTE_H
#define PX_PERMUTE_H

#include "passes.h"

/* Returns false if the samples of some vector of outputs lie too far apart. */
bool px_can_permute(const px_plan *plan, size_t channels, size_t lanes, size_t begin, size_t end);
/* Returns false without memory. The tables are one block, which the caller frees through `table->lanes`. */
bool px_fill_permutation(px_permutation *table, const px_plan *plan, size_t channels, size_t lanes,
                         size_t begin, size_t end);

#endif
