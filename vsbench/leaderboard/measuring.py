"""Computes every metric of one prediction."""

import math
from collections.abc import Mapping
from typing import Any

from vsbench.api.metric import Metric
from vsbench.api.task import Judge


def ratio_parts(metric: str) -> tuple[str, str]:
    """For a metric with a baseline, the names under which an item keeps its value and that baseline."""
    return f"{metric}/value", f"{metric}/baseline"


def measure(
    judge: Judge, metrics: Mapping[str, Metric], key: str, prediction: Any, faults: dict[str, str]
) -> dict[str, float]:
    """A metric that fails gets NaN, and its first error goes into `faults`. The others still count."""
    values, case = dict[str, float](), judge.case(key, prediction)
    for name, metric in metrics.items():
        try:
            values[name] = value = _number(metric.compute(case))
            if metric.baseline:
                baseline = _number(metric.baseline(case))
                values.update(zip(ratio_parts(name), (value, baseline), strict=True))
                values[name] = 100 * value / baseline if baseline else math.nan
        except Exception as error:
            values[name] = math.nan
            faults.setdefault(
                name, f"{name} is empty, as it failed on {key}: {type(error).__name__}: {error}"
            )
    return values


def _number(value: Any) -> float:
    if value is None:
        return math.nan
    if math.isinf(value := float(value)):
        raise ValueError("it is infinite")
    return float(value)
