"""Plans on a stream, for arrays that are dense, aligned and apart."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyopencl as cl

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
from .._core.tensor import Images, nbytes, trusted_info
from .._native import Tables
from . import copies, transfers
from .launch import Launch
from .masks import argmax_work, overlay_work, threshold_work
from .pool import pool_work, unpool_work
from .product import product_work
from .resample import ImagePlan, resample_work
from .stream import Stream
from .strides import dense_strides
from .views import Part, View
from .work import Work, deserves_a_build

_NO_INDICES = Part(None, 0, (), (), np.dtype(np.uint32))


class Task:
    describe: Callable[[Any, bool], Work] | None = None
    plainest_kernel: str  # what a job with an empty result reports, though it runs none
    works_in_place = False  # the output may be an input

    def __init__(self, stream: Stream, plan: Any) -> None:
        self.stream, self.plan, self.outputs = stream, plan, plan.outputs
        sizes = [nbytes(info) for info in plan.inputs + plan.outputs]
        self.reach, self.specialised = max(sizes), deserves_a_build(sum(sizes))
        check_size(stream.device, self.reach)
        # The shape, strides, dtype and offset of each array, when it is as plain as can be.
        self.forms = [
            (info.shape, dense_strides(info.shape, info.dtype.itemsize), info.dtype, 0)
            for info in plan.inputs + plan.outputs
        ]
        self.has_work = sizes[-1] > 0
        self.work = self.describe(plan, self.specialised) if self.has_work and self.describe else None
        if self.work and self.work.macros.get("FP64") and not stream.device.has_fp64:
            dtypes = ", ".join(str(info.dtype) for info in plan.inputs + plan.outputs)
            raise DeviceError(
                f"{stream.device.name} has no float64 arithmetic, which this job on {dtypes} needs: "
                "use float32, or device='cpu'"
            )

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
        return Launch(self.stream, self.work, self.specialised, self.reach)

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
        if not stream.device.has_ieee_floats:
            raise DeviceError(
                f"{stream.device.name} has no IEEE float32 arithmetic, which resize_{self.plainest_kernel} "
                "needs to give the CPU's result: use device='cpu'"
            )
        super().__init__(stream, plan)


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
        stream, strayed = self.stream, bytearray(4)
        try:
            flag = stream.clear_flags.pop()
        except IndexError:
            flag = cl.Buffer(
                stream.context, cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR, hostbuf=strayed
            )
        event = self.launch((*sources, *targets), flag)
        cl.enqueue_copy(stream.in_order(), strayed, flag)
        if any(strayed):
            indices: Any = sources[1]
            raise self.plan.index_error(
                transfers.download(stream, indices, np.empty(indices.shape, indices.dtype))
            )
        stream.clear_flags.append(flag)
        return event


class ImageResampling(Task):
    describe = staticmethod(resample_work)
    plainest_kernel = "gather"

    @functools.cached_property
    def margins(self) -> list[tuple[Part, Part]]:
        """The rectangles around the image, each as a part of the target and as the pixel that pads it."""
        (info,), tables = self.outputs, self.plan.tables
        (top, left), (height, width) = tables.corner, Images("the result", info).size
        bottom, right = top + len(tables.axis("y")["first"]), left + len(tables.axis("x")["first"])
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


class Resampling(Task):
    """A task for each input, whose results are consecutive items of the output."""

    def __init__(self, stream: Stream, plan: ResamplePlan) -> None:
        super().__init__(stream, plan)
        (batch,), self.parts = plan.outputs, []
        for info, resampling in zip(plan.inputs, plan.resamplings, strict=True):
            images = Images("x", info)
            shape = (images.items, *batch.shape[1:]) if len(batch.shape) == 4 else batch.shape
            items = trusted_info(shape, batch.dtype, batch.layout, batch.quant)
            tables = Tables(resampling, *images.size)
            self.parts.append(ImageResampling(stream, ImagePlan((info,), (items,), tables, resampling.sink)))

    @property
    def kernel(self) -> str:
        return self.parts[0].kernel

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in self.parts)

    def build(self) -> None:
        for part in self.parts:
            part.build()

    def run(self, sources: Sequence[View], targets: Sequence[View]) -> cl.Event:
        if len(self.parts) == 1:
            return self.parts[0].run(sources, targets)
        (batch,), events = targets, []
        offset = batch.offset
        for part, source in zip(self.parts, sources, strict=True):
            (info,) = part.outputs
            if part.has_work:
                events.append(
                    part.run(
                        (source,), (Part(batch.base_data, offset, info.shape, batch.strides, info.dtype),)
                    )
                )
            offset += nbytes(info)
        return events[-1]


TASKS: dict[type[Plan], type[Task]] = {
    ResamplePlan: Resampling,
    ArgmaxPlan: Labelling,
    ThresholdPlan: Thresholding,
    OverlayPlan: Painting,
    PoolPlan: Pooling,
    UnpoolPlan: Unpooling,
    ProductPlan: Product,
}
