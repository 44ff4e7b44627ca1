/* Bilinear samples of scores, with the very operations of the CPU's. A work-item makes LANES columns of a band
 * of ROWS rows. */
#include "common.h"

typedef struct {
    Divisor columns, bands;
    index count;
    Type type;
    int label_bytes, height;
    index item, row, pixel; /* the source's strides, in elements */
} Scores;

/* The outputs of an item that are computed. Column x has the taps at x_taps + x, and likewise row y. */
typedef struct {
    int left, top, right, bottom, x_taps, y_taps;
} Area;

/* An output's first sample, its count of them and, if that is 2, the bits of their weights. */
typedef int4 Taps;

typedef struct {
    int left, top;
    index image;
} Tile;

INLINE Tile tile_of(const Scores *scores, index number) {
    Tile tile;
    tile.left = split(&number, scores->columns) * LANES;
    tile.top = split(&number, scores->bands) * ROWS;
    tile.image = number;
    return tile;
}

/* In bytes. */
INLINE index place_in_target(const Scores *scores, Tile tile, int y) {
    return ((tile.image * scores->height + y) * scores->columns.value * LANES + tile.left) * scores->label_bytes;
}

INLINE float score_at(const Scores *scores, global const uchar *source, index at) {
    return real_of(scores->type, load_one(source + at * scores->type.width, scores->type.width));
}

INLINE float blend(Taps taps, float a, float b) {
    return taps.y == 2 ? a * as_float(taps.z) + b * as_float(taps.w) : a;
}

/* One column of one map, blended across the two source rows that it last needed. */
typedef struct {
    index left, right;
    Taps x;
    int rows[2];
    float upper, lower;
} Column;

INLINE Column column_of(const Scores *scores, index map, Taps x) {
    const Column column = {map + x.x * scores->pixel, map + (x.x + x.y - 1) * scores->pixel, x, {-1, -1}, 0, 0};
    return column;
}

INLINE float blend_across(const Scores *scores, global const uchar *source, const Column *c, int row) {
    const index start = row * scores->row;
    return blend(c->x, score_at(scores, source, start + c->left), score_at(scores, source, start + c->right));
}

INLINE float sample(const Scores *scores, global const uchar *source, Column *c, Taps y) {
    const int upper = y.x, lower = y.x + y.y - 1;
    if (upper != c->rows[0]) c->upper = upper == c->rows[1] ? c->lower : blend_across(scores, source, c, upper);
    if (lower != c->rows[1]) c->lower = blend_across(scores, source, c, lower);
    c->rows[0] = upper, c->rows[1] = lower;
    return blend(y, c->upper, c->lower);
}
