/* Compiles the fixed-point filters again, for processors that have AVX-VNNI but not AVX-512, such as Intel's
 * since Alder Lake. These filters are bound by arithmetic, and VNNI multiplies and adds in one operation. */
#include "platform.h"

#if PX_AVX_VNNI
#include <immintrin.h>
#include <math.h>

PX_BEGIN_TARGET(PX_AVX2_TARGET)
#define V_USES_VNNI
#include "simd/avx2.h"

#include "kernels/generic/filter_fixed.h"
PX_END_TARGET
#endif
