/* Fits the windows of kernels/generic/warp_windows.h to a transform. */
#ifndef PX_SOURCE_WINDOWS_H
#define PX_SOURCE_WINDOWS_H

#include "plan.h"

typedef struct {
    px_position_steps steps; /* The windows were fitted to these steps. */
    px_source_window of[3];  /* Each part has its own. */
    px_position_box inside;  /* Every window is safe to read here. It is empty if there are none. */
} px_windows;

void px_clear_windows(px_windows *windows);
/* This costs little if the steps are those of the last call. */
void px_fit_windows(px_windows *windows, const px_warp_plan *plan, const px_position_steps *steps);

#endif
