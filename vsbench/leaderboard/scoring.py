"""Turns an entry into a row: it scores the jobs, selects among them, and notes what a reader must know."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any, get_args

from vsbench.api.method import Seen
from vsbench.core.registry import references
from vsbench.core.selection import FALLBACK_DELTA, PROTOCOL_RULES, Candidate, SelectionRule, moved, select
from vsbench.io.errors import DamagedFile
from vsbench.leaderboard.entries import Entry
from vsbench.leaderboard.measurements import FoldScores, Items, Measurements
from vsbench.leaderboard.rows import Row
from vsbench.leaderboard.scorer import ItemScores, JobScores, Scorer
from vsbench.planning.grids import value_order
from vsbench.store.requests import Job, Request
from vsbench.tracking.owners import installed_version


def labels_of(request: Request) -> Seen:
    """Those that its jobs saw, or that chose among them."""
    return max(request.labels, _rule_of(request).labels, key=get_args(Seen).index)


def _rule_of(request: Request) -> SelectionRule:
    return PROTOCOL_RULES[request.choice_rule]


def _ignores_seed(request: Request) -> bool:
    """A program that is never told its seed may fix its own, and then its runs are all the same one."""
    return request.program is not None and not request.program.takes_seed


def row_of(entry: Entry, scorer: Scorer | None) -> Row:
    """It has no scores unless its data is there, and every job that was asked for is stored."""
    request = entry.request
    seeds = Counter(fold for fold, _ in {(job.fold, job.seed) for job in request.jobs})
    is_reference = request.method in {method.name for method in references(request.protocol.task)}
    blank = Row(
        request.method,
        entry.settings,
        kind="imported" if request.imported else "reference" if is_reference else "measured",
        labels=labels_of(request),
        variant=entry.variant,
        seeds=min(seeds.values()),
        single_run=(min(seeds.values()) == 1 or _ignores_seed(request)) and not request.deterministic,
        notes=[*_notes_on_request(request, list(seeds.values())), *entry.notes],
        request=request,
    )
    if not scorer:
        return replace(blank, notes=["no figures: its data has changed or moved", *blank.notes])
    scored, damage = _score(request, scorer)
    if missing := len(request.jobs) - len(scored):
        incomplete = f"incomplete: {missing} of {len(request.jobs)} jobs are missing"
        return replace(blank, notes=[incomplete, *blank.notes, *damage])

    chosen = select_jobs(scored, _rule_of(request))
    scores, faults = measurements_of(chosen, scorer)
    row = replace(blank, chosen=chosen, scores=scores)
    return replace(row, notes=[*row.notes, *faults, *_notes_on_runs(row, request)])


def with_metrics(row: Row, names: Sequence[str], scorer: Scorer) -> Row:
    """The same row with these further metrics."""
    if not (row.chosen and row.request):
        return row
    more, faults = measurements_of({job: scorer.more(row.request, job, names) for job in row.chosen}, scorer)
    return replace(row, scores=row.scores.joined(more), notes=[*row.notes, *faults])


def measurements_of(jobs: Mapping[Job, ItemScores], scorer: Scorer) -> tuple[Measurements, list[str]]:
    """Also a note for each metric that failed."""
    faults = {name: fault for each in jobs.values() for name, fault in each.faults.items()}
    runs: dict[int, list[Items]] = defaultdict(list)
    for job, each in jobs.items():
        runs[job.fold].append(each.items)
    folds = {fold: FoldScores.of(own, faults) for fold, own in runs.items()}
    return Measurements(folds, scorer.info.units), list(faults.values())


def _score(request: Request, scorer: Scorer) -> tuple[dict[Job, JobScores], list[str]]:
    """The stored jobs' scores, and a note for each that is damaged."""
    scored, damage = {}, []
    same: dict[tuple[str, int], JobScores] = {}  # a deterministic method's seeds share one job
    for job in request.jobs:
        try:
            scored[job] = same[job.id, job.fold] = same.get((job.id, job.fold)) or scorer.score(request, job)
        except FileNotFoundError:
            pass
        except DamagedFile as error:
            damage.append(str(error).rstrip("."))
    return scored, damage


def select_jobs(scored: Mapping[Job, JobScores], rule: SelectionRule) -> dict[Job, JobScores]:
    """One job for each fold and seed, in that order. On a tie, the lower swept value wins."""
    ordered = sorted(scored, key=lambda job: [value_order(each) for each in job.swept.values()])
    jobs = {(job.fold, job.seed, job.choice): job for job in ordered}
    candidates = []
    for job in jobs.values():
        own = scored[job]
        candidates.append(
            Candidate(job.choice, own.stats | _delta_of(job), own.curve[own.chosen], job.seed, job.fold)
        )
    selected = sorted((each.fold, each.seed, each.value) for each in select(rule, candidates))
    return {jobs[key]: scored[jobs[key]] for key in selected}


def _delta_of(job: Job) -> dict[str, float]:
    """The label-free rule needs it."""
    return {name: value for name, value in job.swept.items() if name == "delta"}


def _notes_on_request(request: Request, seeds: list[int]) -> Iterator[str]:
    """`seeds` holds how many each fold has."""
    protocol, least, most = request.protocol, min(seeds), max(seeds)
    if (labels := _rule_of(request).labels) != "none":
        yield f"{' and '.join(request.jobs[0].swept)} chosen on {labels} labels"
    if request.applied_rule.kind == "validation":
        yield "checkpoint chosen on validation labels"
    elif request.rule.kind == "validation":
        yield "its last checkpoint counts, as there are no validation videos"
    for name, stream in request.streams.items():
        yield f"the stream '{name}' is {stream.features}"
    if _ignores_seed(request):
        yield "its command has no {seed}, so it counts as one run"
    if least < max(most, protocol.seeds) and not request.imported:
        yield f"{least if least == most else f'{least} to {most}'} of {protocol.seeds} seeds"
    if len(seeds) < len(request.tests):
        yield f"{len(seeds)} of {len(request.tests)} folds"


def _notes_on_runs(row: Row, request: Request) -> Iterator[str]:
    runs = row.chosen.values()
    label_free = _rule_of(request).name == "label-free"
    if idle := label_free and sum(not moved(each.stats | _delta_of(job)) for job, each in row.chosen.items()):
        yield (
            f"in {idle} of {len(runs)} runs training didn't move the mean score towards any delta, so the "
            f"one nearest to {FALLBACK_DELTA} counts"
        )
    for name, version in sorted({pair for each in runs for pair in each.versions.items() if pair[1]}):
        if name != "vsbench" and version != installed_version(name):
            yield f"made with {name} {version}, and {installed_version(name) or 'none'} is installed"
    if lengths := [share for each in runs for share in each.lengths]:
        yield f"scored as finished summaries, which keep {fmean(lengths):.1%} of a video on average"
    if all(each.maybe_summaries for each in runs):
        yield "its 0s and 1s were read as scores: if they are summaries, run `score` on it again"
    if over := len(row.over_budget):
        yield f"unranked: over the budget on {over} video{'s' * (over > 1)}"


def quoted_row(figures: Mapping[str, Any], **fields: Any) -> Row:
    """From one of `Task.published`."""
    return Row(**fields, kind="quoted", quoted=figures)


def human_row(scorer: Scorer, folds: Iterable[int]) -> Row | None:
    human, tests = scorer.info.human, scorer.manifest.tests
    if not all(key in human for fold in folds for key in tests[fold]):
        return None
    scores = {fold: FoldScores.of([{key: human[key] for key in tests[fold]}]) for fold in folds}
    return Row("human", kind="human", scores=Measurements(scores, scorer.info.units))
