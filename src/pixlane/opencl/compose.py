"""Compositions, as work for cl/compose.cl and cl/matte.cl.

Each image that has to be resampled first gets memory of its own from the pool. One kernel then does the rest.
"""

from collections.abc import Sequence
from itertools import islice

import numpy as np
import pyopencl as cl

from .._core.dtypes import FLOAT64, UINT8
from .._core.plans import Canvas, ComposePlan, Data, Encoding, Layer, Pair, ResamplePlan, Step
from .._core.tensor import Images, TensorInfo, trusted_info
from .._native import ComposeRunner, Runner, runner
from . import copies, transfers
from .launch import Launch
from .stream import Stream
from .tasks import Batch, ItemsTask
from .views import DeviceView, View, location, may_overlap
from .work import Constant, Fields, Work, divide_up, divisor, element_type, needs_long_indices

_ABSENT = DeviceView(None, 0, (1, 1, 1), (0, 0, 0), UINT8)
_KEPT_LAUNCHES = 16


def _encoding_fields(layer: Layer) -> Fields:
    """The Encoding of cl/compose.cl."""
    given = layer.recolouring.encoding if len(layer.steps) == 1 else None
    luma, black, (u, v) = given or Encoding((0, 0, 0), 0, ((0, 0), (0, 0)))
    names = ["luma_first", "luma_green", "luma_last", "u_first", "u_last", "v_first", "v_last"]
    return {
        "encodes": Constant(given is not None),
        "black": black,
        **dict(zip(names, luma + u + v, strict=True)),
    }


def compose_work(plan: ComposePlan, strides: Sequence[int]) -> Work:
    canvas = plan.canvas
    height, width = canvas.size[:: -1 if canvas.turned else 1]
    rows, columns = divide_up(height, 1 + canvas.halved[0]), divide_up(width, 1 + canvas.halved[1])
    options = {
        "operation": ("put", "paint", "blend").index(plan.operation),
        "planes": canvas.planes,
        "channels": canvas.channels,
        "has_alpha": canvas.has_alpha,
        "halved_down": canvas.halved[0],
        "halved_across": canvas.halved[1],
        "cosited_down": canvas.cosited[0],
        "cosited_across": canvas.cosited[1],
        "label_bytes": plan.inputs[-1].dtype.itemsize if plan.operation == "paint" else 1,
    }
    job: Fields = {name: Constant(value) for name, value in options.items()}
    job.update(first=_encoding_fields(plan.layers[0]), second=_encoding_fields(plan.layers[-1]))
    job.update(columns=divisor(columns), height=height, width=width, count=rows * columns)
    return Work("compose", {}, job, (np.array(strides, np.int64),), rows * columns)


def matte_work(matte: TensorInfo) -> Work:
    height, width = matte.shape
    job = {"type": Constant(element_type(matte.dtype)), "width": divisor(width), "count": height * width}
    return Work("matte", {"FP64": int(matte.dtype == FLOAT64)}, job, (), height * width)


def _plane_size(canvas: Canvas, plane: int) -> Pair:
    """It is upright."""
    down, across = canvas.halved[:: -1 if canvas.turned else 1] if plane else (False, False)
    return divide_up(canvas.size[0], 1 + down), divide_up(canvas.size[1], 1 + across)


def _as_hwc(view: View, layout: str) -> DeviceView:
    """A single channel gets the stride 0, so that it stands for any number."""
    axes = [layout.find(axis) for axis in "HWC"]
    shape = tuple(view.shape[axis] if axis >= 0 else 1 for axis in axes)
    strides = tuple(view.strides[axis] * (length > 1) for axis, length in zip(axes, shape, strict=True))
    return DeviceView(view.base_data, view.offset, shape, strides, view.dtype)


def _reversed(view: DeviceView, axis: int) -> DeviceView:
    strides = tuple(-stride if at == axis else stride for at, stride in enumerate(view.strides))
    return view._replace(offset=view.offset + (view.shape[axis] - 1) * view.strides[axis], strides=strides)


def _as_stored(view: DeviceView, canvas: Canvas) -> DeviceView:
    for axis in range(2):
        view = _reversed(view, axis) if canvas.flipped[axis] else view
    if not canvas.turned:
        return view
    (height, width, channels), (row, pixel, channel) = view.shape, view.strides
    return view._replace(shape=(width, height, channels), strides=(pixel, row, channel))


class Composing(ItemsTask):
    """Its targets are an array, or else a frame's planes as they are stored, with any strides."""

    plainest_kernel = "compose"
    plan: ComposePlan
    cpu: ComposeRunner

    def __init__(self, stream: Stream, cpu: Runner) -> None:
        super().__init__(stream, cpu)
        plan = self.plan
        self.steps = [
            [self.resampler(step, at) for at, step in enumerate(layer.steps)] for layer in plan.layers
        ]
        self.matte = plan.matte and self.resampler(plan.matte, 0)
        self.matte_work = (
            matte_work(plan.inputs[-1]) if plan.matte and plan.inputs[-1].dtype != UINT8 else None
        )
        if self.matte_work:
            self.check_precision(self.matte_work)
        self.matte_launch: Launch | None = None
        self.launches: dict[tuple[int, ...], Launch] = {}

    def resampler(self, step: Step, plane: int) -> Batch | None:
        if step.is_unchanged:
            return None
        shape = (*_plane_size(self.plan.canvas, plane), Images("x", step.source).channels)
        result = trusted_info(shape, UINT8, "HWC", None)
        return Batch(self.stream, runner(ResamplePlan((step.source,), (result,), (step.resampling,))))

    def launch_for(self, strides: tuple[int, ...]) -> Launch:
        if (launch := self.launches.get(strides)) is None:
            work = compose_work(self.plan, strides)
            launch = Launch(self.stream, work, self.specialised, needs_long_indices(self.reach))
            self.launches = dict([(strides, launch), *self.launches.items()][:_KEPT_LAUNCHES])
        return launch

    def build(self) -> None:
        self.launch_for((0,) * 30)

    def resampled(self, step: Step, task: Batch | None, sources: Sequence[View], box: Data) -> DeviceView:
        """The upright image that a step makes, as HWC."""
        if task is None:
            image = _as_hwc(sources[0], str(step.source.layout))
            return _reversed(image, 2) if step.resampling.sink.swap_rb else image
        result = self.stream.empty(task.plan.outputs[0].shape, UINT8)
        task.run(sources, box, [result])
        return _as_hwc(result, "HWC")

    def weights(self, source: View, box: Data) -> DeviceView:
        """The labels, or the matte as bytes of the result's size."""
        if self.plan.matte is None:
            return _as_hwc(source, "HW")
        if work := self.matte_work:
            if self.matte_launch is None:
                self.matte_launch = Launch(
                    self.stream, work, self.specialised, needs_long_indices(self.reach)
                )
            samples, source = source, self.stream.empty(source.shape, UINT8)
            self.matte_launch((samples, source), *samples.strides)
        return self.resampled(self.plan.matte, self.matte, [source], box)

    def images(self, sources: Sequence[View], data: Data) -> list[list[DeviceView]]:
        """The upright images of each layer, and then the weights."""
        plan, given = self.plan, iter(sources)
        box = data[:1] if plan.takes_box else ()
        made = []
        for layer, tasks, info in zip(plan.layers, self.steps, plan.inputs, strict=False):
            if not layer.steps:
                colour = transfers.upload_bytes(self.stream, self.cpu.background_colour(data)[0])
                flat = colour._replace(shape=(1, 1, plan.canvas.channels), strides=(0, 0, 1))
                made.append([flat._replace(offset=plane) for plane in range(plan.canvas.planes)])
                continue
            planes, own_box = list(islice(given, 3 if info._colours else 1)), () if plan.matte else box
            made.append([
                self.resampled(step, task, planes if step.plane is None else [planes[step.plane]], own_box)
                for step, task in zip(layer.steps, tasks, strict=True)
            ])  # fmt: skip
        return made + [[]] * (2 - len(made)) + [[self.weights(source, box) for source in given]]

    def apart(
        self, image: DeviceView, target: DeviceView | None, targets: Sequence[DeviceView]
    ) -> DeviceView:
        """The image or, if writing could spoil it, a copy. It may be `target` itself."""
        is_same = target and (location(image), image.strides[:2]) == (location(target), target.strides[:2])
        if is_same or not any(may_overlap(image, one) for one in targets):
            return image
        copy = self.stream.empty(image.shape, image.dtype)
        copies.copy(self.stream, copy, image)
        return _as_hwc(copy, "HWC")

    def paints(self, data: Data) -> tuple[DeviceView, int]:
        """The table of cl/compose.cl, and its number of colours."""
        if self.plan.operation != "paint":
            return _ABSENT, 0
        palette, alphas = self.cpu.paints(data)
        table = np.zeros((len(alphas) + 1, 4), UINT8)
        table[:-1, 0], table[:-1, 1 : 1 + palette.shape[1]] = alphas, palette
        return transfers.upload_bytes(self.stream, table.ravel()), len(alphas)

    def run(self, sources: Sequence[View], data: Data, targets: Sequence[View]) -> cl.Event:
        written = [_as_hwc(target, "HWC") for target in targets]
        in_place = [layer.works_in_place and not layer.recolouring.swaps for layer in self.plan.layers]
        first, second, weights = (
            [
                self.apart(_as_stored(image, self.plan.canvas), written[at] if may_stay else None, written)
                for at, image in enumerate(images)
            ]
            for images, may_stay in zip(self.images(sources, data), [*in_place, False, False], strict=False)
        )
        views = [
            view for group in (first, second, written) for view in [*group, _ABSENT, _ABSENT, _ABSENT][:3]
        ]
        views += weights or [_ABSENT]
        paints, colours = self.paints(data)
        launch = self.launch_for(tuple(stride for view in views for stride in view.strides))
        return launch(views, paints.base_data, colours)
