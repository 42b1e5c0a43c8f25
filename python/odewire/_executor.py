"""Sending many tasks of one job to an executor."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any, Protocol


class Executor(Protocol):
    """A `concurrent.futures.Executor` or a Dask client."""

    def submit(self, function: Callable[..., Any], /, *args: Any) -> Any: ...


@lru_cache(maxsize=2)
def first_copy(job: Any) -> Any:
    """Of the equal copies that reach a process, so that it builds the job only once."""
    return job


def submitter(executor: Executor, job: Hashable) -> Callable[..., Any]:
    """A function of `(task, *arguments)` that gives the future of `task(job, *arguments)`."""
    if not hasattr(executor, "submit"):
        raise TypeError("executor must be a concurrent.futures executor or a Dask client")
    if not hasattr(executor, "scheduler_info"):
        return lambda task, *arguments: executor.submit(task, job, *arguments)
    # As a task's result, the job is sent once, and Dask can restore it if its worker is lost.
    client: Any = executor
    sent = client.submit(first_copy, job, pure=False)
    return lambda task, *arguments: client.submit(task, sent, *arguments, pure=False)
