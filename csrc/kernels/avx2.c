#include "platform.h"

#if PX_X86_64
#include <immintrin.h>
#include <math.h>

PX_BEGIN_TARGET("avx2,f16c")
#include "simd/avx2.h"

#define KERNEL_TABLE px_avx2_kernels
#include "table.h"
PX_END_TARGET
#endif
