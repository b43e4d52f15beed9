"""From a video file to its summary's files."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import av

from vsbench import settings
from vsbench.api import Array, Checkpoint, Video
from vsbench.context import Context
from vsbench.errors import UserError, blame
from vsbench.files import format_for, replacing
from vsbench.jobs.fitting import predict
from vsbench.models import Model
from vsbench.registry import get_method, get_task
from vsbench.training import fit_chosen
from vsbench.video import DEFAULT_BACKBONE, DEFAULT_METHOD, backbone_name
from vsbench.video.cuts import picks_to_the_end, snap_to_cuts
from vsbench.video.decode import Clip
from vsbench.video.embed import Backbone
from vsbench.video.render import render
from vsbench.video.segmenting import shot_count, video_of
from vsbench.video.storyboard import storyboard
from vsbench.video.summary import Summary, choose

SHOTS_PER_SUMMARY = 2


@dataclass(frozen=True)
class Recipe:
    method: str | None = None
    model: Path | None = None
    backbone: str | None = None
    budget: float = 0.15
    shots: str = "auto"
    settings: Mapping[str, Any] = field(default_factory=dict)

    def count(self, duration: float) -> int | None:
        if self.shots != "auto":
            return shot_count(self.shots)(duration)
        # A short clip gets more shots than the benchmarks' rate, so that a few fit, but none under a second.
        wanted = min(math.ceil(SHOTS_PER_SUMMARY / self.budget - 1e-9), int(duration))
        return max(shot_count("rate")(duration) or 1, wanted)


def _write_json(summary: Summary, path: Path) -> None:
    path.write_text(json.dumps(summary.record(), indent=1) + "\n")


WRITERS = {".mp4": render, ".json": _write_json, ".png": storyboard}


def _scorer(recipe: Recipe, context: Context) -> tuple[str, Callable[[Video], Array]]:
    """The backbone to use, and a function from a video to its scores."""

    def scores(checkpoint: Checkpoint, video: Video) -> Any:
        with blame("The method's scores are unusable", ValueError):
            return predict(get_task("summary"), checkpoint, [video])[0]

    if not recipe.model:
        method = get_method(recipe.method or DEFAULT_METHOD)
        if method.task != "summary":
            raise UserError(f"{method.name} is for the {method.task} task, and doesn't summarize.")
        config = settings.configure(method, recipe.settings)
        return (
            recipe.backbone or DEFAULT_BACKBONE,
            lambda video: fit_chosen(method, [video], config, context, lambda each: scores(each, video))[1],
        )

    if recipe.method or recipe.settings:
        raise UserError("A model fixes its method and settings. Drop --method and --set, or drop --model.")
    model = Model(recipe.model, "summary")
    if recipe.backbone and backbone_name(recipe.backbone) != model.card.backbone:
        raise UserError(
            f"{model.path} was trained on {model.card.backbone}, not {recipe.backbone}. Drop --backbone."
        )

    def with_model(video: Video) -> Any:
        model.check_dim(video.features.shape[1])
        return scores(model.restore(context), video)

    return model.card.backbone, with_model


def summarize(path: Path, outs: Sequence[Path], recipe: Recipe, context: Context) -> Summary:
    if not 0 < recipe.budget <= 1:
        raise UserError(f"--budget is a share of the video, above 0 and at most 1, not {recipe.budget}.")
    writers = {out: format_for(out, WRITERS, path, recipe.model) for out in outs}
    backbone, score = _scorer(recipe, context)
    clip = Clip.open(path)
    count = recipe.count(clip.duration)
    video = snap_to_cuts(clip, video_of(clip, picks_to_the_end(clip), Backbone(backbone, context), count))
    summary = choose(clip, video, score(video), recipe.budget)
    for out, write in writers.items():
        with blame(f"Can't write {out}", OSError, av.FFmpegError), replacing(out) as temporary:
            write(summary, temporary)
    return summary
