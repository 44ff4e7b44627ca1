/* The kernels that make labels from scores and paint them, and their arguments. */
#ifndef PX_MASKS_SLOTS_H
#define PX_MASKS_SLOTS_H

#include "image.h"
#include "image_slots.h"

/* Tables of columns, and staged rows, can be read for this many elements past their end. */
enum { PX_CELL_SLACK = 64 };

/* A plan's horizontal pass, for staged rows of float32. Output o blends elements cells[o] and cells[o] + 1.
 * Neighbouring outputs have the same cell or the next, so one window holds the taps of a gather. */
typedef struct {
    int32_t *cells;
    uint32_t *shuffles[2]; /* Each tap has a shuffle. A missing tap reads as zero. */
    float *weights[2];
} px_columns;

/* A band is the output rows that lie between the same two source rows. The first `singles` of them read only
 * the upper source row. */
typedef struct {
    px_columns x;
    const char *upper, *lower; /* These source rows have been converted to float32. */
    ptrdiff_t class_stride;
    const float *weights; /* Each row after the singles has two weights. */
    size_t singles, rows;
    size_t begin, end; /* These are the columns to make. */
    size_t limit;      /* Columns before this one may be read and written back unchanged. */
    char *target;      /* This is column 0 of the first row. */
    ptrdiff_t target_stride;
    size_t width; /* A label has this many bytes. */
} px_band;

/* Scores are called bounded if they are below this limit and not NaN. No blend of bounded scores is NaN, so
 * ordinary comparisons serve, and classes can be pruned. */
#define PX_SCORE_BOUND 0x1p126f

/* The options and scratch memory of argmax. A candidate is a class that can win in a cell: see
 * generic/argmax.h. */
typedef struct {
    size_t classes;
    bool bounded, prunes;
    uint32_t *candidates; /* Bit b of row w says that class 32 w + b can win in that cell. */
    size_t candidate_stride;
    uint32_t *winners; /* Each cell has its only candidate here, or else UINT32_MAX. */
    uint32_t *list;    /* It has room for every class's number. */
    char *vectors;     /* It has PX_CLASS_BYTES for each class. */
} px_argmax_state;
enum { PX_CLASS_BYTES = 128 };

/* These are scores that have the result's size, as planes with dense rows, and the labels that they give. */
typedef struct {
    px_view scores;
    size_t rows, columns;
    char *target;
    ptrdiff_t target_stride;
    size_t width; /* A label has this many bytes. */
} px_score_rows;

/* The palette has an entry for each label, which holds a colour byte and an alpha byte for each channel in
 * turn. Entry `last` has an alpha of 0, and serves all later labels. For labels of one byte there are at
 * least 256 entries. A whole vector can be read from the start of any entry. */
typedef struct {
    const char *entries;
    size_t last, channels;
} px_paints;
PX_INLINE size_t px_paint_bytes(size_t channels) { return channels <= 4 ? 8 : px_round_up(2 * channels, 16); }

typedef struct {
    /* Converts rows to float32, and repeats the last element of each past its end. It returns true if all the
     * scores are bounded. */
    bool (*stage[PX_LANE_TYPES])(const px_rows *rows, size_t count);
    void (*argmax)(const px_band *band, const px_argmax_state *state);
    /* Writes `label` where the target is still zero and the score is above the threshold. Labels have one or
     * two bytes. `prunes` skips the blending in cells that lie clearly on one side. It needs scores and a
     * threshold that are bounded. */
    void (*threshold)(const px_band *band, float threshold, uint32_t label, bool prunes);
    /* The next two do the same for scores that need no blending, and are indexed by the scores' type. This
     * one takes classes first..end of all the `classes`. Between calls, `leaders` holds the best score and
     * class of each output, in 8 bytes, with PX_CELL_SLACK more for each row. The last call writes the
     * target. */
    void (*argmax_rows[PX_LANE_TYPES])(const px_score_rows *rows, size_t first, size_t end, size_t classes,
                                       char *leaders);
    /* Unless it `merges`, this overwrites the target, whose labels must then have one byte. */
    void (*threshold_rows[PX_LANE_TYPES])(const px_score_rows *rows, float threshold, uint32_t label,
                                          bool merges);
    /* These are indexed by the px_width_slot of the labels. `scratch` has room for V_BYTES + 1 entries. */
    void (*overlay[4])(char *target, const char *image, const char *labels, size_t pixels,
                       const px_paints *paints, char *scratch);
} px_masks_slots;

#endif
