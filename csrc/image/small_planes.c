#include "small_planes.h"

#include "product.h"
#include "runtime/runtime.h"

/* The copies pay if there are at least FEWEST_PLANES planes, the narrower tensor's rows have at most
 * SHORT_ROW pixels, and no plane has more than SMALL_PLANE pixels. */
enum { FEWEST_PLANES = 32, SHORT_ROW = 16, SMALL_PLANE = 4096 };

/* A block of more bytes than this would come fresh from the system on each call, and its page faults would
 * cost more than the operator.
 */
enum { COPIED_AT_ONCE = 8 << 20 };

static int64_t area(px_plane_size size) { return (int64_t)size.height * size.width; }

bool px_are_small_planes(px_depth depth, px_plane_size one, px_plane_size other) {
    return depth.planes >= FEWEST_PLANES && PX_MIN(one.width, other.width) <= SHORT_ROW &&
           PX_MAX(area(one), area(other)) <= SMALL_PLANE;
}

static px_status transpose(px_depth depth, const px_planar_tensor *tensor, int64_t first, px_images copy,
                           bool into_copy) {
    const px_images planar = tensor->images;
    const ptrdiff_t element = (ptrdiff_t)tensor->element_bytes;
    const int64_t shape[] = {depth.items, depth.channels, tensor->size.height, tensor->size.width};
    const ptrdiff_t planar_strides[] = {planar.item_stride, planar.plane_stride, planar.row_stride, element},
                    copy_strides[] = {copy.item_stride, element, copy.row_stride,
                                      (ptrdiff_t)depth.channels * element};
    px_operands operands;
    operands.axes = 4;
    operands.data[into_copy] = planar.data + first * planar.item_stride,
    operands.data[!into_copy] = copy.data;
    memcpy(operands.shape, shape, sizeof shape);
    memcpy(operands.strides[into_copy], planar_strides, sizeof planar_strides);
    memcpy(operands.strides[!into_copy], copy_strides, sizeof copy_strides);
    return px_copy(&operands, tensor->element_bytes);
}

static px_status worse(px_status so_far, px_status next) { return next == PX_OK ? so_far : next; }

px_status px_run_across_planes(px_image_operator *run, const void *context, px_depth depth,
                               const px_planar_tensor tensors[], int inputs, int count) {
    PX_REQUIRE(depth.planes == 1 && inputs < count && count <= PX_MOST_TENSORS);
    px_images copies[PX_MOST_TENSORS] = {{0}};
    size_t item_bytes = 0;
    for (int k = 0; k < count; k++) {
        copies[k].row_stride =
            (ptrdiff_t)(tensors[k].size.width * depth.channels * (int64_t)tensors[k].element_bytes);
        copies[k].item_stride = tensors[k].size.height * copies[k].row_stride;
        item_bytes += px_round_up((size_t)copies[k].item_stride, PX_CACHE_LINE);
    }
    const int64_t items = depth.items,
                  most = PX_MIN(items, PX_MAX((int64_t)(COPIED_AT_ONCE / item_bytes), 1));
    char *const block = px_allocate((size_t)most, item_bytes);
    if (!block) return PX_NO_MEMORY;
    size_t used = 0;
    for (int k = 0; k < count; k++)
        copies[k].data = block + px_reserve(&used, (size_t)(most * copies[k].item_stride));

    px_status status = PX_OK;
    for (int64_t first = 0; first < items && status != PX_NO_MEMORY; first += most) {
        depth.items = PX_MIN(most, items - first);
        for (int k = 0; k < count && status != PX_NO_MEMORY; k++) {
            if (k == inputs) status = worse(status, run(context, copies, first, depth.items));
            if (status != PX_NO_MEMORY)
                status = worse(status, transpose(depth, &tensors[k], first, copies[k], k < inputs));
        }
    }
    px_free(block);
    return status;
}
