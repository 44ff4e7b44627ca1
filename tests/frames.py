"""Pictures, stored in each of the ways that a `Frame` accepts."""

from dataclasses import dataclass, field, fields, replace

import numpy as np

import pixlane as px
from arrays import noise
from reference.frames import DEEP_STEPS, SUBSAMPLING, Picture

DEEP = list(DEEP_STEPS)
YUV = [name for name in SUBSAMPLING if name not in DEEP]
FORMATS = [*YUV, "rgb", "bgr", "rgba", "bgra", "gray"]  # of eight bits
ALL_FORMATS = FORMATS + DEEP
TURNS = [{"rotate": rotate, "mirror": mirror} for rotate in (0, 90, 180, 270) for mirror in (False, True)]
FILLER = 0xEE


@dataclass(eq=False, repr=False)
class Shot(Picture):
    """A picture, the data that holds it, and the keywords that describe the data."""

    data: object = None
    geometry: dict = field(default_factory=dict)

    @property
    def keywords(self):
        return {one.name: getattr(self, one.name) for one in fields(Picture)[1:]} | self.geometry

    def frame(self):
        return px.Frame(self.data, **self.keywords)

    def __repr__(self):
        shapes = [x.shape for x in self.data] if isinstance(self.data, tuple) else np.shape(self.data)
        return f"Frame({shapes}, **{self.keywords})"

    def planes_in_memory(self):
        first, *others = self.samples
        if self.format not in SUBSAMPLING:
            channels = dict(zip("rgb", self.samples, strict=False), a=~first)
            return (first if self.format == "gray" else np.dstack([channels[name] for name in self.format]),)
        others = others[::-1] if self.format in ("nv21", "yv12") else others
        if self.format in ("yuyv", "uyvy"):
            chroma = np.dstack(others).reshape(len(first), -1)
            luma = np.pad(first, [(0, 0), (0, first.shape[1] % 2)], constant_values=FILLER)
            return (np.dstack([luma, chroma] if self.format == "yuyv" else [chroma, luma]),)
        return (first, np.dstack(others)) if self.format.startswith(("nv", "p0")) else (first, *others)

    def as_planes(self):
        size, planes = self.samples[0].shape, self.planes_in_memory()
        return replace(self, data=planes, geometry={} if planes[0].shape[:2] == size else {"size": size})

    def as_flat(self, more_rows=0, more_bytes=0):
        """`more_bytes` must be even where a chroma plane has half of the stride. Deep formats get words."""
        size, planes = self.samples[0].shape, self.planes_in_memory()
        down, across = SUBSAMPLING.get(self.format, (1, 1))
        rows, stride = size[0] + more_rows, planes[0][0].size + more_bytes
        is_padded = more_rows or more_bytes
        stride += stride % across if is_padded and len(planes) > 1 else 0
        shapes = [(rows, stride)] + [
            (-(-rows // down), (stride if x.ndim == 3 else stride // across) if is_padded else x[0].size)
            for x in planes[1:]
        ]
        parts = [np.full(shape, FILLER, planes[0].dtype) for shape in shapes]
        for part, x in zip(parts, planes, strict=True):
            part[: len(x), : x[0].size] = x.reshape(len(x), -1)
        geometry = {"size": size} | ({"stored": (rows, stride * planes[0].itemsize)} if is_padded else {})
        return replace(self, data=np.concatenate(parts, None), geometry=geometry)

    def as_array(self, more_rows=0, more_columns=0):
        """One array, as OpenCV and picamera2 give. Planar formats are padded to even sides."""
        (height, width), (first, *others) = self.samples[0].shape, self.planes_in_memory()
        if others:
            down, across = SUBSAMPLING[self.format]
            more_rows += (height + more_rows) % down
            more_columns += (width + more_columns) % across
            data = self.as_flat(more_rows, more_columns).data.reshape(-1, width + more_columns)
        else:
            more_columns += more_columns % 2
            margins = [(0, more_rows), (0, more_columns), (0, 0)][: first.ndim]
            data = np.pad(first, margins, constant_values=FILLER)
        is_padded = more_rows or more_columns or first.shape[1] != width
        return replace(self, data=data, geometry={"size": (height, width)} if is_padded else {})


def shot(format, size, seed=0, **keywords):
    """Noise, as a tuple of planes."""
    spacing = SUBSAMPLING.get(format, (1, 1))
    chroma = [-(-n // step) for n, step in zip(size, spacing, strict=True)]
    shapes = [size] if format == "gray" else [size, chroma, chroma]
    dtype = np.uint16 if format in DEEP else np.uint8
    samples = [noise(shape, dtype, 3 * seed + at) for at, shape in enumerate(shapes)]
    if DEEP_STEPS.get(format) == 4:
        samples = [plane % 1024 for plane in samples]
    colour = {"matrix": "bt709", "color_range": "limited"} if format in SUBSAMPLING else {}
    return Shot(samples, format, **colour | keywords).as_planes()


def as_argument(x):
    """What a user would pass: each shot becomes a `Frame`."""
    if isinstance(x, list):
        return list(map(as_argument, x))
    return x.frame() if isinstance(x, Shot) else x
