"""Random valid calls of every operator. Unlike hypothesis, this draws one in about the time that it runs."""

import math

import numpy as np

import pixlane as px
from arrays import ARITHMETIC, FLOATS, LAYOUTS, MOVABLE, QUANTIZED, noise
from frames import ALL_FORMATS, DEEP, TURNS, YUV, shot
from fuzz import masks, warps, writes
from jobs import Job, unpooling
from pixlane._core.dtypes import BFLOAT16_BITS
from reference.accuracy import ROUND, dequantize
from reference.activation import DEFAULTS, FORMULAS, activate
from reference.axes import to_nchw
from reference.frames import RED_AND_BLUE_SHARES, SITINGS
from reference.multiply import exact_divisor
from reference.resize import MEANS
from reference.warp import items_of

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
    if interpolation in MEANS and dice.chance(0.2):
        x = dice.with_extremes(x)
    return Job("resize", x, interpolation=interpolation, layout=layout, **options)


def upsample(dice):
    layout, size = dice.choice(LAYOUTS), dice.size()
    factor = dice.pick(2, dice.randint(1, 8), (dice.randint(1, 5), dice.randint(1, 9)))
    x = dice.values(dice.shape(layout, size, math.prod(size)), dice.choice(MOVABLE))
    return Job("upsample", x, factor=factor, layout=layout)


def large_window(dice, size):
    """Tall, wide or over the whole image, but of an area that the reference can afford."""
    whole = min(size[0], 12), min(size[1], 40)
    tall, wide = (dice.randint(5, 30), dice.randint(1, 9)), (dice.randint(1, 3), dice.randint(5, 150))
    window = dice.pick(whole, tall, wide)
    return window, whole if window == whole else (size[0] + dice.pick(0, window[0]), size[1])


def pooling(dice, is_large=False):
    """A shape, and the options that pooling and unpooling share."""
    layout, size, ceil_mode = dice.choice(LAYOUTS), dice.size(), dice.chance(0.3)
    window = dice.pick((2, 2), (2, 2), (3, 3), (dice.randint(1, 4), dice.randint(1, 7)))
    if is_large:
        window, size = large_window(dice, size)
    stride = dice.pick(window, window, (1, 1), (2, 2), (dice.randint(1, 5), dice.randint(1, 9)))
    padding = tuple((dice.randrange(w), dice.randrange(w)) if dice.chance(0.4) else (0, 0) for w in window)
    overhang = [step - 1 if ceil_mode else 0 for step in stride]
    size = [
        max(n, w - sum(pads) - over) for n, w, pads, over in zip(size, window, padding, overhang, strict=True)
    ]
    return dice.shape(layout, size, math.prod(size)), {
        "window": window,
        "stride": None if stride == window else stride,
        "padding": padding,
        "ceil_mode": ceil_mode,
        "layout": layout,
        "indexing": dice.pick("acl", "torch", "onnx"),
    }


def max_pool(dice):
    shape, options = pooling(dice, is_large=dice.chance(0.4))
    x = dice.values(shape, dice.choice(IMAGE_DTYPES))
    if dice.chance(0.3):  # ties, and windows that hold nothing above the padding
        lowest = -np.inf if x.dtype.kind == "f" else np.iinfo(x.dtype).min
        x = np.where(x > 2, 2, np.where(x < 1, lowest, x)).astype(x.dtype)
    elif x.dtype.kind == "f" and dice.chance(0.3):  # maxima that are zeros of either sign
        x = np.where(x > 0, np.copysign(0, np.flip(x)), x)
    return Job("max_pool", x, return_indices=dice.chance(0.5), **options)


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
    if dtype == "uint8" and options["dtype"] in ("uint8", "int8") and dice.chance(0.4):
        # These leave the pixels as they are, or move them by 128.
        options |= {
            "mean": 0,
            "std": 1,
            "scale": None,
            "out_quant": px.Quant(1 / 255, np.iinfo(options["dtype"]).min),
        }
    images = [image() for _ in range(dice.randint(1, 3))] if dice.chance(0.15) else image()
    options |= {"size": size(), "fit": fit, "layout": layout, "out_layout": dice.pick("NCHW", "NHWC")}
    if dice.chance(0.1) and "out_quant" not in options:
        options["dtype"] = BFLOAT16_BITS
    return Job("preprocess", images, **options)


def box(dice, size):
    """Mostly inside the image; else over its edges, outside, tiny, empty or reversed."""

    def edges(n):
        reach = dice.pick(0, 0, 0, 0.3, 2) * n
        start, end = sorted(dice.uniform(-reach, n + reach) for _ in "ab")
        if dice.chance(0.1):
            return dice.pick((0, n), (start, start), (end, start), (start, start + dice.randint(1, 9) / 4096))
        return start, end

    (y0, y1), (x0, x1) = map(edges, size)
    steps = dice.pick(1, 2, 8192, 2**30, 2**30)
    return [round(edge * steps) / steps for edge in (x0, y0, x1, y1)]


def fit(dice, size, may_shrink):
    anchor, cover = dice.pick("center", "center_floor", "top_left"), [n + dice.randint(0, 9) for n in size]
    multiple = dice.pick(None, math.gcd(*size)) if may_shrink else None
    return dice.pick(
        *("stretch", "stretch", "letterbox", "crop"),
        px.Fit("letterbox", anchor=anchor, multiple=multiple, grow=dice.chance(0.5)),
        px.Fit("crop", anchor=anchor, cover=dice.pick(None, cover, max(cover))),
        px.Fit("stretch", anchor=anchor, cover=cover),
        px.Fit.exact(dice.size(), [dice.randint(-4, n) for n in size]),
    )


def placed(dice, job):
    """The same resize or preprocess, with any fit and any number of boxes."""
    (x,), options = job.arrays, job.options
    images = x if isinstance(x, list) else [x]
    shapes = [to_nchw(np.empty(one.shape, bool), options["layout"]).shape for one in images]
    count, input_size = sum(shape[0] for shape in shapes), shapes[0][2:]
    options["size"] = options.get("size") or dice.size()
    for name in ("factor", "crop_fraction"):
        options.pop(name, None)
    if dice.chance(0.7):
        for name in ("sampling", "align_corners"):
            options.pop(name, None)
        boxes = [box(dice, input_size) for _ in range(count if count > 1 else dice.pick(0, 1, 1, 2, 3))]
        options["box"] = box(dice, input_size) if dice.chance(0.5) else boxes
        if dice.chance(0.1):  # a plain copy
            y, x = (dice.randint(-2, n) for n in input_size)
            options["box"] = [x, y, x + options["size"][1], y + options["size"][0]]
    options["fit"] = fit(dice, options["size"], len(images) == 1 and np.ndim(options.get("box")) == 0)
    if job.function == "resize":
        options.setdefault("border_value", dice.stored_value(images[0].dtype))
    elif dice.chance(0.5):
        options["pad_value"] = dice.pick("mean", 114)
    return job


def placed_array(dice):
    while True:
        job = dice.pick(resize, resize, preprocess)(dice)
        if job.function == "preprocess" or job.arrays[0].dtype.kind not in "bc":
            return placed(dice, job)


def any_shot(dice, **keywords):
    format = dice.choice(ALL_FORMATS)
    keywords |= dice.pick({}, dice.choice(TURNS))
    if format in YUV + DEEP:
        keywords |= {"matrix": dice.choice(list(RED_AND_BLUE_SHARES)), "siting": dice.choice(list(SITINGS))}
        keywords["color_range"] = dice.pick("limited", "full")
        keywords["transfer"] = dice.pick("sdr", "pq", "hlg") if format in DEEP or dice.chance(0.1) else "sdr"
    made = shot(format, dice.size(), dice.getrandbits(30), **keywords)
    padding = dice.pick((0, 0), (dice.randint(0, 5), 2 * dice.randint(0, 20)))
    return dice.pick(made, made, made.as_flat(*padding), made.as_array(*padding))


def frame(dice):
    to = dice.pick("rgb", "rgb", "bgr", "gray")
    x, options = any_shot(dice, to=to), {"interpolation": dice.choice(INTERPOLATIONS), "layout": "HWC"}
    options["size"] = target_size(dice, x.shape[:2])
    if options["interpolation"] in FILTERS:
        options["antialias"] = dice.pick(None, True, False)
    if dice.chance(0.6):
        options |= dice.pick({}, {}, {"sampling": "top_left"}, {"align_corners": True})
        if options["interpolation"] in FILTERS:
            options["border"] = dice.pick(None, "replicate", "exclude", None if x.matrix else "constant")
        job = Job("resize", x, border_value=dice.stored_value("uint8"), **options)
    else:
        options |= {"swap_rb": to != "gray" and dice.chance(0.3), "out_layout": dice.pick("NCHW", "NHWC")}
        options["dtype"] = dice.pick(None, "float16", "uint8", *QUANTIZED)
        if options["dtype"] != "uint8" or dice.chance(0.3):
            options |= {"mean": 0.45 if to == "gray" else (0.485, 0.456, 0.406), "std": 0.225}
            options["out_quant"] = dice.quant(options["dtype"]) if options["dtype"] in QUANTIZED else None
        job = Job("preprocess", [x, any_shot(dice, to=to)] if dice.chance(0.15) else x, **options)
    return placed(dice, job) if dice.chance(0.6) else job


def patched(dice):
    """Any preprocess, with its result cut into patches."""
    while (job := dice.pick(preprocess, frame)(dice)).function != "preprocess" or "box" in job.options:
        pass
    side, merge = dice.pick(1, 2, 3, 7, 14, 16, dice.randint(60, 68)), dice.pick(1, 1, 2, 3)
    merge = merge if side < 60 else 1
    order = dice.pick({"order": "HWC"}, {"repeat": dice.pick(1, 2, 3)})
    counts = (dice.randint(1, max(longest // (side * merge), 2)) for longest in (24, 70))
    job.options["size"] = tuple(side * merge * count for count in counts)
    job.options["out_layout"] = px.Patches(side, merge=merge, **order)
    if isinstance(job.options.get("fit"), px.Fit):  # It was made for the old size.
        del job.options["fit"]
    return placed(dice, job) if dice.chance(0.5) else job


def warped(dice):
    """A warp, or a preprocess with a transform, of the source and for the sink of any other call."""
    job = dice.pick(resize, resize, preprocess, frame, frame, patched)(dice)
    (x,), given = job.arrays, job.options
    images = [one for part in (x if isinstance(x, list) else [x]) for one in items_of(part, given["layout"])]
    (*source, channels), dtype = images[0].shape, images[0].dtype
    size = dice.size() if channels < 9 else (dice.randint(1, 9), dice.randint(1, 40))
    size = given["size"] if isinstance(given.get("out_layout"), px.Patches) else size
    options = {
        "size": size,
        "transform": warps.transform(dice, source, size, fit(dice, size, False), len(images)),
        "interpolation": dice.pick("nearest", "bilinear", "bilinear", "bicubic"),
        "border": dice.pick("constant", "replicate"),
    }
    if job.function == "preprocess":
        kept = "mean", "std", "scale", "swap_rb", "dtype", "out_quant", "out_layout", "layout"
        options |= {name: given[name] for name in kept if name in given}
        return Job(
            "preprocess",
            x,
            pad_value=dice.pick(0, "mean", 114, (9, 200, 77, *[3] * 20)[:channels]),
            **options,
        )
    if dtype.name not in ARITHMETIC:
        options["interpolation"] = "nearest"
    values = [0 if dtype.kind in "bc" else dice.stored_value(dtype) for _ in range(channels)]
    return Job("warp", x, border_value=dice.pick(0, values[0], values), layout=given["layout"], **options)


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
    patched: 1,
    placed_array: 3,
    frame: 4,
    warped: 5,
    masks.resize_argmax: 1.5,
    masks.resize_threshold: 0.8,
    masks.overlay: 0.7,
    writes.blend: 0.7,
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
        if dice.chance(0.25):
            x, needed["layout"] = any_shot(dice, to=dice.pick("rgb", "bgr", "gray")), "HWC"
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
