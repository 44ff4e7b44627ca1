/* Kernels that NEON writes its own way. Each takes the common cases, and hands the rest to the shared one. */
#include "neon_fixed.h"
#include "neon_float.h"
#include "neon_halve.h"
#include "neon_multiply.h"

/* A later initialiser wins. */
#ifdef __GNUC__
#pragma GCC diagnostic ignored "-Woverride-init"
#endif
/* clang-format off */
#define OWN_ENTRIES                                                                                          \
    .bilinear_fixed[PX_U8] = neon_bilinear_u8,                                                               \
    .bilinear_opencv = neon_bilinear_opencv,                                                                 \
    .fixed_in = {neon_fixed_in_u8, neon_fixed_in_i8},                                                        \
    .fixed_out = {neon_fixed_out_u8, neon_fixed_out_i8},                                                     \
    .fixed_bytes = neon_fixed_bytes,                                                                         \
    .float_in[PX_F32] = neon_float_in_f32,                                                                   \
    .float_out[PX_F32] = neon_float_in_f32,                                                                  \
    .exact[PX_U8] = neon_exact_u8,                                                                           \
    .exact[PX_I16] = neon_exact_i16,                                                                         \
    .single[PX_F32] = neon_single_f32
/* clang-format on */
