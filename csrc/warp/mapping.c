#include "mapping.h"

#include <math.h>

/* Positions up to this fit in int32, with room for the offset that px_plane_grid adds. */
#define LARGEST_SHORT_POSITION (32700.0 * PX_PIXEL)

int32_t px_warp_bias(px_type type, px_interpolation interpolation) {
    return interpolation == PX_NEAREST ? 2 : type != PX_U8 ? 0 : interpolation == PX_BICUBIC ? 8 : 2;
}

/* ---- Perspective ---- */

static px_area kept_outputs(const int32_t kept[4], const int32_t size[2]) {
    const px_area area = {{kept[0], kept[1]}, {PX_MIN(kept[2], size[1]), PX_MIN(kept[3], size[0])}};
    return area.begin[0] < area.end[0] && area.begin[1] < area.end[1] ? area : (px_area){{0, 0}, {0, 0}};
}

/* Returns one coordinate of an area's corner output. Bit `axis` of `corner` chooses the last output on that
 * axis, rather than the first. */
static int32_t corner_of(const px_area *area, int corner, int axis) {
    return corner >> axis & 1 ? area->end[axis] - 1 : area->begin[axis];
}

static double row_at(const double row[3], double x, double y) { return row[0] * x + row[1] * y + row[2]; }

int32_t px_cell_side(const px_transform *transform, const int32_t size[2]) {
    const double *m = transform->to_source;
    const px_area kept = kept_outputs(transform->kept, size);
    const uint64_t mode = px_enter_ieee_mode();
    int32_t side = PX_LARGEST_CELL, positive = 0, negative = 0;
    for (int corner = 0; corner < 4; corner++) {
        const double x = corner_of(&kept, corner, 0), y = corner_of(&kept, corner, 1),
                     q = row_at(m + 6, x, y);
        positive += q > 0, negative += q < 0;
        for (const double *row = m; row < m + 6; row += 3) {
            const double p = row_at(row, x, y) / q;
            const double stretch = (fabs(row[0] - p * m[6]) + fabs(row[1] - p * m[7])) / fabs(q);
            while (side > PX_BAND_ROWS && !(side * stretch <= 1024)) side /= 2;
        }
    }
    px_leave_ieee_mode(mode);
    return positive == 4 || negative == 4 ? side : PX_BAND_ROWS;
}

/* Rounds a cell's coefficient to float32, within limits that keep sums and products from overflowing, and
 * from becoming subnormals, which some GPUs lack. */
static float coefficient(double value) {
    return fabs(value) >= 0x1p-40 ? (float)PX_MIN(PX_MAX(value, -0x1p60), 0x1p60) : 0;
}

static px_cell cell_at(const double m[9], const int32_t size[2], int32_t side, const int32_t source[2],
                       const int32_t output[2]) {
    px_cell cell;
    for (int axis = 0; axis < 2; axis++) {
        const int32_t begin = output[axis] & -side;
        cell.centre[axis] = begin + PX_MIN(side, size[1 - axis] - begin) / 2;
    }
    const double q = row_at(m + 6, cell.centre[0], cell.centre[1]),
                 n = 1 / (fabs(q) + fabs(m[6]) + fabs(m[7]));
    const double denominator[3] = {m[6], m[7], q};
    for (int axis = 0; axis < 2; axis++) {
        const double *row = m + 3 * axis, p = row_at(row, cell.centre[0], cell.centre[1]);
        const double origin = p / q > 0 ? px_rint(PX_MIN(p / q, source[axis] - 1)) : 0;
        for (int i = 0; i < 3; i++)
            cell.u[axis][i] = coefficient(((i < 2 ? row[i] : p) - origin * denominator[i]) * (PX_PIXEL * n));
        cell.origin[axis] = (int32_t)origin;
    }
    for (int i = 0; i < 3; i++) cell.w[i] = coefficient(denominator[i] * n);
    return cell;
}

px_cell px_cell_at(const px_transform *transform, const int32_t size[2], int32_t side, int32_t height,
                   int32_t width, int32_t x, int32_t y) {
    const uint64_t mode = px_enter_ieee_mode();
    const px_cell cell =
        cell_at(transform->to_source, size, side, (int32_t[]){width, height}, (int32_t[]){x, y});
    px_leave_ieee_mode(mode);
    return cell;
}

/* Returns the coefficients of a numerator for i = 0 or 1, and those of the denominator for i = 2. */
static const float *cell_row(const px_cell *cell, int i) { return i < 2 ? cell->u[i] : cell->w; }

static double origin_of(const px_mapping *m, int axis) {
    return (double)m->cell.origin[axis] * PX_PIXEL + m->bias;
}

/* Where the denominator keeps its sign, the exact positions are extreme at the corners. The kernels read
 * without checking, so the range is widened by more than the worst error of float32. */
static void perspective_range(px_position_range *range, const px_mapping *m, const px_area *area) {
    double values[3][4], magnitudes[3], least = INFINITY, offsets[2][2];
    for (int axis = 0; axis < 2; axis++) {
        offsets[axis][0] = area->begin[axis] - m->cell.centre[axis];
        offsets[axis][1] = area->end[axis] - 1 - m->cell.centre[axis];
    }
    for (int i = 0; i < 3; i++) {
        const float *row = cell_row(&m->cell, i);
        magnitudes[i] = (fabs(row[0]) + fabs(row[1])) * (m->side / 2) + fabs(row[2]);
        for (int k = 0; k < 4; k++)
            values[i][k] = row[0] * offsets[0][k % 2] + row[1] * offsets[1][k / 2] + row[2];
    }
    for (int k = 0; k < 4; k++) least = PX_MIN(least, values[2][0] < 0 ? -values[2][k] : values[2][k]);
    for (int axis = 0; axis < 2; axis++) {
        double low = INFINITY, high = -INFINITY;
        range->low[axis] = -INFINITY, range->high[axis] = INFINITY;
        for (int k = 0; k < 2; k++)
            range->steps.low[k][axis] = -INFINITY, range->steps.high[k][axis] = INFINITY;
        if (!(least > 0x1p-12 * magnitudes[2])) continue;
        for (int k = 0; k < 4; k++) {
            const double v = values[axis][k] / values[2][k];
            low = PX_MIN(low, v), high = PX_MAX(high, v);
        }
        const double error = 1 + 0x1p-21 * (magnitudes[axis] + PX_MAX(-low, high) * magnitudes[2]) / least;
        range->low[axis] = origin_of(m, axis) + low - error,
        range->high[axis] = origin_of(m, axis) + high + error;
    }
}

/* ---- Affine ---- */

/* Rounds to nearest even, whatever the magnitude. */
static double round_to_even(double value) {
    const double shifter = value < 0 ? -0x1p52 : 0x1p52;
    return fabs(value) < 0x1p52 ? (value + shifter) - shifter : value;
}

/* Rounds to nearest even, and returns the low 32 bits. The magnitude must be below 2^51. */
static int32_t wrapped(double value) {
    const double shifted = value + 0x1.8p52;
    return (int32_t)(uint32_t)px_read_bits(8, &shifted);
}

static double row_term(const px_mapping *m, int axis, int32_t y) {
    return m->affine[axis][1] * y + m->affine[axis][2];
}

/* Each of a position's two terms is monotonic, and rounding moves it by at most a half. */
static void affine_range(px_position_range *range, const px_mapping *m, const px_area *area) {
    range->steps = m->steps;
    for (int axis = 0; axis < 2; axis++) {
        const double left = m->affine[axis][0] * area->begin[0],
                     right = m->affine[axis][0] * (area->end[0] - 1);
        const double top = row_term(m, axis, area->begin[1]), bottom = row_term(m, axis, area->end[1] - 1);
        const bool is_exact = fabs(left) + fabs(right) + fabs(top) + fabs(bottom) < 0x1p50;
        range->low[axis] = is_exact ? PX_MIN(left, right) + PX_MIN(top, bottom) - 1.5 : -INFINITY;
        range->high[axis] = is_exact ? PX_MAX(left, right) + PX_MAX(top, bottom) + 1.5 : INFINITY;

        range->wraps |=
            range->low[axis] < -LARGEST_SHORT_POSITION || range->high[axis] > LARGEST_SHORT_POSITION;
    }
}

/* ---- Maps ---- */

static void maps_range(px_position_range *range, const px_mapping *m, const px_area *area) {
    const px_maps *maps = m->job->maps;
    const px_map_bounds *band = maps->bounds + (size_t)(area->begin[1] / PX_BAND_ROWS) *
                                                   px_divide_up((size_t)maps->size[1], PX_STRIP_COLUMNS);
    px_map_bounds all = band[area->begin[0] / PX_STRIP_COLUMNS];
    for (int32_t strip = area->begin[0] / PX_STRIP_COLUMNS + 1; strip * PX_STRIP_COLUMNS < area->end[0];
         strip++)
        px_widen_bounds(&all, &band[strip]);
    range->has_gaps = all.has_gaps, range->steps = all.steps;
    for (int axis = 0; axis < 2; axis++) {
        range->low[axis] = (double)all.low[axis] * PX_PIXEL + m->bias - 1;
        range->high[axis] = (double)all.high[axis] * PX_PIXEL + m->bias + 1;
    }
}

static const float *map_at(const px_mapping *m, int axis, int32_t x, int32_t y) {
    const px_maps *maps = m->job->maps;
    return (axis ? maps->y : maps->x) + (size_t)(y - maps->kept[1]) * maps->stride + (x - maps->kept[0]);
}

/* ---- Any kind ---- */

void px_start_mapping(px_mapping *m, const px_warp_job *job, const px_kernels *kernels, size_t item) {
    const px_warping *warping = job->warping;
    m->job = job, m->kernels = kernels, m->side = PX_LARGEST_CELL;
    m->bias = px_warp_bias(warping->type, warping->interpolation);
    if (job->maps) {
        m->kind = PX_MAPS, m->kept = kept_outputs(job->maps->kept, warping->size);
        return;
    }
    m->transform = job->transforms + (job->transform_each ? item : 0);
    m->kept = kept_outputs(m->transform->kept, warping->size);
    const double *matrix = m->transform->to_source;
    m->kind = matrix[6] || matrix[7] ? PX_PERSPECTIVE : PX_AFFINE;
    if (m->kind == PX_PERSPECTIVE) m->side = px_cell_side(m->transform, warping->size);
    for (int axis = 0; axis < 2; axis++) {
        for (int i = 0; i < 3; i++) m->affine[axis][i] = PX_PIXEL * matrix[3 * axis + i];
        m->affine[axis][2] += m->bias;
        for (int k = 0; k < 2; k++) {
            const double step = PX_MIN(PX_MAX(matrix[3 * axis + k], -PX_PIXEL), PX_PIXEL);
            /* A step that is too small for float32 must keep its direction. */
            m->steps.low[k][axis] = m->steps.high[k][axis] =
                (float)(step + 0x1p-30 * ((step > 0) - (step < 0)));
        }
    }
}

void px_enter_cell(px_mapping *m, const px_area *area) {
    const int32_t left = area->begin[0], columns = (int32_t)px_side_of(area, 0);
    m->entered = *area;
    if (m->kind == PX_AFFINE) {
        for (int axis = 0; axis < 2; axis++) {
            const double slope = m->affine[axis][0];
            for (int32_t i = 0; i < columns; i++) m->column_terms[axis][i] = wrapped(slope * (left + i));
        }
    } else if (m->kind == PX_PERSPECTIVE) {
        const int32_t source[2] = {m->job->width, m->job->height};
        m->cell = cell_at(m->transform->to_source, m->job->warping->size, m->side, source, area->begin);
        for (int k = 0; k < 3; k++) {
            const float slope = cell_row(&m->cell, k)[0], constant = cell_row(&m->cell, k)[2];
            const int32_t first = left - m->cell.centre[0];
            /* The slack past the last column is filled too, since stale memory could hold subnormals, which
             * are slow. */
            for (int32_t i = 0; i < columns + PX_WARP_SLACK / 2; i++)
                m->column_sums[k][i] = slope * (float)(first + i) + constant;
        }
    }
}

px_position_range px_range_of(const px_mapping *m, const px_area *area) {
    px_position_range range = {.has_gaps = false, .wraps = false};
    switch (m->kind) {
    case PX_AFFINE: affine_range(&range, m, area); break;
    case PX_PERSPECTIVE: perspective_range(&range, m, area); break;
    default: maps_range(&range, m, area);
    }
    return range;
}

px_positions px_positions_in(px_mapping *m, const px_area *area, bool inside, px_dense_positions room) {
    const size_t width = px_side_of(area, 0), height = px_side_of(area, 1);
    const int32_t skipped = area->begin[0] - m->entered.begin[0], top = area->begin[1];
    px_positions p = {{room.of[0], room.of[1]}, {m->row_terms[0], m->row_terms[1]}, width, width, height};
    if (m->kind == PX_AFFINE) {
        for (int axis = 0; axis < 2; axis++) {
            for (int32_t j = 0; j < (int32_t)height; j++)
                m->row_terms[axis][j] = wrapped(row_term(m, axis, top + j));
            p.columns[axis] = m->column_terms[axis] + skipped;
        }
        p.stride = 0;
        return p;
    }
    px_position_box limits;
    for (int axis = 0; axis < 2; axis++) {
        const int32_t origin = m->kind == PX_PERSPECTIVE ? m->cell.origin[axis] : 0;
        limits.low[axis] = (-PX_CLAMPED_OUTSIDE - 1 - origin) * PX_PIXEL;
        limits.high[axis] = (px_source_side(m->job, axis) + PX_CLAMPED_OUTSIDE - origin) * PX_PIXEL;
        for (size_t j = 0; j < PX_BAND_ROWS; j++) m->row_terms[axis][j] = origin * PX_PIXEL + m->bias;
    }
    if (m->kind == PX_MAPS) {
        const float *const maps[2] = {map_at(m, 0, area->begin[0], top), map_at(m, 1, area->begin[0], top)};
        m->kernels->warp.read_maps(room, maps, m->job->maps->stride, width, height, inside ? NULL : &limits);
        return p;
    }
    px_projection projection = {
        .first_dy = (float)(top - m->cell.centre[1]), .width = width, .height = height};
    for (int k = 0; k < 3; k++)
        projection.columns[k] = m->column_sums[k] + skipped, projection.slopes[k] = cell_row(&m->cell, k)[1];
    m->kernels->warp.project(room, &projection, inside ? NULL : &limits);
    return p;
}

px_next_maps px_maps_below(const px_mapping *m, const px_area *area) {
    px_next_maps next = {{0, 0}, m->kind == PX_MAPS ? m->job->maps->stride * sizeof(float) : 0};
    for (int axis = 0; next.row_bytes && axis < 2; axis++)
        next.of[axis] =
            (uintptr_t)map_at(m, axis, area->begin[0], area->begin[1]) + px_side_of(area, 1) * next.row_bytes;
    return next;
}

static float cell_sum(const px_mapping *m, int k, int32_t x, int32_t y) {
    return m->column_sums[k][x - m->entered.begin[0]] +
           cell_row(&m->cell, k)[1] * (float)(y - m->cell.centre[1]);
}

bool px_position_of(const px_mapping *m, int32_t x, int32_t y, int64_t position[2]) {
    for (int axis = 0; axis < 2; axis++) {
        double v;
        if (m->kind == PX_AFFINE) {
            v = round_to_even(m->affine[axis][0] * x) + round_to_even(row_term(m, axis, y));
        } else if (m->kind == PX_PERSPECTIVE) {
            v = origin_of(m, axis) + round_to_even(cell_sum(m, axis, x, y) * (1 / cell_sum(m, 2, x, y)));
        } else {
            v = *map_at(m, axis, x, y);
            if (!isfinite(v)) return false;
            v = (double)(int64_t)(PX_MIN(PX_MAX(v, -0x1p32), 0x1p32) * PX_PIXEL) + m->bias;
        }
        const double low = -PX_CLAMPED_OUTSIDE * PX_PIXEL,
                     high = (px_source_side(m->job, axis) - 1.0 + PX_CLAMPED_OUTSIDE) * PX_PIXEL;
        position[axis] = (int64_t)(v > low ? PX_MIN(v, high) : low);
    }
    return true;
}
