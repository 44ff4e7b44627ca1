"""Labels, masks and overlays on OpenCL, in general and in specialised builds. Oclgrind runs these too."""

import functools
import importlib

import numpy as np
import pytest

import pixlane as px
from arrays import noise, with_specials
from jobs import Job
from pixlane._core.cache import cache
from reference import assert_same

pytestmark = pytest.mark.opencl

BOXES = [[0.5, 1, 5, 3.25], [-3, -1, 4, 9], [4, 4, 2, 2]]
FLOATS, IMAGE = with_specials(noise((3, 4, 6), "float32"), share=0.05), noise((4, 12, 3), "uint8")
PALETTE = noise((5, 3), "uint8")
CASES = {
    "argmax of planes": Job("resize_argmax", FLOATS, size=(11, 9), layout="CHW"),
    "argmax of subnormals": Job("resize_argmax", FLOATS * np.float32(1e-44), size=(11, 9), layout="CHW"),
    "argmax in boxes": Job(
        "resize_argmax",
        noise((3, 4, 6, 5), "int8"),
        size=(9, 4),
        layout="NHWC",
        box=BOXES,
        border_value=-1,
        dtype="int64",
    ),
    "argmax in one box": Job(
        "resize_argmax", noise((2, 3, 9, 6), "float16"), size=(3, 4), layout="NCHW", box=BOXES[1]
    ),
    "masks": Job("resize_threshold", FLOATS, size=(11, 12), within=np.multiply(BOXES, 2)),
    "masks of one map": Job(
        "resize_threshold", noise((4, 6), "uint16"), size=(9, 7), threshold=99, box=BOXES
    ),
    "merged masks": Job("resize_threshold", FLOATS, size=(11, 12), box=BOXES, merge=True),
    "many merged masks": Job(
        "resize_threshold", noise((260, 2, 2), "int8"), size=(2, 4), threshold=126, merge=True
    ),
    "no masks": Job("resize_threshold", FLOATS[:0], size=(3, 4), merge=True),
    "overlay": Job(
        "overlay", IMAGE, noise((4, 12), "int64") % 7 - 1, palette=PALETTE, alpha=np.arange(5) / 4
    ),
    "overlay of a mask": Job("overlay", IMAGE[:3, :5, :1], noise((3, 5), "bool"), palette=PALETTE[:, :1]),
}


@pytest.fixture(params=["general", "specialised"])
def _builds(request, monkeypatch):
    if request.param == "specialised":
        monkeypatch.setattr(importlib.import_module("pixlane._gpu.work"), "SPECIALISED_FROM", 0)
    cache.clear()
    yield
    cache.clear()


@pytest.mark.usefixtures("_builds")
@pytest.mark.parametrize("job", CASES.values(), ids=CASES)
def test_device_arrays_give_the_cpus_result(job):
    result = job.on(*map(px.to_device, job.arrays)).run(device="auto")
    job.assert_gives(px.to_host(result), job.run(device="cpu"))


def test_overlay_in_place():
    job = CASES["overlay"]
    image, labels = map(px.to_device, job.arrays)
    assert job.on(image, labels).run(out=image) is image
    assert_same(px.to_host(image), job.run(device="cpu"))


def test_a_palette_stays_on_the_host():
    with pytest.raises(TypeError, match="palette must be on the host"):
        CASES["overlay"].on(*CASES["overlay"].arrays, palette=px.to_device(PALETTE)).run()


def near_underflow(shape, seed):
    """Scores of both signs, from subnormal to 2^-95. Few bits are set, so ties and cancellation abound."""
    rng = np.random.default_rng(seed)
    exponents = rng.choice([-149, -148, -140, -127, -126, -125, -120, -102, -99], shape[-2:])
    return np.ldexp(rng.integers(-9, 10, shape) + rng.choice([0, 2**-20], shape), exponents).astype("float32")


@pytest.fixture
def _flushing(monkeypatch):
    """Asks the compiler to flush subnormals, as Mali and Adreno do. PoCL obeys."""
    programs = importlib.import_module("pixlane.opencl.programs")
    options = programs.Variant.definitions.fget
    monkeypatch.setattr(
        programs.Variant, "definitions", property(lambda v: [*options(v), "-cl-denorms-are-zero"])
    )
    monkeypatch.setattr(programs, "_attempt", functools.cache(programs._attempt.__wrapped__))


@pytest.mark.usefixtures("_builds", "_flushing")
class TestADeviceThatFlushesSubnormals:
    @pytest.mark.parametrize("size", [(41, 23), (4, 7)])
    def test_gives_the_cpus_labels(self, size, pretend):
        pretend(has_ieee_floats=False)
        x = near_underflow((3, 5, 9), 0)
        for scores in x, np.where(abs(x) < 2**-126, 0, x), with_specials(x, share=0.05):
            job = Job("resize_argmax", scores, size=size, layout="CHW")
            job.assert_gives(job.run(device="opencl"), job.run(device="cpu"))

    def test_gives_the_cpus_masks(self, pretend):
        """A threshold at a resized score, and one just below it, pin that score to the last bit."""
        pretend(has_ieee_floats=False)
        x = near_underflow((1, 5, 9), 1)
        scores = px.resize(x, (7, 12), layout="CHW", device="cpu").ravel()[::3]
        for threshold in [0, *scores, *np.nextafter(scores, np.float32(-1))]:
            job = Job("resize_threshold", x, size=(7, 12), threshold=threshold)
            job.assert_gives(job.run(device="opencl"), job.run(device="cpu"))

    def test_would_be_wrong_with_plain_arithmetic(self, stream):
        """This shows that the tests above can fail, even though no score here is subnormal."""
        x = np.array([[0, 2**-126]], np.float32)
        masks = px.resize_threshold(x, (1, 8), device="opencl")
        is_right = np.array_equal(masks, px.resize_threshold(x, (1, 8), device="cpu"))
        assert not is_right or stream.handle.platform.name != "Portable Computing Language"
