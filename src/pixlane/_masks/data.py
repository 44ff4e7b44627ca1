"""Calls that bring data of their own, such as boxes or a palette."""

from typing import Any

from .._core.cache import cache
from .._core.job import Job
from .._core.plans import Plan


def cached_job(arguments: tuple[Any, ...], arrays: tuple[Any, ...]) -> tuple[Job, tuple[Any, ...]]:
    """The job for a call without its data, and the arrays as it takes them."""
    arrays = cache.recipe(arguments).admit(arrays)
    return cache.job(arguments, arrays), arrays


def run_plan(job: Job, plan: Plan, data: tuple[Any, ...], arrays: tuple[Any, ...], out: Any) -> Any:
    """Runs `plan`, which is the job's own with the arrays of `data`, where the job would run."""
    if plan is not job.plan:
        return job.latest.run(job, job.infos, data, lambda _: plan, arrays, out)
    return job.run(arrays, out)
