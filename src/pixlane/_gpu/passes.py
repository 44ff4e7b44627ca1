"""The plans of one launch, as cl/resample.h takes them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._native import ARITHMETICS, SUM_BLOCK
from .sampling import LaunchKey, sampling_fields
from .sink import affines, sink_fields
from .work import Constant, Depth, Fields

# These are the members of px_packed_images in include/packing.h.
POSITIONS, PAIRS, TILES = range(3)
_NO_SOURCE = Depth(0, 0, 0, 0, 0)


class Axis(NamedTuple):
    """The tables of one axis, as px_packed_axis in include/packing.h describes them."""

    first: NDArray[np.int32]
    count: NDArray[np.int32]  # type: ignore[assignment]
    weights: NDArray[Any]

    @property
    def taps(self) -> int:
        return int(self.count.max())

    @property
    def step(self) -> float:
        """The mean distance between the samples of neighbouring outputs."""
        return max(int(self.first[-1]) - int(self.first[0]), 1) / max(len(self.first) - 1, 1)


def _axis_fields(axis: Fields, pads: bool) -> Fields:
    """Returns the fields of the struct Axis in cl/records.h, from those of a px_packed_axis."""
    # A blend's shift and rounder are the same at any size, so they can be constants. int32 marks a blend.
    is_blend = (axis["kind"], axis["width"]) == (ord("i"), 4)
    constants = {
        name: Constant(axis[name]) for name in ["biased", "saturates"] + ["shift", "rounder"] * is_blend
    }
    corner = axis["corner"] if pads else Constant(0)
    return axis | {"corner": corner, "pass": axis | constants | {"type": Constant(axis)}}


class Passes(NamedTuple):
    """All that the work of a resampling kernel depends on."""

    key: LaunchKey
    kind: Fields  # This is a px_packed_kind.
    specialised: bool
    buffer_mask: int = 0
    # Only a dense array has these two, its shape and its tables. Other images pass theirs with each call.
    source: Depth = _NO_SOURCE
    block: NDArray[np.uint8] | None = None

    @property
    def is_whole(self) -> bool:
        return self.block is not None

    @property
    def plan(self) -> Fields:
        plan: Fields = self.kind["plan"]
        return plan

    @property
    def arithmetic(self) -> str:
        return ARITHMETICS[self.plan["arithmetic"]]

    def axis(self, name: str) -> Axis:
        """Returns a dense array's tables for "y" or "x". A plan that only copies has no weights."""
        assert self.block is not None
        axis, number = self.plan[name], {"float": "f4", "double": "f8"}.get(self.arithmetic, "i4")
        outputs, rows = axis["outputs"], 0 if self.arithmetic == "copy" else 1 + axis["taps"]
        spans = np.ndarray((outputs, 2), np.int32, self.block, 4 * axis["spans"])
        return Axis(
            spans[:, 0], spans[:, 1], np.ndarray((rows, outputs), number, self.block, 4 * axis["weights"])
        )

    def with_tables(self, *tables: NDArray[Any]) -> "Passes":
        """Replaces a dense array's tables by the spans and the weights of y, and then those of x."""
        parts = [np.frombuffer(table.tobytes() + bytes(-table.nbytes % 16), np.uint8) for table in tables]
        words = np.cumsum([0] + [part.size // 4 for part in parts]).tolist()
        axes = {
            name: self.plan[name] | {"spans": words[at], "weights": words[at + 1]}
            for name, at in (("y", 0), ("x", 2))
        }
        return self._replace(kind=self.kind | {"plan": self.plan | axes}, block=np.concatenate(parts))

    @property
    def macros(self) -> dict[str, int | str]:
        is_fixed, has_floats = self.arithmetic in ("fixed", "opencv"), self.arithmetic in ("float", "double")
        if self.kind["form"] == TILES and not self.is_whole:
            is_fixed = self.key.dtype.itemsize == 1 and not self.key.is_unrounded
            has_floats = self.kind["has_floats"] or not is_fixed
        return {
            "WHOLE": int(self.is_whole),
            "FIXED": int(is_fixed),
            "FLOATS": int(has_floats),
            "FP64": int(self.key.needs_float64),
            "SUM_BLOCK": SUM_BLOCK,
        }

    @property
    def tables(self) -> tuple[NDArray[Any] | None, ...]:
        return affines(self.key.sink), self.key.sink.padding, *([] if self.block is None else [self.block])

    def fields(self, grid: Fields) -> Fields:
        """Returns the fields of the struct Resampling in cl/resample.h."""
        plan, item, sink = self.plan, self.key.item, self.key.sink
        is_covered = (plan["y"]["outputs"], plan["x"]["outputs"]) == (item.height, item.width)
        pads = sink.padding is not None and not is_covered
        return {
            "sampling": sampling_fields(self.key),
            "plan": {
                "y": _axis_fields(plan["y"], pads),
                "x": _axis_fields(plan["x"], pads),
                "arithmetic": Constant(plan["arithmetic"]),
                "vertical_first": Constant(plan["vertical_first"]),
                "tiles": plan["tiles"] | {"staging": Constant(plan["tiles"]["staging"])},
            },
            "height": item.height,
            "width": item.width,
            # A dense array's grid counts its planes, so 0 here lets one build serve any number of them.
            "channels": Constant(0 if self.is_whole else item.planes * item.channels),
            "pads": Constant(pads),
            "buffer_mask": Constant(self.buffer_mask),
            "grid": grid,
            "sink": sink_fields(sink, item),
            "source": self._source_fields(),
        }

    def _source_fields(self) -> Fields:
        """Returns the fields of the struct Plane in cl/records.h, for a dense array."""
        source, width = self.source, self.key.dtype.itemsize
        pixel = source.channels * width
        plane = source.height * source.width * pixel
        return {
            "buffer": 0,
            "start": 0,
            "item_stride": source.planes * plane,
            "channel_stride": plane if source.channels == 1 else Constant(width),
            "row_stride": source.width * pixel,
            "pixel_stride": Constant(pixel),
            "low": 0,
            "high": source.items * source.planes * plane,
        }
