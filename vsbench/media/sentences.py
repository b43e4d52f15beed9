"""From sentences to unit-length features. It needs the captions extra."""

import re
from collections.abc import Sequence
from itertools import batched

import numpy as np
from sentence_transformers import SentenceTransformer
from transformers.utils import logging

from vsbench.api.context import Context
from vsbench.compute import dtype_of
from vsbench.io.arrays import Array, unit_length
from vsbench.io.errors import user_errors

BATCH = 64


class SentenceModel:
    def __init__(self, name: str, context: Context) -> None:
        logging.disable_progress_bar()
        options = {"dtype": dtype_of(context), "use_safetensors": True}
        with user_errors(f"Can't load the sentence model {name}", OSError, ValueError):
            self.model = SentenceTransformer(name, device=context.device, model_kwargs=options)

    def embed(self, sentences: Sequence[str]) -> Array:
        """(sentences, dim). An empty sentence gets zeros. Batches are of like length, to pad little."""
        # Words and punctuation marks foretell the number of tokens better than characters do.
        lengths = [len(re.findall(r"\w{1,10}|\S", each)) for each in sentences]
        order, parts = np.argsort(lengths, kind="stable"), []
        for rows in batched(order.tolist(), BATCH):
            parts.append(self.model.encode([sentences[row] for row in rows], batch_size=BATCH))
        features = unit_length(np.concatenate(parts))[order.argsort()]
        return np.where([[bool(each)] for each in sentences], features, np.float32(0))
