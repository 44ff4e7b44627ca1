/* These kernels filter int32 and float64, in PX_DOUBLE arithmetic. */
#include "kernels/filter_real.h"

REAL_FILTER(doubles_in, PX_I32, PX_F64)
REAL_FILTER(doubles_out, PX_F64, PX_I32)
REAL_FILTER(integers, PX_I32, PX_I32)

static void doubles(const px_taps *taps, const px_pass *pass) {
    WITH_CONSTANT_COLUMNS(pass, DOUBLES, 8, 8, filter_reals, PX_F64, PX_F64, taps);
}

/* The rest makes a row from two taps on each axis, as px_double_row describes. */

enum { OUTPUTS_AHEAD = 32 };

/* These are the constants for which a loop is compiled. */
typedef struct {
    px_type source, target;
    int rows;
    bool weighs_rows; /* This is false for one row with a weight of 1. */
} blending;

/* Loads `lanes` elements as float64. They fill a whole, a half or a quarter vector. */
PX_INLINE vec load_lanes(px_type type, const char *from, size_t lanes, size_t part) {
    const size_t width = px_width(type), bytes = lanes * width;
    const vec v = load(from, bytes, part * width);
    return type == PX_I32 ? vd_from_int(v) : v;
}

PX_INLINE void store_lanes(px_type type, char *to, vec v, size_t lanes, size_t part) {
    const size_t width = px_width(type), bytes = lanes * width;
    store(to, type == PX_I32 ? vd_round_saturated(v) : v, bytes,
          part                  ? part * width
          : 4 * bytes < V_BYTES ? bytes
                                : 0);
}

PX_INLINE vec blend_vertically(blending kind, const vec v[2], const vec weights[2]) {
    const vec upper = kind.weighs_rows ? vd_mul(v[0], weights[0]) : v[0];
    return kind.rows == 1 ? upper : vd_add(upper, vd_mul(v[1], weights[1]));
}

/* Returns a prefetch distance in bytes. It is a whole number of outputs, so that where the filter skips cache
 * lines, the prefetches skip the same ones. */
PX_INLINE size_t source_ahead(const px_double_row *row, size_t pixel_bytes) {
    const size_t later = PX_MIN(row->begin + OUTPUTS_AHEAD, row->end - 1);
    return (size_t)(row->x.first[later] - row->x.first[row->begin]) * pixel_bytes;
}

/* Makes outputs begin..end a pixel at a time, and `lanes` channels to a vector. It makes `padded` channels of
 * each, which may be more than the pixel has. */
PX_INLINE void blend_pixels(blending kind, const px_double_row *row, const vec y_weights[2], size_t begin,
                            size_t end, size_t channels, size_t padded, size_t lanes) {
    const size_t in = px_width(kind.source), out = px_width(kind.target);
    const size_t ahead = source_ahead(row, channels * in);
    for (size_t o = begin; o < end; o++) {
        const size_t first = (size_t)(row->x.first[o] - row->origin) * channels;
        const double *weights = (const double *)row->x.weights + o * row->x.stride;
        const bool has_two_taps = row->x.count[o] == 2;
        EACH(r, kind.rows) fetch_ahead(row->sources[r] + first * in, 32, ahead);
        FOR_VECTORS(at, vectors, part, padded, lanes, 1, OVERLAPPING_TAIL, {
            vec v[2], sum = v_zero();
            EACH(t, 2) {
                if (t && !has_two_taps) break;
                EACH(r, kind.rows)
                    v[r] = load_lanes(kind.source, row->sources[r] + (first + t * channels + at) * in, lanes,
                                      part);
                const vec term =
                    vd_mul(blend_vertically(kind, v, y_weights), splat_real(PX_F64, weights, (size_t)t));
                sum = t ? vd_add(sum, term) : term;
            }
            store_lanes(kind.target, row->target + ((o - row->begin) * channels + at) * out, sum, lanes,
                        part);
        });
    }
}

/* Loads the taps of consecutive outputs of one channel, as many as fill a vector, and weighs them. */
PX_INLINE vec weigh_samples(blending kind, const px_double_row *row, const vec y_weights[2], size_t o,
                            size_t taps) {
    const size_t in = px_width(kind.source);
    int32_t offsets[DOUBLES];
    vec v[2];
    EACH(k, DOUBLES / taps) offsets[k] = (row->x.first[o + k] - row->origin) * (int32_t)in;
    EACH(r, kind.rows) {
        fetch_ahead(row->sources[r] + offsets[0], V_BYTES, 1024);
        v[r] = v_load_each(taps * in, DOUBLES / taps, row->sources[r], offsets);
        if (kind.source == PX_I32) v[r] = vd_from_int(v[r]);
    }
    return vd_mul(blend_vertically(kind, v, y_weights), v_load((const double *)row->x.weights + o * taps));
}

/* Makes whole vectors of outputs of one channel, and returns where it stopped. */
PX_INLINE size_t blend_plane(blending kind, const px_double_row *row, const vec y_weights[2], size_t taps) {
    size_t o = row->begin;
    for (; o + DOUBLES <= row->inner_end; o += DOUBLES) {
        vec v = weigh_samples(kind, row, y_weights, o, taps);
        if (taps == 2) {
            const vec later = weigh_samples(kind, row, y_weights, o + DOUBLES / 2, 2);
            const vec left = v_order2(v_zip_lo(8, v, later)), right = v_order2(v_zip_hi(8, v, later));
            /* A missing tap is not added, since its weight of zero would turn infinity into NaN. */
            const vec has_right = vd_from_int(v_sub(4, v_load_half(row->x.count + o), v_splat32(1)));
            v = v_where_zero(8, has_right, left, vd_add(left, right));
        }
        store_lanes(kind.target, row->target + (o - row->begin) * px_width(kind.target), v, DOUBLES, 0);
    }
    return o;
}

PX_INLINE void blend_row(blending kind, const px_double_row row) {
    /* No load or store is less than a quarter of a vector. */
    const size_t two = PX_MAX(2, V_BYTES / 4 / px_width(kind.source)), four = PX_MIN(4, DOUBLES);
    size_t done = row.inner_end;
    vec weights[2];
    PX_REQUIRE(row.x.stride <= 2 && !row.x.bias);
    EACH(r, kind.rows) weights[r] = splat_real(PX_F64, row.weights, (size_t)r);
    /* A single row seldom has any weight but 1, so that case gets no loops for particular channels. */
    switch (kind.rows == 1 && kind.weighs_rows ? 0 : row.channels) {
    case 1:
        done = row.x.stride == 1 ? blend_plane(kind, &row, weights, 1) : blend_plane(kind, &row, weights, 2);
        break;
    case 2: blend_pixels(kind, &row, weights, row.begin, done, 2, two, two); break;
    case 3: blend_pixels(kind, &row, weights, row.begin, done, 3, 4, four); break;
    case 4: blend_pixels(kind, &row, weights, row.begin, done, 4, 4, four); break;
    default: done = row.begin;
    }
    blend_pixels(kind, &row, weights, done, row.end, row.channels, row.channels, DOUBLES);
}

#define BLEND(name, source, target)                                                                          \
    static void name(const px_double_row *row) {                                                             \
        if (row->rows == 2)                                                                                  \
            blend_row((blending){source, target, 2, true}, *row);                                            \
        else if (row->weights[0] == 1)                                                                       \
            blend_row((blending){source, target, 1, false}, *row);                                           \
        else                                                                                                 \
            blend_row((blending){source, target, 1, true}, *row);                                            \
    }
BLEND(blend_doubles, PX_F64, PX_F64)
BLEND(blend_integers, PX_I32, PX_I32)

static void blend_integers_in(const px_double_row *row) {
    PX_REQUIRE(row->rows == 1 && row->weights[0] == 1);
    blend_row((blending){PX_I32, PX_F64, 1, false}, *row);
}

INSTALLER(filter_double) {
    table->resample.blend_doubles[PX_F64][PX_F64] = blend_doubles;
    table->resample.blend_doubles[PX_I32][PX_I32] = blend_integers;
    table->resample.blend_doubles[PX_I32][PX_F64] = blend_integers_in;
    px_filter_kernel *(*slots)[PX_FILTERED_TYPES] = table->resample.filter[PX_DOUBLE];
    slots[PX_F64][PX_F64] = doubles, slots[PX_I32][PX_I32] = integers;
    slots[PX_I32][PX_F64] = doubles_in, slots[PX_F64][PX_I32] = doubles_out;
}
