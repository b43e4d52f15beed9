"""Decides whether what a training has made may be stored, and first records what its code has read."""

from dataclasses import dataclass
from typing import Any

from vsbench.api.context import Context
from vsbench.io.errors import UserError
from vsbench.io.files import digest, write_atomically
from vsbench.jobs.provenance import provenance
from vsbench.jobs.trainings import Training
from vsbench.tracking.watcher import Watcher


@dataclass(frozen=True)
class Assignment:
    training: Training
    module: str
    """That of the method's plugin, or "" for a Method from a script or notebook."""
    origin: dict[str, Any]
    """The provenance that all of the request's jobs share."""
    seed: int
    may_draw: bool
    expected: str = ""
    """For a deterministic method: the hash of what it predicted with another seed."""


@dataclass
class DrewNumbers(Exception):
    """A method that is declared deterministic drew random numbers, so its predictions were not stored."""

    predictions: str
    """A hash of them."""


class Voucher:
    def __init__(self, assignment: Assignment, watcher: Watcher) -> None:
        self._assignment, self._watcher, self._expected = assignment, watcher, assignment.expected
        self._request, store = assignment.training.request, assignment.training.options.store
        self._record = store.record_of(self._request)
        self._proof = store.predicted(self._request, assignment.training.jobs[0]).proof

    def may_store(self, context: Context) -> bool:
        if self._request.has_file:
            self._record.add(self._watcher.reads(portable=bool(self._assignment.module)))
        may_draw = self._assignment.may_draw or self._proof.exists()
        return may_draw or not (context.drew() or self._watcher.drew_entropy)

    def vouch(self, context: Context, predictions: object) -> dict[str, Any]:
        """The provenance of these predictions. It raises if they may not be stored."""
        if not self.may_store(context):
            raise DrewNumbers(digest(predictions))
        if self._expected:
            if self._expected != digest(predictions):
                raise UserError(
                    f"{self._request.method} is declared deterministic, but it draws random numbers, and "
                    "another seed gives other predictions. Drop `deterministic=True`."
                )
            self._expected = ""
            if not self._request.trains:  # so that a resumed run repeats no prediction
                write_atomically(self._proof, "")
        return provenance(self._assignment.origin, self._watcher.reads()) | context.hardware()
