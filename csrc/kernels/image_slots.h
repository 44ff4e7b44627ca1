/* This declares the kernels that move and convert pixels, and their arguments. */
#ifndef PX_IMAGE_SLOTS_H
#define PX_IMAGE_SLOTS_H

#include "image.h"
#include "scalar.h"

/* Row i of the target comes from row picks[i] of the source, or from row i when there are no picks. */
typedef struct {
    char *target;
    ptrdiff_t target_stride;
    const char *source;
    ptrdiff_t source_stride;
    const int32_t *picks;
    size_t count;
    size_t following; /* This many more source rows come next, and may be prefetched. */
} px_rows;

PX_INLINE const char *px_source_row(const px_rows *rows, size_t i) {
    return rows->source + (rows->picks ? rows->picks[i] : (ptrdiff_t)i) * rows->source_stride;
}

/* This says how a gather holds the two taps of each output, and their weights. */
typedef enum {
    PX_PLAIN_PAIRS,
    PX_COARSE_PAIRS, /* The weights are whole 64ths, so they are bytes in the order of the samples. */
    PX_LONE_TAPS,    /* Each output has one tap, and so no weight. Only NEON's joined windows have these. */
    PX_NEIGHBOURS    /* An output's two float32 taps are side by side. Otherwise all left taps come first. */
} px_pairing;

/* A gather rearranges the bytes of a row by table lookups. Each gathered vector is merged from `windows`
 * shuffles, each of a short stretch of the source. The last vector overlaps the one before it, so that it
 * ends with the row. If a window were four bytes long, picking every other byte would take two windows:
 *
 *     source      a b c d e f g h        offset   shuffle
 *     window 0    a b c d                  0      0 2 - -
 *     window 1            e f g h          4      - - 0 2
 *     gathered    a c e g
 */
typedef struct {
    uint8_t *shuffles;
    int32_t *offsets;
    void *weights; /* The two-tap kernels have these, in the order of their results. */
    size_t vectors, source_bytes;
    size_t length; /* A target row has this many outputs of a two-tap kernel, or else bytes. */
    int windows;
    px_pairing pairing;
    bool joined; /* One lookup reaches into several windows, as neon/pairs.h and x86/pairs.h explain. */
} px_gather;
/* Where an instruction set can join windows, its two-tap kernels for fewer windows than this assume that they
 * are joined. */
enum { PX_FEWEST_UNJOINED = 3 };
/* A gathered byte with this position is zero. */
enum { PX_GATHER_ZERO = INT32_MAX };

/* Where pixels lie evenly and close together, one shuffle makes a few of them dense, and the same shuffle
 * serves all along a row. Each step reads a window of the source, and writes `pixels` whole pixels. */
typedef struct {
    uint8_t indices[64];
    size_t pixels, pixel_bytes;
    ptrdiff_t pixel_stride;
    ptrdiff_t lowest;    /* A step's window starts at this offset from its first pixel. */
    size_t source_bytes; /* Its pixels lie within this many bytes of the window. */
} px_shuffle;

/* A value is normalised to ((value + snap) - snap) * gain + offset. Adding and subtracting a large `snap`
 * rounds away the value's low bits, and is done only for float32. If `uniform` is set, there is one gain and
 * one offset. Otherwise there is one of each for every element. */
typedef struct {
    const float *gain, *offset;
    float snap;
    bool uniform;
} px_affine;

/* These are rows of a frame's planes, and the rows to which their converted channels go. */
typedef struct {
    char *targets[3]; /* If `packed` is set, the first takes whole pixels. */
    const char *luma;
    const char *chroma[2]; /* If `paired` is set, the first holds both planes, interleaved. */
    ptrdiff_t target_stride, luma_stride, chroma_stride;
    size_t count, pixels;
    bool packed, paired;
    bool swapped; /* The first and the third channel change places. */
    /* Deep luma, and deep chroma, still have to be moved up by this many bits. */
    int32_t spare_bits[2];
} px_frame_rows;

/* A colour kernel may read up to four vectors past the last pixel of chroma. */
typedef void px_colour_kernel(const px_colours *colours, const px_frame_rows *rows);

enum { PX_MOST_INTERLEAVED = 4 };

typedef struct {
    /* Fills the tables so that gathered byte i is source byte positions[i]. It returns false if the gather
     * has too few windows for that. */
    bool (*fit_windows)(const px_gather *gather, const int32_t *positions);
    void (*gather)(const px_gather *gather, const px_rows *rows);
    /* Makes dense rows of `pixels`, which must be at least those of one step. The source is the address of
     * the first pixel. */
    void (*shuffle_pixels)(const px_shuffle *shuffle, const px_rows *rows, size_t pixels);
    /* Target pixel x is source pixel picks[x] - origin. */
    void (*copy_pixels)(const px_rows *rows, const int32_t *picks, int32_t origin, size_t pixels,
                        size_t pixel_bytes);
    /* Reverses the three channels of every pixel but the first and the last. The pixels between those two
     * must fill at least three vectors. A channel has `width` bytes, which is at most 8. `firsts` is a mask
     * that is 0xff in the first channel of each pixel. */
    void (*mirror_triples)(char *target, const char *source, size_t bytes, size_t width,
                           const uint8_t *firsts);
    /* Repeats each source element `lanes` times. It is indexed by px_width_slot. */
    void (*spread[4])(char *target, const char *source, ptrdiff_t source_stride, size_t pixels, size_t lanes);
    /* Transposes a matrix that has at least 16 / width rows and columns. It is indexed by px_width_slot. */
    void (*transpose[4])(const px_rows *rows, size_t columns);
    /* Transposes pixels of three bytes, which lie `step` (3 or 4) bytes apart in the source's rows, and
     * reverses their channels if asked. It needs at least four rows and six columns. */
    void (*transpose_triples)(const px_rows *rows, size_t columns, size_t step, bool reversed);
    /* Interleaves from two to PX_MOST_INTERLEAVED planes, which start at those offsets from the source's
     * rows. It is indexed by px_width_slot. */
    void (*interleave[4])(const px_rows *rows, size_t pixels, const ptrdiff_t planes[], size_t channels);
    /* Does the opposite, for elements of up to four bytes. The planes start at those offsets from the
     * target's rows. */
    void (*deinterleave[3])(const px_rows *rows, size_t pixels, const ptrdiff_t planes[], size_t channels);
    /* Stores dense pixels of up to 64 bytes `stride` apart, and writes nothing between them. */
    void (*scatter)(const px_rows *rows, size_t pixels, size_t pixel_bytes, size_t stride);

    void (*to_float[PX_LANE_TYPES])(float *target, const char *source, size_t count, int32_t zero_point);
    void (*from_float[PX_LANE_TYPES])(char *target, const float *source, size_t count,
                                      const px_quantizer *quantizer);
    void (*to_bfloat16)(char *target, const float *source, size_t count);
    void (*to_int16[2])(char *target, const char *source, size_t count);
    void (*normalise[PX_LANE_TYPES])(char *target, const char *source, size_t count, px_affine affine);
    /* Normalises one channel of uint8 pixels that have up to four channels. It may read a vector past the
     * last pixel. */
    void (*normalise_channel)(const px_rows *rows, size_t pixels, size_t channels, float gain, float offset);
    /* These two map `count` bytes of each row. The second is NULL where a lookup is no faster than
     * arithmetic. */
    void (*flip_top_bits)(const px_rows *rows, size_t count);
    void (*look_up_bytes)(const px_rows *rows, size_t count, const uint8_t table[256]);
    px_colour_kernel *convert_colours[2]; /* These are for SDR, and are indexed by `deep`. */
    px_colour_kernel *tone_map;
} px_image_slots;

#endif
