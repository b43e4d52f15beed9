"""Titles one video file with a saved model."""

import io
from pathlib import Path

import numpy as np

from vsbench import NO_BACKBONE, Context, Model, UserError
from vsbench.io.errors import warn
from vsbench.io.files import format_for, write_atomically
from vsbench.media.decode import Clip
from vsbench.media.embed import Backbone
from vsbench.speech.sentences import sentences_of
from vsbench.speech.transcripts import read_cues
from vsbench_tcr.item import Talk

COVER_FORMATS = {".jpg": "JPEG", ".jpeg": "JPEG", ".png": "PNG"}


def read_transcript(path: Path) -> tuple[str, ...]:
    """Its sentences, or its cues or lines where it has no punctuation."""
    sentences = sentences_of(cues := read_cues(path))
    return tuple(" ".join(each.text.split()) for each in (sentences if sentences[1:] else cues))


def title_video(video: Path, model: Path, transcript: Path | None, cover: Path | None) -> str:
    kind = format_for(cover, COVER_FORMATS, video, model, transcript) if cover else None
    sentences = read_transcript(transcript) if transcript else ()
    clip, saved, context = Clip.open(video), Model(model, "titles"), Context()
    with_frames = saved.card.backbone != NO_BACKBONE and saved.card.settings.get("frames", True)
    if not sentences and not with_frames:
        raise UserError(f"{model} was trained on text alone. Pass a --transcript with some words in it.")

    count = saved.card.settings.get("max_frames", 25)
    times = (np.arange(count) + 0.5) * clip.duration / count
    frames = None
    if with_frames:
        backbone = Backbone(saved.card.backbone, context)
        frames = backbone.embed([np.asarray(image) for image in clip.stills(times, backbone.size)])
        saved.check_dim(frames.shape[1])
    prediction = saved.restore(context).predict_all([Talk(sentences, (), frames)])[0]
    if cover:
        if prediction["cover"] is None:
            reason = "picks no cover" if with_frames else "was trained without frames"
            warn(f"{model} {reason}, so the cover is the middle frame.")
        index = count // 2 if prediction["cover"] is None else prediction["cover"]
        picture = io.BytesIO()
        clip.stills(times[index : index + 1])[0].save(picture, kind, quality=92)
        write_atomically(cover, picture.getvalue())
    return str(prediction["title"])
