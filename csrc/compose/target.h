/* This is the output stage of a composition. The kernels write each plane as dense rows, straight into the
 * target if its rows are dense. Otherwise they write to scratch memory, which is then interleaved or
 * scattered into the target. */
#ifndef PX_TARGET_H
#define PX_TARGET_H

#include "band.h"

enum { PX_MOST_STORES = 3 };

typedef enum {
    PX_SEPARATE_PLANES,
    PX_PAIRED_CHROMA, /* U and V are interleaved in one plane, as in NV12. */
    PX_PACKED_YUV     /* Luma is interleaved with U and V, as in YUYV. */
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

/* Prepares a zeroed target for bands of up to `longest` rows. It returns false if memory runs out, and
 * px_target_free is safe either way. */
bool px_target_init(px_target *target, const px_composition *composition, size_t longest,
                    px_workload *workload);
void px_target_free(px_target *target);

/* Says where each plane of a band is to be written. */
void px_open_band(const px_target *target, px_span span, px_view planes[3], char *scratch);
/* Moves into the target whatever part of the band was written to scratch memory. */
void px_close_band(const px_target *target, px_span span, char *scratch);

#endif
