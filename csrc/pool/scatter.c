/* This unpools one value at a time, onto rows that have already been filled with the gap's value. */
#include "unpool.h"

/* The `locate` kernel finds an index's row and column by repeated subtraction. That beats a division while a
 * window's height and width add up to at most MOST_STEPS. Its tables are built for rows of up to
 * LONGEST_TABLE elements. */
enum { MOST_STEPS = 64, LONGEST_TABLE = 1 << 22 };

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

bool px_prepare_scatter(px_unpooler *u) {
    const px_pool_spec *s = &u->spec;
    const int64_t channels = u->depth.channels, pixel = (int64_t)u->pixel_bytes;
    const int64_t last_start = (int64_t)(s->x.pooled - 1) * s->x.stride - s->x.before;
    if (!u->narrow_indices || s->y.window + s->x.window > MOST_STEPS || last_start >= s->x.full ||
        (double)s->x.pooled * (double)channels > LONGEST_TABLE)
        return true;
    const size_t count = (size_t)(s->x.pooled * channels);
    if (!(u->origins = px_allocate(count, 3 * sizeof(uint32_t)))) return false;
    uint32_t *origins = u->origins, *corners = origins + count, *widths = corners + count;
    for (int64_t x = 0; x < s->x.pooled; x++) {
        const int64_t start = x * s->x.stride - s->x.before, left = PX_MAX(start, 0),
                      right = PX_MIN(start + s->x.window, s->x.full);
        for (int64_t c = 0; c < channels; c++) {
            *origins++ = (uint32_t)(left * s->numbering.column + c * s->numbering.channel);
            *corners++ = (uint32_t)(left * pixel + c * (int64_t)px_width(s->type));
            *widths++ = (uint32_t)((right - left - 1) * pixel);
        }
    }
    return true;
}

PX_INLINE void place(size_t width, char *target, const int32_t *offsets, const char *values, size_t count) {
    size_t e = 0;
    for (; e + 4 <= count; e += 4)
        for (size_t k = e; k < e + 4; k++) memcpy(target + offsets[k], values + k * width, width);
    for (; e < count; e++) memcpy(target + offsets[e], values + e * width, width);
}

bool px_scatter_row(const unpooling *job, const window_row *row, px_unpool_row *call, char *scratch) {
    const px_unpooler *u = job->unpooler;
    int32_t *const offsets = (int32_t *)(void *)scratch;
    call->indices = row->indices, call->base = (uint32_t)row->base;
    call->row_count = (size_t)(row->bottom - row->top);
    const bool owned = row->from <= row->top && row->top < row->bottom && row->bottom <= row->to;
    if (!job->locates || !owned || !u->kernels->pool.locate(call, offsets))
        return px_scatter(job, row, 0, u->spec.x.pooled);
    char *const target = row->target + row->top * job->target.row_stride;
    switch (px_width(u->spec.type)) {
    case 1: place(1, target, offsets, row->values, call->lanes); break;
    case 2: place(2, target, offsets, row->values, call->lanes); break;
    case 4: place(4, target, offsets, row->values, call->lanes); break;
    default: place(8, target, offsets, row->values, call->lanes);
    }
    return true;
}
