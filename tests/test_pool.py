"""upsample, max_pool and max_unpool against the reference."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pixlane as px
from arrays import ARITHMETIC, CHANNELS, FLOATS, LAYOUTS, noise, tensor, with_specials
from jobs import Job, unpooling
from reference import assert_same, check_max_unpool
from reference.pool import max_pool
from strategies import INDEXINGS, pools, seeds, unpools, upsamples

each_element_width = pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "int64"])
each_indexing = pytest.mark.parametrize("indexing", INDEXINGS)


def swept_tensors(dtype, widths):
    """Pairs of array and layout that give kernels rows of every length: by width, then by channel count."""
    for n in widths:
        yield with_specials(tensor("CHW", (4, 2 * n + n % 2), dtype, 2, seed=n)), "CHW"
        yield with_specials(tensor("HWC", (2, 4), dtype, n, seed=n)), "HWC"


@given(upsamples())
def test_upsample(job):
    job.check()


@each_element_width
def test_upsample_at_every_width(dtype, widths):
    for n in widths:
        for channels, factor in [
            (1, 2),
            (3, 2),
            (4, 2),
            (1, (1, 3 + n % 3)),
            (CHANNELS[n % len(CHANNELS)], 2),
        ]:
            Job("upsample", tensor("HWC", (2, n), dtype, channels), factor=factor, layout="HWC").check()


def test_upsample_by_large_factors():
    for factor in [(1, 1000), (1000, 1), (17, 65)]:
        Job("upsample", noise((2, 3), np.uint16), factor=factor).check()


@pytest.mark.parametrize("dtype", ARITHMETIC)
@given(data=st.data())
def test_max_pool(dtype, data):
    data.draw(pools([dtype])).check()


@pytest.mark.parametrize("dtype", ["uint8", "int8", "uint16", "int16", "float16", "float32"])
def test_max_pool_at_every_width(dtype, widths):
    for x, layout in swept_tensors(dtype, widths):
        Job("max_pool", x, window=2, layout=layout, return_indices=True).check()
        Job("max_pool", x, window=3, stride=2, padding=1, layout=layout).check()


@pytest.mark.parametrize("dtype", ARITHMETIC)
@pytest.mark.parametrize("layout", ["CHW", "HWC"])
def test_padding_never_wins(dtype, layout):
    lowest = -np.inf if np.dtype(dtype).kind == "f" else np.iinfo(dtype).min
    x = np.full((5, 6, 70), lowest, dtype)
    Job(
        "max_pool", x, window=3, stride=2, padding=2, ceil_mode=True, layout=layout, return_indices=True
    ).check()


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
@pytest.mark.parametrize("window", [(17, 19), (1, 300), (20, 300)])
def test_windows_of_more_than_256_elements(window, dtype):
    x = np.sort(noise((2 * 20 * 300,), dtype)).reshape(2, 20, 300)  # the winner comes late
    Job("max_pool", x, window=window, layout="CHW", return_indices=True).check()
    unpooling(x, dtype, window=window, layout="CHW").check()


@pytest.mark.parametrize("dtype", ARITHMETIC)
@pytest.mark.parametrize(("layout", "channels"), [("CHW", 2), ("HWC", 3), ("HWC", 20)])
@pytest.mark.parametrize(
    ("window", "stride", "padding"),
    [((9, 11), 1, (4, 5)), ((17, 3), (2, 3), 1), ((1, 67), 1, 0), ((6, 35), None, 0), ((2, 75), 1, (0, 74))],
)
def test_large_windows(window, stride, padding, layout, channels, dtype):
    x = with_specials(tensor(layout, (24, 70), dtype, channels), share=0.001)
    job = Job("max_pool", x, window=window, stride=stride, padding=padding, layout=layout)
    job.assert_gives(job.run(), job.on(x, return_indices=True).check()[0])


@pytest.mark.parametrize("dtype", ARITHMETIC)
@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
@pytest.mark.parametrize(("size", "channels"), [((1, 1), 3), ((7, 7), 300), ((30, 41), 37), ((90, 131), 3)])
def test_global_pooling(size, channels, layout, dtype):
    x, axes = tensor(layout, size, dtype, channels, batch=2), (layout.index("H"), layout.index("W"))
    for view in (x, np.flip(x, axes[0])):
        assert_same(px.max_pool(view, size, layout=layout), x.max(axes, keepdims=True))


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(("window", "stride"), [((9, 5), 1), ((4, 20), None), ((12, 40), None)])
@pytest.mark.parametrize("rivals", ["zeros", "NaNs", "one NaN", "signalling"])
def test_the_first_of_equal_maxima_keeps_its_bits(rivals, window, stride, dtype):
    """The rivals lie only in the later planes and rows, so that pooling meets them when under way."""
    x, bits = -1 - abs(noise((3, 12, 40), dtype)), f"u{np.dtype(dtype).itemsize}"
    nan = np.array([np.nan], dtype).view(bits)
    values = {
        "zeros": [0.0, -0.0],
        "NaNs": [np.nan, -np.nan, *(nan + 1).view(dtype)],
        "one NaN": [-np.nan],
        "signalling": (np.array([np.inf], dtype).view(bits) + 1).view(dtype),
    }[rivals]
    rng = np.random.default_rng(0)
    x[1:, 9:] = np.where(
        rng.random((2, 3, 40)) < 0.2, rng.choice(np.array(values, dtype), (2, 3, 40)), x[1:, 9:]
    )
    options = {"window": window, "stride": stride, "layout": "CHW"}
    assert_same(px.max_pool(x, **options).view(bits), max_pool(x, **options)[0].view(bits))


def overhanging_windows():
    """Jobs whose window is larger than the padded input along one axis or both."""
    for n, window, stride, pad in itertools.product((1, 2, 5), (2, 3, 7, 12), (2, 3, 8, 12), (0, 1)):
        if window - stride < n + 2 * pad < window:
            for size in [(n, n), (n, 19), (19, n)]:
                options = {"window": window, "stride": stride, "padding": pad, "ceil_mode": True}
                yield Job(
                    "max_pool", noise((2, 3, *size), "float32"), layout="NCHW", return_indices=True, **options
                )


def test_ceil_mode_allows_a_window_larger_than_the_input():
    assert px.max_pool(np.array([[5]], np.uint8), 2, ceil_mode=True).tolist() == [[5]]
    for job in overhanging_windows():
        (x,), (values, indices) = job.arrays, job.check()
        job.assert_gives(job.on(x, return_indices=False).run(), values)
        options = {name: job.options[name] for name in ("window", "stride", "padding", "layout")}
        check_max_unpool(
            job.operator().inverse()(values, indices), values, indices, size=x.shape[2:], **options
        )


@pytest.mark.peers
def test_a_window_larger_than_the_input_is_pooled_as_torch_does():
    torch = pytest.importorskip("torch")
    for job in overhanging_windows():
        geometry = (job.options[name] for name in ("window", "stride", "padding"))
        theirs = torch.nn.functional.max_pool2d(
            torch.tensor(job.arrays[0]), *geometry, ceil_mode=True, return_indices=True
        )
        job.assert_gives(job.run(indexing="torch"), tuple(part.numpy() for part in theirs))


@pytest.mark.parametrize(
    ("padding", "shape"), [(1, (8, 8)), ((1, 2), (8, 10)), ([0, 1], (6, 8)), (((1, 0), (2, 1)), (7, 9))]
)
def test_the_forms_of_padding(padding, shape):
    assert Job("max_pool", noise((8, 8), np.int8), window=3, stride=1, padding=padding).check().shape == shape


@pytest.mark.parametrize(("n", "padding", "length"), [(5, 0, 3), (4, 0, 2), (5, 1, 3), (4, 1, 3)])
def test_ceil_mode_keeps_a_window_that_starts_inside(n, padding, length):
    assert px.max_pool(np.ones((n, n), np.uint8), 2, padding=padding, ceil_mode=True).shape == (
        length,
        length,
    )


@pytest.mark.parametrize(
    ("indexing", "layout", "dtype", "expected"),
    [
        ("acl", "NCHW", "uint32", [2, 6, 2, 6]),
        ("acl", "NHWC", "uint32", [4, 5, 4, 5]),
        ("torch", "NCHW", "int64", [2, 2, 2, 2]),
        ("torch", "NHWC", "int64", [2, 2, 2, 2]),
        ("onnx", "NCHW", "int64", [2, 6, 10, 14]),
        ("onnx", "NHWC", "int64", [2, 6, 10, 14]),
    ],
)
def test_index_conventions(indexing, layout, dtype, expected):
    x = np.zeros((2, 2, 2, 2), np.float32)
    np.moveaxis(x, (layout.index("H"), layout.index("W")), (0, 1))[1, 0] = 1
    _, indices = px.max_pool(x, 2, layout=layout, return_indices=True, indexing=indexing)
    assert_same(indices.ravel(), np.array(expected, dtype))


@pytest.mark.parametrize("layout", LAYOUTS)
@given(data=st.data())
def test_max_unpool(layout, data):
    data.draw(unpools(layouts=[layout])).check()


@each_element_width
def test_max_unpool_at_every_width(dtype, widths):
    for x, layout in swept_tensors("uint8", widths):
        unpooling(x, dtype, window=2, layout=layout).check()


def test_unpooling_into_more_than_the_cache_holds():
    """Past 2 MB, Intel's cores take a loop of their own."""
    unpooling(noise((86, 90, 71), np.uint8), "float32", window=2, layout="HWC").check()


@pytest.mark.parametrize("dtype", ["uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64"])
@each_indexing
def test_indices_of_any_integer_type(indexing, dtype):
    job = unpooling(noise((2, 2, 4, 7), np.uint8), "float32", window=2, layout="NCHW", indexing=indexing)
    job.on(job.arrays[0], job.arrays[1].astype(dtype)).check()


@pytest.mark.parametrize(
    ("options", "size"),
    [
        ({"window": 2}, (6, 8)),
        ({"window": 3, "stride": 2, "padding": 1}, (5, 7)),
        ({"window": (2, 3), "stride": (3, 1), "padding": ((1, 0), (0, 2))}, (7, 4)),
    ],
)
def test_the_inferred_size(options, size):
    job = unpooling(noise(size, np.uint8), "int16", layout="HW", **options)
    assert job.on(*job.arrays, size=None).check().shape == size


def test_the_last_of_repeated_indices_wins():
    values, indices = np.array([[5, 9], [7, 3]], np.uint8), np.full((2, 2), 4, np.uint32)
    assert px.max_unpool(values, indices, 2, stride=1).tolist() == [[0, 0, 0], [0, 3, 0], [0, 0, 0]]


@given(pools())
def test_inverse_unpools_to_the_original_size(job):
    pool = job.on(*job.arrays, return_indices=True).operator()
    values, indices = pool(*job.arrays)
    options = {name: job.options[name] for name in ("window", "stride", "padding", "layout", "indexing")}
    size = [job.arrays[0].shape[options["layout"].index(axis)] for axis in "HW"]
    assert isinstance(pool.inverse(), px.MaxUnpool)
    check_max_unpool(pool.inverse()(values, indices), values, indices, size=size, **options)


@each_indexing
@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
@pytest.mark.parametrize("neighbour", "NCHW")
def test_an_index_from_a_neighbouring_window_is_refused(neighbour, layout, indexing):
    x = tensor(layout, (4, 140), np.uint8, channels=70 if layout == "NHWC" else 2, batch=2)
    job = unpooling(x, "float32", window=2, layout=layout, indexing=indexing)
    indices = job.arrays[1]
    borrowed = indices[tuple(int(axis == neighbour) for axis in layout)]
    if neighbour == "N" and indexing != "onnx":
        borrowed += x[0].size  # as if it counted from the start of the batch
    elif neighbour == "C" and indexing == "torch":
        borrowed += 4 * 140
    indices[0, 0, 0, 0] = borrowed
    with pytest.raises(IndexError, match=r"(?s)(?=.*\bsize\b)(?=.*\bindexing\b)"):
        job.run()
    job.on(*job.arrays, check=False).check()


@pytest.mark.parametrize(
    ("dtype", "index"),
    [
        ("int8", -1),
        ("int32", -1),
        ("uint32", 2**32 - 1),
        ("int64", 2**32),
        ("int64", -(2**32)),
        ("uint64", 2**63),
    ],
)
def test_a_wild_index_is_refused_or_dropped(dtype, index):
    values, indices = np.array([[7, 8]], np.uint8), np.array([[index, 2]], dtype)
    with pytest.raises(IndexError):
        px.max_unpool(values, indices, 2)
    assert px.max_unpool(values, indices, 2, check=False).tolist() == [[0, 0, 8, 0], [0, 0, 0, 0]]


@pytest.mark.parametrize("channel", range(21))
def test_a_stray_index_is_found_in_any_of_many_channels(channel):
    values, indices = px.max_pool(noise((4, 6, 21), "float32"), 2, layout="HWC", return_indices=True)
    indices[1, 1, channel] = indices[1, 2, channel]
    with pytest.raises(IndexError):
        px.max_unpool(values, indices, 2, layout="HWC")


def test_the_error_names_the_element():
    job = unpooling(noise((3, 20, 30), np.uint8), "uint8", window=2, layout="CHW")
    job.arrays[1][2, 7, 11] = 0
    with pytest.raises(IndexError, match=r"2, 7, 11"):
        job.run()


@given(unpools(), seeds)
def test_unchecked_unpooling_drops_exactly_the_stray_indices(job, seed):
    values, indices = job.arrays
    nudges = np.random.default_rng(seed).integers(-3, 4, indices.shape)
    job.on(values, (indices + nudges).astype(indices.dtype), check=False).check()


def test_forgetting_the_size_of_an_odd_input_is_caught():
    x = np.arange(25, dtype=np.float32).reshape(5, 5)
    with pytest.raises(IndexError, match="size"):
        px.max_unpool(*px.max_pool(x, 2, return_indices=True), 2)


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "float64"])
@pytest.mark.parametrize("side", [3, 7, 13])
def test_many_small_planes(dtype, side):
    x = noise((2, 37, side, side + 1), dtype)
    for indexing in INDEXINGS:
        options = {"window": 2, "layout": "NCHW", "indexing": indexing}
        results = [
            *Job("max_pool", x, return_indices=True, **options).check(),
            unpooling(x, dtype, **options).check(),
        ]
        assert all(result.flags.c_contiguous for result in results)


@pytest.mark.parametrize("width", [70, 71])
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_rows_that_are_padded_only_above_and_below(dtype, width):
    """The rows between them go to the kernel as one stack."""
    x = with_specials(noise((2, 13, width), dtype))
    for window, stride in [((2, 2), (2, 2)), ((3, 2), (3, 2)), ((3, 3), (2, 1)), ((2, 3), (5, 2))]:
        options = {"window": window, "stride": stride, "padding": (1, 0), "layout": "CHW"}
        Job("max_pool", x, **options).check()
        Job("max_pool", x[:, ::-1], return_indices=True, ceil_mode=True, **options).check()
        unpooling(x, dtype, **options).check()
