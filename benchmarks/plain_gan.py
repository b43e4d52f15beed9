"""The GAN family in the plain form: torch's LSTM, a decoder of LSTM cells under autograd, one pass at a time.

Each function borrows the real method's layers, builds them in the same order and draws the same numbers. So
after the same `torch.manual_seed`, the tests can hold the real method to the same updates. Each yields the
weights that a checkpoint would save, after every epoch or round.
"""

from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np
import torch
from torch import Tensor, nn
from torch.distributions import Categorical
from torch.nn import functional as F

from vsbench import Video, Weights
from vsbench.compute import load_weights, weights_of
from vsbench_baselines.entries.ac_sumgan import AcConfig
from vsbench_baselines.entries.csnet import CsNetConfig
from vsbench_baselines.entries.gan_family import GanConfig
from vsbench_baselines.entries.sum_sr import SumSrConfig
from vsbench_baselines.entries.sumgan import SumGanConfig
from vsbench_baselines.entries.sumgan_aae import AaeConfig
from vsbench_baselines.gan import ac_sumgan as ac
from vsbench_baselines.gan import sum_sr as sr
from vsbench_baselines.gan.csnet import ChunkStrideScorer
from vsbench_baselines.gan.networks import AttentionAutoencoder, Scorer, SumGan, VariationalAutoencoder
from vsbench_baselines.gan.recurrent import Decoder


def decode(decoder: Decoder, encoded: Tensor, hidden: Tensor, cell: Tensor) -> Tensor:
    """(steps, width), from the encoder's outputs and a (2, width) state."""
    first, second = (hidden[:1], cell[:1]), (hidden[1:], cell[1:])
    weights, outputs = decoder.lstm.all_weights, [torch.zeros_like(first[0])]
    for _ in encoded:
        x = decoder.feedback(outputs[-1])
        if decoder.query:
            query = decoder.query(torch.cat([first[0], second[0]], 1))
            x = torch.cat([x, (query @ encoded.T).softmax(1) @ encoded], 1)
        first = torch.lstm_cell(x, first, *weights[0])
        second = torch.lstm_cell(first[0], second, *weights[1])
        outputs.append(second[0])
    return torch.cat(outputs[1:])


def rebuild(model: SumGan, x: Tensor) -> tuple[Tensor, Tensor | float]:
    """The reconstruction, and the KL term."""
    encoder, decoder = model.autoencoder.encoder, model.autoencoder.decoder
    if isinstance(model.autoencoder, AttentionAutoencoder):
        encoded, state = encoder(x)
        return decode(decoder, encoded, *state).flip(0), 0.0
    encoded, (hidden, cell) = encoder.lstm(x)
    mean, variance = encoder.mean(hidden), F.softplus(encoder.variance(hidden))
    noise = torch.tensor(model.autoencoder.rng.standard_normal(mean.shape, np.float32))
    kl = 0.5 * (variance + mean**2 - 1 - variance.log()).sum()
    return decode(decoder, encoded, mean + variance.sqrt() * noise, cell).flip(0), kl


def discriminate(model: SumGan, x: Tensor) -> tuple[Tensor, Tensor]:
    """The last hidden state, and the belief that `x` is an original."""
    last = model.discriminator.lstm(x)[1][0][-1]
    return last, model.discriminator.head(last).sigmoid()[0]


def compare(model: SumGan, original: Tensor, rebuilt: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The reconstruction loss, D(original) and D(rebuilt)."""
    (one, real), (other, fake) = discriminate(model, original), discriminate(model, rebuilt)
    return (one - other).norm(), real, fake


def adam(lr: float, *parts: nn.Module) -> torch.optim.Adam:
    return torch.optim.Adam(nn.ModuleList(parts).parameters(), lr)


def step(optimizer: torch.optim.Adam, loss: Tensor, model: nn.Module) -> None:
    optimizer.zero_grad()
    loss.backward()
    nn.utils.clip_grad_norm_(model.parameters(), 5.0)
    optimizer.step()


def three_adams(model: SumGan, config: GanConfig) -> list[torch.optim.Adam]:
    return [
        adam(config.lr, model.scorer, model.autoencoder.encoder),
        adam(config.lr, model.scorer.compress, model.autoencoder.decoder),
        adam(config.discriminator_lr, model.scorer.compress, model.discriminator),
    ]


def sumgan_sl(videos: Sequence[Video], config: GanConfig, seed: int) -> Iterator[Weights]:
    inputs, width = [torch.tensor(video.features) for video in videos], config.width
    scorer = Scorer(inputs[0].shape[1], width)
    if isinstance(config, AaeConfig):
        model = SumGan(scorer, AttentionAutoencoder(width, width))
    else:
        model = SumGan(scorer, VariationalAutoencoder(width, np.random.default_rng(seed)))
    optimizers = three_adams(model.eval(), config)  # in `eval`, the layers are torch's own
    while True:
        for features in inputs:
            for update, optimizer in enumerate(optimizers):
                original, scores = model.score(features)
                rebuilt, kl = rebuild(model, original * scores[:, None])
                error, real, fake = compare(model, original, rebuilt.detach() if update == 2 else rebuilt)
                length = (scores.mean() - config.delta).abs()
                losses = error + kl + length, error + (1 - fake) ** 2, (1 - real) ** 2 + fake**2
                step(optimizer, losses[update], model)
        yield weights_of(scorer)


def sumgan(videos: Sequence[Video], config: SumGanConfig, seed: int) -> Iterator[Weights]:
    inputs, is_csnet = [torch.tensor(v.features) for v in videos], isinstance(config, CsNetConfig)
    scorer = (ChunkStrideScorer if is_csnet else Scorer)(inputs[0].shape[1], config.width)
    model = SumGan(scorer, VariationalAutoencoder(config.width, np.random.default_rng(seed))).eval()
    optimizers = three_adams(model, config)
    for epoch in count(1):
        for index, features in enumerate(inputs):
            for update, optimizer in enumerate(optimizers[: 2 + (index >= config.discriminator_skip)]):
                original, scores = model.score(features)
                rebuilt, kl = rebuild(model, original * scores[:, None])
                error, real, fake = compare(model, original, rebuilt)
                if update == 0:
                    loss = error + kl + (scores.mean() - config.delta).abs()
                    if is_csnet:
                        loss = loss + 1 / (((scores - scores.median()) ** 2).mean() + 1e-4)
                else:
                    _, unweighted = discriminate(model, rebuild(model, original)[0])
                    likelihood = real.log() + (1 - fake).log() + (1 - unweighted).log()
                    loss = error + likelihood if update == 1 else -likelihood
                step(optimizer, loss, model)
        if is_csnet and epoch == config.decay_after:
            for optimizer in optimizers:
                optimizer.param_groups[0]["lr"] *= 0.1
        yield weights_of(scorer)


def perceptron(network: ac.Perceptron, x: Tensor) -> Tensor:
    for layer in network.layers[:-1]:
        x = layer(x).relu()
    return network.layers[-1](x)


def episode(actor: ac.Perceptron, scores: Tensor, noise: Tensor) -> Iterator[tuple]:
    """For each pick: the state, the policy, the action, whether it is new, and each step's weight."""
    fragments = torch.tensor(ac.fragment_of_step(len(scores)))
    empty = torch.bincount(fragments, minlength=60) == 0
    state = torch.stack([scores[fragments == each].mean() for each in range(60)]).detach().nan_to_num()
    weights, picked = torch.full_like(scores, 0.85), set()
    for draws in noise:
        policy = Categorical(logits=perceptron(actor, state).masked_fill(empty, -torch.inf))
        action = (policy.logits + draws).argmax()
        if is_new := action.item() not in picked:
            weights = weights.masked_fill(fragments == action, 1 + (9 - len(picked)) / (60 - len(picked)))
        yield state, policy, action, is_new, weights
        picked.add(action.item())
        state = state.index_fill(0, action, 0)


def ac_sumgan(videos: Sequence[Video], config: AcConfig, seed: int) -> Iterator[Weights]:
    inputs, rng = [torch.tensor(video.features) for video in videos], np.random.default_rng(seed)
    summarizer = ac.Summarizer(inputs[0].shape[1], config.width)
    model = SumGan(summarizer.scorer, VariationalAutoencoder(config.width, rng)).eval()
    actor, critic = summarizer.actor, ac.Perceptron(60, 512, 1024, 512, 256, 1)
    optimizers = [
        adam(config.lr, model.autoencoder.encoder),
        adam(config.lr, model.autoencoder.decoder),
        adam(config.discriminator_lr, model.discriminator, model.scorer.compress),
        adam(config.lr, actor, critic, model.scorer),
    ]

    def autoencoder_loss(update: int, original: Tensor, scores: Tensor, picks: list[tuple]) -> Tensor:
        rebuilt, kl = rebuild(model, original * (picks[-1][-1] * scores)[:, None])
        error, real, fake = compare(model, original, rebuilt.detach() if update == 2 else rebuilt)
        return (error + kl, error + (1 - fake) ** 2, (1 - real) ** 2 + fake**2)[update]

    def actor_critic_loss(original: Tensor, scores: Tensor, picks: list[tuple]) -> Tensor:
        rewards = []
        with torch.no_grad():
            last, _ = discriminate(model, original)
            for *_, is_new, weights in picks:
                rebuilt, _ = rebuild(model, original * (weights * scores)[:, None])
                rewards.append(is_new * (1 - (discriminate(model, rebuilt)[0] - last).norm()))
        loss, future = (scores.mean() - config.delta).abs(), 0.0
        for (state, policy, action, *_), reward in zip(picks[::-1], rewards[::-1], strict=True):
            future = reward + 0.99 * future
            advantage = future - perceptron(critic, state)[0]
            actor_loss = -policy.log_prob(action) * advantage.detach() - 0.1 * policy.entropy()
            loss = loss + (actor_loss + advantage**2) / 9
        return loss

    while True:
        summarizer.checkpoint(rng)  # it draws a seed
        for update, optimizer in enumerate(optimizers):
            optimizer.zero_grad()
            noise = torch.tensor(rng.gumbel(size=(9, len(inputs), 60)), dtype=torch.float32)
            for features, draws in zip(inputs, noise.unbind(1), strict=True):
                original, scores = model.score(features)
                given = original, scores, list(episode(actor, scores, draws))
                loss = autoencoder_loss(update, *given) if update < 3 else actor_critic_loss(*given)
                (loss / len(inputs)).backward()
            nn.utils.clip_grad_norm_(optimizer.param_groups[0]["params"], 5.0)
            optimizer.step()
        yield {name: each for name, each in weights_of(summarizer).items() if name != "episode_seed"}


def sum_sr(videos: Sequence[Video], config: SumSrConfig, seed: int) -> Iterator[Weights]:
    inputs, rng = [torch.tensor(video.features) for video in videos], np.random.default_rng(seed)
    selector, reconstructor = (
        part(inputs[0].shape[1], config.width) for part in (sr.Selector, sr.Reconstructor)
    )
    model = nn.ModuleList([selector, reconstructor]).eval()

    def error(features: Tensor, weights: Tensor) -> Tensor:
        encoded, state = reconstructor.autoencoder.encoder(features * weights[:, None])
        return F.mse_loss(
            reconstructor.out(decode(reconstructor.autoencoder.decoder, encoded, *state)), features
        )

    def select(features: Tensor) -> tuple[Tensor, Tensor]:
        scores = (selector.head(selector.lstm(selector.compress(features))[0]) / 0.5).softmax(1)[:, 0]
        return scores, (scores.mean() - config.delta).abs()

    while True:
        optimizer, saved, totals = adam(config.lr, reconstructor), [], []
        for _ in range(config.reconstructor_epochs):
            totals.append(0.0)
            for features in inputs:
                loss = error(features, torch.tensor(sr.random_steps(len(features), rng)))
                step(optimizer, loss, model)
                totals[-1] += loss.item()
            saved.append(weights_of(reconstructor))
        load_weights(reconstructor, saved[np.argmin(totals)])

        optimizer, saved, measured = adam(config.lr, selector), [], np.zeros((config.epochs, 2))
        for epoch in range(config.epochs):
            for features in inputs:
                scores, length = select(features)
                step(optimizer, error(features, scores) + length, model)
            with torch.no_grad():
                for video, features in zip(videos, inputs, strict=True):
                    scores, length = select(features)
                    shown = torch.tensor(sr.summary_steps(video, scores.numpy()))
                    measured[epoch] += error(features, shown).item(), length.item()
            saved.append(weights_of(selector))
        scaled, first = (
            (measured - measured.min(0)) / np.ptp(measured, axis=0).clip(1e-30),
            min(5, config.epochs - 1),
        )
        load_weights(selector, saved[first + np.argmax((scaled[:, 0] - scaled[:, 1])[first:])])
        yield weights_of(selector)


FORMS = {
    "sumgan": sumgan,
    "sumgan-sl": sumgan_sl,
    "sumgan-aae": sumgan_sl,
    "ac-sumgan": ac_sumgan,
    "csnet": sumgan,
    "sum-sr": sum_sr,
}
