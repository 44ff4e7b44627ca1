"""Random valid calls of every operator. Unlike hypothesis, this draws one in about the time that it runs."""

import math

import numpy as np

import pixlane as px
from arrays import ARITHMETIC, FLOATS, LAYOUTS, MOVABLE, QUANTIZED, noise
from jobs import Job, unpooling
from reference.accuracy import ROUND, dequantize
from reference.activation import DEFAULTS, FORMULAS, activate
from reference.multiply import exact_divisor

FILTERS = ["bilinear", "bilinear", "bicubic", "lanczos"]
INTERPOLATIONS = ["nearest", "area", *FILTERS]
RATIOS = [1, 2, 0.5, 3, 4, 0.25, 1 / 3, 1.5, 0.75, 0.125]
IMAGE_DTYPES = ["uint8", "uint8", "float32", *ARITHMETIC]


def target_size(dice, size):
    if dice.chance(0.6):
        return dice.size()
    ratios = [dice.pick(2, 0.5, dice.choice(RATIOS))] * 2 if dice.chance(0.6) else dice.choices(RATIOS, k=2)
    return tuple(
        max(int(n * r), 1) if n * r < 400 else dice.width() for n, r in zip(size, ratios, strict=True)
    )


def resize(dice):
    interpolation, layout, size = dice.choice(INTERPOLATIONS), dice.choice(LAYOUTS), dice.size()
    dtype = dice.choice(MOVABLE + IMAGE_DTYPES if interpolation == "nearest" else IMAGE_DTYPES)
    if max(size) < 100 and dice.chance(0.2):
        # Whether 11 / 1.1 is a tie depends on how 1.1 is read, so only filters get such factors.
        factors = [
            dice.uniform(0.1, 3) if interpolation in FILTERS else dice.randint(1, 24) / 8 for _ in size
        ]
        options = {"factor": tuple(f if n * f >= 1 else 1 for n, f in zip(size, factors, strict=True))}
        pixels = 4 * math.prod(size)
    else:
        options = {"size": target_size(dice, size)}
        pixels = max(math.prod(size), math.prod(options["size"]))
    options |= dice.pick({}, {"sampling": "center"}, {"sampling": "top_left"}, {"align_corners": True})
    if interpolation in FILTERS:
        options["antialias"] = dice.pick(None, True, False)
        options["border"] = dice.pick(None, None, "replicate", "constant", "undefined", "exclude")
        if options["border"] == "constant":
            options["border_value"] = dice.stored_value(dtype)
    if interpolation == "bicubic":
        options["cubic_a"] = dice.pick(None, -1, 0, -dice.random())
    if dtype in QUANTIZED and dice.chance(0.25):
        options |= {"quant": dice.quant(dtype), "out_quant": dice.pick(None, dice.quant(dtype))}
    x = dice.values(dice.shape(layout, size, pixels), dtype)
    return Job("resize", x, interpolation=interpolation, layout=layout, **options)


def upsample(dice):
    layout, size = dice.choice(LAYOUTS), dice.size()
    factor = dice.pick(2, dice.randint(1, 8), (dice.randint(1, 5), dice.randint(1, 9)))
    x = dice.values(dice.shape(layout, size, math.prod(size)), dice.choice(MOVABLE))
    return Job("upsample", x, factor=factor, layout=layout)


def pooling(dice):
    """A shape, and the options that pooling and unpooling share."""
    layout = dice.choice(LAYOUTS)
    window = dice.pick((2, 2), (2, 2), (3, 3), (dice.randint(1, 4), dice.randint(1, 7)))
    padding = tuple((dice.randrange(w), dice.randrange(w)) if dice.chance(0.4) else (0, 0) for w in window)
    size = [max(n, w - sum(pads)) for n, w, pads in zip(dice.size(), window, padding, strict=True)]
    return dice.shape(layout, size, math.prod(size)), {
        "window": window,
        "stride": dice.pick(None, None, 1, 2, (dice.randint(1, 5), dice.randint(1, 9))),
        "padding": padding,
        "ceil_mode": dice.chance(0.3),
        "layout": layout,
        "indexing": dice.pick("acl", "torch", "onnx"),
    }


def max_pool(dice):
    shape, options = pooling(dice)
    x = dice.values(shape, dice.choice(IMAGE_DTYPES))
    if dice.chance(0.3):  # ties, and windows that hold nothing above the padding
        lowest = -np.inf if x.dtype.kind == "f" else np.iinfo(x.dtype).min
        x = np.where(x > 2, 2, np.where(x < 1, lowest, x)).astype(x.dtype)
    return Job("max_pool", x, return_indices=dice.chance(0.6), **options)


def max_unpool(dice):
    shape, options = pooling(dice)
    dtype, seed = dice.choice(MOVABLE), dice.getrandbits(32)
    job = unpooling(noise(shape, "uint8", seed), dtype, seed, **options)
    values, indices = job.arrays
    narrow = dice.pick(indices.dtype, "int32", "uint32", "int64", "uint64", "uint8", "int16")
    if indices.max() <= np.iinfo(narrow).max:
        indices = indices.astype(narrow)
    if dice.chance(0.3):
        job.options["check"] = False
        strays = dice.pick(dice.bit_patterns(indices), indices + 1, indices - 1, np.flip(indices))
        if indices.itemsize == 8 and dice.chance(0.3):
            strays = indices + indices.dtype.type(2**32)  # right in the low half alone
        indices = np.where(noise(indices.shape, "bool", seed), indices, strays)
    if dtype in QUANTIZED and dice.chance(0.5):
        job.options["quant"] = dice.quant(dtype)
    return job.on(dice.bit_patterns(values), indices)


def operands(dice, *dtypes):
    """Two arrays that broadcast, with axes of length 1 or missing on either side."""
    shape = [*dice.choices([1, 2, 3, 4], k=dice.randint(0, 3)), dice.width()]
    if dice.chance(0.4):
        shape = [*shape[-2:], dice.pick(2, 3, 4, 21 if shape[-1] < 200 else 5)]
    elif dice.chance(0.1):
        shape = [dice.randint(1, 10_000)]
    own = [[n if dice.chance(0.5) else 1 for n in shape][dice.randrange(len(shape)) :] for _ in dtypes]
    return [
        dice.values(part if dice.chance(0.3) else shape, dtype)
        for part, dtype in zip(own, dtypes, strict=True)
    ]


def activation(dice):
    name = dice.pick(None, dice.choice(list(FORMULAS)))
    if name not in DEFAULTS or dice.chance(0.5):
        return name
    parameters = dice.pick(0.75, 1.5, 2.25, -0.5), dice.pick(-1.25, 0.5)
    return px.Activation(name, *parameters[: len(DEFAULTS[name])])


def multiply(dice):
    dtype = dice.choice(IMAGE_DTYPES)
    a, b = dice.sample(operands(dice, dtype, dice.pick(dtype, dice.choice([*ARITHMETIC, "bool"]))), 2)
    scale = dice.pick(1, 1 / 255, 2.0 ** -dice.randint(0, 16), 2.0 ** -dice.randint(0, 62), 0)
    options = {
        "scale": scale if scale else dice.pick(0, 2, 1 / 254, 10 ** dice.uniform(-6, 3)),
        "rounding": dice.choice(list(ROUND)),
        "dtype": dice.pick(None, None, dice.choice(ARITHMETIC), dice.choice(ARITHMETIC[:4])),
    }
    if np.dtype(options["dtype"] or np.result_type(a, b)).kind == "f":
        options["activation"] = activation(dice)
    elif np.result_type(a, b).kind != "f" and exact_divisor(options["scale"]):
        options["overflow"] = dice.pick("saturate", "wrap")
    return Job("multiply", a, b, **options)


def multiply_by_scalar(dice):
    (x,) = operands(dice, dice.choice(IMAGE_DTYPES))
    scalar = dice.pick(dice.randint(-3, 3), dice.randint(-70_000, 70_000), dice.uniform(-2, 2), 0.5)
    return Job("multiply", *dice.sample([x, scalar], 2), rounding=dice.choice(list(ROUND)))


def quantized_multiply(dice):
    dtype = dice.choice(QUANTIZED)
    a, b = operands(dice, dtype, dice.pick(dtype, dice.choice([*QUANTIZED, "float32"])))
    quant = dice.quant(dtype), dice.quant(b.dtype) if b.dtype in QUANTIZED and dice.chance(0.8) else None
    options = {"scale": dice.pick(1, 1 / 255, 0.3), "activation": activation(dice)}
    options["dtype"] = dice.pick(None, dice.choice(QUANTIZED + FLOATS))
    if options["dtype"] not in FLOATS:
        # An output scale around the one at which the largest results just saturate.
        with np.errstate(all="ignore"):
            real = dequantize(a, quant[0]) * dequantize(b, quant[1]) * options["scale"]
        real = activate(options["activation"], real, np.float32)[0]
        largest, stored = np.abs(real[np.isfinite(real)]).max(initial=0.1), options["dtype"] or dtype
        step = dice.pick(0.7, 0.7, 3, 0.01) * largest / np.iinfo(stored).max
        options["out_quant"] = px.Quant(step, dice.stored_value(stored))
    return Job("multiply", a, b, quant=quant, rounding=dice.choice(list(ROUND)), **options)


def complex_multiply(dice):
    a, b = operands(dice, *dice.choices(["complex64", "complex128"], [4, 1], k=2))
    return Job("complex_multiply", a, b, conjugate=dice.chance(0.5), activation=activation(dice))


def preprocess(dice):
    layout, dtype = dice.choice(LAYOUTS), dice.pick("uint8", dice.choice(ARITHMETIC))
    fit, channels = dice.pick("stretch", "letterbox", "crop"), dice.pick(3, 3, 1, 4, 2, 5, 17)
    channels = channels if "C" in layout else 1

    def size():  # the reference resizes the whole of an image that is then cropped
        return (dice.randint(8, 20), dice.randint(5, 50)) if fit == "crop" or channels > 4 else dice.size()

    def image():
        lengths = dict(zip("NCHW", (dice.pick(1, 1, 2), channels, *size()), strict=True))
        return dice.values([lengths[axis] for axis in layout], dtype)

    def per_channel(*values):
        return dice.pick(dice.choice(values), tuple(dice.choices(values, k=channels)))

    options = {"mean": per_channel(0, 0.485, 0.406, -0.5), "std": per_channel(1, 0.229, 0.5)}
    if dtype != "uint8" or dice.chance(0.5):
        options["scale"] = 0.3 if dtype in FLOATS else 2 / np.iinfo(dtype).max
    if fit == "letterbox":
        options["pad_value"] = per_channel(0, 114, 127, 3)
    if fit == "crop":
        options["crop_fraction"] = dice.pick(1, 0.875, 0.95, 0.5)
    options["swap_rb"] = channels >= 3 and dice.chance(0.5)
    options["interpolation"] = dice.choice(INTERPOLATIONS)
    if options["interpolation"] in FILTERS:
        options["antialias"] = dice.pick(None, True, False)
    options["dtype"] = dice.pick(None, "float32", "float16", *QUANTIZED)
    if options["dtype"] in QUANTIZED:
        options["out_quant"] = dice.quant(options["dtype"])
    images = [image() for _ in range(dice.randint(1, 3))] if dice.chance(0.15) else image()
    options |= {"size": size(), "fit": fit, "layout": layout, "out_layout": dice.pick("NCHW", "NHWC")}
    return Job("preprocess", images, **options)


SHARES = {
    resize: 7,
    upsample: 1,
    max_pool: 2,
    max_unpool: 2,
    multiply: 3,
    multiply_by_scalar: 0.5,
    quantized_multiply: 1.5,
    complex_multiply: 1,
    preprocess: 2,
}


def any_call(dice):
    """A call that the reference can judge."""
    return dice.choices(list(SHARES), list(SHARES.values()))[0](dice)


def preset_resize(dice):
    like = dice.pick("opencv", "pillow12", "pillow13", "torch")
    while True:
        job = resize(dice)
        kept = {name: value for name, value in job.options.items() if dice.chance(0.2) and name != "quant"}
        needed = {name: job.options.get(name) for name in ("size", "factor", "interpolation", "layout")}
        x = dice.pick(job.arrays[0], noise(job.arrays[0].shape, "uint8"))
        job = Job("resize", x, **kept | needed, like=like)
        infos, options = job.constructor_arguments()
        if px.Resize.validate(*infos, **options):
            return job


def wild_call(dice):
    """A call that only the portable kernels can judge: a preset, or floats that may overflow."""
    if dice.chance(0.5):
        return preset_resize(dice)
    job = dice.pick(resize, max_pool, multiply, quantized_multiply, complex_multiply, preprocess)(dice)
    return job.on(*(dice.bit_patterns(x) if isinstance(x, np.ndarray) else x for x in job.arrays))
