"""The annotators' mean score, from 1 to 5, of the frames that each way of selecting keeps on tvsum-dev.

TVSum's file holds no pictures, so the watchable rule knows of no blank frames, cuts or colours.
"""

import math
import tempfile

import numpy as np
from scipy.stats import wilcoxon

import vsbench
from benchmarks.timing import tvsum_parser
from vsbench import Array, Video
from vsbench.media.highlights import Spans, knapsack_spans
from vsbench.media.watchable import SHORTEST, watchable_spans
from vsbench.summarization.datasets.features import read_videos
from vsbench.summarization.datasets.locate import annotation_file, dataset_file
from vsbench.summarization.datasets.tvsum_annotations import match_annotations, read_annotations

PROTOCOL, BUDGET = "tvsum-dev", 0.15
RATE = 30
"""The file gives no frame rate. Its picks are 15 frames apart, which is half a second at this one."""


def watchable(times: Array, video: Video, scores: Array, budget: float) -> Spans:
    no_cuts, no_blanks = np.zeros(0, int), np.zeros(video.n_frames, bool)
    return watchable_spans(times, video, scores, budget, no_cuts, no_blanks, np.zeros((video.steps, 1)))


def evenly_spaced(times: Array, video: Video, scores: Array, budget: float) -> Spans:
    count = math.floor(budget * times[-1] / SHORTEST)
    half = budget * times[-1] / count / 2
    return [(middle - half, middle + half) for middle in (np.arange(count) + 0.5) * times[-1] / count]


RULES = {"watchable": watchable, "benchmark": knapsack_spans, "evenly spaced": evenly_spaced}


def figures(spans: Spans, times: Array, human: Array) -> tuple[float, ...]:
    """The annotators' mean score, the share of the budget that is used, and the shortest and mean piece."""
    kept = np.concatenate([human[round(start * RATE) : round(end * RATE)] for start, end in spans])
    lengths = np.diff(spans)
    return kept.mean(), lengths.sum() / (BUDGET * times[-1]), lengths.min(), lengths.mean()


if __name__ == "__main__":
    parser = tvsum_parser(__doc__)
    parser.add_argument("methods", nargs="*", default=["trsum-plus", "contrastive"])
    args = parser.parse_args()
    path = dataset_file("tvsum", args.data)
    source, annotations = read_videos(path), read_annotations(annotation_file(path))
    human = {
        key: annotations[name].mean(0)
        for name, key in match_annotations(annotations, source.index)[0].items()
    }
    for method in args.methods:
        with tempfile.TemporaryDirectory() as runs:
            vsbench.run(method, PROTOCOL, args.data, runs=runs, jobs=1)
            predictions = vsbench.predictions(method, PROTOCOL, args.data, runs=runs)
        found = {}
        for name, rule in RULES.items():
            by_video: dict[str, list[tuple[float, ...]]] = {}
            for key, scores in zip(predictions.video, predictions.scores, strict=True):
                times = np.arange(source.videos[key].n_frames + 1) / RATE
                spans = rule(times, source.videos[key], scores, BUDGET)
                by_video.setdefault(key, []).append(figures(spans, times, human[key]))
            found[name] = np.array([np.mean(seeds, 0) for seeds in by_video.values()])
        for name, rows in found.items():
            line = (
                f"{method:<12} {name:<14} score {rows[:, 0].mean():.3f}   least fill {rows[:, 1].min():4.0%}"
            )
            line += f"   pieces from {rows[:, 2].min():.1f} s, mean {rows[:, 3].mean():.1f} s"
            if name != "watchable":
                lead = found["watchable"][:, 0] - rows[:, 0]
                line += f"   watchable wins {(lead > 0).sum()} of {len(lead)}, p {wilcoxon(lead).pvalue:.3f}"
            print(line, flush=True)
