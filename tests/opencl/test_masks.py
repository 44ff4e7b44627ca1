"""Labels, masks and overlays on OpenCL, in general and in specialised builds. Oclgrind runs these too."""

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
        monkeypatch.setattr(importlib.import_module("pixlane.opencl.work"), "SPECIALISED_FROM", 0)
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


@pytest.mark.parametrize("name", ["argmax of planes", "masks"])
def test_a_device_without_ieee_floats_is_refused(name, pretend):
    pretend(has_ieee_floats=False)
    with pytest.raises(px.DeviceError, match="no IEEE float32"):
        CASES[name].run(device="opencl")
