#include "platform.h"

#if PX_ARM64
#include "simd/neon.h"

#define KERNEL_TABLE px_neon_kernels
#define OWN_KERNELS "neon_own.h"
#include "table.h"
#endif
