"""Keep a chain on an OpenCL device: pool, unpool, then multiply, with one copy each way.

python examples/on_device.py
"""

import time

import numpy as np

import pixlane as px

REPEATS = 10


def main() -> None:
    rng = np.random.default_rng(0)
    features = rng.standard_normal((4, 32, 128, 128), np.float32)
    gains = rng.standard_normal((32, 1, 1), np.float32)

    pool = px.MaxPool(px.TensorInfo.of(features, layout="NCHW"), 2, return_indices=True)
    # The indices come straight from the pooling, and a check of them would make the host wait.
    unpool = px.MaxUnpool(pool.output_info, pool.indices_info, 2, size=features.shape[2:], check=False)
    scale = px.Multiply(unpool.output_info, px.TensorInfo.of(gains), activation="relu")

    x, gains_there = px.to_device(features), px.to_device(gains)
    result = px.to_host(scale(unpool(*pool(x)), gains_there))  # the first call builds the kernels
    np.testing.assert_array_equal(result, scale(unpool(*pool(features)), gains))
    print(f"{x.queue.device.name} gives the CPU's result")

    start = time.perf_counter()
    for _ in range(REPEATS):
        y = scale(unpool(*pool(x)), gains_there)
    queued = time.perf_counter()
    y.finish()
    done = time.perf_counter()
    print(f"a chain takes {(queued - start) / REPEATS * 1e6:,.0f} µs to queue", end=" ")
    print(f"and {(done - start) / REPEATS * 1e6:,.0f} µs to run")


if __name__ == "__main__":
    main()
