"""One call of an operator as a value, so that a test can repeat it in other ways."""

from contextlib import contextmanager

import numpy as np

import pixlane as px
import reference
from arrays import noise
from frames import Shot, as_argument
from pixlane import _native
from pixlane._core.settings import use_isa
from reference.pool import max_pool
from transforms import mappings_of, tilted

OPERATORS = {
    "resize": px.Resize,
    "upsample": px.Upsample,
    "max_pool": px.MaxPool,
    "max_unpool": px.MaxUnpool,
    "multiply": px.Multiply,
    "complex_multiply": px.ComplexMultiply,
    "preprocess": px.Preprocess,
    "resize_argmax": px.ResizeArgmax,
    "resize_threshold": px.ResizeThreshold,
    "overlay": px.Overlay,
    "blend": px.Blend,
    "warp": px.Warp,
}
# Each instruction set with all of its features, with none, and without each one.
KERNEL_TABLES = sorted(
    {
        (isa, masked)
        for isa in px.info()["isas"]
        for masked in [(), tuple(_native.features(isa)), *zip(_native.features(isa))]
    }
)
DATA = ("box", "within", "palette", "alpha", "transform")


def outline(x):
    if isinstance(x, list):
        return f"[{', '.join(map(outline, x))}]"
    return f"{x.dtype}{list(x.shape)}" if isinstance(x, np.ndarray) else repr(x)


def resize(x, *arguments, **options):
    return px.resize(as_argument(x), *arguments, **options)


def info_of(x, layout, quant):
    return x.frame().info if isinstance(x, Shot) else px.TensorInfo.of(x, layout, quant)


class Job:
    def __init__(self, function, *arrays, **options):
        self.function, self.arrays, self.options = function, arrays, options

    def __repr__(self):
        arrays = list(map(outline, self.arrays))
        options = [f"{name}={value!r}" for name, value in self.options.items()]
        return f"{self.function}({', '.join(arrays + options)})"

    def on(self, *arrays, **options):
        """The same call on other arrays."""
        return Job(self.function, *arrays, **self.options | options)

    def run(self, **options):
        return getattr(px, self.function)(*map(as_argument, self.arrays), **self.options, **options)

    def check(self):
        """Runs the function, holds its result to the reference, and returns it."""
        result = self.run()
        extra = {"resize": resize, "exact_fit": px.Fit.exact} if self.function == "preprocess" else {}
        extra |= {"mappings_of": mappings_of} if "transform" in self.options else {}
        extra |= {"resize": resize} if self.function == "blend" else {}
        # overlay is defined on a frame's image, which resize's checks answer for.
        arrays = (
            [np.asarray(as_argument(x)) for x in self.arrays] if self.function == "overlay" else self.arrays
        )
        with self.named_on_failure():
            getattr(reference, f"check_{self.function}")(result, *arrays, **self.options, **extra)
        return result

    def assert_gives(self, result, expected):
        with self.named_on_failure():
            for part, expected_part in zip(parts(result), parts(expected), strict=True):
                reference.assert_same(part, expected_part)

    @contextmanager
    def named_on_failure(self):
        try:
            yield
        except AssertionError as error:
            error.add_note(f"in {self}")
            raise

    def data(self):
        """The keywords that an operator takes when it is called."""
        return {name: value for name, value in self.options.items() if name in DATA}

    def run_by(self, operator):
        return operator(*map(as_argument, self.arrays), **self.data())

    def constructor_arguments(self):
        options = {name: value for name, value in self.options.items() if name not in self.data()}
        layout, quant = options.pop("layout", None), options.pop("quant", None)
        quants = quant if isinstance(quant, tuple) else (quant, None)
        pairs = zip(self.arrays, (*quants, None), strict=False)
        return [info_of(x, layout, q) for x, q in pairs], options

    def operator(self):
        infos, options = self.constructor_arguments()
        return OPERATORS[self.function](*infos, **options)


def parts(result):
    """A result as a tuple: pooling with indices gives two arrays."""
    return result if isinstance(result, tuple) else (result,)


def as_out(arrays):
    return tuple(arrays) if len(arrays) > 1 else arrays[0]


@contextmanager
def cpu_settings(isa=None, threads=None):
    before = px.info()
    use_isa(isa or before["isa"])
    px.set_num_threads(threads or before["threads"])
    try:
        yield
    finally:
        use_isa(before["isa"])
        px.set_num_threads(before["threads"])


def unpooling(x, dtype, seed=0, ceil_mode=False, **options):
    """Unpools fresh noise by the indices of pooling `x`, so that a repeated index has differing values."""
    _, indices = max_pool(x, ceil_mode=ceil_mode, **options)
    size = tuple(x.shape[options["layout"].index(axis)] for axis in "HW")
    return Job("max_unpool", noise(indices.shape, dtype, seed), indices.copy(), size=size, **options)


def examples():
    """One small batch for each operator, and for each layout where that makes a difference."""
    photos, features = noise((2, 10, 38, 3), np.uint8), noise((2, 5, 10, 38), np.float32)
    spectrum, page = noise(features.shape, np.complex64), tilted((10, 38), (13, 27))
    jobs = {
        "multiply": Job("multiply", photos, noise((2, 10, 38, 1), np.uint8, 1), scale=1 / 255),
        "multiply_float": Job("multiply", features, features[::-1].copy(), activation="relu"),
        "complex_multiply": Job("complex_multiply", spectrum, spectrum[::-1].copy()),
        "preprocess": Job("preprocess", photos, size=(16, 21), layout="NHWC", fit="letterbox", mean=0.5),
    }
    for x, layout in [(photos, "NHWC"), (features, "NCHW")]:
        jobs |= {
            f"resize_{layout}": Job("resize", x, size=(13, 27), layout=layout),
            f"warp_{layout}": Job("warp", x, size=(13, 27), transform=page, layout=layout),
            f"upsample_{layout}": Job("upsample", x, layout=layout),
            f"max_pool_{layout}": Job("max_pool", x, window=2, layout=layout, return_indices=True),
            f"max_unpool_{layout}": unpooling(x, x.dtype, window=2, layout=layout),
        }
    return jobs


EXAMPLES = examples()
