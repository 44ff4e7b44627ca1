"""Bad input: the right exception, a message that names the argument, and the same verdict from validate()."""

import numpy as np
import pytest

import pixlane as px
from arrays import read_only
from jobs import EXAMPLES, OPERATORS, Job, as_out, parts

GRAY, RGB = np.zeros((6, 8), np.uint8), np.zeros((6, 8, 3), np.uint8)
REAL, COMPLEX = GRAY.astype(np.float32), GRAY.astype(np.complex64)
BATCH = np.zeros((1, 3, 6, 8), np.uint8)
INDICES = px.max_pool(np.zeros((12, 16), np.uint8), 2, return_indices=True, device="cpu")[1]
QUANT = px.Quant(0.1, 3)
NAN, INF = float("nan"), float("inf")


def resize(x=GRAY, size=(3, 4), **options):
    return Job("resize", x, size=size, **options)


def pool(x=GRAY, window=2, **options):
    return Job("max_pool", x, window=window, **options)


def unpool(values=GRAY, indices=INDICES, **options):
    return Job("max_unpool", values, indices, window=2, **options)


def multiply(a=GRAY, b=GRAY, **options):
    return Job("multiply", a, b, **options)


def preprocess(x=RGB, size=(4, 4), **options):
    return Job("preprocess", x, size=size, **options)


# Each refusal: the call, then words that its message must hold.
WRONG_VALUES = [
    (resize(size=None), "size factor"),
    (resize(factor=2), "size factor"),
    (resize(size=(0, 4)), "size"),
    (resize(size=(3, -4)), "size -4"),
    (resize(size=(1, 2**24 + 1)), "size"),
    (resize(size=(1, 2**70)), "size"),
    *((resize(size=None, factor=factor), "factor") for factor in (0, -1, NAN, INF, 0.01, 1e30)),
    (resize(interpolation="linear"), "interpolation linear bilinear lanczos"),
    (resize(interpolation="NEAREST"), "interpolation NEAREST nearest"),
    (resize(sampling="middle"), "sampling middle center top_left"),
    (resize(sampling="center", align_corners=True), "sampling align_corners"),
    (resize(border="reflect"), "border reflect replicate"),
    *((resize(border="constant", border_value=value), "border_value") for value in (256, -1, NAN)),
    *((resize(interpolation="bicubic", cubic_a=a), "cubic_a") for a in (0.1, -1.5, NAN)),
    (resize(like="skimage"), "like skimage opencv"),
    (resize(BATCH), "layout"),
    (resize(BATCH[0]), "layout"),
    (resize(layout="NCHW"), "layout NCHW"),
    (resize(layout="WH"), "layout WH HWC"),
    (resize(GRAY[0]), "axes (8,)"),
    (resize(GRAY[:0]), "height width (0,"),
    (resize(out_quant=QUANT), "quant"),
    (resize(quant=px.Quant(1, 256)), "zero_point 256"),
    (resize(quant=QUANT, out_quant=px.Quant(1, -1)), "zero_point -1"),
    (resize(device="tpu"), "device tpu"),
    (Job("upsample", RGB), "layout"),
    *((Job("upsample", GRAY, factor=factor), "factor") for factor in (0, (2, -1), 2**24)),
    (pool(RGB), "layout"),
    (pool(window=0), "window"),
    (pool(window=7), "window"),
    (pool(window=9, stride=2, ceil_mode=True), "window"),
    (pool(stride=(1, 0)), "stride"),
    *((pool(padding=padding), "padding") for padding in (-1, 2, ((0, 0), (0, 2)), (1, 1, 1, 1))),
    (pool(indexing="tf"), "indexing tf acl torch onnx"),
    (unpool(indices=INDICES[1:]), "indices"),
    (unpool(size=(0, 16)), "size"),
    (unpool(indexing="flat"), "indexing flat"),
    (multiply(b=GRAY.T), "broadcast"),
    *((multiply(scale=scale), "scale") for scale in (-1, NAN, INF)),
    (multiply(overflow="clip"), "overflow clip saturate wrap"),
    (multiply(rounding="floor"), "rounding floor nearest_even"),
    (multiply(overflow="wrap", scale=0.3), "wrap"),
    (multiply(b=REAL, overflow="wrap", dtype="uint8"), "wrap"),
    (multiply(overflow="wrap", quant=(QUANT, QUANT), out_quant=QUANT), "wrap"),
    (multiply(activation="relu"), "activation"),
    (multiply(REAL, activation="mish"), "mish relu"),
    (multiply(quant=(QUANT, QUANT), dtype="uint8"), "out_quant"),
    (Job("complex_multiply", COMPLEX, COMPLEX.T), "broadcast"),
    (preprocess(REAL), "scale"),
    (preprocess(mean=(123.7, 116.3, 103.5)), "scale"),
    (preprocess(std=58), "scale"),
    (preprocess(mean=(0.5, 0.5)), "mean"),
    (preprocess(mean=NAN), "mean"),
    (preprocess(std=(1, 0, 1)), "std"),
    (preprocess(fit="letterbox", pad_value=(1, 2)), "pad_value"),
    (preprocess(fit="pad"), "fit pad letterbox"),
    *((preprocess(fit="crop", crop_fraction=fraction), "crop_fraction") for fraction in (0, 1.5, NAN)),
    (preprocess(GRAY, swap_rb=True), "swap_rb"),
    (preprocess(out_layout="CHW"), "out_layout NCHW"),
    (preprocess(out_quant=QUANT), "dtype"),
    (preprocess(BATCH), "layout"),
]
WRONG_TYPES = [
    (resize(size=(3.5, 4)), "size"),
    (resize(size=None, factor="2"), "factor"),
    (resize(GRAY.astype(np.int64)), "int64"),
    (resize(GRAY.astype(bool)), "bool"),
    (resize(COMPLEX), "complex64"),
    (resize(GRAY.astype(np.complex128), interpolation="nearest"), "complex128"),
    (resize(GRAY.astype(object), interpolation="nearest"), "object"),
    (resize(GRAY.astype("datetime64[s]"), interpolation="nearest"), "datetime64"),
    (resize(REAL, quant=QUANT), "quant float32"),
    (resize(quant=0.1), "quant"),
    (resize(border="constant", border_value="black"), "border_value"),
    (resize(align_corners="no"), "align_corners"),
    (Job("upsample", GRAY, factor=1.5), "factor"),
    (pool(window=2.5), "window"),
    (pool(GRAY.astype(np.uint64)), "uint64"),
    (unpool(indices=REAL), "indices float32"),
    (multiply(COMPLEX), "complex64"),
    (multiply(b=GRAY.astype(np.int64)), "int64"),
    (multiply(dtype="int64"), "dtype int64"),
    (multiply(dtype=px.TensorInfo.of(GRAY)), "dtype"),
    (multiply(scale="1"), "scale"),
    (multiply(REAL, activation=3), "activation"),
    (Job("complex_multiply", COMPLEX, REAL), "float32 complex64"),
    (preprocess(mean="imagenet"), "mean"),
]
# Wrong in a way that is as much a matter of type as of value.
WRONG_FORMS = [
    (resize(size=4), "size"),
    (resize(size=(3, 4, 5)), "size"),
    (resize(size="34"), "size"),
    (resize(interpolation=1), "interpolation"),
    (pool(window=(2, 2, 2)), "window"),
    (multiply(quant=(QUANT, QUANT), out_quant=QUANT, dtype="float32"), "quant"),
    (multiply(dtype="no such type"), "dtype such"),
    (preprocess(dtype="int8"), "out_quant"),
]
REFUSALS = [
    pytest.param(job, error, words, id=repr(job))
    for error, table in [
        (ValueError, WRONG_VALUES),
        (TypeError, WRONG_TYPES),
        ((TypeError, ValueError), WRONG_FORMS),
    ]
    for job, words in table
]


def assert_refused(call, error, words):
    with pytest.raises(error) as raised:
        call()
    message = str(raised.value)
    assert all(word in message for word in words.split()), f"{message!r} lacks one of: {words}"
    return message


@pytest.mark.parametrize(("job", "error", "words"), REFUSALS)
def test_the_function_and_the_class_refuse_alike(job, error, words):
    assert_refused(job.run, error, words)
    message = assert_refused(job.operator, error, words)
    try:
        infos, options = job.constructor_arguments()
    except error:
        return  # TensorInfo refused it first, so there is nothing to validate
    status = OPERATORS[job.function].validate(*infos, **options)
    assert not status
    assert status.reason == message


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        *(
            (lambda scale=scale: px.Quant(scale), ValueError, "scale")
            for scale in (0, -1, NAN, INF, 1e-60, 1e60)
        ),
        (lambda: px.Quant("1"), TypeError, "scale"),
        (lambda: px.Quant(1, 0.5), TypeError, "zero_point"),
        (lambda: px.Activation("mish"), ValueError, "mish relu"),
        (lambda: px.Activation("elu", NAN), ValueError, "nan"),
        (lambda: px.TensorInfo((2, -1), "uint8"), ValueError, "shape"),
        (lambda: px.TensorInfo((2, 1.5), "uint8"), TypeError, "shape"),
        (lambda: px.Resize(GRAY, (3, 4)), TypeError, "TensorInfo"),
        (lambda: px.Resize(px.TensorInfo((1, 2**24 + 1), "uint8"), (1, 1)), ValueError, "width 16777217"),
        (lambda: px.resize(None, (3, 4)), TypeError, "array None"),
        (lambda: px.resize("photo.jpg", (3, 4)), TypeError, "array photo.jpg"),
        (lambda: px.multiply(GRAY, "2"), TypeError, "array '2'"),
        (lambda: px.multiply(GRAY, 1j), TypeError, "complex"),
        (lambda: px.multiply(GRAY, GRAY, quant=QUANT, out_quant=QUANT), TypeError, "quant"),
        (lambda: px.preprocess([], (4, 4)), ValueError, "images"),
        (lambda: px.preprocess([RGB, GRAY], (4, 4)), ValueError, "images"),
        (lambda: px.placement((0, 4), (4, 4), "crop"), ValueError, "input_size"),
        (lambda: px.placement((4, 4), (4, 4), "fill"), ValueError, "fit fill"),
        (lambda: px.placement((4, 4), (4, 4), "crop").to_input([1, 2, 3]), ValueError, "boxes"),
        (lambda: px.set_device("tpu"), ValueError, "tpu"),
        (lambda: px.set_num_threads(0), ValueError, "0"),
        (lambda: px.set_num_threads(1.5), TypeError, "1.5"),
    ],
)
def test_other_refusals(call, error, words):
    assert_refused(call, error, words)


def test_acl_indices_must_fit_32_bits():
    info = px.TensorInfo((5, 2**15, 2**15), "uint8", "CHW")
    assert "indexing" in px.MaxPool.validate(info, 2, return_indices=True).reason
    assert px.MaxPool.validate(info, 2, return_indices=True, indexing="onnx", device="cpu")


@pytest.mark.cpu_only
def test_a_result_too_large_for_memory():
    with pytest.raises(MemoryError):
        px.multiply(np.zeros((2**20, 1, 1), np.uint8), np.broadcast_to(GRAY[0, 0], (2**20, 2**20)))


BAD_OUTS = {
    "dtype": (lambda x: np.ones(x.shape, f"i{x.itemsize}"), TypeError),
    "wider dtype": (lambda x: np.ones(x.shape, np.complex128), TypeError),
    "shape": (lambda x: np.ones_like(x[:, 1:]), ValueError),
    "extra axis": (lambda x: np.ones_like(x[None]), ValueError),
    "read-only": (lambda x: read_only(np.ones_like(x)), ValueError),
    "list": (lambda x: np.ones_like(x).tolist(), TypeError),
}


@pytest.mark.parametrize("job", EXAMPLES.values(), ids=EXAMPLES)
@pytest.mark.parametrize(("spoil", "error"), BAD_OUTS.values(), ids=BAD_OUTS)
def test_a_wrong_out_is_refused_untouched(job, spoil, error):
    *good, last = parts(job.run())
    out = [*map(np.ones_like, good), spoil(last)]
    with pytest.raises(error, match=r"\bout\b"):
        job.run(out=as_out(out))
    assert all(np.all(np.equal(x, 1)) for x in out)


def test_pooling_with_indices_needs_a_pair_as_out():
    with pytest.raises((TypeError, ValueError), match=r"\bout\b"):
        px.max_pool(GRAY, 2, return_indices=True, out=np.empty((3, 4), np.uint8))


def test_a_device_error_is_a_runtime_error():
    assert issubclass(px.DeviceError, RuntimeError)


@pytest.mark.parametrize("options", [{"mean": [2] * 999}, {"mean": [1] * 999, "dtype": "uint8"}])
def test_a_long_argument_is_not_quoted_whole(options):
    with pytest.raises(ValueError, match=r"\.\.\.\]") as refusal:
        px.preprocess(RGB, (2, 2), **options)
    assert len(str(refusal.value)) < 200


@pytest.mark.parametrize("function", [px.multiply, px.complex_multiply])
def test_two_numbers_that_cannot_be_multiplied_are_both_named(function):
    with pytest.raises(TypeError, match="a, a number like b, must be"):
        function(2**40, 4)


def test_a_date_is_no_buffer():
    with pytest.raises(TypeError, match="data"):
        px.Frame(np.datetime64(2, "s"), "gray", size=(2, 4))


def test_a_nested_value_is_cut_short_in_a_message():
    with pytest.raises(TypeError, match="name") as refused:
        px.Activation([[["a long word" * 9] * 6] * 6] * 6)
    assert len(str(refused.value)) < 1000
