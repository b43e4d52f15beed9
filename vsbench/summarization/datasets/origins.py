"""What the path in a key, such as `../datasets/tvsum.h5/video_3`, says of the dataset that it belongs to."""

import re
from typing import NamedTuple

DATASETS = {"tvsum": "TVSum", "summe": "SumMe", "ovp": "OVP", "youtube": "YouTube"}
HDF5_SUFFIXES = (".h5", ".hdf5")


def dataset_in(name: str) -> str:
    """The one dataset that a file's or folder's name mentions, or ""."""
    found = DATASETS.keys() & re.findall("[a-z]+", name.lower())
    return found.pop() if len(found) == 1 else ""


class Origin(NamedTuple):
    """The name of an HDF5 file and of a dataset. Each is empty where a key doesn't say."""

    file: str = ""
    dataset: str = ""

    @classmethod
    def of(cls, key: str) -> "Origin":
        if not (parts := key.replace("\\", "/").split("/")[:-1]):
            return cls()
        files = [at for at, part in enumerate(parts) if part.lower().endswith(HDF5_SUFFIXES)]
        nearest = parts[: files[-1] + 1 if files else None][::-1][:2]
        return cls(nearest[0] if files else "", next(filter(None, map(dataset_in, nearest)), ""))

    def agrees(self, other: "Origin") -> bool:
        """Whether both name the same file or dataset, and neither names another."""
        shared = [ours == theirs for ours, theirs in zip(self, other, strict=True) if ours and theirs]
        return bool(shared) and all(shared)

    def __str__(self) -> str:
        return self.file or DATASETS[self.dataset]
