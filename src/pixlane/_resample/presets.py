"""What each `like` fixes, and what its library lacks. Its arithmetic is in csrc/resample/presets.c."""

from .._core.arguments import brief, refusal
from .._core.dtypes import ARITHMETIC, DType, Family, family
from .._core.plans import Filter
from .filter import Request

WITHOUT_ANTIALIAS = ("nearest", "area")
# Which values a library has for each of these options depends on the option beside it.
_DECIDED_BY = {"sampling": "align_corners", "border": "antialias", "cubic_a": "antialias"}
_PILLOW_DTYPES = family("uint8 uint16 int32 float32")
_TORCH = ("torch", "torch_float")
_DTYPES = {
    None: ARITHMETIC,
    "opencv": family("uint8 uint16 int16 float32 float64"),
    "pillow12": _PILLOW_DTYPES,
    "pillow13": _PILLOW_DTYPES,
    "torch_float": family("uint8 float32"),
    "torch": family("uint8 float16 float32 float64"),
}
_FLOATS = family("float16 float32 float64")
_TORCH_ANTIALIASED = family("uint8 float32 float64")


def filtered_dtypes(chosen: Filter) -> Family:
    if chosen.like == "torch" and chosen.antialias:
        return _TORCH_ANTIALIASED
    return _FLOATS if (chosen.like, chosen.interpolation) == ("torch", "area") else _DTYPES[chosen.like]


def heeds_factor(chosen: Filter, dtype: DType, n: int, m: int) -> bool:
    """Whether a factor sets the ratio along an axis. torch mostly skips one that keeps its length."""
    if chosen.like != "torch" or chosen.interpolation == "nearest":
        return True
    plain_cubic = chosen.interpolation == "bicubic" and not chosen.antialias and dtype.kind == "f"
    return chosen.interpolation != "area" and (m != n or plain_cubic)


def _is_pillow(like: str | None) -> bool:
    return like in ("pillow12", "pillow13")


def rounds_lengths(like: str | None) -> bool:
    """Whether the library rounds the length that a factor gives. The others floor it."""
    return like == "opencv"


def can_antialias(request: Request) -> bool:
    return request.like != "opencv" and request.interpolation not in WITHOUT_ANTIALIAS


def check_factor(chosen: Filter, factor: object) -> None:
    if _is_pillow(chosen.like):
        raise ValueError(f"like needs size with Pillow, which has no factor, got factor={brief(factor)}")


def check_takes_boxes(chosen: Filter) -> None:
    if not _is_pillow(chosen.like):
        raise ValueError(
            f"box needs like=None or a Pillow preset, since no other has one, got like={chosen.like!r}"
        )


def choose_filter(request: Request) -> Filter:
    if request.like is None:
        return request.with_defaults()
    asked, request = request.like, request._replace(like="pillow13") if request.like == "pillow" else request
    allowed = _allowed(request)
    for name, values in allowed.items():
        if (given := getattr(request, name)) is not None and given not in values:
            context = f"with like={asked!r} and interpolation={request.interpolation!r}"
            if len(allowed.get(decider := _DECIDED_BY.get(name, ""), ())) > 1 and len(values) == 1:
                context += f" and {decider}={bool(getattr(request, decider))}"
            raise ValueError(refusal(name, f"{' or '.join(map(repr, values))} {context}", given))
    defaults = {name: values[0] for name, values in allowed.items() if getattr(request, name) is None}
    return request._replace(**defaults).with_defaults()  # type: ignore[arg-type]


def _allowed(request: Request) -> dict[str, tuple[object, ...]]:
    """The values that the library has for each option, its default first."""
    interpolation, pillow, torch = request.interpolation, _is_pillow(request.like), request.like in _TORCH
    if interpolation in WITHOUT_ANTIALIAS:
        return {
            "sampling": ("top_left", "center") if interpolation == "nearest" and not pillow else ("center",),
            "align_corners": (False,),
            "antialias": (False, True) if pillow else (False,),
            "border": ("replicate", "exclude"),
        }
    antialias = (True,) if pillow or (torch and interpolation == "lanczos") else (False, True)[: 1 + torch]
    widens = antialias[0] if request.antialias is None else request.antialias
    return {
        "antialias": antialias,
        "align_corners": (False, True) if torch and interpolation != "lanczos" else (False,),
        "sampling": ("top_left",) if request.align_corners else ("center",),
        "border": ("exclude",) if widens else ("replicate",),
        "cubic_a": (-0.5,) if widens else (-0.75,),
    }
