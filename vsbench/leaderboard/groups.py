"""A group holds the requests that may share a table: those of one protocol on one dataset."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from vsbench.api.protocol import Protocol
from vsbench.api.task import NO_FEATURES, Task
from vsbench.core.protocol_loader import built_in, load_protocol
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
    def offered(self) -> dict[str, str]:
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
            manifests = self.scorer.manifests if self.scorer and self._is_its_data(request) else None
            return outdated(request, versions, manifests)

        return entries(requests, self.protocol, versions.store, why)

    @cached_property
    def departures(self) -> list[str]:
        """How its data and its rules differ from the standard ones that its protocol is named after."""
        found = list(self.scorer.info.departures) if self.scorer else []
        if self.protocol.name in built_in():
            ours, standard = _rules(self.protocol), _rules(load_protocol(self.protocol.name))
            named_apart = ("folds", "splits") if self.protocol.splits else ()
            found += [
                f"{k} {value}"
                for k, value in ours.items()
                if k not in named_apart and value != standard.get(k)
            ]
        return found

    @property
    def title(self) -> str:
        splits = f" with the splits of {self.protocol.splits}" if self.protocol.splits else ""
        departures = f" (NOT STANDARD: {'; '.join(self.departures)})" * bool(self.departures)
        features = "labels alone" if self.features == NO_FEATURES else self.features
        title = f"{self.protocol.name}{splits}{departures}, on {features}"
        title += ", SYNTHETIC data" * self.synthetic
        return f"{title} ({self.difference})" if self.difference else title

    @property
    def trained_on_its_data(self) -> bool:
        """False if the data is gone, or if --data scores these jobs against other features than theirs."""
        return all(map(self._is_its_data, [*self.requests, *self.references]))

    def _is_its_data(self, request: Request) -> bool:
        manifest = self.scorer and self.scorer.manifest
        return bool(manifest and request.holds_for(manifest.inputs, manifest.outline))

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


def _rules(protocol: Protocol) -> dict[str, str]:
    parts = protocol.model_dump(
        exclude={"description", "seeds", "settings", "data", "columns", "splits_beside"}
    )
    parts["validation"] = protocol.validation
    parts["delta"] = " ".join(map(str, [protocol.delta.rule, *protocol.delta.values]))
    parts["train_files"] = " ".join(Path(each).name for each in protocol.train_files) or "none"
    if isinstance(protocol.folds, list):
        parts["folds"] = f"{len(protocol.folds)} with hash {digest(parts['folds'])[:6]}"
    return {name: str(value) for name, value in parts.items()}


def _properties(group: Group) -> dict[str, str]:
    file = group.requests[-1].data if group.requests else ""
    return _rules(group.protocol) | {"file": file, "data": group.data}


def _kinds(properties: Sequence[dict[str, str]], names: Sequence[str]) -> int:
    return len({tuple(each[name] for name in names) for each in properties})
