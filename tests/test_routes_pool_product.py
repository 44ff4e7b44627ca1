"""Which kernel each job of pooling or multiplying gets. Every kernel that is listed must be among them."""

import numpy as np
import pytest

import pixlane as px
from arrays import noise
from jobs import KERNEL_TABLES, OPERATORS, Job, cpu_settings, unpooling
from pixlane import _native
from pixlane._core.settings import use_isa

pytestmark = pytest.mark.cpu_only

PLANE, RGB, DEEP = ((20, 70), "HW"), ((20, 70, 3), "HWC"), ((6, 7, 40), "HWC")
SMALL_PLANES = (2, 40, 8, 8), "NCHW"
Q = px.Quant(0.1, 3)


def pool(tensor, dtype, window, **options):
    return Job("max_pool", noise(tensor[0], dtype), window=window, layout=tensor[1], **options)


def unpool(tensor, dtype, window, **options):
    return unpooling(noise(tensor[0], "f4"), dtype, window=window, layout=tensor[1], **options)


def product(a, b=None, b_shape=(3, 64), **options):
    function = "complex_multiply" if np.dtype(a).kind == "c" else "multiply"
    return Job(function, noise((3, 64), a), noise(b_shape, b or a, 1), **options)


# The job, its route, and its route with Arm's float16 arithmetic if that is another.
ROUTES = [
    (pool(PLANE, "u1", 2, stride=1), "pool_flat"),
    (pool(((20, 20), "HW"), "f4", 3, stride=1), "pool_flat"),
    (pool(RGB, "f4", 3, stride=1, padding=1, return_indices=True), "pool_flat"),
    (pool(PLANE, "f4", 2), "pool_halving"),
    (pool(PLANE, "u1", 3, stride=2, padding=1, return_indices=True), "pool_halving"),
    (pool(DEEP, "f4", 2), "pool_pixels"),
    (pool(DEEP, "i1", 3, stride=2, return_indices=True), "pool_pixels"),
    (pool(RGB, "u1", 2), "pool_separable"),
    (pool(DEEP, "f2", 2), "pool_separable"),
    (pool(RGB, "u1", 2, return_indices=True), "pool_phases"),
    (pool(PLANE, "f2", 3, return_indices=True), "pool_phases"),
    (pool(PLANE, "u1", 3, stride=1, padding=1), "pool_separable"),
    (pool(RGB, "f4", 15, stride=1, padding=7), "pool_separable"),
    (pool(PLANE, "f8", 2), "pool_separable"),
    (pool(RGB, "u1", (20, 70)), "pool_global"),
    (pool(SMALL_PLANES, "f4", 8), "pool_global"),
    (pool(SMALL_PLANES, "u1", 8), "pool_global_across_planes"),
    (pool(RGB, "f4", 9, stride=1, return_indices=True), "pool_ranked"),
    (pool(PLANE, "i4", 2, return_indices=True), "pool_ranked"),
    (pool(PLANE, "f8", 2, return_indices=True), "pool_ranked"),
    (pool(SMALL_PLANES, "f4", 3, stride=1, padding=1, return_indices=True), "pool_flat_across_planes"),
    (pool(SMALL_PLANES, "u1", 2, return_indices=True), "pool_pixels_across_planes"),
    (pool(SMALL_PLANES, "f4", 5, stride=1, padding=2), "pool_separable_across_planes"),
    (pool(SMALL_PLANES, "f4", 7, stride=1, return_indices=True), "pool_ranked_across_planes"),
    (pool(((9, 9, 64), "HWC"), "f4", 9, return_indices=True), "pool_pixels"),
    (unpool(PLANE, "f4", 2), "unpool_doubling"),
    (unpool(DEEP, "f4", 2), "unpool_pixels"),
    (unpool(RGB, "u1", 2), "unpool_phases"),
    (unpool(PLANE, "f4", 3, stride=2, padding=1), "unpool_scatter"),
    (unpool(PLANE, "f8", 2), "unpool_scatter"),
    (unpool(PLANE, "f4", (2, 66)), "unpool_scalar"),
    (unpool(SMALL_PLANES, "f4", 2), "unpool_pixels_across_planes"),
    (unpool(SMALL_PLANES, "f4", 3, stride=2), "unpool_scatter_across_planes"),
    (unpool(((32, 2, 70), "CHW"), "f4", (2, 66), stride=2), "unpool_across_planes_scalar"),
    (product("u1", scale=1 / 4), "exact"),
    (product("u1", "i2"), "exact"),
    (product("u1"), "bytes_saturated"),
    (product("u1", b_shape=()), "bytes_saturated_runs"),
    (product("u1", scale=1 / 255), "bytes_over_255"),
    (Job("multiply", noise((9, 20, 3), "u1"), noise((9, 20, 1), "u1"), scale=1 / 255), "bytes_over_255_runs"),
    (product("i2", scale=2**-15, rounding="nearest_up"), "q15_ties_up"),
    (product("i2", b_shape=(3, 1), scale=2**-15, rounding="nearest_up"), "q15_ties_up_runs"),
    (product("i2", scale=2**-15), "q15_ties_even"),
    (product("i2", b_shape=(3, 1), scale=2**-15), "q15_ties_even_runs"),
    (product("i4"), "exact_int32"),
    (product("i4", scale=1 / 4), "exact_scalar"),
    (product("i1", quant=(Q, Q), out_quant=Q), "quantized"),
    (product("f2"), "float_fused", "fp16"),
    (product("f2", b_shape=(3, 1)), "float_runs", "fp16_runs"),
    (product("f2", activation="relu"), "float_fused"),
    (product("u1", "f4", dtype="u1"), "float_fused"),
    (product("f4"), "float_plain"),
    (product("f4", activation="relu"), "float_at_least"),
    (product("f4", b_shape=(3, 1), scale=0.3), "float_runs"),
    (product("f4", b_shape=()), "float_plain_runs"),
    (Job("multiply", noise((3, 1), "f4"), noise((3, 64), "f4")), "float_plain_runs"),
    (product("f4", b_shape=(3, 1), activation="relu"), "float_at_least_runs"),
    (product("f4", scale=0.3, activation="gelu"), "float_blocks"),
    (product("u1", "f2", dtype="f4"), "float_blocks"),
    (product("u1", "f2", dtype="f4", activation="relu"), "float_blocks"),
    (product("f8", scale=0.3), "double"),
    (product("f8", activation="relu"), "double_scalar"),
    (product("f8", "f4"), "double_scalar"),
    (product("c8"), "complex"),
    (product("c8", b_shape=(3, 1)), "complex_runs"),
    (product("c16"), "complex_double"),
    (product("c16", conjugate=True), "complex_double"),
    (product("c16", "c8"), "complex_scalar"),
]
# Over 2^32 pixels, in rows that share their memory.
VAST = Job(
    "max_pool",
    np.lib.stride_tricks.sliding_window_view(noise((140_000,), "f4").round(), 70_000),
    window=(20, 30),
    stride=(30_000, 20_000),
    return_indices=True,
    indexing="torch",
)


def expected_name(isa, masked, route, with_fp16=None):
    if route.endswith("_scalar"):
        return f"{route}_portable"
    has_fp16 = "fp16" in _native.features(isa) and "fp16" not in masked
    return f"{with_fp16 if with_fp16 and has_fp16 else route}_{isa}"


@pytest.mark.parametrize(("isa", "masked"), KERNEL_TABLES)
def test_each_job_takes_its_route_and_is_right(isa, masked):
    with cpu_settings():
        use_isa(isa, masked)
        for job, *route in ROUTES:
            assert job.operator().kernel == expected_name(isa, masked, *route), job
            job.check()


@pytest.mark.parametrize("function", ["max_pool", "max_unpool", "multiply", "complex_multiply"])
def test_the_kernels_listed_are_those_reached(function):
    reached = set()
    for isa in px.info()["isas"]:
        with cpu_settings(isa):
            reached |= {job.operator().kernel for job, *_ in [*ROUTES, [VAST]] if job.function == function}
    listed = [name for name in OPERATORS[function].available_kernels() if not name.endswith("_opencl")]
    assert sorted(listed) == sorted(reached)


def test_a_vast_image_is_ranked_by_the_scalar_kernel():
    assert VAST.operator().kernel == "pool_ranked_scalar_portable"
    (x,), (values, indices) = VAST.arrays, VAST.run()
    for i, j in np.ndindex(3, 4):
        top, left = 30_000 * i, 20_000 * j
        row, column = divmod(int(x[top : top + 20, left : left + 30].argmax()), 30)
        assert (values[i, j], indices[i, j]) == (
            x[top + row, left + column],
            (top + row) * 70_000 + left + column,
        )


def test_a_batch_of_small_planes_too_large_to_copy_at_once_keeps_its_numbering():
    x = noise((23, 128, 30, 32), "f4")
    options = {"window": 2, "layout": "NCHW", "indexing": "onnx"}
    pooling = Job("max_pool", x, return_indices=True, **options)
    values, indices = pooling.run()
    inverse = Job("max_unpool", values, indices, **options)
    assert all("across_planes" in job.operator().kernel for job in (pooling, inverse))
    assert np.array_equal(values, x.reshape(23, 128, 15, 2, 16, 2).max((3, 5)))
    assert np.array_equal(x.flat[indices], values)
    expected = np.zeros_like(x)
    expected.flat[indices] = values
    assert np.array_equal(inverse.run(), expected)
    indices[0, 0, 0, 0] = -1
    with pytest.raises(IndexError):
        inverse.run()
