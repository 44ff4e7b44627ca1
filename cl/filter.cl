/* Resampling with any number of taps. A work-group makes one tile of the result: the first pass fills local
 * memory, and the second reads it. A frame's PLANES take turns, luma last, and its chroma waits in local
 * memory.
 *
 * Each plan has its own arithmetic and order of passes, so a build holds each variant that its job may need.
 * FIXED and FLOATS say which arithmetics those are. The fastest staging is IN_PACKS: the first pass loads
 * LANES elements at a time, and the second makes cells of TOGETHER channels of ROWS rows. */
#include "loop_limit.h"
#include "pixel.h"
#include "resample.h"

typedef struct {
    int ragged;       /* Source rows are not aligned to packs. */
    int has_unstaged; /* Some filter is too long for local memory, or is OpenCV's. */
    Resampling resampling;
} Job;

/* FIRST_STEP and SECOND_STEP are the taps that each pass takes at a time, so that all of their loads are
 * under way at once. */
#if ROWS * TOGETHER > LANES || BLOCKS && (SUM_BLOCK % FIRST_STEP || SUM_BLOCK % SECOND_STEP)
#error "the second pass must fit the lanes of the first, and a block must end on a step"
#endif

/* One plane of one tile. Its rows and columns count the plan's outputs, which leave out the padding. */
typedef struct {
    int top, bottom, left, right;
    int plane;   /* For a frame this counts down to 0, which is luma. */
    int channel; /* This is the tile's first channel. */
    /* Local memory holds the first pass's results for `rows` rows from `first_row` on, and in each for the
     * elements from `begin` to `end`. A pixel has `pitch` of those. */
    int first_row, rows, pitch;
    INDEX begin, end;
    index item; /* It counts the items of the whole target. */
    const Job *job;
    const Plan *plan;
    const Plane *source;
    Words words;
    global const uchar *data; /* This is the source's top left element, in the tile's first channel. */
    global uchar *target;
    global const real2 *affines;
    local real *middle; /* A frame's chroma follows the first MIDDLE_BYTES. */
} Tile;

/* Replaces *n by its quotient, and returns the remainder. n times the divisor must fit 32 bits. */
INLINE uint split_small(uint *n, uint divisor, uint inverse) {
    const uint dividend = *n;
    *n = mul_hi(dividend + 1, inverse);
    return dividend - *n * divisor;
}

/* Results of the first pass are int16 in fixed point. */
INLINE void write_middle(const Tile *tile, int at, word value, bool is_fixed) {
    if (is_fixed)
        ((local short *)tile->middle)[at] = (short)value;
    else
        tile->middle[at] = real_of_word(value);
}

INLINE word read_middle(const Tile *tile, int at, bool is_fixed) {
    return is_fixed ? (word)(int)((local short *)tile->middle)[at] : word_of_real(tile->middle[at]);
}

/* ---- The first pass ---- */

/* Makes `lanes` neighbouring results. `from` is their first tap. */
INLINE void first_pass(word results[], int lanes, const Job *job, const Taps *taps, int output, int count,
                       global const uchar *from, INDEX stride, bool is_fixed) {
    const Type *type = &job->resampling.sampling.source;
    /* Where four bytes share a word, each is shifted down and summed with the higher bytes still above it,
     * which saves a mask at every tap. What those bytes add is 256 times the next lane's sum, which is
     * subtracted at the end. */
    const bool is_unmasked = is_fixed && lanes >= 4;
    Sum sums[LANES];
    EACH(k, LANES) clear_sum(&sums[k]);
    EACH_STEP(t, count, FIRST_STEP, sums, lanes, is_fixed) {
        Pack packs[FIRST_STEP] = {{{0}}};
        word w[FIRST_STEP];
        EACH(s, FIRST_STEP) {
            w[s] = no_weight(is_fixed);
            if (s == 0 || t + s < count) {
                if (job->ragged && lanes > 1)
                    load_unaligned(&packs[s], from, lanes * type->width, type->width);
                else
                    load(&packs[s], from, lanes * type->width);
                w[s] = weight(taps, output, t + s);
            }
            from += stride;
        }
        EACH(s, FIRST_STEP) EACH(k, LANES) if (k < lanes) {
            const uint four = packs[s].words[k / 4] ^ sign_flip(type) * 0x01010101u;
            const word sample = is_unmasked ? four >> 8 * (k % 4)
                                            : sample_word(type, lane(&packs[s], type->width, k), is_fixed);
            add_product(&sums[k], sample, w[s], is_fixed);
        }
    }
    EACH(k, LANES - 1) if (is_unmasked && k % 4 < 3) sums[k].whole -= sums[k + 1].whole << 8;
    EACH(k, LANES) if (k < lanes) results[k] = result_of(taps, output, &sums[k], is_fixed);
}

/* Whether a column of packs, or the word after an unaligned one, would lie outside the source. */
INLINE bool overruns(const Tile *tile, int2 span, INDEX offset) {
    const Plane *source = tile->source;
    if (WHOLE && !tile->job->ragged) return false;
    const long first = span.x * source->row_stride, last = (span.x + span.y - 1) * source->row_stride;
    const long start = source->start + offset;
    return start + min(first, last) < source->low ||
           start + max(first, last) + 16 + 4 * tile->job->ragged > source->high;
}

/* Finds the part of the source that the tile needs. Packs start at aligned addresses, if rows allow it. */
INLINE void find_stage(Tile *tile, const Cell *cell, bool in_packs) {
    const Plan *plan = tile->plan;
    const Resampling *r = &tile->job->resampling;
    const int channels = r->grid.channels.value, width = r->sampling.source.width;
    const bool vertical = plan->vertical_first;
    const int2 reach =
        ((global const int2 *)(tile->words + plan->tiles.reaches))[vertical ? cell->column : cell->row];
    tile->first_row = vertical ? tile->top : reach.x;
    tile->rows = (vertical ? tile->bottom : reach.y) - tile->first_row;
    tile->pitch = in_packs ? (int)tile->source->pixel_stride / width : channels;
    tile->begin = (INDEX)(vertical ? reach.x : tile->left) * tile->pitch;
    tile->end = (INDEX)((vertical ? reach.y : tile->right) - 1) * tile->pitch + channels;
    if (in_packs && !tile->job->ragged)
        tile->begin -= (uint)(size_t)(tile->data + tile->begin * width) % 16 / width;
}

INLINE void stage(const Tile *tile, bool in_packs, bool is_fixed) {
    const Resampling *r = &tile->job->resampling;
    const Tiles *tiles = &tile->plan->tiles;
    const bool vertical = in_packs || tile->plan->vertical_first;
    const INDEX row_stride = tile->source->row_stride, pixel_stride = tile->source->pixel_stride;
    const INDEX stride = vertical ? row_stride : pixel_stride;
    const int lanes = in_packs ? LANES : 1, width = r->sampling.source.width;
    Taps taps, unused;
    set_passes(&taps, &unused, tile->plan, vertical, tile->words);
    for (uint at = get_local_id(0); at < tile->rows * tiles->packs; at += get_local_size(0)) {
        uint row = at;
        const INDEX element =
            tile->begin + (int)split_small(&row, tiles->packs, tiles->packs_inverse) * lanes;
        if (element >= tile->end) continue;
        int output = tile->first_row + row;
        INDEX offset = element * width;
        if (!in_packs) {
            index x = element;
            offset = (INDEX)split(&x, &r->grid.channels) * (INDEX)tile->source->channel_stride;
            offset += vertical ? (INDEX)x * pixel_stride : output * row_stride;
            output = vertical ? output : (int)x;
        }
        const int2 span = span_of(&taps, output);
        global const uchar *from = tile->data + (offset + span.x * stride);
        word results[LANES];
        if (in_packs && overruns(tile, span, offset)) {
            ROLLED for (int k = element < 0 ? -element : 0; k < LANES && element + k < tile->end; k++) {
                first_pass(results, 1, tile->job, &taps, output, span.y, from + k * width, stride, is_fixed);
                write_middle(tile, at * LANES + k, results[0], is_fixed);
            }
        } else {
            first_pass(results, lanes, tile->job, &taps, output, span.y, from, stride, is_fixed);
            EACH(k, LANES) if (k < lanes) write_middle(tile, at * lanes + k, results[k], is_fixed);
        }
    }
}

/* ---- The second pass, and the stores ---- */

/* (y, x) is a pixel of the result. */
INLINE void store_element(const Tile *tile, int y, int x, int channel, const Type *type, ulong bits) {
    const Sink *sink = &tile->job->resampling.sink;
    TargetColumn column;
    find_column(&column, sink, tile->affines, tile->item, x, channel);
    store_copies(element_of(tile->target, sink, &column, y), sink, stored(sink, column.affine, type, bits));
}

/* Stores an output, or keeps it if it is a frame's chroma. */
INLINE void finish(const Tile *tile, int y, int x, int channel, ulong bits, bool is_filtered) {
    const Resampling *r = &tile->job->resampling;
    const Sampling *how = &r->sampling;
    const int row = y + tile->plan->y.corner, column = x + tile->plan->x.corner;
    Type type;
    find_pixel_type(&type, how, is_filtered);
    if (WHOLE || !how->colours.conversion) {
        store_element(tile, row, column, tile->channel + channel, &type, bits);
        return;
    }
    const int level = at_top(&how->colours, how->source.width, bits, is_filtered);
    const int pixel = (y - tile->top) * tile->plan->tiles.pixels + x - tile->left;
    local ushort *chroma = (local ushort *)tile->middle + (PLANES > 1 ? MIDDLE_BYTES / 2 + 2 * pixel : 0);
    if (tile->plane) {
        chroma[tile->plane - 1] = level;
        return;
    }
    ulong colours[3] = {0};
    convert(colours, &how->colours, level, PLANES > 1 ? chroma[0] : 0, PLANES > 1 ? chroma[1] : 0);
    EACH(k, 3) if (k < r->channels) store_element(tile, row, column, k, &type, colours[k]);
}

INLINE void second_pass(const Tile *tile, bool in_packs, bool is_fixed) {
    const Resampling *r = &tile->job->resampling;
    const Tiles *tiles = &tile->plan->tiles;
    const bool vertical = in_packs || tile->plan->vertical_first;
    const int rows = in_packs ? ROWS : 1, together = in_packs ? TOGETHER : 1;
    const int line = tiles->packs * (in_packs ? LANES : 1); /* This is the length of a row of local memory. */
    const int tap_stride = vertical ? tile->pitch : line;
    Taps unused, taps;
    set_passes(&unused, &taps, tile->plan, vertical, tile->words);
    /* The plan holds the same type, but this one is constant in a specialised build. */
    taps.pass.type.kind = r->sampling.result.kind, taps.pass.type.width = r->sampling.result.width;
    const uint cells = (uint)(tile->bottom - tile->top + rows - 1) / rows * tiles->cells;
    for (uint at = get_local_id(0); at < cells; at += get_local_size(0)) {
        uint band = at;
        index across = split_small(&band, tiles->cells, tiles->cells_inverse) * together;
        const int channel = split(&across, &r->grid.channels);
        const int y = tile->top + band * rows, x = tile->left + across;
        if (x >= tile->right) continue;
        const int output = vertical ? x : y;
        const int2 span = span_of(&taps, output);
        int nearest = ((vertical ? y : span.x) - tile->first_row) * line + channel +
                      (int)((INDEX)(vertical ? span.x : x) * tile->pitch - tile->begin);
        int below[ROWS]; /* Rows past the bottom of the tile repeat its last one. */
        EACH(j, ROWS) below[j] = j ? min(j, tile->bottom - 1 - y) : 0;
        Sum sums[LANES];
        EACH(k, LANES) clear_sum(&sums[k]);
        EACH_STEP(t, span.y, SECOND_STEP, sums, rows * together, is_fixed) EACH(s, SECOND_STEP) {
            const bool is_tap = s == 0 || t + s < span.y;
            const word w = is_tap ? weight(&taps, output, t + s) : no_weight(is_fixed);
            EACH(j, ROWS) EACH(k, TOGETHER) if (j < rows && k < together) {
                const word sample = is_tap ? read_middle(tile, nearest + below[j] * line + k, is_fixed) : 0;
                add_product(&sums[j * TOGETHER + k], sample, w, is_fixed);
            }
            nearest += tap_stride;
        }
        EACH(k, TOGETHER) EACH(j, ROWS) if (j < rows && k < together) {
            const word result = result_of(&taps, output, &sums[j * TOGETHER + k], is_fixed);
            finish(tile, y + below[j], x, channel + k, result_bits(&taps.pass.type, result, is_fixed), true);
        }
    }
}

/* Stores the padding in a tile, whose corner is pixel (top, left) of the result. For a plan that is not
 * staged, it also makes the outputs. */
INLINE void visit_elements(const Tile *tile, int top, int left, global const uchar *padding) {
    const Resampling *r = &tile->job->resampling;
    const Plan *plan = tile->plan;
    const int rows = clamp(r->height - top, 0, plan->tiles.rows);
    const int pixels = min(r->width - left, plan->tiles.pixels);
    const bool pads =
        r->pads && !tile->plane && (tile->bottom - tile->top < rows || tile->right - tile->left < pixels);
    const bool is_unstaged = plan->tiles.staging == UNSTAGED;
    if (!pads && !is_unstaged) return;
    const uint length = pixels * r->grid.channels.value, inverse = UINT_MAX / length;
    ROLLED for (uint at = get_local_id(0); at < rows * length; at += get_local_size(0)) {
        uint row = at;
        index across = split_small(&row, length, inverse);
        const int channel = split(&across, &r->grid.channels), y = top + row, x = left + across;
        if (!covers(&plan->y, y) || !covers(&plan->x, x)) {
            ROLLED for (int k = 0; pads && k < (r->sampling.colours.conversion ? r->channels : 1); k++) {
                TargetColumn column;
                find_column(&column, &r->sink, tile->affines, tile->item, x, tile->channel + channel + k);
                store_copies(element_of(tile->target, &r->sink, &column, y), &r->sink,
                             padding_of(&r->sink, padding, &column));
            }
        } else if (is_unstaged) {
            const Type no_matte = {0, 0};
            ulong bits[LANES] = {0};
            const bool is_filtered =
                resample_pixel(bits, &r->sampling, &no_matte, tile->words, plan, tile->source,
                               tile->data + channel * tile->source->channel_stride, y - plan->y.corner,
                               x - plan->x.corner, 1, tile->job->has_unstaged);
            finish(tile, y - plan->y.corner, x - plan->x.corner, channel, bits[0], is_filtered);
        }
    }
}

/* Calls a pass with `in_packs` and `is_fixed` as constants, so that each variant is compiled on its own. */
#define IN_ITS_WAY(pass, tile, in_packs, is_fixed)                                                           \
    do {                                                                                                     \
        if (FIXED && (is_fixed)) (in_packs) ? pass(tile, true, true) : pass(tile, false, true);              \
        if (FLOATS && !(is_fixed)) (in_packs) ? pass(tile, true, false) : pass(tile, false, false);          \
    } while (0)

/* Where plans are read from records, NVRTC uses 50% more registers than it needs, unless they are capped. */
#if !WHOLE && !(FIXED && FLOATS) && !FP64
#define OCCUPANCY GROUPS_AT_ONCE(4)
#else
#define OCCUPANCY
#endif

/* The block of records and tables starts at byte `packed_start`. This launch makes the target's items from
 * `first_item` on. Without WHOLE, it has `tiles` work-groups for each plane, of which a plan with larger
 * tiles leaves some idle. `padding` is the pixel around an image. */
kernel void OCCUPANCY filter(Bytes a0, long source_start, global uchar *restrict target, long target_start,
                             global const real2 *restrict affines, Bytes padding, Bytes packed,
                             long packed_start, long first_item, long tiles, Bytes a1, Bytes a2, Bytes a3,
                             Bytes b0, Bytes b1, Bytes b2, Bytes b3, Bytes c0, Bytes c1, Bytes c2, Bytes c3,
                             Bytes d0, Bytes d1, Bytes d2, Bytes d3, Job job LOOP_FLAG) {
    LOCAL_ARRAY real middle[LOCAL_BYTES / sizeof(real)] __attribute__((aligned(16)));
    SPECIALISE;
    Resampling *r = &job.resampling;
    const Plan *plan = &r->plan;
    const bool y_is_biased = plan->y.pass.biased, x_is_biased = plan->x.pass.biased;
    Words words = (global const uint *)(packed + (WHOLE ? 0 : packed_start));
    const index group = get_group_id(0), image = WHOLE ? 0 : group / (index)tiles;
    Cell cell;
    find_cell(&cell, &r->grid, WHOLE ? group : image);
    Plane source;
    Tile tile;
    tile.job = &job, tile.plan = plan, tile.source = &source, tile.words = words, tile.affines = affines;
    tile.target = target + target_start, tile.middle = middle;
    tile.item = (WHOLE ? 0 : first_item) + cell.item, tile.channel = cell.plane * r->grid.channels.value;

    ROLLED for (int plane = PLANES - 1; plane >= 0; plane--) {
        if (!WHOLE) {
            read_plan(&r->plan, RECORD(Plan, words, plan_of((global const Item *)words + cell.item, plane)));
            r->plan.y.pass.biased = y_is_biased, r->plan.x.pass.biased = x_is_biased;
            const index number = group - image * (index)tiles;
            cell.row = number / plan->tiles.across, cell.column = number - cell.row * plan->tiles.across;
            cell.row = min(cell.row, (index)((r->height - 1) / plan->tiles.rows + 1));
        }
        find_plane(&source, r, words, cell.item, plane, source_start);
        source.start += (INDEX)tile.channel * (INDEX)source.channel_stride;
        tile.plane = plane, tile.data = BUFFER(source.buffer) + source.start;
        const int top = cell.row * plan->tiles.rows, left = cell.column * plan->tiles.pixels;
        tile.top = max(top - plan->y.corner, 0), tile.left = max(left - plan->x.corner, 0);
        tile.bottom = min(top + plan->tiles.rows - plan->y.corner, plan->y.pass.outputs);
        tile.right = min(left + plan->tiles.pixels - plan->x.corner, plan->x.pass.outputs);
        visit_elements(&tile, top, left, padding);

        const bool is_empty = (!WHOLE || r->pads) && (tile.top >= tile.bottom || tile.left >= tile.right);
        const bool is_staged = plan->tiles.staging != UNSTAGED && !is_empty;
        const bool in_packs = LANES > 1 && plan->tiles.staging == IN_PACKS;
        const bool is_fixed = FLOATS ? FIXED && plan->arithmetic == FIXED_POINT : true;
        if (is_staged) {
            find_stage(&tile, &cell, in_packs);
            IN_ITS_WAY(stage, &tile, in_packs, is_fixed);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (is_staged) IN_ITS_WAY(second_pass, &tile, in_packs, is_fixed);
        if (PLANES > 1) barrier(CLK_LOCAL_MEM_FENCE);
    }
    CHECK_LOOPS;
}
