"""One self-contained HTML page. However large the results are, it draws a bounded number of figures."""

import json
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import jinja2
import numpy as np
from matplotlib.figure import Figure

from vsbench.core.registry import get_method, is_installed
from vsbench.io.files import natural_key
from vsbench.leaderboard.columns import CHOICES, COST, STABILITY
from vsbench.leaderboard.provenance import row_provenance
from vsbench.leaderboard.rows import Row
from vsbench.leaderboard.tables import Leaderboard, Table
from vsbench.report import blocks, plots, series, text
from vsbench.report.findings import findings
from vsbench.report.style import WIDTHS, encode, house_style

VIDEOS, CURVES = 36, 6
"""How many of each figure a page has. Its tables share them."""
LEAST_VIDEOS, LISTED_VIDEOS, STRIPS, PANELS, RANKED = 3, 50, 4, 4, 30


def picture(draw: Callable[..., object], *arguments: Any) -> Any:
    """The figure as an address that holds its SVG, or else the text that `draw` gave in its place."""
    figure = Figure((WIDTHS["column"], 2.2), layout="constrained")
    if lines := draw(figure, *arguments):
        return lines
    svg = encode(figure, ".svg").decode()
    svg = re.sub(r' d="[^"]*"', lambda path: re.sub(r"(?<=\.\d)\d+| \nL", "", path[0]), svg)
    svg = " ".join(svg[svg.index("<svg") :].split())
    for special in '%#"<>':
        svg = svg.replace(special, quote(special))
    return f"data:image/svg+xml,{svg}"


def evenly(keys: Sequence[str], most: int) -> list[str]:
    """At most `most` keys at even steps, with the first and the last."""
    return [keys[index] for index in np.linspace(0, len(keys) - 1, min(most, len(keys))).round().astype(int)]


class Video(NamedTuple):
    key: str
    values: list[str]
    drawn: str | dict[str, str] | None


@dataclass
class Section:
    """What the page shows of one table. `share` is its part of the page's figures."""

    table: Table
    share: float

    @cached_property
    def measured(self) -> list[Row]:
        return [row for row in self.table.rows if row.kind != "quoted"]

    @cached_property
    def quoted(self) -> list[Row]:
        return [row for row in self.table.rows if row.kind == "quoted"]

    def number_of(self, row: Row) -> int:
        return next(index for index, each in enumerate(self.measured) if each is row)

    def columns(self, rows: Sequence[Row]) -> dict[str, str]:
        task = self.table.task
        first, *others = [*task.contested, *task.controls]
        columns = {first: task.headings[first], f"{task.stem}_sd": "SD"}
        columns |= {name: task.headings[name] for name in others} | {f"{task.stem}_oracle": "oracle"}
        return {name: heading for name, heading in columns.items() if self.table.filled(name, rows)}

    def rankings(self) -> Iterator[tuple[str, str]]:
        for metric in self.table.task.contested:
            if rows := [row for row in self.measured if row.has(metric)][:RANKED]:
                yield self.table.task.headings[metric], picture(plots.ranking, self.table, rows, [metric])

    @cached_property
    def trained(self) -> list[Row]:
        return [row for row in self.measured if row.is_trained]

    def curves(self) -> list[tuple[Row, str]]:
        rows = self.trained[: max(1, int(CURVES * self.share))]
        return [(row, picture(plots.curves, self.table, [row], PANELS)) for row in rows]

    def delta(self) -> str | None:
        table, metric = self.table, self.table.task.metrics[0].name
        rows = [row for row in self.measured if row.chosen and series.sweep(table, row, "delta", metric)]
        return picture(plots.sweeps, table, rows[:RANKED], "delta", [metric]) if rows else None

    @cached_property
    def featured(self) -> list[Row]:
        """The rows that the videos' figures show: the methods, and then the references if there is room."""
        rows = [row for own in blocks.in_blocks(self.measured).values() for row in own if row.chosen]
        return sorted(rows, key=lambda row: row.kind == "reference")[:STRIPS]

    @cached_property
    def by_video(self) -> list[tuple[Row, dict[str, float]]]:
        """The first metric of each item, for the featured rows and the annotators."""
        metric = self.table.task.metrics[0].name
        rows = self.featured + [row for row in self.measured if row.kind == "human"]
        items = [(row, row.scores.items(metric)) for row in rows]
        return [(row, dict(zip(each.keys, each.values.mean(0), strict=True))) for row, each in items]

    @cached_property
    def order(self) -> list[str]:
        """The test items, from the first row's best to its worst."""
        first, keys = self.by_video[0][1], {key for _, values in self.by_video for key in values}
        return sorted(keys, key=lambda key: (-first.get(key, -np.inf), natural_key(key)))

    def videos(self) -> list[Video]:
        metric, listed = self.table.task.metrics[0].name, evenly(self.order, LISTED_VIDEOS)
        chosen = evenly(listed, max(LEAST_VIDEOS, int(VIDEOS * self.share)))
        examples = series.examples(self.table, self.featured, chosen)
        draw = partial(plots.scores, titled=self.table.synthetic)  # a heading names each video already
        drawn = {key: picture(draw, self.table, key, each) for key, each in examples.items() if each}
        return [
            Video(
                key,
                [text.number(values.get(key), metric, brief=True) for _, values in self.by_video],
                drawn.get(key),
            )
            for key in listed
        ]

    def facts(self, row: Row) -> dict[str, dict[str, Any]]:
        """All that is known of how a row was made, in groups."""
        assert row.request
        task, request, figure = self.table.task, row.request, partial(self.table.figure, row)
        run = {name: figure(name) for name in ("seeds", "folds", *CHOICES)}
        run |= {"checkpoint": str(request.rule), "data": Path(request.data).name}
        tests = {task.headings[name]: figure(task.column(name, "p_value")) for name in task.contested}
        groups = {
            "Settings": {
                name: json.dumps(value, ensure_ascii=False) for name, value in request.settings.items()
            },
            "Runs": _spelt(run),
            "p against the best row": {name: text.number(p, "p_value") for name, p in tests.items()},
            "Hardware and software": _provenance(row),
            "Cost": _spelt({name: text.number(figure(name), name) for name in COST}),
            "Stability": _spelt({name: text.number(figure(name), name) for name in STABILITY}),
        }
        known = {
            title: {name: value for name, value in group.items() if value} for title, group in groups.items()
        }
        return {title: group for title, group in known.items() if group}


def _provenance(row: Row) -> dict[str, str]:
    jobs = [each.provenance for each in row.chosen.values()]
    machines = {job.get("machine", "") for job in jobs if row.kind != "imported"}
    return row_provenance(row.request, jobs) | {"machine": ", ".join(sorted(machines))}


def _spelt(columns: dict[str, Any]) -> dict[str, Any]:
    return {name.replace("_", " "): value for name, value in columns.items()}


def _description(row: Row) -> str:
    known = row.kind in ("measured", "reference") and is_installed(row.method)
    return get_method(row.method).description if known else ""


def render(board: Leaderboard) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        text=text, blocks=blocks, findings=findings, description=_description, RANKED=RANKED
    )
    environment.filters["row_title"] = text.row_title
    sections = [Section(table, 1 / len(board.tables)) for table in board.complete.tables]
    with house_style(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text, in its own fonts
        return environment.get_template("page.html").render(
            sections=sections, per_video=board.per_video, per_category=board.per_category
        )
