"""`vsbench run`: plan the jobs, run those that are missing, and show their rows."""

import shlex
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from vsbench.api.context import check_hardware
from vsbench.core.benchmark import Benchmark
from vsbench.core.protocol_loader import load_protocol
from vsbench.core.registry import get_method
from vsbench.io.errors import JobsFailed, UserError
from vsbench.io.files import Location, as_list, as_path
from vsbench.jobs import slurm as scheduler
from vsbench.jobs.local import missing_jobs, run_missing
from vsbench.jobs.monitor import Monitor, TextMonitor
from vsbench.jobs.plan import CodeVersions, Manifest, Planner, grid_points
from vsbench.jobs.resources import worker_environments
from vsbench.jobs.store import Request, Store, distinct_jobs
from vsbench.leaderboard.build import leaderboard_of
from vsbench.leaderboard.tables import Leaderboard
from vsbench.report.records import to_python
from vsbench.workflows.fetch import fetch


def run(
    methods: str | Sequence[str],
    protocol: Location | Sequence[Location],
    data: Location | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    seeds: int | None = None,
    folds: Sequence[int] | None = None,
    splits: Location | None = None,
    runs: Location = "runs",
    download: bool = False,
    device: str = "auto",
    precision: str = "auto",
    jobs: int | None = None,
    gpus: Sequence[int] = (),
    slurm: Mapping[str, str] | None = None,
    dry_run: bool = False,
    job: str | None = None,
    monitor: Monitor | None = None,
    render: Callable[[Leaderboard], Any] = to_python,
) -> Any:
    """Train and score methods, and return their rows as a DataFrame. The options are those of `vsbench run`.

    A list in `settings` makes a grid. If a job fails, the others are stored, and then JobsFailed is raised.
    The command line passes its own `monitor` and `render`, which show progress bars and print the rows.
    """
    check_hardware(device, precision)
    store, monitor, settings = Store.at(runs), monitor or TextMonitor(), settings or {}
    options = {"runs": store.root, "splits": as_path(splits), "seeds": seeds, "device": device}
    options |= {"precision": precision, "folds": None if folds is None else ",".join(map(str, folds))}
    commands: dict[str, list[str]] = {}  # for each job, the command line that runs it alone

    versions, requests = CodeVersions(store), []
    for location in as_list(protocol):
        loaded = load_protocol(location, splits)
        points = grid_points([get_method(name) for name in as_list(methods)], loaded, settings)
        benchmark = Benchmark.find(loaded, fetch(loaded.dataset, as_path(data)) if download else data)
        manifest = Manifest.of(benchmark.load(), benchmark.task)
        planner = Planner(loaded, benchmark.path, manifest, seeds, folds, precision)
        for request in planner.plan(points, versions):
            requests.append(request)
            command = _command(request, location, options, settings)
            commands |= {each.id: [*command, "--job", each.id] for each in request.jobs}
        benchmark.judge()  # reads the labels, so that a fault in them shows before any training

    if dry_run:
        for _, missing in missing_jobs(store, requests, monitor):
            print(shlex.join(commands[missing.id]))
        return None
    if slurm:
        scheduler.check_options(slurm)
        store.record(*requests)
        named = [(each, r.describe(each), commands[each.id]) for r, each in distinct_jobs(requests).values()]
        scheduler.submit(store, named, slurm, monitor)
    else:
        wanted = _only(job, requests) if job else requests
        workers = worker_environments(jobs, gpus, device, len(distinct_jobs(wanted)))
        store.record(*requests)
        run_missing(store, wanted, workers, "cuda" if gpus else device, monitor)

    rows = None if job else render(leaderboard_of(store, requests))
    if monitor.failures:
        raise JobsFailed(f"{len(monitor.failures)} jobs failed. Their logs are in {store.root / 'logs'}.")
    return rows


def _only(job: str, requests: Sequence[Request]) -> list[Request]:
    if job not in distinct_jobs(requests):
        raise UserError(
            f"This command has no job {job}: the data or the plugin changed. List the jobs again."
        )
    return [r.model_copy(update={"jobs": [each for each in r.jobs if each.id == job]}) for r in requests]


def _command(
    request: Request, protocol: Location, options: Mapping[str, Any], given: Collection[str]
) -> list[str]:
    """The command line that asks for this whole request again, from any folder."""
    file = Path(protocol).expanduser().absolute()
    pairs = [("protocol", file if file.is_file() else protocol), ("data", request.data)]
    pairs += [(name, value) for name, value in options.items() if value not in (None, "auto")]
    pairs += [("set", f"{name}={request.settings[name]}") for name in given if name in request.settings]
    words = [word for name, value in pairs for word in (f"--{name}", str(value))]
    return [sys.executable, "-P", "-m", "vsbench", "run", request.method, *words]
