"""How well `summarize` chooses sentences, on VT-SSum's lectures (Lv et al., 2021).

Each line of the file has a `title`, `sentences`, and `labels`: 1 for a sentence of the summary, and null for
one that has no label. Each rule keeps 15% of a lecture's labelled words. Its figure is the percentage of the
kept words that lie in summary sentences.
"""

import argparse
import math
from functools import cache
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from vsbench import Array, Context
from vsbench.io.json_lines import read_json_lines
from vsbench.leaderboard.statistics import interval, paired_test
from vsbench.media.sentences import SentenceModel
from vsbench.speech.choice import best_sentences
from vsbench.speech.importance import Embed, importance

BUDGET, SEEDS = 0.15, 5
RIVALS = ("the first", "at random", "the longest")


class Lecture(BaseModel):
    title: str
    sentences: list[str]
    labels: list[int | None]


def figures(lecture: Lecture, embed: Embed, rng: np.random.Generator) -> dict[str, list[float]]:
    """Each rule's figure, for each of its seeds."""
    words = np.array([len(each.split()) for each in lecture.sentences])
    labelled, wanted = (np.array([each in values for each in lecture.labels]) for values in ((0, 1), (1,)))

    def share(scores: Array, vectors: Array | None = None) -> float:
        room, no_gaps = BUDGET * words[labelled].sum(), np.zeros(len(words) - 1)
        kept = best_sentences(words, np.where(labelled, scores, -np.inf), room, vectors, no_gaps)
        return float(100 * words[kept & wanted].sum() / max(1, words[kept].sum()))

    found = {
        "the first": [share(-np.arange(len(words)))],
        "at random": [share(rng.random(len(words))) for _ in range(SEEDS)],
        "the longest": [share(words)],
    }
    for name, query in {"no query": "", "the title as the query": lecture.title}.items():
        scores, is_chatter, vectors = importance(lecture.sentences, query, embed)
        found[name] = [share(np.where(is_chatter, -np.inf, scores), vectors)]
    return found


def report(lectures: list[Lecture], embed: Embed) -> None:
    rng = np.random.default_rng(0)
    found = [figures(each, embed, rng) for each in lectures]
    parts = {"All": found, "The half that chose the recipe": found[::2], "The other half": found[1::2]}
    for title, part in parts.items():
        rows = {name: np.array([each[name] for each in part]).T for name in part[0]}
        print(f"{title}: {len(part)} lectures")
        for name, values in rows.items():
            mean, low, high, _ = interval(values, weights := np.ones(len(part)))
            tests = (
                f"{each} {paired_test(values, rows[each], weights, math.comb(len(rows), 2)).p_value:.2g}"
                for each in RIVALS
            )
            print(
                f"  {name:<24} {mean:5.1f} ({low:.1f} to {high:.1f})",
                *["p against", *tests] * (name not in RIVALS),
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    model = cache(lambda name: SentenceModel(name, Context(0, precision="float32")))
    embedded = cache(lambda name, texts: model(name).embed(texts))
    report(
        [*read_json_lines(parser.parse_args().file, Lecture)], lambda name, texts: embedded(name, (*texts,))
    )
