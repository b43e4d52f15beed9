"""Transcribes with OpenAI's Whisper, through faster-whisper. It needs the speech extra."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from faster_whisper import WhisperModel
from faster_whisper.vad import VadOptions, get_speech_timestamps

from vsbench.api.context import Progress
from vsbench.io.arrays import Array
from vsbench.io.errors import user_errors, warn
from vsbench.io.files import cache_folder, digest, file_version
from vsbench.media.decode import Clip
from vsbench.media.sound import MONO_RATE, mono_sound
from vsbench.processes.resources import cores
from vsbench.speech.pauses import blocks_between_pauses
from vsbench.speech.sentences import Cue

BLOCK_SECONDS = 180
"""How much sound is in memory at a time."""
_FILES = ["*.json", "*.txt", "model.safetensors"]


class Whisper:
    """It runs on the CPU with 8-bit weights. The model is loaded only once there is speech to transcribe."""

    def __init__(self, name: str) -> None:
        self.name = name

    @cached_property
    def _model(self) -> WhisperModel:
        with user_errors(f"Can't load the speech model {self.name}", OSError, ValueError, RuntimeError):
            return WhisperModel(str(_converted(self.name)), "cpu", compute_type="int8", cpu_threads=cores())

    @staticmethod
    def seconds_of_speech(sound: Array) -> float:
        """By Silero's voice detector, which is small and quick. Whisper would invent words for music."""
        stretches = get_speech_timestamps(sound, VadOptions(min_silence_duration_ms=1000, speech_pad_ms=0))
        return float(sum(each["end"] - each["start"] for each in stretches) / MONO_RATE)

    def words(self, clip: Clip, progress: Progress) -> Iterator[Cue]:
        model = self._model  # a first download mustn't count towards the time left
        offset, language, total = 0.0, None, round(clip.duration)
        progress("seconds transcribed", 0, total, {})
        for sound in blocks_between_pauses(mono_sound(clip), BLOCK_SECONDS):
            if self.seconds_of_speech(sound):
                # Without the text so far as a prompt, one mistake can't repeat itself for minutes.
                segments, about = model.transcribe(
                    sound, language, vad_filter=True, word_timestamps=True, condition_on_previous_text=False
                )
                language = about.language if about.language_probability > 0.8 else None
                for segment in segments:
                    yield from _whole_words(segment.words, offset)
                    progress("seconds transcribed", min(round(offset + segment.end), total), total, {})
            offset += len(sound) / MONO_RATE
        progress("seconds transcribed", total, total, {})


def _whole_words(words: Sequence[Any], offset: float) -> list[Cue]:
    """A part with no space before it belongs to the last word, as in "well-kept" or in Chinese."""
    found: list[Cue] = []
    for each in words:
        start, end = offset + float(each.start), offset + float(each.end)
        if found and not each.word.startswith(" ") and found[-1].text[-1] not in "\u3002\uff01\uff1f":
            found[-1] = Cue(found[-1].start, end, found[-1].text + each.word)
        elif each.word.strip():
            found.append(Cue(start, end, each.word.strip()))
    return found


def _converted(name: str) -> Path:
    """A folder in faster-whisper's format. OpenAI's own weights are converted once, into the cache."""
    if (local := Path(name).expanduser()).is_dir() and (local / "model.bin").is_file():
        return local
    folder = cache_folder() / "whisper" / digest(file_version(local) if local.is_dir() else name)
    if not folder.is_dir():
        from ctranslate2.converters import TransformersConverter
        from huggingface_hub import snapshot_download
        from transformers.utils import logging

        logging.disable_progress_bar()
        warn(f"Preparing {name}, which is needed only once.")
        source = local if local.is_dir() else Path(snapshot_download(name, allow_patterns=_FILES))
        if not (source / _FILES[-1]).is_file():
            raise ValueError(f"it has no {_FILES[-1]}")
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder.parent) as scratch:
            converter = TransformersConverter(
                str(source), copy_files=["tokenizer.json", "preprocessor_config.json"]
            )
            converter.convert(made := f"{scratch}/model", quantization="int8")
            with suppress(OSError):  # another process was quicker
                Path(made).rename(folder)
    return folder
