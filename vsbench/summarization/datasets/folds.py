"""Turns a protocol's folds into lists of videos."""

from collections import Counter, defaultdict
from itertools import combinations
from pathlib import Path

from vsbench.api.protocol import Protocol, Split
from vsbench.api.task import Fold
from vsbench.io.errors import MOST_LISTED, UserError, user_errors
from vsbench.summarization.datasets.catalog import CATALOG
from vsbench.summarization.datasets.identity import Evidence, VideoIndex
from vsbench.summarization.datasets.origins import DATASETS, Origin, dataset_in


def borrowed(protocol: Protocol) -> dict[Origin, list[str]]:
    """The training keys that lie in another file than the test videos, as in the "augmented" splits."""
    splits = [] if isinstance(protocol.folds, int) else protocol.folds
    tested = _tested(splits)
    found = defaultdict(list)
    for key in dict.fromkeys(str(key) for split in splits for key in split.train or ()):
        if any(origin := Origin.of(key)) and not any(map(origin.agrees, tested)):
            found[origin].append(key)
    return dict(found)


def resolve_folds(protocol: Protocol, index: VideoIndex, path: Path) -> list[Fold]:
    """Each fold's training and test keys, among the videos of the file at `path`, in the file's order."""
    keys = list(index.videos)
    if isinstance(protocol.folds, int):
        if protocol.folds > len(keys):
            raise UserError(f"{protocol.name} has {protocol.folds} folds, and there are {len(keys)} videos.")
        tests = [set(keys[first :: protocol.folds]) for first in range(protocol.folds)]
        return [_fold(keys, set(keys) - test, test, set(), protocol) for test in tests]

    source = protocol.splits or protocol.name
    _check_dataset(protocol, _tested(protocol.folds), index, path)
    elsewhere = {key for aliases in borrowed(protocol).values() for key in aliases}
    aliases = [
        key
        for split in protocol.folds
        for key in (*split.test, *(split.train or ()), *(split.validation or ()))
    ]
    with user_errors(source, UserError):
        known = _resolve([key for key in aliases if key not in elsewhere], protocol, index)
    folds = []
    for number, split in enumerate(protocol.folds):
        where = f"Fold {number} of {source}"
        own = [key for key in split.train or () if key not in elsewhere]
        if absent := [key for key in (*split.test, *own, *(split.validation or ())) if key not in known]:
            raise UserError(f"{where} needs video {absent[0]!r}, which the data lacks. Check --data.")
        test = Counter(known[key] for key in split.test)
        validation = {known[key] for key in split.validation or ()}
        train = {known[key] for key in own} if split.train else set(keys) - set(test) - validation
        parts = {"train": train, "validation": validation, "test": set(test)}
        for first, second in combinations(parts, 2):
            if both := sorted(parts[first] & parts[second]):
                raise UserError(
                    f"{where} has {', '.join(both[:MOST_LISTED])} in both its {first} and {second} sets. "
                    "They must not overlap."
                )
        if twice := [key for key, count in test.items() if count > 1]:
            raise UserError(f"{where} tests {twice[0]} twice.")
        folds.append(_fold(keys, train, set(test), validation, protocol))
    return folds


def _fold(keys: list[str], train: set[str], test: set[str], validation: set[str], protocol: Protocol) -> Fold:
    if protocol.validation and not validation and (pool := [key for key in keys if key in train]):
        count = max(1, round(protocol.validation * len(pool)))
        validation = {pool[(2 * n + 1) * len(pool) // (2 * count)] for n in range(count)}  # evenly spaced
    parts = (set() if protocol.transfer else train - validation, test, validation)
    return Fold(*([key for key in keys if key in part] for part in parts))


def _tested(splits: list[Split]) -> list[Origin]:
    return sorted({Origin.of(str(key)) for split in splits for key in split.test} - {Origin()})


def _check_dataset(protocol: Protocol, tested: list[Origin], index: VideoIndex, path: Path) -> None:
    """Refuse a split whose keys, or else whose own name, say that it tests another dataset."""
    source = protocol.splits or protocol.name
    for origin in tested:
        if not origin.agrees(tested[0]):
            raise UserError(
                f"{source} tests videos of {tested[0]} and of {origin}. Test one dataset at a time."
            )
        if origin.file not in ("", path.name) and not origin.dataset and (path.parent / origin.file).exists():
            raise UserError(f"{source} is for {origin.file}, not {path.name}. Check --splits and --data.")
    named = dataset_in(protocol.splits)
    for origin in tested or [Origin(dataset=named if named in CATALOG and index.dataset else "")]:
        if index.excludes(origin):
            raise UserError(
                f"{source} is for {DATASETS[origin.dataset]}, and {path.name} doesn't hold that dataset. "
                "Check --splits and --data."
            )


def _resolve(aliases: list[int | str], protocol: Protocol, index: VideoIndex) -> dict[int | str, str]:
    """A number N stands for video_N, or for the Nth video of a dataset that has no such keys."""
    names = dict.fromkeys((alias for alias in aliases if isinstance(alias, str)), Evidence())
    numbers = {f"video_{alias}": alias for alias in aliases if isinstance(alias, int)}
    numbering = protocol.numbering or ("standard" if protocol.dataset in CATALOG else None)
    numbered = index.resolve(dict.fromkeys(numbers, Evidence()), numbering)
    known: dict[int | str, str] = {numbers[name]: key for name, key in numbered.items()}
    if numbers and not index.numbered:
        known = dict(enumerate(index.videos, 1))
    known.update(index.resolve(names, protocol.numbering).items())
    return known
