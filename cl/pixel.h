/* Resamples up to LANES channels of one pixel, with no local memory. It runs the first pass anew for each tap
 * of the second, so it serves only where a kernel cannot work by tiles. */
#include "matte.h"
#include "sampling.h"
#include "sums.h"

/* The source samples that make `lanes` channels of one output pixel. `corner` is the first sample of the
 * first channel. The two passes are named in the order in which they run. */
typedef struct {
    Type type;
    Type matte; /* The samples of a matte have this type in memory. Its width is 0 for any other image. */
    int lanes, first_output, first_count, second_output, second_count;
    Taps first, second;
    global const uchar *corner;
    long channel_stride, first_stride, second_stride;
} Patch;

#define EACH_LANE(k, patch) EACH(k, LANES) if (k < (patch)->lanes)

INLINE ulong sample(const Patch *p, global const uchar *pixel, int k) {
    if (p->matte.width) return matte_level(&p->matte, load_one(pixel, p->matte.width));
    return load_one(pixel + k * p->channel_stride, p->type.width);
}

/* OpenCV's arithmetic always has two vertical taps, and needs their products apart. */
INLINE void filter_patch(ulong bits[], const Patch *p, bool is_fixed, bool opencv) {
    Sum sums[LANES], line[LANES];
    uint before_last[LANES] = {0};
    EACH(k, LANES) clear_sum(&sums[k]);
    EACH_STEP(i, opencv ? 2 : p->second_count, 1, sums, p->lanes, is_fixed) {
        global const uchar *pixel = p->corner + min(i, p->second_count - 1) * p->second_stride;
        EACH(k, LANES) clear_sum(&line[k]);
        EACH_STEP(t, p->first_count, 1, line, p->lanes, is_fixed) {
            const word w = weight(&p->first, p->first_output, t);
            EACH_LANE(k, p)
                add_product(&line[k], sample_word(&p->type, sample(p, pixel, k), is_fixed), w, is_fixed);
            pixel += p->first_stride;
        }
        EACH_LANE(k, p) {
            before_last[k] = sums[k].whole;
            add_product(&sums[k], result_of(&p->first, p->first_output, &line[k], is_fixed),
                        weight(&p->second, p->second_output, i), is_fixed);
        }
    }
    EACH_LANE(k, p) {
        const word result =
            opencv ? (word)opencv_result(&p->second.pass, before_last[k], sums[k].whole - before_last[k])
                   : result_of(&p->second, p->second_output, &sums[k], is_fixed);
        bits[k] = result_bits(&p->second.pass.type, result, is_fixed);
    }
}

/* Makes kept output (y, x). `data` is the first element of the first channel. Unless `may_filter`, the plan
 * must be one that copies. It returns whether the pixel was filtered. */
INLINE bool resample_pixel(ulong bits[], const Sampling *how, const Type *matte, Words words,
                           const Plan *plan, const Plane *plane, global const uchar *data, int y, int x,
                           int lanes, bool may_filter) {
    const int arithmetic = may_filter ? plan->arithmetic : COPY;
    const bool vertical = plan->vertical_first;
    Patch p;
    set_passes(&p.first, &p.second, plan, vertical, words);
    p.first_output = vertical ? y : x, p.second_output = vertical ? x : y;
    p.first_stride = vertical ? plane->row_stride : plane->pixel_stride;
    p.second_stride = vertical ? plane->pixel_stride : plane->row_stride;
    const int2 first_span = span_of(&p.first, p.first_output);
    const int2 second_span = span_of(&p.second, p.second_output);
    p.first_count = first_span.y, p.second_count = second_span.y;
    p.corner = data + first_span.x * p.first_stride + second_span.x * p.second_stride;
    p.channel_stride = plane->channel_stride, p.lanes = lanes;
    p.type.kind = how->source.kind, p.type.width = how->source.width;
    p.matte.kind = matte->kind, p.matte.width = matte->width;
    /* The plan holds the same type, but `how` is constant in a specialised build. */
    p.second.pass.type.kind = how->result.kind, p.second.pass.type.width = how->result.width;
    if (arithmetic == COPY) {
        EACH_LANE(k, &p) bits[k] = sample(&p, p.corner, k);
        return false;
    }
    if (how->source.width == 1 && arithmetic <= OPENCV)
        filter_patch(bits, &p, true, arithmetic == OPENCV);
    else
        filter_patch(bits, &p, false, false);
    return true;
}
