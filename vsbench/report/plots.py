"""Draws the figures of `vsbench plot` and of the HTML page. Each function sets its figure's height."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from vsbench.leaderboard.rows import Row
from vsbench.leaderboard.tables import Table
from vsbench.report.blocks import METHODS, in_blocks
from vsbench.report.series import Series, apart_from_delta, score_curve, sweep, training_curves
from vsbench.report.style import COLOURS, DASHES
from vsbench.report.text import row_title, standing

LINE, LETTER = 0.115, 0.054
"""The height of a line of text, and the usual width of a letter, in inches."""
MARKERS = "os^Dv"
BAND = "Bands: SD over seeds, of each seed's mean over folds."


def scores(
    figure: Figure, table: Table, key: str, predictions: Mapping[str, Any]
) -> Mapping[str, str] | None:
    """One test item, as its task shows it. A task may return lines of text, and draw nothing."""
    assert table.scorer
    labelled = {_wrap(label, figure.get_figwidth() - 0.3): each for label, each in predictions.items()}
    if lines := table.scorer.judge.show(key, labelled, figure):
        return lines
    _title(figure, table, table.caption(key))
    return None


def ranking(figure: Figure, table: Table, rows: Sequence[Row], metrics: Sequence[str]) -> None:
    """A panel for each metric, with each row's mean and interval. Rows stand in their blocks."""
    task, room = table.task, 0.4 * min(figure.get_figwidth(), 5)
    labels: dict[float, str] = {}
    headings, places, bottom = [], [], 0.0

    def place(text: str) -> float:
        nonlocal bottom
        label = _wrap(text, room)
        height = 1.25 + label.count("\n")
        bottom -= height
        labels[bottom + height / 2] = label
        return bottom + height / 2

    for block, own in in_blocks(rows).items():
        headings.append(place(block.title))
        places += [(place(row.name), row, "C0" if block == METHODS else "0.45") for row in own]
    figure.set_figheight(0.4 - LINE * bottom)
    panels = figure.subplots(1, len(metrics), sharey=True, squeeze=False)[0]
    for axes, metric in zip(panels, metrics, strict=True):
        for y, row, colour in places:
            if row.has(metric):
                ends = [row.figures[task.column(metric, end)] for end in ("low", "high")]
                face = colour if standing(table, row, metric) else "white"
                axes.plot(ends, [y, y], "-", color=colour)
                axes.plot(row.figures[metric], y, "o", color=colour, markerfacecolor=face, mew=0.8)
        axes.set(xlabel=task.metrics[metric], ylim=(bottom, 0))
        axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5]))
        axes.grid(axis="x")
        axes.tick_params(left=False)
        axes.spines["left"].set_visible(False)
    for y, tick in zip(labels, panels[0].set_yticks(list(labels), labels.values()), strict=True):
        tick.label1.set_fontweight("bold" if y in headings else "normal")
    _title(figure, table, "95% intervals over videos. Filled: best, or tied with it.")


def curves(figure: Figure, table: Table, rows: Sequence[Row], most: int | None = None) -> None:
    """The rows' test curves in one panel, and below it a panel for each value that a row logged."""
    logged = [
        (index, *each) for index, row in enumerate(rows) for each in training_curves(table, row).items()
    ]
    left_out, logged = len(logged[most:]) if most else 0, logged[:most]
    several, width = len(rows) > 1, figure.get_figwidth()
    across = max(1, round(width / 1.7))
    titles = [
        _wrap(f"{row_title(rows[index])}, {name}" if several else name, width / across - 0.2)
        for index, name, _ in logged
    ]
    heading = f"test {next(iter(table.task.metrics.values()))}"
    legend = sum(1 + _wrap(row_title(row), width - 0.9).count("\n") for row in rows) * 0.15 * several
    lines = 1 + max((title.count("\n") for title in titles), default=0)
    top, each_height = 1.35 + legend, 0.95 + LINE * lines
    figure.set_layout_engine(None)  # fixed margins draw twice as fast
    figure.set_figheight(top + each_height * math.ceil(len(logged) / across))

    def panel(title: str, left: float, wide: float, down: float, high: float) -> Axes:
        """The lengths are in inches, and `down` is from the figure's top to the panel's foot."""
        height = figure.get_figheight()
        axes = figure.add_axes(
            ((left + 0.45) / width, 1 - (down - 0.34) / height, (wide - 0.53) / width, high / height)
        )
        axes.set_title(title, y=1)
        axes.set_xlabel("epoch")
        axes.xaxis.set_label_coords(0.5, -0.16 / high)
        axes.xaxis.set_major_locator(
            MaxNLocator(int(2 * wide) + 1, steps=[1, 2, 5], integer=True, min_n_ticks=1)
        )
        axes.yaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5]))
        axes.yaxis.set_major_formatter("{x:.5g}")
        return axes

    axes = panel(heading, 0, width, top, 0.82)
    for index, row in enumerate(rows):
        series = score_curve(row)
        _line(
            axes,
            index,
            series if len(series.x) > 1 else float(series.y.mean()),
            _wrap(row_title(row), width - 0.9),
        )
    if several:
        _legend(axes, loc="lower left", bbox_to_anchor=(0, 1.18), borderpad=0, borderaxespad=0)
    for place, (title, (index, _, series)) in enumerate(zip(titles, logged, strict=True)):
        down, column = divmod(place, across)
        axes = panel(title, column * width / across, width / across, top + each_height * (down + 1), 0.55)
        _line(axes, index, series)
    _title(
        figure,
        table,
        *([] if several else [row_title(rows[0])]),
        BAND + f" {left_out} more values are not drawn." * bool(left_out),
    )


def delta(figure: Figure, table: Table, rows: Sequence[Row]) -> None:
    """The first metric against delta. A row that has one delta, or none, is a level line."""
    setting, (metric, heading) = table.protocol.sweep.setting, next(iter(table.task.metrics.items()))
    sweeps = {apart_from_delta(table, row): (row, sweep(table, row)) for row in rows}
    axes = figure.subplots()
    for index, (row, series) in enumerate(sweeps.values()):
        name = " ".join(word for word in row.name.split() if not word.startswith(f"{setting}="))
        _line(
            axes,
            index,
            series or row.figures[metric],
            _wrap(name if series else row_title(row), figure.get_figwidth() - 0.9),
        )
    axes.set(xlabel=setting, ylabel=f"test {heading}")
    axes.grid(axis="y")
    legend = _legend(axes, loc="lower left", bbox_to_anchor=(0, 1), borderpad=0)
    figure.set_figheight(1.8 + 0.15 * legend)
    _title(figure, table, BAND)


def _line(axes: Axes, index: int, series: Series | float, label: str = "") -> None:
    """Lines differ in dashes and markers as well as in colour."""
    turn, own = divmod(index, len(COLOURS))
    look: dict[str, Any] = {
        "color": COLOURS[own],
        "linestyle": DASHES[(own + 2 * turn) % len(DASHES)],
        "label": label,
    }
    if not isinstance(series, Series):
        axes.axhline(series, **look)
        return
    mean, marker = series.y.mean(0), MARKERS[(own + turn) % len(MARKERS)]
    axes.plot(series.x, mean, marker=marker, markersize=2.5, markevery=max(1, len(mean) // 8), **look)
    if len(series.y) > 1:
        sd = np.std(series.y, 0, ddof=1)
        axes.fill_between(series.x, mean - sd, mean + sd, color=look["color"], alpha=0.2, linewidth=0)


def _legend(axes: Axes, **where: Any) -> int:
    """Returns its number of lines. Labels are passed on, or matplotlib would drop one that starts with _."""
    labels = [str(line.get_label()) for line in axes.lines]
    axes.legend(axes.lines, labels, handlelength=3, **where)
    return sum(1 + label.count("\n") for label in labels)


def _wrap(text: str, inches: float) -> str:
    printable = "".join(character if character.isprintable() else " " for character in text)
    return textwrap.fill(printable, int(inches / LETTER), break_on_hyphens=False)


def _title(figure: Figure, table: Table, *lines: str) -> None:
    """Make room above what is drawn, and say there which data it is from."""
    text = "\n".join(_wrap(line, figure.get_figwidth() - 0.1) for line in [table.title, *lines])
    drawn = figure.get_figheight()
    height = drawn + 0.06 + LINE * (1 + text.count("\n"))
    figure.set_figheight(height)
    if engine := figure.get_layout_engine():
        engine.set(rect=(0, 0, 1, drawn / height))  # type: ignore[call-arg]
    else:
        for axes in figure.axes:
            left, bottom, wide, high = axes.get_position().bounds
            axes.set_position((left, bottom * drawn / height, wide, high * drawn / height))
    figure.text(0.01, 1 - 0.03 / height, text, va="top", color="0.35")
