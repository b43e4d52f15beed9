"""The built-in metrics. Each gets a `Prediction`."""

from vsbench.api.metric import Metric

MAIN = [
    Metric(
        "f_score",
        lambda each: each.f_scores[0],
        "The overlap between the method's summary and an annotator's, from 0 (no frame in common) to 100 "
        "(the same frames). The lengths of the shots decide much of it, so even random scores do well.",
        "F",
        decimals=2,
    ),
    Metric(
        "f_shifted",
        lambda each: each.f_scores[1:].mean(),
        "F after the method's scores are moved in time, so that they no longer match the pictures. "
        "F minus shift is what their timing earned. Rules that never look at the video earn that too.",
        "shift",
        decimals=2,
    ),
    Metric(
        "tau",
        lambda each: each.ranks[0],
        "Kendall's rank correlation between the method's scores and each annotator's. It is 1 if they put "
        "a video's moments in the same order, 0 if they are unrelated, and -1 if the order is reversed.",
    ),
    Metric(
        "rho",
        lambda each: each.ranks[1],
        "Spearman's rank correlation. It is read like tau, and is usually a little further from 0.",
    ),
    Metric(
        "tau_content",
        lambda each: each.ranks[2],
        "Tau of what is left of the scores once a moment's position in the video and the length of its shot "
        "are accounted for. Rules that use only those two get 0.",
        "content",
    ),
]
OTHERS = [
    Metric(
        "map50",
        lambda each: each.average_precision(0.5),
        "Mean average precision, from 0 to 100, in finding the more important half of a video's segments "
        "of 5 steps. Constant scores get about 50.",
        "mAP50",
        decimals=2,
    ),
    Metric(
        "map15",
        lambda each: each.average_precision(0.15),
        "The same for the most important 15% of the segments. Constant scores get about 15.",
        "mAP15",
        decimals=2,
    ),
    Metric(
        "por",
        lambda each: each.f_score,
        "Performance over random: F as a percentage of what random scores get on the same fold.",
        "PoR",
        decimals=2,
        baseline=lambda each: each.truth.random_f,
    ),
    Metric(
        "poh",
        lambda each: each.f_score,
        "Performance over human: F as a percentage of what the annotators get against each other.",
        "PoH",
        decimals=2,
        baseline=lambda each: each.truth.human_f,
    ),
    Metric(
        "summary_tau",
        lambda each: each.summary_ranks[0],
        "Kendall's correlation between the 0/1 summary and the annotators' mean summary, frame by frame. "
        "Papers report it for SumMe. It is not comparable with tau: even constant scores do well.",
        "summary tau",
    ),
    Metric(
        "summary_rho",
        lambda each: each.summary_ranks[1],
        "The same with Spearman's correlation.",
        "summary rho",
    ),
]
