"""ONNX Runtime: a prepared session whose inputs and outputs are bound once."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import onnx
import onnxruntime as ort
from onnx.helper import make_node
from onnxruntime.capi import onnxruntime_pybind11_state as errors

from bench.arrays import Array, as_nchw, as_nhwc
from bench.jobs import Multiply, Pool, Preprocess, Resize, Unpool
from bench.peers import Form, Peer, Prepared

MODES = {"nearest": "nearest", "bilinear": "linear", "bicubic": "cubic"}


def _resize_node(job: Resize, output: str) -> onnx.NodeProto:
    options = {"coordinate_transformation_mode": "align_corners" if job.align_corners else "half_pixel"}
    if job.interpolation == "nearest":  # the rule that has a fast path
        options = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
    if job.antialias:
        options |= {"antialias": 1, "exclude_outside": 1, "cubic_coeff_a": -0.5}
    return make_node("Resize", ["x", "", "", "sizes"], [output], mode=MODES[job.interpolation], **options)


class OnnxRuntime(Peer):
    name = "ONNX Runtime"
    version = ort.__version__
    refusals = (RuntimeError, errors.NotImplemented, errors.InvalidGraph, errors.Fail)

    def __init__(self, threads: int) -> None:
        super().__init__(threads)
        ort.disable_telemetry_events()

    def _session(
        self,
        nodes: list[onnx.NodeProto],
        inputs: dict[str, Array],
        constants: dict[str, Array],
        arrange: Callable[[Array], Array] = np.asarray,
    ) -> Prepared:
        helper, outputs = onnx.helper, nodes[-1].output
        graph = helper.make_graph(
            nodes,
            "job",
            [
                helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
                for name, x in inputs.items()
            ],
            [helper.make_empty_tensor_value_info(name) for name in outputs],
            [onnx.numpy_helper.from_array(value, name) for name, value in constants.items()],
        )
        opsets = [helper.make_opsetid("", 19), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=9)
        options = ort.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = self.threads, 4
        session = ort.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
        binding = session.io_binding()
        for name, x in inputs.items():
            binding.bind_cpu_input(name, x)
        for name in outputs:
            binding.bind_output(name)

        def read(_: None) -> Array:
            return arrange(binding.copy_outputs_to_cpu()[0])

        return partial(session.run_with_iobinding, binding), read

    def resize(self, job: Resize) -> Iterator[Form]:
        layout = "NHWC" if job.layout.endswith("C") else "NCHW"
        x = as_nhwc(job.x, job.layout) if layout == "NHWC" else job.nchw
        if job.interpolation in MODES:
            sizes = np.array(x.shape)
            sizes[[layout.index("H"), layout.index("W")]] = job.size
            graph = [_resize_node(job, "y")], {"x": x}, {"sizes": sizes}
            yield Form.of("Resize", self._session, *graph, partial(as_nchw, layout=layout))

    def preprocess(self, job: Preprocess) -> Iterator[Form]:
        nodes = [
            _resize_node(job.resize, "small"),
            make_node("Transpose", ["small"], ["planes"], perm=[0, 3, 1, 2]),
            make_node("Cast", ["planes"], ["real"], to=onnx.TensorProto.FLOAT),
            make_node("Mul", ["real", "gain"], ["scaled"]),
            make_node("Add", ["scaled", "offset"], ["y"]),
        ]
        constants = {"sizes": np.array([1, *job.resize.size, 3]), "gain": job.gain, "offset": job.offset}
        yield Form.of("five nodes", self._session, nodes, {"x": job.resize.x[None]}, constants)

    def pool(self, job: Pool) -> Iterator[Form]:
        if job.layout == "NCHW":
            node = make_node("MaxPool", ["x"], ["y", "indices"][: 1 + job.indices], **_window(job))
            yield Form.of("MaxPool", self._session, [node], {"x": job.x}, {})

    def unpool(self, job: Unpool) -> Iterator[Form]:
        if job.layout == "NCHW":
            node = make_node("MaxUnpool", ["x", "indices", "shape"], ["y"], **_window(job.pool))
            inputs = {"x": job.values, "indices": job.indices.astype(np.int64)}
            yield Form.of("MaxUnpool", self._session, [node], inputs, {"shape": np.array(job.pool.x.shape)})

    def multiply(self, job: Multiply) -> Iterator[Form]:
        inputs = {"a": job.a, "b": job.b}
        if job.dtype.kind == "f" and job.scale == 1:
            nodes = [make_node("Mul", ["a", "b"], ["product"]), make_node("Relu", ["product"], ["y"])]
            yield Form.of("Mul", self._session, nodes[: 1 + job.relu], inputs, {})
        elif job.dtype.itemsize == 1:
            constants = {}
            for name, (scale, zero) in zip("aby", job.quants, strict=True):
                constants |= {
                    f"{name}_scale": np.array(scale, "f"),
                    f"{name}_zero": np.array(zero, job.dtype),
                }
            names = ["a", "a_scale", "a_zero", "b", "b_scale", "b_zero", "y_scale", "y_zero"]
            node = make_node("QLinearMul", names, ["y"], domain="com.microsoft")
            yield Form.of("QLinearMul", self._session, [node], inputs, constants)


def _window(job: Pool) -> dict[str, list[int]]:
    return {"kernel_shape": [job.window] * 2, "strides": [job.stride] * 2, "pads": [job.padding] * 4}
