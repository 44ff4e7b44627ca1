"""A test that mypy runs. Each `type: ignore` marks a mistake that it must find."""

from typing import Any, TypeAlias, assert_type

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image
from pyopencl.array import Array as Device

import pixlane as px

Host: TypeAlias = NDArray[Any]


def host_gives_host(x: NDArray[np.uint8], image: Image, info: px.TensorInfo) -> None:
    assert_type(px.resize(x, (2, 2), interpolation="area", out=x), Host)
    assert_type(px.resize(image, factor=0.5), Host)
    assert_type(px.upsample([[1, 2]]), Host)
    assert_type(px.max_unpool(x, x, (2, 3)), Host)
    assert_type(px.multiply(x, 1.5, activation="relu", dtype="float32"), Host)
    assert_type(px.complex_multiply(1j, x), Host)
    assert_type(px.preprocess([image, image], [8, 8], mean=(0.5, 0.4, 0.3)), Host)
    assert_type(px.Resize(info, (2, 2))(image), Host)
    assert_type(px.Preprocess([info], (2, 2))([x]), Host)
    assert_type(px.resize_argmax(x, (2, 2), layout="CHW", box=(0, 0, 1.5, 1), dtype="int64"), Host)
    assert_type(px.ResizeThreshold(info, (2, 2), 0.5)(x, within=[[0, 0, 1, 1]]), Host)
    assert_type(px.overlay(image, x, [(0, 0, 0), (9, 9, 9)], alpha=[0, 0.5]), Host)


def device_gives_device(x: Device, info: px.TensorInfo) -> None:
    assert_type(px.resize(x, (2, 2), out=x), Device)
    assert_type(px.upsample(px.to_device([[1]])), Device)
    assert_type(px.to_host(x), Host)
    assert_type(px.max_pool(x, 2), Device)
    assert_type(px.max_unpool(x, x, 2), Device)
    assert_type(px.multiply(1.5, x), Device)
    assert_type(px.complex_multiply(x, x), Device)
    assert_type(px.preprocess([x, x], (8, 8)), Device)
    assert_type(px.Multiply(info, info)(x, x), Device)
    assert_type(px.ResizeArgmax(info, (2, 2))(x, box=[0, 0, 1, 1]), Device)
    assert_type(px.resize_threshold(x, (2, 2), merge=True), Device)
    assert_type(px.overlay(x, x, [[0]], out=x), Device)


def transforms_serve_both(x: NDArray[np.uint8], y: Device, info: px.TensorInfo) -> None:
    lines = px.Transform.from_quads([[(0, 0), (9, 1), (9, 4), (0, 3)]], (2, 2), px.Fit("letterbox"))
    assert_type(px.Transform.from_matrix(lines.matrix, inverse=True).inverse(), px.Transform)
    assert_type(lines.points_to_input([[(0, 1)]]), NDArray[np.floating[Any]])
    assert_type(px.warp(x, (2, 2), lines, border_value=(1, 2, 3)), Host)
    assert_type(px.warp(y, (2, 2), px.Transform.from_maps(x, x), out=y), Device)
    assert_type(px.Warp(info, (2, 2), border="replicate")(y, lines), Device)
    assert_type(px.preprocess([x], (2, 2), transform=lines, border="replicate"), Host)
    px.warp(x, (2, 2), lines.matrix)  # type: ignore[arg-type]
    px.warp(x, (2, 2), lines, interpolation="area")  # type: ignore[arg-type]


def indices_make_a_pair(x: NDArray[np.float32], y: Device, info: px.TensorInfo, either: bool) -> None:
    assert_type(px.max_pool(x, 2, stride=1), Host)
    assert_type(px.max_pool(x, 2, return_indices=True, out=(x, x)), tuple[Host, Host])
    assert_type(px.max_pool(y, 2, return_indices=True), tuple[Device, Device])
    assert_type(px.max_pool(x, 2, return_indices=either), Host | tuple[Host, Host])
    assert_type(px.MaxPool(info, 2)(x), Host)
    assert_type(px.MaxPool(info, 2, return_indices=True)(x), tuple[Host, Host])
    assert_type(px.MaxPool(info, 2, return_indices=True)(y), tuple[Device, Device])
    assert_type(px.MaxPool(info, 2, return_indices=either)(x), Host | tuple[Host, Host])


def mistakes(x: NDArray[np.uint8]) -> None:
    px.resize(x, (2, 2), interpolation="cubic")  # type: ignore[arg-type]
    px.resize(None, (2, 2))  # type: ignore[type-var]
    px.max_pool(x, 2, indexing="keras")  # type: ignore[call-overload]
    px.multiply(x, x, rounding="up")  # type: ignore[arg-type]
    px.preprocess(x, (2, 2), fit="pad")  # type: ignore[arg-type]
    px.resize_argmax(x, (2, 2))  # type: ignore[call-arg]
