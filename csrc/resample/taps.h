/* The weights of one axis in float64, before the plan picks an arithmetic for them. */
#ifndef PX_TAPS_H
#define PX_TAPS_H

#include "presets.h"

/* For a run of an axis's outputs. Output o is the sum of weights[t * outputs + o] * sample[first[o] + t] over
 * t < count[o], plus outside[o] times the border value. Every sample is inside the image, and the weights at
 * either end are not zero. Those past them, up to `taps`, are. They lie tap by tap so that loops over the
 * outputs vectorise, since loaders plan for each image. */
typedef struct {
    int32_t *first, *count;
    double *weights, *outside;
    double *spare; /* PX_SPARE_ROWS rows of a number for each output */
    size_t outputs;
    int32_t taps;   /* the largest count */
    double largest; /* the largest size of a weight */
    double gain;    /* the largest sum of the sizes of an output's weights */
    bool bordered;  /* some outside weight is not zero */
} px_exact_taps;
enum { PX_SPARE_ROWS = 4 };

/* False without memory. px_free_taps is safe either way. */
bool px_fill_taps(px_exact_taps *taps, const px_geometry *g, const px_extent *e, int32_t start,
                  int32_t outputs);
PX_INLINE void px_free_taps(px_exact_taps *taps) { px_free(taps->outside); }
/* The most pixels that one output's filter can reach. */
int32_t px_span_of(const px_geometry *g, const px_extent *e);
/* For the outputs that are kept. */
void px_fill_nearest(int32_t *picks, const px_geometry *g, const px_extent *e);

PX_INLINE double px_largest(const double *sizes, size_t count) {
    double even = 0, odd = sizes[count - 1]; /* two chains run in half the time */
    for (size_t i = 0; i + 1 < count; i += 2) even = PX_MAX(sizes[i], even), odd = PX_MAX(sizes[i + 1], odd);
    return PX_MAX(even, odd);
}

#endif
