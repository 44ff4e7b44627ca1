/* Two taps on both axes, in one pass. A column of vectors is walked down a few rows with its tables, and the
 * two source rows that it last filtered, in registers. */
#include "kernels/pairs.h"

enum { NEARBY_BYTES = 8192 };

/* A few output rows. */
typedef struct {
    const px_row_step *steps, *end;
    const char *source;
    char *target;
    ptrdiff_t source_stride, target_stride;
    size_t target_ahead;
} descent;

/* Makes the outputs of a group, and moves `d` past them. False at its end. */
PX_INLINE bool finish_group(variant b, descent *d, vec upper[], vec second[], int vectors, size_t part) {
    do {
        EACH(k, HIDES_ROWS_EARLY ? 0 : vectors) {
            V_OPAQUE(V_REGISTER(upper[k]));
            if (second) V_OPAQUE(V_REGISTER(second[k]));
        }
        blend_rows(b, d->target, d->steps, upper, second, vectors, part);
        fetch_ahead(d->target, (size_t)vectors * vector_lanes(b) * px_width(b.target), d->target_ahead);
        d->target += d->target_stride;
        if (++d->steps == d->end) return false;
    } while (d->steps->flags & PX_SAME_GROUP);
    return true;
}

PX_INLINE void descend(variant b, descent d, const column *c, size_t at, int vectors, size_t part) {
    d.target += at * px_width(b.target);
    for (;;) {
        const char *row = d.source + d.steps->first * d.source_stride;
        vec upper[4], lower[4], second[4];
        sample_row(b, upper, c, vectors, row);
        for (;;) {
            if (!(d.steps->flags & PX_HAS_LOWER)) {
                if (!finish_group(b, &d, upper, NULL, vectors, part)) return;
                break;
            }
            row += d.source_stride;
            V_OPAQUE("+r"(row));
            sample_row(b, lower, c, vectors, row);
            relate_rows(b, upper, second, lower, vectors);
            if (!finish_group(b, &d, upper, b.arithmetic == PX_FIXED ? second : lower, vectors, part)) return;
            if (!(d.steps->flags & PX_CARRIED)) break;
            /* Shrinking seldom carries a row, and GCC would spill to keep it, so it is made again. */
            const bool rebuilt = V_BYTES == 64 && b.arithmetic == PX_FIXED && b.windows == 2;
            EACH(k, vectors) upper[k] = rebuilt ? v_sub(2, upper[k], second[k]) : lower[k];
        }
    }
}

PX_INLINE void descend_gathered(variant b, const descent d, const px_gather *gather) {
    column c;
    size_t vector = 0;
    /* Four vectors save a tenth to a fifth over two, but need 32 registers, which AVX2 lacks. */
    FOR_VECTORS(at, vectors, part, gather->length, vector_lanes(b),
                V_BYTES != 32 && (b.reach == JOINED || b.windows * gathers_per_vector(b) <= 2) ? 4 : 2,
                OVERLAPPING_TAIL, {
                    hold_tables(b, &c, gather, vector, vectors);
                    descend(b, d, &c, at, vectors, part);
                    vector += (size_t)vectors;
                });
}

PX_INLINE void descend_pixels(variant b, const descent d, const px_two_tap *job) {
    const size_t channels = job->channels, in = px_width(b.source);
    const bool floats = b.arithmetic == PX_FLOAT;
    const px_row_step *step = job->x_steps + job->left, *end = job->x_steps + job->right;
    const int32_t origin = job->origin;
    column c;
    for (size_t done = 0; step < end; step++, done += channels) {
        const size_t first = (size_t)(step->first - origin) * channels;
        const size_t to_second = step->flags & PX_ONE_TAP ? 0 : channels * in;
        EACH(t, 2) {
            const vec weight = v_splat(4, step->weights[floats ? t : 1]);
            EACH(k, 4) c.weights[k][t] = b.arithmetic == PX_OPENCV ? v_sub(2, v_zero(), weight) : weight;
        }
        FOR_VECTORS(at, vectors, part, channels, floats ? FLOATS : V_BYTES, floats ? 4 : 2, OVERLAPPING_TAIL,
                    {
                        c.left = (ptrdiff_t)((first + at) * in), c.right = c.left + (ptrdiff_t)to_second;
                        if (!part) descend(b, d, &c, done + at, floats ? vectors : 2 * vectors, 0);
                    });
    }
}

/* Rows shorter than a window are read from a copy. */
typedef struct {
    px_row_step steps[PX_LONGEST_DESCENT];
    char rows[2 * PX_LONGEST_DESCENT][V_BYTES];
} padded_descent;

PX_NOINLINE descent pad_rows(padded_descent *padded, descent d, size_t bytes) {
    const size_t count = (size_t)(d.end - d.steps);
    memcpy(padded->steps, d.steps, count * sizeof *d.steps);
    for (size_t i = 0; i < count; i++) {
        padded->steps[i].first = 2 * (int32_t)i, padded->steps[i].flags &= ~(uint32_t)PX_CARRIED;
        if (i && d.steps[i].flags & PX_SAME_GROUP) continue;
        EACH(t, d.steps[i].flags & PX_HAS_LOWER ? 2 : 1)
            v_store(padded->rows[2 * i + t],
                    v_load_part(d.source + (d.steps[i].first + t) * d.source_stride, bytes));
    }
    d.steps = padded->steps, d.end = d.steps + count, d.source = padded->rows[0], d.source_stride = V_BYTES;
    return d;
}

/* Short rows are fetched a descent ahead; long ones would leave the cache before their turn. Rows after the
 * job's may be another thread's, which would have to take them back from this core's cache. */
PX_INLINE size_t target_ahead(const px_two_tap *job, size_t bottom) {
    const size_t stride = (size_t)job->target_stride, rows = PX_MIN(job->descent, job->bottom - bottom);
    return stride <= NEARBY_BYTES && rows ? rows * stride : TAP_AHEAD;
}

PX_INLINE void two_tap(variant b, const px_two_tap *job) {
    const bool padded = b.windows && (ptrdiff_t)job->gather->source_bytes < V_WINDOW_READ;
    padded_descent copy;
    PX_REQUIRE(job->descent >= 1 && job->descent <= PX_LONGEST_DESCENT);
    for (size_t top = job->top; top < job->bottom; top += job->descent) {
        const size_t bottom = PX_MIN(top + job->descent, job->bottom);
        descent d = {.steps = job->steps + top,
                     .end = job->steps + bottom,
                     .source = job->source,
                     .target = job->target + (ptrdiff_t)(top - job->top) * job->target_stride,
                     .source_stride = job->source_stride,
                     .target_stride = job->target_stride,
                     .target_ahead = target_ahead(job, bottom)};
        if (padded) d = pad_rows(&copy, d, job->gather->source_bytes);
        if (b.windows)
            descend_gathered(b, d, job->gather);
        else
            descend_pixels(b, d, job);
    }
}

/* Each variant is a function of its own, which compiles faster, and leaves it all the registers. */
#define VARIANT(name, ...)                                                                                   \
    PX_NOINLINE void name(const px_two_tap *job) { two_tap((variant){__VA_ARGS__, false}, job); }
#define JOINS(arithmetic) (V_JOINS_WINDOWS && arithmetic != PX_FLOAT)
/* Only uint8, which cameras shrink most, has variants for just three and four windows. */
#define GATHERED(name, arithmetic, source, target, pairing)                                                  \
    VARIANT(name##_1, arithmetic, source, target, pairing, 1, JOINS(arithmetic) ? JOINED : APART)            \
    VARIANT(name##_2, arithmetic, source, target, pairing, 2, JOINS(arithmetic) ? JOINED : APART)            \
    VARIANT(name##_3, arithmetic, source, target, pairing, 3, APART)                                         \
    VARIANT(name##_4, arithmetic, source, target, pairing, 4, APART)                                         \
    VARIANT(name##_joined_4, arithmetic, source, target, pairing, 4, JOINED)                                 \
    VARIANT(name##_more, arithmetic, source, target, pairing, V_UNROLLS ? 3 : 1, AND_MORE)                   \
    static void name(const px_two_tap *job) {                                                                \
        const int windows = V_UNROLLS ? job->gather->windows : 0;                                            \
        PX_REQUIRE(!JOINS(arithmetic) || job->gather->joined || windows >= PX_FEWEST_UNJOINED);              \
        (windows == 1                                                       ? name##_1                       \
         : windows == 2                                                     ? name##_2                       \
         : V_JOINS_WINDOWS == 4 && JOINS(arithmetic) && job->gather->joined ? name##_joined_4                \
         : target == PX_U8 && windows == 3                                  ? name##_3                       \
         : target == PX_U8 && windows == 4                                  ? name##_4                       \
                                                                            : name##_more)(job);             \
    }
/* `other` takes the gathers that are not of plain pairs. */
#define TWO_TAP(name, arithmetic, source, target, other)                                                     \
    VARIANT(name##_wide, arithmetic, source, target, PX_PLAIN_PAIRS, 0, APART)                               \
    GATHERED(name##_plain, arithmetic, source, target, PX_PLAIN_PAIRS)                                       \
    static void name(const px_two_tap *job) {                                                                \
        (!job->gather ? name##_wide : job->gather->pairing == PX_PLAIN_PAIRS ? name##_plain : other)(job);   \
    }
#define PLAIN(name, arithmetic, source, target) TWO_TAP(name, arithmetic, source, target, name##_plain)

GATHERED(coarse_u8, PX_FIXED, PX_U8, PX_U8, PX_COARSE_PAIRS)
TWO_TAP(fixed_u8, PX_FIXED, PX_U8, PX_U8, coarse_u8)
PLAIN(fixed_i8, PX_FIXED, PX_I8, PX_I8)
PLAIN(opencv, PX_OPENCV, PX_U8, PX_U8)
/* Float arithmetic takes bytes only to requantize them, and may take int16 for that too. */
PLAIN(unrounded_u8, PX_FLOAT, PX_U8, PX_F32)
PLAIN(unrounded_i8, PX_FLOAT, PX_I8, PX_F32)
PLAIN(unrounded_i16, PX_FLOAT, PX_I16, PX_F32)
PLAIN(float_u16, PX_FLOAT, PX_U16, PX_U16)
PLAIN(float_i16, PX_FLOAT, PX_I16, PX_I16)
PLAIN(float_f16, PX_FLOAT, PX_F16, PX_F16)
GATHERED(neighbours, PX_FLOAT, PX_F32, PX_F32, PX_NEIGHBOURS)
TWO_TAP(float_f32, PX_FLOAT, PX_F32, PX_F32, neighbours)

/* OpenCV's vertical pass alone, for the few widths at which its horizontal weights do not add up to one. */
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

INSTALLER(two_tap) {
    px_two_tap_kernel *(*fixed)[PX_FILTERED_TYPES] = table->resample.two_tap[PX_FIXED],
                      *(*floats)[PX_FILTERED_TYPES] = table->resample.two_tap[PX_FLOAT];
    fixed[PX_U8][PX_U8] = fixed_u8, fixed[PX_I8][PX_I8] = fixed_i8;
    floats[PX_U8][PX_F32] = unrounded_u8, floats[PX_I8][PX_F32] = unrounded_i8;
    floats[PX_I16][PX_F32] = unrounded_i16, floats[PX_U16][PX_U16] = float_u16;
    floats[PX_I16][PX_I16] = float_i16, floats[PX_F16][PX_F16] = float_f16,
    floats[PX_F32][PX_F32] = float_f32;
    table->resample.two_tap[PX_OPENCV][PX_U8][PX_U8] = opencv;
    table->resample.filter[PX_OPENCV][PX_I16][PX_U8] = opencv_rows;
    table->resample.join_windows = JOIN_WINDOWS;
}
