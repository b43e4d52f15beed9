"""Each trained baseline makes the recorded updates, and its recorded model scores the same."""

from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file

from first_updates import CASES, UNSEEN, method_and_config, record
from vsbench import Context

cuda = pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device"))


def recorded(case):
    return load_file(
        Path(__file__).parents[1] / f"fixtures/first-updates/{case.replace(' ', '-')}.safetensors"
    )


@pytest.mark.parametrize("device", ["cpu", cuda])
@pytest.mark.parametrize("case", CASES)
def test_the_first_updates_are_the_recorded_ones(case, device):
    found, expected = record(case, device), recorded(case)
    assert found.keys() == expected.keys()
    for name, value in expected.items():
        if name.startswith("end/"):
            moved = np.linalg.norm(value - expected[name.replace("end/", "start/")])
            assert np.linalg.norm(found[name] - value) <= 0.01 * moved + 5e-6, name
        else:
            assert found[name] == pytest.approx(value, rel=1e-4, abs=1e-5), name


@pytest.mark.parametrize("case", sorted(CASES.keys() - {"ac-sumgan"}))  # whose actor is too large to record
def test_a_recorded_model_scores_the_same(case):
    (method, config), arrays = method_and_config(case), recorded(case)
    weights = {name.removeprefix("end/"): each for name, each in arrays.items() if name.startswith("end/")}
    checkpoint = method.load(weights, config, Context(3, "cpu", "float32"))
    assert checkpoint.predict(UNSEEN) == pytest.approx(arrays["scores"][-1], abs=2e-6)
