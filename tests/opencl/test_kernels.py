"""Every path of the OpenCL kernels gives the CPU's bytes. This is also the set that runs under Oclgrind.

The operator tests use small tensors, and so the general builds. Here small jobs get the specialised ones too.
"""

import importlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pixlane as px
from arrays import noise, with_specials
from frames import shot
from jobs import Job, parts, unpooling
from pixlane._core.cache import cache
from strategies import JOBS
from transforms import tilted, turned, undistorted

pytestmark = pytest.mark.opencl

QUANT, OTHER = px.Quant(0.03, 7), px.Quant(0.05, -3)


def values(shape, dtype, seed=0):
    return with_specials(noise(shape, dtype, seed), seed, 0.03)


def resize(shape, dtype, size, layout="NHWC", **options):
    return Job("resize", values(shape, dtype), size=size, layout=layout, **options)


def preprocess(shape, size, layout="NHWC", **options):
    return Job("preprocess", noise(shape, "uint8"), size=size, layout=layout, mean=(0.1, 0.2, 0.3), **options)


def as_they_are(shape, size, **options):
    return Job("preprocess", noise(shape, "uint8"), size=size, layout="NHWC", dtype="uint8", **options)


def camera(format, size, described=None, **options):
    return Job("preprocess", shot(format, (23, 31), **described or {}), size=size, **options)


def warp(shape, dtype, transform, layout="NHWC", **options):
    return Job("warp", values(shape, dtype), size=(5, 9), transform=transform, layout=layout, **options)


def warped_camera(format, transform, described=None, **options):
    return camera(format, (5, 9), described, transform=transform((23, 31), (5, 9)), pad_value=99, **options)


def pool(shape, dtype, window, layout, **options):
    return Job("max_pool", values(shape, dtype), window=window, layout=layout, **options)


def unpool(shape, dtype, window, layout, **options):
    return unpooling(noise(shape, "float32"), dtype, window=window, layout=layout, **options)


def multiply(a, b, a_dtype, b_dtype=None, function="multiply", **options):
    return Job(function, values(a, a_dtype), values(b, b_dtype or a_dtype, 1), **options)


WIDE = {"antialias": True, "interpolation": "bicubic"}
# Shrunk, enlarged, copied, over two edges, around the image, outside it, and reversed.
BOXES = [
    (0.3, 1.6, 29.2, 22.1), (4.5, 3.25, 7, 6), (2, 3, 9, 9), (-4, 15.5, 12, 30), (-9, -9, 40, 40),
    (31, 0, 35, 4), (9, 9, 3, 12),
]  # fmt: skip
# The horizon crosses the first's result at whole pixels, and the huge terms of the second cancel.
WILD = px.Transform.from_matrix(
    [[(30, 9, -200), (8, 3, -60), (1, 1, -7)], [(1e20, -1e20, 0), (0, 1, 0), (0, 0, 1)], np.zeros((3, 3))],
    inverse=True,
)
CASES = {
    "two_tap": {
        "nearest pixels": Job("upsample", values((2, 5, 3, 8), "float16"), layout="NHWC"),
        "nearest planes": resize((2, 3, 11, 9), "uint8", (5, 12), "NCHW", interpolation="nearest"),
        "complex": resize((2, 4, 5, 3), "complex64", (9, 6), interpolation="nearest"),
        "enlarged planes": resize((1, 3, 9, 6), "float16", (19, 12), "NCHW"),
        "shrunk pixels": resize((2, 9, 7, 3), "float32", (5, 4), border="constant", sampling="top_left"),
        "bytes": resize((2, 9, 11, 3), "uint8", (5, 8)),
        "signed bytes": resize((1, 4, 3, 3), "int8", (9, 7), border="constant", border_value=-9),
        "int32": resize((1, 6, 5, 1), "int32", (4, 9)),
        "opencv": resize((1, 6, 5, 4), "uint8", (13, 7), like="opencv"),
        "to planes": preprocess((2, 9, 11, 3), (8, 8), swap_rb=True, fit="letterbox"),
        "padded pixels": preprocess(
            (2, 12, 6, 3), (8, 12), fit="letterbox", out_layout="NHWC", dtype="float16"
        ),
        "swapped bytes": as_they_are(
            (2, 5, 9, 3), (6, 7), swap_rb=True, fit="letterbox", pad_value=(1, 2, 3)
        ),
        "to pixels": preprocess(
            (1, 3, 9, 5),
            (6, 7),
            "NCHW",
            out_layout="NHWC",
            interpolation="nearest",
            dtype="int8",
            out_quant=OTHER,
        ),
        "padded labels": resize(
            (2, 5, 9, 1), "int64", (8, 8), interpolation="nearest", fit="letterbox", border_value=2**60 + 1
        ),
        "swapped nearest": as_they_are((2, 5, 9, 4), (6, 7), interpolation="nearest", swap_rb=True),
        "nv12": camera("nv12", (9, 8), fit="letterbox"),
        "boxes of turned nv12": camera("nv12", (4, 5), {"rotate": 90}, box=BOXES),
        "boxes of p010": camera("p010", (6, 7), box=BOXES, fit="letterbox"),
        "nearest i010": camera("i010", (6, 7), box=BOXES, interpolation="nearest"),
        "luma": camera("i420", (7, 6), {"to": "gray"}),
        "grey": camera("bgra", (6, 7), {"to": "gray"}),
        "boxes": preprocess((1, 23, 31, 3), (6, 7), box=BOXES, fit="letterbox", swap_rb=True),
        "boxes of many channels": resize((1, 23, 31, 6), "float32", (6, 7), box=BOXES),
        "boxes of many planes": resize((7, 5, 23, 31), "int16", (3, 2), "NCHW", box=BOXES),
        "boxes with a border": resize(
            (23, 31), "int8", (5, 4), "HW", box=BOXES, border="constant", border_value=-9
        ),
    },
    "slide": {
        "planes": resize((3, 3, 30, 7), "float16", (42, 9), "NCHW", interpolation="bicubic"),
        "pixels": resize((2, 5, 7, 8), "float32", (35, 9), interpolation="bicubic", border="constant"),
        "shrunk planes": resize((2, 3, 19, 11), "float16", (9, 7), "NCHW"),
        "shrunk pixels": resize((2, 9, 7, 8), "float16", (5, 4), border="constant", sampling="top_left"),
        "vertical first": resize((5, 17, 9, 5), "int16", (11, 7), interpolation="bicubic"),
        "signed bytes": resize((1, 4, 3, 16), "int8", (9, 7), border="constant", border_value=-9),
        "requantized": resize((1, 6, 5, 4), "int16", (7, 9), quant=QUANT, out_quant=OTHER),
        "float64": resize((1, 7, 8, 2), "float64", (9, 13), interpolation="lanczos"),
        "to planes": preprocess(
            (2, 5, 7, 3), (12, 12), swap_rb=True, fit="letterbox", interpolation="bicubic"
        ),
        "to pixels": preprocess(
            (2, 3, 5, 7), (6, 9), "NCHW", out_layout="NHWC", swap_rb=True, dtype="float16"
        ),
    },
    "filter": {
        "odd bytes": resize((2, 21, 31, 3), "uint8", (5, 7), **WIDE),
        "odd halves": resize((1, 2, 21, 9), "float16", (5, 7), "NCHW", **WIDE),
        "bytes": resize((2, 21, 32, 3), "uint8", (5, 7), **WIDE),
        "signed bytes": resize((1, 21, 20, 1), "int8", (7, 7), border="constant", border_value=5, **WIDE),
        "long sums": resize((1, 2, 70, 44), "float32", (3, 5), "NCHW", **WIDE),
        "short sums": resize((1, 2, 29, 24), "float32", (11, 9), "NCHW", antialias=True),
        "channels together": resize((1, 19, 40, 64), "float32", (7, 15), antialias=True),
        "tiles along x": resize((1, 3, 300, 16), "float16", (2, 40), **WIDE),
        "tiles along y": resize((1, 70, 13, 2), "uint16", (75, 4), interpolation="lanczos", antialias=True),
        "pillow": resize((1, 9, 30, 3), "uint8", (7, 4), like="pillow12", interpolation="lanczos"),
        "float64": resize((1, 9, 19, 1), "float64", (4, 3), interpolation="area"),
        "past local memory": resize((1, 3, 1100, 4), "float32", (2, 1), interpolation="area"),
        "crop": preprocess((2, 17, 24, 3), (6, 6), fit="crop", swap_rb=True),
        "letterbox": preprocess((2, 60, 32, 3), (6, 8), fit="letterbox", antialias=True),
        "split channels": resize((1, 12, 11, 260), "float32", (2, 3), antialias=True),
        "nv12": camera("nv12", (5, 8), fit="letterbox", antialias=True),
        "boxes of nv12": camera("nv12", (6, 7), box=BOXES, antialias=True),
        "boxes of yuyv": camera("yuyv", (4, 5), {"rotate": 270}, box=BOXES, **WIDE),
        "boxes of i010": camera("i010", (6, 7), box=BOXES, interpolation="area"),
        "luma": camera("i420", (4, 6), {"to": "gray"}, antialias=True),
        "boxes": preprocess((1, 23, 31, 3), (6, 7), box=BOXES, antialias=True, fit="letterbox", swap_rb=True),
        "boxes of aligned rows": preprocess((1, 23, 32, 3), (6, 7), box=BOXES, antialias=True),
        "boxes of many channels": resize((1, 23, 31, 18), "float16", (3, 4), box=BOXES, **WIDE),
        "boxes of many planes": resize(
            (7, 5, 23, 31), "uint16", (3, 2), "NCHW", box=BOXES, interpolation="area"
        ),
        "a box with long sums": resize((1, 70, 44, 1), "float32", (2, 2), box=(0.5, 1, 44, 69), **WIDE),
        "a box too long for fixed point": resize(
            (1, 3, 2000, 1), "uint8", (2, 3), box=[(0, 0, 2000, 3), (1, 0, 9, 3)], **WIDE
        ),
        "a box past local memory": resize(
            (1, 3, 1100, 4), "float32", (2, 1), box=[(0, 0, 1100, 3), (1, 0, 9, 3)], interpolation="area"
        ),
        "boxes of float64": resize(
            (1, 23, 31, 2), "float64", (3, 4), box=BOXES, border="constant", border_value=3
        ),
        "requantized boxes": resize(
            (1, 23, 31, 2), "int8", (9, 9), box=BOXES, interpolation="area", quant=QUANT, out_quant=OTHER
        ),
        "boxes like pillow": resize(
            (1, 23, 31, 3), "uint8", (5, 4), box=BOXES[:2], like="pillow12", interpolation="bicubic"
        ),
    },
    "warp": {
        "bytes": warp((1, 23, 31, 3), "uint8", turned((23, 31), (5, 9)), border_value=(1, 2, 3)),
        "bicubic planes": warp(
            (2, 5, 23, 31), "uint8", tilted((23, 31), (5, 9)), "NCHW", interpolation="bicubic"
        ),
        "wild": warp((3, 23, 31, 1), "int16", WILD, border="replicate"),
        "halves": warp((1, 23, 31, 6), "float16", undistorted((23, 31), (5, 9)), interpolation="bicubic"),
        "float64": warp((1, 23, 31, 2), "float64", turned((23, 31), (5, 9))),
        "labels": warp((1, 23, 31, 1), "int64", WILD, interpolation="nearest", border_value=2**60 + 1),
        "nv12": warped_camera("nv12", turned, swap_rb=True),
        "nearest yuyv": warped_camera("yuyv", undistorted, {"mirror": True}, interpolation="nearest"),
        "grey": warped_camera("bgra", tilted, {"to": "gray"}, interpolation="bicubic"),
    },
    "pool": {
        "pairs": pool((2, 3, 4, 16), "float16", 2, "NCHW", return_indices=True),
        "pixels": pool(
            (2, 6, 7, 8), "float32", 3, "NHWC", stride=2, padding=1, return_indices=True, indexing="onnx"
        ),
        "odd planes": pool((2, 2, 13, 9), "float16", 3, "NCHW", stride=2, padding=1, return_indices=True),
        "wide": pool((1, 9, 8, 2), "float16", 7, "NHWC", stride=2, padding=3),
        "bytes": pool((1, 2, 5, 32), "int8", (3, 2), "NCHW", ceil_mode=True),
        "float64": pool((1, 2, 5, 7), "float64", 2, "NCHW", stride=1, return_indices=True, indexing="torch"),
    },
    "unpool": {
        "pairs": unpool((2, 3, 4, 16), "float16", 2, "NCHW"),
        "pixels": unpool((2, 5, 7, 4), "float32", 2, "NHWC", indexing="onnx"),
        "overlaps": unpool((1, 7, 6, 8), "uint8", 3, "NHWC", stride=1, padding=1),
        "gaps": unpool((1, 2, 9, 11), "float64", 2, "NCHW", stride=(3, 4), indexing="torch"),
    },
    "product": {
        "ragged": multiply((67,), (67,), "uint8"),
        "mask": multiply((5, 7, 3), (5, 7, 1), "uint8", scale=1 / 255),
        "shifted": multiply((3, 16), (16,), "int16", "uint16", dtype="int32", scale=2**-15),
        "wrapped": multiply((3, 9), (3, 1), "int32", scale=2**-7, overflow="wrap", rounding="to_zero"),
        "by channel": multiply((2, 3, 4, 4), (3, 1, 1), "float32", activation="relu"),
        "halves": multiply((35,), (), "float16", activation="hard_swish"),
        "quantized": multiply(
            (3, 16), (1, 16), "int8", quant=(QUANT, OTHER), out_quant=QUANT, rounding="nearest_up"
        ),
        "float64": multiply((9,), (9,), "float64", "bool"),
        "complex": multiply((3, 5), (5,), "complex64", function="complex_multiply", conjugate=True),
        "mixed complex": multiply((7,), (7,), "complex64", "complex128", "complex_multiply"),
    },
}
NAMED = {f"{kernel}, {name}": (kernel, job) for kernel, jobs in CASES.items() for name, job in jobs.items()}
each_case = pytest.mark.parametrize(("kernel", "job"), NAMED.values(), ids=NAMED)


def module(name):
    return importlib.import_module(f"pixlane._gpu.{name}")


@pytest.fixture
def limits(monkeypatch):
    """Sets the back end's limits. Buffers are new and exact in size, so Oclgrind sees any stray access."""
    import pyopencl as cl

    def forget():
        cache.clear()
        module("copies")._copying.cache_clear()
        module("resampling")._item_launch.cache_clear()

    def exact(stream, nbytes):
        return cl.Buffer(stream.context, cl.mem_flags.READ_WRITE, nbytes)

    def set_limits(**numbers):
        for name, number in numbers.items():
            monkeypatch.setattr(module("work"), name, number)

    monkeypatch.setattr("pixlane.opencl.stream.Queue.allocate", exact)
    forget()
    yield set_limits
    forget()


def run_and_watch(job):
    """The result, and the last work that was launched for it."""
    launch, works = module("launch").Launch, []
    real = launch.enqueue
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(launch, "enqueue", lambda self, *a, **k: works.append(self.work) or real(self, *a, **k))
        return job.run(), works[-1]


def assert_matches_the_cpu(kernel, job):
    result, work = run_and_watch(job)
    assert work.kernel == kernel or (
        kernel == "slide" and module("work").SPECIALISED_FROM
    )  # for large jobs only
    assert {"box", "transform"} & job.options.keys() or job.operator().kernel == f"{work.kernel}_opencl"
    job.assert_gives(result, job.run(device="cpu"))


@each_case
@pytest.mark.parametrize("specialised_from", [2**20, 0], ids=["general", "specialised"])
def test_a_build_matches_the_cpu(kernel, job, specialised_from, limits):
    limits(SPECIALISED_FROM=specialised_from)
    assert_matches_the_cpu(kernel, job)


@pytest.mark.parametrize("kernel", CASES)
def test_64_bit_indices_match_the_cpu(kernel, limits):
    limits(SPECIALISED_FROM=0, LONG_INDICES_FROM=0)
    assert_matches_the_cpu(kernel, next(iter(CASES[kernel].values())))


@pytest.mark.parametrize("long_from", [2**30, 0])
@pytest.mark.parametrize("view", [np.s_[::-1, 1:, ::2], np.s_[1:, ::-2, 4:]])
def test_strided_copies(view, long_from, limits):
    limits(SPECIALISED_FROM=0, LONG_INDICES_FROM=long_from)
    x = noise((3, 5, 12), "float32")
    np.testing.assert_array_equal(px.to_host(px.to_device(x)[view]), x[view])


@pytest.mark.parametrize("name", ["pairs", "overlaps"])
@pytest.mark.parametrize("stray", [-1000, 2**32])
def test_a_stray_index_is_found_in_the_last_lane(name, stray, limits):
    limits(SPECIALISED_FROM=0)
    job = CASES["unpool"][name]
    indices = job.arrays[1].astype(np.int64)
    indices.flat[-1] += stray
    with pytest.raises(IndexError, match="outside its own window"):
        job.on(job.arrays[0], indices).run()


@pytest.mark.parametrize("kind", [kind for kind in JOBS if kind != "complex_multiply"])
@given(data=st.data())
def test_any_integer_result_matches_the_cpu(kind, data):
    job = data.draw(JOBS[kind])
    activation = job.options.get("activation")
    is_transcendental = getattr(activation, "name", activation) in (
        "sqrt", "logistic", "tanh", "soft_relu", "elu", "gelu", "swish",
    )  # fmt: skip
    for ours, expected in zip(parts(job.run()), parts(job.run(device="cpu")), strict=True):
        if ours.dtype.kind in "biu" and not is_transcendental:
            job.assert_gives(ours, expected)


@pytest.mark.parametrize("error", [0, -4, 4])
def test_any_integer_mantissa_has_its_exact_reciprocal(error):
    """A GPU's division may be a few units in the last place off, which `error` imitates."""
    import pyopencl as cl

    division = "0x1p47f / (float)mantissa"
    source = module("programs").source_of("warp").partition("/* How a frame's chroma")[0]
    assert source.count(division) == 1
    source = source.replace(division, f"as_float(as_int({division}) + {error})")
    source += "kernel void invert(global float *x) { x += get_global_id(0), *x = exact_reciprocal(*x); }"
    mantissas = np.arange(2**23, dtype=np.uint32)
    x = (mantissas | (60 + mantissas % 77) << 23 | mantissas % 3 << 31).view(np.float32)
    array = px.to_device(x)
    program = cl.Program(array.context, source).build(["-DLANES=4", "-DFP64=0", "-DINDEX=int", "-w"])
    cl.Kernel(program, "invert")(array.queue, x.shape, None, array.data)
    assert np.array_equal(px.to_host(array), 1 / x)


@pytest.mark.long
def test_more_than_2_to_the_31_elements():
    host = np.resize(noise((1_000_003,), "uint8"), (3, 27_000, 27_000))
    x, planar = px.to_device(host), {"layout": "CHW"}
    pooled = px.max_pool(host, 2, return_indices=True, device="cpu", **planar)
    for job, arrays in [
        (Job("resize", host, size=(27_000, 27_004), interpolation="nearest", **planar), [x]),
        (Job("resize", host, size=(27_000, 27_004), **planar), [x]),
        (Job("resize", host, size=(900, 900), antialias=True, **planar), [x]),
        (Job("max_pool", host, window=2, return_indices=True, indexing="onnx", **planar), [x]),
        (Job("max_unpool", *pooled, window=2, **planar), map(px.to_device, pooled)),
        (Job("multiply", host, host[::-1], scale=1 / 255), [x, x[::-1]]),
    ]:
        for ours, expected in zip(parts(job.on(*arrays).run()), parts(job.run(device="cpu")), strict=True):
            assert np.array_equal(px.to_host(ours), expected), job
