"""Quoted figures, mostly from Table II of the TR-SUM paper (Abbasi, Hadizadeh and Saeedi). None is ours."""

from typing import Any

from vsbench.api.protocol import Protocol
from vsbench.core.protocol_loader import load_protocol

# The method, whether it tuned delta on test labels, then SumMe's F and SD, and TVSum's F, SD, tau and rho.
_TABLE_II = [
    ("DR-DSN", "per dataset", 41.4, 1.2, 57.6, 0.7, 0.020, 0.026),
    ("SUM-GAN", "", 41.7, None, 56.3, None, None, None),
    ("Cycle-Sum", "per dataset", 41.9, None, 57.6, None, None, None),
    ("EDSN", "", 42.6, None, 57.3, None, None, None),
    ("PCDL", "", 42.7, None, 58.4, None, None, None),
    ("SB2S3", "", 42.8, None, 57.8, None, None, None),
    ("Pang et al.", "", 47.2, None, 58.4, None, 0.133, 0.177),
    ("Interp-SUM", "", 47.7, None, 59.1, None, None, None),
    ("SUM-GAN-sl", "per dataset", 47.8, None, 58.4, None, None, None),
    ("SUM-GAN-AAE", "per dataset", 48.9, 1.4, 58.3, 0.6, None, None),
    ("CSNet", "", 51.3, None, 58.8, None, 0.025, 0.034),
    ("SUM-SR", "", 51.3, None, 60.2, None, None, None),
    ("SUM-Ind", "", 51.4, 1.5, 61.5, 1.7, None, None),
    ("DMFF", "", 53.0, 2.7, 61.2, 0.8, None, None),
    ("SLS", "", 52.0, None, 62.0, None, None, None),
    ("SegSum", "per dataset", 54.0, 1.6, 62.0, 0.3, None, None),
    ("RS-SUM", "", 52.0, 0.2, 61.1, 0.6, 0.080, 0.106),
    ("TR-SUM", "", 54.5, 0.6, 62.3, 0.3, 0.092, 0.122),
    ("AC-SUM-GAN", "per fold", 50.8, 1.9, 60.6, 1.0, 0.038, 0.050),
    ("CA-SUM", "per fold", 51.1, 1.6, 61.4, 1.1, 0.160, 0.210),
    ("Human", "", 54.0, None, 54.0, None, 0.177, 0.204),
]


def quoted_rows(protocol: Protocol) -> list[dict[str, Any]]:
    """The paper's rows if this protocol measures F as the paper did, and otherwise none."""
    dataset = protocol.dataset
    if dataset == "mrhisum" and protocol.budget == 0.15:
        figures = {"f_score": 55.89, "map50": 61.60, "map15": 27.45, "features": "as published"}
        notes = ["quoted from the Mr.HiSum paper, on its own split"]
        return [{"method": "PGL-SUM", "labels": "training", "notes": notes, "figures": figures}]
    same = {"task", "folds", "validation", "budget", "reduction", "train_files", "transfer"}
    if dataset not in ("summe", "tvsum") or protocol.numbering == "file":
        return []
    if protocol.model_dump(include=same) != load_protocol(f"{dataset}-5fold").model_dump(include=same):
        return []
    rows = []
    for method, tuned, *values in _TABLE_II:
        own = values[2:] if dataset == "tvsum" else values[:2]
        figures = dict(zip(("f_score", "f_sd", "tau", "rho"), own, strict=False), features="as published")
        notes = ["quoted from the TR-SUM paper's Table II"]
        notes += [f"delta chosen {tuned} on test labels"] if tuned else []
        labels = "test" if tuned else "none"
        rows.append({"method": method, "labels": labels, "notes": notes, "figures": figures})
    return rows
