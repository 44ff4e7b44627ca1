"""Tasks, which each run one plan on one stream.

The caller holds the stream's lock. It passes sources that `Task.readable` has prepared, and targets that are
dense and aligned. A target overlaps no source, unless the task `works_in_place` and it is that very source.
"""

import functools
import math
import weakref
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray
from pyopencl.array import Array

from .._core.hardware import DeviceError, check_size
from .._core.plans import (
    ArgmaxPlan,
    Data,
    OverlayPlan,
    Plan,
    PoolPlan,
    ProductPlan,
    ResamplePlan,
    ThresholdPlan,
    UnpoolPlan,
    WarpPlan,
)
from .._core.tensor import Images, TensorInfo, nbytes
from .._native import ImagePacker, Runner, StoredTransform, Tables, Warping, WarpRunner, runner
from . import copies, transfers
from .batch import MOST_BUFFERS, LaunchKey, batch_work
from .launch import Launch
from .masks import argmax_work, overlay_work, threshold_work
from .passes import ImagePlan
from .pool import pool_work, unpool_work
from .product import product_work
from .resample import resample_work
from .stream import Stream
from .strides import Shape, dense_strides
from .views import DeviceView, View, is_aligned
from .warp import warp_work
from .work import Depth, Work, deserves_a_build, needs_long_indices

_NO_INDICES = DeviceView(None, 0, (), (), np.dtype(np.uint32))
_NO_BUFFERS = [None] * MOST_BUFFERS
# A packed transform is a block on the device and, for each input, the start of its part of that block, its
# first item in the result and its number of items.
_PackedTransform: TypeAlias = tuple[DeviceView, list[Shape]]


class Task:
    """A task that launches one kernel, whose tables follow from the plan alone."""

    describe: Callable[..., Work]  # This is the planner, which turns the plan into the kernel's work.
    plainest_kernel: str  # This is what a job with an empty result reports, though it runs no kernel.
    works_in_place = False  # Whether the output may be an input.

    def __init__(self, stream: Stream, cpu: Runner, plan: Any = None) -> None:
        self.stream, self.cpu, self.plan = stream, cpu, plan or cpu.plan
        self.configure(())

    def configure(self, data: Data) -> None:
        """Plans the work for a call with that data, and refuses a job that the device cannot run."""
        outputs = self.cpu.outputs((), data) if data else self.plan.outputs
        sizes = [nbytes(info) for info in self.plan.inputs + outputs]
        self.reach, self.specialised = max(sizes), deserves_a_build(sum(sizes))
        check_size(self.stream.device, self.reach)
        self.work = self.work_for(data) if sizes[-1] else None
        self.launch: Launch | None = None
        tables = self.work.tables if self.work else ()
        # The host and the device each hold the tables.
        self.nbytes = 2 * sum(table.nbytes for table in tables if table is not None)
        if self.work:
            self.check_precision(self.work)

    def work_for(self, data: Data) -> Work | None:
        return self.describe(self.plan, self.specialised)

    def check_precision(self, work: Work) -> None:
        if work.macros.get("FP64") and not self.stream.device.has_fp64:
            dtypes = ", ".join(str(info.dtype) for info in self.plan.inputs + self.plan.outputs)
            raise DeviceError(
                f"{self.stream.device.name} has no float64 arithmetic, which this job on {dtypes} needs: "
                "use float32, or device='cpu'"
            )

    def readable(self, array: View) -> View:
        """Returns the array, or a copy of it if the kernel cannot read it where it lies."""
        return copies.dense(self.stream, array)

    def uploaded(self, hosts: Sequence[NDArray[Any]]) -> Sequence[Array]:
        return [transfers.upload(self.stream, host) for host in hosts]

    @property
    def kernel(self) -> str:
        return f"{self.work.kernel if self.work else self.plainest_kernel}_opencl"

    def build(self) -> None:
        """Builds the kernel now, which the first run would do otherwise."""
        if self.work:
            self.built()

    def built(self) -> Launch:
        if self.launch is None:
            assert self.work is not None
            self.launch = Launch(self.stream, self.work, self.specialised, needs_long_indices(self.reach))
        return self.launch

    def run(self, sources: Sequence[View], data: Data, targets: Sequence[View]) -> cl.Event:
        """Enqueues the work, and returns its last event. The targets must not be empty."""
        return self.built()((*sources, *targets))


class TaskWithData(Task):
    """A task whose tables follow from each call's data. It keeps the last ones, since videos repeat them."""

    known_data: list[Any] | None = None

    def work_for(self, data: Data) -> Work:
        return self.describe(self.cpu, data, self.specialised)

    def run(self, sources: Sequence[View], data: Data, targets: Sequence[View]) -> cl.Event:
        values = [None if x is None else (x.shape, x.tobytes()) for x in data]
        if values and values != self.known_data:
            self.known_data = None  # If configuring fails, the tables suit no data.
            self.configure(data)
            self.known_data = values
        return super().run(sources, data, targets)


class Product(Task):
    describe = staticmethod(product_work)
    plainest_kernel = "product"
    works_in_place = True


class Labelling(TaskWithData):
    describe: Callable[..., Work] = staticmethod(argmax_work)
    plainest_kernel = "argmax"

    def work_for(self, data: Data) -> Work:
        work = super().work_for(data)
        work.macros["FLUSHES"] = int(not self.stream.device.has_ieee_floats)  # See cl/subnormals.h.
        return work


class Thresholding(Labelling):
    describe = staticmethod(threshold_work)
    plainest_kernel = "threshold"


class Painting(TaskWithData):
    """A frame with colours to convert is first converted into the target, which is then painted in place."""

    describe = staticmethod(overlay_work)
    plainest_kernel = "overlay"

    def __init__(self, stream: Stream, cpu: Runner) -> None:
        super().__init__(stream, cpu)
        (image, _), outputs, resampling = cpu.plan
        self.conversion = None
        if resampling.colours is not None:
            self.conversion = Batch(stream, runner(ResamplePlan((image,), outputs, (resampling,))))
        self.works_in_place = self.conversion is None

    def run(self, sources: Sequence[View], data: Data, targets: Sequence[View]) -> cl.Event:
        if self.conversion:
            self.conversion.run(sources[:-1], (), targets)
            sources = targets[0], sources[-1]
        return super().run(sources, data, targets)


class Pooling(Task):
    describe = staticmethod(pool_work)
    plainest_kernel = "pool"

    def run(self, sources: Sequence[View], data: Data, targets: Sequence[View]) -> cl.Event:
        return self.built()((sources[0], targets[0], targets[1] if len(targets) == 2 else _NO_INDICES))


class Unpooling(Task):
    describe = staticmethod(unpool_work)
    plainest_kernel = "unpool"

    def run(self, sources: Sequence[View], data: Data, targets: Sequence[View]) -> cl.Event:
        if not self.plan.check:
            return self.built()((*sources, *targets), None)
        stream = self.stream
        strayed = stream.take_flag()
        event = self.built()((*sources, *targets), strayed)
        if stream.is_set(strayed):
            indices: Any = sources[1]
            raise self.plan.index_error(
                transfers.download(stream, indices, np.empty(indices.shape, indices.dtype))
            )
        return event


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

    def run(self, sources: Sequence[View], data: Data, targets: Sequence[View]) -> cl.Event:
        (target,) = targets
        for margin, pixel in self.margins:
            placed = margin._replace(base_data=target.base_data, offset=target.offset + margin.offset)
            copies.copy(self.stream, placed, pixel)
        return self.built()((sources[0], target))


@functools.lru_cache(256)
def _batch_launch(stream: Stream, key: LaunchKey, specialised: bool, has_long_indices: bool) -> Launch:
    return Launch(stream, batch_work(key), specialised, has_long_indices)


class ItemsTask(Task):
    """A task whose kernel reads sources of any strides, and makes as many items as a call's data asks for."""

    def __init__(self, stream: Stream, cpu: Runner) -> None:
        super().__init__(stream, cpu)
        (output,), plan = self.plan.outputs, self.plan
        # Only one item of the result counts, so that no number of items needs a build of its own.
        item_bytes = nbytes(output) // max(Depth.of(output).items, 1)
        self.specialised = deserves_a_build(sum(map(nbytes, plan.inputs)) + item_bytes)

    def work_for(self, data: Data) -> None:
        """There is no single work, since each subclass has a launch for each kind of input."""

    def readable(self, array: View) -> View:
        return array if is_aligned(array) else super().readable(array)

    def uploaded(self, hosts: Sequence[NDArray[Any]]) -> Sequence[Array]:
        return transfers.upload_together(self.stream, hosts)


class PackedTables:
    """The tables of a resampler's last call, on the device. They are uploaded at once when they change."""

    def __init__(self, stream: Stream, cpu: Runner) -> None:
        self.stream, self.cpu, self.nbytes = stream, cpu, 0
        self.latest: tuple[bytearray, DeviceView] | None = None

    def of(self, sources: Sequence[View], data: Data, items: int) -> tuple[ImagePacker, DeviceView]:
        packer = ImagePacker(self.cpu, sources, data[0] if data else None, items, MOST_BUFFERS)
        key = packer.key
        if self.latest is None or self.latest[0] != key:
            self.latest = key, packer.pack(functools.partial(transfers.upload_bytes, self.stream))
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

    def run(self, sources: Sequence[View], data: Data, targets: Sequence[View]) -> cl.Event:
        (target,) = targets
        packer, tables = self.packed.of(sources, data, target.shape[0] if self.is_batch else 1)
        self.nbytes = self.packed.nbytes
        for group in packer.groups:
            launch = self.launch_for(group.resampling, target)
            cells, buffers = group.items * launch.work.size, [*group.buffers, *_NO_BUFFERS][:MOST_BUFFERS]
            firsts = group.first_item, group.first_image
            event = launch((tables, target), *firsts, cells, *buffers, work_items=cells)
        return event


class Warps(ItemsTask):
    """Warps each input in a launch of its own. A call's transforms are uploaded at once."""

    plainest_kernel = "warp"
    cpu: WarpRunner

    def __init__(self, stream: Stream, cpu: Runner) -> None:
        super().__init__(stream, cpu)
        (output,) = self.plan.outputs
        item = Depth.of(output)._replace(items=1)
        warpings = set(self.plan.warpings) if item.planes * item.channels else ()
        self.works = {warping: warp_work(warping, item, self.specialised) for warping in warpings}
        for work in self.works.values():
            self.check_precision(work)
        self.launches: dict[tuple[Warping, bool], Launch] = {}
        # Maps are large and used for long, so each stays on the device for as long as its Transform lives.
        self.maps: weakref.WeakKeyDictionary[StoredTransform, _PackedTransform] = weakref.WeakKeyDictionary()
        self.latest: tuple[StoredTransform, list[Shape], _PackedTransform] | None = None

    def launch_for(self, warping: Warping, has_long_indices: bool) -> Launch:
        if (launch := self.launches.get(kind := (warping, has_long_indices))) is None:
            launch = Launch(self.stream, self.works[warping], self.specialised, has_long_indices)
            self.launches[kind] = launch
        return launch

    def build(self) -> None:
        for warping in self.works:
            self.launch_for(warping, needs_long_indices(nbytes(self.plan.outputs[0])))

    def packed_maps(self, transform: StoredTransform, geometries: list[Shape]) -> _PackedTransform:
        if (packed := self.maps.get(transform)) is None:
            block, parts = self.cpu.pack(transform, geometries)
            packed = self.maps[transform] = transfers.upload_bytes(self.stream, block), parts
        return packed

    def packed_matrices(self, transform: StoredTransform, geometries: list[Shape]) -> _PackedTransform:
        """Uploads the matrices, unless the last call had the same transform and geometries."""
        latest = self.latest
        if latest and latest[0] is transform and latest[1] == geometries:
            return latest[2]
        self.latest = None  # Its block may be overwritten.
        block, parts = self.cpu.pack(transform, geometries)
        packed = transfers.upload_bytes(self.stream, block, latest and latest[2][0]), parts
        self.latest, self.nbytes = (transform, geometries, packed), block.size
        return packed

    def run(self, sources: Sequence[View], data: Data, targets: Sequence[View]) -> cl.Event:
        (target,), transform, (planes, geometries) = targets, data[-1], self.cpu.describe(sources)
        pack = self.packed_maps if transform._has_maps else self.packed_matrices
        block, parts = pack(transform, geometries)
        has_long_indices = needs_long_indices(target.size * target.dtype.itemsize)
        for at, (start, first_item, items) in enumerate(parts):
            if items:
                launch = self.launch_for(self.plan.warpings[at], has_long_indices)
                table, cells = block._replace(offset=start) if start else block, items * launch.work.size
                numbers = first_item, cells, transform._items is not None, *geometries[at]
                event = launch((table, target, *planes[at]), *numbers, work_items=cells)
        return event


def _resampling(stream: Stream, cpu: Runner) -> Task:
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


TASKS: dict[type[Plan], Callable[[Stream, Runner], Task]] = {
    ResamplePlan: _resampling,
    WarpPlan: Warps,
    ArgmaxPlan: Labelling,
    ThresholdPlan: Thresholding,
    OverlayPlan: Painting,
    PoolPlan: Pooling,
    UnpoolPlan: Unpooling,
    ProductPlan: Product,
}
