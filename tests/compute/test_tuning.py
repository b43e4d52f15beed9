"""Only a worker's process is tuned, and the private torch calls still do what they did."""

import os
from unittest import mock

import pytest
import torch

from first_updates import video
from vsbench import Context
from vsbench.compute import tuning
from vsbench.compute.foreach import add_each, copy_each
from vsbench.core.registry import get_method


@pytest.mark.parametrize(("worker", "max_steps"), [(False, 20), (True, 0), (True, 20)])
def test_only_a_worker_is_tuned_and_only_a_large_dataset_gets_small_caches(monkeypatch, worker, max_steps):
    environment = {"VSBENCH_WORKER": "1"} if worker else {}
    monkeypatch.setattr(os, "environ", dict(environment))
    monkeypatch.setattr(tuning, "ctypes", ctypes := mock.Mock())
    monkeypatch.setattr(tuning.platform, "libc_ver", lambda: ("glibc", ""))
    method = get_method("trsum")
    config = method.config(width=8, layers=1, generator_epochs=1, max_steps=max_steps)
    next(method.fit([video(30), video(40)], config, Context(0, "cpu", "float32")))

    assert ctypes.CDLL.return_value.mallopt.called is worker
    assert bool(torch.tensor(1e-30) * 1e-10 == 0) is worker
    # torch itself names a folder for its compiler's cache, when an optimiser is first made.
    added = os.environ.keys() - environment - {"TORCHINDUCTOR_CACHE_DIR"}
    assert added == (
        {"ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"} if worker and max_steps else set()
    )


def test_lists_of_tensors_are_copied_and_added_across_precisions():
    targets, sources = [torch.zeros(2), torch.zeros(1, 1)], [torch.tensor([1.0, 2]), torch.tensor([[3.0]])]
    copy_each(targets, [each.bfloat16() for each in sources])
    add_each(targets, [each.bfloat16() / 512 for each in sources])  # which bfloat16 would round away
    assert [each.tolist() for each in targets] == [(each * (1 + 1 / 512)).tolist() for each in sources]
