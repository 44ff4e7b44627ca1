#include "simd/portable.h"

#include "family.h"
