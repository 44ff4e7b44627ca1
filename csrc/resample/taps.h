/* Where each output samples its axis, and with what weights. */
#ifndef PX_TAPS_H
#define PX_TAPS_H

#include "presets.h"

/* Computes the taps of `outputs` outputs, from `start` on. Returns false without memory. px_free_taps is
 * safe either way. */
bool px_fill_taps(px_exact_taps *taps, const px_geometry *g, const px_extent *e, int32_t start,
                  int32_t outputs);
PX_INLINE void px_free_taps(px_exact_taps *taps) { px_free(taps->outside); }
px_profile px_profile_of(const px_geometry *g, const px_extent *e);
/* Fills in the source pixel of each output that is kept. */
void px_fill_nearest(int32_t *picks, const px_geometry *g, const px_extent *e);

#endif
