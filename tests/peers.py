"""Other libraries' calls behind one signature, and the seeded shapes on which they are compared with ours."""

import numpy as np

ROUND_FACTORS = [0.25, 1 / 3, 0.5, 0.7, 1, 1.01, 1.5, 2, 2.05, 3]


def uniform(rng, shape, dtype):
    """Floats from 0 to 1, and integers over their range; half of int32's, where Pillow's sums overflow."""
    if np.dtype(dtype).kind == "f":
        return rng.random(shape).astype(dtype)
    low, high = (-(2**30), 2**30) if dtype == "int32" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return rng.integers(low, high, shape, dtype, endpoint=True)


def _sides(rng):
    """A fifth are strips, long enough for a float32 coordinate to lose its low bits."""
    if rng.random() < 0.2:
        return rng.permutation([rng.integers(1, 9), rng.integers(500, 4000)])
    return rng.integers(1, rng.choice([6, 30, 200]), 2)


def sized(rng):
    """An input's size, and resize's `size`. Whole ratios have code of their own in most libraries."""
    before = _sides(rng)
    after = (
        rng.integers(1, 2 * before + 1)
        if before.max() >= 500
        else rng.integers(1, rng.choice([6, 30, 200]), 2)
    )
    if rng.random() < 0.25 and before.max() < 500:
        before, after = rng.permutation([before, before * rng.integers(1, 5, rng.integers(1, 3))])
    return tuple(before.tolist()), {"size": tuple(after.tolist())}


def scaled(rng):
    """An input's size, and resize's `factor`."""
    while True:
        before, count = _sides(rng), rng.integers(1, 3)
        factor = (
            rng.choice(ROUND_FACTORS, count) if rng.random() < 0.5 else np.exp(rng.uniform(-2, 1.2, count))
        )
        if (before * factor >= 1).all():
            return tuple(before.tolist()), {"factor": tuple(np.resize(factor, 2).tolist())}


def difference(ours, theirs):
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
    return np.abs(ours.astype(np.float64) - theirs).max()


def opencv(x, size=None, factor=(0, 0), *, interpolation, sampling=None):
    import cv2

    name = {"bilinear": "LINEAR", "bicubic": "CUBIC", "lanczos": "LANCZOS4"}.get(
        interpolation, interpolation.upper()
    )
    flag = getattr(cv2, f"INTER_{name}_EXACT" if sampling == "center" else f"INTER_{name}")
    return cv2.resize(x, size and size[::-1], fx=factor[1], fy=factor[0], interpolation=flag)


def pillow(x, size, *, interpolation):
    from PIL import Image

    resample = Image.Resampling["BOX" if interpolation == "area" else interpolation.upper()]
    return np.asarray(Image.fromarray(x).resize(size[::-1], resample))


def torch(x, size=None, factor=None, *, interpolation, sampling=None, align_corners=None, antialias=False):
    from torch import from_numpy
    from torch.nn.functional import interpolate

    mode = "nearest-exact" if sampling == "center" else interpolation
    batch = from_numpy(x)[None, None]
    return interpolate(batch, size, factor, mode, align_corners, antialias=antialias)[0, 0].numpy()


def onnx_resize(x, size, **attributes):
    """A Resize node under ONNX Runtime."""
    from onnx import helper
    from onnxruntime import InferenceSession

    feeds = {"x": x[None, None], "sizes": np.array([1, 1, *size])}
    x_info, sizes_info, y_info = (
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(like.dtype), None)
        for name, like in (feeds | {"y": x}).items()
    )
    node = helper.make_node("Resize", ["x", "", "", "sizes"], ["y"], **attributes)
    graph = helper.make_graph([node], "resize", [x_info, sizes_info], [y_info])
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 19)])
    return InferenceSession(model.SerializeToString()).run(None, feeds)[0][0, 0]


def litert_model(shape, dtype, size, operator, quant=(1, 0), **options):
    """The file of a model whose one node resizes an NHWC batch."""
    import flatbuffers
    from ai_edge_litert import schema_py_generated as schema

    def table(name, **fields):
        made = getattr(schema, f"{name}T")()
        for field, value in fields.items():
            assert hasattr(made, field), field
            setattr(made, field, value)
        return made

    def image(sides):
        made = table(
            "Tensor", shape=[1, *sides, shape[3]], type=getattr(schema.TensorType, dtype.name.upper())
        )
        if dtype.itemsize == 1:
            made.quantization = table("QuantizationParameters", scale=quant[:1], zeroPoint=quant[1:])
        return made

    kind = operator.title().replace("_", "") + "Options"
    code = getattr(schema.BuiltinOperator, operator)
    node = table("Operator", inputs=[0, 1], outputs=[2], builtinOptions=table(kind, **options))
    node.builtinOptionsType = getattr(schema.BuiltinOptions, kind)
    tensors = [
        image(shape[1:3]),
        table("Tensor", shape=[2], type=schema.TensorType.INT32, buffer=1),
        image(size),
    ]
    model = table(
        "Model",
        version=3,
        operatorCodes=[table("OperatorCode", builtinCode=code, deprecatedBuiltinCode=code)],
        subgraphs=[table("SubGraph", tensors=tensors, inputs=[0], outputs=[2], operators=[node])],
        buffers=[table("Buffer"), table("Buffer", data=np.array(size, np.int32).view(np.uint8))],
    )
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def litert_resize(x, size, operator, **options):
    """A one-node model under LiteRT's default interpreter."""
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(
        model_content=litert_model((1, *x.shape, 1), x.dtype, size, operator, **options)
    )
    interpreter.allocate_tensors()
    interpreter.set_tensor(0, x[None, :, :, None])
    interpreter.invoke()
    return interpreter.get_tensor(2)[0, :, :, 0]
