/* Finding where the taps of a horizontal pass repeat, so that a kernel can hold them in registers. */
#ifndef PX_PERIOD_H
#define PX_PERIOD_H

#include "image/gather.h"

/* For an axis of coarse weights, whose pixels are read from their reach. False if it has no such period. */
bool px_find_period(px_period *period, const px_axis *x, const px_pattern *pattern);
/* For an axis of float32 weights: the outputs that double_width can pair, if most are such, and else none. */
px_range px_find_doubling(const px_axis *x);

#endif
