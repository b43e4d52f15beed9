"""Finds the other files that an HDF5 file keeps its data in."""

import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import h5py

from vsbench.io.errors import UserError
from vsbench.io.files import stamp
from vsbench.io.hdf5 import open_hdf5


def linked_files(path: Path) -> list[Path]:
    """Those behind its external links, virtual datasets and external storage, at any depth."""
    found = [path.absolute()]
    for each in found:
        if each.is_file():
            for name in _names(stamp(each)):
                # HDF5 looks under the name itself if that is absolute, then beside the file, then here.
                places = [each.parent / name, each.resolve().parent / name, each.parent / Path(name).name]
                places.append(Path(name).absolute())
                found += [own for own in dict.fromkeys(places) if own.is_file() and own not in found]
    return found[1:]


@lru_cache(maxsize=4096)
def _names(version: tuple[str, int, int, int, int]) -> list[str]:
    names: list[str | bytes] = []

    def visit(name: bytes, link: h5py.h5l.LinkInfo) -> None:
        if link.type == h5py.h5l.TYPE_EXTERNAL:
            names.append(root.links.get_val(name)[0])
        elif link.type == h5py.h5l.TYPE_HARD:
            item = h5py.h5o.open(root, name)
            if isinstance(item, h5py.h5d.DatasetID) and item.get_offset() is None:  # not simply in this file
                dataset = h5py.Dataset(item)
                names.extend(each[0] for each in dataset.external or ())
                names.extend(
                    each.file_name for each in (dataset.is_virtual and dataset.virtual_sources()) or ()
                )

    with suppress(UserError, KeyError):  # whatever reads the file will say what is wrong with it
        if h5py.is_hdf5(version[0]):
            with open_hdf5(Path(version[0])) as file:
                root = file["/"].id
                root.links.visit(visit, info=True)
    return sorted(set(map(os.fsdecode, names)) - {"."})
