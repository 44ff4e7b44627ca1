"""Jobs whose results are consecutive items of one batch."""

from typing import Any

from . import _devices
from ._arrays import Array, ArrayLike
from ._job import Job, are_on_device, out_views, run_on_device, run_on_host
from ._options import refusal
from ._tensor import result_info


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

    def run_checked(self, images: tuple[Array, ...], out: Any) -> Any:
        outs = () if out is None else out_views(out, self.outputs)
        if are_on_device(images, outs, self.jobs[0].device):
            return run_on_device(self.jobs, self.outputs[0], images, outs)
        runner = _devices.batch_runner([job.host for job in self.jobs], self.outputs[0])
        return run_on_host(runner, images, out, outs)
