"""Batched beam search over any model that can extend its hypotheses."""

from typing import Protocol

import torch
from torch import Tensor


class Stepper(Protocol):
    def step(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """From (samples, beams, length) so far to (samples, beams, vocabulary) log-probabilities, and a
        (samples, beams, any) note on this step that is to follow each hypothesis."""

    def keep(self, samples: Tensor, parents: Tensor) -> None:
        """Go on with these samples alone. `parents` (kept samples, beams) is whom each beam extends."""


def beam_search(
    model: Stepper,
    samples: int,
    beams: int,
    end: int,
    longest: int,
    length_penalty: float,
    device: torch.device,
) -> list[tuple[list[int], Tensor]]:
    """Each sample's best tokens, without `end`, and their steps' notes.

    A finished hypothesis keeps its place and score in the beam. A sample leaves when its whole beam is done.
    """
    tokens = torch.zeros(samples, 1, 0, dtype=torch.long, device=device)
    scores = torch.zeros(samples, 1, device=device)
    notes, active, results = None, torch.arange(samples, device=device), {}
    for length in range(longest + 1):
        extensions, note = model.step(tokens)
        finished = (tokens == end).any(2)
        only_end = torch.where(torch.arange(extensions.shape[2], device=device) == end, 0, -torch.inf)
        extensions[finished | (length == longest)] += only_end
        extensions[..., end].masked_fill_(finished, 0)
        totals = (scores[..., None] + extensions).flatten(1)
        scores, choice = totals.topk(min(beams, totals.shape[1]))
        parents, rows = choice // extensions.shape[2], torch.arange(len(active), device=device)[:, None]
        tokens = torch.cat([tokens[rows, parents], (choice % extensions.shape[2])[..., None]], 2)
        notes = note[:, :, None] if notes is None else torch.cat([notes, note[:, :, None]], 2)
        notes = notes[rows, parents]

        done = ((tokens[..., -1] == end) | scores.isinf()).all(1)
        sizes = (tokens != end).sum(2)
        best = (scores / (sizes + 1) ** length_penalty).argmax(1)
        for row in done.nonzero()[:, 0].tolist():
            size = sizes[row, best[row]]
            results[int(active[row])] = tokens[row, best[row], :size].tolist(), notes[row, best[row], :size]
        if done.all():
            break
        going = (~done).nonzero()[:, 0]
        tokens, scores, notes, active = tokens[going], scores[going], notes[going], active[going]
        model.keep(going, parents[going])
    return [results[index] for index in range(samples)]
