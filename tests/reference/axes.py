"""Layouts. The reference works in NCHW, and converts on the way in and out."""

import numpy as np


def pair(value):
    return tuple(value) if isinstance(value, tuple | list) else (value, value)


def default_layout(x, layout):
    return layout or {2: "HW", 3: "HWC"}[x.ndim]


def to_nchw(x, layout):
    missing = "".join(axis for axis in "NC" if axis not in layout)
    return x[(None,) * len(missing)].transpose([(missing + layout).index(axis) for axis in "NCHW"])


def from_nchw(x, layout):
    missing = "".join(axis for axis in "NC" if axis not in layout)
    return np.squeeze(
        x.transpose(["NCHW".index(axis) for axis in missing + layout]), tuple(range(len(missing)))
    )
