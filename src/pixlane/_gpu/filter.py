"""Plans the work of cl/filter.cl, which runs filters of any length.

csrc/resample/pack_tiles.c has already cut the result into tiles.
"""

from .._native import LOCAL_BYTES, SUM_BLOCK
from .passes import Passes
from .work import Constant, Depth, Work, divide_up

# A step is the number of taps that are loaded at once, and each pair gives that of the first pass and of the
# second. Longer steps would cost too many registers. They do not depend on the number of taps, or each size
# of source would need a build. Where sums are made in blocks, the steps must divide SUM_BLOCK. The first pass
# takes RAGGED_STEP where rows of narrow elements are not aligned, since a pack then takes several loads.
STEPS, STEPS_IN_BLOCKS, RAGGED_STEP = (5, 3), (4, 4), 2
# These are members of px_staging in include/packing.h.
_UNSTAGED, _IN_PACKS = 0, 2


def filter_work(passes: Passes) -> Work:
    """Returns the work for a whole dense array.

    For other images it is one tile in each plane of one item, which a launch multiplies.
    """
    key, tiling, plan = passes.key, passes.kind["tiling"], passes.plan
    planes = 1 if key.colours else key.item.planes * key.item.channels // tiling["channels"]
    depth, tiles = Depth(max(passes.source.items, 1), planes, tiling["channels"], 0, 0), plan["tiles"]
    in_packs, is_unrolled, has_long_sums, grid = (
        passes.specialised,
        passes.specialised,
        True,
        depth.grid(1, 1),
    )
    if passes.is_whole:
        in_packs, is_unrolled = tiles["staging"] == _IN_PACKS, is_unrolled and tiles["staging"] != _UNSTAGED
        has_long_sums = max(plan["y"]["taps"], plan["x"]["taps"]) > SUM_BLOCK
        grid = depth.grid(divide_up(key.item.height, tiles["rows"]), tiles["across"])
    is_ragged = in_packs and tiling["is_ragged"]
    in_blocks = passes.macros["FLOATS"] and (has_long_sums or not is_unrolled)
    first_step, second_step = (STEPS_IN_BLOCKS if in_blocks else STEPS) if is_unrolled else (1, 1)
    job = {
        "resampling": passes.fields(grid),
        "ragged": Constant(is_ragged),
        "has_unstaged": Constant(passes.kind["has_unstaged"]),
    }
    macros = passes.macros | {
        "PLANES": key.planes,
        "LANES": tiling["lanes"] if in_packs else 1,
        "ROWS": tiling["rows"] if in_packs else 1,
        "TOGETHER": tiling["together"] if in_packs else 1,
        "MIDDLE_BYTES": tiling["middle_bytes"],
        "LOCAL_BYTES": LOCAL_BYTES,
        "BLOCKS": int(in_blocks),
        "FIRST_STEP": RAGGED_STEP if is_ragged and key.dtype.itemsize < 4 else first_step,
        "SECOND_STEP": second_step,
    }
    return Work("filter", macros, job, passes.tables, grid["count"], in_groups=True)
