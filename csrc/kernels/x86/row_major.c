/* These AVX2 kernels filter with two taps on both axes. Sixteen registers cannot hold the tables of a column,
 * as generic/two_tap.h needs. So these walk along the rows instead, one group of output rows at a time, and
 * keep the filtered lower source row in scratch memory for the next group. */
#include "platform.h"

#if PX_X86_64
#include <immintrin.h>
#include <math.h>
#include <stdlib.h>

PX_BEGIN_TARGET(PX_AVX2_TARGET)
#include "simd/avx2.h"

#include "kernels/pairs.h"

/* Tables of this size leave room in the first-level cache for the rows that pass through it. */
enum { CACHED_TABLE_BYTES = 12288 };

/* A group is the output rows that have the same first source row. */
typedef struct {
    const px_row_step *steps;
    size_t count;
    uint32_t flags; /* These are its first step's flags, with PX_ONE_TAP if any step has that. */
    const char *upper, *lower;
    char *target, *kept;
    ptrdiff_t target_stride;
    const char *next_upper, *next_lower; /* The next group's source rows are prefetched. */
} group;

/* Where the horizontal taps come from: a px_gather, or a px_period of PX_LONGEST_PERIOD bytes, or a
 * shorter one. */
typedef enum { TABLES, WHOLE_PERIODS, SHORT_PERIODS } tap_source;

/* What the loop over one group is compiled for. The group reads one source row, or filters two, or finds
 * the upper one kept by the group before. */
typedef struct {
    tap_source taps;
    enum { UPPER_ALONE, BOTH_NEW, UPPER_KEPT } rows;
    bool keeps;      /* The lower row is stored for the next group. */
    int output_rows; /* This is 0 if the number is not a constant. */
} group_kind;

/* Two vectors of each source row after the horizontal pass, which make one step along the row. */
typedef struct {
    vec upper[2], lower[2];
} filtered;

/* The taps of one vector, in both source rows. */
typedef struct {
    vec upper[2], lower[2];
} taps;

PX_INLINE taps gather_taps(variant kind, group_kind s, column *c, const group *g) {
    taps t;
    if (s.rows == BOTH_NEW)
        EACH(i, gathers_per_vector(kind))
            EACH(w, kind.windows) V_OPAQUE(V_REGISTER(c->shuffles[i][w]));
    if (s.rows != UPPER_KEPT) gather_row(kind, t.upper, c, gathers_per_vector(kind), g->upper);
    if (s.rows != UPPER_ALONE) gather_row(kind, t.lower, c, gathers_per_vector(kind), g->lower);
    return t;
}

/* Prefetches the next group's rows. Reading only one or two rows at a time does not use all the memory
 * bandwidth of an Intel core. */
PX_INLINE void fetch_next_group(group_kind s, const group *g, size_t at) {
    if (s.rows != UPPER_KEPT) fetch_ahead(g->next_upper, PX_CACHE_LINE, at);
    if (s.rows != UPPER_ALONE) fetch_ahead(g->next_lower, PX_CACHE_LINE, at);
}

PX_INLINE taps gather_vector(variant kind, group_kind s, const px_gather *gather, size_t vector, int k,
                             const group *g) {
    column c;
    load_tables(kind, &c, gather, vector + (size_t)k, 1);
    /* A step of two vectors reads about one cache line for each window, and prefetches as many. They are
     * spread evenly over the step's four 16-byte quarters, which for integer types lie in the order that
     * packing needs. */
    const int lines = kind.windows * (kind.pairing == PX_NEIGHBOURS ? 2 : 1);
    EACH(half, 2) {
        const int quarter = px_is_float(kind.source) ? 2 * k + half : 2 * half + k;
        if (lines > 2 || quarter * lines % 4 == 0) fetch_next_group(s, g, (size_t)c.offsets[0][0][half]);
    }
    return gather_taps(kind, s, &c, g);
}

PX_INLINE vec filter_taps(variant kind, const column *c, const vec gathers[2]) {
    return kind.arithmetic == PX_FLOAT ? sample_floats(kind, c, gathers, 0, NULL)
                                       : blend_pairs(kind, gathers[0], c->weights[0][0]);
}

PX_INLINE void filter_vector(variant kind, group_kind s, filtered *v, int k, column *c, taps t, char *kept) {
    if (s.rows == BOTH_NEW)
        EACH(i, 1 + (kind.arithmetic == PX_FLOAT)) V_OPAQUE(V_REGISTER(c->weights[0][i]));
    v->upper[k] = s.rows == UPPER_KEPT ? v_load(kept + k * V_BYTES) : filter_taps(kind, c, t.upper);
    V_OPAQUE(V_REGISTER(v->upper[k]));
    if (s.rows != UPPER_ALONE) v->lower[k] = filter_taps(kind, c, t.lower);
    if (s.keeps) v_store(kept + k * V_BYTES, v->lower[k]);
}

/* The compiler knows that no store can change these local copies, so their weights stay in registers. */
PX_INLINE void copy_steps(group_kind s, px_row_step held[2], const group *g) {
    EACH(o, s.output_rows) held[o] = g->steps[o], held[o].flags = 0;
}

PX_INLINE void walk_gathered(variant kind, group_kind s, const group g, const px_gather gather) {
    const size_t lanes = 2 * vector_lanes(kind), last = gather.length - lanes;
    px_row_step held[2];
    copy_steps(s, held, &g);
    PX_REQUIRE(gather.length >= lanes);
    /* Each step's taps are gathered during the step before, so that the arithmetic does not wait for their
     * loads. */
    taps next[2] = {gather_vector(kind, s, &gather, 0, 0, &g), gather_vector(kind, s, &gather, 0, 1, &g)};
    for (size_t at = 0, vector = 0;; at += lanes, vector += 2) {
        filtered v;
        column c;
        load_tables(kind, &c, &gather, vector, 1),
            filter_vector(kind, s, &v, 0, &c, next[0], g.kept + vector * V_BYTES);
        load_tables(kind, &c, &gather, vector + 1, 1),
            filter_vector(kind, s, &v, 1, &c, next[1], g.kept + vector * V_BYTES);
        if (at < last) {
            next[0] = gather_vector(kind, s, &gather, vector + 2, 0, &g);
            next[1] = gather_vector(kind, s, &gather, vector + 2, 1, &g);
        }
        if (s.rows != UPPER_ALONE) prepare_blend(kind, v.upper, v.lower, v.lower, 2);
        char *to = g.target + PX_MIN(at, last) * px_width(kind.target);
        for (size_t o = 0; o < (s.output_rows ? (size_t)s.output_rows : g.count);
             o++, to += g.target_stride) {
            blend_rows(kind, to, s.output_rows ? held + o : g.steps + o, v.upper,
                       s.rows == UPPER_ALONE ? NULL : v.lower, 2, 0);
            /* Enlarging is mostly bound by its writes. */
            if (kind.target == PX_F32 || s.rows == UPPER_KEPT)
                fetch_ahead(to, lanes * px_width(kind.target), g.count * (size_t)g.target_stride);
        }
        if (at >= last) return;
    }
}

/* Gathers four periods. Each vector takes two that are two apart, so that packing the vectors puts all
 * four in order. */
PX_INLINE void gather_periods(variant kind, group_kind s, taps t[2], column *c, group g, size_t from,
                              int32_t advance) {
    g.upper += from, g.lower += from;
    fetch_next_group(s, &g, from);
    EACH(k, 2) {
        c->offsets[0][0][0] = k * advance, c->offsets[0][0][1] = (k + 2) * advance;
        t[k] = gather_taps(kind, s, c, &g);
    }
}

/* `squeeze` closes the gaps that short periods leave. */
PX_INLINE void store_periods(group_kind s, char *to, const vec v[2], size_t period, vec squeeze,
                             bool at_end) {
    vec bytes = v_pack_rounded(PX_U8, v[0], v[1], PX_MIDDLE_BITS);
    if (s.taps == WHOLE_PERIODS) {
        v_store(to, bytes);
        return;
    }
    bytes = _mm256_shuffle_epi8(bytes, squeeze);
    v_store_half(to, bytes);
    store(to + 2 * period, v_second_half(bytes), V_BYTES / 2, at_end ? 2 * period : 0);
}

PX_INLINE void finish_periods(variant kind, group_kind s, const group *g, const px_row_step *steps,
                              filtered v, size_t at, size_t period, vec squeeze, bool at_end) {
    if (s.rows != UPPER_ALONE) prepare_blend(kind, v.upper, v.lower, v.lower, 2);
    char *to = g->target + at;
    for (size_t o = 0; o < (s.output_rows ? (size_t)s.output_rows : g->count); o++, to += g->target_stride) {
        vec blended[2];
        blend(kind, blended, steps + o, v.upper, s.rows == UPPER_ALONE ? NULL : v.lower, 2);
        store_periods(s, to, blended, period, squeeze, at_end);
    }
}

PX_INLINE void walk_periods(variant kind, group_kind s, group g, const px_period *period) {
    const px_period p = *period;
    const size_t lanes = 4 * p.bytes, last = p.length - lanes;
    const vec squeeze = v_load_blocks((const char *)period->squeeze, 0);
    px_row_step held[2];
    copy_steps(s, held, &g);
    const px_row_step *steps = s.output_rows ? held : g.steps;
    column c;
    c.shuffles[0][0] = v_load_blocks((const char *)period->shuffle, 0);
    c.weights[0][0] = v_load_blocks((const char *)period->weights, 0);
    taps t[2];
    filtered v;
    size_t at = 0, from = 0;
    gather_periods(kind, s, t, &c, g, from, p.advance);
    for (; at + 2 * lanes <= last; at += lanes, g.kept += 2 * V_BYTES) {
        EACH(k, 2) filter_vector(kind, s, &v, k, &c, t[k], g.kept);
        gather_periods(kind, s, t, &c, g, from += 4 * (size_t)p.advance, p.advance);
        finish_periods(kind, s, &g, steps, v, at, p.bytes, squeeze, false);
    }
    /* The last windows end with their periods, so as not to pass the row's end. */
    c.shuffles[0][0] = _mm256_add_epi8(c.shuffles[0][0], v_splat(1, p.slack));
    for (; at < p.length; at += lanes, from += 4 * (size_t)p.advance, g.kept += 2 * V_BYTES) {
        gather_periods(kind, s, t, &c, g, PX_MIN(from, p.last_step) - p.slack, p.advance);
        EACH(k, 2) filter_vector(kind, s, &v, k, &c, t[k], g.kept);
        finish_periods(kind, s, &g, steps, v, PX_MIN(at, last), p.bytes, squeeze, at + lanes > last);
    }
}

/* Moves `g` on to the next group, or to the first if its count is 0. It returns false past the last group. */
PX_INLINE bool next_group(group *g, const px_two_tap *job) {
    const px_row_step *const end = job->steps + job->bottom;
    const bool follows = g->count || job->follows;
    g->steps += g->count, g->target += (ptrdiff_t)g->count * g->target_stride;
    if (g->steps == end) return false;
    g->flags = g->steps->flags & (follows ? ~0u : ~(uint32_t)PX_CARRIED);
    for (g->count = 1; g->steps + g->count < end && g->steps[g->count].flags & PX_SAME_GROUP; g->count++)
        g->flags |= g->steps[g->count].flags & PX_ONE_TAP;
    g->upper = job->source + g->steps->first * job->source_stride, g->lower = g->upper + job->source_stride;
    g->next_upper = job->source + g->steps[g->count].first * job->source_stride;
    g->next_lower = (const char *)((uintptr_t)g->next_upper + (uintptr_t)job->source_stride);
    return true;
}

/* Enlarging takes a long row in parts, so that a part's tables stay in cache from one group to the next.
 * Shrinking is limited by reading its source instead, which streams best in whole rows. */
static void walk_in_parts(px_two_tap_kernel *kernel, variant kind, const px_two_tap *whole) {
    const px_gather *all = whole->gather;
    const size_t lanes = 2 * vector_lanes(kind), steps = px_divide_up(all->length, lanes);
    /* A step has this many vectors of shuffles, and of weights. */
    const size_t shuffles = 2 * (size_t)(gathers_per_vector(kind) * all->windows),
                 weights = kind.arithmetic == PX_FLOAT ? 4 : 2;
    const size_t last = whole->bottom - 1,
                 rows_passed = (size_t)abs(whole->steps[last].first - whole->steps[whole->top].first);
    const bool enlarges = rows_passed < last - whole->top;
    const size_t parts =
        enlarges ? px_divide_up(steps * (shuffles + weights) * V_BYTES, CACHED_TABLE_BYTES) : 1;
    px_gather gather = *all;
    px_two_tap job = *whole;
    job.gather = &gather;
    for (size_t part = 0; part < parts; part++) {
        const size_t done = px_share(steps, part, parts), count = px_share(steps, part + 1, parts) - done;
        gather.length = PX_MIN(count * lanes, all->length - done * lanes);
        kernel(&job);
        gather.shuffles += count * shuffles * V_BYTES, gather.offsets += count * shuffles * GATHER_GROUPS;
        gather.weights = (char *)gather.weights + count * weights * V_BYTES;
        job.kept += count * 2 * V_BYTES, job.target += gather.length * px_width(kind.target);
    }
}

/* Defines the kernel `name`, which calls `walk` on each group with the group's kind as a constant. The
 * last arguments are the fields of its `variant`. */
#define KERNEL(name, walk, tables, from, ...)                                                                \
    PX_NOINLINE void name(const px_two_tap *job) {                                                           \
        const variant kind = {__VA_ARGS__, true};                                                            \
        group g = {.steps = job->steps + job->top,                                                           \
                   .target = job->target,                                                                    \
                   .kept = job->kept,                                                                        \
                   .target_stride = job->target_stride};                                                     \
        while (next_group(&g, job)) {                                                                        \
            const bool carried = g.flags & PX_CARRIED, floats = kind.arithmetic == PX_FLOAT;                 \
            /* In floats a second tap with a weight of zero still turns an infinite sample into NaN, so a    \
             * group with a one-tap output takes the general loop. */                                        \
            const size_t rows = floats && g.flags & PX_ONE_TAP ? 0 : g.count;                                \
            if (!(g.flags & PX_HAS_LOWER))                                                                   \
                walk(kind, (group_kind){from, UPPER_ALONE, false, 0}, g, tables);                            \
            else if (!floats && !carried && rows == 1 && !(g.steps[1].flags & PX_CARRIED))                   \
                walk(kind, (group_kind){from, BOTH_NEW, false, 1}, g, tables);                               \
            else if (!carried && rows == 1)                                                                  \
                walk(kind, (group_kind){from, BOTH_NEW, true, 1}, g, tables);                                \
            else if (!carried)                                                                               \
                walk(kind, (group_kind){from, BOTH_NEW, true, 0}, g, tables);                                \
            else if (rows == 1)                                                                              \
                walk(kind, (group_kind){from, UPPER_KEPT, true, 1}, g, tables);                              \
            else if (rows == 2)                                                                              \
                walk(kind, (group_kind){from, UPPER_KEPT, true, 2}, g, tables);                              \
            else                                                                                             \
                walk(kind, (group_kind){from, UPPER_KEPT, true, 0}, g, tables);                              \
        }                                                                                                    \
    }
/* Defines the kernel `name`, and those that it chooses among by the number of windows: name_1 to name_3,
 * and name_more. */
#define GATHERED(name, arithmetic, source, target, pairing)                                                  \
    KERNEL(name##_1, walk_gathered, *job->gather, TABLES, arithmetic, source, target, pairing, 1, APART)     \
    KERNEL(name##_2, walk_gathered, *job->gather, TABLES, arithmetic, source, target, pairing, 2, APART)     \
    KERNEL(name##_3, walk_gathered, *job->gather, TABLES, arithmetic, source, target, pairing, 3, APART)     \
    KERNEL(name##_more, walk_gathered, *job->gather, TABLES, arithmetic, source, target, pairing,            \
           2 + (arithmetic != PX_FLOAT), AND_MORE)                                                           \
    static void name(const px_two_tap *job) {                                                                \
        const int windows = job->gather->windows;                                                            \
        walk_in_parts(windows == 1                             ? name##_1                                    \
                      : windows == 2                           ? name##_2                                    \
                      : arithmetic != PX_FLOAT && windows == 3 ? name##_3                                    \
                                                               : name##_more,                                \
                      (variant){arithmetic, source, target, pairing, 0, APART, true}, job);                  \
    }
GATHERED(plain_u8, PX_FIXED, PX_U8, PX_U8, PX_PLAIN_PAIRS)
GATHERED(coarse_u8, PX_FIXED, PX_U8, PX_U8, PX_COARSE_PAIRS)
GATHERED(opencv, PX_OPENCV, PX_U8, PX_U8, PX_PLAIN_PAIRS)
GATHERED(float_u16, PX_FLOAT, PX_U16, PX_U16, PX_PLAIN_PAIRS)
GATHERED(float_i16, PX_FLOAT, PX_I16, PX_I16, PX_PLAIN_PAIRS)
GATHERED(float_f16, PX_FLOAT, PX_F16, PX_F16, PX_PLAIN_PAIRS)
GATHERED(plain_f32, PX_FLOAT, PX_F32, PX_F32, PX_PLAIN_PAIRS)
GATHERED(neighbours, PX_FLOAT, PX_F32, PX_F32, PX_NEIGHBOURS)

KERNEL(whole_periods, walk_periods, job->period, WHOLE_PERIODS, PX_FIXED, PX_U8, PX_U8, PX_COARSE_PAIRS, 1,
       APART)
KERNEL(short_periods, walk_periods, job->period, SHORT_PERIODS, PX_FIXED, PX_U8, PX_U8, PX_COARSE_PAIRS, 1,
       APART)

static void fixed_u8(const px_two_tap *job) {
    if (job->gather)
        (job->gather->pairing == PX_COARSE_PAIRS ? coarse_u8 : plain_u8)(job);
    else
        (job->period->bytes == PX_LONGEST_PERIOD ? whole_periods : short_periods)(job);
}

static void float_f32(const px_two_tap *job) {
    (job->gather->pairing == PX_NEIGHBOURS ? neighbours : plain_f32)(job);
}

void px_install_avx2_row_major(px_kernels *table) {
    table->resample.row_major[PX_FIXED][PX_U8][PX_U8] = fixed_u8;
    table->resample.row_major[PX_OPENCV][PX_U8][PX_U8] = opencv;
    table->resample.row_major[PX_FLOAT][PX_U16][PX_U16] = float_u16;
    table->resample.row_major[PX_FLOAT][PX_I16][PX_I16] = float_i16;
    table->resample.row_major[PX_FLOAT][PX_F16][PX_F16] = float_f16;
    table->resample.row_major[PX_FLOAT][PX_F32][PX_F32] = float_f32;
}
PX_END_TARGET
#endif
