"""Titles one video file with a saved model."""

import html
import io
import re
from itertools import pairwise
from pathlib import Path

import numpy as np
import pysubs2
import webvtt
from webvtt.errors import MalformedCaptionError, MalformedFileError

from vsbench import NO_BACKBONE, Context, Model, UserError
from vsbench.io.errors import user_errors, warn
from vsbench.io.files import format_for, read_text, write_atomically
from vsbench.media.decode import Clip
from vsbench.media.embed import Backbone
from vsbench_tcr.item import Talk

COVER_FORMATS = {".jpg": "JPEG", ".jpeg": "JPEG", ".png": "PNG"}
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[\u3002\uff01\uff1f])\s*")


def read_transcript(path: Path) -> tuple[str, ...]:
    """Its sentences, or its cues or lines where it has no punctuation."""
    content = read_text(path)
    if path.suffix.lower() == ".vtt":  # pysubs2 would take its notes and cue names for speech
        with user_errors(f"{path} is not WebVTT", MalformedFileError, MalformedCaptionError):
            parts = _unrolled([cue.text for cue in webvtt.from_string(content.strip() or "WEBVTT")])
    elif path.suffix.lower() == ".srt":
        parts = _unrolled([cue.plaintext for cue in pysubs2.SSAFile.from_string(content, format_="srt")])
        if content.strip() and not parts:
            raise UserError(f"{path} holds no timed cues. If it is plain text, name it .txt.")
    else:
        parts = content.splitlines()
    parts = [" ".join(html.unescape(part).split()) for part in parts]
    sentences = _SENTENCE_END.split(" ".join(filter(None, parts)))
    return tuple(filter(None, sentences if len(sentences) > 1 else parts))


def _unrolled(cues: list[str]) -> list[str]:
    """Rolling captions start each cue with the last lines of the one before. This keeps each line once."""
    lines = [[line.strip() for line in cue.splitlines() if line.strip()] for cue in cues]
    fresh = [
        cue[max(count for count in range(len(cue) + 1) if not count or before[-count:] == cue[:count]) :]
        for before, cue in pairwise([[], *lines])
    ]
    # Ordinary captions may repeat a line too, but only now and then.
    carried = [bool(new) for new, cue in zip(fresh, lines, strict=True) if len(new) < len(cue)]
    rolling = any(carried) and 3 * len(carried) >= len(cues)
    return [" ".join(cue) for cue in fresh] if rolling else cues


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
