"""`vsbench data check` for a QVHighlights folder."""

from pathlib import Path

from vsbench import UserError
from vsbench_qvhighlights.clips import load
from vsbench_qvhighlights.judge import HighlightJudge
from vsbench_qvhighlights.labels import read_queries
from vsbench_qvhighlights.layout import TEST_FILE


def problems_and_notes(folder: Path) -> tuple[list[str], list[str]]:
    try:
        queries, dataset = read_queries(folder / TEST_FILE), load(folder)
    except UserError as error:
        return [str(error).rstrip(".")], []
    clips, sources = ({getattr(each, name) for each in queries.values()} for name in ("vid", "source"))
    notes = [f"{folder} holds {len(queries):,} queries, on {len(clips):,} clips of {len(sources):,} videos."]
    notes += ["They are not QVHighlights' released labels."] * len(HighlightJudge(queries).departures)
    if dataset.incomplete:
        return [], [*notes, f"It is enough for `score`. {dataset.incomplete}"]
    train = dataset.folds[0].train
    notes.append(
        f"{len(train):,} more clips can train, and {len(train) - len(dataset.unlabelled):,} have labels."
    )
    problems = [f"{vid}: it is a copy of the clip that the qid {qid} tests" for qid, vid in dataset.copies]
    for video in dataset.items.values():
        try:
            _ = video.features
        except UserError as error:
            problems.append(str(error).rstrip("."))
    return list(dict.fromkeys(problems)), notes
