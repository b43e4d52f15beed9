"""Attention refinement, of the tokens within samples and of the set of samples."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vsbench_tcr.config import TcrConfig
from vsbench_tcr.decoding import Generated
from vsbench_tcr.encoding import Codec, Sample, cut
from vsbench_tcr.rouge import rouge


def _key_sentences(sample: Sample, written: Generated, config: TcrConfig) -> list[Sequence[int]]:
    return [sample.sentences[index] for index in sorted(written.sentences[: config.key_sentences])]


def refine_training(
    samples: Sequence[Sample], titles: Sequence[Generated], config: TcrConfig
) -> list[Sample]:
    """The samples whose title came out well, each with only its key sentences and frames."""
    refined = []
    for sample, written in zip(samples, titles, strict=True):
        if rouge(sample.truth, written.title)["rouge2"] / 100 > config.threshold:
            kept = np.sort(written.frames[: config.key_frames])
            frames, numbers = sample.frames[kept], sample.frame_numbers[kept]
            sentences = _key_sentences(sample, written, config)
            refined.append(replace(sample, sentences=sentences, frames=frames, frame_numbers=numbers))
    return refined


def with_key_sentences(sample: Sample, written: Generated, codec: Codec, config: TcrConfig) -> Sample:
    """A validation or test sample, with its key sentences appended. The text's end makes room for them."""
    room = codec.room(len(sample.frames))
    key = cut(_key_sentences(sample, written, config), room // 2)
    return replace(sample, sentences=[*cut(sample.sentences, room - sum(map(len, key))), *key])
