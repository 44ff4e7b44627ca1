/* These are the scalar warp kernels. They sample single outputs of any source, as include/warp.h defines
 * them. They also serve nearest, which only copies, int32 and float64, and uint8 where no vector kernel
 * applies. */
#include "kernels/table.h"
#include "platform.h"

enum { MOST_TAPS = 4 };

int16_t px_cubic_weights[PX_CUBIC_FRACTIONS][4];

/* These two round to the source type's working precision, which is float32 or float64. */
PX_INLINE double times(px_type type, double a, double b) {
    return px_has_lanes(type) ? (float)a * (float)b : a * b;
}
PX_INLINE double plus(px_type type, double a, double b) {
    return px_has_lanes(type) ? (float)a + (float)b : a + b;
}

PX_INLINE void weigh(px_type type, int taps, double t, double weights[MOST_TAPS]) {
    const double s = plus(type, 1, -t);
    weights[0] = s, weights[1] = t;
    for (int k = 0; taps == 4 && k < 2; k++) {
        const double own = k ? s : t, other = k ? t : s;
        const double slope = plus(type, times(type, 1.25, own), -2.25);
        weights[3 * k] = times(type, times(type, times(type, -0.75, own), other), other);
        weights[1 + k] = plus(type, times(type, times(type, slope, own), own), 1);
    }
}

static void tabulate_cubic_weights(void) {
    for (int f = 0; f < PX_CUBIC_FRACTIONS; f++) {
        double weights[MOST_TAPS];
        int32_t lacking = 16384;
        weigh(PX_F64, 4, f / (double)PX_CUBIC_FRACTIONS, weights);
        for (int k = 0; k < 4; k++) {
            const int32_t weight = (int32_t)px_rint(16384 * weights[k]);
            px_cubic_weights[f][k] = (int16_t)(weight < 0 ? -weight : weight), lacking -= weight;
        }
        px_cubic_weights[f][f < PX_CUBIC_FRACTIONS / 2 ? 1 : 2] += (int16_t)lacking;
    }
}

/* This holds the taps of one output, by row and column. Each has its own channel stride, since the constant
 * border's differs from the source's. */
typedef struct {
    const char *at[MOST_TAPS][MOST_TAPS];
    ptrdiff_t strides[MOST_TAPS][MOST_TAPS];
    int32_t fractions[2];
} patch;

/* Each axis has the filter's taps, or only one where its fraction is known to be zero. */
typedef struct {
    int across, down;
} tap_counts;

PX_INLINE void find_taps(patch *p, px_type type, tap_counts taps, const px_plane *plane, const char *border,
                         const int64_t positions[2]) {
    const ptrdiff_t steps[2] = {plane->view.pixel_stride, plane->view.row_stride};
    ptrdiff_t offsets[2][MOST_TAPS];
    bool inside[2][MOST_TAPS];
    for (int axis = 0; axis < 2; axis++) {
        const int count = axis ? taps.down : taps.across;
        for (int k = 0; k < count; k++) {
            const int64_t pixel = (positions[axis] >> 16) + k - (count == 4),
                          nearest = PX_MIN(PX_MAX(pixel, 0), plane->size[axis] - 1);
            offsets[axis][k] = (ptrdiff_t)nearest * steps[axis], inside[axis][k] = pixel == nearest;
        }
    }
    for (int y = 0; y < taps.down; y++)
        for (int x = 0; x < taps.across; x++) {
            const bool real = !border || (inside[0][x] && inside[1][y]);
            p->at[y][x] = real ? plane->view.data + offsets[0][x] + offsets[1][y] : border;
            p->strides[y][x] = real ? plane->view.channel_stride : (ptrdiff_t)px_width(type);
        }
}

PX_INLINE const char *tap(const patch *p, int y, int x, size_t c) {
    return p->at[y][x] + (ptrdiff_t)c * p->strides[y][x];
}
PX_INLINE int32_t byte_tap(const patch *p, int y, int x, size_t c) { return (uint8_t)*tap(p, y, x, c); }

PX_INLINE int32_t bilinear_byte(const patch *p, tap_counts taps, size_t c) {
    const int32_t f = taps.across > 1 ? p->fractions[0] : 0, g = taps.down > 1 ? p->fractions[1] : 0;
    int32_t rows[2];
    for (int y = 0; y < taps.down; y++)
        rows[y] = ((16384 - f) * byte_tap(p, y, 0, c) + f * byte_tap(p, y, taps.across - 1, c) + 128) >> 8;
    return ((16384 - g) * rows[0] + g * rows[taps.down - 1] + (1 << 19)) >> 20;
}

PX_INLINE int32_t bicubic_byte(const patch *p, tap_counts taps, size_t c) {
    int32_t sum = 1 << 19;
    for (int x = 0; x < taps.across; x++) {
        int32_t column = taps.down > 1 ? 0 : 64 * byte_tap(p, 0, x, c);
        for (int y = 0; taps.down > 1 && y < 4; y++)
            column += (y % 3 ? 1 : -1) * (byte_tap(p, y, x, c) * px_cubic_weights[p->fractions[1]][y] >> 8);
        sum += column * (taps.across > 1 ? px_byte_weight(PX_BICUBIC, p->fractions[0], x) : 16384);
    }
    return PX_MIN(PX_MAX(sum >> 20, 0), 255);
}

PX_INLINE double weighted_sum(px_type type, int taps, const double values[], const double weights[]) {
    if (taps == 1) return values[0];
    double sum = times(type, values[0], weights[0]);
    for (int k = 1; k < taps; k++) sum = plus(type, sum, times(type, values[k], weights[k]));
    return sum;
}

PX_INLINE uint64_t filter_real(px_type type, tap_counts taps, const patch *p, double weights[2][MOST_TAPS],
                               size_t c, int spare_bits) {
    double columns[MOST_TAPS], values[MOST_TAPS];
    for (int x = 0; x < taps.across; x++) {
        for (int y = 0; y < taps.down; y++) values[y] = px_read_real(type, tap(p, y, x, c));
        columns[x] = weighted_sum(type, taps.down, values, weights[1]);
    }
    const double sum = weighted_sum(type, taps.across, columns, weights[0]);
    switch (type) {
    case PX_F16: return px_float_to_half((float)sum);
    case PX_F32: return px_float_bits((float)sum);
    case PX_F64: return px_read_bits(8, &sum);
    default: return (uint64_t)px_saturate(type, (int64_t)px_rint(sum * (1 << spare_bits)));
    }
}

/* Filters every channel of one output. `filter` is the filter's own number of taps, which is 1 for nearest.
 */
PX_INLINE void filter_patch(px_type type, int filter, tap_counts taps, const patch *p, const px_plane *plane,
                            size_t channels, char *to, ptrdiff_t channel_stride) {
    double weights[2][MOST_TAPS];
    for (int axis = 0; axis < 2; axis++)
        weigh(type, filter, p->fractions[axis] / (double)PX_PIXEL, weights[axis]);
    for (size_t c = 0; c < channels; c++) {
        const uint64_t bits = filter == 1     ? px_read_bits(px_width(type), tap(p, 0, 0, c))
                              : type != PX_U8 ? filter_real(type, taps, p, weights, c, plane->spare_bits)
                              : filter == 2   ? (uint64_t)bilinear_byte(p, taps, c)
                                              : (uint64_t)bicubic_byte(p, taps, c);
        px_write_bits(px_width(type), to + (ptrdiff_t)c * channel_stride, bits);
    }
}

/* Runs the body with `taps` as a constant. The fractions are zero far beyond an edge, so most outputs of a
 * replicated border need only one row or column of taps. */
#define WITH_TAP_COUNTS(taps, filter, fractions, ...)                                                        \
    do {                                                                                                     \
        if ((filter) > 1 && (fractions)[0] && (fractions)[1]) {                                              \
            const tap_counts taps = {filter, filter};                                                        \
            __VA_ARGS__;                                                                                     \
        } else if ((filter) > 1 && (fractions)[0]) {                                                         \
            const tap_counts taps = {filter, 1};                                                             \
            __VA_ARGS__;                                                                                     \
        } else if ((filter) > 1 && (fractions)[1]) {                                                         \
            const tap_counts taps = {1, filter};                                                             \
            __VA_ARGS__;                                                                                     \
        } else {                                                                                             \
            const tap_counts taps = {1, 1};                                                                  \
            __VA_ARGS__;                                                                                     \
        }                                                                                                    \
    } while (0)

PX_INLINE void sample_points(px_type type, int filter, const px_points_job job) {
    const px_plane plane = *job.plane;
    for (const px_point *point = job.points; point < job.points + job.count; point++) {
        char *to =
            job.samples.data + point->row * job.samples.row_stride + point->column * job.samples.pixel_stride;
        int64_t positions[2];
        patch p;
        for (int axis = 0; axis < 2; axis++) {
            positions[axis] = (point->position[axis] + plane.grid.add[axis]) >> plane.grid.shift[axis];
            p.fractions[axis] = px_fraction_of(positions[axis], type, filter == 4 ? PX_BICUBIC : PX_BILINEAR);
        }
        WITH_TAP_COUNTS(taps, filter, p.fractions, {
            find_taps(&p, type, taps, &plane, job.border, positions);
            filter_patch(type, filter, taps, &p, &plane, plane.channels, to, job.samples.channel_stride);
        });
    }
}

#define FILTERED(type)                                                                                       \
    case type:                                                                                               \
        job->interpolation == PX_BICUBIC ? sample_points(type, 4, *job) : sample_points(type, 2, *job);      \
        break

static void points(const px_points_job *job) {
    if (job->interpolation == PX_NEAREST) {
        sample_points(job->plane->type, 1, *job);
        return;
    }
    switch (job->plane->type) {
        FILTERED(PX_U8);
        FILTERED(PX_I8);
        FILTERED(PX_U16);
        FILTERED(PX_I16);
        FILTERED(PX_F16);
        FILTERED(PX_F32);
        FILTERED(PX_I32);
        FILTERED(PX_F64);
    default: PX_REQUIRE(false);
    }
}

PX_INLINE void sample_at(px_type type, int filter, tap_counts taps, patch *p, const px_plane *plane,
                         size_t channels, int32_t offset, char *to, ptrdiff_t channel_stride) {
    const px_view *source = &plane->view;
    for (int y = 0; y < taps.down; y++)
        for (int x = 0; x < taps.across; x++) {
            p->at[y][x] = source->data + (offset + (y - (taps.down == 4)) * source->row_stride +
                                          (x - (taps.across == 4)) * source->pixel_stride);
            p->strides[y][x] = source->channel_stride;
        }
    filter_patch(type, filter, taps, p, plane, channels, to, channel_stride);
}

/* Samples a block whose taps all lie inside the plane. For uint8 it is the portable `pairs` kernel, since
 * plain C is several times as fast as the generic kernel on emulated shuffles. */
PX_INLINE void sample_inside(px_type type, int filter, size_t channels, const px_sampling_job job) {
    const px_plane plane = *job.plane;
    for (size_t row = 0, at = 0; row < job.height; row++) {
        char *to = job.samples.data + (ptrdiff_t)row * job.samples.row_stride;
        for (size_t column = 0; column < job.width; column++, at++, to += job.samples.pixel_stride) {
            const int32_t offset = job.taps.offsets[at];
            patch p;
            for (int axis = 0; axis < 2; axis++)
                p.fractions[axis] = type != PX_U8 ? job.taps.fractions[axis][at]
                                    : filter == 2
                                        ? -((const int16_t *)job.taps.fractions[axis])[at] >> 1
                                        : job.taps.fractions[axis][at] / (int32_t)sizeof *px_cubic_weights;
            if (type == PX_U8) {
                sample_at(type, filter, (tap_counts){filter, filter}, &p, &plane, channels, offset, to,
                          job.samples.channel_stride);
                continue;
            }
            PX_PREFETCH((uintptr_t)plane.view.data + (uintptr_t)job.ahead + (uintptr_t)(intptr_t)offset);
            WITH_TAP_COUNTS(
                taps, filter, p.fractions,
                sample_at(type, filter, taps, &p, &plane, channels, offset, to, job.samples.channel_stride));
        }
    }
}

PX_INLINE void sample_channels(px_type type, int filter, const px_sampling_job *job) {
    switch (job->plane->channels) {
    case 1: sample_inside(type, filter, 1, *job); break;
    case 3: sample_inside(type, filter, 3, *job); break;
    default: sample_inside(type, filter, job->plane->channels, *job);
    }
}

static void bilinear_bytes(const px_sampling_job *job) { sample_channels(PX_U8, 2, job); }
static void bicubic_bytes(const px_sampling_job *job) { sample_channels(PX_U8, 4, job); }
static void bilinear_i32(const px_sampling_job *job) { sample_channels(PX_I32, 2, job); }
static void bicubic_i32(const px_sampling_job *job) { sample_channels(PX_I32, 4, job); }
static void bilinear_f64(const px_sampling_job *job) { sample_channels(PX_F64, 2, job); }
static void bicubic_f64(const px_sampling_job *job) { sample_channels(PX_F64, 4, job); }

PX_INLINE void copy_taps(size_t bytes, const px_sampling_job job) {
    enum { STEP = 8 };
    const char *source = job.plane->view.data;
    const ptrdiff_t stride = job.samples.pixel_stride;
    for (size_t y = 0; y < job.height; y++) {
        const int32_t *offsets = job.taps.offsets + y * job.width;
        char *to = job.samples.data + (ptrdiff_t)y * job.samples.row_stride;
        size_t x = 0;
        for (; x + STEP <= job.width; x += STEP) {
            for (size_t k = 0; k < STEP; k += bytes > 4 ? 4 : STEP)
                PX_PREFETCH((uintptr_t)source + (uintptr_t)job.ahead + (uintptr_t)(intptr_t)offsets[x + k]);
            for (size_t k = 0; k < STEP; k++, to += stride) memcpy(to, source + offsets[x + k], bytes);
        }
        for (; x < job.width; x++, to += stride) memcpy(to, source + offsets[x], bytes);
    }
}

static void nearest(const px_sampling_job *job) {
    const size_t bytes = job->plane->channels * px_width(job->plane->type);
    switch (bytes) {
    case 1: copy_taps(1, *job); break;
    case 2: copy_taps(2, *job); break;
    case 3: copy_taps(3, *job); break;
    case 4: copy_taps(4, *job); break;
    case 6: copy_taps(6, *job); break;
    case 8: copy_taps(8, *job); break;
    case 12: copy_taps(12, *job); break;
    case 16: copy_taps(16, *job); break;
    case 24: copy_taps(24, *job); break;
    case 32: copy_taps(32, *job); break;
    default: copy_taps(bytes, *job);
    }
}

void px_install_scalar_warp(px_kernels *table) {
    /* Warps on other threads may be reading the weights by the time that a second table is built. */
    if (!px_cubic_weights[0][1]) tabulate_cubic_weights();
    table->warp.points = points, table->warp.nearest = nearest;
    table->warp.pairs[0] = bilinear_bytes, table->warp.pairs[1] = bicubic_bytes;
    table->warp.scalar[PX_U8][0] = bilinear_bytes, table->warp.scalar[PX_U8][1] = bicubic_bytes;
    table->warp.scalar[PX_I32][0] = bilinear_i32, table->warp.scalar[PX_I32][1] = bicubic_i32;
    table->warp.scalar[PX_F64][0] = bilinear_f64, table->warp.scalar[PX_F64][1] = bicubic_f64;
}
