"""Downloads a standard dataset. Nothing else in the core touches the network."""

from collections.abc import Callable
from pathlib import Path

import pooch

from vsbench.data.catalog import CATALOG
from vsbench.data.demo import demo_file
from vsbench.errors import blame, unknown
from vsbench.files import cache_folder


def _download(url: str, temporary: str, _: object) -> None:
    """pooch's temporary file is private. Made anew, it follows the umask, so a lab can share its cache."""
    Path(temporary).unlink()
    pooch.HTTPDownloader()(url, temporary, None)


def fetch(dataset: str, say: Callable[[str], None], folder: Path | None = None) -> Path:
    """The dataset's folder. A file gets its name only once it is whole and its digest is right."""
    if dataset == "demo":
        return demo_file().parent
    if dataset not in CATALOG:
        raise unknown("dataset", dataset, [*CATALOG, "demo"])
    say(CATALOG[dataset].terms)
    folder = folder or cache_folder() / dataset
    pooch.get_logger().setLevel("ERROR")
    for download in CATALOG[dataset].downloads:
        say(f"Fetching {download.name} into {folder}")
        with blame(f"Could not download {download.url}", OSError, ValueError):
            pooch.retrieve(
                download.url, f"sha256:{download.sha256}", download.name, folder, downloader=_download
            )
    return folder
