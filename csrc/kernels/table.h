/* The kernel table. Kernels see pointers and counts, and allocate nothing. They touch no byte outside the
 * caller's rows, unless their slot says so. Strides are in bytes; nothing needs alignment. */
#ifndef PX_TABLE_H
#define PX_TABLE_H

#include "compose_slots.h"
#include "masks_slots.h"
#include "pool_slots.h"
#include "product_slots.h"
#include "resample_slots.h"
#include "warp_slots.h"

typedef struct {
    const char *isa;
    /* These are V_BYTES, V_GATHER_BYTES and V_PAIR_RUN, which simd/portable.h explains. */
    size_t vector_bytes, gather_bytes, pair_run;
    px_image_slots image;
    px_resample_slots resample;
    px_warp_slots warp;
    px_masks_slots masks;
    px_compose_slots compose;
    px_pool_slots pool;
    px_product_slots product;
} px_kernels;

/* Each file of kernels ends with one of these, which puts them in their slots. */
typedef void px_installer(px_kernels *table);

#endif
