"""What vsbench gives a method while it trains: a seed, the hardware, progress and a cache."""

import json
import random
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, cast
from zlib import crc32

import numpy as np

from vsbench.api.weights import as_given, is_state_dict, snapshot
from vsbench.io.errors import DamagedFile, unknown, warn
from vsbench.io.tensor_files import read_tensors, write_tensors

Progress = Callable[[str, int, int | None, Mapping[str, float]], None]
"""Called with the stage, the epoch, the number of epochs if known, and that epoch's values."""


def check_hardware(device: str, precision: str) -> None:
    if device not in (devices := ("auto", "cpu", "cuda")):
        raise unknown("device", device, devices)
    if precision not in (precisions := ("auto", "float32", "bfloat16")):
        raise unknown("precision", precision, precisions)


def global_draws() -> object:
    """A value that changes whenever a global generator of Python, NumPy or torch gives a number."""
    _, key, *position = np.random.get_state()
    drawn = None
    if torch := sys.modules.get("torch"):  # merely importing it, or seeding it, doesn't count
        unused = torch.Generator().manual_seed(torch.initial_seed()).get_state()
        drawn = None if torch.equal(now := torch.get_rng_state(), unused) else now.numpy().tobytes()
    return random.getstate(), np.asarray(key).tobytes(), position, drawn


def seed_globals(seed: int) -> Callable[[], bool]:
    """Seed those generators. The function that is returned says whether one has since been drawn from."""
    from wrapt import register_post_import_hook

    random.seed(seed)
    np.random.seed(seed)
    # Now, or else as soon as the method imports torch: one that needs none never waits for it.
    register_post_import_hook(lambda torch: torch.manual_seed(seed), "torch")
    start = global_draws()
    return lambda: global_draws() != start


class Context:
    """The third argument of `fit`. Making one seeds the global generators of Python, NumPy and torch."""

    def __init__(
        self,
        seed: int = 0,
        device: str = "auto",
        precision: str = "auto",
        *,
        validation: Sequence[Any] = (),
        labels: Sequence[Any] = (),
        progress: Progress = lambda *_: None,
        stage_path: Callable[[object], Path] | None = None,
        may_store: Callable[[], bool] = lambda: True,
    ) -> None:
        check_hardware(device, precision)
        self._seed, self._drew = seed, False
        self.validation = validation
        self.labels = labels
        """For a supervised method, the label of each training item. Others get none."""
        self.progress = progress
        self.curves: dict[str, list[dict[str, float]]] = {}
        self.seconds_saved = 0.0
        self._device, self._precision, self._stage_path = device, precision, stage_path
        self._may_store, self._drew_since_seeding = may_store, seed_globals(seed)

    @property
    def seed(self) -> int:
        self._drew = True
        return self._seed

    @seed.setter
    def seed(self, seed: int) -> None:
        self._seed = seed

    def drew(self) -> bool:
        """Whether the method has read the seed, or drawn from a global generator."""
        return self._drew or self._drew_since_seeding()

    @cached_property
    def device(self) -> str:
        """'cpu' or 'cuda'. The first use loads torch."""
        from vsbench import compute

        return compute.prepare(self._device)

    @cached_property
    def precision(self) -> str:
        """'bfloat16' where the hardware has it and the user allows it, or else 'float32'."""
        from vsbench import compute

        return compute.precision(self._precision, self.device)

    def hardware(self) -> dict[str, str]:
        """The device and precision that the method used. Empty if it never read them."""
        return {name: vars(self)[name] for name in ("device", "precision") if name in vars(self)}

    def log(self, stage: str, epoch: int, epochs: int | None = None, **values: float) -> None:
        """Add a point to the curves of a stage that yields no checkpoints, and show it as progress."""
        point = {name: float(value) for name, value in values.items()}
        self.curves.setdefault(stage, []).append({"epoch": epoch, **point})
        self.progress(stage, epoch, epochs, point)

    def cached[W: Mapping[str, Any]](
        self, stage: str, settings: Mapping[str, Any], train: Callable[[], W]
    ) -> W:
        """Call `train` and store its arrays or `state_dict`, or reuse those of an earlier job.

        Arrays are reused if the settings, training items, seed and code are the same. The stage's curves
        and time are restored too. The global generators are seeded again before and after the stage, so
        the rest of the run is the same whether or not the stage was reused.
        """
        path = self._stage_path([stage, settings]) if self._stage_path else None
        arrays = None
        if path and path.exists():
            try:
                arrays, about = read_tensors(path)
                state_dict = about.get("state_dict") == "True"
                self.curves[stage] = json.loads(about["curves"])
                self.seconds_saved += float(about["seconds"])
            except DamagedFile as error:
                warn(f"{error} Training the {stage} again.")
        if arrays is None:
            self._reseed(self._seed + 2**24)
            start = time.perf_counter()
            trained = train()
            arrays, state_dict = snapshot(trained), is_state_dict(trained)
            if path and self._may_store():
                about = {"curves": json.dumps(self.curves.get(stage, [])), "state_dict": str(state_dict)}
                write_tensors(path, arrays, about | {"seconds": str(time.perf_counter() - start)})
        self._reseed(self._seed + 2 * 2**24)
        return cast(W, as_given(arrays, state_dict))

    def reseed(self, key: str) -> None:
        """Seed the global generators from the seed and this text."""
        self._reseed(crc32(f"{self._seed} {key}".encode()))

    def _reseed(self, seed: int) -> None:
        self._drew, self._drew_since_seeding = self.drew(), seed_globals(seed)
