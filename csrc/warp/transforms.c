/* Makes transforms from matrices, quads, rotated boxes and sets of points. Only operations that IEEE 754
 * rounds correctly are used, so every machine makes the same matrices. */
#include <math.h>

#include "platform.h"
#include "scalar.h"
#include "warp.h"

/* A determinant that is this much smaller than its terms is only their rounding error. */
#define SINGULAR_BELOW 0x1p-49

static const int32_t ALL_OUTPUTS[4] = {0, 0, INT32_MAX, INT32_MAX};

static bool are_finite(const double *values, size_t count) {
    bool finite = true;
    for (size_t i = 0; i < count; i++) finite &= isfinite(values[i]) != 0;
    return finite;
}

/* Makes the last row of an affine matrix exactly 0, 0, 1, since the affine path of a warp assumes that. */
static void normalise(double m[9]) {
    if (m[6] || m[7] || !m[8] || m[8] == 1) return;
    for (int i = 0; i < 9; i++) m[i] /= m[8];
}

/* Returns false, and leaves zeros, if the matrix has no inverse. */
static bool invert(double inverse[9], const double m[9]) {
    double determinant = 0, magnitude = 0;
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++) {
            const double *next = m + (row + 1) % 3 * 3, *last = m + (row + 2) % 3 * 3;
            const double plus = next[(column + 1) % 3] * last[(column + 2) % 3],
                         minus = next[(column + 2) % 3] * last[(column + 1) % 3];
            inverse[3 * column + row] = plus - minus;
            if (row < 2) continue;
            determinant += m[6 + column] * (plus - minus);
            magnitude += fabs(m[6 + column]) * (fabs(plus) + fabs(minus));
        }
    if (fabs(determinant) > SINGULAR_BELOW * magnitude) {
        /* Adding zero turns -0 into 0. */
        for (int i = 0; i < 9; i++) inverse[i] = inverse[i] / determinant + 0.0;
        normalise(inverse);
        if (are_finite(inverse, 9)) return true;
    }
    memset(inverse, 0, 9 * sizeof *inverse);
    return false;
}

/* Completes a transform of which one matrix, `given`, is set. */
static void complete(px_transform *t, double given[9], const int32_t kept[4]) {
    normalise(given);
    if (!are_finite(given, 9)) memset(given, 0, 9 * sizeof *given);
    const bool regular = invert(given == t->to_source ? t->to_result : t->to_source, given);
    for (int i = 0; i < 4; i++) t->kept[i] = regular ? kept[i] : 0;
}

/* This is the rectangle of outputs that a source region is fitted to. It may reach past the result. */
typedef struct {
    double corner[2], sides[2]; /* Both are (x, y). */
    int32_t kept[4];
} fitted_region;

static bool fit_region(fitted_region *fitted, const px_fit *fit, double width, double height) {
    px_placement placed;
    if (!(width > 0 && height > 0 && isfinite(width + height))) return false;
    /* px_place limits the size of a box, but a region may be larger. Scaling such a region down does not
     * change where it is placed. */
    const double shrink = PX_MIN(1, PX_LONGEST_SIDE / PX_MAX(width, height)), least = 1.0 / PX_SUBPIXELS;
    const double box[4] = {0, 0, PX_MAX(width * shrink, least), PX_MAX(height * shrink, least)};
    if (!px_place(&placed, fit, 1, 1, box)) return false;
    for (int axis = 0; axis < 2; axis++) {
        const int32_t corner = placed.corner[1 - axis], side = placed.resized[1 - axis];
        /* px_place may place only a part of a very thin region, so the rectangle is extended to cover all of
         * it. */
        const double part = placed.box[2 + axis] - placed.box[axis];
        fitted->corner[axis] = corner - side * (placed.box[axis] / part);
        fitted->sides[axis] = side * (box[2 + axis] / part);
        fitted->kept[axis] = PX_MAX(corner, 0), fitted->kept[2 + axis] = corner + side;
    }
    return true;
}

/* Makes a transform from a matrix that maps the unit square to the source. In that matrix, pixel i has its
 * centre at i + 0.5. */
static void from_unit_square(px_transform *t, const double square[9], const fitted_region *fitted) {
    double *m = t->to_source;
    for (int row = 0; row < 9; row += 3) {
        m[row] = square[row] / fitted->sides[0], m[row + 1] = square[row + 1] / fitted->sides[1];
        m[row + 2] =
            square[row + 2] + (m[row] * (0.5 - fitted->corner[0]) + m[row + 1] * (0.5 - fitted->corner[1]));
    }
    for (int i = 0; i < 6; i++) m[i] -= 0.5 * m[6 + i % 3];
    complete(t, m, fitted->kept);
}

typedef struct {
    double x, y;
} point;

static point point_at(const double *xy, size_t i) { return (point){xy[2 * i], xy[2 * i + 1]}; }
static point minus(point a, point b) { return (point){a.x - b.x, a.y - b.y}; }
static double cross(point a, point b) { return a.x * b.y - a.y * b.x; }
static double dot(point a, point b) { return a.x * b.x + a.y * b.y; }
static double longer(point a, point b) { return sqrt(PX_MAX(dot(a, a), dot(b, b))); }

/* A maker is given one item and a zeroed transform. Zeros mean singular, so it can just return if the item is
 * degenerate. */
typedef void maker(px_transform *t, const double *item, size_t index, const void *context);

static void from_quad(px_transform *t, const double *corners, size_t index, const void *fit) {
    point sides[4];
    double turns[4];
    int clockwise = 0, anticlockwise = 0;
    fitted_region fitted;
    (void)index;
    for (size_t i = 0; i < 4; i++) sides[i] = minus(point_at(corners, (i + 1) % 4), point_at(corners, i));
    for (size_t i = 0; i < 4; i++) {
        turns[i] = cross(sides[(i + 3) % 4], sides[i]);
        clockwise += turns[i] > 0, anticlockwise += turns[i] < 0;
    }
    if (clockwise < 4 && anticlockwise < 4) return;
    if (!fit_region(&fitted, fit, longer(sides[0], sides[2]), longer(sides[1], sides[3]))) return;
    /* The opposite sides of a parallelogram cancel exactly, which makes its matrix affine. */
    const point skew = {sides[0].x + sides[2].x, sides[0].y + sides[2].y};
    const double g = cross(skew, sides[2]) / turns[2], h = cross(skew, sides[1]) / turns[2];
    const point first = point_at(corners, 0), right = point_at(corners, 1), below = point_at(corners, 3);
    const double square[9] = {sides[0].x + g * right.x,
                              h * below.x - sides[3].x,
                              first.x,
                              sides[0].y + g * right.y,
                              h * below.y - sides[3].y,
                              first.y,
                              g + 0.0,
                              h + 0.0,
                              1};
    from_unit_square(t, square, &fitted);
}

/* Returns the cosine and the sine, as x and y. They come from a series, since C libraries differ in the last
 * bit, and they are exact at whole quarter turns. */
static point direction_of(double degrees) {
    const double within_turn = fmod(degrees, 360), quarters = px_rint(within_turn / 90);
    const double angle = (within_turn - 90 * quarters) * (3.141592653589793 / 180);
    point d = {1, 1};
    for (int n = 18; n > 0; n -= 2) {
        d.x = 1 - d.x * (angle * angle / (n * (n - 1)));
        d.y = 1 - d.y * (angle * angle / (n * (n + 1)));
    }
    d.y *= angle;
    for (int turn = 0; turn < ((int)quarters + 4) % 4; turn++) d = (point){0 - d.y, d.x};
    return d;
}

static void from_rotated(px_transform *t, const double *box, size_t index, const void *fit) {
    fitted_region fitted;
    (void)index;
    if (!fit_region(&fitted, fit, box[2], box[3])) return;
    const point d = direction_of(box[4]);
    const point across = {d.x * box[2], d.y * box[2]}, down = {0 - d.y * box[3], d.x * box[3]};
    const double square[9] = {across.x, down.x, box[0] - (across.x + down.x) / 2,
                              across.y, down.y, box[1] - (across.y + down.y) / 2,
                              0,        0,      1};
    from_unit_square(t, square, &fitted);
}

typedef struct {
    const double *points;
    size_t length, stride;
} templates;

static point mean_of(const double *points, size_t length) {
    point sum = {0, 0};
    for (size_t i = 0; i < length; i++) sum.x += points[2 * i], sum.y += points[2 * i + 1];
    return (point){sum.x / (double)length, sum.y / (double)length};
}

/* Says whether any two of the points differ. Their distances from their mean cannot show that, because the
 * mean may be rounded. */
static bool are_apart(const double *points, size_t length) {
    for (size_t i = 2; i < 2 * length; i++)
        if (points[i] != points[i % 2]) return true;
    return false;
}

static void from_points(px_transform *t, const double *points, size_t index, const void *context) {
    const templates *all = context;
    const double *wanted = all->points + index * all->stride;
    if (!are_apart(points, all->length) || !are_apart(wanted, all->length)) return;
    const point from = mean_of(points, all->length), to = mean_of(wanted, all->length);
    double a = 0, b = 0, spread = 0;
    for (size_t i = 0; i < all->length; i++) {
        const point p = minus(point_at(points, i), from), q = minus(point_at(wanted, i), to);
        a += dot(p, q), b += cross(p, q), spread += dot(p, p);
    }
    a /= spread, b /= spread;
    /* The matrix counts from the centre of the first pixel, in both the source and the result. */
    const point p = {from.x - 0.5, from.y - 0.5}, q = {to.x - 0.5, to.y - 0.5};
    const double m[9] = {a, 0 - b, q.x - (a * p.x - b * p.y), b, a, q.y - (b * p.x + a * p.y), 0, 0, 1};
    complete(t, memcpy(t->to_result, m, sizeof m), ALL_OUTPUTS);
}

typedef struct {
    size_t length;
    bool inverse;
} matrix_form;

static void from_matrix(px_transform *t, const double *matrix, size_t index, const void *context) {
    const matrix_form *form = context;
    double *given = form->inverse ? t->to_source : t->to_result;
    (void)index;
    given[8] = 1;
    complete(t, memcpy(given, matrix, form->length * sizeof *matrix), ALL_OUTPUTS);
}

static size_t make_each(maker *make, const void *context, px_transform *made, size_t count,
                        const double *items, size_t length) {
    const uint64_t mode = px_enter_ieee_mode();
    size_t i = 0;
    for (; i < count && are_finite(items + i * length, length); i++)
        make(memset(&made[i], 0, sizeof *made), items + i * length, i, context);
    px_leave_ieee_mode(mode);
    return i;
}

size_t px_transforms_from_matrices(px_transform *made, size_t count, const double *matrices, int rows,
                                   bool inverse) {
    const matrix_form form = {3 * (size_t)rows, inverse};
    return make_each(from_matrix, &form, made, count, matrices, form.length);
}

size_t px_transforms_from_quads(px_transform *made, size_t count, const double *corners, const px_fit *fit) {
    return make_each(from_quad, fit, made, count, corners, 8);
}

size_t px_transforms_from_rotated(px_transform *made, size_t count, const double *boxes, const px_fit *fit) {
    return make_each(from_rotated, fit, made, count, boxes, 5);
}

size_t px_transforms_from_points(px_transform *made, size_t count, const double *points, size_t length,
                                 const double *template_points, bool template_each) {
    const templates all = {template_points, length, template_each ? 2 * length : 0};
    size_t finite = 0;
    while (finite < count && are_finite(template_points + finite * all.stride, 2 * length)) finite++;
    return make_each(from_points, &all, made, finite, points, 2 * length);
}

void px_invert_transforms(px_transform *made, size_t count, const px_transform *transforms) {
    for (size_t i = 0; i < count; i++) {
        const px_transform given = transforms[i];
        const bool regular = given.kept[0] || given.kept[1] || given.kept[2] || given.kept[3];
        memcpy(made[i].to_source, given.to_result, sizeof given.to_result);
        memcpy(made[i].to_result, given.to_source, sizeof given.to_source);
        for (int k = 0; k < 4; k++) made[i].kept[k] = regular ? ALL_OUTPUTS[k] : 0;
    }
}
