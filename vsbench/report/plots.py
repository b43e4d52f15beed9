"""Draws the figures of `vsbench plot` and of the HTML page. Each function sets its figure's height."""

import math
import textwrap
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator

from vsbench.leaderboard.rows import Row
from vsbench.leaderboard.statistics import Estimate
from vsbench.leaderboard.tables import Table
from vsbench.planning.grids import value_order
from vsbench.report.blocks import METHODS, block_of, in_blocks
from vsbench.report.findings import listing
from vsbench.report.series import Series, apart_from, score_curve, sweep, training_curves
from vsbench.report.style import COLOURS, DASHES
from vsbench.report.text import row_title, standing

LINE, LETTER = 0.115, 0.054
"""The height of a line of text, and the usual width of a letter, in inches."""
MARGIN, FOOT = 0.48, 0.33
"""The room for a panel's labels at its left and below it, in inches."""
LOGARITHMIC, MOST_TICKS = 16, 9
"""Values that span this factor get a logarithmic axis, and up to this many get a tick each."""
MARKERS = "os^Dv"
BAND = "Bands: SD over seeds, of each seed's mean over folds."


def scores(
    figure: Figure, table: Table, key: str, predictions: Mapping[str, Any], titled: bool = True
) -> Mapping[str, str] | None:
    """One test item, as its task shows it. A task may return lines of text, and draw nothing."""
    assert table.scorer
    labelled = {_wrap(label, figure.get_figwidth() - 0.3): each for label, each in predictions.items()}
    if lines := table.scorer.judge.show(key, labelled, figure):
        return lines
    if titled:
        _title(figure, table, table.caption(key))
    return None


def ranking(figure: Figure, table: Table, rows: Sequence[Row], metrics: Sequence[str]) -> None:
    """A panel for each metric, with each row's mean and interval. Rows stand in their blocks."""
    width = figure.get_figwidth()
    lines: list[tuple[str, Row | None]] = []
    for block, own in in_blocks(rows).items():
        lines += [(block.title, None), *((row.name, row) for row in own)]
    labels = [_wrap(name, 0.4 * min(width, 5)) for name, _ in lines]
    heights = np.array([1.25 + label.count("\n") for label in labels])
    places, left = heights / 2 - heights.cumsum(), 0.1 + max(map(_inches_wide, labels))
    wide = (width - left) / len(metrics)
    _fix_height(figure, FOOT + LINE * heights.sum())
    for index, metric in enumerate(metrics):
        axes = _panel(
            figure, (left + index * wide, FOOT, wide - 0.15, LINE * heights.sum()), table.metrics[metric]
        )
        for y, (_, row) in zip(places, lines, strict=True):
            if row and row.has(metric):
                low, high = row.scores.interval(metric)[1:3]
                colour = "C0" if block_of(row) == METHODS else "0.45"
                face = colour if standing(table, row, metric) else "white"
                axes.plot(
                    [low, row.mean(metric), high],
                    [y] * 3,
                    "o-",
                    markevery=[1],
                    color=colour,
                    mfc=face,
                    mew=0.8,
                )
        axes.set(ylim=(-heights.sum(), 0), yticks=[])
        axes.xaxis.set_major_locator(MaxNLocator(int(2.5 * wide) + 1, steps=[1, 2, 5]))
        axes.grid(axis="x")
        axes.spines["left"].set_visible(False)
    first = figure.axes[0]
    for y, label, (_, row) in zip(places, labels, lines, strict=True):
        look: dict[str, Any] = {"ha": "right", "va": "center", "weight": "normal" if row else "bold"}
        first.text(-0.05 / wide, y, label, transform=first.get_yaxis_transform(), **look)
    _title(
        figure,
        table,
        *_fewer_folds(table, rows),
        "95% intervals over videos and seeds. Filled: best, or tied with it.",
    )


def curves(figure: Figure, table: Table, rows: Sequence[Row], most: int | None = None) -> None:
    """The rows' test curves in one panel. Below it is a panel for each logged value, up to `most` of them."""
    logged = [
        (index, *each) for index, row in enumerate(rows) for each in training_curves(table, row).items()
    ]
    shown, width = logged[:most], figure.get_figwidth()
    across = max(1, round(width / 1.7))
    titles = [
        _wrap(f"{row_title(rows[index])}, {name}" if len(rows) > 1 else name, width / across - MARGIN)
        for index, name, _ in shown
    ]
    step = FOOT + 0.7 + LINE * max((title.count("\n") + 1 for title in titles), default=0)
    below = step * math.ceil(len(shown) / across)
    tests = {
        row_title(row): score_curve(row) if row.is_trained else _first_metric(table, row) for row in rows
    }
    panels = [_lines_panel(figure, table, tests, "epoch", below, 0.9)]
    for place, (title, (index, _, series)) in enumerate(zip(titles, shown, strict=True)):
        down, column = divmod(place, across)
        box = (
            MARGIN + column * width / across,
            below - step * (down + 1) + FOOT,
            width / across - MARGIN - 0.08,
            0.6,
        )
        panels.append(_panel(figure, box, "epoch"))
        panels[-1].set_title(title, y=1)
        _line(panels[-1], index, series)
    for axes in panels:
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5], integer=True, min_n_ticks=1))
    left_out = len(logged) - len(shown)
    _title(
        figure,
        table,
        *_fewer_folds(table, rows),
        BAND + f" Logged values left out: {left_out}." * bool(left_out),
    )


def sweeps(figure: Figure, table: Table, rows: Sequence[Row], setting: str, metrics: Sequence[str]) -> None:
    """A panel for each metric. The strongest reference, and any row with one value, is a level line."""
    rows = list({apart_from(setting, row): row for row in rows}.values())
    names = {row: " ".join(w for w in row.name.split() if not w.startswith(f"{setting}=")) for row in rows}
    width, high, step = figure.get_figwidth(), 1.2, 1.32
    swept = {metric: {row: sweep(table, row, setting, metric) for row in rows} for metric in metrics}
    values = sorted({value for own in swept[metrics[0]].values() for value in own}, key=value_order)
    is_number = all(isinstance(each, int | float) and not isinstance(each, bool) for each in values)
    places = {value: value if is_number else place for place, value in enumerate(values)}
    labels = [_wrap(names[row] if swept[metrics[0]][row] else row_title(row), width - 1) for row in rows]
    legend = sum(0.15 + LINE * each.count("\n") for each in labels)
    _fix_height(figure, FOOT + step * len(metrics) + legend)
    for down, metric in enumerate(metrics, 1):
        box = (MARGIN, FOOT + step * (len(metrics) - down), width - MARGIN - 0.08, high)
        axes = _panel(figure, box, setting * (down == len(metrics)))
        for index, (row, points) in enumerate(swept[metric].items()):
            _points(axes, index, {places[value]: each for value, each in points.items()} or row.mean(metric))
        if down == 1:
            axes.legend(
                axes.lines, labels, loc="lower left", bbox_to_anchor=(0, 1), borderpad=0, handlelength=3
            )
        _strongest_reference(axes, table, metric)
        if is_number and values[0] > 0 and values[-1] >= LOGARITHMIC * values[0]:
            axes.set_xscale("log")
            axes.minorticks_off()
        if len(values) <= MOST_TICKS or not is_number:
            axes.set_xticks([*places.values()], [f"{each:g}" if is_number else str(each) for each in values])
        axes.tick_params(labelbottom=down == len(metrics))
        axes.set_ylabel(f"test {table.offered[metric]}")
    _title(figure, table, *_fewer_folds(table, rows), "Bars: 95% intervals over videos and seeds.")


def _points(axes: Axes, index: int, points: Mapping[float, Estimate] | float) -> None:
    if not isinstance(points, Mapping):
        _line(axes, index, points)
        return
    x, (mean, low, high, _) = np.array(list(points)), np.array(list(points.values())).T
    _line(axes, index, Series(x, mean[None]))
    axes.vlines(x, low, high, color=axes.lines[-1].get_color(), linewidth=0.6)


def _strongest_reference(axes: Axes, table: Table, metric: str) -> None:
    if references := [row for row in table.rows if row.kind == "reference" and row.has(metric)]:
        best = max(references, key=lambda row: row.mean(metric))
        axes.axhline(level := best.mean(metric), color="0.45", linewidth=0.6, zorder=1)
        look: dict[str, Any] = {"ha": "right", "va": "bottom", "color": "0.35", "size": 6}
        axes.text(0.93, level, best.name, transform=axes.get_yaxis_transform(), **look)


def _fewer_folds(table: Table, rows: Sequence[Row]) -> list[str]:
    """A line that says which rows cover only some of the protocol's folds."""
    assert table.scorer
    total, names = len(table.scorer.manifest.tests), defaultdict(list)
    for row in rows:
        if len(row.scores.folds) < total:
            names[len(row.scores.folds)].append(row.name)
    return [
        f"{'Only' if len(own) == len(rows) else listing(own) + ': only'} {count} of {total} folds."
        for count, own in names.items()
    ]


def _first_metric(table: Table, row: Row) -> float:
    return row.mean(table.task.metrics[0].name)


def _fix_height(figure: Figure, inches: float) -> None:
    """Margins are given in inches here, because matplotlib's automatic layout draws everything twice."""
    figure.set_layout_engine(None)
    figure.set_figheight(inches)


def _panel(figure: Figure, box: tuple[float, float, float, float], across: str) -> Axes:
    """`box` is the left, bottom, width and height in inches, and `across` is the label of the x axis."""
    axes = figure.add_axes(tuple(box / np.tile(figure.get_size_inches(), 2)), xlabel=across)
    axes.xaxis.set_label_coords(0.5, -0.17 / box[3])
    axes.yaxis.set_major_locator(MaxNLocator(int(3 * box[3]) + 2, steps=[1, 2, 5]))
    axes.yaxis.set_major_formatter("{x:.5g}")
    return axes


def _lines_panel(
    figure: Figure, table: Table, lines: Mapping[str, Series | float], across: str, below: float, high: float
) -> Axes:
    """The figure's top panel: the first metric, under its legend. It leaves `below` inches for others."""
    width = figure.get_figwidth()
    labels = [_wrap(name, width - 1) for name in lines]
    _fix_height(figure, below + FOOT + high + 0.05 + sum(0.15 + LINE * each.count("\n") for each in labels))
    axes = _panel(figure, (MARGIN, below + FOOT, width - MARGIN - 0.08, high), across)
    axes.set_ylabel(f"test {next(iter(table.task.headings.values()))}")
    for index, series in enumerate(lines.values()):
        _line(axes, index, series)
    axes.legend(axes.lines, labels, loc="lower left", bbox_to_anchor=(0, 1), borderpad=0, handlelength=3)
    return axes


def _line(axes: Axes, index: int, series: Series | float) -> None:
    """Lines differ in dashes and markers as well as in colour."""
    turn, own = divmod(index, len(COLOURS))
    look: dict[str, Any] = {
        "color": COLOURS[own],
        "linestyle": DASHES[(own + 2 * turn) % len(DASHES)],
    }
    if not isinstance(series, Series):
        axes.axhline(series, **look)
        return
    mean, marker = series.y.mean(0), MARKERS[(own + turn) % len(MARKERS)]
    axes.plot(series.x, mean, marker=marker, markersize=2.5, markevery=max(1, len(mean) // 8), **look)
    if len(series.y) > 1:
        sd = np.std(series.y, 0, ddof=1)
        axes.fill_between(series.x, mean - sd, mean + sd, color=look["color"], alpha=0.2, linewidth=0)


def _inches_wide(text: str) -> float:
    font = FontProperties(weight="bold")
    return (
        max(text_to_path.get_text_width_height_descent(line, font, False)[0] for line in text.split("\n"))
        / 72
    )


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
