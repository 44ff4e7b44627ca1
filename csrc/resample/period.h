/* Finding the short period of a horizontal pass. */
#ifndef PX_PERIOD_H
#define PX_PERIOD_H

#include "image/gather.h"

/* For an axis of coarse weights, whose pixels are read from their reach. False if it has no such period. */
bool px_find_period(px_period *period, const px_axis *x, const px_pattern *pixels);

#endif
