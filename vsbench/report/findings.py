"""Says in words what a table's paired tests support.

"Beats" is a promise about methods, so it is said only of two rows whose seeds' spread is known.
"""

import math
from collections import defaultdict
from collections.abc import Sequence

from vsbench.leaderboard.ranking import contenders, paired
from vsbench.leaderboard.rows import Row
from vsbench.leaderboard.statistics import FEWEST_UNITS
from vsbench.leaderboard.tables import Table

MOST_NAMED = 4


def listing(words: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def findings(table: Table) -> list[str]:
    """One line for each metric that two ranked rows have. Metrics with the same outcome share a line."""
    outcomes = defaultdict(list)
    for opening, with_query in {"In": False, "With the query, in": True}.items():
        for metric in table.task.contested:
            if verdict := _verdict(table, metric, with_query):
                outcomes[opening, verdict].append(table.task.headings[metric])
    return [f"{opening} {listing(headings)}, {outcome}" for (opening, outcome), headings in outcomes.items()]


def _verdict(table: Table, metric: str, with_query: bool) -> str:
    """Rows that read the query are set against each other, and against the references too."""
    ranked = contenders(table.rows, metric, with_query)
    references = [row for row in contenders(table.rows, metric) if with_query and row.kind == "reference"]
    if not ranked or len(ranked + references) < 2:
        return ""
    count = len(ranked[0].scores.units(metric).keys)
    if count < FEWEST_UNITS:
        return f"{ranked[0].name} leads, but a test needs {FEWEST_UNITS} videos, and there are only {count}."
    lead = _lead(ranked, metric, count) if ranked[1:] else f"only {ranked[0].name} ranks."
    return " ".join([lead, *_against_references(table, ranked + references, metric)])


def _names(rows: Sequence[Row], last: str, kind: str) -> str:
    return listing([row.name for row in rows], last) if len(rows) <= MOST_NAMED else f"{len(rows)} {kind}"


def _lead(ranked: Sequence[Row], metric: str, count: int) -> str:
    (best, *others), videos = ranked, f"{count:,} videos"
    if tied := [row for row in others if row.standing.is_tied(metric)]:
        subject = f"one run of {best.name}" if best.single_run else best.name
        return f"{subject} leads, but {videos} can't tell it from {_names(tied, 'or', 'other rows')}."
    rivals = others[0].name if len(others) == 1 else "every other ranked row"
    if best.single_run:
        return f"one run of {best.name} leads {rivals} on these {videos}. Another seed might not."
    if single := [row for row in others if row.single_run]:
        alone = _names(single, "and", "of them")
        return f"{best.name} leads {rivals} on these {videos}, but there is only one run of {alone}."
    return f"{best.name} beats {rivals} on these {videos}."


def _against_references(table: Table, ranked: Sequence[Row], metric: str) -> list[str]:
    """The tests have the same correction as the table's marks for ties, and so agree with those."""
    references = [row for row in ranked if row.kind == "reference"]
    methods = [row for row in ranked if row.kind != "reference"]
    if not (methods and references):
        return []

    def ahead(row: Row, other: Row) -> bool:
        pair = paired(row, other, metric, math.comb(len(ranked), 2))
        return bool(pair and pair.significant and pair.difference > 0)

    best, strongest = methods[0], references[0]
    named = strongest.name + ", which never looks at the video" * (strongest.name in table.task.blind)
    behind = [row for row in methods if not ahead(row, strongest)]
    if best in behind:
        return [f"As far as these videos can tell, {best.name} is no better than {named}."]
    verb = "leads" if best.single_run or any(row.single_run for row in references) else "beats"
    subject = f"One run of {best.name}" if best.single_run else best.name
    if unbeaten := [row for row in references if not ahead(best, row)]:
        claim = f"the strongest reference, {named}, but can't be told from {_names(unbeaten, 'or', 'others')}"
    else:
        claim = (
            f"every reference, even the strongest, {named}" if references[1:] else f"the reference {named}"
        )
    sentences = [f"{subject} {verb} {claim}."]
    if behind:
        subjects = f"{_names(behind, 'and', 'other methods')} {'are' if behind[1:] else 'is'}"
        sentences.append(f"As far as these videos can tell, {subjects} no better than {strongest.name}.")
    return sentences
