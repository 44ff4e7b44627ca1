"""The settings of one of transformers' processors, read as transformers 5 reads them."""

from collections.abc import Mapping
from typing import Any

from .._core.arguments import LONGEST_SIDE, brief, choice, flag, is_sequence, pair, refusal, whole
from .._core.plans import Pair
from .config_values import mean_and_std, positive

NEAREST, LANCZOS, BILINEAR, BICUBIC, BOX = range(5)  # These are Pillow's numbers.
_TORCH_FILTERS = {LANCZOS: "lanczos", BILINEAR: "bilinear", BICUBIC: "bicubic"}
_PILLOW_FILTERS = {NEAREST: "nearest", **_TORCH_FILTERS, BOX: "area"}


class Settings(dict[str, Any]):
    """A config over its processor's defaults. Each method checks what it reads."""

    def __init__(self, owner: str, values: Mapping[str, Any]) -> None:
        super().__init__(values)
        self.owner = owner
        for key, allowed in (("data_format", "channels_first"), ("input_data_format", "channels_last")):
            if self[key] is not None:
                choice(key, self[key], [allowed])
        for key in ("crop_size", "pad_size"):  # transformers reads these even where they are switched off.
            if self[key] is not None:
                self.sides(key)

    def is_on(self, key: str) -> bool:
        """Null means off, whatever the default."""
        return self.get(key) is not None and flag(key, self[key])

    def require(self, **switches: bool) -> None:
        for key, wanted in switches.items():
            if self.is_on(key) != wanted:
                raise ValueError(refusal(key, f"{str(wanted).lower()} for {self.owner}", self[key]))

    def count(self, key: str, most: int = LONGEST_SIDE) -> int:
        return whole(key, self[key], most=most)

    def entries(self, key: str, *names: str, most: int = LONGEST_SIDE) -> tuple[int, ...]:
        """The numbers of a setting such as ``{"longest_edge": 1024}``, which must have just those names."""
        if not self.has_entries(key, *names):
            raise ValueError(refusal(key, f"a dict of {' and '.join(names)} for {self.owner}", self[key]))
        return tuple(whole(f"the {name} of {key}", self[key][name], most=most) for name in names)

    def has_entries(self, key: str, *names: str) -> bool:
        return isinstance(self[key], Mapping) and self[key].keys() == set(names)

    def sides(self, key: str) -> Pair:
        if not isinstance(self[key], Mapping):
            return pair(key, self[key], whole)
        height, width = self.entries(key, "height", "width")
        return height, width

    def shortest_edge(self) -> int | None:
        """Returns the shortest edge that `size` asks for, or None if it has another form.

        A bare number is a shortest edge, unless default_to_square makes it the side of a square.
        """
        if self.has_entries("size", "shortest_edge"):
            return self.entries("size", "shortest_edge")[0]
        if isinstance(self["size"], Mapping | list | tuple) or self.is_on("default_to_square"):
            return None
        return self.count("size")

    def fixed_size(self) -> Pair:
        if self.shortest_edge():
            raise ValueError(
                f"size {brief(self['size'])} keeps the aspect ratio in {self.owner}, so without "
                "do_center_crop the result has no fixed size"
            )
        return self.sides("size")

    def pixel_options(self, like: str) -> dict[str, Any]:
        """The filter and the normalisation, as keywords of `preprocess`."""
        filters = _PILLOW_FILTERS if like.startswith("pillow") else _TORCH_FILTERS
        if (number := whole("resample", self["resample"], 0)) not in filters:
            allowed = ", ".join(f"{known} ({name})" for known, name in filters.items())
            raise ValueError(refusal("resample", f"one of {allowed} with like={like!r}", self["resample"]))
        scale = positive("rescale_factor", self["rescale_factor"]) if self.is_on("do_rescale") else 1.0
        return {"interpolation": filters[number], "like": like, "scale": scale, **self._normalisation()}

    def _normalisation(self) -> dict[str, tuple[float, ...]]:
        """A model is taken for a colour one unless its config lists a single mean or std."""
        counts = {len(self[key]) for key in ("image_mean", "image_std") if is_sequence(self[key])}
        if not self.is_on("do_normalize"):
            channels = 1 if counts == {1} and not self.is_on("do_convert_rgb") else 3
            return {"mean": (0.0,) * channels, "std": (1.0,) * channels}
        if self.is_on("do_convert_rgb"):
            counts.add(3)
        if len(counts) > 1 or counts - {1, 3}:
            raise ValueError(
                "image_mean and image_std must both be for RGB, or both for grey without do_convert_rgb, got "
                f"{brief(self['image_mean'])} and {brief(self['image_std'])}"
            )
        return mean_and_std(self, "image_mean", "image_std", max(counts, default=3))
