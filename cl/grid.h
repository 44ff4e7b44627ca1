/* Where a work-item stands in a batch of images. Planar images have `planes` of one channel each; interleaved
 * ones have one plane of `channels`. The numbering is flat, so that small planes fill work-groups too. */
#include "common.h"

typedef struct {
    Divisor columns, rows, planes, channels;
    index count;
} Grid;

typedef struct {
    index column, row, plane, item;
    index image; /* the plane's number in the whole batch */
} Cell;

INLINE Cell cell_of(Grid grid, index number) {
    Cell cell;
    cell.column = split(&number, grid.columns);
    cell.row = split(&number, grid.rows);
    cell.image = number;
    cell.plane = split(&number, grid.planes);
    cell.item = number;
    return cell;
}
