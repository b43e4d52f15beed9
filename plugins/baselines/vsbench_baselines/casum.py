"""CA-SUM (Apostolidis et al., 2022): attention within blocks of frames, trained only on the mean score.

SegSum runs the same network over shots, so a video is given here as rows: its steps, or its shots.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import attrgetter

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vsbench import Array, Checkpoint, Context, Video, Weights
from vsbench.compute import autocast, load_weights, tensor, weights_of
from vsbench_baselines.attention import AttentionNetwork
from vsbench_baselines.entries.casum_family import ConcentrationConfig
from vsbench_baselines.memory import limit_kernel_cache
from vsbench_baselines.narrowing import BASIS, narrowed, principal_basis
from vsbench_baselines.scoring import score_rows

BATCH_ROWS = 512
"""Short videos go through the linear layers together, until they have this many rows."""

RowsOf = Callable[[Video], Array]


def concentrate(x: Tensor, query: Tensor, key: Tensor, value: Tensor, block: int) -> Tensor:
    """(rows, dim + 2): one video's attended values, then each row's uniqueness and diversity."""
    attention = (query @ key.T).softmax(1, dtype=torch.float32)
    block_of_row = torch.arange(len(x), device=x.device) // block
    inside = (block_of_row[:, None] == block_of_row).float()

    with torch.no_grad():
        entropy = torch.special.entr(attention).sum(1)
        uniqueness = F.normalize(entropy, p=1, dim=0)
        unit = F.normalize(x)
        dissimilarity = (1 - (unit @ unit.T).float()).clamp_min(0) * (1 - inside)
    # A row's attention to the other blocks, averaged with their dissimilarities as weights.
    diversity = (attention * dissimilarity).sum(1) / dissimilarity.sum(1).clamp_min(1e-6)

    attended = ((attention + diversity) * inside) @ value
    traits = torch.stack([uniqueness, diversity.detach()], 1)
    return torch.cat([attended, traits.to(attended.dtype)], 1)


class CaSum(AttentionNetwork):
    def __init__(self, dim: int, config: ConcentrationConfig, context: Context) -> None:
        super().__init__(dim, config.dropout, traits=2)
        self.block, self.context = config.block, context
        for norm in (self.norm1, self.norm2):
            nn.init.constant_(norm.bias, config.norm_bias)

    def forward(self, *videos: Tensor) -> Tensor:
        """Each video is (rows, dim). The result holds the logits of all their rows, end to end."""
        x, lengths = torch.cat(videos), [len(rows) for rows in videos]
        with autocast(self.context):
            queries, keys, values = (layer(x).split(lengths) for layer in (self.query, self.key, self.value))
            parts = zip(videos, queries, keys, values, strict=True)
            return self.regress(x, torch.cat([concentrate(*part, self.block) for part in parts]))


def batches(videos: Iterable[Tensor]) -> Iterator[list[Tensor]]:
    batch = []
    for rows in videos:
        batch.append(rows)
        if sum(map(len, batch)) >= BATCH_ROWS:
            yield batch
            batch = []
    if batch:
        yield batch


def train_on_length(
    train: Sequence[Video],
    rows_of: RowsOf,
    rates: Iterable[float],
    config: ConcentrationConfig,
    context: Context,
) -> Iterator[Checkpoint]:
    """Each epoch makes one update from all the videos, at the next of the learning `rates`."""
    limit_kernel_cache(train, context)
    basis = principal_basis(map(rows_of, train), config.width, context.seed)
    model = CaSum(config.width or train[0].dim, config, context).to(context.device)
    optimizer = torch.optim.Adam(model.parameters(), weight_decay=1e-5, fused=True)

    yield checkpoint(model, basis, rows_of, context)
    for rate in rates:
        total = torch.zeros((), device=context.device)
        optimizer.zero_grad()
        for batch in batches(tensor(narrowed(rows_of(video), basis), context.device) for video in train):
            scores = model(*batch).sigmoid().split([len(rows) for rows in batch])
            loss = (torch.stack([each.mean() for each in scores]) - config.delta).abs().sum()
            loss.backward()
            total += loss.detach()
        nn.utils.clip_grad_norm_(model.parameters(), 5.0)
        optimizer.param_groups[0]["lr"] = rate
        optimizer.step()
        yield checkpoint(model, basis, rows_of, context, loss=total.item() / len(train))


def checkpoint(model: CaSum, basis: Weights, rows_of: RowsOf, context: Context, **stats: float) -> Checkpoint:
    """It predicts one score for each row."""

    def predict(video: Video) -> Array:
        return score_rows(model, narrowed(rows_of(video), basis), context)

    return Checkpoint(predict, stats, lambda: {**weights_of(model), **basis})


def restored(weights: Weights, rows_of: RowsOf, config: ConcentrationConfig, context: Context) -> Checkpoint:
    own = dict(weights)
    basis = {BASIS: own.pop(BASIS)} if config.width else {}
    model = CaSum(len(own["key.weight"]), config, context)
    load_weights(model, own)
    return checkpoint(model.to(context.device), basis, rows_of, context)


def fit(train: Sequence[Video], config: ConcentrationConfig, context: Context) -> Iterator[Checkpoint]:
    return train_on_length(train, attrgetter("features"), [config.lr] * config.epochs, config, context)


def load(weights: Weights, config: ConcentrationConfig, context: Context) -> Checkpoint:
    return restored(weights, attrgetter("features"), config, context)
