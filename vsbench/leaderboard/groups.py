"""A group holds the requests that may share a table: those of one protocol on one dataset."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from vsbench.api.protocol import Protocol
from vsbench.api.task import Task
from vsbench.core.registry import get_task, headings_of
from vsbench.io.files import digest
from vsbench.leaderboard.entries import Entry, entries
from vsbench.leaderboard.scorer import Scorer
from vsbench.planning.plan import outdated
from vsbench.planning.versions import CodeVersions
from vsbench.store.requests import Request


@dataclass(frozen=True, eq=False)
class Group:
    protocol: Protocol
    features: str
    synthetic: bool
    data: str
    """A hash of the inputs and labels."""
    scorer: Scorer | None
    """None where the data that the jobs were made from is gone or has changed."""
    requests: Sequence[Request] = ()
    notes: Sequence[str] = ()
    references: Sequence[Request] = ()
    """The reference methods that nobody ran, planned on `folds`. They are never recorded in the store."""
    folds: Sequence[int] = ()
    difference: str = ""
    """Added to the title if another group would otherwise have the same one."""

    @property
    def task(self) -> Task:
        return get_task(self.protocol.task)

    @property
    def metrics(self) -> dict[str, str]:
        """Every metric's heading by its name, with the task's main ones first."""
        return headings_of(self.task)

    @cached_property
    def categories(self) -> dict[str, set[str]]:
        """The keys of the test items in each category."""
        found = defaultdict(set)
        for key, category in self.scorer.info.categories.items() if self.scorer else ():
            found[category].add(key)
        return dict(found)

    def entries(self, versions: CodeVersions, requests: Sequence[Request] | None = None) -> list[Entry]:
        """Its rows before they are scored, or those of other `requests` on the same data."""
        requests = [*self.requests, *self.references] if requests is None else requests

        def why(request: Request) -> str:
            on_its_data = self.scorer and request.inputs == self.scorer.manifest.inputs
            return outdated(request, versions, self.scorer.manifests if self.scorer and on_its_data else None)

        return entries(requests, self.protocol, versions.store, why)

    @property
    def title(self) -> str:
        splits = f" with the splits of {self.protocol.splits}" if self.protocol.splits else ""
        title = f"{self.protocol.name}{splits}, on {self.features}{', SYNTHETIC data' * self.synthetic}"
        return f"{title} ({self.difference})" if self.difference else title

    @property
    def trained_on_its_data(self) -> bool:
        """False if the data is gone, or if --data scores these jobs against other features than theirs."""
        inputs = self.scorer.manifest.inputs if self.scorer else None
        return all(each.inputs == inputs for each in [*self.requests, *self.references])

    def name_of(self, key: str) -> str:
        return self.scorer.info.names.get(key, key) if self.scorer else key

    def category_of(self, key: str) -> str:
        return self.scorer.info.categories.get(key, "") if self.scorer else ""

    def caption(self, key: str) -> str:
        return key if self.name_of(key) == key else f"{key}: {self.name_of(key)}"

    @classmethod
    def empty(cls, scorer: Scorer) -> "Group":
        info, manifest = scorer.info, scorer.manifest
        data = digest([manifest.inputs, info.labels])[:12]
        protocol, leaks = scorer.benchmark.protocol, [f"{each}." for each in manifest.leaks.values()][:1]
        return cls(protocol, manifest.features, manifest.synthetic, data, scorer, notes=[*info.notes, *leaks])


def files_read(groups: Sequence[Group]) -> list[Path]:
    """The user's files that these groups were made from."""
    data = [path for group in groups if group.scorer for path in group.scorer.benchmark.files]
    return data + [path for group in groups for request in group.requests for path in request.paths]


def told_apart[G: Group](groups: Sequence[G]) -> list[G]:
    """Where titles are alike, add what differs: parts of the protocol, or else the data's file or hash."""
    groups = [replace(each, difference="") for each in groups]
    return [
        replace(each, difference=_difference(each, [g for g in groups if g.title == each.title]))
        for each in groups
    ]


def _difference(group: Group, alike: Sequence[Group]) -> str:
    if len(alike) < 2:
        return ""
    properties, shown = [_properties(each) for each in alike], list[str]()
    for name in properties[0]:
        if _kinds(properties, [*shown, name]) > _kinds(properties, shown) or (
            name not in ("file", "data") and _kinds(properties, [name]) > 1
        ):
            shown.append(name)
    return ", ".join(f"{name} {_properties(group)[name]}" for name in shown)


def _properties(group: Group) -> dict[str, str]:
    protocol = group.protocol
    parts = protocol.model_dump(
        exclude={"description", "seeds", "settings", "data", "columns", "splits_beside"}
    )
    parts["validation"] = protocol.validation
    parts[protocol.sweep.setting] = " ".join(map(str, [protocol.sweep.rule, *protocol.sweep.values]))
    parts["train_files"] = " ".join(Path(each).name for each in protocol.train_files) or "none"
    if isinstance(protocol.folds, list):
        parts["folds"] = f"{len(protocol.folds)} with hash {digest(parts['folds'])[:6]}"
    parts |= {"file": group.requests[-1].data if group.requests else "", "data": group.data}
    return {name: str(value) for name, value in parts.items()}


def _kinds(properties: Sequence[dict[str, str]], names: Sequence[str]) -> int:
    return len({tuple(each[name] for name in names) for each in properties})
