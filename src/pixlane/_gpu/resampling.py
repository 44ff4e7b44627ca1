"""The tasks that resample."""

import functools
import math
from collections.abc import Sequence
from typing import Any

from .._core.plans import (
    Data,
)
from .._core.tensor import Images, TensorInfo, nbytes
from .._native import ImagePacker, Runner, Tables
from . import copies
from .batch import MOST_BUFFERS, LaunchKey, batch_work
from .launch import Launch
from .passes import ImagePlan
from .resample import resample_work
from .stream import Stream
from .strides import Shape, dense_strides
from .tasks import ItemsTask, Task
from .views import DeviceView, View
from .work import Depth, needs_long_indices

_NO_BUFFERS = [None] * MOST_BUFFERS


class Resampling(Task):
    """Resamples dense images of one size. Their kernels do not pad, so copies fill the margins."""

    describe = staticmethod(resample_work)
    plainest_kernel = "gather"

    @functools.cached_property
    def margins(self) -> list[tuple[DeviceView, DeviceView]]:
        """The rectangles of padding around the image.

        Each is a view of the target, which lacks its buffer until `run`, and the padding's pixel broadcast to
        that view's shape.
        """
        (info,), tables = self.plan.outputs, self.plan.tables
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
            margin = DeviceView(None, y0 * strides[h] + x0 * strides[h + 1], shape, strides, info.dtype)
            margins.append((margin, DeviceView(pixel, 0, shape, repeated, info.dtype)))
        return margins

    def run(self, sources: Sequence[View], data: Data, targets: Sequence[View]) -> None:
        (target,) = targets
        for margin, pixel in self.margins:
            placed = margin._replace(base_data=target.base_data, offset=target.offset + margin.offset)
            copies.copy(self.stream, placed, pixel)
        self.built()((sources[0], target))


@functools.lru_cache(256)
def _batch_launch(stream: Stream, key: LaunchKey, specialised: bool, has_long_indices: bool) -> Launch:
    return Launch(stream, batch_work(key), specialised, has_long_indices)


class PackedTables:
    """The tables of a resampler's last call, on the device. They are uploaded at once when they change."""

    def __init__(self, stream: Stream, cpu: Runner) -> None:
        self.stream, self.cpu, self.nbytes = stream, cpu, 0
        self.latest: tuple[bytearray, DeviceView] | None = None

    def of(self, sources: Sequence[View], data: Data, items: int) -> tuple[ImagePacker, DeviceView]:
        packer = ImagePacker(self.cpu, sources, data[0] if data else None, items, MOST_BUFFERS)
        key = packer.key
        if self.latest is None or self.latest[0] != key:
            self.latest = key, packer.pack(self.stream.upload_bytes)
            self.nbytes = len(key) + self.latest[1].size
        return packer, self.latest[1]


class Batch(ItemsTask):
    """Resamples boxes, lists and frames."""

    plainest_kernel = "batch"

    def __init__(self, stream: Stream, cpu: Runner) -> None:
        super().__init__(stream, cpu)
        (output,), plan = self.plan.outputs, self.plan
        self.is_batch = bool(output._patching) or "N" in output.layout
        self.sources = dict(zip(plan.resamplings, plan.inputs, strict=True))
        for resampling in self.sources if nbytes(output) else ():
            self.check_precision(batch_work(self.launch_key(resampling, output.shape)))
        self.launches: dict[Any, Launch] = {}
        self.packed = PackedTables(stream, cpu)

    def launch_key(self, resampling: Any, shape: Shape) -> LaunchKey:
        output = self.plan.outputs[0]
        item = Depth.of(output._reshaped(shape, output.dtype))._replace(items=1)
        return LaunchKey.of(self.sources[resampling], resampling, item)

    def launch_for(self, resampling: Any, target: View | TensorInfo) -> Launch:
        has_long_indices = needs_long_indices(math.prod(target.shape) * target.dtype.itemsize)
        item_shape = target.shape[1:] if self.is_batch else target.shape
        if (launch := self.launches.get(kind := (resampling, item_shape, has_long_indices))) is None:
            key = self.launch_key(resampling, target.shape)
            launch = self.launches[kind] = _batch_launch(self.stream, key, self.specialised, has_long_indices)
        return launch

    def build(self) -> None:
        for resampling in self.sources if nbytes(self.plan.outputs[0]) else ():
            self.launch_for(resampling, self.plan.outputs[0])

    def run(self, sources: Sequence[View], data: Data, targets: Sequence[View]) -> None:
        (target,) = targets
        packer, tables = self.packed.of(sources, data, target.shape[0] if self.is_batch else 1)
        self.nbytes = self.packed.nbytes
        for group in packer.groups:
            launch = self.launch_for(group.resampling, target)
            cells, buffers = group.items * launch.work.size, [*group.buffers, *_NO_BUFFERS][:MOST_BUFFERS]
            firsts = group.first_item, group.first_image
            launch((tables, target), *firsts, cells, *buffers, size=cells)


def resampling_task(stream: Stream, cpu: Runner) -> Task:
    """Chooses the kernels for dense images of one size where they can run the plan, and else cl/batch.cl."""
    plan = cpu.plan
    is_plain = plan.resamplings[0].colours is None and not (plan.takes_boxes or plan.outputs[0]._patching)
    if len(plan.inputs) == 1 and is_plain:
        (info,), (resampling,) = plan.inputs, plan.resamplings
        image_plan = ImagePlan(
            (info,), plan.outputs, Tables(resampling, *Images("x", info).size), resampling.sink
        )
        if image_plan.has_kernel:
            return Resampling(stream, cpu, image_plan)
    return Batch(stream, cpu)
