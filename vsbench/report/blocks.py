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
VALIDATION_LABELS = Block(
    "Tuned on validation labels", "Not ranked with the methods above, which saw no label at all."
)
TRAINING_LABELS = Block(
    "Supervised", "Not ranked. These trained on labels, and show what labels are worth on this data."
)
TEST_LABELS = Block("Tuned on test labels", "Not ranked. Tuning on the test labels flatters a figure.")
QUOTED = Block(
    "Quoted, with other features",
    "Not measured here, not ranked, and not comparable with measured rows: their authors used their own "
    "features and code, and perhaps other splits.",
)
QUOTED_TEST_LABELS = Block(
    "Quoted, and tuned on test labels", f"{QUOTED.note} They also tuned on test labels."
)
WITH_QUERY = Block(
    "Read the query", "These are told what each video is about, so they rank among themselves."
)
BY_LABELS = {"validation": VALIDATION_LABELS, "training": TRAINING_LABELS, "test": TEST_LABELS}
BLOCKS = (
    METHODS,
    VARIANTS,
    UNRANKED,
    REFERENCES,
    HUMAN,
    WITH_QUERY,
    *BY_LABELS.values(),
    QUOTED,
    QUOTED_TEST_LABELS,
)

IMPORTED = "imported predictions, which may have been made from other features"


def block_of(row: Row) -> Block:
    if row.kind == "quoted":
        return QUOTED_TEST_LABELS if row.labels == "test" else QUOTED
    if row.standing.apart:
        return BY_LABELS[row.labels]
    if row.kind == "human":
        return HUMAN
    if not row.standing.rank:
        return VARIANTS if row.variant else UNRANKED
    if row.reads_query:
        return WITH_QUERY
    return REFERENCES if row.kind == "reference" else METHODS


def in_blocks(rows: Sequence[Row]) -> dict[Block, list[Row]]:
    """The blocks that have rows, in order."""
    return {block: own for block in BLOCKS if (own := [row for row in rows if block_of(row) == block])}


def caveats(row: Row) -> list[str]:
    """What a reader must know to compare the row with others."""
    return [IMPORTED, *row.notes] if row.kind == "imported" else list(row.notes)
