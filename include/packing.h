/* These functions pack many plans, or many transforms, into one block of memory for a GPU. */
#ifndef PX_PACKING_H
#define PX_PACKING_H

#include "warp.h"

/* ---- Images, for the kernels that resample. cl/records.h declares the same records ---- */

/* A block starts with a px_packed_item for each item of the result. Records and tables refer to each other by
 * their offsets in the block, which count 32-bit words. */
typedef struct {
    uint32_t planes;   /* The input's px_packed_plane is here, or a frame's three. */
    uint32_t number;   /* The item is made from this image of the input. */
    uint32_t plans[2]; /* Each is a px_packed_plan, or two px_packed_positions. The second is for chroma. */
} px_packed_item;

/* Element (n, c, y, x) lies at byte start + n * item_stride, and so on, of the buffer with that number. A
 * kernel may read any byte of that buffer from `low` up to `high`. */
typedef struct {
    int64_t buffer, start, item_stride, channel_stride, row_stride, pixel_stride, low, high;
} px_packed_plane;

/* This stands for the tables of one axis, where a kernel can work out its one or two taps. Kept output o lies
 * at first + o * step. Those are numbers of four words, from the lowest up, of which three are the fraction
 * of a pixel. They are rounded up, so that all but the lowest word of a position are exact. */
typedef struct {
    uint32_t first[4], step[4];
    int32_t last_pixel, corner, outputs, unused;
} px_packed_positions;

/* This is a px_axis. `spans` holds each output's first sample and count of samples. `weights` has a column
 * for each output, and its rows are the biases and then `taps` taps, which are at least two. */
typedef struct {
    int32_t kind, width; /* The pass's results have this NumPy kind, and this many bytes. */
    int32_t biased, saturates, outputs, shift, rounder, corner, taps;
    uint32_t spans, weights;
} px_packed_axis;

/* How cl/filter.cl runs the first pass of a tile. */
typedef enum {
    PX_UNSTAGED, /* It repeats that pass for each tap of the second. */
    PX_GATHERED, /* It fills local memory element by element. */
    PX_IN_PACKS  /* The vertical pass fills local memory with whole packs of a row, gaps and all. */
} px_staging;

/* Tiles cover the whole result, padding included. A frame's two plans have the same tiles. */
typedef struct {
    int32_t staging, rows, pixels, across;
    /* For each tile along the second pass's axis, this table holds the range of samples that it reads. */
    uint32_t reaches;
    /* A row of local memory has `packs` packs or elements, and a row of the tile has `cells` cells, each of
     * which a work-item makes at once. An inverse is UINT32_MAX divided by its number. */
    uint32_t packs, packs_inverse, cells, cells_inverse;
} px_packed_tiles;

typedef struct {
    px_packed_axis y, x;
    int32_t arithmetic, vertical_first;
    px_packed_tiles tiles;
} px_packed_plan;

/* One array or frame, and the items of the result that are made from it. */
typedef struct {
    px_packed_plane planes[3];
    int32_t height, width;
    int64_t items;
    const double *boxes; /* This may be NULL. */
    int32_t box_step;    /* This is 4 if each item has a box of its own, and else 0. */
    int32_t image_step;  /* This is 1 if each item has an image of its own, and else 0. */
} px_packing_input;

typedef enum {
    PX_FOR_ITEMS, /* The kernel reads each item's records. */
    PX_FOR_WHOLE, /* There is one plan for a dense array, and the kernel gets it as an argument. */
    PX_FOR_PIXELS /* cl/compose.cl reads the plans pixel by pixel, and needs no tiles. */
} px_packing_use;

typedef struct {
    const px_resampling *resampling;
    const px_packing_input *inputs; /* There is at least one, and each has items. */
    size_t count;
    px_packing_use use;
    bool loads_packs; /* The kernel's build can load PX_PACK_BYTES at once. */
} px_packing_job;
enum { PX_PACK_BYTES = 16 };

typedef enum {
    PX_POSITIONS, /* cl/two_tap.cl works out the taps. */
    PX_PAIRS,     /* cl/two_tap.cl reads them from tables. */
    PX_TILES      /* cl/filter.cl runs the plans. */
} px_packed_images;

/* cl/filter.cl takes half of the local memory that OpenCL 1.2 promises. */
enum { PX_LOCAL_BYTES = 16 << 10 };

/* How a build of cl/filter.cl shares out a tile. */
typedef struct {
    int32_t channels;       /* A tile has this many channels. */
    int32_t lanes;          /* A pack has this many elements. */
    int32_t rows, together; /* After packs, a cell has this many rows and channels. */
    int32_t middle_bytes;   /* This much local memory holds the results of the first pass. */
    int32_t most_elements;  /* A tile should have at most this many, and a frame's must. */
    int32_t is_ragged;      /* The rows of some image are not aligned to packs. */
} px_tiling;

/* All that the kernel's build and its Job depend on. New boxes hardly ever change it. */
typedef struct {
    int32_t form;                     /* This is a px_packed_images. */
    int32_t has_floats, has_unstaged; /* Some plan sums floats, and some filter is not staged. */
    px_tiling tiling;
    /* For a dense array this is its plan. Otherwise it has what all the plans have in common. */
    px_packed_plan plan;
} px_packed_kind;

typedef struct {
    px_packed_kind kind;
    int64_t tiles; /* No item has more tiles than this in one plane. */
    size_t bytes;  /* This is the size of the block, a multiple of 16. */
} px_packed_summary;

/* Plans all the items. It returns NULL without memory. The job must outlive the result. */
typedef struct px_packing px_packing;
px_packing *px_packing_new(const px_packing_job *job, px_packed_summary *summary);
void px_packing_write(const px_packing *packing, void *block);
void px_packing_free(px_packing *packing);

/* ---- Transforms, for cl/warp.cl ---- */

typedef enum {
    /* The table holds pairs of int64: one for each row of the result, and then those of the columns. Output
     * (x, y) lies at the sum of its row's pair and of the pair y * stride + x after the rows'. */
    PX_PACKED_TERMS,
    /* The table holds a px_cell for each cell, and `stride` of them make a row. */
    PX_PACKED_CELLS,
    /* The table holds a pair of float32 for each kept output, and `stride` of them make a row. */
    PX_PACKED_MAPS
} px_packed_form;

typedef struct {
    int32_t kept[4];
    int32_t form, stride;
    int32_t cell_shift, unused; /* A cell's side is 1 << cell_shift. */
    int64_t start;              /* The table starts at this byte of the block. */
} px_packed_warp;

/* Writes a px_packed_warp for each of the job's transforms, and then their tables. It returns their bytes, a
 * multiple of 16, and only counts them if `block` is NULL. The job's source and target are not read. */
uint64_t px_pack_warp(char *block, const px_warp_job *job);

#endif
