#include "platform.h"

#if PX_X86_64
#include <immintrin.h>
#include <math.h>

PX_BEGIN_TARGET(PX_AVX512_TARGET)
#include "simd/avx512.h"

#include "family.h"
PX_END_TARGET
#endif
