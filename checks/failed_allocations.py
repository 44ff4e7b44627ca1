"""Fails each allocation and thread start of random calls in turn, in a copy built by `make address`.

The call must raise MemoryError or do without, the next one must be right, and no block may be left behind.
"""

import ctypes
import gc
import itertools

import pixlane as px
from fuzz import calls, campaign
from pixlane import _native
from pixlane._core.settings import use_isa

LIBRARY = ctypes.CDLL(_native.__file__)
LIVE_BLOCKS = ctypes.c_long.in_dll(LIBRARY, "px_live_blocks")
COUNTDOWN = ctypes.c_long.in_dll(LIBRARY, "px_requests_before_failure")


def starve(job, isa, tally):
    expected = job.run()
    for granted in itertools.count():
        use_isa(isa)  # which forgets every plan
        COUNTDOWN.value = granted
        try:
            job.assert_gives(job.run(), expected)
            outcome = "did without"
        except MemoryError:
            outcome = "MemoryError"
        finally:
            was_refused, COUNTDOWN.value = COUNTDOWN.value < 0, -1
        if not was_refused:
            return
        tally[outcome] += 1
        job.assert_gives(job.run(), expected)


def run_batch(worker, numbers):
    for number in numbers:
        with worker.at(number):
            dice = worker.dice(number)
            isa = dice.choice(px.info()["isas"])
            px.set_num_threads(dice.pick(1, 2, 2 + number % 30))  # so that there are still threads to start
            starve(calls.wild_call(dice) if dice.chance(0.2) else calls.any_call(dice), isa, worker.tally)
            use_isa(isa)
            if LIVE_BLOCKS.value:
                gc.collect()
            assert LIVE_BLOCKS.value == 0, f"{LIVE_BLOCKS.value} blocks were not freed"


if __name__ == "__main__":
    px.set_device("cpu")
    campaign.run(run_batch, campaign.parser(__doc__, count=1000).parse_args())
