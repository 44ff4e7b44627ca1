"""What pixlane's operators mean, in plain NumPy, with exact or float64 arithmetic.

`check_<function>(result, *arguments, **options)` takes a result, then the arguments of the pixlane call that
gave it, and raises AssertionError unless the result has the promised shape, dtype and accuracy. Nothing here
imports pixlane or pytest: a `Quant` or an `Activation` is anything with the right attributes.
"""

from .accuracy import assert_same
from .compose import check_blend
from .masks import check_overlay, check_resize_argmax, check_resize_threshold
from .multiply import check_complex_multiply, check_multiply
from .pool import check_max_pool, check_max_unpool, check_upsample
from .preprocess import check_preprocess
from .resize import check_resize
from .warp import check_warp

__all__ = [
    "assert_same",
    "check_blend",
    "check_complex_multiply",
    "check_max_pool",
    "check_max_unpool",
    "check_multiply",
    "check_overlay",
    "check_preprocess",
    "check_resize",
    "check_resize_argmax",
    "check_resize_threshold",
    "check_upsample",
    "check_warp",
]
