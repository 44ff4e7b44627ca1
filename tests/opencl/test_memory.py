"""Device memory is used again, given back, and never leaked."""

import dataclasses
import gc
import sys

import numpy as np
import pytest

import pixlane as px
from arrays import noise
from pixlane._core import devices
from pixlane._core.cache import cache

pytestmark = pytest.mark.opencl

X = noise((6, 8), "float32")


def test_it_stays_flat_over_ten_thousand_calls(stream):
    from pixlane._gpu import strides

    x = px.to_device(noise((40, 40), "float32"))

    def held_after(first):
        """Each round calls five operators on new sizes, and the last call fails."""
        for n in range(first, first + 1000):
            size = 2 + n % 47, 2 + n % 43
            values, indices = px.max_pool(px.resize(x[n % 3 :], size), 2, return_indices=True)
            px.to_host(px.multiply(px.max_unpool(values, indices, 2, size=size), 1 + n / 7))
            with pytest.raises(IndexError):
                px.max_unpool(values, px.to_device(np.full(indices.shape, -1)), 2)
        del values, indices
        cache.clear()  # the bounded caches hold more or less, by which shapes came last
        for bounded in (stream.blank, strides.extent, strides.is_dense, strides.dense_strides):
            bounded.cache_clear()
        gc.collect()
        return stream.pool.active_blocks, stream.pool.managed_bytes, sys.getallocatedblocks()

    filled, later = held_after(0), held_after(1000)
    assert later[0] == filled[0]
    assert later[1] < 1.5 * filled[1]
    # Any other buffer lives only as long as its Python object, so a leak would leave thousands of those.
    assert later[2] - filled[2] < 1000


@pytest.mark.parametrize(("shared", "mebibytes"), [(True, 64), (False, None)])
def test_the_bound_is_tight_where_memory_is_shared(stream, monkeypatch, shared, mebibytes):
    from pixlane.opencl import drivers

    monkeypatch.setattr(
        drivers, "describe", lambda _: dataclasses.replace(stream.device, shares_memory=shared)
    )
    quarter = stream.handle.global_mem_size // 4
    assert type(stream)(stream.queue).most_idle == (min(mebibytes << 20, quarter) if shared else quarter)


def test_the_last_call_leaves_no_more_than_the_bound(stream, monkeypatch):
    monkeypatch.setattr(stream, "most_idle", 2**18)
    frame = np.ones(2**17, np.uint8)
    for call in (lambda: px.multiply(frame, frame), lambda: px.to_device(np.ones(2**19, np.uint8))):
        call()
        assert stream.pool.managed_bytes - stream.pool.active_bytes <= 2**18


def test_release_memory_empties_the_pool_of_every_queue(stream, queue):
    kept = px.to_device(X)
    pools = stream.pool, devices.opencl().stream_at(queue).pool
    px.to_device(X), px.to_device(X, queue)
    assert all(pool.held_blocks for pool in pools)
    px.release_memory()
    assert not any(pool.held_blocks for pool in pools)
    assert np.array_equal(px.to_host(kept), X)


def test_a_freed_block_is_used_again_unless_too_much_lies_idle(stream, monkeypatch):
    host = np.zeros(2**22, np.uint8)
    px.to_device(host)
    held = stream.pool.managed_bytes
    px.to_device(host)
    assert stream.pool.managed_bytes == held
    monkeypatch.setattr(stream, "most_idle", 2**21)
    px.to_device(X)
    assert stream.pool.managed_bytes <= held - 2**22
