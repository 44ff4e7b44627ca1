#include "platform.h"

#if PX_ARM64
#include "simd/neon.h"

#define KERNEL_TABLE px_neon_kernels
#include "table.h"
#endif
