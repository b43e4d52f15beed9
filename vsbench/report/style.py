"""The look of every figure, and saving one as PDF, PNG or SVG."""

import io
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from matplotlib import cycler, style  # type: ignore[attr-defined]
from matplotlib.figure import Figure

from vsbench.io.errors import UserError
from vsbench.io.files import Location, format_for, write_atomically

WIDTHS = {"column": 3.3, "page": 6.9}
"""In inches. They fit the two-column styles of CVPR, ACM and IEEE."""

COLOURS = ["#12355b", "#e08a1e", "#2a7f8e", "#b3bcc6", "#8f2d3b"]
DASHES = ["-", "-", "--", "-.", ":"]
"""Colours that follow each other differ in lightness, and the later ones in dashes too, for greyscale."""

STYLE: dict[str, Any] = {
    "font.size": 7,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],  # matplotlib has the first, and most browsers the second
    "axes.titlesize": 7,
    "axes.titlelocation": "left",
    "axes.titlepad": 3,
    "figure.titlesize": 7,
    "figure.labelsize": 7,
    "axes.prop_cycle": cycler(color=COLOURS, linestyle=DASHES),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.5,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "lines.linewidth": 1,
    "lines.markersize": 3.5,
    "grid.color": "0.9",
    "grid.linewidth": 0.5,
    "legend.frameon": False,
    "image.cmap": "cividis",
    "savefig.dpi": 300,
    "text.parse_math": False,  # a name may hold dollar signs
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.fonttype": "none",
    "svg.hashsalt": "vsbench",
    **{f"{axis}tick.major.{name}": size for axis in "xy" for name, size in [("width", 0.5), ("size", 2)]},
}

KIND = "a figure"
FORMATS: dict[str, dict[str, None]] = {
    ".pdf": {"CreationDate": None},
    ".png": {},
    ".svg": dict.fromkeys(["Date", "Creator", "Format", "Type"]),
}
"""The metadata that each format leaves out, so that the same figure is always the same file."""


def house_style() -> AbstractContextManager[None]:
    return style.context(["default", STYLE])


@contextmanager
def paper_figure(
    out: Location | None = None,
    width: str | float = "column",
    height: float = 2.2,
    inputs: Iterable[Path] = (),
) -> Iterator[Figure]:
    """A matplotlib figure in vsbench's style, for a `with` block. At its end, the figure is saved as `out`.

    `width` is "column", "page" or inches, and `height` is in inches. `out` may not be one of `inputs`.
    """
    if out is not None:
        format_for(Path(out), FORMATS, *inputs, kind=KIND)
    with house_style():
        figure = Figure((inches(width), height), layout="constrained")
        yield figure
        if out is not None:
            write_atomically(Path(out), encode(figure, Path(out).suffix.lower()))


def inches(width: str | float) -> float:
    text = str(WIDTHS.get(str(width), width))
    if not (text.replace(".", "", 1).isdecimal() and 2 <= float(text) <= 30):
        raise UserError(f"A figure's width is column, page, or 2 to 30 inches, not '{width}'.")
    return float(text)


def encode(figure: Figure, suffix: str) -> bytes:
    """The figure as a file's content. Call it where the house style holds."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format=suffix[1:], metadata=FORMATS[suffix])
    return buffer.getvalue()
