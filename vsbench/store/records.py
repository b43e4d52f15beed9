"""The record of what the jobs of one version of a method have read. It decides whether they are current."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from vsbench.io.errors import UserError
from vsbench.io.files import digest, write_atomically
from vsbench.tracking.reads import Read, Source, inputs_among


def changed_since_planned(what: object) -> UserError:
    return UserError(f"{what} changed after this job was planned. Run the command again.")


@dataclass(frozen=True)
class Record:
    """A folder to which each job adds a file, if it has read something new. So it needs no lock."""

    folder: Path

    def reads(self) -> list[Read]:
        found = []
        for path in sorted(self.folder.glob("[!.]*.json")):
            try:
                found += [Read(Source(*source), *rest) for source, *rest in json.loads(path.read_bytes())]
            except (ValueError, TypeError):
                found.append(Read(Source("file", str(path)), "damaged"))  # which matches no file
        return found

    def add(self, reads: Iterable[Read]) -> None:
        """Refuses what an earlier job read differently, so that a row never mixes two versions."""
        known, reads = self.reads(), list(reads)
        contents: dict[Source, str] = {}
        for source, content, _ in inputs_among([*known, *reads]):
            if contents.setdefault(source, content) != content:
                raise changed_since_planned(source)
        seen = {each[:2] for each in known}
        if new := [each for each in reads if each[:2] not in seen]:
            write_atomically(self.folder / f"{digest(new)}.json", json.dumps(new))
