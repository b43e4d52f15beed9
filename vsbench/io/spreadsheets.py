"""CSV files in which users' text stays text, even in a spreadsheet."""

import io
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vsbench.io.files import read_text

if TYPE_CHECKING:
    import pandas as pd

_FORMULA = r"'*(\s*[=+\-@]|[\t\r])"
"""A spreadsheet runs a cell that starts like this, unless an apostrophe comes first."""


def csv_text(table: "pd.DataFrame") -> str:
    def inert(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and re.match(_FORMULA, cell) else cell

    text = table.select_dtypes(exclude=["number", "bool"]).columns
    table = table.assign(**{name: table[name].map(inert) for name in text})
    return str(table.rename(columns=inert).to_csv(index=False, lineterminator="\n"))


def read_csv(path: Path) -> list[dict[str, Any]]:
    """The lines that `csv_text` wrote. Every cell is text, without the apostrophe that was added."""
    import pandas as pd

    table = pd.read_csv(io.StringIO(read_text(path)), dtype=str, keep_default_na=False)
    return list(table.map(lambda cell: re.sub(f"^'(?={_FORMULA})", "", cell)).to_dict("records"))
