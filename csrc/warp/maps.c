/* Prepares maps for warping: fits them to the result, and notes their range in each strip of each band. */
#include <math.h>
#include <stdlib.h>

#include "mapping.h"

/* An output lies `fraction` of the way from a sample of the map to the next. */
typedef struct {
    ptrdiff_t offset;
    double fraction;
} place;

static place place_of(int32_t output, int32_t outputs, int32_t samples, ptrdiff_t stride) {
    const double position = ((2.0 * output + 1) * samples - outputs) / (2.0 * outputs);
    if (samples == 1 || samples == outputs) return (place){samples == 1 ? 0 : output * stride, 0};
    const int64_t first = PX_MIN(PX_MAX(px_floor(position), 0), samples - 2);
    return (place){(ptrdiff_t)first * stride, position - (double)first};
}

/* A sample that has no weight is not read, since it may be NaN. */
PX_INLINE double read_across(px_type type, const char *row, place x, ptrdiff_t stride) {
    const double left = px_read_real(type, row + x.offset);
    return x.fraction ? left + (px_read_real(type, row + x.offset + stride) - left) * x.fraction : left;
}

/* Rounds to float32. A finite value is kept finite, since it means a position far outside the source, whereas
 * infinity would mean padding. */
PX_INLINE float narrowed(double value) {
    return (float)(isfinite(value) ? PX_MIN(PX_MAX(value, -0x1p100), 0x1p100) : value);
}

static bool fit_map(float *made, const px_maps *maps, px_view map, px_type type, const int32_t samples[2],
                    const px_placement *placed) {
    const size_t width = (size_t)(maps->kept[2] - maps->kept[0]);
    const bool copies = type == PX_F32 && map.pixel_stride == 4 && placed->resized[1] == samples[1];
    place *columns = px_allocate(width, sizeof *columns);
    if (!columns) return false;
    for (size_t x = 0; x < width; x++)
        columns[x] = place_of(maps->kept[0] - placed->corner[1] + (int32_t)x, placed->resized[1], samples[1],
                              map.pixel_stride);
    for (int32_t y = maps->kept[1]; y < maps->kept[3]; y++, made += maps->stride) {
        const place down = place_of(y - placed->corner[0], placed->resized[0], samples[0], map.row_stride);
        const char *row = map.data + down.offset;
        if (copies && !down.fraction) {
            memcpy(made, row + columns->offset, width * sizeof *made);
            continue;
        }
        for (size_t x = 0; x < width; x++) {
            const double upper = read_across(type, row, columns[x], map.pixel_stride);
            const double lower =
                down.fraction ? read_across(type, row + map.row_stride, columns[x], map.pixel_stride) : 0;
            made[x] = narrowed(down.fraction ? upper + (lower - upper) * down.fraction : upper);
        }
    }
    px_free(columns);
    return true;
}

/* This holds the least and the greatest value in each column of a strip. Compilers can vectorise finding
 * those, but not finding the extremes along a row. */
typedef struct {
    float low[PX_STRIP_COLUMNS], high[PX_STRIP_COLUMNS];
} extremes;

PX_INLINE void include(extremes *e, size_t x, float value) {
    e->low[x] = PX_MIN(value, e->low[x]), e->high[x] = PX_MAX(value, e->high[x]);
}

static void reduce(const extremes *e, size_t columns, float *low, float *high) {
    *low = INFINITY, *high = -INFINITY;
    for (size_t x = 0; x < columns; x++) *low = PX_MIN(e->low[x], *low), *high = PX_MAX(e->high[x], *high);
}

static void find_bounds(px_map_bounds *bounds, const px_maps *maps, const px_area *area) {
    const size_t width = px_side_of(area, 0), height = px_side_of(area, 1);
    const size_t first =
        (size_t)(area->begin[1] - maps->kept[1]) * maps->stride + (size_t)(area->begin[0] - maps->kept[0]);
    bounds->has_gaps = false;
    for (int axis = 0; axis < 2; axis++) {
        extremes values, across, down;
        float checks[PX_STRIP_COLUMNS] = {0};
        for (size_t x = 0; x < PX_STRIP_COLUMNS; x++) values.low[x] = INFINITY, values.high[x] = -INFINITY;
        across = down = values;
        for (size_t y = 0; y < height; y++) {
            const float *row = (axis ? maps->y : maps->x) + first + y * maps->stride;
            const float *below = y + 1 < height ? row + maps->stride : row;
            for (size_t x = 0; x < PX_STRIP_COLUMNS; x++) {
                include(&values, x, row[x]), include(&across, x, row[x + 1] - row[x]),
                    include(&down, x, below[x] - row[x]);
                checks[x] += row[x] * 0; /* This is NaN unless the value is finite. */
            }
        }
        reduce(&values, width, &bounds->low[axis], &bounds->high[axis]);
        reduce(&across, width - (area->end[0] == maps->kept[2]), &bounds->steps.low[0][axis],
               &bounds->steps.high[0][axis]);
        reduce(&down, width, &bounds->steps.low[1][axis], &bounds->steps.high[1][axis]);
        for (size_t x = 0; x < width; x++) bounds->has_gaps |= checks[x] != 0;
    }
}

static void find_all_bounds(px_maps *maps) {
    const size_t strips = px_divide_up((size_t)maps->size[1], PX_STRIP_COLUMNS);
    const int32_t *kept = maps->kept;
    px_area area;
    for (area.begin[1] = kept[1]; area.begin[1] < kept[3]; area.begin[1] = area.end[1]) {
        area.end[1] = px_next_cut(area.begin[1], PX_BAND_ROWS, kept[3]);
        px_map_bounds *band = maps->bounds + (size_t)(area.begin[1] / PX_BAND_ROWS) * strips;
        for (area.begin[0] = kept[0]; area.begin[0] < kept[2]; area.begin[0] = area.end[0]) {
            area.end[0] = px_next_cut(area.begin[0], PX_STRIP_COLUMNS, kept[2]);
            find_bounds(band + area.begin[0] / PX_STRIP_COLUMNS, maps, &area);
        }
    }
}

static bool fill_maps(px_maps *maps, px_view x, px_view y, px_type type, const int32_t samples[2],
                      const px_placement *placed) {
    for (int axis = 0; axis < 2; axis++) {
        const int32_t corner = placed->corner[1 - axis], size = maps->size[1 - axis];
        maps->kept[axis] = PX_MIN(PX_MAX(corner, 0), size);
        maps->kept[2 + axis] = PX_MAX(PX_MIN(corner + placed->resized[1 - axis], size), maps->kept[axis]);
    }
    const size_t rows = (size_t)(maps->kept[3] - maps->kept[1]);
    maps->stride = (size_t)(maps->kept[2] - maps->kept[0]);
    if (rows && maps->stride > SIZE_MAX / 16 / rows) return false;
    const size_t count = rows * maps->stride;
    maps->x = px_allocate(2 * count + PX_WARP_SLACK, sizeof(float));
    maps->bounds = px_allocate(px_divide_up((size_t)maps->size[0], PX_BAND_ROWS),
                               px_divide_up((size_t)maps->size[1], PX_STRIP_COLUMNS) * sizeof *maps->bounds);
    if (!maps->x || !maps->bounds) return false;
    maps->y = maps->x + count;
    memset(maps->y + count, 0, PX_WARP_SLACK * sizeof(float));
    if (!count) return true;
    if (!fit_map(maps->x, maps, x, type, samples, placed) ||
        !fit_map(maps->y, maps, y, type, samples, placed))
        return false;
    find_all_bounds(maps);
    return true;
}

px_maps *px_maps_new(px_view x, px_view y, px_type type, int32_t height, int32_t width, const px_fit *fit) {
    px_placement placed = {.resized = {height, width}, .size = {height, width}};
    if (fit && !px_place(&placed, fit, height, width, NULL)) placed.resized[0] = placed.resized[1] = 0;
    px_maps *maps = calloc(1, sizeof *maps);
    if (!maps) return NULL;
    memcpy(maps->size, placed.size, sizeof maps->size);
    const uint64_t mode = px_enter_ieee_mode();
    const bool filled = fill_maps(maps, x, y, type, (int32_t[]){height, width}, &placed);
    px_leave_ieee_mode(mode);
    if (filled) return maps;
    px_maps_free(maps);
    return NULL;
}

void px_maps_free(px_maps *maps) {
    if (maps) px_free(maps->x), px_free(maps->bounds), free(maps);
}
