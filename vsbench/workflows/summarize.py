"""`vsbench summarize`: embed a video file, score its steps, choose its best shots and write the outputs."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import av

from vsbench.api import Array, Checkpoint, Context, Method, Video
from vsbench.core.models import Model
from vsbench.core.registry import get_method, get_task
from vsbench.core.settings import configure
from vsbench.io.errors import UserError, user_errors
from vsbench.io.files import atomic_path, format_for
from vsbench.jobs.fitting import fit_chosen, predict
from vsbench.media import DEFAULT_BACKBONE, DEFAULT_METHOD, backbone_name
from vsbench.media.cuts import picks_to_the_end, snap_to_cuts
from vsbench.media.decode import Clip
from vsbench.media.embed import Backbone
from vsbench.media.highlights import Summary, choose
from vsbench.media.preprocess import shot_count, video_of
from vsbench.media.render import render
from vsbench.media.storyboard import storyboard

SHOTS_PER_SUMMARY = 2
Summarizer = Callable[[Video], Array]


def _shot_count(rule: str, budget: float, duration: float) -> int | None:
    if rule != "auto":
        return shot_count(rule)(duration)
    # A short clip gets more shots than the benchmarks' rate, so that a few fit, but none under a second.
    wanted = min(math.ceil(SHOTS_PER_SUMMARY / budget - 1e-9), int(duration))
    return max(shot_count("rate")(duration) or 1, wanted)


def _write_json(summary: Summary, path: Path) -> None:
    path.write_text(json.dumps(summary.record(), indent=1) + "\n")


WRITERS = {".mp4": render, ".json": _write_json, ".png": storyboard}


def summarize(
    path: Path,
    outs: Sequence[Path],
    context: Context,
    *,
    method: str | None,
    model: Path | None,
    backbone: str | None,
    budget: float,
    shots: str,
    settings: Mapping[str, Any],
) -> Summary:
    if not 0 < budget <= 1:
        raise UserError(f"--budget is a share of the video, above 0 and at most 1, not {budget}.")
    writers = {out: format_for(out, WRITERS, path, model) for out in outs}
    if model and (method or settings):
        raise UserError("A model fixes its method and settings. Drop --method and --set, or drop --model.")
    if model:
        backbone, score = _saved_model(Model(model, "summary"), backbone, context)
    else:
        score = _fitted_on_the_video(get_method(method or DEFAULT_METHOD), settings, context)

    clip = Clip.open(path)
    count = _shot_count(shots, budget, clip.duration)
    video = video_of(clip, picks_to_the_end(clip), Backbone(backbone or DEFAULT_BACKBONE, context), count)
    video = snap_to_cuts(clip, video)
    summary = choose(clip, video, score(video), budget)
    for out, write in writers.items():
        with user_errors(f"Can't write {out}", OSError, av.FFmpegError), atomic_path(out) as temporary:
            write(summary, temporary)
    return summary


def _scores(video: Video, checkpoint: Checkpoint) -> Any:
    with user_errors("The method's scores are unusable", ValueError):
        return predict(get_task("summary"), checkpoint, [video])[0]


def _fitted_on_the_video(method: Method, settings: Mapping[str, Any], context: Context) -> Summarizer:
    if method.task != "summary":
        raise UserError(f"{method.name} is for the {method.task} task, and doesn't summarize.")
    config = configure(method, settings)
    return lambda video: fit_chosen(method, [video], config, context, partial(_scores, video))[1]


def _saved_model(model: Model, backbone: str | None, context: Context) -> tuple[str, Summarizer]:
    """The backbone that the model was trained on, and the function that scores with it."""
    if backbone and backbone_name(backbone) != model.card.backbone:
        raise UserError(
            f"{model.path} was trained on {model.card.backbone}, not {backbone}. Drop --backbone."
        )

    def score(video: Video) -> Any:
        model.check_dim(video.features.shape[1])
        return _scores(video, model.restore(context))

    return model.card.backbone, score
