/* Where filtered rows go: their channels are put in order, normalised, converted and laid out, and the image
 * is padded. Rows that need none of that land in the target itself. */
#ifndef PX_SINK_H
#define PX_SINK_H

#include "gather.h"

typedef struct {
    const px_kernels *kernels;
    const px_sink_spec *spec;
    px_type source;
    px_pattern pixels; /* of a filtered row, in the target's order of channels */
    bool splits;       /* those pixels into planes */
    bool spaces;       /* a plane out among the channels of the target */
    bool picks_while_normalising, active;
    px_reader reader; /* one channel if it splits, else all */
    float *gain;      /* for a whole row, unless that has one channel; owns the offsets too */
    size_t gains;
    size_t reordered, floats, converted; /* offsets into scratch */
} px_sink;

/* The fields up to `spaces` must be set. False without memory; px_sink_free is safe either way. */
bool px_sink_prepare(px_sink *sink, size_t most_pixels, size_t *scratch_bytes);
void px_sink_free(px_sink *sink);
/* The `filtered` rows hold channels from `channel` on, and must be followed by a vector of scratch memory. */
void px_write_rows(const px_sink *sink, const px_view *target, size_t channel, const px_rows *filtered,
                   size_t pixels, char *scratch);

/* Fills `channels` channels of a rectangle at the start of the view, from `channel` on. */
void px_pad(const px_sink *sink, px_view target, size_t channel, size_t channels, size_t rows, size_t pixels);

PX_INLINE px_view px_view_at(px_view view, size_t channel, size_t y, size_t x) {
    view.data += (ptrdiff_t)channel * view.channel_stride + (ptrdiff_t)y * view.row_stride +
                 (ptrdiff_t)x * view.pixel_stride;
    return view;
}

#endif
