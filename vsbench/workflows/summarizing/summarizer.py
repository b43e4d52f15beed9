"""Makes one clip's summary: from what is said if it is a talk, and otherwise from its pictures."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from vsbench.api.context import Context
from vsbench.api.video import Video
from vsbench.io.arrays import Array, unit_length
from vsbench.io.errors import UserError, has_extra
from vsbench.media.cuts import NEW_SLIDE, sharp_changes, snap_to_cuts
from vsbench.media.decode import Clip
from vsbench.media.highlights import SELECTIONS, Summary
from vsbench.media.preprocess import checked_picks, shot_count, video_of
from vsbench.media.scan import Scan
from vsbench.media.sound import has_sound
from vsbench.media.watchable import FULL
from vsbench.speech.choice import spoken_spans
from vsbench.speech.importance import importance
from vsbench.speech.listening import Listener
from vsbench.speech.sentences import Cue
from vsbench.speech.transcripts import read_cues
from vsbench.summarization.shots import shots_from_cuts
from vsbench.workflows.summarizing.methods import Scorer, said_at

if TYPE_CHECKING:
    from vsbench.media.embed import Backbone
    from vsbench.media.sentences import SentenceModel

_NO_EXTRA = (
    "This seems to hold speech, so the cuts fall in its pauses. To keep what is said and leave out the "
    'chatter, run this in your vsbench clone: pip install ".[speech]"'
)


@dataclass
class Summarizer:
    """It loads each model when a clip first needs it, and keeps it for the next."""

    scorer: Scorer
    is_chosen: bool
    """Whether the user named the method or model. If so, its scores count in a talk too."""
    listener: Listener | None
    backbone: str
    budget: Callable[[float], float]
    """The share to keep of a clip that lasts this long."""
    selection: str
    shots: str
    context: Context
    say: Callable[[str], None]
    _sentence_models: dict[str, "SentenceModel"] = field(default_factory=dict)

    @cached_property
    def _network(self) -> "Backbone":
        self.context.progress("loading the backbone", 0, 1, {})
        from vsbench.media.embed import Backbone  # this takes seconds, so a bad file is refused first

        return Backbone(self.backbone, self.context)

    def _embed(self, name: str, texts: Sequence[str]) -> Array:
        from vsbench.media.sentences import SentenceModel

        if name not in self._sentence_models:
            self._sentence_models[name] = SentenceModel(name, self.context)
        return self._sentence_models[name].embed(texts)

    def __call__(self, path: Path, transcript: Path | None) -> Summary:
        cues, progress = read_cues(transcript) if transcript else None, self.context.progress
        if cues and np.isnan(cues[0].start):
            raise UserError(
                f"{transcript} has no times. Give subtitles or Whisper's JSON, or no --transcript."
            )
        clip = Clip.open(path, progress)
        # Without the last frame, a cut in the last half second can't be seen.
        picks, budget = np.union1d(checked_picks(clip), clip.n_frames - 1), self.budget(clip.duration)
        self.scorer.needs(bool(self.listener and (cues or (has_sound(clip) and has_extra("speech")))))
        speech = self.listener.sentences(clip, cues, progress) if self.listener else []
        said = [each for each in speech if each.text]

        by_sentences = bool(speech) and self.selection == "watchable"
        if by_sentences and min(each.end - each.start for each in speech) > budget * clip.duration:
            self.say("No whole sentence fits in so short a summary, so it is chosen by the picture.")
            by_sentences = False
        if by_sentences and not self.is_chosen:
            if said and has_extra("captions"):
                return self._by_speech(clip, picks, said, budget)
            self.say(_NO_EXTRA)

        extras, scan = self.scorer.extras(clip, picks, said, self._embed), Scan(clip)
        features = self._network.embed_all(clip.pictures(picks, self._network.size, scan.add), len(picks))
        changes, count = sharp_changes(scan, progress), shot_count(self.shots, budget)(clip.duration)
        video = snap_to_cuts(video_of(clip, picks, features, count), changes)
        scores = self.scorer(video, extras, progress)
        progress("choosing", 0, 1, {})
        if by_sentences:
            moments = np.linspace([each.start for each in speech], [each.end for each in speech], 16)
            values = np.interp(moments, clip.times[picks], scores).mean(0)
            spans = spoken_spans(speech, values, budget * clip.duration)
        else:
            spans = SELECTIONS[self.selection](scan, changes, video, scores, budget)
            if self.selection == "watchable" and np.diff(spans).sum() < FULL * budget * clip.duration:
                self.say("The summary is shorter than its budget, to leave out blank frames and repeats.")
        return Summary(clip, video, scores, self.selection, spans, said)

    def _by_speech(self, clip: Clip, picks: Array, said: Sequence[Cue], budget: float) -> Summary:
        """The pictures play no part in the choice. They are looked at only to find the slides or scenes."""
        progress, scan, seconds = self.context.progress, Scan(clip), budget * clip.duration
        progress("reading the sentences", 0, 1, {})
        values, is_chatter, vectors = importance([each.text for each in said], self.scorer.query, self._embed)
        spans = spoken_spans(said, np.where(is_chatter, -np.inf, values), seconds, vectors)
        spans = spans or spoken_spans(said, values, seconds, vectors)  # chatter is better than nothing

        for done, _ in enumerate(clip.frames(picks, scan.add), 1):
            progress("frames", done, len(picks), {})
        shots = shots_from_cuts(np.flatnonzero(sharp_changes(scan, progress, NEW_SLIDE)), clip.n_frames)
        video = Video(unit_length(scan.colours(picks)), picks, clip.n_frames, shots)
        scores = np.append(values, 0).astype(np.float32)[said_at(said, clip.times[picks])]
        return Summary(clip, video, scores, self.selection, spans, said)
