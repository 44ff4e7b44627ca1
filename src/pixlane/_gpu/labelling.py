"""The tasks that make labels and masks, and paint them."""

from collections.abc import Callable, Sequence

from .._core.plans import (
    Data,
    ResamplePlan,
)
from .._native import Runner, runner
from .masks import argmax_work, overlay_work, threshold_work
from .resampling import ItemResampling
from .stream import Stream
from .tasks import TaskWithData
from .views import View
from .work import Work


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
            self.conversion = ItemResampling(stream, runner(ResamplePlan((image,), outputs, (resampling,))))
        self.works_in_place = self.conversion is None

    def run(self, sources: Sequence[View], data: Data, targets: Sequence[View]) -> None:
        if self.conversion:
            self.conversion.run(sources[:-1], (), targets)
            sources = targets[0], sources[-1]
        super().run(sources, data, targets)
