"""Show that an installation works on each device named on the command line."""

import sys

import numpy as np
from numpy.testing import assert_array_equal

import pixlane as px

image = np.random.default_rng(0).integers(0, 64, (48, 64, 3), np.uint8) * 4
halved = image.reshape(24, 2, 32, 2, 3).mean((1, 3))

for device in sys.argv[1:]:
    resize = px.Resize(px.TensorInfo.of(image), (24, 32), device=device)
    assert resize.kernel.endswith(px.info()["isa"] if device == "cpu" else device), resize.kernel
    assert_array_equal(resize(image), halved)
    assert_array_equal(px.multiply(image, 2, device=device), np.minimum(2 * image.astype(int), 255))
    print(f"{resize.kernel} ran from {px.__file__}")
