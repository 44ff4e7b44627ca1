/* Packs transforms in the form that cl/warp.cl reads. All float64 arithmetic is done here, since many GPUs
 * lack it. */
#include <math.h>

#include "packing.h"
#include "platform.h"
#include "scalar.h"

/* Adding this rounds a float64 of a magnitude below 2^51, and leaves the integer in its low bits. */
#define ROUNDER 0x1.8p52
#define LARGEST_TERM 0x1p50
#define PIXEL 65536.0

enum { TABLE_ALIGNMENT = 16 };

static int64_t rounded(double value) {
    const double sum = value + ROUNDER, rounder = ROUNDER;
    int64_t bits, zero;
    memcpy(&bits, &sum, sizeof bits), memcpy(&zero, &rounder, sizeof zero);
    return bits - zero;
}

/* These are the coefficients of an affine position, for one axis of the source. */
typedef struct {
    double across, down, shift;
} affine_axis;

static affine_axis axis_of(const px_transform *t, int axis, const px_warping *warping) {
    const double *row = t->to_source + 3 * axis;
    const int32_t bias = px_warp_bias(warping->type, warping->interpolation);
    return (affine_axis){PIXEL * row[0], PIXEL * row[1], PIXEL * row[2] + bias};
}

static bool has_small_terms(affine_axis a, const int32_t size[2]) {
    return fabs(a.across) * size[1] + fabs(a.down) * size[0] + fabs(a.shift) < LARGEST_TERM;
}

/* Each of the next three functions fills in `packed`, writes `table` unless it is NULL, and returns the
 * table's size in bytes. */

static uint64_t pack_affine(int64_t *table, px_packed_warp *packed, const px_transform *t,
                            const px_warping *warping) {
    const affine_axis axes[2] = {axis_of(t, 0, warping), axis_of(t, 1, warping)};
    const int32_t height = warping->size[0], width = warping->size[1];
    const bool separable = has_small_terms(axes[0], warping->size) && has_small_terms(axes[1], warping->size);
    packed->form = PX_PACKED_TERMS, packed->stride = separable ? 0 : width;
    if (table && separable) {
        for (int32_t y = 0; y < height; y++)
            for (int axis = 0; axis < 2; axis++) *table++ = rounded(axes[axis].down * y + axes[axis].shift);
        for (int32_t x = 0; x < width; x++)
            for (int axis = 0; axis < 2; axis++) *table++ = rounded(axes[axis].across * x);
    } else if (table) {
        /* Terms too large to store may still cancel, so their sum is stored for each output instead. */
        memset(table, 0, 2 * (size_t)height * sizeof *table);
        table += 2 * height;
        for (int32_t y = 0; y < height; y++)
            for (int32_t x = 0; x < width; x++)
                for (const affine_axis *a = axes; a < axes + 2; a++) {
                    const double sum = rint(a->across * x) + rint(a->down * y + a->shift);
                    *table++ = rounded(sum > -LARGEST_TERM ? PX_MIN(sum, LARGEST_TERM) : -LARGEST_TERM);
                }
    }
    return 2 * sizeof *table * ((uint64_t)height + (uint64_t)width * (uint64_t)(separable ? 1 : height));
}

static uint64_t pack_cells(px_cell *table, px_packed_warp *packed, const px_transform *t,
                           const px_warp_job *job) {
    const int32_t *size = job->warping->size, side = px_cell_side(t, size);
    packed->form = PX_PACKED_CELLS, packed->stride = (size[1] + side - 1) / side;
    while (1 << packed->cell_shift < side) packed->cell_shift++;
    for (int32_t y = 0; table && y < size[0]; y += side)
        for (int32_t x = 0; x < size[1]; x += side)
            *table++ = px_cell_at(t, size, side, job->height, job->width, x, y);
    return sizeof *table * (uint64_t)packed->stride * (uint64_t)((size[0] + side - 1) / side);
}

static uint64_t pack_maps(float *table, px_packed_warp *packed, const px_maps *maps) {
    const size_t width = (size_t)(maps->kept[2] - maps->kept[0]),
                 height = (size_t)(maps->kept[3] - maps->kept[1]);
    packed->form = PX_PACKED_MAPS, packed->stride = (int32_t)width;
    for (size_t y = 0; table && y < height; y++)
        for (size_t at = y * maps->stride; at < y * maps->stride + width; at++)
            *table++ = maps->x[at], *table++ = maps->y[at];
    return 2 * sizeof *table * (uint64_t)width * height;
}

static uint64_t aligned(uint64_t bytes) {
    return (bytes + TABLE_ALIGNMENT - 1) / TABLE_ALIGNMENT * TABLE_ALIGNMENT;
}

uint64_t px_pack_warp(char *block, const px_warp_job *job) {
    const uint64_t mode = px_enter_ieee_mode();
    const size_t count = job->transform_each ? (size_t)job->items : 1;
    uint64_t bytes = aligned(count * sizeof(px_packed_warp));
    for (size_t i = 0; i < count; i++) {
        const px_transform *t = job->maps ? NULL : &job->transforms[i];
        void *table = block ? block + bytes : NULL;
        px_packed_warp packed = {.start = (int64_t)bytes};
        memcpy(packed.kept, t ? t->kept : job->maps->kept, sizeof packed.kept);
        if (packed.kept[0] < packed.kept[2] && packed.kept[1] < packed.kept[3])
            bytes +=
                aligned(!t                                   ? pack_maps(table, &packed, job->maps)
                        : t->to_source[6] || t->to_source[7] ? pack_cells(table, &packed, t, job)
                                                             : pack_affine(table, &packed, t, job->warping));
        if (block) memcpy(block + i * sizeof packed, &packed, sizeof packed);
    }
    px_leave_ieee_mode(mode);
    return bytes;
}
