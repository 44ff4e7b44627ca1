/* Cuts a result into the tiles of cl/filter.cl. */
#ifndef PX_PACK_TILES_H
#define PX_PACK_TILES_H

#include "packing.h"
#include "scalar.h"

/* A plan, and where it goes in the result. Pairs are (y, x). */
typedef struct {
    px_plan plan;
    int32_t corner[2], size[2];
    px_packed_tiles tiles;
} px_placed_plan;

/* Says how many planes an image has: three for a frame whose chroma counts, and else one. */
PX_INLINE int px_planes_read(const px_resampling *resampling) {
    return resampling->colours.conversion > PX_LUMA ? 3 : 1;
}

px_tiling px_tiling_for(const px_packing_job *job);
/* Fills in the tiles of an image's plan, or of a frame's two, all but their `reaches`. */
void px_cut_tiles(px_placed_plan plans[], int count, const px_packed_plane planes[], const px_tiling *tiling);
/* Counts the tiles along the second pass's axis. Unless `reaches` is NULL, it gets the range of samples that
 * each of them reads. */
size_t px_tile_reaches(int32_t (*reaches)[2], const px_placed_plan *placed);

#endif
