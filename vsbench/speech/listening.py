"""Finds what is said in a clip: from a transcript, with Whisper, or else just where the pauses are."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from vsbench.api.context import Progress
from vsbench.io.errors import UserError, has_extra
from vsbench.media.decode import Clip
from vsbench.media.sound import has_sound, mono_sound
from vsbench.speech.pauses import blocks_between_pauses, in_pauses, loudness, utterances
from vsbench.speech.sentences import Cue, sentences_of

if TYPE_CHECKING:
    from vsbench.speech.whisper import Whisper

TALK = 0.15
"""A video is summarized by its speech if that fills this share of it."""
_BLOCK_SECONDS = 60


@dataclass
class Listener:
    speech_model: str

    @cached_property
    def _whisper(self) -> "Whisper":
        from vsbench.speech.whisper import Whisper

        return Whisper(self.speech_model)

    def sentences(self, clip: Clip, transcript: Sequence[Cue] | None, progress: Progress) -> list[Cue]:
        """There are none if the clip has little speech. Without the speech extra they may have no text."""
        if transcript and max(transcript[0].start, transcript[-1].start - 5) >= clip.duration:
            raise UserError(
                f"The transcript runs to {transcript[-1].end:.0f} s, and {clip.path} to "
                f"{clip.duration:.0f} s. Check --transcript."
            )
        if not has_sound(clip):
            return in_pauses(sentences_of(transcript or ()), np.zeros(0), clip.duration)
        can_transcribe, levels, spoken = transcript is None and has_extra("speech"), [], 0.0
        for sound in blocks_between_pauses(mono_sound(clip), _BLOCK_SECONDS):
            levels.append(loudness(sound))
            spoken += self._whisper.seconds_of_speech(sound) if can_transcribe else 0
            progress("listening", len(levels), None, {})
        level = np.concatenate([np.zeros(0), *levels])
        if transcript is not None:
            return in_pauses(sentences_of(transcript), level, clip.duration)
        if not can_transcribe:
            found = utterances(level)
        else:
            found = (
                sentences_of([*self._whisper.words(clip, progress)]) if spoken >= TALK * clip.duration else []
            )
        found = in_pauses(found, level, clip.duration)
        return found if sum(each.end - each.start for each in found) >= TALK * clip.duration else []
