/* A reader copies pixels that are strided, reordered or broadcast into a dense row. */
#ifndef PX_READER_H
#define PX_READER_H

#include "gather.h"

typedef struct {
    const px_kernels *kernels;
    px_pattern pattern;
    size_t block;       /* The tables cover this many pixels. It is 0 if there are none. */
    ptrdiff_t lowest;   /* A block's lowest byte lies at this offset from its first pixel. */
    uint8_t *firsts;    /* If this mask is not NULL, mirror_triples takes the place of the gather. */
    px_shuffle shuffle; /* If this has pixels, it takes the place of the gather. */
    px_gather gather;
} px_reader;

/* Prepares a reader whose reads are fast if they have at least `pixels` pixels. With 0 it builds no table. It
 * returns false without memory, and px_reader_free is safe either way. */
bool px_reader_init(px_reader *reader, const px_kernels *kernels, px_pattern pattern, size_t pixels);
void px_reader_free(px_reader *reader);
size_t px_reader_bytes(const px_reader *reader);

/* Copies one row whose pixels have the reader's pattern. */
void px_read(const px_reader *reader, char *target, const char *source, size_t pixels);
/* Copies rows whose pixels have any pattern. The reader's tables are used if they were made for it. */
void px_read_rows(const px_reader *reader, const px_pattern *pattern, const px_rows *rows, size_t pixels);

#endif
