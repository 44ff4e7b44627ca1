/* Transposes a matrix whose elements may be whole pixels. */
#ifndef PX_TRANSPOSE_H
#define PX_TRANSPOSE_H

#include "gather.h"

/* Says whether px_transpose takes a source whose rows have this pattern. It takes dense pixels of up to 64
 * bytes, and three bytes that are reversed or followed by a fourth, as in BGR and RGBA. */
bool px_can_transpose(const px_pattern *pattern);

/* The source has `rows->count` rows of `columns` pixels. Its column i becomes the target's dense row i.
 * Unless the pattern is dense, there must be at least six rows and six columns. */
void px_transpose(const px_kernels *kernels, const px_rows *rows, size_t columns, const px_pattern *pattern);

#endif
