"""to_device and to_host."""

import numpy as np
import pytest

import pixlane as px
from arrays import VIEWS, noise
from reference import assert_same

pytestmark = pytest.mark.opencl

X = noise((6, 8), "float32")


@pytest.mark.parametrize("shares_memory", [True, False], ids=["mapped", "pinned"])
@pytest.mark.parametrize("name", VIEWS)
def test_any_view_goes_there_and_back(name, shares_memory, stream, pretend, monkeypatch):
    pretend(shares_memory=shares_memory)
    monkeypatch.setattr("pixlane.opencl.transfers.PIECE_BYTES", 100)
    monkeypatch.setattr(stream, "staging", [])
    x = noise((3, 7, 9), "int16")
    view = VIEWS[name](x)
    on_device = px.to_device(view)
    if view.flags.writeable:
        view[...] = 0
    assert_same(px.to_host(on_device), x)


@pytest.mark.parametrize("host", [np.array(2.5), np.zeros((0, 3), np.uint8), np.array([True, False])])
def test_odd_arrays(host):
    assert_same(px.to_host(px.to_device(host)), host)


def test_an_array_moves_only_if_it_must(queue):
    x = px.to_device(X)
    assert px.to_device(x) is x and px.to_device(x, x.queue) is x
    moved = px.to_device(x, queue)
    assert moved.queue == queue
    assert_same(moved.get(), X)


@pytest.mark.parametrize("shares_memory", [True, False], ids=["mapped", "pinned"])
def test_arrays_go_up_together(shares_memory, stream, pretend, monkeypatch):
    from pixlane.opencl import transfers

    pretend(shares_memory=shares_memory)
    monkeypatch.setattr(transfers, "PIECE_BYTES", 100)
    monkeypatch.setattr(stream, "staging", [])
    hosts = [noise((n, 7), dtype, n)[::-1] for n in (1, 2, 30, 1, 5) for dtype in ("uint8", "float32")]
    arrays = transfers.upload_together(stream, hosts)
    assert len({id(array.base_data) for array in arrays}) == 1
    for array, host in zip(arrays, hosts, strict=True):
        assert_same(px.to_host(array), host)
