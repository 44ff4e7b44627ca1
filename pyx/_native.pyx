# cython: language_level=3, binding=False, cdivision=True, auto_pickle=False
# cython: c_string_type=unicode
# cython: c_string_encoding=ascii
"""The bridge to C: buffers, the GIL and errors. Arguments arrive checked, and no arithmetic happens here."""

cimport c_api as c
cimport cython
cimport numpy_api as npy
from cpython.mem cimport PyMem_Calloc, PyMem_Free, PyMem_Malloc
from cpython.object cimport PyObject
from cpython.ref cimport Py_INCREF
from cpython.tuple cimport PyTuple_GetItem, PyTuple_Size
from libc.stdint cimport int32_t, int64_t
from libc.stdlib cimport llabs

from collections import deque

import numpy as np


cdef extern from *:
    """
    #ifdef __GNUC__ /* Cython writes helpers that nothing calls */
    #pragma GCC diagnostic ignored "-Wunused-function"
    #pragma GCC diagnostic ignored "-Wunused-parameter"
    #endif
    """

cdef object ndarray = np.ndarray

include "names.pxi"
include "views.pxi"
include "results.pxi"
include "images.pxi"
include "calls.pxi"
include "resampling.pxi"
include "resample.pxi"
include "packing.pxi"
include "masks.pxi"
include "pool.pxi"
include "multiply.pxi"
include "keys.pxi"
include "cache.pxi"

cdef dict RUNNERS = {
    "ResamplePlan": Resampler, "ArgmaxPlan": Labeller, "ThresholdPlan": Thresholder, "OverlayPlan": Painter,
    "PoolPlan": Pooler, "UnpoolPlan": Unpooler, "ProductPlan": Multiplier,
}

npy._import_array()
c.px_start()


def runner(plan):
    return RUNNERS[type(plan).__name__](plan)


def isas():
    """The instruction sets usable here, slowest first."""
    names = []
    while c.px_isa_name(len(names)):
        names.append(c.px_isa_name(len(names)))
    return names


def features(name):
    """What replaces some of that instruction set's generic kernels here."""
    isa, names = isas().index(name), []
    while c.px_feature_name(isa, len(names)):
        names.append(c.px_feature_name(isa, len(names)))
    return names


def use_isa(name, masked):
    c.px_use_isa(isas().index(name), sum([1 << features(name).index(feature) for feature in masked]))


def active_isa():
    return c.px_active_isa()


def set_threads(int threads):
    c.px_set_threads(threads)


def get_threads():
    return c.px_get_threads()
