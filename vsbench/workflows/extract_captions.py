"""`vsbench data extract --captions`: embed one caption for each step, as a dataset or a stream."""

from pathlib import Path

import h5py

from vsbench.api.context import Context
from vsbench.fitting.monitor import Monitor
from vsbench.io.arrays import Array
from vsbench.io.errors import UserError, require_extra, user_errors
from vsbench.io.files import Location, atomic_path, file_digest
from vsbench.io.hdf5 import open_hdf5
from vsbench.io.outputs import check_output
from vsbench.summarization.datasets.captions import read_captions
from vsbench.summarization.datasets.features import VideoFile
from vsbench.summarization.datasets.fields import field_names
from vsbench.summarization.datasets.locate import annotation_file, dataset_file
from vsbench.summarization.datasets.tvsum_annotations import match_annotations, read_annotations
from vsbench.summarization.inputs import open_videos

SENTENCE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def extract_captions(
    captions: Location,
    like: Location | None,
    out: Location,
    backbone: str | None,
    device: str,
    precision: str,
    monitor: Monitor,
) -> None:
    """Write a copy of the dataset `like` whose features are the captions' embeddings."""
    if not like:
        raise UserError("--captions needs --like, the dataset whose steps they describe.")
    require_extra("captions")
    captions, out = Path(captions).expanduser(), Path(out).expanduser()
    backbone = backbone or SENTENCE_MODEL
    source = open_videos(dataset_file("", Path(like).expanduser()))
    check_output(out, "features from captions", captions, source.path, annotation_file(source.path))
    texts, scores = read_captions(captions, source, source.videos), _annotators_scores(source)

    from vsbench.media.sentences import SentenceModel

    context = Context(0, device, precision, progress=monitor.of("extract"))
    rows = {text: row for row, text in enumerate(sorted({text for each in texts.values() for text in each}))}
    features = SentenceModel(backbone, context).embed(list(rows))
    with (
        open_hdf5(source.path) as old,
        user_errors(f"Can't write {out}", OSError),
        atomic_path(out) as temporary,
        h5py.File(temporary, "w", locking=False) as new,
    ):
        new.attrs.update(backbone=backbone, captions=file_digest(captions), synthetic=source.synthetic)
        for key, name in source.index.groups.items():
            group = new.create_group(name)
            group.attrs.update(old[name].attrs)
            group["features"] = features[[rows[text] for text in texts[key]]]
            for usual, field in field_names(old[name]).items():
                if usual != "features":
                    old.copy(old[name][field], group, usual)
            if key in scores and "user_scores" not in group:
                group.create_dataset("user_scores", data=scores[key], compression="gzip")
    monitor.say(f"{out} holds {len(texts)} videos, with {len(rows):,} different captions.")


def _annotators_scores(source: VideoFile) -> dict[str, Array]:
    """Those in a file beside the dataset. They go into the output, so that it gives tau in any folder."""
    if not (beside := annotation_file(source.path)):
        return {}
    annotated = read_annotations(beside)
    with user_errors(beside, UserError):
        return {key: annotated[name] for name, key in match_annotations(annotated, source.index)[0].items()}
