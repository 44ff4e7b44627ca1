/* Bilinear samples of scores, computed by the same operations as on the CPU, so that they are equal to the
 * last bit. A work-item makes LANES columns of a band of ROWS rows. */
#include "common.h"
#include "subnormals.h"

typedef struct {
    Divisor columns, bands;
    index count;
    Type type;
    int label_bytes, height;
    index item, row, pixel; /* These are the source's strides, in elements. */
} Scores;

/* The rectangle of an item's outputs that is computed. The taps of column x are entry x_taps + x of their
 * table, and those of row y are entry y_taps + y. */
typedef struct {
    int left, top, right, bottom, x_taps, y_taps;
} Area;

INLINE void read_area(Area *to, global const Area *from) {
    to->left = from->left, to->top = from->top, to->right = from->right, to->bottom = from->bottom;
    to->x_taps = from->x_taps, to->y_taps = from->y_taps;
}

/* An output's first sample, its count of samples and, if that is 2, the bits of their weights. */
typedef int4 Taps;

typedef struct {
    int left, top;
    index image;
} Tile;

INLINE void find_tile(Tile *tile, const Scores *scores, index number) {
    tile->left = split(&number, &scores->columns) * LANES;
    tile->top = split(&number, &scores->bands) * ROWS;
    tile->image = number;
}

/* The byte at which the tile's row y starts. */
INLINE index target_offset(const Scores *scores, const Tile *tile, int y) {
    const index row = tile->image * scores->height + y;
    return (row * scores->columns.value * LANES + tile->left) * scores->label_bytes;
}

INLINE float score_at(const Scores *scores, global const uchar *source, index at) {
    return real_of(&scores->type, load_one(source + at * scores->type.width, scores->type.width));
}

INLINE float blend(Taps taps, float a, float b) {
    return taps.y == 2 ? weighted_sum(a, as_float(taps.z), b, as_float(taps.w)) : a;
}

/* One output column of one map. It keeps its horizontal blends of the two source rows that it last needed. */
typedef struct {
    index left, right;
    int upper_row, lower_row;
    float upper, lower;
    Taps x;
} Column;

/* `map` is the element at which the map starts. */
INLINE void start_column(Column *c, const Scores *scores, index map, Taps x) {
    c->left = map + x.x * scores->pixel, c->right = map + (x.x + x.y - 1) * scores->pixel, c->x = x;
    c->upper_row = c->lower_row = -1, c->upper = c->lower = 0;
}

INLINE float blend_across(const Scores *scores, global const uchar *source, const Column *c, int row) {
    const index start = row * scores->row;
    return blend(c->x, score_at(scores, source, start + c->left), score_at(scores, source, start + c->right));
}

INLINE float sample(const Scores *scores, global const uchar *source, Column *c, Taps y) {
    const int upper = y.x, lower = y.x + y.y - 1;
    if (upper != c->upper_row)
        c->upper = upper == c->lower_row ? c->lower : blend_across(scores, source, c, upper);
    if (lower != c->lower_row) c->lower = blend_across(scores, source, c, lower);
    c->upper_row = upper, c->lower_row = lower;
    return blend(y, c->upper, c->lower);
}
