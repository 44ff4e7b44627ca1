"""The node tests of the onnx package: those that the interface can express pass, and the rest are listed."""

import functools
import importlib
from pathlib import Path

import numpy as np
import pytest

import pixlane as px

pytestmark = pytest.mark.peers

MANUAL = Path(__file__).parents[1] / "docs" / "matching.md"
NO_EQUIVALENT = {
    "a region of interest whose corners are pixel centres": [
        "resize_tf_crop_and_resize",
        "resize_tf_crop_and_resize_extrapolation_value",
        "resize_tf_crop_and_resize_axes_2_3",
        "resize_tf_crop_and_resize_axes_3_2",
    ],
    "other coordinate rules": [
        "resize_downsample_sizes_linear_pytorch_half_pixel",
        "resize_downsample_scales_linear_half_pixel_symmetric",
        "resize_upsample_scales_linear_half_pixel_symmetric",
    ],
    "other roundings for nearest": [
        "resize_upsample_sizes_nearest_floor_align_corners",
        "resize_upsample_sizes_nearest_round_prefer_ceil_asymmetric",
        "resize_upsample_sizes_nearest_ceil_half_pixel",
    ],
    "more than two spatial axes": [
        "maxpool_3d_default",
        "maxpool_3d_dilations",
        "maxpool_3d_dilations_use_ref_impl",
        "maxpool_3d_dilations_use_ref_impl_large",
        "maxunpool_export_4d",
    ],
    "dilation": ["maxpool_2d_dilations"],
    "column-major indices": ["maxpool_with_argmax_2d_precomputed_strides"],
    "indices that count in another shape than the output's": ["maxunpool_export_with_output_shape"],
    "arithmetic in uint32 and uint64": ["mul_uint32", "mul_uint64"],
}


class Inexpressible(Exception):
    pass


def need(condition):
    if not condition:
        raise Inexpressible


def spatial(values, axes):
    by_axis = dict(zip(axes, values, strict=True))
    return by_axis[2], by_axis[3]


def resize(
    X,
    roi=None,
    scales=None,
    sizes=None,
    *,
    mode,
    coordinate_transformation_mode="half_pixel",
    nearest_mode="round_prefer_floor",
    cubic_coeff_a=-0.75,
    exclude_outside=0,
    antialias=0,
    axes=range(4),
    keep_aspect_ratio_policy="stretch",
    extrapolation_value=0,
):
    rule, size = coordinate_transformation_mode, np.array(X.shape[2:])
    need(rule in ("half_pixel", "asymmetric", "align_corners"))
    if sizes is None:
        target = {"factor": spatial(scales, axes)}
    elif keep_aspect_ratio_policy == "stretch":
        target = {"size": spatial(sizes, axes)}
    else:
        pick = min if keep_aspect_ratio_policy == "not_larger" else max
        target = {"size": (size * pick(spatial(sizes, axes) / size) + 0.5).astype(int).tolist()}
    options = {
        "interpolation": {"linear": "bilinear", "cubic": "bicubic"}.get(mode, mode),
        "sampling": "center" if rule == "half_pixel" else "top_left",
        "align_corners": rule == "align_corners",
        "border": "exclude" if exclude_outside else "replicate",
        "antialias": bool(antialias),
        "cubic_a": cubic_coeff_a,
    }
    if (mode, rule, nearest_mode) == ("nearest", "half_pixel", "round_prefer_floor"):
        # Ties go down, as ours do in a mirror. A factor's grid is not symmetric, but these have no ties.
        flip = (..., slice(None, None, -1), slice(None, None, -1)) if "size" in target else ...
        return [px.resize(X[flip], **target, **options, layout="NCHW")[flip]]
    need(mode != "nearest" or nearest_mode == ("floor" if rule == "asymmetric" else "round_prefer_ceil"))
    return [px.resize(X, **target, **options, layout="NCHW")]


def upsample(X, scales, *, mode):
    need(mode == "nearest")
    return [px.upsample(X, scales[2:].astype(int).tolist(), layout="NCHW")]


def as_rows(x, kernel_shape, strides):
    """One spatial axis is an image of one row."""
    need(x.ndim <= 4)
    missing = [1] * (4 - x.ndim)
    return x.reshape(*x.shape[:2], *missing, *x.shape[2:]), missing + kernel_shape, missing + strides


def maxpool(x, *, kernel_shape, strides=None, pads=(0,) * 4, auto_pad=None, ceil_mode=0, **others):
    need(not others)
    image, window, stride = as_rows(x, kernel_shape, strides or [1] * len(kernel_shape))
    padding = list(zip(pads[:2], pads[2:], strict=True))
    if auto_pad:
        totals = [(n - 1) // s * s + k - n for n, k, s in zip(image.shape[2:], window, stride, strict=True)]
        padding = [(t // 2, t - t // 2)[:: 1 if auto_pad == "SAME_UPPER" else -1] for t in totals]
    options = {"stride": stride, "padding": padding, "ceil_mode": bool(ceil_mode), "indexing": "onnx"}
    results = px.max_pool(image, window, **options, layout="NCHW", return_indices=True)
    return [result[:, :, 0] if x.ndim == 3 else result for result in results]


def maxunpool(xT, xI, output_shape=None, *, kernel_shape, strides):
    need(output_shape is None)
    values, window, stride = as_rows(xT, kernel_shape, strides)
    result = px.max_unpool(
        values, xI.reshape(values.shape), window, stride=stride, layout="NCHW", indexing="onnx"
    )
    return [result[:, :, 0] if xT.ndim == 3 else result]


def mul(x, y):
    need(x.dtype not in (np.uint32, np.uint64))
    return [px.multiply(x, y, overflow="wrap")]


OPERATORS = {translate.__name__: translate for translate in (resize, upsample, maxpool, maxunpool, mul)}


@functools.cache
def node_cases():
    """Importing an operator's module registers its cases. The public loader builds every operator's."""
    for name in OPERATORS:
        importlib.import_module(f"onnx.backend.test.case.node.{name}")
    return importlib.import_module("onnx.backend.test.case.node")._NodeTestCases


def run(case):
    from onnx.helper import get_attribute_value

    node, (inputs, _) = case.model.graph.node[0], case.data_sets[0]
    values = {attribute.name: get_attribute_value(attribute) for attribute in node.attribute}
    attributes = {
        name: value.decode() if isinstance(value, bytes) else value for name, value in values.items()
    }
    return OPERATORS[node.op_type.lower()](
        **dict(zip(filter(None, node.input), inputs, strict=True)), **attributes
    )


def test_each_case_passes_or_is_listed():
    passed = 0
    for case in node_cases():
        listed = any(case.name.removeprefix("test_") in names for names in NO_EQUIVALENT.values())
        try:
            results = run(case)
        except Inexpressible:
            assert listed, case.name
            continue
        assert not listed, case.name
        for result, expected in zip(results, case.data_sets[0][1], strict=False):
            np.testing.assert_allclose(result, expected, rtol=1e-5, atol=1e-6, err_msg=case.name, strict=True)
        passed += 1
    assert f"{passed} of the {len(node_cases())} " in MANUAL.read_text("utf-8")
