"""Says in words what a table's paired tests support."""

from collections import defaultdict
from collections.abc import Sequence

from vsbench.leaderboard.ranking import contenders, p_values
from vsbench.leaderboard.rows import Row
from vsbench.leaderboard.statistics import LEVEL
from vsbench.leaderboard.tables import Table

MOST_NAMED = 4


def listing(words: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def findings(table: Table) -> list[str]:
    """One line for each metric that two ranked rows have. Metrics with the same outcome share a line."""
    outcomes = defaultdict(list)
    for metric in table.task.contested:
        if len(ranked := contenders(table.rows, metric)) > 1:
            outcome = f"{_lead(table, ranked, metric)} {_against_references(table, ranked, metric)}"
            outcomes[outcome.strip()].append(table.task.metrics[metric])
    return [f"In {listing(headings)}, {outcome}" for outcome, headings in outcomes.items()]


def _lead(table: Table, ranked: Sequence[Row], metric: str) -> str:
    best, *others = ranked
    tied = [row.name for row in others if row.figures[table.task.column(metric, "tied_with_best")]]
    count = len(best.units(metric)[0])
    videos = f"{count:,} video{'s' * (count > 1)}"
    if not tied:
        rivals = others[0].name if len(others) == 1 else "every other ranked row"
        return f"{best.name} beats {rivals} on these {videos}."
    rivals = listing(tied, "or") if len(tied) <= MOST_NAMED else f"{len(tied)} other rows"
    return f"{best.name} leads, but {videos} can't tell it from {rivals}."


def _against_references(table: Table, ranked: Sequence[Row], metric: str) -> str:
    """The best method is tested against all ranked rows, so this agrees with the table's marks for ties."""
    references = [row.name for row in ranked if row.kind == "reference"]
    best = next((row for row in ranked if row.kind != "reference"), None)
    if not (best and references):
        return ""
    others = [row for row in ranked if row is not best]
    unbeaten = [
        row.name
        for row, p_value in zip(others, p_values(best, others, metric), strict=True)
        if row.kind == "reference" and (p_value >= LEVEL or row.figures[metric] > best.figures[metric])
    ]
    subject = "It" if best is ranked[0] else f"The best method, {best.name},"
    several, blind = len(references) > 1, set(references) <= set(table.task.blind)
    group = f"the {len(references)} references" if several else f"the reference {references[0]}"
    group += f", which never look{'' if several else 's'} at a pixel" * blind
    if not unbeaten:
        return f"{subject} beats {'each of ' * several}{group}."
    if unbeaten == references:
        return f"{subject} is not shown to beat {'any of ' * several}{group}."
    return (
        f"{subject} beats only {len(references) - len(unbeaten)} of {group}: not {listing(unbeaten, 'or')}."
    )
