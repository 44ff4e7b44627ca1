/* These kernels filter in PX_FLOAT arithmetic, with any number of taps. */
#include "kernels/filter_real.h"

#define FLOAT_IN(suffix, type) REAL_FILTER(float_in_##suffix, type, PX_F32)
#define FLOAT_OUT(suffix, type) REAL_FILTER(float_out_##suffix, PX_F32, type)
FOR_INTEGER_TYPES(FLOAT_IN)
FLOAT_IN(f16, PX_F16)
FOR_INTEGER_TYPES(FLOAT_OUT)
FLOAT_OUT(f16, PX_F16)
REAL_FILTER(float_words, PX_U16, PX_U16)

static void float_in_f32(const px_taps *taps, const px_pass *pass) {
    WITH_CONSTANT_COLUMNS(pass, FLOATS, 4, 4, filter_reals, PX_F32, PX_F32, taps);
}

#define INSTALL(suffix, type)                                                                                \
    table->resample.filter[PX_FLOAT][type][PX_F32] = float_in_##suffix,                                      \
    table->resample.filter[PX_FLOAT][PX_F32][type] = float_out_##suffix;
INSTALLER(filter_float) {
    FOR_INTEGER_TYPES(INSTALL)
    INSTALL(f16, PX_F16);
    table->resample.filter[PX_FLOAT][PX_F32][PX_F32] = float_in_f32;
    table->resample.filter[PX_FLOAT][PX_U16][PX_U16] = float_words;
}
