/* Two taps on both axes, in one kernel. It takes the rows a band at a time, and walks down the band one
 * column of vectors after another. The column's horizontal tables stay in registers, and so do the two
 * source rows that it last filtered. ../pairs.h has the arithmetic, and resample_slots.h explains
 * px_row_step and its groups. */
#include "kernels/pairs.h"

/* Target rows of up to this many bytes count as short in target_ahead. */
enum { NEARBY_BYTES = 8192 };

/* This holds the output rows of a band that remain to be made, with a px_row_step for each. */
typedef struct {
    const px_row_step *steps, *end;
    const char *source;
    char *target;
    ptrdiff_t source_stride, target_stride;
    size_t target_ahead;
} band;

/* Makes the output rows of one group, and moves `rows` past them. Returns false at the end of the band. */
PX_INLINE bool finish_group(variant kind, band *rows, vec upper[], vec second[], int vectors, size_t part) {
    do {
        EACH(k, HIDES_ROWS_EARLY ? 0 : vectors) {
            V_OPAQUE(V_REGISTER(upper[k]));
            if (second) V_OPAQUE(V_REGISTER(second[k]));
        }
        blend_rows(kind, rows->target, rows->steps, upper, second, vectors, part);
        fetch_ahead(rows->target, (size_t)vectors * vector_lanes(kind) * px_width(kind.target),
                    rows->target_ahead);
        rows->target += rows->target_stride;
        if (++rows->steps == rows->end) return false;
    } while (rows->steps->flags & PX_SAME_GROUP);
    return true;
}

/* Makes one column of `vectors` vectors, from element `at` on, in every row of the band. */
PX_INLINE void walk_column(variant kind, band rows, const column *c, size_t at, int vectors, size_t part) {
    rows.target += at * px_width(kind.target);
    for (;;) {
        const char *row = rows.source + rows.steps->first * rows.source_stride;
        vec upper[WIDEST_COLUMN], lower[WIDEST_COLUMN], second[WIDEST_COLUMN];
        sample_row(kind, upper, c, vectors, row);
        for (;;) {
            if (!(rows.steps->flags & PX_HAS_LOWER)) {
                if (!finish_group(kind, &rows, upper, NULL, vectors, part)) return;
                break;
            }
            row += rows.source_stride;
            V_OPAQUE("+r"(row));
            sample_row(kind, lower, c, vectors, row);
            prepare_blend(kind, upper, second, lower, vectors);
            if (!finish_group(kind, &rows, upper, kind.arithmetic == PX_FIXED ? second : lower, vectors,
                              part))
                return;
            if (!(rows.steps->flags & PX_CARRIED)) break;
            /* The lower row becomes the upper one. Shrinking seldom needs that, and on AVX-512 GCC would
             * spill a register to keep the row, so there it is computed again from the difference. */
            const bool rebuilt = V_BYTES == 64 && kind.arithmetic == PX_FIXED && kind.windows == 2;
            EACH(k, vectors) upper[k] = rebuilt ? v_sub(2, upper[k], second[k]) : lower[k];
        }
    }
}

#if PX_ARM64 && V_JOINS_WINDOWS
#include "kernels/neon/shrinking.h"
#else
#define walk_shrinking(kind, rows, gather) 0
#endif

PX_INLINE void walk_gathered(variant kind, const band rows, const px_gather *gather) {
    column c;
    size_t vector =
        kind.reach == JOINED && kind.arithmetic == PX_FIXED ? walk_shrinking(kind, rows, gather) : 0;
    const size_t done = vector * vector_lanes(kind);
    /* A column of four vectors is a tenth to a fifth faster than one of two, but needs 32 registers, which
     * AVX2 lacks. */
    FOR_VECTORS(at, vectors, part, gather->length - done, vector_lanes(kind),
                V_BYTES != 32 && (kind.reach == JOINED || kind.windows * gathers_per_vector(kind) <= 2) ? 4
                                                                                                        : 2,
                OVERLAPPING_TAIL, {
                    load_tables(kind, &c, gather, vector, vectors);
                    walk_column(kind, rows, &c, done + at, vectors, part);
                    vector += (size_t)vectors;
                });
}

PX_INLINE void walk_pixels(variant kind, const band rows, const px_two_tap *job) {
    const size_t channels = job->channels, in = px_width(kind.source);
    const bool floats = kind.arithmetic == PX_FLOAT;
    const px_row_step *step = job->x_steps + job->left, *end = job->x_steps + job->right;
    const int32_t origin = job->origin;
    /* The commonest types start with the widest columns. What those leave must be nothing, or fill a load. */
    const size_t lanes = floats ? FLOATS : V_BYTES, wide = WIDEST_COLUMN * vector_lanes(kind);
    const bool goes_wide = WIDEST_COLUMN > 4 && (kind.source == PX_F32 || kind.arithmetic == PX_FIXED);
    const size_t in_wide_columns = !goes_wide ? 0 : (channels - (channels % wide ? lanes : 0)) / wide * wide;
    column c;
    for (size_t done = 0; step < end; step++, done += channels) {
        const size_t first = (size_t)(step->first - origin) * channels;
        const size_t to_second = step->flags & PX_ONE_TAP ? 0 : channels * in;
        EACH(t, 2) {
            const vec weight = v_splat(4, step->weights[floats ? t : 1]);
            c.weights[0][t] = kind.arithmetic == PX_OPENCV ? v_sub(2, v_zero(), weight) : weight;
        }
        size_t made = 0;
        for (; made < in_wide_columns; made += wide) {
            c.left = (ptrdiff_t)((first + made) * in), c.right = c.left + (ptrdiff_t)to_second;
            walk_column(kind, rows, &c, done + made, WIDEST_COLUMN, 0);
        }
        FOR_VECTORS(at, vectors, part, channels - made, lanes, floats ? 4 : 2, OVERLAPPING_TAIL, {
            c.left = (ptrdiff_t)((first + made + at) * in), c.right = c.left + (ptrdiff_t)to_second;
            if (!part) walk_column(kind, rows, &c, done + made + at, floats ? vectors : 2 * vectors, 0);
        });
    }
}

/* Rows shorter than a window are read from a copy. */
typedef struct {
    px_row_step steps[PX_TALLEST_BAND];
    char rows[2 * PX_TALLEST_BAND][V_BYTES];
} padded_band;

PX_NOINLINE band pad_rows(padded_band *padded, band rows, size_t bytes) {
    const size_t count = (size_t)(rows.end - rows.steps);
    memcpy(padded->steps, rows.steps, count * sizeof *rows.steps);
    for (size_t i = 0; i < count; i++) {
        padded->steps[i].first = 2 * (int32_t)i, padded->steps[i].flags &= ~(uint32_t)PX_CARRIED;
        if (i && rows.steps[i].flags & PX_SAME_GROUP) continue;
        EACH(t, rows.steps[i].flags & PX_HAS_LOWER ? 2 : 1)
            v_store(padded->rows[2 * i + t],
                    v_load_part(rows.source + (rows.steps[i].first + t) * rows.source_stride, bytes));
    }
    rows.steps = padded->steps, rows.end = rows.steps + count, rows.source = padded->rows[0],
    rows.source_stride = V_BYTES;
    return rows;
}

/* Returns how far ahead of each store to prefetch. For short rows that is the same place in the next band.
 * Long rows would leave the cache before then, so they prefetch along the row. Nothing past the job's last
 * row is prefetched, since another thread may own it, and would have to take it back from this core's
 * cache. */
PX_INLINE size_t target_ahead(const px_two_tap *job, size_t bottom) {
    const size_t stride = (size_t)job->target_stride, later = PX_MIN(job->band_rows, job->bottom - bottom);
    return stride <= NEARBY_BYTES && later ? later * stride : TAP_AHEAD;
}

PX_INLINE void two_tap(variant kind, const px_two_tap *job) {
    const bool padded = kind.windows && (ptrdiff_t)job->gather->source_bytes < V_WINDOW_READ;
    padded_band copy;
    PX_REQUIRE(job->band_rows >= 1 && job->band_rows <= PX_TALLEST_BAND);
    for (size_t top = job->top; top < job->bottom; top += job->band_rows) {
        const size_t bottom = PX_MIN(top + job->band_rows, job->bottom);
        band rows = {.steps = job->steps + top,
                     .end = job->steps + bottom,
                     .source = job->source,
                     .target = job->target + (ptrdiff_t)(top - job->top) * job->target_stride,
                     .source_stride = job->source_stride,
                     .target_stride = job->target_stride,
                     .target_ahead = target_ahead(job, bottom)};
        if (padded) rows = pad_rows(&copy, rows, job->gather->source_bytes);
        if (kind.windows)
            walk_gathered(kind, rows, job->gather);
        else
            walk_pixels(kind, rows, job);
    }
}

/* The kernels that gather are compiled for each of these numbers of windows in a vector, so that the windows'
 * tables can stay in registers. */
typedef enum { ONE = 1, TWO, THREE, FOUR, FOUR_JOINED, ANY } window_count;

#define JOINS_WINDOWS(arithmetic) (V_JOINS_WINDOWS && (arithmetic) != PX_FLOAT)

PX_INLINE variant gathering(px_arithmetic arithmetic, px_type source, px_type target, px_pairing pairing,
                            window_count count) {
    const bool joined = count == FOUR_JOINED || (count <= TWO && JOINS_WINDOWS(arithmetic));
    const int windows = count == ANY ? (V_UNROLLS ? 3 : 1) : count == FOUR_JOINED ? 4 : (int)count;
    return (variant){arithmetic, source,  target,
                     pairing,    windows, count == ANY ? AND_MORE : joined ? JOINED : APART,
                     false};
}

/* Defines the kernel `name`, and the six that it chooses among: name_1 to name_4, name_4_joined and
 * name_any. Each is a function of its own, which compiles faster, and has all the registers to itself.
 * Only uint8, which cameras shrink the most, uses those for three and four separate windows. The
 * conditions start with constants, so that the compiler drops the unused kernels before it expands them. */
/* clang-format off */
#define GATHER_KERNEL(name, arithmetic, source, target, pairing)                                             \
    PX_NOINLINE void name##_1(const px_two_tap *job) {                                                       \
        two_tap(gathering(arithmetic, source, target, pairing, ONE), job);                                   \
    }                                                                                                        \
    PX_NOINLINE void name##_2(const px_two_tap *job) {                                                       \
        two_tap(gathering(arithmetic, source, target, pairing, TWO), job);                                   \
    }                                                                                                        \
    PX_NOINLINE void name##_3(const px_two_tap *job) {                                                       \
        two_tap(gathering(arithmetic, source, target, pairing, THREE), job);                                 \
    }                                                                                                        \
    PX_NOINLINE void name##_4(const px_two_tap *job) {                                                       \
        two_tap(gathering(arithmetic, source, target, pairing, FOUR), job);                                  \
    }                                                                                                        \
    PX_NOINLINE void name##_4_joined(const px_two_tap *job) {                                                \
        two_tap(gathering(arithmetic, source, target, pairing, FOUR_JOINED), job);                           \
    }                                                                                                        \
    PX_NOINLINE void name##_any(const px_two_tap *job) {                                                     \
        two_tap(gathering(arithmetic, source, target, pairing, ANY), job);                                   \
    }                                                                                                        \
    static void name(const px_two_tap *job) {                                                                \
        const int windows = job->gather->windows;                                                            \
        const bool joined = job->gather->joined;                                                             \
        PX_REQUIRE(!JOINS_WINDOWS(arithmetic) || joined || windows >= PX_FEWEST_UNJOINED);                   \
        if (V_UNROLLS && windows == 1) name##_1(job);                                                        \
        else if (V_UNROLLS && windows == 2) name##_2(job);                                                   \
        else if (V_JOINS_WINDOWS == 4 && JOINS_WINDOWS(arithmetic) && joined) name##_4_joined(job);          \
        else if (V_UNROLLS && target == PX_U8 && windows == 3) name##_3(job);                                \
        else if (V_UNROLLS && target == PX_U8 && windows == 4) name##_4(job);                                \
        else name##_any(job);                                                                                \
    }
/* clang-format on */

/* Defines the kernel `name`, for pixels that fill a vector and so need no gather. */
#define PIXEL_KERNEL(name, arithmetic, source, target)                                                       \
    static void name(const px_two_tap *job) {                                                                \
        two_tap((variant){arithmetic, source, target, PX_PLAIN_PAIRS, 0, APART, false}, job);                \
    }

/* Float arithmetic from another type to float32 serves requantizing, labels and masks. */
GATHER_KERNEL(gather_fixed_u8, PX_FIXED, PX_U8, PX_U8, PX_PLAIN_PAIRS)
GATHER_KERNEL(gather_coarse_u8, PX_FIXED, PX_U8, PX_U8, PX_COARSE_PAIRS)
GATHER_KERNEL(gather_fixed_i8, PX_FIXED, PX_I8, PX_I8, PX_PLAIN_PAIRS)
GATHER_KERNEL(gather_opencv_u8, PX_OPENCV, PX_U8, PX_U8, PX_PLAIN_PAIRS)
GATHER_KERNEL(gather_u8_to_f32, PX_FLOAT, PX_U8, PX_F32, PX_PLAIN_PAIRS)
GATHER_KERNEL(gather_i8_to_f32, PX_FLOAT, PX_I8, PX_F32, PX_PLAIN_PAIRS)
GATHER_KERNEL(gather_i16_to_f32, PX_FLOAT, PX_I16, PX_F32, PX_PLAIN_PAIRS)
GATHER_KERNEL(gather_u16_to_f32, PX_FLOAT, PX_U16, PX_F32, PX_PLAIN_PAIRS)
GATHER_KERNEL(gather_f16_to_f32, PX_FLOAT, PX_F16, PX_F32, PX_PLAIN_PAIRS)
GATHER_KERNEL(gather_u16, PX_FLOAT, PX_U16, PX_U16, PX_PLAIN_PAIRS)
GATHER_KERNEL(gather_i16, PX_FLOAT, PX_I16, PX_I16, PX_PLAIN_PAIRS)
GATHER_KERNEL(gather_f16, PX_FLOAT, PX_F16, PX_F16, PX_PLAIN_PAIRS)
GATHER_KERNEL(gather_f32, PX_FLOAT, PX_F32, PX_F32, PX_PLAIN_PAIRS)
GATHER_KERNEL(gather_neighbours_f32, PX_FLOAT, PX_F32, PX_F32, PX_NEIGHBOURS)

PIXEL_KERNEL(pixels_fixed_u8, PX_FIXED, PX_U8, PX_U8)
PIXEL_KERNEL(pixels_fixed_i8, PX_FIXED, PX_I8, PX_I8)
PIXEL_KERNEL(pixels_opencv_u8, PX_OPENCV, PX_U8, PX_U8)
PIXEL_KERNEL(pixels_u8_to_f32, PX_FLOAT, PX_U8, PX_F32)
PIXEL_KERNEL(pixels_i8_to_f32, PX_FLOAT, PX_I8, PX_F32)
PIXEL_KERNEL(pixels_i16_to_f32, PX_FLOAT, PX_I16, PX_F32)
PIXEL_KERNEL(pixels_u16_to_f32, PX_FLOAT, PX_U16, PX_F32)
PIXEL_KERNEL(pixels_f16_to_f32, PX_FLOAT, PX_F16, PX_F32)
PIXEL_KERNEL(pixels_u16, PX_FLOAT, PX_U16, PX_U16)
PIXEL_KERNEL(pixels_i16, PX_FLOAT, PX_I16, PX_I16)
PIXEL_KERNEL(pixels_f16, PX_FLOAT, PX_F16, PX_F16)
PIXEL_KERNEL(pixels_f32, PX_FLOAT, PX_F32, PX_F32)

PX_NOINLINE void gather_lone_taps_1(const px_two_tap *job) {
    two_tap(gathering(PX_FIXED, PX_U8, PX_U8, PX_LONE_TAPS, ONE), job);
}

PX_NOINLINE void gather_lone_taps_2(const px_two_tap *job) {
    two_tap(gathering(PX_FIXED, PX_U8, PX_U8, PX_LONE_TAPS, TWO), job);
}

static void gather_any_u8(const px_two_tap *job) {
    if (JOINS_LONE_TAPS && job->gather->pairing == PX_LONE_TAPS)
        (job->gather->windows == 1 ? gather_lone_taps_1 : gather_lone_taps_2)(job);
    else
        (job->gather->pairing == PX_COARSE_PAIRS ? gather_coarse_u8 : gather_fixed_u8)(job);
}

static void gather_any_f32(const px_two_tap *job) {
    (job->gather->pairing == PX_NEIGHBOURS ? gather_neighbours_f32 : gather_f32)(job);
}

/* This is OpenCV's vertical pass by itself. It serves the few widths at which OpenCV's rounded horizontal
 * weights do not add up to one, which the two-tap kernels cannot take. */
static void opencv_rows(const px_taps *all_taps, const px_pass *whole_pass) {
    const px_taps taps = *all_taps;
    const px_pass pass = *whole_pass;
    FOR_OUTPUTS(o, to, from, count, taps, pass, {
        const char *next = source_line(&pass, taps.first[o] + count - 1);
        const int16_t *weights = (const int16_t *)taps.weights + 2 * o;
        FOR_VECTORS(at, vectors, part, pass.lanes, SHORTS, 1, OVERLAPPING_TAIL, {
            vec v =
                blend_opencv(load(from + 2 * at, V_BYTES, 2 * part), load(next + 2 * at, V_BYTES, 2 * part),
                             v_splat16(weights[0]), v_splat16(weights[1]));
            store(to + at, v_order2(v_pack_rounded(PX_U8, v, v, 2)), SHORTS, part);
        });
    });
}

static void install(px_kernels *table, px_arithmetic arithmetic, px_type source, px_type target,
                    px_two_tap_kernel *gathers, px_two_tap_kernel *pixels) {
    table->resample.two_tap_gather[arithmetic][source][target] = gathers;
    table->resample.two_tap_pixels[arithmetic][source][target] = pixels;
}

INSTALLER(two_tap) {
    install(table, PX_FIXED, PX_U8, PX_U8, gather_any_u8, pixels_fixed_u8);
    install(table, PX_FIXED, PX_I8, PX_I8, gather_fixed_i8, pixels_fixed_i8);
    install(table, PX_OPENCV, PX_U8, PX_U8, gather_opencv_u8, pixels_opencv_u8);
    install(table, PX_FLOAT, PX_U8, PX_F32, gather_u8_to_f32, pixels_u8_to_f32);
    install(table, PX_FLOAT, PX_I8, PX_F32, gather_i8_to_f32, pixels_i8_to_f32);
    install(table, PX_FLOAT, PX_I16, PX_F32, gather_i16_to_f32, pixels_i16_to_f32);
    install(table, PX_FLOAT, PX_U16, PX_F32, gather_u16_to_f32, pixels_u16_to_f32);
    install(table, PX_FLOAT, PX_F16, PX_F32, gather_f16_to_f32, pixels_f16_to_f32);
    install(table, PX_FLOAT, PX_U16, PX_U16, gather_u16, pixels_u16);
    install(table, PX_FLOAT, PX_I16, PX_I16, gather_i16, pixels_i16);
    install(table, PX_FLOAT, PX_F16, PX_F16, gather_f16, pixels_f16);
    install(table, PX_FLOAT, PX_F32, PX_F32, gather_any_f32, pixels_f32);
    table->resample.filter[PX_OPENCV][PX_I16][PX_U8] = opencv_rows;
    table->resample.join_windows = JOIN_WINDOWS;
}
