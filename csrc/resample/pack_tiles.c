/* A work-group of cl/filter.cl makes one tile. The first pass writes its results to local memory, and the
 * second pass reads them there, so a tile can be only as large as those results allow. */
#include "pack_tiles.h"

#include <stdlib.h>

enum {
    GROUP_SIZE = 256,
    /* Larger tiles would leave too few work-groups. A frame's tile keeps its chroma in local memory, in two
     * planes of 16 bits. */
    MOST_ELEMENTS = 4096,
    MOST_FRAME_PIXELS = 1024,
    SECOND_LANES = 4,   /* A cell has at most this many outputs, since each needs a sum of its own. */
    WANTED_LINES = 4,   /* Where the vertical pass is first, local memory should hold this many rows. */
    WANTED_ROWS = 32,   /* Where the horizontal pass is first, a tile should span this many source rows. */
    MANY_CHANNELS = 16, /* With this many, local memory holds too few rows for a cell of four. */
    /* An image with more than MOST_CHANNELS gets tiles of up to SPLIT_CHANNELS. */
    MOST_CHANNELS = 256,
    SPLIT_CHANNELS = 64,
    WIDEST_GAPPED_PIXEL = 4 /* Packs still pay if one element in this many is used, as in YUYV's chroma. */
};

static int32_t divide_up(int32_t n, int32_t by) { return (n + by - 1) / by; }

/* Splits `total` into the fewest parts of at most `most`, evenly, and returns the largest part. */
static int32_t evened(int32_t total, int32_t most) {
    return divide_up(total, divide_up(total, PX_MAX(most, 1)));
}

/* Returns how many elements lie from one pixel to the next, or 0 if rows cannot be read as packs. */
static int32_t packed_pitch(const px_packed_plane *plane, const px_tiling *tiling) {
    const int64_t width = PX_PACK_BYTES / tiling->lanes, pitch = plane->pixel_stride / width;
    const bool has_dense_pixels = tiling->channels == 1 || plane->channel_stride == width;
    const bool has_small_gaps =
        pitch >= tiling->channels && pitch <= PX_MAX(tiling->channels, WIDEST_GAPPED_PIXEL);
    return tiling->lanes > 1 && has_dense_pixels && has_small_gaps ? (int32_t)pitch : 0;
}

static int32_t channels_of_a_tile(const px_packing_job *job) {
    const px_packed_plane *plane = job->inputs->planes;
    const int64_t channels = job->resampling->channels;
    if (job->resampling->colours.conversion || llabs(plane->channel_stride) >= llabs(plane->pixel_stride))
        return 1;
    int32_t part = channels <= MOST_CHANNELS ? (int32_t)channels : SPLIT_CHANNELS;
    while (channels % part) part--;
    return part;
}

px_tiling px_tiling_for(const px_packing_job *job) {
    const int planes = px_planes_read(job->resampling);
    px_tiling t = {.channels = channels_of_a_tile(job),
                   .lanes =
                       job->loads_packs ? PX_PACK_BYTES / (int32_t)px_width(job->resampling->filter.type) : 1,
                   .middle_bytes = PX_LOCAL_BYTES - (planes > 1 ? 4 * MOST_FRAME_PIXELS : 0),
                   .most_elements = planes > 1 ? MOST_FRAME_PIXELS : MOST_ELEMENTS};
    /* A cell's outputs share their weights. They are several rows if possible, so that neighbouring
     * work-items take neighbouring channels, in different banks of local memory. */
    t.together = t.lanes > 1 && t.channels >= MANY_CHANNELS && t.channels % 2 == 0 ? 2 : 1;
    t.rows = PX_MIN(t.lanes, SECOND_LANES) / t.together;
    for (const px_packing_input *input = job->inputs; input < job->inputs + job->count; input++)
        for (const px_packed_plane *plane = input->planes; plane < input->planes + planes; plane++)
            t.is_ragged |= packed_pitch(plane, &t) && plane->row_stride % PX_PACK_BYTES;
    return t;
}

/* Returns the axis of the second pass, where y is 0 and x is 1. */
static int second_axis(const px_placed_plan *p) { return p->plan.vertical_first; }
static const px_axis *second_pass(const px_placed_plan *p) {
    return second_axis(p) ? &p->plan.x : &p->plan.y;
}

/* Finds the samples that the second pass reads for `length` rows or columns of the result, from `start` on.
 */
static void find_reach(int32_t reach[2], const px_placed_plan *p, int32_t start, int32_t length) {
    const px_axis *axis = second_pass(p);
    const int32_t begin = start - p->corner[second_axis(p)], end = PX_MIN(begin + length, axis->outputs);
    int32_t low = INT32_MAX, high = 0;
    for (int32_t o = PX_MAX(begin, 0); o < end; o++)
        low = PX_MIN(low, axis->first[o]), high = PX_MAX(high, axis->first[o] + axis->count[o]);
    reach[0] = PX_MIN(low, high), reach[1] = high;
}

size_t px_tile_reaches(int32_t (*reaches)[2], const px_placed_plan *p) {
    const int32_t length = second_axis(p) ? p->tiles.pixels : p->tiles.rows;
    const int32_t count = divide_up(p->size[second_axis(p)], length);
    for (int32_t i = 0; reaches && i < count; i++) find_reach(reaches[i], p, i * length, length);
    return (size_t)count;
}

/* How one plan uses local memory. A line is what it holds for one output along the first pass's axis. */
typedef struct {
    px_placed_plan *placed;
    px_staging staging;
    int32_t capacity;              /* Local memory holds this many results of the first pass. */
    int32_t pitch;                 /* A line has this many of them for each sample. */
    int32_t lanes, rows, together; /* These are the px_tiling's if the stage has packs, and else 1. */
    int64_t line;
} stage;

static stage stage_for(px_placed_plan *p, int32_t packed, const px_tiling *t) {
    const px_arithmetic arithmetic = p->plan.arithmetic;
    stage s = {p,
               PX_GATHERED,
               t->middle_bytes / (arithmetic == PX_FIXED   ? 2
                                  : arithmetic == PX_FLOAT ? 4
                                                           : 8),
               t->channels,
               1,
               1,
               1,
               0};
    if (arithmetic == PX_COPY || arithmetic == PX_OPENCV)
        s.staging = PX_UNSTAGED;
    else if (packed && p->plan.vertical_first)
        s.staging = PX_IN_PACKS, s.pitch = packed, s.lanes = t->lanes, s.rows = t->rows,
        s.together = t->together;
    return s;
}

/* Returns the tile's length along the second pass's axis, from the number of samples that it should span. */
static int32_t second_length(const stage *s, const px_tiling *t) {
    const px_axis *axis = second_pass(s->placed);
    const bool vertical = s->placed->plan.vertical_first;
    const int64_t wanted =
        PX_MAX(4 * (int64_t)axis->taps, vertical ? s->capacity / WANTED_LINES / s->pitch : WANTED_ROWS);
    const int64_t samples = PX_MIN(wanted, (s->capacity - 2 * s->lanes) / s->pitch) - axis->taps - 2;
    const int64_t outputs =
        samples * PX_MAX(axis->outputs - 1, 1) / PX_MAX(axis->first[axis->outputs - 1] - axis->first[0], 1);
    const int32_t most = t->most_elements / (vertical ? SECOND_LANES * t->channels : 2 * WANTED_ROWS);
    return evened(s->placed->size[vertical], (int32_t)PX_MAX(PX_MIN(outputs, most), 1));
}

/* Packs start at multiples of their size, so a line may need one more of them. */
static int64_t longest_line(const stage *s, int32_t second) {
    int32_t longest = 1, reach[2];
    for (int32_t start = 0; start < s->placed->size[second_axis(s->placed)]; start += second)
        find_reach(reach, s->placed, start, second), longest = PX_MAX(longest, reach[1] - reach[0]);
    return ((int64_t)longest * s->pitch + 2 * (s->lanes - 1)) / s->lanes * s->lanes;
}

/* Returns the tile's length along the first pass's axis. At least one line must fit. */
static int32_t first_length(const stage *s, int32_t second, const px_tiling *t) {
    const int32_t lines = s->capacity / (int32_t)s->line, cells = second * t->channels / s->together;
    if (lines < s->rows) return lines;
    int32_t bands = PX_MIN(lines, t->most_elements / (second * t->channels)) / s->rows;
    /* The work-items take the tile's cells in rounds. Trimming the tile avoids a last round that is mostly
     * idle. */
    if (bands * cells > GROUP_SIZE) bands = bands * cells / GROUP_SIZE * GROUP_SIZE / cells;
    return s->rows * evened(divide_up(s->placed->size[!second_axis(s->placed)], s->rows), bands);
}

/* Shrinks the tile until each stage's lines fit in local memory. A stage is left unstaged if not even one
 * line fits. A frame's plans may run their passes in different orders, so what one does to the tile can
 * lengthen the other's line. */
static void fit_lines(int32_t tile[2], stage stages[], int count, const px_tiling *t) {
    for (int i = 0; i < count; i++) {
        stage *s = &stages[i];
        const int axis = second_axis(s->placed);
        if (s->staging == PX_UNSTAGED) continue;
        s->line = longest_line(s, tile[axis]);
        if (s->line > s->capacity) {
            s->staging = PX_UNSTAGED;
        } else if (first_length(s, tile[axis], t) < tile[!axis]) {
            tile[!axis] = first_length(s, tile[axis], t);
            if (i && second_axis(stages->placed) != axis) i = -1;
        }
    }
}

void px_cut_tiles(px_placed_plan plans[], int count, const px_packed_plane planes[], const px_tiling *t) {
    const int32_t *size = plans->size;
    int32_t tile[2] = {size[0], size[1]};
    stage stages[2];
    for (int i = 0; i < count; i++) {
        const bool are_alike = !i || planes[1].pixel_stride == planes[2].pixel_stride;
        stages[i] = stage_for(&plans[i], are_alike ? packed_pitch(&planes[i], t) : 0, t);
        const int axis = second_axis(&plans[i]);
        if (stages[i].staging != PX_UNSTAGED) tile[axis] = PX_MIN(tile[axis], second_length(&stages[i], t));
    }
    fit_lines(tile, stages, count, t);
    if (stages[0].staging == PX_UNSTAGED && stages[count - 1].staging == PX_UNSTAGED) {
        /* A work-item copies several elements, but filters only one. */
        const int32_t elements = plans->plan.arithmetic == PX_COPY ? MOST_FRAME_PIXELS : GROUP_SIZE;
        tile[1] = evened(size[1], elements / t->channels);
        tile[0] = evened(size[0], elements / t->channels / tile[1]);
    }
    for (const stage *s = stages; s < stages + count; s++) {
        const bool has_lines_across = s->staging != PX_UNSTAGED && s->placed->plan.vertical_first;
        const uint32_t packs = (uint32_t)(has_lines_across ? s->line / s->lanes : tile[1] * t->channels);
        const uint32_t cells = (uint32_t)(tile[1] * t->channels / s->together);
        s->placed->tiles = (px_packed_tiles){(int32_t)s->staging,         tile[0], tile[1],
                                             divide_up(size[1], tile[1]), 0,       packs,
                                             UINT32_MAX / packs,          cells,   UINT32_MAX / cells};
    }
}
