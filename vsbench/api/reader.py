"""What a plugin describes a kind of dataset file with."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Fields = Mapping[str, Any]
"""One video's arrays, under the names of the field's HDF5 layout: `features`, `picks` and so on."""


@dataclass(frozen=True)
class Reader:
    """Presents a file or folder as a dataset of videos. vsbench checks, scales and hashes what it gives."""

    name: str
    recognises: Callable[[Path], bool]
    """Whether this reader is the one for a --data path. It is asked about every path, so it must be quick."""
    read: Callable[[Path], Mapping[str, Fields]]
    """Maps each video's key to its fields. Either mapping may read from disk only when it is asked."""
    companions: Callable[[Path], Sequence[Path]] = lambda path: ()
    """Files beside the dataset that it reads if they are there."""
