"""Every method that uses torch keeps its tensors on the right device, on a fake card and on a real one."""

import numpy as np
import pytest
import torch
from torch.optim.optimizer import register_optimizer_step_pre_hook

from fake_card import FakeCard, WrongDevice
from first_updates import video
from vsbench import Context, compute
from vsbench.core.registry import registry
from vsbench_tcr.demo import planted

METHODS = {
    name: entry.value
    for name, (entry, *_) in registry().entries["method"].items()
    if entry.package == "vsbench" and entry.value.load and name != "trsum-plus"
}
SMALL = {"width": 8, "heads": 2, "window": 8, "hidden": 4, "block": 2, "passes": 2, "discriminator_skip": 0}
SMALL |= {"epochs": 1, "generator_epochs": 1, "reconstructor_epochs": 1, "rounds": 1}


@pytest.fixture
def fake_card(monkeypatch):
    monkeypatch.setattr(Context, "device", "cuda")
    monkeypatch.setattr(compute.device, "require_cuda", lambda: None)
    monkeypatch.setattr(torch.backends.cudnn, "enabled", False)  # an LSTM would ask cuDNN to pack its weights
    # Without a driver, torch turns CUDA's autocast off. The CPU's stands in for it.
    real = torch.autocast
    monkeypatch.setattr(torch, "autocast", lambda _, *args, **more: real("cpu", *args, **more))
    with FakeCard():
        yield


@pytest.fixture
def real_card():
    if not torch.cuda.is_available():
        pytest.skip("no CUDA device")


@pytest.mark.parametrize(
    "mistake",
    [
        lambda x: x + torch.ones(3),
        lambda x: torch.cat([x, torch.ones(3)]),
        lambda x: torch.nn.Linear(3, 1)(x),
        lambda x: torch.ones(3)[x.long()],
        lambda x: torch.zeros(()).add_(x.sum()),
        lambda x: (2 * x)[1:].numpy(),
        lambda x: np.asarray(x),
        lambda x: x.cpu() * x,
    ],
)
def test_the_fake_card_refuses_what_a_real_one_does(fake_card, mistake):
    x = torch.ones(3).to("cuda")
    assert (x[torch.tensor([0])] * torch.tensor(2.0)).cpu().numpy().tolist() == [2]
    with pytest.raises(WrongDevice):
        mistake(x)


@pytest.mark.parametrize("card", ["fake_card", "real_card"])
@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize("name", METHODS)
def test_it_fits_predicts_and_loads_on_the_card(request, card, name, precision):
    request.getfixturevalue(card)
    method = METHODS[name]
    own = vars(method.config())
    config = method.config(**{**method.trial, **{key: each for key, each in SMALL.items() if key in own}})
    if method.task == "titles":
        items = [planted(np.random.default_rng(seed))[0] for seed in range(3)]
    else:
        items = [video(steps) for steps in (1, 11)]
    labels = [each.features[:, 0] for each in items] if method.task == "summary" else ()
    context = Context(0, "cuda", precision, validation=items[:1], labels=labels)

    def note(optimizer, *_):
        trained_on.update(each.device.type for each in optimizer.param_groups[0]["params"])

    trained_on = set()
    with register_optimizer_step_pre_hook(note):
        for checkpoint in method.fit(items, config, context):
            predictions, weights = checkpoint.predict_all(items), checkpoint.named_weights()
    assert trained_on == {"cuda"}
    loaded = method.load(weights, config, context)
    for again, first in zip(loaded.predict_all(items), predictions, strict=True):
        assert again == pytest.approx(first, abs=1e-5)
