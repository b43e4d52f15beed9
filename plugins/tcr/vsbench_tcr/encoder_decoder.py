"""Bert2Bert's network: a BERT reads the text, a small transformer the frames, and a second BERT writes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional as F

from vsbench.compute import tensor
from vsbench_tcr.decoding import next_token
from vsbench_tcr.encoding import Codec, Sample, padded

VIDEO_LAYERS = 2


class Bert2Bert(nn.Module):
    def __init__(self, bert: Any, codec: Codec) -> None:
        """Encoder and decoder each start from `bert`, a BertForMaskedLM. Cross-attention starts at random."""
        super().__init__()

        def shape(**changes: Any) -> Any:
            return transformers.BertConfig.from_dict(bert.config.to_dict() | changes)

        encoder = transformers.BertModel(shape(), add_pooling_layer=False)
        decoder = transformers.BertLMHeadModel(shape(is_decoder=True, add_cross_attention=True))
        self.codec, self.pair = codec, transformers.EncoderDecoderModel(encoder=encoder, decoder=decoder)
        encoder.load_state_dict(bert.bert.state_dict())
        decoder.load_state_dict(decoder.state_dict() | bert.state_dict())
        if codec.dim:
            self.project = nn.Linear(codec.dim, bert.config.hidden_size)
            video = shape(num_hidden_layers=VIDEO_LAYERS, vocab_size=1, pad_token_id=None)
            self.video = transformers.BertModel(video, add_pooling_layer=False)

    def encode(self, samples: Sequence[Sample]) -> tuple[Tensor, Tensor]:
        """The (samples, length, width) states of the text and then the frames, and which are not padding."""
        codec, device = self.codec, self.pair.device
        tokens = tensor(padded([[codec.cls, *each.tokens, codec.sep] for each in samples], codec.pad), device)
        real = tokens != codec.pad
        states = self.pair.encoder(tokens, attention_mask=real).last_hidden_state
        if not codec.dim:
            return states, real
        # A start token leads the frames, so that a talk with none still has something to attend to.
        is_frame = tensor(padded([[0, *[1] * len(each.frames)] for each in samples], 0) > 0, device)
        frames = tensor(np.concatenate([each.frames for each in samples]), device).to(states.dtype)
        x = self.video.embeddings.word_embeddings(torch.zeros_like(is_frame, dtype=torch.long))
        x = x.masked_scatter(is_frame[..., None], self.project(frames))
        shown = F.pad(is_frame[:, 1:], (1, 0), value=True)
        video = self.video(inputs_embeds=x, attention_mask=shown).last_hidden_state
        return torch.cat([states, video], 1), torch.cat([real, shown], 1)

    def decode(self, tokens: Tensor, source: Tensor, real: Tensor, cache: Any = None) -> Tensor:
        """The (samples, new, width) states of title `tokens`, which follow those in `cache`."""
        states: Tensor = self.pair.decoder.bert(
            tokens, encoder_hidden_states=source, encoder_attention_mask=real, cache=cache, use_cache=False
        ).last_hidden_state
        return states


def next_token_loss(model: Bert2Bert, batch: Sequence[Sample], rng: np.random.Generator) -> Tensor:
    """EncoderDecoderModel's loss, without running the output layer on padding."""
    codec = model.codec
    titles = tensor(padded([[codec.cls, *each.title] for each in batch], codec.pad), model.pair.device)
    states, real = model.decode(titles[:, :-1], *model.encode(batch)), titles[:, 1:] != codec.pad
    return F.cross_entropy(model.pair.decoder.cls(states[real]).float(), titles[:, 1:][real])


class DecoderStepper:
    """Each step runs one token of every beam, as a row of its own."""

    def __init__(self, model: Bert2Bert, samples: Sequence[Sample]) -> None:
        self.model, self.beams = model, 1
        self.source, self.real = model.encode(samples)
        self.cache = transformers.EncoderDecoderCache(
            transformers.DynamicCache(), transformers.DynamicCache()
        )

    def step(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        codec, (samples, self.beams, length) = self.model.codec, tokens.shape
        newest = F.pad(tokens, (1, 0), value=codec.cls)[..., -1].reshape(-1, 1)
        states = self.model.decode(newest, self.source, self.real, self.cache)
        logits = self.model.pair.decoder.cls(states).view(samples, self.beams, -1)
        return next_token(logits, codec, first=not length), logits.new_zeros(samples, self.beams, 0)

    def keep(self, samples: Tensor, parents: Tensor) -> None:
        rows = (samples[:, None] * self.beams + parents).flatten()
        self.cache.self_attention_cache.reorder_cache(rows)
        # A sample's beams have the same source, so it is copied only when samples leave or beams are added.
        if (len(rows), parents.shape[1]) != (len(self.source), self.beams):
            self.cache.cross_attention_cache.reorder_cache(rows)
            self.source, self.real = self.source[rows], self.real[rows]
