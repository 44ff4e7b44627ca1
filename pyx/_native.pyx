# cython: language_level=3, binding=False, cdivision=True, auto_pickle=False
# cython: freethreading_compatible=True
# cython: c_string_type=unicode
# cython: c_string_encoding=ascii
"""The bridge to C: buffers, the GIL and errors. Options arrive checked, and no pixel is computed here."""

cimport c_api as c
cimport cython
cimport numpy_api as npy
from cpython.mem cimport PyMem_Calloc, PyMem_Free, PyMem_Malloc
from cpython.object cimport PyObject
from cpython.ref cimport Py_INCREF
from cpython.sequence cimport PySequence_Index
from cpython.tuple cimport PyTuple_GetItem, PyTuple_Size
from libc.math cimport INFINITY, NAN, ceil, fabs, isfinite
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.stdlib cimport llabs
from libc.string cimport memcpy, memset

import sys

import numpy as np


cdef extern from *:
    """
    #ifdef __GNUC__ /* Cython writes helpers that nothing calls. */
    #pragma GCC diagnostic ignored "-Wunused-function"
    #pragma GCC diagnostic ignored "-Wunused-parameter"
    #endif
    """

cdef object ndarray = np.ndarray

include "names.pxi"
include "views.pxi"
include "results.pxi"
include "recycling.pxi"
include "arrow.pxi"
include "images.pxi"
include "patches.pxi"
include "frames.pxi"
include "frame_targets.pxi"
include "boxes.pxi"
include "runner.pxi"
include "resampling.pxi"
include "pipelines.pxi"
include "resample.pxi"
include "device_views.pxi"
include "device_calls.pxi"
include "launches.pxi"
include "packing.pxi"
include "transform.pxi"
include "warp.pxi"
include "masks.pxi"
include "compose.pxi"
include "pool.pxi"
include "multiply.pxi"
include "keys.pxi"
include "kinds.pxi"
include "cache.pxi"

cdef dict RUNNERS = {
    "ResamplePlan": ResampleRunner,
    "WarpPlan": WarpRunner,
    "ArgmaxPlan": ArgmaxRunner,
    "ThresholdPlan": ThresholdRunner,
    "OverlayPlan": OverlayRunner,
    "ComposePlan": ComposeRunner,
    "PoolPlan": PoolRunner,
    "UnpoolPlan": UnpoolRunner,
    "ProductPlan": ProductRunner,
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
    """The groups of kernels that replace some of that instruction set's generic ones on this processor."""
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
