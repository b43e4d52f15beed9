"""Image models in the layout of Hugging Face's transformers, with their own preprocessing."""

from collections.abc import Sequence

import torch
from torch import Tensor
from transformers import AutoImageProcessor, AutoModel
from transformers.utils import logging

from vsbench.api.context import Context
from vsbench.compute import dtype_of
from vsbench.io.arrays import Array


class HubModel:
    def __init__(self, name: str, context: Context) -> None:
        logging.disable_progress_bar()
        self.processor = AutoImageProcessor.from_pretrained(name)
        model, report = AutoModel.from_pretrained(
            name, dtype=dtype_of(context), use_safetensors=True, output_loading_info=True
        )
        # transformers fills in missing weights at random. A ViT saved as a classifier lacks a pooler.
        missing = sorted(report["missing_keys"])
        if others := [each for each in missing if not each.startswith("pooler.")]:
            raise ValueError(f"its files lack {others[0]}")
        self.model, self.has_pooler = model.to(context.device), not missing

    def __call__(self, pictures: Sequence[Array]) -> Tensor:
        """(height, width, 3) RGB pictures of any size to (pictures, dim): the pooled output, or CLS token."""
        inputs = self.processor(list(pictures), input_data_format="channels_last", return_tensors="pt")
        encode = getattr(self.model, "get_image_features", self.model)  # of an image-text model
        output = encode(**inputs.to(self.model.device, self.model.dtype))
        pooled = output.get("pooler_output") if self.has_pooler else None
        return torch.flatten(output.last_hidden_state[:, 0] if pooled is None else pooled, 1)
