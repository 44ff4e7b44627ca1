/* Warps: the C interface, and the arithmetic that every back end follows to the bit.
 *
 * Matrices and maps put the centre of pixel i at i, as OpenCV does. Corners, boxes and points put it at
 * i + 0.5, as `box` does. Below, rint rounds to nearest even, >> floors, floating-point operations are never
 * fused, and a + b + c is (a + b) + c.
 *
 * POSITIONS
 *
 * Output (x, y) samples the source at (X, Y), in 65536ths of a pixel. The formulas give X from the first row
 * of m, which is `to_source`; Y comes alike from the second row. The `bias` is half a step of the filter's
 * fraction, so that dropping bits rounds: 2 for nearest and for uint8 bilinear, 8 for uint8 bicubic, and 0
 * for the rest. Last of all, X is clamped to 65536 * [-4, width + 3], and NaN takes the lower end.
 *
 *   affine       Where m6 and m7 are 0, and so m8 is 1. In float64,
 *                    X = rint((65536 * m0) * x) + rint((65536 * m1) * y + (65536 * m2 + bias)).
 *   maps         X = trunc(65536 * map) + bias. An output for which either map is not finite is padding.
 *   perspective  The result is cut into square cells, from its corner. Each counts from a source pixel of its
 *                own, so that float32 is precise enough; see px_cell. With dx and dy the output's distance
 *                from the cell's centre, in float32,
 *                    r = 1 / ((w[0] * dx + w[2]) + w[1] * dy),
 *                    X = 65536 * origin[0] + bias + rint(((u[0][0] * dx + u[0][2]) + u[0][1] * dy) * r).
 *                The division is correctly rounded, and may be by zero. No operand is ever subnormal. As in
 *                OpenCV, a negative denominator is no different from a positive one.
 *
 * TAPS
 *
 * On each axis, with i = X >> 16:
 *
 *   nearest   takes pixel (X + 32768) >> 16.
 *   bilinear  takes pixels i and i + 1. The fraction f is (X >> 2) & 16383 for uint8, and else X & 65535.
 *   bicubic   takes pixels i - 1 to i + 2. The fraction f is (X >> 4) & 4095 for uint8, and else X & 65535.
 *
 * Where f is 0, pixel i is the axis's only tap. So whole-pixel shifts are exact, beside infinity and NaN too.
 * With PX_REPLICATE, a tap outside the source is the nearest pixel inside. With PX_CONSTANT it is `border`,
 * and an output that has no tap inside is padding. So is any output outside the transform's `kept`. Padding
 * is the sink's own `padding`, exactly. Every other output is sampled in the source's type, and then goes
 * through the sink as a resized pixel does.
 *
 * UINT8
 *
 * Bilinear, with f the fraction across and g the one down. Each row's taps a and b give
 * ((16384 - f) * a + f * b + 128) >> 8. The upper row's t and the lower row's u give
 * ((16384 - g) * t + g * u + 2^19) >> 20.
 *
 * Bicubic. With t = f / 4096 and s = 1 - t, the weights are rint(16384 * k) for each k of
 *     -0.75 * t * s * s,   (1.25 * t - 2.25) * t * t + 1,
 *     (1.25 * s - 2.25) * s * s + 1,   -0.75 * s * t * t,
 * which float64 holds exactly. What they lack of 16384 is added to the second if f < 2048, and else to the
 * third. Each column of taps p adds up (p * |weight|) >> 8 of its two inner rows, less that of its two outer
 * rows. The result is (the sum of column * weight + 2^19) >> 20, saturated.
 *
 * OTHER TYPES
 *
 * int32 and float64 are computed in float64, and the rest in float32. With t = f / 65536 and s = 1 - t, the
 * weights are s and t, or the four k above, evaluated from left to right in that type. Each column of taps is
 * summed first, as p[0] * weight[0] + p[1] * weight[1] and so on, and then the columns are, in the same way.
 * A sum with only one tap is that tap. Integers are then rounded by rint and saturated, and float16 is
 * rounded to nearest even. Which NaN a sum gives is not specified.
 *
 * Positions are within 2^-16 of a pixel for affine matrices and maps, and within about 2^-12 in a
 * perspective that shrinks by less than 64. The error of a result is that, on each axis, times the picture's
 * slope.
 *
 * FRAMES
 *
 * Each plane is sampled in its own type, always with PX_REPLICATE, and the samples are converted as
 * px_conversion says. The sum of a deep plane is multiplied by 2^spare_bits before it is rounded.
 *
 * On a halved axis, chroma has (length + 1) / 2 pixels. Its position is made from luma's clamped one,
 * as (X >> 1) + bias / 2 + 16384 * (sited - 1). Nearest instead takes pixel (p + repeated / 2) >> 1, where p
 * is the pixel of luma, after replication. All this is in upright coordinates, however the frame is stored.
 *
 * With PX_CONSTANT, luma's taps decide what is padding. Where only some of them are inside, let a and b be
 * the sums of the uint8 weights of those that are, across and down, in 16384ths. With
 * c = (a * b + 8192) >> 14, each converted channel v becomes (c * v + (16384 - c) * border + 8192) >> 14,
 * saturated. */
#ifndef PX_WARP_H
#define PX_WARP_H

#include "resample.h" /* for px_fit, px_interpolation and px_border */

/* ---- Transforms ---- */

/* A transform is a pair of 3x3 matrices, stored row by row. An affine one ends in exactly 0, 0, 1. If the
 * transform is singular, the matrix that does not exist is all zeros, and so is `kept`. */
typedef struct {
    double to_source[9], to_result[9];
    /* Only the outputs in this rectangle x0, y0, x1, y1 are sampled. It may reach past the result. */
    int32_t kept[4];
} px_transform;

/* Each of the next four functions makes `count` transforms from dense float64. It returns the index of the
 * first item that holds NaN or infinity, or `count` if none does. A `fit` must have a `multiple` of 0. */

/* Each item is a matrix of 2 or 3 `rows`. It maps the source to the result, or the reverse if `inverse`. */
size_t px_transforms_from_matrices(px_transform *made, size_t count, const double *matrices, int rows,
                                   bool inverse);
/* Each item is four corners (x, y): top left, top right, bottom right and bottom left. */
size_t px_transforms_from_quads(px_transform *made, size_t count, const double *corners, const px_fit *fit);
/* Each item is a centre x and y, a width, a height, and an angle in degrees clockwise. A side that is not
 * positive makes the transform singular. */
size_t px_transforms_from_rotated(px_transform *made, size_t count, const double *boxes, const px_fit *fit);
/* Each item is `length` points (x, y), which a least-squares similarity maps onto as many points of a
 * template. One template serves all items, unless `template_each` is set. */
size_t px_transforms_from_points(px_transform *made, size_t count, const double *points, size_t length,
                                 const double *template_points, bool template_each);

/* The inverses keep every output, unless they are singular. */
void px_invert_transforms(px_transform *made, size_t count, const px_transform *transforms);

/* These are maps in the form that a warp reads. They suit a source of any size. */
typedef struct {
    int32_t size[2];              /* This is the result's size, as (y, x). */
    int32_t kept[4];              /* This is the rectangle x0, y0, x1, y1, inside the result. */
    float *x, *y;                 /* These cover only the kept outputs. */
    size_t stride;                /* A row starts this many floats after the one before. */
    struct px_map_bounds *bounds; /* The CPU keeps the maps' range in each small block of outputs here. */
} px_maps;

/* Makes maps from two PX_F32 or PX_F64 arrays, of which only the row and pixel strides are used. With a
 * `fit`, they are placed as an image of their size would be, and are interpolated linearly, or extrapolated
 * past their outermost centres. It returns NULL if memory runs out. */
px_maps *px_maps_new(px_view x, px_view y, px_type type, int32_t height, int32_t width, const px_fit *fit);
void px_maps_free(px_maps *maps);

/* ---- What a back end needs of a matrix, so that it can do without float64 ---- */

int32_t px_warp_bias(px_type type, px_interpolation interpolation);

/* The side of a perspective transform's cells, for a result of that size. At each corner (x, y) of the kept
 * outputs, clipped to the result, take in float64
 *     q = m6 * x + m7 * y + m8,   p = (m0 * x + m1 * y + m2) / q,
 *     stretch = (|m0 - p * m6| + |m1 - p * m7|) / |q|,
 * and the same stretch for the second row. The side is the largest of 256, 128, 64 and 32 for which
 * side * stretch <= 1024 holds all eight times, if the four q are all positive or all negative. Else it
 * is 16.
 */
int32_t px_cell_side(const px_transform *transform, const int32_t size[2]);

/* A cell is clipped to the result, but not to `kept`. Of columns x0 to x1 - 1, its centre is
 * cx = (x0 + x1) >> 1, and cy is found alike. Then, in float64, for the first row of m and alike for the
 * second,
 *     q = m6 * cx + m7 * cy + m8,   n = 1 / (|q| + |m6| + |m7|),   p = m0 * cx + m1 * cy + m2,
 *     origin[0] = rint(p / q), clamped to [0, width - 1] of the source, with 0 for NaN,
 *     u[0] = (m0 - origin[0] * m6,  m1 - origin[0] * m7,  p - origin[0] * q) * (65536 * n),
 *     w = (m6, m7, q) * n.
 * Each of u and w is clamped to +-2^60, becomes 0 if it is NaN or its magnitude is below 2^-40, and is
 * rounded to float32. */
typedef struct {
    float u[2][3], w[3];
    int32_t origin[2], centre[2]; /* Both are (x, y). */
} px_cell;

/* Returns the cell that holds output (x, y), for a source of that height and width. */
px_cell px_cell_at(const px_transform *transform, const int32_t size[2], int32_t side, int32_t height,
                   int32_t width, int32_t x, int32_t y);

/* ---- Warping on the CPU ---- */

/* Nearest only moves elements, so without a sink's `gain` any type of the right width serves. */
typedef struct {
    px_colours colours;
    px_type type; /* This is the source's type. */
    px_interpolation interpolation;
    px_border border;
    /* This is the `border` of the arithmetic above: a pixel in `type`, before the sink's swap_rb. */
    const char *border_pixel;
    px_sink_spec sink; /* Its `padding` must always be set. */
    int64_t channels;
    int32_t size[2]; /* This is the result's size, as (y, x). */
} px_warping;

/* A source with an item stride of 0 gives every item the same image. */
typedef struct {
    const px_warping *warping;
    int64_t items;
    int32_t height, width;
    px_image source, target;
    const px_transform *transforms;
    bool transform_each; /* Each item has its own transform. Otherwise one serves all. */
    const px_maps *maps; /* Unless NULL, these replace the transforms. Their size is the warping's. */
} px_warp_job;

px_status px_warp(const px_warp_job *jobs, size_t count);

/* Names the kernel that samples the inside of the job's source, as in "bilinear_pairs_avx2". It reads no
 * pixels. */
void px_warp_name(char name[PX_NAME_BYTES], const px_warp_job *job);
/* Returns the name of kernel i of an instruction set, without the set's suffix, or NULL past the last. */
const char *px_warp_kernel_name(int isa, int i);

#endif
