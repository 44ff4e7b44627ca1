/* Turns a matte of bools or floats, with any strides, into dense bytes. */
#include "common.h"

typedef struct {
    Type type;
    Divisor width;
    index count;
} Job;

/* A product with 255 would be rounded twice. 256 x is exact, and its nearest whole number k is too high by one
 * just where 256 x - k + 0.5 is below x. */
INLINE int nearest_255th(real given) {
    const real x = given > 0 ? min(given, (real)1) : 0, whole = rint(256 * x);
    return (int)whole - (256 * x - whole + 0.5f < x);
}

kernel void matte(global const uchar *restrict source, long source_start, global uchar *restrict target,
                  long target_start, long row_stride, long pixel_stride, Job job) {
    SPECIALISE;
    if (get_global_id(0) >= job.count) return;
    index y = get_global_id(0);
    const index x = split(&y, &job.width);
    const ulong bits = load_one(source + source_start + (long)y * row_stride + (long)x * pixel_stride, job.type.width);
    target[target_start + get_global_id(0)] =
        job.type.kind == 'b' ? 255 * (bits != 0) : nearest_255th(real_of(&job.type, bits));
}
