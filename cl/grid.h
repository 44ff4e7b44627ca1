/* Where a work-item stands in a batch of images. Planar images have `planes` of one channel each; interleaved
 * ones have one plane of `channels`. Each plane is cut into `rows` by `columns` cells, and the `count` cells
 * of the batch are numbered in one dimension, so that small planes fill work-groups too. */
#include "common.h"

typedef struct {
    Divisor columns, rows, planes, channels;
    index count;
} Grid;

typedef struct {
    index column, row, plane, item;
    index image; /* This is the plane's number in the whole batch. */
} Cell;

INLINE void find_cell(Cell *cell, const Grid *grid, index number) {
    cell->column = split(&number, &grid->columns);
    cell->row = split(&number, &grid->rows);
    cell->image = number;
    cell->plane = split(&number, &grid->planes);
    cell->item = number;
}
