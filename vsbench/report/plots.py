"""The HTML page's plots."""

from collections import defaultdict

from matplotlib.figure import Figure

from vsbench.jobs.store import Store
from vsbench.leaderboard.rows import Row
from vsbench.leaderboard.tables import Table
from vsbench.report.text import row_title

BLUE, GREY, RED = "#1f5fa8", "#808891", "#c2452d"


def intervals(table: Table) -> Figure:
    """Each row's first metric with its interval."""
    rows, stem = [row for row in table.rows if row.items], table.task.stem
    metric, heading = next(iter(table.task.metrics.items()))
    figure = Figure((10, 0.8 + 0.28 * len(rows)), layout="constrained")
    axes = figure.subplots()
    for place, row in enumerate(rows):
        colour = RED if row.uses_test_labels else GREY if row.kind in ("reference", "human") else BLUE
        axes.hlines(-place, row.figures[f"{stem}_low"], row.figures[f"{stem}_high"], colour)
        axes.plot(row.figures[metric], -place, "o", color=colour)
    axes.set_yticks([-place for place in range(len(rows))], [row_title(row) for row in rows])
    axes.set_xlabel(f"{heading}, with its 95% interval over videos (references in grey)")
    axes.grid(axis="x", color="0.92")
    return figure


def curves(row: Row, store: Store, heading: str) -> Figure | None:
    """Every stage's curves and the test curve, with one line for each fold and seed."""
    panels: dict[str, list[list[tuple[float, float]]]] = defaultdict(list)
    for job, scored in row.chosen.items():
        result = store.read(job)
        fit = [{**stats, "epoch": epoch} for epoch, stats in enumerate(result.stats)]
        for stage, points in (result.curves | {"fit": fit}).items():
            for name in dict.fromkeys(name for point in points for name in point if name != "epoch"):
                panels[f"{stage}: {name}"].append([(p["epoch"], p[name]) for p in points if name in p])
        if len(scored.curve) > 1:
            panels[f"test {heading}"].append(list(enumerate(scored.curve)))
    if not panels:
        return None
    across = min(len(panels), 4)
    down = -(-len(panels) // across)
    figure = Figure((10 * across / 4, 2.1 * down), layout="constrained")
    for index, (title, lines) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(down, across, index, title=title, xlabel="epoch")
        for line in lines:
            axes.plot(*zip(*line, strict=True), ".-" if len(line) < 5 else "-", color=BLUE, alpha=0.6, lw=0.8)
    return figure
