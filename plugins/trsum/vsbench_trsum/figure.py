"""Draws the paper's Figure 11 for a saved model and one video."""

from pathlib import Path

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from vsbench import Array, Context, Model, UserError, Video, load_dataset, load_model, paper_figure, summarize
from vsbench.io.errors import not_among
from vsbench_trsum.config import TrSumConfig
from vsbench_trsum.inspection import one_out_losses, rollout
from vsbench_trsum.summarizer import GENERATOR

FAINTEST = 1e-4
"""The least share of attention that the map tells from none."""


def explain(
    video: str | Path | Video,
    model: str | Path,
    out: str | Path | None = None,
    *,
    protocol: str | Path | None = None,
    data: str | Path | None = None,
    backbone: str | None = None,
    width: str | float = "column",
) -> Figure:
    """Save and return the figure. `video` is a Video, a file, or the key of a video in `protocol`'s data."""
    saved = load_model(model)
    if saved.card.method not in ("trsum", "trsum-paper"):
        raise UserError(f"{model} is a model of {saved.card.method}, and this figure is for trsum.")
    if not any(name.startswith(GENERATOR) for name in saved.weights):
        raise UserError(f"{model} was saved without its generator, which this figure needs. Train it again.")
    inputs = [Path(each) for each in (model, video) if not isinstance(each, Video)]
    with paper_figure(out, width, 4.4, inputs) as figure:
        steps, caption = _find(video, saved, protocol, data, backbone)
        scores = saved(steps)
        trained = saved.weights, TrSumConfig(**saved.card.settings), Context(0, saved.device, saved.precision)
        figure.suptitle(f"{saved.card.method} on {caption}")
        _draw(figure, steps, scores, one_out_losses(*trained, steps), rollout(*trained, steps))
    return figure


def _find(
    video: str | Path | Video,
    model: Model,
    protocol: str | Path | None,
    data: str | Path | None,
    backbone: str | None,
) -> tuple[Video, str]:
    """The video's steps, and what to call it."""
    if isinstance(video, Video):
        return video, f"a video of {video.steps} steps"
    if protocol is None:
        if data or not Path(video).expanduser().is_file():
            raise UserError(f"Give a video file, or name the --protocol whose dataset holds {video}.")
        return summarize(video, model=model, backbone=backbone).video, Path(video).name
    dataset = load_dataset(protocol, data)
    if str(video) not in dataset.items:
        raise not_among(dataset.features, "video", video, dataset.items)
    trained_on, given = model.card.backbone, (dataset.backbone or "").removeprefix("timm/")
    if given and trained_on not in (given, "unknown"):
        raise UserError(f"{model.path} was trained on {trained_on}, and this dataset's features are {given}.")
    return dataset.items[str(video)], f"{video}, {dataset.features}{', SYNTHETIC data' * dataset.synthetic}"


def _draw(figure: Figure, video: Video, scores: Array, losses: Array, attention: Array) -> None:
    """Three panels on one axis of steps. The stripes are shots."""
    *curves, below = figure.subplots(3, sharex=True, height_ratios=[1, 1, 3.6])
    starts = np.flatnonzero(np.diff(video.shot_of_step, prepend=-1))
    stripes = np.column_stack([starts, np.diff(starts, append=video.steps)])[1::2].tolist()
    for axes, name, values in zip(curves, ("score", "one-out loss"), (scores, losses), strict=True):
        axes.broken_barh(stripes, (0, 1), transform=axes.get_xaxis_transform(), color="0.92", linewidth=0)
        axes.plot(np.arange(video.steps) + 0.5, values, linewidth=0.6)
        axes.set_ylabel(name)
    extent = 0, video.steps, video.steps, 0
    image = below.imshow(attention.clip(FAINTEST), norm=LogNorm(FAINTEST, 1), extent=extent, aspect="auto")
    below.set(xlabel="step that is attended to (stripes above are shots)", ylabel="step that is scored")
    figure.colorbar(image, ax=below, location="bottom", label="attention rollout", format="%g", aspect=40)
