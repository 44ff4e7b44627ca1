"""The tasks that resample."""

import functools
import math
from collections.abc import Sequence
from typing import Any

from .._core.plans import Data
from .._core.tensor import TensorInfo, nbytes
from .._native import (
    MOST_BUFFERS,
    DeviceView,
    ImageGroup,
    ImagePacker,
    PackedGroup,
    PackedImages,
    Runner,
    kind_fields,
)
from .launch import Launch
from .passes import Passes
from .resample import resample_work
from .sampling import LaunchKey
from .stream import Stream
from .strides import Shape, dense_strides
from .tasks import ItemsTask, Task
from .views import View, is_aligned, is_packed
from .work import Depth, Work, needs_long_indices

_NO_BUFFERS = (None,) * MOST_BUFFERS
# A kernel is built for 1, 4 or 16 source buffers. Entry n is the mask on a buffer's index in a launch with n.
_BUFFER_MASKS = (0, 0, 3, 3, 3, *[MOST_BUFFERS - 1] * (MOST_BUFFERS - 4))


def _dense_view(info: TensorInfo) -> DeviceView:
    """Returns a dense view with no memory, for planning before a call brings the array."""
    return DeviceView(None, 0, info.shape, dense_strides(info.shape, info.dtype.itemsize), info.dtype)


@functools.lru_cache(256)
def _item_launch(
    stream: Stream, key: LaunchKey, kind: bytes, specialised: bool, buffer_mask: int, has_long_indices: bool
) -> Launch:
    work = resample_work(Passes(key, kind_fields(kind), specialised, buffer_mask))
    return Launch(stream, work, specialised, has_long_indices)


class ItemResampling(ItemsTask):
    """Resamples boxes, lists, frames and views, each item of the result by its own records."""

    plainest_kernel = "two_tap"

    def __init__(self, stream: Stream, cpu: Runner) -> None:
        super().__init__(stream, cpu)
        (output,), plan = self.plan.outputs, self.plan
        self.is_batch = bool(output._patching) or "N" in output.layout
        self.sources = dict(zip(plan.resamplings, plan.inputs, strict=True))
        for resampling in self.sources if nbytes(output) else ():
            needs_float64 = self.launch_key(resampling, output.shape).needs_float64
            self.check_precision(Work(self.plainest_kernel, {"FP64": needs_float64}, {}, (), 0))
        self.launches: dict[Any, Launch] = {}
        self.packed = PackedImages(stream, cpu, "items", self.specialised)

    def launch_key(self, resampling: Any, shape: Shape) -> LaunchKey:
        output = self.plan.outputs[0]
        item = Depth.of(output._reshaped(shape, output.dtype))._replace(items=1)
        return LaunchKey.of(self.sources[resampling], resampling, item)

    def launch_for(self, group: ImageGroup, packed: PackedGroup, shape: Shape) -> Launch:
        reach = max(group.reach, math.prod(shape) * self.plan.outputs[0].dtype.itemsize)
        options = _BUFFER_MASKS[len(group.buffers)], needs_long_indices(reach)
        known = group.resampling, shape[self.is_batch :], packed.kind, options
        if (launch := self.launches.get(known)) is None:
            key = self.launch_key(group.resampling, shape)
            launch = self.launches[known] = _item_launch(
                self.stream, key, packed.kind, self.specialised, *options
            )
        return launch

    @functools.cached_property
    def planned(self) -> list[tuple[ImageGroup, PackedGroup]]:
        """The groups of a call with dense inputs of the planned sizes, and no boxes."""
        (output,), planes = self.plan.outputs, []
        if not nbytes(output):
            return []
        for info, resampling in zip(self.plan.inputs, self.plan.resamplings, strict=True):
            if resampling.colours:
                info = TensorInfo(info.shape[:2], resampling.colours.dtype)
            planes += [_dense_view(info)] * (3 if resampling.colours else 1)
        items = sum(Depth.of(info).items for info in self.plan.inputs)
        packer = ImagePacker(self.cpu, planes, None, items)
        return list(zip(packer.groups, packer.pack("items", self.specialised)[1], strict=True))

    @property
    def kernel(self) -> str:
        is_tiled = any(packed.tiles for _, packed in self.planned[:1])
        return f"{'filter' if is_tiled else 'two_tap'}_{self.stream.backend}"

    def build(self) -> None:
        for group, packed in self.planned:
            self.launch_for(group, packed, self.plan.outputs[0].shape)

    def run(self, sources: Sequence[View], data: Data, targets: Sequence[View]) -> None:
        target = targets[0]
        self.packed.launch(sources, data, target, target.shape[0] if self.is_batch else 1, self.launch_for)
        self.nbytes = self.packed.nbytes


class ArrayResampling(Task):
    """Resamples one array with no box. If that is dense, its plan is made once and is part of the build."""

    plainest_kernel = "two_tap"

    def work_for(self, data: Data) -> Work:
        (info,), (output,), (resampling,) = self.plan.inputs, self.plan.outputs, self.plan.resamplings
        source = Depth.of(info)
        packer = ImagePacker(self.cpu, [_dense_view(info)], None, source.items)
        block, (packed,) = packer.pack("whole", self.specialised)
        key = LaunchKey.of(info, resampling, Depth.of(output)._replace(items=1))
        work = resample_work(Passes(key, kind_fields(packed.kind), self.specialised, 0, source, block))
        self.others = () if work.kernel == "slide" else (0, 0, work.size, *_NO_BUFFERS[1:])
        return work

    @functools.cached_property
    def for_views(self) -> ItemResampling:
        return ItemResampling(self.stream, self.cpu)

    def readable(self, array: View) -> View:
        return array if is_aligned(self.stream, array) else super().readable(array)

    def run(self, sources: Sequence[View], data: Data, targets: Sequence[View]) -> None:
        if is_packed(self.stream, sources[0]):
            self.built()((sources[0], targets[0]), self.others)
        else:
            self.for_views.run(sources, data, targets)


def resampling_task(stream: Stream, cpu: Runner) -> Task:
    plan = cpu.plan
    is_plain = plan.resamplings[0].colours is None and not (plan.takes_boxes or plan.outputs[0]._patching)
    return (ArrayResampling if len(plan.inputs) == 1 and is_plain else ItemResampling)(stream, cpu)
