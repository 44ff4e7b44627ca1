"""SegNet without its convolutions: pool three times, then unpool back, checked against torch.

python examples/segnet.py
"""

import numpy as np
import torch
import torch.nn.functional as F

import pixlane as px


def main() -> None:
    # 90 halves to 45, then to 22: the lost row cannot be told from the pooled size, but `inverse` knows it.
    features = np.random.default_rng(0).standard_normal((2, 64, 90, 122), np.float32)
    ours, theirs = features, torch.from_numpy(features)

    stages = []
    for _ in range(3):
        pool = px.MaxPool(px.TensorInfo.of(ours, layout="NCHW"), 2, return_indices=True, indexing="torch")
        size = theirs.shape[2:]
        ours, indices = pool(ours)
        theirs, their_indices = F.max_pool2d(theirs, 2, return_indices=True)
        np.testing.assert_array_equal(ours, theirs.numpy(), strict=True)
        np.testing.assert_array_equal(indices, their_indices.numpy(), strict=True)
        print(f"pooled to {ours.shape} by {pool.kernel}: values and indices equal torch's")
        stages.append((pool.inverse(), indices, their_indices, size))

    for unpool, indices, their_indices, size in reversed(stages):
        ours = unpool(ours, indices)
        theirs = F.max_unpool2d(theirs, their_indices, 2, output_size=size)
        np.testing.assert_array_equal(ours, theirs.numpy(), strict=True)
        print(f"unpooled to {ours.shape} by {unpool.kernel}: values equal torch's")


if __name__ == "__main__":
    main()
