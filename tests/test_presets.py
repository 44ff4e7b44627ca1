"""Each `like` against its installed library, on every dtype and mode that it accepts."""

import itertools

import numpy as np
import pytest

import peers
import pixlane as px
from arrays import ARITHMETIC
from reference import assert_same

pytestmark = pytest.mark.peers

FILTERS = ["bilinear", "area", "bicubic", "lanczos"]
NEAREST = [{"interpolation": "nearest"}, {"interpolation": "nearest", "sampling": "center"}]
PLAIN = [{"interpolation": name} for name in FILTERS]
TORCH_FILTERS = [
    {"interpolation": name} | dict.fromkeys(flags, True)
    for name in FILTERS
    for flags in [(), ("antialias",), ("align_corners",), ("antialias", "align_corners")]
]

# The largest difference allowed: levels, or for floats a share of the range. Nearest is always exact.
ALLOWED = {
    "opencv": {"uint8": 1, "uint16": 1, "int16": 1, "float32": 2e-6, "float64": 2e-6},
    "pillow": {"uint8": 0, "uint16": 2, "int32": 2, "float32": 1e-6},
    "torch": {"uint8": 0, "float16": 2e-3, "float32": 2e-6, "float64": 2e-12},
}


def torch_has(dtype, options):
    name, antialias = options["interpolation"], "antialias" in options
    if name == "area":
        return dtype != "uint8" and len(options) == 1
    if name == "lanczos" and (not antialias or "align_corners" in options):
        return False
    return not (antialias and dtype == "float16")


def cases():
    for like, modes in [
        ("opencv", NEAREST + PLAIN),
        ("pillow", NEAREST[:1] + PLAIN),
        ("torch", NEAREST + TORCH_FILTERS),
    ]:
        for dtype, options in itertools.product(ALLOWED[like], modes):
            if like != "torch" or torch_has(dtype, options):
                for geometry in [peers.sized] if like == "pillow" else [peers.sized, peers.scaled]:
                    name = "-".join(
                        [like, dtype, options["interpolation"], *list(options)[1:], geometry.__name__]
                    )
                    yield pytest.param(like, dtype, options, geometry, id=name)


@pytest.mark.parametrize(("like", "dtype", "options", "geometry"), list(cases()))
def test_a_preset_gives_its_librarys_result(like, dtype, options, geometry, thorough):
    name = options["interpolation"]
    exact = name == "nearest" or (like, dtype, name) == ("opencv", "uint8", "bilinear")
    rng = np.random.default_rng(0)
    for _ in range(200 if thorough else 3):
        size, target = geometry(rng)
        x = peers.uniform(rng, size, dtype)
        ours = px.resize(x, **target, **options, like=like)
        if "antialias" in options and dtype != "uint8" and ours.shape[1] == 1:
            continue  # a defect of torch's: see test_torch_mangles_a_single_antialiased_column
        theirs = getattr(peers, like)(x, **target, **options)
        allowed = 0 if exact else ALLOWED[like][dtype]
        if "antialias" in options and dtype == "float32":
            allowed += np.spacing(np.float32(max(size))) / 2  # torch rounds the ends of its window too
        assert peers.difference(ours, theirs) <= allowed, (size, target)


def test_torch_mangles_a_single_antialiased_column():
    x = np.arange(16, dtype=np.float32).reshape(8, 2)
    options = {"interpolation": "bilinear", "antialias": True}
    ours = px.resize(x, (4, 1), **options, like="torch")
    assert peers.difference(ours, peers.torch(x, (4, 1), **options)) > 1
    assert peers.difference(ours, peers.torch(x.T.copy(), (1, 4), **options).T) < 1e-5


@pytest.mark.parametrize("interpolation", ["bilinear", "area"])
def test_opencv_halves_every_small_size_alike(interpolation):
    rng = np.random.default_rng(0)
    for size in itertools.product([*range(2, 10), 131], repeat=2):
        x = peers.uniform(rng, size, "uint8")
        options = {"factor": (0.5, 0.5), "interpolation": interpolation}
        assert_same(px.resize(x, **options, like="opencv"), peers.opencv(x, **options))


@pytest.mark.parametrize("size", [(20, 20), (90, 90)])
@pytest.mark.parametrize("options", [*NEAREST, *PLAIN[:3]], ids=str)
def test_torch_may_resample_at_an_unchanged_size(size, options):
    x = peers.uniform(np.random.default_rng(0), size, "float32")
    ours = px.resize(x, factor=1.01, **options, like="torch")
    assert peers.difference(ours, peers.torch(x, factor=1.01, **options)) < 2e-6


@pytest.mark.parametrize("like", ALLOWED)
@pytest.mark.parametrize("interpolation", ["nearest", "bilinear", "bicubic"])
@pytest.mark.parametrize("channels", [2, 3, 4, 5])
def test_every_channel_is_as_if_alone(like, interpolation, channels):
    x = peers.uniform(np.random.default_rng(0), (47, 83, channels), "uint8")
    for size in [(20, 31), (94, 166), (9, 120)]:
        options = {"interpolation": interpolation, "like": like}
        planes = np.stack([px.resize(x[..., c].copy(), size, **options) for c in range(channels)])
        assert_same(px.resize(x, size, layout="HWC", **options), planes.transpose(1, 2, 0))
        assert_same(px.resize(x.transpose(2, 0, 1).copy(), size, layout="CHW", **options), planes)


def succeeds(call, *arguments, **options):
    try:
        result = call(*arguments, **options)
    except Exception:  # each library has its own
        return False
    return result.dtype == arguments[0].dtype  # Pillow converts what it has no mode for


@pytest.mark.parametrize(("like", "modes"), [("opencv", PLAIN), ("pillow", PLAIN), ("torch", TORCH_FILTERS)])
def test_a_preset_refuses_just_what_its_library_lacks(like, modes):
    for dtype, options in itertools.product(ARITHMETIC, modes):
        x, explicit = np.ones((9, 7), dtype), {"antialias": False} if like == "torch" else {}
        ours = succeeds(px.resize, x, (4, 5), **explicit | options, like=like)
        assert ours == succeeds(getattr(peers, like), x, (4, 5), **options), (dtype, options)
        assert ours == (dtype in ALLOWED[like] and (like != "torch" or torch_has(dtype, options)))


@pytest.mark.parametrize(
    ("options", "ending"),
    [
        ({"like": "torch", "border": "exclude"}, "and antialias=False, got 'exclude'"),
        ({"like": "torch", "antialias": True, "border": "replicate"}, "and antialias=True, got 'replicate'"),
        ({"like": "torch", "sampling": "top_left"}, "and align_corners=False, got 'top_left'"),
        (
            {"like": "pillow", "border": "constant"},
            "like='pillow' and interpolation='bilinear', got 'constant'",
        ),
    ],
)
def test_a_conflict_names_the_options_that_decide_it(options, ending):
    with pytest.raises(ValueError, match=f"{ending}$"):
        px.resize(np.ones((9, 7), "u1"), (4, 5), **options)


@pytest.mark.parametrize("height", [3, 7])
def test_opencv_where_its_weights_do_not_add_up(height):
    import cv2

    x = np.random.default_rng(0).integers(0, 256, (5, 5), np.uint8)
    assert_same(px.resize(x, (height, 5463), like="opencv"), cv2.resize(x, (5463, height)))


@pytest.mark.cpu_only
def test_torch_where_its_float32_position_lies_past_the_edge():
    x = np.zeros((1, 8388658), np.float32)
    x[0, -1] = 3
    options = {"size": (1, 8388610), "interpolation": "bilinear"}
    assert px.resize(x, **options, like="torch")[0, -1] == peers.torch(x, **options)[0, -1] == 3
