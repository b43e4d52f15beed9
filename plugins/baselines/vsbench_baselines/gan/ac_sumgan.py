"""AC-SUM-GAN (Apostolidis et al., 2021): SUM-GAN-sl, with an actor that picks which fragments to favour."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from typing import NamedTuple, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.distributions import Categorical

from vsbench import Array, Checkpoint, Context, Video, Weights
from vsbench.compute import linear, load_weights, tensor, weights_of
from vsbench_baselines.entries.ac_sumgan import AcConfig
from vsbench_baselines.gan.losses import discriminator_loss, generator_loss, length_loss
from vsbench_baselines.gan.networks import Scorer, SumGan, VariationalAutoencoder
from vsbench_baselines.gan.training import Gradients, Means, Update, dim_of
from vsbench_baselines.scoring import score

FRAGMENTS, PICKS = 60, 9
DISCOUNT, ENTROPY_WEIGHT = 0.99, 0.1


class Perceptron(nn.Module):
    def __init__(self, *widths: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(*pair) for pair in pairwise(widths))

    def forward(self, x: Tensor) -> Tensor:
        """(rows, outputs), from (rows, inputs)."""
        for number, layer in enumerate(cast(Iterable[nn.Linear], self.layers)):
            x = linear(x.relu() if number else x, layer.weight, layer.bias)
        return x


def fragment_of_step(steps: int) -> Array:
    """(steps,). Fragments differ by at most one step, and the longer ones are in the middle."""
    size, longer = divmod(steps, FRAGMENTS)
    sizes, first = np.full(FRAGMENTS, size), (FRAGMENTS - longer) // 2
    sizes[first : first + longer] += 1
    return np.repeat(np.arange(FRAGMENTS), sizes)


class Episodes(NamedTuple):
    """One episode for each video."""

    weights: list[Tensor]
    """For each video, (picks, steps): its scores times their fragments' weights, after each pick."""
    states: Tensor
    """(videos, picks, fragments): what the actor saw before each pick."""
    is_new: Tensor
    """(videos, picks): whether the pick was not a repeat."""
    log_probability: Tensor
    entropy: Tensor


def play(actor: nn.Module, scores: Sequence[Tensor], rng: np.random.Generator) -> Episodes:
    """Lets the actor pick fragments in all the videos at once."""
    device = scores[0].device
    fragments = [tensor(fragment_of_step(len(each)), device) for each in scores]
    state, sizes = torch.zeros(2, len(scores), FRAGMENTS, device=device)
    for video, (fragment, values) in enumerate(zip(fragments, scores, strict=True)):
        state[video].index_add_(0, fragment, values)
        sizes[video].index_add_(0, fragment, torch.ones_like(values))
    state = state / sizes.clamp(min=1)
    weights = torch.full_like(state, 1 - PICKS / FRAGMENTS)
    picked = torch.zeros_like(state, dtype=torch.bool)

    history = []
    for noise in tensor(rng.gumbel(size=(PICKS, *state.shape)).astype(np.float32), device):
        # A video of under 60 steps has empty fragments, which can't be picked.
        policy = Categorical(logits=actor(state).masked_fill(sizes == 0, -torch.inf), validate_args=False)
        action = (policy.logits + noise).argmax(1)
        new = (action[:, None] == torch.arange(FRAGMENTS, device=device)) & ~picked
        count = picked.sum(1, keepdim=True)
        weights = torch.where(new, 1 + (PICKS - count) / (FRAGMENTS - count), weights)
        history.append((weights, state, new.any(1), policy.log_prob(action), policy.entropy()))
        picked, state = picked | new, state.masked_fill(new, 0)

    after_picks, *rest = (torch.stack(each, 1) for each in zip(*history, strict=True))
    weighted = [w[:, f] * s for w, f, s in zip(after_picks, fragments, scores, strict=True)]
    return Episodes(weighted, *rest)


def actor_critic_losses(episodes: Episodes, rewards: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
    """`rewards` and the critic's `values` are (videos, picks)."""
    returns = rewards.clone()
    for pick in reversed(range(rewards.shape[1] - 1)):
        returns[:, pick] += DISCOUNT * returns[:, pick + 1]
    advantage = returns - values
    actor = -(episodes.log_probability * advantage.detach()).mean() - ENTROPY_WEIGHT * episodes.entropy.mean()
    return actor, advantage.square().mean()


class Summarizer(nn.Module):
    """What a saved model holds. Its scores come from one sampled episode, so it holds that one's seed too."""

    episode_seed: Tensor

    def __init__(self, dim: int, width: int) -> None:
        super().__init__()
        self.scorer = Scorer(dim, width)
        self.actor = Perceptron(FRAGMENTS, 512, 1024, 512, FRAGMENTS)
        self.register_buffer("episode_seed", torch.zeros(1))

    @torch.no_grad()
    def predict(self, video: Video) -> Array:
        scores = tensor(score(self.scorer, video), self.episode_seed.device)
        rng = np.random.default_rng([int(self.episode_seed), video.steps])
        return play(self.actor, [scores], rng).weights[0][-1].cpu().numpy()

    def checkpoint(self, rng: np.random.Generator, **stats: float) -> Checkpoint:
        self.episode_seed.fill_(int(rng.integers(2**24)))  # float32 holds these exactly
        return Checkpoint(self.predict, stats, partial(weights_of, self))


def fit(train: Sequence[Video], config: AcConfig, context: Context) -> Iterator[Checkpoint]:
    videos = [tensor(video.features, context.device) for video in train]
    rng = np.random.default_rng(context.seed)
    summarizer = Summarizer(videos[0].shape[1], config.width)
    scorer, actor = summarizer.scorer, summarizer.actor
    model = SumGan(scorer, VariationalAutoencoder(config.width, rng))
    critic = Perceptron(FRAGMENTS, 512, 1024, 512, 256, 1)
    everything = nn.ModuleList([summarizer, model, critic]).to(context.device)

    gradients = Gradients(everything)
    encoder = Update(gradients, config.lr, model.autoencoder.encoder)
    decoder = Update(gradients, config.lr, model.autoencoder.decoder)
    discriminator = Update(gradients, config.discriminator_lr, model.discriminator, scorer.compress)
    actor_critic = Update(gradients, config.lr, actor, critic, scorer)

    @contextmanager
    def full_batch(update: Update) -> Iterator[None]:
        """One step on the gradients that the block adds up. Only its own parts get any."""
        everything.requires_grad_(False)
        for parameter in update.parameters:
            parameter.requires_grad_(True)
        gradients.vector.zero_()
        yield
        update.step()

    def add_gradients(loss: Tensor) -> None:
        (loss / len(videos)).backward()

    yield summarizer.checkpoint(rng)
    greatest_actor_loss = 0.0
    for _ in range(config.epochs):
        means = Means()
        with torch.no_grad():  # the scorer and the compression don't change before the third update's step
            originals, scores = zip(*map(model.score, videos), strict=True)

        with full_batch(encoder):
            for original, weights in zip(originals, play(actor, scores, rng).weights, strict=True):
                rebuilt, kl = model.rebuild(original, weights[-1:])
                reconstruction, _ = model.judge(original, rebuilt)
                add_gradients(reconstruction + kl)
                means.add(reconstruction=reconstruction, kl=kl)

        with full_batch(decoder):
            for original, weights in zip(originals, play(actor, scores, rng).weights, strict=True):
                reconstruction, logits = model.judge(original, model.rebuild(original, weights[-1:])[0])
                add_gradients(reconstruction + (loss := generator_loss(logits)))
                means.add(generator=loss)

        with full_batch(discriminator):
            for features, weights in zip(videos, play(actor, scores, rng).weights, strict=True):
                original = scorer.compress(features)
                rebuilt, _ = model.rebuild(original.detach(), weights[-1:])
                add_gradients(loss := discriminator_loss(model.judge(original, rebuilt)[1]))
                means.add(discriminator=loss)

        with full_batch(actor_critic):
            scored = []
            for original, values in map(model.score, videos):
                add_gradients(loss := length_loss(values, config.delta))  # the scorer's only loss
                scored.append((original.detach(), values.detach()))
                means.add(length=loss)
            originals, scores = zip(*scored, strict=True)
            episodes = play(actor, scores, rng)
            errors = [
                model.judge(original, model.rebuild(original, weights)[0])[0]
                for original, weights in zip(originals, episodes.weights, strict=True)
            ]
            rewards = (1 - torch.stack(errors)) * episodes.is_new
            expected = critic(episodes.states.flatten(0, 1)).view_as(rewards)
            actor_loss, critic_loss = actor_critic_losses(episodes, rewards, expected)
            (actor_loss + critic_loss).backward()
            means.add(reward=rewards, actor=actor_loss, critic=critic_loss)

        stats = means.result()
        greatest_actor_loss = max(greatest_actor_loss, abs(stats["actor"]), 1e-12)
        criterion = stats["reward"] * (1 - abs(stats["actor"]) / greatest_actor_loss)
        yield summarizer.checkpoint(rng, **stats, criterion=criterion)


def load(weights: Weights, config: AcConfig, context: Context) -> Checkpoint:
    summarizer = Summarizer(dim_of(weights, "scorer."), config.width)
    load_weights(summarizer, weights)
    return Checkpoint(summarizer.to(context.device).predict)
