"""Operators inside torch's DataLoader and on a Dask cluster give what they give in this process."""

import gc

import numpy as np
import pytest

import pixlane as px
from arrays import noise
from reference import assert_same

pytestmark = [pytest.mark.cpu_only, pytest.mark.peers, pytest.mark.subprocess]


class Photographs:
    """A new shape for each item, through a function and then through an operator that travels by pickle."""

    def __init__(self):
        self.pool = px.MaxPool(
            px.TensorInfo((3, 96, 96), "float32", "CHW"), 2, return_indices=True, indexing="torch"
        )

    def __len__(self):
        return 24

    def __getitem__(self, at):
        image = noise((300 + 7 * at, 500 - 11 * at, 3), np.uint8, at)
        return *self.pool(px.preprocess(image, (96, 96), fit="crop", mean=0.5)[0]), px.get_num_threads()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning", "ignore:This DataLoader will create")
@pytest.mark.parametrize(("method", "workers"), [("fork", 3), ("spawn", 2)])
def test_a_data_loader_with_several_workers(method, workers):
    from torch.utils.data import DataLoader

    photographs = Photographs()
    expected = [photographs[at] for at in range(len(photographs))]  # which starts this process's threads
    gc.collect()  # A worker would hang if it collected an FFmpeg filter graph that another test has left.
    loader = DataLoader(photographs, 4, num_workers=workers, multiprocessing_context=method, timeout=120)
    values, indices, threads = (np.concatenate(batches) for batches in zip(*loader, strict=True))
    assert_same(values, np.stack([item[0] for item in expected]))
    assert_same(indices, np.stack([item[1] for item in expected]))
    if method == "spawn":  # a forked worker keeps a number that an earlier test has chosen
        assert set(threads) == {1}


def test_a_dask_array_on_a_local_cluster():
    import dask.array
    from distributed import Client

    def pipeline(block, shrink, layout="NHWC"):
        small = shrink(block)
        pooled = px.max_pool(px.upsample(small, layout=layout), 2, layout=layout, return_indices=True)
        return px.multiply(px.max_unpool(*pooled, 2, layout=layout), 0.7)

    frames = noise((12, 90, 160, 3), np.uint8)
    shrink = px.Resize(px.TensorInfo((2, 90, 160, 3), "uint8", "NHWC"), (30, 40), antialias=True)
    blocks = dask.array.from_array(frames, chunks=(2, -1, -1, -1))
    lazy = blocks.map_blocks(pipeline, shrink, chunks=(2, 60, 80, 3), meta=frames[:0])
    with Client(n_workers=2, threads_per_worker=2, host="127.0.0.1", dashboard_address="127.0.0.1:0"):
        result = lazy.compute()
    assert_same(result, pipeline(frames, lambda x: px.resize(x, (30, 40), antialias=True, layout="NHWC")))
