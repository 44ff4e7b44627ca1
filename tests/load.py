"""A load for tests of concurrency: threads that check results while another changes the settings."""

import random
import sys
import threading
import time

import numpy as np

import pixlane as px
from arrays import VIEWS, noise
from jobs import EXAMPLES, Job, cpu_settings

LARGE = [
    Job("resize", noise((400, 600, 3), np.uint8), size=(333, 777)),
    Job("multiply", *[noise((3, 200_000), np.float32)] * 2),
]
# Each packing makes an operator build tables of its own, on first use.
CASES = [
    (job.on(*map(VIEWS[view], job.arrays)), operator, job.run(device="cpu"))
    for job in [*EXAMPLES.values(), *LARGE]
    for operator in [job.on(*job.arrays, device="cpu").operator()]
    for view in ("cropped outer", "flipped last (BGR)", "channels last")
]
RAMP = np.arange(2000, dtype=np.uint16)[None]
GREYS = RAMP.astype(np.uint8)


def check_once():
    job, operator, expected = random.choice(CASES)
    job.assert_gives(random.choice([job.run, lambda: job.run_by(operator)])(), expected)
    row = RAMP[:, : random.randint(1, RAMP.size)]  # more shapes than the cache holds
    assert np.array_equal(px.upsample(row, (1, 2)), row.repeat(2, 1))
    # One runner takes all these sizes, and they come often enough for it to keep and drop their tables.
    width = random.randint(1, 50)
    assert px.resize(RAMP[:, : 2 * width], (1, 1), interpolation="nearest") == width
    frame, left = px.Frame(GREYS[:, :width], "gray", mirror=True, to="gray"), random.randrange(width)
    boxes = [(left, 0, left + 1, 1)] * random.randint(1, 3)
    assert px.resize(frame, (1, 1), box=boxes).ravel().tolist() == [width - 1 - left] * len(boxes)


def check_on_threads():
    px.set_num_threads(3)
    for job, _, expected in CASES:
        job.assert_gives(job.run(), expected)


def change_settings():
    px.set_num_threads(random.randint(1, 5))
    if random.random() < 0.003:
        px.set_device("cpu")  # which empties the cache
    time.sleep(0.001)


class Load:
    def __init__(self):
        self.rounds, self.errors, self.is_running = 0, [], True
        steps = [change_settings, *[check_once] * 6]
        self.threads = [threading.Thread(target=self.repeat, args=[step], daemon=True) for step in steps]
        self.settings, self.interval = cpu_settings(), sys.getswitchinterval()

    def repeat(self, step):
        try:
            while self.is_running:
                step()
                self.rounds += step is check_once
        except BaseException as error:
            self.errors.append(error)

    def wait_for(self, rounds):
        goal, deadline = self.rounds + rounds, time.monotonic() + 100
        while self.rounds < goal and not self.errors:
            assert time.monotonic() < deadline, "the load is stuck"
            time.sleep(0.01)

    def __enter__(self):
        self.settings.__enter__()
        sys.setswitchinterval(1e-5)
        for thread in self.threads:
            thread.start()
        return self

    def __exit__(self, *error):
        self.is_running = False
        for thread in self.threads:
            thread.join(60)
        sys.setswitchinterval(self.interval)
        self.settings.__exit__(None, None, None)
        assert not any(thread.is_alive() for thread in self.threads), "a thread hangs"
        if self.errors:
            raise self.errors[0]
