/* What all the images of a launch have in common. */
#include "colours.h"

typedef struct {
    Colours colours;
    Type source, result; /* These are the types before and after filtering. */
    int filters;         /* If this is 0, every image only has its values moved. */
} Sampling;

/* Says whether an image has three planes, rather than one. */
INLINE bool has_chroma(const Sampling *how) { return how->colours.conversion > LUMA; }

/* Sets the type of a finished pixel. One that was only copied keeps the source's. */
INLINE void find_pixel_type(Type *type, const Sampling *how, bool is_filtered) {
    type->kind = is_filtered ? how->result.kind : how->source.kind;
    type->width = how->colours.conversion ? 1 : is_filtered ? how->result.width : how->source.width;
}
