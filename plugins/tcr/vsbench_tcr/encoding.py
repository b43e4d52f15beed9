"""From talks to tokens, and from tokens back to a title."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import regex
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers

from vsbench import Array
from vsbench_tcr.config import ModelConfig
from vsbench_tcr.item import Talk
from vsbench_tcr.rouge import UNSPACED

SPECIAL = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")
_NEEDLESS_SPACE = regex.compile(rf"(?<={UNSPACED}) (?={UNSPACED})| (?=[-:;)'])|(?<=[-(']) ")


@dataclass(frozen=True, eq=False)
class Sample:
    """A talk, cut to fit the model."""

    sentences: Sequence[Sequence[int]]
    frames: Array
    """(frames, dim)"""
    frame_numbers: Array
    """(frames,) where each was in the talk."""
    title: Sequence[int]
    """With its closing [SEP]."""
    truth: str

    @property
    def tokens(self) -> list[int]:
        return [token for sentence in self.sentences for token in sentence]


def word_tokenizer(talks: Iterable[Talk], size: int = 5000) -> Tokenizer:
    """A vocabulary of the commonest words, for the untrained model."""
    clean, split = normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()
    texts = (" ".join([*talk.sentences, *talk.frame_ocr, talk.title or ""]) for talk in talks)
    counts = Counter(word for text in texts for word, _ in split.pre_tokenize_str(clean.normalize_str(text)))
    words = [*SPECIAL, *(word for word, _ in counts.most_common(size))]
    vocabulary = {word: index for index, word in enumerate(words)}
    tokenizer = Tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]"))
    tokenizer.normalizer, tokenizer.pre_tokenizer, tokenizer.decoder = clean, split, decoders.WordPiece()
    return tokenizer


def cut(sentences: Iterable[Sequence[int]], room: int) -> list[Sequence[int]]:
    """The sentences that start within `room` tokens, the last of them shortened to fit."""
    kept = []
    for sentence in filter(None, sentences):
        if room <= 0:
            break
        kept.append(sentence[:room])
        room -= len(sentence)
    return kept


def padded(rows: Sequence[Sequence[int]], pad: int) -> Array:
    longest = max(map(len, rows))
    return np.array([[*row, *[pad] * (longest - len(row))] for row in rows])


class Codec:
    def __init__(self, tokenizer: Tokenizer, dim: int, config: ModelConfig) -> None:
        """`dim` is the width of the frame features, and 0 for a model without frames."""
        self.tokenizer, self.dim, self.config = tokenizer, dim, config
        tokenizer.no_truncation()
        tokenizer.no_padding()
        tokenizer.encode_special_tokens = True  # a transcript that says "[SEP]" means those five letters
        vocabulary = tokenizer.get_vocab()
        self.special = [vocabulary[token] for token in SPECIAL]
        self.pad, _, self.cls, self.sep, self.mask = self.special

    def room(self, frames: int) -> int:
        """The text tokens that fit beside the frames, the title, [CLS] and two [SEP]."""
        return self.config.max_tokens - self.config.max_title - frames - 3

    def sample(self, talk: Talk) -> Sample:
        frames = talk.frames if self.dim and talk.frames is not None else np.zeros((0, self.dim), np.float32)
        count = min(len(frames), self.config.max_frames)
        numbers = np.linspace(0, len(frames) - 1, count).round().astype(int)
        room = self.room(len(numbers)) if self.config.text else 0
        # On-screen text follows the speech. Where both don't fit, it is sure of a third of the room.
        spoken, shown = (cut(map(self._encode, part), room) for part in (talk.sentences, talk.frame_ocr))
        spoken = cut(spoken, room - min(room // 3, sum(map(len, shown))))
        title = [*self._encode(talk.title or "")[: self.config.max_title], self.sep]
        return Sample(cut([*spoken, *shown], room), frames[numbers], numbers, title, talk.title or "")

    def text(self, tokens: Sequence[int]) -> str:
        return str(_NEEDLESS_SPACE.sub("", self.tokenizer.decode(list(tokens))))

    def _encode(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False).ids)
