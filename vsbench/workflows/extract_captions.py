"""`vsbench data extract --captions`: embed one caption for each step, as a dataset or a stream."""

import io
from collections.abc import Iterator, Mapping, Sequence
from itertools import batched
from pathlib import Path

import h5py
import numpy as np

from vsbench.api.context import Context
from vsbench.fitting.monitor import Monitor
from vsbench.io.arrays import Array
from vsbench.io.errors import UserError, require_extra, user_errors
from vsbench.io.files import Location, atomic_path, digest, file_version, write_atomically
from vsbench.io.hdf5 import open_hdf5
from vsbench.io.npz import read_npz
from vsbench.io.outputs import check_output
from vsbench.media import SENTENCE_MODEL
from vsbench.summarization.datasets.captions import captions_in, read_captions
from vsbench.summarization.datasets.features import VideoFile
from vsbench.summarization.datasets.fields import field_names
from vsbench.summarization.datasets.locate import annotation_file, dataset_file
from vsbench.summarization.datasets.origins import HDF5_SUFFIXES
from vsbench.summarization.datasets.tvsum_annotations import match_annotations, read_annotations
from vsbench.summarization.inputs import open_videos

VIDEOS_AT_ONCE = 16


def extract_captions(
    captions: Location,
    like: Location | None,
    out: Location,
    backbone: str | None,
    device: str,
    precision: str,
    monitor: Monitor,
) -> None:
    require_extra("captions")
    captions, out = Path(captions).expanduser(), Path(out).expanduser()
    backbone, context = (
        backbone or SENTENCE_MODEL,
        Context(0, device, precision, progress=monitor.of("extract")),
    )
    if like:
        count = _write_copy(captions, Path(like).expanduser(), out, backbone, context)
    elif captions.is_dir() and out.suffix.lower() not in HDF5_SUFFIXES:
        count = _write_folder(captions, out, backbone, context)
    else:
        raise UserError(
            "--captions needs --like, the dataset whose steps they describe. "
            "Only a folder of captions can go without, into a folder of features."
        )
    monitor.say(f"{out} holds {count:,} videos.")


def _embedded(
    texts: Mapping[str, Sequence[str]], backbone: str, context: Context
) -> Iterator[tuple[str, Array]]:
    """Each video's (steps, dim) features. A caption that several videos in a row share is embedded once."""
    from vsbench.media.sentences import SentenceModel

    model, done = SentenceModel(backbone, context), 0
    for keys in batched(texts, VIDEOS_AT_ONCE):
        rows = {text: row for row, text in enumerate(sorted({text for key in keys for text in texts[key]}))}
        features, done = model.embed(list(rows)), done + len(keys)
        context.progress("videos", done, len(texts), {})
        yield from ((key, features[[rows[text] for text in texts[key]]]) for key in keys)


def _write_folder(captions: Path, out: Path, backbone: str, context: Context) -> int:
    """One NAME.npz for each NAME.jsonl. A file that was made from the same captions stays as it is."""
    if not (texts := captions_in(captions)):
        raise UserError(f"{captions} holds no .jsonl files.")
    if empty := [name for name, own in texts.items() if not own]:
        raise UserError(f"{captions / empty[0]}.jsonl holds no captions.")
    if out.is_file():
        raise UserError(f"{out} is a file. Name a folder for the output.")
    made_from = {}
    for path in out.glob("[!.]*.npz"):
        about = read_npz(path, "backbone", "captions")
        if "captions" not in about or str(about.get("backbone")) != backbone:
            raise UserError(f"{path} holds other features than {backbone}'s. Choose another folder.")
        made_from[path.stem] = str(about["captions"])
    if left := {name: own for name, own in texts.items() if made_from.get(name) != digest(own)}:
        for name, features in _embedded(left, backbone, context):
            buffer = io.BytesIO()
            np.savez(buffer, features=features, backbone=backbone, captions=digest(left[name]))
            write_atomically(out / f"{name}.npz", buffer.getvalue())
    return len(made_from | left)


def _write_copy(captions: Path, like: Path, out: Path, backbone: str, context: Context) -> int:
    """A copy of the dataset `like`, whose features are the captions' embeddings."""
    source = open_videos(dataset_file("", like))
    check_output(out, "features from captions", captions, source.path, annotation_file(source.path))
    texts, scores = read_captions(captions, source, source.videos), _annotators_scores(source)
    with (
        open_hdf5(source.path) as old,
        user_errors(f"Can't write {out}", OSError),
        atomic_path(out) as temporary,
        h5py.File(temporary, "w", locking=False) as new,
    ):
        new.attrs.update(backbone=backbone, captions=file_version(captions), synthetic=source.synthetic)
        for key, features in _embedded(texts, backbone, context):
            group = new.create_group(name := source.index.groups[key])
            group.attrs.update(old[name].attrs)
            group["features"] = features
            for usual, field in field_names(old[name]).items():
                if usual != "features":
                    old.copy(old[name][field], group, usual)
            if key in scores and "user_scores" not in group:
                group.create_dataset("user_scores", data=scores[key], compression="gzip")
    return len(texts)


def _annotators_scores(source: VideoFile) -> dict[str, Array]:
    """Those in a file beside the dataset. They go into the output, so that it gives tau in any folder."""
    if not (beside := annotation_file(source.path)):
        return {}
    annotated = read_annotations(beside)
    with user_errors(beside, UserError):
        return {key: annotated[name] for name, key in match_annotations(annotated, source.index)[0].items()}
