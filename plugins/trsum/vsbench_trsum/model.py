"""The generator and the summarizer (Figure 2), and the transformer encoder that they share."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vsbench import Context, UserError, Weights
from vsbench.compute import dtype_of, load_weights
from vsbench_trsum.config import GeneratorConfig
from vsbench_trsum.products import linear
from vsbench_trsum.shared.encoder import UNSEEN, attention, input_dim


class Layer(nn.TransformerEncoderLayer):
    """torch's layer, with its weights and initialisation, and a leaner forward pass."""

    def encode(self, x: Tensor, bias: Tensor, first: int = 0) -> Tensor:
        """(windows, length, width) to the same, less the tokens before `first`.

        `bias` (windows, 1 or length, keys) is added to the attention's logits. Only the first `keys` tokens
        are attended to.
        """
        rest = x[:, first:].flatten(0, 1)
        if self.norm_first:
            rest = self.attend(self.norm1(x), bias, first).add_(rest)
            rest = self.feed_forward(self.norm2(rest)).add_(rest)
        else:
            rest = self.norm1(self.attend(x, bias, first).add_(rest))
            rest = self.norm2(self.feed_forward(rest).add_(rest))
        return rest.view(len(x), -1, x.shape[2])

    def attend(self, x: Tensor, bias: Tensor, first: int) -> Tensor:
        own, (windows, _, width) = self.self_attn, x.shape
        weights, biases = (each.split([width, 2 * width]) for each in (own.in_proj_weight, own.in_proj_bias))

        def heads(tokens: Tensor, part: int) -> Tensor:
            mapped = linear(tokens.flatten(0, 1), weights[part], biases[part])
            return mapped.view(windows, tokens.shape[1], -1, own.head_dim).transpose(1, 2)

        query, (key, value) = heads(x[:, first:], 0), heads(x[:, : bias.shape[2]], 1).chunk(2, 1)
        mixed = attention(query, key, value, bias[:, None, -query.shape[2] :]).transpose(1, 2)
        return linear(mixed.reshape(-1, width), own.out_proj.weight, own.out_proj.bias)

    def feed_forward(self, x: Tensor) -> Tensor:
        hidden = linear(x, self.linear1.weight, self.linear1.bias).relu_()
        return linear(hidden, self.linear2.weight, self.linear2.bias)

    @torch.no_grad()
    def start_quietly(self, averaging: bool) -> None:
        """Start as a layer that adds to each token an average of its neighbours, or else nothing."""
        own, identity = self.self_attn, torch.eye(self.self_attn.embed_dim)
        own.in_proj_weight[: 2 * own.embed_dim] *= 0.1
        own.out_proj.weight.copy_(identity * averaging)
        if averaging:
            own.in_proj_weight[2 * own.embed_dim :] = identity
        self.linear2.weight.zero_()
        self.linear2.bias.zero_()


class Encoder(nn.Module):
    def __init__(self, dim: int, config: GeneratorConfig) -> None:
        super().__init__()
        self.width, self.nearness = config.width or dim, config.nearness
        self.interpolating = config.encoder == "interpolating"
        if self.width % config.heads:
            raise UserError(f"{dim}-d features don't split into {config.heads} heads. Set width or heads.")
        self.project = nn.Identity() if self.width == dim else nn.Linear(dim, self.width)
        sizes = self.width, config.heads, config.expansion * self.width
        layers = [
            Layer(*sizes, dropout=0, batch_first=True, norm_first=self.interpolating)
            for _ in range(config.layers)
        ]
        if self.interpolating:
            for layer in layers:
                layer.start_quietly(averaging=layer is layers[0])
        self.layers = nn.ModuleList(layers)

    def tokens(self, x: Tensor) -> Tensor:
        """The first layer's input. Pre-norm layers add normalised tokens to it, so it needs their scale."""
        tokens: Tensor = self.project(x)
        return tokens * self.width**0.5 if self.interpolating else tokens

    def bias(self, positions: Tensor, seen: Tensor) -> Tensor:
        """(windows, 1 or length, keys), from the tokens' (windows or 1, length) positions in their windows.

        `seen` (windows, keys) says for how many frames each of the first tokens is to be attended to.
        """
        bias = seen.log().clamp_min_(UNSEEN)[:, None]
        if not self.interpolating:
            return bias
        positions = positions.float()
        distance = (positions[:, :, None] - positions[:, None, : seen.shape[1]]).abs_().clamp_min_(1)
        return bias.add(distance.log_(), alpha=-self.nearness)

    def forward(self, x: Tensor, positions: Tensor, seen: Tensor, first: int = 0) -> Tensor:
        """(windows, length, dim) to (windows, length - first, width)."""
        x, bias = self.tokens(x), self.bias(positions, seen).to(x.dtype)
        for layer in self.layers:
            assert isinstance(layer, Layer)
            x = layer.encode(x, bias, first if layer is self.layers[-1] else 0)
        return x


class Generator(nn.Module):
    def __init__(self, dim: int, config: GeneratorConfig) -> None:
        super().__init__()
        self.encoder = Encoder(dim, config)
        self.restore = nn.Identity() if self.encoder.width == dim else nn.Linear(self.encoder.width, dim)

    def forward(self, x: Tensor, positions: Tensor, seen: Tensor, first: int = 0) -> Tensor:
        """(windows, length - first, dim) reconstructed features."""
        rebuilt: Tensor = self.restore(self.encoder(x, positions, seen, first))
        return F.normalize(rebuilt.float(), dim=-1) if self.encoder.interpolating else rebuilt


class Summarizer(nn.Module):
    def __init__(self, dim: int, config: GeneratorConfig) -> None:
        super().__init__()
        self.encoder = Encoder(dim, config)
        self.head = nn.Linear(self.encoder.width, 1)

    def forward(self, x: Tensor, real: Tensor) -> Tensor:
        """(windows, length) the logits of Eq. 2, in float32: bfloat16 would tie many frames' scores."""
        hidden = self.encoder(x, torch.arange(x.shape[1], device=x.device)[None], real).float()
        if self.encoder.interpolating:
            hidden = F.layer_norm(hidden, hidden.shape[-1:])
        return F.linear(hidden, self.head.weight.float(), self.head.bias.float())[..., 0]


def restored[Model: (Generator, Summarizer)](
    kind: type[Model], weights: Weights, config: GeneratorConfig, context: Context
) -> Model:
    """A generator or summarizer with these weights, ready to predict."""
    model = kind(input_dim(weights), config)
    load_weights(model, {name: weights[name] for name in model.state_dict()})
    return model.to(context.device, dtype_of(context)).requires_grad_(False)
