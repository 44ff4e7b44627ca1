"""Arrays and options from other libraries: a clean copy's result, or a message with the cause."""

import array
import ctypes
import enum
import importlib
import pickle
from collections import deque

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided, sliding_window_view

import pixlane as px
from arrays import noise, stored_in
from jobs import EXAMPLES, Job, as_out, parts
from pixlane._core.cache import cache
from pixlane._core.recipes import FunctionRecipe
from reference import assert_same

each_example = pytest.mark.parametrize("job", EXAMPLES.values(), ids=EXAMPLES)


def field_of_records(x):
    """Strides that are no multiple of the item's size, as in a FITS table."""
    return stored_in(np.zeros(x.shape, [("flag", "u1"), ("value", x.dtype)])["value"], x)


class Subclass(np.ndarray):
    pass


class Exporter:
    def __init__(self, x):
        self.x, self.__array_interface__ = x, x.__array_interface__


WRAPPERS = {
    "records": field_of_records,
    "byte-swapped records": lambda x: field_of_records(x.astype(x.dtype.newbyteorder())),
    "nothing masked": lambda x: np.ma.array(x.copy(), mask=np.zeros(x.shape, bool)),
    "subclass": lambda x: x.copy().view(Subclass),
    "array interface": lambda x: Exporter(x.copy()),
    "memoryview": lambda x: memoryview(x.copy()),
    "metadata": lambda x: x.astype(np.dtype(x.dtype, metadata={"unit": "K"})),
    "unpickled": lambda x: pickle.loads(pickle.dumps(x)),
}


@each_example
@pytest.mark.parametrize("wrap", WRAPPERS.values(), ids=WRAPPERS)
def test_wrapped_inputs_and_outs(job, wrap):
    expected = job.run()
    job.assert_gives(job.on(*map(wrap, job.arrays)).run(), expected)
    out = as_out([wrap(np.ones_like(x)) for x in parts(expected)])
    assert job.run(out=out) is out
    written = [np.asarray(part).astype(x.dtype) for part, x in zip(parts(out), parts(expected), strict=True)]
    job.assert_gives(as_out(written), expected)


@each_example
def test_a_read_only_big_endian_file_with_an_odd_header(job, tmp_path):
    maps = []
    for at, x in enumerate(job.arrays):
        dtype = x.dtype.newbyteorder(">")
        (tmp_path / str(at)).write_bytes(b"header!" + x.astype(dtype).tobytes())
        maps.append(np.memmap(tmp_path / str(at), dtype, "r", 7, x.shape))
    job.assert_gives(job.on(*maps).run(), job.run())


@each_example
def test_masked_elements_are_refused(job):
    for at, x in enumerate(job.arrays):
        masked = np.ma.array(x)
        masked[0, 0, 0, 0] = np.ma.masked
        with pytest.raises(ValueError, match="masked"):
            job.on(*job.arrays[:at], masked, *job.arrays[at + 1 :]).run()


def nested(x, depth, nest=list):
    return nest(nested(part, depth - 1, nest) for part in x) if depth else x


@each_example
@pytest.mark.filterwarnings("ignore:.*converting a masked element")
@pytest.mark.parametrize(("depth", "nest"), [(1, list), (2, tuple), (2, deque), (3, list), (4, list)])
def test_masked_elements_inside_lists_are_refused(job, depth, nest):
    for at, x in enumerate(job.arrays):
        masked = np.ma.array(x)
        masked[-1, -1, -1, -1] = np.ma.masked
        with pytest.raises(ValueError, match="masked"):
            job.on(*job.arrays[:at], nested(masked, depth, nest), *job.arrays[at + 1 :]).run()


def test_masks_are_found_wherever_a_list_holds_them():
    plain, masked = np.ones((2, 2)), np.ma.masked_equal([[1.0, 2.0], [3.0, 9.0]], 9)
    operator = px.Resize(px.TensorInfo((2, 2, 2), "float64", "CHW"), (1, 1))
    for call in (operator, px.TensorInfo.of, px.to_host, lambda x: px.multiply(2, x)):
        for x in ([plain, masked], [plain, [plain[0], masked[1]]], [plain.tolist(), masked]):
            with pytest.raises(ValueError, match=r"filled.* on each masked array"):
                call(x)
    with pytest.raises(ValueError, match="masked"):
        px.multiply([[[[[[masked]]]]]], 2)
    assert operator([np.ma.array(plain), plain]).tolist() == [[[1]], [[1]]]


@pytest.mark.filterwarnings("ignore:.*converting a masked element")
@pytest.mark.parametrize("number", [True, 1, 1.0, 1j])
def test_a_masked_number_among_plain_ones_is_refused(number):
    for masked in (np.ma.masked, np.ma.array(number, mask=True)):
        with pytest.raises((ValueError, np.ma.MaskError), match="masked element"):
            px.TensorInfo.of([[number, masked]])


@pytest.mark.peers
def test_a_list_that_holds_itself_is_refused():
    importlib.import_module("PIL.Image")  # or no list is searched for images
    endless = [1.0]
    endless += [endless, endless]
    with pytest.raises(TypeError, match="x must be an array"):
        px.max_pool(endless, 2)


@pytest.mark.parametrize(
    "call",
    [
        lambda x: px.resize(x, (2, 2)),
        lambda x: px.resize(x, (2, 2), like="pillow"),
        lambda x: px.preprocess(x, (2, 2), scale=1, interpolation="nearest"),
        lambda x: px.max_pool(x, 2),
        lambda x: px.complex_multiply(x, 1j),
    ],
)
def test_the_refusal_of_a_mask_names_a_cure_that_works(call):
    mask = np.ones((4, 4), bool)
    with pytest.raises(TypeError, match=r"got bool: convert a mask with astype\('") as refusal:
        call(mask)
    assert call(mask.astype(str(refusal.value).partition("astype('")[2].partition("'")[0])).any()


@each_example
@pytest.mark.parametrize("order", ["=", "swap"])
@pytest.mark.parametrize("axis", range(4))
def test_an_out_that_overlaps_itself_is_refused(job, axis, order):
    *others, last = (np.ones(x.shape, x.dtype.newbyteorder(order)) for x in parts(job.run()))
    strides = [stride // 2 if at == axis else stride for at, stride in enumerate(last.strides)]
    with pytest.raises(ValueError, match="out must not overlap itself"):
        job.run(out=as_out([*others, as_strided(last, strides=strides)]))
    assert all((x == 1).all() for x in (*others, last))


@pytest.mark.parametrize("order", ["<", ">"])
def test_the_values_and_the_indices_may_not_share_an_out(order):
    out = np.zeros((2, 2), f"{order}u4")
    with pytest.raises(ValueError, match="share memory"):
        px.max_pool(np.ones((4, 4), "f4"), 2, return_indices=True, out=(out.view(f"{order}f4"), out))


def test_windows_that_overlap_each_other_as_input():
    windows = sliding_window_view(noise((12, 40), np.int16), (9, 35))
    assert_same(px.resize(windows, (4, 50), layout="NCHW"), px.resize(windows.copy(), (4, 50), layout="NCHW"))
    assert_same(px.multiply(windows, windows[0]), px.multiply(windows.copy(), windows[0].copy()))


def test_nested_lists_and_plain_buffers():
    rows = [[0.0, 2.0], [4.0, 8.0]]
    expected = px.resize(np.array(rows), (3, 3))
    assert_same(px.resize(rows, (3, 3)), expected)
    assert_same(px.resize(((ctypes.c_double * 2) * 2)(*map(tuple, rows)), (3, 3)), expected)
    assert px.multiply(array.array("h", [3, -4]), bytearray([5, 6])).tolist() == [15, -24]
    assert px.upsample([[1, 2]], (1, 2)).tolist() == [[1, 1, 2, 2]]
    with pytest.raises(TypeError, match=r"dtype of x .* got int64"):
        px.resize([[2**40, 2], [3, 4]], (3, 3))
    with pytest.raises(TypeError, match=r"x must be an array.*inhomogeneous"):
        px.resize([[1.0, 2.0], [3.0]], (3, 3))


class Side:
    def __init__(self, length):
        self.length = length

    def __index__(self):
        return self.length


@pytest.mark.parametrize(
    "whole", [np.uint8, np.int64, np.array, Side, lambda n: enum.IntEnum("E", {"n": n}).n]
)
def test_whole_numbers_of_any_type(whole):
    x = noise((20, 30), np.uint8)
    assert_same(px.resize(x, [whole(200), whole(250)]), px.resize(x, (200, 250)))
    assert_same(px.upsample(x, whole(20)), px.upsample(x, 20))
    assert_same(
        px.max_pool(x, whole(3), stride=whole(2), padding=whole(1)), px.max_pool(x, 3, stride=2, padding=1)
    )
    assert px.TensorInfo((whole(200), whole(250)), "uint8").shape == (200, 250)


def test_a_whole_number_that_changes_is_read_again():
    x, factor = noise((2, 2), np.uint8), Side(2)
    for factor.length in (2, 2, 2, 3, 3, 2):
        assert len(px.upsample(x, factor)) == 2 * factor.length


def test_an_option_that_becomes_masked_is_refused():
    x, size = noise((2, 2), np.uint8), np.ma.array([3, 4])
    for _ in range(3):
        assert px.resize(x, size).shape == (3, 4)
    size[0] = np.ma.masked
    with pytest.raises(TypeError, match="size must be"):
        px.resize(x, size)


@pytest.mark.peers
class TestPillow:
    def test_every_mode(self):
        from PIL import Image

        assert {"1", "CMYK", "I", "I;16B", "LAB", "PA", "RGBa", "YCbCr"} <= set(Image.MODES)
        refused = {}
        for mode in set(Image.MODES) - {"RGBA", "LA"}:  # test_pictures.py has those that alpha weighs
            data = noise((20 * 30,), np.float32) if mode == "F" else noise((20 * 30 * 4,), np.uint8)
            image = Image.frombytes(mode, (30, 20), data.tobytes())
            clean = np.array(image)
            clean = clean.astype(clean.dtype.newbyteorder("="))
            assert np.array_equal(
                px.resize(image, (40, 60), interpolation="nearest"), clean.repeat(2, 0).repeat(2, 1)
            )
            signs = np.uint8([0, 128, 128])
            try:
                result = px.resize(image, (9, 11))
                assert_same(
                    result,
                    px.resize(clean ^ signs, (9, 11)) ^ signs if mode == "LAB" else px.resize(clean, (9, 11)),
                )
            except (TypeError, ValueError) as error:
                refused[mode] = str(error)
        assert refused.keys() == {"1", "P", "PA"}
        assert "convert('L')" in refused["1"] and "palette" in refused["P"] and "palette" in refused["PA"]

    def test_a_and_b_of_lab_are_signed(self):
        from PIL import Image

        pair = Image.frombytes("LAB", (2, 1), bytes([138, 254, 2, 136, 2, 254]))
        assert px.resize(pair, (1, 1)).tolist() == [[[137, 0, 0]]]
        assert px.resize([pair], (1, 1), layout="NHWC").tolist() == [[[[137, 0, 0]]]]
        assert px.Resize(px.TensorInfo.of(pair), (1, 1))(pair).tolist() == [[[137, 0, 0]]]
        image = Image.frombytes("LAB", (30, 20), noise((20, 30, 3), np.uint8).tobytes())
        theirs = np.asarray(image.resize((11, 9), Image.Resampling.BICUBIC))
        assert_same(px.resize(image, (9, 11), interpolation="bicubic", like="pillow"), theirs)

    @pytest.mark.parametrize(
        "options", [{"border": "constant"}, {"fit": "letterbox"}, {"box": (-2, 0, 3, 4)}]
    )
    @pytest.mark.parametrize("value", [0, 250])
    def test_the_border_of_lab_is_signed_too(self, options, value):
        from PIL import Image

        image = Image.frombytes("LAB", (3, 4), noise((4, 3, 3), np.uint8).tobytes())
        job, stored = Job("resize", image, size=(8, 12), border_value=value, **options), np.asarray(image)
        signed = px.resize(
            stored.view(np.int8), (8, 12), border_value=np.uint8(value).view(np.int8), **options
        )
        expected = np.dstack([job.on(stored).run()[..., 0], signed[..., 1:].view(np.uint8)])
        assert_same(job.run(), expected)
        assert_same(job.run_by(job.operator()), expected)

    @pytest.mark.parametrize("mode", ["P", "PA"])
    def test_palette_images_inside_lists(self, mode):
        from PIL import Image

        image = Image.new(mode, (4, 4), 1)
        for x in ([image, image], (np.asarray(image), image), [[image], [image]]):
            for call in (
                lambda x: px.resize(x, (2, 2), layout="NCHW"),
                lambda x: px.max_pool(x, 2, layout="NCHW"),
                lambda x: px.multiply(x, 2),
                lambda x: px.multiply(np.asarray(x), x),
            ):
                with pytest.raises(ValueError, match="palette"):
                    call(x)
        layout = "CHW" if mode == "P" else "NHWC"
        assert_same(px.upsample([image], layout=layout), px.upsample(np.asarray(image)[None], layout=layout))

    def test_a_bilevel_image_multiplies_as_0_and_1(self):
        from PIL import Image

        assert px.multiply(np.full((1, 2), 7, np.uint8), Image.frombytes("1", (2, 1), b"\x80")).tolist() == [
            [7, 0]
        ]

    def test_an_image_cannot_be_out(self):
        from PIL import Image

        with pytest.raises(TypeError, match=r"out must be an array that can be written"):
            px.upsample(np.ones((2, 2), np.uint8), out=Image.new("L", (4, 4)))


@pytest.mark.peers
class TestTorch:
    @pytest.fixture
    def torch(self):
        import torch

        return torch

    @each_example
    def test_channels_last_in_and_out(self, torch, job):
        def tensor(x):
            return torch.from_numpy(x).contiguous(memory_format=torch.channels_last)

        expected = job.run()
        out = [tensor(np.ones_like(x)) for x in parts(expected)]
        job.on(*map(tensor, job.arrays)).run(out=as_out(out))
        job.assert_gives(as_out([x.numpy() for x in out]), expected)

    def test_tensors_that_numpy_cannot_view(self, torch):
        ones = torch.ones(4, 4)
        causes = {
            "detach": ones.clone().requires_grad_(),
            "(?i)bfloat16": ones.bfloat16(),
            "(?i)sparse": ones.to_sparse(),
            "meta": ones.to("meta"),
            "conj": ones.to(torch.complex64).conj(),
        }
        for cause, tensor in causes.items():
            with pytest.raises(TypeError, match=cause):
                px.upsample(tensor)
            with pytest.raises(TypeError, match=cause):
                px.upsample(ones[:2, :2], out=tensor)

    def test_tensors_as_options_are_known_by_their_values(self, torch, monkeypatch):
        made, make = [], FunctionRecipe.__init__
        monkeypatch.setattr(FunctionRecipe, "__init__", lambda *arguments: made.append(make(*arguments)))
        cache.clear()
        size, mean, std = torch.tensor([9, 11]), torch.tensor([0.5, 0.25, 0]), (torch.tensor(0.5),)
        for at, value in enumerate([0.5] * 4 + [0.25] * 4 + [0.5] * 4):
            x = noise((20, 30 + at // 4, 3), np.uint8)
            mean[0] = std[0].numpy()[()] = value
            expected = px.Preprocess(px.TensorInfo.of(x), (9, 11), mean=(value, 0.25, 0), std=value)(x)
            assert_same(px.preprocess(x, size, mean=mean, std=std), expected)
        px.preprocess(x, size.clone(), mean=mean.clone(), std=std)
        assert len(made) == 2
        with pytest.raises(TypeError, match="mean must be"):
            px.preprocess(x, size, mean=mean.requires_grad_(), std=std)

    def test_sizes_and_options(self, torch):
        x = noise((20, 30, 3), np.uint8)
        for size in (torch.Size([9, 11]), torch.tensor([9, 11]), [torch.tensor(9), 11]):
            result = px.preprocess(x, size, mean=torch.tensor([0.5, 0.25, 0]), std=torch.tensor(0.5))
            assert_same(result, px.preprocess(x, (9, 11), mean=(0.5, 0.25, 0), std=0.5))
        assert px.TensorInfo(torch.Size([2, 3]), "uint8") == px.TensorInfo.of(
            torch.ones(2, 3, dtype=torch.uint8)
        )
        with pytest.raises(TypeError, match=r"scale must be a number.*requires_grad"):
            px.multiply(x, x, scale=torch.tensor(0.5, requires_grad=True))
        with pytest.raises(TypeError, match=r"dtype must be a NumPy dtype.*torch.float16"):
            px.multiply(x, x, dtype=torch.float16)
