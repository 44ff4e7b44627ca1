/* Which kernel table runs. */
#include "runtime.h"

static const px_kernels *usable_kernels(int index) {
    if (index == 0) return &px_portable_kernels;
#if PX_X86_64
    if (index == 1 && px_cpu_has_avx2()) return &px_avx2_kernels;
    if (index == 2 && px_cpu_has_avx512()) return &px_avx512_kernels;
#elif PX_ARM64
    if (index == 1) return &px_neon_kernels;
#endif
    return NULL;
}

static const px_kernels *active = &px_portable_kernels;

const char *px_isa_name(int index) {
    const px_kernels *kernels = usable_kernels(index);
    return kernels ? kernels->isa : NULL;
}

void px_use_isa(int index) { active = usable_kernels(index); }
const char *px_active_isa(void) { return active->isa; }
const px_kernels *px_active_kernels(void) { return active; }
