"""Plans and runs the work of cl/compose.cl, which puts, paints or blends images into a target."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from .._core.dtypes import UINT8, DType
from .._core.plans import Canvas, ComposePlan, Data, Encoding, Pair, ResamplePlan, Sink, Step
from .._core.tensor import Images, trusted_info
from .._native import SUM_BLOCK, ComposeRunner, DeviceView, PackedImages, Runner, runner
from . import copies
from .launch import Launch
from .sampling import CHANNELS_TOGETHER, LaunchKey, sampling_fields
from .sink import sink_fields
from .stream import Stream
from .tasks import ItemsTask
from .views import View, may_overlap
from .work import Constant, Depth, Fields, Work, divide_up, divisor, element_type, needs_long_indices

_ABSENT = DeviceView(None, 0, (1, 1, 1), (0, 0, 0), UINT8)
_KEPT_LAUNCHES = 16


_PIXEL = Depth(1, 1, 1, 1, 1)


class _Image(NamedTuple):
    """One image as the kernel reads it: by packed tables if it is resampled, and else by its strides."""

    view: DeviceView = _ABSENT
    tables: DeviceView = _ABSENT


def _encoding_fields(given: Encoding | None) -> Fields:
    """Returns the fields of the struct Encoding in cl/compose.cl."""
    luma, black, (u, v) = given or Encoding((0, 0, 0), 0, ((0, 0), (0, 0)))
    names = ["luma_first", "luma_green", "luma_last", "u_first", "u_last", "v_first", "v_last"]
    return {
        "encodes": Constant(given is not None),
        "black": black,
        **dict(zip(names, luma + u + v, strict=True)),
    }


def _step_fields(step: Step | None) -> Fields:
    """Returns the fields of the struct Step in cl/compose.cl. All the channels of a step have one sink."""
    sink = step.resampling.sink if step else Sink(UINT8)
    padding, gain, offset = (0 if x is None else x.item(0) for x in (sink.padding, sink.gain, sink.offset))
    resamples = Constant(step is not None and not step.is_unchanged)
    return {"resamples": resamples, "padding": padding, "gain": gain, "offset": offset}


def _layer_fields(
    steps: Sequence[Step], encoding: Encoding | None, channels: int, stored: DType = UINT8
) -> Fields:
    """Returns the fields of the struct Layer in cl/compose.cl.

    A plain colour has no steps, so `channels` gives its channels. A matte's step is planned for bytes, so
    `stored` gives its real dtype, which the kernel converts as it reads.
    """
    first, last = (steps[0], steps[-1]) if steps else (None, None)
    key = LaunchKey(UINT8, True, False, None, _PIXEL, (), Sink(UINT8))
    if first:
        key, channels = (
            LaunchKey.of(first.source, first.resampling, _PIXEL),
            Images("x", first.source).channels,
        )
    return {
        "encoding": _encoding_fields(encoding if len(steps) == 1 else None),
        "sampling": sampling_fields(key),
        "pixels": _step_fields(first),
        "chroma": _step_fields(last if len(steps) > 1 else None),
        "matte": Constant({"kind": 0, "width": 0} if stored == UINT8 else element_type(stored)),
        "channels": Constant(channels),
        "sink": sink_fields(key.sink, _PIXEL),
    }


def compose_work(plan: ComposePlan, strides: Sequence[int], specialised: bool) -> Work:
    canvas = plan.canvas
    height, width = canvas.size[:: -1 if canvas.turned else 1]
    rows, columns = divide_up(height, 1 + canvas.halved[0]), divide_up(width, 1 + canvas.halved[1])
    options = {
        "operation": ("put", "paint", "blend").index(plan.operation),
        "planes": canvas.planes,
        "has_alpha": canvas.has_alpha,
        "halved_down": canvas.halved[0],
        "halved_across": canvas.halved[1],
        "cosited_down": canvas.cosited[0],
        "cosited_across": canvas.cosited[1],
        "turned": canvas.turned,
        "flipped_down": canvas.flipped[0],
        "flipped_across": canvas.flipped[1],
        "channels": canvas.channels,
        "label_bytes": plan.inputs[-1].dtype.itemsize if plan.operation == "paint" else 1,
    }
    job: Fields = {name: Constant(value) for name, value in options.items()}
    for name, layer in ("first", plan.layers[0]), ("second", plan.layers[-1]):
        job[name] = _layer_fields(layer.steps, layer.recolouring.encoding, canvas.channels)
    job["matte"] = (
        _layer_fields([plan.matte], None, 1, plan.inputs[-1].dtype)
        if plan.matte
        else _layer_fields([], None, 1)
    )
    job.update(columns=divisor(columns), height=height, width=width, count=rows * columns)
    macros: dict[str, int | str] = {
        "LANES": CHANNELS_TOGETHER,
        "BLOCKS": 1,
        "SUM_BLOCK": SUM_BLOCK,
        "UNROLLS": int(specialised),
    }
    return Work("compose", macros, job, (np.array(strides, np.int64),), rows * columns)


def _plane_size(canvas: Canvas, plane: int) -> Pair:
    """Returns the height and width of one plane of the canvas, upright rather than as it is stored."""
    down, across = canvas.halved[:: -1 if canvas.turned else 1] if plane else (False, False)
    return divide_up(canvas.size[0], 1 + down), divide_up(canvas.size[1], 1 + across)


def _as_hwc(view: View, layout: str) -> DeviceView:
    """Returns the view with HWC axes. An axis of length 1 gets the stride 0, so that it broadcasts."""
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
    """The task that composes. It writes an array, or else a frame's planes as stored, with any strides."""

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
        self.launches: dict[tuple[int, ...], Launch] = {}

    def resampler(self, step: Step, plane: int) -> PackedImages | None:
        if step.is_unchanged:
            return None
        shape = (*_plane_size(self.plan.canvas, plane), Images("x", step.source).channels)
        result = trusted_info(shape, UINT8, "HWC", None)
        plan = ResamplePlan((step.source,), (result,), (step.resampling,))
        return PackedImages(self.stream, runner(plan), "pixels", False)

    def launch_for(self, strides: tuple[int, ...]) -> Launch:
        if (launch := self.launches.get(strides)) is None:
            work = compose_work(self.plan, strides, self.specialised)
            launch = Launch(self.stream, work, self.specialised, needs_long_indices(self.reach))
            self.launches = dict([(strides, launch), *self.launches.items()][:_KEPT_LAUNCHES])
        return launch

    def build(self) -> None:
        self.launch_for((0,) * 30)

    def apart(self, source: View, targets: Sequence[DeviceView]) -> DeviceView:
        """Returns the source or, if writing the targets could spoil it, a copy."""
        if any(may_overlap(self.stream, source, target) for target in targets):
            original, source = source, self.stream.empty(source.shape, source.dtype)
            copies.copy(self.stream, source, original)
        return DeviceView(source.base_data, source.offset, source.shape, source.strides, source.dtype)

    def in_its_place(
        self, image: DeviceView, own: DeviceView | None, targets: Sequence[DeviceView]
    ) -> _Image:
        """Prepares an upright HWC image that is not resampled.

        If it overlaps a target it is copied, unless it is exactly the target plane `own`.
        """
        image = _as_stored(image, self.plan.canvas)
        location = self.stream.location
        is_own = own and (location(image), image.strides[:2]) == (location(own), own.strides[:2])
        return _Image(image if is_own else _as_hwc(self.apart(image, targets), "HWC"))

    def images_of(
        self,
        step: Step,
        packed: PackedImages | None,
        sources: Sequence[View],
        box: Data,
        own: DeviceView | None,
        targets: Sequence[DeviceView],
    ) -> list[_Image]:
        """Returns one image, or three for a frame whose colours are converted."""
        if packed is None:
            image = _as_hwc(sources[0], str(step.source.layout))
            swaps = step.resampling.sink.swap_rb
            return [self.in_its_place(_reversed(image, 2) if swaps else image, own, targets)]
        views = [self.apart(source, targets) for source in sources]
        tables = packed.block_for(views, box)
        self.nbytes += packed.nbytes
        return [_Image(view._replace(strides=_ABSENT.strides), tables) for view in views]

    def images(self, sources: Sequence[View], data: Data, targets: Sequence[DeviceView]) -> list[_Image]:
        """Returns three images for each of the two layers, and then the labels or the matte."""
        plan, given, images = self.plan, iter(sources), [_Image()] * 7
        box, self.nbytes = data[:1] if plan.takes_box else (), 0
        for number, (layer, info) in enumerate(zip(plan.layers, plan.inputs, strict=False)):
            made = []
            if not layer.steps:
                colour = self.stream.upload_bytes(self.cpu.background_colour(data)[0])
                flat = colour._replace(
                    shape=(1, 1, plan.canvas.channels), strides=(0, 0, int(plan.canvas.channels > 1))
                )
                made = [_Image(flat._replace(offset=plane)) for plane in range(plan.canvas.planes)]
            planes = list(islice(given, 3 if info._colours else 1)) if layer.steps else []
            works_in_place = layer.works_in_place and not layer.recolouring.swaps
            for at, (step, packed) in enumerate(zip(layer.steps, self.steps[number], strict=True)):
                read = planes if step.plane is None else [planes[step.plane]]
                own = targets[at] if works_in_place else None
                made += self.images_of(step, packed, read, () if plan.matte else box, own, targets)
            images[3 * number : 3 * number + len(made)] = made
        for weights in given:
            if plan.matte:
                (images[6],) = self.images_of(plan.matte, self.matte, [weights], box, None, targets)
            else:
                images[6] = self.in_its_place(_as_hwc(weights, "HW"), None, targets)
        return images

    def paints(self, data: Data) -> tuple[DeviceView, int]:
        """Uploads the kernel's table of an alpha and a colour for each label, and counts its colours."""
        if self.plan.operation != "paint":
            return _ABSENT, 0
        palette, alphas = self.cpu.paints(data)
        table = np.zeros((len(alphas) + 1, 4), UINT8)
        table[:-1, 0], table[:-1, 1 : 1 + palette.shape[1]] = alphas, palette
        return self.stream.upload_bytes(table.ravel()), len(alphas)

    def run(self, sources: Sequence[View], data: Data, targets: Sequence[View]) -> None:
        written = [_as_hwc(target, "HWC") for target in targets]
        images = self.images(sources, data, written)
        views = [*(image.view for image in images), *written, _ABSENT, _ABSENT][:10]
        paints, colours = self.paints(data)
        launch = self.launch_for(tuple(stride for view in views for stride in view.strides))
        launch(views, [*(image.tables.base_data for image in images), paints.base_data, colours])
