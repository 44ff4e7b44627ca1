/* Transposes a matrix whose elements may be whole pixels. */
#ifndef PX_TRANSPOSE_H
#define PX_TRANSPOSE_H

#include "runtime/runtime.h"

/* The source has `rows->count` dense rows of `columns` elements, each of up to 64 bytes. Its column i becomes
 * the target's dense row i. */
void px_transpose(const px_kernels *kernels, const px_rows *rows, size_t columns, size_t element_bytes);

#endif
