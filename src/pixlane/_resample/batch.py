"""Jobs whose results are consecutive items of one batch."""

from typing import Any

from .._core import devices
from .._core.arguments import refusal
from .._core.arrays import AnyArray, ArrayLike
from .._core.calls import are_on_device, out_views, run_on_host
from .._core.job import Job, run_on_device
from .._core.tensor import result_info


class Batch:
    def __init__(self, jobs: list[Job]) -> None:
        if not jobs:
            raise ValueError("images must hold at least one image, got an empty list")
        first = jobs[0].outputs[0]
        for at, job in enumerate(jobs):
            if job.outputs[0].shape[1:] != first.shape[1:]:
                raise ValueError(
                    "images must all have the same number of channels, got shape "
                    f"{jobs[0].plan.inputs[0].shape} and, for images[{at}], {job.plan.inputs[0].shape}"
                )
        items = sum(job.outputs[0].shape[0] for job in jobs)
        self.jobs = jobs
        self.outputs = (result_info((items, *first.shape[1:]), first.dtype, first.layout, first.quant),)

    @property
    def kernel(self) -> str:
        return self.jobs[0].kernel

    def run(self, arrays: tuple[ArrayLike, ...], out: Any) -> Any:
        if len(arrays) != 1 or not isinstance(images := arrays[0], list | tuple):
            raise TypeError(refusal("images", f"one list of {len(self.jobs)} arrays", arrays))
        if len(images) != len(self.jobs):
            raise ValueError(f"images must be a list of {len(self.jobs)} arrays, got {len(images)}")
        checked = tuple(job.checked((image,))[0] for job, image in zip(self.jobs, images, strict=True))
        return self.run_checked(checked, out)

    def run_checked(self, images: tuple[AnyArray, ...], out: Any) -> Any:
        outs = () if out is None else out_views(out, self.outputs)
        if are_on_device(images, outs, self.jobs[0].device):
            return run_on_device(self.jobs, self.outputs[0], images, outs)
        runner = devices.batch_runner([job.host for job in self.jobs], self.outputs[0])
        return run_on_host(runner, images, out, outs)
