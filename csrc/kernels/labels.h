/* Narrows labels of any width to bytes. */
#ifndef PX_KERNEL_LABELS_H
#define PX_KERNEL_LABELS_H

#include "lanes.h"

/* Narrows two vectors of unsigned lanes to half their `width`, in v_pack's order. Large lanes stay large. */
PX_INLINE vec narrowed(size_t width, vec a, vec b) {
    if (width < 8) return v_pack_unsigned(width == 2 ? PX_U8 : PX_U16, a, b);
    return v_where_zero(4, v_odd(4, a, b), v_even(4, a, b), v_splat32(-1));
}

/* Narrows `width` vectors of unsigned labels to one of bytes, which saturate at 255. It overwrites `v`. */
PX_INLINE vec label_bytes(vec v[8], size_t width) {
    for (size_t now = width; now > 1; now /= 2)
        EACH(k, now / 2) v[k] = v_order2(narrowed(now, v[2 * k], v[2 * k + 1]));
    return v[0];
}

#endif
