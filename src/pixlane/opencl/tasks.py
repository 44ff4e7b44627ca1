"""Plans on a stream, for sources as they read them, and targets that are dense, aligned and apart."""

import functools
from collections.abc import Callable, Hashable, Sequence
from typing import Any, cast

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray
from pyopencl.array import Array

from .._core.hardware import DeviceError, check_size
from .._core.plans import (
    ArgmaxPlan,
    OverlayPlan,
    Plan,
    PoolPlan,
    ProductPlan,
    ResamplePlan,
    ThresholdPlan,
    UnpoolPlan,
)
from .._core.tensor import Images, nbytes
from .._native import ImagePacker, Tables
from . import copies, transfers
from .batch import MOST_BUFFERS, LaunchKey, batch_work
from .launch import Launch
from .masks import argmax_work, overlay_work, threshold_work
from .passes import ImagePlan
from .pool import pool_work, unpool_work
from .product import product_work
from .resample import resample_work
from .stream import Stream, shallow_copy
from .strides import dense_strides
from .views import Part, View, is_aligned
from .work import Depth, Work, deserves_a_build, needs_long_indices

_NO_INDICES = Part(None, 0, (), (), np.dtype(np.uint32))


class Task:
    describe: Callable[[Any, bool], Work] | None = None
    plainest_kernel: str  # what a job with an empty result reports, though it runs none
    works_in_place = False  # the output may be an input

    def __init__(self, stream: Stream, plan: Any) -> None:
        self.stream, self.plan, self.outputs = stream, plan, plan.outputs
        self.sizes = sizes = [nbytes(info) for info in plan.inputs + plan.outputs]
        self.reach, self.specialised = max(sizes), deserves_a_build(sum(sizes))
        check_size(stream.device, self.reach)
        self.has_work = sizes[-1] > 0
        # Each frame's info, and the shape, strides, dtype and offset of each array that is plain.
        self.plain_layouts: list[Any] = [
            x if x._colours else (x.shape, dense_strides(x.shape, x.dtype.itemsize), x.dtype, 0)
            for x in plan.inputs + plan.outputs
        ]
        self.work = self.describe(plan, self.specialised) if self.has_work and self.describe else None
        if self.work:
            self.check_precision(self.work)

    def check_precision(self, work: Work) -> None:
        if work.macros.get("FP64") and not self.stream.device.has_fp64:
            dtypes = ", ".join(str(info.dtype) for info in self.plan.inputs + self.plan.outputs)
            raise DeviceError(
                f"{self.stream.device.name} has no float64 arithmetic, which this job on {dtypes} needs: "
                "use float32, or device='cpu'"
            )

    def readable(self, array: Array) -> Array:
        """The array, or a copy of it that the kernel can read."""
        return copies.dense(self.stream, array)

    def uploaded(self, hosts: Sequence[NDArray[Any]]) -> Sequence[Array]:
        return [transfers.upload(self.stream, host) for host in hosts]

    @property
    def kernel(self) -> str:
        return f"{self.work.kernel if self.work else self.plainest_kernel}_opencl"

    @property
    def nbytes(self) -> int:
        """Of the tables, which the host and the device each hold."""
        return 2 * sum(table.nbytes for table in self.work.tables if table is not None) if self.work else 0

    @functools.cached_property
    def launch(self) -> Launch:
        assert self.work is not None
        return Launch(self.stream, self.work, self.specialised, needs_long_indices(self.reach))

    def build(self) -> Launch | None:
        """Does now what the first run would."""
        return self.launch if self.work else None

    def run(self, sources: Sequence[View], targets: Sequence[View]) -> cl.Event:
        """The targets are not empty."""
        return self.launch((*sources, *targets))


class Product(Task):
    describe = staticmethod(product_work)
    plainest_kernel = "product"
    works_in_place = True


class Labelling(Task):
    describe: Callable[[Any, bool], Work] = staticmethod(argmax_work)
    plainest_kernel = "argmax"

    def __init__(self, stream: Stream, plan: ArgmaxPlan | ThresholdPlan) -> None:
        super().__init__(stream, plan)
        if self.work:  # see cl/subnormals.h
            self.work.macros["FLUSHES"] = int(not stream.device.has_ieee_floats)


class Thresholding(Labelling):
    describe = staticmethod(threshold_work)
    plainest_kernel = "threshold"


class Painting(Task):
    describe = staticmethod(overlay_work)
    plainest_kernel = "overlay"
    works_in_place = True


class Pooling(Task):
    describe = staticmethod(pool_work)
    plainest_kernel = "pool"

    def run(self, sources: Sequence[View], targets: Sequence[View]) -> cl.Event:
        return self.launch((sources[0], targets[0], targets[1] if len(targets) == 2 else _NO_INDICES))


class Unpooling(Task):
    describe = staticmethod(unpool_work)
    plainest_kernel = "unpool"

    def run(self, sources: Sequence[View], targets: Sequence[View]) -> cl.Event:
        if not self.plan.check:
            return self.launch((*sources, *targets), None)
        stream = self.stream
        strayed = stream.take_flag()
        event = self.launch((*sources, *targets), strayed)
        if stream.is_set(strayed):
            indices: Any = sources[1]
            raise self.plan.index_error(
                transfers.download(stream, indices, np.empty(indices.shape, indices.dtype))
            )
        return event


class Resampling(Task):
    describe = staticmethod(resample_work)
    plainest_kernel = "gather"

    @functools.cached_property
    def margins(self) -> list[tuple[Part, Part]]:
        """The rectangles around the image, each as a part of the target and as the pixel that pads it."""
        (info,), tables = self.outputs, self.plan.tables
        (top, left), (height, width) = tables.corner, Images("the result", info).size
        bottom, right = top + tables.kept[0], left + tables.kept[1]
        around = (
            (0, top, 0, width),
            (bottom, height, 0, width),
            (top, bottom, 0, left),
            (top, bottom, right, width),
        )
        if not (rectangles := [(y0, y1, x0, x1) for y0, y1, x0, x1 in around if y0 < y1 and x0 < x1]):
            return []
        pixel = self.stream.constant(self.plan.sink.padding)
        strides = dense_strides(info.shape, info.dtype.itemsize)
        h, repeated = info.layout.find("H"), tuple(info.dtype.itemsize * (a == "C") for a in info.layout)
        margins = []
        for y0, y1, x0, x1 in rectangles:
            shape = (*info.shape[:h], y1 - y0, x1 - x0, *info.shape[h + 2 :])
            margin = Part(None, y0 * strides[h] + x0 * strides[h + 1], shape, strides, info.dtype)
            margins.append((margin, Part(pixel, 0, shape, repeated, info.dtype)))
        return margins

    def run(self, sources: Sequence[View], targets: Sequence[View]) -> cl.Event:
        (target,) = targets
        for margin, pixel in self.margins:
            placed = margin._replace(base_data=target.base_data, offset=target.offset + margin.offset)
            copies.copy(self.stream, placed, pixel)
        return self.launch((sources[0], target))


@functools.lru_cache(256)
def _batch_launch(stream: Stream, key: LaunchKey, specialised: bool, has_long_indices: bool) -> Launch:
    return Launch(stream, batch_work(key), specialised, has_long_indices)


class Batch(Task):
    """Boxes, lists and frames. Their tables go up in one piece, and stay until other arrays come."""

    plainest_kernel = "batch"

    def __init__(self, stream: Stream, plan: ResamplePlan) -> None:
        super().__init__(stream, plan)
        depth = Depth.of(plan.outputs[0])
        item, self.items = depth._replace(items=1), depth.items
        # One item of the result counts, so that no number of boxes needs a build of its own.
        self.specialised = deserves_a_build(sum(self.sizes[:-1]) + self.sizes[-1] // max(self.items, 1))
        sources = dict(zip(plan.resamplings, plan.inputs, strict=True)) if self.has_work else {}
        self.keys = {resampling: LaunchKey.of(info, resampling, item) for resampling, info in sources.items()}
        for key in self.keys.values():
            self.check_precision(batch_work(key))
        self.launches: dict[Any, Launch] = {}
        self.latest: tuple[bytes, Part] | None = None

    @property
    def nbytes(self) -> int:
        """More than even Lanczos needs."""
        lengths = [sum(Depth.of(info)[-2:]) for info in self.plan.inputs + self.outputs]
        return 32 * (sum(lengths[:-1]) + lengths[-1] * len(self.plan.inputs)) + 512 * self.items

    def build(self) -> Any:
        if not self.launches:
            kind_of_build = self.specialised, needs_long_indices(self.sizes[-1])
            self.launches |= {
                resampling: _batch_launch(self.stream, key, *kind_of_build)
                for resampling, key in self.keys.items()
            }
        return self.launches

    def readable(self, array: Array) -> Array:
        return array if is_aligned(array) else super().readable(array)

    def uploaded(self, hosts: Sequence[NDArray[Any]]) -> Sequence[Array]:
        return transfers.upload_together(self.stream, hosts)

    def run(self, sources: Sequence[View], targets: Sequence[View]) -> cl.Event:
        packer = ImagePacker(self.plan, sources, self.items, MOST_BUFFERS)
        if self.latest is None or self.latest[0] != packer.key:
            self.latest = packer.key, packer.pack(functools.partial(transfers.upload_bytes, self.stream))
        views = self.latest[1], targets[0]
        for resampling, first, first_image, count, buffers in packer.runs:
            launch: Launch = self.build()[resampling]
            cells = count * launch.work.size
            event = launch(views, first, first_image, cells, *buffers, work_items=cells)
        return event


@functools.lru_cache(32)
def _batch_without_boxes(stream: Stream, plan: Any) -> Batch:
    return Batch(stream, plan)


def _resampling(stream: Stream, plan: ResamplePlan) -> Task:
    if plan.boxes is not None:  # each call has its own, but they change nothing until they are packed
        batch = shallow_copy(_batch_without_boxes(stream, cast(Hashable, plan._replace(boxes=None))))
        batch.plan = plan
        return batch
    if len(plan.inputs) == 1 and plan.resamplings[0].colours is None:
        (info,), (resampling,) = plan.inputs, plan.resamplings
        alike = ImagePlan((info,), plan.outputs, Tables(resampling, *Images("x", info).size), resampling.sink)
        if alike.has_kernel:
            return Resampling(stream, alike)
    return Batch(stream, plan)


TASKS: dict[type[Plan], Callable[[Stream, Any], Task]] = {
    ResamplePlan: _resampling,
    ArgmaxPlan: Labelling,
    ThresholdPlan: Thresholding,
    OverlayPlan: Painting,
    PoolPlan: Pooling,
    UnpoolPlan: Unpooling,
    ProductPlan: Product,
}
