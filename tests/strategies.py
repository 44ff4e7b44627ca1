"""Hypothesis strategies for valid jobs. They draw shapes and options; the values come from a drawn seed."""

import numpy as np
from hypothesis import strategies as st

import pixlane as px
from arrays import ARITHMETIC, CHANNELS, FLOATS, LAYOUTS, MOVABLE, QUANTIZED, noise, tensor, with_specials
from jobs import Job, unpooling
from reference.accuracy import ROUND, dequantize
from reference.activation import DEFAULTS, FORMULAS, activate
from reference.multiply import exact_divisor

FILTERS = ["bilinear", "bicubic", "lanczos"]
INTERPOLATIONS = ["nearest", "area", *FILTERS]
SAMPLINGS = [{}, {"sampling": "center"}, {"sampling": "top_left"}, {"align_corners": True}]
BORDERS = ["replicate", "constant", "undefined", "exclude"]
INDEXINGS = ["acl", "torch", "onnx"]
FITS = ["stretch", "letterbox", "crop"]
ROUNDINGS = list(ROUND)
ACTIVATIONS = list(FORMULAS)
EXACT_SCALES = [1, 1 / 255, *(2.0**-k for k in range(1, 17))]
OTHER_SCALES = [0, 0.3, 1 / 3, 1.7, 2, 1e-3, 1 / 254, 3e-5, 1000.5]

pick = st.sampled_from
seeds = st.integers(0, 2**16)
heights = st.integers(1, 20)
widths = st.integers(1, 20) | st.integers(1, 140)
sizes = st.tuples(heights, widths)


def pairs(values):
    return st.tuples(values, values)


def stored_values(dtype):
    if np.dtype(dtype).kind == "f":
        return st.integers(-80, 80).map(lambda n: n / 4)
    return st.integers(int(np.iinfo(dtype).min), int(np.iinfo(dtype).max))


def quants(dtype):
    zero_points = st.integers(-100, 100) if np.dtype(dtype) == np.int16 else stored_values(dtype)
    return st.builds(px.Quant, pick([0.02, 0.0078125, 0.031, 0.05, 0.11]), zero_points)


@st.composite
def tensors(draw, layout, dtypes, sizes=sizes, channels=CHANNELS):
    channels = draw(pick(channels))
    batch = draw(st.integers(1, 3 if channels < 21 else 1))
    return tensor(layout, draw(sizes), draw(pick(dtypes)), channels, batch, draw(seeds))


@st.composite
def targets(draw, height, width, interpolation):
    """A size or a factor. Exact doubling and halving, and an unchanged axis, have paths of their own."""
    kind = draw(pick(["size", "size", "related", "factor"]))
    if kind == "size":
        return {"size": draw(sizes)}
    if kind == "related":
        ratios = draw(pick([(2, 2), (0.5, 0.5)]) | pairs(pick([1, 2, 0.5, 3, 0.25, 1.5])))
        return {"size": (max(int(height * ratios[0]), 1), max(int(width * ratios[1]), 1))}
    # Whether 11 / 1.1 is a tie depends on how 1.1 is read, so nearest gets only binary fractions.
    factors = [0.375, 0.5, 0.75, 1, 1.25, 1.5, 2, 2.625] + (
        [0.3, 0.9, 1.1, 1.7] if interpolation in FILTERS else []
    )
    return {"factor": tuple(draw(pick([f for f in factors if n * f >= 1])) for n in (height, width))}


@st.composite
def resizes(draw, interpolations=INTERPOLATIONS, dtypes=None, quantized=None):
    interpolation, layout = draw(pick(interpolations)), draw(pick(LAYOUTS))
    x = draw(tensors(layout, dtypes or (MOVABLE if interpolation == "nearest" else ARITHMETIC)))
    options = draw(targets(x.shape[layout.index("H")], x.shape[layout.index("W")], interpolation))
    options |= draw(pick(SAMPLINGS))
    if interpolation in FILTERS:
        options |= {
            "antialias": draw(pick([None, True, False, True])),
            "border": draw(pick([None, *BORDERS])),
        }
        if options["border"] == "constant":
            options["border_value"] = draw(stored_values(x.dtype))
    if interpolation == "bicubic":
        options["cubic_a"] = draw(pick([None, -1, -0.6, -0.5, 0]))
    if x.dtype in QUANTIZED and (draw(pick([False, False, True])) if quantized is None else quantized):
        options |= {"quant": draw(quants(x.dtype)), "out_quant": draw(quants(x.dtype) | st.none())}
    return Job("resize", x, interpolation=interpolation, layout=layout, **options)


@st.composite
def upsamples(draw, dtypes=MOVABLE):
    layout = draw(pick(LAYOUTS))
    x = with_specials(draw(tensors(layout, dtypes)))
    return Job("upsample", x, factor=draw(st.integers(1, 4) | pairs(st.integers(1, 5))), layout=layout)


@st.composite
def pools(draw, dtypes=ARITHMETIC, layouts=LAYOUTS):
    layout = draw(pick(layouts))
    window = draw(pick([(2, 2), (3, 3)]) | pairs(st.integers(1, 5)))
    padding = tuple(draw(st.just((0, 0)) | pairs(st.integers(0, w - 1))) for w in window)
    least = [max(w - sum(pads), 1) for w, pads in zip(window, padding, strict=True)]
    x = draw(tensors(layout, dtypes, sizes.map(lambda size: tuple(map(max, size, least)))))
    if draw(st.booleans()):
        x = with_specials(x if x.dtype.kind != "f" else x.round())  # whole numbers tie often
    return Job(
        "max_pool",
        x,
        window=window,
        stride=draw(st.none() | pick([1, 2]) | pairs(st.integers(1, 4))),
        padding=padding,
        ceil_mode=draw(st.booleans()),
        layout=layout,
        return_indices=draw(pick([True, False])),
        indexing=draw(pick(INDEXINGS)),
    )


@st.composite
def unpools(draw, layouts=LAYOUTS):
    pool, dtype = draw(pools(["uint8"], layouts)), draw(pick(MOVABLE))
    del pool.options["return_indices"]
    job = unpooling(pool.arrays[0], dtype, draw(seeds), **pool.options)
    if dtype in QUANTIZED:
        job.options["quant"] = draw(st.none() | quants(dtype))
    return job


@st.composite
def operands(draw, dtype_a, dtype_b):
    """Two arrays that broadcast, with axes of length 1 or missing on either side."""
    shape = [
        *draw(st.lists(st.integers(1, 4), max_size=3)),
        draw(widths),
        *draw(pick([[], [], [3], [4], [21]])),
    ]
    arrays = []
    for dtype in (dtype_a, dtype_b):
        own = shape
        if draw(st.booleans()):
            own = [n if draw(st.booleans()) else 1 for n in shape][draw(st.integers(0, len(shape) - 1)) :]
        arrays.append(noise(own, dtype, draw(seeds) + len(arrays)))
    return arrays


@st.composite
def activations(draw, names=ACTIVATIONS):
    name = draw(pick(names))
    if name not in DEFAULTS or draw(st.booleans()):
        return name
    parameters = draw(pick([0.75, 1.5, 2.25])), draw(pick([-1.25, 0.5]))
    return px.Activation(name, *parameters[: len(DEFAULTS[name])])


@st.composite
def plain_products(draw, dtypes=ARITHMETIC):
    dtype = draw(pick(dtypes))
    a, b = draw(operands(dtype, draw(st.just(dtype) | pick([*ARITHMETIC, "bool"]))))
    a, b = (with_specials(x) for x in draw(st.permutations([a, b])))
    options = {"scale": draw(pick(EXACT_SCALES[:2]) | pick(EXACT_SCALES) | pick(OTHER_SCALES))}
    options |= {"rounding": draw(pick(ROUNDINGS)), "dtype": draw(st.none() | pick(ARITHMETIC))}
    if np.dtype(options["dtype"] or np.result_type(a, b)).kind == "f":
        options["activation"] = draw(st.none() | activations())
    elif np.result_type(a, b).kind != "f" and exact_divisor(options["scale"]):
        options["overflow"] = draw(pick(["saturate", "wrap"]))
    return Job("multiply", a, b, **options)


@st.composite
def quantized_products(draw, dtypes=QUANTIZED):
    dtype = draw(pick(dtypes))
    a, b = draw(operands(dtype, draw(st.just(dtype) | pick([*QUANTIZED, "float32"]))))
    quant = draw(quants(dtype)), draw(quants(b.dtype) | st.none()) if b.dtype in QUANTIZED else None
    options = {"scale": draw(pick([1, 1 / 255, 0.3])), "activation": draw(st.none() | activations())}
    options["dtype"] = draw(st.none() | pick(QUANTIZED + FLOATS))
    if options["dtype"] not in FLOATS:
        # An output scale at which the largest results just saturate.
        real = dequantize(a, quant[0]) * dequantize(b, quant[1]) * options["scale"]
        largest = np.nanmax(np.abs(activate(options["activation"], real, np.float32)[0]), initial=0.1)
        stored = options["dtype"] or dtype
        options["out_quant"] = px.Quant(0.7 * largest / np.iinfo(stored).max, draw(quants(stored)).zero_point)
    return Job("multiply", a, b, quant=quant, rounding=draw(pick(ROUNDINGS)), **options)


@st.composite
def complex_products(draw, dtypes=("complex64", "complex128")):
    dtype = draw(pick(dtypes))
    a, b = (with_specials(x, share=0.03) for x in draw(operands(dtype, dtype)))
    options = {"conjugate": draw(st.booleans()), "activation": draw(st.none() | activations())}
    return Job("complex_multiply", a, b, **options)


@st.composite
def preprocessings(draw, fits=FITS, dtypes=("uint8",) * 4 + tuple(ARITHMETIC), layouts=LAYOUTS):
    layout, fit = draw(pick(layouts)), draw(pick(fits))
    # Milder aspect ratios than elsewhere: the reference resizes the whole of an image that is then cropped.
    sizes = st.tuples(st.integers(5, 30), st.integers(5, 70))
    x = draw(tensors(layout, dtypes, sizes, [3, 3, 1, 4, 2, 5]))
    channels = x.shape[layout.index("C")] if "C" in layout else 1

    def per_channel(values):
        return draw(values | st.tuples(*[values] * channels))

    options = {"mean": per_channel(pick([0, 0.485, 0.406, 0.5])), "std": per_channel(pick([1, 0.229, 0.5]))}
    if x.dtype != np.uint8 or draw(st.booleans()):
        options["scale"] = 0.3 if x.dtype.kind == "f" else 2 / np.iinfo(x.dtype).max
    if fit == "letterbox":
        options["pad_value"] = per_channel(st.integers(0, 127))
    if fit == "crop":
        options["crop_fraction"] = draw(pick([1, 0.875, 0.95, 0.5]))
    if channels in (3, 4):
        options["swap_rb"] = draw(st.booleans())
    options["interpolation"] = draw(st.just("bilinear") | pick(INTERPOLATIONS))
    if options["interpolation"] in FILTERS:
        options["antialias"] = draw(pick([None, True, False]))
    options["dtype"] = draw(pick([None, "float32", "float16", *QUANTIZED]))
    if options["dtype"] in QUANTIZED:
        options["out_quant"] = draw(quants(options["dtype"]))
    options["out_layout"] = draw(pick(["NCHW", "NHWC"]))
    return Job("preprocess", x, size=draw(sizes), fit=fit, layout=layout, **options)


JOBS = {
    "nearest": resizes(["nearest"]),
    "bilinear": resizes(["bilinear"]),
    "wide_filters": resizes(["area", "bicubic", "lanczos"]),
    "upsample": upsamples(),
    "max_pool": pools(),
    "max_unpool": unpools(),
    "multiply": plain_products(),
    "quantized_multiply": quantized_products(),
    "complex_multiply": complex_products(),
    "preprocess": preprocessings(),
}
