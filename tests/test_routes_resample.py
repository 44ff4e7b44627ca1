"""Which route each job of resampling takes. Every kernel that is listed must be among them."""

import itertools

import pytest

import pixlane as px
from arrays import noise
from jobs import KERNEL_TABLES, OPERATORS, Job, cpu_settings
from pixlane import _native
from pixlane._core.settings import use_isa

pytestmark = pytest.mark.cpu_only

# A shape, its layout and the new width, for each way to fill the horizontal pass's vectors.
RGB = (12, 60, 3), "HWC", 53
HALVED = (12, 120, 3), "HWC", 60
DOUBLED = (12, 30, 4), "HWC", 60
THIRD, TWO_THIRDS = ((12, 180, 3), "HWC", 60), ((12, 90, 3), "HWC", 60)
LONG_PERIOD = (12, 60, 3), "HWC", 48
# Rows that are too short for the row-major walker.
NARROW, NARROW_TWO_THIRDS = ((12, 7, 3), "HWC", 5), ((12, 6, 3), "HWC", 4)
NARROW_THIRD = (12, 21, 3), "HWC", 7
SAME_WIDTH = (12, 60, 3), "HWC", 60
MUCH_NARROWER = (12, 900, 3), "HWC", 17
DEEP = (12, 9, 64), "HWC", 7
PLANES = (2, 12, 76), "CHW", 140
SMALL_PLANES = (64, 12, 9), "CHW", 7
# At this ratio, some of OpenCV's pairs of weights do not add up to one.
UNEVEN_RGB, UNEVEN_DEEP = ((2, 5, 3), "HWC", 5463), ((2, 5, 32), "HWC", 5463)
HALF, SHORTER, TALLER = 6, 9, 17

TWO_TAPS = {"fixed": ("u1", {}), "opencv": ("u1", {"like": "opencv"}), "float": ("f4", {})}
ORDERS = {"vertical_first": SHORTER, "horizontal_first": TALLER}


def resize(tensor, dtype, height, **options):
    shape, layout, width = tensor
    return Job("resize", noise(shape, dtype), size=(height, width), layout=layout, **options)


def upsample(tensor, factor):
    return Job("upsample", noise(tensor[0], "u1"), factor=factor, layout=tensor[1])


def routes(features):
    """Each job, and the route that it takes with these features."""
    ways = [(SAME_WIDTH, "rows"), (RGB, "gather"), (DEEP, "pixels"), (SMALL_PLANES, "planes_gather")]
    for tensor, way in ways:
        yield resize(tensor, "u1", SHORTER, interpolation="nearest"), f"copy_{way}"
        yield upsample(tensor, (2, 1 if way == "rows" else 2)), f"copy_{way}"
    yield resize(DOUBLED, "u1", SHORTER, interpolation="nearest"), "copy_doubling"
    yield upsample(DOUBLED, 2), "copy_doubling"

    for arithmetic, (dtype, options) in TWO_TAPS.items():
        walker = "row_major" if "row_major" in features else "two_tap"
        coarse = "coarse" if arithmetic == "fixed" else "gather"
        periodic = "periodic" if (walker, coarse) == ("row_major", "coarse") else coarse
        for tensor, height, way in [
            (RGB, SHORTER, f"{walker}_gather"),
            (RGB, TALLER, f"{walker}_gather"),
            (
                HALVED,
                HALF,
                "two_tap_halve" if "boxes" in features and dtype == "u1" else f"{walker}_{periodic}",
            ),
            (THIRD, SHORTER, f"{walker}_{periodic}"),
            (TWO_THIRDS, SHORTER, f"{walker}_{periodic}"),
            (LONG_PERIOD, SHORTER, f"{walker}_{coarse}"),
            (NARROW, SHORTER, "two_tap_gather"),
            (NARROW_TWO_THIRDS, SHORTER, f"two_tap_{coarse}"),
            (DEEP, SHORTER, "two_tap_pixels"),
            (SMALL_PLANES, TALLER, "two_tap_pixels_across_planes"),
        ]:
            yield resize(tensor, dtype, height, **options), f"{arithmetic}_{way}"

    yield resize(THIRD, "u1", 4), "copy_gather"
    yield (
        resize(THIRD, "u1", 4, interpolation="area"),
        f"fixed_means_{'boxes' if 'boxes' in features else 'gather'}",
    )
    yield resize(NARROW_THIRD, "u1", 4, interpolation="area"), "fixed_means_gather"

    for (arithmetic, dtype), (order, height), border in itertools.product(
        [("fixed", "u1"), ("float", "f4")], ORDERS.items(), ["replicate", "constant"]
    ):
        by_lane = "_by_lane" * (f"{arithmetic}_by_lane" in features and border != "constant")
        for tensor, way in [
            (SAME_WIDTH, f"rows{by_lane}"),
            (RGB, f"{'permuted' if 'permute' in features else 'transposed'}{by_lane}"),
            (MUCH_NARROWER, f"transposed{by_lane}"),
            (DEEP, f"pixels{by_lane}"),
            (SMALL_PLANES, f"pixels{by_lane}_across_planes"),
        ]:
            job = resize(tensor, dtype, height, interpolation="bicubic", border=border)
            yield job, f"{arithmetic}_{order}_{way}"
        if dtype == "f4":  # the cut keeps the rows' ends off the border
            cut = px.Fit.exact((height, 152), (0, -6))
            job = resize(PLANES, dtype, height, interpolation="bicubic", border=border, fit=cut)
            yield job, f"float_{order}_doubling"
            way = "permuted" if {"permute", "permute_enlarged"} & set(features) else "transposed"
            job = resize(PLANES, dtype, height, interpolation="bicubic", border=border)
            yield job, f"float_{order}_{way}"

    for order, height in ORDERS.items():
        for tensor, two_taps, more in [
            (SAME_WIDTH, "rows", "rows"),
            (PLANES, "pairs", "transposed"),
            (DEEP, "pairs", "pixels"),
            (SMALL_PLANES, "pairs_across_planes", "pixels_across_planes"),
        ]:
            for dtype in "f8", "i4":
                yield resize(tensor, dtype, height), f"double_{order}_{two_taps}"
                yield resize(tensor, dtype, height, interpolation="bicubic"), f"double_{order}_{more}"

    for tensor, way in [(UNEVEN_RGB, "transposed"), (UNEVEN_DEEP, "pixels")]:
        yield resize(tensor, "u1", 3, like="opencv"), f"opencv_horizontal_first_{way}"


@pytest.mark.parametrize(("isa", "masked"), KERNEL_TABLES)
def test_each_job_takes_its_route_and_gives_the_same_bytes(isa, masked):
    jobs, names = zip(*routes(set(_native.features(isa)) - set(masked)), strict=True)
    with cpu_settings("portable"):
        expected = [job.run() if "like" in job.options else job.check() for job in jobs]
        use_isa(isa, masked)
        assert [job.operator().kernel for job in jobs] == [f"{name}_{isa}" for name in names]
        for job, result in zip(jobs, expected, strict=True):
            job.assert_gives(job.run(), result)


@pytest.mark.parametrize("function", ["resize", "upsample"])
def test_the_kernels_listed_are_those_reached(function):
    reached = set()
    for isa in px.info()["isas"]:
        with cpu_settings(isa):
            reached |= {job.operator().kernel for job, _ in routes(()) if job.function == function}
    listed = [name for name in OPERATORS[function].available_kernels() if not name.endswith("_opencl")]
    assert sorted(listed) == sorted(reached)
