/* Builds the kernel tables at start-up: an instruction set's generic kernels, then those of each feature that
 * the processor has. */
#include "runtime.h"

/* The headers of kernels/generic/, each of which is compiled for every instruction set. */
/* clang-format off */
#define EACH_FAMILY(apply, isa)                                                                              \
    apply(isa, colour) apply(isa, convert) apply(isa, gather) apply(isa, transpose) apply(isa, means)        \
    apply(isa, filter_fixed) apply(isa, filter_float) apply(isa, two_tap) apply(isa, weights)                \
    apply(isa, filter_double)                                                                                \
    apply(isa, doubling) apply(isa, argmax) apply(isa, threshold) apply(isa, overlay) apply(isa, tone_map)   \
    apply(isa, warp_positions) apply(isa, warp_bytes) apply(isa, warp_windows) apply(isa, warp_floats)       \
    apply(isa, encode) apply(isa, mix) apply(isa, mattes)                                                    \
    apply(isa, pool) apply(isa, pool_fold) apply(isa, unpool)                                                \
    apply(isa, activation) apply(isa, multiply_exact) apply(isa, multiply_float) apply(isa, multiply_wide)   \
    apply(isa, multiply_simple) apply(isa, multiply_quantized)
/* clang-format on */

#define DECLARE(isa, family) px_installer px_install_##isa##_##family;
#define INSTALL(isa, family) px_install_##isa##_##family(table);
#define GENERIC_INSTALLER(isa)                                                                               \
    EACH_FAMILY(DECLARE, isa)                                                                                \
    static void install_##isa(px_kernels *table) { EACH_FAMILY(INSTALL, isa) }

enum { MOST_FEATURES = 4 };

typedef struct {
    const char *name;
    bool (*is_present)(void); /* This is NULL for a set that needs no check of its own. */
    px_installer *install;
} kernel_set;

px_installer px_install_scalar_warp, px_install_avx2_row_major, px_install_avx2_permute,
    px_install_avx2_vnni_filter_fixed, px_install_avx512_permute, px_install_neon_fixed_by_lane,
    px_install_neon_boxes, px_install_neon_warp_bicubic, px_install_neon_fp16;
GENERIC_INSTALLER(portable)
#if PX_X86_64
GENERIC_INSTALLER(avx2)
GENERIC_INSTALLER(avx512)
#elif PX_ARM64
GENERIC_INSTALLER(neon)
#endif

/* The instruction sets are listed slowest first. A processor that lacks one also lacks those after it. */
static const struct {
    kernel_set generic, features[MOST_FEATURES];
} isas[] = {
    {{"portable", NULL, install_portable}, {{0}}},
#if PX_X86_64
    {{"avx2", px_cpu_has_avx2, install_avx2},
     {{"row_major", NULL, px_install_avx2_row_major},
      {"permute_enlarged", NULL, px_install_avx2_permute},
#if PX_AVX_VNNI
      {"vnni", px_cpu_has_avx_vnni, px_install_avx2_vnni_filter_fixed}
#endif
     }},
    {{"avx512", px_cpu_has_avx512, install_avx512}, {{"permute", NULL, px_install_avx512_permute}}},
#elif PX_ARM64
    {{"neon", NULL, install_neon},
     {{"fixed_by_lane", NULL, px_install_neon_fixed_by_lane},
      {"boxes", NULL, px_install_neon_boxes},
      {"warp_bicubic", NULL, px_install_neon_warp_bicubic},
      {"fp16", px_cpu_has_fp16, px_install_neon_fp16}}},
#endif
};
enum { ISAS = sizeof isas / sizeof *isas };

static bool is_usable(const kernel_set *set) { return set->name && (!set->is_present || set->is_present()); }

static const kernel_set *usable_feature(int isa, int feature) {
    for (const kernel_set *set = isas[isa].features; set < isas[isa].features + MOST_FEATURES; set++)
        if (is_usable(set) && !feature--) return set;
    return NULL;
}

/* Operators keep pointers to these, so each is built once. */
static px_kernels tables[ISAS][1 << MOST_FEATURES];
static const px_kernels *active;

const px_kernels *px_kernels_of(int isa, unsigned masked) {
    px_kernels *table = &tables[isa][masked];
    if (table->isa) return table;
    px_install_scalar_warp(table), isas[isa].generic.install(table);
    for (int feature = 0; usable_feature(isa, feature); feature++)
        if (!(masked >> feature & 1)) usable_feature(isa, feature)->install(table);
    table->isa = isas[isa].generic.name;
    return table;
}

const char *px_isa_name(int isa) {
    return isa < ISAS && is_usable(&isas[isa].generic) ? isas[isa].generic.name : NULL;
}

const char *px_feature_name(int isa, int feature) {
    return usable_feature(isa, feature) ? usable_feature(isa, feature)->name : NULL;
}

void px_use_isa(int isa, unsigned masked) { active = px_kernels_of(isa, masked); }
const char *px_active_isa(void) { return active->isa; }
const px_kernels *px_active_kernels(void) { return active; }
