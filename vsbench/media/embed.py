"""From frames to unit-length features."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from vsbench.api.context import Context
from vsbench.compute import dtype_of, tensor
from vsbench.core.models import backbone_name
from vsbench.io.arrays import Array, unit_length
from vsbench.io.errors import UserError, unknown, user_errors
from vsbench.media.decode import Clip

BATCH = 8
AHEAD = 3
_IMAGENET = {"input_size": (3, 224, 224), "mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}


def _googlenet() -> tuple[nn.Module, dict[str, Any]]:
    from torchvision.models import GoogLeNet_Weights, googlenet

    # torchvision ships these weights in torch's own format. Only tensors are let out of it.
    url = GoogLeNet_Weights.IMAGENET1K_V1.url
    state = torch.hub.load_state_dict_from_url(url, check_hash=True, weights_only=True)
    model = googlenet(aux_logits=False, transform_input=True, init_weights=False)
    model.load_state_dict({name: value for name, value in state.items() if not name.startswith("aux")})
    model.fc = nn.Identity()
    return model, _IMAGENET


def _timm(name: str) -> tuple[nn.Module, dict[str, Any]]:
    import timm

    if ":" not in name and not timm.is_model(name):
        raise unknown("backbone", name, [*timm.list_pretrained(), "googlenet"])
    model = timm.create_model(name, pretrained=True, num_classes=0)
    return model, timm.data.resolve_model_data_config(model)


class _Squeezing:
    """A network of timm or torchvision, which gets the whole frame squeezed to its input size."""

    def __init__(self, name: str, context: Context) -> None:
        model, config = _googlenet() if name == "googlenet" else _timm(name)
        self.size: tuple[int, int] = config["input_size"][:0:-1]
        self.mean, self.std = (255 * torch.tensor(config[k], device=context.device) for k in ("mean", "std"))
        self.model = _fold_batch_norms(model.eval()).to(context.device, dtype_of(context))
        self.model.to(memory_format=torch.channels_last)
        self.context = context

    def __call__(self, pictures: Sequence[Array]) -> Tensor:
        batch = (tensor(np.stack(pictures), self.context.device) - self.mean) / self.std
        features: Tensor = self.model(batch.to(dtype_of(self.context)).permute(0, 3, 1, 2))
        return features


def _network(name: str, context: Context) -> Callable[[Sequence[Array]], Tensor]:
    """A folder, or a name such as owner/model, is for transformers. timm's sources have a colon."""
    if Path(name).is_dir() or ("/" in name and ":" not in name):
        from vsbench.media.hub_models import HubModel

        return HubModel(name, context)
    return _Squeezing(name, context)


class Backbone:
    """Pooled features of pictures. Its `size` is theirs, or None for a network that resizes them itself."""

    def __init__(self, name: str, context: Context) -> None:
        if name in ("googlenet-pool5", "synthetic"):
            raise UserError(
                f"No backbone here makes {name} features. "
                "Train on a dataset from `vsbench data extract`, whose --like keeps a benchmark's shots."
            )
        self.name, self.context = backbone_name(name), context
        with user_errors(f"Can't load the backbone {name}", OSError, RuntimeError, ValueError):
            self.network = _network(self.name, context)
        self.size: tuple[int, int] | None = getattr(self.network, "size", None)

    @torch.inference_mode()
    def embed(self, pictures: Sequence[Array]) -> Array:
        """(height, width, 3) RGB pictures of `size` to (pictures, dim)."""
        return unit_length(self.network(pictures).float().cpu().numpy())

    def embed_clip(self, clip: Clip, picks: Array) -> Array:
        return self.embed_all(clip.pictures(picks, self.size), len(picks))

    def embed_all(self, pictures: Iterator[Array], count: int) -> Array:
        """Decoding runs only a few batches ahead of embedding, so memory stays flat."""
        parts: list[Future[Array]] = []
        with _two_workers() as workers:
            while batch := list(islice(pictures, BATCH)):
                parts.append(workers.submit(self.embed, batch))
                if len(parts) > AHEAD:
                    parts[-1 - AHEAD].result()
                self.context.progress("frames", min(BATCH * len(parts), count), count, {})
        return np.concatenate([part.result() for part in parts])


@contextmanager
def _two_workers() -> Iterator[ThreadPoolExecutor]:
    """Two threads with half of torch's cores each. One big team would stall while the decoder took a core."""
    threads = torch.get_num_threads()
    try:
        with ThreadPoolExecutor(2, initializer=lambda: torch.set_num_threads(max(1, threads // 2))) as pool:
            yield pool
    finally:
        torch.set_num_threads(threads)


def _fold_batch_norms(model: nn.Module) -> nn.Module:
    """Merge each batch norm into the convolution before it. It is faster, and kinder to bfloat16."""
    from torch.fx.experimental.optimization import fuse

    try:
        return fuse(model)
    except Exception:  # not every network can be traced
        return model
