/* Warps without vectors: single outputs of any source, as include/warp.h defines them; nearest, which only
 * copies; and the portable kernels of uint8. */
#include "kernels/table.h"
#include "platform.h"

enum { MOST_TAPS = 4 };

int16_t px_cubic_weights[PX_CUBIC_FRACTIONS][4];

/* Rounds to the type that a source is computed in. One operation in float64, rounded to float32, gives what
 * it would in float32. */
PX_INLINE double narrow(px_type type, double value) { return px_has_lanes(type) ? (float)value : value; }

PX_INLINE void weigh(px_type type, int taps, double t, double weights[MOST_TAPS]) {
    weights[0] = 1 - t, weights[1] = t;
    for (int k = 0; taps == 4 && k < 2; k++) {
        const double own = k ? 1 - t : t, other = k ? t : 1 - t;
        const double slope = narrow(type, narrow(type, 1.25 * own) - 2.25);
        weights[3 * k] = narrow(type, narrow(type, narrow(type, -0.75 * own) * other) * other);
        weights[1 + k] = narrow(type, narrow(type, narrow(type, slope * own) * own) + 1);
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

/* The taps of one output, by row and column. A tap of the constant border has its own channel stride. */
typedef struct {
    const char *at[MOST_TAPS][MOST_TAPS];
    ptrdiff_t strides[MOST_TAPS][MOST_TAPS];
    int32_t fractions[2];
} patch;

PX_INLINE void find_taps(patch *p, px_type type, int taps, const px_plane *plane, const char *border,
                         const px_point *point) {
    const ptrdiff_t steps[2] = {plane->view.pixel_stride, plane->view.row_stride};
    ptrdiff_t offsets[2][MOST_TAPS];
    bool inside[2][MOST_TAPS];
    for (int axis = 0; axis < 2; axis++) {
        const int64_t position = (point->position[axis] + plane->grid.add[axis]) >> plane->grid.shift[axis];
        p->fractions[axis] = px_fraction_of(position, type, taps == 4 ? PX_BICUBIC : PX_BILINEAR);
        for (int k = 0; k < taps; k++) {
            const int64_t pixel = (position >> 16) + k - (taps == 4),
                          nearest = PX_MIN(PX_MAX(pixel, 0), plane->size[axis] - 1);
            offsets[axis][k] = (ptrdiff_t)nearest * steps[axis], inside[axis][k] = pixel == nearest;
        }
    }
    for (int y = 0; y < taps; y++)
        for (int x = 0; x < taps; x++) {
            const bool real = !border || (inside[0][x] && inside[1][y]);
            p->at[y][x] = real ? plane->view.data + offsets[0][x] + offsets[1][y] : border;
            p->strides[y][x] = real ? plane->view.channel_stride : (ptrdiff_t)px_width(type);
        }
}

PX_INLINE const char *tap(const patch *p, int y, int x, size_t c) {
    return p->at[y][x] + (ptrdiff_t)c * p->strides[y][x];
}
PX_INLINE int32_t byte_tap(const patch *p, int y, int x, size_t c) { return (uint8_t)*tap(p, y, x, c); }

PX_INLINE int32_t bilinear_byte(const patch *p, size_t c) {
    const int32_t f = p->fractions[0], g = p->fractions[1];
    int32_t rows[2];
    for (int y = 0; y < 2; y++)
        rows[y] = ((16384 - f) * byte_tap(p, y, 0, c) + f * byte_tap(p, y, 1, c) + 128) >> 8;
    return ((16384 - g) * rows[0] + g * rows[1] + (1 << 19)) >> 20;
}

PX_INLINE int32_t bicubic_byte(const patch *p, size_t c) {
    int32_t sum = 1 << 19;
    for (int x = 0; x < 4; x++) {
        int32_t scaled[4];
        for (int y = 0; y < 4; y++)
            scaled[y] = byte_tap(p, y, x, c) * px_cubic_weights[p->fractions[1]][y] >> 8;
        sum +=
            (scaled[1] + scaled[2] - scaled[0] - scaled[3]) * px_byte_weight(PX_BICUBIC, p->fractions[0], x);
    }
    return (int32_t)px_saturate(PX_U8, sum >> 20);
}

PX_INLINE double weighted_sum(px_type type, int taps, const double values[], const double weights[],
                              int32_t fraction) {
    if (!fraction) return values[taps / 2 - 1];
    double sum = narrow(type, values[0] * weights[0]);
    for (int k = 1; k < taps; k++) sum = narrow(type, sum + narrow(type, values[k] * weights[k]));
    return sum;
}

PX_INLINE uint64_t filter_real(px_type type, int taps, const patch *p, double weights[2][MOST_TAPS], size_t c,
                               int spare_bits) {
    double columns[MOST_TAPS], values[MOST_TAPS];
    for (int x = 0; x < taps; x++) {
        for (int y = 0; y < taps; y++) values[y] = px_read_real(type, tap(p, y, x, c));
        columns[x] = weighted_sum(type, taps, values, weights[1], p->fractions[1]);
    }
    const double sum = weighted_sum(type, taps, columns, weights[0], p->fractions[0]);
    switch (type) {
    case PX_F16: return px_float_to_half((float)sum);
    case PX_F32: return px_float_bits((float)sum);
    case PX_F64: return px_read_bits(8, &sum);
    default: return (uint64_t)px_saturate(type, (int64_t)px_rint(sum * (1 << spare_bits)));
    }
}

PX_INLINE void sample_points(px_type type, int taps, const px_points_job job) {
    const px_plane plane = *job.plane;
    for (const px_point *point = job.points; point < job.points + job.count; point++) {
        char *to =
            job.samples.data + point->row * job.samples.row_stride + point->column * job.samples.pixel_stride;
        double weights[2][MOST_TAPS];
        patch p;
        find_taps(&p, type, taps, &plane, job.border, point);
        for (int axis = 0; axis < 2; axis++)
            weigh(type, taps, p.fractions[axis] / (double)PX_PIXEL, weights[axis]);
        for (size_t c = 0; c < plane.channels; c++) {
            const uint64_t bits = taps == 1       ? px_read_bits(px_width(type), tap(&p, 0, 0, c))
                                  : type != PX_U8 ? filter_real(type, taps, &p, weights, c, plane.spare_bits)
                                  : taps == 2     ? (uint64_t)bilinear_byte(&p, c)
                                                  : (uint64_t)bicubic_byte(&p, c);
            px_write_bits(px_width(type), to + (ptrdiff_t)c * job.samples.channel_stride, bits);
        }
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

/* This is the portable `pairs` kernel. Plain C is several times as fast as the generic kernel on emulated
 * shuffles. */
PX_INLINE void sample_bytes(int taps, size_t channels, const px_sampling_job job) {
    const px_view source = job.plane->view;
    for (size_t row = 0, at = 0; row < job.height; row++) {
        char *to = job.samples.data + (ptrdiff_t)row * job.samples.row_stride;
        for (size_t column = 0; column < job.width; column++, at++, to += job.samples.pixel_stride) {
            patch p;
            for (int axis = 0; axis < 2; axis++)
                p.fractions[axis] = taps == 2
                                        ? -((const int16_t *)job.taps.fractions[axis])[at] >> 1
                                        : job.taps.fractions[axis][at] / (int32_t)sizeof *px_cubic_weights;
            for (int y = 0; y < taps; y++)
                for (int x = 0; x < taps; x++) {
                    p.at[y][x] = source.data + (job.taps.offsets[at] + (y - (taps == 4)) * source.row_stride +
                                                (x - (taps == 4)) * source.pixel_stride);
                    p.strides[y][x] = source.channel_stride;
                }
            for (size_t c = 0; c < channels; c++)
                to[(ptrdiff_t)c * job.samples.channel_stride] =
                    (char)(taps == 2 ? bilinear_byte(&p, c) : bicubic_byte(&p, c));
        }
    }
}

static void bilinear_bytes(const px_sampling_job *job) {
    switch (job->plane->channels) {
    case 1: sample_bytes(2, 1, *job); break;
    case 3: sample_bytes(2, 3, *job); break;
    default: sample_bytes(2, job->plane->channels, *job);
    }
}

static void bicubic_bytes(const px_sampling_job *job) { sample_bytes(4, job->plane->channels, *job); }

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
    default: copy_taps(bytes, *job);
    }
}

void px_install_scalar_warp(px_kernels *table) {
    /* Warps on other threads may be reading the weights by the time that a second table is built. */
    if (!px_cubic_weights[0][1]) tabulate_cubic_weights();
    table->warp.points = points, table->warp.nearest = nearest;
    table->warp.pairs[0] = bilinear_bytes, table->warp.pairs[1] = bicubic_bytes;
}
