/* The kernels that encode and mix planes, and their arguments. compose.h gives their arithmetic. */
#ifndef PX_COMPOSE_SLOTS_H
#define PX_COMPOSE_SLOTS_H

#include "compose.h"
#include "image_slots.h"

PX_INLINE char *px_row_of(const px_view *view, size_t y) {
    return view->data + (ptrdiff_t)y * view->row_stride;
}

/* Every view below has dense rows, and `rows` and `pixels` count at the full resolution. */

typedef struct {
    px_view source, targets[3];
    size_t rows, pixels;
    bool has_above, has_left; /* The source has a row above its first, or a column left of its first. */
} px_encoder_rows;

/* The target may be `over` or `under`. */
typedef struct {
    px_view target, over, under, matte;
    size_t rows, pixels;
} px_mixer_rows;

enum { PX_MOST_MIXED_CHANNELS = 4, PX_BYTE_LABELS = 256 };

/* Each label has an alpha and three channels of colour. Entry `last` serves all later labels too. */
typedef struct {
    uint8_t tables[4][PX_BYTE_LABELS];
    uint8_t last;
} px_label_tables;

/* The targets take the alphas and each channel. If `packed`, the second takes whole pixels instead. */
typedef struct {
    px_view labels, targets[4];
    size_t rows, pixels;
    bool packed;
} px_label_rows;

typedef struct {
    void (*encode)(const px_encoding *encoding, const px_canvas *canvas, const px_encoder_rows *rows);
    /* Appends an alpha of 255 to each pixel of three bytes. */
    void (*add_alpha)(const px_rows *rows, size_t pixels);
    /* This is indexed by the number of channels less one. */
    void (*mix[PX_MOST_MIXED_CHANNELS])(const px_mixer_rows *rows);
    /* These two mix a chroma plane that is subsampled horizontally. For `paint_chroma`, `over` has the full
     * resolution. */
    void (*mix_chroma)(const px_mixer_rows *rows, bool halved_down);
    void (*paint_chroma)(const px_mixer_rows *rows, bool halved_down);
    /* Looks up labels of one byte. It may write up to a vector of pixels past the end of each target row. */
    void (*look_up)(const px_label_tables *tables, const px_label_rows *rows);
    /* Narrows labels of `width` bytes to one byte, saturating at 255. */
    void (*narrow_labels)(char *target, const char *labels, size_t count, size_t width);
    /* Turns a matte's samples into bytes. */
    void (*matte_bytes)(char *target, const char *samples, size_t count, px_matte_type type);
} px_compose_slots;

#endif
