"""The standard datasets: how to recognise them, and where they come from."""

from dataclasses import dataclass

_FEATURES = (
    "https://media.githubusercontent.com/media/mehryar72/RS-SUM/69461015f54ebbd2dfe21303edec46a1d41e3ad2/data"
)
_ANNOTATIONS = (
    "https://raw.githubusercontent.com/yalesong/tvsum/7bf3fb8ca032f5f4b42e22ba41f5e2490b819f96/matlab"
)
_TVSUM_FRAMES = """
    10597 4688 14019 7210 3327 9671 4468 9870 7010 3995 4700 13511 3532 4853 4324 9534 5846 9731
    5742 6241 19406 5661 5631 4356 6580 3312 10917 8281 17527 4005 5412 3802 13365 3705 4463 7959
    4009 2941 4165 11414 8073 5939 4931 4304 2500 15307 4740 3896 5971 6912
"""
_SUMME_FRAMES = """
    4494 4729 3341 3064 5131 5075 9046 1286 4971 9721 1612 950 3187 4608 6096 3065 6683 2221 1751
    3863 9672 5178 4382 2574 3120
"""


@dataclass(frozen=True)
class Download:
    url: str
    sha256: str

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]


@dataclass(frozen=True)
class Standard:
    title: str
    terms: str
    downloads: tuple[Download, ...]
    frames: tuple[int, ...]
    """The frame count of video_1, video_2 and so on, which identifies videos that were renamed."""


CATALOG = {
    "tvsum": Standard(
        "TVSum",
        "TVSum (Song et al., 2015) is for non-commercial research. Yahoo Webscope terms apply.",
        (
            Download(
                f"{_FEATURES}/TVSum/eccv16_dataset_tvsum_google_pool5.h5",
                "ec9cbcc715887d30ba2ad46764cb810f07eb6d6241e96c0eac5fca51d398228b",
            ),
            Download(
                f"{_ANNOTATIONS}/ydata-tvsum50.mat",
                "6a9d2a0cee7f577736cd38ba3cdb746f86635012791eaaec933480ec00eb9d36",
            ),
        ),
        tuple(map(int, _TVSUM_FRAMES.split())),
    ),
    "summe": Standard(
        "SumMe",
        "SumMe (Gygli et al., 2014) is for non-commercial research.",
        (
            Download(
                f"{_FEATURES}/SumMe/eccv16_dataset_summe_google_pool5.h5",
                "db3816d2504f322c1107fd5e4d8d612380b1f3ca9cb1e5ce06a113f6515ab278",
            ),
        ),
        tuple(map(int, _SUMME_FRAMES.split())),
    ),
}
