/* Moving pixels along a row: table lookups for narrow ones, plain copies for wide ones. */

enum { GATHER_GROUPS = V_BYTES / V_GATHER_BYTES };

/* Each window starts at the lowest position that no earlier one reached. */
static bool cover(const px_gather *gather, const int32_t *positions) {
    const px_gather g = *gather;
    const int32_t last_start = PX_MAX((int32_t)g.source_bytes - V_WINDOW_READ, 0);
    for (size_t group = 0; group < g.vectors * GATHER_GROUPS; group++) {
        int32_t left[V_GATHER_BYTES], lowest = PX_GATHER_ZERO;
        EACH(i, V_GATHER_BYTES) {
            left[i] = positions[group * V_GATHER_BYTES + i];
            lowest = PX_MIN(lowest, left[i]);
        }
        EACH(window, g.windows) {
            size_t slot =
                (group / GATHER_GROUPS * g.windows + window) * GATHER_GROUPS + group % GATHER_GROUPS;
            int32_t start = lowest == PX_GATHER_ZERO ? 0 : PX_MIN(lowest, last_start);
            uint8_t *shuffle = g.shuffles + slot * V_GATHER_BYTES;
            g.offsets[slot] = start;
            lowest = PX_GATHER_ZERO;
            EACH(i, V_GATHER_BYTES) {
                int32_t distance = left[i] - start;
                shuffle[i] = (uint8_t)(distance < V_WINDOW ? distance : 128);
                left[i] = distance < V_WINDOW ? PX_GATHER_ZERO : left[i];
                lowest = PX_MIN(lowest, left[i]);
            }
        }
        if (lowest != PX_GATHER_ZERO) return false;
    }
    return true;
}

/* A position in a gather's tables. */
typedef struct {
    const uint8_t *shuffles;
    const int32_t *offsets;
    const char *weights;
} gather_cursor;

/* The next vector of one or two rows, which share the table loads. */
PX_INLINE void gather_next(vec v[2], gather_cursor *cursor, int windows, const char *const sources[2],
                           int rows) {
    EACH(r, rows) v[r] = v_gather(true, v_zero(), sources[r], cursor->offsets, v_load(cursor->shuffles));
    for (int window = 1; window < windows; window++) {
        vec shuffle = v_load(cursor->shuffles + window * V_BYTES);
        EACH(r, rows)
        v[r] = v_gather(false, v[r], sources[r], cursor->offsets + window * GATHER_GROUPS, shuffle);
    }
    cursor->shuffles += windows * V_BYTES;
    cursor->offsets += windows * GATHER_GROUPS;
}

/* Runs the body on `sources` and `targets`, two rows at a time; an odd last row stands for both. Rows
 * shorter than a window are read from a padded copy. */
#define EACH_ROW_PAIR(gather, rows, ...)                                                                     \
    for (size_t row = 0; row < (rows).count; row += 2) {                                                     \
        const char *sources[2];                                                                              \
        char *targets[2], padded[2][V_BYTES];                                                                \
        EACH(r, 2) {                                                                                         \
            ptrdiff_t nth = (ptrdiff_t)PX_MIN(row + r, (rows).count - 1);                                    \
            sources[r] = px_source_row(&(rows), (size_t)nth);                                                \
            targets[r] = (rows).target + nth * (rows).target_stride;                                         \
        }                                                                                                    \
        const bool same = sources[0] == sources[1];                                                          \
        if ((ptrdiff_t)(gather).source_bytes < V_WINDOW_READ) EACH(r, 2) {                                   \
                v_store(padded[r], v_load_part(sources[r], (gather).source_bytes));                          \
                sources[r] = padded[r];                                                                      \
            }                                                                                                \
        (void)same;                                                                                          \
        __VA_ARGS__;                                                                                         \
    }

/* Runs the body with `windows` a constant where it is small. */
#define WITH_WINDOWS(count, ...)                                                                             \
    switch (V_UNROLLS ? (count) : 0) {                                                                       \
    case 1: {                                                                                                \
        const int windows = 1;                                                                               \
        __VA_ARGS__;                                                                                         \
    } break;                                                                                                 \
    case 2: {                                                                                                \
        const int windows = 2;                                                                               \
        __VA_ARGS__;                                                                                         \
    } break;                                                                                                 \
    case 3: {                                                                                                \
        const int windows = 3;                                                                               \
        __VA_ARGS__;                                                                                         \
    } break;                                                                                                 \
    default: {                                                                                               \
        const int windows = (count);                                                                         \
        __VA_ARGS__;                                                                                         \
    }                                                                                                        \
    }

PX_INLINE void gather_pair(const px_gather *g, int windows, char *const targets[2],
                           const char *const sources[2], int distinct) {
    gather_cursor cursor = {g->shuffles, g->offsets, NULL};
    vec v[2];
    SWEEP(g->length, V_BYTES, 1, true, {
        gather_next(v, &cursor, windows, sources, distinct);
        EACH(r, 2) store(targets[r] + at, v[r % distinct], V_BYTES, part);
    });
}

static void gather_rows(const px_gather *gather, const px_rows *row_set) {
    const px_gather g = *gather;
    const px_rows rows = *row_set;
    WITH_WINDOWS(g.windows, EACH_ROW_PAIR(g, rows, {
                     if (same)
                         gather_pair(&g, windows, targets, sources, 1);
                     else
                         gather_pair(&g, windows, targets, sources, 2);
                 }))
}

static void copy_pixels(const px_rows *row_set, const int32_t *picks, int32_t origin, size_t pixels,
                        size_t pixel_bytes) {
    const px_rows rows = *row_set;
    for (size_t row = 0; row < rows.count; row++) {
        const char *source = px_source_row(&rows, row);
        char *to = rows.target + (ptrdiff_t)row * rows.target_stride;
        for (size_t x = 0; x < pixels; x++, to += pixel_bytes) {
            const char *from = source + (size_t)(picks[x] - origin) * pixel_bytes;
            SWEEP(pixel_bytes, V_BYTES, 4, true, {
                vec v[4];
                EACH(k, vectors) v[k] = load(from + at + k * V_BYTES, V_BYTES, part);
                EACH(k, vectors) store(to + at + k * V_BYTES, v[k], V_BYTES, part);
            });
        }
    }
}

/* Repeats each source element across a pixel. */
#define SPREAD(width)                                                                                        \
    static void spread_##width(char *to, const char *from, ptrdiff_t stride, size_t pixels, size_t lanes) {  \
        for (size_t x = 0; x < pixels; x++, to += lanes * width) {                                           \
            vec v = v_splat(width, px_read_bits(width, from + (ptrdiff_t)x * stride));                       \
            SWEEP(lanes * width, V_BYTES, 4, true,                                                           \
                  EACH(k, vectors) store(to + at + k * V_BYTES, v, V_BYTES, part));                          \
        }                                                                                                    \
    }
SPREAD(1)
SPREAD(2)
SPREAD(4)
SPREAD(8)
