"""The blocks that rows stand in, in tables, figures and the page. Rows of unlike standing never mix."""

from collections.abc import Sequence
from typing import NamedTuple

from vsbench.leaderboard.rows import Row


class Block(NamedTuple):
    title: str
    note: str = ""


METHODS = Block("Methods")
VARIANTS = Block(
    "Other settings",
    "Not ranked. Only one row of each method ranks, because picking its best row would use the test labels.",
)
UNRANKED = Block(
    "Not comparable", "Not ranked: unfinished, on fewer folds than the others, or over the budget."
)
REFERENCES = Block("References", "Simple rules that learn nothing. A method shows something by beating them.")
HUMAN = Block("Annotators", "Not ranked. Each annotator is scored against the others.")
TEST_LABELS = Block("Tuned on test labels", "Not ranked. Tuning on the test labels flatters a figure.")
QUOTED = Block(
    "Quoted, with other features",
    "Not measured here, not ranked, and not comparable with measured rows: their authors used their own "
    "features and code, and perhaps other splits.",
)
QUOTED_TEST_LABELS = Block(
    "Quoted, and tuned on test labels", f"{QUOTED.note} They also tuned on test labels."
)
BLOCKS = (METHODS, VARIANTS, UNRANKED, REFERENCES, HUMAN, TEST_LABELS, QUOTED, QUOTED_TEST_LABELS)

IMPORTED = "imported predictions, which may have been made from other features"


def block_of(row: Row) -> Block:
    if row.kind == "quoted":
        return QUOTED_TEST_LABELS if row.uses_test_labels else QUOTED
    if row.uses_test_labels:
        return TEST_LABELS
    if row.kind == "human":
        return HUMAN
    if not row.has("rank"):
        return VARIANTS if row.variant else UNRANKED
    return REFERENCES if row.kind == "reference" else METHODS


def in_blocks(rows: Sequence[Row]) -> dict[Block, list[Row]]:
    """The blocks that have rows, in order."""
    return {block: own for block in BLOCKS if (own := [row for row in rows if block_of(row) == block])}


def caveats(row: Row) -> list[str]:
    """What a reader must know to compare the row with others."""
    return [IMPORTED] * (row.kind == "imported") + row.notes
