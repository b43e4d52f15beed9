"""vsbench.evaluate on all 50 TVSum videos, against OR-tools' knapsack with SciPy's tau and rho."""

from functools import partial

import numpy as np
from ortools.algorithms.python.knapsack_solver import KnapsackSolver, SolverType
from scipy.stats import kendalltau, spearmanr

import vsbench
from benchmarks.timing import report, seconds, tvsum_parser
from vsbench import Array
from vsbench.core.benchmark import open_benchmark
from vsbench.summarization.ground_truth import GroundTruth
from vsbench.summarization.judge import SummaryJudge


def plain_video(truth: GroundTruth, scores: Array) -> list[float]:
    video = truth.video
    frames = np.repeat(scores, np.diff(video.picks, append=video.n_frames))
    values = [round(frames[first : last + 1].mean() * 2**40) for first, last in video.shots]
    solver = KnapsackSolver(SolverType.KNAPSACK_DYNAMIC_PROGRAMMING_SOLVER, "summary")
    solver.init(values, [truth.lengths.tolist()], [truth.capacity])
    solver.solve()
    ours = np.repeat([solver.best_solution_contains(shot) for shot in range(len(values))], truth.lengths)
    f = 200 * (truth.summaries & ours).sum(1) / (ours.sum() + truth.summaries.sum(1))
    ranks = [
        np.mean([measure(scores, row).statistic for row in truth.scores])
        for measure in (kendalltau, spearmanr)
    ]
    return [f.mean(), *ranks]


def plain(judge: SummaryJudge, scores: dict[str, Array]) -> list[list[float]]:
    return [
        plain_video(truth, row)
        for key, truth in judge.ground_truth.items()
        for row in np.atleast_2d(scores[key])
    ]


if __name__ == "__main__":
    source = open_benchmark("tvsum-cv", tvsum_parser(__doc__).parse_args().data)
    judge, rng = SummaryJudge(source.protocol, source.path), np.random.default_rng(0)
    for name, sets, repeats in (("one set of scores", (), 5), ("100 checkpoints", (100,), 1)):
        scores = {key: rng.random((*sets, truth.video.steps)) for key, truth in judge.ground_truth.items()}
        ours, expected = partial(vsbench.evaluate, scores, "tvsum-cv", source.path), []
        found = ours()[["f_score", "tau", "rho"]]
        baseline = partial(lambda into, scores: into.append(plain(judge, scores)), expected, scores)
        report(name, *seconds(baseline, ours, repeats=repeats, warm=False))
        np.testing.assert_allclose(found, expected[0], atol=1e-9)
