"""AC-SUM-GAN (Apostolidis et al., 2021): SUM-GAN-sl, with an actor that picks which fragments to favour."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.distributions import Categorical

from vsbench import Array, Checkpoint, Context, Video, Weights
from vsbench.compute import load_weights, tensor, weights_of
from vsbench_baselines.entries.ac_sumgan import AcConfig
from vsbench_baselines.gan.losses import discriminator_loss, generator_loss, length_loss
from vsbench_baselines.gan.networks import Scorer, SumGan, VariationalAutoencoder
from vsbench_baselines.gan.training import CLIP, Means, adam, dim_of
from vsbench_baselines.scoring import score

FRAGMENTS, PICKS = 60, 9
DISCOUNT, ENTROPY_WEIGHT = 0.99, 0.1


class Perceptron(nn.Module):
    def __init__(self, *widths: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(*pair) for pair in pairwise(widths))

    def forward(self, x: Tensor) -> Tensor:
        for number, layer in enumerate(self.layers):
            x = layer(x.relu() if number else x)
        return x


def fragment_of_step(steps: int) -> Array:
    """(steps,). Fragments differ by at most one step, and the longer ones are in the middle."""
    size, longer = divmod(steps, FRAGMENTS)
    sizes, first = np.full(FRAGMENTS, size), (FRAGMENTS - longer) // 2
    sizes[first : first + longer] += 1
    return np.repeat(np.arange(FRAGMENTS), sizes)


class Episode(NamedTuple):
    states: Tensor
    """(picks, fragments): what the actor saw before each pick."""
    actions: Tensor
    """(picks,): the fragments that it picked."""
    is_new: Tensor
    """(picks,): whether the pick was not a repeat."""
    weights: Tensor
    """(picks, steps): the scores times their fragments' weights, after each pick."""
    empty: Tensor
    """(fragments,): those that can't be picked, which a video of under 60 steps has."""


@torch.no_grad()
def play(actor: nn.Module, scores: Tensor, noise: Array) -> Episode:
    """The actor picks fragments of one video. It samples by the (picks, fragments) Gumbel `noise`."""
    fragments = torch.arange(FRAGMENTS, device=scores.device)
    fragment = tensor(fragment_of_step(len(scores)), scores.device)
    members = (fragments[:, None] == fragment).float()
    empty = members.sum(1) == 0
    state = members @ scores / members.sum(1).clamp(min=1)
    weights, picked = torch.full_like(state, 1 - PICKS / FRAGMENTS), torch.zeros_like(empty)

    history = []
    for draws in tensor(noise, scores.device).float():
        action = (actor(state) + draws).masked_fill(empty, -torch.inf).argmax()
        new, count = (fragments == action) & ~picked, picked.sum()
        weights = torch.where(new, 1 + (PICKS - count) / (FRAGMENTS - count), weights)
        history.append((state, action, new.any(), weights[fragment] * scores))
        picked, state = picked | new, state.masked_fill(new, 0)
    states, actions, is_new, weighted = map(torch.stack, zip(*history, strict=True))
    return Episode(states, actions, is_new, weighted, empty)


def actor_critic_losses(
    actor: nn.Module, critic: nn.Module, episode: Episode, rewards: Tensor
) -> tuple[Tensor, Tensor]:
    """`rewards` is (picks,)."""
    returns = rewards.clone()
    for pick in reversed(range(PICKS - 1)):
        returns[pick] += DISCOUNT * returns[pick + 1]
    advantage = returns - critic(episode.states)[:, 0]
    logits = actor(episode.states).masked_fill(episode.empty, -torch.inf)
    policy = Categorical(logits=logits, validate_args=False)
    gain = policy.log_prob(episode.actions) * advantage.detach() + ENTROPY_WEIGHT * policy.entropy()
    return -gain.mean(), advantage.square().mean()


class Summarizer(nn.Module):
    """What a saved model holds. Its scores come from one sampled episode, so it holds that one's seed too."""

    episode_seed: Tensor

    def __init__(self, dim: int, width: int) -> None:
        super().__init__()
        self.scorer = Scorer(dim, width)
        self.actor = Perceptron(FRAGMENTS, 512, 1024, 512, FRAGMENTS)
        self.register_buffer("episode_seed", torch.zeros(1))

    def predict(self, context: Context, video: Video) -> Array:
        scores = tensor(score(self.scorer, context, video), context.device)
        noise = np.random.default_rng([int(self.episode_seed), video.steps]).gumbel(size=(PICKS, FRAGMENTS))
        return play(self.actor, scores, noise).weights[-1].cpu().numpy()

    def checkpoint(self, rng: np.random.Generator, context: Context, **stats: float) -> Checkpoint:
        self.episode_seed.fill_(int(rng.integers(2**24)))  # float32 holds these exactly
        return Checkpoint(partial(self.predict, context), stats, partial(weights_of, self))


def fit(train: Sequence[Video], config: AcConfig, context: Context) -> Iterator[Checkpoint]:
    rng = np.random.default_rng(context.seed)
    summarizer = Summarizer(train[0].dim, config.width).to(context.device)
    scorer, actor = summarizer.scorer, summarizer.actor
    model = SumGan(scorer, VariationalAutoencoder(config.width, rng)).to(context.device)
    critic = Perceptron(FRAGMENTS, 512, 1024, 512, 256, 1).to(context.device)

    def rebuild(features: Tensor, noise: Array) -> tuple[Tensor, Tensor, Tensor]:
        """The original, and its reconstruction and KL term under the weights of a new episode."""
        with torch.no_grad():
            original, scores = model.score(features)
        return original, *model.rebuild(original, play(actor, scores, noise).weights[-1:])

    # Each of the four updates gives one video's loss, and the terms of it that are logged.
    def encoder_update(features: Tensor, noise: Array) -> tuple[Tensor, dict[str, Tensor]]:
        original, rebuilt, kl = rebuild(features, noise)
        reconstruction, _ = model.judge(original, rebuilt)
        return reconstruction + kl, {"reconstruction": reconstruction, "kl": kl}

    def decoder_update(features: Tensor, noise: Array) -> tuple[Tensor, dict[str, Tensor]]:
        original, rebuilt, _ = rebuild(features, noise)
        reconstruction, logits = model.judge(original, rebuilt)
        generator = generator_loss(logits)
        return reconstruction + generator, {"generator": generator}

    def discriminator_update(features: Tensor, noise: Array) -> tuple[Tensor, dict[str, Tensor]]:
        with torch.no_grad():
            _, rebuilt, _ = rebuild(features, noise)
        loss = discriminator_loss(model.judge(scorer.compress(features), rebuilt)[1])
        return loss, {"discriminator": loss}

    def actor_critic_update(features: Tensor, noise: Array) -> tuple[Tensor, dict[str, Tensor]]:
        original, scores = model.score(features)
        length = length_loss(scores, config.delta)  # the scorer's only loss
        episode = play(actor, scores, noise)
        with torch.no_grad():
            errors, _ = model.judge(original, model.rebuild(original, episode.weights)[0])
        rewards = (1 - errors) * episode.is_new
        actor_loss, critic_loss = actor_critic_losses(actor, critic, episode, rewards)
        terms = {"length": length, "reward": rewards, "actor": actor_loss, "critic": critic_loss}
        return length + actor_loss + critic_loss, terms

    updates = [
        (encoder_update, adam(config.lr, model.autoencoder.encoder)),
        (decoder_update, adam(config.lr, model.autoencoder.decoder)),
        (discriminator_update, adam(config.discriminator_lr, model.discriminator, scorer.compress)),
        (actor_critic_update, adam(config.lr, actor, critic, scorer)),
    ]

    yield summarizer.checkpoint(rng, context)
    greatest_actor_loss = 0.0
    for _ in range(config.epochs):
        means = Means()
        for loss_of, optimizer in updates:  # each takes one step, on the mean loss of all the videos
            own = optimizer.param_groups[0]["params"]
            noise = rng.gumbel(size=(PICKS, len(train), FRAGMENTS))
            optimizer.zero_grad()
            for index, video in enumerate(train):
                loss, terms = loss_of(tensor(video.features, context.device), noise[:, index])
                (loss / len(train)).backward(inputs=own)
                means.add(**terms)
            nn.utils.clip_grad_norm_(own, CLIP)
            optimizer.step()

        stats = means.result()
        greatest_actor_loss = max(greatest_actor_loss, abs(stats["actor"]), 1e-12)
        criterion = stats["reward"] * (1 - abs(stats["actor"]) / greatest_actor_loss)
        yield summarizer.checkpoint(rng, context, **stats, criterion=criterion)


def load(weights: Weights, config: AcConfig, context: Context) -> Checkpoint:
    summarizer = Summarizer(dim_of(weights, "scorer."), config.width)
    load_weights(summarizer, weights)
    return Checkpoint(partial(summarizer.to(context.device).predict, context))
