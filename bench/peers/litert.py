"""LiteRT with XNNPACK: a one-node model. Only `invoke` is timed, with the data already in its buffers."""

from collections.abc import Callable, Iterator
from importlib.metadata import version
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter

from bench.arrays import Array, as_nchw, as_nhwc
from bench.jobs import Multiply, Pool, Resize
from bench.peers import Form, Peer, Prepared

Quant = tuple[float, int]


def _table(name: str, **fields: Any) -> Any:
    table = getattr(schema, f"{name}T")()
    vars(table).update(fields)
    return table


def _tensor(x: Array, quant: Quant, buffer: int = 0) -> Any:
    tensor = _table(
        "Tensor", shape=x.shape, type=getattr(schema.TensorType, x.dtype.name.upper()), buffer=buffer
    )
    if x.dtype.kind in "iu" and x.itemsize < 4:
        tensor.quantization = _table("QuantizationParameters", scale=[quant[0]], zeroPoint=[quant[1]])
    return tensor


def _model(
    operator: str, options: Any, tensors: list[Any], input_count: int, constant: Array | None
) -> bytes:
    """`tensors` holds the inputs, then the constant if there is one, then the output."""
    *operands, output = range(len(tensors))
    kind = getattr(schema.BuiltinOptions, type(options).__name__.removesuffix("T"))
    node = _table(
        "Operator", inputs=operands, outputs=[output], builtinOptionsType=kind, builtinOptions=options
    )
    code = getattr(schema.BuiltinOperator, operator)
    graph = _table(
        "SubGraph", tensors=tensors, inputs=operands[:input_count], outputs=[output], operators=[node]
    )
    model = _table(
        "Model",
        version=3,
        operatorCodes=[_table("OperatorCode", builtinCode=code, deprecatedBuiltinCode=code)],
        subgraphs=[graph],
        buffers=[
            _table("Buffer"),
            _table("Buffer", data=None if constant is None else constant.view(np.uint8)),
        ],
    )
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


class LiteRT(Peer):
    name = "LiteRT"
    version = version("ai-edge-litert")
    refusals = (RuntimeError, ValueError)

    def _interpreter(self, model: bytes, inputs: list[Array], arrange: Callable[[Array], Array]) -> Prepared:
        interpreter = Interpreter(model_content=model, num_threads=self.threads)
        interpreter.allocate_tensors()
        for index, x in enumerate(inputs):
            interpreter.set_tensor(index, x)
        output = interpreter.get_output_details()[0]["index"]
        return interpreter.invoke, lambda _: arrange(interpreter.get_tensor(output))

    def _spatial(self, job: Resize | Pool, operator: str, options: Any, size: Array | None = None) -> Form:
        """It knows only NHWC, so planes go in as a batch of one-channel images."""
        batch, channels, height, width = job.nchw.shape
        planar = not job.layout.endswith("C")
        x = job.x.reshape(-1, height, width, 1) if planar else as_nhwc(job.x, job.layout)
        result = np.empty((len(x), *job.expected.shape[2:], x.shape[3]), x.dtype)

        def arrange(y: Array) -> Array:
            return y.reshape(batch, channels, *y.shape[1:3]) if planar else as_nchw(y, "NHWC")

        constants = [] if size is None else [_tensor(size, (1, 0), buffer=1)]
        model = _model(operator, options, [_tensor(x, (1, 0)), *constants, _tensor(result, (1, 0))], 1, size)
        return Form.of(operator, self._interpreter, model, [x], arrange)

    def _window(
        self, job: Resize | Pool, operator: str, window: tuple[int, int], stride: tuple[int, int]
    ) -> Form:
        sides = dict(zip(["filterHeight", "filterWidth", "strideH", "strideW"], window + stride, strict=True))
        return self._spatial(job, operator, _table("Pool2DOptions", padding=schema.Padding.VALID, **sides))

    def resize(self, job: Resize) -> Iterator[Form]:
        size = np.array(job.size, np.int32)
        if job.interpolation == "bilinear" and not job.antialias:
            rule = {"alignCorners": job.align_corners, "halfPixelCenters": not job.align_corners}
            yield self._spatial(job, "RESIZE_BILINEAR", _table("ResizeBilinearOptions", **rule), size)
        elif job.interpolation == "nearest":
            yield self._spatial(job, "RESIZE_NEAREST_NEIGHBOR", _table("ResizeNearestNeighborOptions"), size)
        elif job.interpolation == "area" and (box := job.whole_shrink):
            yield self._window(job, "AVERAGE_POOL_2D", box, box)

    def pool(self, job: Pool) -> Iterator[Form]:
        if not job.indices and not job.padding:
            yield self._window(job, "MAX_POOL_2D", (job.window,) * 2, (job.stride,) * 2)

    def multiply(self, job: Multiply) -> Iterator[Form]:
        if job.dtype.kind in "iu" or job.scale == 1:
            activation = getattr(schema.ActivationFunctionType, "RELU" if job.relu else "NONE")
            tensors = [_tensor(x, quant) for x, quant in zip([job.a, job.b, job.a], job.quants, strict=True)]
            model = _model("MUL", _table("MulOptions", fusedActivationFunction=activation), tensors, 2, None)
            yield Form.of("MUL", self._interpreter, model, job.inputs, job.arrange)
