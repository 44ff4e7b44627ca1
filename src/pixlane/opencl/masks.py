"""Labels, masks and overlays, as work for cl/argmax.cl, cl/threshold.cl and cl/overlay.cl."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core.plans import ArgmaxPlan, OverlayPlan, ThresholdPlan
from .._native import Tables
from .work import PACK_BYTES, Depth, Fields, Fixed, Work, divide_up, divisor, element_type, lanes_dividing

# What a work-item makes. Its rows share their horizontal blends, as far as they share source rows.
ROWS, MARKED_LANES = 8, 4


def _taps(axis: dict[str, Any]) -> NDArray[np.int32]:
    """The Taps of cl/scores.h."""
    taps = np.zeros((len(axis["first"]), 4), np.int32)
    taps[:, 0], taps[:, 1] = axis["first"], axis["count"]
    if axis["taps"] == 2:
        taps[:, 2:] = axis["weights"].view(np.int32).reshape(-1, 2)
    return taps


def _tables(plan: ArgmaxPlan | ThresholdPlan, within: NDArray[np.int32] | None) -> tuple[NDArray[Any], ...]:
    """Each item's Area of cl/scores.h, and all their taps."""
    resampling, items, boxes = plan.scores
    source, each = Depth.of(plan.inputs[0]), [None] if boxes is None else list(boxes.reshape(-1, 4))
    # A buffer cannot be empty.
    areas, taps, held = np.zeros((max(items, 1), 6), np.int64), [np.zeros((1, 4), np.int32)], 1
    for area, box in zip(areas, each, strict=False):
        tables = Tables(resampling, source.height, source.width, box)
        (top, left), (rows, columns) = tables.corner, tables.kept
        if rows:
            area[:] = left, top, left + columns, top + rows, held + rows - left, held - top
            taps += _taps(tables.axis("y")), _taps(tables.axis("x"))
            held += rows + columns
    areas[len(each) :] = areas[0] * (items > 0)
    if within is not None and items:
        areas[:, :2] = np.maximum(areas[:, :2], within[:, :2])
        areas[:, 2:4] = np.minimum(areas[:, 2:4], within[:, 2:])
    return areas.astype(np.int32), np.concatenate(taps)


def _scores(plan: ArgmaxPlan | ThresholdPlan, sources: int, lanes: int) -> Fields:
    """The Scores of cl/scores.h."""
    source, target = Depth.of(plan.inputs[0]), Depth.of(plan.outputs[0])
    columns, bands = target.width // lanes, divide_up(target.height, ROWS)
    return {
        "columns": divisor(columns),
        "bands": divisor(bands),
        "count": target.planes * bands * columns,
        "type": Fixed(element_type(plan.inputs[0].dtype)),
        "label_bytes": Fixed(plan.outputs[0].dtype.itemsize),
        "height": target.height,
        "item": math.prod(source) // sources if sources > 1 else 0,
        "row": source.width * source.channels,
        "pixel": source.channels,
    }


def argmax_work(plan: ArgmaxPlan, specialised: bool) -> Work:
    source = Depth.of(plan.inputs[0])
    scores = _scores(plan, source.items, 1)
    job = {
        "scores": scores,
        "classes": source.planes * source.channels,
        "plane": source.height * source.width if source.planes > 1 else 1,
        "border": plan.border,
    }
    return Work("argmax", {"ROWS": ROWS}, job, _tables(plan, None), scores["count"])


def threshold_work(plan: ThresholdPlan, specialised: bool) -> Work:
    lanes = lanes_dividing(MARKED_LANES if specialised else 1, plan.outputs[0].shape[-1:])
    scores = _scores(plan, Depth.of(plan.inputs[0]).planes, lanes)
    job = {"scores": scores, "maps": plan.scores.items if plan.merge else 1, "threshold": plan.threshold}
    return Work("threshold", {"LANES": lanes, "ROWS": ROWS}, job, _tables(plan, plan.within), scores["count"])


def overlay_work(plan: OverlayPlan, specialised: bool) -> Work:
    image, labels = plan.inputs
    total, (colours, channels) = math.prod(image.shape), plan.palette.shape
    lanes = lanes_dividing(PACK_BYTES if specialised else 1, [total])
    paints = np.zeros((colours + 1, channels, 2), np.uint8)
    paints[:-1, :, 0], paints[:-1, :, 1] = plan.palette, plan.alphas[:, None]
    job = {
        "channels": Fixed(divisor(channels)),
        "label_bytes": Fixed(labels.dtype.itemsize),
        "colours": colours,
        "count": total // lanes,
    }
    return Work("overlay", {"LANES": lanes}, job, (paints,), total // lanes)
