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

/* A position for each output of a block, row after row with no gaps. */
typedef struct {
    int32_t *of[2];
} px_dense_positions;

/* Positions from low to high, both included. */
typedef struct {
    int32_t low[2], high[2];
} px_position_box;

/* Rows of a perspective cell. Each of `columns` holds the first two terms of a numerator or, last, of the
 * denominator, and `slopes` holds the factor of dy. */
typedef struct {
    const float *columns[3];
    float slopes[3], first_dy;
    size_t width, height;
} px_projection;

/* How positions in the picture become positions in one of its planes: (position + add) >> shift. */
typedef struct {
    int32_t add[2], shift[2];
} px_plane_grid;

/* A plane, or the channels of an array. The view starts at its upright corner. */
typedef struct {
    px_view view;
    px_type type;
    size_t channels;
    int32_t size[2];
    px_plane_grid grid;
    int32_t spare_bits; /* A filter moves the samples of a deep frame up by this many bits. */
} px_plane;

/* For each output, the offset of pixel (X >> 16, Y >> 16) and the two fractions. Bilinear uint8 holds those
 * as -2 * f in int16, since 2 * 16384 would not fit. Bicubic uint8 holds offsets into px_cubic_weights. */
typedef struct {
    int32_t *offsets, *fractions[2];
} px_warp_taps;

/* How the uint8 kernels load taps. Two neighbours that lie close together are a pair, which one load of eight
 * bytes takes with all its channels. Two loads take the pairs of two neighbouring lines, which are rows
 * unless the plane is `turned`. */
typedef struct {
    ptrdiff_t starts[2];     /* of the loads, from the first pixel of the first line */
    uint8_t shuffles[2][16]; /* from the loads of two outputs to their pairs, channel by channel */
    bool turned;
} px_pair_loads;

/* A window holds the taps of four outputs and the four below them in a few rows of 16 bytes, and moves with
 * the first of them. See generic/warp_windows.h. */
enum { PX_WINDOW_COLUMNS = 4, PX_WINDOW_BYTES = 16, PX_FEWEST_WINDOW_ROWS = 3 };
typedef struct {
    ptrdiff_t start;    /* from the first output's pixel */
    int32_t rows;       /* 0 if no window can hold the taps */
    uint8_t first_key;  /* of the lowest byte of the first output's upper pair */
    uint8_t taps[2][2]; /* from there to each channel's left and right tap */
} px_source_window;

/* The two maps of the block below this one. They come from far memory, so the kernels of pairs and windows
 * ask for them bit by bit while they compute. */
typedef struct {
    uintptr_t of[2];
    size_t row_bytes; /* 0 if there are none */
} px_next_maps;

/* The taps of a block, and where its samples go. The taps of row j start at j * width, and valid ones follow
 * the last. The samples' rows are dense, either planar or interleaved. */
typedef struct {
    const px_plane *plane;
    const px_pair_loads *loads;
    px_warp_taps taps;
    const px_source_window *window; /* this and the positions stand in for loads and taps, in windows */
    const px_positions *positions;
    px_next_maps next_maps;
    px_view samples;
    size_t width, height;
    bool roomy;      /* the samples' rows have room for a multiple of PX_WARP_SLACK pixels */
    ptrdiff_t ahead; /* from a tap to the memory that will be wanted soon */
} px_sampling_job;
typedef void px_sampling_kernel(const px_sampling_job *job);

/* An output whose taps may lie outside the source, and its place in the block. */
typedef struct {
    int64_t position[2];
    uint16_t column, row;
} px_point;

typedef struct {
    const px_plane *plane;
    px_interpolation interpolation;
    const char *border; /* the pixel outside the plane, or NULL to replicate the edge */
    const px_point *points;
    size_t count;
    px_view samples;
} px_points_job;

typedef enum { PX_INSIDE, PX_ON_EDGE, PX_OUTSIDE } px_place_of_taps;

/* The magnitudes of uint8 bicubic's weights. The outer two are negative. */
extern int16_t px_cubic_weights[PX_CUBIC_FRACTIONS][4];

/* The fraction of a position, as a filter of that type takes it. */
PX_INLINE int32_t px_fraction_of(int64_t position, px_type type, px_interpolation interpolation) {
    return (int32_t)(position & 65535) >> (type != PX_U8 ? 0 : interpolation == PX_BICUBIC ? 4 : 2);
}

/* The weight of a tap of uint8, in 16384ths. */
PX_INLINE int32_t px_byte_weight(px_interpolation interpolation, int32_t fraction, int tap) {
    if (interpolation == PX_BILINEAR) return tap ? fraction : 16384 - fraction;
    return tap % 3 ? px_cubic_weights[fraction][tap] : -px_cubic_weights[fraction][tap];
}

typedef struct {
    /* These two give positions less their origin and bias. Unless `limits` is NULL they are clamped to it,
     * with NaN low. Without limits, a position that int32 cannot hold is unspecified. */
    void (*project)(px_dense_positions made, const px_projection *projection, const px_position_box *limits);
    void (*read_maps)(px_dense_positions made, const float *const maps[2], size_t stride, size_t width,
                      size_t height, const px_position_box *limits);
    /* Clamps positions to `inside`. Each place says whether that moved it, and whether it was outside
     * `reach`.
     */
    void (*confine)(px_dense_positions made, uint8_t *places, const px_positions *positions,
                    const px_position_box *inside, const px_position_box *reach);

    /* Each fraction is (position >> shift) & mask. With a mask of 0, none is made. */
    void (*locate)(px_warp_taps taps, const px_positions *positions, const px_plane *plane, int shift,
                   int32_t mask);
    /* For bilinear uint8. If it `replicates`, positions may lie outside the plane. */
    void (*locate_pairs)(px_warp_taps taps, const px_positions *positions, const px_plane *plane,
                         bool replicates);

    /* Samples a plane of any type, size and strides, without vectors. */
    void (*points)(const px_points_job *job);

    /* The remaining kernels need every tap to be inside the plane. Those in pairs are bilinear and bicubic.
     */
    px_sampling_kernel *nearest;
    px_sampling_kernel *pairs[2]; /* uint8 of up to four channels, loaded as `loads` says */
    px_sampling_kernel *windows;  /* bilinear uint8 of one or two channels */
    ptrdiff_t most_window_rows;   /* 0 without that kernel */
    /* NULL, or bicubic uint8 with a pixel stride of 3 or 4 that holds all the channels, into interleaved
     * samples. It reads 16 bytes from each row of taps. */
    px_sampling_kernel *bicubic_pixels;
    /* Bilinear uint8 with any number of dense channels, into interleaved samples. */
    px_sampling_kernel *deep_bytes;
    px_sampling_kernel *lanes[PX_LANE_TYPES][2]; /* one channel, of any other type */
    /* Two or more dense channels of those types, into interleaved samples. With fewer than four, it reads
     * four from each tap. */
    px_sampling_kernel *blocks[PX_LANE_TYPES][2];
} px_warp_slots;

#endif
