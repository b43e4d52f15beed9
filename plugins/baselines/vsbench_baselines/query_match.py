"""A zero-shot method: a step matters as much as its caption, or its frame, matches the video's query."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import batched

import numpy as np
import torch
from scipy.ndimage import gaussian_filter1d
from torch import Tensor
from torch.nn import functional as F

from vsbench import Array, Checkpoint, Context, Video
from vsbench.compute import dtype_of
from vsbench.io.errors import require_extra, user_errors
from vsbench.signals import unit_range
from vsbench_baselines.entries.query_match import QueryMatchConfig
from vsbench_baselines.moments import moment_scores

Embedder = Callable[[Video], tuple[Tensor, Tensor]]
"""From a video to the (steps, dim) vectors of its steps, and the (1, dim) vector of its query."""


def caption_embedder(name: str, context: Context) -> Embedder:
    from sentence_transformers import SentenceTransformer

    options = {"dtype": dtype_of(context), "use_safetensors": True}
    model = SentenceTransformer(name, device=context.device, model_kwargs=options)

    def embed(video: Video) -> tuple[Tensor, Tensor]:
        distinct = {text: row for row, text in enumerate(dict.fromkeys(video.captions))}
        captions = model.encode_document(list(distinct), convert_to_tensor=True)
        query = model.encode_query([video.query], convert_to_tensor=True)
        return captions[[distinct[text] for text in video.captions]], query

    return embed


def frame_embedder(name: str, context: Context) -> Embedder:
    from transformers import AutoModel, AutoProcessor

    processor = AutoProcessor.from_pretrained(name)
    model = AutoModel.from_pretrained(name, dtype=dtype_of(context), use_safetensors=True).to(context.device)

    def embed(video: Video) -> tuple[Tensor, Tensor]:
        frames = []
        for batch in batched(video.frames, 8):  # a few at a time, as a whole video may not fit in memory
            pixels = processor(images=list(batch), input_data_format="channels_last", return_tensors="pt")
            frames.append(model.get_image_features(**pixels.to(model.device, model.dtype)).pooler_output)
        # SigLIP was trained on texts that are padded to its full length.
        text = processor(text=[video.query], padding="max_length", truncation=True, return_tensors="pt")
        return torch.cat(frames), model.get_text_features(**text.to(model.device)).pooler_output

    return embed


def fit(train: Sequence[Video], config: QueryMatchConfig, context: Context) -> Iterator[Checkpoint]:
    require_extra("captions")

    @cache
    def embedder(of_captions: bool) -> Embedder:
        name = config.sentence_model if of_captions else config.image_text_model
        # Loading draws random weights and then overwrites them. `fork_rng` keeps that from counting.
        with user_errors(f"Can't load the model {name}", OSError, ValueError), torch.random.fork_rng([]):
            return (caption_embedder if of_captions else frame_embedder)(name, context)

    def predict(video: Video) -> Array:
        embed = embedder(bool(video.captions))
        with torch.inference_mode():
            steps, query = embed(video)
        cosines = F.cosine_similarity(steps.float(), query.float()).cpu().numpy()
        # Above 0, because the knapsack never takes a shot whose score is negative.
        if not video.captions:
            return np.asarray(1 + gaussian_filter1d(cosines, config.smoothing)) / 2
        scores = moment_scores(cosines, steps.float().cpu().numpy(), config.smoothing)
        return np.asarray((1 + unit_range(scores)) / 2)

    yield Checkpoint(predict)
