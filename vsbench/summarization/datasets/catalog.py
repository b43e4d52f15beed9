"""The standard datasets: how to recognise them, and where they come from."""

from dataclasses import dataclass
from pathlib import Path

_FEATURES = (
    "https://media.githubusercontent.com/media/mehryar72/RS-SUM/69461015f54ebbd2dfe21303edec46a1d41e3ad2/data"
)
_ANNOTATIONS = (
    "https://raw.githubusercontent.com/yalesong/tvsum/7bf3fb8ca032f5f4b42e22ba41f5e2490b819f96/matlab"
)
_ARCHIVES = "The GitHub repositories e-apostolidis/CA-SUM and e-apostolidis/PGL-SUM have it, packed as data/"
MRHISUM_SPLIT = 27_892, 2_000, 2_000
"""How many videos its authors train, validate and test on."""


@dataclass(frozen=True)
class Download:
    url: str
    sha256: str
    elsewhere: str
    """Where else the same file lies."""

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]


@dataclass(frozen=True)
class StandardVideo:
    frames: int
    hashes: list[str]
    """Of its shots, its annotators' summaries and, in TVSum, their scores."""
    name: str
    """The name of its video file. In TVSum, that is a YouTube id."""
    title: str = ""


def _videos(dataset: str) -> dict[str, StandardVideo]:
    """Line N of the list is video_N: its frames, its hashes, its file's name, and any other title."""
    table = Path(__file__).with_name(f"{dataset}_videos.txt").read_text(encoding="utf-8")
    rows = enumerate((line.split(maxsplit=3) for line in table.splitlines()), 1)
    return {
        f"video_{n}": StandardVideo(int(frames), hashes.split(","), *names)
        for n, (frames, hashes, *names) in rows
    }


@dataclass(frozen=True)
class StandardDataset:
    title: str
    terms: str
    downloads: tuple[Download, ...]
    videos: dict[str, StandardVideo]
    categories: tuple[str, ...] = ()
    """Each has as many videos, and they follow each other in the standard order."""

    def category(self, key: str) -> str:
        place = list(self.videos).index(key) * len(self.categories) // len(self.videos)
        return self.categories[place] if self.categories else ""


CATALOG = {
    "tvsum": StandardDataset(
        "TVSum",
        "TVSum (Song et al., 2015) is for non-commercial research. Yahoo Webscope terms apply.",
        (
            Download(
                f"{_FEATURES}/TVSum/eccv16_dataset_tvsum_google_pool5.h5",
                "ec9cbcc715887d30ba2ad46764cb810f07eb6d6241e96c0eac5fca51d398228b",
                f"{_ARCHIVES}TVSum/eccv16_dataset_tvsum_google_pool5.rar",
            ),
            Download(
                f"{_ANNOTATIONS}/ydata-tvsum50.mat",
                "6a9d2a0cee7f577736cd38ba3cdb746f86635012791eaaec933480ec00eb9d36",
                "The GitHub repository yalesong/tvsum has it, as matlab/ydata-tvsum50.mat",
            ),
        ),
        _videos("tvsum"),
        ("VT", "VU", "GA", "MS", "PK", "PR", "FM", "BK", "BT", "DS"),
    ),
    "summe": StandardDataset(
        "SumMe",
        "SumMe (Gygli et al., 2014) is for non-commercial research.",
        (
            Download(
                f"{_FEATURES}/SumMe/eccv16_dataset_summe_google_pool5.h5",
                "db3816d2504f322c1107fd5e4d8d612380b1f3ca9cb1e5ce06a113f6515ab278",
                f"{_ARCHIVES}SumMe/eccv16_dataset_summe_google_pool5.rar",
            ),
        ),
        _videos("summe"),
    ),
}
