"""Finds a dataset's files from what the user typed."""

from collections.abc import Iterable
from pathlib import Path

from vsbench.io.errors import UserError
from vsbench.io.files import cache_folder
from vsbench.summarization.datasets.catalog import CATALOG
from vsbench.summarization.datasets.demo import demo_file
from vsbench.summarization.datasets.mrhisum import is_feature_file
from vsbench.summarization.datasets.origins import HDF5_SUFFIXES, Origin, dataset_in
from vsbench.summarization.datasets.readers import DEFAULT_READER, reader_for

ANNOTATION_FILES = ("ydata-tvsum50.mat", "ydata-tvsum50-anno.tsv", "ydata-anno.tsv")


def dataset_file(dataset: str, path: Path | None) -> Path:
    """Find the HDF5 file. `path` is the file, its folder or the folder above, or None for the cache."""
    if path is None and dataset == "demo":
        return demo_file()
    if path is None and dataset not in CATALOG:
        raise UserError("This protocol names no data. Pass --data FILE, or add `data = ...` to the protocol.")
    where = path or cache_folder()
    if where.is_file() or (where.is_dir() and reader_for(where).value.name != DEFAULT_READER):
        return where
    folders = [where / dataset, where] if dataset else [where]
    found = next(filter(None, (_hdf5_files(folder) for folder in folders)), [])
    found = [each for each in found if not is_feature_file(each)] or found
    named = [each for each in found if dataset and dataset in each.name.lower().replace("_", "")]
    if path is None:
        named = [each for each in found if each.name == CATALOG[dataset].downloads[0].name] or named
        found = [each for each in found if each.parent.name == dataset]
    if len(choices := named or found) == 1:
        return choices[0]
    if choices:
        raise UserError(f"{where} holds {', '.join(each.name for each in choices)}. Name one with --data.")
    if path is None:
        raise UserError(
            f"{CATALOG[dataset].title} is not in {where}.\n"
            f"Run `vsbench data fetch {dataset}`, add --download, or point --data at your own copy."
        )
    raise UserError(f"{path} {'holds no .h5 file' if path.exists() else 'does not exist'}. Check --data.")


def _hdf5_files(folder: Path) -> list[Path]:
    return sorted(each for each in folder.glob("[!.]*") if each.suffix.lower() in HDF5_SUFFIXES)


def borrowed_files(origins: Iterable[Origin], dataset: Path) -> dict[Origin, Path | None]:
    """The other files that a split trains on, or None for those that are not there."""
    return {origin: _borrowed_file(origin, dataset) for origin in origins}


def _borrowed_file(origin: Origin, dataset: Path) -> Path | None:
    """Look beside the dataset, and then in a sibling folder, which is where the download cache has it."""
    for folder in [dataset.parent, *[dataset.parent.parent / origin.dataset] * bool(origin.dataset)]:
        files = [each for each in _hdf5_files(folder) if each != dataset]
        if origin.file:
            named = [each for each in files if each.name == origin.file]
        else:
            named = [each for each in files if dataset_in(each.name) == origin.dataset]
        if named[1:]:
            raise UserError(f"The split trains on {origin}, which could be {named[0]} or {named[1]}.")
        if named:
            return named[0]
    return None


def annotation_file(dataset: Path) -> Path | None:
    return next((path for name in ANNOTATION_FILES if (path := dataset.with_name(name)).is_file()), None)
