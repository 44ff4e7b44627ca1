/* The sink of a composition. Kernels write each plane as dense rows. Those lie in the target if it has such
 * rows, and otherwise in scratch memory, from where they are interleaved or scattered into the target. */
#ifndef PX_TARGET_H
#define PX_TARGET_H

#include "band.h"

enum { PX_MOST_STORES = 3 };

typedef enum {
    PX_SEPARATE_PLANES,
    PX_PAIRED_CHROMA, /* U and V take turns in one plane, as in NV12. */
    PX_PACKED_YUV     /* Luma takes turns with U and V, as in YUYV. */
} px_plane_packing;

typedef struct {
    const px_kernels *kernels;
    const px_canvas *canvas;
    const px_view *planes;
    px_plane_packing packing;
    bool is_staged[3];
    px_scratch_rows staged[3];
    px_scratch_rows joined; /* This holds chroma pairs on their way to YUYV, or pixels with their alpha. */
    px_reader readers[PX_MOST_STORES];
} px_target;

/* Prepares a zeroed target for bands up to this long. This returns false without memory, and px_target_free
 * is safe either way. */
bool px_target_init(px_target *target, const px_composition *composition, size_t longest,
                    px_workload *workload);
void px_target_free(px_target *target);

/* Says where each plane of a band is to be written. */
void px_open_band(const px_target *target, px_span span, px_view planes[3], char *scratch);
/* Stores what has been written there. */
void px_close_band(const px_target *target, px_span span, char *scratch);

#endif
