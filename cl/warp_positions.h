/* Where a warp's output lies in the source. include/warp.h gives the arithmetic. */
#include "common.h"

#define PIXEL 65536

/* The px_packed_form and px_packed_warp of include/packing.h, and the px_cell of include/warp.h. */
enum { TERMS, CELLS, MAPS };

typedef struct {
    int left, top, right, bottom;
    int form, stride, cell_shift, unused;
    long start;
} PackedWarp;

typedef struct {
    float u[2][3], w[3];
    int origin[2], centre[2];
} PerspectiveCell;

/* The correctly rounded 1 / x, where x and the result are normal. A GPU's division may be a few units off,
 * but the remainder of its quotient is exact in wrapping 32-bit arithmetic, and says how far. */
INLINE float exact_reciprocal(float x) {
    const uint bits = as_uint(x), mantissa = (bits & 0x7fffff) | 0x800000;
    const float estimate = 0x1p47f / (float)mantissa;
    int quotient = (int)estimate, remainder = as_int(0 - mantissa * quotient);
    const int steps = convert_int_rte((float)remainder * (estimate * 0x1p-47f));
    quotient += steps, remainder -= steps * (int)mantissa;
    quotient += (2 * remainder > (int)mantissa) - (-2 * remainder > (int)mantissa);
    /* The quotient counts units of the last place, so it only needs the exponent's bits added. */
    return as_float((bits & 0x80000000) | ((252u << 23) - (bits & 0x7f800000) + quotient));
}

/* Every source lies well within these bounds. NaN takes the lower one. */
INLINE float bounded(float position) { return position > -0x1p42f ? fmin(position, 0x1p42f) : -0x1p42f; }

/* Finds the position of output (x, y), in 65536ths of a pixel and not yet clamped. Returns false if that
 * output is padding. `block` is what px_pack_warp wrote for a result of `height` rows. */
INLINE bool find_position(long position[2], global const uchar *block, index transform, int x, int y,
                          int height, int bias) {
    global const PackedWarp *packed = (global const PackedWarp *)block + transform;
    if (x < packed->left || x >= packed->right || y < packed->top || y >= packed->bottom) return false;
    global const uchar *table = block + packed->start;
    const long stride = packed->stride;
    if (packed->form == TERMS) {
        global const long *terms = (global const long *)table;
        EACH(axis, 2) position[axis] = terms[2 * y + axis] + terms[2 * (height + y * stride + x) + axis];
        return true;
    }
    if (packed->form == MAPS) {
        global const float *pair =
            (global const float *)table + 2 * ((y - packed->top) * stride + x - packed->left);
        EACH(axis, 2) position[axis] = (long)bounded(pair[axis] * PIXEL) + bias;
        return isfinite(pair[0]) && isfinite(pair[1]);
    }
    global const PerspectiveCell *cell = (global const PerspectiveCell *)table +
                                         (y >> packed->cell_shift) * stride + (x >> packed->cell_shift);
    const float dx = x - cell->centre[0], dy = y - cell->centre[1];
    const float denominator = (cell->w[0] * dx + cell->w[2]) + cell->w[1] * dy;
    const float r =
        denominator == 0 ? as_float(as_uint(denominator) | 0x7f800000) : exact_reciprocal(denominator);
    EACH(axis, 2) {
        const float numerator = (cell->u[axis][0] * dx + cell->u[axis][2]) + cell->u[axis][1] * dy;
        position[axis] = (long)cell->origin[axis] * PIXEL + bias + (long)rint(bounded(numerator * r));
    }
    return true;
}
