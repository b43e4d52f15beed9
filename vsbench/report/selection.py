"""Chooses among the deltas that a protocol sweeps. Each seed chooses for itself."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from statistics import fmean

from vsbench.jobs.store import Job
from vsbench.report.scoring import Scored

FALLBACK_DELTA = 0.5
LARGEST_RATIO = 1.5


def movement(delta: float, untrained: float, trained: float) -> float | None:
    """CA-SUM's criterion: how much of the way to delta training moved the mean score."""
    ratio = abs(trained - untrained) / abs(delta - untrained) if delta != untrained else None
    return ratio if ratio is not None and ratio <= LARGEST_RATIO else None


def _label_free(job: Job, scored: Scored) -> float:
    assert job.delta is not None
    ratio = movement(job.delta, *scored.mean_scores) if scored.mean_scores else None
    return ratio if ratio is not None else -1 - abs(job.delta - FALLBACK_DELTA)


def _test_score(job: Job, scored: Scored) -> float:
    return scored.curve[scored.chosen]


def select(scored: Mapping[Job, Scored], rule: str) -> dict[Job, Scored]:
    """One job for each fold and seed. On a tie the lower delta wins."""
    if all(job.delta is None for job in scored):
        return dict(scored)
    merit: Callable[[Job, Scored], float] = _label_free if rule == "label-free" else _test_score
    contests: dict[object, dict[float, list[Job]]] = defaultdict(lambda: defaultdict(list))
    for job in scored:
        contests[job.seed if rule == "per-dataset" else (job.seed, job.fold)][job.delta or 0].append(job)
    winners = [
        max(
            (entries[delta] for delta in sorted(entries)),
            key=lambda jobs: fmean(merit(j, scored[j]) for j in jobs),
        )
        for entries in contests.values()
    ]
    return {job: scored[job] for jobs in winners for job in jobs}
