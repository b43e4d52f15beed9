"""Gives one clip to a method or a saved model, with the streams and raw inputs that it declares."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from vsbench.api.context import Context, Progress
from vsbench.api.method import Checkpoint, Method
from vsbench.api.video import Video, absent_features
from vsbench.core.models import UNKNOWN_BACKBONE, Model, backbone_name
from vsbench.core.registry import get_task
from vsbench.core.settings import configure
from vsbench.fitting.checkpoints import fit_chosen, predict
from vsbench.io.arrays import Array, loaded
from vsbench.io.errors import UserError, user_errors
from vsbench.media import SENTENCE_MODEL
from vsbench.media.decode import Clip
from vsbench.media.frames import Frames
from vsbench.processes.single import in_clean_process
from vsbench.speech.sentences import Cue
from vsbench.summarization.datasets.captions import read_captions
from vsbench.summarization.datasets.features import Videos
from vsbench.summarization.datasets.identity import Evidence, VideoIndex
from vsbench.summarization.datasets.streams import read_stream

OPTIONS = {"captions": "--captions or --transcript", "query": "--query", "frames": ""}
TEXT = "text"
"""The stream that can be made from captions."""


class Extras(NamedTuple):
    """What a method gets of one clip beside its features."""

    inputs: dict[str, Any]
    streams: dict[str, Array]
    backbones: dict[str, str | None]


@dataclass
class Scorer:
    method: Method
    model: Model | None
    settings: Mapping[str, Any]
    device: str
    precision: str
    query: str = ""
    captions: Path | None = None
    streams: Mapping[str, Path] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.method.task != "summary":
            raise UserError(f"{self.method.name} is for the {self.method.task} task, and doesn't summarize.")
        if self.method.supervised and not self.model:
            raise UserError(
                f"{self.method.name} is supervised, and there are no labels. Use `vsbench train`."
            )
        configure(self.method, self.settings)

    @cached_property
    def _declared(self) -> Method:
        """A saved model needs just what it was trained with."""
        if not self.model:
            return self.method
        card = self.model.card
        return replace(self.method, inputs=card.inputs, streams=list(card.streams), optional_streams=())

    def needs(self, has_speech: bool) -> tuple[set[str], set[str]]:
        """The raw inputs and streams that it gets. It refuses what is missing, and what would go unused."""
        method, has_captions = self._declared, bool(self.captions) or has_speech
        on_offer = {"frames": True, "query": bool(self.query), "captions": has_captions}
        inputs = method.inputs_from({name: None for name, there in on_offer.items() if there}, OPTIONS)
        made = {TEXT: None} if has_captions and TEXT in method.streams else {}
        streams = method.streams_from({**made, **self.streams})
        unused = [f"--stream {name}" for name in self.streams if name not in streams]
        unused += ["--query"] * (bool(self.query) and "query" not in inputs)
        unused += ["--captions"] * (bool(self.captions) and "captions" not in inputs and not made)
        if unused:
            raise UserError(f"{method.name} doesn't use {unused[0]}. Drop it.")
        return set(inputs), set(streams)

    def extras(
        self, clip: Clip, picks: Array, speech: Sequence[Cue], embed: Callable[[str, Sequence[str]], Array]
    ) -> Extras:
        """Files have a row for each of `clip.picks()`, as `data extract` makes them. It decodes nothing."""
        (inputs, names), key, usual = self.needs(bool(speech)), clip.path.stem, clip.picks()
        video = Video(
            absent_features(len(usual), ""), usual, clip.n_frames, np.array([[0, clip.n_frames - 1]])
        )
        index = VideoIndex(clip.path.name, {key: Evidence((key,), clip.n_frames, len(usual))}, {key: key})
        source, rows = Videos(clip.path, index, {key: video}), usual.searchsorted(picks, "right") - 1
        if self.captions:
            texts = read_captions(self.captions, source, [key])[key]
            captions = tuple(texts[row] for row in rows)
        else:
            captions = tuple(speech[at].text if at >= 0 else "" for at in said_at(speech, clip.times[picks]))
        found = Extras({"captions": captions, "query": self.query}, {}, {})
        found.inputs.update({"frames": Frames(clip.path, picks)} if "frames" in inputs else {})
        for name in names:
            if name in self.streams:
                with user_errors(f"The stream '{name}' ({self.streams[name]}) doesn't fit", UserError):
                    arrays, _, found.backbones[name] = read_stream(self.streams[name], source, [key], None)
                found.streams[name] = loaded(arrays[key])[rows]
            else:
                made_by = self.model.card.streams[name].features.rpartition(" (")[0] if self.model else ""
                found.backbones[name] = backbone = made_by or SENTENCE_MODEL
                distinct, places = np.unique(captions, return_inverse=True)
                found.streams[name] = embed(backbone, distinct.tolist())[places]
        return found._replace(inputs={name: found.inputs[name] for name in inputs})

    def __call__(self, video: Video, extras: Extras, progress: Progress) -> Any:
        video = video.with_streams(extras.streams, extras.backbones).with_inputs(**extras.inputs)
        if self.model:
            self.model.check_dim(video.dim)
            return self.model(video)
        if not self.method.trains:
            return _scores(video, self._untrained)
        work = partial(_fitted_on, video, self.settings, self.device, self.precision)
        return in_clean_process(work, self.method, self.device, progress)

    @cached_property
    def _untrained(self) -> Any:
        """It may hold a large model, which then serves every clip."""
        context = Context(0, self.device, self.precision)
        return fit_chosen(self.method, [], configure(self.method, self.settings), context, lambda c: c).value


def said_at(speech: Sequence[Cue], times: Array) -> Array:
    """The number of the sentence that is being said at each time, or -1."""
    starts, ends = np.array([each[:2] for each in speech]).reshape(-1, 2).T
    at = starts.searchsorted(times, "right") - 1
    return np.where(times < np.append(ends, 0)[at], at, -1)


def _scores(video: Video, checkpoint: Checkpoint) -> Any:
    with user_errors("The method's scores are unusable", ValueError):
        return predict(get_task("summary"), checkpoint, [video])[0]


def _fitted_on(
    video: Video, settings: Mapping[str, Any], device: str, precision: str, method: Method, progress: Progress
) -> Any:
    fresh = Context(0, device, precision, progress=progress)
    return fit_chosen(method, [video], configure(method, settings), fresh, partial(_scores, video)).value


def backbone_of(model: Model, named: str | None) -> str:
    """The backbone that the model was trained on."""
    if model.card.backbone == UNKNOWN_BACKBONE:
        if not named:
            raise UserError(
                f"{model.path} doesn't say which backbone made its features. Name it with --backbone."
            )
        model.card.backbone = backbone_name(named)
    if named and backbone_name(named) != model.card.backbone:
        raise UserError(f"{model.path} was trained on {model.card.backbone}, not {named}. Drop --backbone.")
    return model.card.backbone
