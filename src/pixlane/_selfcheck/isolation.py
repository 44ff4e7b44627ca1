"""Calls functions in another process, so that a driver that crashes or hangs cannot stop the check."""

import multiprocessing
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")

# The slowest drivers take about a minute for a build, and a sample needs up to three.
PATIENCE_SECONDS = 600
# After this many hangs the device is taken for dead, and nothing more is waited for.
MOST_HANGS = 2


class ProcessLostError(Exception):
    """The call gave no answer. The message says what became of it."""


def _serve(connection: Any) -> None:
    while True:
        try:
            function, arguments = connection.recv()
        except EOFError:  # the parent has gone
            return
        try:
            connection.send((function(*arguments), None))
        except Exception as error:  # the parent raises it again
            connection.send((None, error))


class Isolated:
    """Runs calls in one child process, so that they share its builds. A child that is lost is replaced."""

    def __init__(self) -> None:
        self.process: Any = None
        self.hangs = 0

    def __call__(self, function: Callable[..., T], *arguments: Any) -> T:
        if self.hangs >= MOST_HANGS:
            raise ProcessLostError("NOT RUN")
        if self.process is None:
            self._start()
        try:
            self.connection.send((function, arguments))
            if not self.connection.poll(PATIENCE_SECONDS):
                self.hangs += 1
                self.close()
                raise ProcessLostError(f"HUNG (no answer in {PATIENCE_SECONDS} s)")
            result: T
            result, error = self.connection.recv()
        except (EOFError, OSError):
            status = self.close()
            raise ProcessLostError(
                f"CRASHED ({'signal' if status < 0 else 'status'} {abs(status)})"
            ) from None
        if error:
            raise error
        return result

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")  # OpenCL does not survive a fork
        self.connection, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(theirs,), daemon=True)
        process.start()
        self.process = process
        theirs.close()

    def close(self) -> int:
        """Ends the process, if there is one, and returns its exit code."""
        process, self.process = self.process, None
        if process is None:
            return 0
        self.connection.close()
        process.join(1)
        process.kill()
        process.join(1)  # a process that is stuck inside a GPU's driver may never end
        return int(process.exitcode or 0)
