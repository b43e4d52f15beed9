"""How steady a per-epoch curve is. The TR-SUM paper names these figures; the definitions are ours."""

import numpy as np

from vsbench.io.arrays import Array

TAIL = 20


def stability(curve: Array) -> dict[str, float]:
    """Six figures for a (checkpoints,) curve, or none if it has only one point."""
    if len(curve) < 2:
        return {}
    tail, steps, span = curve[-TAIL:], np.diff(curve), np.ptp(curve)
    time = np.arange(len(tail)) - (len(tail) - 1) / 2
    return {
        "change": float(curve[-1] - curve[0]),
        "tail_slope": float(time @ (tail - tail[0]) / (time @ time)),
        "tail_volatility": float(np.std(tail, ddof=1)),
        "regret_auc": float(np.mean(np.maximum.accumulate(curve) - curve)),
        "monotonicity": float(np.sign(steps).mean()),
        "total_variation": float(np.abs(steps).sum() / span) if span else 0.0,
    }
