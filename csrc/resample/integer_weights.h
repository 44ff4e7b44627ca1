/* Puts a plan's int32 weights into the narrow forms that the fixed-point filters take. */
#ifndef PX_INTEGER_WEIGHTS_H
#define PX_INTEGER_WEIGHTS_H

#include "passes.h"

/* Points `taps` at new tables, and returns the block that holds them, or NULL without memory. Only a pass
 * that keeps its type `may_be_wide`: it may have Pillow's 22-bit weights, which are split into a high and a
 * low part. The low part is a byte if the kernels `take_low_bytes` and the weights allow it. */
void *px_pack_weights(px_taps *taps, const px_axis *axis, bool may_be_wide, bool take_low_bytes);

#endif
