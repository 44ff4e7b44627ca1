"""Commands keep their order, across events and queues, and the host does not wait."""

import time
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import pytest

import pixlane as px
from arrays import noise
from pixlane._core import devices
from reference import assert_same

pytestmark = pytest.mark.opencl

X = noise((6, 8), "float32")


def test_a_long_chain_waits_for_an_event_without_blocking_the_host(cl, queue):
    x, gate = px.to_device(X, queue), cl.UserEvent(queue.context)
    negate = px.Multiply(px.TensorInfo.of(x), px.TensorInfo.of(x))
    minus, out = px.to_device(-np.ones_like(X), queue), px.to_device(X, queue)
    negate(x, minus, out=out)
    x.add_event(gate)
    try:
        for _ in range(20):
            negate(negate(x, minus, out=out), minus, out=x)
        assert len(x.events) == 1
        assert x.events[0].command_execution_status != cl.command_execution_status.COMPLETE
    finally:
        gate.set_status(cl.command_execution_status.COMPLETE)
    assert_same(x.get(), X)


def test_an_array_on_another_queue_is_read_between_that_queues_commands(cl, queue):
    x, y, gate = px.to_device(X), px.to_device(X, queue), cl.UserEvent(queue.context)
    px.multiply(x, y)
    try:
        cl.enqueue_fill_buffer(queue, y.base_data, np.float32(2), 0, y.nbytes, wait_for=[gate])
        product = px.multiply(x, y)
        cl.enqueue_fill_buffer(queue, y.base_data, np.float32(3), 0, y.nbytes)
    finally:
        gate.set_status(cl.command_execution_status.COMPLETE)
    assert product.queue == x.queue
    assert_same(product.get(), X * 2)


def test_an_out_of_order_queue(cl, queue):
    properties = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
    x = px.to_device(X, cl.CommandQueue(queue.context, properties=properties))
    for _ in range(30):
        x = px.max_pool(px.upsample(x[::-1]), 2)
    assert_same(px.to_host(x), X)


def test_threads_take_turns_on_a_queue(cl, queue):
    """NVIDIA's driver can crash if they do not."""
    x, y, gate = px.to_device(X, queue), px.to_device(X, queue), cl.UserEvent(queue.context)
    double = px.Upsample(px.TensorInfo.of(y))
    calls = [
        lambda: double(y),
        lambda: px.upsample(y[::-1]),
        lambda: px.upsample(X, device=queue),
        lambda: px.to_device(X, queue),
    ]
    for call in calls:  # so that no build holds them up
        call()
    elsewhere = px.to_device(X)
    x.add_event(gate)
    with ThreadPoolExecutor(1 + len(calls)) as pool:
        try:
            waiting = pool.submit(px.to_host, x)
            while id(gate) not in devices.opencl().stream_at(queue).followed and not waiting.done():
                time.sleep(0.001)
            later = [pool.submit(call) for call in calls]
            assert not wait(later, timeout=0.3).done
            assert_same(px.to_host(elsewhere), X)
        finally:
            gate.set_status(cl.command_execution_status.COMPLETE)
    assert_same(waiting.result(), X)
    assert [call.result().shape for call in later] == [(12, 16)] * 3 + [X.shape]
