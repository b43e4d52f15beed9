"""From sentences to unit-length features. It needs the captions extra."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer
from transformers.utils import cached_file, logging

from vsbench.api.context import Context
from vsbench.compute import dtype_of
from vsbench.io.arrays import Array, unit_length
from vsbench.io.errors import UserError, user_errors

BATCH = 64


def _pools_first_token(name: str) -> bool:
    """Whether the model asks for its first token in place of the mean. A plain encoder asks for nothing."""
    path = cached_file(name, "1_Pooling/config.json", _raise_exceptions_for_missing_entries=False)
    config = json.loads(Path(path).read_bytes()) if path else {}
    modes = {key.removeprefix("pooling_mode_") for key, on in config.items() if "mode_" in key and on}
    if modes not in (set(), {"mean_tokens"}, {"cls_token"}):
        raise UserError(f"{name} pools by {', '.join(sorted(modes))}. Use a model that pools by mean or CLS.")
    return "cls_token" in modes


class SentenceModel:
    def __init__(self, name: str, context: Context) -> None:
        logging.disable_progress_bar()
        with user_errors(f"Can't load the sentence model {name}", OSError, ValueError):
            self.tokenizer = AutoTokenizer.from_pretrained(name)
            model = AutoModel.from_pretrained(name, use_safetensors=True)
            self.first_token = _pools_first_token(name)
        self.model, self.context = model.eval().to(context.device, dtype_of(context)), context
        self.longest = min(self.tokenizer.model_max_length, model.config.max_position_embeddings)

    @torch.inference_mode()
    def embed(self, sentences: Sequence[str]) -> Array:
        """(sentences, dim). An empty sentence gets zeros. Batches are of like length, to pad little."""
        features = np.zeros((len(sentences), self.model.config.hidden_size), np.float32)
        order = sorted((at for at, text in enumerate(sentences) if text), key=lambda at: len(sentences[at]))
        for start in range(0, len(order), BATCH):
            rows = order[start : start + BATCH]
            texts = [sentences[at] for at in rows]
            batch = self.tokenizer(
                texts, padding=True, truncation=True, max_length=self.longest, return_tensors="pt"
            ).to(self.context.device)
            tokens = self.model(**batch).last_hidden_state.float()
            # At unit length, the sum is the mean.
            pooled = (
                tokens[:, 0] if self.first_token else (tokens * batch["attention_mask"][..., None]).sum(1)
            )
            features[rows] = unit_length(pooled.cpu().numpy())
            self.context.progress("captions", start + len(rows), len(order), {})
        return features
