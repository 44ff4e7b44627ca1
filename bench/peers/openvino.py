"""OpenVINO: a compiled model that reads the inputs in place and keeps its output buffer."""

import sys
from collections.abc import Callable, Iterator

import numpy as np

from bench.arrays import Array, as_nchw, as_nhwc
from bench.jobs import Multiply, Pool, Preprocess, Resize
from bench.peers import Form, Peer, Prepared

# Importing openvino also imports its model converter, which sends telemetry. It does without if that fails.
sys.modules["openvino.tools.ovc"] = None

import openvino as ov  # noqa: E402
import openvino.opset13 as ops  # noqa: E402

Graph = Callable[..., ov.Node]

MODES = {"nearest": "nearest", "bilinear": "linear_onnx", "bicubic": "cubic"}
TO_NCHW, TO_NHWC = np.array([0, 3, 1, 2]), np.array([0, 2, 3, 1])


def _interpolate(job: Resize, x: ov.Node, axes: tuple[int, int] = (2, 3)) -> ov.Node:
    return ops.interpolate(
        x,
        np.array(job.size),
        MODES[job.interpolation],
        "sizes",
        coordinate_transformation_mode="align_corners" if job.align_corners else "half_pixel",
        nearest_mode="round_prefer_ceil",
        axes=np.array(axes),
    )


class OpenVino(Peer):
    name = "OpenVINO"
    version = ov.__version__.partition("-")[0]
    refusals = (RuntimeError,)

    def __init__(self, threads: int) -> None:
        self.core = ov.Core()
        self.config = {
            "INFERENCE_NUM_THREADS": threads,
            "PERFORMANCE_HINT": "LATENCY",
            "INFERENCE_PRECISION_HINT": "f32",  # not bfloat16, where the CPU has it
            "ENABLE_CPU_PINNING": False,  # it would pin the thread that everyone else runs on
        }

    def _compile(self, graph: Graph, *inputs: Array, layout: str | None = None) -> Prepared:
        parameters = [ops.parameter(x.shape, x.dtype) for x in inputs]
        model = ov.Model(graph(*parameters).outputs(), parameters)
        request = self.core.compile_model(model, "CPU", self.config).create_infer_request()
        for index, x in enumerate(inputs):
            request.set_input_tensor(index, ov.Tensor(x, shared_memory=True))

        def read(_: object) -> Array:
            result = request.get_output_tensor(0).data
            return as_nchw(result, layout) if layout else result

        return lambda: request.infer(share_outputs=True), read

    def _in_layout(self, label: str, graph: Graph, job: Resize | Pool) -> Form:
        """Run an NCHW graph on the job's data. The compiler turns the transposes into a memory format."""
        if not job.layout.endswith("C"):
            return Form.of(label, self._compile, graph, job.nchw)

        def between_transposes(x: ov.Node) -> ov.Node:
            return ops.transpose(graph(ops.transpose(x, TO_NCHW)).output(0), TO_NHWC)

        return Form.of(label, self._compile, between_transposes, as_nhwc(job.x, job.layout), layout="NHWC")

    def resize(self, job: Resize) -> Iterator[Form]:
        # Its antialiased modes are left out: they compile for seconds, then run 10 times slower than Pillow.
        if job.interpolation in MODES and not job.antialias:
            yield self._in_layout("Interpolate", lambda x: _interpolate(job, x), job)
            if job.layout.endswith("C"):
                image = as_nhwc(job.x, job.layout)
                yield Form.of(
                    "axes 1, 2", self._compile, lambda x: _interpolate(job, x, (1, 2)), image, layout="NHWC"
                )
        elif job.interpolation == "area" and (box := job.whole_shrink):
            yield self._in_layout("AvgPool", lambda x: ops.avg_pool(x, box, [0, 0], [0, 0], box, True), job)

    def preprocess(self, job: Preprocess) -> Iterator[Form]:
        def graph(image: ov.Node) -> ov.Node:
            small = _interpolate(job.resize, ops.transpose(image, TO_NCHW))
            return ops.add(ops.multiply(ops.convert(small, "f32"), job.gain), job.offset)

        yield Form.of("one graph", self._compile, graph, job.resize.x[None])

    def pool(self, job: Pool) -> Iterator[Form]:
        def graph(x: ov.Node) -> ov.Node:
            pads = [job.padding] * 2
            node = ops.max_pool(
                x, [job.stride] * 2, [1, 1], pads, pads, [job.window] * 2, index_element_type="i32"
            )
            return node if job.indices else ops.convert(node.output(0), job.dtype)

        if job.layout == "NCHW" or not job.indices:
            yield self._in_layout("MaxPool", graph, job)

    def multiply(self, job: Multiply) -> Iterator[Form]:
        def real(a: ov.Node, b: ov.Node) -> ov.Node:
            product = ops.multiply(a, b)
            return ops.relu(product) if job.relu else product

        def integer(a: ov.Node, b: ov.Node) -> ov.Node:
            (a_scale, a_zero), (b_scale, b_zero), (scale, zero) = job.quants
            a = ops.subtract(ops.convert(a, "f32"), np.float32(a_zero))
            b = ops.subtract(ops.convert(b, "f32"), np.float32(b_zero))
            product = ops.multiply(a, ops.multiply(b, np.float32(a_scale * b_scale / scale)))
            rounded, limits = (ops.round(ops.add(product, np.float32(zero))), np.iinfo(job.dtype))
            return ops.convert(ops.clamp(rounded, limits.min, limits.max), job.dtype)

        if job.dtype.kind in "iu":
            yield Form.of("fused through float32", self._compile, integer, job.a, job.b)
        elif job.dtype.kind == "f" and job.scale == 1:
            yield Form.of("Multiply", self._compile, real, job.a, job.b)
