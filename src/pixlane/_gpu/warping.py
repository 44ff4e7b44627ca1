"""The task that warps."""

import weakref
from collections.abc import Sequence
from typing import TypeAlias

from .._core.plans import (
    Data,
)
from .._core.tensor import nbytes
from .._native import DeviceView, Runner, StoredTransform, Warping, WarpRunner
from .launch import Launch
from .stream import Stream
from .strides import Shape
from .tasks import ItemsTask
from .views import View
from .warp import warp_work
from .work import Depth, needs_long_indices

# A packed transform is a block on the device and, for each input, the start of its part of that block, its
# first item in the result and its number of items.
_PackedTransform: TypeAlias = tuple[DeviceView, list[Shape]]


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
            packed = self.maps[transform] = self.stream.upload_bytes(block), parts
        return packed

    def packed_matrices(self, transform: StoredTransform, geometries: list[Shape]) -> _PackedTransform:
        """Uploads the matrices, unless the last call had the same transform and geometries."""
        latest = self.latest
        if latest and latest[0] is transform and latest[1] == geometries:
            return latest[2]
        self.latest = None  # Its block may be overwritten.
        block, parts = self.cpu.pack(transform, geometries)
        packed = self.stream.upload_bytes(block, latest and latest[2][0]), parts
        self.latest, self.nbytes = (transform, geometries, packed), block.size
        return packed

    def run(self, sources: Sequence[View], data: Data, targets: Sequence[View]) -> None:
        (target,), transform, (planes, geometries) = targets, data[-1], self.cpu.describe(sources)
        pack = self.packed_maps if transform._has_maps else self.packed_matrices
        block, parts = pack(transform, geometries)
        has_long_indices = needs_long_indices(target.size * target.dtype.itemsize)
        for at, (start, first_item, items) in enumerate(parts):
            if items:
                launch = self.launch_for(self.plan.warpings[at], has_long_indices)
                table, cells = block._replace(offset=start) if start else block, items * launch.work.size
                numbers = first_item, cells, transform._items is not None, *geometries[at]
                launch((table, target, *planes[at]), numbers, cells)
