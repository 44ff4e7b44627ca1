"""The workloads of the race."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from bench.arrays import Pair
from bench.jobs import Crops, Job, Maker, Multiply, Pool, Preprocess, Resize, Unpool, Upsample

Recipe = Callable[[Maker], Job]


@dataclass(frozen=True)
class Row:
    group: str
    family: str
    name: str
    make: Recipe
    only_peer: str | None = None


def _resize(dtype: str, layout: str, shape: tuple[int, ...], size: Pair, **options: Any) -> Recipe:
    return lambda maker: maker.resize(dtype, layout, shape, size, **options)


def _image(shape: tuple[int, ...], size: Pair, interpolation: str = "bilinear", **options: Any) -> Recipe:
    return _resize("uint8", "HWC"[: len(shape)], shape, size, interpolation=interpolation, **options)


def _upsample(dtype: str, layout: str, shape: tuple[int, ...]) -> Recipe:
    return lambda maker: Upsample(maker.tensor(dtype, shape), layout)


def _pool(layout: str) -> Callable[[Maker], Pool]:
    shape = (1, 64, 180, 240) if layout == "NCHW" else (1, 180, 240, 64)
    return lambda maker: Pool(maker.tensor("float32", shape), layout)


def _multiply(dtype: str, *shapes: tuple[int, ...], **options: Any) -> Callable[[Maker], Multiply]:
    return lambda maker: maker.multiply(dtype, *shapes, **options)


FULL_HD, HD, PHOTO, FEATURES = (1080, 1920, 3), (720, 1280, 3), (375, 500, 3), (64, 56, 56)

# fmt: off
FAMILIES: dict[str, dict[str, Recipe]] = {
    "bilinear": {
        "bilinear u8 RGB 1080p → 640x640": _image(FULL_HD, (640, 640)),
        "bilinear u8 RGB 375x500 → 224x224": _image(PHOTO, (224, 224)),
        "bilinear u8 RGB 720p → 1080p": _image(HD, (1080, 1920)),
        "bilinear u8 grey 1080p → 720p": _image((1080, 1920), (720, 1280)),
        "bilinear u8 RGBA 1080p → 540x960": _image((1080, 1920, 4), (540, 960)),
        "bilinear f32 NCHW 21x128x128 → 512x512": _resize("float32", "NCHW", (1, 21, 128, 128), (512, 512)),
        "bilinear f32 NHWC 33x33x256 → 65x65, align_corners":
            _resize("float32", "NHWC", (1, 33, 33, 256), (65, 65), align_corners=True),
        "bilinear f16 NCHW 64x64x64 → 128x128": _resize("float16", "NCHW", (1, 64, 64, 64), (128, 128)),
        "bilinear i8 NHWC 33x33x128 → 129x129": _resize("int8", "NHWC", (1, 33, 33, 128), (129, 129)),
        "bilinear i16 512x512 → 384x384": _resize("int16", "HW", (512, 512), (384, 384)),
        "bilinear u8 RGB 16 new crops → 224x224": lambda maker: maker.crops(),
    },
    "nearest and upsample": {
        "nearest u8 RGB 1080p → 640x640": _image(FULL_HD, (640, 640), "nearest"),
        "nearest u8 mask 512x512 → 1080p": _image((512, 512), (1080, 1920), "nearest"),
        "upsample 2x f32 NCHW 256x40x40": _upsample("float32", "NCHW", (1, 256, 40, 40)),
        "upsample 2x f32 NHWC 40x40x256": _upsample("float32", "NHWC", (1, 40, 40, 256)),
        "upsample 2x u8 NCHW 256x40x40": _upsample("uint8", "NCHW", (1, 256, 40, 40)),
        "upsample 2x i8 NHWC 40x40x256": _upsample("int8", "NHWC", (1, 40, 40, 256)),
    },
    "area": {
        "area u8 RGB 1080p → 360x640": _image(FULL_HD, (360, 640), "area"),
        "area u8 RGB 1080p → 224x224": _image(FULL_HD, (224, 224), "area"),
    },
    "pool and unpool": {
        "max pool 2x2 with indices f32 NCHW 64x180x240": _pool("NCHW"),
        "max pool 2x2 with indices f32 NHWC 180x240x64": _pool("NHWC"),
        "unpool 2x2 f32 NCHW → 64x180x240": lambda maker: Unpool(_pool("NCHW")(maker)),
        "unpool 2x2 f32 NHWC → 180x240x64": lambda maker: Unpool(_pool("NHWC")(maker)),
    },
    "multiply": {
        "multiply u8 RGB 720p, saturating": _multiply("uint8", HD),
        "multiply u8 RGB 720p, scale 1/255": _multiply("uint8", HD, scale=1 / 255),
        "multiply u8 RGB 720p by a mask, 1/255": _multiply("uint8", HD, (720, 1280, 1), scale=1 / 255),
        "multiply i16 512x512, scale 2^-15": _multiply("int16", (512, 512), scale=2**-15),
        "multiply f32 64x56x56": _multiply("float32", FEATURES),
        "multiply f32 64x56x56 by 64x1x1, relu": _multiply("float32", FEATURES, (64, 1, 1), relu=True),
        "multiply f16 64x56x56": _multiply("float16", FEATURES),
        "multiply quantized u8 56x56x144 by 1x1x144":
            _multiply("uint8", (56, 56, 144), (1, 1, 144), quantized=True),
        "multiply complex64 512x257": _multiply("complex64", (512, 257)),
    },
    "filter": {
        "antialiased bilinear u8 RGB 1080p → 224x224": _image(FULL_HD, (224, 224), antialias=True),
        "antialiased bicubic u8 RGB 375x500 → 224x224": _image(PHOTO, (224, 224), "bicubic", antialias=True),
        "antialiased lanczos u8 RGB 1080p → 480x854": _image(FULL_HD, (480, 854), "lanczos", antialias=True),
        "antialiased bilinear u8 RGB 16 new crops → 224x224": lambda maker: maker.crops(antialias=True),
        "bicubic f32 NCHW 3x256x256 → 512x512":
            _resize("float32", "NCHW", (1, 3, 256, 256), (512, 512), interpolation="bicubic"),
        "preprocess u8 RGB 1080p → f32 NCHW 640x640":
            lambda maker: Preprocess(maker.resize("uint8", "HWC", FULL_HD, (640, 640))),
    },
}
# fmt: on


def _preset(row: Row, like: str, only_peer: str | None = None) -> Row:
    def make(maker: Maker) -> Job:
        job = row.make(maker)
        if isinstance(job, Crops):
            return replace(job, whole=replace(job.whole, like=like))
        assert isinstance(job, Resize)
        return replace(job, like=like)

    return Row("preset", f"like {like}", f"like {like}: {row.name}", make, only_peer)


_PLAIN = [
    Row("filter" if family == "filter" else "core", family, name, make)
    for family, recipes in FAMILIES.items()
    for name, make in recipes.items()
]
_ANTIALIASED = [row for row in _PLAIN if row.name.startswith("antialiased")]
_OPENCV = [row for row in _PLAIN if row.name.startswith(("bilinear u8", "nearest u8"))]
ROWS = [
    *_PLAIN,
    *(_preset(row, like) for like in ("pillow13", "pillow12") for row in _ANTIALIASED),
    *(_preset(row, "opencv", only_peer="opencv") for row in _OPENCV),
]
