/* The C interface for writing into a frame, and for blending. A composition makes one or two layers, which
 * are images in the planes and colours of its target, and joins them sample by sample:
 *
 *     source --> resampler --> encoder --.
 *     source --> resampler --> encoder ---- mix --> target
 *     matte  --> resampler --------------'
 *
 * A step that would change nothing is left out. All of it runs a band of rows at a time. */
#ifndef PX_COMPOSE_H
#define PX_COMPOSE_H

#include "resample.h"

/* ---- The target ---- */

/* A canvas describes a target's format. It has one plane of `channels`, or else the three planes Y, U and
 * V. */
typedef struct {
    int32_t size[2]; /* This is the upright height and width. */
    size_t planes, channels;
    bool has_alpha;  /* Each pixel has one byte more than `channels`, which becomes 255. */
    bool turned;     /* The upright rows are the columns in memory. */
    bool flipped[2]; /* The upright rows, and columns, run backwards in memory. */
    /* These two describe chroma as it is stored, as (y, x). A sample of a halved axis lies on the first of
     * its two pixels if it is `cosited`, and else between them. */
    bool halved[2], cosited[2];
} px_canvas;

/* ---- From pixels to planes ---- */

/* A pixel has the channels c[0], c[1] and c[2], of which the second is green.
 *
 * Y is black + ((luma[0] * c[0] + luma[1] * c[1] + luma[2] * c[2] + 2^12) >> 13).
 *
 * For chroma, c[0] - c[1] and c[2] - c[1] are filtered along each halved axis: by (1, 2, 1) / 4 if it is
 * cosited, and else by (1, 1) / 2, with the edge repeated. d[0] and d[1] are 128 times the exact results.
 * With the mul of px_conversion, plane i of U and V holds
 * 128 + ((mul(d[0], chroma[i][0]) + mul(d[1], chroma[i][1]) + 32) >> 6), saturated. */
typedef struct {
    int16_t luma[3], black, chroma[2][2];
} px_encoding;

/* This says how a source's pixels become the canvas's colours. A source with one channel is repeated in every
 * channel. */
typedef struct {
    size_t channels;
    bool encodes;
    bool swaps; /* The first and the third channel change places. The resampler's sink is told so too. */
    px_encoding encoding;
} px_recolouring;

/* Converts `count` colours of a source, such as a palette's. Each becomes planes * channels bytes. */
void px_recolour(uint8_t *target, const uint8_t *colours, size_t count, const px_recolouring *how,
                 const px_canvas *canvas);

/* ---- Compositions ---- */

/* If `by_planes` is set, each of a layer's `jobs` makes one plane of the canvas. Otherwise the first makes
 * whole pixels, which are then recoloured. Of a job's target, only the pixel's strides need be set. A job
 * with no `resampling` is read from the first view of its source, which must already have the right size and
 * channel order. */
typedef struct {
    px_resample_job jobs[3];
    bool by_planes;
    px_recolouring recolouring;
} px_layer;

/* Floats are clipped to the range from 0 to 1, and rounded to the nearest 255th. NaN becomes 0. */
typedef enum { PX_BYTE_MATTE, PX_BOOL_MATTE, PX_F16_MATTE, PX_F32_MATTE, PX_F64_MATTE } px_matte_type;

/* `job` follows the same rules as a layer's jobs. Unless the matte holds bytes, `samples` are first converted
 * to dense rows of bytes, which are the job's source. */
typedef struct {
    px_resample_job job;
    px_matte_type type;
    px_view samples;
} px_matte;

/* Label i, read as an unsigned integer of `width` bytes, has alphas[i] and colour i of the palette, which is
 * already in the canvas's colours. Labels from `colours` up are transparent. */
typedef struct {
    px_view labels;
    size_t width, colours;
    const uint8_t *palette, *alphas;
} px_painting;

/* Mixing lays `over` on `under` with the weight a, as (over * a + under * (255 - a) + 127) / 255.
 *
 * A halved chroma sample has four pixels, some of which are the same at an odd edge or with 4:2:2. It becomes
 * (the sum over those of (over * a + under * (255 - a)) + 510) / 1020. */
typedef enum {
    PX_PUT,   /* The target gets the first layer. */
    PX_PAINT, /* The painting is laid over the first layer. */
    PX_BLEND  /* The first layer is laid over the second, with the matte's weights. */
} px_operation;

/* The target's views are in its stored orientation, and may have any strides. The target may be the same
 * image as a source that is neither resampled nor encoded, but must not otherwise overlap a source. A job
 * without a pipeline gets a temporary one. */
typedef struct {
    px_operation operation;
    px_canvas canvas;
    px_image target;
    px_layer layers[2];
    px_matte matte;
    px_painting painting;
} px_composition;

px_status px_compose(const px_composition *composition);

#endif
