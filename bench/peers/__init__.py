"""The other libraries. Each offers every form in which it can do a job, and its fastest form counts."""

import importlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

from bench.arrays import Array
from bench.jobs import Call, Job

CLASSES = {
    "opencv": "OpenCV",
    "torch": "Torch",
    "onnxruntime": "OnnxRuntime",
    "openvino": "OpenVino",
    "litert": "LiteRT",
    "pillow": "Pillow",
    "cykooz": "FastImageResize",
    "numpy": "NumPy",
}

Prepared = tuple[Call, Callable[[Any], Array]]  # the call to time, and how to compare its result with ours


@dataclass(frozen=True)
class Form:
    label: str
    prepare: Callable[[], Prepared]  # not timed; may raise one of the peer's refusals

    @classmethod
    def of(cls, label: str, prepare: Callable[..., Prepared], *args: Any, **kwargs: Any) -> "Form":
        return cls(label, partial(prepare, *args, **kwargs))

    @classmethod
    def ready(cls, label: str, call: Call, read: Callable[[Any], Array]) -> "Form":
        return cls(label, lambda: (call, read))


class Peer:
    """A subclass has a method for each kind of job that it can do, which yields `Form`s."""

    name: ClassVar[str]
    version: ClassVar[str]
    refusals: ClassVar[tuple[type[Exception], ...]] = ()  # what it raises for a type or shape that it lacks
    takes_views: ClassVar[bool] = False  # whether it reads strided input as it lies, with no copy beforehand

    def __init__(self, threads: int) -> None:
        self.threads = threads

    def forms(self, job: Job) -> Iterator[Form]:
        if hasattr(self, job.kind) and (self.takes_views or all(x.flags.c_contiguous for x in job.inputs)):
            yield from getattr(self, job.kind)(job)


def load_installed(names: list[str], threads: int) -> dict[str, Peer]:
    installed = {}
    for name in names:
        try:
            installed[name] = load(name, threads)
        except ImportError as error:
            print(f"{CLASSES[name]} sits out: {error}")
    return installed


def load(name: str, threads: int) -> Peer:
    if name not in CLASSES:
        raise SystemExit(f"unknown peer {name!r}: choose from {', '.join(CLASSES)}")
    return getattr(importlib.import_module(f"{__name__}.{name}"), CLASSES[name])(threads)
