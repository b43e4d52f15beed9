"""One training outside a run, as `train` needs. It leaves the caller's objects and modules as they were."""

from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import Any

from vsbench.api.context import Progress, seed_globals
from vsbench.api.method import Method
from vsbench.core.registry import registry, use_method
from vsbench.processes.child import Channel, Failure, Unpack, Work
from vsbench.processes.resources import worker_environments
from vsbench.processes.worker import Worker


def in_clean_process[T](
    work: Callable[[Method, Progress], T], method: Method, device: str, progress: Progress = lambda *_: None
) -> T:
    """Calls `work` with that process's copy of the method. An exception there is raised here."""
    is_object = not registry().entry("method", method.name).module
    with closing(Worker(worker_environments(1, (), device, 1)[0], {})) as worker:
        job = Work(partial(_call, method.name), method.name, device)
        outcome: T | Failure = worker.run(job, method if is_object else None, work, {"step": progress})
    if isinstance(outcome, Failure):
        raise outcome.exception()
    return outcome


def _call(name: str, unpack: Unpack, channel: Channel) -> Any:
    seed_globals(0)  # a module may draw numbers as it is imported
    method, work = unpack()
    return work(use_method(method or name), partial(channel.tell, "step"))
