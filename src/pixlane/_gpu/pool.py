"""Plans the work of cl/pool.cl and cl/unpool.cl."""

from .._core.dtypes import DType
from .._core.plans import PoolPlan, UnpoolPlan, Window
from .work import PACK_BYTES, Constant, Depth, Fields, Work, divide_up, element_type, lanes_dividing

# The loops over a window are unrolled if no side is longer than UNROLLED_SIDE. A work-item then takes several
# rows, so as to make about UNROLLED_OUTPUTS outputs, or fewer if the window is wide.
UNROLLED_SIDE, UNROLLED_OUTPUTS = 5, 4


def _window(w: Window, cells: int, unpools: bool) -> Fields:
    """Returns the fields of the struct Window in cl/windows.h, for an axis that is cut into `cells` cells."""
    # In unpooling, a cell also fills the gap up to the next window.
    end = (cells - 1) * w.stride + (max(w.window, w.stride) if unpools else w.window)
    # The kernel tests bounds only if some cell can reach outside the full tensor or the pooled one.
    is_clipped = w.before > 0 or end > w.full or cells > w.pooled
    options = {"window": w.window, "stride": w.stride, "before": w.before, "clipped": is_clipped}
    return w._asdict() | {name: Constant(value) for name, value in options.items()}


def _pooling(
    plan: PoolPlan | UnpoolPlan, index_dtype: DType, cells: tuple[int, int], specialised: bool
) -> tuple[Fields, dict[str, int | str]]:
    """Returns the fields of the struct Pooling in cl/windows.h, and the macros that go with them.

    `cells` gives the rows and the columns of windows in each plane.
    """
    depth, dtype, x = Depth.of(plan.inputs[0]), plan.inputs[0].dtype, plan.x
    # Where windows two pixels wide tile a plane's rows, the lanes are neighbouring windows, and not channels.
    paired = specialised and depth.channels == 1 and x == Window(2 * x.pooled, x.pooled, 2, 2, 0)
    most = PACK_BYTES // max(dtype.itemsize << paired, index_dtype.itemsize) if specialised else 1
    lanes = lanes_dividing(most, [x.pooled if paired else depth.channels])
    pooling = {
        "grid": depth.grid(cells[0], cells[1] * depth.channels // lanes),
        "y": _window(plan.y, cells[0], isinstance(plan, UnpoolPlan)),
        "x": _window(x, cells[1], isinstance(plan, UnpoolPlan)),
        "numbering": plan.numbering,
        "type": Constant(element_type(dtype)),
        "index_type": Constant(element_type(index_dtype)),
    }
    return pooling, {"LANES": lanes, "PAIRED": int(paired)}


def pool_work(plan: PoolPlan, specialised: bool) -> Work:
    y, x, depth = plan.y, plan.x, Depth.of(plan.inputs[0])
    pooling, macros = _pooling(plan, plan.outputs[-1].dtype, (y.pooled, x.pooled), specialised)
    is_unrolled, lanes = (
        specialised and max(y.window, y.stride, x.window) <= UNROLLED_SIDE,
        int(macros["LANES"]),
    )
    rows = (
        divide_up(UNROLLED_OUTPUTS, lanes * divide_up(x.window, 3))
        if is_unrolled and not macros["PAIRED"]
        else 1
    )
    pooling["grid"] = depth.grid(divide_up(y.pooled, rows), x.pooled * depth.channels // lanes)
    source_rows = (rows - 1) * y.stride + y.window
    macros |= {"ROWS": rows, "UNROLLED": x.window * is_unrolled, "SPANNED_ROWS": source_rows * is_unrolled}
    # A rank is an integer that sorts as the value does. 32 bits hold that of any type but float64.
    macros["RANK"] = "int" if specialised and plan.inputs[0].dtype.itemsize < 8 else "long"
    job = {"pooling": pooling, "indexed": Constant(len(plan.outputs) == 2)}
    return Work("pool", macros, job, (), pooling["grid"]["count"])


def unpool_work(plan: UnpoolPlan, specialised: bool) -> Work:
    # A work-item writes the outputs from its window's start to the next one's, and checks its window's index.
    # So the grid must cover both the whole result and all the indices.
    rows, pixels = (max(w.pooled, divide_up(w.full + w.before, w.stride)) for w in (plan.y, plan.x))
    pooling, macros = _pooling(plan, plan.inputs[1].dtype, (rows, pixels), specialised)
    job = {"pooling": pooling, "checks": Constant(plan.check), "gap": plan.gap}
    return Work("unpool", macros, job, (), pooling["grid"]["count"])
