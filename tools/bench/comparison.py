"""One row of the benchmark's table."""

from math import isnan, nan
from typing import NamedTuple

LIMIT = "limit"  # in the place of a peer


class Comparison(NamedTuple):
    """Our cost and a peer's for the same work. Less is better."""

    work: str
    data: str
    peer: str
    unit: str
    ours: float
    theirs: float
    goal: float = 1  # for theirs / ours; NaN for none
    likeness: str = ""  # what shows that both did the same job


def as_markdown(rows: list[Comparison]) -> str:
    """Lay the rows out, and mark each goal that was missed."""
    lines = ["| Work | Data | rtif | Against | Ratio | Goal |", "|---|---|--:|--:|--:|--:|"]
    for row in sorted(rows, key=lambda row: [other.work for other in rows].index(row.work)):
        ratio = row.theirs / row.ours
        ours, theirs = (_amount(cost, row.unit) for cost in (row.ours, row.theirs))
        goal = "" if isnan(row.goal) or row.goal == 1 else f"{row.goal:g}×"
        cells = [
            f"`{row.work}`" if row.work.startswith("rtif") else row.work,
            f"{row.data} ({row.likeness})" if row.likeness else row.data,
            ours,
            "" if isnan(ratio) else f"{row.peer}, {theirs}",
            "" if isnan(ratio) or row.peer == LIMIT else f"{_rounded(ratio)}×",
            goal + " **missed**" * (ratio < row.goal),
        ]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines) + "\n"


def alone(work: str, data: str, seconds: float) -> Comparison:
    """Give the row for work that has no peer."""
    return Comparison(work, data, "", "s", seconds, nan, nan)


def _amount(cost: float, unit: str) -> str:
    if unit == "s" and cost < 0.1:
        cost, unit = 1000 * cost, "ms"
    return f"{_rounded(cost)}{'' if unit == '×' else '&nbsp;'}{unit}"


def _rounded(number: float) -> str:
    return f"{float(f'{number:.3g}'):,g}"
