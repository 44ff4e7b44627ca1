"""What programs may rely on from release to release: names, signatures, pickles and the results' bytes."""

import inspect
import io
import pickle
from pathlib import Path

import numpy as np
import pytest

import pixlane as px
from arrays import noise
from jobs import parts
from pixlane._selfcheck import compare, digests, samples
from reference import assert_same

DATA = Path(__file__).parent / "data"


def outline(name, value):
    """A public name with its parameters, and a class's members after it."""
    is_error = isinstance(value, type) and issubclass(value, Exception)
    if is_error or not callable(value):
        return [f"{name}({value.__base__.__name__})" if is_error else name]
    parameters = [p.replace(annotation=p.empty) for p in inspect.signature(value).parameters.values()]
    lines = [f"{name}{inspect.Signature(parameters)}"]
    if isinstance(value, type):
        members = {*dir(value), *getattr(value, "__dataclass_fields__", ())}
        for member in sorted(m for m in members if m == "__call__" or not m.startswith("_")):
            lines += outline(f"{name}.{member}", getattr(value, member, None))
    return lines


def interface():
    return [line for name in sorted(px.__all__) for line in outline(name, getattr(px, name))]


def test_the_public_names_and_signatures():
    """Lines may be added to the file, and parameters with defaults to a line. Nothing else may change."""
    assert interface() == (DATA / "interface.txt").read_text().splitlines()


def pickled_values():
    """What data/pickles/0.1.0.pickle holds. Never rewrite that file: a later release may add its own."""
    quant = px.Quant(0.1, 3)
    image, features = (
        px.TensorInfo((6, 8, 3), "uint8", quant=quant),
        px.TensorInfo((2, 6, 8), "float16", "CHW"),
    )
    spectrum, photo = px.TensorInfo((5,), "complex64"), px.TensorInfo((6, 8, 3), "uint8")
    pool = px.MaxPool(features, 3, stride=[2, 1], padding=1, return_indices=True, indexing="torch")
    plain = [
        quant,
        image,
        px.Activation("elu", 2),
        px.Status("why"),
        px.placement((4, 5), (6, 6), "letterbox"),
    ]
    operators = [
        px.Resize(image, (4, 11), interpolation="bicubic", antialias=True, out_quant=px.Quant(0.2)),
        px.Upsample(features, (2, 3), device="cpu"),
        pool,
        px.MaxUnpool(pool.output_info, pool.indices_info, 1, indexing="torch", check=False),
        px.Multiply(features, features, scale=0.5, activation=px.Activation("leaky_relu", 0.2)),
        px.ComplexMultiply(spectrum, spectrum, conjugate=True),
        px.Preprocess(photo, (4, 4), mean=(0.1, 0.2, 0.3), fit="crop", dtype="int8", out_quant=quant),
    ]
    inputs = [[image], [features], [features], [pool.output_info, pool.indices_info], [features] * 2]
    return plain, list(zip(operators, [*inputs, [spectrum] * 2, [photo]], strict=True))


def values_of_0_2():
    """What data/pickles/0.2.0.pickle holds: what was new in that release. Then the operators' inputs."""
    frame = px.Frame(noise((9, 8), "uint8"), "nv12", matrix="bt709", color_range="full", rotate=90, to="bgr")
    scores, maps = noise((5, 4, 3), "float16"), noise((2, 4, 3), "int8")
    labels, fit = (
        noise(frame.size, "uint8") % 3,
        px.Fit("letterbox", anchor="top_left", multiple=4, grow=False),
    )
    plain = [
        frame.info,
        fit,
        px.Fit.exact((3, 4), (1, -1)),
        px.placement((4, 5), (8, 8), fit, box=(0.5, 0, 4, 3)),
    ]
    calls = [
        (px.Preprocess(frame.info, (8, 8), fit=fit, pad_value="mean", mean=0.5), [frame]),
        (px.Resize(frame.info, (4, 4), fit=px.Fit("crop", cover=5, anchor="center_floor")), [frame]),
        (
            px.ResizeArgmax(px.TensorInfo.of(scores, "CHW"), (9, 7), border_value=-1, align_corners=True),
            [scores],
        ),
        (px.ResizeThreshold(px.TensorInfo.of(maps), (9, 7), 3, merge=True), [maps]),
        (px.Overlay(frame.info, px.TensorInfo.of(labels)), [frame, labels, noise((3, 3), "uint8")]),
    ]
    return plain, *zip(*calls, strict=True)


def values_of_0_3():
    """What data/pickles/0.3.0.pickle holds. NumPy 1.26 wrote its arrays, so that every NumPy reads them."""
    frame = px.Frame(noise((9, 8), "uint16"), "p010", matrix="bt2020", color_range="limited", transfer="hlg")
    photo, matte = px.TensorInfo((6, 8, 3), "uint8"), px.TensorInfo((3, 4), "float32")
    patches, corners = px.Patches(2, merge=2, repeat=2), [(1, 0), (7, 1), (6.5, 5), (0, 6)]
    transforms = [
        px.Transform.from_matrix([[1, 0.25, -1], [0, 0.5, 1]]),
        px.Transform.from_quads([corners] * 2, (4, 4), fit="letterbox"),
        px.Transform.from_rotated((4, 3, 5, 4, 30), (4, 4)),
        px.Transform.from_points(corners, np.multiply(corners, 0.5)),
        px.Transform.from_maps(*np.indices((3, 5), np.float32)[::-1] * 1.5, size=(4, 4)),
    ]
    config = {"image_processor_type": "Qwen2VLImageProcessor", "min_pixels": 3136, "max_pixels": 6272}
    operators = [
        px.Warp(photo, (4, 4), interpolation="bicubic", border_value=9),
        px.Preprocess(frame.info, (4, 4), border="replicate", out_layout=patches),
        px.Blend(photo, (1, 2, 3), matte),
        px.processor_for(config, like="torch"),
    ]
    return [frame.info, patches], transforms, operators


def results_of_0_3(transforms, operators):
    warp, preprocess, blend, processor = operators
    photo, words = (
        noise((6, 8, 3), "uint8"),
        {"matrix": "bt2020", "color_range": "limited", "transfer": "hlg"},
    )
    frame = px.Frame(noise((9, 8), "uint16"), "p010", **words)
    for transform in transforms:
        yield from (warp(photo, transform=transform), preprocess(frame, transform=transform))
    yield blend(photo, (4, 5, 6), noise((3, 4), "float32"))
    yield from processor(photo).values()


class PublicNamesOnly(pickle.Unpickler):
    def find_class(self, module, name):
        if name == "CudaDevice":  # No program has one: it is how `--device cuda` reaches the GPU.
            return super().find_class(module, name)
        if (module, name) == ("builtins", "getattr"):
            return public_attribute
        is_ours = module == "pixlane" and name in px.__all__
        assert is_ours or (module, name) == ("functools", "partial") or module.split(".")[0] == "numpy"
        return super().find_class(module, name)


def public_attribute(owner, name):
    assert not name.startswith("_")
    return getattr(owner, name)


def opened_pickle(release, values):
    path = DATA / f"pickles/{release}.pickle"
    return PublicNamesOnly(
        io.BytesIO(pickle.dumps(values) if release == "this one" else path.read_bytes())
    ).load()


@pytest.mark.parametrize("release", ["0.1.0", "this one"])
def test_pickles_open_and_mean_the_same(release):
    plain, operators = values = pickled_values()
    opened_plain, opened_operators = opened_pickle(release, values)
    assert opened_plain == plain
    assert opened_plain[-1].input_size == (4, 5)
    for (opened, _), (operator, infos) in zip(opened_operators, operators, strict=True):
        arrays = [noise(info.shape, info.dtype, seed) for seed, info in enumerate(infos)]
        assert opened.output_info == operator.output_info
        for result, expected in zip(parts(opened(*arrays)), parts(operator(*arrays)), strict=True):
            assert_same(result, expected)


@pytest.mark.parametrize("release", ["0.2.0", "this one"])
def test_pickles_of_frames_fits_and_masks(release):
    *values, inputs = values_of_0_2()
    plain, operators = values
    opened_plain, opened_operators = opened_pickle(release, values)
    assert opened_plain == plain
    assert opened_plain[-1].size == plain[-1].size
    for opened, operator, arrays in zip(opened_operators, operators, inputs, strict=True):
        assert_same(opened(*arrays), operator(*arrays))


@pytest.mark.parametrize("release", ["0.3.0", "this one"])
def test_pickles_of_transforms_blends_and_processors(release):
    plain, *others = values = values_of_0_3()
    opened_plain, *opened = opened_pickle(release, values)
    assert opened_plain == plain
    for result, expected in zip(results_of_0_3(*opened), results_of_0_3(*others), strict=True):
        assert_same(result, expected)


def test_a_pickle_holds_arguments_and_no_tables():
    assert (
        len(pickle.dumps(px.Resize(px.TensorInfo((9000, 9000), "uint8"), (7000, 7000), antialias=True))) < 500
    )


def test_results_have_the_recorded_digests(pytestconfig):
    """After a change of arithmetic that is meant, run the command at the top of digests.py."""
    verdicts = compare.differences(pytestconfig.getoption("device"))
    assert verdicts and not any(verdicts.values()), verdicts
    assert list(digests.RECORDED) == list(samples.SAMPLES)


def test_a_digest_sees_one_bit_but_not_which_nan():
    x = np.array([1, np.nan], np.float32)
    assert compare.digest([x]) == compare.digest([np.copysign(x, [1, -1], dtype="f4")])
    assert compare.digest([x]) != compare.digest([np.nextafter(x, np.float32(2))])


@pytest.mark.cpu_only
@pytest.mark.subprocess
def test_the_check_command(python, tmp_path):
    child = python("-m", "pixlane", "check", "--record", tmp_path / "digests.py")
    assert (tmp_path / "digests.py").read_text() == Path(digests.__file__).read_text(), child.stderr
    script = "import runpy, pixlane._selfcheck.digests as d; d.RECORDED['area int8'] = ''"
    script += "; runpy.run_module('pixlane')"
    child = python("-c", script, "check")
    assert child.returncode == 1
    assert child.stdout.splitlines() == [f"{isa}: DIFFERENT in area int8" for isa in px.info()["isas"]]
