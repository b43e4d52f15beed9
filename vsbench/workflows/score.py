"""`vsbench score`: store outside predictions as jobs, so that they are scored as any method's are."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, get_args

from vsbench.api.method import INPUTS, Seen
from vsbench.core.benchmark import open_benchmark
from vsbench.core.protocol_loader import origin_of
from vsbench.core.registry import check_free
from vsbench.io.arrays import Array
from vsbench.io.errors import not_among, warn
from vsbench.io.files import Location, as_list, digest
from vsbench.leaderboard.build import leaderboard_of
from vsbench.leaderboard.scorer import Scorer
from vsbench.leaderboard.tables import Leaderboard
from vsbench.planning.plan import Planner
from vsbench.report.records import to_python
from vsbench.store.folder import Store
from vsbench.store.requests import InputFile, Job
from vsbench.store.results import Result
from vsbench.summarization.external.exported import RunKey, predictions_by_run, read_exports

_AS_SUMMARIES = "Read as finished summaries, with a 0 or 1 for each frame: they are scored as they are."
_AS_SCORES = "Read as scores, not as finished summaries: the knapsack picks each summary's shots."


def score(
    predictions: Location | Sequence[Location],
    name: str,
    protocol: Location | Sequence[Location],
    data: Location | None = None,
    *,
    labels: Seen = "none",
    query: bool | None = None,
    splits: Location | None = None,
    runs: Location = "runs",
    render: Callable[[Leaderboard], Any] = to_python,
) -> Any:
    """Put predictions that other code wrote on the leaderboard, and return their row as a DataFrame.

    `labels` says which labels that code saw, and `query` whether it read the videos' queries.
    By default, that is as its files show. An export of vsbench's own keeps its row's marks.
    """
    if labels not in (kinds := get_args(Seen)):
        raise not_among("--labels", "value", labels, kinds)
    check_free(name, "Choose another --name.")
    store, paths, requests = Store.at(runs), [Path(each) for each in as_list(predictions)], []
    exported = read_exports(paths)
    labels = max([labels, *(each.labels for each in exported)], key=kinds.index)
    inputs = {each: InputFile("") for record in exported for each in INPUTS if each in record.inputs}
    for location, benchmark in [(each, open_benchmark(each, data, splits)) for each in as_list(protocol)]:
        benchmark.require_summaries("score reads summarizers' scores")
        scorer = Scorer(store, benchmark)
        _ = scorer.info  # reads the labels, so that a fault in them shows before anything is stored
        if exported:
            found: Mapping[RunKey, Sequence[Array]] = predictions_by_run(exported, benchmark, scorer.judge)
        else:
            imported = benchmark.task.read_predictions(benchmark.protocol, benchmark.path, paths)
            found = {RunKey(fold): arrays for fold, arrays in imported.folds.items()}
            query = imported.read_query if query is None else query
        finished = next(iter(found.values()))[0].dtype == bool
        if benchmark.task.name == "summary":
            warn(_AS_SUMMARIES if finished else _AS_SCORES)

        jobs = [Job(id=digest(found[run]), fold=run.fold, seed=run.seed, swept=run.swept) for run in found]
        provenance = {"read_as": "summaries" if finished else "scores"}
        for job, arrays in zip(jobs, found.values(), strict=True):
            store.write(job, Result(arrays, [{} for _ in arrays[0]], provenance=provenance))
        planner = Planner(scorer.manifests, benchmark.protocol, origin=origin_of(location, splits))
        source = digest([job.id for job in jobs])
        files = [str(path.absolute()) for path in paths]
        requests.append(
            planner.request(
                method=name,
                source=source,
                imported=True,
                labels=labels,
                raw_inputs=inputs | ({"query": InputFile("")} if query else {}),
                read_from=files,
                jobs=jobs,
            )
        )
        store.add(requests[-1])
    return render(leaderboard_of(store, requests))
