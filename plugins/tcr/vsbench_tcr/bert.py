"""Builds a method's network: from a pretrained BERT, as a tiny untrained one, or from a saved model."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import transformers
from tokenizers import Tokenizer
from torch import nn

from vsbench import Context, UserError, Weights
from vsbench.compute import dtype_of
from vsbench.io.errors import user_errors
from vsbench_tcr.config import TINY, ModelConfig
from vsbench_tcr.encoding import Codec, word_tokenizer
from vsbench_tcr.item import Talk


@dataclass(frozen=True)
class Architecture[M: nn.Module]:
    """Everything about the model except its weights. It is saved too, so a saved model needs no download."""

    network: Callable[[Any, Codec], M]
    """Makes the model out of a BertForMaskedLM."""
    bert: transformers.BertConfig
    codec: Codec

    def build(self, weights: Weights) -> M:
        with torch.random.fork_rng(devices=[]):  # building must not move the training's generator
            model = self.network(transformers.BertForMaskedLM(self.bert), self.codec)
        with torch.no_grad():
            for name, parameter in model.named_parameters():
                parameter.copy_(torch.tensor(weights[name]))
        return model

    def frozen(self, weights: Weights, context: Context) -> M:
        return self.build(weights).to(context.device, dtype_of(context)).eval()

    def arrays(self) -> Weights:
        tokenizer = self.codec.tokenizer.to_str()
        parts = {"bert": self.bert.to_dict(), "tokenizer": tokenizer, "dim": self.codec.dim}
        return {"blueprint": np.frombuffer(json.dumps(parts).encode(), np.uint8)}

    @classmethod
    def of(
        cls, network: Callable[[Any, Codec], M], arrays: Weights, config: ModelConfig
    ) -> "Architecture[M]":
        parts = json.loads(arrays["blueprint"].tobytes())
        codec = Codec(Tokenizer.from_str(parts["tokenizer"]), parts["dim"], config)
        return cls(network, transformers.BertConfig.from_dict(parts["bert"]), codec)


def starting_point[M: nn.Module](
    network: Callable[[Any, Codec], M], train: Sequence[Talk], config: ModelConfig
) -> tuple[Architecture[M], Weights]:
    dim = next((talk.frames.shape[1] for talk in train if talk.frames is not None and config.frames), 0)
    if not dim and not config.text:
        raise UserError("With text=false the model needs frames, and this data has no features.h5.")
    if config.model == TINY:
        tokenizer = word_tokenizer(train)
        sizes = {
            "hidden_size": 64,
            "intermediate_size": 128,
            "num_hidden_layers": 1,
            "num_attention_heads": 2,
        }
        shape = transformers.BertConfig(vocab_size=tokenizer.get_vocab_size(), initializer_range=0.1, **sizes)
        bert = transformers.BertForMaskedLM(shape)
    else:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        with user_errors(f"Can't load the model {config.model}", OSError, ValueError):
            if (kind := transformers.AutoConfig.from_pretrained(config.model).model_type) != "bert":
                raise ValueError(f"it is a {kind}, not a BERT")
            tokenizer = transformers.AutoTokenizer.from_pretrained(config.model).backend_tokenizer
            bert = transformers.BertForMaskedLM.from_pretrained(config.model, use_safetensors=True).float()
    if config.max_tokens > (limit := bert.config.max_position_embeddings):
        raise UserError(f"{config.model} takes at most {limit} tokens. Lower max_tokens.")
    codec = Codec(tokenizer, dim, config)
    weights = {name: value.detach().numpy() for name, value in network(bert, codec).named_parameters()}
    return Architecture(network, bert.config, codec), weights
