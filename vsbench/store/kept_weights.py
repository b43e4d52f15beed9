"""The model that `run --keep-weights` stores beside a job. It counts only with its own predictions."""

from contextlib import suppress

from vsbench.core.models import ModelCard, read_model
from vsbench.io.arrays import Weights
from vsbench.io.errors import DamagedFile
from vsbench.io.files import digest
from vsbench.store.folder import Store
from vsbench.store.requests import Job


def read_weights(store: Store, job: Job) -> tuple[Weights, ModelCard] | None:
    """None if they were not kept, are damaged, or belong to an earlier attempt at the job."""
    if store.weights_path(job).exists():
        with suppress(DamagedFile):
            weights, card = read_model(store.weights_path(job))
            if card.predictions == digest(store.read(job).predictions):
                return weights, card
    return None


def has_weights(store: Store, job: Job) -> bool:
    return read_weights(store, job) is not None
