"""What a method that doesn't train has predicted for each item. All folds and protocols share these."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from vsbench.io.files import digest, write_atomically


class Predicted(NamedTuple):
    prediction: Any
    stats: dict[str, float]
    provenance: dict[str, Any]


@dataclass(frozen=True)
class PredictedItems:
    """A folder with one file for each item, named by the hash of the item's content."""

    folder: Path

    @property
    def proof(self) -> Path:
        """It exists once a method that draws random numbers has predicted the same with two seeds."""
        return self.folder / "deterministic"

    def get(self, item: str) -> Predicted | None:
        """None for a file that is absent or damaged."""
        with suppress(OSError, ValueError, TypeError):
            content, checksum = json.loads((self.folder / f"{item}.json").read_bytes())
            if digest(content) == checksum:
                is_array, value, *rest = content
                return Predicted(np.array(value, np.float32) if is_array else value, *rest)
        return None

    def put(self, item: str, predicted: Predicted) -> None:
        value, *rest = predicted
        content = [True, value.tolist(), *rest] if isinstance(value, np.ndarray) else [False, value, *rest]
        write_atomically(self.folder / f"{item}.json", json.dumps([content, digest(content)]))
