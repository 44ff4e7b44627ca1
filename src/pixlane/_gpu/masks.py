"""Plans the work of cl/argmax.cl, cl/threshold.cl and cl/overlay.cl."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._core.plans import Data
from .._core.tensor import TensorInfo
from .._native import ArgmaxRunner, OverlayRunner, Resampling, ScoreRunner, Tables, ThresholdRunner
from .work import PACK_BYTES, Constant, Depth, Fields, Work, divide_up, divisor, element_type, lanes_dividing

# A work-item makes ROWS rows, which share the horizontal blends of any source rows that they have in common.
# In cl/threshold.cl it makes up to MARKED_LANES columns of them.
ROWS, MARKED_LANES = 8, 4


class _Call(NamedTuple):
    """The scores, the result and the boxes of one call."""

    source: TensorInfo
    target: TensorInfo
    resampling: Resampling
    items: int
    boxes: NDArray[np.float64] | None

    @classmethod
    def of(cls, cpu: ScoreRunner, data: Data) -> "_Call":
        (source,), (target,) = cpu.plan.inputs, cpu.outputs((), data)
        return cls(source, target, cpu.plan.resampling, cpu.items(data), data[0] if data else None)


def _taps(axis: dict[str, Any]) -> NDArray[np.int32]:
    """Converts what `Tables.axis` gives into an array of the Taps of cl/scores.h, one for each output."""
    taps = np.zeros((len(axis["first"]), 4), np.int32)
    taps[:, 0], taps[:, 1] = axis["first"], axis["count"]
    if axis["taps"] == 2:
        taps[:, 2:] = axis["weights"].view(np.int32).reshape(-1, 2)
    return taps


def _tables(call: _Call, within: NDArray[np.int32] | None) -> tuple[NDArray[Any], ...]:
    """Returns the two tables of cl/scores.h: an Area for each item, and the Taps that those point into.

    `within` has a rectangle for each item, to which its area is clipped.
    """
    resampling, items, boxes = call.resampling, call.items, call.boxes
    source, box_list = Depth.of(call.source), [None] if boxes is None else list(boxes.reshape(-1, 4))
    # An OpenCL buffer cannot be empty, so each table has at least one entry.
    areas, taps, taps_so_far = np.zeros((max(items, 1), 6), np.int64), [np.zeros((1, 4), np.int32)], 1
    for area, box in zip(areas, box_list, strict=False):
        tables = Tables(resampling, source.height, source.width, box)
        (top, left), (rows, columns) = tables.corner, tables.kept
        if rows:
            area[:] = left, top, left + columns, top + rows, taps_so_far + rows - left, taps_so_far - top
            taps += _taps(tables.axis("y")), _taps(tables.axis("x"))
            taps_so_far += rows + columns
    # Items without a box of their own share the first area.
    areas[len(box_list) :] = areas[0] * (items > 0)
    if within is not None and items:
        areas[:, :2] = np.maximum(areas[:, :2], within[:, :2])
        areas[:, 2:4] = np.minimum(areas[:, 2:4], within[:, 2:])
    return areas.astype(np.int32), np.concatenate(taps)


def _scores(call: _Call, sources: int, lanes: int) -> Fields:
    """Returns the fields of the struct Scores in cl/scores.h.

    The source holds `sources` maps, or sets of classes. If that is one, every item of the result reads it.
    """
    source, target = Depth.of(call.source), Depth.of(call.target)
    columns, bands = target.width // lanes, divide_up(target.height, ROWS)
    return {
        "columns": divisor(columns),
        "bands": divisor(bands),
        "count": target.planes * bands * columns,
        "type": Constant(element_type(call.source.dtype)),
        "label_bytes": Constant(call.target.dtype.itemsize),
        "height": target.height,
        "item": math.prod(source) // sources if sources > 1 else 0,
        "row": source.width * source.channels,
        "pixel": source.channels,
    }


def argmax_work(cpu: ArgmaxRunner, data: Data, specialised: bool) -> Work:
    call = _Call.of(cpu, data)
    source = Depth.of(call.source)
    scores = _scores(call, source.items, 1)
    job = {
        "scores": scores,
        "classes": source.planes * source.channels,
        "plane": source.height * source.width if source.planes > 1 else 1,
        "border": cpu.plan.border,
    }
    return Work("argmax", {"ROWS": ROWS}, job, _tables(call, None), scores["count"])


def threshold_work(cpu: ThresholdRunner, data: Data, specialised: bool) -> Work:
    plan, call = cpu.plan, _Call.of(cpu, data)
    lanes = lanes_dividing(MARKED_LANES if specialised else 1, call.target.shape[-1:])
    scores = _scores(call, Depth.of(call.source).planes, lanes)
    job = {"scores": scores, "maps": call.items if plan.merge else 1, "threshold": plan.threshold}
    return Work(
        "threshold", {"LANES": lanes, "ROWS": ROWS}, job, _tables(call, cpu.bounds(data)), scores["count"]
    )


def overlay_work(cpu: OverlayRunner, data: Data, specialised: bool) -> Work:
    image, labels = cpu.plan.inputs
    total, channels = math.prod(image.shape), image.shape[2]
    palette, alphas = cpu.colours_by_label(data or (np.empty((0, channels), np.uint8), np.empty(0, np.uint8)))
    colours = len(palette)
    lanes = lanes_dividing(PACK_BYTES if specialised else 1, [total])
    # The last entry stays transparent, for the labels that have no colour.
    paints = np.zeros((colours + 1, channels, 2), np.uint8)
    paints[:-1, :, 0], paints[:-1, :, 1] = palette, alphas[:, None]
    job = {
        "channels": Constant(divisor(channels)),
        "label_bytes": Constant(labels.dtype.itemsize),
        "colours": colours,
        "count": total // lanes,
    }
    return Work("overlay", {"LANES": lanes}, job, (paints,), total // lanes)
