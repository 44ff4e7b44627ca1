/* This is the base of pixlane's C interface: element types and the runtime. Each operator has a header beside
 * this one. Arguments arrive checked, so a call fails only for lack of memory or for a bad unpooling index.
 */
#ifndef PIXLANE_H
#define PIXLANE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The first PX_LANE_TYPES types have vector kernels, because float32 holds all their values exactly.
 * PX_BF16 is bfloat16, which only a sink makes: float32 rounded to nearest even, with 0x7fc0 for any NaN. */
typedef enum {
    PX_U8,
    PX_I8,
    PX_U16,
    PX_I16,
    PX_F16,
    PX_F32,
    PX_I32,
    PX_F64,
    PX_U32,
    PX_I64,
    PX_BF16
} px_type;
enum { PX_LANE_TYPES = PX_F32 + 1 };

typedef enum { PX_OK, PX_NO_MEMORY, PX_BAD_INDEX } px_status;
typedef enum { PX_NEAREST_EVEN, PX_NEAREST_UP, PX_TO_ZERO } px_rounding;

/* A real value is stored as the integer saturate(round(value * scale) + zero_point). NaN rounds to 0. */
typedef struct {
    double scale;
    int32_t zero_point;
    px_rounding rounding;
} px_quantizer;

/* This is a batch of images in which each row is contiguous. The strides are in bytes, and may have any
 * value. */
typedef struct {
    char *data;
    ptrdiff_t item_stride, plane_stride, row_stride;
} px_images;

/* Planar images have `planes` of one channel each; interleaved ones have one plane of `channels`. */
typedef struct {
    int64_t items, planes, channels;
} px_depth;

/* ---- Runtime ---- */

/* This must be called once, before anything else. */
void px_start(void);
/* These name the instruction sets that this processor has, slowest first, and the optional features of one.
 * They return NULL past the last. */
const char *px_isa_name(int isa);
const char *px_feature_name(int isa, int feature);
/* Operators made from now on use this instruction set, less each feature whose bit is set in `masked`. */
void px_use_isa(int isa, unsigned masked);
const char *px_active_isa(void);
void px_set_threads(int threads);
int px_get_threads(void);

#endif
