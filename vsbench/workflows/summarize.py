"""`vsbench summarize`: embed a video file, score its steps, choose its best parts and write the outputs."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from vsbench.api.context import Context, Progress
from vsbench.api.method import Checkpoint, Method, lazy
from vsbench.api.video import Video
from vsbench.core.models import UNKNOWN_BACKBONE, Model, backbone_name
from vsbench.core.registry import get_task, use_method
from vsbench.core.settings import configure
from vsbench.fitting.checkpoints import fit_chosen, predict
from vsbench.fitting.monitor import Monitor, TextMonitor
from vsbench.io.arrays import Array
from vsbench.io.errors import UserError, require_extra, unknown, user_errors
from vsbench.io.files import Location, as_list, atomic_path, format_for
from vsbench.media import DEFAULT_BACKBONE, DEFAULT_METHOD
from vsbench.processes.single import in_clean_process

if TYPE_CHECKING:
    from vsbench.media.highlights import Summary

SHOTS_PER_SUMMARY = 2
Summarizer = Callable[[Video], Array]


def _shot_count(rule: str, budget: float, duration: float) -> int | None:
    from vsbench.media.preprocess import shot_count

    if rule != "auto":
        return shot_count(rule)(duration)
    # A short clip gets more shots than the benchmarks' rate, so that a few fit, but none under a second.
    wanted = min(math.ceil(SHOTS_PER_SUMMARY / budget - 1e-9), int(duration))
    return max(shot_count("rate")(duration) or 1, wanted)


def _write_json(summary: "Summary", path: Path, progress: Progress) -> None:
    path.write_text(json.dumps(summary.record(), indent=1) + "\n")


WRITERS: dict[str, Callable[["Summary", Path, Progress], None]] = {
    ".mp4": lazy("vsbench.media.render:render"),
    ".json": _write_json,
    ".png": lazy("vsbench.media.storyboard:storyboard"),
}


def summarize(
    video: Location,
    out: Location | Sequence[Location] = (),
    *,
    method: str | Method | None = None,
    model: Location | Model | None = None,
    backbone: str | None = None,
    budget: float = 0.15,
    selection: str = "watchable",
    shots: str | int = "auto",
    settings: Mapping[str, Any] | None = None,
    device: str = "auto",
    precision: str = "auto",
    monitor: Monitor | None = None,
) -> "Summary":
    """Summarize a video file. The result has each step's `scores`, and the kept `spans` in seconds."""
    require_extra("video")
    import av

    from vsbench.media.cuts import sharp_changes, snap_to_cuts
    from vsbench.media.decode import Clip
    from vsbench.media.highlights import SELECTIONS, Summary
    from vsbench.media.preprocess import checked_picks, video_of
    from vsbench.media.scan import Scan
    from vsbench.media.watchable import FULL

    if selection not in SELECTIONS:
        raise unknown("selection", selection, SELECTIONS)
    if not 0 < budget <= 1:
        raise UserError(f"--budget is a share of the video, above 0 and at most 1, not {budget}.")
    path, monitor = Path(video).expanduser(), monitor or TextMonitor()
    saved = model.path if isinstance(model, Model) else Path(model).expanduser() if model else None
    outs = [Path(each).expanduser() for each in as_list(out)]
    writers = {each: format_for(each, WRITERS, path, saved, kind="a summary") for each in outs}
    if saved and (method or settings):
        raise UserError("A model fixes its method and settings. Drop --method and --set, or drop --model.")
    context = Context(0, device, precision, progress=monitor.of(path.name))
    if saved:
        backbone, score = _saved_model(Model(saved, "summary", device, precision), backbone)
    else:
        score = _fitted_on_the_video(
            use_method(method or DEFAULT_METHOD), settings or {}, device, precision, context.progress
        )

    with monitor.showing():
        clip = Clip.open(path, context.progress)
        count = _shot_count(str(shots), budget, clip.duration)
        # Without the last frame, a cut in the last half second can't be seen.
        picks, scan = np.union1d(checked_picks(clip), clip.n_frames - 1), Scan(clip)
        context.progress("loading the backbone", 0, 1, {})
        from vsbench.media.embed import Backbone  # this takes seconds, so a bad file is refused first

        network = Backbone(backbone or DEFAULT_BACKBONE, context)
        features = network.embed_all(clip.pictures(picks, network.size, scan.add), len(picks))
        changes = sharp_changes(scan, context.progress)
        steps = snap_to_cuts(video_of(clip, picks, features, count), changes)
        scores = score(steps)
        context.progress("choosing", 0, 1, {})
        spans = SELECTIONS[selection](scan, changes, steps, scores, budget)
        summary = Summary(clip, steps, scores, selection, spans)
        if selection == "watchable" and np.diff(spans).sum() < FULL * budget * clip.duration:
            monitor.say("The summary is shorter than its budget, to leave out blank frames and repeats.")
        for each, write in writers.items():
            with user_errors(f"Can't write {each}", OSError, av.FFmpegError), atomic_path(each) as temporary:
                write(summary, temporary, context.progress)
    return summary


def _scores(video: Video, checkpoint: Checkpoint) -> Any:
    with user_errors("The method's scores are unusable", ValueError):
        return predict(get_task("summary"), checkpoint, [video])[0]


def _refuse_raw_inputs(method: Method) -> None:
    if method.inputs:
        needed = " and ".join(method.inputs).replace("|", " or ")
        raise UserError(f"{method.name} needs {needed}, and `summarize` gives a method only features.")


def _fitted_on_the_video(
    method: Method, settings: Mapping[str, Any], device: str, precision: str, progress: Progress
) -> Summarizer:
    if method.task != "summary":
        raise UserError(f"{method.name} is for the {method.task} task, and doesn't summarize.")
    _refuse_raw_inputs(method)
    configure(method, settings)  # refuses bad settings before anything is decoded

    def scores(video: Video, method: Method, progress: Progress) -> Any:
        fresh = Context(0, device, precision, progress=progress)
        return fit_chosen(method, [video], configure(method, settings), fresh, partial(_scores, video)).value

    return lambda video: in_clean_process(partial(scores, video), method, device, progress)


def _saved_model(model: Model, backbone: str | None) -> tuple[str, Summarizer]:
    """The backbone that the model was trained on, and the function that scores with it."""
    _refuse_raw_inputs(model.method)
    if model.card.backbone == UNKNOWN_BACKBONE:
        if not backbone:
            raise UserError(
                f"{model.path} doesn't say which backbone made its features. Name it with --backbone."
            )
        model.card.backbone = backbone_name(backbone)
    if backbone and backbone_name(backbone) != model.card.backbone:
        raise UserError(
            f"{model.path} was trained on {model.card.backbone}, not {backbone}. Drop --backbone."
        )

    def score(video: Video) -> Any:
        model.check_dim(video.features.shape[1])
        return model(video)

    return model.card.backbone, score
