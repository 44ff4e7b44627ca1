#include "platform.h"

#if PX_ARM64
#include "simd/neon.h"

#include "family.h"
#endif
