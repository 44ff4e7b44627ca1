#include "simd/portable.h"

#define KERNEL_TABLE px_portable_kernels
#include "table.h"
