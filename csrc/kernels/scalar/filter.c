/* These kernels filter int32 and float64, in PX_DOUBLE arithmetic. */
#include "kernels/table.h"

PX_INLINE double sum_block(px_type type, const char *from, ptrdiff_t stride, const double *weights,
                           int32_t count) {
    double sum = px_read_real(type, from) * weights[0];
    for (ptrdiff_t t = 1; t < count; t++) sum += px_read_real(type, from + t * stride) * weights[t];
    return sum;
}

PX_INLINE double sum_taps(px_type type, const char *from, ptrdiff_t stride, const double *weights,
                          int32_t count) {
    double sum = sum_block(type, from, stride, weights, PX_MIN(count, PX_SUM_BLOCK)), lost = 0;
    for (int32_t t = PX_SUM_BLOCK; t < count; t += PX_SUM_BLOCK) {
        double addend =
            sum_block(type, from + t * stride, stride, weights + t, PX_MIN(count - t, PX_SUM_BLOCK)) - lost;
        double total = sum + addend, error = (total - sum) - addend;
        lost = error - error == 0 ? error : 0;
        sum = total;
    }
    return sum;
}

PX_INLINE void filter(px_type source, px_type target, const px_taps taps, const px_pass pass) {
    for (size_t o = pass.begin; o < pass.end; o++) {
        uint32_t line = (uint32_t)(taps.first[o] - pass.origin);
        const char *from = pass.source + (ptrdiff_t)(line & pass.wrap) * pass.source_stride;
        char *to = pass.target + (ptrdiff_t)(o - pass.begin) * pass.target_stride;
        const ptrdiff_t stride = pass.source_stride;
        PX_REQUIRE(taps.count[o] >= 1 && (size_t)taps.count[o] <= taps.stride &&
                   taps.first[o] >= pass.origin);
        for (size_t lane = 0; lane < pass.lanes; lane++) {
            const double *weights = (const double *)taps.weights + o * taps.stride;
            double sum = sum_taps(source, from + lane * px_width(source), stride, weights, taps.count[o]);
            if (taps.bias) sum += ((const double *)taps.bias)[o];
            if (target == PX_F64)
                memcpy(to + 8 * lane, &sum, 8);
            else
                px_write_bits(4, to + 4 * lane, (uint64_t)px_saturate(PX_I32, (int64_t)px_rint(sum)));
        }
    }
}

#define FILTER(name, source, target)                                                                         \
    static void name(const px_taps *taps, const px_pass *pass) { filter(source, target, *taps, *pass); }
FILTER(doubles, PX_F64, PX_F64)
FILTER(doubles_in, PX_I32, PX_F64)
FILTER(doubles_out, PX_F64, PX_I32)
FILTER(integers, PX_I32, PX_I32)

void px_install_scalar_filters(px_kernels *table) {
    px_filter_kernel *(*slots)[PX_FILTERED_TYPES] = table->resample.filter[PX_DOUBLE];
    slots[PX_F64][PX_F64] = doubles, slots[PX_I32][PX_I32] = integers;
    slots[PX_I32][PX_F64] = doubles_in, slots[PX_F64][PX_I32] = doubles_out;
}
