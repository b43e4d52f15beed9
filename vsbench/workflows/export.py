"""`vsbench export`: write a stored row's predictions, its curves, or one run's model."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from vsbench.core.models import UNKNOWN_BACKBONE, save_model
from vsbench.core.registry import get_method, is_installed
from vsbench.io.errors import UserError, warn
from vsbench.io.files import Location, as_path, format_for, write_atomically
from vsbench.io.outputs import check_output
from vsbench.leaderboard.groups import files_read
from vsbench.leaderboard.lookup import Run, StoredRow, find_row
from vsbench.leaderboard.provenance import repeat_command, row_provenance
from vsbench.leaderboard.scoring import labels_of
from vsbench.report.predictions import FORMATS, curve_records, prediction_records, to_csv
from vsbench.store.kept_weights import read_weights
from vsbench.summarization.external.exported import FORMAT, MARK


def export(
    row: str,
    out: Location,
    protocol: Location | None = None,
    data: Location | None = None,
    *,
    splits: Location | None = None,
    runs: Location = "runs",
    fold: int | None = None,
    seed: int | None = None,
    video: str | None = None,
    checkpoint: int | str = "selected",
    curves: bool = False,
) -> Path:
    """Write predictions to .h5, .json or .csv, a model to .safetensors, or with `curves` those to .csv."""
    out = Path(out).expanduser()
    formats = {".csv": to_csv} if curves else {**FORMATS, ".safetensors": None}
    kind = (
        "exported curves"
        if curves
        else "a model"
        if out.suffix.lower() == ".safetensors"
        else "exported predictions"
    )
    write = format_for(out, formats, *map(as_path, (protocol, data, splits)), kind=kind)
    if (curves or not write) and (video or checkpoint != "selected"):
        raise UserError("--video and --checkpoint are for predictions, not for curves or a model. Drop them.")
    found = find_row(row, protocol, data, splits, runs)
    check_output(out, kind, *files_read([found.table]))
    chosen = list(found.runs(fold, seed))
    if found.entry.outdated:
        warn(f"{found.name}: {found.entry.outdated}.")

    if not write:
        _export_model(found, chosen, out)
    elif curves:
        about = _about(found, chosen)
        write_atomically(out, write([{**each, **about} for each in curve_records(found, chosen)]))
    else:
        records = prediction_records(found, chosen, video and found.video(video, fold), checkpoint)
        about = _about(found, chosen) | {MARK: FORMAT}
        write_atomically(out, write([{**each, **about} for each in records]))
    return out


def _about(row: StoredRow, runs: Sequence[Run]) -> dict[str, Any]:
    request = row.request
    names = {"method": request.method, "settings": row.entry.settings, "protocol": request.protocol.name}
    saw = {
        "features": request.features,
        "streams": ",".join(request.streams),
        "inputs": ",".join(request.raw_inputs),
        "labels": labels_of(request),
    }
    return names | saw | row_provenance(request, [run.result.provenance for run in runs])


def _export_model(row: StoredRow, runs: Sequence[Run], out: Path) -> None:
    request, (run, *others) = row.request, runs
    if request.program:
        raise UserError(
            f"{row.name} is an outside program. What it wrote is in {row.store.output_path(run.job)}."
        )
    if request.imported or (is_installed(request.method) and not get_method(request.method).load):
        why = "it was imported as scores" if request.imported else "its Method has no `load`"
        raise UserError(f"{row.name} has no model to export, because {why}.")
    if any(other.job.id != run.job.id for other in others):
        folds, seeds = (sorted({getattr(each.job, kind) for each in runs}) for kind in ("fold", "seed"))
        raise UserError(
            f"A model comes from one run. Choose a --fold among {folds} and a --seed among {seeds}."
        )
    if not (kept := read_weights(row.store, run.job)):
        again = repeat_command(request, [run.result.provenance], keep_weights=True)
        raise UserError(
            f"The weights of {request.describe(run.job)} weren't kept. "
            f"Run it again with --keep-weights, in the same runs folder:\n{again}"
        )
    weights, card = kept
    card.provenance = _about(row, [run]) | {"fold": run.job.fold}
    save_model(out, weights, card)
    if card.backbone == UNKNOWN_BACKBONE:
        warn("The dataset doesn't say which backbone made its features, so `summarize` will need --backbone.")
