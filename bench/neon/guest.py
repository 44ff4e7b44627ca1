"""Runs inside the emulator, in a folder that holds the pickled jobs, and marks the calls to be traced."""

import os
import pickle
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bench import peers, timing
from bench.jobs import Call, Job
from bench.neon.calls import Calls
from bench.peers import Peer


def _calls(job: Job, peer: Peer | None) -> Iterator[tuple[Call, Any]]:
    """Each way to do the job, with its first result."""
    if peer is None:
        call = job.ours()
        yield call, call()
        return
    if isinstance(job, Calls) and peer.name == "OpenCV":
        yield from ((call, call()) for call in job.opencv)
    for form in peer.forms(job):
        try:
            call, read = form.prepare()
            result = read(call())
        except peer.refusals:
            continue
        yield call, result


def main(contestant: str) -> None:
    peer = None if contestant == "pixlane" else peers.load(contestant, threads=1)
    timing.age_the_heap()
    for path in sorted(Path().glob("*.job")):
        for index, (call, result) in enumerate(_calls(pickle.loads(path.read_bytes()), peer)):
            Path(f"{path.stem}.{index}.result").write_bytes(pickle.dumps(result))
            mark = f"@{path.stem}.{index}.trace"
            call()
            os.access(mark, os.F_OK)
            call()
            os.access("@", os.F_OK)
    shutil.copyfile("/proc/self/maps", "maps")


if __name__ == "__main__":
    main(sys.argv[1])
