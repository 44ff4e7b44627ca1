"""Fixtures. They import pyopencl late, so that the tests can be collected without it."""

import dataclasses
import importlib

import numpy as np
import pytest

import pixlane as px
from pixlane._core import devices
from pixlane._core.cache import cache


@pytest.fixture
def cl():
    return importlib.import_module("pyopencl.array").cl


@pytest.fixture
def queue(cl):
    """A queue of the caller's own, in the context of the default one."""
    return cl.CommandQueue(px.to_device(np.zeros(1)).context)


@pytest.fixture
def stream():
    return devices.opencl().stream_at(devices.place_of("opencl"))


@pytest.fixture
def pretend(stream, monkeypatch):
    """Changes what the back end believes of its device."""
    cache.clear()
    yield lambda **facts: monkeypatch.setattr(stream, "device", dataclasses.replace(stream.device, **facts))
    cache.clear()
