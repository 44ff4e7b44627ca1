/* Finding where the taps of a horizontal pass repeat, so that a kernel can hold them in registers. */
#ifndef PX_PERIOD_H
#define PX_PERIOD_H

#include "image/gather.h"

/* Looks for a period in an axis whose weights are whole 64ths. The shuffle counts from the lowest byte of
 * a pixel, as px_reach_of does. Returns false if there is none. */
bool px_find_period(px_period *period, const px_axis *x, const px_pattern *pattern);
/* For an axis of float32 weights, finds the outputs that the double_width kernel can make in pairs. The
 * range is empty unless they are over seven eighths of the axis. */
px_range px_find_doubling(const px_axis *x);

#endif
