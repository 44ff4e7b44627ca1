/* These kernels rearrange the pixels of a row: narrow pixels by table lookups, and wide ones by plain
 * copies. */
#include "kernels/lanes.h"
#include "platform.h"

/* Covers the wanted source positions with windows, greedily: each starts at the lowest position that no
 * earlier window reached. */
static bool fit_windows(const px_gather *gather, const int32_t *positions) {
    enum { VECTORS = V_GATHER_BYTES / FLOATS };
    const px_gather g = *gather;
    const int32_t last_start = PX_MAX((int32_t)g.source_bytes - V_WINDOW_READ, 0);
    const vec none = v_splat32(PX_GATHER_ZERO);
    for (size_t group = 0; group < g.vectors * GATHER_GROUPS; group++) {
        vec left[4], lowest = none, picks[4];
        EACH(k, VECTORS) {
            left[k] = v_load(positions + group * V_GATHER_BYTES + k * FLOATS);
            lowest = v_min(PX_I32, lowest, left[k]);
        }
        size_t slot = group / GATHER_GROUPS * (size_t)g.windows * GATHER_GROUPS + group % GATHER_GROUPS;
        for (int window = 0; window < g.windows; window++, slot += GATHER_GROUPS) {
            const int32_t least = v_least32(lowest);
            const vec start =
                v_splat32(g.offsets[slot] = least == PX_GATHER_ZERO ? 0 : PX_MIN(least, last_start));
            lowest = none;
            EACH(k, VECTORS) {
                const vec distance = v_sub(4, left[k], start);
                const vmask reached = v_equal32(v_and(distance, v_splat32(V_WINDOW - 1)), distance);
                picks[k] = v_select(reached, distance, v_splat32(128)),
                left[k] = v_select(reached, none, left[k]);
                lowest = v_min(PX_I32, lowest, left[k]);
            }
            EACH(k, VECTORS == 4 ? 1 : VECTORS)
                store_integers(PX_U8, (char *)g.shuffles + slot * V_GATHER_BYTES + k * FLOATS, picks + k,
                               VECTORS == 4 ? 4 : 1, 0);
        }
        if (v_any(v_xor(lowest, none))) return false;
    }
    return true;
}

/* Two rows are gathered together, so that they share the loads of the tables. `later` holds the rows to
 * prefetch, and `shuffles` and `offsets` advance through the tables. `same` says that both target rows come
 * from one source row. */
typedef struct {
    const char *sources[2], *later[2];
    char *targets[2];
    const uint8_t *shuffles;
    const int32_t *offsets;

    bool same;
} row_pair;

/* An odd last row is gathered twice. Rows shorter than a window are read from a copy in `padded`. */
PX_INLINE row_pair row_pair_at(const px_gather *g, const px_rows *rows, size_t row, char padded[2][V_BYTES]) {
    row_pair pair;
    pair.shuffles = g->shuffles, pair.offsets = g->offsets;
    EACH(r, 2) {
        const size_t nth = PX_MIN(row + r, rows->count - 1);
        pair.sources[r] = px_source_row(rows, nth);
        pair.later[r] = px_source_row(rows, PX_MIN(row + r + 2, rows->count + rows->following - 1));
        pair.targets[r] = rows->target + (ptrdiff_t)nth * rows->target_stride;
    }
    pair.same = pair.sources[0] == pair.sources[1];
    for (int r = 0; r < 2 && (ptrdiff_t)g->source_bytes < V_WINDOW_READ; r++) {
        v_store(padded[r], v_load_part(pair.sources[r], g->source_bytes));
        pair.sources[r] = padded[r];
    }
    return pair;
}

PX_INLINE void gather_window(vec v[2], row_pair *pair, bool first, int rows, bool fetches) {
    const vec shuffle = v_load(pair->shuffles);
    EACH(r, rows) {
        v[r] = v_gather(first, first ? v_zero() : v[r], pair->sources[r], pair->offsets, shuffle);
        if (fetches) fetch_ahead(pair->later[r] + pair->offsets[0], V_BYTES, 0);
    }
    pair->shuffles += V_BYTES, pair->offsets += GATHER_GROUPS;
}

/* Gathers the next vector of one or both rows. */
PX_INLINE void gather_next(vec v[2], row_pair *pair, int windows, int rows, bool fetches) {
    gather_window(v, pair, true, rows, fetches);
    for (int window = 1; window < windows; window++) gather_window(v, pair, false, rows, true);
}

/* With one window, only the first vector of a step prefetches, since the others read the same cache line. */
PX_INLINE void gather_pair(row_pair pair, size_t length, int windows, int distinct) {
    vec v[2];
    FOR_VECTORS(at, vectors, part, length, V_BYTES, V_BYTES == 32 ? 2 : 1, OVERLAPPING_TAIL, {
        EACH(k, vectors) {
            gather_next(v, &pair, windows, distinct, k == 0 || windows > 1);
            EACH(r, 2) store(pair.targets[r] + at + k * V_BYTES, v[r % distinct], V_BYTES, part);
        }
        EACH(r, 2) fetch_ahead(pair.targets[r] + at, (size_t)vectors * V_BYTES, COPY_AHEAD);
    });
}

PX_INLINE void gather_with(int windows, const px_gather g, const px_rows rows) {
    char padded[2][V_BYTES];
    for (size_t row = 0; row < rows.count; row += 2) {
        const row_pair pair = row_pair_at(&g, &rows, row, padded);
        if (pair.same)
            gather_pair(pair, g.length, windows, 1);
        else
            gather_pair(pair, g.length, windows, 2);
    }
}

static void gather_rows(const px_gather *gather, const px_rows *rows) {
    PX_REQUIRE(gather->windows >= 1 && gather->vectors == px_divide_up(gather->length, V_BYTES));
    switch (V_UNROLLS ? gather->windows : 0) {
    case 1: gather_with(1, *gather, *rows); break;
    case 2: gather_with(2, *gather, *rows); break;
    case 3: gather_with(3, *gather, *rows); break;
    default: gather_with(gather->windows, *gather, *rows);
    }
}

/* Makes one step of a px_shuffle, and touches no byte beyond its pixels. */
PX_INLINE void shuffle_exactly(const px_shuffle *s, vec indices, char *to, const char *from) {
    static const int32_t offsets[GATHER_GROUPS] = {0};
    char window[V_BYTES];
    v_store(window, load(from, V_BYTES, s->source_bytes % V_BYTES));
    const size_t bytes = s->pixels * s->pixel_bytes;
    store(to, v_gather(true, v_zero(), window, offsets, indices), V_BYTES, bytes % V_BYTES);
}

/* Makes `vectors` vectors of steps. Each store passes the end of its pixels, and the next one mends that. */
PX_INLINE void shuffle_vectors(int vectors, vec indices, char **to, size_t to_step, const char **from,
                               ptrdiff_t from_step) {
    int32_t offsets[GATHER_GROUPS];
    EACH(group, GATHER_GROUPS) offsets[group] = group * (int32_t)from_step;
    vec v[4];
    EACH(k, vectors) v[k] = v_gather(true, v_zero(), *from + k * GATHER_GROUPS * from_step, offsets, indices);
    EACH(k, vectors)
        EACH(group, GATHER_GROUPS) {
            char *step = *to + (size_t)(k * GATHER_GROUPS + group) * to_step;
            GATHER_GROUPS > 1 ? v_store_block(step, v[k], group) : v_store(step, v[k]);
        }
    *to += (size_t)vectors * GATHER_GROUPS * to_step, *from += vectors * GATHER_GROUPS * from_step;
}

static void shuffle_pixels(const px_shuffle *shuffle, const px_rows *row_set, size_t pixels) {
    enum { VECTORS = PX_CACHE_LINE / V_BYTES, STEPS = VECTORS * GATHER_GROUPS };
    const px_shuffle s = *shuffle;
    const px_rows rows = *row_set;
    const vec indices = GATHER_GROUPS > 1 ? v_load_blocks((const char *)s.indices, 0) : v_load(s.indices);
    const size_t to_step = s.pixels * s.pixel_bytes;
    const ptrdiff_t from_step = (ptrdiff_t)s.pixels * s.pixel_stride;
    PX_REQUIRE(pixels >= s.pixels && s.pixel_stride);
    /* A whole load and a whole store reach this many pixels further than a step's own. The load does so
     * towards the start of the row if the pixels run backwards. */
    const size_t loaded = px_divide_up(V_GATHER_BYTES - s.source_bytes, px_magnitude(s.pixel_stride));
    const size_t stored = px_divide_up(V_GATHER_BYTES - to_step, s.pixel_bytes);
    const size_t head = s.pixel_stride < 0 ? loaded : 0, tail = PX_MAX(stored, loaded - head);
    for (size_t y = 0; y < rows.count; y++) {
        char *target = rows.target + (ptrdiff_t)y * rows.target_stride;
        const char *source = px_source_row(&rows, y) + s.lowest;
        for (size_t x = 0; x < pixels;) {
            const size_t at = PX_MIN(x, pixels - s.pixels);
            char *to = target + at * s.pixel_bytes;
            const char *from = source + (ptrdiff_t)at * s.pixel_stride;
            if (x < head || x + GATHER_GROUPS * s.pixels + tail > pixels) {
                shuffle_exactly(&s, indices, to, from), x += s.pixels;
                continue;
            }
            for (; x + STEPS * s.pixels + tail <= pixels; x += STEPS * s.pixels) {
                fetch_ahead(from, PX_CACHE_LINE, (size_t)rows.source_stride);
                fetch_ahead(to, PX_CACHE_LINE, COPY_AHEAD);
                shuffle_vectors(VECTORS, indices, &to, to_step, &from, from_step);
            }
            for (; x + GATHER_GROUPS * s.pixels + tail <= pixels; x += GATHER_GROUPS * s.pixels)
                shuffle_vectors(1, indices, &to, to_step, &from, from_step);
        }
    }
}

typedef struct {
    const int32_t *picks;
    int32_t origin;
    size_t count, bytes;
} pixel_row;

/* Copies the picked pixels of one source row into `copies` target rows. */
PX_INLINE void copy_row(char *to, ptrdiff_t to_stride, int copies, const char *source, pixel_row pixels) {
    for (size_t x = 0; x < pixels.count; x++, to += pixels.bytes) {
        const char *from = source + (size_t)(pixels.picks[x] - pixels.origin) * pixels.bytes;
        FOR_VECTORS(at, vectors, part, pixels.bytes, V_BYTES, 4, OVERLAPPING_TAIL, {
            vec v[4];
            EACH(k, vectors) v[k] = load(from + at + k * V_BYTES, V_BYTES, part);
            EACH(r, copies) {
                fetch_ahead(to + r * to_stride + at, (size_t)vectors * V_BYTES, COPY_AHEAD);
                EACH(k, vectors) store(to + r * to_stride + at + k * V_BYTES, v[k], V_BYTES, part);
            }
        });
    }
}

static void copy_pixels(const px_rows *row_set, const int32_t *picks, int32_t origin, size_t count,
                        size_t pixel_bytes) {
    const px_rows rows = *row_set;
    const pixel_row pixels = {picks, origin, count, pixel_bytes};
    for (size_t row = 0; row < rows.count; row++) {
        const char *source = px_source_row(&rows, row);
        char *to = rows.target + (ptrdiff_t)row * rows.target_stride;
        if (row + 1 < rows.count && px_source_row(&rows, row + 1) == source)
            copy_row(to, rows.target_stride, 2, source, pixels), row++;
        else
            copy_row(to, 0, 1, source, pixels);
    }
}

#ifdef V_MIRRORS_TRIPLES
PX_INLINE void mirror_step(char *to, const char *from, size_t width, vec channels[3][3]) {
    (void)channels, v_mirror_triples(width, to, from);
}
#else
/* Exchanges the first and the third channel in three vectors. Each byte stays where it is, or comes from two
 * channels later or two channels earlier, and the masks in `channels` choose which. The shifted loads would
 * pass the ends of the row, which is why the kernel leaves out the first and the last pixel. */
PX_INLINE void mirror_step(char *to, const char *from, size_t width, vec channels[3][3]) {
    EACH(k, 3) {
        const char *middle = from + k * V_BYTES;
        vec v = v_and(v_load(middle), channels[k][1]);
        v = v_or(v, v_and(v_load(middle + 2 * width), channels[k][0]));
        v_store(to + k * V_BYTES, v_or(v, v_and(v_load(middle - 2 * width), channels[k][2])));
    }
}
#endif

PX_INLINE void mirror_row(char *to, const char *from, size_t bytes, size_t width, const uint8_t *firsts) {
    const size_t last = bytes - 3 * width - 3 * V_BYTES;
    vec channels[3][3];
    PX_REQUIRE(bytes >= 6 * width + 3 * V_BYTES && width <= 8);
    EACH(k, 3)
        EACH(c, 3) channels[k][c] = v_load(firsts + k * V_BYTES + (3 - c) % 3 * width);
    for (size_t at = 3 * width; at < last; at += 3 * V_BYTES)
        mirror_step(to + at, from + at, width, channels), fetch_ahead(to + at, 3 * V_BYTES, STREAM_AHEAD);
    mirror_step(to + last, from + last, width, channels);
}

static void mirror_triples(char *to, const char *from, size_t bytes, size_t width, const uint8_t *firsts) {
    if (width == 1)
        mirror_row(to, from, bytes, 1, firsts);
    else
        mirror_row(to, from, bytes, width, firsts);
}

/* Repeats each source element across a pixel. */
#define SPREAD(width)                                                                                        \
    static void spread_##width(char *to, const char *from, ptrdiff_t stride, size_t pixels, size_t lanes) {  \
        for (size_t x = 0; x < pixels; x++, to += lanes * width) {                                           \
            vec v = v_splat(width, px_read_bits(width, from + (ptrdiff_t)x * stride));                       \
            FOR_VECTORS(at, vectors, part, lanes * width, V_BYTES, 4, OVERLAPPING_TAIL, {                    \
                EACH(k, vectors) store(to + at + k * V_BYTES, v, V_BYTES, part);                             \
                if (vectors > 1) fetch_ahead(to + at, (size_t)vectors * V_BYTES, STREAM_AHEAD);              \
            });                                                                                              \
        }                                                                                                    \
    }
SPREAD(1)
SPREAD(2)
SPREAD(4)
SPREAD(8)

INSTALLER(gather) {
    table->vector_bytes = V_BYTES, table->gather_bytes = V_GATHER_BYTES, table->pair_run = V_PAIR_RUN;
    table->image.fit_windows = fit_windows, table->image.gather = gather_rows,
    table->image.copy_pixels = copy_pixels, table->image.mirror_triples = mirror_triples;
    table->image.shuffle_pixels = shuffle_pixels;
    table->image.spread[0] = spread_1, table->image.spread[1] = spread_2, table->image.spread[2] = spread_4,
    table->image.spread[3] = spread_8;
}
