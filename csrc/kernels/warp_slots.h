/* The kernels of warps, and their arguments. include/warp.h defines their arithmetic. A block of outputs goes
 * through three steps, each of which hands the next a few kilobytes:
 *
 *     transform --> positions --locate--> taps --sample--> pixels
 *
 * Pairs are (x, y) here. These kernels work in whole vectors, so every array of theirs that is in scratch
 * memory is followed by PX_WARP_SLACK elements, which they may read and write. */
#ifndef PX_WARP_SLOTS_H
#define PX_WARP_SLOTS_H

#include "resample.h"
#include "scalar.h"

enum { PX_WARP_SLACK = 64, PX_PIXEL = 65536, PX_CUBIC_FRACTIONS = 4096 };

/* Output (i, j) lies at columns[axis][j * stride + i] + rows[axis][j], in wrapping arithmetic. */
typedef struct {
    const int32_t *columns[2], *rows[2];
    size_t stride, width, height;
} px_positions;

/* This holds a position for each output of a block, row after row with no gaps. */
typedef struct {
    int32_t *of[2];
} px_dense_positions;

/* A box is the positions from `low` to `high`, both included. */
typedef struct {
    int32_t low[2], high[2];
} px_position_box;

/* This describes some rows of a perspective cell, as three sums: the two numerators, and then the
 * denominator. For each sum, `columns` holds the terms that do not depend on dy, and `slopes` holds the
 * factor of dy. */
typedef struct {
    const float *columns[3];
    float slopes[3], first_dy;
    size_t width, height;
} px_projection;

/* A position in the picture becomes (position + add) >> shift in one of its planes. */
typedef struct {
    int32_t add[2], shift[2];
} px_plane_grid;

/* This describes a plane of a frame, or the channels of an array. The view starts at the top left of the
 * upright image. */
typedef struct {
    px_view view;
    px_type type;
    size_t channels;
    int32_t size[2];
    px_plane_grid grid;
    int32_t spare_bits; /* Filtering shifts a high-bit-depth frame's samples left by this many bits. */
} px_plane;

/* Says whether a plane holds dense pairs of uint16, as the chroma of P010 does. */
PX_INLINE bool px_is_deep_chroma_pair(const px_plane *p) {
    return p->type == PX_U16 && p->channels == 2 && p->view.channel_stride == 2 && p->view.pixel_stride == 4;
}

/* For each output, this holds the byte offset of pixel (X >> 16, Y >> 16), and the two fractions. Bilinear
 * uint8 holds a fraction f as the int16 -2 * f, since 2 * 16384 would not fit. Bicubic uint8 holds byte
 * offsets into px_cubic_weights instead. */
typedef struct {
    int32_t *offsets, *fractions[2];
} px_warp_taps;

/* This says how the uint8 kernels load taps. A pair is two neighbouring pixels, which one load of eight bytes
 * reads with all their channels. Two loads read the pairs of two neighbouring lines. Lines are rows, or
 * columns if `turned` is set. */
typedef struct {
    ptrdiff_t starts[2];     /* Each line's load starts this far from the first line's first pixel. */
    uint8_t shuffles[2][16]; /* These sort two outputs' loads into their pairs, channel by channel. */
    bool turned;
} px_pair_loads;

/* A window holds the taps of four outputs and the four below them in a few rows of 16 bytes, and moves with
 * the first of them. See generic/warp_windows.h. */
enum { PX_WINDOW_COLUMNS = 4, PX_WINDOW_BYTES = 16, PX_FEWEST_WINDOW_ROWS = 3 };
typedef struct {
    ptrdiff_t start;    /* The window starts this many bytes from the first output's pixel. */
    int32_t rows;       /* This is 0 if no window can hold the taps. */
    uint8_t first_key;  /* This is the key of the lowest byte of the first output's upper pair. */
    uint8_t taps[2][2]; /* Each channel's left and right tap lie this far past a pair's key. */
} px_source_window;

/* These are the two maps of the block below this one. They are unlikely to be in the cache, so the `pairs`
 * and `windows` kernels prefetch them a little at a time as they compute. */
typedef struct {
    uintptr_t of[2];
    size_t row_bytes; /* This is 0 if there is nothing to prefetch. */
} px_next_maps;

/* This gives the taps of a block, and where its samples go. The taps of row j start at j * width. Valid taps
 * follow the last row, since kernels read whole vectors. The samples' rows are dense, and either planar or
 * interleaved. */
typedef struct {
    const px_plane *plane;
    const px_pair_loads *loads;
    px_warp_taps taps;
    /* The `windows` kernel takes this and `positions` in place of `loads` and `taps`. */
    const px_source_window *window;
    const px_positions *positions;
    px_next_maps next_maps;
    px_view samples;
    size_t width, height;
    bool has_slack;  /* The samples' rows have room for a multiple of PX_WARP_SLACK pixels. */
    ptrdiff_t ahead; /* The memory this many bytes from a tap is prefetched. */
} px_sampling_job;
typedef void px_sampling_kernel(const px_sampling_job *job);

/* This is an output whose taps may lie outside the source, with its column and row in the block. */
typedef struct {
    int64_t position[2];
    uint16_t column, row;
} px_point;

typedef struct {
    const px_plane *plane;
    px_interpolation interpolation;
    const char *border; /* This is the pixel outside the plane, or NULL to replicate the edge. */
    const px_point *points;
    size_t count;
    px_view samples;
} px_points_job;

typedef enum { PX_INSIDE, PX_ON_EDGE, PX_OUTSIDE } px_place_of_taps;

/* These are the magnitudes of the uint8 bicubic weights. The outer two weights are negative. */
extern int16_t px_cubic_weights[PX_CUBIC_FRACTIONS][4];

/* Returns the fraction of a position, at the precision that this type and filter use. */
PX_INLINE int32_t px_fraction_of(int64_t position, px_type type, px_interpolation interpolation) {
    return (int32_t)(position & 65535) >> (type != PX_U8 ? 0 : interpolation == PX_BICUBIC ? 4 : 2);
}

/* Returns the signed weight of a uint8 tap, in 16384ths. */
PX_INLINE int32_t px_byte_weight(px_interpolation interpolation, int32_t fraction, int tap) {
    if (interpolation == PX_BILINEAR) return tap ? fraction : 16384 - fraction;
    return tap % 3 ? px_cubic_weights[fraction][tap] : -px_cubic_weights[fraction][tap];
}

typedef struct {
    /* These two compute positions, without their origin and bias. Unless `limits` is NULL, the positions are
     * clamped to it, and NaN takes the low limit. Without limits, a position that int32 cannot hold is
     * unspecified. */
    void (*project)(px_dense_positions made, const px_projection *projection, const px_position_box *limits);
    void (*read_maps)(px_dense_positions made, const float *const maps[2], size_t stride, size_t width,
                      size_t height, const px_position_box *limits);
    /* Clamps positions to `inside`. Each entry of `places` becomes PX_INSIDE if its position did not move,
     * PX_OUTSIDE if it was also outside `reach`, and otherwise PX_ON_EDGE. */
    void (*confine)(px_dense_positions made, uint8_t *places, const px_positions *positions,
                    const px_position_box *inside, const px_position_box *reach);

    /* Finds each output's tap offset and fractions. A fraction is (position >> shift) & mask, and none is
     * stored if the mask is 0. */
    void (*locate)(px_warp_taps taps, const px_positions *positions, const px_plane *plane, int shift,
                   int32_t mask);
    /* This is `locate` for bilinear uint8. If `replicates` is set, positions may lie outside the plane. */
    void (*locate_pairs)(px_warp_taps taps, const px_positions *positions, const px_plane *plane,
                         bool replicates);

    /* Samples a plane of any type, size and strides, without vectors. */
    void (*points)(const px_points_job *job);

    /* The remaining kernels need every tap to be inside the plane. In an array of two, the first is bilinear
     * and the second is bicubic. */
    px_sampling_kernel *nearest;
    px_sampling_kernel *pairs[2]; /* These take uint8 of up to four channels, loaded as `loads` says. */
    px_sampling_kernel *windows;  /* This takes bilinear uint8 of one or two channels. */
    ptrdiff_t most_window_rows;   /* This is 0 if there is no `windows` kernel. */
    /* Unless it is NULL, this takes bicubic uint8 whose pixels are 3 or 4 bytes apart and hold all the
     * channels, and makes interleaved samples. It reads 16 bytes from each row of taps. */
    px_sampling_kernel *bicubic_pixels;
    /* These take uint8 with any number of dense channels, and make interleaved samples. */
    px_sampling_kernel *deep_bytes[2];
    /* These take one channel of any lane type but uint8, or the two of px_is_deep_chroma_pair. They make
     * planar samples. */
    px_sampling_kernel *lanes[PX_LANE_TYPES][2];
    /* These take two or more dense channels of those types, and make interleaved samples. They read four
     * channels from each tap, even if it has fewer. */
    px_sampling_kernel *blocks[PX_LANE_TYPES][2];
    /* These take uint8, int32 or float64 with any channels and strides, in plain C. */
    px_sampling_kernel *scalar[PX_F64 + 1][2];
} px_warp_slots;

#endif
