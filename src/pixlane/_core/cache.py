"""The cache behind the functions. pyx/cache.pxi has the mechanism."""

from .. import _native
from .recipes import FunctionRecipe

CACHED_RUNNERS = 256
CACHED_BYTES = 32 << 20

cache = _native.FunctionCache(FunctionRecipe, CACHED_RUNNERS, CACHED_BYTES)
