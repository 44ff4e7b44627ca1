"""The jobs that are modelled, in groups that each get a geometric mean."""

from collections.abc import Callable

from bench import encode, hdr, outputs, sources, warps
from bench.arrays import Pair
from bench.jobs import Maker
from bench.neon.calls import Calls
from bench.rows import ROWS, Recipe

_RACE = {row.name: row.make for row in ROWS}
_PIXELS = {1: "grey", 2: "uv", 3: "rgb", 4: "rgba"}


def _bilinear(source: Pair, channels: int, size: Pair) -> Recipe:
    return lambda maker: maker.resize("uint8", "HWC", (*source, channels), size)


def _source(make: Callable[..., sources.Row], *arguments: object) -> Recipe:
    def recipe(_: Maker) -> Calls:
        row = make(*arguments)
        return Calls(row.ours, [row.rival])

    return recipe


def _warp(make: Callable[[warps.Sizes], warps.Row]) -> Recipe:
    def recipe(_: Maker) -> Calls:
        row = make(warps.Sizes())
        return Calls(row.ours, row.forms)

    return recipe


def _output(make: Callable[[Maker], outputs.Row], form: str | None = None) -> Recipe:
    def recipe(maker: Maker) -> Calls:
        row = make(maker)
        return Calls(row.ours[form or next(iter(row.ours))], [row.peer])

    return recipe


def _video(make: Callable[[Pair], encode.Row]) -> Recipe:
    def recipe(_: Maker) -> Calls:
        row = make(encode.FULL_HD)
        return Calls(row.ours, [row.peer])

    return recipe


def _argmax(maker: Maker) -> outputs.Row:
    return outputs.argmax_row("", outputs.smooth(maker.rng, 19, 128, 256))


def _overlay(maker: Maker) -> outputs.Row:
    labels = outputs.running_maximum(outputs.smooth(maker.rng, 19, 128, 256))
    return outputs.overlay_row("", maker.rng, labels)


_FULL_HD = (1080, 1920)
# Ratios with no short period, then whole and simple ones that the main group lacks.
_OTHER_SIZES = [
    ((720, 1280), (416, 416), (1, 2, 3, 4)),
    ((481, 643), (397, 531), (1, 2, 3, 4)),
    ((227, 301), (389, 517), (1, 2, 3, 4)),
    ((1080, 1920), (224, 224), (1, 3)),
    ((1080, 1920), (342, 608), (1, 3)),
    ((720, 1280), (360, 640), (2, 3)),
    ((720, 1280), (480, 853), (3,)),
    ((1080, 1920), (360, 640), (1, 4)),
    ((240, 320), (480, 640), (1, 3)),
    ((120, 160), (480, 640), (1,)),
]

GROUPS: dict[str, dict[str, Recipe]] = {
    "main": {
        "rgb 1080p": _RACE["bilinear u8 RGB 1080p → 640x640"],
        "rgb photo": _RACE["bilinear u8 RGB 375x500 → 224x224"],
        "rgb up": _bilinear((360, 640), 3, (540, 960)),
        "grey 2:1": _bilinear((1080, 1920), 1, (540, 960)),
        "grey 3:2": _bilinear((1080, 1920), 1, (720, 1280)),
        "rgba 2:1": _bilinear((540, 1920), 4, (270, 960)),
        "rgba 3:2": _bilinear((540, 1920), 4, (360, 1280)),
        "i8 nhwc": _RACE["bilinear i8 NHWC 33x33x128 → 129x129"],
        "f32 nhwc": _RACE["bilinear f32 NHWC 33x33x256 → 65x65, align_corners"],
        "nearest": _RACE["nearest u8 RGB 1080p → 640x640"],
        "antialiased bilinear": _RACE["antialiased bilinear u8 RGB 1080p → 224x224"],
        "antialiased bicubic": _RACE["antialiased bicubic u8 RGB 375x500 → 224x224"],
        "area": _RACE["area u8 RGB 1080p → 360x640"],
        "preprocess": _RACE["preprocess u8 RGB 1080p → f32 NCHW 640x640"],
        "multiply u8": _RACE["multiply u8 RGB 720p, saturating"],
        "multiply quantized": _RACE["multiply quantized u8 56x56x144 by 1x1x144"],
        "multiply f16": _RACE["multiply f16 64x56x56"],
        "multiply relu": _RACE["multiply f32 64x56x56 by 64x1x1, relu"],
        "pool": _RACE["max pool 2x2 with indices f32 NHWC 180x240x64"],
        "unpool": _RACE["unpool 2x2 f32 NHWC → 180x240x64"],
    },
    "sizes": {
        "{} {}x{} → {}x{}".format(_PIXELS[channels], *source, *size): _bilinear(source, channels, size)
        for source, size, counts in _OTHER_SIZES
        for channels in counts
    },
    "frames": {
        "nv12 letterbox 640": _source(sources.letterbox, "nv12", _FULL_HD, 640),
        "nv12 letterbox 608": _source(sources.letterbox, "nv12", _FULL_HD, 608),
        "nv12 turned letterbox 608": _source(sources.letterbox, "nv12", _FULL_HD, 608, 90),
        "yuyv letterbox 608": _source(sources.letterbox, "yuyv", _FULL_HD, 608),
        "bgra letterbox 608": _source(sources.letterbox, "bgra", _FULL_HD, 608),
        "i420 720p → 320x320": _source(sources.stretch, "i420", (720, 1280), 320),
        "32 boxes of rgb": _source(sources.crops, "rgb", _FULL_HD, 32, 224),
        "8 boxes of nv12": _source(sources.crops, "nv12", _FULL_HD, 8, 224),
    },
    "warps": {name: _warp(make) for name, make in warps.JOBS.items()},
    "deep": {
        "p010 letterbox 640": _source(sources.letterbox, "p010", _FULL_HD, 640),
        "p010 letterbox 608": _source(sources.letterbox, "p010", _FULL_HD, 608),
        "pq letterbox 640": lambda _: Calls(hdr.letterbox("p010", "pq", _FULL_HD, 640)),
        "hlg letterbox 608": lambda _: Calls(hdr.letterbox("i010", "hlg", _FULL_HD, 608)),
    },
    "outputs": {
        "argmax f32 nchw": _output(_argmax, "NCHW float32"),
        "argmax i8 nhwc": _output(_argmax, "NHWC int8"),
        "threshold": _output(lambda maker: outputs.threshold_row(maker.rng)),
        "overlay": _output(_overlay),
    },
    "video": {
        "rgb to i420": _video(encode.from_rgb),
        "i420 to 720p": _video(encode.shrunk),
        "palette over i420": _video(encode.painted),
        "blend rgb": _video(encode.blended_rgb),
        "blend i420": _video(encode.blended_i420),
    },
}
JOBS = {name: recipe for group in GROUPS.values() for name, recipe in group.items()}


def select(words: list[str]) -> list[str]:
    """A word picks its group, else the job of that name, else the jobs whose names hold it."""
    chosen: set[str] = set()
    for word in words:
        picked = GROUPS.get(word) or ([word] if word in JOBS else [name for name in JOBS if word in name])
        if not picked:
            raise SystemExit(f"no job matches {word!r}: choose from {', '.join([*GROUPS, *JOBS])}")
        chosen.update(picked)
    return [name for name in JOBS if name in chosen]
