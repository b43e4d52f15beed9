"""Writes a job's progress as TensorBoard events. It runs beside the method, so it knows no test figure."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from vsbench.api.context import Progress


@contextmanager
def also_to_tensorboard(progress: Progress, folder: Path) -> Iterator[Progress]:
    from tensorboard.summary import Writer

    shutil.rmtree(folder, ignore_errors=True)  # the curves of an interrupted attempt
    with closing(Writer(str(folder))) as writer:

        def both(stage: str, epoch: int, epochs: int | None, values: Mapping[str, float]) -> None:
            for name, value in values.items():
                writer.add_scalar(f"{stage}/{name}", value, epoch)
            writer.flush()
            progress(stage, epoch, epochs, values)

        yield both
