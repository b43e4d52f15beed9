"""The GAN family's compiled recurrent layers, against torch's own."""

import numpy as np
import pytest
import torch

from vsbench_baselines import kernels
from vsbench_baselines.gan.recurrent import Decoder, Lstm

SHAPES = pytest.mark.parametrize(("batch", "steps", "width"), [(1, 1, 1), (3, 2, 7), (2, 37, 18)])


def assert_same_as_torch(module, run, inputs):
    """`train` runs the compiled loops and `eval` runs torch's layers, as a GPU does."""
    found = []
    for training in (True, False):
        outputs = run(module.train(training), *inputs)
        torch.manual_seed(1)
        loss = sum((each * torch.randn(each.shape)).sum() for each in outputs)
        wanted = [each for each in (*inputs, *module.parameters()) if each.requires_grad]
        found.append([*outputs, *torch.autograd.grad(loss, wanted, materialize_grads=True)])
    for ours, expected in zip(*found, strict=True):
        assert (ours - expected).abs().max() <= 2e-5 * max(1, expected.abs().max())


def read(lstm, x):
    out, state = lstm.read(x)
    return out, *state


@SHAPES
@pytest.mark.parametrize("bidirectional", [False, True])
@pytest.mark.parametrize(("of_input", "of_weights"), [(True, True), (True, False), (False, True)])
def test_the_lstm_has_torchs_outputs_and_gradients(batch, steps, width, bidirectional, of_input, of_weights):
    torch.manual_seed(0)
    lstm = Lstm(5, width, bidirectional).requires_grad_(of_weights)
    assert_same_as_torch(lstm, read, [(3 * torch.randn(batch, steps, 5)).requires_grad_(of_input)])


@SHAPES
@pytest.mark.parametrize("attention", [False, True])
@pytest.mark.parametrize("of_weights", [False, True])
def test_the_decoder_has_torchs_outputs_and_gradients(batch, steps, width, attention, of_weights):
    torch.manual_seed(0)
    decoder = Decoder(width, attention).requires_grad_(of_weights)
    shapes = (batch, steps, width), (2, batch, width), (2, batch, width)
    inputs = [(2 * torch.randn(shape)).requires_grad_() for shape in shapes]
    assert_same_as_torch(decoder, lambda module, encoded, *state: [module(encoded, state)], inputs)


def test_saturated_gates_stay_exact():
    torch.manual_seed(0)
    lstm, x = Lstm(5, 4), 1e6 * torch.randn(1, 9, 5)
    assert (lstm.read(x)[0] - lstm(x)[0]).abs().max() < 1e-6


@pytest.mark.parametrize("logits", [[-900, -1000, -901], [500, -3, 499], [0, -0.0, 1e-3], [-2, 3, 70]])
def test_softmax_takes_logits_of_any_size_and_sign(logits):
    x = np.array(logits, np.float32)
    expected = torch.tensor(x).softmax(0).numpy()
    kernels.softmax(x)
    assert x == pytest.approx(expected, abs=1e-6)
