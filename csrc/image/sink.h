/* A sink takes tiles from a sampler. It converts a frame's colours, puts the channels in order, normalises,
 * and stores the pixels in the target's layout. It also pads. Only the sink computes addresses in the target.
 *
 * A sampler makes each tile like this:
 *
 *     px_tile tile;
 *     tile.region = (px_region){.item = item, .y = y, .x = x, .rows = rows, .pixels = pixels};
 *     px_open_tile(sink, target, &tile, scratch);
 *     ... write the pixels to tile.planes ...
 *     px_write_tile(sink, target, &tile, scratch);
 *
 * If the sink has nothing to do, the tile lies in the target itself and writing it costs nothing. A sampler
 * must therefore write no byte outside the tile's rows. */
#ifndef PX_SINK_H
#define PX_SINK_H

#include "copy.h"

typedef enum {
    PX_INTERLEAVED, /* The first view holds whole pixels. */
    PX_PLANAR,      /* The first view holds dense rows for each channel, `channel_stride` apart. */
    PX_ONE_PLANE,   /* The first view holds dense rows of one channel. This needs a planar target. */
    PX_FRAME,       /* The three views hold a frame's planes. With PX_LUMA only the first is used. */
    PX_PAIRED_FRAME /* The first view holds luma, and the second holds both chroma planes, interleaved. */
} px_tile_layout;

/* This describes the tiles that a sampler makes. */
typedef struct {
    px_tile_layout layout;
    px_type type;
    size_t channels;           /* The result has this many. */
    const px_colours *colours; /* Only a frame needs these. */
    bool reversed;             /* Interleaved channels, or the two of a chroma pair, come backwards. */
    bool swapped;              /* The sampler has carried out `swap_rb` already, so the sink does not. */
    bool raised[2];            /* The sampler has moved deep luma, or deep chroma, to the top bits. */
    size_t rows, pixels;       /* No tile is larger, unless the sink is direct. With 0 the sink only pads. */
} px_tile_format;

/* A region is a rectangle in one image of the result. */
typedef struct {
    size_t item;
    size_t channel; /* With PX_ONE_PLANE this is the source's channel. Otherwise it is 0. */
    size_t y, x, rows, pixels;
} px_region;

typedef struct {
    px_region region;
    px_view planes[3];
} px_tile;

/* This says how pixels are normalised. PX_COMPUTED works in float32, and serves every type. The others are
 * quicker ways to the same bytes, where both the pixels and the result have 8 bits. PX_UNCHANGED also serves
 * a sink with no gain. */
typedef enum {
    PX_UNCHANGED,
    PX_TOP_BIT_FLIPPED, /* Each uint8 becomes the int8 that is 128 less. */
    PX_LOOKED_UP,
    PX_COMPUTED
} px_normalising;

typedef struct {
    const px_kernels *kernels;
    const px_sink_spec *spec;
    px_tile_format format;
    bool direct; /* Tiles lie in the target. */
    bool planar_target;
    px_buffer tile[3];

    /* A frame's tile is converted a few rows at a time, and these rows then go on as an array's tile does. */
    px_colours colours;
    px_colour_kernel *convert;
    px_frame_rows conversion; /* This has no pointers, strides or counts. */
    px_buffer converted;

    /* The rest is for an array's pixels, which have this layout and pattern. */
    px_tile_layout layout;
    px_pattern pixels;
    px_normalising normalising;
    uint8_t (*levels)[256];       /* Each channel has a table of what its bytes become. */
    bool has_one_table;           /* All those tables are the same. */
    bool picks_while_normalising; /* One kernel both picks a channel of uint8 and normalises it. */
    px_reader reader;
    float *gain; /* For an interleaved target, this holds the gains of a whole row, and then its offsets. */
    size_t gains;
    size_t longest_row;       /* No row that is stored at once has more pixels. */
    size_t reordered, floats; /* These rows lie at those offsets in scratch memory. */
    px_buffer joined;         /* The rows of a small patch are joined here, so that they are stored as one. */
    size_t joined_patches;    /* That buffer has room for this many patches. */
} px_sink;

/* Prepares a sink for targets that are laid out as this one is, and adds its needs to `scratch_bytes`. This
 * returns false without memory, and px_sink_free is safe either way. */
bool px_sink_init(px_sink *sink, const px_sink_spec *spec, const px_tile_format *format,
                  const px_image *target, size_t *scratch_bytes);
void px_sink_free(px_sink *sink);
size_t px_sink_bytes(const px_sink *sink);

/* A sink that was made for one target serves another if this is true of both, or of neither. */
PX_INLINE bool px_is_planar_target(const px_sink_spec *spec, const px_image *target) {
    return target->planes[0].pixel_stride == (ptrdiff_t)px_width(spec->type);
}

/* Returns how many rows a tile should have, where the sampler would like `rows` and needs a `multiple`. Small
 * patches are stored fastest in whole blocks. */
size_t px_tile_rows(const px_sink_spec *spec, size_t rows, size_t multiple);

/* Says where the sampler is to write the pixels of the tile's region, by setting the tile's planes. */
void px_open_tile(const px_sink *sink, const px_image *target, px_tile *tile, char *scratch);
/* Stores a tile in the target. Between the two calls, a sampler may narrow the tile to some of its rows. It
 * may also point a frame's luma at rows of the source, since the sink reads no byte outside those. */
void px_write_tile(const px_sink *sink, const px_image *target, const px_tile *tile, char *scratch);

/* Fills a region with the padding pixel. */
void px_pad(const px_sink *sink, const px_image *target, const px_region *region);
/* Pads around `image`, which is the region that the sampler fills in a result of that height and width. Rows
 * top..bottom of the image bring their share of the margins above and below it, so that threads share those
 * too. An empty image counts as having one row. */
void px_pad_around(const px_sink *sink, const px_image *target, const px_region *image, const int32_t size[2],
                   size_t top, size_t bottom);

#endif
