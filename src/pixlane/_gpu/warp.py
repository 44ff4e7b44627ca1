"""Plans the work of cl/warp.cl."""

from .._core.dtypes import NEED_FLOAT64
from .._core.plans import Colours
from .._native import Warping
from .sampling import CHANNELS_TOGETHER, colour_fields, pixel_grid
from .sink import affines, sink_fields
from .work import Constant, Depth, Fields, Work, element_type

_TAPS = {"nearest": 1, "bilinear": 2, "bicubic": 4}


def _subsampling(colours: Colours, axis: int) -> Fields:
    """Returns the fields of the struct Subsampling in cl/warp.cl. Axis 0 is y, and axis 1 is x."""
    return {
        "halved": Constant(colours.halved[axis]),
        "sited": colours.sited[axis],
        "repeated": colours.repeated[axis],
    }


def warp_work(warping: Warping, item: Depth, specialised: bool) -> Work:
    """Returns the work for one item of the result. A launch multiplies its size by the number of items."""
    dtype, sink, taps = warping.dtype, warping.sink, _TAPS[warping.filter.interpolation]
    grid, colours = pixel_grid(item), warping.colours or Colours("luma")
    job = {
        "grid": grid,
        "sink": sink_fields(sink, item),
        "colours": colour_fields(warping.colours),
        "down": _subsampling(colours, 0),
        "across": _subsampling(colours, 1),
        "source": Constant(element_type(dtype)),
        "taps": Constant(taps),
        "replicates": Constant(warping.filter.border == "replicate"),
        "bias": Constant(warping.bias),
        "channels": Constant(item.planes * item.channels),
    }
    needs_float64 = dtype in NEED_FLOAT64 and (taps > 1 or sink.gain is not None)
    macros: dict[str, int | str] = {
        "LANES": CHANNELS_TOGETHER,
        "FP64": int(needs_float64),
        "UNROLLS": int(specialised),
    }
    return Work("warp", macros, job, (affines(sink), sink.padding, warping.border_pixel), grid["count"])
