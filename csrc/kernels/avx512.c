#include "platform.h"

#if PX_X86_64
#include <immintrin.h>
#include <math.h>

PX_BEGIN_TARGET("avx2,f16c,avx512f,avx512bw,avx512vl,avx512vbmi,avx512vnni")
#include "simd/avx512.h"

#define KERNEL_TABLE px_avx512_kernels
#define OWN_KERNELS "avx512_permute.h"
#include "table.h"
PX_END_TARGET
#endif
