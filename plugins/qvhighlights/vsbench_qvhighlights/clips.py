"""Builds what summarizers receive. A test item is a query, and a training item is a clip."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median

import numpy as np

from vsbench import NO_FEATURES, Array, Dataset, Fold, UserError, Video, absent_features
from vsbench_qvhighlights.features import FeatureFolder
from vsbench_qvhighlights.labels import BEST, Query, first_queries, read_queries
from vsbench_qvhighlights.layout import FEATURES, STEP_SECONDS, TEST_FILE, TRAINING_FILE

SLACK = 2
"""Steps by which two counts of one clip may differ, as extractors round its end differently."""


def without_features(steps: int, folder: Path) -> Video:
    features = absent_features(steps, _no_features(folder))
    return Video(features, np.arange(steps), steps, np.array([[0, steps - 1]]))


def _no_features(folder: Path) -> str:
    return (
        f"{folder / FEATURES} holds no VID.npz files. Put one of the released feature folders there, or make "
        f"one with `vsbench data extract --captions CAPTIONS --out {folder / FEATURES}`."
    )


def load(folder: Path, validation: float = 0, tested: bool = True) -> Dataset:
    """Test items go by their `qid`, and others by their `vid`. If nothing is `tested`, all clips train."""
    tests, found = read_queries(folder / TEST_FILE) if tested else {}, FeatureFolder.read(folder / FEATURES)
    if not found.files:
        items = {qid: without_features(each.steps, folder) for qid, each in tests.items()}
        return Dataset(items, [Fold([], list(tests))], NO_FEATURES, incomplete=_no_features(folder))
    if absent := [each.vid for each in tests.values() if each.vid not in found.files]:
        raise UserError(
            f"{found.path} lacks {absent[0]}.npz, and {len(absent):,} test queries have no features."
        )
    if tests and abs(gap := median(found.files[q.vid].shape[0] - q.steps for q in tests.values())) > SLACK:
        raise UserError(
            f"Most files in {found.path} have {abs(gap):g} steps too {'many' if gap > 0 else 'few'}. "
            f"They need one for each {STEP_SECONDS} s."
        )
    qids, labelled = {each.vid: qid for qid, each in tests.items()}, first_queries(folder / TRAINING_FILE)
    others = [vid for vid in found.files if vid not in qids]
    held_out = _held_out({vid: labelled[vid] for vid in others if vid in labelled}, validation)
    train = [vid for vid in others if vid not in held_out]

    clips = {qid: each.vid for qid, each in tests.items()} | {vid: vid for vid in others}
    by_checksum = {found.files[vid].checksum: vid for vid in qids}
    twins = ((by_checksum.get(found.files[vid].checksum), vid) for vid in others)
    return Dataset(
        {key: found.files[vid].video(found.backbone) for key, vid in clips.items()},
        [Fold(train, list(tests), list(held_out))],
        found.title,
        found.backbone,
        copies=[(qids[twin], vid) for twin, vid in twins if twin and found.are_copies(twin, vid)],
        unlabelled={vid for vid in train if vid not in labelled},
        incomplete="" if train else f"{found.path} has only the test clips, so there is none to train on.",
    )


def _held_out(labelled: Mapping[str, Query], share: float) -> dict[str, Query]:
    """The clips of that share of the source videos, which are evenly spaced."""
    if not share:
        return {}
    if not (sources := sorted({each.source for each in labelled.values()})):
        raise UserError(f"Validation clips need labels. Put {TRAINING_FILE} beside {TEST_FILE}.")
    count = max(1, round(share * len(sources)))
    chosen = {sources[(2 * n + 1) * len(sources) // (2 * count)] for n in range(count)}
    return {vid: each for vid, each in labelled.items() if each.source in chosen}


def training_labels(folder: Path, vids: Sequence[str]) -> list[Array]:
    """(steps,) for each clip: the annotators' mean score for its first query, from 0 to 1."""
    queries, files = first_queries(folder / TRAINING_FILE), FeatureFolder.read(folder / FEATURES).files
    if absent := [vid for vid in vids if vid not in queries]:
        raise UserError(
            f"A supervised method needs labels, and {folder / TRAINING_FILE} has none for {absent[0]}."
        )
    means = ((queries[vid].scores().mean(0, np.float32) / BEST, files[vid].shape[0]) for vid in vids)
    return [np.pad(each, (0, steps))[:steps] for each, steps in means]
