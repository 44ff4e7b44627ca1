"""Calls that bring data of their own, such as boxes or a palette."""

from typing import Any

from .._core.cache import cache
from .._core.job import Job
from .._core.plans import Plan


def cached_job(arguments: tuple[Any, ...], arrays: tuple[Any, ...]) -> tuple[Job, tuple[Any, ...]]:
    """The job for a call without its data, and the arrays as it takes them."""
    arrays = cache.recipe(arguments).admit(arrays)
    return cache.job(arguments, arrays), arrays


def run_plan(job: Job, plan: Plan, arrays: tuple[Any, ...], out: Any) -> Any:
    """Runs `plan`, which is the job's own with this call's data, where the job would run."""
    return (job if plan is job.plan else Job(job.options, job.infos, job.device, plan)).run(arrays, out)
