/* A source hands a sampler the rows of one plane, or of an array's interleaved pixels. Rows that the sampler
 * can read in place cost nothing. Others are staged, which means that they are copied into dense scratch
 * rows, a few at a time, whatever their strides. */
#ifndef PX_SOURCE_H
#define PX_SOURCE_H

#include "copy.h"

/* ---- The planes of a frame ---- */

/* Returns the offset from a frame's first chroma plane to its second if the two are interleaved, so that they
 * can be sampled as one plane of pairs. Otherwise it returns 0. */
ptrdiff_t px_chroma_distance(const px_image *frame, const px_colours *colours);

/* Returns a frame's plane with its rows along the rows in memory. */
PX_INLINE px_view px_stored_plane(const px_image *image, size_t plane, const px_colours *colours) {
    return colours->turned ? px_transposed(image->planes[plane]) : image->planes[plane];
}

/* ---- Rows ---- */

/* A sampler that skips most of a staged source lists the rows and the columns that it reads. It then sees
 * only those, as a smaller image: its row i is the stored row rows[i]. A list that is NULL stands for all.
 * Columns are listed only for a transposed source, and then rows are listed too. */
typedef struct {
    int32_t *rows, *columns;
    size_t row_count;
} px_samples;

typedef struct {
    px_pattern stored; /* The pixels lie like this in the caller's memory. */
    px_pattern seen;   /* The sampler sees them like this, which is dense unless it gathers. */
    bool reversed;     /* The sampler sees the channels backwards, so the sink must put them in order. */
    size_t capacity;   /* This many rows are staged at a time. It is 0 if rows are read in place. */
    size_t supplied;   /* Unless this is 0, a supplier makes the rows, and likes to make so many at a time. */
    px_buffer staging;
    px_reader reader;
    px_samples samples;
    /* Where columns are listed, each block of the listed rows has a gather that picks them out of a row in
     * memory. The picked pixels of a few columns wait in `picked`, and are then transposed. */
    px_gather *gathers;
    size_t block_rows, block_count;
    px_buffer picked;
} px_source;

/* Says whether a view's rows lie closer together than its pixels, and close enough to be gathered. */
bool px_is_transposed(const px_pattern *stored, const px_view *view);

/* Decides whether pixels that are stored like this are read in place or staged. A sampler that gathers can
 * read most patterns in place, and swaps the channels as it does so. */
px_source px_source_of(px_pattern stored, bool gathers);
/* Before this is called, the sampler of a staged source sets `capacity` to the most rows that it asks for at
 * once, and may set `samples`, which the source then owns. This reserves scratch memory for rows of up to
 * `pixels`, and builds the tables that make staging fast for such a view. This returns false without memory,
 * and px_source_free is safe either way. */
bool px_prepare_staging(px_source *source, const px_kernels *kernels, const px_view *view, size_t pixels,
                        size_t *scratch_bytes);
void px_source_free(px_source *source);
size_t px_source_bytes(const px_source *source);

/* A supplier computes the rows of a source that is not stored. It writes rows begin..end to `target`, or only
 * the first few of them, and returns where it stopped. */
typedef struct px_supplier px_supplier;
struct px_supplier {
    int32_t (*make_rows)(px_supplier *self, int32_t begin, int32_t end, char *target, ptrdiff_t row_stride);
};

/* A cursor makes one pass down some columns of an image. */
typedef struct {
    const px_source *source;
    const px_view *view;
    size_t left, pixels; /* These are the columns. */
    int32_t end;         /* No row from this one on will be asked for. */
    char *scratch;
    int32_t low, high;     /* These rows are staged now. */
    px_supplier *supplier; /* If there is one, it stages the rows, and `view` is not read. */
} px_source_cursor;

/* Makes rows low..high readable. The result's `source` is where row 0 would start. */
px_rows px_source_rows(px_source_cursor *cursor, int32_t low, int32_t high);

/* Says whether a source is staged by copying, and that many rows are enough to copy it efficiently. */
bool px_stages_well(const px_source *source, size_t rows);
/* Stages `count` rows, from `top` on, in the caller's memory instead of the source's own. */
void px_stage_rows_in(const px_source_cursor *cursor, size_t top, size_t count, char *target,
                      ptrdiff_t target_stride);

#endif
