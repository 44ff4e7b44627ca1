/* The sink's work in a target of patches. px_patching gives the order of the patches. */
#ifndef PX_PATCHES_H
#define PX_PATCHES_H

#include "sink.h"

/* Reserves scratch memory, and returns the most pixels of a row that will be stored at once. */
size_t px_prepare_patches(px_sink *sink, size_t *scratch_bytes);
/* `pixels` must lie in scratch memory, since up to 15 bytes past the end of a row may be read. */
void px_store_patches(const px_sink *sink, const px_image *target, const px_region *region, px_view pixels,
                      char *scratch);
void px_pad_patches(const px_sink *sink, const px_image *target, const px_region *region);

#endif
