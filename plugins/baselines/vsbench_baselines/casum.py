"""CA-SUM (Apostolidis et al., 2022)."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce

import torch
from torch import Tensor, nn

from vsbench import Array, Checkpoint, Context, Video, Weights
from vsbench.compute import dtype_of, load_weights, tensor
from vsbench_baselines.attention import AttentionNetwork
from vsbench_baselines.concentration import Batch, concentrate
from vsbench_baselines.entries.casum_family import ConcentrationConfig
from vsbench_baselines.narrowing import BASIS, narrowed, principal_basis
from vsbench_baselines.scoring import adam, product, score_rows

ROWS = 768
"""Short videos go through the network together, up to this many rows."""
KEEP = 2048
"""The longest batch whose contrasts are kept between epochs."""


class CaSum(AttentionNetwork):
    def __init__(self, dim: int, config: ConcentrationConfig, seed: int = 0) -> None:
        super().__init__(dim, config.dropout, seed, traits=2)
        self.block = config.block
        for norm in (self.norm1, self.norm2):
            nn.init.constant_(norm.bias, config.norm_bias)

    def pairs(self) -> list[tuple[Tensor, Tensor]]:
        """The maps that act one straight after the other: query then key, and value then output."""
        return [(self.query.weight, self.key.weight.T), (self.value.weight, self.out.weight[:, :-2])]

    def logits(self, batch: Batch, joined: Sequence[Tensor] = ()) -> Tensor:
        """(videos, length). Training passes in each pair `joined` into one map."""
        x = batch.features.flatten(0, 1)
        queries, values = (reduce(product, maps, x) for maps in [[each] for each in joined] or self.pairs())
        blocks, traits = concentrate(queries.view_as(batch.features), batch)
        attended = (blocks @ values.view(*blocks.shape[:3], -1)).view_as(x)
        y = torch.addmm(attended + x, traits.flatten(0, 1), self.out.weight[:, -2:].T)
        return self.regress(y).view_as(batch.real)

    def forward(self, x: Tensor) -> Tensor:
        return self.logits(Batch.of([x], self.block))[0, : len(x)]


def batches(videos: Sequence[Tensor], block: int) -> Iterator[Batch]:
    waiting = sorted(videos, key=len, reverse=True)
    while waiting:
        count = max(1, ROWS // len(waiting[0]))
        yield Batch.of(waiting[:count], block)
        waiting = waiting[count:]


def predict(model: CaSum, basis: Weights, rows: Array) -> Array:
    return score_rows(model, narrowed(rows, basis))


def train_on_length(
    videos: Sequence[Array], config: ConcentrationConfig, context: Context, rate: Callable[[int], float]
) -> Iterator[tuple[Callable[[Array], Array], dict[str, float], Callable[[], Weights]]]:
    """Trains on (rows, dim) arrays, at `rate(epoch)`. Yields what a Checkpoint needs, for such arrays."""
    basis = principal_basis(videos, config.width, context.seed)
    inputs = [tensor(narrowed(rows, basis), context.device).to(dtype_of(context)) for rows in videos]
    model = CaSum(inputs[0].shape[1], config, context.seed)
    optimizer = adam(model, config.lr, context.device, dtype_of(context))
    groups = list(batches(inputs, config.block))

    def weights() -> Weights:
        return {**optimizer.weights(), **basis}

    yield partial(predict, model, basis), {}, weights
    for epoch in range(config.epochs):
        total = torch.zeros((), device=context.device)
        # The weights stand still for an epoch, so the videos share each joined pair, and its way back.
        joined = torch.stack([product(second, first.T) for first, second in model.pairs()])
        shared = [each.detach().requires_grad_() for each in joined]
        gradients = torch.zeros_like(joined, dtype=torch.float32)
        for batch in groups:
            means = (model.logits(batch, shared).sigmoid() * batch.real).sum(1) / batch.real.sum(1)
            loss = (means - config.delta).abs().sum()
            torch._foreach_add_(list(gradients), optimizer.backward(loss, *shared))
            total += loss.detach()
            if batch.real.shape[1] > KEEP:
                del batch.contrasts
        optimizer.backward((joined * gradients).sum())
        optimizer.step(rate(epoch))
        yield partial(predict, model, basis), {"loss": total.item() / len(videos)}, weights


def restored(weights: Weights, config: ConcentrationConfig, context: Context) -> Callable[[Array], Array]:
    own = dict(weights)
    basis = {BASIS: own.pop(BASIS)} if config.width else {}
    model = CaSum(len(own["key.weight"]), config)
    load_weights(model, own)
    return partial(predict, model.to(context.device, dtype_of(context)), basis)


def by_step(scores_of: Callable[[Array], Array], video: Video) -> Array:
    return scores_of(video.features)


def fit(train: Sequence[Video], config: ConcentrationConfig, context: Context) -> Iterator[Checkpoint]:
    videos = [video.features for video in train]
    for scores_of, stats, weights in train_on_length(videos, config, context, lambda _: config.lr):
        yield Checkpoint(partial(by_step, scores_of), stats, weights)


def load(weights: Weights, config: ConcentrationConfig, context: Context) -> Checkpoint:
    return Checkpoint(partial(by_step, restored(weights, config, context)))
