/* Every kernel, compiled over the vector header that was included first. */
#include <math.h>

#include "kernels.h"

#include "lanes.h"

#include "convert.h"
#include "filter.h"
#include "gather.h"

#include "activation.h"
#include "bilinear.h"
#include "filter_fixed.h"
#include "filter_float.h"

#include "multiply_exact.h"
#include "multiply_float.h"
#include "pool.h"
#include "transpose.h"
#include "unpool.h"

#ifdef OWN_KERNELS
#include OWN_KERNELS
#endif

#define BYTE_TYPES(name) {name##_u8, name##_i8}
#define INTEGER_TYPES(name) {name##_u8, name##_i8, name##_u16, name##_i16}
#define LANE_TYPES(name) {name##_u8, name##_i8, name##_u16, name##_i16, name##_f16, name##_f32}

const px_kernels KERNEL_TABLE = {
    .isa = V_ISA,
    .vector_bytes = V_BYTES,
    .gather_bytes = V_GATHER_BYTES,
    .pair_run = V_PAIR_RUN,
    .cover = cover,
    .gather = gather_rows,
    .copy_pixels = copy_pixels,
    .spread = {spread_1, spread_2, spread_4, spread_8},
    .transpose = {transpose_1, transpose_2, transpose_4},
    .bilinear_fixed = BYTE_TYPES(bilinear_fixed),
    .bilinear_float = LANE_TYPES(bilinear_float),
    .bilinear_opencv = bilinear_opencv,
    .opencv_rows = opencv_rows,
    .fixed_in = BYTE_TYPES(fixed_in),
    .fixed_out = BYTE_TYPES(fixed_out),
    .fixed_bytes = fixed_bytes,
    .float_in = LANE_TYPES(float_in),
    .float_out = LANE_TYPES(float_out),
    .float_words = float_words,
    .to_float = LANE_TYPES(to_float),
    .from_float = LANE_TYPES(from_float),
    .to_int16 = BYTE_TYPES(to_int16),
    .normalise = LANE_TYPES(normalise),
    .normalise_channel = normalise_channel,
    .pool = {pool_u8, pool_i8, pool_u16, pool_i16, NULL, pool_f32},
    .pool_indexed = pool_indexed,
    .unpool = {unpool_1, unpool_2, unpool_4},
    .locate = locate,
    .exact = INTEGER_TYPES(exact),
    .quantized = BYTE_TYPES(quantized),
    .single = LANE_TYPES(single),
    .by_float = LANE_TYPES(by_float),
    .complex_single = complex_single,
    .by_runs = {[PX_F16] = by_runs_f16, [PX_F32] = by_runs_f32},
    .complex_by_runs = complex_by_runs,
    .activate = activate,
#ifdef OWN_KERNELS
    OWN_ENTRIES,
#endif
};
