/* Products in the float16 arithmetic of Armv8.2. float32 holds the product of two float16 exactly, so
 * converting, multiplying and converting back also rounds only once, and gives the same bytes. */
#include "platform.h"

#if PX_ARM64
#include "simd/neon.h"

#include "kernels/simple_products.h"

PX_INLINE vec product_of(px_simple_product kind, vec a, vec b, vec least) {
    (void)kind, (void)least;
#if defined(_MSC_VER) && !defined(__clang__)
    return BINARY(vmulq, f16, a, b);
#else
    /* GCC and each version of Clang need different flags to allow the intrinsic, but their assemblers all
     * take this. */
    vec product;
    __asm__(".arch_extension fp16\n\tfmul %0.8h, %1.8h, %2.8h" : "=w"(product) : "w"(a), "w"(b));
    return product;
#endif
}

DEFINE_SIMPLE(HALVES_PLAIN, 2)

void px_install_neon_fp16(px_kernels *table) { INSTALL_SIMPLE(HALVES_PLAIN, 2) }
#endif
