/* Where a filter's rows come from. Those that it can read as they lie cost nothing. Others are staged: copied
 * into dense scratch rows, a few at a time, whatever their strides. */
#ifndef PX_SOURCE_H
#define PX_SOURCE_H

#include "gather.h"

typedef struct {
    px_pattern stored;
    px_pattern seen; /* by the filter; dense unless it gathers */
    bool reversed;   /* the filter sees the channels backwards, and the sink must turn them round */
    size_t capacity; /* the rows that are staged at a time; 0 if none are */
    px_buffer staging;
} px_source;

/* A filter that gathers takes most patterns as they are, and swaps the channels too. */
px_source px_source_of(px_pattern stored, bool gathers);
void px_reserve_staging(px_source *source, size_t *scratch_bytes, size_t most_rows, size_t most_pixels);

/* One pass down `pixels` columns of an image. */
typedef struct {
    const px_source *source;
    const char *data; /* the first column of row 0 */
    ptrdiff_t row_stride;
    size_t pixels;
    int32_t end; /* no row from here on will be wanted */
    char *scratch;
    int32_t low, high; /* the rows that are staged */
    bool failed;       /* for want of memory */
} px_source_cursor;

/* Makes rows low..high readable, and returns where row 0 would start. */
px_rows px_read_rows(px_source_cursor *cursor, int32_t low, int32_t high);

#endif
