/* Gives a few rows of resized scores at a time. It is used where scores are enlarged too little for the cells
 * of cells.h to save work. The resampler makes the rows in scratch memory, but scores that keep their size
 * are only copied there, or read in place if their rows are dense. */
#ifndef PX_RESIZED_H
#define PX_RESIZED_H

#include "image/reader.h"
#include "masks.h"
#include "runtime/runtime.h"

typedef struct {
    px_resampling resampling;  /* Its result is the outputs that lie inside the image, with no padding. */
    px_resample_job job;       /* Its pipeline is NULL if the scores keep their size. */
    px_type type;              /* The rows that are given have this type. */
    size_t rows, classes;      /* At most this many of each are given at a time. */
    size_t top, left, columns; /* Without a pipeline, the outputs are source pixels, from this corner on. */
    px_reader reader;          /* It copies those. It has no kernels if they are read in place. */
    px_buffer planes;
    size_t scratch_bytes;
    double work;
} px_resizer;

/* Plans a zeroed resizer for a box with that geometry. This returns false without memory, and px_resizer_free
 * is safe either way. */
bool px_resizer_init(px_resizer *resizer, const px_scores *scores, const px_geometry *geometry,
                     const double *box);
void px_resizer_free(px_resizer *resizer);

/* Returns rows top..bottom of the first `classes` of `source`, as planes with dense rows. */
px_view px_resized_rows(const px_resizer *resizer, px_view source, size_t classes, size_t top, size_t bottom,
                        char *scratch);

#endif
