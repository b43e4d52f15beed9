"""`vsbench run`: plan the jobs, run those that are missing, and show their rows."""

import shlex
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from vsbench.api.context import check_hardware
from vsbench.api.method import Method
from vsbench.core.benchmark import Benchmark, Needs, raw_inputs
from vsbench.core.protocol_loader import load_protocol, origin_of
from vsbench.core.registry import check_free, registry, use_method
from vsbench.core.settings import unused_inputs, unused_streams
from vsbench.fitting.monitor import Monitor, TextMonitor
from vsbench.io.errors import JobsFailed, UserError, require_extra
from vsbench.io.files import Location, as_list, as_path, as_paths
from vsbench.jobs import slurm as scheduler
from vsbench.jobs.launcher import run_missing
from vsbench.jobs.trainings import Options, Training, missing, trainings_of
from vsbench.leaderboard.build import leaderboard_of
from vsbench.leaderboard.scorer import Scorer
from vsbench.leaderboard.tables import Leaderboard
from vsbench.planning.grids import grid_points
from vsbench.planning.plan import Planner
from vsbench.planning.programs import program_of
from vsbench.planning.versions import CodeVersions
from vsbench.processes.resources import worker_environments
from vsbench.report.records import to_python
from vsbench.store.folder import Store
from vsbench.store.requests import Program
from vsbench.workflows.fetch import fetch


def run(
    methods: str | Method | Sequence[str | Method],
    protocol: Location | Sequence[Location],
    data: Location | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    choose: str | None = None,
    streams: Mapping[str, Location] | None = None,
    captions: Location | None = None,
    videos: Location | None = None,
    command: str | Sequence[str] | None = None,
    workdir: Location = ".",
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
    keep_weights: bool = False,
    tensorboard: bool = False,
    debug: bool = False,
    dry_run: bool = False,
    job: str | None = None,
    monitor: Monitor | None = None,
    render: Callable[[Leaderboard], Any] = to_python,
) -> Any:
    """Train and score methods, and return their rows as a DataFrame. The options are those of `vsbench run`.

    With `command`, `methods` is a name for the row of that outside program.
    A list in `settings` makes a grid, or with `choose="validation"` one row that chooses among its values.
    If a job fails, the others are stored, and then JobsFailed is raised.
    With `debug`, or for a `Method` object, jobs run one at a time, and any exception is raised at once.
    The command line passes its own `monitor` and `render`, which show progress bars and print the rows.
    """
    check_hardware(device, precision)
    store, monitor, settings = Store.at(runs), monitor or TextMonitor(), settings or {}
    asked: list[Any] = [methods] if isinstance(methods, Method) else as_list(methods)
    for_methods = (
        settings
        or choose
        or streams
        or captions
        or videos
        or keep_weights
        or tensorboard
        or precision != "auto"
    )
    program = None if command is None else _program(asked, command, workdir, bool(for_methods))
    chosen = [] if program else [use_method(each) for each in asked]
    _check_launch(chosen, debug, elsewhere=bool(slurm or dry_run or gpus or (jobs or 1) > 1))
    if tensorboard:
        require_extra("tensorboard")
    if keep_weights and (names := [method.name for method in chosen if not method.load]):
        monitor.say(f"No weights are kept for a method that has no `load`: {', '.join(names)}.")

    given = Needs(as_paths(streams), raw_inputs(captions, videos))
    for option in unused_inputs(chosen, given.inputs):
        monitor.say(f"None of these methods uses {option}, so they run without it.")
    if unused := unused_streams(chosen, given.streams):
        monitor.say(f"None of these methods uses the stream '{unused[0]}', so they run without it.")

    versions, requests = CodeVersions(store), []
    for location in as_list(protocol):
        loaded = load_protocol(location, splits)
        points = grid_points(chosen, loaded, settings, choose)
        benchmark = Benchmark.find(loaded, fetch(loaded.dataset, as_path(data)) if download else data)
        scorer = Scorer(store, benchmark)
        _ = scorer.info  # reads the labels, so that a fault in them shows before any training
        if unused:
            benchmark.load(Needs(given.streams))  # a faulty file is refused all the same
        origin = origin_of(location, splits)
        planner = Planner(scorer.manifests, benchmark.protocol, seeds, folds, precision, origin, given)
        planner.refuse_leaks()
        requests += [planner.for_program(asked[0], program)] if program else planner.plan(points, versions)
    options = Options(
        runs=store.root,
        device="cuda" if gpus else device,
        command=sys.argv,
        keep_weights=keep_weights,
        tensorboard=tensorboard,
    )
    trainings = trainings_of(requests, options)

    if dry_run:
        for each in missing(trainings, monitor):
            print(shlex.join(_command(each, seeds, folds, settings)))
        return None
    if slurm:
        scheduler.check_options(slurm)
        store.add(*requests)
        scheduler.submit(store, [(t, _command(t, seeds, folds, settings)) for t in trainings], slurm, monitor)
    else:
        wanted = _only(job, trainings) if job else trainings
        workers = worker_environments(jobs, gpus, device, len(wanted))
        store.add(*requests)
        if tensorboard:
            monitor.say(f"To watch: tensorboard --logdir {shlex.quote(str(store.root / 'tensorboard'))}")
        run_missing(wanted, workers, monitor, debug)

    rows = None if job else render(leaderboard_of(store, requests))
    if monitor.failures:
        raise JobsFailed(f"{len(monitor.failures)} jobs failed. Their logs are in {store.root / 'logs'}.")
    return rows


def _program(
    names: Sequence[Any], command: str | Sequence[str], workdir: Location, has_more: bool
) -> Program:
    if len(names) != 1 or not isinstance(names[0], str):
        raise UserError("--command makes one row. Give one name for it.")
    if has_more:
        raise UserError(
            "--set, --stream, --captions, --videos, --precision, --keep-weights and --tensorboard are for "
            "methods. Put a program's options in --command."
        )
    check_free(names[0], "Give the program's row another.")
    return program_of(command, Path(workdir).expanduser().resolve())


def _check_launch(methods: Sequence[Method], debug: bool, elsewhere: bool) -> None:
    """Refuse the options that detach jobs, for jobs that print and read through this process."""
    objects = [each.name for each in methods if not registry().entry("method", each.name).module]
    if elsewhere and (debug or objects):
        why = "--debug runs its jobs" if debug else f"{objects[0]} is in no plugin, so its jobs run"
        raise UserError(f"{why} here, one at a time. Drop --jobs, --gpus, --slurm and --dry-run.")


def _only(job: str, trainings: Sequence[Training]) -> list[Training]:
    """The training that makes this job."""
    found = [training for training in trainings if any(each.id == job for each in training.jobs)]
    if not found:
        raise UserError(
            f"This command has no job {job}: its data, code or inputs changed. List the jobs again."
        )
    return found


def _command(
    training: Training, seeds: int | None, folds: Sequence[int] | None, given: Collection[str]
) -> list[str]:
    """The command line that records the whole request, from any folder, and runs just this training."""
    request, options, chosen = training.request, training.options, training.chosen_settings
    values = {**request.origin, "data": request.data, "runs": options.runs, "seeds": seeds}
    values |= {"device": options.device, "precision": request.precision}
    values |= {"folds": None if folds is None else ",".join(map(str, folds))}
    pairs = [(name, value) for name, value in values.items() if value not in (None, "auto")]
    typed = {name: [request.settings[name]] for name in given if name in request.settings} | chosen
    pairs += [("set", f"{name}={value}") for name, own in typed.items() for value in own]
    pairs += [("choose", "validation")] * bool(chosen)
    pairs += [(option[2:], value) for option, value in request.extra_options]
    words = [word for name, value in pairs for word in (f"--{name}", str(value))]
    words += ["--keep-weights"] * options.keep_weights + ["--tensorboard"] * options.tensorboard
    return [
        sys.executable,
        "-P",
        "-m",
        "vsbench",
        "run",
        request.method,
        *words,
        "--job",
        training.jobs[0].id,
    ]
