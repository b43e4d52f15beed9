"""Decoding the plain way: transformers' own BERT runs the whole sequence of every beam at every step."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F
from transformers.models.bert.modeling_bert import BertEncoder

from vsbench_tcr.decoding import next_token
from vsbench_tcr.encoding import Sample
from vsbench_tcr.model import Generator


def whole_sequence(model: Generator, samples: Sequence[Sample], titles: Tensor) -> Tensor:
    """The states of (samples, beams, length) title tokens, under the sequence-to-sequence mask."""
    source, lengths = model.embed_source(samples)
    beams, longest = titles.shape[1], source.shape[1]
    position = model.title_starts(lengths)[:, None, None] + torch.arange(titles.shape[2])
    title = model.place(model.embeddings.word_embeddings(titles), position, 1)
    x = torch.cat([source.repeat_interleave(beams, 0), title.flatten(0, 1)], 1)
    index = torch.arange(x.shape[1])
    sees = (index < lengths.repeat_interleave(beams)[:, None, None]) | (
        (index >= longest) & (index <= index[:, None])
    )
    with torch.device("meta"):
        encoder = BertEncoder(model.layers[0].attention.self.config)
    encoder.layer = model.layers
    states = encoder(x, attention_mask=sees[:, None].log().to(x.dtype)).last_hidden_state
    return states[:, longest:].unflatten(0, (-1, beams))


class PlainStepper:
    def __init__(self, model: Generator, samples: Sequence[Sample]) -> None:
        self.model, self.samples = model, samples
        self.longest = model.embed_source(samples)[0].shape[1]

    def step(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        states = whole_sequence(self.model, self.samples, F.pad(tokens, (0, 1), value=self.model.codec.mask))
        no_attention = torch.zeros(*tokens.shape[:2], self.longest)
        logits = self.model.head(states[:, :, -1])
        return next_token(logits, self.model.codec, first=not tokens.shape[2]), no_attention

    def keep(self, samples: Tensor, parents: Tensor) -> None:
        self.samples = [self.samples[index] for index in samples]
