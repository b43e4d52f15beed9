"""A BERT over text and frames, under the sequence-to-sequence attention mask.

The source never sees the title, so it is encoded by itself, once. Any number of titles for it (maskings in
training, beams in decoding) then read its keys and values.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from vsbench.compute import tensor
from vsbench_tcr.config import GeneratorConfig
from vsbench_tcr.encoding import Codec, Sample, padded

Memory = list[tuple[Tensor, Tensor]]
"""Each layer's keys and values."""


@dataclass
class Source:
    memory: Memory
    """Of shape (samples, heads, length, size)."""
    bias: Tensor
    """(samples, length), minus infinity at padding."""
    title_starts: Tensor
    """(samples,) the position of each title's first token."""

    def rows(self, rows: Tensor) -> "Source":
        memory = [(key[rows], value[rows]) for key, value in self.memory]
        return Source(memory, self.bias[rows], self.title_starts[rows])


class Generator(nn.Module):
    def __init__(self, bert: Any, codec: Codec) -> None:
        """`bert` is a BertForMaskedLM, whose modules and weights this uses."""
        super().__init__()
        assert isinstance(codec.config, GeneratorConfig)
        self.codec, self.config, self.heads = codec, codec.config, bert.config.num_attention_heads
        self.embeddings, self.layers, self.head = bert.bert.embeddings, bert.bert.encoder.layer, bert.cls
        self.project = nn.Linear(codec.dim, bert.config.hidden_size) if codec.dim else None

    def embed_source(self, samples: Sequence[Sample]) -> tuple[Tensor, Tensor]:
        """`[CLS] text frames [SEP]` as (samples, length, width), and each one's length."""
        codec, weight = self.codec, self.embeddings.word_embeddings.weight
        rows = [[codec.cls, *each.tokens, *[-1] * len(each.frames), codec.sep] for each in samples]
        tokens = tensor(padded(rows, codec.pad), weight.device)
        x = self.embeddings.word_embeddings(tokens.clamp_min(0))
        if self.project:
            frames = tensor(np.concatenate([each.frames for each in samples]), weight.device)
            x = x.masked_scatter(tokens[..., None] < 0, self.project(frames.to(weight.dtype)))
        position = torch.arange(tokens.shape[1], device=weight.device)
        return self.place(x, position, 0), tensor(np.array([len(row) for row in rows]), weight.device)

    def title_starts(self, lengths: Tensor) -> Tensor:
        """The position of each title's first token, given the lengths of the sources.

        Refinement changes those lengths, and a model writes badly at positions where it has seen no title.
        So by default a title starts where it would after the longest source that fits.
        """
        if self.config.title_position == "after-source":
            return lengths
        return torch.full_like(lengths, self.config.max_tokens - self.config.max_title - 1)

    def place(self, x: Tensor, position: Tensor, segment: int) -> Tensor:
        tables = self.embeddings
        x = x + tables.position_embeddings(position) + tables.token_type_embeddings.weight[segment]
        placed: Tensor = tables.dropout(tables.LayerNorm(x))
        return placed

    def encode(self, samples: Sequence[Sample]) -> Source:
        x, lengths = self.embed_source(samples)
        bias = (torch.arange(x.shape[1], device=x.device) < lengths[:, None]).log().to(x.dtype)
        memory = []
        for layer in self.layers:
            attention = layer.attention.self
            key, value = self._split(attention.key(x)), self._split(attention.value(x))
            memory.append((key, value))
            if len(memory) < len(self.layers):  # nothing reads the last layer's output for the source
                logits = self._query(attention, x) @ key.mT + bias[:, None, None]
                x = finish(layer, attention.dropout(logits.softmax(-1)) @ value, x)
        return Source(memory, bias, self.title_starts(lengths))

    def decode(
        self, source: Source, tokens: Tensor, past: Memory | None = None
    ) -> tuple[Tensor, Memory, Tensor]:
        """Run title `tokens` (samples, titles, new), which follow those in `past`.

        Returns their (samples, titles, new, width) states, the titles' memory of shape (samples, heads,
        titles, length, size), and the last layer's (samples, titles, new, source length) mean attention.
        """
        _, titles, new = tokens.shape
        earlier = past[0][0].shape[3] if past else 0
        order = torch.arange(earlier + new, device=tokens.device)
        x = self.embeddings.word_embeddings(tokens)
        x = self.place(x, source.title_starts[:, None, None] + order[earlier:], 1)
        causal = (order <= order[earlier:, None]).log().to(x.dtype)
        memory = []
        for index, (layer, (keys, values)) in enumerate(zip(self.layers, source.memory, strict=True)):
            attention = layer.attention.self
            query = self._query(attention, x)
            key, value = self._split(attention.key(x)), self._split(attention.value(x))
            if past:
                key, value = torch.cat([past[index][0], key], 3), torch.cat([past[index][1], value], 3)
            memory.append((key, value))
            across = (query.flatten(2, 3) @ keys.mT + source.bias[:, None, None]).unflatten(2, (titles, new))
            weights = attention.dropout(torch.cat([across, query @ key.mT + causal], -1).softmax(-1))
            to_source, to_title = weights.split([keys.shape[2], len(order)], -1)
            x = finish(layer, (to_source.flatten(2, 3) @ values).view_as(query) + to_title @ value, x)
        return x, memory, to_source.float().mean(1)

    def _query(self, attention: Any, x: Tensor) -> Tensor:
        query = self._split(attention.query(x))
        return query * float(query.shape[-1] ** -0.5)

    def _split(self, x: Tensor) -> Tensor:
        """(samples, ..., width) to (samples, heads, ..., size)."""
        return x.view(*x.shape[:-1], self.heads, -1).movedim(-2, 1).contiguous()


def finish(layer: Any, mixed: Tensor, x: Tensor) -> Tensor:
    """The rest of a BERT layer, from the heads' mixed values."""
    x = layer.attention.output(mixed.movedim(1, -2).flatten(-2), x)
    out: Tensor = layer.output(layer.intermediate(x), x)
    return out
