"""Embedding captions, against a plain loop over transformers that sorts them by length."""

import argparse
import json
from itertools import batched
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from benchmarks.timing import report, seconds
from vsbench import Array, Context
from vsbench.compute import dtype_of
from vsbench.io.arrays import unit_length
from vsbench.media import SENTENCE_MODEL
from vsbench.media.sentences import SentenceModel

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("captions", type=Path, help="a JSON file with a list of captions for each video")
    parser.add_argument("--count", type=int, default=4000)
    parser.add_argument("--precision", default="auto")
    options = parser.parse_args()
    distinct = {text: None for each in json.loads(options.captions.read_bytes()).values() for text in each}
    texts, context = sorted(list(distinct)[: options.count], key=len), Context(0, "cpu", options.precision)
    ours, tokenizer = SentenceModel(SENTENCE_MODEL, context), AutoTokenizer.from_pretrained(SENTENCE_MODEL)
    model = AutoModel.from_pretrained(SENTENCE_MODEL, dtype=dtype_of(context))

    @torch.inference_mode()
    def plain() -> Array:
        sums = []
        for batch in batched(texts, 64):
            tokens = tokenizer(list(batch), padding=True, truncation=True, return_tensors="pt")
            sums.append((model(**tokens).last_hidden_state.float() * tokens.attention_mask[..., None]).sum(1))
        return unit_length(torch.cat(sums).numpy())

    assert np.einsum("ij,ij->i", plain(), ours.embed(texts)).min() > 0.995
    times = seconds(plain, lambda: ours.embed(texts), warm=False)
    report(f"{len(texts):,} captions, {context.precision}", *times)
