"""`vsbench data fetch`: download a standard dataset."""

from pathlib import Path

from vsbench.io.errors import UserError, unknown, warn
from vsbench.io.files import Location, as_path, cache_folder, file_digest
from vsbench.io.outputs import check_output
from vsbench.summarization.datasets.catalog import CATALOG
from vsbench.summarization.datasets.demo import demo_file


def _download(url: str, temporary: str, _: object) -> None:
    """Replace pooch's private temporary file with one that follows the umask, so a lab can share it."""
    import pooch

    Path(temporary).unlink()
    pooch.HTTPDownloader()(url, temporary, None)


def fetch(dataset: str, folder: Location | None = None) -> Path:
    """Download the dataset and return its folder. A file gets its name only once its digest is right."""
    import pooch  # slow to import, and most runs download nothing

    if dataset == "demo":
        return demo_file().parent
    if dataset not in CATALOG:
        raise unknown("dataset", dataset, [*CATALOG, "demo"])
    warn(CATALOG[dataset].terms)
    folder = as_path(folder) or cache_folder() / dataset
    pooch.get_logger().setLevel("ERROR")
    for download in CATALOG[dataset].downloads:
        if (path := folder / download.name).is_file() and file_digest(path) != download.sha256:
            check_output(path, "a damaged download")
        warn(f"Fetching {download.name} into {folder}")
        try:
            pooch.retrieve(
                download.url, f"sha256:{download.sha256}", download.name, folder, downloader=_download
            )
        except (OSError, ValueError) as error:
            raise UserError(
                f"Could not download {download.url}: {' '.join(str(error).split())}\n{download.elsewhere}.\n"
                f"Put {download.name} into {folder}, or keep the dataset's files in a folder of your own "
                "and pass that with --data."
            ) from error
    return folder
