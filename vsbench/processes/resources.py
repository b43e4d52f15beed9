"""Shares a machine's cores and cards out among workers."""

import os
import shutil
from collections.abc import Sequence

from vsbench.io.errors import UserError

MOST_DEFAULT_WORKERS = 8


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def may_use_gpu(device: str) -> bool:
    has_card = os.environ.get("CUDA_VISIBLE_DEVICES") != "" and shutil.which("nvidia-smi") is not None
    return device == "cuda" or (device == "auto" and has_card)


def worker_environments(
    jobs: int | None, gpus: Sequence[int], device: str, asked: int
) -> list[dict[str, str]]:
    """The environment variables of each worker, for a command that asks for `asked` jobs in all.

    The number of threads can change the last bits of a result. So it depends on how many jobs the command
    asks for, and never on how many of them happen to be missing. A lower `jobs` doesn't raise it.
    """
    if jobs is not None and jobs < 1:
        raise UserError("Ask for at least one job at a time.")
    if gpus and device == "cpu":
        raise UserError("--gpus and --device cpu contradict each other. Drop one.")
    inherited = os.environ.get("CUDA_VISIBLE_DEVICES")
    cards = [str(index) for index in gpus]
    if inherited is not None:
        visible = [card.strip() for card in inherited.split(",") if card.strip()]
        if any(not 0 <= index < len(visible) for index in gpus):
            raise UserError(
                f"--gpus counts from 0 within CUDA_VISIBLE_DEVICES={inherited}, which has {len(visible)}."
            )
        cards = [visible[index] for index in gpus]
    usual = len(cards) or (1 if may_use_gpu(device) else min(cores(), asked, MOST_DEFAULT_WORKERS))
    count = jobs or usual
    # With a fixed hash seed, a method that loops over a set of strings gets the same order in every worker.
    defaults = {"OMP_NUM_THREADS": str(max(1, cores() // max(count, usual))), "PYTHONHASHSEED": "0"}
    shared = {name: os.environ.get(name) or value for name, value in defaults.items()} | {
        "VSBENCH_WORKER": "1"
    }
    if device == "cuda":
        from vsbench.compute import require_cuda

        require_cuda()
    visible_cards = [{"CUDA_VISIBLE_DEVICES": card} for card in cards] or [{}]
    return [shared | visible_cards[n % len(visible_cards)] for n in range(count)]
