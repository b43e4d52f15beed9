"""Reads and adds to the HDF5 file that `vsbench data extract` writes."""

import shutil
from itertools import count
from pathlib import Path

import h5py

from vsbench.io.errors import UserError, user_errors
from vsbench.io.files import atomic_path, digest
from vsbench.io.hdf5 import as_text, open_hdf5
from vsbench.io.tensor_files import read_tensors
from vsbench.media.matching import AnnotatedDataset


def finished_groups(out: Path, backbone: str, like: AnnotatedDataset | None) -> dict[str, str]:
    """For each video that an earlier run extracted, its hash and the name of its group."""
    if not out.exists():
        return {}
    with open_hdf5(out) as file:
        made = tuple(as_text(file.attrs.get(name, "")) for name in ("backbone", "like"))
        if made != (backbone, like.digest if like else "") or not all(
            "source" in g.attrs for g in file.values()
        ):
            raise UserError(
                f"{out} exists, and wasn't extracted with this backbone and --like. Choose another --out."
            )
        return {as_text(group.attrs["source"]): name for name, group in file.items()}


def assemble(out: Path, fresh: dict[str, Path], backbone: str, like: AnnotatedDataset | None) -> list[str]:
    """Add the `fresh` videos to `out`, and return its groups. A changed video replaces its old group."""
    with user_errors(f"Can't write {out}", OSError), atomic_path(out) as temporary:
        if out.exists():
            shutil.copyfile(out, temporary)
        with h5py.File(temporary, "a", locking=False) as file:
            file.attrs.update({"backbone": backbone} | ({"like": like.digest} if like else {}))
            known = {as_text(group.attrs["path"]): name for name, group in file.items()}
            for source, part in fresh.items():
                arrays, about = read_tensors(part)
                unused = next(each for n in count(len(file) + 1) if (each := f"video_{n}") not in file)
                name = about["group"] or known.get(digest(about["path"]), unused)
                if not like and {"user_summary", "user_scores"} & set(file.get(name, ())):
                    raise UserError(f"Replacing {name} of {out} would lose its labels. Choose another --out.")
                file.pop(name, None)
                group = file.create_group(name)
                if like:
                    like.copy_labels(name, group)
                for key, value in {**arrays, "video_name": about["name"]}.items():
                    if key not in group:
                        group[key] = value
                group.attrs.update(source=source, path=digest(about["path"]))
            return list(file)
