/* Unpooling one checked value at a time, onto rows that already hold the gap. */
#include "unpool.h"

PX_INLINE bool scatter_as(px_type index_type, const unpooling *job, const window_row row, int64_t begin,
                          int64_t end) {
    const px_pool_spec s = job->unpooler->spec;
    const int64_t channels = job->unpooler->depth.channels;
    const uint64_t row_step = (uint64_t)s.numbering.row, column_step = (uint64_t)s.numbering.column;
    const size_t width = px_width(s.type);
    const ptrdiff_t stride = job->target.row_stride;
    bool inside = true;
    for (int64_t x = begin; x < end; x++) {
        const int64_t start = x * s.x.stride - s.x.before, left = PX_MAX(start, 0),
                      right = PX_MIN(start + s.x.window, s.x.full);
        for (int64_t c = 0; c < channels; c++) {
            const size_t e = (size_t)(x * channels + c);
            const uint64_t distance =
                (uint64_t)px_read_integer(index_type, row.indices + e * px_width(index_type)) -
                (uint64_t)(row.base + left * s.numbering.column + c * s.numbering.channel);
            const uint64_t i = distance / row_step, rest = distance % row_step,
                           j = column_step > 1 ? rest / column_step : rest;
            if (i >= (uint64_t)PX_MAX(row.bottom - row.top, 0) || j * column_step != rest ||
                left + (int64_t)j >= right) {
                inside = false;
            } else if (row.top + (int64_t)i >= row.from && row.top + (int64_t)i < row.to) {
                char *to = row.target + (row.top + (int64_t)i) * stride +
                           (size_t)((left + (int64_t)j) * channels + c) * width;
                px_write_bits(width, to, px_read_bits(width, row.values + e * width));
            }
        }
    }
    return inside;
}

bool px_scatter(const unpooling *job, const window_row *row, int64_t begin, int64_t end) {
    if (job->index_type == PX_I64) return scatter_as(PX_I64, job, *row, begin, end);
    return job->index_type == PX_U32 ? scatter_as(PX_U32, job, *row, begin, end)
                                     : scatter_as(PX_I32, job, *row, begin, end);
}

/* Scatters whole windows from pooled column `x` on, with no division. Stops at, and returns, the first column
 * with an index that is outside its window or in another task's rows. */
PX_INLINE int64_t scatter_inside_as(size_t width, px_type index_type, bool planar, const unpooling *job,
                                    const window_row *row, int64_t x) {
    const px_unpooler *u = job->unpooler;
    const px_pool_spec s = u->spec;
    const uint8_t *taps = u->taps;
    const int64_t channels = planar ? 1 : u->depth.channels, end = u->first + u->count,
                  left = x * s.x.stride - s.x.before;
    const uint64_t lowest = (uint64_t)(PX_MAX(row->from - row->top, 0) * s.numbering.row);
    const uint64_t highest =
        PX_MIN((uint64_t)(PX_MAX(PX_MIN(row->bottom, row->to) - row->top, 0) * s.numbering.row), u->reach);
    if (lowest >= highest) return x;
    const char *values = row->values + (size_t)(x * channels) * width;
    const char *indices = row->indices + (size_t)(x * channels) * px_width(index_type);
    char *corner = row->target + row->top * job->target.row_stride + (size_t)(left * channels) * width;
    uint64_t origin = (uint64_t)(row->base + left * s.numbering.column) + lowest;
    for (; x < end; x++, origin += (uint64_t)(s.x.stride * s.numbering.column),
                    corner += (size_t)(s.x.stride * channels) * width)
        for (int64_t c = 0; c < channels; c++, values += width, indices += px_width(index_type)) {
            const uint64_t past_lowest =
                (uint64_t)px_read_integer(index_type, indices) - origin - (uint64_t)(c * s.numbering.channel);
            if (past_lowest >= highest - lowest || !taps[lowest + past_lowest]) return x;
            memcpy(corner + job->tap_offsets[taps[lowest + past_lowest]] + (size_t)c * width, values, width);
        }
    return x;
}

PX_INLINE int64_t scatter_inside_of(size_t width, const unpooling *job, const window_row *row, int64_t x) {
    const bool planar = job->unpooler->depth.channels == 1;
    switch (job->index_type) {
    case PX_U32:
        return planar ? scatter_inside_as(width, PX_U32, true, job, row, x)
                      : scatter_inside_as(width, PX_U32, false, job, row, x);
    case PX_I64:
        return planar ? scatter_inside_as(width, PX_I64, true, job, row, x)
                      : scatter_inside_as(width, PX_I64, false, job, row, x);
    default: return scatter_inside_as(width, PX_I32, false, job, row, x);
    }
}

static int64_t scatter_inside(const unpooling *job, const window_row *row, int64_t x) {
    switch (px_width(job->unpooler->spec.type)) {
    case 1: return scatter_inside_of(1, job, row, x);
    case 2: return scatter_inside_of(2, job, row, x);
    case 4: return scatter_inside_of(4, job, row, x);
    default: return scatter_inside_of(8, job, row, x);
    }
}

bool px_scatter_row(const unpooling *job, const window_row *row) {
    const px_unpooler *u = job->unpooler;
    const int64_t pooled = u->spec.x.pooled;
    if (!u->taps) return px_scatter(job, row, 0, pooled);
    bool inside = !u->first || px_scatter(job, row, 0, u->first);
    for (int64_t x = u->first; x < pooled; x++) {
        if (x < u->first + u->count) x = scatter_inside(job, row, x);
        if (x < pooled) inside &= px_scatter(job, row, x, x + 1);
    }
    return inside;
}
